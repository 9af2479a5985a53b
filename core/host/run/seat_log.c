/* A tenant's log lines, and the limit on their rate. */
#include "host/run/seat.h"

/* One seat may log 1 MB a second, after a burst of 2 MB. A line counts for more than its text. */
#define LOG_BYTE_NS WEFT_USEC
#define LOG_LINE_BYTES 128
#define LOG_BURST_NS (2 * WEFT_SEC)

void seat_log_exempt(struct seat *seat, enum log_level level, uint64_t id, struct weft_str text)
{
	expect_thread(seat->shard->thread);
	log_write(&(struct log_line){ level, seat_deployment(seat)->name, id, text,
				      &seat->log_share });
}

static bool may_log(struct seat *seat, size_t len)
{
	uint64_t now = weft_now();

	if (seat->log_debt > now + LOG_BURST_NS)
		return false;
	seat->log_debt = max(seat->log_debt, now) + (len + LOG_LINE_BYTES) * LOG_BYTE_NS;
	/* The extra debt makes the pause last a second. Without it, every other line would warn. */
	if (seat->log_debt > now + LOG_BURST_NS) {
		seat->log_debt += LOG_BURST_NS / 2;
		seat_log_exempt(seat, LOG_LEVEL_WARN, 0,
				WEFT_STR("logging too fast: dropping its lines for a second"));
	}
	return true;
}

void seat_log(struct seat *seat, const struct code *code, enum log_level level, uint64_t id,
	      struct weft_str text)
{
	WEFT_AUTO_BUF struct weft_buf mapped = { 0 };

	text.len = min(text.len, LOG_MAX_MESSAGE + 1);
	if (!may_log(seat, text.len)) {
		counter_add(&seat->counters.dropped_lines, 1);
		return;
	}
	if (code && code->has_maps) {
		code_map_places(code, text, LOG_MAX_MESSAGE + 1, &mapped);
		seat->log_debt += (max(mapped.len, text.len) - text.len) * LOG_BYTE_NS;
		text = weft_buf_str(&mapped);
	}
	seat_log_exempt(seat, level, id, text);
}

void seat_error(struct seat *seat, uint64_t id, const char *format, ...)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	seat_log(seat, NULL, LOG_LEVEL_ERROR, id, weft_buf_str(&text));
}
