/* Objects whose properties can be read straight from their shapes, to list them or to copy them. */
#ifndef WEFT_ENGINE_CACHES_PLAIN_DATA_H
#define WEFT_ENGINE_CACHES_PLAIN_DATA_H

#include "engine/types.h"

/* Bits of JSShape.traits, which is 0 until they are asked for and again after any change. */
enum {
	JS_TRAITS_KNOWN = 1 << 0,
	/* There are only values, under strings that are not indexes, so the order is the shape's. */
	JS_TRAIT_PLAIN = 1 << 1,
	/* A copy would have the same shape: nothing is deleted, private or short of an attribute. */
	JS_TRAIT_COPYABLE = 1 << 2,
	JS_TRAIT_ENUMERABLE = 1 << 3, /* at least one property is */
};

static inline int js_shape_traits(JSRuntime *rt, JSShape *sh);
static inline bool js_is_plain_data(JSRuntime *rt, JSObject *p);

/* Object.keys(), values() or entries() of what js_is_plain_data() accepts. */
static JSValue js_list_plain_data(JSContext *ctx, JSObject *p, int kind);

/*
 * Spread, rest or Object.assign(), where no script can run. Returns 1 if it is done, -1 for an
 * exception, and 0 if the general path must do it. What was copied by then may be copied again.
 */
static int js_copy_plain_data(JSContext *ctx, JSObject *target, JSObject *source,
			      JSObject *excluded, bool assign);

/* `{ ...source }`, with room for @spare more properties. */
static JSValue js_spread_object(JSContext *ctx, JSValue source, int spare);

#endif
