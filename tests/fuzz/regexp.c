/*
 * The input is a byte of flags, a byte that says which allocation fails, a pattern, a newline and a
 * text. Pattern and text must give the same match in Latin-1 and in UTF-16; and are also UTF-16.
 */
#include <string.h>

#include "engine/regexp/regexp.h"
#include "fuzz.h"

#define MAX_SOURCE 128
#define MAX_STACK_BYTES (256 << 10)

struct host {
	const char *stack_start;
	int allocations_left; /* never reaches zero if it starts there */
	bool is_matching;
};

void *lre_realloc(void *opaque, void *block, size_t size)
{
	struct host *host = opaque;

	if (size)
		return --host->allocations_left ? realloc(block, size) : NULL;
	free(block);
	return NULL;
}

bool lre_check_stack_overflow(void *opaque, size_t size)
{
	const struct host *host = opaque;

	return host->stack_start - (const char *)__builtin_frame_address(0) > MAX_STACK_BYTES;
}

/* A slow match is stopped at its first poll. */
int lre_check_timeout(void *opaque)
{
	const struct host *host = opaque;

	return host->is_matching;
}

/* A block of the exact size, so that any read outside it is caught. */
static struct regexp_text copy_text(struct weft_str bytes, size_t from_width, size_t to_width)
{
	size_t length = bytes.len / from_width;
	char *units = calloc(length * to_width ?: 1, 1);

	for (size_t i = 0; i < length; i++)
		memcpy(units + i * to_width, bytes.data + i * from_width, from_width);
	return (struct regexp_text){ units, length, to_width == 2 };
}

/* Frees both texts. @digest gets a number that stands for the captures. */
static enum regexp_status search(struct host host, unsigned flags, struct regexp_text source,
				 struct regexp_text text, uint64_t *digest)
{
	struct regexp_program *program = NULL;
	int32_t *captures = NULL;
	const char *reason;
	enum regexp_status status = regexp_check(source, flags, &reason, &host);

	assert(status != REGEXP_BAD_SYNTAX || reason);
	if (!status) {
		status = regexp_compile(source, flags, text.is_wide, &program, &host);
		assert(status != REGEXP_BAD_SYNTAX && !status == !!program);
	}
	if (program) {
		host.is_matching = true;
		captures = calloc(program->group_count, 2 * sizeof(*captures));
		status = regexp_match(program, text.units, text.length,
				      flags & REGEXP_GLOBAL ? text.length / 2 : 0,
				      flags & REGEXP_STICKY, captures, &host);
	}
	*digest = 0;
	for (size_t i = 0; program && status == REGEXP_MATCH && i < program->group_count; i++) {
		int32_t start = captures[2 * i], end = captures[2 * i + 1];

		assert(start < 0 ? i && end < 0 : start <= end && (uint32_t)end <= text.length);
		*digest = (*digest * 31 + start) * 31 + end + regexp_group_name(program, i).length;
	}
	free(captures);
	free(program);
	free((void *)source.units);
	free((void *)text.units);
	return status;
}

static void fuzz(struct weft_str input)
{
	const char *end = input.len > 2 ? memchr(input.data + 2, '\n', input.len - 2) : NULL;
	struct host host = { .stack_start = __builtin_frame_address(0) };
	struct weft_str source, text;
	enum regexp_status narrow, wide;
	unsigned flags = (uint8_t)input.data[0];
	uint64_t digests[2];
	size_t width;

	if (!end || end - input.data > MAX_SOURCE)
		return;
	source = (struct weft_str){ input.data + 2, end - input.data - 2 };
	text = (struct weft_str){ end + 1, input.data + input.len - end - 1 };
	narrow = search(host, flags, copy_text(source, 1, 1), copy_text(text, 1, 1), &digests[0]);
	wide = search(host, flags, copy_text(source, 1, 2), copy_text(text, 1, 2), &digests[1]);
	assert(narrow < 0 || wide < 0 || (narrow == wide && digests[0] == digests[1]));
	host.allocations_left = (uint8_t)input.data[1] % 64;
	width = (uint8_t)input.data[1] < 128 ? 1 : 2;
	search(host, flags, copy_text(source, width, width), copy_text(text, 2, 2), &digests[0]);
}
