/* Changing dense arrays in bulk. */
#ifndef WEFT_ENGINE_BUILTINS_DENSE_ARRAYS_H
#define WEFT_ENGINE_BUILTINS_DENSE_ARRAYS_H

#include "engine/types.h"

static inline JSObject *js_dense_array(JSValueConst obj, int64_t count);
static int js_dense_splice(JSContext *ctx, JSObject *p, uint32_t start, uint32_t del_count,
			   JSValueConst *items, uint32_t item_count);
static inline bool js_has_plain_array_proto(JSContext *ctx, JSObject *p);

/* @value, if it is an array whose dense elements reach to its length; otherwise NULL. */
static inline JSObject *js_packed_array(JSValueConst value);

/* Assign @value after the dense elements of @p if that is simple and there is room, or say not. */
static inline bool js_append_in_place(JSContext *ctx, JSObject *p, JSValue value);

/* Define @value after the dense elements of @array, if that is at @index and there is room. */
static inline bool js_quick_define(JSValueConst array, int64_t index, JSValue value);

/*
 * An array that is filled out of order is sparse meanwhile. This makes it dense again when its last
 * hole is filled, but only once, so that a script cannot make each store convert the whole array.
 */
static void js_make_dense_if_full(JSContext *ctx, JSObject *array);

/* CreateDataPropertyOrThrow, which frees @value. Returns 0 or -1. */
static JS_ALWAYS_INLINE int js_define_element(JSContext *ctx, JSValueConst array, int64_t index,
					      JSValue value);

/* For when @changed gains an element or a new prototype. It may be of any realm. */
static void js_distrust_array_prototype(JSRuntime *rt, const JSObject *changed);

#endif
