/* The steps of Array.from(), with a short way for an untouched array. */

struct js_array_from {
	JSValueConst constructor, map, map_this;
	JSValue result;
	int64_t count;
};

static int js_from_create(JSContext *ctx, struct js_array_from *from, int argc, JSValueConst length)
{
	if (!JS_VALUE_IS_SAME(from->constructor, ctx->array_ctor) &&
	    JS_IsConstructor(ctx, from->constructor))
		from->result = JS_CallConstructor(ctx, from->constructor, argc, &length);
	else
		from->result = js_array_constructor(ctx, JS_UNDEFINED, 1, &length);
	return JS_IsException(from->result) ? -1 : 0;
}

static inline int js_from_add(JSContext *ctx, void *taker, JSValue value)
{
	struct js_array_from *from = taker;

	if (!JS_IsUndefined(from->map)) {
		JSValueConst arguments[] = { value, js_int64(from->count) };

		value = JS_Call(ctx, from->map, from->map_this, 2, arguments);
		JS_FreeValue(ctx, arguments[0]);
		if (JS_IsException(value))
			return -1;
	}
	return js_define_element(ctx, from->result, from->count++, value);
}

static int js_from_iterable(JSContext *ctx, struct js_array_from *from, JSValueConst items,
			    JSValueConst method)
{
	JSValue record[2];
	int result;

	if (check_function(ctx, method) || js_from_create(ctx, from, 0, js_int32(0)))
		return -1;
	if (JS_VALUE_IS_SAME(method, ctx->array_proto_values) && js_iterates_plainly(ctx, items)) {
		record[0] = js_dup(items);
		record[1] = JS_ARRAY_CURSOR(0);
	} else {
		record[0] = JS_GetIterator2(ctx, items, method);
		if (JS_IsException(record[0]))
			return -1;
		record[1] = JS_GetProperty(ctx, record[0], JS_ATOM_next);
	}
	result = JS_IsException(record[1]) ? -1 : js_drain_record(ctx, record, js_from_add, from);
	JS_FreeValue(ctx, record[0]);
	JS_FreeValue(ctx, record[1]);
	return result;
}

static int js_from_array_like(JSContext *ctx, struct js_array_from *from, JSValueConst items)
{
	JSValue object = JS_ToObject(ctx, items);
	int64_t length;
	int result;

	if (JS_IsException(object))
		return -1;
	result = js_get_length64(ctx, &length, object) ?:
			 js_from_create(ctx, from, 1, js_int64(length));
	while (!result && from->count < length) {
		JSValue value = js_poll_interrupts(ctx) ?
					JS_EXCEPTION :
					JS_GetPropertyInt64(ctx, object, from->count);

		result = JS_IsException(value) ? -1 : js_from_add(ctx, from, value);
	}
	JS_FreeValue(ctx, object);
	return result;
}

static JSValue js_array_from(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
	struct js_array_from from = {
		.constructor = this_val,
		.map = argc > 1 ? argv[1] : JS_UNDEFINED,
		.map_this = argc > 2 ? argv[2] : JS_UNDEFINED,
		.result = JS_UNDEFINED,
	};
	JSValue method;
	int result;

	if (!JS_IsUndefined(from.map) && check_function(ctx, from.map))
		return JS_EXCEPTION;
	method = JS_GetProperty(ctx, argv[0], JS_ATOM_Symbol_iterator);
	if (JS_IsException(method))
		return method;
	if (JS_IsUndefined(method) || JS_IsNull(method))
		result = js_from_array_like(ctx, &from, argv[0]);
	else
		result = js_from_iterable(ctx, &from, argv[0], method);
	JS_FreeValue(ctx, method);

	if (result || JS_SetProperty(ctx, from.result, JS_ATOM_length, js_int64(from.count)) < 0) {
		JS_FreeValue(ctx, from.result);
		return JS_EXCEPTION;
	}
	return from.result;
}
