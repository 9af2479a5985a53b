/*
 * What the interpreter has seen of a warm function. These are only hints: native code checks
 * whatever it assumes from them.
 */
#ifndef WEFT_ENGINE_JIT_HINTS_H
#define WEFT_ENGINE_JIT_HINTS_H

#include "engine/jit/tiers.h"

enum {
	JIT_SEEN = 1 << 0,
	/* The interpreter may hand over here: the start, a loop, a handler, or after a yield. */
	JIT_ENTRY = 1 << 1,
	/* Since the last compile, native code has left here; and the hint has changed. */
	JIT_LEFT = 1 << 2,
	JIT_LEARNED = 1 << 3,
	/* Code that leaves although there is nothing to learn assumes less, and then nothing. */
	JIT_WARY = 1 << 4,
	JIT_GENERIC = 1 << 5,
	/* Not the usual case: a result that is no int32, say, or an index out of bounds. */
	JIT_UNUSUAL = 1 << 6,
	/* More shapes or callees than are worth a list. */
	JIT_MANY = 1 << 7,
};

enum {
	JIT_SAW_INT = 1 << 0,
	JIT_SAW_DOUBLE = 1 << 1,
	JIT_SAW_STRING = 1 << 2,
	JIT_SAW_ROPE = 1 << 3,
	JIT_SAW_OBJECT = 1 << 4,
	JIT_SAW_SIMPLE = 1 << 5, /* a boolean, null or undefined */
	JIT_SAW_SYMBOL = 1 << 6,
	JIT_SAW_OTHER = 1 << 7,
};

/* For a call, in jit_hint.kind. */
enum {
	JIT_CALLS_ITSELF = 1 << 0,
	JIT_CALLS_SCRIPT = 1 << 1,
	JIT_CALLS_C = 1 << 2,
	JIT_CALLS_OTHER = 1 << 3,
};

/* For an element, in jit_hint.kind, in place of the class of the object. */
#define JIT_MIXED_CLASSES 0xff

#define JIT_MAX_SHAPES 5

/*
 * There is one for each byte of bytecode. An instruction's own is at its opcode. If it names a
 * property or calls, the next holds the start of its list of sightings, and if it names a private
 * field the one after that holds the atom.
 */
union jit_hint {
	struct {
		uint8_t flags;
		uint8_t top, second; /* JIT_SAW_, for those two operands */
		uint8_t kind;	     /* for arithmetic, the lead of doubles over integers */
	};
	uint32_t word;
};

/* A shape's id; or the bits of a C function or of a callee's bytecode, which is then held. */
struct jit_sighting {
	uint64_t what;
	uint32_t next; /* an index; the first sighting is unused, so 0 ends a list */
	bool is_value;
};

/**
 * struct JSWarmCode - a function's hints and native code
 * @body:     where a frame that has been pushed starts
 * @entry:    the function's own, or the slow one while its tier is not native
 * @closure:  the first function object that was watched, until that is freed. It is not held.
 * @code:     the newest, and behind it those that a frame may still return to
 * @debt:     instructions watched since the last compile
 * @seen:     how many different instructions have run
 * @compiles: how often it has been tried
 * @refused_at: one more than @compiles if it has been found unfit for inlining
 */
struct JSWarmCode {
	void *body, *entry;
	JSValue closure;
	struct jit_code *code;
	JSFunctionBytecode *function;
	struct list_head link;
	struct jit_sighting *sightings;
	uint32_t sighting_count, sighting_room;
	uint32_t debt, seen, compiles, refused_at;
	bool has_many_closures, has_extra_arguments;
	union jit_hint hints[];
};

/* Zeros. It fails short of the memory limit, since the script could go on without it. */
static void *jit_allocate(JSRuntime *rt, size_t size);

/* The instruction's size, with what always follows it. */
static inline int jit_instruction_size(const uint8_t *pc);
/* Where the instruction may jump to, or NULL. */
static const uint8_t *jit_jump_target(const uint8_t *pc);

/* Returns NULL if there is no memory, or the function is never to be compiled. */
static JSWarmCode *jit_new_hints(JSRuntime *rt, JSFunctionBytecode *b);
static inline void jit_observe_frame(JSStackFrame *sf);
static inline void jit_observe(JSStackFrame *sf, const uint8_t *pc, JSValue *sp);
/* Acts on JIT_LEFT and JIT_LEARNED, and clears them. */
static void jit_settle_hints(JSRuntime *rt, JSFunctionBytecode *b);

/* The object at which a search for a property of @value starts, if its shape can stand for that. */
static JSObject *jit_receiver(JSContext *ctx, JSValueConst value, JSAtom atom);

#endif
