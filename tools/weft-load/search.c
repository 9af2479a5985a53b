#include "search.h"

#include <errno.h>
#include <inttypes.h>

/* The search ends when the rate is known to one part in this many. */
#define PRECISION 20

static bool meets_target(const struct job *job, const struct stats *stats)
{
	return !stats->dropped && !stats_errors(stats) &&
	       weft_histogram_percentile(&stats->lat, job->latency_percentile) <=
		       job->latency_target;
}

static uint64_t rate_to_try(const struct search *search, const struct job *job)
{
	uint64_t gap = search->failed - search->passed, rate = search->passed + gap / 2;

	if (!search->failed)
		return search->passed * 2;
	if (gap <= max(search->passed / PRECISION, (uint64_t)1))
		return 0;
	/* Any slower, and a window would hold no request. */
	return (double)rate * (double)job->latency_window >= WEFT_SEC ? rate : 0;
}

uint64_t search_next(struct search *search, struct result *result, uint64_t now, bool stopped)
{
	struct stats *window = &search->window;
	const struct job *job = result->job;
	bool passed = !stopped && meets_target(job, window);
	uint64_t rate;

	*(passed ? &search->passed : &search->failed) = window->rate;
	if (passed || !search->passed || (stopped && stats_errors(window))) {
		result->stats = *window;
		result->found_rate = passed ? window->rate : 0;
	}
	rate = rate_to_try(search, job);
	if (rate && !stopped && now + job->latency_window <= search->ends) {
		memset(window, 0, sizeof(*window));
		return rate;
	}
	result->search_cut_short = result->found_rate && (rate || stopped);
	if (!search->passed && !stopped)
		stats_add_error(&result->stats, ERROR_TARGET, -ETIME,
				keep_printf("no rate met latency_target, down to %" PRIu64 "/s",
					    window->rate));
	return 0;
}
