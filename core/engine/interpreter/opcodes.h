/*
 * The opcodes that we add, and what those who read finished bytecode must know of them.
 *
 * A slot is a parameter, a local or `this`, named by a signed byte that is its offset from the first local.
 *
 * A fused opcode stands for a sequence of two or three instructions, and replaces only the opcode of
 * the first: every other byte stays. Its handler does the usual case of the whole sequence, without
 * the stack or reference counts. In any other case it does just the first instruction, and the rest
 * follow as usual. So a jump may land inside a sequence, and a reader of bytecode can
 * treat a fused opcode as js_plain_opcode() of it.
 */
#ifndef WEFT_ENGINE_INTERPRETER_OPCODES_H
#define WEFT_ENGINE_INTERPRETER_OPCODES_H

#include "engine/calls/frame.h"

/* clang-format off */
#define JS_FUSED_PAIRS(X)							\
	X(slot_slot,		get_slot,	get_slot)			\
	X(slot_put,		get_slot,	put_slot)			\
	X(slot_return,		get_slot,	return)				\
	X(slot_if_true,		get_slot,	if_true)			\
	X(slot_if_false,	get_slot,	if_false)			\
	X(slot_if_tag,		get_slot,	if_tag)				\
	X(slot_if_type,		get_slot,	if_type)			\
	X(slot_if_less,		get_slot,	if_less)			\
	X(slot_if_greater,	get_slot,	if_greater)			\
	X(slot_if_same,		get_slot,	if_same)			\
	X(slot_field,		get_slot,	get_field)			\
	X(slot_method,		get_slot,	get_field2)			\
	X(slot_length,		get_slot,	get_length)			\
	X(slot_element,		get_slot,	get_array_el)			\
	X(slot_add,		get_slot,	add)				\
	X(int_put,		push_i16,	put_slot)			\
	X(int_if_less,		push_i16,	if_less)			\
	X(int_if_greater,	push_i16,	if_greater)			\
	X(int_if_same,		push_i16,	if_same)			\
	X(int_add,		push_i16,	add)				\
	X(int_sub,		push_i16,	sub)				\
	X(int_and,		push_i16,	and)				\
	X(int_shl,		push_i16,	shl)				\
	X(int_shr,		push_i16,	shr)				\
	X(atom_if_same,		push_atom_value, if_same)			\
	X(ref_slot,		get_var_ref,	get_slot)			\
	X(ref_field,		get_var_ref,	get_field)			\
	X(ref_method,		get_var_ref,	get_field2)			\
	X(dup_if_type,		dup,		if_type)			\
	X(add_put,		add,		put_slot)			\
	X(next_if_false,	for_of_next,	if_false)			\
	/* the end of the list */

#define JS_FUSED_TRIPLES(X)							\
	X(slot_slot_if_less,	get_slot,	get_slot,	if_less)	\
	X(slot_slot_if_greater,	get_slot,	get_slot,	if_greater)	\
	X(slot_slot_if_same,	get_slot,	get_slot,	if_same)	\
	X(slot_slot_element,	get_slot,	get_slot,	get_array_el)	\
	X(slot_int_if_less,	get_slot,	push_i16,	if_less)	\
	X(slot_int_if_greater,	get_slot,	push_i16,	if_greater)	\
	X(slot_int_if_same,	get_slot,	push_i16,	if_same)	\
	X(slot_atom_if_same,	get_slot,	push_atom_value, if_same)	\
	X(slot_inc_put,		get_slot,	inc,		put_slot)	\
	X(slot_dec_put,		get_slot,	dec,		put_slot)	\
	X(slot_post_inc_put,	get_slot,	post_inc,	put_slot)	\
	X(slot_field_field,	get_slot,	get_field,	get_field)	\
	X(slot_slot_put_field,	get_slot,	get_slot,	put_field)	\
	X(or_else,		dup,		if_true,	drop)		\
	X(and_then,		dup,		if_false,	drop)		\
	X(dup_int_if_same,	dup,		push_i16,	if_same)	\
	X(dup_atom_if_same,	dup,		push_atom_value, if_same)	\
	/* the end of the list */

/* For quickjs-opcode.h: a fused opcode is described as its first instruction is. */
#define JS_DEF_FUSED(name, first, ...)	JS_DEF_LIKE_##first(name)
#define JS_DEF_LIKE_get_slot(name)		DEF(name, 2, 0, 1, i8)
#define JS_DEF_LIKE_push_i16(name)		DEF(name, 3, 0, 1, i16)
#define JS_DEF_LIKE_push_atom_value(name)	DEF(name, 5, 0, 1, atom)
#define JS_DEF_LIKE_get_var_ref(name)		DEF(name, 3, 0, 1, var_ref)
#define JS_DEF_LIKE_dup(name)			DEF(name, 1, 1, 2, none)
#define JS_DEF_LIKE_add(name)			DEF(name, 1, 2, 1, none)
#define JS_DEF_LIKE_for_of_next(name)		DEF(name, 2, 3, 5, u8)
/* clang-format on */

/*
 * A test branch has a distance and then 16 bits. For if_type they are the kinds that jump. For the
 * others the low byte is a tag, or the comparison that was written, and the branch is taken if its
 * condition is as JS_BRANCH_SENSE says. For `>=` the condition of if_less is "not >=", which differs
 * from `<` for NaN; likewise for `<=` and if_greater.
 */
#define JS_BRANCH_SENSE 0x100
#define js_is_test_branch(op) ((op) >= OP_if_less && (op) <= OP_if_type)

/* What typeof and the tests against null tell apart. */
enum js_kind {
	JS_KIND_UNDEFINED = 1 << 0,
	JS_KIND_NULL = 1 << 1,
	JS_KIND_BOOLEAN = 1 << 2,
	JS_KIND_NUMBER = 1 << 3,
	JS_KIND_BIGINT = 1 << 4,
	JS_KIND_STRING = 1 << 5,
	JS_KIND_SYMBOL = 1 << 6,
	JS_KIND_OBJECT = 1 << 7,
	JS_KIND_FUNCTION = 1 << 8,
	/* An object that passes for undefined: see JS_SetIsHTMLDDA(). */
	JS_KIND_DOCUMENT_ALL = 1 << 9,
	JS_KIND_ANY = (1 << 10) - 1,
};

#define js_argument_slot(arg_count, index) ((index) - (arg_count)-JS_FRAME_SLOTS)

static int js_plain_opcode(int op);
/* The fused opcode for a sequence, or OP_invalid. */
static inline int js_fused_pair(int first, int second);
static inline int js_fused_triple(int first, int second, int third);
static inline bool js_ends_function(int op);

#endif
