/* The report as JSON, with fio's keys wherever fio has the idea. */
#include <inttypes.h>

#include "report.h"

/* @fresh: the innermost object or array has no member yet. */
struct json {
	FILE *out;
	int depth;
	bool fresh;
};

static void put_string(FILE *out, const char *text)
{
	fputc('"', out);
	put_text(text, AS_JSON, out);
	fputc('"', out);
}

/* @key is NULL in an array. */
static FILE *member(struct json *json, const char *key)
{
	if (json->depth)
		fprintf(json->out, "%s\n%*s", json->fresh ? "" : ",", 2 * json->depth, "");
	json->fresh = false;
	if (key) {
		put_string(json->out, key);
		fputs(" : ", json->out);
	}
	return json->out;
}

static void begin(struct json *json, const char *key, char bracket)
{
	fputc(bracket, member(json, key));
	json->depth++;
	json->fresh = true;
}

static void end(struct json *json, char bracket)
{
	json->depth--;
	if (!json->fresh)
		fprintf(json->out, "\n%*s", 2 * json->depth, "");
	fputc(bracket, json->out);
	json->fresh = false;
}

static void string(struct json *json, const char *key, const char *value)
{
	if (value)
		put_string(member(json, key), value);
}

static void whole(struct json *json, const char *key, uint64_t value)
{
	fprintf(member(json, key), "%" PRIu64, value);
}

static void real(struct json *json, const char *key, double value)
{
	fprintf(member(json, key), "%f", value);
}

static void put_times(struct json *json, const char *key, const struct weft_histogram *times,
		      const struct percentiles *list)
{
	begin(json, key, '{');
	whole(json, "min", times->min);
	whole(json, "max", times->max);
	real(json, "mean", weft_histogram_mean(times));
	real(json, "stddev", weft_histogram_stddev(times));
	whole(json, "N", times->count);
	if (list) {
		begin(json, "percentile", '{');
		for (size_t i = 0; i < list->count; i++)
			whole(json, keep_printf("%f", list->values[i]),
			      weft_histogram_percentile(times, list->values[i]));
		end(json, '}');
	}
	end(json, '}');
}

static void put_direction(struct json *json, const char *key, const struct stats *stats,
			  const struct percentiles *list)
{
	begin(json, key, '{');
	whole(json, "io_bytes", stats->bytes);
	whole(json, "io_kbytes", stats->bytes / KIB);
	whole(json, "bw_bytes", (uint64_t)stats_per_second(stats, stats->bytes));
	whole(json, "bw", (uint64_t)stats_per_second(stats, stats->bytes) / KIB);
	real(json, "iops", stats_per_second(stats, stats->answered));
	whole(json, "runtime", (stats->end - stats->begin) / WEFT_MSEC);
	whole(json, "total_ios", stats->answered);
	whole(json, "drop_ios", stats->dropped);
	put_times(json, "clat_ns", &stats->clat, list);
	put_times(json, "lat_ns", &stats->lat, list);
	end(json, '}');
}

static void put_options(struct json *json, const struct job *job)
{
	begin(json, "job options", '{');
	for (const struct weft_option *option = job_options; option->name; option++)
		string(json, option->name, job_shown_value(job, option));
	end(json, '}');
}

static void put_errors(struct json *json, const struct stats *stats)
{
	whole(json, "total_err", stats_errors(stats));
	begin(json, "errors", '{');
	for (size_t kind = 0; kind < ERROR_KINDS; kind++) {
		if (!stats->errors[kind].count)
			continue;
		begin(json, error_names[kind], '{');
		whole(json, "count", stats->errors[kind].count);
		string(json, "first", stats->errors[kind].first);
		end(json, '}');
	}
	end(json, '}');
}

static void put_result(struct json *json, const struct result *result)
{
	const struct stats *stats = &result->stats;
	const struct job *job = result->job;
	static struct stats nothing;

	begin(json, NULL, '{');
	string(json, "jobname", job->name);
	string(json, "desc", job->description);
	whole(json, "groupid", job->group);
	whole(json, "error", stats->first_error);
	put_options(json, job);
	put_direction(json, "read", stats, &job->percentile_list);
	/* Scripts that were written for fio add the three up. */
	put_direction(json, "write", &nothing, NULL);
	put_direction(json, "trim", &nothing, NULL);
	whole(json, "job_runtime", (stats->end - stats->begin) / WEFT_MSEC * result->clones);
	real(json, "usr_cpu", result_cpu_percent(result, stats->user_ns));
	real(json, "sys_cpu", result_cpu_percent(result, stats->system_ns));
	if (job->latency_target) {
		whole(json, "latency_target", job->latency_target / WEFT_USEC);
		real(json, "latency_percentile", job->latency_percentile);
		whole(json, "latency_window", job->latency_window / WEFT_USEC);
		whole(json, "latency_rate_iops", result->found_rate);
	}
	put_errors(json, stats);
	string(json, "warning", result_warning(result));
	end(json, '}');
}

void report_json(const struct report *report, FILE *out)
{
	struct json json = { .out = out };

	begin(&json, NULL, '{');
	string(&json, "fio version", "weft-load-" WEFT_VERSION);
	whole(&json, "timestamp", report->began);
	fputs(report->signal ? "true" : "false", member(&json, "interrupted"));
	begin(&json, "jobs", '[');
	for (size_t i = 0; i < report->count; i++)
		put_result(&json, report->results[i]);
	end(&json, ']');
	end(&json, '}');
	fputc('\n', out);
}
