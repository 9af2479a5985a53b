/* What the scheduler's files share. Unless noted, each structure is its thread's alone. */
#ifndef WEFT_SCHED_INTERNAL_H
#define WEFT_SCHED_INTERNAL_H

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <weft/agent.h>
#include <weft/engine.h>

#include "sched/expect.h"
#include "sched/mailbox.h"
#include "sched/stack.h"

/* Why an agent's stack went back to the scheduler. */
enum weft_yield {
	WEFT_YIELD_DONE,      /* no task is runnable; the stack is free */
	WEFT_YIELD_SLICE,     /* the slice ended between tasks; the stack is free */
	WEFT_YIELD_PREEMPTED, /* it ended inside one */
	WEFT_YIELD_WAITING,   /* until weft_agent_wake() */
};

/**
 * struct weft_reclaim - a thread's freed memory, on its way back to the system
 * @dead:         blocks to free; the first has had @discarded bytes of its pages taken already
 * @large_blocks: how many have come singly since @dead was last empty
 * @freed_at:     when the last batch of them ended
 * @arena:        the thread's own, or 0
 */
struct weft_reclaim {
	bool has_chores, just_trimmed, purge_wanted, purging;
	unsigned int large_blocks, arena;
	struct weft_timer trim;
	struct weft_list dead;
	size_t discarded;
	uint64_t freed_at;
	struct weft_work purge;
};

/* The messages for one thread that have not left yet. It is in the outbox's list while it has any. */
struct weft_bundle {
	struct weft_message *newest, *oldest;
	struct weft_bundle *next;
};

/**
 * struct weft_outbox
 * @bundles: one for each shared thread
 * @serial:  counts the times that it has been emptied
 * @posted:  all the messages that its thread has posted, by way of it or not; others may read this
 */
struct weft_outbox {
	struct weft_bundle *bundles, *filled;
	uint64_t serial, posted;
};

/**
 * struct weft_thread
 * @woken:   agents that became runnable; each runs in the next turn
 * @hogs:    agents that used up a slice; one runs in each turn
 * @starved: agents that found no stack, until @retry
 * @link:    in its runtime's list of idle threads; this and all below it are under that one's lock
 */
struct weft_thread {
	struct weft_mailbox mailbox;

	struct weft_io *io;
	struct weft_runtime *runtime;
	unsigned int index;
	bool dedicated;

	/* Senders read the fields above, so those that change begin another cache line. */
	_Alignas(ARCH_CACHE_LINE) bool stopping;
	bool hog_sat_out, expects_reply, has_paused;
	unsigned int watches_to_skip, watch_penalty;
	struct weft_list woken, hogs, starved, agents, at_exit;
	struct weft_timer retry;
	struct weft_outbox outbox;
	enum weft_yield yield;
	uint64_t slice_end;
	uint64_t cpu_ns, cpu_checked; /* its CPU clock, and when that was read */
	uint64_t unchecked_ns;	      /* what agents have been charged since */

	timer_t tick;
	bool has_tick;
	uint64_t usual_sleep_ns; /* a moving average */
	volatile sig_atomic_t ticking, ran_since_tick, retrying, retries;

	struct weft_reclaim reclaim;

	struct weft_message stop;
	struct weft_list link;
	pthread_t pthread;
	int cpu, error;
	bool launched;
	sem_t ready;
};

/* The first part never changes once it runs. @lock guards the rest, and no hot path takes it. */
struct weft_runtime {
	struct weft_runtime_config config;
	cpu_set_t cpus;
	struct weft_work_pool *work, *prompt_work;
	unsigned int next_shared; /* atomic */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool stopping;
	int error;
	unsigned int active, quiet_rounds;
	unsigned int count;
	struct weft_list idle;
	struct weft_thread *threads[WEFT_MAX_THREADS + WEFT_MAX_DEDICATED_THREADS];
};

/* A task that weft_spin() set aside; it lives on that task's stack. */
struct weft_spinner {
	struct weft_list link;
	struct weft_stack *stack;
	struct weft_task resume;
};

/* queue.c */
int weft_scope_init(struct weft_scope *scope, struct weft_agent *agent);
void weft_scope_end(struct weft_scope *scope, bool call_back);

/* task.c */
struct weft_task *weft_task_take(struct weft_scope *scope);
void weft_task_run(struct weft_scope *scope, struct weft_task *task);
void weft_tasks_drop(struct weft_scope *scope, bool call_back);

/* activity.c */
void weft_activity_init(struct weft_activity *activity, struct weft_scope *scope);
void weft_activity_drop(struct weft_activity *activity, bool call_back);
void weft_activities_free(void);

/* agent.c */
void weft_agent_wake(struct weft_agent *agent);
void weft_agent_run(struct weft_agent *agent);
void weft_agent_yield(struct weft_agent *agent, enum weft_yield why);
void weft_agent_interrupt(struct weft_agent *agent);

/* charge.c */
void weft_agent_start_clock(struct weft_agent *agent);
void weft_agent_charge(struct weft_agent *agent, uint64_t now);

/* lifecycle.c */
uint64_t weft_unique_number(void);
void weft_agent_wind_down(struct weft_agent *agent, bool call_back);
void weft_agent_reap(struct weft_agent *agent);

/* loop.c */
void weft_loop_main(void);

/* post.c */
int weft_outbox_init(struct weft_thread *thread);

/* thread.c */
struct weft_thread *weft_thread_new(struct weft_runtime *runtime, unsigned int index);
int weft_thread_setup(struct weft_thread *thread);
void weft_thread_loop(struct weft_thread *thread);
void weft_thread_settle(struct weft_thread *thread);
void weft_thread_teardown(struct weft_thread *thread);

/* runtime.c */
struct weft_thread *weft_runtime_lend_thread(struct weft_runtime *runtime);
void weft_runtime_return_thread(struct weft_thread *thread);

/* preempt.c */
int weft_tick_create(struct weft_thread *thread);
void weft_tick_start(struct weft_thread *thread);
void weft_tick_stop(struct weft_thread *thread);
void weft_tick_destroy(struct weft_thread *thread);

/* reclaim.c */
extern const struct weft_ledger_bulk weft_reclaim_bulk;
void weft_reclaim_setup(void);
void weft_reclaim_init(struct weft_reclaim *reclaim);
void weft_reclaim_do_chores(struct weft_reclaim *reclaim);
void weft_reclaim_plan_trim(struct weft_thread *thread, bool has_work);
void weft_reclaim_end(struct weft_reclaim *reclaim);

/* work.c */
struct weft_work_pool *weft_work_pool_new(struct weft_runtime *runtime, bool prompt);
void weft_work_pool_stop(struct weft_work_pool *pool);
void weft_work_pool_free(struct weft_work_pool *pool);

/* The engine, its table and each entry are all optional. */
#define engine_has(engine, op) ((engine) && (engine)->ops && (engine)->ops->op)

#endif
