/* The interpreter's handlers for arithmetic and for operations on bits. */

#define FINISH_BINARY(result)      \
	do {                       \
		sp[-2] = (result); \
		sp--;              \
		BREAK;             \
	} while (0)

#define TRY_DOUBLES(result)                                                            \
	do {                                                                           \
		double left, right;                                                    \
                                                                                       \
		if (js_quick_double(sp[-2], &left) && js_quick_double(sp[-1], &right)) \
			FINISH_BINARY(result);                                         \
	} while (0)

/* @call replaces the operands by the result, which leaves the stack @growth values higher. */
#define FINISH_SLOWLY(call, growth)     \
	do {                            \
		sf->cur_pc = pc;        \
		if (unlikely(call))     \
			goto exception; \
		sp += (growth);         \
		BREAK;                  \
	} while (0)

HANDLER(OP_add)
{
	if (likely(js_add_ints(sp[-2], sp[-1], &sp[-2]))) {
		sp--;
		NEXT(0);
	}
	TRY_DOUBLES(js_float64(left + right));
	if (js_is_append(sp[-2], sp[-1])) {
		sp--;
		FINISH_SLOWLY(js_append(ctx, &sp[-1], sp[0]), 0);
	}
	FINISH_SLOWLY(js_add_slow(ctx, sp), -1);
}

HANDLER(OP_sub)
{
	if (likely(js_subtract_ints(sp[-2], sp[-1], &sp[-2]))) {
		sp--;
		NEXT(0);
	}
	TRY_DOUBLES(js_float64(left - right));
	FINISH_SLOWLY(js_binary_arith_slow(ctx, sp, OP_sub), -1);
}

HANDLER(OP_mul)
{
	if (likely(JS_VALUE_IS_BOTH_INT(sp[-2], sp[-1]))) {
		int32_t left = JS_VALUE_GET_INT(sp[-2]), right = JS_VALUE_GET_INT(sp[-1]), product;

		/* Zero times a negative number is -0. */
		if (likely(!__builtin_mul_overflow(left, right, &product) &&
			   (product || (left | right) >= 0)))
			FINISH_BINARY(js_int32(product));
	}
	TRY_DOUBLES(js_float64(left * right));
	FINISH_SLOWLY(js_binary_arith_slow(ctx, sp, OP_mul), -1);
}

HANDLER(OP_div)
{
	TRY_DOUBLES(js_number(left / right));
	FINISH_SLOWLY(js_binary_arith_slow(ctx, sp, OP_div), -1);
}

HANDLER(OP_mod)
{
	if (likely(JS_VALUE_IS_BOTH_INT(sp[-2], sp[-1]) && JS_VALUE_GET_INT(sp[-2]) >= 0 &&
		   JS_VALUE_GET_INT(sp[-1]) > 0))
		FINISH_BINARY(js_int32(JS_VALUE_GET_INT(sp[-2]) % JS_VALUE_GET_INT(sp[-1])));
	TRY_DOUBLES(js_remainder(left, right));
	FINISH_SLOWLY(js_binary_arith_slow(ctx, sp, OP_mod), -1);
}

HANDLER(OP_pow)
{
	FINISH_SLOWLY(js_binary_arith_slow(ctx, sp, OP_pow), -1);
}

HANDLER(OP_plus)
{
	if (likely(JS_IsNumber(sp[-1])))
		NEXT(0);
	FINISH_SLOWLY(js_unary_arith_slow(ctx, sp, OP_plus), 0);
}

HANDLER(OP_neg)
{
	double number;

	if (js_is_int(sp[-1]) && JS_VALUE_GET_INT(sp[-1]) &&
	    js_subtract_ints(js_int32(0), sp[-1], &sp[-1]))
		NEXT(0);
	if (!js_quick_double(sp[-1], &number))
		FINISH_SLOWLY(js_unary_arith_slow(ctx, sp, OP_neg), 0);
	sp[-1] = js_float64(-number);
	BREAK;
}

HANDLER(OP_inc)
{
	if (likely(js_add_ints(sp[-1], js_int32(1), &sp[-1])))
		NEXT(0);
	FINISH_SLOWLY(js_unary_arith_slow(ctx, sp, OP_inc), 0);
}

HANDLER(OP_dec)
{
	if (likely(js_add_ints(sp[-1], js_int32(-1), &sp[-1])))
		NEXT(0);
	FINISH_SLOWLY(js_unary_arith_slow(ctx, sp, OP_dec), 0);
}

HANDLER(OP_post_inc)
{
	if (unlikely(!js_add_ints(sp[-1], js_int32(1), &sp[0])))
		FINISH_SLOWLY(js_post_inc_slow(ctx, sp, OP_post_inc), 1);
	sp++;
	BREAK;
}

HANDLER(OP_post_dec)
{
	if (unlikely(!js_add_ints(sp[-1], js_int32(-1), &sp[0])))
		FINISH_SLOWLY(js_post_inc_slow(ctx, sp, OP_post_dec), 1);
	sp++;
	BREAK;
}

HANDLER(OP_not)
{
	int32_t bits;

	if (unlikely(!js_quick_int32(sp[-1], &bits)))
		FINISH_SLOWLY(js_not_slow(ctx, sp), 0);
	sp[-1] = js_int32(~bits);
	BREAK;
}

#define BITWISE(result, call)                                                                \
	do {                                                                                 \
		int32_t left, right;                                                         \
                                                                                             \
		if (likely(js_quick_int32(sp[-2], &left) && js_quick_int32(sp[-1], &right))) \
			FINISH_BINARY(result);                                               \
		FINISH_SLOWLY(call, -1);                                                     \
	} while (0)

HANDLER(OP_and)
{
	BITWISE(js_int32(left & right), js_binary_logic_slow(ctx, sp, OP_and));
}

HANDLER(OP_or)
{
	BITWISE(js_int32(left | right), js_binary_logic_slow(ctx, sp, OP_or));
}

HANDLER(OP_xor)
{
	BITWISE(js_int32(left ^ right), js_binary_logic_slow(ctx, sp, OP_xor));
}

HANDLER(OP_shl)
{
	BITWISE(js_int32((uint32_t)left << (right & 31)), js_binary_logic_slow(ctx, sp, OP_shl));
}

HANDLER(OP_sar)
{
	BITWISE(js_int32(left >> (right & 31)), js_binary_logic_slow(ctx, sp, OP_sar));
}

HANDLER(OP_shr)
{
	BITWISE(js_uint32((uint32_t)left >> (right & 31)), js_shr_slow(ctx, sp));
}
