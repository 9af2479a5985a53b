/* Jobs, which the host queues in its own rings, each with its owner. */

void JS_SetJobHooks(JSRuntime *rt, const JSJobHooks *hooks, const JSJobOwner *const *current)
{
	rt->job_hooks = hooks;
	rt->job_owner = current;
}

static inline JSJobOwner js_job_owner(JSRuntime *rt)
{
	return rt->job_owner ? **rt->job_owner : (JSJobOwner){ 0, 0 };
}

static inline JSJob js_new_job(JSJobKind kind, void *target, JSValue value)
{
	return (JSJob){ (uintptr_t)target | kind, value.bits };
}

static inline JSJobKind js_job_kind(JSJob job)
{
	return job.what & 7;
}

static inline void *js_job_target(JSJob job)
{
	return (void *)(job.what & ~7);
}

static inline JSValue js_job_value(JSJob job)
{
	return (JSValue){ job.value };
}

static void js_enqueue(JSContext *ctx, JSJobOwner owner, JSJob job)
{
	JSRuntime *rt = ctx->rt;
	JSPendingJob *e;

	assert(!rt->in_free);

	if (likely(rt->job_hooks)) {
		rt->job_hooks->enqueue(ctx, owner, job);
	} else if (job.what && (e = js_malloc_rt(rt, sizeof(*e)))) {
		e->job = job;
		list_add_tail(&e->link, &rt->job_list);
	}
}

/* the realm of the author code that is handing a callback over */
static JSContext *js_incumbent(JSContext *ctx)
{
	JSContext *realm;

	if (likely(ctx->link.next == ctx->link.prev)) /* the only realm */
		return ctx;
	realm = JS_GetRunningRealm(ctx->rt, true, NULL);
	return realm ? realm : ctx;
}

static JSValue js_call_job(JSContext *ctx, int argc, JSValueConst *argv)
{
	return JS_Call(ctx, argv[0], JS_UNDEFINED, 0, NULL);
}

void JS_EnqueueCall(JSContext *ctx, JSValueConst func)
{
	if (unlikely(ctx->rt->async_context)) {
		js_enqueue(ctx, js_job_owner(ctx->rt),
			   js_new_job_entry(js_own_realm(func) ?: ctx, js_call_job, 1, &func));
		return;
	}
	js_enqueue(ctx, js_job_owner(ctx->rt),
		   js_new_job(JS_JOB_CALL, JS_DupContext(js_incumbent(ctx)), js_dup(func)));
}

JSContext *JS_GetJobRealm(JSJob job, JSContext **incumbent)
{
	void *target = js_job_target(job);
	JSPromiseReactionData *rd = target;
	JSAsyncFunctionData *s = target;

	switch (js_job_kind(job)) {
	case JS_JOB_RESUME:
	case JS_JOB_RESUME_THROW:
		return *incumbent = JS_VALUE_GET_OBJ(s->func_state.frame->cur_func)
					    ->u.func.function_bytecode->realm;
	case JS_JOB_FULFILL:
	case JS_JOB_REJECT:
		*incumbent = rd->incumbent;
		return js_own_realm(rd->handlers[js_job_kind(job) - JS_JOB_FULFILL]) ?: *incumbent;
	case JS_JOB_CALL:
		*incumbent = target;
		return js_own_realm(js_job_value(job)) ?: *incumbent;
	default:
		return *incumbent = ((JSJobEntry *)target)->ctx;
	}
}

static no_inline int js_run_job(JSContext *ctx, JSJob job)
{
	void *target = js_job_target(job);
	JSAsyncFunctionData *s = target;
	JSJobEntry *e = target;
	JSValue res;

	switch (js_job_kind(job)) {
	case JS_JOB_RESUME:
		s->func_state.throw_flag = false;
		s->func_state.frame->cur_sp[-1] = js_dup(js_job_value(job));
		return js_async_function_resume(ctx, s) ? 0 : -1;
	case JS_JOB_RESUME_THROW:
		s->func_state.throw_flag = true;
		JS_Throw(ctx, js_dup(js_job_value(job)));
		return js_async_function_resume(ctx, s) ? 0 : -1;
	case JS_JOB_FULFILL:
	case JS_JOB_REJECT:
		res = promise_reaction_job(ctx, target, js_job_value(job),
					   js_job_kind(job) == JS_JOB_REJECT);
		break;
	case JS_JOB_CALL:
		res = JS_Call(ctx, js_job_value(job), JS_UNDEFINED, 0, NULL);
		break;
	default:
		res = e->job_func(ctx, e->argc, vc(e->argv));
	}
	return check_exception_free(ctx, res) ? -1 : 0;
}

int JS_RunJob(JSContext *ctx, JSJob job)
{
	if (unlikely(ctx->rt->uses_async_context))
		return js_run_job_in_context(ctx, job);
	return js_run_job(ctx, job);
}

void JS_FreeJob(JSRuntime *rt, JSJob job)
{
	void *target = js_job_target(job);
	JSJobEntry *e = target;

	JS_FreeValueRT(rt, js_job_value(job));
	switch (js_job_kind(job)) {
	case JS_JOB_RESUME:
	case JS_JOB_RESUME_THROW:
		js_async_function_free(rt, target);
		break;
	case JS_JOB_FULFILL:
	case JS_JOB_REJECT:
		promise_reaction_data_free(rt, target);
		break;
	case JS_JOB_CALL:
		JS_FreeContext(target);
		break;
	default:
		for (int i = 0; i < e->argc; i++)
			JS_FreeValueRT(rt, e->argv[i]);
		js_free_async_context(rt, e->async_context);
		JS_FreeContext(e->ctx);
		js_free_rt(rt, e);
	}
}
