/* Closing an iterator from asynchronous code. */
#ifndef WEFT_ENGINE_PROMISES_ITERATION_H
#define WEFT_ENGINE_PROMISES_ITERATION_H

#include "engine/types.h"

static JSValue js_async_from_sync_iterator_close(JSContext *ctx, JSValueConst this_val, int argc,
						 JSValueConst *argv, int magic,
						 JSValueConst *func_data);
static void emit_async_iterator_throw(JSParseState *s);

#endif
