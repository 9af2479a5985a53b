/*
 * The methods of arrays and typed arrays that go through the elements one by one.
 *
 * A callback may change anything, so no step trusts what an earlier one saw. Each is instead cheap
 * for a dense array, and each method has a copy of the loop with only its own steps in it.
 */

static force_inline JSValue js_array_like(JSContext *ctx, JSValueConst value, bool is_typed,
					  int64_t *length)
{
	JSValue object;

	if (is_typed) {
		*length = js_typed_array_get_length_unsafe(ctx, value);
		return *length < 0 ? JS_EXCEPTION : js_dup(value);
	}
	if (likely(JS_IsArray(value) && js_is_int(JS_VALUE_GET_OBJ(value)->prop[0].u.value))) {
		*length = JS_VALUE_GET_INT(JS_VALUE_GET_OBJ(value)->prop[0].u.value);
		return js_dup(value);
	}
	*length = 0;
	object = JS_ToObject(ctx, value);
	if (JS_IsException(object) || !js_get_length64(ctx, length, object))
		return object;
	JS_FreeValue(ctx, object);
	return JS_EXCEPTION;
}

/* It polls, because a run of holes calls nothing else that does. */
static no_inline JSValue js_visit_other_element(JSContext *ctx, JSValueConst object, int64_t index,
						bool skips_holes)
{
	JSValue value;
	int is_present;

	if (js_poll_interrupts(ctx))
		return JS_EXCEPTION;
	if (!skips_holes)
		return JS_GetPropertyInt64(ctx, object, index);
	is_present = JS_TryGetPropertyInt64(ctx, object, index, &value);
	return is_present < 0 ? JS_EXCEPTION : is_present ? value : JS_UNINITIALIZED;
}

/* Sets *@value and returns 1; or 0 for a hole that is skipped, or -1 for an exception. */
static force_inline int js_visit_element(JSContext *ctx, JSValueConst object, int64_t index,
					 bool skips_holes, JSValue *value)
{
	const JSObject *p = JS_VALUE_GET_OBJ(object);

	if (likely(p->class_id == JS_CLASS_ARRAY && index < p->u.array.count)) {
		*value = js_dup(p->u.array.u.values[index]);
		return 1;
	}
	*value = js_visit_other_element(ctx, object, index, skips_holes);
	return JS_IsException(*value) ? -1 : !JS_IsUninitialized(*value);
}

static force_inline JSValue js_species_array(JSContext *ctx, JSValueConst array, int64_t length)
{
	if (likely(JS_IsArray(array) && length <= INT32_MAX &&
		   js_has_plain_species(ctx, JS_VALUE_GET_OBJ(array))))
		return length ? js_new_array_of_length(ctx, length) : JS_NewArray(ctx);
	return JS_ArraySpeciesCreate(ctx, array, js_int64(length));
}

static JSValue js_species_typed_array(JSContext *ctx, JSValueConst array, int64_t length)
{
	JSValueConst arguments[] = { array, js_int64(length) };

	return js_typed_array___speciesCreate(ctx, JS_UNDEFINED, 2, arguments, true);
}

/* What the method returns unless a callback decides otherwise. */
static force_inline JSValue js_start_visit(JSContext *ctx, JSValueConst object, int64_t length,
					   enum js_visit visit, bool is_typed)
{
	switch (visit) {
	case JS_VISIT_MAP:
		return is_typed ? js_species_typed_array(ctx, object, length) :
				  js_species_array(ctx, object, length);
	case JS_VISIT_FILTER:
		return is_typed ? JS_NewArray(ctx) : js_species_array(ctx, object, 0);
	case JS_VISIT_FOR_EACH:
		return JS_UNDEFINED;
	default:
		return js_bool(visit == JS_VISIT_EVERY);
	}
}

/* Returns 0 at the end, 1 if every() or some() has stopped before it, or -1 for an exception. */
static force_inline int js_visit_all(JSContext *ctx, JSValueConst object, int64_t length,
				     JSValueConst callback, JSValueConst receiver,
				     JSValueConst result, enum js_visit visit, bool is_typed)
{
	int64_t kept = 0;
	int status = 0;

	for (int64_t index = 0; index < length && !status; index++) {
		JSValue arguments[3], value, answer;

		status = js_visit_element(ctx, object, index, !is_typed, &value);
		if (unlikely(status <= 0))
			continue;
		arguments[0] = value;
		arguments[1] = js_int64(index);
		arguments[2] = object;
		answer = JS_Call(ctx, callback, receiver, 3, arguments);
		status = 0;
		if (unlikely(JS_IsException(answer)))
			status = -1;
		else if (visit == JS_VISIT_FOR_EACH)
			JS_FreeValue(ctx, answer);
		else if (visit == JS_VISIT_MAP && is_typed)
			status = JS_SetPropertyValue(ctx, result, js_int64(index), answer,
						     JS_PROP_THROW) < 0 ?
					 -1 :
					 0;
		else if (visit == JS_VISIT_MAP)
			status = js_define_element(ctx, result, index, answer);
		else if (visit != JS_VISIT_FILTER)
			status = js_take_truth(ctx, ctx->rt, answer) == (visit == JS_VISIT_SOME);
		else if (js_take_truth(ctx, ctx->rt, answer))
			status = js_define_element(ctx, result, kept++, js_dup(value));
		JS_FreeValue(ctx, value);
	}
	return status;
}

static force_inline JSValue js_visit(JSContext *ctx, JSValueConst this_val, int argc,
				     JSValueConst *argv, enum js_visit visit, bool is_typed)
{
	int64_t length;
	JSValue object = js_array_like(ctx, this_val, is_typed, &length), result = JS_EXCEPTION;
	int status;

	if (!JS_IsException(object) && !check_function(ctx, argv[0]))
		result = js_start_visit(ctx, object, length, visit, is_typed);
	if (!JS_IsException(result)) {
		status = js_visit_all(ctx, object, length, argv[0],
				      argc > 1 ? argv[1] : JS_UNDEFINED, result, visit, is_typed);
		if (status) {
			JS_FreeValue(ctx, result);
			result = status < 0 ? JS_EXCEPTION : js_bool(visit == JS_VISIT_SOME);
		}
	}
	JS_FreeValue(ctx, object);
	return result;
}

#define VISITING_METHOD(name, visit)                                                             \
	static JSValue name(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv) \
	{                                                                                        \
		return js_visit(ctx, this_val, argc, argv, visit, false);                        \
	}

VISITING_METHOD(js_array_every, JS_VISIT_EVERY)
VISITING_METHOD(js_array_some, JS_VISIT_SOME)
VISITING_METHOD(js_array_forEach, JS_VISIT_FOR_EACH)
VISITING_METHOD(js_array_map, JS_VISIT_MAP)
VISITING_METHOD(js_array_filter, JS_VISIT_FILTER)

static JSValue js_typed_array_visit(JSContext *ctx, JSValueConst this_val, int argc,
				    JSValueConst *argv, int visit)
{
	JSValue kept = js_visit(ctx, this_val, argc, argv, visit, true), result;

	if (visit != JS_VISIT_FILTER || JS_IsException(kept))
		return kept;
	result = js_species_typed_array(ctx, this_val, JS_VALUE_GET_OBJ(kept)->u.array.count);
	if (!JS_IsException(result) &&
	    JS_IsException(js_typed_array_set_internal(ctx, result, kept, JS_UNDEFINED)))
		set_value(ctx, &result, JS_EXCEPTION);
	JS_FreeValue(ctx, kept);
	return result;
}

static JSValue js_array_reduce(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			       int magic)
{
	bool is_typed = magic & JS_REDUCE_TYPED;
	int64_t left, step = magic & JS_REDUCE_RIGHT ? -1 : 1;
	JSValue object = js_array_like(ctx, this_val, is_typed, &left), total = JS_EXCEPTION;

	if (!JS_IsException(object) && !check_function(ctx, argv[0]))
		total = argc > 1 ? js_dup(argv[1]) : JS_UNINITIALIZED;
	for (int64_t at = step < 0 ? left - 1 : 0; left > 0 && !JS_IsException(total);
	     left--, at += step) {
		JSValue arguments[] = { total, JS_UNDEFINED, js_int64(at), object };
		int is_present = js_visit_element(ctx, object, at, !is_typed, &arguments[1]);

		if (unlikely(!is_present))
			continue;
		if (unlikely(is_present < 0 || JS_IsUninitialized(total))) {
			set_value(ctx, &total, arguments[1]);
			continue;
		}
		total = JS_Call(ctx, argv[0], JS_UNDEFINED, 4, arguments);
		JS_FreeValue(ctx, arguments[0]);
		JS_FreeValue(ctx, arguments[1]);
	}
	JS_FreeValue(ctx, object);
	return JS_IsUninitialized(total) ? JS_ThrowTypeError(ctx, "empty array") : total;
}

static JSValue js_array_find(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv,
			     int mode)
{
	bool gives_index = mode == ArrayFindIndex || mode == ArrayFindLastIndex;
	int64_t left, step = mode == ArrayFindLast || mode == ArrayFindLastIndex ? -1 : 1;
	JSValue object = js_array_like(ctx, this_val, false, &left), result = JS_EXCEPTION;
	JSValueConst receiver = argc > 1 ? argv[1] : JS_UNDEFINED;

	if (JS_IsException(object) || check_function(ctx, argv[0]))
		goto done;
	for (int64_t at = step < 0 ? left - 1 : 0; left > 0; left--, at += step) {
		JSValue arguments[] = { JS_UNDEFINED, js_int64(at), object }, answer;

		if (js_visit_element(ctx, object, at, false, &arguments[0]) < 0)
			goto done;
		answer = JS_Call(ctx, argv[0], receiver, 3, arguments);
		if (!JS_IsException(answer) && js_take_truth(ctx, ctx->rt, answer))
			result = js_dup(arguments[gives_index]);
		JS_FreeValue(ctx, arguments[0]);
		if (JS_IsException(answer) || !JS_IsException(result))
			goto done;
	}
	result = gives_index ? js_int32(-1) : JS_UNDEFINED;
done:
	JS_FreeValue(ctx, object);
	return result;
}

struct js_flat {
	JSValue result;
	int64_t count;
};

static int js_flatten_nested(JSContext *ctx, struct js_flat *flat, JSValueConst array, int depth);

/* FlattenIntoArray(). @map is NULL, or the callback and its receiver. */
static force_inline int js_flatten_into(JSContext *ctx, struct js_flat *flat, JSValueConst source,
					int64_t length, int depth, const JSValueConst *map)
{
	for (int64_t index = 0; index < length; index++) {
		JSValue value;
		int status = js_visit_element(ctx, source, index, true, &value);

		if (!status)
			continue;
		if (map && status > 0) {
			JSValue arguments[] = { value, js_int64(index), source };

			value = JS_Call(ctx, map[0], map[1], 3, arguments);
			JS_FreeValue(ctx, arguments[0]);
		}
		if (JS_IsException(value))
			return -1;
		status = depth > 0 ? js_is_array(ctx, value) : 0;
		if (status) {
			if (status > 0)
				status = js_flatten_nested(ctx, flat, value, depth - 1);
			JS_FreeValue(ctx, value);
		} else {
			/* No script lives long enough to take the count to 2 ** 53. */
			status = js_define_element(ctx, flat->result, flat->count++, value);
		}
		if (status)
			return -1;
	}
	return 0;
}

static no_inline int js_flatten_nested(JSContext *ctx, struct js_flat *flat, JSValueConst array,
				       int depth)
{
	int64_t length;

	if (js_check_stack_overflow(ctx->rt, 0)) {
		JS_ThrowStackOverflow(ctx);
		return -1;
	}
	if (js_poll_interrupts(ctx) || js_get_length64(ctx, &length, array))
		return -1;
	return js_flatten_into(ctx, flat, array, length, depth, NULL);
}

static force_inline JSValue js_flatten_array(JSContext *ctx, JSValueConst this_val,
					     JSValueConst depth_value, const JSValueConst *map)
{
	struct js_flat flat = { .result = JS_EXCEPTION };
	int64_t length;
	JSValue object = js_array_like(ctx, this_val, false, &length);
	int depth = 1;

	if (!JS_IsException(object) && !(map && check_function(ctx, map[0])) &&
	    (JS_IsUndefined(depth_value) || !JS_ToInt32Sat(ctx, &depth, depth_value)))
		flat.result = js_species_array(ctx, object, 0);
	if (!JS_IsException(flat.result) && js_flatten_into(ctx, &flat, object, length, depth, map))
		set_value(ctx, &flat.result, JS_EXCEPTION);
	JS_FreeValue(ctx, object);
	return flat.result;
}

static no_inline JSValue js_flatten_any(JSContext *ctx, JSValueConst this_val, JSValueConst depth)
{
	return js_flatten_array(ctx, this_val, depth, NULL);
}

/* `[value].flat()` is a common way to accept one value or many, and then nothing is nested. */
static JSValue js_array_flat(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
	JSObject *p = argc ? NULL : js_packed_array(this_val);

	for (uint32_t i = 0; p && i < p->u.array.count; i++) {
		const JSObject *element = object_or_null(p->u.array.u.values[i]);

		if (element &&
		    (element->class_id == JS_CLASS_ARRAY || element->class_id == JS_CLASS_PROXY))
			p = NULL;
	}
	if (!p || !js_has_plain_species(ctx, p))
		return js_flatten_any(ctx, this_val, argc ? argv[0] : JS_UNDEFINED);
	return js_create_array(ctx, p->u.array.count, p->u.array.u.values);
}

static JSValue js_array_flatMap(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
	JSValueConst map[] = { argv[0], argc > 1 ? argv[1] : JS_UNDEFINED };

	return js_flatten_array(ctx, this_val, JS_UNDEFINED, map);
}
