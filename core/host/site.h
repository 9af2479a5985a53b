/*
 * A site is one tenant on one thread: its queue, its instance and its counters. It belongs to that
 * thread, although the tenant's last reference frees it, and others may read its counters.
 */
#ifndef WEFT_HOST_SITE_H
#define WEFT_HOST_SITE_H

#include "host/shard.h"

/* Bucket i counts latencies below LATENCY_UNIT_NS * 4^i, and the last one all the rest. */
#define LATENCY_BUCKETS 10
#define LATENCY_UNIT_NS (250 * WEFT_USEC)

struct site_counters {
	uint64_t responses[4]; /* 2xx to 5xx, which takes an upstream's 6xx to 9xx too */
	uint64_t latencies[LATENCY_BUCKETS], latency_ns;
	uint64_t cpu_ns, memory, cold_starts, cpu_kills, memory_kills, wall_kills, budget_kills;
	uint64_t evictions, shed, deploys, failed_deploys, dropped_lines;
};

/**
 * struct site
 * @settings: the tenant's, as of its last request
 * @instance: where new requests go once it is ready
 * @holds:    its requests, instances and build. While it has any, it has a reference to @tenant.
 * @queue:    requests that have not started, oldest first
 * @awaited:  those that have started and have no response yet
 * @deadline: checks both lists. It is left armed, so most requests need not touch a timer.
 * @rollout:  at the tenant's home only
 * @payer:    its instances'; it holds the site while their background work lasts
 * @reviewed: when its load was last looked at, and @reviewed_load what that was
 * @log_debt: the time by which what it has logged will have been paid for
 */
struct site {
	struct tenant *tenant;
	struct shard *shard;
	struct settings *settings;
	struct instance *instance;
	unsigned int holds, requests;
	struct weft_list queue, awaited;
	struct weft_timer deadline;
	struct site_counters counters;
	struct rollout *rollout;
	struct weft_payer payer;
	uint64_t reviewed, reviewed_load, log_debt;
};

/** site_get() - @tenant's site on @shard, with a hold on it; NULL without memory */
struct site *site_get(struct shard *shard, struct tenant *tenant);
void site_free(struct site *site);

void site_hold(struct site *site);
void site_release(struct site *site);

/** site_submit() - have @tenant answer @client, and release it, on this thread */
void site_submit(struct shard *shard, struct tenant *tenant, struct client *client);

/** site_advance() - find an instance for the requests that have none. Scheduler stack. */
void site_advance(struct site *site);

/** site_fail_queue() - answer with @status those that have none */
void site_fail_queue(struct site *site, int status);

/** site_set_instance() - retire the one that it has; @instance may be NULL */
void site_set_instance(struct site *site, struct instance *instance);

/** site_review() - spread the tenant over more threads or fewer, as its load calls for */
void site_review(struct site *site, uint64_t now);

void site_count_response(struct site *site, int status, uint64_t arrived);

/** site_log() - log within the tenant's rate; places in @text are traced through @code, if any */
void site_log(struct site *site, const struct code *code, enum log_level level, uint64_t request_id,
	      struct weft_str text);
void site_error(struct site *site, uint64_t request_id, const char *format, ...) PRINTF_LIKE(3, 4);

/* rollout.c: at a tenant's home, from its files to a version that is known to load. */

/** rollout_begin() - requests are waiting, and the tenant has no version */
void rollout_begin(struct site *site);

/** rollout_trial_over() - @trial has loaded, if @status is 200, or has failed to and logged why */
void rollout_trial_over(struct site *site, struct instance *trial, int status);
void rollout_free(struct rollout *rollout);

/* For the control thread: load the files again; or load them and call control_verdict(). */
void rollout_reload(struct tenant *tenant);
void rollout_probe(struct tenant *tenant);

#endif
