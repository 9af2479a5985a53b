/*
 * Requests share promises through the module's variables, so one that is over may have started what
 * another waits for. It then lingers: its timers and fetches go on, and are still charged to it.
 * Each further request that its work serves renews its limits, so it may drive a queue for long.
 */
#include <stdlib.h>

#include "host/request.h"
#include "js/sharing.h"

/* The array of dependents is first tidied at this many, and then whenever it has filled. */
#define MIN_DEPENDENTS 8
/* How many requests, the oldest first, are checked for having nothing of their own to wait for. */
#define MAX_SEARCH 256
/* Timers that are left over are common, so only this many are kept on a guess for one request. */
#define MAX_GUESSES 16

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

static void add_entry(struct request *request, struct request *dependent, JSValueConst promise)
{
	struct dependent entry = { dependent->activity.id, promise };
	struct weft_buf *array = &request->dependents;

	array->ledger = &request->instance->js.agent.ledger;
	if (count_of(request) >= MIN_DEPENDENTS && array->len + sizeof(entry) >= array->capacity)
		tidy(request);
	weft_buf_add(array, &entry, sizeof(entry));
	if (!array->failed)
		JS_DupValue(request->instance->ctx, promise);
}

/* A task of @request has woken the code of @other, or fed its stream. */
static void note_service(struct request *request, struct request *other)
{
	/* What @other waited for may have been the promise of one that has no work to wake it. */
	linger_wake_helpers(other);
	if (other->lingering)
		return;
	request->trusted = true;
	request->horizon = request->site->shard->last_request_id;
	if (request->lingering && (other->sending || other->id > request->served)) {
		request->served = max(request->served, other->id);
		request_renew_limits(request);
	}
	/* The first of many event streams often starts the timer or the fetch that feeds them all. */
	if (request->streamed && other->sending && other->feeder != request->activity.id) {
		other->feeder = request->activity.id;
		add_entry(request, other, JS_UNDEFINED);
	}
}

void linger_add_dependent(struct request *request, struct request *dependent, JSValueConst promise)
{
	if (request->activity.ending)
		return;
	if (JS_IsNull(promise))
		note_service(request, dependent);
	else
		add_entry(request, dependent, promise);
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
	bool has_work = js_has_ops(&request->activity);

	for (; count_of(request); drop_last_dependent(request)) {
		const struct dependent *last = &dependents_of(request)[count_of(request) - 1];
		struct request *other = request_named(last->activity);

		if (other &&
		    (still_waits(request->instance->ctx, last) || (has_work && !other->lingering)))
			return other;
	}
	return NULL;
}

/* What a request's operations have yet to bring, in order of how likely another is to want it. */
enum work {
	NO_WORK,
	TIMERS,
	RESULTS
};

static enum work work_coming(struct request *request)
{
	enum work work = NO_WORK;
	struct js_op *op;

	weft_list_for_each(op, &request->activity.ops, base.link) {
		if (op->output || !(op->base.holds || weft_task_queued(&op->base.task)))
			continue;
		if (op->base.task.source == WEFT_SOURCE_PUMP)
			return RESULTS;
		work = TIMERS;
	}
	return work;
}

/* Whether script makes its body, and no work of its own will give that the next chunk. */
static bool is_fed_by_others(struct request *request)
{
	bool pumps = false;
	struct js_op *op;

	if (request->client_done || work_coming(request))
		return false;
	weft_list_for_each(op, &request->activity.ops, base.link)
		pumps |= op->output && op->base.task.source != WEFT_SOURCE_PUMP;
	return pumps;
}

static bool counts_on_others(struct request *request)
{
	if (!request->started || request->lingering)
		return false;
	if (request->sending)
		return is_fed_by_others(request);
	return js_is_parked(&request->activity) ||
	       (!request->activity.pending && !weft_task_queued(&request->task) &&
		!work_coming(request));
}

/* Timers that @request had set before @other came are not for that one. */
static bool may_want_timers(struct request *request, struct request *other)
{
	if (other->id > request->horizon || (other->sending && !request->streamed))
		return false;
	return request->trusted || other->guesses < MAX_GUESSES;
}

static struct request *guess_among(struct weft_list *list, struct request *request, enum work work)
{
	struct request *other;
	int left = MAX_SEARCH;

	weft_list_for_each(other, list, in_instance) {
		if (!left--)
			break;
		if (other != request && (work == RESULTS || may_want_timers(request, other)) &&
		    counts_on_others(other))
			return other;
	}
	return NULL;
}

/*
 * A request may also wait on a promise of its own whose resolve function it has left in a queue, or
 * on a stream whose controller it has. Nothing shows who will call that, so any work may be for it.
 */
static struct request *likely_dependent(struct request *request)
{
	enum work work = work_coming(request);
	struct request *other;

	if (!work)
		return NULL;
	other = guess_among(&request->instance->waiting, request, work) ?:
			guess_among(&request->instance->sending, request, work);
	if (other && work == TIMERS && !request->trusted) {
		request->trusted = true;
		other->guesses++;
	}
	return other;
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
	if (!request->lingering)
		request->horizon = request->site->shard->last_request_id;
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
