#include "js/jobs.h"

#include "js/bind.h"

/* The engine reads the running code's owner straight from the top scope. */
_Static_assert(offsetof(struct weft_scope, id) == offsetof(JSJobOwner, scope), "owner");
_Static_assert(offsetof(struct weft_scope, activity) == offsetof(JSJobOwner, activity), "owner");

/* A FinalizationRegistry's callback, which is a task and not a microtask. */
struct cleanup {
	struct weft_task task;
	JSJob *job;
};

static void out_of_memory(JSContext *ctx)
{
	struct js_heap *heap = JS_GetRuntimeOpaque(JS_GetRuntime(ctx));

	/* A sandbox that is over its own limit has been stopped by its ledger. */
	if (heap == &heap->agent->heap)
		weft_agent_kill(&heap->agent->agent, WEFT_END_MEMORY);
}

/* No checkpoint follows: the caller is draining already, or is a task. */
static void run(JSJob *job, weft_id activity)
{
	struct js_agent *agent = js_agent_self();
	struct js_heap *outer_heap = agent->current_heap;
	struct weft_scope *scope = weft_scope_top;
	weft_id outer_activity = scope->activity;
	JSContext *ctx = JS_GetJobRealm(job);
	struct weft_script script;
	JSValue result;

	agent->current_heap = js_realm(ctx)->heap;
	scope->activity = activity;
	weft_script_prepare(&script, &js_realm(ctx)->settings, NULL);
	script.mark = JS_GetStackMark(JS_GetRuntime(ctx));
	result = JS_RunJob(job);
	if (JS_IsException(result))
		js_report_exception(ctx);
	JS_FreeValue(ctx, result);
	scope->script = script.outer;
	scope->activity = outer_activity;
	JS_FreeJob(job);
	agent->current_heap = outer_heap;
}

static void run_job(const struct weft_job *job)
{
	run(job->data[0].ptr, job->data[1].u64);
}

static void discard_job(const struct weft_job *job)
{
	JS_FreeJob(job->data[0].ptr);
}

static void enqueue(JSContext *ctx, JSJob *job, JSJobOwner owner)
{
	static const struct weft_job_ops ops = { run_job, discard_job };
	struct weft_job entry = { &ops, { { .ptr = job }, { .u64 = owner.activity } } };

	if (!job)
		out_of_memory(ctx);
	else if (weft_job_enqueue_in(owner.scope, entry))
		weft_agent_kill(weft_agent_self, WEFT_END_MEMORY);
}

static JSJob *take_cleanup(struct weft_task *task)
{
	struct cleanup *cleanup = container_of(task, struct cleanup, task);
	JSJob *job = cleanup->job;

	js_free(JS_GetJobRealm(job), cleanup);
	return job;
}

static void run_cleanup(struct weft_task *task)
{
	run(take_cleanup(task), weft_scope_top->activity);
}

static void discard_cleanup(struct weft_task *task)
{
	JS_FreeJob(take_cleanup(task));
}

static void enqueue_cleanup(JSContext *ctx, JSJob *job, JSJobOwner owner)
{
	struct cleanup *cleanup = job ? js_malloc_rt(JS_GetRuntime(ctx), sizeof(*cleanup)) : NULL;

	if (!cleanup) {
		out_of_memory(ctx);
		return;
	}
	weft_task_init(&cleanup->task, WEFT_SOURCE_ENGINE, run_cleanup);
	cleanup->task.discard = discard_cleanup;
	cleanup->task.scope = owner.scope;
	cleanup->job = job;
	weft_task_post(weft_agent_self, &cleanup->task);
}

void js_jobs_setup(struct js_heap *heap)
{
	static const JSJobHooks hooks = { enqueue, enqueue_cleanup };

	JS_SetJobHooks(heap->rt, &hooks, (const JSJobOwner *const *)&weft_scope_top);
}

static JSValue call_function(JSContext *ctx, int argc, JSValueConst *argv)
{
	return JS_Call(ctx, argv[0], JS_UNDEFINED, 0, NULL);
}

int js_microtask_enqueue(JSContext *ctx, JSValueConst function)
{
	return JS_EnqueueJob(JS_GetObjectRealm(ctx, function), call_function, 1, &function);
}

static JSValue queue_microtask(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (!JS_IsFunction(ctx, argv[0]))
		return JS_ThrowTypeError(ctx, "queueMicrotask: the callback is not a function");
	return js_microtask_enqueue(ctx, argv[0]) ? JS_EXCEPTION : JS_UNDEFINED;
}

JS_GLOBAL("queueMicrotask", JS_IN_ALL, .function = queue_microtask, .length = 1);
