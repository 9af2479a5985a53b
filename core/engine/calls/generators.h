/*
 * Making generators, whose prototypes are made only if a script looks at them.
 *
 * Each generator function has a `prototype` of its own. Code that is compiled from `async` makes such
 * a function for each call, so its generators would never share a shape. While that `prototype` has
 * not been made, one generator at a time may therefore wait for it, and inherit straight from the
 * realm's. The link that is left out is empty, so only asking for the generator's prototype, setting
 * that, or touching the function's `prototype` can tell; each of them puts it in.
 */
#ifndef WEFT_ENGINE_CALLS_GENERATORS_H
#define WEFT_ENGINE_CALLS_GENERATORS_H

#include "engine/types.h"

static JSValue js_call_generator_function(JSContext *ctx, JSValueConst func, JSValueConst this_val,
					  int argc, JSValueConst *argv, int flags);

/* The first value of the `prototype` of @func, which is a generator function, async or not. */
static JSValue js_new_generator_prototype(JSContext *ctx, JSObject *func);

/* Must come before the prototype of @p, which may be of any class, is shown to script or set. */
static inline int js_complete_prototype(JSContext *ctx, JSObject *p);

static void js_generator_finalizer(JSRuntime *rt, JSValueConst generator);
static void js_generator_function_finalizer(JSRuntime *rt, JSValueConst func);

#endif
