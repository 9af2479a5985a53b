/*
 * The frame of a call.
 *
 *	base                            sf             var_buf
 *	| extra arguments | parameters | JSStackFrame | locals | operands | spare | open variables |
 *
 * There are always b->arg_count parameters, so one register reaches the header, the parameters and
 * the locals at fixed offsets. Extra arguments are those past the parameters. The open variables are
 * the JSVarRef of each parameter or local that a closure has captured, or NULL.
 *
 * Frames are stacked upwards in blocks that are cut from the machine stack (invoke.c). So they are
 * bounded by that stack, cost an idle runtime nothing, and are gone when a kill drops the stack.
 * rt->frames_top and rt->frames_end bound the free part of the newest block. The frame of a generator
 * or an async function has the same layout, but is on the heap (suspend.c).
 *
 * A script calls a script without a call in C. It stores its pc and its sp, with the call's operands
 * popped, in its own header, and moves those operands to the new frame. That frame's return frees
 * them and pushes the result. Only pc and sp are ever out of a frame, so whoever stores those two may
 * hand the frame to js_interpret() between any two opcodes.
 *
 * A C function has a bare header on the machine stack, with only the first four fields and this_val set.
 */
#ifndef WEFT_ENGINE_CALLS_FRAME_H
#define WEFT_ENGINE_CALLS_FRAME_H

#include "engine/types.h"

/* What happens when a frame returns. */
enum js_frame_kind {
	/* The caller's frame gets the result. */
	JS_FRAME_CALL,
	/* js_interpret() returns. The function, `this` and the extra arguments are borrowed. */
	JS_FRAME_ENTRY,
	/* The caller's frame gets the result if that is an object, and otherwise `this`. */
	JS_FRAME_NEW,
	/* The result is dropped. */
	JS_FRAME_SETTER,
	/* Native code gets the result. The function and `this` are borrowed. */
	JS_FRAME_LENT,
	/* js_interpret() returns, and the frame lives on. */
	JS_FRAME_COROUTINE,
};

/* Who goes on after that. */
enum js_frame_return {
	JS_TO_INTERPRETER,
	JS_TO_NATIVE,
	/* The same, but C must first free the extra arguments. */
	JS_TO_NATIVE_SLOWLY,
};

struct JSStackFrame {
	JSStackFrame *prev_frame;
	JSValue cur_func;
	JSFunctionBytecode *code; /* NULL for a C function */
	bool is_constructor;
	uint8_t kind;
	uint16_t returns_to;
	/* As many as were passed, though extra ones that are never read may be gone. */
	uint32_t argc;
	JSValue this_val;
	JSValue new_target; /* set only if is_constructor */
	JSVarRef **closure; /* the variables that the function has captured */
	JSValue *base;
	uint8_t *cur_pc; /* must be stored before anything that may throw or call */
	JSValue *cur_sp; /* valid while a script that it called runs, or while it is suspended */
	union {
		JSValueConst *argv;	      /* JS_FRAME_ENTRY */
		JSGCObjectHeader *cur_gc_obj; /* JS_FRAME_COROUTINE: its owner, once there is one */
		void *resume;		      /* if it returns to native code, the address */
	};
};

#define JS_FRAME_SLOTS ((int)(sizeof(JSStackFrame) / sizeof(JSValue)))

/* Bytecode may read a value in the header as if it were a local with this index. */
#define JS_HEADER_SLOT(field) \
	((int)(offsetof(JSStackFrame, field) / sizeof(JSValue)) - JS_FRAME_SLOTS)

/* Room past the operands, where a C function's missing arguments are filled in. */
#define JS_FRAME_SPARE 3

#define JS_MAX_ARGUMENTS 1000000

#define js_frame_inline static inline __attribute__((always_inline))

js_frame_inline JSValue *js_frame_locals(JSStackFrame *sf)
{
	return (JSValue *)(sf + 1);
}

js_frame_inline JSValueConst js_frame_new_target(const JSStackFrame *sf)
{
	return sf->is_constructor ? sf->new_target : JS_UNDEFINED;
}

js_frame_inline JSGCObjectHeader *js_frame_owner(const JSStackFrame *sf)
{
	return sf->kind == JS_FRAME_COROUTINE ? sf->cur_gc_obj : NULL;
}

js_frame_inline JSValue *js_frame_parameters(JSStackFrame *sf);
js_frame_inline JSVarRef **js_frame_open_variables(JSStackFrame *sf);
js_frame_inline JSValueConst *js_frame_extra_arguments(JSStackFrame *sf);
js_frame_inline void js_frame_release_values(JSRuntime *rt, JSStackFrame *sf, JSValue *sp);
js_frame_inline void js_frame_unlink(JSRuntime *rt, JSStackFrame *sf);
js_frame_inline void js_frame_pop(JSRuntime *rt, JSStackFrame *sf);
js_frame_inline JSValue js_frame_finish_new(JSRuntime *rt, JSStackFrame *sf, JSValue result);
static void js_frame_unwind(JSRuntime *rt, JSStackFrame *sf, JSValue *sp);
static JSContext *js_frame_error_realm(JSStackFrame *sf);

#endif
