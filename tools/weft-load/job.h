/* Jobs, as job files and the command line describe them. Nothing here changes once they run. */
#ifndef WEFT_LOAD_JOB_H
#define WEFT_LOAD_JOB_H

#include <sched.h>
#include <sys/types.h>
#include <weft/http.h>

#include "keep.h"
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

static inline void setting_push(const struct setting **list, const char *name, const char *value)
{
	struct setting *setting = keep(sizeof(*setting));

	*setting = (struct setting){ *list, name, value };
	*list = setting;
}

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

/* Each clone draws its own from this range. */
struct delay {
	uint64_t least, most;
};

struct percentiles {
	size_t count;
	double values[MAX_PERCENTILES];
};

/**
 * struct job - most fields are the options of the same names; times are in nanoseconds
 * @section:  its first name, which the option "name" does not change
 * @where:    the place of its section, for messages
 * @settings: the options that it was given
 * @group:    jobs of one group are reported together
 * @wave:     jobs of one wave run together
 */
struct job {
	const char *name, *section, *description, *where;
	const struct setting *settings;
	unsigned int group, wave;

	const struct engine *engine;
	uint64_t numjobs, iodepth, number_ios, rate_iops, randseed;
	uint64_t runtime, ramp_time, thinktime;
	struct delay startdelay;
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
	bool time_based, stonewall, new_group, group_reporting, continue_on_error, exitall;
	bool always_on;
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

/** job_count() - how many requests each clone is to send; 0 if only time ends it */
static inline uint64_t job_count(const struct job *job)
{
	return job->time_based ? 0 : job->number_ios;
}

/* quantity.c and values.c: each is a &weft_option.parse. */
typedef int value_parser(void *field, const char *text, struct weft_buf *why);
value_parser parse_count, parse_seed, parse_seconds, parse_microseconds, parse_delay;
value_parser parse_percent, parse_percentiles, parse_cpus, parse_distribution, parse_engine,
	parse_continue, parse_url, parse_method, parse_header, parse_hosts, parse_body,
	parse_body_file, parse_statuses;

struct file_id {
	dev_t device;
	ino_t inode;
};

/**
 * read_file() - append all of @path, or of standard input for "-"
 * @id: optional; gets what is the same for every name of the file
 *
 * Return: 0, -EFBIG past @limit bytes, or another negative errno.
 */
int read_file(const char *path, size_t limit, struct weft_buf *out, struct file_id *id);

/* Below, each that returns an int gives 0, or a negative errno with a message in @error. */

/* options.c */
extern const struct weft_option job_options[];

/** job_option_refused() - whether @name is one of fio's that mean nothing here; if so, says why */
bool job_option_refused(const char *name, struct weft_buf *error);
int job_set(struct job *job, const struct weft_option *option, const char *text,
	    struct weft_buf *error);
int job_check(const struct job *job, struct weft_buf *error);

/** job_shown_value() - the last one given; NULL if none was, or if it may hold a secret */
const char *job_shown_value(const struct job *job, const struct weft_option *option);

/* jobfile.c */
int jobfile_read(struct plan *plan, const char *path, struct weft_buf *error);

/* plan.c */

/** plan_add() - a new job that starts as @plan->global is, or NULL */
struct job *plan_add(struct plan *plan, const char *name, const char *where,
		     struct weft_buf *error);

/** plan_read() - add a file's jobs. As in fio, it has its own [global], and waits for those above. */
int plan_read(struct plan *plan, const char *path, const struct setting *overrides,
	      struct weft_buf *error);

/** plan_pick() - keep only the jobs in @sections, if any. Return: a name that none has, or NULL. */
const char *plan_pick(struct plan *plan, const struct setting *sections);

/** plan_arrange() - number the waves and groups. Return: a job that cannot run, or NULL. */
const struct job *plan_arrange(struct plan *plan, struct weft_buf *why);

#endif
