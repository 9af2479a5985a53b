/* Native code for truth, types, equality and order, whether for a branch or for a boolean. */

/* @op is OP_if_true, OP_if_tag, OP_if_type, an equality that is not negated, or a relation. */
struct jit_condition {
	int op, operand;
	bool is_negated;
};

#define JIT_SMALL (JIT_TYPE(INT) | JIT_SIMPLE)
/* Values of these types are strictly equal only if their bits are. */
#define JIT_ONE_FORM (JIT_SIMPLE | JIT_TYPE(OBJECT) | JIT_TYPE(SYMBOL))

/* Where a test jumps: to the caller's list for one outcome, and to its own end for the other. */
struct jit_outcomes {
	struct jit_jumps *when[2];
	bool sense;
};

static void jit_outcome(struct jit *c, struct jit_outcomes *to, bool outcome,
			struct sljit_jump *jump)
{
	jit_add_jump(c, &to->when[outcome], jump);
}

/* The last comparison of a test. sljit's conditions come in pairs of opposites. */
static int jit_last(const struct jit_outcomes *to, int condition)
{
	return to->sense ? condition : condition ^ 1;
}

static void jit_decide(struct jit *c, struct jit_outcomes *to, struct sljit_jump *jump)
{
	jit_outcome(c, to, to->sense, jump);
}

static void jit_decide_by_c(struct jit *c, struct jit_outcomes *to, sljit_sw function,
			    const struct jit_value *first, const struct jit_value *second)
{
	jit_copy(c, JIT_B, first);
	if (second)
		jit_copy(c, JIT_C, second);
	jit_move(c, JIT_A, JIT_IMM(c->ctx));
	jit_call_address(c, function, SLJIT_ARGS3(32, P, W, W));
	jit_decide(c, to, jit_if32(c, JIT_A, jit_last(to, SLJIT_NOT_EQUAL), JIT_IMM(0)));
}

static int jit_truth_of(JSContext *ctx, JSValueConst value)
{
	return js_truth_of(ctx, value);
}

static void jit_test_truth(struct jit *c, struct jit_outcomes *to)
{
	struct jit_value *value = jit_top(c, 0);
	int types = value->fact.types;
	int doubtful = JIT_TYPE(FLOAT64) | JIT_BIG | JIT_TYPE(UNINITIALIZED) |
		       (c->rt->tiers.has_document_all ? JIT_TYPE(OBJECT) : 0);
	struct jit_operand boxed;

	if (types & doubtful) {
		if (types & JIT_SMALL) {
			boxed = jit_load(c, value, JIT_A);
			jit_outcome(c, to, false,
				    jit_if(c, boxed, SLJIT_LESS_EQUAL, JIT_BITS(JS_UNDEFINED)));
		}
		jit_if_value(c, value, (JIT_SMALL | JIT_TYPE(OBJECT)) & ~doubtful, true,
			     &to->when[true]);
		jit_decide_by_c(c, to, SLJIT_FUNC_ADDR(jit_truth_of), value, NULL);
		return;
	}
	if (value->place == JIT_IN_INT32) {
		jit_decide(c, to,
			   jit_if32(c, JIT_VALUE(value->reg), jit_last(to, SLJIT_NOT_EQUAL),
				    JIT_IMM(0)));
		return;
	}
	/* Zero, false, null and undefined are the four least values. */
	boxed = jit_load(c, value, JIT_A);
	if (!(types & JIT_TEXT)) {
		jit_decide(c, to,
			   jit_if(c, boxed, jit_last(to, SLJIT_GREATER), JIT_BITS(JS_UNDEFINED)));
		return;
	}
	if (types & JIT_SMALL)
		jit_outcome(c, to, false,
			    jit_if(c, boxed, SLJIT_LESS_EQUAL, JIT_BITS(JS_UNDEFINED)));
	jit_if_types(c, boxed, types & ~JIT_NULLISH, JIT_TEXT, false, &to->when[true]);
	jit_pointer_of(c, JIT_A, boxed);
	jit_decide(c, to,
		   jit_if32(c, JIT_MEMBER(JIT_A, JSString, len), jit_last(to, SLJIT_NOT_EQUAL),
			    JIT_IMM(0)));
}

static void jit_prepare_truth(struct jit *c)
{
	struct jit_value *value = jit_top(c, 0);
	int expected = jit_expected(c, value, c->hint->top), allowed = JIT_SMALL;

	if (expected & JIT_COUNTED)
		allowed |= JIT_TYPE(OBJECT);
	if (expected & (JIT_TEXT | JIT_TYPE(SYMBOL)))
		allowed |= JIT_TEXT | JIT_TYPE(SYMBOL) | JIT_TYPE(FUNCTION_BYTECODE);
	if (jit_is_within(expected, allowed))
		jit_guard(c, value, allowed, JS_EXIT_TYPE);
}

/* The types of the values that may be of one of @kinds. */
static int jit_types_of_kinds(struct jit *c, int kinds)
{
	static const uint16_t types[] = {
		JIT_TYPE(UNDEFINED), JIT_TYPE(NULL),   JIT_TYPE(BOOL),
		JIT_NUMBER,	     JIT_BIG,	       JIT_TEXT,
		JIT_TYPE(SYMBOL),    JIT_TYPE(OBJECT), JIT_TYPE(OBJECT),
		JIT_TYPE(OBJECT),
	};
	int all = 0;

	if (!c->rt->tiers.has_document_all)
		kinds &= ~JS_KIND_DOCUMENT_ALL;
	jit_for_each_bit(i, kinds & JS_KIND_ANY)
		all |= types[i];
	return all;
}

static int jit_has_kind(JSContext *ctx, JSValueConst value, JSValueConst kinds)
{
	return js_kind_of(ctx->rt, value) & JS_VALUE_GET_INT(kinds);
}

static void jit_test_kinds(struct jit *c, struct jit_outcomes *to, int kinds)
{
	int yes = jit_types_of_kinds(c, kinds), no = jit_types_of_kinds(c, ~kinds);
	struct jit_value *value = jit_top(c, 0),
			 mask = { .constant = js_int32(kinds), .place = JIT_IN_CONSTANT };
	struct jit_jumps *is_object = NULL;
	int types = value->fact.types;

	if (!(yes & no & types)) {
		jit_if_value(c, value, yes, to->sense, &to->when[to->sense]);
		return;
	}
	if (yes == JIT_TYPE(OBJECT) || no == JIT_TYPE(OBJECT)) {
		jit_if_value(c, value, JIT_TYPE(OBJECT), false, &to->when[no == JIT_TYPE(OBJECT)]);
	} else {
		jit_if_value(c, value, JIT_TYPE(OBJECT), true, &is_object);
		jit_if_value(c, value, yes, true, &to->when[true]);
		jit_outcome(c, to, false, jit_jump(c, SLJIT_JUMP));
		jit_land_all(c, is_object);
	}
	if (!c->rt->tiers.has_document_all) {
		jit_pointer_of(c, JIT_A, jit_read(c, value, JIT_A));
		jit_op1(c, SLJIT_MOV32_U16, JIT_A, JIT_IN_OBJECT(JIT_A, class_id));
		jit_outcome(c, to, kinds & JS_KIND_OBJECT,
			    jit_if32(c, JIT_A, SLJIT_LESS_EQUAL, JIT_IMM(JS_CLASS_ARRAY)));
		jit_outcome(c, to, kinds & JS_KIND_FUNCTION,
			    jit_if32(c, JIT_A, SLJIT_EQUAL, JIT_IMM(JS_CLASS_BYTECODE_FUNCTION)));
	}
	jit_decide_by_c(c, to, SLJIT_FUNC_ADDR(jit_has_kind), value, &mask);
}

static void jit_compare_numbers(struct jit *c, struct jit_outcomes *to, int op)
{
	static const uint8_t of_ints[] = { SLJIT_SIG_LESS, SLJIT_SIG_LESS_EQUAL, SLJIT_SIG_GREATER,
					   SLJIT_SIG_GREATER_EQUAL, SLJIT_EQUAL };
	static const uint8_t of_doubles[] = { SLJIT_ORDERED_LESS, SLJIT_ORDERED_LESS_EQUAL,
					      SLJIT_ORDERED_GREATER, SLJIT_ORDERED_GREATER_EQUAL,
					      SLJIT_ORDERED_EQUAL };
	struct jit_value *left = jit_top(c, 1), *right = jit_top(c, 0);
	int which = op <= OP_gte ? op - OP_lt : 4, a, b;
	struct jit_jumps *not_ints = NULL;

	if ((left->fact.types & right->fact.types & JIT_TYPE(INT)) && left->place != JIT_IN_INT64 &&
	    right->place != JIT_IN_INT64) {
		struct jit_operand first;

		jit_if_value(c, left, JIT_TYPE(INT), false, &not_ints);
		jit_if_value(c, right, JIT_TYPE(INT), false, &not_ints);
		first = jit_read_int(c, left, JIT_A);
		jit_decide(c, to,
			   jit_if32(c, first, jit_last(to, of_ints[which]),
				    jit_read_int(c, right, JIT_B)));
		if (!not_ints)
			return;
		jit_outcome(c, to, !to->sense, jit_jump(c, SLJIT_JUMP));
		jit_land_all(c, not_ints);
	}
	a = jit_read_double(c, left, JIT_X);
	b = jit_read_double(c, right, JIT_Y);
	jit_decide(c, to, sljit_emit_fcmp(c->out, jit_last(to, of_doubles[which]), a, 0, b, 0));
}

/* The types in which values may be equal although their bits are not, or the other way. */
static int jit_doubtful_types(int left, int right)
{
	int doubtful = 0;

	if ((left & JIT_NUMBER) && (right & JIT_NUMBER) && ((left | right) & JIT_TYPE(FLOAT64)))
		doubtful |= JIT_TYPE(FLOAT64);
	if ((left & JIT_TEXT) && (right & JIT_TEXT))
		doubtful |= JIT_TEXT;
	return (left & JIT_BIG) && (right & JIT_BIG) ? doubtful | JIT_BIG : doubtful;
}

static int jit_strictly_equal(JSContext *ctx, JSValueConst left, JSValueConst right)
{
	int is_equal = js_quick_equal(left, right, OP_strict_eq);

	return is_equal < 0 ? js_strict_eq(ctx, left, right) : is_equal;
}

static void jit_compare_strings(struct jit *c, struct jit_outcomes *to, struct jit_value *left,
				struct jit_value *right)
{
	struct jit_operand a = jit_load(c, left, JIT_A), b, length;
	const JSString *constant =
		right->place == JIT_IN_CONSTANT && right->fact.types == JIT_TYPE(STRING) ?
			JS_VALUE_GET_STRING(right->constant) :
			NULL;
	bool by_atom = constant && constant->atom && !(left->fact.types & JIT_TYPE(STRING_ROPE));

	if (!by_atom) {
		b = jit_load(c, right, JIT_B);
		jit_outcome(c, to, true, jit_if(c, a, SLJIT_EQUAL, b));
		jit_if_types(c, b, right->fact.types, JIT_TEXT, false, &to->when[false]);
	}
	jit_if_types(c, a, left->fact.types, JIT_TEXT, false, &to->when[false]);
	jit_pointer_of(c, JIT_A, a);
	if (by_atom) {
		jit_op1(c, SLJIT_MOV32, JIT_B, JIT_MEMBER(JIT_A, JSString, atom));
		jit_outcome(c, to, true, jit_if32(c, JIT_B, SLJIT_EQUAL, JIT_IMM(constant->atom)));
		jit_outcome(c, to, false, jit_if32(c, JIT_B, SLJIT_NOT_EQUAL, JIT_IMM(0)));
	}
	if (constant) {
		length = JIT_IMM(constant->len);
	} else {
		jit_pointer_of(c, JIT_B, b);
		length = JIT_MEMBER(JIT_B, JSString, len);
	}
	jit_outcome(c, to, false,
		    jit_if32(c, JIT_MEMBER(JIT_A, JSString, len), SLJIT_NOT_EQUAL, length));
}

static void jit_test_equality(struct jit *c, struct jit_outcomes *to)
{
	bool is_swapped = jit_top(c, 1)->place == JIT_IN_CONSTANT;
	struct jit_value *left = jit_top(c, !is_swapped), *right = jit_top(c, is_swapped);
	int doubtful = jit_doubtful_types(left->fact.types, right->fact.types);
	struct jit_operand a;

	if (left->place == JIT_IN_CONSTANT) {
		if (!jit_strictly_equal(c->ctx, left->constant, right->constant) != to->sense)
			jit_decide(c, to, jit_jump(c, SLJIT_JUMP));
	} else if (jit_is_within(left->fact.types | right->fact.types, JIT_NUMBER)) {
		jit_compare_numbers(c, to, OP_strict_eq);
	} else if (!doubtful) {
		a = jit_load(c, left, JIT_A);
		jit_decide(c, to,
			   jit_if(c, a, jit_last(to, SLJIT_EQUAL), jit_read(c, right, JIT_B)));
	} else {
		if (doubtful == JIT_TEXT)
			jit_compare_strings(c, to, left, right);
		jit_decide_by_c(c, to, SLJIT_FUNC_ADDR(jit_strictly_equal), left, right);
	}
}

/* Rules out the doubtful types that have not been seen, on whichever side is cheaper. */
static void jit_prepare_strict(struct jit *c, struct jit_value *value, int expected,
			       const struct jit_value *other)
{
	int doubtful = jit_doubtful_types(value->fact.types, other->fact.types);

	if (!doubtful)
		return;
	if (jit_is_within(expected, JIT_ONE_FORM))
		jit_guard(c, value, expected, JS_EXIT_TYPE);
	else if (doubtful & ~JIT_TEXT & value->fact.types & ~expected)
		jit_guard(c, value, expected | (expected & JIT_TEXT ? JIT_TEXT : 0), JS_EXIT_TYPE);
	else if (other->place == JIT_IN_CONSTANT && doubtful == JIT_TEXT &&
		 !(expected & JIT_TYPE(STRING_ROPE)))
		jit_guard(c, value,
			  expected == JIT_TYPE(STRING) ? expected : ~JIT_TYPE(STRING_ROPE),
			  JS_EXIT_TYPE);
}

/* Returns false if the comparison may convert its operands. */
static bool jit_prepare_comparison(struct jit *c, int op)
{
	struct jit_value *left = jit_top(c, 1), *right = jit_top(c, 0);
	int first = jit_expected(c, left, c->hint->second);
	int second = jit_expected(c, right, c->hint->top), both = first | second;

	if (jit_is_within(both, JIT_NUMBER)) {
		jit_guard_number(c, left, first);
		jit_guard_number(c, right, second);
	} else if (op == OP_strict_eq) {
		bool right_first = jit_is_within(second, JIT_ONE_FORM);

		if (right_first)
			jit_prepare_strict(c, right, second, left);
		jit_prepare_strict(c, left, first, right);
		jit_prepare_strict(c, right, second, left);
	} else if (op == OP_eq && (jit_is_within(both, JIT_TEXT) || both == JIT_TYPE(OBJECT))) {
		jit_guard(c, left, first, JS_EXIT_TYPE);
		jit_guard(c, right, second, JS_EXIT_TYPE);
	} else {
		return false;
	}
	return true;
}

/* Leaves the outcome in the place of the operands. */
static bool jit_compare_slowly(JSStackFrame *sf, JSValue *sp, const uint8_t *pc)
{
	int op = js_plain_opcode(*pc), outcome;

	sf->cur_pc = (uint8_t *)pc + 1;
	sf->cur_sp = sp;
	if (js_is_test_branch(op))
		op = pc[5];
	else if (op == OP_neq)
		op = OP_eq;
	outcome = js_branch_condition(sf->code->realm, sp, op);
	if (outcome >= 0)
		sp[-2] = js_bool(outcome != (op == OP_gte || op == OP_lte));
	return outcome < 0;
}

/* Returns how many operands the test has, which may have become another. */
static int jit_prepare_test(struct jit *c, struct jit_condition *test)
{
	if (test->op == OP_if_true)
		jit_prepare_truth(c);
	if (test->op == OP_if_true || test->op == OP_if_tag || test->op == OP_if_type)
		return 1;
	if (jit_prepare_comparison(c, test->op))
		return 2;
	jit_complete(c);
	jit_call_helper(c, jit_compare_slowly, c->pc);
	jit_forget(c);
	c->state->depth -= 2;
	jit_push(c, JIT_IN_HOME, 0, JIT_TYPE(BOOL));
	test->op = OP_if_true;
	return 1;
}

/* Returns the jumps that are taken if the condition is @sense. Otherwise the code goes on. */
static struct jit_jumps *jit_emit_test(struct jit *c, const struct jit_condition *test, bool sense)
{
	struct jit_outcomes to = { .sense = sense != test->is_negated };

	if (test->op == OP_if_true)
		jit_test_truth(c, &to);
	else if (test->op == OP_if_tag)
		jit_if_value(c, jit_top(c, 0), 1 << (test->operand - JS_TAG_FIRST), to.sense,
			     &to.when[to.sense]);
	else if (test->op == OP_if_type)
		jit_test_kinds(c, &to, test->operand);
	else if (test->op >= OP_lt && test->op <= OP_gte)
		jit_compare_numbers(c, &to, test->op);
	else
		jit_test_equality(c, &to);
	jit_land_all(c, to.when[!to.sense]);
	return to.when[to.sense];
}

static void jit_push_outcome(struct jit *c, const struct jit_condition *test, int operands)
{
	int reg = jit_take_register(c);
	struct jit_jumps *is_false;

	jit_move(c, JIT_VALUE(reg), JIT_BITS(JS_FALSE));
	is_false = jit_emit_test(c, test, false);
	jit_move(c, JIT_VALUE(reg), JIT_BITS(JS_TRUE));
	jit_land_all(c, is_false);
	jit_push(c, JIT_IN_REGISTER, reg, JIT_TYPE(BOOL));
	jit_drop(c, operands, 1);
}

/* Drops the operands, having learned what @outcome says of them. */
static void jit_conclude(struct jit *c, const struct jit_condition *test, int operands,
			 bool outcome)
{
	int types = ~0;

	outcome ^= test->is_negated;
	if (test->op == OP_if_tag)
		types = (1 << (test->operand - JS_TAG_FIRST)) ^ (outcome ? 0 : ~0);
	else if (test->op == OP_if_type)
		types = jit_types_of_kinds(c, outcome ? test->operand : ~test->operand) |
			JIT_TYPE(UNINITIALIZED);
	else if (test->op == OP_if_true && outcome)
		types = ~JIT_NULLISH;
	jit_learn(c, jit_top(c, 0), types, 0);
	jit_drop(c, operands, 0);
}

static void jit_test_and_branch(struct jit *c, struct jit_condition test)
{
	const uint8_t *target = jit_jump_target(c->pc);
	int operands = jit_prepare_test(c, &test);
	struct jit_jumps *jumps;
	bool is_direct;

	/* The operands are released before the ways part. */
	if (jit_holds(jit_top(c, 0)) || jit_holds(jit_top(c, operands - 1))) {
		jit_push_outcome(c, &test, operands);
		test = (struct jit_condition){ .op = OP_if_true };
		operands = 1;
	}
	is_direct = jit_is_direct(c, target, operands);
	jumps = jit_emit_test(c, &test, is_direct);
	jit_start_side_way(c);
	jit_conclude(c, &test, operands, true);
	if (is_direct)
		jit_branch(c, jumps, target);
	else
		jit_goto(c, target);
	jit_end_side_way(c);
	if (!is_direct)
		jit_land_all(c, jumps);
	jit_conclude(c, &test, operands, false);
}

static struct jit_condition jit_condition_of(struct jit *c)
{
	const uint8_t *pc = c->pc;

	switch (c->op) {
	case OP_if_true:
	case OP_if_false:
	case OP_lnot:
		return (struct jit_condition){ OP_if_true, 0, c->op != OP_if_true };
	case OP_if_tag:
		return (struct jit_condition){ OP_if_tag, pc[5], !pc[6] };
	case OP_if_type:
		return (struct jit_condition){ OP_if_type, get_u16(pc + 5), false };
	case OP_is_type:
		return (struct jit_condition){ OP_if_type, get_u16(pc + 1), false };
	case OP_if_less:
	case OP_if_greater:
	case OP_if_same:
		return (struct jit_condition){ pc[5], 0,
					       !pc[6] != (pc[5] == OP_gte || pc[5] == OP_lte) };
	case OP_neq:
		return (struct jit_condition){ OP_eq, 0, true };
	case OP_strict_neq:
		return (struct jit_condition){ OP_strict_eq, 0, true };
	case OP_eq:
	case OP_strict_eq:
	case OP_lt:
	case OP_lte:
	case OP_gt:
	case OP_gte:
		return (struct jit_condition){ .op = c->op };
	default:
		return (struct jit_condition){ .op = OP_invalid };
	}
}

static bool jit_test(struct jit *c)
{
	struct jit_condition test = jit_condition_of(c);

	if (test.op == OP_invalid)
		return false;
	if (jit_jump_target(c->pc)) {
		jit_test_and_branch(c, test);
	} else {
		int operands = jit_prepare_test(c, &test);

		jit_push_outcome(c, &test, operands);
	}
	return true;
}
