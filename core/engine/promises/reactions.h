/* Reactions and awaits that make no promise or function which script cannot observe. */
#ifndef WEFT_ENGINE_PROMISES_REACTIONS_H
#define WEFT_ENGINE_PROMISES_REACTIONS_H

#include "engine/types.h"

static JSValue js_new_private_capability(JSContext *ctx, JSValue *resolving_funcs,
					 JSValueConst ctor);
static JSValue js_settle_capability(JSContext *ctx, JSValue *resolving_funcs, JSValueConst value,
				    bool is_reject);
static bool js_is_plain_promise(JSContext *ctx, JSValueConst val);
static void js_enqueue_reaction(JSContext *ctx, JSPromiseReactionData *rd, JSPromiseData *s);
static void js_add_reaction(JSContext *ctx, JSValueConst promise, JSPromiseReactionData *rd);
static int js_async_function_await(JSContext *ctx, JSAsyncFunctionData *s, JSValue value);

#endif
