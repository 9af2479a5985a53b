/* What a job measured, in constant memory. A worker owns its own until it has finished. */
#ifndef WEFT_LOAD_STATS_H
#define WEFT_LOAD_STATS_H

#include <weft/histogram.h>

#include "job.h"

#define SERIES_POINTS 128
#define MESSAGE_SIZE 400

enum error_kind {
	ERROR_CONNECT,
	ERROR_DNS,
	ERROR_TLS,
	ERROR_TIMEOUT,
	ERROR_CLOSED,
	ERROR_PROTOCOL,
	ERROR_STATUS,
	ERROR_SCRIPT,
	ERROR_TARGET,
	ERROR_LOCAL,
	ERROR_KINDS
};

extern const char *const error_names[ERROR_KINDS];

/* @first is the message of the first such error. */
struct tally {
	uint64_t count;
	char first[MESSAGE_SIZE];
};

struct point {
	uint64_t count, errors, lat_sum, lat_max;
};

/* Time since the wave began, in points of 2^@shift ns. When they run out, neighbours merge. */
struct series {
	unsigned int shift;
	struct point points[SERIES_POINTS];
};

/**
 * struct stats
 * @lat, @clat:   from when a request was due, and from when it was sent; timeouts are in both
 * @answered:     requests that got a whole answer, expected or not
 * @dropped:      requests that fell due and were never sent
 * @late_*:       those sent long after they were due, by whether a connection was free
 * @begin, @end:  the time measured, since the wave began
 * @rate:         what was asked for
 * @first_error:  a positive errno
 */
struct stats {
	struct weft_histogram lat, clat;
	uint64_t answered, bytes, dropped, late_busy, late_free, worst_lag;
	uint64_t begin, end, user_ns, system_ns, rate;
	int first_error;
	struct tally errors[ERROR_KINDS];
};

/**
 * struct result - one entry of a report: a clone, or a group
 * @job, @clone: its first
 * @offset:      when its wave began, since the first did
 * @found_rate:  the highest that met latency_target; 0 if none did
 */
struct result {
	const struct job *job;
	unsigned int clone, clones;
	uint64_t offset, found_rate;
	bool search_cut_short;
	struct stats stats;
	struct series series;
};

void series_init(struct series *series);
void series_coarsen(struct series *series);

static inline struct point *series_at(struct series *series, uint64_t time)
{
	while (unlikely(time >> series->shift >= SERIES_POINTS))
		series_coarsen(series);
	return &series->points[time >> series->shift];
}

/** result_merge() - add @from to @into; the series of either may be coarsened */
void result_merge(struct result *into, struct result *from);

/** stats_add_error() - @error is a negative errno */
void stats_add_error(struct stats *stats, enum error_kind kind, int error, const char *message);
uint64_t stats_errors(const struct stats *stats);

/** stats_describe_errors() - how many there were of @kind, and the first; NULL if none */
const char *stats_describe_errors(const struct stats *stats, enum error_kind kind);
double stats_seconds(const struct stats *stats);

/** stats_per_second() - @amount over the time measured */
double stats_per_second(const struct stats *stats, uint64_t amount);

/** result_cpu_percent() - @cpu_ns as a share of one CPU for each clone */
double result_cpu_percent(const struct result *result, uint64_t cpu_ns);

/** result_warning() - why the figures are not those of the load asked for, or NULL */
const char *result_warning(const struct result *result);

#endif
