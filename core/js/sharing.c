/* Signs that one activity waits for another's work, from which a host decides which may end. */
#include "js/sharing.h"
#include "js/js_internal.h"

#define MAX_PARKED 8

/* The first of its activity's operations. It never runs, and holds nothing open. */
struct parking {
	struct js_op op;
	JSValue promises[MAX_PARKED];
	unsigned int replaced;
};

void js_depend_on(JSContext *ctx, struct weft_activity *other, JSValueConst promise)
{
	struct js_agent *agent = js_agent_self();

	if (other && agent->realm->ops->depends && js_heap_of(ctx) == &agent->heap)
		agent->realm->ops->depends(agent->realm, other, promise);
}

void js_note_served_across(JSContext *ctx, weft_id served)
{
	struct weft_scope *scope = weft_scope_top;
	weft_id outer = scope->activity;

	scope->activity = served;
	js_depend_on(ctx, weft_activity_find(scope->task_activity), JS_NULL);
	scope->activity = outer;
}

/* Return: where @activity is in the agent's list, or would be. */
static size_t place_of_silenced(const struct js_agent *agent, weft_id activity)
{
	size_t low = 0, high = agent->silenced_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (agent->silenced[middle] < activity)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void js_silence(JSContext *ctx, weft_id activity)
{
	struct js_agent *agent = js_agent_self();
	size_t count = agent->silenced_count, at = place_of_silenced(agent, activity);
	weft_id *list =
		js_realloc_rt(JS_GetRuntime(ctx), agent->silenced, (count + 1) * sizeof(*list));

	if (!list) {
		weft_agent_kill(&agent->agent, WEFT_END_MEMORY);
		return;
	}
	memmove(list + at + 1, list + at, (count - at) * sizeof(*list));
	list[at] = activity;
	agent->silenced = list;
	agent->silenced_count++;
}

bool js_is_silenced(weft_id activity)
{
	const struct js_agent *agent = js_agent_self();
	size_t at = place_of_silenced(agent, activity);

	return at < agent->silenced_count && agent->silenced[at] == activity;
}

static void parking_drop(struct js_op *op)
{
	for (int i = 0; i < MAX_PARKED; i++)
		JS_FreeValue(op->ctx, container_of(op, struct parking, op)->promises[i]);
}

static const struct js_op_type parking_type = {
	.size = sizeof(struct parking),
	.drop = parking_drop,
};

static struct js_op *first_op(struct weft_activity *activity)
{
	if (weft_list_empty(&activity->ops))
		return NULL;
	return weft_list_first(&activity->ops, struct js_op, base.link);
}

static struct parking *parking_of(struct weft_activity *activity)
{
	struct js_op *first = first_op(activity);

	return first && first->type == &parking_type ? (struct parking *)first : NULL;
}

/* js_abandon_output() needs the front of the list for itself. */
static bool is_cutting_output(struct weft_activity *activity)
{
	struct js_op *first = first_op(activity);

	return first && first->chosen;
}

static bool is_pending(JSContext *ctx, JSValueConst promise)
{
	return JS_PromiseState(ctx, promise) == JS_PROMISE_PENDING;
}

int js_park(JSContext *ctx, JSValueConst promise)
{
	struct js_agent *agent = js_agent_self();
	struct weft_activity *activity;
	struct parking *parking;
	unsigned int slot = 0;

	if (!agent->realm || !agent->realm->ops->depends || ctx != agent->realm->ctx ||
	    weft_scope_top != &agent->agent.root || !is_pending(ctx, promise))
		return 0;
	activity = weft_activity_current(weft_scope_top);
	if (!activity->id || activity->ending || is_cutting_output(activity))
		return 0;
	parking = parking_of(activity);
	if (!parking) {
		parking = js_op_new(ctx, &parking_type);
		if (!parking)
			return -1;
		weft_op_hold(&parking->op.base, false);
		weft_list_del(&parking->op.base.link);
		weft_list_add(&parking->op.base.link, &activity->ops);
	}
	while (slot < MAX_PARKED && is_pending(ctx, parking->promises[slot]))
		slot++;
	if (slot == MAX_PARKED)
		slot = parking->replaced++ % MAX_PARKED;
	js_assign(ctx, &parking->promises[slot], JS_DupValue(ctx, promise));
	return 0;
}

bool js_is_parked(struct weft_activity *activity)
{
	struct parking *parking = parking_of(activity);

	for (int i = 0; parking && i < MAX_PARKED; i++) {
		if (is_pending(parking->op.ctx, parking->promises[i]))
			return true;
	}
	return false;
}

bool js_has_ops(struct weft_activity *activity)
{
	struct parking *parking = parking_of(activity);

	return activity->ops.prev != (parking ? &parking->op.base.link : &activity->ops);
}
