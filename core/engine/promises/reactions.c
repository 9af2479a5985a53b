/* Reactions and awaits that make no promise or function which script cannot observe. */

/* A capability that script never sees and that is settled only once. For an
   intrinsic promise it is no functions, but { the promise, JS_UNINITIALIZED }. */
static JSValue js_new_private_capability(JSContext *ctx, JSValue *resolving_funcs,
					 JSValueConst ctor)
{
	if (!JS_IsUndefined(ctor) && !JS_VALUE_IS_SAME(ctor, ctx->promise_ctor))
		return js_new_promise_capability(ctx, resolving_funcs, ctor);
	resolving_funcs[0] = js_promise_alloc(ctx, JS_UNDEFINED);
	resolving_funcs[1] = JS_UNINITIALIZED;
	return js_dup(resolving_funcs[0]);
}

static JSValue js_settle_capability(JSContext *ctx, JSValue *resolving_funcs, JSValueConst value,
				    bool is_reject)
{
	if (JS_IsUninitialized(resolving_funcs[1]))
		js_promise_settle_with(ctx, resolving_funcs[0], value, is_reject);
	else if (!JS_IsUndefined(resolving_funcs[is_reject]))
		return JS_Call(ctx, resolving_funcs[is_reject], JS_UNDEFINED, 1, &value);
	return JS_UNDEFINED;
}

/* Whether @val is a promise whose `constructor` is found, without running script, to be %Promise%. */
static force_inline bool js_has_promise_constructor(JSContext *ctx, JSValueConst val)
{
	JSObject *p = object_or_null(val);
	JSShapeProperty *prs;
	JSProperty *pr;

	if (!p || p->class_id != JS_CLASS_PROMISE || p->shape->prop_count || !p->shape->proto)
		return false;
	prs = find_own_property(&pr, p->shape->proto, JS_ATOM_constructor);
	return prs && !(prs->flags & JS_PROP_TMASK) &&
	       JS_VALUE_IS_SAME(pr->u.value, ctx->promise_ctor);
}

/* Whether the same goes for its species. */
static bool js_is_plain_promise(JSContext *ctx, JSValueConst val)
{
	JSObject *p, *ctor = JS_VALUE_GET_OBJ(ctx->promise_ctor);
	JSShapeProperty *prs;
	JSProperty *pr;

	if (!js_has_promise_constructor(ctx, val))
		return false;
	prs = find_own_property(&pr, ctor, JS_ATOM_Symbol_species);
	if (!prs || (prs->flags & JS_PROP_TMASK) != JS_PROP_GETSET)
		return false;
	p = pr->u.getset->getter;
	return p && p->class_id == JS_CLASS_C_FUNCTION &&
	       p->u.cfunc.c_function.getter == js_get_this;
}

/* the job takes 'rd' over */
static void js_enqueue_reaction(JSContext *ctx, JSPromiseReactionData *rd, JSPromiseData *s)
{
	bool is_reject = s->promise_state == JS_PROMISE_REJECTED;
	JSValue value = js_dup(s->promise_result);

	if (rd->awaiter) {
		js_enqueue(ctx, rd->owner,
			   js_new_job(JS_JOB_RESUME + is_reject, rd->awaiter, value));
		js_free(ctx, rd);
	} else {
		js_enqueue(ctx, rd->owner, js_new_job(JS_JOB_FULFILL + is_reject, rd, value));
	}
}

static void js_add_reaction(JSContext *ctx, JSValueConst promise, JSPromiseReactionData *rd)
{
	JSPromiseData *s = JS_VALUE_GET_OBJ(promise)->u.promise_data;

	rd->owner = js_job_owner(ctx->rt);
	if (s->promise_state == JS_PROMISE_PENDING) {
		list_add_tail(&rd->link, &s->promise_reactions);
		if (unlikely(rd->owner.activity != s->activity))
			ctx->rt->job_hooks->wait_across(ctx, s->activity, promise);
	} else {
		if (s->promise_state == JS_PROMISE_REJECTED)
			call_promise_rejection_tracker(ctx, promise, true);
		js_enqueue_reaction(ctx, rd, s);
	}
	s->is_handled = true;
}

/* The job takes over @value. */
static force_inline void js_resume_later(JSContext *ctx, JSAsyncFunctionData *s, JSValue value)
{
	JS_REF_COUNT(s)++;
	s->async_context = js_capture_async_context(ctx->rt);
	js_enqueue(ctx, js_job_owner(ctx->rt), js_new_job(JS_JOB_RESUME, s, value));
}

/* It takes over @value. */
static int js_async_function_await(JSContext *ctx, JSAsyncFunctionData *s, JSValue value)
{
	JSPromiseReactionData *rd;
	JSValue promise = value;
	JSPromiseData *awaited;

	if (!JS_IsObject(value)) {
		js_resume_later(ctx, s, value);
		return 0;
	}
	if (!js_has_promise_constructor(ctx, value)) {
		promise = js_promise_resolve(ctx, ctx->promise_ctor, 1, vc(&value), 0);
		JS_FreeValue(ctx, value);
		if (JS_IsException(promise))
			return -1;
	}
	awaited = JS_VALUE_GET_OBJ(promise)->u.promise_data;
	if (awaited->promise_state == JS_PROMISE_FULFILLED) {
		awaited->is_handled = true;
		js_resume_later(ctx, s, js_dup(awaited->promise_result));
		js_release(ctx->rt, promise);
		return 0;
	}
	rd = js_malloc(ctx, offsetof(JSPromiseReactionData, incumbent));
	if (rd) {
		JS_REF_COUNT(s)++;
		s->async_context = js_capture_async_context(ctx->rt);
		rd->awaiter = s;
		js_add_reaction(ctx, promise, rd);
	}
	JS_FreeValue(ctx, promise);
	return rd ? 0 : -1;
}
