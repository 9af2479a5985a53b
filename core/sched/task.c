/* Task queues: posting, and choosing the next runnable task. */
#include "sched/internal.h"

#define SOURCE_BIT(source) (1U << (source))

/* The worst state of a document and its ancestors. */
static enum weft_document_state state_of(const struct weft_document *document)
{
	enum weft_document_state state = WEFT_DOCUMENT_ACTIVE;

	for (; document; document = document->parent)
		state = max(state, document->state);
	return state;
}

static void evict_ops_of(struct weft_activity *activity)
{
	struct weft_op *op;

	weft_list_for_each(op, &activity->ops, link) {
		if (state_of(op->task.document) == WEFT_DOCUMENT_EVICTED) {
			weft_op_wake(op);
			weft_op_hold(op, false);
		}
	}
}

/* Their tasks are posted, so that they are discarded now and not when they would have come. */
static void evict_ops(struct weft_agent *agent)
{
	struct weft_activity *activity;

	evict_ops_of(&agent->root.own);
	weft_list_for_each(activity, &agent->activities, link)
		evict_ops_of(activity);
}

void weft_document_set_state(struct weft_document *document, enum weft_document_state state)
{
	expect_thread(document->agent->thread);
	if (document->state == WEFT_DOCUMENT_EVICTED)
		return;
	document->state = state;
	if (state == WEFT_DOCUMENT_EVICTED)
		evict_ops(document->agent);
	if (state != WEFT_DOCUMENT_FROZEN)
		weft_agent_wake(document->agent);
}

static struct weft_scope *scope_for(struct weft_agent *agent, const struct weft_task *task)
{
	struct weft_scope *scope;

	if (likely(!task->scope || task->scope == agent->root.id) ||
	    task->source == WEFT_SOURCE_PUMP)
		return &agent->root;
	scope = weft_scope_find(task->scope);
	return scope ? scope : agent->top;
}

void weft_task_post(struct weft_agent *agent, struct weft_task *task)
{
	struct weft_scope *scope;

	expect_thread(agent->thread);
	if (weft_task_queued(task))
		return;
	scope = scope_for(agent, task);
	if (!(scope->queued & SOURCE_BIT(task->source))) {
		scope->queued |= SOURCE_BIT(task->source);
		weft_list_init(&scope->tasks[task->source]);
	}
	weft_list_add_tail(&task->link, &scope->tasks[task->source]);
	weft_agent_wake(agent);
}

static struct weft_task *take_from(struct weft_scope *scope, unsigned int source)
{
	struct weft_task *task;

	if (!(scope->queued & SOURCE_BIT(source)))
		return NULL;
	weft_list_for_each(task, &scope->tasks[source], link) {
		if (state_of(task->document) != WEFT_DOCUMENT_FROZEN) {
			weft_task_cancel(task);
			return task;
		}
	}
	if (weft_list_empty(&scope->tasks[source]))
		scope->queued &= ~SOURCE_BIT(source);
	return NULL;
}

/* Sources take turns, so that none starves. An evicted document's tasks are taken too. */
struct weft_task *weft_task_take(struct weft_scope *scope)
{
	struct weft_scope *root = &scope->agent->root;
	unsigned int left = scope->queued | (root->queued & SOURCE_BIT(WEFT_SOURCE_PUMP));

	left &= ~SOURCE_BIT(WEFT_SOURCE_IDLE);
	while (left) {
		unsigned int later = left & (~1U << scope->last_source);
		unsigned int source = __builtin_ctz(later ? later : left);
		struct weft_task *task =
			take_from(source == WEFT_SOURCE_PUMP ? root : scope, source);

		if (task) {
			scope->last_source = source;
			return task;
		}
		left &= ~SOURCE_BIT(source);
	}
	return take_from(scope, WEFT_SOURCE_IDLE);
}

void weft_task_run(struct weft_scope *scope, struct weft_task *task)
{
	scope->activity = task->activity;
	scope->task_activity = task->activity;
	if (likely(state_of(task->document) != WEFT_DOCUMENT_EVICTED))
		task->run(task);
	else if (task->discard)
		task->discard(task);
}

void weft_tasks_drop(struct weft_scope *scope, bool call_back)
{
	while (scope->queued) {
		unsigned int source = __builtin_ctz(scope->queued);
		struct weft_task *task;

		if (weft_list_empty(&scope->tasks[source])) {
			scope->queued &= ~SOURCE_BIT(source);
			continue;
		}
		task = weft_list_first(&scope->tasks[source], struct weft_task, link);
		weft_task_cancel(task);
		if (call_back && task->discard)
			task->discard(task);
	}
}
