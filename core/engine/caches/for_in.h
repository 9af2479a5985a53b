/*
 * `for (key in object)`.
 *
 * The loop keeps three values on the stack: the object, a list of its keys, and a position. A list
 * never changes, so the guard of a shape keeps one for all loops over objects of that shape. While
 * the object's id is the list's, no key has been deleted, and none needs to be looked up.
 */
#ifndef WEFT_ENGINE_CACHES_FOR_IN_H
#define WEFT_ENGINE_CACHES_FOR_IN_H

#include "engine/types.h"

/* object -> object list position. After an exception the stack is as high as it was. */
static int js_for_in_start(JSContext *ctx, JSValue *sp);

/* object list position -> object list position key done */
static inline int js_for_in_next(JSContext *ctx, JSValue *sp);

static void js_key_list_finalizer(JSRuntime *rt, JSValueConst value);

#endif
