/* Making, placing and ending agents. */
#include <errno.h>

#include "sched/internal.h"

#define NUMBERS_IN_BLOCK 65536

static const struct {
	const char *name;
	bool can_block, joins_creator;
} kinds[] = {
	[WEFT_AGENT_WINDOW] = { "window", false, false },
	[WEFT_AGENT_DEDICATED_WORKER] = { "dedicated-worker", true, true },
	[WEFT_AGENT_SHARED_WORKER] = { "shared-worker", true, false },
	[WEFT_AGENT_SERVICE_WORKER] = { "service-worker", false, false },
	[WEFT_AGENT_WORKLET] = { "worklet", false, true },
};

const char *weft_agent_kind_name(enum weft_agent_kind kind)
{
	return kinds[kind].name;
}

/* Each thread takes a block of them at a time, so that starting an agent writes nothing shared. */
uint64_t weft_unique_number(void)
{
	static uint64_t blocks_taken;
	static __thread uint64_t last;

	if (unlikely(last % NUMBERS_IN_BLOCK == 0))
		last = ck_pr_faa_64(&blocks_taken, 1) * NUMBERS_IN_BLOCK;
	return ++last;
}

struct weft_cluster weft_cluster_new(bool cross_origin_isolated)
{
	return (struct weft_cluster){ weft_unique_number(), cross_origin_isolated };
}

static struct weft_cluster cluster_for(const struct weft_agent_config *config)
{
	if (kinds[config->kind].joins_creator)
		return config->creator->cluster;
	if (config->kind == WEFT_AGENT_WINDOW && config->cluster.id)
		return config->cluster;
	return weft_cluster_new(config->cluster.isolated);
}

static void memory_exceeded(struct weft_ledger *ledger)
{
	weft_agent_kill(container_of(ledger, struct weft_agent, ledger), WEFT_END_MEMORY);
}

/* The part of making an agent that any thread can do. */
static int describe(struct weft_agent *agent, const struct weft_agent_config *config)
{
	static const struct weft_agent_ops no_ops;

	if (kinds[config->kind].joins_creator && !config->creator)
		return -EINVAL;
	memset(agent, 0, offsetof(struct weft_agent, root));
	agent->signifier = weft_unique_number();
	agent->kind = config->kind;
	agent->can_block = kinds[config->kind].can_block || config->can_block;
	agent->cluster = cluster_for(config);
	agent->liveness = config->creator ? config->creator->liveness : config->liveness;
	agent->ops = config->ops ? config->ops : &no_ops;
	agent->ledgered = config->ledgered;
	agent->task_limit_ns = config->task_limit_ns ? config->task_limit_ns : WEFT_NEVER;
	agent->top = &agent->root;
	weft_ledger_init(&agent->ledger, NULL,
			 config->memory_limit ? config->memory_limit : SIZE_MAX);
	agent->ledger.exceeded = memory_exceeded;
	agent->ledger.bulk = &weft_reclaim_bulk;
	weft_list_init(&agent->run_link);
	weft_list_init(&agent->spinners);
	weft_list_init(&agent->activities);
	return 0;
}

int weft_agent_init(struct weft_agent *agent, const struct weft_agent_config *config)
{
	int err = describe(agent, config);

	expect_runtime_thread();
	if (err || agent->can_block)
		return -EINVAL;
	agent->thread = weft_thread_self;
	err = weft_scope_init(&agent->root, agent);
	if (!err)
		weft_list_add_tail(&agent->thread_link, &agent->thread->agents);
	return err;
}

static void start_agent(struct weft_message *message)
{
	struct weft_agent *agent = container_of(message, struct weft_agent, start);

	weft_list_add_tail(&agent->thread_link, &agent->thread->agents);
	if (weft_scope_init(&agent->root, agent))
		weft_agent_kill(agent, WEFT_END_MEMORY);
	if (agent->first_task)
		weft_task_post(agent, agent->first_task);
	weft_agent_wake(agent);
}

static struct weft_thread *place(struct weft_runtime *runtime, const struct weft_agent *agent,
				 const struct weft_agent *creator)
{
	if (agent->can_block)
		return weft_runtime_lend_thread(runtime);
	if (agent->kind == WEFT_AGENT_WORKLET && !creator->thread->dedicated)
		return creator->thread;
	return runtime->threads[ck_pr_faa_uint(&runtime->next_shared, 1) % runtime->config.threads];
}

struct weft_thread *weft_agent_spawn(struct weft_runtime *runtime, struct weft_agent *agent,
				     const struct weft_agent_config *config,
				     struct weft_task *first)
{
	struct weft_thread *thread;

	weft_expect(!config->creator || config->creator->thread == weft_thread_self,
		    "the creator's thread");
	if (describe(agent, config)) {
		errno = EINVAL;
		return NULL;
	}
	thread = place(runtime, agent, config->creator);
	if (!thread)
		return NULL;
	agent->thread = thread;
	agent->first_task = first;
	agent->start.deliver = start_agent;
	agent->busy = true;
	weft_liveness_get(agent->liveness);
	weft_thread_post(thread, &agent->start);
	return thread;
}

void weft_agent_close(struct weft_agent *agent)
{
	expect_thread(agent->thread);
	agent->closing = true;
	weft_agent_wake(agent);
}

void weft_agent_kill(struct weft_agent *agent, enum weft_end why)
{
	expect_thread(agent->thread);
	if (agent->dying)
		return;
	agent->dying = true;
	agent->end = why;
	for (struct weft_scope *scope = agent->top; scope; scope = scope->outer)
		scope->stopped = true;
	if (agent == weft_agent_self)
		weft_agent_interrupt(agent);
	/* It goes to the front of the line, ahead of the hogs. */
	weft_list_del(&agent->run_link);
	weft_agent_wake(agent);
}

/* Ends every scope and activity. Repeating it drops whatever has been queued since. */
void weft_agent_wind_down(struct weft_agent *agent, bool call_back)
{
	while (agent->top != &agent->root) {
		weft_scope_end(agent->top, call_back);
		agent->top = agent->top->outer;
	}
	while (!weft_list_empty(&agent->activities))
		weft_activity_drop(weft_list_first(&agent->activities, struct weft_activity, link),
				   call_back);
	weft_scope_end(&agent->root, call_back);
}

static void free_stacks(struct weft_agent *agent)
{
	while (!weft_list_empty(&agent->spinners)) {
		struct weft_spinner *spinner;

		spinner = weft_list_first(&agent->spinners, struct weft_spinner, link);
		weft_list_del(&spinner->link);
		if (spinner->stack != agent->stack)
			weft_stack_free(spinner->stack);
	}
	if (agent->stack)
		weft_stack_free(agent->stack);
	agent->stack = NULL;
}

static void release_resources(struct weft_agent *agent)
{
	struct weft_list *resources = &agent->ledger.resources;

	while (!weft_list_empty(resources)) {
		struct weft_resource *resource =
			weft_list_first(resources, struct weft_resource, link);

		weft_ledger_disown(resource);
		resource->release(resource);
		/* It may have posted a task, whose memory the next one frees. */
		weft_tasks_drop(&agent->root, !agent->ledgered);
	}
}

void weft_agent_reap(struct weft_agent *agent)
{
	struct weft_liveness *liveness = agent->busy ? agent->liveness : NULL;
	struct weft_thread *thread = agent->thread;

	expect_scheduler_stack(thread);
	/* A link that does not point at itself keeps it from being woken again. */
	weft_list_del(&agent->run_link);
	agent->run_link.next = NULL;

	weft_agent_wind_down(agent, !agent->ledgered);
	/* Resources may be on its stacks, and its spinners are. */
	release_resources(agent);
	weft_ledger_release(&agent->ledger);
	free_stacks(agent);
	weft_list_del(&agent->thread_link);

	if (thread->dedicated && agent->can_block)
		weft_runtime_return_thread(thread);
	if (agent->ops->ended)
		agent->ops->ended(agent, agent->end);
	weft_liveness_put(liveness);
}
