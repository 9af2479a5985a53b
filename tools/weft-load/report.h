/* Running a plan, and the three forms of its report. */
#ifndef WEFT_LOAD_REPORT_H
#define WEFT_LOAD_REPORT_H

#include <weft/io.h>

#include "format.h"
#include "stats.h"

/* @signal is the one that cut the run short, or 0. */
struct report {
	struct result *results[MAX_CLONES];
	size_t count;
	time_t began;
	int signal;
};

/**
 * plan_run() - run every job, a wave at a time
 * @live: keep a status line on standard error
 *
 * Return: 0, or the negative errno with which the threads failed to start.
 */
int plan_run(const struct plan *plan, enum weft_io_backend io, bool live, struct report *report);

void report_text(const struct report *report, FILE *out);
void report_json(const struct report *report, FILE *out);
void report_html(const struct report *report, FILE *out);

#endif
