/*
 * The interpreter's handlers for slots and for the fused opcodes of opcodes.h. An offset in a handler
 * counts the bytes of the instructions before: 2 for get_slot, 3 for push_i16, 5 for an atom.
 */

HANDLER(OP_get_slot)
{
	*sp++ = js_dup(SLOT(0));
	NEXT(1);
}

HANDLER(OP_put_slot)
{
	js_replace(rt, &SLOT(0), *--sp);
	NEXT(1);
}

HANDLER(OP_set_slot)
{
	js_replace(rt, &SLOT(0), js_dup(sp[-1]));
	NEXT(1);
}

HANDLER(OP_push_i16)
{
	*sp++ = js_int32(INT16(0));
	NEXT(2);
}

/* Moving values. */

HANDLER(OP_slot_slot)
{
	sp[0] = js_dup(SLOT(0));
	sp[1] = js_dup(SLOT(2));
	sp += 2;
	NEXT(3);
}

HANDLER(OP_ref_slot)
{
	sp[0] = js_dup(CAPTURED(0));
	sp[1] = js_dup(SLOT(3));
	sp += 2;
	NEXT(4);
}

HANDLER(OP_slot_put)
{
	js_replace(rt, &SLOT(2), js_dup(SLOT(0)));
	NEXT(3);
}

HANDLER(OP_int_put)
{
	js_replace(rt, &SLOT(3), js_int32(INT16(0)));
	NEXT(4);
}

HANDLER(OP_slot_return)
{
	ret_val = js_dup(SLOT(0));
	goto done;
}

/* Tests of one value. */

HANDLER(OP_slot_if_true)
{
	JUMP_IF(js_truth_of(ctx, SLOT(0)), 2, 4);
}

HANDLER(OP_slot_if_false)
{
	JUMP_IF(!js_truth_of(ctx, SLOT(0)), 2, 4);
}

HANDLER(OP_slot_if_tag)
{
	BRANCH(JS_VALUE_GET_TAG(SLOT(0)) == TEST_OF(2), 2);
}

HANDLER(OP_slot_if_type)
{
	JUMP_IF(js_kind_of(rt, SLOT(0)) & get_u16(pc + 6), 2, 6);
}

HANDLER(OP_dup_if_type)
{
	JUMP_IF(js_kind_of(rt, sp[-1]) & get_u16(pc + 5), 1, 6);
}

HANDLER(OP_or_else)
{
	if (js_truth_of(ctx, sp[-1]))
		JUMP(1);
	js_release(rt, *--sp);
	NEXT(6);
}

HANDLER(OP_and_then)
{
	if (!js_truth_of(ctx, sp[-1]))
		JUMP(1);
	js_release(rt, *--sp);
	NEXT(6);
}

/* Comparisons of integers. @taken is how many of the operands are on the stack. */

#define IF_INTS(left, holds, right, taken, at, otherwise)                   \
	do {                                                                \
		JSValue first = (left), second = (right);                   \
                                                                            \
		if (unlikely(!JS_VALUE_IS_BOTH_INT(first, second)))         \
			goto otherwise;                                     \
		sp -= (taken);                                              \
		BRANCH(js_int_order(first) holds js_int_order(second), at); \
	} while (0)

#define IF_INT_AND_CONSTANT(left, holds, constant, taken, at, otherwise) \
	do {                                                             \
		JSValue first = (left);                                  \
                                                                         \
		if (unlikely(!js_is_int(first)))                         \
			goto otherwise;                                  \
		sp -= (taken);                                           \
		BRANCH(JS_VALUE_GET_INT(first) holds(constant), at);     \
	} while (0)

HANDLER(OP_slot_if_less)
{
	IF_INTS(sp[-1], <, SLOT(0), 1, 2, case_OP_get_slot);
}

HANDLER(OP_slot_if_greater)
{
	IF_INTS(sp[-1], >, SLOT(0), 1, 2, case_OP_get_slot);
}

HANDLER(OP_slot_slot_if_less)
{
	IF_INTS(SLOT(0), <, SLOT(2), 0, 4, case_OP_slot_slot);
}

HANDLER(OP_slot_slot_if_greater)
{
	IF_INTS(SLOT(0), >, SLOT(2), 0, 4, case_OP_slot_slot);
}

HANDLER(OP_int_if_less)
{
	IF_INT_AND_CONSTANT(sp[-1], <, INT16(0), 1, 3, case_OP_push_i16);
}

HANDLER(OP_int_if_greater)
{
	IF_INT_AND_CONSTANT(sp[-1], >, INT16(0), 1, 3, case_OP_push_i16);
}

HANDLER(OP_int_if_same)
{
	IF_INT_AND_CONSTANT(sp[-1], ==, INT16(0), 1, 3, case_OP_push_i16);
}

HANDLER(OP_slot_int_if_less)
{
	IF_INT_AND_CONSTANT(SLOT(0), <, INT16(2), 0, 5, case_OP_get_slot);
}

HANDLER(OP_slot_int_if_greater)
{
	IF_INT_AND_CONSTANT(SLOT(0), >, INT16(2), 0, 5, case_OP_get_slot);
}

HANDLER(OP_slot_int_if_same)
{
	IF_INT_AND_CONSTANT(SLOT(0), ==, INT16(2), 0, 5, case_OP_get_slot);
}

HANDLER(OP_dup_int_if_same)
{
	IF_INT_AND_CONSTANT(sp[-1], ==, INT16(1), 0, 4, case_OP_dup);
}

/* Equality of any values. */

#define IF_EQUAL(test, taken, at, otherwise)   \
	do {                                   \
		int is_equal = (test);         \
                                               \
		if (unlikely(is_equal < 0))    \
			goto otherwise;        \
		if (taken)                     \
			js_release(rt, *--sp); \
		BRANCH(is_equal, at);          \
	} while (0)

HANDLER(OP_slot_if_same)
{
	IF_EQUAL(js_quick_equal(sp[-1], SLOT(0), TEST_OF(2)), 1, 2, case_OP_get_slot);
}

HANDLER(OP_slot_slot_if_same)
{
	IF_EQUAL(js_quick_equal(SLOT(0), SLOT(2), TEST_OF(4)), 0, 4, case_OP_slot_slot);
}

HANDLER(OP_atom_if_same)
{
	IF_EQUAL(js_quick_equal_atom(rt, sp[-1], js_operand_atom(b, pc), TEST_OF(5)), 1, 5,
		 case_OP_push_atom_value);
}

HANDLER(OP_slot_atom_if_same)
{
	IF_EQUAL(js_quick_equal_atom(rt, SLOT(0), js_operand_atom(b, pc + 2), TEST_OF(7)), 0, 7,
		 case_OP_get_slot);
}

HANDLER(OP_dup_atom_if_same)
{
	IF_EQUAL(js_quick_equal_atom(rt, sp[-1], js_operand_atom(b, pc + 1), TEST_OF(6)), 0, 6,
		 case_OP_dup);
}

/* Arithmetic. */

HANDLER(OP_slot_add)
{
	if (unlikely(!js_add_ints(sp[-1], SLOT(0), &sp[-1])))
		goto case_OP_get_slot;
	NEXT(2);
}

HANDLER(OP_int_add)
{
	if (unlikely(!js_add_ints(sp[-1], js_int32(INT16(0)), &sp[-1])))
		goto case_OP_push_i16;
	NEXT(3);
}

HANDLER(OP_int_sub)
{
	if (unlikely(!js_subtract_ints(sp[-1], js_int32(INT16(0)), &sp[-1])))
		goto case_OP_push_i16;
	NEXT(3);
}

#define WITH_CONSTANT_BITS(result)                            \
	do {                                                  \
		int32_t left, right = INT16(0);               \
                                                              \
		if (unlikely(!js_quick_int32(sp[-1], &left))) \
			goto case_OP_push_i16;                \
		sp[-1] = (result);                            \
		NEXT(3);                                      \
	} while (0)

HANDLER(OP_int_and)
{
	WITH_CONSTANT_BITS(js_int32(left & right));
}

HANDLER(OP_int_shl)
{
	WITH_CONSTANT_BITS(js_int32((uint32_t)left << (right & 31)));
}

HANDLER(OP_int_shr)
{
	WITH_CONSTANT_BITS(js_uint32((uint32_t)left >> (right & 31)));
}

HANDLER(OP_add_put)
{
	JSValue sum;

	if (js_add_ints(sp[-2], sp[-1], &sum)) {
		sp -= 2;
		js_replace(rt, &SLOT(1), sum);
		NEXT(2);
	}
	if (!JS_VALUE_IS_SAME(sp[-2], SLOT(1)) || !js_is_append(sp[-2], sp[-1]))
		goto case_OP_add;

	/* Without the stack's reference, the variable's string may grow in place. */
	sp -= 2;
	JS_REF_COUNT(JS_VALUE_GET_PTR(sp[0]))--;
	sf->cur_pc = pc;
	if (unlikely(js_append(ctx, &SLOT(1), sp[1])))
		goto exception;
	NEXT(2);
}

#define STEP_SLOT(step, keeps_old)                                     \
	do {                                                           \
		JSValue old = SLOT(0), new;                            \
                                                                       \
		if (unlikely(!js_add_ints(old, js_int32(step), &new))) \
			goto case_OP_get_slot;                         \
		if (keeps_old)                                         \
			*sp++ = old;                                   \
		js_replace(rt, &SLOT(3), new);                         \
		NEXT(4);                                               \
	} while (0)

HANDLER(OP_slot_inc_put)
{
	STEP_SLOT(1, false);
}

HANDLER(OP_slot_dec_put)
{
	STEP_SLOT(-1, false);
}

HANDLER(OP_slot_post_inc_put)
{
	STEP_SLOT(1, true);
}

/* Properties and elements. */

#define GET_FIELD(object, end, otherwise)                                               \
	do {                                                                            \
		JSProperty *property = js_cached_field(js_site(b, pc + (end)), object); \
                                                                                        \
		if (unlikely(!property))                                                \
			goto otherwise;                                                 \
		*sp++ = js_dup(property->u.value);                                      \
		NEXT(end);                                                              \
	} while (0)

#define GET_METHOD(object, end, otherwise)                                                      \
	do {                                                                                    \
		JSValue receiver = (object);                                                    \
		JSProperty *property = js_cached_method(ctx, js_site(b, pc + (end)), receiver); \
                                                                                                \
		if (unlikely(!property))                                                        \
			goto otherwise;                                                         \
		sp[0] = js_dup(receiver);                                                       \
		sp[1] = js_dup(property->u.value);                                              \
		sp += 2;                                                                        \
		NEXT(end);                                                                      \
	} while (0)

HANDLER(OP_slot_field)
{
	GET_FIELD(SLOT(0), 8, case_OP_get_slot);
}

HANDLER(OP_slot_method)
{
	GET_METHOD(SLOT(0), 8, case_OP_get_slot);
}

HANDLER(OP_ref_field)
{
	GET_FIELD(CAPTURED(0), 9, case_OP_get_var_ref);
}

HANDLER(OP_ref_method)
{
	GET_METHOD(CAPTURED(0), 9, case_OP_get_var_ref);
}

HANDLER(OP_call_char_code)
{
	JSString *string = js_flat_or_null(sp[-3]);
	JSValue method = sp[-2], index = sp[-1];

	if (unlikely(!string || !js_is_int(index) ||
		     (uint32_t)JS_VALUE_GET_INT(index) >= (uint32_t)string->len ||
		     !JS_IsObject(method) ||
		     JS_VALUE_GET_OBJ(method)->class_id != JS_CLASS_C_FUNCTION ||
		     JS_VALUE_GET_OBJ(method)->u.cfunc.entry != JS_C_CHAR_CODE_AT))
		goto case_OP_call_method;
	sp -= 2;
	js_replace(rt, &sp[-1], js_int32(string_get(string, JS_VALUE_GET_INT(index))));
	js_release(rt, method);
	NEXT(2);
}

HANDLER(OP_slot_field_field)
{
	JSProperty *first = js_cached_field(js_site(b, pc + 8), SLOT(0));

	if (unlikely(!first))
		goto case_OP_get_slot;
	GET_FIELD(first->u.value, 15, second_field_missed);
second_field_missed:
	*sp++ = js_dup(first->u.value);
	NEXT(8);
}

HANDLER(OP_slot_slot_put_field)
{
	JSValue value = js_dup(SLOT(2));

	if (likely(js_cached_put(rt, js_site(b, pc + 10), SLOT(0), value)))
		NEXT(10);
	sp[0] = js_dup(SLOT(0));
	sp[1] = value;
	sp += 2;
	NEXT(3);
}

HANDLER(OP_slot_length)
{
	if (unlikely(!js_cached_length(js_site(b, pc + 4), SLOT(0), sp)))
		goto case_OP_get_slot;
	sp++;
	NEXT(4);
}

HANDLER(OP_slot_element)
{
	JSValue element;

	if (unlikely(!js_quick_element(ctx, sp[-1], SLOT(0), &element)))
		goto case_OP_get_slot;
	js_replace(rt, &sp[-1], element);
	NEXT(2);
}

HANDLER(OP_slot_slot_element)
{
	if (unlikely(!js_quick_element(ctx, SLOT(0), SLOT(2), sp)))
		goto case_OP_slot_slot;
	sp++;
	NEXT(4);
}

/* The end of a turn of for-of, which jumps back with the next value. */
HANDLER(OP_next_if_false)
{
	if (pc[0] || !js_quick_next(sp - 3, sp))
		goto case_OP_for_of_next;
	sp++;
	JUMP(2);
}
