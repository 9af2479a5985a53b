/*
 * Time slices. An engine reaches weft_preempt_point() from its own polls, but its built-ins may not
 * poll for seconds, so each busy thread also gets a tick: a timer signal.
 */
#include <errno.h>
#include <unistd.h>

#include "sched/internal.h"

/* Ignored by default, passed on silently by debuggers, and not otherwise of use. */
#define TICK_SIGNAL SIGURG

/*
 * Code that is mostly in libc and never polls, as a large collection is, gets more chances to be set
 * aside. They are few, because under a tracer a signal can take longer than the time between two.
 */
#define RETRY_NS (WEFT_SLICE_NS / 8)
#define MAX_RETRIES 32

static uintptr_t text_start, text_end;
static uintptr_t code_start, code_end;

static bool may_switch_at(uintptr_t address)
{
	return (address >= text_start && address < text_end) ||
	       (address >= code_start && address < code_end);
}

static bool slice_is_over(struct weft_agent *agent)
{
	return agent->dying || weft_now() >= agent->thread->slice_end;
}

void weft_preempt_point(void)
{
	struct weft_agent *agent = weft_agent_self;

	if (agent && !agent->preempt_count && slice_is_over(agent))
		weft_agent_yield(agent, WEFT_YIELD_PREEMPTED);
}

static void set_tick(struct weft_thread *thread, bool on)
{
	struct timespec period = { .tv_nsec = on ? WEFT_SLICE_NS : 0 };

	thread->ticking = on;
	timer_settime(thread->tick, 0, &(struct itimerspec){ period, period }, NULL);
}

static void tick_again_soon(struct weft_thread *thread)
{
	struct itimerspec times = { .it_interval.tv_nsec = WEFT_SLICE_NS,
				    .it_value.tv_nsec = RETRY_NS };

	/* A tick that interrupts this one asks for no other, or their frames would pile up. */
	if (thread->retrying || thread->retries == MAX_RETRIES)
		return;
	thread->retries++;
	thread->retrying = true;
	timer_settime(thread->tick, 0, &times, NULL);
	thread->retrying = false;
}

void weft_tick_start(struct weft_thread *thread)
{
	/* In this order: the handler stops the tick only if no agent has run. */
	thread->ran_since_tick = true;
	thread->retries = 0;
	if (unlikely(!thread->ticking) && thread->has_tick)
		set_tick(thread, true);
}

void weft_tick_stop(struct weft_thread *thread)
{
	if (thread->ticking)
		set_tick(thread, false);
}

/* Runs on the interrupted stack, which may be set aside with this frame still on it. */
static void on_tick(int signal, siginfo_t *info, void *context)
{
	uintptr_t address = arch_interrupted_address(context);
	struct weft_thread *thread = weft_thread_self;
	struct weft_agent *agent = weft_agent_self;
	int saved_errno = errno;

	if (!thread || !thread->ticking)
		return;
	if (!agent) {
		if (!thread->ran_since_tick)
			set_tick(thread, false);
		thread->ran_since_tick = false;
	} else if (may_switch_at(address) && !agent->preempt_count) {
		weft_preempt_point();
	} else if (slice_is_over(agent)) {
		/* libc or our own code, which may hold a lock or a list half linked. */
		weft_preempt_disable();
		/* This runs the engine's code, in which another tick would switch stacks. */
		weft_agent_interrupt(agent);
		weft_preempt_enable();
		if (text_start != text_end && weft_now() >= thread->slice_end + WEFT_SLICE_NS)
			tick_again_soon(thread);
	}
	errno = saved_errno;
}

void weft_preempt_setup(const void *start, const void *end)
{
	/* SA_NODEFER, or the signal would stay blocked for whoever runs after a switch. */
	struct sigaction action = {
		.sa_sigaction = on_tick,
		.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER,
	};

	/* A sanitizer cannot follow a switch of stacks inside a handler. */
	text_start = (uintptr_t)(WEFT_SANITIZE ? end : start);
	text_end = (uintptr_t)end;
	sigaction(TICK_SIGNAL, &action, NULL);
}

void weft_preempt_code(const void *start, const void *end)
{
	code_start = (uintptr_t)(WEFT_SANITIZE ? end : start);
	code_end = (uintptr_t)end;
}

int weft_tick_create(struct weft_thread *thread)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TICK_SIGNAL };
	sigset_t set;

	if (!text_end)
		return 0;
	event._sigev_un._tid = gettid();
	if (timer_create(CLOCK_MONOTONIC, &event, &thread->tick))
		return -errno;
	thread->has_tick = true;
	sigemptyset(&set);
	sigaddset(&set, TICK_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	return 0;
}

void weft_tick_destroy(struct weft_thread *thread)
{
	thread->ticking = false;
	if (thread->has_tick)
		timer_delete(thread->tick);
	thread->has_tick = false;
}
