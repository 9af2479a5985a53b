/*
 * Tasks, the documents that they may belong to, and the pending operations that produce them.
 *
 * All belong to their agent's thread. Unless a function says otherwise it may be called from any
 * stack of that thread, an I/O callback's included. A task's callbacks run on the agent's stack.
 */
#ifndef WEFT_TASK_H
#define WEFT_TASK_H

#include <weft/io.h>
#include <weft/queue.h>

enum weft_document_state {
	WEFT_DOCUMENT_ACTIVE,
	WEFT_DOCUMENT_FROZEN,  /* its tasks wait in place */
	WEFT_DOCUMENT_EVICTED, /* its tasks are discarded; this is final */
};

/* It must outlive its tasks and its children, which are on the same thread. */
struct weft_document {
	struct weft_agent *agent;
	struct weft_document *parent;
	enum weft_document_state state;
};

/* Only its own agent is told: set the state of a child in another agent again afterwards. */
void weft_document_set_state(struct weft_document *document, enum weft_document_state state);

/**
 * struct weft_task
 * @run:      its steps; it is off its queue by then, and may be posted again or freed
 * @discard:  optional; called in place of @run if its scope ends or its document is evicted
 * @document: optional; the task is runnable only while this and its ancestors are active
 * @scope:    the scope whose loop runs it; if that has ended, the current one; 0 for the root
 * @activity: optional; what it runs on behalf of, and is charged to
 */
struct weft_task {
	struct weft_list link;
	void (*run)(struct weft_task *task);
	void (*discard)(struct weft_task *task);
	struct weft_document *document;
	weft_id scope, activity;
	enum weft_task_source source;
};

static inline void weft_task_init(struct weft_task *task, enum weft_task_source source,
				  void (*run)(struct weft_task *))
{
	*task = (struct weft_task){ .run = run, .source = source };
	weft_list_init(&task->link);
}

static inline bool weft_task_queued(const struct weft_task *task)
{
	return !weft_list_empty(&task->link);
}

/** weft_task_post() - queue @task behind the others of its source, unless it is queued */
void weft_task_post(struct weft_agent *agent, struct weft_task *task);

/** weft_task_cancel() - take @task off its queue, calling nothing; harmless if it is on none */
static inline void weft_task_cancel(struct weft_task *task)
{
	weft_list_del(&task->link);
}

/**
 * weft_activity_begin() - start an activity in @agent's root scope
 * @limit_ns: its script time, or WEFT_NEVER
 *
 * Return: 0, or -ENOMEM.
 */
int weft_activity_begin(struct weft_agent *agent, struct weft_activity *activity,
			uint64_t limit_ns);

/**
 * weft_activity_end() - cancel the activity's operations and forget it; harmless if repeated
 *
 * Context: the agent's stack. Any stack will do if it has no operations or the agent is dead.
 */
void weft_activity_end(struct weft_activity *activity);

/** weft_activity_find() - the activity that @id names, or NULL if it has ended */
struct weft_activity *weft_activity_find(weft_id id);

/** weft_activity_current() - what the code that is running in @scope works for */
struct weft_activity *weft_activity_current(struct weft_scope *scope);

/**
 * struct weft_op - work that an agent waits for, such as a timer or a fetch
 * @task:   posted by weft_op_wake(), as often as there is something to do
 * @cancel: called on the agent's stack when its activity ends first, after weft_op_end()
 */
struct weft_op {
	struct weft_task task;
	struct weft_timer timer;
	struct weft_list link;
	struct weft_activity *activity;
	void (*cancel)(struct weft_op *op);
	bool holds;
};

/** weft_op_begin() - make @op pending in @activity; its @task must have been initialised */
void weft_op_begin(struct weft_op *op, struct weft_activity *activity,
		   void (*cancel)(struct weft_op *));

/** weft_op_end() - stop its timer, take its task off the queue, and forget it; may be repeated */
void weft_op_end(struct weft_op *op);

/**
 * weft_ops_hand_over() - give the operations of the current scope to the one that it hides
 *
 * Context: after weft_scope_finish(), unless the scope was stopped. None holds or is queued by then.
 */
void weft_ops_hand_over(void);

/** weft_op_hold() - whether @op keeps its scope from finishing, as it does at first */
void weft_op_hold(struct weft_op *op, bool holds);

/** weft_op_wake() - post its task; does nothing once it has ended */
void weft_op_wake(struct weft_op *op);

/** weft_op_wake_at() - hold until @deadline, then let go and wake */
void weft_op_wake_at(struct weft_op *op, uint64_t deadline);

#define WEFT_FRAME_NS (WEFT_SEC / 60)

/**
 * weft_op_wake_at_frame() - weft_op_wake_at() the frame clock's next tick
 *
 * Return: 0, or -ENOTSUP unless the agent is a window or a dedicated worker.
 */
int weft_op_wake_at_frame(struct weft_op *op);

#endif
