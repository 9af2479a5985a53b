/* Parses and serializes MIME types. */
#include "web/files/mime.h"

#include "js/bulk.h"

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static bool is_token(struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = text.data[i];

		if (c <= ' ' || c > '~' || is_one_of((char)c, "\"(),/:;<=>?@[\\]{}"))
			return false;
	}
	return text.len;
}

static bool can_be_quoted(struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = text.data[i];

		if ((c < ' ' && c != '\t') || c == 0x7f)
			return false;
	}
	return true;
}

static struct weft_str take(struct weft_str *rest, size_t len)
{
	struct weft_str taken = { rest->data, len };

	rest->data += len;
	rest->len -= len;
	return taken;
}

static struct weft_str trim_start(struct weft_str text)
{
	while (text.len && is_space(*text.data))
		take(&text, 1);
	return text;
}

static struct weft_str trim_end(struct weft_str text)
{
	while (text.len && is_space(text.data[text.len - 1]))
		text.len--;
	return text;
}

struct weft_str web_mime_trim(struct weft_str text)
{
	return trim_end(trim_start(text));
}

struct weft_str web_mime_take_until(struct weft_str *rest, const char *stops)
{
	size_t len = 0;

	while (len < rest->len && !is_one_of(rest->data[len], stops))
		js_bulk_step(len++);
	return take(rest, len);
}

bool web_mime_skip(struct weft_str *rest, struct weft_str prefix)
{
	if (rest->len < prefix.len || memcmp(rest->data, prefix.data, prefix.len) != 0)
		return false;
	take(rest, prefix.len);
	return true;
}

/* After an opening quote: takes the rest of the string, and appends its value to any @out. */
static void take_quoted(struct weft_str *rest, struct weft_buf *out)
{
	while (rest->len && !web_mime_skip(rest, WEFT_STR("\""))) {
		struct weft_str c;

		if (rest->len > 1)
			web_mime_skip(rest, WEFT_STR("\\"));
		c = take(rest, 1);
		if (out)
			weft_buf_add_str(out, c);
	}
}

/* Takes ";name=value" and appends the value to any @value. The name is empty if there is none. */
static struct weft_str take_parameter(struct weft_str *rest, struct weft_buf *value)
{
	struct weft_str name, bare;

	take(rest, 1);
	*rest = trim_start(*rest);
	name = web_mime_take_until(rest, ";=");
	if (!web_mime_skip(rest, WEFT_STR("=")))
		return WEFT_STR("");
	if (web_mime_skip(rest, WEFT_STR("\""))) {
		take_quoted(rest, value);
		web_mime_take_until(rest, ";");
		return name;
	}
	bare = trim_end(web_mime_take_until(rest, ";"));
	if (value)
		weft_buf_add_str(value, bare);
	return bare.len ? name : WEFT_STR("");
}

static void add_lower(struct weft_buf *out, struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];

		weft_buf_putc(out, (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c));
	}
}

static void add_parameter(struct weft_buf *out, struct weft_str name, struct weft_str value)
{
	weft_buf_putc(out, ';');
	add_lower(out, name);
	weft_buf_putc(out, '=');
	if (is_token(value)) {
		weft_buf_add_str(out, value);
		return;
	}
	weft_buf_putc(out, '"');
	for (size_t i = 0; i < value.len; i++) {
		if (is_one_of(value.data[i], "\"\\"))
			weft_buf_putc(out, '\\');
		weft_buf_putc(out, value.data[i]);
	}
	weft_buf_putc(out, '"');
}

static void add_parameters(struct weft_str rest, struct weft_buf *out)
{
	WEFT_AUTO_BUF struct weft_buf value = { .ledger = out->ledger };
	struct weft_str names[WEB_MIME_MAX_PARAMETERS];
	size_t count = 0;

	while (rest.len && count < ARRAY_SIZE(names)) {
		struct weft_str name;
		size_t seen = 0;

		value.len = 0;
		name = take_parameter(&rest, &value);
		if (!is_token(name) || !can_be_quoted(weft_buf_str(&value)))
			continue;
		while (seen < count && !weft_str_iequal(names[seen], name))
			seen++;
		if (seen < count)
			continue;
		names[count++] = name;
		add_parameter(out, name, weft_buf_str(&value));
	}
	out->failed |= value.failed;
}

bool web_mime_parse(struct weft_str input, struct weft_buf *out)
{
	struct weft_str rest, type, subtype;

	if (input.len > WEB_MIME_MAX_LENGTH)
		return false;
	rest = web_mime_trim(input);
	type = web_mime_take_until(&rest, "/");
	if (!is_token(type) || !web_mime_skip(&rest, WEFT_STR("/")))
		return false;
	subtype = trim_end(web_mime_take_until(&rest, ";"));
	if (!is_token(subtype))
		return false;
	add_lower(out, type);
	weft_buf_putc(out, '/');
	add_lower(out, subtype);
	if (rest.len)
		add_parameters(rest, out);
	return true;
}

struct weft_str web_mime_essence(struct weft_str type)
{
	return web_mime_take_until(&type, ";");
}

bool web_mime_parameter(struct weft_str type, const char *name, struct weft_buf *out)
{
	web_mime_take_until(&type, ";");
	while (type.len) {
		struct weft_str start = type;

		if (weft_str_equal(take_parameter(&type, NULL), weft_str_of(name))) {
			take_parameter(&start, out);
			return true;
		}
	}
	return false;
}

/* Takes one of a header's comma-separated values. */
static struct weft_str take_value(struct weft_str *rest)
{
	struct weft_str value = *rest;

	web_mime_take_until(rest, "\",");
	while (web_mime_skip(rest, WEFT_STR("\""))) {
		take_quoted(rest, NULL);
		web_mime_take_until(rest, "\",");
	}
	value.len -= rest->len;
	web_mime_skip(rest, WEFT_STR(","));
	return value;
}

/* The last type wins, and inherits the charset of the first in its run of one essence. */
bool web_mime_extract(struct weft_str values, struct weft_buf *out)
{
	WEFT_AUTO_BUF struct weft_buf last = { .ledger = out->ledger };
	WEFT_AUTO_BUF struct weft_buf next = { .ledger = out->ledger };
	WEFT_AUTO_BUF struct weft_buf charset = { .ledger = out->ledger };
	bool has_charset = false;

	while (values.len && values.len <= WEB_MIME_MAX_LENGTH) {
		struct weft_str type, essence;

		next.len = 0;
		if (!web_mime_parse(take_value(&values), &next))
			continue;
		type = weft_buf_str(&next);
		essence = web_mime_essence(type);
		if (weft_str_equal(essence, WEFT_STR("*/*")))
			continue;
		if (!weft_str_equal(essence, web_mime_essence(weft_buf_str(&last)))) {
			charset.len = 0;
			has_charset = web_mime_parameter(type, "charset", &charset);
		}
		last.len = 0;
		weft_buf_add_str(&last, type);
	}
	weft_buf_add_str(out, weft_buf_str(&last));
	if (has_charset && !web_mime_parameter(weft_buf_str(&last), "charset", NULL))
		add_parameter(out, WEFT_STR("charset"), weft_buf_str(&charset));
	out->failed |= last.failed || next.failed || charset.failed;
	return last.len;
}
