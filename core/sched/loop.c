/* The HTML event loop of one agent, and the ways to wait inside a task. All on the agent's stack. */
#include <errno.h>

#include "sched/internal.h"

static void begin_task(struct weft_agent *agent, enum weft_task_source source)
{
	agent->task_ns = 0;
	agent->report.start = agent->charged_until;
	agent->report.source = source;
	agent->report.realm_count = 0;
}

static void measure_task(struct weft_agent *agent)
{
	weft_agent_charge(agent, weft_now());
	agent->report.duration = agent->charged_until - agent->report.start;
	if (unlikely(agent->report.duration >= WEFT_LONG_TASK_NS) && agent->ops->long_task &&
	    !agent->dying)
		agent->ops->long_task(agent, &agent->report);
}

static bool may_run_tasks(const struct weft_agent *agent)
{
	return !agent->root.stopped && !agent->closing && !agent->resuming;
}

static void close_agent(struct weft_agent *agent)
{
	/* Tasks that are still set aside can only be dropped as by a kill. */
	if (weft_list_empty(&agent->spinners)) {
		weft_agent_wind_down(agent, true);
		if (agent->ops->closing)
			agent->ops->closing(agent);
	}
	weft_agent_kill(agent, WEFT_END_CLOSED);
}

static enum weft_yield event_loop(struct weft_agent *agent)
{
	struct weft_task *task;

	/* Jobs are waiting only if a task has just been set aside, or C code queued some. */
	weft_checkpoint();

	while (may_run_tasks(agent) && (task = weft_task_take(&agent->root))) {
		begin_task(agent, task->source);
		weft_task_run(&agent->root, task);
		weft_checkpoint();
		measure_task(agent);
		if (agent->charged_until >= agent->thread->slice_end)
			return WEFT_YIELD_SLICE;
	}
	if (agent->closing && !agent->dying && !agent->resuming)
		close_agent(agent);
	return WEFT_YIELD_DONE;
}

static void tell_stack_limit(struct weft_agent *agent)
{
	if (engine_has(agent->engine, use_stack))
		agent->engine->ops->use_stack(agent->engine, (void *)agent->stack->bottom);
}

void weft_agent_set_engine(struct weft_agent *agent, struct weft_engine *engine)
{
	expect_thread(agent->thread);
	agent->engine = engine;
	agent->root.engine = engine;
	if (agent == weft_agent_self)
		tell_stack_limit(agent);
}

/* The bottom frame of every pooled stack, which serves a different agent each time round. */
void weft_loop_main(void)
{
	weft_stack_started();
	for (;;) {
		struct weft_agent *agent = weft_agent_self;

		tell_stack_limit(agent);
		weft_agent_yield(agent, event_loop(agent));
	}
}

/* A nested run's loop. Its time counts as part of the task that started it. */
void weft_scope_finish(void)
{
	struct weft_scope *scope = weft_scope_current();

	for (;;) {
		struct weft_task *task;

		weft_checkpoint();
		if (!scope->agent)
			return;
		weft_preempt_point();
		if (scope->stopped)
			return;
		task = weft_task_take(scope);
		if (task)
			weft_task_run(scope, task);
		else if (scope->pending)
			weft_agent_yield(scope->agent, WEFT_YIELD_WAITING);
		else
			return;
	}
}

void weft_gate_open(struct weft_gate *gate)
{
	struct weft_agent *agent = gate->agent;

	gate->open = true;
	if (!agent)
		return;
	expect_thread(agent->thread);
	gate->agent = NULL;
	if (gate->resume) {
		weft_task_post(agent, gate->resume);
	} else {
		agent->paused = false;
		weft_agent_wake(agent);
	}
}

/* A gate may outlive a waiter that is killed. */
struct gate_waiter {
	struct weft_resource resource;
	struct weft_gate *gate;
};

static void forget_waiter(struct weft_resource *resource)
{
	container_of(resource, struct gate_waiter, resource)->gate->agent = NULL;
}

static void wait_at(struct weft_gate *gate, struct weft_stack *stack, struct weft_task *resume)
{
	struct weft_agent *agent = weft_agent_self;
	struct gate_waiter waiter = { .gate = gate };

	gate->agent = agent;
	gate->resume = resume;
	weft_ledger_own(&agent->ledger, &waiter.resource, forget_waiter);
	agent->thread->yield = resume ? WEFT_YIELD_PREEMPTED : WEFT_YIELD_WAITING;
	weft_stack_yield(stack);
	weft_ledger_disown(&waiter.resource);
}

void weft_pause(struct weft_gate *gate)
{
	struct weft_agent *agent = weft_agent_self;

	expect_any_agent_stack();
	if (gate->open)
		return;
	agent->paused = agent->thread->has_paused = true;
	wait_at(gate, agent->stack, NULL);
}

static void resume_spinner(struct weft_task *task)
{
	weft_agent_self->resuming = container_of(task, struct weft_spinner, resume);
}

static int spin(struct weft_agent *agent, struct weft_gate *gate)
{
	struct weft_scope *root = &agent->root;
	struct weft_spinner spinner = { .stack = agent->stack };
	struct weft_engine *engine = agent->engine, *innermost = root->engine;
	struct weft_script *script = root->script;
	weft_id activity = root->activity;
	struct weft_engine_state state;
	struct weft_stack *fresh;

	if (agent->top != root)
		return -EBUSY;
	fresh = weft_stack_get(weft_loop_main);
	if (!fresh)
		return -ENOMEM;

	weft_task_init(&spinner.resume, agent->report.source, resume_spinner);
	spinner.resume.activity = root->task_activity;
	spinner.resume.document = script ? script->realm->document : NULL;
	weft_list_add_tail(&spinner.link, &agent->spinners);
	if (engine_has(engine, save))
		engine->ops->save(engine, &state);
	root->script = NULL;
	root->checkpointing = false;
	root->engine = engine;
	agent->stack = fresh;
	if (gate->open)
		weft_task_post(agent, &spinner.resume);

	wait_at(gate, spinner.stack, &spinner.resume);

	gate->agent = NULL;
	weft_list_del(&spinner.link);
	root->engine = innermost;
	root->script = script;
	root->activity = activity;
	if (engine_has(engine, restore))
		engine->ops->restore(engine, &state);
	tell_stack_limit(agent);
	begin_task(agent, spinner.resume.source);
	return 0;
}

int weft_spin(struct weft_gate *gate)
{
	expect_any_agent_stack();
	return spin(weft_agent_self, gate);
}
