/* The native code that all of a runtime's functions share. */
#ifndef WEFT_ENGINE_JIT_STUBS_H
#define WEFT_ENGINE_JIT_STUBS_H

#include "engine/jit/emit.h"

/* A call with more arguments is made by C. Every block of frames has so many slots past its end. */
#define JIT_MAX_DIRECT_ARGUMENTS 16

/*
 * The C functions (callers.c) that may call a script, for which they only push its frame. Each takes
 * the frame, its sp, the end of the instruction, and a detail. It uses up the operands, and returns
 * the result, JS_EXCEPTION, or JS_LEFT_NATIVE if it has pushed a frame.
 */
enum jit_caller {
	JIT_CALL_ANY,
	JIT_CALL_NEW,
	JIT_CALL_SPREAD,
	JIT_CALL_SUPER,
	JIT_CALL_GET,
	JIT_CALL_PUT,
	JIT_CALLER_COUNT
};

#define JIT_RETURN_ADDRESS JIT_VALUE(1)

/**
 * struct jit_stubs
 * @finish:    returns JIT_A from @run
 * @fail:      returns JS_EXCEPTION
 * @leave:     takes the code in JIT_B and the record in JIT_C
 * @pop_frame: returns JIT_RESULT from a frame whose parameters and locals have been released
 * @refused:   a call that a prologue does not take, after JIT_RETURN_ADDRESS is set
 */
struct jit_stubs {
	JSValue (*run)(JSStackFrame *sf, JSRuntime *rt, JSValue value, void *address);
	void *text, *finish, *fail, *leave, *pop_frame, *refused;
	void *callers[JIT_CALLER_COUNT];
};

/* Makes them on first use. Returns NULL if there is no room. */
static const struct jit_stubs *jit_get_stubs(JSRuntime *rt);

/* The four bytes of a frame that start with is_constructor. */
static uint32_t jit_frame_word(enum js_frame_kind kind);

#endif
