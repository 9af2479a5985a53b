/* Tasks for built-in JavaScript, and the globals that it builds on them. */
#include "js/module.h"
#include "js/op.h"
#include "web/events/callback.h"
#include "web/timing/timing.h"

/**
 * struct task
 * @handle:    what script cancels it by; that object's data points back here until it ends
 * @abandoned: optional; a function that is told if its request ends first
 */
struct task {
	struct js_op op;
	struct web_callback steps;
	JSValue handle, abandoned;
};

JS_CLASS(web_task_class) = { .name = "Task", .size = sizeof(struct task *) };

static void task_run(struct js_op *op)
{
	struct web_callback *steps = &((struct task *)op)->steps;
	bool again;

	do {
		JS_AUTO JSValue result =
			web_callback_call(op->ctx, steps, steps->value, JS_UNDEFINED, 0, NULL);

		again = !JS_IsUninitialized(result) && JS_ToBool(op->ctx, result);
	} while (again && !weft_scope_current()->stopped);
	js_op_end(op);
}

static void task_abandon(struct js_op *op)
{
	JSValueConst abandoned = ((struct task *)op)->abandoned;
	JS_AUTO JSValue reason = JS_UNDEFINED;

	if (!JS_IsFunction(op->ctx, abandoned))
		return;
	reason = js_abandon_reason(op->ctx);
	js_callback(op->ctx, abandoned, JS_UNDEFINED, 1, &reason);
}

static void task_drop(struct js_op *op)
{
	struct task *task = (struct task *)op;

	*(struct task **)js_unwrap(task->handle, &web_task_class) = NULL;
	JS_FreeValue(op->ctx, task->handle);
	JS_FreeValue(op->ctx, task->abandoned);
	web_callback_free(JS_GetRuntime(op->ctx), &task->steps);
}

#define TASK_TYPE(source_)                   \
	[source_] = {                        \
		.size = sizeof(struct task), \
		.source = source_,           \
		.run = task_run,             \
		.abandon = task_abandon,     \
		.drop = task_drop,           \
	}

static const struct js_op_type task_types[] = {
	TASK_TYPE(WEFT_SOURCE_TIMER),  TASK_TYPE(WEFT_SOURCE_DOM),
	TASK_TYPE(WEFT_SOURCE_POSTED), TASK_TYPE(WEFT_SOURCE_RENDERING),
	TASK_TYPE(WEFT_SOURCE_IDLE),
};

static JSValue task_queue(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			  int source)
{
	struct task **task;
	JS_AUTO JSValue handle = js_new(ctx, &web_task_class, JS_UNDEFINED, &task);
	double delay = 0;

	if (JS_IsException(handle) || (argc > 1 && JS_ToFloat64(ctx, &delay, argv[1])))
		return JS_EXCEPTION;
	if (js_realm_ended(ctx))
		return js_take(&handle);
	*task = js_op_new(ctx, &task_types[source]);
	if (!*task)
		return JS_EXCEPTION;
	(*task)->steps = web_callback_of(ctx, argv[0]);
	(*task)->handle = JS_DupValue(ctx, handle);
	(*task)->abandoned = JS_DupValue(ctx, js_arg(argc, argv, 2));
	if (source == WEFT_SOURCE_RENDERING) {
		if (!weft_op_wake_at_frame(&(*task)->op.base))
			return js_take(&handle);
		js_op_end(&(*task)->op);
		return JS_ThrowDOMException(ctx, "NotSupportedError", "this agent has no frames");
	}
	/* An idle task goes by way of the clock, so timers that are due are queued before it. */
	if (delay > 0 || source == WEFT_SOURCE_IDLE)
		weft_op_wake_at(&(*task)->op.base, web_deadline(delay));
	else
		js_op_wake(&(*task)->op);
	return js_take(&handle);
}

static JSValue task_cancel(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct task **task = js_unwrap(argv[0], &web_task_class);

	if (task && *task)
		js_op_end(&(*task)->op);
	return JS_UNDEFINED;
}

static JSValue task_report(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	js_report(ctx, argv[0]);
	return JS_UNDEFINED;
}

/*
 * The engine carries the running activity's identifier from each `await` to its continuation. A
 * label is an identifier in a slot that no activity has, so operations still go to the task's own.
 */
#define LABEL_SLOT UINT32_MAX

static JSValue set_label(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	uint32_t label;

	if (JS_ToUint32(ctx, &label, argv[0]))
		return JS_EXCEPTION;
	weft_scope_current()->activity = (weft_id)label << 32 | LABEL_SLOT;
	return JS_UNDEFINED;
}

static JSValue get_label(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	weft_id id = weft_scope_current()->activity;

	return (uint32_t)id == LABEL_SLOT ? JS_NewUint32(ctx, id >> 32) : JS_UNDEFINED;
}

static const JSCFunctionListEntry task_functions[] = {
	JS_METHOD("setLabel", 1, set_label),
	JS_METHOD("getLabel", 0, get_label),
	JS_METHOD_MAGIC("timerTask", 1, task_queue, WEFT_SOURCE_TIMER),
	JS_METHOD_MAGIC("domTask", 1, task_queue, WEFT_SOURCE_DOM),
	JS_METHOD_MAGIC("postedTask", 1, task_queue, WEFT_SOURCE_POSTED),
	JS_METHOD_MAGIC("frameTask", 1, task_queue, WEFT_SOURCE_RENDERING),
	JS_METHOD_MAGIC("idleTask", 1, task_queue, WEFT_SOURCE_IDLE),
	JS_METHOD("cancelTask", 1, task_cancel),
	JS_METHOD("report", 1, task_report),
};

JS_MODULE("native:tasks", JS_EXPORTS(task_functions));

#define SCHEDULER .module = "web/timing/scheduler.js"
#define CALLBACKS .module = "web/timing/callbacks.js"
#define TIMELINE .module = "web/timing/timeline.js"

JS_GLOBAL("scheduler", JS_IN_MOST, SCHEDULER);
JS_GLOBAL("Scheduler", JS_IN_MOST, SCHEDULER);
JS_GLOBAL("TaskController", JS_IN_MOST, SCHEDULER);
JS_GLOBAL("TaskSignal", JS_IN_MOST, SCHEDULER);
JS_GLOBAL("TaskPriorityChangeEvent", JS_IN_MOST, SCHEDULER);
JS_GLOBAL("requestIdleCallback", JS_IN_WINDOW, CALLBACKS);
JS_GLOBAL("cancelIdleCallback", JS_IN_WINDOW, CALLBACKS);
JS_GLOBAL("IdleDeadline", JS_IN_WINDOW, CALLBACKS);
JS_GLOBAL("requestAnimationFrame", JS_IN_WINDOW | JS_IN_DEDICATED_WORKER, CALLBACKS);
JS_GLOBAL("cancelAnimationFrame", JS_IN_WINDOW | JS_IN_DEDICATED_WORKER, CALLBACKS);
JS_GLOBAL("PerformanceEntry", JS_IN_MOST, TIMELINE);
JS_GLOBAL("PerformanceMark", JS_IN_MOST, TIMELINE);
JS_GLOBAL("PerformanceMeasure", JS_IN_MOST, TIMELINE);
JS_GLOBAL("PerformanceLongTaskTiming", JS_IN_PROGRAM, TIMELINE);
JS_GLOBAL("PerformanceObserver", JS_IN_MOST, TIMELINE);
JS_GLOBAL("PerformanceObserverEntryList", JS_IN_MOST, TIMELINE);
