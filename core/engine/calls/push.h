/*
 * Calls from script to script, which only push a frame.
 *
 * Each of these returns the new frame, which is then the running one, or NULL with nothing changed if
 * the call must go through JS_Call() or JS_CallConstructor2(). None runs script or throws.
 */
#ifndef WEFT_ENGINE_CALLS_PUSH_H
#define WEFT_ENGINE_CALLS_PUSH_H

#include "engine/calls/frame.h"

js_frame_inline bool js_is_plain_function(JSValueConst func);

/* For a plain function: whether its frame fits, and need hold no extra arguments. */
js_frame_inline bool js_call_is_usual(JSRuntime *rt, JSValueConst func, size_t argc);

/* `this`, for a call by @caller whose arguments start at @argv. */
js_frame_inline JSValueConst js_receiver(const JSStackFrame *caller, const JSValue *argv);

/* These take over the values that they are given. */
js_frame_inline JSStackFrame *js_push_usual_call(JSRuntime *rt, JSStackFrame *caller, JSValue func,
						 JSValue this_val, size_t argc, JSValue *argv);
js_frame_inline JSStackFrame *js_push_call(JSRuntime *rt, JSValue func, JSValue this_val,
					   size_t argc, JSValue *argv, enum js_frame_kind kind);
js_frame_inline JSStackFrame *js_push_new(JSContext *ctx, JSValue func, JSValue new_target,
					  size_t argc, JSValue *argv);

/* These use up the operands of the running frame from its cur_sp to @sp. */
static JSStackFrame *js_push_other_call(JSRuntime *rt, JSStackFrame *caller, JSValue *argv,
					JSValue *sp);
static JSStackFrame *js_push_spread_call(JSContext *ctx, JSValue *sp, bool is_new);

static JSStackFrame *js_push_default_super(JSContext *ctx, JSStackFrame *sf);

#endif
