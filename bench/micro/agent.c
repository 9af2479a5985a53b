/* Tasks, stacks and agents. */
#include <stdlib.h>
#include <ucontext.h>

#include "js/realm.h"
#include "micro.h"
#include "sched/stack.h"

#define TASKS 64
#define CONTEXT_STACK (64 * KIB)

static __thread struct {
	struct sample *sample;
	uint64_t left;
	struct js_agent *agent;
	struct weft_task tasks[TASKS];
	struct weft_stack *stack;
	ucontext_t own, other;
} bench;

static void next_life(struct weft_agent *agent, enum weft_end why);

static void start_agent(void)
{
	static const struct weft_agent_ops ops = { .ended = next_life };
	struct weft_agent_config config = { .kind = WEFT_AGENT_SERVICE_WORKER,
					    .ops = &ops,
					    .ledgered = true };

	bench.agent = allocate(1, sizeof(*bench.agent));
	require(!weft_agent_init(&bench.agent->agent, &config), "making an agent");
	weft_task_post(&bench.agent->agent, &bench.tasks[0]);
}

static void next_life(struct weft_agent *agent, enum weft_end why)
{
	require(why == WEFT_END_CLOSED, "closing an agent");
	free(bench.agent);
	if (bench.left)
		start_agent();
	else
		sample_end(bench.sample);
}

static void begin(struct sample *sample, void (*run)(struct weft_task *))
{
	bench.sample = sample;
	bench.left = sample->count;
	for (size_t i = 0; i < TASKS; i++)
		weft_task_init(&bench.tasks[i], WEFT_SOURCE_HOST, run);
	sample_begin(sample);
	start_agent();
}

static void post_again(struct weft_task *task)
{
	if (--bench.left)
		weft_task_post(weft_agent_self, task);
	else
		weft_agent_close(weft_agent_self);
}

static void dispatch(struct sample *sample)
{
	begin(sample, post_again);
	for (size_t i = 1; i < TASKS; i++)
		weft_task_post(&bench.agent->agent, &bench.tasks[i]);
}

static void close_at_once(struct weft_task *task)
{
	bench.left--;
	weft_agent_close(weft_agent_self);
}

static void boot_and_close(struct weft_task *task)
{
	struct js_realm_config config = { .exposure = JS_IN_FUNCTION };

	require(js_agent_boot(bench.agent, &config), "starting an engine");
	close_at_once(task);
}

static void bare_agents(struct sample *sample)
{
	begin(sample, close_at_once);
}

static void js_agents(struct sample *sample)
{
	begin(sample, boot_and_close);
}

static void yield_for_ever(void)
{
	weft_stack_started();
	for (;;)
		weft_stack_yield(bench.stack);
}

static void weft_switches(struct sample *sample)
{
	bench.stack = weft_stack_get(yield_for_ever);
	require(bench.stack, "making a stack");
	sample_begin(sample);
	for (uint64_t i = sample->count / 2; i; i--)
		weft_stack_resume(bench.stack);
	sample_end(sample);
	weft_stack_free(bench.stack);
}

static void swap_for_ever(void)
{
	for (;;)
		swapcontext(&bench.other, &bench.own);
}

static void libc_switches(struct sample *sample)
{
	getcontext(&bench.other);
	bench.other.uc_stack =
		(stack_t){ .ss_sp = allocate(1, CONTEXT_STACK), .ss_size = CONTEXT_STACK };
	makecontext(&bench.other, swap_for_ever, 0);
	sample_begin(sample);
	for (uint64_t i = 0; i < sample->count / 2; i++)
		swapcontext(&bench.own, &bench.other);
	sample_end(sample);
	free(bench.other.uc_stack.ss_sp);
}

const struct micro agent_micros[] = {
	{ "task: post and dispatch", "weft", dispatch, 2 * MILLION, false },
	{ "stack: switch", "weft", weft_switches, 8 * MILLION, false },
	{ "stack: switch", "swapcontext", libc_switches, MILLION / 4, false },
	{ "agent: create, run a task, end", "weft", bare_agents, MILLION / 10, false },
	{ "agent: the same with an engine", "weft", js_agents, 1000, false },
	{},
};
