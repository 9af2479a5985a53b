/*
 * A seat is one tenant on one thread: its queue, its instance and its counters. It belongs to that
 * thread, although the tenant's last reference frees it, and others may read its counters.
 */
#ifndef WEFT_HOST_RUN_SEAT_H
#define WEFT_HOST_RUN_SEAT_H

#include "host/run/caller.h"
#include "host/run/shard.h"

/* Bucket i counts latencies below LATENCY_UNIT_NS * 4^i, and the last one all the rest. */
#define LATENCY_BUCKETS 10
#define LATENCY_UNIT_NS (250 * WEFT_USEC)

/**
 * struct seat_counters - those that a quick invocation changes come first, to share a cache line
 * @load_ns:   about how much of its thread's time it has taken, which leaves out background work
 * @responses: for HTTP to count in: 2xx to 5xx, which takes an upstream's 6xx to 9xx too
 */
struct seat_counters {
	uint64_t load_ns, cpu_ns, latency_ns;
	uint64_t responses[4];
	uint64_t latencies[LATENCY_BUCKETS];
	uint64_t outcomes[OUTCOMES];
	uint64_t memory, cold_starts, cpu_kills, memory_kills, wall_kills, budget_kills;
	uint64_t evictions, shed, deploys, failed_deploys, dropped_lines;
	uint64_t code_bytes;
	JSNativeCounts native;
};

/**
 * struct seat
 * @settings:  the tenant's, as of its last invocation
 * @instance:  where new invocations go once it is ready
 * @holds:     its invocations, instances and build. While it has any, it has a reference to @tenant.
 * @service_calls: those that its invocations have made, and that have not ended; each has a hold
 * @late_calls:    those that its Durable Objects have made since the shard began to settle
 * @service_debt: the bytes that those still hold for instances that have ended
 * @connected: how many of its @invocations only serve WebSockets
 * @sockets:   NULL until it needs one. Atomic.
 * @queue:     invocations that have not started, oldest first
 * @awaited:   those that have started and have no outcome yet
 * @deadline:  checks both lists. It is left armed, so most invocations need not touch a timer.
 * @reviewed:  when its load was last looked at, and @reviewed_load what that was
 * @open_since: when the oldest invocation that waits, and does not compute, arrived; or 0. Atomic.
 * @trial:     on the keeper, the instance that is trying a new version
 * @put_off:   the version that is to be tried once it is no longer @suspended; its rollout keeps that
 * @payer:     its instances'; it holds the seat while their background work lasts
 * @suspended: it starts no instance; see "host/run/suspension.h"
 * @downloads: how many large assets it is sending
 * @surveyed:  the digest of the last version whose stored objects were compared with its classes
 * @log_debt:  the time by which what it has logged will have been paid for
 */
struct seat {
	struct tenant *tenant;
	struct shard *shard;
	struct settings *settings;
	struct instance *instance;
	unsigned int holds, invocations, connected, service_calls;
	uint64_t late_calls;
	struct seat_sockets *sockets;
	size_t service_debt;
	struct weft_list queue, awaited;
	struct weft_timer deadline;
	uint64_t reviewed, reviewed_load, open_since;
	struct seat_counters counters;
	struct instance *trial;
	struct code *put_off;
	struct weft_payer payer;
	bool suspended;
	unsigned int downloads;
	uint64_t surveyed, log_debt;
	struct log_share log_share;
};

/** seat_submit() - have @tenant answer @caller, and release it, on this thread. Scheduler stack. */
void seat_submit(struct shard *shard, struct tenant *tenant, struct caller *caller);

/** seat_get() - @tenant's seat on @shard, with a hold on it; NULL without memory */
struct seat *seat_get(struct shard *shard, struct tenant *tenant);
void seat_free(struct seat *seat);

void seat_hold(struct seat *seat);
void seat_release(struct seat *seat);

static inline struct deployment *seat_deployment(const struct seat *seat)
{
	return &seat->tenant->deployment;
}

/** seat_is_placed() - whether its thread is one of those that its tenant or its objects run on now */
static inline bool seat_is_placed(const struct seat *seat)
{
	if (seat_deployment(seat)->keeper == seat->shard->thread && seat->tenant->objects)
		return true;
	return placement_has(tenant_placement(seat->tenant), seat->shard->index,
			     seat->tenant->threads);
}

/** seat_advance() - find an instance for the invocations that have none. Scheduler stack. */
void seat_advance(struct seat *seat);

/** seat_fail_queue() - end with @outcome those that have none */
void seat_fail_queue(struct seat *seat, enum outcome outcome);

/** seat_set_instance() - retire the one that it has; @instance may be NULL */
void seat_set_instance(struct seat *seat, struct instance *instance);

/** seat_count_latency() - @caller is getting its answer now */
void seat_count_latency(struct seat *seat, const struct caller *caller);

/** seat_conclude() - count @conclusion, and give it to @caller; as &caller_ops.conclude returns */
int seat_conclude(struct caller *caller, const struct conclusion *conclusion);

static inline void seat_add_load(struct seat *seat, uint64_t ns)
{
	counter_add(&seat->counters.load_ns, ns);
	counter_add(&seat->shard->counters.load_ns, ns);
}

/* seat_log.c */

/** seat_log() - log within the tenant's rate; places in @text are traced through @code, if any */
void seat_log(struct seat *seat, const struct code *code, enum log_level level, uint64_t id,
	      struct weft_str text);
void seat_error(struct seat *seat, uint64_t id, const char *format, ...) PRINTF_LIKE(3, 4);

/** seat_log_exempt() - log whatever the rate, though within the tenant's share of the queue */
void seat_log_exempt(struct seat *seat, enum log_level level, uint64_t id, struct weft_str text);

#endif
