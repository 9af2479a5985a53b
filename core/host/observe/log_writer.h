/*
 * The host's sink for "lib/log.h". No thread that logs ever waits: a thread of its own writes the
 * lines, and they are dropped and counted when that falls too far behind or cannot write them.
 */
#ifndef WEFT_HOST_OBSERVE_LOG_WRITER_H
#define WEFT_HOST_OBSERVE_LOG_WRITER_H

#include "host/config/settings.h"

/** log_start() - start the writer, in LOG_PLAIN, for @threads serving ones; 0 or a negative errno */
int log_start(unsigned int threads);

/** log_use_own_queue() - the caller is the serving thread at @index */
void log_use_own_queue(unsigned int index);

void log_set_format(enum log_format format);

/** log_stop() - write what is queued, unless nobody reads it, and end the writer */
void log_stop(void);

/** log_dropped() - how many lines have been lost, for want of room or to a failed write */
uint64_t log_dropped(void);

#endif
