/* One thread: its set-up, and the turn in which it serves its mailbox, its agents and its I/O. */
#include <errno.h>
#include <stdlib.h>

#include "sched/internal.h"

/* About what a sleep and a wake-up cost, so a watch that fails at most doubles that. */
#define WATCH_NS (20 * WEFT_USEC)
#define MAX_WATCH_PENALTY 256U
#define QUICK_REPLY_NS (100 * WEFT_USEC)
/* An agent that pauses for quick replies has not finished its turn, so its output goes in batches. */
#define POLL_GAP_NS (WEFT_SLICE_NS / 4)
/*
 * A tick that wakes a sleeping thread costs about twice as much as stopping and starting the timer.
 * So a thread whose sleeps are usually longer than this stops the timer before each.
 */
#define LONG_SLEEP_NS (WEFT_SLICE_NS * 6 / 10)

__thread struct weft_thread *weft_thread_self;

struct weft_runtime *weft_thread_runtime(const struct weft_thread *thread)
{
	return thread->runtime;
}

struct weft_io *weft_thread_io(const struct weft_thread *thread)
{
	return thread->io;
}

unsigned int weft_thread_index(const struct weft_thread *thread)
{
	return thread->index;
}

static void retry_starved(struct weft_timer *timer)
{
	struct weft_thread *thread = container_of(timer, struct weft_thread, retry);

	weft_list_splice_tail(&thread->starved, &thread->woken);
}

static void deliver_stop(struct weft_message *message)
{
	container_of(message, struct weft_thread, stop)->stopping = true;
}

struct weft_thread *weft_thread_new(struct weft_runtime *runtime, unsigned int index)
{
	struct weft_thread *thread = aligned_alloc(ARCH_CACHE_LINE, sizeof(*thread));

	if (!thread)
		return NULL;
	*thread = (struct weft_thread){
		.runtime = runtime,
		.index = index,
		.dedicated = index >= runtime->config.threads,
		.stop.deliver = deliver_stop,
		.cpu = -1,
	};
	weft_list_init(&thread->woken);
	weft_list_init(&thread->hogs);
	weft_list_init(&thread->starved);
	weft_list_init(&thread->agents);
	weft_list_init(&thread->at_exit);
	weft_timer_init(&thread->retry, retry_starved);
	return thread;
}

/* A thread starts with its creator's mask, so one that is not pinned gets the process's back. */
static void set_affinity(struct weft_thread *thread)
{
	cpu_set_t cpus = thread->runtime->cpus;

	if (thread->cpu >= 0) {
		CPU_ZERO(&cpus);
		CPU_SET(thread->cpu, &cpus);
	}
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

int weft_thread_setup(struct weft_thread *thread)
{
	int err;

	/* Pinned first, so that all it allocates is on its own NUMA node. */
	set_affinity(thread);
	weft_reclaim_init(&thread->reclaim);
	weft_scope_current();
	weft_thread_self = thread;
	err = weft_io_create(thread->runtime->config.io, &thread->io);
	return err ?: weft_outbox_init(thread) ?: weft_tick_create(thread);
}

void weft_thread_at_exit(struct weft_defer *defer)
{
	weft_list_add(&defer->link, &weft_thread_self->at_exit);
}

void weft_thread_teardown(struct weft_thread *thread)
{
	while (!weft_list_empty(&thread->at_exit)) {
		struct weft_defer *defer =
			weft_list_first(&thread->at_exit, struct weft_defer, link);

		weft_defer_cancel(defer);
		defer->run(defer);
	}
	weft_tick_destroy(thread);
	if (thread->io) {
		weft_timer_stop(thread->io, &thread->retry);
		weft_timer_stop(thread->io, &thread->reclaim.trim);
		weft_io_destroy(thread->io);
	}
	free(thread->outbox.bundles);
	weft_reclaim_end(&thread->reclaim);
	weft_queue_release();
	weft_thread_self = NULL;
	thread->cpu = -1;
	set_affinity(thread);
}

static void deliver_messages(struct weft_thread *thread)
{
	struct weft_message *message, *next;

	for (message = mailbox_take(&thread->mailbox); message; message = next) {
		next = message->next;
		message->deliver(message);
	}
}

static void send_messages(struct weft_thread *thread)
{
	if (thread->outbox.filled)
		weft_thread_send_batches();
}

static void run_first_of(struct weft_list *agents)
{
	weft_agent_run(weft_list_first(agents, struct weft_agent, run_link));
}

/* Those that are woken meanwhile wait for the next turn, so that I/O is never starved. */
static void run_woken_agents(struct weft_thread *thread)
{
	struct weft_list batch;

	weft_list_init(&batch);
	weft_list_splice_tail(&thread->woken, &batch);
	while (!weft_list_empty(&batch))
		run_first_of(&batch);
}

static bool has_runnable_agents(const struct weft_thread *thread)
{
	return !weft_list_empty(&thread->woken) || !weft_list_empty(&thread->hogs);
}

/*
 * One hog has a slice, so however many there are, another agent waits for one at the most. It sits
 * out a turn in which others are ready, which lets their answers leave first; but never two.
 */
static void run_one_hog(struct weft_thread *thread)
{
	if (weft_list_empty(&thread->hogs))
		return;
	thread->hog_sat_out = !weft_list_empty(&thread->woken) && !thread->hog_sat_out;
	if (!thread->hog_sat_out)
		run_first_of(&thread->hogs);
}

void weft_thread_expect_reply(void)
{
	weft_thread_self->expects_reply = true;
}

/*
 * Returns true if a message came. It yields between looks, since the peer may need this very CPU.
 * Time that is spent in vain is made up for by skipping watches, more with each failure in a row.
 */
static bool watch_mailbox(struct weft_thread *thread)
{
	uint64_t start, spent = 0;

	if (!thread->expects_reply)
		return false;
	thread->expects_reply = false;
	if (thread->watches_to_skip) {
		thread->watches_to_skip--;
		return false;
	}
	for (start = weft_now(); spent < WATCH_NS; spent = weft_now() - start) {
		if (!mailbox_empty(&thread->mailbox)) {
			thread->watch_penalty /= 2;
			return true;
		}
		sched_yield();
	}
	/* The peer has most likely had this CPU meanwhile, so that time was not spent in vain. */
	if (spent < QUICK_REPLY_NS && !mailbox_empty(&thread->mailbox))
		return true;
	thread->watch_penalty = min(2 * thread->watch_penalty + 1, MAX_WATCH_PENALTY);
	thread->watches_to_skip = thread->watch_penalty * (min(spent, WEFT_MSEC) / WATCH_NS);
	return !mailbox_empty(&thread->mailbox);
}

static void note_sleep(struct weft_thread *thread, uint64_t slept_ns)
{
	thread->usual_sleep_ns += min(slept_ns, WEFT_SLICE_NS) / 8 - thread->usual_sleep_ns / 8;
}

static void poll_io(struct weft_thread *thread)
{
	bool has_paused = thread->has_paused;
	uint64_t began;

	thread->has_paused = false;
	if (has_runnable_agents(thread) || thread->reclaim.has_chores || thread->stopping) {
		weft_io_poll(thread->io, false);
		return;
	}
	if (watch_mailbox(thread)) {
		if (!has_paused || weft_now() - weft_io_now(thread->io) >= POLL_GAP_NS)
			weft_io_poll(thread->io, false);
		return;
	}
	if (thread->usual_sleep_ns > LONG_SLEEP_NS)
		weft_tick_stop(thread);
	began = weft_now();
	weft_io_poll(thread->io, mailbox_sleep(&thread->mailbox));
	mailbox_awake(&thread->mailbox);
	note_sleep(thread, weft_io_now(thread->io) - began);
}

void weft_thread_loop(struct weft_thread *thread)
{
	while (!thread->stopping) {
		if (unlikely(!weft_timer_pending(&thread->reclaim.trim)))
			weft_reclaim_plan_trim(thread, has_runnable_agents(thread) ||
							       !mailbox_empty(&thread->mailbox));
		deliver_messages(thread);
		send_messages(thread);
		run_one_hog(thread);
		run_woken_agents(thread);
		if (unlikely(thread->reclaim.has_chores))
			weft_reclaim_do_chores(&thread->reclaim);
		send_messages(thread);
		poll_io(thread);
	}
}

/* Delivers what has arrived, and ends every agent. */
void weft_thread_settle(struct weft_thread *thread)
{
	deliver_messages(thread);
	while (!weft_list_empty(&thread->agents)) {
		struct weft_agent *agent;

		agent = weft_list_first(&thread->agents, struct weft_agent, thread_link);
		weft_agent_kill(agent, WEFT_END_KILLED);
		weft_agent_reap(agent);
	}
	send_messages(thread);
}
