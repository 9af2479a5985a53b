/*
 * Native code for arithmetic and for operations on bits.
 *
 * Integers are worked on in 32 bits, and leave if the result is no int32. A sum that has been seen to
 * overflow is exact in 64 bits, as it is mostly cut back to 32 at once. The rest are doubles.
 */

static struct jit_operand jit_to_int32(struct jit *c, struct jit_value *value,
				       struct jit_operand scratch)
{
	struct jit_jumps *is_double = NULL;
	struct sljit_jump *done = NULL;

	if (value->fact.types == JIT_TYPE(INT) || value->place == JIT_IN_INT64)
		return jit_read_int(c, value, scratch);
	if (value->fact.types & JIT_TYPE(INT)) {
		jit_if_value(c, value, JIT_TYPE(INT), false, &is_double);
		jit_op1(c, SLJIT_MOV32, scratch, jit_read_int(c, value, scratch));
		done = jit_jump(c, SLJIT_JUMP);
		jit_land_all(c, is_double);
		jit_unbox_double(c, JIT_X, jit_read(c, value, scratch));
	}
	jit_float_op1(c, SLJIT_CONV_SW_FROM_F64, scratch,
		      JIT_REG(done || is_double ? JIT_X : jit_read_double(c, value, JIT_X)));
	/* What does not fit gives the least or the greatest integer. */
	jit_flags(c, SLJIT_ADD | SLJIT_SET_OVERFLOW, scratch, scratch);
	jit_leave_if(c, jit_jump(c, SLJIT_OVERFLOW), JS_EXIT_OVERFLOW);
	jit_land(c, done);
	return scratch;
}

/* Leaves unless the double is a whole number of 32 bits. -0 gives 0. */
static void jit_double_to_int(struct jit *c, struct jit_operand to, int from,
			      enum js_native_exit reason)
{
	jit_float_op1(c, SLJIT_CONV_S32_FROM_F64, to, JIT_REG(from));
	jit_float_op1(c, SLJIT_CONV_F64_FROM_S32, JIT_REG(JIT_Y), to);
	jit_leave_if(c, sljit_emit_fcmp(c->out, SLJIT_UNORDERED_OR_NOT_EQUAL, from, 0, JIT_Y, 0),
		     reason);
}

static void jit_to_index(struct jit *c, struct jit_value *value, int expected,
			 struct jit_operand to)
{
	struct jit_operand index = to;

	jit_guard(c, value, expected, JS_EXIT_TYPE);
	if (expected == JIT_TYPE(INT))
		index = jit_read_int(c, value, to);
	else
		jit_double_to_int(c, to, jit_read_double(c, value, JIT_X), JS_EXIT_BOUNDS);
	jit_op1(c, SLJIT_MOV_U32, to, index);
}

/* Leaves unless it is a number. An integer that is not yet boxed stays whole. */
static void jit_guard_number(struct jit *c, struct jit_value *value, int expected)
{
	if (value->place != JIT_IN_INT64)
		jit_guard(c, value, expected == JIT_TYPE(INT) ? expected : JIT_NUMBER,
			  JS_EXIT_TYPE);
}

static bool jit_is_whole(const struct jit_value *value)
{
	return value->fact.types == JIT_TYPE(INT) || value->place == JIT_IN_INT64;
}

static bool jit_is_positive_constant(const struct jit_value *value)
{
	return value->place == JIT_IN_CONSTANT && JS_VALUE_GET_INT(value->constant) > 0;
}

/* Adds a jump to @failed for a result that is no int32. */
static void jit_int_arithmetic(struct jit *c, int op, struct jit_operand to,
			       const struct jit_value *left, const struct jit_value *right,
			       struct jit_jumps **failed)
{
	struct jit_operand a = jit_read_int(c, left, JIT_A), b = jit_read_int(c, right, JIT_B);
	struct sljit_jump *not_zero;

	jit_op2(c,
		(op == OP_add ? SLJIT_ADD32 :
		 op == OP_sub ? SLJIT_SUB32 :
				SLJIT_MUL32) |
			SLJIT_SET_OVERFLOW,
		to, a, b);
	jit_add_jump(c, failed, jit_jump(c, SLJIT_OVERFLOW));
	if (op != OP_mul || jit_is_positive_constant(left) || jit_is_positive_constant(right))
		return;
	/* Zero times a negative number is -0. */
	not_zero = jit_if32(c, to, SLJIT_NOT_EQUAL, JIT_IMM(0));
	jit_op2(c, SLJIT_OR32, JIT_TEMP, a, b);
	jit_add_jump(c, failed, jit_if32(c, JIT_TEMP, SLJIT_SIG_LESS, JIT_IMM(0)));
	jit_land(c, not_zero);
}

static void jit_double_arithmetic(struct jit *c, int op, int to, const struct jit_value *left,
				  const struct jit_value *right)
{
	int a = jit_read_double(c, left, JIT_X), b = jit_read_double(c, right, JIT_Y);

	jit_copy_float(c, to, a);
	sljit_emit_fop2(c->out,
			op == OP_add ? SLJIT_ADD_F64 :
			op == OP_sub ? SLJIT_SUB_F64 :
			op == OP_mul ? SLJIT_MUL_F64 :
				       SLJIT_DIV_F64,
			to, 0, to, 0, b, 0);
}

static struct jit_operand jit_read_int64(struct jit *c, const struct jit_value *value,
					 struct jit_operand scratch)
{
	struct jit_operand number = jit_read_int(c, value, scratch);

	if (value->place == JIT_IN_INT64 || number.kind == SLJIT_IMM)
		return number;
	jit_op1(c, SLJIT_MOV_S32, scratch, number);
	return scratch;
}

/* Mostly integers: a double as the result would spread to all that use it. */
static void jit_mixed_arithmetic(struct jit *c, int op, const struct jit_value *left,
				 const struct jit_value *right)
{
	int reg = jit_take_register(c);
	struct jit_jumps *failed = NULL;
	struct sljit_jump *done;

	jit_if_value(c, left, JIT_TYPE(INT), false, &failed);
	jit_if_value(c, right, JIT_TYPE(INT), false, &failed);
	jit_int_arithmetic(c, op, JIT_C, left, right, &failed);
	jit_op2(c, SLJIT_SHL, JIT_VALUE(reg), JIT_C, JIT_IMM(32));
	done = jit_jump(c, SLJIT_JUMP);
	jit_land_all(c, failed);
	jit_double_arithmetic(c, op, JIT_X, left, right);
	jit_box_double(c, JIT_VALUE(reg), JIT_X);
	jit_land(c, done);
	jit_push(c, JIT_IN_REGISTER, reg, JIT_NUMBER);
}

/* For OP_add, OP_sub and OP_mul. It pushes the result. */
static void jit_arithmetic(struct jit *c, int op, struct jit_value *left, struct jit_value *right)
{
	struct jit_jumps *failed = NULL;
	int reg;

	if (left->fact.types == JIT_TYPE(INT) && right->fact.types == JIT_TYPE(INT) &&
	    !jit_has_hint(c, JIT_UNUSUAL)) {
		reg = jit_take_register(c);
		jit_int_arithmetic(c, op, JIT_VALUE(reg), left, right, &failed);
		jit_leave_all(c, failed, JS_EXIT_OVERFLOW);
		jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
		return;
	}
	/* This may box an operand, so it comes before the test. */
	reg = jit_take_register(c);
	if (op != OP_mul && jit_is_whole(left) && jit_is_whole(right)) {
		struct jit_operand a = jit_read_int64(c, left, JIT_A);

		jit_op2(c, op == OP_add ? SLJIT_ADD : SLJIT_SUB, JIT_VALUE(reg), a,
			jit_read_int64(c, right, JIT_B));
		jit_push(c, JIT_IN_INT64, reg, JIT_NUMBER);
	} else if ((left->fact.types & right->fact.types & JIT_TYPE(INT)) &&
		   (int8_t)c->hint->kind <= 0) {
		jit_mixed_arithmetic(c, op, left, right);
	} else {
		reg = jit_take_float(c);
		jit_double_arithmetic(c, op, JIT_FLOAT(reg), left, right);
		jit_push(c, JIT_IN_FLOAT, reg, JIT_TYPE(FLOAT64));
	}
}

static void jit_divide(struct jit *c, struct jit_value *left, struct jit_value *right)
{
	struct sljit_jump *not_zero;
	int reg;

	if (jit_has_hint(c, JIT_UNUSUAL)) {
		reg = jit_take_float(c);
		jit_double_arithmetic(c, OP_div, JIT_FLOAT(reg), left, right);
		jit_push(c, JIT_IN_FLOAT, reg, JIT_TYPE(FLOAT64));
		return;
	}
	reg = jit_take_register(c);
	jit_double_arithmetic(c, OP_div, JIT_X, left, right);
	jit_double_to_int(c, JIT_VALUE(reg), JIT_X, JS_EXIT_OVERFLOW);
	not_zero = jit_if32(c, JIT_VALUE(reg), SLJIT_NOT_EQUAL, JIT_IMM(0));
	sljit_emit_fcopy(c->out, SLJIT_COPY_FROM_F64, JIT_X, JIT_A.kind);
	jit_leave_if(c, jit_if(c, JIT_A, SLJIT_NOT_EQUAL, JIT_IMM(0)), JS_EXIT_OVERFLOW);
	jit_land(c, not_zero);
	jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
}

static void jit_float_argument(struct jit *c, const struct jit_value *value, int to)
{
	jit_copy_float(c, to, jit_read_double(c, value, to));
}

static void jit_remainder(struct jit *c, struct jit_value *left, struct jit_value *right)
{
	int reg = jit_take_register(c);
	struct jit_operand divisor;

	if (left->fact.types != JIT_TYPE(INT) || right->fact.types != JIT_TYPE(INT) ||
	    jit_has_hint(c, JIT_UNUSUAL)) {
		jit_float_argument(c, left, JIT_X);
		jit_float_argument(c, right, JIT_Y);
		jit_call_c(c, js_remainder, SLJIT_ARGS2(W, F64, F64));
		jit_move(c, JIT_VALUE(reg), JIT_A);
		jit_push(c, JIT_IN_REGISTER, reg, JIT_NUMBER);
		return;
	}
	jit_op1(c, SLJIT_MOV32, JIT_A, jit_read_int(c, left, JIT_A));
	jit_leave_if(c, jit_if32(c, JIT_A, SLJIT_SIG_LESS, JIT_IMM(0)), JS_EXIT_OVERFLOW);
	divisor = jit_read_int(c, right, JIT_B);
	if (jit_is_positive_constant(right) && !(divisor.word & (divisor.word - 1))) {
		jit_op2(c, SLJIT_AND32, JIT_VALUE(reg), JIT_A, JIT_IMM(divisor.word - 1));
	} else {
		jit_op1(c, SLJIT_MOV32, JIT_B, divisor);
		if (!jit_is_positive_constant(right))
			jit_leave_if(c, jit_if32(c, JIT_B, SLJIT_SIG_LESS_EQUAL, JIT_IMM(0)),
				     JS_EXIT_OVERFLOW);
		sljit_emit_op0(c->out, SLJIT_DIVMOD_U32);
		jit_op1(c, SLJIT_MOV32, JIT_VALUE(reg), JIT_B);
	}
	jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
}

static void jit_bitwise(struct jit *c, int op, struct jit_value *left, struct jit_value *right)
{
	static const int16_t operations[] = {
		[OP_shl] = SLJIT_MSHL32, [OP_sar] = SLJIT_MASHR32, [OP_shr] = SLJIT_MLSHR32,
		[OP_and] = SLJIT_AND32,	 [OP_xor] = SLJIT_XOR32,   [OP_or] = SLJIT_OR32,
	};
	int reg = jit_take_register(c);
	struct jit_operand to = JIT_VALUE(reg), a = jit_to_int32(c, left, JIT_A),
			   b = jit_to_int32(c, right, JIT_B);

	if (b.kind == SLJIT_IMM && op <= OP_shr)
		b.word &= 31;
	if (b.kind == SLJIT_IMM && !b.word && op != OP_and)
		jit_op1(c, SLJIT_MOV32, to, a);
	else
		jit_op2(c, operations[op], to, a, b);
	if (op == OP_shr && (b.kind != SLJIT_IMM || !b.word)) {
		if (jit_has_hint(c, JIT_UNUSUAL)) {
			jit_op1(c, SLJIT_MOV_U32, to, to);
			jit_push(c, JIT_IN_INT64, reg, JIT_NUMBER);
			return;
		}
		jit_leave_if(c, jit_if32(c, to, SLJIT_SIG_LESS, JIT_IMM(0)), JS_EXIT_OVERFLOW);
	}
	jit_push(c, JIT_IN_INT32, reg, JIT_TYPE(INT));
}

static bool jit_binary(struct jit *c)
{
	struct jit_value *left = jit_top(c, 1), *right = jit_top(c, 0);
	int first = jit_expected(c, left, c->hint->second);
	int second = jit_expected(c, right, c->hint->top);

	if (!jit_is_within(first | second, JIT_NUMBER) || jit_has_hint(c, JIT_GENERIC))
		return false;
	jit_guard_number(c, left, first);
	jit_guard_number(c, right, second);
	if (c->op == OP_div)
		jit_divide(c, left, right);
	else if (c->op == OP_mod)
		jit_remainder(c, left, right);
	else if (c->op >= OP_shl)
		jit_bitwise(c, c->op, left, right);
	else
		jit_arithmetic(c, c->op, left, right);
	jit_drop(c, 2, 1);
	return true;
}

/* Each is a binary operation with a constant. */
static bool jit_unary(struct jit *c)
{
	int op = c->op, expected = jit_expected(c, jit_top(c, 0), c->hint->top);
	struct jit_value *value = jit_top(c, 0), constant = {
		.constant = js_int32(op == OP_inc || op == OP_post_inc ? 1 : -1),
		.fact.types = JIT_TYPE(INT),
		.place = JIT_IN_CONSTANT,
	};

	if (!jit_is_within(expected, JIT_NUMBER) || jit_has_hint(c, JIT_GENERIC))
		return false;
	jit_guard_number(c, value, expected);
	if (op == OP_plus)
		return true;
	if (op == OP_not)
		jit_bitwise(c, OP_xor, value, &constant);
	else
		jit_arithmetic(c, op == OP_neg ? OP_mul : OP_add, value, &constant);
	if (op != OP_post_inc && op != OP_post_dec)
		jit_drop(c, 1, 1);
	return true;
}

static bool jit_number(struct jit *c)
{
	if (c->op >= OP_mul && c->op <= OP_or)
		return jit_binary(c);
	return c->op >= OP_neg && c->op <= OP_not && jit_unary(c);
}
