/* Instructions that C answers from borrowed operands, without a frame, and conversions that do nothing. */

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

static JSValue jit_ask_to_name(JSContext *ctx, JSValueConst func, JSValueConst name)
{
	return js_name_function(ctx, func, JS_VALUE_GET_INT(name)) ? JS_TRUE : JS_UNINITIALIZED;
}

/* It is a function that has just been made, so nothing else can see it change. */
static void jit_name_function(struct jit *c)
{
	struct jit_value name = { .constant = js_int32(js_operand_atom(c->code, c->pc + 1)),
				  .place = JIT_IN_CONSTANT };

	jit_ask(c, jit_ask_to_name, jit_top(c, 0), &name);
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
	case OP_set_name:
		if (jit_has_hint(c, JIT_UNUSUAL))
			return false;
		jit_name_function(c);
		return true;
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
