/*
 * Which instances are in memory. An idle one is frozen: its garbage and its native code are freed, and
 * its timers wait.
 */
#include "host/run/residency.h"

#include "host/run/hibernation.h"
#include "host/run/invocation.h"
#include "host/run/placer.h"
#include "host/run/sockets.h"

#define SWEEP_NS (250 * WEFT_MSEC)
/* An invocation computes, and does not wait, if script has taken over this part of its time. */
#define COMPUTING_PART 50
/* How many of the oldest invocations are searched for one that waits. */
#define MAX_SEARCH 8

void residency_sweep_by(struct shard *shard, uint64_t deadline)
{
	if (!weft_timer_pending(&shard->sweep) || deadline < shard->sweep.deadline)
		weft_timer_start(shard->io, &shard->sweep, deadline);
}

static bool is_waiting(const struct invocation *invocation, uint64_t now)
{
	return invocation->state != INVOCATION_QUEUED &&
	       invocation->arrived + invocation->call.activity.script_ns * COMPUTING_PART <= now;
}

static uint64_t first_arrival(const struct weft_list *invocations)
{
	if (likely(weft_list_empty(invocations)))
		return WEFT_NEVER;
	return weft_list_first(invocations, struct invocation, in_instance)->arrived;
}

/* Return: when the oldest invocation that is delivering, connected or waiting arrived; or WEFT_NEVER. */
static uint64_t open_since(struct instance *instance)
{
	uint64_t now = weft_io_now(instance->seat->shard->io);
	uint64_t since =
		min(first_arrival(&instance->sending), first_arrival(&instance->connected));
	struct invocation *invocation;
	int left = MAX_SEARCH;

	weft_list_for_each(invocation, &instance->waiting, in_instance) {
		if (is_waiting(invocation, now))
			return min(since, invocation->arrived);
		if (!--left)
			break;
	}
	return since;
}

static void note_open_invocations(struct instance *instance)
{
	uint64_t since = open_since(instance);

	counter_set(&instance->seat->open_since, since == WEFT_NEVER ? 0 : since);
}

static void count_since(uint64_t *counter, uint64_t *counted, uint64_t now)
{
	if (now == *counted)
		return;
	counter_add(counter, now - *counted);
	*counted = now;
}

static void count_native_code(struct instance *instance)
{
	const struct js_code_account *account = &instance->function.js.code;
	const JSNativeCounts *now = &account->counts;
	struct seat_counters *counters = &instance->seat->counters;
	JSNativeCounts *sum = &counters->native, *counted = &instance->counted_native;

	if (!account->written && !now->refusals)
		return;
	count_since(&counters->code_bytes, &instance->counted_code,
		    weft_list_empty(&instance->resident) ? 0 : account->charged);
	count_since(&sum->functions, &counted->functions, now->functions);
	count_since(&sum->patterns, &counted->patterns, now->patterns);
	count_since(&sum->refusals, &counted->refusals, now->refusals);
	for (int i = 0; i < JS_EXIT_COUNT; i++)
		count_since(&sum->exits[i], &counted->exits[i], now->exits[i]);
}

void residency_count(struct instance *instance)
{
	struct weft_agent *agent = instance_agent(instance);
	uint64_t script_ns = agent->script_ns - instance->counted_ns;

	expect_thread(agent->thread);
	counter_add(&instance->seat->counters.cpu_ns, script_ns);
	seat_add_load(instance->seat, script_ns);
	placer_notice(instance->seat);
	if (instance == instance->seat->instance)
		note_open_invocations(instance);
	instance->counted_ns = agent->script_ns;
	count_native_code(instance);
	if (!weft_list_empty(&instance->resident))
		budget_count(instance,
			     sizeof(*instance) + agent->ledger.used + agent->deep_stack_size);
}

static void set_frozen(struct instance *instance, bool frozen)
{
	struct shard *shard = instance->seat->shard;

	counter_add(&shard->counters.frozen, frozen - instance->frozen);
	instance->frozen = frozen;
	weft_list_del(&instance->resident);
	weft_list_add_tail(&instance->resident, frozen ? &shard->frozen : &shard->awake);
}

void residency_touch(struct instance *instance)
{
	struct shard *shard = instance->seat->shard;
	uint64_t now = weft_io_now(shard->io);

	if (weft_list_empty(&instance->resident)) {
		counter_add(&shard->counters.instances, 1);
		instance_agent(instance)->payer = &instance->seat->payer;
	}
	if (instance->frozen) {
		weft_task_cancel(&instance->chore);
		function_set_state(&instance->function, WEFT_DOCUMENT_ACTIVE);
	}
	set_frozen(instance, false);
	instance->used_at = now;
	residency_count(instance);
	residency_sweep_by(shard, now + SWEEP_NS);
}

void residency_forget(struct instance *instance)
{
	struct shard *shard = instance->seat->shard;

	residency_count(instance);
	if (weft_list_empty(&instance->resident))
		return;
	set_frozen(instance, false);
	budget_count(instance, 0);
	weft_list_del(&instance->resident);
	count_native_code(instance);
	counter_add(&shard->counters.instances, -1);
}

static void shrink(struct weft_task *task)
{
	struct instance *instance = container_of(task, struct instance, chore);

	function_shrink(&instance->function);
}

static void freeze(struct instance *instance)
{
	if (instance_is_outdated(instance)) {
		seat_set_instance(instance->seat, NULL);
		return;
	}
	set_frozen(instance, true);
	function_set_state(&instance->function, WEFT_DOCUMENT_FROZEN);
	weft_task_init(&instance->chore, WEFT_SOURCE_HOST, shrink);
	weft_task_post(instance_agent(instance), &instance->chore);
}

static void retire_strays_of(struct weft_list *list)
{
	struct instance *instance, *next;

	weft_list_for_each_safe(instance, next, list, resident) {
		struct seat *seat = instance->seat;

		sockets_review(instance);
		if (seat->instance != instance)
			continue;
		if (deployment_is_removed(seat_deployment(seat))) {
			seat_set_instance(seat, NULL);
			seat_fail_queue(seat, OUTCOME_NO_TENANT);
		} else if (instance->ready && !seat_is_placed(seat)) {
			/* One that is still loading has callers; seat_advance() retires it. */
			seat_set_instance(seat, NULL);
		}
	}
}

void residency_retire_strays(struct shard *shard)
{
	expect_scheduler_stack(shard->thread);
	retire_strays_of(&shard->frozen);
	retire_strays_of(&shard->awake);
	hibernation_review(shard);
	sockets_close_removed(shard);
}

static void sweep(struct weft_timer *timer)
{
	struct shard *shard = container_of(timer, struct shard, sweep);
	uint64_t now = weft_io_now(shard->io), idle_ns = shard->set->server->freeze_ms * WEFT_MSEC;
	int frozen = 0;

	while (!weft_list_empty(&shard->awake) && frozen < BATCH) {
		struct instance *instance =
			weft_list_first(&shard->awake, struct instance, resident);

		if (instance->used_at + TOUCH_NS + idle_ns > now)
			break;
		if (!instance->object_count && residency_is_idle(instance)) {
			freeze(instance);
			frozen++;
		} else {
			sockets_review(instance);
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
