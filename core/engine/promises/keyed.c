/* Promise.allKeyed() and Promise.allSettledKeyed(). */

/* Make 'promise' fill in the property data[1] of the result, data[2]. */
static int js_promise_add_keyed(JSContext *ctx, JSValueConst promise, JSValueConst *data,
				JSValueConst reject, int magic)
{
	JSValue handlers[2];
	int res;

	data[0] = JS_FALSE;
	handlers[0] = JS_NewCFunctionData(ctx, js_promise_all_resolve_element, 1, magic, 5, data);
	if (JS_IsException(handlers[0]))
		return -1;
	data[0] = handlers[0];
	handlers[1] = magic == PROMISE_MAGIC_all ?
			      js_dup(reject) :
			      JS_NewCFunctionData(ctx, js_promise_all_resolve_element, 1, magic | 4,
						  5, data);
	res = JS_IsException(handlers[1]) ||
	      JS_DefinePropertyValueValue(ctx, data[2], js_dup(data[1]), JS_UNDEFINED,
					  JS_PROP_C_W_E) < 0 ||
	      remainingElementsCount_add(ctx, data[4], 1) < 0 ||
	      check_exception_free(ctx, JS_Invoke(ctx, promise, JS_ATOM_then, 2, vc(handlers)));
	JS_FreeValue(ctx, handlers[0]);
	JS_FreeValue(ctx, handlers[1]);
	return -res;
}

static int js_perform_promise_all_keyed(JSContext *ctx, JSValueConst ctor,
					JSValueConst promise_resolve, JSValueConst obj,
					JSValue *resolving_funcs, int magic)
{
	JSValue one = js_int32(1), result, remaining, value, promise, key;
	JSPropertyEnum *keys;
	uint32_t count;
	int res, flags;

	if (!JS_IsObject(obj)) {
		JS_ThrowTypeErrorNotAnObject(ctx);
		return -1;
	}
	if (JS_GetOwnPropertyNames(ctx, &keys, &count, obj,
				   JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK))
		return -1;
	result = JS_NewObjectProto(ctx, JS_NULL);
	remaining = JS_NewArrayFrom(ctx, 1, &one);
	res = -(JS_IsException(result) || JS_IsException(remaining));
	for (uint32_t i = 0; i < count && res >= 0; i++) {
		res = JS_GetOwnPropertyFlagsInternal(ctx, &flags, JS_VALUE_GET_OBJ(obj),
						     keys[i].atom);
		if (res <= 0 || !(flags & JS_PROP_ENUMERABLE))
			continue;
		value = JS_GetProperty(ctx, obj, keys[i].atom);
		promise = JS_IsException(value) ?
				  value :
				  JS_Call(ctx, promise_resolve, ctor, 1, vc(&value));
		key = JS_IsException(promise) ? promise : JS_AtomToValue(ctx, keys[i].atom);
		JSValueConst data[5] = { JS_FALSE, key, result, resolving_funcs[0], remaining };
		res = JS_IsException(key) ?
			      -1 :
			      js_promise_add_keyed(ctx, promise, data, resolving_funcs[1], magic);
		JS_FreeValue(ctx, key);
		JS_FreeValue(ctx, promise);
		JS_FreeValue(ctx, value);
	}
	if (res >= 0 && (res = remainingElementsCount_add(ctx, remaining, -1)) > 0)
		res = -check_exception_free(
			ctx, JS_Call(ctx, resolving_funcs[0], JS_UNDEFINED, 1, vc(&result)));
	JS_FreeValue(ctx, remaining);
	JS_FreeValue(ctx, result);
	js_free_prop_enum(ctx, keys, count);
	return res;
}

static JSValue js_promise_all_keyed(JSContext *ctx, JSValueConst this_val, int argc,
				    JSValueConst *argv, int magic)
{
	JSValue promise, resolving_funcs[2], promise_resolve, error;

	if (!JS_IsObject(this_val))
		return JS_ThrowTypeErrorNotAnObject(ctx);
	promise = js_new_promise_capability(ctx, resolving_funcs, this_val);
	if (JS_IsException(promise))
		return promise;
	promise_resolve = JS_GetProperty(ctx, this_val, JS_ATOM_resolve);
	if (JS_IsException(promise_resolve) || check_function(ctx, promise_resolve) ||
	    js_perform_promise_all_keyed(ctx, this_val, promise_resolve, argv[0], resolving_funcs,
					 magic)) {
		error = JS_GetException(ctx);
		if (check_exception_free(
			    ctx, JS_Call(ctx, resolving_funcs[1], JS_UNDEFINED, 1, vc(&error))))
			set_value(ctx, &promise, JS_EXCEPTION);
		JS_FreeValue(ctx, error);
	}
	JS_FreeValue(ctx, promise_resolve);
	JS_FreeValue(ctx, resolving_funcs[0]);
	JS_FreeValue(ctx, resolving_funcs[1]);
	return promise;
}
