/* What the libFuzzer targets share. Each takes the input as a text with a NUL after it. */
#ifndef WEFT_TESTS_FUZZ_H
#define WEFT_TESTS_FUZZ_H

#include <assert.h>
#include <stdlib.h>
#include <weft/buf.h>

static void fuzz(struct weft_str input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *copy = malloc(size + 1);

	*(char *)mempcpy(copy, data, size) = '\0';
	fuzz((struct weft_str){ copy, size });
	free(copy);
	return 0;
}

#endif
