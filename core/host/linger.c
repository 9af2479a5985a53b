/*
 * Requests share promises through the module's variables, so one that is over may have started what
 * another waits for. It then lingers: its timers and fetches go on, and are still charged to it.
 */
#include <stdlib.h>

#include "host/request.h"
#include "js/op.h"

/* The array of dependents is first tidied at this many, and then whenever it has filled. */
#define MIN_DEPENDENTS 8
/* How many requests, the oldest first, are checked for having nothing of their own to wait for. */
#define MAX_SEARCH 256

/* @promise is what it waited for; or undefined if that has settled, or was a body. */
struct dependent {
	weft_id activity;
	JSValue promise;
};

static size_t count_of(const struct request *request)
{
	return request->dependents.len / sizeof(struct dependent);
}

static struct dependent *dependents_of(const struct request *request)
{
	return (struct dependent *)request->dependents.data;
}

static struct request *request_named(weft_id id)
{
	struct weft_activity *activity = weft_activity_find(id);

	return activity ? container_of(activity, struct request, activity) : NULL;
}

static bool still_waits(JSContext *ctx, const struct dependent *dependent)
{
	return JS_PromiseState(ctx, dependent->promise) == JS_PROMISE_PENDING;
}

/* Of one request's entries, those without a promise come last. */
static int compare_dependents(const void *left, const void *right)
{
	const struct dependent *a = left, *b = right;

	if (a->activity != b->activity)
		return a->activity < b->activity ? -1 : 1;
	return JS_IsUndefined(a->promise) - JS_IsUndefined(b->promise);
}

/* Drops the entries that say nothing new, so that a stream which lasts for days does not grow. */
static void tidy(struct request *request)
{
	struct dependent *all = dependents_of(request);
	JSContext *ctx = request->instance->ctx;
	size_t count = count_of(request), kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (!still_waits(ctx, &all[i]) || !request_named(all[i].activity))
			js_assign(ctx, &all[i].promise, JS_UNDEFINED);
	}
	qsort(all, count, sizeof(*all), compare_dependents);
	for (size_t i = 0; i < count; i++) {
		bool repeats = kept && all[kept - 1].activity == all[i].activity;

		if (!JS_IsUndefined(all[i].promise) || (!repeats && request_named(all[i].activity)))
			all[kept++] = all[i];
	}
	request->dependents.len = kept * sizeof(*all);
	weft_buf_reserve(&request->dependents, request->dependents.len);
}

void linger_add_dependent(struct request *request, struct request *dependent, JSValueConst promise)
{
	struct dependent entry = { dependent->activity.id, promise };
	struct weft_buf *array = &request->dependents;

	if (request->activity.ending)
		return;
	array->ledger = &request->instance->js.agent.ledger;
	if (count_of(request) >= MIN_DEPENDENTS && array->len + sizeof(entry) >= array->capacity)
		tidy(request);
	weft_buf_add(array, &entry, sizeof(entry));
	if (!array->failed)
		JS_DupValue(request->instance->ctx, promise);
}

static void drop_last_dependent(struct request *request)
{
	request->dependents.len -= sizeof(struct dependent);
	JS_FreeValue(request->instance->ctx, dependents_of(request)[count_of(request)].promise);
}

/*
 * One whose promise has settled may still be reading a body that came with it. That does not hold
 * for one that lingers itself, or requests that take turns at a lock would all keep each other.
 */
static struct request *known_dependent(struct request *request)
{
	bool has_work = !weft_list_empty(&request->activity.ops);

	for (; count_of(request); drop_last_dependent(request)) {
		const struct dependent *last = &dependents_of(request)[count_of(request) - 1];
		struct request *other = request_named(last->activity);

		if (other &&
		    (still_waits(request->instance->ctx, last) || (has_work && !other->lingering)))
			return other;
	}
	return NULL;
}

static bool has_work_coming(struct request *request, bool counting_timers)
{
	struct weft_op *op;

	weft_list_for_each(op, &request->activity.ops, link) {
		if ((op->holds || weft_task_queued(&op->task)) &&
		    (counting_timers || op->task.source == WEFT_SOURCE_PUMP))
			return true;
	}
	return false;
}

/*
 * A request may also wait on a promise of its own whose resolve function it has left in a queue.
 * Nothing shows who will call that, but with no work of its own the request must be counting on
 * another's. Timers that are left over are too common to be taken for such work.
 */
static struct request *likely_dependent(struct request *request)
{
	struct request *other;
	int left = MAX_SEARCH;

	if (!has_work_coming(request, request->lingering))
		return NULL;
	weft_list_for_each(other, &request->instance->waiting, in_instance) {
		if (!left--)
			break;
		if (other != request && other->started && !other->lingering &&
		    !other->activity.pending && !weft_task_queued(&other->task) &&
		    !has_work_coming(other, true))
			return other;
	}
	return NULL;
}

void linger_wake_helpers(struct request *request)
{
	while (!weft_list_empty(&request->helpers)) {
		struct request *helper =
			weft_list_first(&request->helpers, struct request, in_helpers);

		weft_list_del(&helper->in_helpers);
		if (!request->instance->js.agent.dying)
			request_wake(helper);
	}
}

bool linger(struct request *request)
{
	struct request *dependent = NULL;

	weft_list_del(&request->in_helpers);
	if (!request->lingered)
		dependent = known_dependent(request) ?: likely_dependent(request);
	request->activity.watcher = dependent ? &request->task : NULL;
	if (!dependent) {
		while (count_of(request))
			drop_last_dependent(request);
		weft_buf_free(&request->dependents);
		return false;
	}
	weft_list_add_tail(&request->in_helpers, &dependent->helpers);
	if (!request->lingering)
		linger_wake_helpers(request);
	request->lingering = true;
	return true;
}
