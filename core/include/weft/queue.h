/*
 * The microtask queue: one for each thread, holding a stack of scopes.
 *
 * All of it belongs to the calling thread, and uses no atomics. Any thread may use it, with or
 * without a runtime. Each agent has a stack of its own; switching agents swaps the top pointer.
 */
#ifndef WEFT_QUEUE_H
#define WEFT_QUEUE_H

#include <weft/ledger.h>

/* Names a scope or an activity on one thread. None is ever reused, and 0 names nothing. */
typedef uint64_t weft_id;

union weft_word {
	void *ptr;
	uint64_t u64;
};

/*
 * Exactly one of the two is called for each job, with its three words of data. They go by value,
 * because the job may move the ring, and so that they travel in registers. @discard is optional.
 */
struct weft_job_ops {
	void (*run)(union weft_word a, union weft_word b, union weft_word c);
	void (*discard)(union weft_word a, union weft_word b, union weft_word c);
};

/* Jobs are stored by value, two to a cache line. */
struct weft_job {
	const struct weft_job_ops *ops;
	union weft_word data[3];
};

/* Each has one task queue in each scope. <weft/task.h> has the rules. */
enum weft_task_source {
	WEFT_SOURCE_HOST,
	WEFT_SOURCE_PUMP, /* completions that the innermost scope runs, whichever owns them */
	WEFT_SOURCE_NETWORK,
	WEFT_SOURCE_TIMER,
	WEFT_SOURCE_MESSAGE,
	WEFT_SOURCE_DOM,
	WEFT_SOURCE_ENGINE, /* ECMAScript's generic, timeout and finalization jobs */
	WEFT_SOURCE_POSTED,
	WEFT_SOURCE_RENDERING,
	WEFT_SOURCE_IDLE, /* taken only when no other task is runnable */
	WEFT_SOURCES
};

/**
 * struct weft_activity - pending work that ends together, such as one request's
 * @pending:   how many of its operations keep its scope waiting
 * @script_ns: the time that its tasks have taken, with their microtasks
 * @limit_ns:  the agent is killed when @script_ns passes this
 * @watcher:   optional; a task that is posted whenever one of its operations ends
 * @document:  optional, and for its user: that of the operations which are begun in it
 * @ending:    for its user to set while it lets go of the operations that are left
 */
struct weft_activity {
	weft_id id;
	struct weft_scope *scope;
	struct weft_list link, ops;
	unsigned int pending;
	bool ending;
	uint64_t script_ns, limit_ns;
	struct weft_task *watcher;
	struct weft_document *document;
};

#define WEFT_SCOPE_INLINE_JOBS 8

/**
 * struct weft_scope - one level of the queue; its user provides the memory
 * @activity:  whose code is running; an engine saves it in a reaction and restores it for the job
 * @ring:      a power-of-two ring; @head and @tail run free
 * @stopped:   set by weft_scope_stop()
 * @engine:    the innermost engine
 * @script:    the innermost entry into script that began in this scope
 * @pending:   the sum over its activities
 * @own:       the activity of whatever belongs to no other
 * @queued:    a bit for each source whose list in @tasks is initialised
 *
 * Only @id and @activity are for users to read. Hold a scope by @id, never by pointer.
 */
struct weft_scope {
	weft_id id, activity;
	struct weft_job *ring;
	uint32_t head, tail, mask;
	bool checkpointing, stopped;
	struct weft_scope *outer;
	struct weft_engine *engine;
	struct weft_script *script;
	struct weft_agent *agent;
	struct weft_ledger *ledger;

	unsigned int pending, queued, last_source;
	weft_id task_activity;
	struct weft_activity own;
	struct weft_list tasks[WEFT_SOURCES];
	struct weft_job inline_ring[WEFT_SCOPE_INLINE_JOBS];
};

extern __thread struct weft_scope *weft_scope_top;

/* The slow paths of the inline functions below. */
struct weft_scope *weft_queue_start(void);
int weft_scope_grow(struct weft_scope *scope);

/** weft_queue_release() - discard the thread's own jobs and free its memory, before it exits */
void weft_queue_release(void);

static inline struct weft_scope *weft_scope_current(void)
{
	return __builtin_expect(!!weft_scope_top, 1) ? weft_scope_top : weft_queue_start();
}

/**
 * weft_scope_enter() - hide the pending jobs and tasks, and start empty
 *
 * Return: 0, or -ENOMEM.
 */
int weft_scope_enter(struct weft_scope *scope);

/**
 * weft_scope_leave() - end the current scope, and show the hidden one again
 *
 * Its operations are cancelled, and the jobs and tasks that it still holds are discarded.
 */
void weft_scope_leave(void);

/** weft_scope_find() - the scope that @id names, or NULL if it has ended */
struct weft_scope *weft_scope_find(weft_id id);

/** weft_scope_stop() - have @scope run no further job or task; its leave will discard them */
void weft_scope_stop(struct weft_scope *scope);

static inline int weft_scope_push(struct weft_scope *scope, struct weft_job job)
{
	struct weft_job *slot;

	if (__builtin_expect(scope->tail - scope->head > scope->mask, 0)) {
		int err = weft_scope_grow(scope);

		if (err)
			return err;
	}
	/* Word by word: GCC would pass a whole struct through the stack once for each inlined call. */
	slot = &scope->ring[scope->tail++ & scope->mask];
	slot->ops = job.ops;
	slot->data[0].u64 = job.data[0].u64;
	slot->data[1].u64 = job.data[1].u64;
	slot->data[2].u64 = job.data[2].u64;
	return 0;
}

/**
 * weft_job_enqueue() - queue a job in the current scope
 *
 * Return: 0, or -ENOMEM, in which case the caller still owns @job.
 */
static inline int weft_job_enqueue(struct weft_job job)
{
	return weft_scope_push(weft_scope_current(), job);
}

/**
 * weft_job_enqueue_in() - queue a job for the scope that owns it
 * @owner: that scope; if it has ended, the current scope takes the job
 *
 * Return: 0, or -ENOMEM, in which case the caller still owns @job.
 */
static inline int weft_job_enqueue_in(weft_id owner, struct weft_job job)
{
	struct weft_scope *current = weft_scope_current();
	struct weft_scope *scope = current->id == owner ? current : weft_scope_find(owner);

	return weft_scope_push(scope ? scope : current, job);
}

/* These three see the current scope alone. */

static inline bool weft_jobs_pending(void)
{
	return weft_scope_current()->head != weft_scope_current()->tail;
}

/** weft_jobs_drain() - run jobs, first in, first out, until none is left */
void weft_jobs_drain(void);

/** weft_jobs_clear() - discard every job */
void weft_jobs_clear(void);

/** weft_checkpoint() - drain, unless a checkpoint of this scope is under way */
void weft_checkpoint(void);

#endif
