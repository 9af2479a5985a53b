/* Simplifying an instruction together with those before it in the assembler's window. */

static bool asm_is_constant(int op)
{
	switch (op) {
	case OP_undefined:
	case OP_null:
	case OP_push_false:
	case OP_push_true:
	case OP_push_i32:
	case OP_push_atom_value:
	case OP_push_empty_string:
		return true;
	default:
		return false;
	}
}

/* Whether @op pushes one value, and does nothing else. */
static bool asm_is_plain_push(int op)
{
	return asm_is_constant(op) || op == OP_get_slot || op == OP_get_loc || op == OP_get_arg ||
	       op == OP_get_var_ref || op == OP_push_const || op == OP_dup;
}

/* 0 or 1, or -1 if it is not known. */
static int asm_constant_truth(const struct js_instruction *instruction)
{
	switch (instruction->op) {
	case OP_undefined:
	case OP_null:
	case OP_push_false:
	case OP_push_empty_string:
		return 0;
	case OP_push_true:
		return 1;
	case OP_push_i32:
		return instruction->operand != 0;
	default:
		return -1;
	}
}

/* Take the instruction that is @back before the latest out of the window. */
static struct js_instruction asm_take(struct js_assembler *as, int back)
{
	struct js_instruction taken = *asm_last(as, back);

	for (; back > 0; back--)
		*asm_last(as, back) = *asm_last(as, back - 1);
	as->window_size--;
	return taken;
}

static void asm_replace_last(struct js_assembler *as, int op, int operand)
{
	asm_last(as, 0)->op = op;
	asm_last(as, 0)->operand = operand;
}

/* How many instructions at the window's end compute the top of the stack alone, or 0. */
static int asm_operand_length(struct js_assembler *as)
{
	int wanted = 1;

	for (int back = 0; back < as->window_size; back++) {
		const struct js_instruction *instruction = asm_last(as, back);
		const JSOpCode *info = &short_opcode_info(instruction->op);

		switch (info->fmt) {
		case OP_FMT_npop:
			wanted += instruction->operand - info->n_push;
			if (wanted < instruction->operand)
				return 0;
			break;
		case OP_FMT_npop_u16:
		case OP_FMT_label:
		case OP_FMT_label_u16:
		case OP_FMT_atom_label_u8:
			return 0;
		default:
			wanted -= info->n_push;
			if (wanted < 0 || instruction->op == OP_nip_catch)
				return 0;
		}
		wanted += info->n_pop;
		if (!wanted)
			return back + 1;
	}
	return 0;
}

/* Minifiers write `0 === x`, but the fused opcodes want the constant second. */
static bool asm_move_constant_last(struct js_assembler *as)
{
	int length;

	if (asm_is_constant(asm_last_op(as, 0)))
		return false;
	length = asm_operand_length(as);
	if (!length || !asm_is_constant(asm_last_op(as, length)))
		return false;
	asm_append(as, asm_take(as, length));
	return true;
}

static int asm_kinds_named(JSAtom name)
{
	switch (name) {
	case JS_ATOM_undefined:
		return JS_KIND_UNDEFINED | JS_KIND_DOCUMENT_ALL;
	case JS_ATOM_object:
		return JS_KIND_OBJECT | JS_KIND_NULL;
	case JS_ATOM_function:
		return JS_KIND_FUNCTION;
	case JS_ATOM_string:
		return JS_KIND_STRING;
	case JS_ATOM_number:
		return JS_KIND_NUMBER;
	case JS_ATOM_boolean:
		return JS_KIND_BOOLEAN;
	case JS_ATOM_symbol:
		return JS_KIND_SYMBOL;
	case JS_ATOM_bigint:
		return JS_KIND_BIGINT;
	default:
		return 0;
	}
}

static void asm_add_type_test(struct js_assembler *as, int kinds)
{
	if (asm_last_op(as, 0) == OP_undefined)
		asm_replace_last(as, kinds & JS_KIND_UNDEFINED ? OP_push_true : OP_push_false, 0);
	else
		asm_append(as, asm_make(as, OP_is_type, kinds));
}

static bool asm_simplify_equality(struct js_assembler *as, int op)
{
	int negation = op == OP_neq || op == OP_strict_neq ? JS_KIND_ANY : 0, kinds, right;

	asm_move_constant_last(as);
	right = asm_last_op(as, 0);
	if (right == OP_null || right == OP_undefined) {
		if (op == OP_eq || op == OP_neq)
			kinds = JS_KIND_NULL | JS_KIND_UNDEFINED | JS_KIND_DOCUMENT_ALL;
		else
			kinds = right == OP_null ? JS_KIND_NULL : JS_KIND_UNDEFINED;
		as->window_size--;
	} else if (right == OP_push_atom_value && asm_last_op(as, 1) == OP_typeof) {
		kinds = asm_kinds_named(asm_last(as, 0)->operand);
		as->window_size -= 2;
	} else {
		return false;
	}
	asm_add_type_test(as, kinds ^ negation);
	return true;
}

static bool asm_is_letter_u(const struct js_assembler *as, JSAtom atom)
{
	JSString *string = __JS_AtomIsTaggedInt(atom) ? NULL : as->ctx->rt->atom_array[atom];

	return string && string->len == 1 && string_get(string, 0) == 'u';
}

static bool asm_simplify_relation(struct js_assembler *as, struct js_instruction *relation)
{
	int op;

	if (asm_move_constant_last(as))
		relation->op += relation->op >= OP_gt ? OP_lt - OP_gt : OP_gt - OP_lt;

	/* Minifiers write `typeof x < "u"`: only "undefined" sorts after that. */
	op = relation->op;
	if (asm_last_op(as, 0) != OP_push_atom_value || asm_last_op(as, 1) != OP_typeof ||
	    !asm_is_letter_u(as, asm_last(as, 0)->operand))
		return false;
	as->window_size -= 2;
	asm_add_type_test(as, asm_kinds_named(JS_ATOM_undefined) ^ (op < OP_gt ? JS_KIND_ANY : 0));
	return true;
}

/*
 * An assignment is compiled to leave its value, by @copier, and `x++` to leave the old value, by
 * post_inc and @mover. The instruction @back before the latest is one of those, if there is any.
 */
static bool asm_drop_assigned(struct js_assembler *as, int back, int copier, int mover)
{
	int update = back + (mover != OP_invalid);

	if (asm_last_op(as, back) == copier) {
		asm_take(as, back);
		return true;
	}
	if ((mover != OP_invalid && asm_last_op(as, back) != mover) ||
	    (asm_last_op(as, update) != OP_post_inc && asm_last_op(as, update) != OP_post_dec))
		return false;
	asm_last(as, update)->op += OP_dec - OP_post_dec;
	if (mover != OP_invalid)
		asm_take(as, back);
	return true;
}

static bool asm_simplify_drop(struct js_assembler *as)
{
	int last = asm_last_op(as, 0);

	switch (last) {
	case OP_set_slot:
	case OP_set_loc:
	case OP_set_arg:
	case OP_set_var_ref:
		asm_last(as, 0)->op--;
		return true;
	case OP_put_slot:
	case OP_put_loc:
	case OP_put_arg:
	case OP_put_var_ref:
	case OP_put_loc_check:
	case OP_put_var_ref_check:
	case OP_put_var:
		return asm_drop_assigned(as, 1, OP_dup, OP_invalid);
	case OP_put_field:
		return asm_drop_assigned(as, 1, OP_insert2, OP_perm3);
	case OP_put_private_field:
		return (asm_last_op(as, 1) == OP_get_var_ref ||
			asm_last_op(as, 1) == OP_get_slot) &&
		       asm_drop_assigned(as, 2, OP_insert2, OP_perm3);
	case OP_put_array_el:
		return asm_drop_assigned(as, 1, OP_insert3, OP_perm4);
	default:
		if (!asm_is_plain_push(last))
			return false;
		as->window_size--;
		return true;
	}
}

static bool asm_simplify_put(struct js_assembler *as, struct js_instruction *put)
{
	if (asm_last_op(as, 0) != OP_dup)
		return false;
	as->window_size--;
	if (put->op != OP_put_slot ||
	    (asm_last_op(as, 0) != OP_inc && asm_last_op(as, 0) != OP_dec)) {
		put->op += OP_set_slot - OP_put_slot;
		return false;
	}
	/* In this form, `++i` is fused with what precedes it, and its value with what follows. */
	asm_append(as, *put);
	put->op = OP_get_slot;
	return false;
}

static bool asm_simplify_not(struct js_assembler *as)
{
	int truth = as->window_size ? asm_constant_truth(asm_last(as, 0)) : -1;

	if (truth >= 0)
		asm_replace_last(as, truth ? OP_push_false : OP_push_true, 0);
	else if (asm_last_op(as, 0) == OP_is_type)
		asm_last(as, 0)->operand ^= JS_KIND_ANY;
	else
		return false;
	return true;
}

static bool asm_simplify_negation(struct js_assembler *as)
{
	int last = asm_last_op(as, 0);

	if ((last != OP_push_i32 && last != OP_push_bigint_i32) || !asm_last(as, 0)->operand ||
	    asm_last(as, 0)->operand == INT32_MIN)
		return false;
	asm_last(as, 0)->operand = -asm_last(as, 0)->operand;
	return true;
}

/* Return true if the window has been changed to do the work of @new, which may be changed too. */
static bool asm_absorb(struct js_assembler *as, struct js_instruction *new)
{
	int last = asm_last_op(as, 0);

	switch (new->op) {
	case OP_drop:
		return asm_simplify_drop(as);
	case OP_dup:
		if (asm_is_constant(last))
			*new = *asm_last(as, 0);
		return false;
	case OP_swap:
		as->window_size -= last == OP_swap;
		return last == OP_swap;
	case OP_put_slot:
	case OP_put_loc:
	case OP_put_arg:
	case OP_put_var_ref:
		return asm_simplify_put(as, new);
	case OP_get_var:
		/* The global can be neither changed nor redeclared. */
		if (new->operand == JS_ATOM_undefined)
			new->op = OP_undefined;
		return false;
	case OP_push_atom_value:
		if (new->operand == JS_ATOM_empty_string)
			new->op = OP_push_empty_string;
		return false;
	case OP_get_field:
		if (new->operand == JS_ATOM_length)
			new->op = OP_get_length;
		return false;
	case OP_put_array_el:
		/* The store converts the key itself. */
		if (asm_is_plain_push(last) && last != OP_dup &&
		    (asm_last_op(as, 1) == OP_to_propkey || asm_last_op(as, 1) == OP_to_propkey2))
			asm_take(as, 1);
		return false;
	case OP_set_proto:
		if (last != OP_null || asm_last_op(as, 1) != OP_object)
			return false;
		as->window_size--;
		asm_replace_last(as, OP_special_object, OP_SPECIAL_OBJECT_NULL_PROTO);
		return true;
	case OP_neg:
		return asm_simplify_negation(as);
	case OP_lnot:
		return asm_simplify_not(as);
	case OP_and:
		asm_move_constant_last(as);
		return false;
	case OP_lt:
	case OP_lte:
	case OP_gt:
	case OP_gte:
		return asm_simplify_relation(as, new);
	case OP_eq:
	case OP_neq:
	case OP_strict_eq:
	case OP_strict_neq:
		return asm_simplify_equality(as, new->op);
	case OP_is_undefined:
		asm_add_type_test(as, JS_KIND_UNDEFINED);
		return true;
	case OP_is_undefined_or_null:
		asm_add_type_test(as, JS_KIND_UNDEFINED | JS_KIND_NULL);
		return true;
	case OP_return:
		if (last == OP_undefined) {
			as->window_size--;
			new->op = OP_return_undef;
		}
		return false;
	case OP_return_undef:
		/* Leaving a function frees its stack. */
		while (asm_last_op(as, 0) == OP_drop)
			as->window_size--;
		return false;
	default:
		return false;
	}
}

static void asm_simplify(struct js_assembler *as, struct js_instruction instruction)
{
	if (asm_absorb(as, &instruction))
		return;
	asm_append(as, instruction);
	as->is_unreachable = js_ends_function(instruction.op);
}
