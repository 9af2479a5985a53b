/* The methods of arrays and typed arrays that go through the elements one by one. */
#ifndef WEFT_ENGINE_BUILTINS_ARRAY_VISITS_H
#define WEFT_ENGINE_BUILTINS_ARRAY_VISITS_H

#include "engine/types.h"

enum js_visit {
	JS_VISIT_EVERY,
	JS_VISIT_SOME,
	JS_VISIT_FOR_EACH,
	JS_VISIT_MAP,
	JS_VISIT_FILTER,
};

/* Bits of the `magic` of js_array_reduce(). */
enum {
	JS_REDUCE_RIGHT = 1 << 0,
	JS_REDUCE_TYPED = 1 << 1,
};

/* ToObject() and its length. The object is a new reference, or JS_EXCEPTION. */
static JS_ALWAYS_INLINE JSValue js_array_like(JSContext *ctx, JSValueConst value, bool is_typed,
					      int64_t *length);

static JSCFunction js_array_every, js_array_some, js_array_forEach, js_array_map, js_array_filter;
static JSCFunction js_array_flat, js_array_flatMap;
static JSCFunctionMagic js_typed_array_visit, js_array_reduce, js_array_find;

#endif
