/* Passing log lines to the sink. */
#include "lib/log.h"

#include <stdio.h>

static void (*installed_sink)(const struct log_line *line);

void log_set_sink(void (*sink)(const struct log_line *line))
{
	installed_sink = sink;
}

void log_write(const struct log_line *line)
{
	if (installed_sink)
		installed_sink(line);
	else
		fprintf(stderr, "weft: %.*s\n", (int)line->text.len, line->text.data);
}

void log_printf(enum log_level level, const char *tenant, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	log_write(&(struct log_line){
		.level = level, .tenant = tenant, .text = weft_buf_str(&text) });
}
