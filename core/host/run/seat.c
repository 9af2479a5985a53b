/* Admitting a tenant's invocations on one thread, timing them out, and finding them an instance. */
#include "host/run/seat.h"

#include <inttypes.h>
#include <stdlib.h>

#include "host/deploy/rollout.h"
#include "host/run/invocation.h"

/* About what a thread spends on an invocation outside script. */
#define INVOCATION_LOAD_NS (10 * WEFT_USEC)

static uint64_t wall_ns(const struct seat *seat)
{
	return seat->settings->limits.wall_ms * WEFT_MSEC;
}

static uint64_t queue_ns(const struct seat *seat)
{
	return seat->settings->limits.queue_ms * WEFT_MSEC;
}

static struct invocation *oldest(const struct weft_list *list)
{
	return weft_list_empty(list) ? NULL : weft_list_first(list, struct invocation, in_seat);
}

/* Time spent waiting for a cold start does not count as time in the queue. */
static uint64_t start_deadline(const struct seat *seat, const struct invocation *invocation)
{
	return invocation->queued_at ? invocation->queued_at + queue_ns(seat) : WEFT_NEVER;
}

/* Return: when to look at @list again. */
static uint64_t expire(struct seat *seat, struct weft_list *list, uint64_t now)
{
	const struct limits *limits = &seat->settings->limits;
	struct invocation *invocation;

	while ((invocation = oldest(list))) {
		uint64_t answer_by = invocation->arrived + wall_ns(seat);
		uint64_t start_by = invocation->state == INVOCATION_QUEUED ?
					    start_deadline(seat, invocation) :
					    WEFT_NEVER;

		if (min(answer_by, start_by) > now)
			return min(answer_by, start_by);
		if (answer_by <= start_by) {
			seat_error(seat, invocation->id,
				   "no response within the wall limit of %" PRIu64 " ms",
				   limits->wall_ms);
			invocation_fail(invocation, OUTCOME_OVER_WALL);
		} else {
			counter_add(&seat->counters.shed, 1);
			seat_error(seat, invocation->id,
				   "overloaded: the request waited %" PRIu64 " ms to start",
				   limits->queue_ms);
			invocation_fail(invocation, OUTCOME_OVERLOADED);
		}
	}
	return WEFT_NEVER;
}

/* An invocation that arrives after @now cannot pass either of its limits before this time. */
static uint64_t next_check(const struct seat *seat, uint64_t now)
{
	return now + min(wall_ns(seat), queue_ns(seat));
}

static void check_deadlines(struct weft_timer *timer)
{
	struct seat *seat = container_of(timer, struct seat, deadline);
	uint64_t now = weft_now(), next;

	seat_hold(seat);
	next = min(expire(seat, &seat->queue, now), expire(seat, &seat->awaited, now));
	if (next != WEFT_NEVER)
		weft_timer_start(seat->shard->io, timer, min(next, next_check(seat, now)));
	seat_release(seat);
}

static struct seat *seat_of(struct weft_payer *payer)
{
	return container_of(payer, struct seat, payer);
}

static void hold_for_work(struct weft_payer *payer)
{
	seat_hold(seat_of(payer));
}

/* This is no part of the seat's load, since more event loops would not help with it. */
static void charge_for_work(struct weft_payer *payer, uint64_t cpu_ns)
{
	counter_add(&seat_of(payer)->counters.cpu_ns, cpu_ns);
}

static void inherit_from_work(struct weft_payer *payer, size_t size)
{
	counter_add(&seat_of(payer)->counters.memory, size);
	counter_add(&seat_of(payer)->shard->counters.inherited, size);
}

static void release_for_work(struct weft_payer *payer, size_t size)
{
	inherit_from_work(payer, -size);
	seat_release(seat_of(payer));
}

static const struct weft_payer_ops payer_ops = {
	.hold = hold_for_work,
	.charge = charge_for_work,
	.inherit = inherit_from_work,
	.release = release_for_work,
};

static struct seat *seat_new(struct shard *shard, struct tenant *tenant)
{
	struct seat *seat = calloc(1, sizeof(*seat));

	if (!seat)
		return NULL;
	seat->tenant = tenant;
	seat->shard = shard;
	seat->payer.ops = &payer_ops;
	weft_list_init(&seat->queue);
	weft_list_init(&seat->awaited);
	weft_timer_init(&seat->deadline, check_deadlines);
	__atomic_store_n(&tenant->seats[shard->index], seat, __ATOMIC_RELEASE);
	return seat;
}

void seat_free(struct seat *seat)
{
	if (!seat)
		return;
	ref_put(seat->settings);
	free(seat->sockets);
	free(seat);
}

void seat_hold(struct seat *seat)
{
	if (unlikely(!seat->holds++))
		ref_get(seat->tenant);
}

void seat_release(struct seat *seat)
{
	expect_thread(seat->shard->thread);
	if (likely(--seat->holds))
		return;
	weft_timer_stop(seat->shard->io, &seat->deadline);
	ref_put(seat->tenant);
}

static void refresh_settings(struct seat *seat)
{
	ref_put(seat->settings);
	seat->settings = slot_acquire(&seat->shard->reader, &seat_deployment(seat)->settings);
	if (weft_timer_pending(&seat->deadline))
		weft_timer_start(seat->shard->io, &seat->deadline, 0);
}

struct seat *seat_get(struct shard *shard, struct tenant *tenant)
{
	struct seat *seat = tenant->seats[shard->index];

	expect_thread(shard->thread);
	if (unlikely(!seat) && !(seat = seat_new(shard, tenant)))
		return NULL;
	seat_hold(seat);
	if (unlikely(seat->settings != slot_peek(&tenant->deployment.settings)))
		refresh_settings(seat);
	return seat;
}

inline void seat_count_latency(struct seat *seat, const struct caller *caller)
{
	uint64_t latency = weft_now() - caller->arrived, bound = LATENCY_UNIT_NS;
	unsigned int bucket = 0;

	expect_thread(seat->shard->thread);
	for (; latency > bound && bucket < LATENCY_BUCKETS - 1; bound *= 4)
		bucket++;
	counter_add(&seat->counters.latencies[bucket], 1);
	counter_add(&seat->counters.latency_ns, latency);
}

int seat_conclude(struct caller *caller, const struct conclusion *conclusion)
{
	seat_count_latency(conclusion->seat, caller);
	counter_add(&conclusion->seat->counters.outcomes[conclusion->outcome], 1);
	seat_add_load(conclusion->seat, INVOCATION_LOAD_NS);
	return caller->ops->conclude(caller, conclusion);
}

void seat_set_instance(struct seat *seat, struct instance *instance)
{
	struct instance *old = seat->instance;

	seat->instance = instance;
	if (old)
		instance_retire(old);
}

static bool is_current(const struct seat *seat, struct instance *instance)
{
	return instance && instance->code == slot_peek(&seat_deployment(seat)->code) &&
	       instance->settings == seat->settings && !instance_agent(instance)->dying;
}

void seat_fail_queue(struct seat *seat, enum outcome outcome)
{
	struct invocation *invocation, *next;

	seat_hold(seat);
	weft_list_for_each_safe(invocation, next, &seat->queue, in_seat) {
		if (!invocation->instance)
			invocation_fail(invocation, outcome);
	}
	seat_release(seat);
}

static void start_instance(struct seat *seat)
{
	struct code *code = slot_acquire(&seat->shard->reader, &seat_deployment(seat)->code);
	bool replaces =
		seat->instance && seat->instance->ready && !instance_agent(seat->instance)->dying;

	seat_set_instance(seat, NULL);
	if (deployment_is_removed(seat_deployment(seat)))
		seat_fail_queue(seat, OUTCOME_NO_TENANT);
	else if (!code)
		rollout_begin(seat_deployment(seat));
	else if (!(seat->instance = instance_new(seat, code, replaces)))
		seat_fail_queue(seat, OUTCOME_UNAVAILABLE);
	ref_put(code);
}

static void assign_queue(struct seat *seat)
{
	struct invocation *invocation, *next;

	weft_list_for_each_safe(invocation, next, &seat->queue, in_seat) {
		if (!invocation->instance)
			invocation_assign(invocation, seat->instance);
	}
}

void seat_advance(struct seat *seat)
{
	expect_scheduler_stack(seat->shard->thread);
	if (unlikely(seat->suspended))
		return;
	if (!weft_list_empty(&seat->queue) && !is_current(seat, seat->instance)) {
		start_instance(seat);
		return;
	}
	if (!seat->instance || !seat->instance->ready)
		return;
	assign_queue(seat);
	/* The tenant has moved while this instance loaded, or is only tried on this thread. */
	if (unlikely(!seat_is_placed(seat)))
		seat_set_instance(seat, NULL);
}

/* While the queue is half way to its limit, a newcomer would most likely wait only to be refused. */
static bool is_overloaded(const struct seat *seat, uint64_t now)
{
	const struct invocation *first = oldest(&seat->queue);

	return seat->invocations - seat->connected >= seat->settings->limits.max_requests ||
	       (first && first->queued_at && first->queued_at + queue_ns(seat) / 2 < now);
}

static void shed(struct seat *seat, struct caller *caller)
{
	counter_add(&seat->counters.shed, 1);
	seat_error(seat, 0, "overloaded: refusing a request while %u are under way",
		   seat->invocations - seat->connected);
	seat_conclude(caller, &(struct conclusion){ .outcome = OUTCOME_OVERLOADED, .seat = seat });
	caller->ops->release(caller);
	seat_release(seat);
}

void seat_submit(struct shard *shard, struct tenant *tenant, struct caller *caller)
{
	struct seat *seat = seat_get(shard, tenant);
	struct invocation *invocation;

	expect_scheduler_stack(shard->thread);
	if (unlikely(!seat)) {
		caller->ops->conclude(caller,
				      &(struct conclusion){ .outcome = OUTCOME_UNAVAILABLE });
		caller->ops->release(caller);
		return;
	}
	/* The invocation takes over the hold. */
	invocation = is_overloaded(seat, caller->arrived) ? NULL : invocation_new(seat, caller);
	if (unlikely(!invocation)) {
		shed(seat, caller);
		return;
	}
	if (unlikely(!weft_timer_pending(&seat->deadline)))
		weft_timer_start(shard->io, &seat->deadline, next_check(seat, caller->arrived));
	if (likely(is_current(seat, seat->instance) && seat->instance->ready)) {
		invocation_assign(invocation, seat->instance);
		return;
	}
	seat_hold(seat);
	seat_advance(seat);
	seat_release(seat);
}
