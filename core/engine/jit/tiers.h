/*
 * How a function gets to native code, and how the interpreter and that code hand a frame over.
 *
 * A cold function only counts its calls and loops. A warm one is watched: the interpreter shows each
 * instruction to js_watch(), which notes what it works on (hints.h). Once watching has cost about as
 * much as compiling would, the instructions that have run are compiled for what was seen.
 *
 * Native code uses the interpreter's frames. When one of its guesses fails it completes the frame and
 * leaves, and the interpreter goes on watching. That adds to the function's debt, and enough debt pays
 * for compiling it again. So compiling never costs much more than the interpreting that it ends.
 */
#ifndef WEFT_ENGINE_JIT_TIERS_H
#define WEFT_ENGINE_JIT_TIERS_H

#include "engine/calls/frame.h"
#include "engine/native/code.h"

enum js_tier {
	JS_TIER_COLD,
	JS_TIER_WATCHED,
	/* It is watched whenever it runs in the interpreter. */
	JS_TIER_NATIVE,
	JS_TIER_COUNT
};

/* What js_interpret() starts with. */
enum js_start {
	JS_START_RUNNING,
	JS_START_THROWING,
	/* One instruction, which neither jumps nor pushes a frame. An exception is not handled. */
	JS_START_STEP,
};

/* Native code returns this, or JS_EXCEPTION, if the interpreter must take the running frame over. */
#define JS_LEFT_NATIVE JS_UNINITIALIZED

typedef struct JSWarmCode JSWarmCode;

#define JIT_VALUE_REGISTERS 4
#define JIT_FLOAT_OPERANDS 4
#define JIT_FLOAT_VARIABLES 8
#define JIT_FLOATS (JIT_FLOAT_OPERANDS + JIT_FLOAT_VARIABLES)
/* Homes for the operands of inlined calls, past those in the frame. */
#define JIT_INLINED_SLOTS 24

/* Native code's scratch memory, which it never needs across a script. On the stack it would cost depth. */
struct jit_saved {
	uint64_t values[JIT_VALUE_REGISTERS];
	double floats[JIT_FLOATS];
	JSValue inlined[JIT_INLINED_SLOTS];
};

/* For a runtime. Native code finds these through its register. */
typedef struct JSTiers {
	struct jit_stubs *stubs; /* NULL until something is compiled */
	void *slow_entry;	 /* for a function that has no native code */
	struct list_head warm;	 /* of JSWarmCode; zeros until there is one */
	uint32_t saved_stacks;
	uint32_t postponements;
	bool has_just_left;
	bool has_document_all;
	struct jit_saved saved;
} JSTiers;

static void js_init_tier(JSRuntime *rt, JSFunctionBytecode *b);
static void js_mark_tier(JSRuntime *rt, JSFunctionBytecode *b, JS_MarkFunc *mark);
static void js_free_tier(JSRuntime *rt, JSFunctionBytecode *b);
js_frame_inline void js_forget_closure(JSFunctionBytecode *b, JSObject *func);
/* Makes every function cold. No script may be running. */
static void js_free_tiers(JSRuntime *rt);

/* Counts a call or a turn of a loop. The second is for when the count has run out. */
js_frame_inline void js_heat(JSRuntime *rt, JSFunctionBytecode *b);
static void js_warm_up(JSRuntime *rt, JSFunctionBytecode *b);

/* Comes before the instruction at @pc. Returns where native code can take over, or NULL. */
static void *js_watch(JSStackFrame *sf, const uint8_t *pc, JSValue *sp);

/*
 * Runs the code at @address on the running frame. If that is where a call returns to, @value is the
 * result. It returns what js_interpret() would, or one of the two values above.
 */
js_frame_inline JSValue js_run_native(JSRuntime *rt, JSStackFrame *sf, void *address,
				      JSValue value);
js_frame_inline void *js_native_body(const JSFunctionBytecode *b);

/* js_interpret(), without the interpreter if it can be: for a new frame, and for a coroutine's. */
js_frame_inline JSValue js_run_new_frame(JSRuntime *rt, JSStackFrame *sf);
js_frame_inline JSValue js_resume_frame(JSRuntime *rt, JSStackFrame *sf, bool is_throwing);

#endif
