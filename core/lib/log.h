/*
 * Log lines, for any thread to write. They go to the sink that the program has installed, so the
 * code that writes them need not know where they end up.
 */
#ifndef WEFT_LIB_LOG_H
#define WEFT_LIB_LOG_H

#include <stdint.h>
#include <weft/buf.h>

#include "lib/compiler.h"

/* A longer message is cut. */
#define LOG_MAX_MESSAGE (32 * KIB)

enum log_level {
	LOG_LEVEL_DEBUG,
	LOG_LEVEL_INFO,
	LOG_LEVEL_WARN,
	LOG_LEVEL_ERROR,
};

/**
 * struct log_share - how much of one thread's waiting lines is one tenant's; it starts zeroed
 * @round: the sink's, in which @bytes were queued; @earlier_bytes are of the round before
 */
struct log_share {
	uint64_t round;
	uint32_t bytes, earlier_bytes;
};

/* @tenant and @share are optional, and @request is 0 if there is none. */
struct log_line {
	enum log_level level;
	const char *tenant;
	uint64_t request;
	struct weft_str text;
	struct log_share *share;
};

/**
 * log_set_sink() - have lines go to @sink, or with NULL to stderr again, as they do at first
 *
 * Context: no other thread logs meanwhile.
 */
void log_set_sink(void (*sink)(const struct log_line *line));

void log_write(const struct log_line *line);
void log_printf(enum log_level level, const char *tenant, const char *format, ...)
	PRINTF_LIKE(3, 4);

#endif
