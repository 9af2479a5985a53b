/* Giving an agent its turn on the thread. */
#include "sched/internal.h"

/* How soon an agent that found no stack tries again. */
#define STACK_RETRY_NS WEFT_MSEC

__thread struct weft_agent *weft_agent_self;

void weft_liveness_get(struct weft_liveness *liveness)
{
	if (liveness)
		__atomic_add_fetch(&liveness->count, 1, __ATOMIC_RELAXED);
}

void weft_liveness_put(struct weft_liveness *liveness)
{
	/* Whoever finds it quiet sees all that the others did before they let go. */
	if (liveness && !__atomic_sub_fetch(&liveness->count, 1, __ATOMIC_ACQ_REL))
		liveness->quiet(liveness);
}

void weft_agent_wake(struct weft_agent *agent)
{
	expect_thread(agent->thread);
	if (agent == weft_agent_self || !weft_list_empty(&agent->run_link) ||
	    (agent->paused && !agent->dying))
		return;
	if (!agent->busy) {
		agent->busy = true;
		weft_liveness_get(agent->liveness);
	}
	weft_list_add_tail(&agent->run_link, &agent->thread->woken);
}

void weft_agent_yield(struct weft_agent *agent, enum weft_yield why)
{
	expect_agent_stack(agent);
	agent->thread->yield = why;
	weft_stack_yield(agent->stack);
}

void weft_agent_interrupt(struct weft_agent *agent)
{
	if (engine_has(agent->engine, interrupt))
		agent->engine->ops->interrupt(agent->engine);
}

static bool find_stack(struct weft_agent *agent)
{
	struct weft_thread *thread = agent->thread;

	if (!agent->stack)
		agent->stack = weft_stack_get(weft_loop_main);
	if (likely(agent->stack))
		return true;
	weft_list_add_tail(&agent->run_link, &thread->starved);
	if (!weft_timer_pending(&thread->retry))
		weft_timer_start(thread->io, &thread->retry, weft_now() + STACK_RETRY_NS);
	return false;
}

static enum weft_yield run_slice(struct weft_agent *agent)
{
	struct weft_thread *thread = agent->thread;
	struct weft_scope *own_scope = weft_scope_top;
	struct weft_stack *stack = agent->stack;

	weft_agent_start_clock(agent);
	/* Ticks are not aligned with slices, so this makes them last about one tick on average. */
	thread->slice_end = agent->charged_until + WEFT_SLICE_NS * 3 / 4;
	weft_tick_start(thread);

	weft_scope_top = agent->top;
	weft_agent_self = agent;
	weft_stack_resume(agent->stack);
	weft_agent_self = NULL;
	weft_scope_top = own_scope;

	if (thread->yield == WEFT_YIELD_DONE || thread->yield == WEFT_YIELD_SLICE) {
		weft_stack_put(agent->stack);
		agent->stack = NULL;
		agent->deep_stack_size = 0;
	} else {
		agent->deep_stack_size = weft_stack_hold(stack);
		weft_agent_charge(agent, weft_now());
	}
	return thread->yield;
}

static void go_idle(struct weft_agent *agent)
{
	if (agent->ops->idle)
		agent->ops->idle(agent);
	if (!weft_list_empty(&agent->run_link))
		return;
	agent->busy = false;
	weft_liveness_put(agent->liveness);
}

void weft_agent_run(struct weft_agent *agent)
{
	enum weft_yield yield = WEFT_YIELD_DONE;

	expect_scheduler_stack(agent->thread);
	weft_list_del(&agent->run_link);
	if (!agent->dying) {
		if (!find_stack(agent))
			return;
		yield = run_slice(agent);
		if (agent->ops->ran && !agent->dying)
			agent->ops->ran(agent);
	}

	if (unlikely(agent->dying)) {
		weft_agent_reap(agent);
	} else if (unlikely(agent->resuming)) {
		agent->stack = agent->resuming->stack;
		agent->resuming = NULL;
		weft_agent_wake(agent);
	} else if (yield == WEFT_YIELD_SLICE || yield == WEFT_YIELD_PREEMPTED) {
		weft_list_add_tail(&agent->run_link, &agent->thread->hogs);
	} else if (yield == WEFT_YIELD_DONE && !agent->root.pending) {
		go_idle(agent);
	}
}
