/* Calls from script to C. */
#ifndef WEFT_ENGINE_CALLS_NATIVE_H
#define WEFT_ENGINE_CALLS_NATIVE_H

#include "engine/calls/frame.h"

/* How the interpreter calls a C function. */
enum js_c_entry {
	/* It is called directly, with or without its magic number. */
	JS_C_GENERIC,
	JS_C_MAGIC,
	/* It goes through js_call_c_function(). */
	JS_C_OTHER,
	/* js_call_shortcut() knows its usual case. */
	JS_C_MATH,
	JS_C_FLOOR,
	/* So it does for these, which are otherwise called directly. */
	JS_C_MIN_MAX,
	JS_C_IMUL,
	JS_C_CHAR_CODE_AT,
	JS_C_IS_ARRAY,
	JS_C_PUSH,
	JS_C_POP,
	/* These only pass a call on. They come last, and have no line in a stack trace. */
	JS_C_CALL,
	JS_C_APPLY,
	JS_C_REFLECT_APPLY,
};

static enum js_c_entry js_c_entry_of(const JSObject *func);
js_frame_inline bool js_is_direct_c_function(JSValueConst func);
js_frame_inline JSValue js_call_c_directly(JSRuntime *rt, JSStackFrame *caller,
					   JSValueConst this_val, int argc, JSValue *argv);

/* Calls argv[-1], whatever it is, with the operands from @argv to @sp. */
js_frame_inline JSValue js_call_operands(JSContext *ctx, JSStackFrame *caller, JSValue *argv,
					 JSValue *sp);

#endif
