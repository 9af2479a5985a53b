/*
 * What the compiler knows of a frame between two instructions.
 *
 * An operand is not written to the frame until something needs it there. It may be a constant, the
 * name of a variable, or in a register, and a number need not be boxed. Nor is its reference counted:
 * it is borrowed from wherever it was read. A constant lasts, and a variable lasts until it is
 * assigned. Any other borrowed value gets its reference before anything is released or a script runs.
 *
 * A slot is a local, a parameter or `this`, by its offset from the first local.
 */
#ifndef WEFT_ENGINE_JIT_VALUES_H
#define WEFT_ENGINE_JIT_VALUES_H

#include "engine/jit/emit.h"

/* Nothing is remembered of a function's further slots. */
#define JIT_MAX_FACTS 256

enum jit_place {
	/* Where the interpreter has it. */
	JIT_IN_HOME,
	JIT_IN_CONSTANT,
	JIT_IN_SLOT,
	JIT_IN_REGISTER,
	/* Not boxed: the low half of a register; all of it, for a whole number; a double. */
	JIT_IN_INT32,
	JIT_IN_INT64,
	JIT_IN_FLOAT,
};

struct jit_fact {
	uint16_t types;
	uint8_t shape; /* an index into jit.shape_ids; 0 if it is not known */
};

struct jit_value {
	union {
		JSValue constant;
		int32_t slot;
		int32_t reg; /* for JIT_VALUE() or JIT_FLOAT(); several values may share one */
	};
	struct jit_fact fact;
	uint8_t place;
	bool is_owned;
};

/* A variable in @floats is in its register. Its slot is stale, but holds nothing counted. */
struct jit_state {
	uint16_t depth, floats;
	struct jit_fact facts[JIT_MAX_FACTS];
	struct jit_value stack[];
};

#define jit_for_each_bit(i, bits)                                                   \
	for (uint32_t left_ = (bits), i; left_ && (i = __builtin_ctz(left_), true); \
	     left_ &= left_ - 1)
#define jit_for_each_value(value, c) \
	for (struct jit_value *value = (c)->state->stack; value != jit_top(c, -1); value++)

static inline size_t jit_state_size(int depth);
static inline struct jit_value *jit_top(struct jit *c, int below);
static struct jit_operand jit_slot(int slot);
static struct jit_operand jit_home(struct jit *c, int index);
/* The slot that a fact is about, and the other way; the second is NULL if there is none. */
static int jit_slot_of_fact(const JSFunctionBytecode *b, int index);
static struct jit_fact *jit_fact_of(struct jit *c, int slot);
static bool jit_is_captured(struct jit *c, int slot);
/* The variable's register, for JIT_FLOAT(), if it is in one; or else -1. */
static int jit_float_of(struct jit *c, int slot);
/* The same for any value. */
static int jit_float_register(struct jit *c, const struct jit_value *value);
static uint32_t jit_floats_in_use(struct jit *c);

/*
 * Reading a value. These change nothing that the compiler knows, so they may be used under a
 * condition. The result is @scratch, or a place that must not be written.
 */
static struct jit_operand jit_read(struct jit *c, const struct jit_value *value,
				   struct jit_operand scratch);
static struct jit_operand jit_load(struct jit *c, const struct jit_value *value,
				   struct jit_operand scratch);
static void jit_copy(struct jit *c, struct jit_operand to, const struct jit_value *value);
/* 32 bits of an integer. */
static struct jit_operand jit_read_int(struct jit *c, const struct jit_value *value,
				       struct jit_operand scratch);
/* For any number. */
static int jit_read_double(struct jit *c, const struct jit_value *value, int scratch);
static void jit_if_value(struct jit *c, const struct jit_value *value, int types, bool sense,
			 struct jit_jumps **list);

/* A register for the next result. Finding one may move operands, so it comes before reading them. */
static int jit_take_register(struct jit *c);
static int jit_take_float(struct jit *c);

static struct jit_value *jit_push(struct jit *c, enum jit_place place, int reg, int types);
static void jit_push_owned(struct jit *c, int reg, int types);
static void jit_push_constant(struct jit *c, JSValueConst constant);
static void jit_push_slot(struct jit *c, int slot);
static void jit_push_copy(struct jit *c, int below);
/* Puts the topmost operands in the order of @order, whose digits count from the lowest of them. */
static void jit_permute(struct jit *c, const char *order);
/* Releases the @count operands that are under the topmost @kept. */
static void jit_drop(struct jit *c, int count, int kept);

static inline bool jit_holds(const struct jit_value *value);
/* Notes that @value is one of @types, and has @shape unless that is 0. */
static void jit_learn(struct jit *c, struct jit_value *value, int types, int shape);

/* Writes @value with a reference, which is its own if it has one. It destroys JIT_C. */
static void jit_store(struct jit *c, struct jit_operand to, struct jit_value *value);
/* The same over a value, which is released. @to may use JIT_A and JIT_D. */
static void jit_assign(struct jit *c, struct jit_operand to, int old_types,
		       struct jit_value *value);
static void jit_own_borrowed(struct jit *c);
/* Puts a value in its home, borrowed or not as it is. */
static void jit_spill(struct jit *c, struct jit_value *value);

/* Makes the lowest @count operands what the interpreter would have. */
static void jit_flush(struct jit *c, int count);
static bool jit_is_at_home(const struct jit_value *value);
static bool jit_is_flushed(struct jit *c, int count);
/* Writes these of the variables in registers back to their slots. */
static void jit_write_floats(struct jit *c, uint32_t floats);

/* Before a call of C that may run script, but reads no operand; and after any that may have. */
static void jit_prepare_call_out(struct jit *c);
static void jit_spill_captured(struct jit *c);
static void jit_forget(struct jit *c);
static void jit_forget_shape(struct jit *c, int shape);
static void jit_forget_slots(struct jit *c);

#endif
