/*
 * Native code for calls.
 *
 * A caller writes the arguments where the next frame starts, and passes the function in JIT_A, `this`
 * in JIT_B, their count in JIT_C and their address in JIT_D. It gives the arguments away, and lends the
 * other two. The callee's prologue makes the rest of the frame (frames.c).
 */

static struct sljit_jump *jit_if_native(struct jit *c, struct jit_operand code, bool sense)
{
	size_t at = offsetof(JSFunctionBytecode, tier);

	return jit_if_bits(c, JIT_AT(code, at & ~3), JS_TIER_NATIVE << 8 * (at & 3), sense);
}

static void jit_take_result(struct jit *c, int operands)
{
	c->state->depth -= operands;
	jit_forget(c);
	jit_push_owned(c, 0, JIT_ANY);
}

static void jit_call_entry(struct jit *c, JSFunctionBytecode *b)
{
	struct sljit_jump *is_native;

	if (b && !b->is_stub && b->warm) {
		/* The slow entry may be newer than its last change of tier. */
		jit_set_tier(c->rt, b, b->tier);
		jit_jump_to(c, SLJIT_FAST_CALL, JIT_ADDRESS(&b->warm->entry));
		return;
	}
	jit_pointer_of(c, JIT_E, JIT_A);
	jit_move(c, JIT_E, JIT_IN_OBJECT(JIT_E, u.func.function_bytecode));
	is_native = jit_if_native(c, JIT_E, true);
	/* A function that is not loaded has no field for an entry, so the runtime stands in for it. */
	jit_op2(c, SLJIT_ADD, JIT_E, JIT_RT,
		JIT_IMM(offsetof(JSRuntime, tiers.slow_entry) -
			offsetof(JSFunctionBytecode, entry)));
	jit_land(c, is_native);
	jit_jump_to(c, SLJIT_FAST_CALL, JIT_MEMBER(JIT_E, JSFunctionBytecode, entry));
}

/* Whether it needs no reference of its own during a call. */
static bool jit_lasts(struct jit *c, const struct jit_value *value)
{
	return !(value->fact.types & JIT_COUNTED) || value->place == JIT_IN_CONSTANT ||
	       (value->place == JIT_IN_SLOT && !jit_is_captured(c, value->slot));
}

/* Loads an operand that the callee borrows. Returns whether it stays in its home, with a reference. */
static bool jit_lend(struct jit *c, struct jit_operand to, struct jit_value *value, bool is_held)
{
	struct jit_operand home = jit_home(c, value - c->state->stack);

	if (is_held) {
		jit_store(c, to, value);
		jit_move(c, home, to);
		value->place = value->place == JIT_IN_CONSTANT ? JIT_IN_CONSTANT : JIT_IN_HOME;
		value->is_owned = true;
	} else {
		jit_copy(c, to, value);
		*value = (struct jit_value){ .place = JIT_IN_CONSTANT };
	}
	return is_held;
}

static void jit_call_script(struct jit *c, int argc, bool is_method, JSFunctionBytecode *known)
{
	struct jit_value *func = jit_top(c, argc);
	int base = c->state->depth - argc - 1 - is_method, held = 0;

	jit_refuse_inlining(c);
	jit_flush(c, base);
	if (c->b->func_kind == JS_FUNC_NORMAL)
		jit_op2(c, SLJIT_ADD, JIT_D, JIT_FRAME,
			JIT_IMM(c->b->frame_size - JIT_SLOTS(c->b->arg_count)));
	else
		jit_move(c, JIT_D, JIT_IN_RT(frames_top));
	for (int i = 0; i < argc; i++)
		jit_store(c, JIT_AT(JIT_D, JIT_SLOTS(i)), jit_top(c, argc - 1 - i));
	c->state->depth -= argc;
	if (is_method)
		held = jit_lend(c, JIT_B, func - 1, !jit_lasts(c, func - 1));
	else
		jit_move(c, JIT_B, JIT_BITS(JS_UNDEFINED));
	/* A function is a constant only in that it is known. */
	if (jit_lend(c, JIT_A, func, func->place == JIT_IN_CONSTANT || !jit_lasts(c, func))) {
		if (is_method && !held)
			jit_move(c, jit_home(c, base), JIT_BITS(JS_UNDEFINED));
		held = 1 + is_method;
	}
	jit_write_floats(c, ~0u);
	jit_move(c, JIT_IN_FRAME(cur_pc), JIT_IMM(c->end));
	jit_address_of_top(c, JIT_C, 1 + is_method - held);
	jit_move(c, JIT_IN_FRAME(cur_sp), JIT_C);
	jit_move(c, JIT_C, JIT_IMM(argc));
	jit_call_entry(c, known);
	jit_take_result(c, 0);
	jit_drop(c, 1 + is_method, 1);
}

static void jit_call_through(struct jit *c, enum jit_caller caller, int operands, uint32_t detail)
{
	jit_complete(c);
	jit_address_of_top(c, JIT_B, 0);
	jit_move(c, JIT_C, JIT_IMM(c->end));
	jit_move(c, JIT_D, JIT_IMM(detail));
	jit_jump_to(c, SLJIT_FAST_CALL, JIT_IMM(c->stubs->callers[caller]));
	jit_take_result(c, operands);
}

/* The hints hold the function, and a variable lasts through the call, so few references are counted. */
static void jit_call_known_c(struct jit *c, int argc, bool is_method)
{
	int reg;

	jit_prepare_call_out(c);
	for (int i = 0; i <= argc; i++) {
		struct jit_value *value = jit_top(c, i);
		struct jit_value lasting = *value;

		jit_spill(c, value);
		if (lasting.place == JIT_IN_SLOT || lasting.place == JIT_IN_CONSTANT)
			*value = lasting;
	}
	if (is_method)
		jit_copy(c, JIT_B, jit_top(c, argc + 1));
	else
		jit_move(c, JIT_B, JIT_BITS(JS_UNDEFINED));
	jit_move(c, JIT_A, JIT_FRAME);
	jit_move(c, JIT_C, JIT_IMM(argc));
	jit_address_of_top(c, JIT_D, argc);
	jit_call_c(c, jit_call_c_function, SLJIT_ARGS4(W, P, W, 32, P));
	jit_leave_if(c, jit_if(c, JIT_A, SLJIT_EQUAL, JIT_BITS(JS_EXCEPTION)), JS_EXIT_EXCEPTION);
	jit_forget(c);
	reg = jit_take_register(c);
	jit_move(c, JIT_VALUE(reg), JIT_A);
	jit_push_owned(c, reg, JIT_ANY);
	jit_drop(c, argc + 1 + is_method, 1);
}

static bool jit_call_c_by_hint(struct jit *c, int argc, bool is_method)
{
	struct jit_value *callee = jit_top(c, argc);
	JSValue func;

	if (c->hint->kind != JIT_CALLS_C || !c->hint[1].word ||
	    jit_has_hint(c, JIT_MANY | JIT_GENERIC))
		return false;
	func = (JSValue){ c->code->warm->sightings[c->hint[1].word].what };
	jit_leave_if(c, jit_if(c, jit_load(c, callee, JIT_A), SLJIT_NOT_EQUAL, JIT_BITS(func)),
		     JS_EXIT_CALLEE);
	jit_learn(c, callee, JIT_TYPE(OBJECT), 0);
	if (!callee->is_owned)
		*callee = (struct jit_value){ .constant = func,
					      .fact.types = JIT_TYPE(OBJECT),
					      .place = JIT_IN_CONSTANT };
	if (!jit_has_hint(c, JIT_WARY) && jit_builtin(c, JS_VALUE_GET_OBJ(func), argc))
		jit_drop(c, argc + 1 + is_method, 1);
	else
		jit_call_known_c(c, argc, is_method);
	return true;
}

/* Returns the callee, if only one has been seen. The hints hold its code, which knows while it lives. */
static JSObject *jit_guard_callee(struct jit *c, struct jit_value *func)
{
	const JSFunctionBytecode *b;

	if (!c->hint[1].word || jit_has_hint(c, JIT_MANY | JIT_WARY))
		return NULL;
	b = JS_VALUE_GET_PTR((JSValue){ c->code->warm->sightings[c->hint[1].word].what });
	if (!b->warm || b->warm->has_many_closures || !JS_IsObject(b->warm->closure))
		return NULL;
	jit_leave_if(c,
		     jit_if(c, jit_load(c, func, JIT_A), SLJIT_NOT_EQUAL,
			    JIT_ADDRESS(&b->warm->closure)),
		     JS_EXIT_CALLEE);
	jit_learn(c, func, JIT_TYPE(OBJECT), 0);
	return JS_VALUE_GET_OBJ(b->warm->closure);
}

static void jit_guard_recursion(struct jit *c, struct jit_value *func)
{
	jit_leave_if(c,
		     jit_if(c, jit_load(c, func, JIT_A), SLJIT_NOT_EQUAL, JIT_IN_FRAME(cur_func)),
		     JS_EXIT_CALLEE);
	if (!func->is_owned)
		*func = (struct jit_value){ .slot = JS_HEADER_SLOT(cur_func),
					    .fact.types = JIT_TYPE(OBJECT),
					    .place = JIT_IN_SLOT };
}

static void jit_plain_call(struct jit *c, int argc, bool is_method)
{
	struct jit_value *func = jit_top(c, argc);
	int operands = argc + 1 + is_method;
	JSObject *known;

	if (jit_call_c_by_hint(c, argc, is_method))
		return;
	if (c->hint->kind >= JIT_CALLS_C || argc > JIT_MAX_DIRECT_ARGUMENTS ||
	    jit_has_hint(c, JIT_GENERIC)) {
		jit_call_through(c, JIT_CALL_ANY, operands, 1 + is_method);
		return;
	}
	if (c->hint->kind == JIT_CALLS_ITSELF && !c->inlining.callee &&
	    !jit_has_hint(c, JIT_WARY)) {
		jit_guard_recursion(c, func);
		jit_call_script(c, argc, is_method, c->b);
		return;
	}
	known = jit_guard_callee(c, func);
	if (!known) {
		jit_guard_class(c, func, JIT_A, JS_CLASS_BYTECODE_FUNCTION, JS_EXIT_CALLEE);
	} else if (jit_inline(c, known, is_method ? func - 1 : NULL, argc)) {
		jit_drop(c, operands, 1);
		return;
	} else if (!jit_lasts(c, func)) {
		func->place = JIT_IN_CONSTANT;
		func->constant = JS_MKPTR(JS_TAG_OBJECT, known);
	}
	jit_call_script(c, argc, is_method, known ? known->u.func.function_bytecode : NULL);
}

static void jit_check_constructor(struct jit *c)
{
	jit_leave_if(c, jit_if_bits(c, JIT_IN_FRAME(is_constructor), 0xff, false), JS_EXIT_CALLEE);
}

static bool jit_call(struct jit *c)
{
	switch (c->op) {
	case OP_call:
	case OP_call_method:
		jit_plain_call(c, get_u16(c->pc + 1), c->op == OP_call_method);
		return true;
	case OP_call_constructor:
		jit_call_through(c, JIT_CALL_NEW, get_u16(c->pc + 1) + 2, get_u16(c->pc + 1));
		jit_learn(c, jit_top(c, 0), JIT_TYPE(OBJECT), 0);
		return true;
	case OP_apply:
		jit_call_through(c, JIT_CALL_SPREAD, 3, get_u16(c->pc + 1));
		return true;
	case OP_init_ctor:
		jit_check_constructor(c);
		jit_call_through(c, JIT_CALL_SUPER, 0, 0);
		return true;
	case OP_check_ctor:
		jit_check_constructor(c);
		return true;
	case OP_return_undef:
		jit_push_constant(c, JS_UNDEFINED);
		jit_return(c);
		return true;
	case OP_return:
		jit_return(c);
		return true;
	default:
		return false;
	}
}
