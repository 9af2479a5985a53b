/*
 * The input is a byte of flags, a byte that says which allocation fails, a pattern, a newline and a
 * text. Pattern and text must give the same match in Latin-1 and in UTF-16; and are also UTF-16.
 * Each time, native code must give what the matcher gives.
 */
#include <string.h>
#include <sys/mman.h>

#include "engine/native/backend.h"
#include "engine/regexp/native.h"
#include "fuzz.h"

#define MAX_SOURCE 128
#define MAX_STACK_BYTES (256 << 10)
#define CODE_SIZE (4 << 20)
#define FENCED_SIZE (1 << 20) /* whole pages of any size */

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

void *js_backend_realloc(void *host, void *block, size_t size)
{
	return lre_realloc(host, block, size);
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

/* Each piece of code takes the place of the one before. */
static void *generate_code(struct sljit_compiler *compiler)
{
	static struct sljit_generate_code_buffer room = { .size = CODE_SIZE };
	char *code;

	if (!room.buffer)
		room.buffer = mmap(NULL, CODE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mprotect(room.buffer, CODE_SIZE, PROT_READ | PROT_WRITE))
		abort();
	code = sljit_generate_code(compiler, SLJIT_GENERATE_CODE_BUFFER, &room);
	if (!code || mprotect(room.buffer, CODE_SIZE, PROT_READ | PROT_EXEC))
		abort();
	__builtin___clear_cache(code, code + sljit_get_generated_code_size(compiler));
	return code;
}

/* ASan does not see what native code reads, so its text lies against a page that cannot be read. */
static const void *copy_to_fence(struct regexp_text text, bool is_at_end)
{
	size_t size = (size_t)text.length << text.is_wide;
	static char *room;

	if (!room) {
		room = mmap(NULL, 3 * FENCED_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		room += FENCED_SIZE;
		if (mprotect(room, FENCED_SIZE, PROT_READ | PROT_WRITE))
			abort();
	}
	if (size > FENCED_SIZE)
		return text.units;
	return memcpy(is_at_end ? room + FENCED_SIZE - size : room, text.units, size);
}

static void compare_with_native(struct host *host, const struct regexp_program *program,
				struct regexp_text text, uint32_t start, bool is_sticky,
				enum regexp_status expected, const int32_t *captures)
{
	struct sljit_compiler *compiler = sljit_create_compiler(host);
	size_t size = 2 * sizeof(*captures) * program->group_count;
	struct regexp_native *native;

	if (!compiler)
		return;
	native = regexp_translate(program, is_sticky, compiler);
	if (native)
		regexp_link(native, compiler, generate_code(compiler));
	for (int is_at_end = 0; native && is_at_end < 2; is_at_end++) {
		int32_t *found = calloc(size, 1);
		enum regexp_status status = regexp_run(native, copy_to_fence(text, is_at_end),
						       text.length, start, found, host);

		assert(status < 0 || expected < 0 ||
		       (status == expected && !memcmp(found, captures, size)));
		free(found);
	}
	free(native);
	sljit_free_compiler(compiler);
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
		uint32_t start = flags & REGEXP_GLOBAL ? text.length / 2 : 0;
		int64_t patience = INT64_MAX;

		host.is_matching = true;
		captures = calloc(program->group_count, 2 * sizeof(*captures));
		status = regexp_match(program, text.units, text.length, start,
				      flags & REGEXP_STICKY, captures, &patience, &host);
		compare_with_native(&host, program, text, start, flags & REGEXP_STICKY, status,
				    captures);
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
