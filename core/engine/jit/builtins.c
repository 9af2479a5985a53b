/* Native code in place of a call of a small built-in, once the callee is known to be that function. */

static uint32_t jit_string_flags(JSString string)
{
	uint32_t flags;

	memcpy(&flags, (char *)&string + sizeof(string.len), sizeof(flags));
	return flags;
}

static JSString *jit_flatten(JSContext *ctx, JSValueConst rope)
{
	JSString *string = js_flatten(ctx, rope);

	if (!string)
		JS_FreeValue(ctx, JS_GetException(ctx));
	return string;
}

/* Leaves its flat string in JIT_A. */
static void jit_load_string(struct jit *c, struct jit_value *value)
{
	struct jit_jumps *is_flat = NULL;
	struct sljit_jump *is_whole;

	jit_guard(c, value, JIT_TEXT, JS_EXIT_TYPE);
	jit_pointer_of(c, JIT_A, jit_read(c, value, JIT_A));
	if (!(value->fact.types & JIT_TYPE(STRING_ROPE)))
		return;
	jit_if_value(c, value, JIT_TYPE(STRING), true, &is_flat);
	is_whole = jit_if(c, JIT_MEMBER(JIT_A, JSStringRope, right), SLJIT_EQUAL,
			  JIT_BITS(JS_UNDEFINED));
	jit_copy(c, JIT_B, value);
	jit_move(c, JIT_A, JIT_IMM(c->ctx));
	jit_call_c(c, jit_flatten, SLJIT_ARGS2(P, P, W));
	jit_add_jump(c, &is_flat, jit_if(c, JIT_A, SLJIT_NOT_EQUAL, JIT_IMM(0)));
	jit_leave_if(c, jit_jump(c, SLJIT_JUMP), JS_EXIT_TYPE);
	jit_land(c, is_whole);
	jit_pointer_of(c, JIT_A, JIT_MEMBER(JIT_A, JSStringRope, left));
	jit_land_all(c, is_flat);
}

static bool jit_char_code_at(struct jit *c)
{
	int index_types = jit_expected(c, jit_top(c, 0), c->hint->top), reg;
	struct jit_operand flags = JIT_AT(JIT_A, sizeof(int32_t)), to;
	struct sljit_jump *is_outside, *is_narrow, *done;

	if (!jit_is_within(index_types, JIT_NUMBER))
		return false;
	reg = jit_take_register(c);
	to = JIT_VALUE(reg);
	jit_load_string(c, jit_top(c, 2));
	jit_to_index(c, jit_top(c, 0), index_types, JIT_B);
	if (jit_has_hint(c, JIT_UNUSUAL))
		jit_move(c, to, JIT_BITS(JS_NAN));
	is_outside = jit_if32(c, JIT_B, SLJIT_GREATER_EQUAL, JIT_MEMBER(JIT_A, JSString, len));
	done = jit_has_hint(c, JIT_UNUSUAL) ? is_outside : NULL;
	if (!jit_has_hint(c, JIT_UNUSUAL))
		jit_leave_if(c, is_outside, JS_EXIT_BOUNDS);
	/* As string_get(). */
	jit_op2(c, SLJIT_ADD, JIT_C, JIT_A, JIT_IMM(sizeof(JSString)));
	jit_flags(c, SLJIT_AND32 | SLJIT_SET_Z, flags,
		  JIT_IMM(jit_string_flags((JSString){ .kind = JS_STRING_KIND_SLICE })));
	sljit_emit_select(c->out, SLJIT_NOT_ZERO, JIT_C.kind, SLJIT_MEM1(JIT_A.kind),
			  sizeof(JSString), JIT_C.kind);
	jit_op1(c, SLJIT_MOV_U8, to, JIT_INDEXED(JIT_C, JIT_B, 0));
	is_narrow = jit_if_bits(c, flags, jit_string_flags((JSString){ .is_wide_char = 1 }), false);
	jit_op1(c, SLJIT_MOV_U16, to, JIT_INDEXED(JIT_C, JIT_B, 1));
	jit_land(c, is_narrow);
	if (!jit_has_hint(c, JIT_UNUSUAL)) {
		jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
		return true;
	}
	jit_op2(c, SLJIT_SHL, to, to, JIT_IMM(32));
	jit_land(c, done);
	jit_push(c, JIT_IN_REGISTER, reg, JIT_NUMBER);
	return true;
}

/* Returns the array if an element can then be put after its last, which nothing would notice. */
static JSObject *jit_make_room_for_element(JSContext *ctx, JSValueConst array)
{
	JSObject *p = js_packed_array(array);

	if (!p || !js_has_plain_array_proto(ctx, p) || !p->extensible ||
	    !(get_shape_prop(p->shape)->flags & JS_PROP_WRITABLE) ||
	    p->u.array.count >= INT32_MAX / 2)
		return NULL;
	if (p->u.array.count < p->u.array.u1.size ||
	    !expand_fast_array(ctx, p, p->u.array.count + 1))
		return p;
	JS_FreeValue(ctx, JS_GetException(ctx));
	return NULL;
}

/* As js_quick_push(), for an array with the realm's own shape, which has a writable length. */
static void jit_array_push(struct jit *c, JSContext *realm)
{
	JSObject *prototype = JS_VALUE_GET_OBJ(realm->class_proto[JS_CLASS_ARRAY]);
	struct jit_operand count = JIT_IN_OBJECT(JIT_A, u.array.count);
	uint32_t flags = JIT_OBJECT_FLAG(extensible) | JIT_OBJECT_FLAG(fast_array);
	struct jit_value *array = jit_top(c, 2), *value = jit_top(c, 0);
	struct jit_jumps *slowly = NULL;
	int reg = jit_take_register(c);
	struct sljit_jump *has_room;

	jit_guard_class(c, array, JIT_A, JS_CLASS_ARRAY, JS_EXIT_TYPE);
	jit_add_jump(c, &slowly,
		     jit_if(c, JIT_IN_OBJECT(JIT_A, shape), SLJIT_NOT_EQUAL,
			    JIT_IMM(realm->array_shape)));
	jit_op2(c, SLJIT_AND32, JIT_B, JIT_IN_OBJECT(JIT_A, flags), JIT_IMM(flags));
	jit_add_jump(c, &slowly, jit_if32(c, JIT_B, SLJIT_NOT_EQUAL, JIT_IMM(flags)));
	jit_op1(c, SLJIT_MOV32_U8, JIT_B, JIT_ADDRESS(&realm->std_array_prototype));
	jit_add_jump(c, &slowly, jit_if32(c, JIT_B, SLJIT_EQUAL, JIT_IMM(0)));
	jit_add_jump(
		c, &slowly,
		jit_if32(c, JIT_ADDRESS(&prototype->u.array.count), SLJIT_NOT_EQUAL, JIT_IMM(0)));
	jit_op1(c, SLJIT_MOV_U32, JIT_B, count);
	jit_op2(c, SLJIT_SHL, JIT_C, JIT_B, JIT_IMM(32));
	jit_add_jump(c, &slowly, jit_if(c, JIT_C, SLJIT_NOT_EQUAL, jit_own_field(c, 0)));
	has_room = jit_if32(c, JIT_B, SLJIT_LESS, JIT_IN_OBJECT(JIT_A, u.array.u1.size));
	jit_land_all(c, slowly);
	jit_copy(c, JIT_B, array);
	jit_move(c, JIT_A, JIT_IMM(realm));
	jit_call_c(c, jit_make_room_for_element, SLJIT_ARGS2(P, P, W));
	jit_leave_if(c, jit_if(c, JIT_A, SLJIT_EQUAL, JIT_IMM(0)), JS_EXIT_TYPE);
	jit_op1(c, SLJIT_MOV_U32, JIT_B, count);
	jit_land(c, has_room);
	jit_move(c, JIT_D, JIT_IN_OBJECT(JIT_A, u.array.u.values));
	jit_assign(c, JIT_INDEXED(JIT_D, JIT_B, 3), 0, value);
	jit_op2(c, SLJIT_ADD32, JIT_B, JIT_B, JIT_IMM(1));
	jit_op1(c, SLJIT_MOV32, count, JIT_B);
	jit_op2(c, SLJIT_SHL, JIT_VALUE(reg), JIT_B, JIT_IMM(32));
	jit_move(c, jit_own_field(c, 0), JIT_VALUE(reg));
	c->inlining.has_effects = true;
	jit_push(c, JIT_IN_REGISTER, reg, JIT_TYPE(INT));
}

static void jit_is_array(struct jit *c)
{
	struct jit_jumps *is_not = NULL;
	int reg = jit_take_register(c);

	jit_move(c, JIT_VALUE(reg), JIT_BITS(JS_FALSE));
	jit_if_value(c, jit_top(c, 0), JIT_TYPE(OBJECT), false, &is_not);
	jit_pointer_of(c, JIT_A, jit_read(c, jit_top(c, 0), JIT_A));
	jit_op1(c, SLJIT_MOV32_U16, JIT_A, JIT_IN_OBJECT(JIT_A, class_id));
	jit_leave_if(c, jit_if32(c, JIT_A, SLJIT_EQUAL, JIT_IMM(JS_CLASS_PROXY)), JS_EXIT_TYPE);
	jit_add_jump(c, &is_not, jit_if32(c, JIT_A, SLJIT_NOT_EQUAL, JIT_IMM(JS_CLASS_ARRAY)));
	jit_move(c, JIT_VALUE(reg), JIT_BITS(JS_TRUE));
	jit_land_all(c, is_not);
	jit_push(c, JIT_IN_REGISTER, reg, JIT_TYPE(BOOL));
}

static bool jit_math_of_two(struct jit *c, const JSObject *func)
{
	struct jit_value *left = jit_top(c, 1), *right = jit_top(c, 0);
	int first = jit_expected(c, left, c->hint->top), reg;
	int second = jit_expected(c, right, c->hint->second);
	bool is_product = func->u.cfunc.entry == JS_C_IMUL;
	int condition = func->u.cfunc.magic ? SLJIT_SIG_GREATER : SLJIT_SIG_LESS;
	struct jit_operand to, b;

	if (!jit_is_within(first | second, is_product ? JIT_NUMBER : JIT_TYPE(INT)))
		return false;
	reg = jit_take_register(c);
	to = JIT_VALUE(reg);
	jit_guard(c, left, first, JS_EXIT_TYPE);
	jit_guard(c, right, second, JS_EXIT_TYPE);
	jit_op1(c, SLJIT_MOV32, to, jit_to_int32(c, left, JIT_A));
	b = jit_to_int32(c, right, JIT_B);
	if (is_product) {
		jit_op2(c, SLJIT_MUL32, to, to, b);
	} else {
		jit_op1(c, SLJIT_MOV32, JIT_B, b);
		jit_flags(c, SLJIT_SUB32 | SLJIT_SET(condition), JIT_B, to);
		sljit_emit_select(c->out, condition | SLJIT_32, to.kind, JIT_B.kind, 0, to.kind);
	}
	jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
	return true;
}

static JSValue jit_apply_math(double (*function)(double), double number)
{
	return js_number(function(number));
}

static bool jit_math_of_one(struct jit *c, const JSObject *func)
{
	struct jit_value *value = jit_top(c, 0);
	int expected = jit_expected(c, value, c->hint->top), reg;

	if (!jit_is_within(expected, JIT_NUMBER))
		return false;
	reg = jit_take_register(c);
	jit_guard(c, value, JIT_NUMBER, JS_EXIT_TYPE);
	jit_float_argument(c, value, JIT_X);
	if (func->u.cfunc.entry == JS_C_FLOOR && !jit_has_hint(c, JIT_UNUSUAL)) {
		/* The bits of the doubles from +0 up are in their order, and the rest come after. */
		sljit_emit_fcopy(c->out, SLJIT_COPY_FROM_F64, JIT_X, JIT_A.kind);
		jit_leave_if(c,
			     jit_if(c, JIT_A, SLJIT_GREATER_EQUAL,
				    JIT_IMM((union js_double_bits){ .number = 0x1p31 }.bits)),
			     JS_EXIT_OVERFLOW);
		jit_float_op1(c, SLJIT_CONV_S32_FROM_F64, JIT_VALUE(reg), JIT_REG(JIT_X));
		jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
		return true;
	}
	jit_move(c, JIT_A, JIT_IMM(SLJIT_FUNC_ADDR(func->u.cfunc.c_function.f_f)));
	jit_call_c(c, jit_apply_math, SLJIT_ARGS2(W, P, F64));
	jit_move(c, JIT_VALUE(reg), JIT_A);
	jit_push(c, JIT_IN_REGISTER, reg, JIT_NUMBER);
	return true;
}

/* It pushes the result, and leaves the operands to the caller. */
static bool jit_builtin(struct jit *c, const JSObject *func, int argc)
{
	bool is_method = c->op == OP_call_method;

	switch (func->u.cfunc.entry) {
	case JS_C_CHAR_CODE_AT:
		return is_method && argc == 1 && jit_char_code_at(c);
	case JS_C_PUSH:
		if (is_method && argc == 1)
			jit_array_push(c, func->u.cfunc.realm);
		return is_method && argc == 1;
	case JS_C_IS_ARRAY:
		if (argc == 1)
			jit_is_array(c);
		return argc == 1;
	case JS_C_MIN_MAX:
	case JS_C_IMUL:
		return argc == 2 && jit_math_of_two(c, func);
	case JS_C_FLOOR:
	case JS_C_MATH:
		return argc == 1 && jit_math_of_one(c, func);
	default:
		return false;
	}
}
