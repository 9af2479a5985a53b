/* The source of scheduled() calls. For the control thread, which also keeps each tenant's record. */
#ifndef WEFT_HOST_RUN_CRON_CLOCK_H
#define WEFT_HOST_RUN_CRON_CLOCK_H

#include "host/deploy/timetable.h"
#include "host/run/shard.h"

/* A change of the time of day by more minutes than this is a correction, and not time that passes. */
#define CRON_WINDOW 60

enum cron_result {
	CRON_OK,
	CRON_FAILED,
	CRON_SKIPPED,
	CRON_ELSEWHERE,
	CRON_RESULTS
};

/* Of a tenant, from its first run on. @runs have become due and have not ended. */
struct cron_record {
	struct weft_list runs;
	uint64_t results[CRON_RESULTS];
};

/**
 * struct cron_clock - it must outlast the control thread's runtime
 * @minute:   since 1970; the last for which runs have been made
 * @node:     stands for this process in leases
 * @watchful: a tenant has triggers, or may have, so that @tick comes every second
 * @queue:    runs that wait for their turn to start, which @pacer gives
 * @delayed:  those whose lease could not be asked for, until the next @tick
 */
struct cron_clock {
	struct folder *folder;
	const struct shard_set *shards;
	int64_t minute;
	uint64_t node;
	bool running, watchful;
	struct weft_timer tick, pacer;
	struct weft_list queue, delayed;
};

/** cron_clock_init() - the minute that has begun already will have no runs */
void cron_clock_init(struct cron_clock *clock, struct folder *folder,
		     const struct shard_set *shards);
void cron_clock_start(struct cron_clock *clock);

/** cron_clock_stop() - start no more runs; those that have started are their shards' work */
void cron_clock_stop(struct cron_clock *clock);

/* cron_run.c */

/** cron_run_add() - have @cron of @tenant run for @minute, unless too many of its runs are under way */
void cron_run_add(struct cron_clock *clock, struct tenant *tenant, const struct cron *cron,
		  int64_t minute);

/** cron_run_first() - start the first run of the queue; or if the clock has stopped, drop it */
void cron_run_first(struct cron_clock *clock);

#endif
