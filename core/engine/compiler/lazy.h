/*
 * Compiling a function at its first call.
 *
 * Under JS_EVAL_FLAG_LAZY the parser steps over each function that the checker (check.h) vouches
 * for, and leaves a stub: a function without code that captures all that the real one will. So a
 * closure of the stub is a closure of the function, and js_compile_late() needs nothing but the stub.
 */
#ifndef WEFT_ENGINE_COMPILER_LAZY_H
#define WEFT_ENGINE_COMPILER_LAZY_H

#include "engine/types.h"

/* What js_resume.kind has besides a JSParseFunctionEnum. */
enum {
	JS_RESUME_TYPE = 15,
	JS_RESUME_IN_MODULE = 16,
	JS_RESUME_ON_FIRST_LINE = 32,
};

/**
 * struct js_resume - where the parser takes a stub's text up again: at its parameters
 * @offset: from the start of the stub's source
 * @lines:  after the stub's own line
 * @column: how many bytes precede them on their line
 */
struct js_resume {
	uint32_t offset, lines, column, kind;
};

/* Where a stub is in the function around it. */
struct js_stub_place {
	int constant, scope_level;
};

/**
 * js_skip_function() - step over the rest of @fd, if it can wait
 * @start: where its text starts; the token starts its parameters
 *
 * Return: 1 if it did, 0 if the function is to be parsed, or -1 with an exception.
 */
static int js_skip_function(JSParseState *s, JSFunctionDef *fd, const uint8_t *start);

/* Once @fd and all around it are parsed: settles what the stubs within it capture. */
static int js_finish_stubs(JSContext *ctx, JSFunctionDef *fd);

/**
 * js_compile_late() - compile the function that @stub stands for
 *
 * The result captures the same variables in the same order, and its source points into the stub's.
 * Nothing of @stub is changed or kept.
 *
 * Return: the function, or NULL with an exception; then it may be tried again.
 */
static JSFunctionBytecode *js_compile_late(JSContext *realm, const JSFunctionBytecode *stub);

/* Frees all that a parse holds but its functions. */
static void js_parse_end(JSParseState *s);

#endif
