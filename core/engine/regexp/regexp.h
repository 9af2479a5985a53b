/*
 * Regular expressions: checking a pattern, compiling it, and matching with it.
 *
 * This part knows nothing of JavaScript's values. It reaches its caller only through lre_realloc(),
 * lre_check_stack_overflow() and lre_check_timeout(), to which it passes @opaque.
 */
#ifndef WEFT_ENGINE_REGEXP_REGEXP_H
#define WEFT_ENGINE_REGEXP_REGEXP_H

#include <libregexp.h>
#include <stdint.h>

#define REGEXP_MAX_GROUPS 32767
#define REGEXP_MAX_STACK_MIB 64

/* The letter of each flag, from the lowest bit. */
#define REGEXP_FLAG_LETTERS "dgimsuvy"

enum regexp_flag {
	REGEXP_HAS_INDICES = 1 << 0,
	REGEXP_GLOBAL = 1 << 1,
	REGEXP_IGNORE_CASE = 1 << 2,
	REGEXP_MULTILINE = 1 << 3,
	REGEXP_DOT_ALL = 1 << 4,
	REGEXP_UNICODE = 1 << 5,
	REGEXP_UNICODE_SETS = 1 << 6,
	REGEXP_STICKY = 1 << 7,
	REGEXP_EITHER_UNICODE = REGEXP_UNICODE | REGEXP_UNICODE_SETS,
};

enum regexp_status {
	REGEXP_MATCH = 1,
	REGEXP_OK = 0,
	REGEXP_BAD_SYNTAX = -1,
	REGEXP_NO_MEMORY = -2,
	REGEXP_TOO_DEEP = -3,
	REGEXP_STACK_FULL = -4,
	REGEXP_INTERRUPTED = -5,
	REGEXP_OUT_OF_PATIENCE = -6,
};

/* Latin-1, or UTF-16 if it is wide. */
struct regexp_text {
	const void *units;
	uint32_t length;
	bool is_wide;
};

/* One block from lre_realloc(), which holds no pointer and never changes. program.h has the rest. */
struct regexp_program {
	uint32_t size;	      /* in bytes */
	uint32_t group_count; /* with the whole match, which is group 0 */
	uint32_t slot_count;
	uint32_t code_length; /* in words */
	uint32_t data_length;
	uint32_t names;	      /* where in the data they are, or 0 if no group has one */
	uint32_t first_guard; /* holds wherever a match may start */
	int32_t first_unit;   /* what every match starts with, or -1 */
	uint32_t tail_length; /* no match starts further than this from the text's end */
	bool is_anchored;     /* no match starts after the text's start */
	bool is_unicode;
	uint8_t encoding;
	uint32_t words[];
};

/** regexp_check() - finds every early error, but builds nothing; bad syntax sets @reason */
enum regexp_status regexp_check(struct regexp_text source, unsigned flags, const char **reason,
				void *opaque);

/** regexp_compile() - makes a program for wide texts only, or for Latin-1 only */
enum regexp_status regexp_compile(struct regexp_text source, unsigned flags, bool for_wide,
				  struct regexp_program **program, void *opaque);

/**
 * regexp_match() - finds the first match from @start, or only at @start if @is_sticky
 *
 * Only a match writes to @captures: the start and end of each group, or -1 for both.
 *
 * The steps that it takes are subtracted from @patience. A long match gives up once that is negative,
 * so that the caller can start again in native code.
 */
enum regexp_status regexp_match(const struct regexp_program *program, const void *units,
				uint32_t length, uint32_t start, bool is_sticky, int32_t *captures,
				int64_t *patience, void *opaque);

/** regexp_may_start() - is false if no match starts with @unit, which is 0 for the text's end */
static inline bool regexp_may_start(const struct regexp_program *program, uint32_t unit)
{
	const uint8_t *tables =
		(const uint8_t *)&program->words[program->code_length + program->data_length];

	return tables[(program->first_guard & ~0xffu) + (unit < 255 ? unit : 255)] &
	       (uint8_t)program->first_guard;
}

/** regexp_group_name() - is empty if the group has none */
struct regexp_text regexp_group_name(const struct regexp_program *program, uint32_t group);

#endif
