/*
 * The compiler of functions.
 *
 * It goes through the instructions that have run, in order, with a picture of the frame (values.h).
 * Where hints say what an instruction will meet, it checks that and does only that case. A check that
 * fails leaves to the interpreter, before the instruction has changed anything (exits.c). What a check
 * has shown is known from then on, and across jumps (flow.c). Loops take a few passes, of which only
 * the last makes code.
 *
 * An instruction that has no code of its own here is done by the interpreter's handler (helpers.c).
 */
#ifndef WEFT_ENGINE_JIT_COMPILER_H
#define WEFT_ENGINE_JIT_COMPILER_H

#include "engine/jit/fields.h"
#include "engine/jit/stubs.h"
#include "engine/jit/values.h"

/* A slot whose types the code assumes at an entry. */
struct jit_check {
	int16_t slot;
	uint16_t types;
};

struct jit_entry {
	void *address;
	uint32_t offset, first_check;
	uint16_t check_count, depth;
};

/**
 * struct jit_code - one compile of a function, in one block with its tables
 * @entry:   for a call from native code: see jit_emit_prologue()
 * @body:    for a frame that has been pushed
 * @entries: for the interpreter, in the order of their offsets
 * @records: how to complete the frame at each exit
 */
struct jit_code {
	struct jit_code *older;
	void *text, *entry, *body;
	bool is_for_one_closure;
	struct jit_entry *entries;
	struct jit_check *checks;
	union jit_record *records;
	uint32_t entry_count;
	int16_t float_slots[JIT_FLOATS];
};

/**
 * struct jit_label - an instruction that is jumped to
 * @state:      what holds on every way here so far. An entry keeps it from pass to pass.
 * @edges:      how many ways lead here. With only one, the state need not be the interpreter's.
 * @is_used:    code of this pass relies on the choice of variables in registers
 * @wanted:     those variables, but for @banned
 */
struct jit_label {
	struct jit_state *state;
	struct jit_jumps *jumps;
	struct sljit_label *start;
	uint32_t offset, edges;
	uint16_t wanted, banned;
	bool is_entry, is_loop, is_reached, is_used;
};

/**
 * struct jit_source - the function whose instructions are being compiled, and the one in hand
 * @closure:  the function object, if only one can run this code
 * @op:       the plain opcode of the instruction from @pc to @end
 * @label_at: for each offset, an index into @labels plus one, or zero
 */
#define JIT_SOURCE                               \
	{                                        \
		JSFunctionBytecode *code;        \
		JSObject *closure;               \
		const uint8_t *pc, *end;         \
		union jit_hint *hint;            \
		int op;                          \
		struct jit_label *labels;        \
		uint32_t *label_at, label_count; \
	}

struct jit_source JIT_SOURCE;

/**
 * struct jit_inlining - all zeros unless a call is being inlined (inline.c)
 * @offset:  of the outermost call, at which the frame has @depth operands
 * @floor:   how many operands stay as they are where ways meet
 * @room:    how many more instructions it may have
 * @is_pure: it is taken neither to have effects nor to make objects
 */
struct jit_inlining {
	struct jit_callee *callee;
	uint32_t offset;
	int depth, floor, room;
	bool is_pure, has_effects, has_made_objects, is_refused;
};

#define JIT_MAX_SHAPE_IDS 256
#define JIT_MAX_SUBROUTINE_CALLS 64

/**
 * struct jit - a compile
 * @b:           the function of the frame, which is not that of @source in an inlined call
 * @out:         @dry in a pass that makes no code; every list of jumps is then @dry_jump or empty
 * @state:       before the instruction
 * @is_reached:  whether the instruction before can go on to this one
 * @has_changed: code of this pass assumed too much, so there must be another
 * @rungs:       the returns that must release each slot and those before it, and its types then
 */
struct jit {
	JSRuntime *rt;
	JSContext *ctx;
	JSFunctionBytecode *b;
	const struct jit_stubs *stubs;
	struct sljit_compiler *out, *dry;
	struct jit_state *state, *kept;
	struct sljit_label *body;
	union {
		struct jit_source source;
		struct JIT_SOURCE;
	};
	struct jit_inlining inlining;
	struct jit_jumps dry_jump;
	int fact_count, inlined_count;
	bool is_reached, has_changed, has_failed, has_loops, assumes_seen;

	struct {
		uint32_t offset, depth;
	} subroutine_calls[JIT_MAX_SUBROUTINE_CALLS];
	int subroutine_call_count;
	struct {
		struct jit_jumps *jumps;
		int types;
	} rungs[JIT_MAX_FACTS + 1];

	DynBuf exits, records;
	size_t states_size;
	uint64_t shape_ids[JIT_MAX_SHAPE_IDS];
	int shape_id_count;
	int16_t float_slots[JIT_FLOATS];
	int float_count;
};

/* compile.c. @sf is at @offset, where the code will have an entry. Returns NULL for want of memory. */
static struct jit_code *jit_compile(JSStackFrame *sf, uint32_t offset, const JSValue *sp);
static void jit_instructions(struct jit *c);
static inline bool jit_has_hint(struct jit *c, int flags);
/* The types that @value may be assumed to have, if @saw is what has been seen in its place. */
static int jit_expected(struct jit *c, const struct jit_value *value, int saw);

/* exits.c. These leave before the instruction, so all its operands must still be on the stack. */
static void jit_leave_if(struct jit *c, struct sljit_jump *jump, enum js_native_exit reason);
static void jit_leave_all(struct jit *c, struct jit_jumps *jumps, enum js_native_exit reason);
static void jit_leave_at(struct jit *c, struct jit_jumps *jumps, uint32_t offset, int reason);
static void jit_guard(struct jit *c, struct jit_value *value, int types,
		      enum js_native_exit reason);
/* It leaves the object's address in @pointer. */
static void jit_guard_class(struct jit *c, struct jit_value *value, struct jit_operand pointer,
			    int class_id, enum js_native_exit reason);
static void jit_emit_exits(struct jit *c, const struct jit_code *code);
/* The reason of an exit that only polls. */
#define JIT_EXIT_POLL JS_EXIT_COUNT
static JSValue jit_complete_frame(JSStackFrame *sf, const struct jit_code *code, uint32_t record);

/* flow.c */
static bool jit_find_labels(struct jit *c);
static void jit_free_labels(struct jit *c);
static inline uint32_t jit_offset(struct jit *c, const uint8_t *pc);
static bool jit_is_seen(struct jit *c, const uint8_t *pc);
static struct jit_label *jit_label_of(struct jit *c, const uint8_t *pc);
static void jit_start_labels(struct jit *c);
static void jit_arrive(struct jit *c, struct jit_label *label);
static void jit_approach(struct jit *c, struct jit_label *label, bool is_back);
static void jit_goto(struct jit *c, const uint8_t *target);
/* Whether a jump to @target needs no code on its way, once @operands have been dropped. */
static bool jit_is_direct(struct jit *c, const uint8_t *target, int operands);
static void jit_branch(struct jit *c, struct jit_jumps *jumps, const uint8_t *target);
/* Around code that leaves the way of the next instruction for good. */
static void jit_start_side_way(struct jit *c);
static void jit_end_side_way(struct jit *c);
/* The interpreter may arrive at @target in the present state; or with any values in the slots. */
static void jit_admit(struct jit *c, const uint8_t *target);
static void jit_admit_later(struct jit *c, const uint8_t *target, int popped, int pushed);
static void jit_load_floats(struct jit *c, uint32_t floats);
static uint32_t jit_floats_at(const struct jit_label *label);
static void jit_take_state(struct jit *c, const struct jit_label *label);
static struct sljit_jump *jit_if_poll_is_due(struct jit *c);

/* Each of these compiles the instruction if it is one of its kind, and it can do better than a helper. */
static bool jit_variable(struct jit *c);
static bool jit_number(struct jit *c);
static bool jit_test(struct jit *c);
static bool jit_field(struct jit *c);
static bool jit_element(struct jit *c);
static bool jit_call(struct jit *c);
static bool jit_control(struct jit *c);
static bool jit_literal(struct jit *c);
static bool jit_by_question(struct jit *c);
static bool jit_concatenate(struct jit *c);
static bool jit_getter(struct jit *c, const struct jit_fields *fields);
static bool jit_builtin(struct jit *c, const JSObject *func, int argc);
static void jit_switch(struct jit *c);
static void jit_count_cases(struct jit *c, const uint8_t *pc);
static void jit_count_edge(struct jit *c, const uint8_t *target);

/* variables.c. It leaves the address in JIT_A, and returns whether it is known to be initialized. */
static bool jit_find_captured(struct jit *c, int index);

/* concatenation.c. Where the instructions at @pc will store the sum of two operands, or NULL. */
static inline JSValue *jit_place_of_sum(JSStackFrame *sf, JSValue *sp, const uint8_t *pc);

/* numbers.c. The result is 32 bits; the second zero-extends an index into @to. */
static struct jit_operand jit_to_int32(struct jit *c, struct jit_value *value,
				       struct jit_operand scratch);
static void jit_to_index(struct jit *c, struct jit_value *value, int expected,
			 struct jit_operand to);
static void jit_guard_number(struct jit *c, struct jit_value *value, int expected);
static void jit_float_argument(struct jit *c, const struct jit_value *value, int to);

/* tiers.c */
static void jit_free_code(JSRuntime *rt, struct jit_code *code);
static void jit_note_exit(JSRuntime *rt, JSFunctionBytecode *b, uint32_t offset,
			  enum js_native_exit reason, bool is_inlined);
static void jit_set_tier(JSRuntime *rt, JSFunctionBytecode *b, enum js_tier tier);

/* calls.c. The function must be a script's, and has the code @known unless that is NULL. */
static void jit_call_script(struct jit *c, int argc, bool is_method, JSFunctionBytecode *known);
/* Replaces @operands with the result of a stub that may push a frame. */
static void jit_call_through(struct jit *c, enum jit_caller caller, int operands, uint32_t detail);

/* frames.c */
static void jit_return(struct jit *c);
static struct sljit_jump *jit_emit_prologue(struct jit *c, struct sljit_label **filled);
static void jit_emit_odd_arguments(struct jit *c, struct sljit_jump *odd,
				   struct sljit_label *filled);
static void jit_emit_returns(struct jit *c);

/* inline.c. The first pushes the result of calling @func, if it returns true. */
static bool jit_inline(struct jit *c, JSObject *func, const struct jit_value *this_value, int argc);
static void jit_refuse_inlining(struct jit *c);
static void jit_push_inlined_slot(struct jit *c, int slot);
static void jit_put_inlined_slot(struct jit *c, int slot);
static void jit_return_inlined(struct jit *c);

/* helpers.c. A helper is given the start of its instruction, or else its end. */
typedef bool jit_helper(JSStackFrame *sf, JSValue *sp, const uint8_t *pc);
/* The frame must be the interpreter's. It returns true for an exception, and has then set cur_sp. */
static void jit_call_helper(struct jit *c, jit_helper *helper, const uint8_t *pc);
static void jit_by_helper(struct jit *c);
static void jit_complete(struct jit *c);
static void jit_address_of_top(struct jit *c, struct jit_operand to, int below);

/*
 * questions.c. Calls a function that runs no script, with the context and up to two borrowed values,
 * and leaves if it returns JS_UNINITIALIZED. Its result is in JIT_A, and is borrowed too.
 */
#define jit_ask(c, function, first, second) \
	jit_ask_address(c, SLJIT_FUNC_ADDR(function), first, second)
static void jit_ask_address(struct jit *c, sljit_sw function, const struct jit_value *first,
			    const struct jit_value *second);
static void jit_push_answer(struct jit *c, int types);

#endif
