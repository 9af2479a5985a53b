# The entry point. Each folder's Kbuild lists what it holds; tools/scripts/Makefile.build has the
# rules. A .config file beside this one may set any variable below.
-include .config

VERSION := 0.1.0
SAN ?=
DEBUG ?=
O ?= build$(if $(SAN),/$(SAN),$(if $(DEBUG),/debug))
DEPS ?= build/deps
ARCH ?= $(patsubst aarch64,arm64,$(shell uname -m))

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter -j%,$(MAKEFLAGS)),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:
.SECONDEXPANSION:
.PHONY: all run clean distclean help

all:

include tools/scripts/Makefile.flags
include tools/scripts/Makefile.deps
include tools/scripts/Makefile.build

# The engine takes about as long as all the rest, so it goes first.
all: $(engine-parts) $(O)/libweft.a $(O)/libweft.so $(tools)

help-y += "all|build the commands and the libraries (the default)"
help-y += "run|build, then serve examples/project"
run: all
	$(Q)$(O)/weft serve examples/project

help-y += "clean|remove what was built, but keep the downloads"
clean:
	$(Q)[ ! -d $(O) ] || find $(O) -mindepth 1 -maxdepth 1 ! -path $(DEPS) -exec rm -rf {} +

help-y += "distclean|remove the downloads too"
distclean: clean
	$(Q)rm -rf $(DEPS)

help:
	@echo "Targets:"
	@printf '%s\n' $(help-y) | sort | awk -F'|' '{ printf "  %-24s %s\n", $$1, $$2 }'
	@echo "Variables:"
	@printf '  %-24s %s\n' "V=1" "print each command" "O=DIR" "build in DIR, not in build/" \
		"SAN=asan|tsan" "build with ASan and UBSan, or with TSan, in build/SAN" \
		"DEBUG=1" "build with the assertions that sanitizer builds have, in build/debug" \
		"QUICKJS_ARCHIVE=FILE" "use this archive, not a download (ADA_ARCHIVE, SLJIT_ARCHIVE too)" \
		"QUICKJS_TREE=DIR" "build the engine from this patched tree, not from the patches" \
		"ENGINE_CFLAGS=-Og" "more flags for the engine alone; this one compiles it soonest" \
		"PACKAGE_ARCHIVES=DIR" "take the pinned npm packages from this folder, not a download"
