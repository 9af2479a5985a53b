#include "schedule.h"

#include <math.h>

#include "engine.h"

/* How long past its end a run goes on sending the requests that fell due within it. */
#define CATCH_UP WEFT_SEC

void schedule_begin(struct schedule *schedule, uint64_t now, uint64_t rate, uint64_t ramp,
		    uint64_t length)
{
	const struct job *job = schedule->job;

	schedule->origin = now;
	schedule->counts_from = now + ramp;
	schedule->ends = length ? now + ramp + length : WEFT_NEVER;
	schedule->gives_up =
		length ? schedule->ends + (job->latency_target ?: CATCH_UP) : WEFT_NEVER;
	schedule->interval = rate ? (double)WEFT_SEC / (double)rate : 0;
	/* Clones take turns, rather than all sending at the same instant. */
	schedule->next = schedule->interval * schedule->clone / (double)job->numjobs;
	schedule->left = job_count(job) ?: UINT64_MAX;
}

uint64_t schedule_take(struct schedule *schedule, uint64_t now)
{
	bool poisson = schedule->job->rate_process == RATE_POISSON;
	uint64_t due = schedule_due(schedule, now);

	schedule->left -= due >= schedule->counts_from;
	if (schedule->interval > 0)
		schedule->next += schedule->interval *
				  (poisson ? -log1p(-random_fraction(&schedule->random)) : 1);
	return due;
}

uint64_t schedule_missed(const struct schedule *schedule, uint64_t now)
{
	uint64_t from = max(schedule_due(schedule, now), schedule->counts_from);
	uint64_t to = min(schedule->ends, now);

	if (from >= to)
		return 0;
	return min((uint64_t)ceil((double)(to - from) / schedule->interval), schedule->left);
}
