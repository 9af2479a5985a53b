/*
 * The state of a translation to native code, the code's registers and frame, and short ways to emit.
 *
 * The code keeps the matcher's own state (matcher.h) in its frame, and so shares the matcher's
 * functions for what is rare. Only a choice's address differs: it is an index into a table of places
 * in the code. A failed allocation is recorded in sljit's compiler, and noticed at the end.
 */
#ifndef WEFT_ENGINE_REGEXP_NATIVE_TRANSLATOR_H
#define WEFT_ENGINE_REGEXP_NATIVE_TRANSLATOR_H

#include "engine/native/backend.h"
#include "engine/regexp/matcher.h"
#include "engine/regexp/native.h"

struct native_frame {
	const struct regexp_call *call;
	uintptr_t return_address, saved[4]; /* of a routine */
	const void *units;
	size_t length;
	struct matcher m;
	struct slot slots[];
};

struct operand {
	sljit_s32 kind;
	sljit_sw word;
};

#define OPERAND(kind, word) ((struct operand){ kind, (sljit_sw)(word) })
#define NUMBER(value) OPERAND(SLJIT_IMM, value)
#define AT(base, offset) OPERAND(SLJIT_MEM1((base).kind), offset)
#define INDEXED(base, index, shift) OPERAND(SLJIT_MEM2((base).kind, (index).kind), shift)
#define FRAME(field) OPERAND(SLJIT_MEM1(SLJIT_SP), offsetof(struct native_frame, field))
#define SLOT(index, field)                                                    \
	OPERAND(SLJIT_MEM1(SLJIT_SP), offsetof(struct native_frame, slots) +  \
					      (index) * sizeof(struct slot) + \
					      offsetof(struct slot, field))
#define ENTRY_SIZE ((int)sizeof(struct regexp_entry))
#define ENTRY(index, field) \
	AT(R_TOP, (index)*ENTRY_SIZE + (int)offsetof(struct regexp_entry, field))

/* The first four are the code's arguments, with the call in place of the data. */
#define R_TEXT OPERAND(SLJIT_S0, 0)
#define R_LENGTH OPERAND(SLJIT_S1, 0)
#define R_POSITION OPERAND(SLJIT_S2, 0)
#define R_DATA OPERAND(SLJIT_S3, 0)
#define R_TOP OPERAND(SLJIT_S4, 0)
#define R_STEPS OPERAND(SLJIT_S5, 0) /* those left before a poll, times UNITS_IN_STEP */
#define SAVED_REGISTERS 6

/* A call of C loses these. The first four are its arguments, and the first is its result. */
#define R_CHAR OPERAND(SLJIT_R0, 0)
#define R_A OPERAND(SLJIT_R1, 0)
#define R_B OPERAND(SLJIT_R2, 0)
#define R_C OPERAND(SLJIT_R3, 0)
#define R_D OPERAND(SLJIT_R4, 0)
#define R_OTHER OPERAND(SLJIT_R5, 0) /* a second position */
#define R_LIMIT OPERAND(SLJIT_R6, 0) /* where a span must end, or how much more it may take */
#define R_RESULT R_CHAR
#define SCRATCH_REGISTERS 7

/* A place in the code, which may be jumped to before it is emitted. */
struct target {
	struct sljit_label *label;
	struct waiting_jump {
		struct waiting_jump *next;
		struct sljit_jump *jump;
	} * waiting;
	uint32_t address; /* or 0 if it is not in the table */
};

/* An instruction that is reached from elsewhere than the one before it. */
struct junction {
	struct target entry;
	struct target loaded; /* of a fork: after it has put the guard's byte in R_CHAR */
	struct byte_set possible;
	const uint32_t *loop_end; /* the last instruction that leads back here */
	bool follows_fork;
	uint8_t offsets; /* see prefix.c */
};

struct native_set {
	struct byte_set bytes;
	uint32_t table, bit; /* the bit is 0 until a test needs the set in a table */
};

struct native_class {
	struct native_set *set;
	const uint32_t *others; /* as in program.h */
	bool has_pairs;		/* it may take two units */
};

enum direction {
	BACKWARD = -1,
	FORWARD = 1
};

/* A rare path, which is emitted after all the common ones. */
struct detour {
	struct detour *next;
	enum {
		CALL_ROUTINE,
		TEST_HIGH_CHARACTER,
		RESUME_RETREAT
	} kind;
	struct target entry, *back;
	struct target *other; /* the routine, or where to go if the class lacks the character */
	struct native_class class;
	enum direction direction;
	bool moves;
};

#define MAX_PREFIX 8
#define LINE_BREAK_SHARE 15 /* see share_of() */

/* Every match has at least this many units, and each passes its guard. */
struct match_prefix {
	struct byte_set units[MAX_PREFIX];
	uint32_t length;
	bool starts_line;
};

struct slot_use {
	bool is_always_set;   /* once, on every way to a match: it needs no first or old value */
	bool is_repeated;     /* it is set in a loop */
	uint32_t sets_before; /* of a lookaround: undoable_sets at its start */
};

struct translator {
	struct sljit_compiler *compiler;
	const struct regexp_program *program;
	const uint32_t *data;
	bool is_wide, is_sticky;

	/* What the survey finds. */
	struct junction **junctions; /* for each word of the code */
	struct slot_use *slots;
	struct native_set *sets, word_set, line_break_set, in_line_set;
	struct match_prefix prefix;
	uint32_t turn_cost;
	bool uses_stack, stack_may_grow, uses_eras, has_references, has_leading_span;

	/*
	 * What holds at the code that is emitted next. A test is left out if all the possible bytes
	 * pass it, and so is the test for the text's end if GUARD_END is not among them.
	 */
	struct byte_set possible; /* what a guard may be asked about at the position */
	bool is_loaded;		  /* that byte is in R_CHAR */
	bool has_tested_units;	  /* the next instruction is an OP_UNITS that has passed */
	bool is_in_loop, has_pushed;
	uint32_t undoable_sets;

	struct target backtrack, dispatch, exhausted, leave, give_up;
	struct target poll, grow, search_points, join_next, join_previous; /* the routines */
	struct detour *detours;
	DynBuf constants, tables, addresses;
	uint32_t open_table, next_bit;

	/* Stands in for whatever could not be allocated. */
	union {
		struct target target;
		struct junction junction;
		struct detour detour;
	} spare;
};

/* assembler.c */
static struct target *new_target(struct translator *t);
static void place(struct translator *t, struct target *target);
static void aim(struct translator *t, struct sljit_jump *jump, struct target *target);
static uint32_t address_of(struct translator *t, struct target *target);
static struct detour *new_detour(struct translator *t, int kind);
static sljit_sw add_constants(struct translator *t, const uint64_t *cells, size_t count);
static struct operand constant(struct translator *t, uint64_t value);
static uint32_t *add_table(struct translator *t, uint32_t *number);
static struct operand table_entry_for_char(struct translator *t, uint32_t table);
static struct regexp_native *collect_data(struct translator *t, void *rt);

/* characters.c */
static struct native_class class_of(struct translator *t, const uint32_t *operands);
static void load_guard_byte(struct translator *t);
static void branch_on_byte(struct translator *t, struct native_set *set, struct byte_set possible,
			   bool if_member, struct target *target);
static void test_character(struct translator *t, struct native_class class,
			   enum direction direction, bool moves, struct target *no);
static void test_class(struct translator *t, struct native_class class, enum direction direction,
		       bool moves, struct target *no);
static void test_high_character(struct translator *t, const struct detour *detour);
static void test_units(struct translator *t, const uint32_t *tests, uint32_t count,
		       struct target *no);
static void leave_pair(struct translator *t, enum direction direction);
static void emit_character_routines(struct translator *t);

/* prefix.c */
static void survey_prefix(struct translator *t);

/* skip.c */
static uint32_t share_of(const struct byte_set *set);
static bool skip_to_prefix(struct translator *t);
static void skip_to_stop(struct translator *t, struct byte_set stops, const uint32_t *passed);

/* spans.c */
static void translate_span(struct translator *t, const uint32_t *pc);
static void translate_retreat(struct translator *t, const uint32_t *pc);
static void translate_lazy_span(struct translator *t, const uint32_t *pc);
static void search_for_start(struct translator *t, struct target *none);

/* state.c */
static void spend_steps(struct translator *t, struct operand count);
static void push_native_choice(struct translator *t, struct target *resume, bool with_other);
static void emit_state_routines(struct translator *t);

/* survey.c */
static uint32_t instruction_length(const uint32_t *pc);
static struct junction *junction_at(struct translator *t, const uint32_t *pc);
static bool survey(struct translator *t);

static inline void move_as(struct translator *t, sljit_s32 how, struct operand to,
			   struct operand from)
{
	sljit_emit_op1(t->compiler, how, to.kind, to.word, from.kind, from.word);
}

static inline void move(struct translator *t, struct operand to, struct operand from)
{
	move_as(t, SLJIT_MOV, to, from);
}

/* Slots and entries have 32 bits. This loads or stores them. */
static inline void move32(struct translator *t, struct operand to, struct operand from)
{
	move_as(t, SLJIT_MOV_S32, to, from);
}

static inline void compute(struct translator *t, sljit_s32 how, struct operand to, struct operand a,
			   struct operand b)
{
	sljit_emit_op2(t->compiler, how, to.kind, to.word, a.kind, a.word, b.kind, b.word);
}

static inline void add_to(struct translator *t, struct operand to, sljit_sw amount)
{
	compute(t, SLJIT_ADD, to, to, NUMBER(amount));
}

static inline void set_flags(struct translator *t, sljit_s32 how, struct operand a,
			     struct operand b)
{
	sljit_emit_op2u(t->compiler, how, a.kind, a.word, b.kind, b.word);
}

/* Copies @from to @to if, without signs, @a is less than @b. */
static inline void move_if_less(struct translator *t, struct operand a, struct operand b,
				struct operand to, struct operand from)
{
	set_flags(t, SLJIT_SUB | SLJIT_SET_LESS, a, b);
	sljit_emit_select(t->compiler, SLJIT_LESS, to.kind, from.kind, from.word, to.kind);
}

static inline void point_at(struct translator *t, struct operand to, struct operand in_frame)
{
	sljit_get_local_base(t->compiler, to.kind, to.word, in_frame.word);
}

static inline void jump_if(struct translator *t, sljit_s32 condition, struct target *target)
{
	aim(t, sljit_emit_jump(t->compiler, condition), target);
}

static inline void jump_to(struct translator *t, struct target *target)
{
	jump_if(t, SLJIT_JUMP, target);
}

static inline void branch(struct translator *t, struct operand a, sljit_s32 condition,
			  struct operand b, struct target *target)
{
	aim(t, sljit_emit_cmp(t->compiler, condition, a.kind, a.word, b.kind, b.word), target);
}

/* A routine is a piece of this code that returns to its caller, and calls no other routine. */
static inline void call_routine(struct translator *t, struct target *routine)
{
	jump_if(t, SLJIT_FAST_CALL, routine);
}

/* Returns false if nothing calls it. */
static inline bool begin_routine(struct translator *t, struct target *routine)
{
	if (!routine->waiting)
		return false;
	place(t, routine);
	sljit_emit_op_dst(t->compiler, SLJIT_FAST_ENTER, SLJIT_MEM1(SLJIT_SP),
			  FRAME(return_address).word);
	return true;
}

static inline void end_routine(struct translator *t)
{
	sljit_emit_op_src(t->compiler, SLJIT_FAST_RETURN, SLJIT_MEM1(SLJIT_SP),
			  FRAME(return_address).word);
}

#define CALL_C(t, types, function) \
	sljit_emit_icall((t)->compiler, SLJIT_CALL, types, SLJIT_IMM, SLJIT_FUNC_ADDR(function))

static inline void load_unit(struct translator *t, struct operand to, struct operand index)
{
	move_as(t, t->is_wide ? SLJIT_MOV_U16 : SLJIT_MOV_U8, to,
		INDEXED(R_TEXT, index, t->is_wide));
}

/* For when the position may have changed. */
static inline void forget_byte(struct translator *t)
{
	t->possible = ALL_BYTES;
	t->is_loaded = false;
}

static inline void advance(struct translator *t, sljit_sw units)
{
	add_to(t, R_POSITION, units);
	forget_byte(t);
}

/* Where a failed test goes. Until something has been pushed, that is straight to the next start. */
static inline struct target *on_failure(struct translator *t)
{
	return t->has_pushed || t->is_in_loop ? &t->backtrack : &t->exhausted;
}

static inline struct native_set *set_named(const struct translator *t, uint32_t name)
{
	return &t->sets[name / 256 * 8 + ctz32(name)];
}

static inline bool set_has(const struct byte_set *set, unsigned byte)
{
	return set->bits[byte / 64] >> byte % 64 & 1;
}

static inline bool is_empty_set(struct byte_set set)
{
	return !bytes_overlap(&set, &set);
}

static inline struct byte_set bytes_in_both(struct byte_set a, struct byte_set b)
{
	keep_bytes(&a, &b);
	return a;
}

static inline struct byte_set bytes_without(struct byte_set set, struct byte_set removed)
{
	return bytes_in_both(set, other_bytes(&removed));
}

/* The first member from @byte on, or 256. */
static inline unsigned next_member(const struct byte_set *set, unsigned byte)
{
	for (; byte < 256; byte = (byte | 63) + 1) {
		uint64_t rest = set->bits[byte / 64] >> byte % 64;

		if (rest)
			return byte + ctz64(rest);
	}
	return 256;
}

#endif
