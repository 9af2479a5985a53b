/*
 * Instructions that native code leaves to C.
 *
 * Any instruction can be done by one step of the interpreter. The common ones have a helper, which
 * saves entering it. Those that only answer a question need not even have the frame completed.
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

static void jit_ask_address(struct jit *c, sljit_sw function, const struct jit_value *first,
			    const struct jit_value *second)
{
	jit_copy(c, JIT_B, first);
	if (second)
		jit_copy(c, JIT_C, second);
	jit_move(c, JIT_A, JIT_IMM(c->ctx));
	jit_call_address(c, function, SLJIT_ARGS3(W, P, W, W));
	jit_leave_if(c, jit_if(c, JIT_A, SLJIT_EQUAL, JIT_BITS(JS_UNINITIALIZED)), JS_EXIT_TYPE);
}

static void jit_push_answer(struct jit *c, int types)
{
	int reg = jit_take_register(c);

	jit_move(c, JIT_VALUE(reg), JIT_A);
	jit_push(c, JIT_IN_REGISTER, reg, types);
}

/* Questions. */

static JSValue jit_answer(int answer)
{
	return answer < 0 ? JS_UNINITIALIZED : js_bool(answer);
}

static JSValue jit_ask_in(JSContext *ctx, JSValueConst key, JSValueConst object)
{
	return jit_answer(js_has_keyed(ctx->rt, object, key));
}

static JSValue jit_ask_instanceof(JSFunctionBytecode *b, JSValueConst value,
				  JSValueConst constructor, const uint8_t *pc)
{
	return jit_answer(js_cached_instanceof(b->realm->rt, b, pc, value, constructor));
}

static JSValue jit_ask_typeof(JSContext *ctx, JSValueConst value)
{
	return JS_MKPTR(JS_TAG_STRING, ctx->rt->atom_array[js_operator_typeof(ctx, value)]);
}

static JSValue jit_ask_prototype(JSContext *ctx, JSValueConst value)
{
	const JSObject *p = object_or_null(value);

	if (!p || (p->class_id != JS_CLASS_OBJECT && p->class_id != JS_CLASS_BYTECODE_FUNCTION) ||
	    !p->shape->proto)
		return JS_UNINITIALIZED;
	return JS_MKPTR(JS_TAG_OBJECT, p->shape->proto);
}

/* For a conversion, which does nothing to a value of @types. */
static bool jit_is_converted(struct jit *c, int types)
{
	int expected = jit_expected(c, jit_top(c, 0), c->hint->top);

	if (!jit_is_within(expected, types))
		return false;
	jit_guard(c, jit_top(c, 0), expected, JS_EXIT_TYPE);
	return true;
}

static void jit_instanceof(struct jit *c)
{
	jit_copy(c, JIT_B, jit_top(c, 1));
	jit_copy(c, JIT_C, jit_top(c, 0));
	jit_move(c, JIT_A, JIT_IMM(c->code));
	jit_move(c, JIT_D, JIT_IMM(c->end));
	jit_call_c(c, jit_ask_instanceof, SLJIT_ARGS4(W, P, W, W, P));
	jit_leave_if(c, jit_if(c, JIT_A, SLJIT_EQUAL, JIT_BITS(JS_UNINITIALIZED)), JS_EXIT_TYPE);
}

static bool jit_typeof_by_hint(struct jit *c)
{
	int expected = jit_expected(c, jit_top(c, 0), c->hint->top);
	JSAtom name = expected & JIT_TEXT ? JS_ATOM_string : JS_ATOM_number;

	if (!jit_is_converted(c, name == JS_ATOM_string ? JIT_TEXT : JIT_NUMBER))
		return false;
	jit_drop(c, 1, 0);
	jit_push_constant(c, JS_MKPTR(JS_TAG_STRING, c->rt->atom_array[name]));
	return true;
}

static bool jit_by_question(struct jit *c)
{
	int types = JIT_TYPE(BOOL);

	if (jit_has_hint(c, JIT_WARY | JIT_GENERIC))
		return false;
	switch (c->op) {
	case OP_to_object:
	case OP_check_object:
		return jit_is_converted(c, JIT_TYPE(OBJECT));
	case OP_to_propkey:
		return jit_is_converted(c, JIT_TYPE(INT) | JIT_TEXT | JIT_TYPE(SYMBOL));
	case OP_to_propkey2:
		jit_guard(c, jit_top(c, 1), ~JIT_NULLISH, JS_EXIT_TYPE);
		return jit_is_converted(c, JIT_TYPE(INT) | JIT_TYPE(STRING) | JIT_TYPE(SYMBOL));
	case OP_in:
		jit_ask(c, jit_ask_in, jit_top(c, 1), jit_top(c, 0));
		break;
	case OP_instanceof:
		jit_instanceof(c);
		break;
	case OP_typeof:
		if (jit_typeof_by_hint(c))
			return true;
		jit_ask(c, jit_ask_typeof, jit_top(c, 0), NULL);
		types = JIT_TYPE(STRING);
		break;
	case OP_get_super:
		jit_ask(c, jit_ask_prototype, jit_top(c, 0), NULL);
		types = JIT_TYPE(OBJECT);
		break;
	default:
		return false;
	}
	jit_push_answer(c, types);
	jit_drop(c, short_opcode_info(c->op).n_pop, 1);
	return true;
}

/* Helpers. Each is given the start of its instruction. */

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
	JSContext *ctx = jit_start_helper(sf, sp - 1, pc + 1);
	JSValue *place = jit_place_of_sum(sf, sp, pc + 1);
	bool has_failed;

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
	struct jit_value *left = jit_top(c, 1), *right = jit_top(c, 0);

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

	if (jit_by_question(c) || (c->op == OP_add && jit_concatenate(c)) ||
	    ((c->op == OP_literal || c->op == OP_array_from) && jit_literal(c)))
		return;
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
