/* The options of a job, and the rules between them. */
#include <fnmatch.h>

#include "engine.h"
#include "scan.h"

#define MAX_IODEPTH 65536
#define MAX_RATE 1000000000

#define AT(field) .offset = offsetof(struct job, field)
#define NAMED(field, text) .name = #field, .help = (text), AT(field)
#define FLAG(field, text) NAMED(field, text), .type = WEFT_OPTION_FLAG
#define STRING(field, what, text) \
	NAMED(field, text), .type = WEFT_OPTION_STRING, .value = (what), .flags = OPTION_TEXT
#define PARSED(field, parser, what, text) \
	NAMED(field, text), .type = WEFT_OPTION_CUSTOM, .parse = (parser), .value = (what)
#define CHOICE(field, text, ...)                                                         \
	NAMED(field, text), .type = WEFT_OPTION_CHOICE, .choices = (const char *const[]) \
	{                                                                                \
		__VA_ARGS__, NULL                                                        \
	}

/* clang-format off */
const struct weft_option job_options[] = {
	{ STRING(name, "NAME", "the job's name; on the command line, it starts a job") },
	{ STRING(description, "TEXT", "shown in the reports") },
	{ .name = "ioengine", AT(engine), .type = WEFT_OPTION_CUSTOM, .parse = parse_engine,
	  .value = "NAME", .initial = "http", .help = "http, js, microtask, scope, timer or mailbox" },
	{ PARSED(numjobs, parse_count, "N", "clones of the job, each on its own thread"),
	  .initial = "1" },
	{ PARSED(iodepth, parse_count, "N", "requests in flight, one per connection"),
	  .initial = "1" },
	{ PARSED(runtime, parse_seconds, "TIME", "stop after this long (a bare number is seconds)") },
	{ PARSED(number_ios, parse_count, "N", "stop after this many requests") },
	{ FLAG(time_based, "run for all of runtime, whatever number_ios says") },
	{ PARSED(ramp_time, parse_seconds, "TIME", "run this long first, without measuring") },
	{ PARSED(startdelay, parse_delay, "TIME", "wait this long first, or at random within 1s-5s") },
	{ PARSED(rate_iops, parse_count, "N",
		 "requests a second, however slow the answers; without it, flat out") },
	{ CHOICE(rate_process, "how requests are spaced", "linear", "poisson"), .initial = "linear" },
	{ PARSED(thinktime, parse_microseconds, "TIME",
		 "a connection's rest after each answer (a bare number is microseconds)") },
	{ PARSED(latency_target, parse_microseconds, "TIME",
		 "search for the highest rate within this latency") },
	{ PARSED(latency_window, parse_microseconds, "TIME", "how long the search tries each rate"),
	  .initial = "1s" },
	{ PARSED(latency_percentile, parse_percent, "P", "the share that must meet latency_target"),
	  .initial = "100" },
	{ PARSED(cpus_allowed, parse_cpus, "LIST", "the CPUs to run on, as in 0,2-5") },
	{ CHOICE(cpus_allowed_policy, "split gives each clone one of them", "shared", "split"),
	  .initial = "shared" },
	{ FLAG(stonewall, "wait for the jobs above, and start a new group"),
	  .alias = "wait_for_previous" },
	{ FLAG(new_group, "start a new reporting group") },
	{ FLAG(group_reporting, "report the group as one") },
	{ FLAG(exitall, "when this job ends, end the rest of its group") },
	{ PARSED(continue_on_error, parse_continue, "none|all", "none stops a job at its first error"),
	  .initial = "all" },
	{ PARSED(percentile_list, parse_percentiles, "P:P...", "the percentiles to report"),
	  .initial = "1:5:10:20:30:40:50:60:70:80:90:95:99:99.5:99.9:99.95:99.99" },
	{ NAMED(write_lat_log, "log each request to PREFIX_lat.N.log and PREFIX_clat.N.log"),
	  .type = WEFT_OPTION_STRING, .value = "PREFIX", .flags = OPTION_TEXT | OPTION_BARE },
	{ PARSED(randseed, parse_seed, "N", "seeds arrival times and the choice of hosts"),
	  .initial = "1" },
	{ PARSED(url, parse_url, "URL", "where requests go"), .flags = OPTION_TEXT },
	{ PARSED(method, parse_method, "NAME", "by default GET, or POST if there is a body") },
	{ .name = "header", .alias = "headers", AT(headers), .type = WEFT_OPTION_CUSTOM,
	  .parse = parse_header, .value = "'NAME: VALUE'", .flags = OPTION_TEXT,
	  .help = "add a header; may be repeated" },
	{ PARSED(body, parse_body, "TEXT", "the request's body"), .flags = OPTION_TEXT },
	{ .name = "body_file", AT(body), .type = WEFT_OPTION_CUSTOM, .parse = parse_body_file,
	  .value = "FILE", .flags = OPTION_TEXT, .help = "the same, from a file" },
	{ PARSED(host, parse_hosts, "NAME", "the Host header, or many: t{1..500}.localhost") },
	{ PARSED(random_distribution, parse_distribution, "KIND",
		 "how hosts are picked: random, sequential or zipf:THETA"), .initial = "random" },
	{ PARSED(expect_status, parse_statuses, "LIST", "any other status is an error"),
	  .initial = "200-399" },
	{ PARSED(request_timeout, parse_seconds, "TIME", "give up on a request after this long"),
	  .initial = "30s" },
	{ STRING(ca_file, "FILE", "trust these PEM certificates too") },
	{ STRING(filename, "FILE", "the function that the js engine calls") },
	{ PARSED(timer_delay, parse_microseconds, "TIME", "what the timer engine waits for"),
	  .initial = "1ms" },
	{ .name = "thread", AT(always_on), .help = "accepted as in fio; it is always on" },
	{ .name = "lat_percentiles", .alias = "clat_percentiles", AT(always_on), .help = "likewise" },
	{},
};

/* Patterns for the options of fio 3.33, and of its usual engines, that are not above. */
static const char *const fio_only[] = {
	"allow_*", "allrandrepeat", "atomic", "ba", "block*", "bs", "bs_*", "bsrange", "bssplit",
	"buffer*", "bwavgtime", "cgroup*", "clocksource", "cmdprio_*", "cpuchunks", "cpuload",
	"cpumask", "create_*", "dedupe_*", "direct", "directory", "disable_*", "disk_util",
	"do_verify", "end_fsync", "error_dump", "exec_*", "exit_what", "exitall_on_error",
	"experimental_verify", "fadvise_hint", "fallocate", "fdatasync", "file_*",
	"filename_format", "fileoffset", "filesize", "fill_*", "fixedbufs", "flow*", "fsync*",
	"gid", "gtod_*", "hipri", "hostname", "http_*", "https", "hugepage-size", "ignore_*",
	"invalidate", "io_*", "iodepth_*", "iomem*", "iopsavgtime", "ioscheduler",
	"job_max_open_zones", "kb_base", "latency_run", "lock*", "log_*", "loops", "max_latency",
	"max_open_zones", "mem", "merge_blktrace_*", "nice", "norandommap", "nowait", "nr_files",
	"nrfiles", "numa_*", "offset*", "opendir", "openfiles", "overwrite", "per_job_logs",
	"percentage_random", "pingpong", "port", "pre_read", "prio*", "profile", "protocol",
	"random_generator", "randrepeat", "rate", "rate_cycle", "rate_ignore_thinktime",
	"rate_iops_min", "rate_min", "ratecycle", "ratemin", "read_*", "readwrite",
	"refill_buffers", "registerfiles", "replay_*", "rw", "rw_sequencer", "rwmix*",
	"scramble_buffers", "serialize_overlap", "significant_figures", "size", "slat_percentiles",
	"softrandommap", "sqthread_poll*", "ss", "ss_*", "stats", "steadystate*", "sync*",
	"thinktime_*", "trim_*", "uid", "unified_rw_reporting", "unique_filename", "unit_base",
	"unlink*", "userspace_reap", "verify*", "wait_for", "write_barrier", "write_bw_log",
	"write_hint", "write_hist_log", "write_iolog", "write_iops_log", "zero_buffers", "zone*",
};

/* @names are separated by spaces. */
static const struct {
	const char *names, *instead;
} hints[] = {
	{ "size io_size loops", "number_ios or runtime ends a job" },
	{ "rate", "rate_iops sets the rate" },
	{ "rw readwrite", "method sets the kind of request" },
	{ "http_host https hostname port", "url says where requests go" },
	{ "max_latency", "request_timeout limits each request" },
	{ "wait_for", "stonewall waits for the jobs above" },
	{ "write_iops_log write_bw_log", "write_lat_log has a line for each request" },
};
/* clang-format on */

bool job_option_refused(const char *name, struct weft_buf *error)
{
	size_t i = 0;

	if (!strcasecmp(name, "timeout")) {
		weft_buf_puts(error,
			      "'timeout' is fio's other name for 'runtime'; write 'runtime' "
			      "to limit the job, or 'request_timeout' to limit each request");
		return true;
	}
	while (i < ARRAY_SIZE(fio_only) && fnmatch(fio_only[i], name, FNM_CASEFOLD))
		i++;
	if (i == ARRAY_SIZE(fio_only))
		return false;
	weft_buf_printf(error, "fio's option '%s' has no meaning in weft-load", name);
	for (i = 0; i < ARRAY_SIZE(hints); i++) {
		if (is_among(weft_str_of(name), hints[i].names))
			weft_buf_printf(error, "; %s", hints[i].instead);
	}
	return true;
}

static int check_range(const char *name, uint64_t value, uint64_t least, uint64_t most,
		       struct weft_buf *error)
{
	if (value >= least && value <= most)
		return 0;
	weft_buf_printf(error, "'%s' must be from %d to %d", name, (int)least, (int)most);
	return -EINVAL;
}

int job_set(struct job *job, const struct weft_option *option, const char *text,
	    struct weft_buf *error)
{
	if (!text && option->flags & OPTION_BARE)
		text = "";
	setting_push(&job->settings, option->name, text);
	return weft_option_apply(option, job, text, error)			   ?:
		       check_range("numjobs", job->numjobs, 1, MAX_CLONES, error)  ?:
		       check_range("iodepth", job->iodepth, 1, MAX_IODEPTH, error) ?:
		       check_range("rate_iops", job->rate_iops, 0, MAX_RATE, error);
}

static const char *find_conflict(const struct job *job)
{
	if (job->time_based && !job->runtime)
		return "time_based needs a runtime";
	if (!job->runtime && !job->number_ios && !job->latency_target)
		return "it would never end; give it a runtime or number_ios";
	if (!job->request_timeout)
		return "request_timeout must be above 0";
	if (job->latency_target && job->numjobs > 1)
		return "latency_target needs numjobs=1, as clones would spoil each other's search";
	if (job->latency_target && job_count(job))
		return "latency_target decides how many requests to send; leave number_ios out";
	if (job->latency_target && job->latency_window < WEFT_MSEC)
		return "latency_window must be 1ms or more (a bare number is microseconds)";
	if (job->latency_target && job->runtime && job->runtime < job->latency_window)
		return "runtime is shorter than one latency_window";
	return NULL;
}

int job_check(const struct job *job, struct weft_buf *error)
{
	const char *conflict = find_conflict(job);

	if (!conflict)
		return job->engine->check ? job->engine->check(job, error) : 0;
	weft_buf_puts(error, conflict);
	return -EINVAL;
}

const char *job_shown_value(const struct job *job, const struct weft_option *option)
{
	const struct setting *setting = job->settings;

	while (setting && setting->name != option->name)
		setting = setting->earlier;
	if (!setting || option->parse == parse_header || option->parse == parse_body)
		return NULL;
	return setting->value ?: "1";
}
