/* Which instances are in memory. An idle one is frozen: its garbage is collected and its timers wait. */
#include "host/budget.h"

#define SWEEP_NS (250 * WEFT_MSEC)

void residency_sweep_by(struct shard *shard, uint64_t deadline)
{
	if (!weft_timer_pending(&shard->sweep) || deadline < shard->sweep.deadline)
		weft_timer_start(shard->io, &shard->sweep, deadline);
}

void residency_count(struct instance *instance)
{
	struct weft_agent *agent = &instance->js.agent;

	counter_add(&instance->site->counters.cpu_ns, agent->script_ns - instance->counted_ns);
	instance->counted_ns = agent->script_ns;
	if (!weft_list_empty(&instance->resident))
		budget_count(instance, sizeof(*instance) + agent->ledger.used);
}

static void set_frozen(struct instance *instance, bool frozen)
{
	struct shard *shard = instance->site->shard;

	counter_add(&shard->counters.frozen, frozen - instance->frozen);
	instance->frozen = frozen;
	weft_list_del(&instance->resident);
	weft_list_add_tail(&instance->resident, frozen ? &shard->frozen : &shard->awake);
}

void residency_touch(struct instance *instance)
{
	struct shard *shard = instance->site->shard;
	uint64_t now = weft_io_now(shard->io);

	if (weft_list_empty(&instance->resident)) {
		counter_add(&shard->counters.instances, 1);
		instance->js.agent.payer = &instance->site->payer;
	}
	if (instance->frozen) {
		weft_task_cancel(&instance->chore);
		weft_document_set_state(&instance->js.realm->document, WEFT_DOCUMENT_ACTIVE);
	}
	set_frozen(instance, false);
	instance->used_at = now;
	residency_count(instance);
	site_review(instance->site, now);
	residency_sweep_by(shard, now + SWEEP_NS);
}

void residency_forget(struct instance *instance)
{
	struct shard *shard = instance->site->shard;

	residency_count(instance);
	if (weft_list_empty(&instance->resident))
		return;
	set_frozen(instance, false);
	budget_count(instance, 0);
	weft_list_del(&instance->resident);
	counter_add(&shard->counters.instances, -1);
}

static void collect_garbage(struct weft_task *task)
{
	struct instance *instance = container_of(task, struct instance, chore);

	JS_RunGC(instance->js.heap.rt);
}

static void freeze(struct instance *instance)
{
	struct site *site = instance->site;

	if (counter_read(&site->tenant->removed) ||
	    instance->code != shared_peek(&site->tenant->code) ||
	    instance->settings != shared_peek(&site->tenant->settings)) {
		site_set_instance(site, NULL);
		return;
	}
	set_frozen(instance, true);
	weft_document_set_state(&instance->js.realm->document, WEFT_DOCUMENT_FROZEN);
	weft_task_init(&instance->chore, WEFT_SOURCE_HOST, collect_garbage);
	weft_task_post(&instance->js.agent, &instance->chore);
}

static void retire_removed(struct weft_list *list)
{
	struct instance *instance, *next;

	weft_list_for_each_safe(instance, next, list, resident) {
		struct site *site = instance->site;

		if (site->instance == instance && counter_read(&site->tenant->removed)) {
			site_set_instance(site, NULL);
			site_fail_queue(site, 404);
		}
	}
}

void residency_prune(struct shard *shard, bool tenants_removed)
{
	if (tenants_removed) {
		retire_removed(&shard->frozen);
		retire_removed(&shard->awake);
	}
	budget_enforce(shard);
}

static void sweep(struct weft_timer *timer)
{
	struct shard *shard = container_of(timer, struct shard, sweep);
	uint64_t now = weft_io_now(shard->io), idle_ns = shard->host->server->freeze_ms * WEFT_MSEC;
	int frozen = 0;

	while (!weft_list_empty(&shard->awake) && frozen < BATCH) {
		struct instance *instance =
			weft_list_first(&shard->awake, struct instance, resident);

		if (instance->used_at + TOUCH_NS + idle_ns > now)
			break;
		if (residency_is_idle(instance)) {
			freeze(instance);
			frozen++;
		} else {
			residency_touch(instance);
		}
	}
	budget_enforce(shard);
	if (!weft_list_empty(&shard->awake))
		residency_sweep_by(shard, now + (frozen == BATCH ? BATCH_PAUSE_NS : SWEEP_NS));
}

void residency_init(struct shard *shard)
{
	weft_list_init(&shard->awake);
	weft_list_init(&shard->frozen);
	weft_timer_init(&shard->sweep, sweep);
}
