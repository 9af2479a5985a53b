/* Reads and writes the parts of a multipart/form-data body. */
#include "web/files/multipart.h"

#include <ctype.h>
#include <stdlib.h>

#include "js/bulk.h"
#include "web/files/mime.h"

#define TEXT_OF(macro) STRINGIFY(macro)
#define STRINGIFY(text) #text

static int fail(struct web_multipart *parser, const char *error)
{
	parser->error = error;
	return -1;
}

/* Takes what @rest has before @mark, and skips that; false if it is absent. */
static bool take_before(struct weft_str *rest, struct weft_str mark, struct weft_str *before)
{
	const char *found =
		rest->len ? js_bulk_memmem(rest->data, rest->len, mark.data, mark.len) : NULL;

	if (!found)
		return false;
	*before = (struct weft_str){ rest->data, found - rest->data };
	rest->data += before->len + mark.len;
	rest->len -= before->len + mark.len;
	return true;
}

/* The line break, two dashes and the boundary. */
static struct weft_str delimiter(const struct web_multipart *parser, size_t newline_len)
{
	size_t unused = strlen("\r\n") - newline_len;

	return (struct weft_str){ parser->delimiter + unused, parser->delimiter_len - unused };
}

static void skip_padding(struct weft_str *rest)
{
	for (size_t i = 0;
	     web_mime_skip(rest, WEFT_STR(" ")) || web_mime_skip(rest, WEFT_STR("\t")); i++)
		js_bulk_step(i);
}

int web_multipart_start(struct web_multipart *parser, struct weft_str body,
			struct weft_str boundary)
{
	struct weft_str preamble;

	if (!boundary.len)
		return fail(parser, "its Content-Type has no boundary");
	if (boundary.len > WEB_MULTIPART_MAX_BOUNDARY)
		return fail(parser,
			    "its boundary is over " TEXT_OF(WEB_MULTIPART_MAX_BOUNDARY) " bytes");
	parser->parts = 0;
	parser->delimiter_len = strlen("\r\n--") + boundary.len;
	memcpy(stpcpy(parser->delimiter, "\r\n--"), boundary.data, boundary.len);

	web_mime_skip(&body, WEFT_STR("\xef\xbb\xbf"));
	if (!web_mime_skip(&body, delimiter(parser, 0)) &&
	    !take_before(&body, delimiter(parser, 1), &preamble))
		return fail(parser, "the boundary of its Content-Type is not in it");
	parser->rest = body;
	/* A form that was written by hand may end all its lines with LF alone. */
	skip_padding(&body);
	parser->newline = web_mime_skip(&body, WEFT_STR("\n")) ? WEFT_STR("\n") : WEFT_STR("\r\n");
	return 0;
}

/*
 * Browsers write a quote as %22 and leave a backslash alone; many libraries write \" instead. So
 * a backslash escapes only a quote that could not end the value.
 */
static bool is_escaped_quote(struct weft_str rest)
{
	if (!web_mime_skip(&rest, WEFT_STR("\\\"")))
		return false;
	return rest.len && *rest.data != ';';
}

/* Decodes, in place, every %XX or only the three that a browser writes. */
static struct weft_str unescape(struct weft_str text, bool all)
{
	char *start = (char *)text.data, *out = start;

	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];

		if (c == '%' && text.len - i > 2 && isxdigit((unsigned char)text.data[i + 1]) &&
		    isxdigit((unsigned char)text.data[i + 2])) {
			char hex[] = { text.data[i + 1], text.data[i + 2], 0 };
			char byte = (char)strtoul(hex, NULL, 16);

			if (all || byte == '"' || byte == '\r' || byte == '\n') {
				c = byte;
				i += 2;
			}
		}
		*out++ = c;
	}
	return (struct weft_str){ start, out - start };
}

/* Takes a parameter's value, and unquotes it in place; false if its quote is not closed. */
static bool take_value(struct weft_str *rest, struct weft_str *value)
{
	char *out;

	skip_padding(rest);
	if (!web_mime_skip(rest, WEFT_STR("\""))) {
		*value = web_mime_trim(web_mime_take_until(rest, ";"));
		return true;
	}
	value->data = out = (char *)rest->data;
	while (rest->len && *rest->data != '"') {
		if (is_escaped_quote(*rest))
			web_mime_skip(rest, WEFT_STR("\\"));
		*out++ = *rest->data++;
		rest->len--;
	}
	value->len = out - value->data;
	return web_mime_skip(rest, WEFT_STR("\""));
}

/* RFC 8187's charset'language'text. Its @data is NULL unless it is UTF-8. */
static struct weft_str extended_value(struct weft_str value)
{
	struct weft_str charset, language;

	if (take_before(&value, WEFT_STR("'"), &charset) &&
	    take_before(&value, WEFT_STR("'"), &language) &&
	    weft_str_iequal(charset, WEFT_STR("utf-8")))
		return unescape(value, true);
	return (struct weft_str){ 0 };
}

static int parse_disposition(struct web_multipart *parser, struct weft_str rest,
			     struct web_part *part)
{
	struct weft_str extended = { 0 };

	if (!weft_str_iequal(web_mime_trim(web_mime_take_until(&rest, ";")), WEFT_STR("form-data")))
		return fail(parser, "a part's Content-Disposition is not form-data");
	while (web_mime_skip(&rest, WEFT_STR(";"))) {
		struct weft_str name = web_mime_trim(web_mime_take_until(&rest, ";=")), value;

		if (!web_mime_skip(&rest, WEFT_STR("=")))
			continue;
		if (!take_value(&rest, &value))
			return fail(parser, "a part's Content-Disposition has an unclosed quote");
		skip_padding(&rest);
		if (weft_str_iequal(name, WEFT_STR("name")))
			part->name = unescape(value, false);
		else if (weft_str_iequal(name, WEFT_STR("filename")))
			part->filename = unescape(value, false);
		else if (weft_str_iequal(name, WEFT_STR("filename*")))
			extended = extended_value(value);
	}
	if (rest.len)
		return fail(parser, "a part's Content-Disposition has text after a closing quote");
	if (extended.data)
		part->filename = extended;
	return 0;
}

static int parse_header(struct web_multipart *parser, struct weft_str line, struct web_part *part)
{
	struct weft_str name;

	if (!take_before(&line, WEFT_STR(":"), &name))
		return fail(parser, "a part has a header with no colon");
	name = web_mime_trim(name);
	line = web_mime_trim(line);
	if (weft_str_iequal(name, WEFT_STR("content-disposition")))
		return parse_disposition(parser, line, part);
	if (weft_str_iequal(name, WEFT_STR("content-type")))
		part->type = line;
	return 0;
}

/* Takes the headers from the front of @part's body. They are copied, to be decoded in place. */
static int parse_head(struct web_multipart *parser, struct web_part *part)
{
	struct weft_str line;
	size_t used = 0;

	/* A part with no content may end with its last header. */
	while (part->body.len) {
		if (!take_before(&part->body, parser->newline, &line))
			return fail(parser, "a part has no empty line after its headers");
		if (!line.len)
			break;
		if (line.len > sizeof(parser->head) - used)
			return fail(parser, "a part's headers are over " TEXT_OF(
						    WEB_MULTIPART_MAX_HEAD) " bytes");
		line.data = memcpy(parser->head + used, line.data, line.len);
		used += line.len;
		if (parse_header(parser, line, part))
			return -1;
	}
	return part->name.data ? 1 : fail(parser, "a part has no name");
}

int web_multipart_next(struct web_multipart *parser, struct web_part *part)
{
	struct weft_str *rest = &parser->rest;
	bool last = web_mime_skip(rest, WEFT_STR("--"));

	skip_padding(rest);
	if (last && (!rest->len || *rest->data == '\r' || *rest->data == '\n'))
		return 0;
	if (rest->len && !web_mime_skip(rest, parser->newline))
		return fail(parser, "a boundary has other text after it");
	*part = (struct web_part){ 0 };
	if (!take_before(rest, delimiter(parser, parser->newline.len), &part->body))
		return fail(parser, "it ends before its closing boundary");
	if (++parser->parts > WEB_MULTIPART_MAX_PARTS)
		return fail(parser, "it has over " TEXT_OF(WEB_MULTIPART_MAX_PARTS) " parts");
	return parse_head(parser, part);
}

static bool skip_newline(struct weft_str *text)
{
	bool cr = web_mime_skip(text, WEFT_STR("\r"));

	return web_mime_skip(text, WEFT_STR("\n")) || cr;
}

static void add_text(struct weft_buf *out, const char *text)
{
	js_bulk_add(out, weft_str_of(text));
}

/* Appends @text up to one of @stops, with a preemption point wherever a piece of it ends. */
static void copy_until(struct weft_buf *out, struct weft_str *text, const char *stops,
		       size_t *pause)
{
	js_bulk_add(out, web_mime_take_until(text, stops));
	if (text->len + 16 * KIB > *pause)
		return;
	*pause = text->len;
	weft_preempt_point();
}

void web_replace_newlines(struct weft_buf *out, struct weft_str text, const char *newline)
{
	for (size_t pause = text.len; text.len;) {
		copy_until(out, &text, "\r\n", &pause);
		if (skip_newline(&text))
			add_text(out, newline);
	}
}

static void add_quoted(struct weft_buf *out, struct weft_str text, bool normalize)
{
	js_bulk_putc(out, '"');
	for (size_t pause = text.len; text.len;) {
		copy_until(out, &text, "\"\r\n", &pause);
		if (normalize && skip_newline(&text)) {
			add_text(out, "%0D%0A");
		} else if (text.len) {
			add_text(out, *text.data == '"'	 ? "%22" :
				      *text.data == '\r' ? "%0D" :
							   "%0A");
			text.data++;
			text.len--;
		}
	}
	js_bulk_putc(out, '"');
}

void web_multipart_add(struct weft_buf *out, struct weft_str boundary, const struct web_part *part)
{
	add_text(out, "--");
	js_bulk_add(out, boundary);
	add_text(out, "\r\nContent-Disposition: form-data; name=");
	add_quoted(out, part->name, true);
	if (part->filename.data) {
		add_text(out, "; filename=");
		add_quoted(out, part->filename, false);
		add_text(out, "\r\nContent-Type: ");
		js_bulk_add(out,
			    part->type.len ? part->type : WEFT_STR("application/octet-stream"));
	}
	add_text(out, "\r\n\r\n");
	if (part->filename.data || part->verbatim)
		js_bulk_add(out, part->body);
	else
		web_replace_newlines(out, part->body, "\r\n");
	add_text(out, "\r\n");
}

void web_multipart_finish(struct weft_buf *out, struct weft_str boundary)
{
	add_text(out, "--");
	js_bulk_add(out, boundary);
	add_text(out, "--\r\n");
}
