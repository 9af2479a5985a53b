/* Making promises, and the results of iterators, in one block from a ready shape. */
#ifndef WEFT_ENGINE_PROMISES_CREATE_H
#define WEFT_ENGINE_PROMISES_CREATE_H

#include "engine/types.h"

/* A pending promise. @new_target is undefined for the realm's own kind. */
static JSValue js_promise_alloc(JSContext *ctx, JSValueConst new_target);

/* It takes over @value. */
static JSValue js_create_iterator_result(JSContext *ctx, JSValue value, bool done);

#endif
