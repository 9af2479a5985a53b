/*
 * The usual cases of the language's operators, and the macros in which the interpreter's handlers for
 * them are written. The handlers are in handlers/, which js_interpret() includes.
 */
#ifndef WEFT_ENGINE_INTERPRETER_OPERATORS_H
#define WEFT_ENGINE_INTERPRETER_OPERATORS_H

#include "engine/types.h"

#define js_operator static inline __attribute__((always_inline))

#define js_is_int(value) (JS_VALUE_GET_TAG(value) == JS_TAG_INT)

/* Integers, booleans, null and undefined: their truth is that of their payload. */
#define js_is_small(value) ((uint16_t)JS_VALUE_GET_TAG(value) <= JS_TAG_UNDEFINED)

/* The bits of two integers are in the order of the integers. */
#define js_int_order(value) ((int64_t)(value).bits)

js_operator bool js_truth_of(JSContext *ctx, JSValueConst value);
js_operator bool js_take_truth(JSContext *ctx, JSRuntime *rt, JSValue value);
js_operator int js_kind_of(JSRuntime *rt, JSValueConst value);

/* These return 0 or 1, or -1 if the comparison, OP_eq or OP_strict_eq, needs its general code. */
js_operator int js_quick_equal(JSValueConst left, JSValueConst right, int comparison);
js_operator int js_quick_equal_atom(JSRuntime *rt, JSValueConst value, JSAtom atom, int comparison);

/* The condition of a test branch on sp[-2] and sp[-1], which it frees, or -1 for an exception. */
static int js_branch_condition(JSContext *ctx, JSValue *sp, int comparison);

/* These return false, and change nothing, unless both are integers and so is the result. */
js_operator bool js_add_ints(JSValueConst left, JSValueConst right, JSValue *sum);
js_operator bool js_subtract_ints(JSValueConst left, JSValueConst right, JSValue *difference);

/* Whether `@left + @right` is js_append(), which runs no script. */
js_operator bool js_is_append(JSValueConst left, JSValueConst right);

static JSValue js_remainder(double left, double right);
js_operator bool js_quick_double(JSValueConst value, double *number);
js_operator bool js_quick_int32(JSValueConst value, int32_t *number);

/* A label in js_interpret(). It looks like a function so that clang-format can read it. */
#define HANDLER(op) CASE(op) : __attribute__((unused))

/* In these, @at counts from the byte after the opcode. */
#define SLOT(at) var_buf[(int8_t)pc[at]]
#define CAPTURED(at) (*var_refs[get_u16(pc + (at))]->pvalue)
#define INT16(at) get_i16(pc + (at))

#define NEXT(at)            \
	do {                \
		pc += (at); \
		BREAK;      \
	} while (0)

/* Every loop has a jump backwards, so only those poll. */
#define JUMP(at)                                        \
	do {                                            \
		intptr_t distance = get_i32(pc + (at)); \
                                                        \
		pc += (at) + distance;                  \
		if (distance < 0)                       \
			goto jumped_back;               \
		BREAK;                                  \
	} while (0)

#define JUMP_IF(condition, at, size) \
	do {                         \
		if (condition)       \
			JUMP(at);    \
		NEXT((at) + (size)); \
	} while (0)

/* For the test branch whose distance is at @at. */
#define TEST_OF(at) pc[(at) + 4]
#define BRANCH(condition, at) JUMP_IF(!(uint8_t)((condition) ^ pc[(at) + 5]), at, 6)

#endif
