/* How the host settles and observes promises, and learns who shares one. */

uint64_t JS_GetPromiseScope(JSValueConst promise)
{
	JSPromiseData *s = JS_GetOpaque(promise, JS_CLASS_PROMISE);
	return s ? s->scope : 0;
}

bool JS_IsPromiseHandled(JSValueConst promise)
{
	JSPromiseData *s = JS_GetOpaque(promise, JS_CLASS_PROMISE);
	return s && s->is_handled;
}

JSValue JS_NewPendingPromise(JSContext *ctx)
{
	return js_promise_alloc(ctx, JS_UNDEFINED);
}

void JS_SettlePromise(JSContext *ctx, JSValueConst promise, bool is_reject, JSValueConst value)
{
	js_promise_settle_with(ctx, promise, value, is_reject);
}

static JSValue js_claim_resolver(JSContext *ctx, JSValueConst func)
{
	JSPromiseFunctionData *s = JS_GetOpaque(func, JS_CLASS_PROMISE_RESOLVE_FUNCTION);

	if (!s || s->presolved->already_resolved ||
	    JS_VALUE_GET_OBJ(s->promise)->u.promise_data->activity !=
		    js_job_owner(ctx->rt).activity)
		return JS_UNDEFINED;
	s->presolved->already_resolved = true;
	return js_dup(s->promise);
}

JSValue JS_ClaimCallbackPromise(JSContext *ctx, JSValueConst func)
{
	JSValue promise = js_claim_resolver(ctx, func);
	JSObject *p;

	if (!JS_IsObject(func) || !js_class_has_bytecode(JS_VALUE_GET_OBJ(func)->class_id))
		return promise;
	p = JS_VALUE_GET_OBJ(func);
	for (int i = 0;
	     i < p->u.func.function_bytecode->closure_var_count && JS_IsUndefined(promise); i++) {
		if (p->u.func.var_refs[i])
			promise = js_claim_resolver(ctx, *p->u.func.var_refs[i]->pvalue);
	}
	return promise;
}

JSValue JS_GetImportPromise(JSContext *ctx, JSValueConst token)
{
	JSValue resolve = JS_GetProperty(ctx, token, JS_ATOM_resolve);
	JSValue promise = js_dup(JS_VALUE_GET_OBJ(resolve)->u.promise_function_data->promise);

	JS_FreeValue(ctx, resolve);
	return promise;
}

int JS_ObservePromise(JSContext *ctx, JSValueConst promise, JSCFunctionData *func, int data_len,
		      JSValueConst *data)
{
	JSValueConst no_capability[2] = { JS_UNDEFINED, JS_UNDEFINED };
	JSValue handlers[2];
	int ret = -1;

	for (int i = 0; i < 2; i++)
		handlers[i] = js_new_c_function_data(ctx, func, 1, i, data_len, data);
	if (!JS_IsException(handlers[0]) && !JS_IsException(handlers[1]))
		ret = perform_promise_then(ctx, promise, vc(handlers), no_capability);
	for (int i = 0; i < 2; i++)
		JS_FreeValue(ctx, handlers[i]);
	return ret;
}
