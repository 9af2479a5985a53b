/* The methods of String.prototype that libraries call most. */
#ifndef WEFT_ENGINE_STRINGS_METHODS_H
#define WEFT_ENGINE_STRINGS_METHODS_H

#include "engine/types.h"

enum js_string_test {
	JS_STRING_INCLUDES,
	JS_STRING_STARTS_WITH,
	JS_STRING_ENDS_WITH,
};

enum js_string_ends {
	JS_STRING_START = 1,
	JS_STRING_END = 2,
};

static JSCFunction js_string_at, js_string_charAt, js_string_charCodeAt, js_string_codePointAt;
static JSCFunction js_string_slice, js_string_substr, js_string_substring;
static JSCFunction js_string_concat, js_string_indexOf, js_string_lastIndexOf;
static JSCFunctionMagic js_string_includes, js_string_trim;

/* @p in the other case if it is all ASCII, or else undefined. */
static JSValue js_change_ascii_case(JSContext *ctx, JSString *p, bool to_lower);

/*
 * Array.prototype.join() of a dense array of @count strings. Undefined for any other @array.
 * @separator is NULL for a comma.
 */
static JSValue js_join_strings(JSContext *ctx, JSValueConst array, int64_t count,
			       JSString *separator);

#endif
