/*
 * The async context, in which AsyncLocalStorage keeps its stores: an object that never changes, or
 * undefined. Jobs and operations run in the one in which they were started. For the agent's stack.
 */
#ifndef WEFT_JS_CONTEXT_H
#define WEFT_JS_CONTEXT_H

#include "js/bind.h"

static inline JSValue js_context_get(JSContext *ctx)
{
	return JS_GetAsyncContext(JS_GetRuntime(ctx));
}

/** js_context_enter() - make @context current. Return: what to give js_context_leave(). */
static inline JSValue js_context_enter(JSContext *ctx, JSValueConst context)
{
	return JS_SwapAsyncContext(JS_GetRuntime(ctx), JS_DupValue(ctx, context));
}

static inline void js_context_leave(JSContext *ctx, JSValue outer)
{
	JS_FreeValue(ctx, JS_SwapAsyncContext(JS_GetRuntime(ctx), outer));
}

#endif
