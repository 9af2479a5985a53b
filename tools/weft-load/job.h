/* Jobs, as job files and the command line describe them. Nothing here changes once they run. */
#ifndef WEFT_LOAD_JOB_H
#define WEFT_LOAD_JOB_H

#include <sched.h>
#include <weft/http.h>

#include "lib/compiler.h"
#include "lib/options.h"

#define MAX_CLONES 500
#define MAX_PERCENTILES 20
#define MAX_STATUS 999

/* In &weft_option.flags. */
#define OPTION_TEXT 1 /* ';' and '#' start a comment only after a space */
#define OPTION_BARE 2 /* it may stand without a value */

/* A list that only grows at its head, so that a job can share its tail with [global]. */
struct setting {
	const struct setting *earlier;
	const char *name, *value;
};

struct url {
	const char *host, *authority, *target;
	uint16_t port;
	bool https;
};

/* "t{1..500}.test" has a @count of 500; a plain name is all @prefix, and has no @digits. */
struct hosts {
	const char *prefix, *suffix;
	uint64_t first, count;
	int digits;
};

struct distribution {
	enum {
		PICK_RANDOM,
		PICK_SEQUENTIAL,
		PICK_ZIPF
	} kind;
	double theta;
};

struct percentiles {
	size_t count;
	double values[MAX_PERCENTILES];
};

/**
 * struct job - most fields are the options of the same names; times are in nanoseconds
 * @where:    the place of its section, for messages
 * @settings: the options that it was given
 * @group:    jobs of one group are reported together
 * @wave:     jobs of one wave run together
 */
struct job {
	const char *name, *description, *where;
	const struct setting *settings;
	unsigned int group, wave;

	const struct engine *engine;
	uint64_t numjobs, iodepth, number_ios, rate_iops, randseed;
	uint64_t runtime, ramp_time, startdelay, thinktime;
	uint64_t latency_target, latency_window;
	double latency_percentile;
	enum {
		RATE_LINEAR,
		RATE_POISSON
	} rate_process;
	enum {
		CPUS_SHARED,
		CPUS_SPLIT
	} cpus_allowed_policy;
	enum {
		CONTINUE_NONE,
		CONTINUE_ALL
	} continue_on_error;
	bool time_based, stonewall, new_group, group_reporting, always_on;
	cpu_set_t cpus_allowed;
	struct percentiles percentile_list;
	const char *write_lat_log;

	struct url url;
	const char *method, *ca_file, *filename;
	const struct setting *headers;
	struct weft_str body;
	struct hosts host;
	struct distribution random_distribution;
	uint64_t request_timeout, timer_delay;
	bool expect_status[MAX_STATUS + 1];
};

/* @global is what the next job starts from. */
struct plan {
	struct job global, *jobs[MAX_CLONES];
	size_t count;
};

/* main.c. What these return lasts until the exit, which comes at once if there is no memory. */
void *keep(size_t size);
char *keep_printf(const char *format, ...) PRINTF_LIKE(1, 2);

/* values.c: each is a &weft_option.parse. */
typedef int value_parser(void *field, const char *text, struct weft_buf *why);
value_parser parse_count, parse_seconds, parse_microseconds, parse_percent, parse_percentiles,
	parse_cpus, parse_distribution, parse_engine, parse_url, parse_header, parse_hosts,
	parse_body, parse_body_file, parse_statuses;

/** read_file() - append all of @path, or of standard input for "-"; 0 or a negative errno */
int read_file(const char *path, size_t limit, struct weft_buf *out);

/* options.c. Each that can fail returns a negative errno, with a message in @error. */
extern const struct weft_option job_options[];

/** job_option_refused() - whether @name is one of fio's that mean nothing here; if so, says why */
bool job_option_refused(const char *name, struct weft_buf *error);
int job_set(struct job *job, const struct weft_option *option, const char *text,
	    struct weft_buf *error);
int job_check(const struct job *job, struct weft_buf *error);

/** plan_add() - a new job that starts as @plan->global is, or NULL */
struct job *plan_add(struct plan *plan, const char *name, const char *where,
		     struct weft_buf *error);

/* jobfile.c */
int jobfile_read(struct plan *plan, const char *path, struct weft_buf *error);

#endif
