#include "keep.h"

#include <stdio.h>
#include <stdlib.h>
#include <weft/buf.h>

struct kept {
	struct kept *earlier;
	_Alignas(16) char bytes[];
};

static struct kept *newest;

static void *or_exit(void *memory)
{
	if (memory)
		return memory;
	fputs("weft-load: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

void *keep(size_t size)
{
	struct kept *block = or_exit(calloc(1, sizeof(*block) + size));

	block->earlier = __atomic_exchange_n(&newest, block, __ATOMIC_RELAXED);
	return block->bytes;
}

char *keep_printf(const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = {};
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	or_exit(weft_buf_cstr(&text));
	return memcpy(keep(text.len + 1), text.data, text.len);
}

void keep_release(void)
{
	while (newest) {
		struct kept *block = newest;

		newest = block->earlier;
		free(block);
	}
}
