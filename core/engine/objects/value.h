/*
 * A value in 8 bytes. quickjs.h includes this file, so the engine and the host both see it.
 *
 *	 63             32 31     16 15      0
 *	|         pointer           | -7 .. -1 |	it has a reference count
 *	|      int32      |    0    |  0 .. 7  |	integers, booleans, undefined and the like
 *	|    a double, rotated and offset      |	any other tag
 *
 * The tag is in the low bits because a 16-bit comparison then tests it, one shift gives the pointer,
 * and undefined and null are small constants. Integers have tag 0, so they can be added and compared
 * as they are. Linux gives no address above 48 bits unless it is asked to.
 *
 * A double is rotated left by 16 bits, which brings its sign, its exponent and 4 bits of its fraction
 * to the tag's place, and 8 is added. The result has one of the 15 tags only if those 16 bits were
 * 0xfff1 to 0xffff, which makes the double a NaN. __JS_NewFloat64() is the only way to box a double,
 * and it replaces every NaN with the one that starts 0x7ff8. So no double can pass for another value.
 */
#ifndef WEFT_ENGINE_OBJECTS_VALUE_H
#define WEFT_ENGINE_OBJECTS_VALUE_H

#include <stdbool.h>
#include <stdint.h>

#if UINTPTR_MAX != UINT64_MAX || __FINITE_MATH_ONLY__
#error "values need 64-bit pointers, and a compiler that tests for NaN when it is told to"
#endif

enum {
	JS_TAG_FIRST = -7,
	JS_TAG_BIG_INT = -7,
	JS_TAG_SYMBOL = -6,
	JS_TAG_STRING = -5,
	JS_TAG_STRING_ROPE = -4,
	JS_TAG_MODULE = -3,
	JS_TAG_FUNCTION_BYTECODE = -2,
	JS_TAG_OBJECT = -1,
	JS_TAG_INT = 0,
	JS_TAG_BOOL = 1,
	JS_TAG_NULL = 2,
	JS_TAG_UNDEFINED = 3,
	JS_TAG_UNINITIALIZED = 4,
	JS_TAG_CATCH_OFFSET = 5,
	JS_TAG_EXCEPTION = 6,
	JS_TAG_SHORT_BIG_INT = 7,
	/* JS_VALUE_GET_NORM_TAG() gives this for all doubles; JS_VALUE_GET_TAG() does not. */
	JS_TAG_FLOAT64 = 8,
};

_Static_assert(0xfff1 + JS_TAG_FLOAT64 == (uint16_t)JS_TAG_FIRST, "a tag must come from a NaN");

/* It is a structure so that a number cannot be passed for a value by mistake. */
typedef struct JSValue {
	uint64_t bits;
} JSValue;

#define JSValueConst JSValue

#define JS_MKVAL(tag, val) ((JSValue){ (uint32_t)(val) * (1ull << 32) | (uint16_t)(tag) })
#define JS_MKPTR(tag, ptr) ((JSValue){ (uintptr_t)(ptr) << 16 | (uint16_t)(tag) })
#define JS_NAN ((JSValue){ 0x7ff8 + JS_TAG_FLOAT64 })

#define JS_VALUE_GET_TAG(v) ((int)(int16_t)(v).bits)
#define JS_VALUE_GET_PTR(v) ((void *)(uintptr_t)((v).bits >> 16))
#define JS_VALUE_GET_INT(v) ((int)((int64_t)(v).bits >> 32))
#define JS_VALUE_GET_BOOL(v) JS_VALUE_GET_INT(v)
#define JS_VALUE_GET_SHORT_BIG_INT(v) JS_VALUE_GET_INT(v)

#define JS_TAG_IS_FLOAT64(tag) ((uint16_t)((tag) - (JS_TAG_FIRST)) >= JS_TAG_FLOAT64 - JS_TAG_FIRST)
#define JS_VALUE_HAS_REF_COUNT(v) ((uint16_t)(v).bits >= (uint16_t)JS_TAG_FIRST)
#define JS_VALUE_IS_BOTH_INT(a, b) ((uint16_t)((a).bits | (b).bits) == JS_TAG_INT)

/* Equal strings and equal numbers may still differ in their bits. */
#define JS_VALUE_IS_SAME(a, b) ((a).bits == (b).bits)
#define JS_VALUE_IS_NAN(v) JS_VALUE_IS_SAME(v, JS_NAN)

union js_double_bits {
	double number;
	uint64_t bits;
};

static inline __attribute__((always_inline)) int JS_VALUE_GET_NORM_TAG(JSValue value)
{
	int tag = JS_VALUE_GET_TAG(value);

	return JS_TAG_IS_FLOAT64(tag) ? JS_TAG_FLOAT64 : tag;
}

static inline __attribute__((always_inline)) double JS_VALUE_GET_FLOAT64(JSValue value)
{
	uint64_t rotated = value.bits - JS_TAG_FLOAT64;

	return (union js_double_bits){ .bits = rotated >> 16 | rotated << 48 }.number;
}

static inline __attribute__((always_inline)) JSValue __JS_NewFloat64(double number)
{
	uint64_t bits = (union js_double_bits){ .number = number }.bits;

	if (__builtin_expect(__builtin_isnan(number), 0))
		return JS_NAN;
	return (JSValue){ (bits << 16 | bits >> 48) + JS_TAG_FLOAT64 };
}

#endif
