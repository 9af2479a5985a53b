/* The async context, which goes from where a callback is handed over to its job. */

static inline JSObject *js_capture_async_context(JSRuntime *rt)
{
	if (unlikely(rt->async_context))
		js_dup(JS_MKPTR(JS_TAG_OBJECT, rt->async_context));
	return rt->async_context;
}

static inline void js_free_async_context(JSRuntime *rt, JSObject *p)
{
	if (unlikely(p))
		JS_FreeValueRT(rt, JS_MKPTR(JS_TAG_OBJECT, p));
}

JSValue JS_GetAsyncContext(JSRuntime *rt)
{
	JSObject *p = js_capture_async_context(rt);

	return p ? JS_MKPTR(JS_TAG_OBJECT, p) : JS_UNDEFINED;
}

JSValue JS_SwapAsyncContext(JSRuntime *rt, JSValue context)
{
	JSObject *p = rt->async_context;

	rt->async_context = JS_IsObject(context) ? JS_VALUE_GET_OBJ(context) : NULL;
	rt->uses_async_context |= JS_IsObject(context);
	return p ? JS_MKPTR(JS_TAG_OBJECT, p) : JS_UNDEFINED;
}

static inline JSObject **js_job_async_context(JSJob job)
{
	void *target = js_job_target(job);

	switch (js_job_kind(job)) {
	case JS_JOB_RESUME:
	case JS_JOB_RESUME_THROW:
		return &((JSAsyncFunctionData *)target)->async_context;
	case JS_JOB_FULFILL:
	case JS_JOB_REJECT:
		return &((JSPromiseReactionData *)target)->async_context;
	case JS_JOB_CALL:
		return NULL;
	default:
		return &((JSJobEntry *)target)->async_context;
	}
}

static no_inline int js_run_job_in_context(JSContext *ctx, JSJob job)
{
	JSRuntime *rt = ctx->rt;
	JSObject *outer = rt->async_context, **own = js_job_async_context(job);
	int ret;

	rt->async_context = NULL;
	if (own) {
		rt->async_context = *own;
		*own = NULL;
	}
	ret = js_run_job(ctx, job);
	js_free_async_context(rt, rt->async_context);
	rt->async_context = outer;
	return ret;
}
