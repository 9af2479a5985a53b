/*
 * Instructions that native code leaves to C.
 *
 * Any instruction can be done by one step of the interpreter. The common ones have a helper, which
 * saves entering it.
 */

static void jit_complete(struct jit *c)
{
	jit_refuse_inlining(c);
	jit_flush(c, c->state->depth);
	jit_write_floats(c, ~0u);
}

static void jit_address_of_top(struct jit *c, struct jit_operand to, int below)
{
	jit_op2(c, SLJIT_ADD, to, JIT_FRAME, JIT_IMM(jit_home(c, c->state->depth - below).word));
}

static void jit_call_helper(struct jit *c, jit_helper *helper, const uint8_t *pc)
{
	jit_move(c, JIT_A, JIT_FRAME);
	jit_address_of_top(c, JIT_B, 0);
	jit_move(c, JIT_C, JIT_IMM(pc));
	jit_call_c(c, helper, SLJIT_ARGS3(32, P, P, P));
	sljit_set_target(jit_if_bits(c, JIT_A, 0xff, true), (sljit_uw)c->stubs->fail);
}

/* The instruction ends at @end, and leaves the operands below @sp if it fails. */
static force_inline JSContext *jit_start_helper(JSStackFrame *sf, JSValue *sp, const uint8_t *end)
{
	sf->cur_pc = (uint8_t *)end;
	sf->cur_sp = sp;
	return sf->code->realm;
}

static force_inline bool jit_give(JSValue *place, JSValue value)
{
	*place = value;
	return JS_IsException(value);
}

static bool jit_step(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	jit_start_helper(sf, sp, pc);
	return JS_IsException(js_interpret(sf, JS_START_STEP));
}

static bool jit_make_literal(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	int count = get_u16(pc + 1);
	JSContext *ctx = jit_start_helper(sf, sp - count, pc + 7);

	return jit_give(sp - count,
			js_make_literal(ctx, sf->code, pc + 7, sp - count, count, get_u16(pc + 3)));
}

static bool jit_make_array(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	int count = get_u16(pc + 1);
	JSContext *ctx = jit_start_helper(sf, sp - count, pc + 3);

	return jit_give(sp - count, JS_NewArrayFrom(ctx, count, sp - count));
}

static bool jit_make_closure(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	bool is_short = *pc == OP_fclosure8;
	JSContext *ctx = jit_start_helper(sf, sp, pc + (is_short ? 2 : 5));
	JSValue code = sf->code->cpool[is_short ? pc[1] : get_u32(pc + 1)];

	return jit_give(sp, js_closure(ctx, js_dup(code), sf->closure, sf));
}

static bool jit_make_rest(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	return jit_give(sp, js_new_rest(jit_start_helper(sf, sp, pc + 3), sf, get_u16(pc + 1)));
}

static bool jit_close_variable(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	close_lexical_var(sf->code->realm, sf->code, sf, get_u16(pc + 1));
	return false;
}

static bool jit_get_any_element(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	JSContext *ctx = jit_start_helper(sf, sp - 1, pc + 1);
	JSValue element;

	if (!js_quick_element(ctx, sp[-2], sp[-1], &element))
		element = js_get_element(ctx, sp[-2], sp[-1]);
	if (*pc == OP_get_array_el2 || JS_IsException(element))
		return jit_give(sp - 1, element);
	js_replace(ctx->rt, sp - 2, element);
	return false;
}

static bool jit_put_any_element(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	JSContext *ctx = jit_start_helper(sf, sp - 2, pc + 1);

	if (!js_quick_store(ctx, ctx->rt, sp[-3], sp[-2], sp[-1]) &&
	    js_put_element(ctx, sp[-3], sp[-2], sp[-1]) < 0)
		return true;
	js_release(ctx->rt, sp[-3]);
	return false;
}

static bool jit_next_key(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	return js_for_in_next(jit_start_helper(sf, sp, pc + 1), sp);
}

static bool jit_start_iteration(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	JSContext *ctx = jit_start_helper(sf, sp, pc + 1);

	if (js_iterates_plainly(ctx, sp[-1]))
		sp[0] = JS_ARRAY_CURSOR(0);
	else if (js_for_of_start(ctx, sp, false))
		return true;
	sp[1] = JS_NewCatchOffset(ctx, 0);
	return false;
}

static bool jit_end_iteration(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	JSContext *ctx = jit_start_helper(sf, sp - 1, pc + 1);

	if (js_close_record(ctx, sp - 3, false))
		return true;
	js_release(ctx->rt, sp[-3]);
	js_release(ctx->rt, sp[-2]);
	return false;
}

/**
 * struct jit_effect - what an instruction does besides popping and pushing
 * @types:    of what it leaves on top, if they are known
 * @is_quiet: unless it throws, it runs no script and changes no shape
 */
struct jit_effect {
	jit_helper *helper;
	uint16_t types;
	bool is_quiet;
};

static const struct jit_effect jit_effects[OP_COUNT] = {
	[OP_literal] = { jit_make_literal, JIT_TYPE(OBJECT), true },
	[OP_array_from] = { jit_make_array, JIT_TYPE(OBJECT), true },
	[OP_fclosure] = { jit_make_closure, JIT_TYPE(OBJECT), true },
	[OP_fclosure8] = { jit_make_closure, JIT_TYPE(OBJECT), true },
	[OP_rest] = { jit_make_rest, JIT_TYPE(OBJECT), true },
	[OP_close_loc] = { jit_close_variable, 0, true },
	[OP_get_array_el] = { jit_get_any_element },
	[OP_get_array_el2] = { jit_get_any_element },
	[OP_put_array_el] = { jit_put_any_element },
	[OP_for_in_next] = { jit_next_key, JIT_TYPE(BOOL) },
	[OP_for_of_start] = { jit_start_iteration, JIT_TYPE(CATCH_OFFSET) },
	[OP_iterator_close] = { jit_end_iteration },
	[OP_for_await_of_start] = { NULL, JIT_TYPE(CATCH_OFFSET) },
	[OP_object] = { NULL, JIT_TYPE(OBJECT), true },
	[OP_check_ctor_return] = { NULL, JIT_TYPE(BOOL), true },
};

/* These leave a catch offset where it is. No other instruction that comes here pushes one back. */
static bool jit_keeps_catch_offset(int op)
{
	return op == OP_for_of_next || op == OP_iterator_next || op == OP_iterator_call;
}

static void jit_by_helper(struct jit *c)
{
	const struct jit_effect *effect = &jit_effects[c->op];
	const JSOpCode *info = &short_opcode_info(c->op);
	int popped = info->n_pop, depth = c->state->depth;

	if (info->fmt == OP_FMT_npop || info->fmt == OP_FMT_npop_u16)
		popped += get_u16(c->pc + 1);
	jit_complete(c);
	jit_call_helper(c, effect->helper ?: jit_step, c->pc);
	if (c->op == OP_wide)
		jit_forget_slots(c);
	else if (!effect->is_quiet)
		jit_forget(c);
	c->state->depth -= popped;
	for (int i = 0; i < info->n_push; i++) {
		int at = c->state->depth, types = JIT_ANY;

		if (i == info->n_push - 1 && effect->types)
			types = effect->types;
		else if (at < depth && jit_keeps_catch_offset(c->op) &&
			 (c->state->stack[at].fact.types & JIT_TYPE(CATCH_OFFSET)))
			types = c->state->stack[at].fact.types;
		jit_push(c, JIT_IN_HOME, 0, types)->is_owned = true;
	}
	c->is_reached = !js_ends_function(c->op);
}
