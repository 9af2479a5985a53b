/*
 * Writing lines: warnings and errors to stderr, and the rest to stdout. For the log's own thread, as
 * each call may block.
 */
#ifndef WEFT_HOST_OBSERVE_LOG_OUTPUT_H
#define WEFT_HOST_OBSERVE_LOG_OUTPUT_H

#include "host/observe/log_format.h"

#define LOG_WRITE_LINES 1024

/**
 * struct log_stream - stdout or stderr
 * @cut:       its file ends in part of a line. Streams that write to one file share this.
 * @lost:      lines that it refused, the last with @error, of which the operator has not been told
 * @report_at: the earliest time to tell of them
 */
struct log_stream {
	int fd;
	const char *name;
	bool *cut;
	int error;
	uint64_t lost, report_at;
};

/**
 * struct log_output
 * @text:     the @count lines for the next write, to @stream; @ends has where each of them ends
 * @failed:   how many lines could not be formatted or written; any thread may read this
 * @reported: how many of those that the queues dropped the operator has been told of
 */
struct log_output {
	struct log_stream out, err, *stream;
	bool cut[2];
	struct weft_buf text;
	size_t count, ends[LOG_WRITE_LINES];
	uint64_t failed, reported;
};

void log_output_init(struct log_output *output);
void log_output_add(struct log_output *output, enum log_format format, uint64_t unix_ns,
		    const struct log_line *line);
void log_output_flush(struct log_output *output);

/**
 * log_output_report() - warn of lost lines
 * @dropped: all that the queues have had no room for so far
 * @is_last: there will be no later chance, so warnings that are not yet due are given too
 *
 * Return: when to call it again, if no line comes first.
 */
uint64_t log_output_report(struct log_output *output, enum log_format format, uint64_t dropped,
			   bool is_last);

/** log_output_end() - end any line that was cut, as the next process may append to the same files */
void log_output_end(struct log_output *output);

#endif
