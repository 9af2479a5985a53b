obj-y += arch/$(ARCH)/ core/ tools/ examples/ bench/ tests/
