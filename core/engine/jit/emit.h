/*
 * The machine as the compiler of functions sees it: its registers, and short forms of sljit's calls.
 *
 * All native code runs in the one machine frame of jit_stubs.run. A call between two functions is the
 * machine's own, so that its return is predicted, but the callee moves the address into its frame.
 */
#ifndef WEFT_ENGINE_JIT_EMIT_H
#define WEFT_ENGINE_JIT_EMIT_H

#include "engine/jit/tiers.h"

struct jit;

/* A register, a place in memory or a constant. */
struct jit_operand {
	sljit_s32 kind;
	sljit_sw word;
};

#define JIT_REG(reg) ((struct jit_operand){ (reg), 0 })
#define JIT_IMM(value) ((struct jit_operand){ SLJIT_IMM, (sljit_sw)(value) })
#define JIT_AT(base, offset) ((struct jit_operand){ SLJIT_MEM1((base).kind), (offset) })
#define JIT_INDEXED(base, index, shift) \
	((struct jit_operand){ SLJIT_MEM2((base).kind, (index).kind), (shift) })
#define JIT_ADDRESS(pointer) ((struct jit_operand){ SLJIT_MEM0(), (sljit_sw)(pointer) })
#define JIT_MEMBER(base, type, member) JIT_AT(base, offsetof(type, member))
#define JIT_SLOTS(count) ((sljit_sw)(count) * (sljit_sw)sizeof(JSValue))
#define JIT_BITS(value) JIT_IMM((value).bits)

/* An instruction's own scratch registers. The first four are the arguments of C, and A its result. */
#define JIT_A JIT_REG(SLJIT_R0)
#define JIT_B JIT_REG(SLJIT_R1)
#define JIT_C JIT_REG(SLJIT_R2)
#define JIT_D JIT_REG(SLJIT_R3)
#define JIT_E JIT_REG(SLJIT_R4)
/* Any function of emit.c or values.c may destroy these two. */
#define JIT_TEMP JIT_REG(SLJIT_R5)
#define JIT_SPARE JIT_REG(SLJIT_R6)

#define JIT_FRAME JIT_REG(SLJIT_S0)
#define JIT_RT JIT_REG(SLJIT_S1)
/* Operands are kept in registers that C preserves. A function returns its result in the first. */
#define JIT_VALUE(i) JIT_REG(SLJIT_S(2 + (i)))
#define JIT_RESULT JIT_VALUE(0)

/* Doubles: two scratch registers, then those for operands, then those for variables. */
#define JIT_X SLJIT_FR0
#define JIT_Y SLJIT_FR1
#define JIT_FLOAT(i) SLJIT_FR(2 + (i))

#define JIT_IN_FRAME(member) JIT_MEMBER(JIT_FRAME, JSStackFrame, member)
#define JIT_IN_RT(member) JIT_MEMBER(JIT_RT, JSRuntime, member)
#define JIT_IN_OBJECT(base, member) JIT_MEMBER(base, JSObject, member)
#define JIT_OBJECT_FLAG(flag) ((JSObject){ .flag = true }.flags)
#define JIT_REF_COUNT(base) \
	JIT_AT(base,        \
	       (sljit_sw)offsetof(struct js_block, ref_count) - (sljit_sw)sizeof(struct js_block))

#define JIT_SAVED(member, i) JIT_AT(JIT_RT, offsetof(JSRuntime, tiers.saved.member) + 8 * (i))

#define JIT_MACHINE_FRAME                                                                   \
	0, SLJIT_ARGS4(W, P, P, W, P_R),                                                    \
		7 | SLJIT_ENTER_FLOAT(2 + JIT_FLOATS) | SLJIT_ENTER_VECTOR(2 + JIT_FLOATS), \
		2 + JIT_VALUE_REGISTERS, 0

/* A set of types has a bit for each tag, in their order. */
#define JIT_TYPE(tag) (1 << (JS_TAG_##tag - JS_TAG_FIRST))
#define JIT_NUMBER (JIT_TYPE(INT) | JIT_TYPE(FLOAT64))
#define JIT_TEXT (JIT_TYPE(STRING) | JIT_TYPE(STRING_ROPE))
#define JIT_BIG (JIT_TYPE(BIG_INT) | JIT_TYPE(SHORT_BIG_INT))
#define JIT_NULLISH (JIT_TYPE(NULL) | JIT_TYPE(UNDEFINED))
#define JIT_SIMPLE (JIT_TYPE(BOOL) | JIT_NULLISH)
#define JIT_COUNTED (JIT_TYPE(INT) - 1)
/* The compiler always knows which operands are catch offsets. */
#define JIT_ANY (0xffff & ~(JIT_TYPE(CATCH_OFFSET) | JIT_TYPE(EXCEPTION) | JIT_TYPE(MODULE)))

#define jit_is_within(types, set) (!((types) & ~(set)))
#define jit_type_of(value) (1 << (JS_VALUE_GET_NORM_TAG(value) - JS_TAG_FIRST))

/* A list of jumps that go to one place. Its memory is sljit's. */
struct jit_jumps {
	struct sljit_jump *jump;
	struct jit_jumps *next;
};

static void jit_op1(struct jit *c, int op, struct jit_operand to, struct jit_operand from);
static void jit_move(struct jit *c, struct jit_operand to, struct jit_operand from);
static void jit_op2(struct jit *c, int op, struct jit_operand to, struct jit_operand left,
		    struct jit_operand right);
/* Only sets the flags. */
static void jit_flags(struct jit *c, int op, struct jit_operand left, struct jit_operand right);
static void jit_float_op1(struct jit *c, int op, struct jit_operand to, struct jit_operand from);
static void jit_copy_float(struct jit *c, int to, int from);

static struct sljit_jump *jit_jump(struct jit *c, int condition);
static struct sljit_jump *jit_if(struct jit *c, struct jit_operand left, int condition,
				 struct jit_operand right);
static struct sljit_jump *jit_if32(struct jit *c, struct jit_operand left, int condition,
				   struct jit_operand right);
/* Jumps if any of the 32 bits of @mask are set in @word, or if none is. */
static struct sljit_jump *jit_if_bits(struct jit *c, struct jit_operand word, uint32_t mask,
				      bool are_set);
static void jit_jump_to(struct jit *c, int kind, struct jit_operand address);

/* Once the code has been placed. */
static void *jit_address(struct sljit_label *label);

static void jit_add_jump(struct jit *c, struct jit_jumps **list, struct sljit_jump *jump);
static void jit_join_jumps(struct jit_jumps **list, struct jit_jumps *more);
static void jit_aim(struct jit_jumps *list, struct sljit_label *label);
/* Make jumps arrive at the next instruction. */
static void jit_land(struct jit *c, struct sljit_jump *jump);
static void jit_land_all(struct jit *c, struct jit_jumps *list);

/* Calls C, with every double that is in use kept. If a script may run, none may be. */
#define jit_call_c(c, function, types) jit_call_address(c, SLJIT_FUNC_ADDR(function), types)
static void jit_call_address(struct jit *c, sljit_sw address, int types);

/* Jumps if whether @value, which is one of @possible, is one of @types equals @sense. */
static void jit_if_types(struct jit *c, struct jit_operand value, int possible, int types,
			 bool sense, struct jit_jumps **list);

static void jit_pointer_of(struct jit *c, struct jit_operand to, struct jit_operand value);
static void jit_box_pointer(struct jit *c, struct jit_operand to, struct jit_operand pointer,
			    int tag);
static void jit_box_double(struct jit *c, struct jit_operand to, int from);
static void jit_unbox_double(struct jit *c, int to, struct jit_operand value);

/* Count a reference more, or one less. The second destroys every scratch register. */
static void jit_retain(struct jit *c, struct jit_operand value, int types);
static void jit_release(struct jit *c, struct jit_operand value, int types);

#endif
