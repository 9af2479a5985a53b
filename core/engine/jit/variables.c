/* Native code for constants, shuffles of the operands, and variables of every kind. */

static void jit_push_memory(struct jit *c, int reg, struct jit_operand from, int types)
{
	jit_move(c, JIT_VALUE(reg), from);
	jit_push(c, JIT_IN_REGISTER, reg, types);
}

static void jit_push_pool_constant(struct jit *c, const JSValue *constant)
{
	if (jit_type_of(*constant) == JIT_TYPE(FLOAT64))
		jit_push_memory(c, jit_take_register(c), JIT_ADDRESS(constant), JIT_TYPE(FLOAT64));
	else
		jit_push_constant(c, *constant);
}

static void jit_push_atom(struct jit *c, JSAtom atom)
{
	jit_push_constant(c, JS_MKPTR(JS_TAG_STRING, c->rt->atom_array[atom]));
}

static bool jit_constant(struct jit *c)
{
	const uint8_t *at = c->pc + 1;

	switch (c->op) {
	case OP_push_i16:
		jit_push_constant(c, js_int32(get_i16(at)));
		break;
	case OP_push_i32:
		jit_push_constant(c, js_int32(get_i32(at)));
		break;
	case OP_push_const8:
		jit_push_pool_constant(c, &c->code->cpool[*at]);
		break;
	case OP_push_const:
		jit_push_pool_constant(c, &c->code->cpool[get_u32(at)]);
		break;
	case OP_push_atom_value:
		jit_push_atom(c, js_operand_atom(c->code, at));
		break;
	case OP_push_empty_string:
		jit_push_atom(c, JS_ATOM_empty_string);
		break;
	case OP_undefined:
		jit_push_constant(c, JS_UNDEFINED);
		break;
	case OP_null:
		jit_push_constant(c, JS_NULL);
		break;
	case OP_push_false:
	case OP_push_true:
		jit_push_constant(c, js_bool(c->op == OP_push_true));
		break;
	default:
		return false;
	}
	return true;
}

/* The topmost @copies operands are copied, and then put in @order with those below. */
static bool jit_shuffle(struct jit *c)
{
	static const struct {
		uint8_t copies;
		char order[6];
	} shuffles[] = {
		[OP_dup] = { 1, "" },	      [OP_dup2] = { 2, "" },
		[OP_dup3] = { 3, "" },	      [OP_insert2] = { 1, "201" },
		[OP_insert3] = { 1, "3012" }, [OP_insert4] = { 1, "40123" },
		[OP_perm3] = { 0, "102" },    [OP_perm4] = { 0, "2013" },
		[OP_perm5] = { 0, "30124" },  [OP_swap] = { 0, "10" },
		[OP_swap2] = { 0, "2301" },   [OP_rot3l] = { 0, "120" },
		[OP_rot3r] = { 0, "201" },    [OP_rot4l] = { 0, "1230" },
		[OP_rot5l] = { 0, "12340" },
	};

	if (c->op >= OP_drop && c->op <= OP_nip1) {
		jit_drop(c, 1, c->op - OP_drop);
	} else if (c->op == OP_dup1) {
		jit_push_copy(c, 1);
		jit_permute(c, "10");
	} else if (c->op >= OP_dup && c->op <= OP_rot5l) {
		for (int i = 0; i < shuffles[c->op].copies; i++)
			jit_push_copy(c, shuffles[c->op].copies - 1);
		jit_permute(c, shuffles[c->op].order);
	} else {
		return false;
	}
	return true;
}

/* Reads a variable that is about to be assigned. */
static void jit_detach(struct jit *c, struct jit_value *value)
{
	int from = jit_float_of(c, value->slot), reg;

	if (from >= 0) {
		reg = jit_take_float(c);
		jit_copy_float(c, JIT_FLOAT(reg), JIT_FLOAT(from));
	} else {
		reg = jit_take_register(c);
		jit_copy(c, JIT_VALUE(reg), value);
	}
	value->place = from >= 0 ? JIT_IN_FLOAT : JIT_IN_REGISTER;
	value->reg = reg;
}

/* The register that the variable has whenever it is in one, or -1. */
static int jit_float_for(struct jit *c, int slot)
{
	for (int i = JIT_FLOAT_OPERANDS; i < c->float_count; i++) {
		if (c->float_slots[i] == slot)
			return i;
	}
	if (!c->has_loops || c->float_count == JIT_FLOATS || !jit_fact_of(c, slot) ||
	    jit_is_captured(c, slot))
		return -1;
	c->float_slots[c->float_count] = slot;
	return c->float_count++;
}

static void jit_put_own_slot(struct jit *c, int slot)
{
	struct jit_fact *fact = jit_fact_of(c, slot), stored;
	int old_types = fact ? fact->types : JIT_ANY, from, to;
	struct jit_value *value = jit_top(c, 0);

	if (value->place == JIT_IN_SLOT && value->slot == slot) {
		jit_drop(c, 1, 0);
		return;
	}
	jit_for_each_value(other, c) {
		if (other->place == JIT_IN_SLOT && other->slot == slot)
			jit_detach(c, other);
	}
	stored = value->fact;
	from = jit_float_register(c, value);
	to = from >= 0 ? jit_float_for(c, slot) : -1;
	if (to >= 0) {
		jit_copy_float(c, JIT_FLOAT(to), JIT_FLOAT(from));
		c->state->floats |= 1 << to;
		jit_drop(c, 1, 0);
		jit_push_constant(c, JS_UNDEFINED);
	} else if (jit_float_of(c, slot) >= 0) {
		c->state->floats &= ~(1 << jit_float_of(c, slot));
	}
	if (to < 0 || (old_types & JIT_COUNTED))
		jit_assign(c, jit_slot(slot), old_types, value);
	jit_drop(c, 1, 0);
	if (fact)
		*fact = stored;
}

static void jit_put_slot(struct jit *c, int slot)
{
	if (c->inlining.callee)
		jit_put_inlined_slot(c, slot);
	else
		jit_put_own_slot(c, slot);
}

static void jit_get_slot(struct jit *c, int slot)
{
	if (c->inlining.callee)
		jit_push_inlined_slot(c, slot);
	else
		jit_push_slot(c, slot);
}

static void jit_guard_slot(struct jit *c, int slot, int types)
{
	struct jit_jumps *failed = NULL;

	jit_get_slot(c, slot);
	jit_if_value(c, jit_top(c, 0), types, false, &failed);
	jit_learn(c, jit_top(c, 0), types, 0);
	c->state->depth--;
	jit_leave_all(c, failed, JS_EXIT_TYPE);
}

#define JIT_INITIALIZED (JIT_ANY & ~JIT_TYPE(UNINITIALIZED))

static bool jit_local(struct jit *c)
{
	const uint8_t *at = c->pc + 1;
	int op = c->op, slot;

	switch (short_opcode_info(op).fmt) {
	case OP_FMT_i8:
		slot = get_i8(at);
		break;
	case OP_FMT_loc:
		slot = get_u16(at);
		break;
	case OP_FMT_arg:
		slot = js_argument_slot(c->code->arg_count, get_u16(at));
		break;
	default:
		return false;
	}
	if (op == OP_get_loc_check || op == OP_put_loc_check)
		jit_guard_slot(c, slot, JIT_INITIALIZED);
	else if (op == OP_put_loc_check_init)
		jit_guard_slot(c, slot, JIT_TYPE(UNINITIALIZED));
	else if (op == OP_set_loc_uninitialized)
		jit_push_constant(c, JS_UNINITIALIZED);
	else if (op == OP_close_loc || op == OP_using_dispose || op == OP_using_dispose_async)
		return false;
	if (op == OP_get_slot || op == OP_get_loc || op == OP_get_arg || op == OP_get_loc_check) {
		jit_get_slot(c, slot);
		return true;
	}
	jit_put_slot(c, slot);
	if (op == OP_set_slot || op == OP_set_loc || op == OP_set_arg)
		jit_get_slot(c, slot);
	return true;
}

static bool jit_find_captured(struct jit *c, int index)
{
	const JSVarRef *variable = c->closure ? c->closure->u.func.var_refs[index] : NULL;

	if (!variable) {
		jit_move(c, JIT_A, JIT_IN_FRAME(closure));
		jit_move(c, JIT_A, JIT_AT(JIT_A, index * sizeof(JSVarRef *)));
		jit_move(c, JIT_A, JIT_MEMBER(JIT_A, JSVarRef, pvalue));
		return false;
	}
	/* One whose scope has ended stays where it is, and never loses its value. */
	if (variable->pvalue == &variable->value) {
		jit_move(c, JIT_A, JIT_IMM(variable->pvalue));
		return !JS_IsUninitialized(variable->value);
	}
	jit_move(c, JIT_A, JIT_ADDRESS(&variable->pvalue));
	return false;
}

/* A variable of an outer function. Only for an inlined call can that be this frame's. */
static bool jit_captured(struct jit *c)
{
	bool is_read = c->op == OP_get_var_ref || c->op == OP_get_var_ref_check;
	struct jit_operand place = JIT_AT(JIT_A, 0);
	struct jit_jumps *failed = NULL;
	int types = JIT_ANY, reg = 0, possible;

	if (short_opcode_info(c->op).fmt != OP_FMT_var_ref)
		return false;
	if (is_read)
		reg = jit_take_register(c);
	if (c->op == OP_set_var_ref)
		jit_push_copy(c, 0);
	possible = jit_find_captured(c, get_u16(c->pc + 1)) ? JIT_INITIALIZED : JIT_ANY;
	if (is_read) {
		jit_move(c, JIT_VALUE(reg), place);
		place = JIT_VALUE(reg);
	}
	if (c->op == OP_put_var_ref_check_init)
		types = JIT_TYPE(UNINITIALIZED);
	else if (c->op == OP_get_var_ref_check || c->op == OP_put_var_ref_check)
		types = JIT_INITIALIZED;
	jit_if_types(c, place, possible, types, false, &failed);
	jit_leave_all(c, failed, JS_EXIT_TYPE);
	if (is_read) {
		jit_push(c, JIT_IN_REGISTER, reg, types);
	} else {
		jit_assign(c, place, types, jit_top(c, 0));
		jit_drop(c, 1, 0);
		if (c->inlining.callee)
			jit_forget(c);
	}
	return true;
}

static const JSFieldSite *jit_learn_global(JSFunctionBytecode *b, const uint8_t *end)
{
	JSContext *ctx = b->realm;

	js_guard_object(ctx->rt, JS_VALUE_GET_OBJ(ctx->global_obj));
	js_learn_global(ctx, b, end, js_operand_atom(b, end - 6), end[-7]);
	return js_cached_global(ctx, js_site(b, end)) ? js_site(b, end) : NULL;
}

/* Through the site, so that a new global does not send all code back to the compiler. */
static bool jit_global(struct jit *c)
{
	struct sljit_jump *is_known;
	int reg;

	if (jit_has_hint(c, JIT_WARY | JIT_GENERIC))
		return false;
	reg = c->op == OP_put_var ? 0 : jit_take_register(c);
	jit_move(c, JIT_A, JIT_IMM(js_site(c->code, c->end)));
	jit_move(c, JIT_B, JIT_ADDRESS(&JS_VALUE_GET_OBJ(c->ctx->global_obj)->shape));
	jit_move(c, JIT_B, JIT_MEMBER(JIT_B, JSShape, id));
	is_known = jit_if(c, JIT_B, SLJIT_EQUAL, JIT_MEMBER(JIT_A, JSFieldSite, id));
	jit_move(c, JIT_A, JIT_IMM(c->code));
	jit_move(c, JIT_B, JIT_IMM(c->end));
	jit_call_c(c, jit_learn_global, SLJIT_ARGS2(P, P, P));
	jit_leave_if(c, jit_if(c, JIT_A, SLJIT_EQUAL, JIT_IMM(0)), JS_EXIT_SHAPE);
	jit_land(c, is_known);
	jit_move(c, JIT_A, JIT_MEMBER(JIT_A, JSFieldSite, where));
	if (c->op == OP_put_var) {
		jit_assign(c, JIT_AT(JIT_A, 0), JIT_ANY, jit_top(c, 0));
		jit_drop(c, 1, 0);
	} else {
		jit_push_memory(c, reg, JIT_AT(JIT_A, 0), JIT_ANY);
	}
	return true;
}

static bool jit_this(struct jit *c)
{
	if (!c->code->is_strict_mode) {
		if (jit_has_hint(c, JIT_WARY | JIT_GENERIC))
			return false;
		jit_guard_slot(c, JS_HEADER_SLOT(this_val), JIT_TYPE(OBJECT));
	}
	jit_get_slot(c, JS_HEADER_SLOT(this_val));
	return true;
}

static bool jit_special_object(struct jit *c)
{
	struct sljit_jump *is_absent;
	int which = c->pc[1], reg;

	if (which != OP_SPECIAL_OBJECT_THIS_FUNC && which != OP_SPECIAL_OBJECT_NEW_TARGET &&
	    which != OP_SPECIAL_OBJECT_HOME_OBJECT)
		return false;
	reg = jit_take_register(c);
	if (which == OP_SPECIAL_OBJECT_THIS_FUNC) {
		jit_push_memory(c, reg, JIT_IN_FRAME(cur_func), JIT_TYPE(OBJECT));
		return true;
	}
	jit_move(c, JIT_VALUE(reg), JIT_BITS(JS_UNDEFINED));
	if (which == OP_SPECIAL_OBJECT_NEW_TARGET) {
		is_absent = jit_if_bits(c, JIT_IN_FRAME(is_constructor), 0xff, false);
		jit_move(c, JIT_VALUE(reg), JIT_IN_FRAME(new_target));
	} else {
		jit_pointer_of(c, JIT_A, JIT_IN_FRAME(cur_func));
		jit_move(c, JIT_A, JIT_IN_OBJECT(JIT_A, u.func.home_object));
		is_absent = jit_if(c, JIT_A, SLJIT_EQUAL, JIT_IMM(0));
		jit_box_pointer(c, JIT_VALUE(reg), JIT_A, JS_TAG_OBJECT);
	}
	jit_land(c, is_absent);
	jit_push(c, JIT_IN_REGISTER, reg, JIT_ANY);
	return true;
}

static bool jit_variable(struct jit *c)
{
	switch (c->op) {
	case OP_get_var:
	case OP_get_var_undef:
	case OP_put_var:
		return jit_global(c);
	case OP_push_this:
		return jit_this(c);
	case OP_special_object:
		return jit_special_object(c);
	default:
		return jit_local(c) || jit_constant(c) || jit_captured(c) || jit_shuffle(c);
	}
}
