/* Which realm is running, and which an object belongs to. */

/* JS_GetFunctionRealm() that never throws; NULL if 'val' records no realm */
static JSContext *js_own_realm(JSValueConst val)
{
	while (JS_IsObject(val)) {
		JSObject *p = JS_VALUE_GET_OBJ(val);

		if (js_class_has_bytecode(p->class_id))
			return p->u.func.function_bytecode->realm;
		if (p->class_id == JS_CLASS_C_FUNCTION)
			return p->u.cfunc.realm;
		if (p->class_id == JS_CLASS_BOUND_FUNCTION)
			val = p->u.bound_function->func_obj;
		else if (p->class_id == JS_CLASS_PROXY && p->u.proxy_data)
			val = p->u.proxy_data->target;
		else
			break;
	}
	return NULL;
}

JSContext *JS_GetObjectRealm(JSContext *ctx, JSValueConst obj)
{
	JSContext *realm = js_own_realm(obj);
	struct list_head *el;
	JSObject *p;

	if (realm || !JS_IsObject(obj))
		return realm ? realm : ctx;
	for (p = JS_VALUE_GET_OBJ(obj); p->shape->proto; p = p->shape->proto)
		continue;
	if (p == JS_VALUE_GET_PTR(ctx->class_proto[JS_CLASS_OBJECT]))
		return ctx;
	list_for_each(el, &ctx->rt->context_list) {
		realm = list_entry(el, JSContext, link);
		if (p == JS_VALUE_GET_PTR(realm->class_proto[JS_CLASS_OBJECT]))
			return realm;
	}
	return ctx;
}

const void *JS_GetStackMark(JSRuntime *rt)
{
	return rt->current_stack_frame;
}

JSContext *JS_GetRunningRealm(JSRuntime *rt, bool author_only, const void *mark)
{
	JSStackFrame *sf;
	JSContext *realm;

	for (sf = rt->current_stack_frame; sf && sf != mark; sf = sf->prev_frame) {
		if (author_only && !js_class_has_bytecode(JS_GetClassID(sf->cur_func)))
			continue;
		realm = js_own_realm(sf->cur_func);
		if (realm)
			return realm;
	}
	return NULL;
}
