/*
 * Which instances stay in memory. One that is idle is frozen: its garbage is collected and its
 * timers wait. While the process is over its budget, shards that have more than their share evict
 * idle instances, the one that was used longest ago first.
 */
#include "host/instance.h"

#define SWEEP_NS (250 * WEFT_MSEC)
/* Collections and evictions come a few at a time, so that no request waits behind thousands. */
#define BATCH 4
#define BATCH_PAUSE_NS (2 * WEFT_MSEC)

static void sweep_by(struct shard *shard, uint64_t deadline)
{
	if (!weft_timer_pending(&shard->sweep) || deadline < shard->sweep.deadline)
		weft_timer_start(shard->io, &shard->sweep, deadline);
}

static void set_memory(struct instance *instance, uint64_t used)
{
	struct site *site = instance->site;
	uint64_t change = used - instance->counted_memory;

	instance->counted_memory = used;
	counter_add(&site->counters.memory, change);
	counter_add(&site->shard->counters.memory, change);
}

void residency_count(struct instance *instance)
{
	struct weft_agent *agent = &instance->js.agent;

	counter_add(&instance->site->counters.cpu_ns, agent->script_ns - instance->counted_ns);
	instance->counted_ns = agent->script_ns;
	if (!weft_list_empty(&instance->resident))
		set_memory(instance, sizeof(*instance) + agent->ledger.used);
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

	if (weft_list_empty(&instance->resident))
		counter_add(&shard->counters.instances, 1);
	if (instance->frozen) {
		weft_task_cancel(&instance->chore);
		weft_document_set_state(&instance->js.realm->document, WEFT_DOCUMENT_ACTIVE);
	}
	set_frozen(instance, false);
	instance->used_at = now;
	residency_count(instance);
	site_review(instance->site, now);
	sweep_by(shard, now + SWEEP_NS);
}

void residency_forget(struct instance *instance)
{
	struct shard *shard = instance->site->shard;

	residency_count(instance);
	if (weft_list_empty(&instance->resident))
		return;
	set_frozen(instance, false);
	set_memory(instance, 0);
	weft_list_del(&instance->resident);
	counter_add(&shard->counters.instances, -1);
}

static bool is_idle(const struct instance *instance)
{
	return instance->ready && !instance_busy(instance) && instance->site->instance == instance;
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

static bool over_share(const struct shard *shard)
{
	return counter_read(&shard->counters.memory) > shard->host->budget / shard->host->threads;
}

static bool over_budget(const struct host *host)
{
	uint64_t total = 0;

	for (unsigned int i = 0; i < host->threads; i++)
		total += counter_read(&host->shards[i].counters.memory);
	return total > host->budget;
}

static struct instance *oldest_idle(struct weft_list *list)
{
	struct instance *instance;

	weft_list_for_each(instance, list, resident) {
		if (is_idle(instance))
			return instance;
	}
	return NULL;
}

/* Return: false if this shard must give up memory, and has no idle instance. */
static bool keep_to_budget(struct shard *shard)
{
	struct host *host = shard->host;

	for (int evicted = 0; over_budget(host); evicted++) {
		struct instance *victim;

		if (!over_share(shard)) {
			for (unsigned int i = 0; i < host->threads; i++) {
				if (over_share(&host->shards[i]))
					shard_nudge(&host->shards[i], NUDGE_BUDGET);
			}
			break;
		}
		if (evicted == BATCH) {
			sweep_by(shard, weft_now() + BATCH_PAUSE_NS);
			break;
		}
		victim = oldest_idle(&shard->frozen) ?: oldest_idle(&shard->awake);
		if (!victim)
			return false;
		counter_add(&victim->site->counters.evictions, 1);
		site_set_instance(victim->site, NULL);
	}
	return true;
}

bool residency_admit(struct shard *shard)
{
	return keep_to_budget(shard);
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
	keep_to_budget(shard);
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
		if (is_idle(instance)) {
			freeze(instance);
			frozen++;
		} else {
			residency_touch(instance);
		}
	}
	keep_to_budget(shard);
	if (!weft_list_empty(&shard->awake))
		sweep_by(shard, now + (frozen == BATCH ? BATCH_PAUSE_NS : SWEEP_NS));
}

void residency_init(struct shard *shard)
{
	weft_list_init(&shard->awake);
	weft_list_init(&shard->frozen);
	weft_timer_init(&shard->sweep, sweep);
}
