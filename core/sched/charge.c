/*
 * Counting the CPU time that agents use.
 *
 * The monotonic clock is cheap, but runs on while the thread is throttled, stopped or waiting for a
 * core. The thread's CPU clock does not, but reading it is a system call. So tasks are timed by the
 * first, and whenever they add up to half a slice, the second says how much of that was real. A long
 * wait is always in the stretch that brings on the check, and is taken off that stretch.
 */
#include "sched/internal.h"

#define MAX_UNCHECKED_NS (WEFT_SLICE_NS / 2)
/* The CPU clock also counts the scheduler's work, so a check needs a recent reading to start from. */
#define MAX_READING_AGE_NS (10 * WEFT_MSEC)

/* Return: the CPU time since the last reading that no agent has been charged for. */
static uint64_t read_cpu_clock(struct weft_thread *thread, uint64_t now)
{
	uint64_t accounted = thread->cpu_ns + thread->unchecked_ns;

	thread->cpu_checked = now;
	thread->cpu_ns = weft_clock_read(CLOCK_THREAD_CPUTIME_ID);
	thread->unchecked_ns = 0;
	return max(thread->cpu_ns, accounted) - accounted;
}

void weft_agent_start_clock(struct weft_agent *agent)
{
	struct weft_thread *thread = agent->thread;

	agent->charged_until = weft_now();
	/* With a reading at each end of their slices, long computations are measured exactly. */
	if (unlikely(agent->computing ||
		     agent->charged_until - thread->cpu_checked > MAX_READING_AGE_NS))
		read_cpu_clock(thread, agent->charged_until);
	agent->computing = false;
}

static inline void charge_task(struct weft_agent *agent, uint64_t cpu_ns)
{
	struct weft_activity *activity = weft_activity_find(agent->root.task_activity);

	agent->task_ns += cpu_ns;
	if (activity)
		activity->script_ns += cpu_ns;
	if (unlikely(agent->task_ns > agent->task_limit_ns ||
		     (activity && activity->script_ns > activity->limit_ns)))
		weft_agent_kill(agent, WEFT_END_CPU);
}

void weft_agent_charge(struct weft_agent *agent, uint64_t now)
{
	struct weft_thread *thread = agent->thread;
	uint64_t taken = now - agent->charged_until;

	if (likely(thread->unchecked_ns + taken <= MAX_UNCHECKED_NS)) {
		thread->unchecked_ns += taken;
	} else {
		uint64_t used = read_cpu_clock(thread, now);

		taken = min(taken, used);
		agent->computing |= taken > MAX_UNCHECKED_NS;
	}
	agent->charged_until = now;
	agent->script_ns += taken;
	charge_task(agent, taken);
}

void weft_agent_charge_task(struct weft_agent *agent, uint64_t cpu_ns)
{
	expect_scheduler_stack(agent->thread);
	charge_task(agent, cpu_ns);
}

void weft_activity_charge(struct weft_activity *activity, uint64_t cpu_ns, uint64_t total_ns)
{
	struct weft_agent *agent = activity->scope->agent;

	expect_scheduler_stack(agent->thread);
	activity->script_ns += cpu_ns;
	if (agent->dying ||
	    (total_ns <= agent->task_limit_ns && activity->script_ns <= activity->limit_ns))
		return;
	/* The agent's owner looks here for whom to blame. */
	agent->root.task_activity = activity->id;
	weft_agent_kill(agent, WEFT_END_CPU);
}
