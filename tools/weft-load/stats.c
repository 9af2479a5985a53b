#include "stats.h"

#include <inttypes.h>

#include "format.h"

/* About a millisecond. */
#define FINEST_SHIFT 20
#define TOLERATED_LATE_PERCENT 1
#define SATURATED_PERCENT 90

const char *const error_names[ERROR_KINDS] = {
	[ERROR_CONNECT] = "connect", [ERROR_DNS] = "dns",	[ERROR_TLS] = "tls",
	[ERROR_TIMEOUT] = "timeout", [ERROR_CLOSED] = "closed", [ERROR_PROTOCOL] = "protocol",
	[ERROR_STATUS] = "status",   [ERROR_SCRIPT] = "script", [ERROR_TARGET] = "target",
	[ERROR_LOCAL] = "local",
};

static void point_merge(struct point *into, const struct point *from)
{
	into->count += from->count;
	into->errors += from->errors;
	into->lat_sum += from->lat_sum;
	into->lat_max = max(into->lat_max, from->lat_max);
}

void series_init(struct series *series)
{
	*series = (struct series){ .shift = FINEST_SHIFT };
}

void series_coarsen(struct series *series)
{
	for (size_t i = 0; i < SERIES_POINTS; i++) {
		struct point point = series->points[i];

		series->points[i] = (struct point){};
		point_merge(&series->points[i / 2], &point);
	}
	series->shift++;
}

static void series_merge(struct series *into, struct series *from)
{
	while (into->shift != from->shift)
		series_coarsen(into->shift < from->shift ? into : from);
	for (size_t i = 0; i < SERIES_POINTS; i++)
		point_merge(&into->points[i], &from->points[i]);
}

static void stats_merge(struct stats *into, const struct stats *from)
{
	weft_histogram_merge(&into->lat, &from->lat);
	weft_histogram_merge(&into->clat, &from->clat);
	into->answered += from->answered;
	into->bytes += from->bytes;
	into->dropped += from->dropped;
	into->late_busy += from->late_busy;
	into->late_free += from->late_free;
	into->worst_lag = max(into->worst_lag, from->worst_lag);
	if (from->end > from->begin) {
		into->begin = into->end > into->begin ? min(into->begin, from->begin) : from->begin;
		into->end = max(into->end, from->end);
	}
	into->user_ns += from->user_ns;
	into->system_ns += from->system_ns;
	into->rate += from->rate;
	into->first_error = into->first_error ?: from->first_error;
	for (size_t kind = 0; kind < ERROR_KINDS; kind++) {
		if (into->errors[kind].count)
			into->errors[kind].count += from->errors[kind].count;
		else
			into->errors[kind] = from->errors[kind];
	}
}

void result_merge(struct result *into, struct result *from)
{
	into->clones += from->clones;
	into->found_rate += from->found_rate;
	into->search_cut_short |= from->search_cut_short;
	stats_merge(&into->stats, &from->stats);
	series_merge(&into->series, &from->series);
}

void stats_add_error(struct stats *stats, enum error_kind kind, int error, const char *message)
{
	struct tally *tally = &stats->errors[kind];

	if (!tally->count++)
		snprintf(tally->first, sizeof(tally->first), "%s", message);
	stats->first_error = stats->first_error ?: -error;
}

uint64_t stats_errors(const struct stats *stats)
{
	uint64_t total = 0;

	for (size_t kind = 0; kind < ERROR_KINDS; kind++)
		total += stats->errors[kind].count;
	return total;
}

const char *stats_describe_errors(const struct stats *stats, enum error_kind kind)
{
	const struct tally *tally = &stats->errors[kind];

	if (!tally->count)
		return NULL;
	return keep_printf("%" PRIu64 " %s %s: %s", tally->count, error_names[kind],
			   tally->count == 1 ? "error" : "errors, the first", tally->first);
}

double stats_seconds(const struct stats *stats)
{
	return (double)(stats->end - stats->begin) / WEFT_SEC;
}

double stats_per_second(const struct stats *stats, uint64_t amount)
{
	return stats->end > stats->begin ? (double)amount / stats_seconds(stats) : 0;
}

double result_cpu_percent(const struct result *result, uint64_t cpu_ns)
{
	return 100 * stats_per_second(&result->stats, cpu_ns) / WEFT_SEC / result->clones;
}

static const char *why_late(const struct result *result)
{
	const struct stats *stats = &result->stats;

	if (result_cpu_percent(result, stats->user_ns + stats->system_ns) > SATURATED_PERCENT)
		return "weft-load was short of CPU (raise numjobs, or lower rate_iops)";
	if (stats->late_free > stats->late_busy)
		return "weft-load was short of CPU (other work held it up; try cpus_allowed)";
	return "all connections were busy (the server is slow, or iodepth too low)";
}

const char *result_warning(const struct result *result)
{
	const struct stats *stats = &result->stats;
	uint64_t late = stats->late_busy + stats->late_free;
	const char *went_late = "", *dropped = "";

	if (result->search_cut_short)
		return "the search was cut short, so a higher rate may meet latency_target too";
	if (!stats->dropped && late * 100 <= stats->lat.count * TOLERATED_LATE_PERCENT)
		return NULL;
	if (late)
		went_late = keep_printf("%" PRIu64 " request%s went out late, by up to %s; ", late,
					late == 1 ? "" : "s",
					human_time((double)stats->worst_lag).text);
	if (stats->dropped)
		dropped = keep_printf("%" PRIu64 " never went out; ", stats->dropped);
	return keep_printf("could not keep the rate of %" PRIu64 "/s: %s%s%s", stats->rate,
			   went_late, dropped, why_late(result));
}
