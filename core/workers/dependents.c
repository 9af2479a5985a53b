/* Keeping track of the calls that wait for a call's work, and of what work it has left. */
#include <stdlib.h>

#include "js/sharing.h"
#include "workers/function_internal.h"

/* The array of dependents is first tidied at this many, and then whenever it has filled. */
#define MIN_DEPENDENTS 8

/* @promise is what it waited for; or undefined if that has settled, or was a body. */
struct dependent {
	weft_id activity;
	JSValue promise;
};

static size_t count_of(const struct call *call)
{
	return call->dependents.len / sizeof(struct dependent);
}

static struct dependent *dependents_of(const struct call *call)
{
	return (struct dependent *)call->dependents.data;
}

static struct call *call_named(weft_id id)
{
	struct weft_activity *activity = weft_activity_find(id);

	return activity ? container_of(activity, struct call, activity) : NULL;
}

static bool still_waits(JSContext *ctx, const struct dependent *dependent)
{
	return JS_PromiseState(ctx, dependent->promise) == JS_PROMISE_PENDING;
}

/* Of one call's entries, those without a promise come last. */
static int compare_dependents(const void *left, const void *right)
{
	const struct dependent *a = left, *b = right;

	if (a->activity != b->activity)
		return a->activity < b->activity ? -1 : 1;
	return JS_IsUndefined(a->promise) - JS_IsUndefined(b->promise);
}

/* Drops the entries that say nothing new, so that a stream which lasts for days does not grow. */
static void tidy(struct call *call)
{
	struct dependent *all = dependents_of(call);
	JSContext *ctx = call->function->ctx;
	size_t count = count_of(call), kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (!still_waits(ctx, &all[i]) || !call_named(all[i].activity))
			js_assign(ctx, &all[i].promise, JS_UNDEFINED);
	}
	qsort(all, count, sizeof(*all), compare_dependents);
	for (size_t i = 0; i < count; i++) {
		bool repeats = kept && all[kept - 1].activity == all[i].activity;

		if (!JS_IsUndefined(all[i].promise) || (!repeats && call_named(all[i].activity)))
			all[kept++] = all[i];
	}
	call->dependents.len = kept * sizeof(*all);
	weft_buf_reserve(&call->dependents, call->dependents.len);
}

void call_note_waiter(struct call *call, struct call *dependent, JSValueConst promise)
{
	struct dependent entry = { dependent->activity.id, promise };
	struct weft_buf *array = &call->dependents;

	expect_agent_stack(&call->function->js.agent);
	if (count_of(call) >= MIN_DEPENDENTS && array->len + sizeof(entry) >= array->capacity)
		tidy(call);
	weft_buf_add(array, &entry, sizeof(entry));
	if (!array->failed)
		JS_DupValue(call->function->ctx, promise);
}

void call_add_dependent(struct call *call, struct call *dependent)
{
	call_note_waiter(call, dependent, JS_UNDEFINED);
}

static void drop_last_dependent(struct call *call)
{
	call->dependents.len -= sizeof(struct dependent);
	JS_FreeValue(call->function->ctx, dependents_of(call)[count_of(call)].promise);
}

/*
 * A dependent whose promise has settled still counts, as it may be reading a body that came with that.
 * But not if it only lingers, or calls that take turns at a lock would all keep each other alive.
 */
struct call *call_find_dependent(struct call *call, bool (*is_over)(struct call *other))
{
	bool has_work = js_has_ops(&call->activity);

	expect_agent_stack(&call->function->js.agent);
	for (; count_of(call); drop_last_dependent(call)) {
		const struct dependent *last = &dependents_of(call)[count_of(call) - 1];
		struct call *other = call_named(last->activity);

		if (other &&
		    (still_waits(call->function->ctx, last) || (has_work && !is_over(other))))
			return other;
	}
	return NULL;
}

void call_forget_dependents(struct call *call)
{
	expect_agent_stack(&call->function->js.agent);
	while (count_of(call))
		drop_last_dependent(call);
	weft_buf_free(&call->dependents);
}

enum call_work call_work_coming(struct call *call)
{
	enum call_work work = CALL_WORK_NONE;
	struct js_op *op;

	weft_list_for_each(op, &call->activity.ops, base.link) {
		if (op->output || !(op->base.holds || weft_task_queued(&op->base.task)))
			continue;
		if (op->base.task.source == WEFT_SOURCE_PUMP)
			return CALL_WORK_RESULTS;
		work = CALL_WORK_TIMERS;
	}
	return work;
}

bool call_streams_from_script(struct call *call)
{
	struct js_op *op;

	weft_list_for_each(op, &call->activity.ops, base.link) {
		if (op->output && op->base.task.source != WEFT_SOURCE_PUMP)
			return true;
	}
	return false;
}

bool call_is_parked(struct call *call)
{
	return js_is_parked(&call->activity);
}
