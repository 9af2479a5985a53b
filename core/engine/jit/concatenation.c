/* Native code for `+` on a string, which appends in place where it can. */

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

/* `variable += piece`, with the store that follows, if nothing has come between it and the load. */
static bool jit_append_to_variable(struct jit *c)
{
	struct jit_value *left = jit_top(c, 1);
	int op = js_plain_opcode(*c->end);

	if (left->is_owned || c->inlining.callee || jit_has_hint(c, JIT_UNUSUAL | JIT_WARY) ||
	    jit_label_of(c, c->end))
		return false;
	if (op == OP_put_slot && left->place == JIT_IN_SLOT && left->slot == get_i8(c->end + 1)) {
		jit_op2(c, SLJIT_ADD, JIT_A, JIT_FRAME, JIT_IMM(jit_slot(left->slot).word));
	} else if (op == OP_put_var_ref || op == OP_put_var_ref_check) {
		jit_find_captured(c, get_u16(c->end + 1));
		jit_leave_if(c,
			     jit_if(c, jit_load(c, left, JIT_B), SLJIT_NOT_EQUAL, JIT_AT(JIT_A, 0)),
			     JS_EXIT_TYPE);
	} else {
		return false;
	}
	jit_flush(c, c->state->depth - 2);
	jit_store(c, JIT_C, jit_top(c, 0));
	c->state->depth -= 2;
	jit_write_floats(c, ~0u);
	jit_move(c, JIT_IN_FRAME(cur_pc), JIT_IMM(c->end));
	jit_move(c, JIT_B, JIT_A);
	jit_move(c, JIT_A, JIT_IMM(c->ctx));
	jit_call_c(c, js_append, SLJIT_ARGS3(32, P, P, W));
	jit_leave_if(c, jit_if32(c, JIT_A, SLJIT_NOT_EQUAL, JIT_IMM(0)), JS_EXIT_EXCEPTION);
	jit_forget_sum_slot(c);
	c->end += jit_instruction_size(c->end);
	return true;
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
	if (jit_append_to_variable(c))
		return true;
	jit_complete(c);
	jit_call_helper(c, jit_append, c->pc);
	jit_forget_sum_slot(c);
	c->state->depth -= 2;
	jit_push(c, JIT_IN_HOME, 0, JIT_TEXT)->is_owned = true;
	return true;
}
