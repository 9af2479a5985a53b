/* Rounds of placement: reading the counters, and acting on what the controllers say. */
#include "host/run/placer.h"

#include <stdlib.h>

#define ANCHOR_NS WEFT_SEC

/**
 * struct tracking - a tenant that the placer follows; it has a reference to that
 * @enrolment:  from the seat that found it busy
 * @counted_ns: the load that its threads had had when the last round was held
 */
struct tracking {
	struct weft_message enrolment;
	struct weft_list link;
	struct placer *placer;
	struct tenant *tenant;
	struct controller controller;
	uint64_t counted_ns;
};

/**
 * struct placer
 * @round:      pending while any tenant is @tracked; the last was at @counted_at
 * @counted_ns: each thread's load until then
 */
struct placer {
	const struct shard_set *set;
	struct weft_thread *thread;
	bool stopped;
	struct weft_list tracked;
	struct weft_timer round;
	uint64_t counted_at, counted_ns[WEFT_MAX_THREADS];
	struct thread_loads loads;
};

static unsigned int thread_at(const struct placer *placer, struct placement placement,
			      unsigned int offset)
{
	return (placement.home + offset) % placer->set->count;
}

/* A long download is counted all at once, at its end, but no thread can do more than its full time. */
static double load_in(uint64_t load_ns, double span_ns, unsigned int threads)
{
	return min((double)load_ns / span_ns, (double)threads);
}

static uint64_t load_so_far(const struct tracking *tracking)
{
	struct placement placement = tracking->controller.placement;
	uint64_t sum = 0;

	for (unsigned int i = 0; i < placement.spread; i++) {
		const struct seat *seat =
			tenant_seat(tracking->tenant, thread_at(tracking->placer, placement, i));

		sum += seat ? counter_read(&seat->counters.load_ns) : 0;
	}
	return sum;
}

static void forget(struct tracking *tracking)
{
	weft_list_del(&tracking->link);
	counter_set(&tracking->tenant->tracked, false);
	ref_put(tracking->tenant);
	free(tracking);
}

/* The threads that it leaves are told, so that their instances end. */
static void publish(struct tracking *tracking, struct placement old)
{
	struct placement placement = tracking->controller.placement;
	const struct shard_set *set = tracking->placer->set;

	__atomic_store(&tracking->tenant->placement, &placement, __ATOMIC_RELAXED);
	for (unsigned int i = 0; i < old.spread; i++) {
		unsigned int index = thread_at(tracking->placer, old, i);

		if (!placement_has(placement, index, set->count))
			shard_nudge(&set->shards[index], NUDGE_STRAYS);
	}
}

/* &struct thread_loads keeps others off a spread tenant's threads, so it is told that they are free. */
static void forget_removed(struct tracking *tracking)
{
	struct controller gone = tracking->controller;

	gone.placement.spread = 1;
	thread_loads_move(&tracking->placer->loads, &tracking->controller, &gone);
	forget(tracking);
}

/*
 * Event streams and long polls wait for later requests to the same instance. A move would part them
 * from those for good, so a tenant that has just one instance stays put while it has any. Durable
 * Objects never move, so their callers would only be taken away from them.
 */
static bool is_anchored(const struct tracking *tracking, struct placement placement)
{
	const struct seat *seat = tenant_seat(tracking->tenant, placement.home);
	uint64_t since = seat ? counter_read(&seat->open_since) : 0;

	if (placement.spread != 1)
		return false;
	if (counter_read(&tracking->tenant->objects) && seat &&
	    seat->shard->thread == tracking->tenant->deployment.keeper)
		return true;
	return since && since + ANCHOR_NS < tracking->placer->counted_at;
}

static void take_turn(struct tracking *tracking, double span_ns)
{
	const struct deployment *deployment = &tracking->tenant->deployment;
	struct controller before = tracking->controller, *after = &tracking->controller;
	struct placer *placer = tracking->placer;
	uint64_t total_ns = load_so_far(tracking);

	if (deployment_is_removed(deployment)) {
		forget_removed(tracking);
		return;
	}
	*after = controller_step(
		before, load_in(total_ns - tracking->counted_ns, span_ns, before.placement.spread),
		shard_set_most(placer->set, deployment->settings), &placer->loads);
	tracking->counted_ns = total_ns;
	if (after->placement.spread == 1 && is_anchored(tracking, before.placement))
		after->placement = before.placement;
	if (after->placement.home != before.placement.home ||
	    after->placement.spread != before.placement.spread) {
		thread_loads_move(&placer->loads, &before, after);
		tracking->counted_ns = load_so_far(tracking);
		publish(tracking, before.placement);
	}
	if (controller_is_idle(after))
		forget(tracking);
}

/* Return: the time since the last count. */
static double count_threads(struct placer *placer, double *measured)
{
	uint64_t now = weft_now();
	double span_ns = (double)(now - placer->counted_at);

	placer->counted_at = now;
	for (unsigned int i = 0; i < placer->set->count; i++) {
		uint64_t total_ns = counter_read(&placer->set->shards[i].counters.load_ns);

		measured[i] = load_in(total_ns - placer->counted_ns[i], span_ns, 1);
		placer->counted_ns[i] = total_ns;
	}
	weft_timer_start(weft_thread_io(placer->thread), &placer->round, now + PLACEMENT_ROUND_NS);
	return span_ns;
}

static void hold_round(struct weft_timer *timer)
{
	struct placer *placer = container_of(timer, struct placer, round);
	struct tracking *tracking, *next;
	double measured[WEFT_MAX_THREADS], span_ns;

	if (weft_list_empty(&placer->tracked))
		return;
	span_ns = count_threads(placer, measured);
	thread_loads_update(&placer->loads, measured);
	weft_list_for_each_safe(tracking, next, &placer->tracked, link)
		take_turn(tracking, span_ns);
}

static void resume_rounds(struct placer *placer)
{
	double since_the_pause[WEFT_MAX_THREADS];

	memset(&placer->loads, 0, sizeof(placer->loads));
	placer->loads.threads = placer->set->count;
	count_threads(placer, since_the_pause);
}

static void enrol(struct weft_message *message)
{
	struct tracking *tracking = container_of(message, struct tracking, enrolment);
	struct placer *placer = tracking->placer;

	weft_list_add_tail(&tracking->link, &placer->tracked);
	if (placer->stopped || deployment_is_removed(&tracking->tenant->deployment)) {
		forget(tracking);
		return;
	}
	tracking->controller = controller_start(tenant_placement(tracking->tenant));
	tracking->counted_ns = load_so_far(tracking);
	if (!weft_timer_pending(&placer->round))
		resume_rounds(placer);
}

void placer_review(struct seat *seat)
{
	uint64_t now = weft_io_now(seat->shard->io), span_ns = now - seat->reviewed;
	uint64_t load_ns = seat->counters.load_ns - seat->reviewed_load;
	struct tenant *tenant = seat->tenant;
	struct tracking *tracking;

	expect_thread(seat->shard->thread);
	seat->reviewed = now;
	seat->reviewed_load += load_ns;
	/* A tenant stays with its keeper until it has a version, as callers wait for that there. */
	if (counter_read(&tenant->tracked) || !slot_peek(&tenant->deployment.code) ||
	    (double)load_ns < PLACEMENT_MIN_LOAD * (double)span_ns)
		return;
	tracking = calloc(1, sizeof(*tracking));
	if (!tracking || __atomic_exchange_n(&tenant->tracked, true, __ATOMIC_RELAXED)) {
		free(tracking);
		return;
	}
	tracking->enrolment.deliver = enrol;
	tracking->placer = seat->shard->set->placer;
	tracking->tenant = ref_get(tenant);
	weft_thread_post(tracking->placer->thread, &tracking->enrolment);
}

struct placer *placer_new(const struct shard_set *set)
{
	struct placer *placer = calloc(1, sizeof(*placer));

	if (!placer)
		return NULL;
	placer->set = set;
	placer->thread = weft_thread_self;
	weft_list_init(&placer->tracked);
	weft_timer_init(&placer->round, hold_round);
	return placer;
}

void placer_stop(struct placer *placer)
{
	struct tracking *tracking, *next;

	expect_scheduler_stack(placer->thread);
	placer->stopped = true;
	weft_timer_stop(weft_thread_io(placer->thread), &placer->round);
	weft_list_for_each_safe(tracking, next, &placer->tracked, link)
		forget(tracking);
}

void placer_free(struct placer *placer)
{
	free(placer);
}
