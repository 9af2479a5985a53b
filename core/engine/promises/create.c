/* Making promises, and the results of iterators, in one block from a ready shape. */

static no_inline JSObject *js_allocate_derived_promise(JSContext *ctx, JSValueConst new_target)
{
	JSValue promise = js_create_from_ctor(ctx, new_target, JS_CLASS_PROMISE);
	JSObject *p = object_or_null(promise);

	if (p && !(p->u.promise_data = js_malloc(ctx, sizeof(JSPromiseData)))) {
		JS_FreeValue(ctx, promise);
		return NULL;
	}
	return p;
}

static force_inline JSObject *js_allocate_promise(JSContext *ctx)
{
	JSShape **shape = &ctx->ready_shapes[JS_PROMISE_SHAPE];
	JSObject *p;

	if (unlikely(!*shape) &&
	    js_new_shape_with(ctx, shape, ctx->class_proto[JS_CLASS_PROMISE], 0, NULL))
		return NULL;
	p = js_new_object_of_class(ctx, js_dup_shape(*shape), JS_CLASS_PROMISE, 0,
				   sizeof(JSPromiseData));
	if (likely(p)) {
		p->has_inner_elements = true;
		p->u.promise_data = js_object_extra(p);
	}
	return p;
}

static JSValue js_promise_alloc(JSContext *ctx, JSValueConst new_target)
{
	JSRuntime *rt = ctx->rt;
	JSPromiseData *s;
	JSObject *p;

	/* The `prototype` of Promise can be neither written nor configured. */
	if (likely(JS_IsUndefined(new_target) || JS_VALUE_IS_SAME(new_target, ctx->promise_ctor)))
		p = js_allocate_promise(ctx);
	else
		p = js_allocate_derived_promise(ctx, new_target);
	if (unlikely(!p))
		return JS_EXCEPTION;
	s = p->u.promise_data;
	s->promise_state = JS_PROMISE_PENDING;
	s->is_handled = false;
	s->scope = js_job_owner(rt).scope;
	s->activity = js_job_owner(rt).activity;
	init_list_head(&s->promise_reactions);
	s->promise_result = JS_UNDEFINED;
	if (unlikely(rt->promise_hook))
		rt->promise_hook(ctx, JS_PROMISE_HOOK_INIT, JS_MKPTR(JS_TAG_OBJECT, p),
				 rt->parent_promise ? rt->parent_promise->value : JS_UNDEFINED,
				 rt->promise_hook_opaque);
	return JS_MKPTR(JS_TAG_OBJECT, p);
}

static JSValue js_create_iterator_result(JSContext *ctx, JSValue value, bool done)
{
	static const JSShapeProperty properties[] = {
		{ .atom = JS_ATOM_value, .flags = JS_PROP_C_W_E },
		{ .atom = JS_ATOM_done, .flags = JS_PROP_C_W_E },
	};
	JSShape **shape = &ctx->ready_shapes[JS_ITERATOR_RESULT_SHAPE];
	JSObject *p = NULL;

	if (likely(*shape) ||
	    !js_new_shape_with(ctx, shape, ctx->class_proto[JS_CLASS_OBJECT], 2, properties))
		p = js_new_object(ctx, js_dup_shape(*shape), 2);
	if (unlikely(!p)) {
		JS_FreeValue(ctx, value);
		return JS_EXCEPTION;
	}
	p->prop[0].u.value = value;
	p->prop[1].u.value = js_bool(done);
	return JS_MKPTR(JS_TAG_OBJECT, p);
}
