/* Reading a response's head, and deciding from it how the body is framed (RFC 9112, 6.3). */
#include <ctype.h>

#include "lib/compiler.h"
#include "net/fields.h"
#include "net/response_parser.h"

#define PROTOCOL "HTTP/"

/**
 * struct framing - what the headers say about the body
 * @length:       the first Content-Length, or WEFT_LENGTH_UNKNOWN
 * @bad_length:   one is not a number, or two differ
 * @encoded:      there is a Transfer-Encoding header, even if it says nothing
 * @other_coding: it names something other than chunked and identity
 * @past_chunked: it names anything after chunked, so other readers find another body
 */
struct framing {
	int64_t length;
	bool bad_length, encoded, chunked, other_coding, past_chunked;
};

/* Takes a line off @text, which ends in LF. The CRs before the LF are left out too. */
static struct weft_str take_line(struct weft_str *text)
{
	const char *start = text->data, *end = rawmemchr(start, '\n');

	weft_advance(text, end + 1 - start);
	while (end > start && end[-1] == '\r')
		end--;
	return (struct weft_str){ start, end - start };
}

static void blank_out_controls(struct weft_str text)
{
	for (char *at = (char *)text.data; at < text.data + text.len; at++) {
		if (weft_is_control(*at) && *at != '\t')
			*at = ' ';
	}
}

/* The CR or LF that follows @line ends each scan. */
static bool read_status_line(struct weft_head *head, struct weft_str line)
{
	const char *at = line.data, *end = at + line.len;
	int major, minor = 0;

	at += strlen(PROTOCOL);
	if (!isdigit((unsigned char)*at))
		return false;
	major = *at++ - '0';
	if (*at == '.' && isdigit((unsigned char)at[1])) {
		minor = at[1] - '0';
		at += 2;
	}
	head->minor = major > 1 || (major && minor);
	if (!weft_is_blank(*at))
		return false;
	while (weft_is_blank(*at))
		at++;

	head->status = 0;
	for (int digits = 0; digits < 3; digits++) {
		if (!isdigit((unsigned char)*at))
			return false;
		head->status = head->status * 10 + (*at++ - '0');
	}
	blank_out_controls((struct weft_str){ at, end - at });
	head->reason = weft_trimmed(at, end);
	return head->status >= 100 && !isdigit((unsigned char)*at);
}

/* The line is moved down to follow the value, after one space; its own blanks make the room. */
static void unfold(struct weft_str *value, struct weft_str line)
{
	struct weft_str more = weft_trimmed(line.data, line.data + line.len);
	char *end = (char *)value->data + value->len;

	if (value->len && more.len)
		*end++ = ' ';
	memmove(end, more.data, more.len);
	value->len = end + more.len - value->data;
}

static bool add_field(struct weft_head *head, struct weft_str line)
{
	const char *colon = memchr(line.data, ':', line.len);
	struct weft_str name;

	if (!colon || weft_is_blank(line.data[0]))
		return false;
	name = weft_trimmed(line.data, colon);
	if (!weft_is_token(name))
		return false;
	weft_head_add(head, name, weft_trimmed(colon + 1, line.data + line.len));
	return true;
}

/* To skip a broken line that is about the framing could turn that framing into the body. */
static bool may_be_about_framing(struct weft_str line)
{
	while (line.len && !isalpha((unsigned char)line.data[0]))
		weft_advance(&line, 1);
	return weft_skip_prefix(&line, WEFT_STR("content-length")) ||
	       weft_skip_prefix(&line, WEFT_STR("transfer-encoding"));
}

static int read_fields(struct weft_response_parser *parser, struct weft_head *head,
		       struct weft_str text)
{
	bool can_continue = false;

	head->header_count = 0;
	while (!head->fields.failed) {
		struct weft_str line = take_line(&text);

		if (!text.len)
			return 0;
		/* Some readers end a line at a CR, and others do not. */
		if (!line.len || memchr(line.data, '\r', line.len))
			return weft_response_refuse(parser, "Bare CR in a header");
		if (can_continue && weft_is_blank(line.data[0])) {
			unfold(&head->headers[head->header_count - 1].value, line);
			continue;
		}
		can_continue = add_field(head, line);
		if (!can_continue && may_be_about_framing(line))
			return weft_response_refuse(parser, "Invalid framing header");
	}
	return -ENOMEM;
}

/* Leaves @value as its first number. */
static void note_lengths(struct framing *framing, struct weft_str *value)
{
	struct weft_str list = *value, item;

	if (!weft_next_item(&list, value))
		framing->bad_length = true;
	item = *value;
	do {
		int64_t length = weft_parse_length(item);

		if (framing->length < 0)
			framing->length = length;
		framing->bad_length |= length < 0 || length != framing->length;
	} while (weft_next_item(&list, &item));
}

/* A body is never chunked twice, so a second "chunked" is a header that a proxy has repeated. */
static void note_codings(struct framing *framing, struct weft_str list)
{
	struct weft_str item;

	framing->encoded = true;
	while (weft_next_item(&list, &item)) {
		framing->past_chunked |= framing->chunked;
		if (weft_str_iequal(item, WEFT_STR("chunked")))
			framing->chunked = true;
		else if (!weft_str_iequal(item, WEFT_STR("identity")))
			framing->other_coding = true;
	}
}

static void drop_lengths(struct weft_head *head, bool keep_first)
{
	size_t kept = 0;

	for (size_t i = 0; i < head->header_count; i++) {
		if (weft_is_named(&head->headers[i], "content-length")) {
			if (!keep_first)
				continue;
			keep_first = false;
		}
		head->headers[kept++] = head->headers[i];
	}
	head->header_count = kept;
}

/* Returns whether there is a Content-Length header. */
static bool read_framing(struct weft_head *head, struct framing *framing)
{
	size_t lengths = 0;

	*framing = (struct framing){ .length = WEFT_LENGTH_UNKNOWN };
	for (size_t i = 0; i < head->header_count; i++) {
		struct weft_http_header *header = &head->headers[i];

		if (weft_is_named(header, "content-length")) {
			note_lengths(framing, &header->value);
			lengths++;
		} else if (weft_is_named(header, "transfer-encoding")) {
			note_codings(framing, header->value);
		}
	}
	if (lengths && (framing->bad_length || framing->chunked))
		drop_lengths(head, false);
	else if (lengths > 1)
		drop_lengths(head, true);
	return lengths;
}

/* Where the peer may disagree about a body's end, the connection carries no other exchange. */
static int choose_framing(struct weft_response_parser *parser, struct weft_head *head)
{
	struct framing framing;
	bool has_length = read_framing(head, &framing);

	if (parser->bodiless || head->status < 200 || head->status == 204 || head->status == 304) {
		head->length = 0;
		parser->part = WEFT_PART_NONE;
		parser->closing |= head->status == 204 &&
				   (framing.encoded || framing.bad_length || framing.length > 0);
		return 0;
	}
	if (framing.other_coding)
		return weft_response_refuse(parser, "Transfer-Encoding other than chunked");
	if (framing.chunked && has_length && !head->minor)
		return weft_response_refuse(parser, "Both chunks and a length in HTTP/1.0");
	if (framing.bad_length && !framing.chunked)
		return weft_response_refuse(parser, "Invalid or conflicting Content-Length");

	head->length = framing.chunked ? WEFT_LENGTH_UNKNOWN : framing.length;
	parser->left = max(head->length, (int64_t)0);
	if (framing.chunked)
		parser->part = WEFT_PART_BEFORE_SIZE;
	else if (head->length < 0)
		parser->part = WEFT_PART_BODY_UNTIL_EOF;
	else
		parser->part = head->length ? WEFT_PART_SIZED_BODY : WEFT_PART_NONE;
	parser->closing |= parser->part == WEFT_PART_BODY_UNTIL_EOF || framing.past_chunked ||
			   (framing.encoded && (has_length || !head->minor));
	return 0;
}

static int split_head(struct weft_response_parser *parser, struct weft_head *head)
{
	struct weft_str text = weft_buf_str(&head->text), line;
	struct weft_connection_options options;
	int error;

	if (memchr(text.data, '\0', text.len))
		return weft_response_refuse(parser, "NUL in the head");
	line = take_line(&text);
	if (memchr(line.data, '\r', line.len) || !read_status_line(head, line))
		return weft_response_refuse(parser, "Invalid status line");
	error = read_fields(parser, head, text) ?: choose_framing(parser, head);
	if (error)
		return error;
	weft_connection_options_read(&options, head->headers, head->header_count);
	parser->closing |= options.close || !(head->minor || options.keep_alive);
	head->keep_alive = !parser->closing;
	return 0;
}

/* The byte at @index of @input, where -1 is the last of those that came @before it. */
static char byte_at(const struct weft_buf *before, struct weft_str input, ptrdiff_t index)
{
	if (index >= 0)
		return input.data[index];
	return (size_t)-index <= before->len ? before->data[before->len + index] : '\0';
}

/* Returns how much of @input completes the head, or 0 if its empty line has not come. */
static size_t find_end(const struct weft_buf *before, struct weft_str input)
{
	const char *end = input.data + input.len;

	for (const char *at = input.data; (at = memchr(at, '\n', end - at)); at++) {
		ptrdiff_t index = at - input.data;
		char previous = byte_at(before, input, index - 1);

		if (previous == '\n' ||
		    (previous == '\r' && byte_at(before, input, index - 2) == '\n'))
			return index + 1;
	}
	return 0;
}

int weft_response_head(struct weft_response_parser *parser, struct weft_head *head,
		       struct weft_str *input)
{
	struct weft_buf *text = &head->text;
	struct weft_str piece;
	size_t end;

	if (parser->part != WEFT_PART_HEAD) {
		while (input->len && isspace((unsigned char)*input->data))
			weft_advance(input, 1);
		text->len = 0;
	}
	if (!input->len)
		return -EAGAIN;
	parser->part = WEFT_PART_HEAD;

	piece = (struct weft_str){ input->data, min(input->len, WEFT_HTTP_MAX_HEAD - text->len) };
	end = find_end(text, piece);
	piece.len = end ?: piece.len;
	weft_buf_add_str(text, piece);
	weft_advance(input, piece.len);
	if (text->failed)
		return -ENOMEM;
	/* A server of another protocol may never send an empty line. */
	if (strncasecmp(text->data, PROTOCOL, min(text->len, strlen(PROTOCOL))) != 0)
		return weft_response_refuse(parser, "Not HTTP");
	if (end)
		return split_head(parser, head);
	if (text->len < WEFT_HTTP_MAX_HEAD)
		return -EAGAIN;
	parser->error = "Head is larger than 64 KiB";
	return -E2BIG;
}
