/*
 * The runtime and its threads.
 *
 * Shared threads, one for each CPU, run the agents that cannot block. An agent that can block gets
 * a dedicated thread, from a pool. A &struct weft_thread stays valid until the runtime is
 * destroyed. Any thread may post to it; all else of a thread is its own.
 */
#ifndef WEFT_THREAD_H
#define WEFT_THREAD_H

#include <weft/io.h>

struct weft_runtime;
struct weft_thread;

#define WEFT_MAX_THREADS 1024
#define WEFT_MAX_DEDICATED_THREADS 256

/**
 * struct weft_runtime_config
 * @threads:  how many shared threads; 0 for weft_cpu_count()
 * @unpinned: let the kernel move them
 * @enter:    optional; called on each shared thread before its loop. A negative errno stops all.
 * @leave:    optional; called after the loop on each one that entered, once its agents have ended
 */
struct weft_runtime_config {
	unsigned int threads;
	enum weft_io_backend io;
	bool unpinned;
	int (*enter)(struct weft_thread *thread, void *user);
	void (*leave)(struct weft_thread *thread, void *user);
	void *user;
};

/** weft_cpu_count() - the CPUs that the affinity mask and the cgroup quota allow */
unsigned int weft_cpu_count(void);

/** weft_runtime_create() - 0, or a negative errno. Messages posted now wait for the run. */
int weft_runtime_create(const struct weft_runtime_config *config, struct weft_runtime **runtime);

/**
 * weft_runtime_run() - become shared thread 0, start the others, and return once all have stopped
 *
 * Return: 0, or the negative errno with which a thread failed to start.
 */
int weft_runtime_run(struct weft_runtime *runtime);

/** weft_runtime_stop() - kill every agent and end every thread. Context: any thread. */
void weft_runtime_stop(struct weft_runtime *runtime);
void weft_runtime_destroy(struct weft_runtime *runtime);

unsigned int weft_runtime_threads(const struct weft_runtime *runtime);
struct weft_thread *weft_runtime_thread(struct weft_runtime *runtime, unsigned int index);

/* The calling thread, or NULL if it is not a runtime's. */
extern __thread struct weft_thread *weft_thread_self;

struct weft_runtime *weft_thread_runtime(const struct weft_thread *thread);
struct weft_io *weft_thread_io(const struct weft_thread *thread);

/** weft_thread_index() - its place among the shared threads; past their number if dedicated */
unsigned int weft_thread_index(const struct weft_thread *thread);

/** weft_thread_at_exit() - run @defer when the calling thread stops, before its I/O is destroyed */
void weft_thread_at_exit(struct weft_defer *defer);

/* @deliver runs on the receiver's scheduler stack, so it may post tasks but not run script. */
struct weft_message {
	struct weft_message *next;
	void (*deliver)(struct weft_message *message);
};

/**
 * weft_thread_post() - send a message, without a lock; this cannot fail
 *
 * One sender's messages arrive in order, each exactly once. A thread that has stopped still takes
 * messages until every thread has, both before its leave() and after it.
 *
 * Context: any thread; one that is not the runtime's must return before the runtime stops.
 */
void weft_thread_post(struct weft_thread *thread, struct weft_message *message);

/**
 * weft_thread_post_batched() - post to a shared thread, together with others that are for it
 *
 * The messages leave with one atomic write and at most one wake-up, before this thread next runs its
 * agents or polls. Those that are posted in this way keep their order, but weft_thread_post() may
 * overtake them.
 *
 * Context: a shared thread of the same runtime.
 * Return: a ticket for weft_thread_still_holds(), which is never 0.
 */
uint64_t weft_thread_post_batched(struct weft_thread *thread, struct weft_message *message);

/** weft_thread_still_holds() - the message that got @ticket has not left, so it may yet be changed */
bool weft_thread_still_holds(uint64_t ticket);

/** weft_thread_send_batches() - have the calling thread's batched messages leave now */
void weft_thread_send_batches(void);

/** weft_thread_messages_posted() - how many @thread has posted so far. Context: any thread. */
uint64_t weft_thread_messages_posted(const struct weft_thread *thread);

/**
 * weft_thread_expect_reply() - have this thread watch its mailbox briefly before it next sleeps
 *
 * A quick answer then costs neither side a system call. Context: a runtime's thread.
 */
void weft_thread_expect_reply(void);

/** weft_free() - free(); on a runtime's thread, a large block goes in pieces, between slices */
void weft_free(void *block);

/**
 * weft_thread_purge() - give what this thread has freed back to the system now, not in a few seconds
 *
 * A background thread does the work. Context: a runtime's thread.
 */
void weft_thread_purge(void);

/**
 * struct weft_work - a long computation that must not hold up an event loop
 * @run:      called on a background thread
 * @done:     then called on the submitting thread's scheduler stack. Work without it cannot be
 *            cancelled, and its @run may free it or submit it again.
 * @owner:    any value. Those with the same one share a few threads, and leave the others free.
 * @prompt:   it is likely to be short, so it has an event loop's priority until it proves long
 * @cpu_ns:   the CPU time that @run has used, as of the call to @progress or @done
 * @progress: optional; called as @done is, every few milliseconds while @run polls
 */
struct weft_work {
	void (*run)(struct weft_work *work);
	void (*done)(struct weft_work *work);
	const void *owner;
	uint64_t cpu_ns;
	void (*progress)(struct weft_work *work);
	bool prompt;

	struct weft_work_lane *lane;
	struct weft_worker *worker;
	struct weft_list link;
	struct weft_message reply, report;
	struct weft_thread *origin;
	uint64_t used_ns; /* atomic, as are the next two */
	bool reporting, cancelled;
};

/**
 * weft_work_submit() - 0, or a negative errno
 *
 * Context: a runtime's thread; for work without &weft_work.done, a background thread too.
 */
int weft_work_submit(struct weft_work *work);

/** weft_work_again() - have the running work, which has no &weft_work.done, queued once it returns */
void weft_work_again(void);

/**
 * weft_work_cancel() - drop @work, or if it has started, have its next poll tell it to stop
 *
 * Return: true if it had not started, and now no callback will come.
 */
bool weft_work_cancel(struct weft_work *work);

/**
 * weft_work_poll() - for &weft_work.run to call about every millisecond, if it can
 *
 * It reports progress, and may wait while other owners' long work has its turn, so the caller must
 * hold no lock. Outside background work it does nothing.
 *
 * Return: false if the work has been cancelled.
 */
bool weft_work_poll(void);

/**
 * weft_work_step_aside() - for long work that cannot poll: run at low priority, and hold no turn
 *
 * Context: a signal's handler, which has interrupted no function of this header's. Call it again.
 */
void weft_work_step_aside(void);

/**
 * weft_work_sink() - for work that was cancelled and cannot stop: run at the lowest priority of all
 *
 * Its thread then ends as soon as it can. Context: as for weft_work_step_aside(), and after that.
 */
void weft_work_sink(void);

/**
 * weft_preempt_setup() - slice time with a timer signal, and not only at weft_preempt_point()
 * @start, @end: code that may be set aside at any instruction, as it holds no shared state
 *
 * Call it before the runtime runs. It takes SIGURG. In a sanitizer build the signal only forces
 * the engine's next poll.
 */
void weft_preempt_setup(const void *start, const void *end);

/** weft_preempt_code() - a second range of such code, for what an engine makes while it runs */
void weft_preempt_code(const void *start, const void *end);

#endif
