/* The frame of a generator or an async function, which is on the heap and runs in steps. */
#ifndef WEFT_ENGINE_CALLS_SUSPEND_H
#define WEFT_ENGINE_CALLS_SUSPEND_H

#include "engine/calls/frame.h"

typedef struct JSAsyncFunctionState {
	JSStackFrame *frame;
	bool throw_flag; /* it resumes by throwing the runtime's pending exception */
	bool is_running;
} JSAsyncFunctionState;

static int async_func_init(JSContext *ctx, JSAsyncFunctionState *s, JSValueConst func,
			   JSValueConst this_val, int argc, JSValueConst *argv);
static JSValue async_func_resume(JSContext *ctx, JSAsyncFunctionState *s);
static void async_func_mark(JSRuntime *rt, JSAsyncFunctionState *s, JS_MarkFunc *mark);
static void async_func_free(JSRuntime *rt, JSAsyncFunctionState *s);

#endif
