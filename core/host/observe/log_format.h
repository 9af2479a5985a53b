/* How a log line looks. Any thread may use this. */
#ifndef WEFT_HOST_OBSERVE_LOG_FORMAT_H
#define WEFT_HOST_OBSERVE_LOG_FORMAT_H

#include "host/config/settings.h"
#include "lib/log.h"

/** log_format_line() - append @line, with all that could be taken for another line escaped */
void log_format_line(enum log_format format, uint64_t unix_ns, const struct log_line *line,
		     struct weft_buf *out);

#endif
