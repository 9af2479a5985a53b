/*
 * When requests fall due, over one stretch at one rate: a whole run, or one window of a search.
 *
 * With a rate, each request has its time, whatever became of the ones before it. One that goes late
 * still counts its latency from that time. So a stall shows in every request that it held up, and
 * the backlog is only a number. Without a rate, the next request is always due now.
 */
#ifndef WEFT_LOAD_SCHEDULE_H
#define WEFT_LOAD_SCHEDULE_H

#include "job.h"

/**
 * struct schedule
 * @counts_from: requests that are due earlier belong to the ramp
 * @ends:        none is due from then on
 * @gives_up:    none is sent from then on
 * @next:        nanoseconds after @origin; a double, so that no rounding adds up
 * @left:        how many may still be sent
 * @random:      the state of the generator of Poisson arrivals
 */
struct schedule {
	const struct job *job;
	unsigned int clone;
	uint64_t origin, counts_from, ends, gives_up;
	double next, interval;
	uint64_t left, random;
};

/** schedule_begin() - a @rate of 0 is flat out, and a @length of 0 has no end */
void schedule_begin(struct schedule *schedule, uint64_t now, uint64_t rate, uint64_t ramp,
		    uint64_t length);

static inline uint64_t schedule_due(const struct schedule *schedule, uint64_t now)
{
	return schedule->interval > 0 ? schedule->origin + (uint64_t)(schedule->next + 0.5) : now;
}

static inline bool schedule_has_more(const struct schedule *schedule, uint64_t now)
{
	return schedule->left && schedule_due(schedule, now) < schedule->ends &&
	       now < schedule->gives_up;
}

/** schedule_take() - the time at which the next request was due, which now counts as sent */
uint64_t schedule_take(struct schedule *schedule, uint64_t now);

/** schedule_missed() - how many have fallen due since the ramp, and were never sent */
uint64_t schedule_missed(const struct schedule *schedule, uint64_t now);

#endif
