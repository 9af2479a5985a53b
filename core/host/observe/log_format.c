/* A log line as text or as JSON. */
#include "host/observe/log_format.h"

#include <unicode/utf8.h>
#include <weft/clock.h>

#include "lib/civil.h"
#include "lib/compiler.h"

static const char *const level_names[] = {
	[LOG_LEVEL_DEBUG] = "debug",
	[LOG_LEVEL_INFO] = "info",
	[LOG_LEVEL_WARN] = "warn",
	[LOG_LEVEL_ERROR] = "error",
};

static bool is_control(UChar32 c)
{
	return c < ' ' || (c >= 0x7f && c <= 0x9f) || c == 0x2028 || c == 0x2029;
}

static bool is_plain_ascii(char c)
{
	return c >= ' ' && c < 0x7f && c != '"' && c != '\\';
}

/* Every line has several numbers, and printf() would cost more than all else in it. */
static inline void write_digits(char *to, uint64_t number, unsigned int radix, size_t width)
{
	for (size_t i = width; i--; number /= radix)
		to[i] = "0123456789abcdef"[number % radix];
}

static void add_unit_escape(struct weft_buf *out, UChar32 c)
{
	char text[] = "\\uXXXX";

	write_digits(text + 2, c, 16, 4);
	weft_buf_add(out, text, sizeof(text) - 1);
}

/* In text, a message's later lines are indented, so none can pass for a line of the log. */
static void add_escaped(struct weft_buf *out, struct weft_str text, bool json)
{
	for (int32_t at = 0, len = (int32_t)text.len; at < len;) {
		int32_t start = at;
		UChar32 c;

		while (at < len && is_plain_ascii(text.data[at]))
			at++;
		if (at > start) {
			weft_buf_add(out, text.data + start, at - start);
			continue;
		}
		U8_NEXT((const uint8_t *)text.data, at, len, c);
		if (c < 0)
			weft_buf_puts(out, "\uFFFD");
		else if (c == '\n')
			weft_buf_puts(out, json ? "\\n" : "\n\t");
		else if (json && (c == '"' || c == '\\'))
			weft_buf_puts(out, c == '"' ? "\\\"" : "\\\\");
		else if (is_control(c) && (json || c != '\t'))
			add_unit_escape(out, c);
		else
			weft_buf_add(out, text.data + start, at - start);
	}
}

static void add_time(struct weft_buf *out, uint64_t unix_ns)
{
	struct tm tm = civil_time((int64_t)(unix_ns / WEFT_SEC));
	char text[] = "YYYY-MM-DDThh:mm:ss.fffZ";

	write_digits(text, tm.tm_year + 1900, 10, 4);
	write_digits(text + 5, tm.tm_mon + 1, 10, 2);
	write_digits(text + 8, tm.tm_mday, 10, 2);
	write_digits(text + 11, tm.tm_hour, 10, 2);
	write_digits(text + 14, tm.tm_min, 10, 2);
	write_digits(text + 17, tm.tm_sec, 10, 2);
	write_digits(text + 20, unix_ns % WEFT_SEC / WEFT_MSEC, 10, 3);
	weft_buf_add(out, text, sizeof(text) - 1);
}

static void add_request(struct weft_buf *out, uint64_t request)
{
	char text[16];

	write_digits(text, request, 16, sizeof(text));
	weft_buf_add(out, text, sizeof(text));
}

static void start_member(struct weft_buf *out, const char *name)
{
	weft_buf_puts(out, ",\"");
	weft_buf_puts(out, name);
	weft_buf_puts(out, "\":\"");
}

static void add_member(struct weft_buf *out, const char *name, struct weft_str value)
{
	start_member(out, name);
	add_escaped(out, value, true);
	weft_buf_putc(out, '"');
}

static void format_json(uint64_t unix_ns, const struct log_line *line, struct weft_buf *out)
{
	struct weft_str frame = WEFT_STR("\n    at "), message = line->text;
	const char *stack = memmem(message.data, message.len, frame.data, frame.len);

	weft_buf_puts(out, "{\"time\":\"");
	add_time(out, unix_ns);
	weft_buf_putc(out, '"');
	add_member(out, "level", weft_str_of(level_names[line->level]));
	if (line->tenant)
		add_member(out, "tenant", weft_str_of(line->tenant));
	if (line->request) {
		start_member(out, "request");
		add_request(out, line->request);
		weft_buf_putc(out, '"');
	}
	if (stack)
		message.len = stack - message.data;
	add_member(out, "message", message);
	if (stack)
		add_member(out, "stack",
			   (struct weft_str){ stack + 1, line->text.len - message.len - 1 });
	weft_buf_putc(out, '}');
}

static void format_text(uint64_t unix_ns, const struct log_line *line, struct weft_buf *out)
{
	add_time(out, unix_ns);
	weft_buf_putc(out, ' ');
	weft_buf_puts(out, level_names[line->level]);
	weft_buf_putc(out, ' ');
	add_escaped(out, weft_str_of(line->tenant ?: "weft"), false);
	if (line->request) {
		weft_buf_putc(out, ' ');
		add_request(out, line->request);
	}
	weft_buf_puts(out, ": ");
	add_escaped(out, line->text, false);
}

static void format_plain(const struct log_line *line, struct weft_buf *out)
{
	if (line->level >= LOG_LEVEL_WARN)
		weft_buf_puts(out, "weft: ");
	add_escaped(out, line->text, false);
}

void log_format_line(enum log_format format, uint64_t unix_ns, const struct log_line *line,
		     struct weft_buf *out)
{
	if (format == LOG_JSON)
		format_json(unix_ns, line, out);
	else if (format == LOG_TEXT)
		format_text(unix_ns, line, out);
	else
		format_plain(line, out);
	weft_buf_putc(out, '\n');
}
