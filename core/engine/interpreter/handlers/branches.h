/* The interpreter's handlers for jumps, tests and comparisons. */

HANDLER(OP_goto)
{
	JUMP(0);

jumped_back:
	if (unlikely(js_poll_interrupts(ctx)))
		goto exception;
	if (unlikely(--b->heat < 0))
		goto warm_up;
	BREAK;
}

HANDLER(OP_if_true)
{
	JUMP_IF(js_take_truth(ctx, rt, *--sp), 0, 4);
}

HANDLER(OP_if_false)
{
	JUMP_IF(!js_take_truth(ctx, rt, *--sp), 0, 4);
}

HANDLER(OP_lnot)
{
	sp[-1] = js_bool(!js_take_truth(ctx, rt, sp[-1]));
	BREAK;
}

HANDLER(OP_if_tag)
{
	JSValue value = *--sp;

	js_release(rt, value);
	BRANCH(JS_VALUE_GET_TAG(value) == TEST_OF(0), 0);
}

HANDLER(OP_if_type)
{
	int kind = js_kind_of(rt, sp[-1]);

	js_release(rt, *--sp);
	JUMP_IF(kind & get_u16(pc + 4), 0, 6);
}

HANDLER(OP_is_type)
{
	js_replace(rt, &sp[-1], js_bool(js_kind_of(rt, sp[-1]) & get_u16(pc)));
	NEXT(2);
}

#define IF_ORDERED(holds, fails)                                                         \
	do {                                                                             \
		double left, right;                                                      \
                                                                                         \
		if (likely(JS_VALUE_IS_BOTH_INT(sp[-2], sp[-1]))) {                      \
			sp -= 2;                                                         \
			BRANCH(js_int_order(sp[0]) holds js_int_order(sp[1]), 0);        \
		}                                                                        \
		if (js_quick_double(sp[-2], &left) && js_quick_double(sp[-1], &right) && \
		    (left holds right || left fails right)) {                            \
			sp -= 2;                                                         \
			BRANCH(left holds right, 0);                                     \
		}                                                                        \
		goto branch_on_any_values;                                               \
	} while (0)

HANDLER(OP_if_less)
{
	IF_ORDERED(<, >=);
}

HANDLER(OP_if_greater)
{
	IF_ORDERED(>, <=);
}

HANDLER(OP_if_same)
{
	int is_equal = js_quick_equal(sp[-2], sp[-1], TEST_OF(0)), condition;

	if (unlikely(is_equal < 0))
		goto branch_on_any_values;
	sp -= 2;
	js_release(rt, sp[0]);
	js_release(rt, sp[1]);
	BRANCH(is_equal, 0);

branch_on_any_values:
	sf->cur_pc = pc;
	condition = js_branch_condition(ctx, sp, TEST_OF(0));
	if (condition < 0)
		goto exception;
	sp -= 2;
	BRANCH(condition, 0);
}

#define RELATION(op, holds)                                                                     \
	do {                                                                                    \
		double left, right;                                                             \
                                                                                                \
		if (likely(JS_VALUE_IS_BOTH_INT(sp[-2], sp[-1]))) {                             \
			sp[-2] = js_bool(js_int_order(sp[-2]) holds js_int_order(sp[-1]));      \
		} else if (js_quick_double(sp[-2], &left) && js_quick_double(sp[-1], &right)) { \
			sp[-2] = js_bool(left holds right);                                     \
		} else {                                                                        \
			sf->cur_pc = pc;                                                        \
			if (js_relational_slow(ctx, sp, op))                                    \
				goto exception;                                                 \
		}                                                                               \
		sp--;                                                                           \
		BREAK;                                                                          \
	} while (0)

HANDLER(OP_lt)
{
	RELATION(OP_lt, <);
}

HANDLER(OP_lte)
{
	RELATION(OP_lte, <=);
}

HANDLER(OP_gt)
{
	RELATION(OP_gt, >);
}

HANDLER(OP_gte)
{
	RELATION(OP_gte, >=);
}

#define EQUALITY(comparison, is_negated)                                     \
	do {                                                                 \
		int is_equal = js_quick_equal(sp[-2], sp[-1], comparison);   \
                                                                             \
		if (likely(is_equal >= 0)) {                                 \
			js_release(rt, sp[-2]);                              \
			js_release(rt, sp[-1]);                              \
		} else {                                                     \
			sf->cur_pc = pc;                                     \
			is_equal = js_branch_condition(ctx, sp, comparison); \
			if (is_equal < 0)                                    \
				goto exception;                              \
		}                                                            \
		sp[-2] = js_bool(is_equal != (is_negated));                  \
		sp--;                                                        \
		BREAK;                                                       \
	} while (0)

HANDLER(OP_eq)
{
	EQUALITY(OP_eq, false);
}

HANDLER(OP_neq)
{
	EQUALITY(OP_eq, true);
}

HANDLER(OP_strict_eq)
{
	EQUALITY(OP_strict_eq, false);
}

HANDLER(OP_strict_neq)
{
	EQUALITY(OP_strict_eq, true);
}

HANDLER(OP_switch)
{
	NEXT(2 + js_switch_distance(rt, b, pc + 2, sp[-1]));
}
