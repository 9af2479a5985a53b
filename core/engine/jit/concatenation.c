/* Native code for `+` on a string, which appends in place where it can. */

/* Where the next instructions will store the sum of the two operands, if that is plain to see. */
static force_inline JSValue *jit_place_of_sum(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	int op = js_plain_opcode(*pc);
	JSProperty *field;

	if (op == OP_dup || op == OP_insert2)
		op = js_plain_opcode(*++pc);
	switch (op) {
	case OP_put_slot:
	case OP_set_slot:
		return &js_frame_locals(sf)[(int8_t)pc[1]];
	case OP_put_var_ref:
	case OP_set_var_ref:
	case OP_put_var_ref_check:
		return sf->closure[get_u16(pc + 1)]->pvalue;
	case OP_put_field:
		field = pc[-1] == OP_dup ? NULL :
					   js_cached_field(js_site(sf->code, pc + 7), sp[-3]);
		return field ? &field->u.value : NULL;
	default:
		return NULL;
	}
}

/* Without the operand's reference, the string of the variable that is appended to may grow in place. */
static bool jit_append(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	JSContext *ctx = sf->code->realm;
	JSValue *place = jit_place_of_sum(sf, sp, pc + 1);
	bool has_failed;

	sf->cur_pc = (uint8_t *)pc + 1;
	sf->cur_sp = sp - 1;
	if (!place || !JS_VALUE_IS_SAME(*place, sp[-2]))
		return js_append(ctx, sp - 2, sp[-1]);
	JS_REF_COUNT(JS_VALUE_GET_PTR(*place))--;
	sf->cur_sp = sp - 2;
	has_failed = js_append(ctx, place, sp[-1]);
	if (!has_failed)
		sp[-2] = js_dup(*place);
	return has_failed;
}

/* A variable that the sum is stored in may have become a rope. */
static void jit_forget_sum_slot(struct jit *c)
{
	const uint8_t *pc = c->end + (js_plain_opcode(*c->end) == OP_dup);
	struct jit_fact *fact;

	if (js_plain_opcode(*pc) != OP_put_slot && js_plain_opcode(*pc) != OP_set_slot)
		return;
	fact = jit_fact_of(c, (int8_t)pc[1]);
	if (fact && (fact->types & JIT_TEXT))
		fact->types |= JIT_TEXT;
}

static bool jit_concatenate(struct jit *c)
{
	struct jit_value *left, *right;

	if (c->op != OP_add)
		return false;
	left = jit_top(c, 1);
	right = jit_top(c, 0);
	if (!jit_is_within(jit_expected(c, left, c->hint->second), JIT_TEXT) ||
	    (jit_expected(c, right, c->hint->top) & JIT_TYPE(OBJECT)))
		return false;
	jit_guard(c, left, JIT_TEXT, JS_EXIT_TYPE);
	jit_guard(c, right, ~JIT_TYPE(OBJECT), JS_EXIT_TYPE);
	if (right->place == JIT_IN_CONSTANT && right->fact.types == JIT_TYPE(STRING) &&
	    !js_string_length(right->constant)) {
		jit_drop(c, 1, 0);
		return true;
	}
	jit_complete(c);
	jit_call_helper(c, jit_append, c->pc);
	jit_forget_sum_slot(c);
	c->state->depth -= 2;
	jit_push(c, JIT_IN_HOME, 0, JIT_TEXT)->is_owned = true;
	return true;
}
