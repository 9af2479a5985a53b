/*
 * The host's log. Any thread may write to it, and none ever waits: lines go to a thread of their
 * own, and are dropped and counted when that falls too far behind or cannot write them.
 *
 * Warnings and errors go to stderr, and the rest to stdout.
 */
#ifndef WEFT_HOST_LOG_H
#define WEFT_HOST_LOG_H

#include "js/realm.h"

enum log_format {
	LOG_TEXT,
	LOG_JSON,
	LOG_PLAIN, /* as a command reports its errors: no time, no level */
};

/* @tenant is optional, and @request is 0 if there is none. */
struct log_line {
	enum log_level level;
	const char *tenant;
	uint64_t request;
	struct weft_str text;
};

/** log_start() - start the log's thread, in LOG_PLAIN; 0 or a negative errno */
int log_start(void);
void log_set_format(enum log_format format);

/** log_stop() - write what is queued, unless nobody reads it, and end the thread */
void log_stop(void);

void log_write(const struct log_line *line);
void log_printf(enum log_level level, const char *tenant, const char *format, ...)
	PRINTF_LIKE(3, 4);

/** log_dropped() - how many lines have been lost, for want of room or to a failed write */
uint64_t log_dropped(void);

/** log_format_line() - append @line, with all that could be taken for another line escaped */
void log_format_line(enum log_format format, uint64_t unix_ns, const struct log_line *line,
		     struct weft_buf *out);

#endif
