/* The engine's jobs, in the scopes' rings. */
#include "js/js_internal.h"
#include "js/sharing.h"

/* The engine reads the running code's owner straight from the top scope. */
_Static_assert(offsetof(struct weft_scope, id) == offsetof(JSJobOwner, scope), "owner");
_Static_assert(offsetof(struct weft_scope, activity) == offsetof(JSJobOwner, activity), "owner");

/* A FinalizationRegistry's callback, which is a task and not a microtask. */
struct cleanup {
	struct weft_task task;
	JSJob job;
};

static JSRuntime *runtime_of(JSJob job)
{
	JSContext *incumbent;

	return JS_GetRuntime(JS_GetJobRealm(job, &incumbent));
}

/* No checkpoint follows: the caller is draining already, or is a task. */
static void run(JSJob job, weft_id activity)
{
	JSContext *incumbent, *ctx = JS_GetJobRealm(job, &incumbent);
	struct js_realm *realm = js_realm(ctx);
	struct js_heap *heap = realm->heap, *outer_heap = heap->agent->current_heap;
	struct weft_scope *scope = weft_scope_top;
	weft_id outer_activity = scope->activity;
	struct weft_script script;

	heap->agent->current_heap = heap;
	js_note_served(ctx, activity);
	scope->activity = activity;
	weft_script_prepare(&script, &realm->settings,
			    &(incumbent == ctx ? realm : js_realm(incumbent))->settings);
	script.mark = JS_GetStackMark(heap->rt);
	if (likely(!heap->agent->silenced_count || !js_is_silenced(activity)) &&
	    unlikely(JS_RunJob(ctx, job)))
		js_report_exception(ctx);
	scope->script = script.outer;
	scope->activity = outer_activity;
	JS_FreeJob(heap->rt, job);
	heap->agent->current_heap = outer_heap;
}

static void run_job(union weft_word what, union weft_word value, union weft_word activity)
{
	run((JSJob){ what.u64, value.u64 }, activity.u64);
}

static void discard_job(union weft_word what, union weft_word value, union weft_word activity)
{
	JSJob job = { what.u64, value.u64 };

	JS_FreeJob(runtime_of(job), job);
}

static void out_of_memory(JSContext *ctx)
{
	struct js_heap *heap = JS_GetRuntimeOpaque(JS_GetRuntime(ctx));

	/* A sandbox that its own ledger refused has been stopped, and its caller goes on. */
	if (heap == &heap->agent->heap || !weft_scope_top->stopped)
		weft_agent_kill(weft_agent_self, WEFT_END_MEMORY);
}

static void enqueue(JSContext *ctx, JSJobOwner owner, JSJob job)
{
	static const struct weft_job_ops ops = { run_job, discard_job };
	struct weft_job entry = {
		&ops, { { .u64 = job.what }, { .u64 = job.value }, { .u64 = owner.activity } }
	};

	if (unlikely(!job.what))
		out_of_memory(ctx);
	else if (unlikely(weft_job_enqueue_in(owner.scope, entry)))
		weft_agent_kill(weft_agent_self, WEFT_END_MEMORY);
}

static JSJob take_cleanup(struct weft_task *task)
{
	struct cleanup *cleanup = container_of(task, struct cleanup, task);
	JSJob job = cleanup->job;

	js_free_rt(runtime_of(job), cleanup);
	return job;
}

static void run_cleanup(struct weft_task *task)
{
	run(take_cleanup(task), weft_scope_top->activity);
}

static void discard_cleanup(struct weft_task *task)
{
	JSJob job = take_cleanup(task);

	JS_FreeJob(runtime_of(job), job);
}

static void enqueue_cleanup(JSContext *ctx, JSJobOwner owner, JSJob job)
{
	struct cleanup *cleanup =
		job.what ? js_malloc_rt(JS_GetRuntime(ctx), sizeof(*cleanup)) : NULL;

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

static void wait_across(JSContext *ctx, weft_id maker, JSValueConst promise)
{
	js_depend_on(ctx, weft_activity_find(maker), promise);
}

/* An executor that starts no work has most likely left its functions for other code to call. */
static JSValue execute(JSContext *ctx, JSValueConst promise, JSValueConst executor,
		       JSValueConst *resolving)
{
	struct weft_scope *scope = weft_scope_top;
	unsigned int pending = scope->pending;
	JSValue result = JS_UNDEFINED;

	if (!JS_IsUndefined(executor))
		result = JS_Call(ctx, executor, JS_UNDEFINED, 2, resolving);
	if (scope->pending == pending && !JS_IsException(result) && js_park(ctx, promise))
		js_assign(ctx, &result, JS_EXCEPTION);
	return result;
}

void js_jobs_setup(struct js_heap *heap)
{
	static const JSJobHooks hooks = { enqueue, enqueue_cleanup, js_keep_target, wait_across,
					  execute };

	weft_list_init(&heap->kept);
	JS_SetJobHooks(heap->rt, &hooks, (const JSJobOwner *const *)&weft_scope_top);
}

static JSValue queue_microtask(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (!JS_IsFunction(ctx, argv[0]))
		return JS_ThrowTypeError(ctx, "queueMicrotask: the callback is not a function");
	JS_EnqueueCall(ctx, argv[0]);
	return JS_UNDEFINED;
}

JS_GLOBAL("queueMicrotask", JS_IN_ALL, .function = queue_microtask, .length = 1);
