/*
 * Object literals, made in one step.
 *
 * The values of a literal's first properties are left on the stack, for as long as they are plain
 * `key: value` pairs. No script can reach the object until then, so it need not exist. OP_literal
 * then makes it with the shape that its site remembers. Its keys follow it as OP_literal_key
 * instructions, which are skipped: they are instructions so that every pass finds their atoms.
 */
#ifndef WEFT_ENGINE_CACHES_LITERALS_H
#define WEFT_ENGINE_CACHES_LITERALS_H

#include "engine/types.h"

#define JS_LITERAL_MAX_KEYS 32
#define JS_LITERAL_KEY_SIZE 5

/* The parser's state for one literal. */
struct js_literal {
	/* 0 until the object is made; then where its operand for spare room is, or -1 for none */
	int spare_at;
	int key_count;
	JSAtom *keys; /* held; a block of its own, as literals nest deeply on the machine's stack */
};

/* Before a property's name, in case that is computed, which pushes it. */
static void js_literal_before_name(JSParseState *s, struct js_literal *literal);
/* Before a value. Returns whether the value is to stay on the stack, or -1 if out of memory. */
static int js_literal_defer(JSParseState *s, struct js_literal *literal, JSAtom name);
/* Before other properties, to make the object if that has not been done. */
static void js_literal_add(JSParseState *s, struct js_literal *literal);
static void js_literal_before_proto(JSParseState *s, struct js_literal *literal);
/* Whether a spread would make the object. If so, js_literal_spread() follows its operand. */
static bool js_literal_is_empty(const struct js_literal *literal);
static void js_literal_spread(JSParseState *s, struct js_literal *literal);
static void js_literal_finish(JSParseState *s, struct js_literal *literal);
static void js_literal_free(JSContext *ctx, struct js_literal *literal);

/* The instruction ends at @pc. It takes over @values, also when it fails. */
static inline JSValue js_make_literal(JSContext *ctx, JSFunctionBytecode *b, const uint8_t *pc,
				      JSValue *values, int count, int spare);

#endif
