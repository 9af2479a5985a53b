/*
 * Side tables: the memory in which a function's instructions keep their caches.
 *
 * Bytecode is read-only, so an instruction that wants a cache ends in a u16, its site, which is an
 * offset in words into the function's table. A cold function points at one table of zeros that is
 * shared and never written. So a hit needs no test for a table, provided that zeros never hit.
 */
#ifndef WEFT_ENGINE_CACHES_SITES_H
#define WEFT_ENGINE_CACHES_SITES_H

#include "engine/types.h"

/*
 * The opcodes that have a site, with its size in words. The site is not part of the size in
 * quickjs-opcode.h: only the compiler's last pass writes it, and short_opcode_info() counts it.
 */
/* clang-format off */
#define JS_SITE_OPCODES(X, op)			\
	X(op, get_field, 2)			\
	X(op, get_field2, 2)			\
	X(op, get_length, 2)			\
	X(op, put_field, 2)			\
	X(op, define_field, 2)			\
	X(op, literal, 1)			\
	X(op, instanceof, 2)			\
	X(op, get_var, 2)			\
	X(op, get_var_undef, 2)			\
	X(op, put_var, 2)			\
	X(op, get_private_field, 1)		\
	X(op, put_private_field, 1)		\
	X(op, define_private_field, 3)		\
	X(op, switch, 1)			\
	/* the end of the list */
/* clang-format on */

#define JS_SITE_WORDS_IF(op, name, words) (int)(op) == (int)OP_##name ? (words):
#define JS_SITE_WORDS(op) (JS_SITE_OPCODES(JS_SITE_WORDS_IF, op) 0)

/* The most that one site may have. */
#define JS_SITE_MAX_WORDS 8
/* Instructions that find the table full share this site, which is never written. */
#define JS_SITE_OVERFLOW (16384 - JS_SITE_MAX_WORDS)

/* The site of the instruction that ends at @end, to read. */
static inline const void *js_site(const JSFunctionBytecode *b, const uint8_t *end);

/*
 * The same, to fill after a miss, or NULL if there is none to write. Each call warms a cold
 * function. It never throws, and a table never moves.
 */
static inline void *js_site_to_fill(JSRuntime *rt, JSFunctionBytecode *b, const uint8_t *end);

/* For an instruction whose miss costs as much as @count ordinary ones. */
static inline bool js_is_cold(const JSFunctionBytecode *b);
static inline void js_count_misses(JSFunctionBytecode *b, uint32_t count);

static void js_number_sites(uint8_t *code, int length);
static void js_init_sites(JSFunctionBytecode *b);
static void js_free_sites(JSRuntime *rt, JSFunctionBytecode *b);

#endif
