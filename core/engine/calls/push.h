/*
 * Calls from script to script, which only push a frame.
 *
 * Each of these returns the new frame, which is then the running one, or NULL with nothing changed if
 * the call must go through JS_Call() or JS_CallConstructor2(). None runs script or throws.
 */
#ifndef WEFT_ENGINE_CALLS_PUSH_H
#define WEFT_ENGINE_CALLS_PUSH_H

#include "engine/calls/frame.h"

/* These take over the values that they are given. */
js_frame_inline JSStackFrame *js_push_call(JSRuntime *rt, JSValue func, JSValue this_val,
					   size_t argc, JSValue *argv, enum js_frame_kind kind);
js_frame_inline JSStackFrame *js_push_new(JSContext *ctx, JSValue func, JSValue new_target,
					  size_t argc, JSValue *argv);

/* These copy what they need, and free the operands of the running frame from its cur_sp to @sp. */
static JSStackFrame *js_push_forwarded_call(JSRuntime *rt, JSValueConst this_val, JSValue *argv,
					    JSValue *sp);
static JSStackFrame *js_push_spread_call(JSContext *ctx, JSValue *sp, bool is_new);

static JSStackFrame *js_push_default_super(JSContext *ctx, JSStackFrame *sf);

#endif
