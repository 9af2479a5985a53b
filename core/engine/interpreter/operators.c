/* The usual cases of the language's operators, to be inlined into the interpreter. */

js_operator bool js_truth_of(JSContext *ctx, JSValueConst value)
{
	if (js_is_small(value))
		return JS_VALUE_GET_INT(value);
	if (likely(JS_IsObject(value)))
		return !JS_VALUE_GET_OBJ(value)->is_HTMLDDA;
	if (likely(JS_VALUE_GET_TAG(value) == JS_TAG_STRING))
		return JS_VALUE_GET_STRING(value)->len;
	return JS_ToBool(ctx, value);
}

js_operator bool js_take_truth(JSContext *ctx, JSRuntime *rt, JSValue value)
{
	bool truth;

	if (likely(js_is_small(value)))
		return JS_VALUE_GET_INT(value);
	truth = js_truth_of(ctx, value);
	js_release(rt, value);
	return truth;
}

js_operator int js_kind_of(JSRuntime *rt, JSValueConst value)
{
	static const uint16_t kinds[JS_TAG_FLOAT64 - JS_TAG_FIRST] = {
		[JS_TAG_BIG_INT - JS_TAG_FIRST] = JS_KIND_BIGINT,
		[JS_TAG_SHORT_BIG_INT - JS_TAG_FIRST] = JS_KIND_BIGINT,
		[JS_TAG_SYMBOL - JS_TAG_FIRST] = JS_KIND_SYMBOL,
		[JS_TAG_STRING - JS_TAG_FIRST] = JS_KIND_STRING,
		[JS_TAG_STRING_ROPE - JS_TAG_FIRST] = JS_KIND_STRING,
		[JS_TAG_INT - JS_TAG_FIRST] = JS_KIND_NUMBER,
		[JS_TAG_BOOL - JS_TAG_FIRST] = JS_KIND_BOOLEAN,
		[JS_TAG_NULL - JS_TAG_FIRST] = JS_KIND_NULL,
		[JS_TAG_UNDEFINED - JS_TAG_FIRST] = JS_KIND_UNDEFINED,
	};
	uint16_t index = JS_VALUE_GET_TAG(value) - JS_TAG_FIRST;
	const JSObject *p;

	if (!JS_IsObject(value))
		return likely(index < countof(kinds)) ? kinds[index] : JS_KIND_NUMBER;
	p = JS_VALUE_GET_OBJ(value);
	if (unlikely(p->is_HTMLDDA))
		return JS_KIND_DOCUMENT_ALL;
	if (p->class_id <= JS_CLASS_ARRAY)
		return JS_KIND_OBJECT;
	if (p->class_id == JS_CLASS_BYTECODE_FUNCTION)
		return JS_KIND_FUNCTION;
	if (unlikely(p->class_id == JS_CLASS_PROXY))
		return p->u.proxy_data->is_func ? JS_KIND_FUNCTION : JS_KIND_OBJECT;
	return rt->class_array[p->class_id].call ? JS_KIND_FUNCTION : JS_KIND_OBJECT;
}

/* Whether no value with other bits is strictly equal to it. */
js_operator bool js_has_one_form(JSValueConst value)
{
	return JS_IsObject(value) || (js_is_small(value) && !js_is_int(value)) ||
	       JS_IsSymbol(value);
}

js_operator int js_quick_equal(JSValueConst left, JSValueConst right, int comparison)
{
	if (JS_VALUE_IS_SAME(left, right))
		return !JS_VALUE_IS_NAN(left);
	if (JS_VALUE_IS_BOTH_INT(left, right))
		return false;
	if (JS_VALUE_GET_TAG(left) == JS_TAG_STRING && JS_VALUE_GET_TAG(right) == JS_TAG_STRING)
		return js_string_eq(JS_VALUE_GET_STRING(left), JS_VALUE_GET_STRING(right));
	if (comparison == OP_strict_eq && (js_has_one_form(right) || js_has_one_form(left)))
		return false;
	return -1;
}

js_operator int js_quick_equal_atom(JSRuntime *rt, JSValueConst value, JSAtom atom, int comparison)
{
	if (likely(JS_VALUE_GET_TAG(value) == JS_TAG_STRING))
		return js_string_eq(JS_VALUE_GET_STRING(value), rt->atom_array[atom]);
	return comparison == OP_strict_eq && !tag_is_string(JS_VALUE_GET_TAG(value)) ? false : -1;
}

static no_inline int js_branch_condition(JSContext *ctx, JSValue *sp, int comparison)
{
	if (comparison == OP_strict_eq ? js_strict_eq_slow(ctx, sp, false) :
	    comparison == OP_eq	       ? js_eq_slow(ctx, sp, false) :
					 js_relational_slow(ctx, sp, comparison))
		return -1;
	return JS_VALUE_GET_BOOL(sp[-2]) != (comparison == OP_gte || comparison == OP_lte);
}

js_operator bool js_add_ints(JSValueConst left, JSValueConst right, JSValue *sum)
{
	int64_t bits;

	if (unlikely(!JS_VALUE_IS_BOTH_INT(left, right)) ||
	    unlikely(__builtin_add_overflow(js_int_order(left), js_int_order(right), &bits)))
		return false;
	sum->bits = bits;
	return true;
}

js_operator bool js_subtract_ints(JSValueConst left, JSValueConst right, JSValue *difference)
{
	int64_t bits;

	if (unlikely(!JS_VALUE_IS_BOTH_INT(left, right)) ||
	    unlikely(__builtin_sub_overflow(js_int_order(left), js_int_order(right), &bits)))
		return false;
	difference->bits = bits;
	return true;
}

js_operator bool js_is_append(JSValueConst left, JSValueConst right)
{
	return tag_is_string(JS_VALUE_GET_TAG(left)) && !JS_IsObject(right);
}

static no_inline JSValue js_remainder(double left, double right)
{
	/* fmod() takes a step for each bit of the quotient, and hashes divide whole numbers. */
	if (left > 0 && left < 0x1p63 && right >= 1 && right < 0x1p63 && left == (int64_t)left &&
	    right == (int64_t)right)
		return js_int64((int64_t)left % (int64_t)right);
	return js_number(fmod(left, right));
}

js_operator bool js_quick_double(JSValueConst value, double *number)
{
	if (JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(value)))
		*number = JS_VALUE_GET_FLOAT64(value);
	else if (js_is_int(value))
		*number = JS_VALUE_GET_INT(value);
	else
		return false;
	return true;
}

/* ToInt32 of a number that a 64-bit integer can hold. */
js_operator bool js_quick_int32(JSValueConst value, int32_t *number)
{
	if (likely(js_is_int(value)))
		*number = JS_VALUE_GET_INT(value);
	else if (JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(value)) &&
		 fabs(JS_VALUE_GET_FLOAT64(value)) < 0x1p63)
		*number = (int64_t)JS_VALUE_GET_FLOAT64(value);
	else
		return false;
	return true;
}
