/* Normalising, decoding and encoding paths. */
#include "workers/assets/paths.h"

#include <ctype.h>

#include "web/encoding/encoding.h"
#include "web/fetch/header_list.h"
#include "web/url/url.h"
#include "workers/assets/text.h"

struct weft_str path_normalise(struct weft_str target, struct weft_ledger *scratch)
{
	WEFT_AUTO_BUF struct weft_buf raw = { .ledger = scratch };
	struct weft_buf parsed = { .ledger = scratch };
	struct web_url_parts parts;

	if (likely(web_url_is_plain_target(target)))
		return target;
	weft_buf_puts(&raw, text_starts(target, WEFT_STR("/")) ? "http://h" : "http://h/");
	web_add_escaped(&raw, target);
	if (raw.failed || web_url_parse(weft_buf_str(&raw), NULL, &parsed, &parts))
		return (struct weft_str){ 0 };
	return parts.target;
}

static bool has_stray_percent(struct weft_str segment)
{
	for (size_t i = 0; i < segment.len; i++) {
		if (segment.data[i] == '%' &&
		    (segment.len - i < 3 || !isxdigit((unsigned char)segment.data[i + 1]) ||
		     !isxdigit((unsigned char)segment.data[i + 2])))
			return true;
	}
	return false;
}

/* One that decodeURIComponent() would refuse is taken as it is written. */
static void add_decoded(struct weft_buf *out, struct weft_str segment)
{
	size_t start = out->len;

	if (text_has(segment, '%') && !has_stray_percent(segment)) {
		web_percent_decode(segment, out);
		if (out->failed ||
		    web_utf8_valid((struct weft_str){ out->data + start, out->len - start }))
			return;
		out->len = start;
	}
	weft_buf_add_str(out, segment);
}

struct weft_str path_decode(struct weft_str path, struct weft_ledger *scratch)
{
	struct weft_buf out = { .ledger = scratch };
	size_t len = 0;

	if (likely(!text_has(path, '%') && !memmem(path.data, path.len, "//", 2)))
		return path;
	while (weft_skip_prefix(&path, WEFT_STR("/"))) {
		struct weft_str segment = text_before(path, '/');

		weft_buf_putc(&out, '/');
		add_decoded(&out, segment);
		weft_advance(&path, segment.len);
	}
	for (size_t i = 0; i < out.len; i++) {
		if (!len || out.data[i] != '/' || out.data[len - 1] != '/')
			out.data[len++] = out.data[i];
	}
	out.len = len;
	return path_of_buf(&out);
}

/* What encodeURIComponent() leaves alone, and the slash. */
static bool is_kept(char c)
{
	return isalnum((unsigned char)c) || (c >= '\'' && c <= '*') || (c >= '-' && c <= '/') ||
	       c == '_' || c == '!' || c == '~';
}

struct weft_str path_encode(struct weft_str path, struct weft_ledger *scratch)
{
	static const char digits[] = "0123456789ABCDEF";
	struct weft_buf out = { .ledger = scratch };
	size_t plain = 0;

	while (plain < path.len && is_kept(path.data[plain]))
		plain++;
	if (likely(plain == path.len))
		return path;
	for (size_t i = 0; i < path.len; i++) {
		unsigned char c = path.data[i];

		if (is_kept(path.data[i]))
			weft_buf_putc(&out, path.data[i]);
		else
			weft_buf_add(&out, (char[]){ '%', digits[c >> 4], digits[c & 15] }, 3);
	}
	return path_of_buf(&out);
}
