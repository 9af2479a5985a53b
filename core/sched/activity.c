/* Activities, and the pending operations that they group. */
#include <errno.h>

#include "lib/handle.h"
#include "sched/internal.h"

static __thread struct weft_handles activities;

struct weft_activity *weft_activity_find(weft_id id)
{
	return weft_handle_find(&activities, id);
}

void weft_activities_free(void)
{
	weft_handles_free(&activities);
}

/* A scope's own activity has no identifier: it is what 0 stands for. */
void weft_activity_init(struct weft_activity *activity, struct weft_scope *scope)
{
	*activity = (struct weft_activity){ .scope = scope, .limit_ns = WEFT_NEVER };
	weft_list_init(&activity->link);
	weft_list_init(&activity->ops);
}

int weft_activity_begin(struct weft_agent *agent, struct weft_activity *activity, uint64_t limit_ns)
{
	expect_thread(agent->thread);
	weft_activity_init(activity, &agent->root);
	activity->limit_ns = limit_ns;
	activity->id = weft_handle_add(&activities, activity);
	if (!activity->id)
		return -ENOMEM;
	weft_list_add_tail(&activity->link, &agent->activities);
	return 0;
}

void weft_activity_drop(struct weft_activity *activity, bool call_back)
{
	if (activity->id)
		weft_handle_remove(&activities, activity->id);
	activity->id = 0;
	activity->watcher = NULL;
	while (!weft_list_empty(&activity->ops)) {
		struct weft_op *op = weft_list_first(&activity->ops, struct weft_op, link);

		weft_op_end(op);
		if (call_back && op->cancel)
			op->cancel(op);
	}
	/* Last, so that a kill during a cancel still finds the other operations. */
	weft_list_del(&activity->link);
}

void weft_activity_end(struct weft_activity *activity)
{
	if (!weft_list_empty(&activity->ops) && !activity->scope->agent->dying)
		expect_agent_stack(activity->scope->agent);
	weft_activity_drop(activity, true);
}

struct weft_activity *weft_activity_current(struct weft_scope *scope)
{
	struct weft_activity *activity = weft_activity_find(scope->activity);

	/* Code that outlives its activity works for the task that woke it. */
	if (!activity)
		activity = weft_activity_find(scope->task_activity);
	return activity && activity->scope == scope ? activity : &scope->own;
}

static void op_timer_fired(struct weft_timer *timer)
{
	struct weft_op *op = container_of(timer, struct weft_op, timer);

	weft_op_wake(op);
	weft_op_hold(op, false);
}

static void join_activity(struct weft_op *op, struct weft_activity *activity)
{
	op->task.scope = activity->scope->id;
	op->task.activity = activity->id;
	op->activity = activity;
	weft_list_add_tail(&op->link, &activity->ops);
}

void weft_op_begin(struct weft_op *op, struct weft_activity *activity,
		   void (*cancel)(struct weft_op *))
{
	join_activity(op, activity);
	op->cancel = cancel;
	op->holds = false;
	weft_timer_init(&op->timer, op_timer_fired);
	weft_op_hold(op, true);
}

void weft_ops_hand_over(void)
{
	struct weft_scope *scope = weft_scope_top;
	struct weft_op *op, *next;

	weft_list_for_each_safe(op, next, &scope->own.ops, link) {
		weft_list_del(&op->link);
		join_activity(op, weft_activity_current(scope->outer));
	}
}

void weft_op_end(struct weft_op *op)
{
	if (!op->activity)
		return;
	expect_thread(op->activity->scope->agent->thread);
	if (weft_timer_pending(&op->timer))
		weft_timer_stop(weft_thread_self->io, &op->timer);
	weft_task_cancel(&op->task);
	weft_op_hold(op, false);
	weft_list_del(&op->link);
	if (unlikely(op->activity->watcher))
		weft_task_post(op->activity->scope->agent, op->activity->watcher);
	op->activity = NULL;
}

void weft_op_hold(struct weft_op *op, bool holds)
{
	struct weft_scope *scope;

	if (!op->activity || op->holds == holds)
		return;
	scope = op->activity->scope;
	op->holds = holds;
	op->activity->pending += holds ? 1 : -1;
	scope->pending += holds ? 1 : -1;
	/* The loop must see for itself that its scope has become busy, or is done. */
	if (scope->pending == (holds ? 1 : 0))
		weft_agent_wake(scope->agent);
}

void weft_op_wake(struct weft_op *op)
{
	if (op->activity)
		weft_task_post(op->activity->scope->agent, &op->task);
}

void weft_op_wake_at(struct weft_op *op, uint64_t deadline)
{
	if (!op->activity)
		return;
	expect_thread(op->activity->scope->agent->thread);
	weft_op_hold(op, true);
	weft_timer_start(weft_thread_self->io, &op->timer, deadline);
}

int weft_op_wake_at_frame(struct weft_op *op)
{
	enum weft_agent_kind kind;

	if (!op->activity)
		return 0;
	kind = op->activity->scope->agent->kind;
	if (kind != WEFT_AGENT_WINDOW && kind != WEFT_AGENT_DEDICATED_WORKER)
		return -ENOTSUP;
	weft_op_wake_at(op, (weft_now() / WEFT_FRAME_NS + 1) * WEFT_FRAME_NS);
	return 0;
}
