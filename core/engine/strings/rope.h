/*
 * Concatenation. A short result is copied at once. A long one is a rope, a node that refers to its
 * two parts, until something needs its characters.
 */
#ifndef WEFT_ENGINE_STRINGS_ROPE_H
#define WEFT_ENGINE_STRINGS_ROPE_H

#include "engine/strings/string.h"

typedef struct JSStringRope {
	int32_t len; /* where a flat string has it */
	/* Not a bool, as gcc 12 then reads a flat string's flags, at the same place, as one too. */
	uint8_t is_wide_char;
	/* Once the rope has been flattened, @left is the result and @right is undefined. */
	JSValue left;
	/* Of a buffer, only as much counts as makes up @len: later appends may have added more. */
	JSValue right;
} JSStringRope;

static JS_ALWAYS_INLINE bool tag_is_string(int tag)
{
	return tag == JS_TAG_STRING || tag == JS_TAG_STRING_ROPE;
}

/* Of a flat string or a rope. */
static JS_ALWAYS_INLINE int32_t js_string_length(JSValueConst string)
{
	return *(const int32_t *)JS_VALUE_GET_PTR(string);
}

/* The characters of a flat string or a flattened rope, borrowed; NULL for any other value. */
static JS_ALWAYS_INLINE JSString *js_flat_or_null(JSValueConst value)
{
	const JSStringRope *rope;

	if (__builtin_expect(JS_VALUE_GET_TAG(value) == JS_TAG_STRING, 1))
		return JS_VALUE_GET_PTR(value);
	if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING_ROPE)
		return NULL;
	rope = JS_VALUE_GET_PTR(value);
	return JS_IsUndefined(rope->right) ? JS_VALUE_GET_PTR(rope->left) : NULL;
}

/* The characters of a flat string or any rope, borrowed; NULL if it has thrown. */
static inline JSString *js_flatten(JSContext *ctx, JSValueConst string);
static JSValue js_linearize_string_rope(JSContext *ctx, JSValueConst rope);
static inline void js_free_rope(JSRuntime *rt, JSStringRope *rope);
/* Copies the first @len characters of a flat string, or all of a rope. */
static void js_write_string(void *to, bool wide, JSValueConst string, int len);
/* Either may be flat. It cannot fail. With @only_equality, only being zero means anything. */
static int js_string_rope_compare(JSRuntime *rt, JSValueConst a, JSValueConst b,
				  bool only_equality);

/*
 * js_append() - *@string += @value, in place if nothing else refers to it
 *
 * @value is a primitive, and is freed. On failure, *@string is as it was.
 */
static int js_append(JSContext *ctx, JSValue *string, JSValue value);
/* Frees both, and converts them to strings. Either may be JS_EXCEPTION. */
static JSValue JS_ConcatString(JSContext *ctx, JSValue a, JSValue b);

#endif
