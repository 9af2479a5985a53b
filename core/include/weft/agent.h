/*
 * Agents and their clusters.
 *
 * An agent has an event loop, a root scope and a ledger. It lives on one thread for good, and only
 * that thread may call the functions that take it. Clusters and liveness counts are shared.
 *
 * An agent's tasks run on a pooled stack, which it keeps only while it is parked. Everything else,
 * I/O callbacks and messages too, runs on the thread's scheduler stack.
 */
#ifndef WEFT_AGENT_H
#define WEFT_AGENT_H

#include <weft/task.h>
#include <weft/thread.h>

enum weft_agent_kind {
	WEFT_AGENT_WINDOW,
	WEFT_AGENT_DEDICATED_WORKER,
	WEFT_AGENT_SHARED_WORKER,
	WEFT_AGENT_SERVICE_WORKER,
	WEFT_AGENT_WORKLET,
};

const char *weft_agent_kind_name(enum weft_agent_kind kind);

/* A cluster is only an identity, so it is passed by value. */
struct weft_cluster {
	uint64_t id;
	bool isolated;
};

struct weft_cluster weft_cluster_new(bool cross_origin_isolated);

static inline bool weft_cluster_may_share_memory(struct weft_cluster from, struct weft_cluster to)
{
	return from.id == to.id && from.isolated;
}

/*
 * Counts the agents of a program that have work, and the messages in flight between them. Whoever
 * takes the count to zero calls @quiet.
 */
struct weft_liveness {
	unsigned int count;
	void (*quiet)(struct weft_liveness *liveness);
};

/* Context: any thread. NULL is ignored. */
void weft_liveness_get(struct weft_liveness *liveness);
void weft_liveness_put(struct weft_liveness *liveness);

enum weft_end {
	WEFT_END_CLOSED,
	WEFT_END_KILLED,
	WEFT_END_CPU,
	WEFT_END_MEMORY,
};

#define WEFT_SLICE_NS WEFT_MSEC
#define WEFT_LONG_TASK_NS (50 * WEFT_MSEC)
#define WEFT_TASK_REALMS 4

/* A task with its microtasks. @realms has the first few in which it ran script. */
struct weft_task_report {
	uint64_t start, duration;
	enum weft_task_source source;
	unsigned int realm_count;
	struct weft_realm *realms[WEFT_TASK_REALMS];
};

/**
 * struct weft_agent_ops - what an agent tells its owner; each is optional
 * @idle:      no task is runnable and no operation holds. Scheduler stack.
 * @ran:       after each of its slices, unless it is to end. Scheduler stack.
 * @long_task: on the agent's stack, after the checkpoint
 * @closing:   the last thing on the agent's stack, after weft_agent_close() but not after a kill
 * @ended:     its ledger is released, and the owner may free it. Scheduler stack.
 */
struct weft_agent_ops {
	void (*idle)(struct weft_agent *agent);
	void (*long_task)(struct weft_agent *agent, const struct weft_task_report *report);
	void (*closing)(struct weft_agent *agent);
	void (*ended)(struct weft_agent *agent, enum weft_end why);
	void (*ran)(struct weft_agent *agent);
};

/**
 * struct weft_agent_config
 * @creator:      a dedicated worker or worklet joins its cluster; any agent its liveness count
 * @cluster:      for a window: the one that its key leads to. If it is 0, or for a shared or service
 *                worker, there is a new cluster, isolated as this one says.
 * @liveness:     optional, for an agent with no @creator
 * @memory_limit: bytes, past which it is killed; 0 for no limit
 * @task_limit_ns: script time of any one task, whatever it works for, past which it is killed; or 0
 * @can_block:    let it block although its kind cannot, on a thread of its own
 * @ledgered:     all that its jobs, tasks and operations own is in its ledger, so a kill drops
 *                them without calling discard() or cancel()
 */
struct weft_agent_config {
	enum weft_agent_kind kind;
	const struct weft_agent_ops *ops;
	const struct weft_agent *creator;
	struct weft_cluster cluster;
	struct weft_liveness *liveness;
	size_t memory_limit;
	uint64_t task_limit_ns;
	bool can_block, ledgered;
};

/**
 * struct weft_payer - who answers for an agent's background work, which may outlast the agent
 * @hold:    a piece of work begins; the payer must last until the matching @release
 * @charge:  the work has used @cpu_ns more
 * @inherit: the agent has ended, and the work still holds @size bytes that its ledger counted
 * @release: the work is over; @size is what @inherit was given for it, or 0
 *
 * All are called on the agent's thread, on any stack.
 */
struct weft_payer {
	const struct weft_payer_ops {
		void (*hold)(struct weft_payer *payer);
		void (*charge)(struct weft_payer *payer, uint64_t cpu_ns);
		void (*inherit)(struct weft_payer *payer, size_t size);
		void (*release)(struct weft_payer *payer, size_t size);
	} * ops;
};

/**
 * struct weft_agent - its owner provides the memory, and may read the first group of fields
 * @deep_stack_size: while it is set aside, the bytes that its stack holds beyond the usual
 * @script_ns:       all the CPU time that it has used on its thread
 * @payer:           optional, and for its owner to set
 * @dying:           it has been killed, and @end says why
 */
struct weft_agent {
	uint64_t signifier;
	enum weft_agent_kind kind;
	bool can_block, dying;
	enum weft_end end;
	struct weft_cluster cluster;
	struct weft_liveness *liveness;
	struct weft_thread *thread;
	struct weft_ledger ledger;
	size_t deep_stack_size;
	uint64_t script_ns;
	struct weft_payer *payer;

	const struct weft_agent_ops *ops;
	struct weft_engine *engine;
	bool ledgered, closing, busy, paused, computing;
	unsigned int preempt_count;
	struct weft_list run_link, thread_link, spinners, activities;
	struct weft_stack *stack;
	struct weft_scope *top;
	struct weft_spinner *resuming;
	uint64_t charged_until, task_ns, task_limit_ns;
	struct weft_task_report report;
	struct weft_message start;
	struct weft_task *first_task;
	struct weft_scope root;
};

/* The agent whose stack this is, or NULL. */
extern __thread struct weft_agent *weft_agent_self;

/**
 * weft_agent_init() - make an agent on the calling thread
 *
 * Return: 0; -ENOMEM; or -EINVAL if it can block, or lacks the creator that its kind needs.
 */
int weft_agent_init(struct weft_agent *agent, const struct weft_agent_config *config);

/**
 * weft_agent_spawn() - make an agent on the thread that its kind calls for, and post @first to it
 *
 * An agent that cannot block goes to the shared threads in turn, but a worklet stays with its
 * creator. Messages posted to the returned thread after this call arrive after the agent exists.
 * By then it may have ended and been freed.
 *
 * Context: any thread; the creator's, if there is one.
 * Return: its thread, or NULL with errno set: EAGAIN past WEFT_MAX_DEDICATED_THREADS.
 */
struct weft_thread *weft_agent_spawn(struct weft_runtime *runtime, struct weft_agent *agent,
				     const struct weft_agent_config *config,
				     struct weft_task *first);

/** weft_agent_close() - finish the running task and its microtasks, discard the rest, and end */
void weft_agent_close(struct weft_agent *agent);

/**
 * weft_agent_kill() - end an agent without running any more of its code
 *
 * It only marks the agent, which ends later in this turn of the thread. An agent that is running
 * goes on to its next preemption point.
 */
void weft_agent_kill(struct weft_agent *agent, enum weft_end why);

/**
 * weft_activity_charge() - count the CPU time that another thread has used for @activity
 * @total_ns: all that this piece of work has used so far, which is limited as a task's time is
 *
 * Past either limit, the agent is killed. Context: the scheduler stack.
 */
void weft_activity_charge(struct weft_activity *activity, uint64_t cpu_ns, uint64_t total_ns);

/** weft_agent_charge_task() - the same for the task that @agent has paused in, and its activity */
void weft_agent_charge_task(struct weft_agent *agent, uint64_t cpu_ns);

/**
 * weft_preempt_point() - let other agents run if the slice is used up; a killed agent ends here
 *
 * The agent cannot tell: none of its own tasks or jobs run meanwhile.
 */
void weft_preempt_point(void);

/* Between these, which nest, the running agent is not set aside. */
static inline void weft_preempt_disable(void)
{
	weft_agent_self->preempt_count++;
	__asm__ volatile("" ::: "memory");
}

static inline void weft_preempt_enable(void)
{
	__asm__ volatile("" ::: "memory");
	weft_agent_self->preempt_count--;
}

/* A condition to wait for. All zeroes is a shut gate; one waiter may use it at a time. */
struct weft_gate {
	bool open;
	struct weft_agent *agent;
	struct weft_task *resume;
};

/** weft_gate_open() - Context: any stack of the waiter's thread */
void weft_gate_open(struct weft_gate *gate);

/**
 * weft_spin() - set the running task aside until @gate opens, while the agent's loop goes on
 *
 * A checkpoint runs first. The caller resumes as a new task of the same source.
 *
 * Return: 0; -EBUSY inside a nested run; -ENOMEM past the cap on stacks.
 */
int weft_spin(struct weft_gate *gate);

/** weft_pause() - run nothing of this agent until @gate opens; other agents go on */
void weft_pause(struct weft_gate *gate);

#endif
