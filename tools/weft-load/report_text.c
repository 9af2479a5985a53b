/* The summary, laid out as fio's is. */
#include <inttypes.h>

#include "engine.h"
#include "report.h"

#define PERCENTILES_PER_LINE 4

/* A unit in which @ns, the least of the times to be shown, keeps two digits or more. */
static const char *unit_for(uint64_t ns, double *size)
{
	*size = ns < 10 * WEFT_USEC ? 1 : ns < 100 * WEFT_MSEC ? WEFT_USEC : WEFT_MSEC;
	return ns < 10 * WEFT_USEC ? "nsec" : ns < 100 * WEFT_MSEC ? "usec" : "msec";
}

static void print_spread(const char *name, const struct weft_histogram *times, FILE *out)
{
	double size;
	const char *unit = unit_for(times->min, &size);

	fprintf(out, "    %4s (%s): min=%.0f, max=%.0f, avg=%.2f, stdev=%.2f\n", name, unit,
		(double)times->min / size, (double)times->max / size,
		weft_histogram_mean(times) / size, weft_histogram_stddev(times) / size);
}

static void print_percentiles(const char *name, const struct weft_histogram *times,
			      const struct percentiles *list, FILE *out)
{
	double size;
	const char *unit = unit_for(weft_histogram_percentile(times, list->values[0]), &size);
	int width = snprintf(NULL, 0, "%.0f", (double)times->max / size);

	fprintf(out, "    %4s percentiles (%s):", name, unit);
	for (size_t i = 0; i < list->count; i++) {
		double percent = list->values[i];
		char label[16];

		snprintf(label, sizeof(label), percent > 99.99 && percent < 100 ? "%g" : "%5.2f",
			 percent);
		fprintf(out, "%s%s %sth=[%*.0f]", i ? "," : "",
			i % PERCENTILES_PER_LINE ? "" : "\n     |", label, width,
			(double)weft_histogram_percentile(times, percent) / size);
	}
	fputc('\n', out);
}

static void print_counts(const struct result *result, FILE *out)
{
	const struct stats *stats = &result->stats;
	const struct job *job = result->job;

	fprintf(out, "  cpu          : usr=%.2f%%, sys=%.2f%%\n",
		result_cpu_percent(result, stats->user_ns),
		result_cpu_percent(result, stats->system_ns));
	fprintf(out,
		"  requests     : answered=%" PRIu64 ", errors=%" PRIu64 ", dropped=%" PRIu64 "\n",
		stats->answered, stats_errors(stats), stats->dropped);
	if (stats_errors(stats)) {
		fputs("  errors       :", out);
		for (size_t kind = 0; kind < ERROR_KINDS; kind++) {
			if (stats->errors[kind].count)
				fprintf(out, " %s=%" PRIu64, error_names[kind],
					stats->errors[kind].count);
		}
		fputc('\n', out);
	}
	if (result->found_rate)
		fprintf(out,
			"  latency      : target=%s, window=%s, percentile=%g%%, rate_iops=%" PRIu64
			"\n",
			human_time((double)job->latency_target).text,
			human_time((double)job->latency_window).text, job->latency_percentile,
			result->found_rate);
}

static void print_result(const struct result *result, FILE *out)
{
	const struct stats *stats = &result->stats;
	const struct job *job = result->job;

	put_text(job->name, AS_LINE, out);
	fprintf(out, ": (groupid=%u, jobs=%u): err=%2d: ioengine=%s, iodepth=%" PRIu64 "\n",
		job->group, result->clones, stats->first_error, job->engine->name, job->iodepth);
	if (job->description) {
		fputs("  Description  : [", out);
		put_text(job->description, AS_LINE, out);
		fputs("]\n", out);
	}
	if (stats->lat.count) {
		fprintf(out, "  read: IOPS=%s, BW=%s/s (%s/%.0fmsec)\n",
			human_count(stats_per_second(stats, stats->answered)).text,
			human_bytes(stats_per_second(stats, stats->bytes)).text,
			human_bytes((double)stats->bytes).text, stats_seconds(stats) * 1000);
		print_spread("clat", &stats->clat, out);
		print_spread("lat", &stats->lat, out);
		if (stats->rate)
			print_percentiles("clat", &stats->clat, &job->percentile_list, out);
		print_percentiles("lat", &stats->lat, &job->percentile_list, out);
	}
	print_counts(result, out);
}

void report_text(const struct report *report, FILE *out)
{
	fprintf(out, "weft-load-%s%s\n", WEFT_VERSION, report->signal ? " (interrupted)" : "");
	for (size_t i = 0; i < report->count; i++) {
		fputc('\n', out);
		print_result(report->results[i], out);
	}
}
