/*
 * Native code for a program. It is translated from the program's instructions, one by one, and gives
 * what regexp_match() gives. It needs no more of the stack for backtracking, and polls as often.
 *
 * No constant of more than 16 bits from a pattern becomes part of an instruction, so whoever writes
 * a pattern cannot hide instructions of their own in it.
 */
#ifndef WEFT_ENGINE_REGEXP_NATIVE_H
#define WEFT_ENGINE_REGEXP_NATIVE_H

#include <stddef.h>

#include "engine/regexp/regexp.h"

/* A larger program is not translated. The slots are on the machine's stack, at 16 bytes each. */
#define REGEXP_MAX_NATIVE_WORDS 32768
#define REGEXP_MAX_NATIVE_SLOTS 1024

struct sljit_compiler;

struct regexp_call {
	const void *data;
	int32_t *captures;
	void *opaque;
};

/* One block from js_backend_realloc(). It points into the program, and must not outlive that. */
struct regexp_native {
	intptr_t (*code)(const void *units, size_t length, size_t start,
			 const struct regexp_call *call);
	const void *data; /* in the cells: constants lie below it, and tables and addresses above */
	uint32_t size;	  /* in bytes, with the code */
	uint32_t first_address, cell_count;
	uint64_t cells[];
};

/**
 * regexp_translate() - emits the code for @program into @compiler
 *
 * Returns NULL if the program is too large, or there is no memory. Otherwise the caller generates the
 * code, and calls regexp_link() before it frees the compiler.
 */
struct regexp_native *regexp_translate(const struct regexp_program *program, bool is_sticky,
				       struct sljit_compiler *compiler);

void regexp_link(struct regexp_native *native, struct sljit_compiler *compiler, void *code);

/** regexp_run() - is regexp_match(), for the program and stickiness that were translated */
static inline enum regexp_status regexp_run(const struct regexp_native *native, const void *units,
					    uint32_t length, uint32_t start, int32_t *captures,
					    void *opaque)
{
	return native->code(units, length, start,
			    &(struct regexp_call){ native->data, captures, opaque });
}

#endif
