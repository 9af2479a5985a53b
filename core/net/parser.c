/*
 * llhttp checks the syntax and finds where heads and bodies end. A finished head is then cut into
 * its fields here, in one piece, which is also where the forms that llhttp lets through are refused.
 */
#include <errno.h>

#include "lib/compiler.h"
#include "net/parser.h"

/* What llhttp's data points at while a body is being read. */
struct body_reader {
	weft_body_sink *sink;
	void *user;
	int error;
	const char *framing_start;
};

static struct weft_parser *parser_of(llhttp_t *llhttp)
{
	return container_of(llhttp, struct weft_parser, llhttp);
}

static int64_t body_length(const struct weft_parser *parser)
{
	const llhttp_t *llhttp = &parser->llhttp;
	int status = llhttp->status_code;
	bool response = llhttp->type == HTTP_RESPONSE;

	if (response && (parser->bodiless || status < 200 || status == 204 || status == 304))
		return 0;
	if (llhttp->flags & F_TRANSFER_ENCODING)
		return WEFT_LENGTH_UNKNOWN;
	if (llhttp->flags & F_CONTENT_LENGTH)
		return (int64_t)llhttp->content_length;
	return response ? WEFT_LENGTH_UNKNOWN : 0;
}

static int on_headers_complete(llhttp_t *llhttp)
{
	struct weft_head *head = llhttp->data;

	if (llhttp->flags & F_CONTENT_LENGTH && llhttp->content_length > INT64_MAX)
		return -1;
	/* No other protocol is spoken, so an Upgrade header is like any other. */
	llhttp->upgrade = 0;
	head->length = body_length(parser_of(llhttp));
	if (!head->length)
		llhttp->flags |= F_SKIPBODY;
	head->keep_alive = llhttp_should_keep_alive(llhttp);
	return head->length ? HPE_PAUSED : HPE_OK;
}

static int on_body(llhttp_t *llhttp, const char *data, size_t len)
{
	struct body_reader *reader = llhttp->data;

	if (!len)
		return 0;
	parser_of(llhttp)->framing_bytes = 0;
	reader->framing_start = data + len;
	reader->error = reader->sink(reader->user, data, len);
	return reader->error ? -1 : 0;
}

static int on_message_complete(llhttp_t *llhttp)
{
	parser_of(llhttp)->complete = true;
	return HPE_PAUSED;
}

void weft_parser_init(struct weft_parser *parser, llhttp_type_t type)
{
	static const llhttp_settings_t settings = {
		.on_headers_complete = on_headers_complete,
		.on_body = on_body,
		.on_message_complete = on_message_complete,
	};

	*parser = (struct weft_parser){};
	llhttp_init(&parser->llhttp, type, &settings);
}

void weft_head_free(struct weft_head *head)
{
	weft_buf_free(&head->text);
	weft_buf_free(&head->fields);
}

static int refuse(struct weft_parser *parser, int error, const char *reason)
{
	parser->llhttp.reason = reason;
	return error;
}

static void advance(struct weft_str *input, size_t len)
{
	input->data += len;
	input->len -= len;
}

/* Runs llhttp on @len bytes of @input: 0 if a callback paused it, -EAGAIN or -EPROTO. */
static int execute(struct weft_parser *parser, struct weft_str *input, size_t len, void *data)
{
	llhttp_t *llhttp = &parser->llhttp;

	llhttp->data = data;
	switch (llhttp_execute(llhttp, input->data, len)) {
	case HPE_OK:
		advance(input, len);
		return -EAGAIN;
	case HPE_PAUSED:
		advance(input, llhttp->error_pos - input->data);
		llhttp_resume(llhttp);
		return 0;
	default:
		return -EPROTO;
	}
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static struct weft_str trimmed(const char *start, const char *end)
{
	while (start < end && is_blank(*start))
		start++;
	while (start < end && is_blank(end[-1]))
		end--;
	return (struct weft_str){ start, end - start };
}

/* Takes a line off @text. Its data is NULL if it does not end in CRLF. */
static struct weft_str take_line(struct weft_str *text)
{
	const char *start = text->data, *end = memchr(start, '\n', text->len);

	if (!end || end == start || end[-1] != '\r')
		return (struct weft_str){};
	advance(text, end + 1 - start);
	return (struct weft_str){ start, end - 1 - start };
}

static bool split_request_line(struct weft_head *head, struct weft_str line)
{
	static const char version[] = " HTTP/1.";
	const char *space = memchr(line.data, ' ', line.len), *end;

	/* The place of the NUL stands for the minor version. */
	if (!space || (size_t)(line.data + line.len - space) <= sizeof(version))
		return false;
	end = line.data + line.len - sizeof(version);
	head->method = (struct weft_str){ line.data, space - line.data };
	head->target = trimmed(space, end);
	return !memcmp(end, version, sizeof(version) - 1);
}

static bool split_status_line(struct weft_head *head, struct weft_str line)
{
	size_t start = sizeof("HTTP/1.1 200") - 1;

	if (line.len < start || (line.len > start && line.data[start] != ' '))
		return false;
	head->reason = trimmed(line.data + start, line.data + line.len);
	return head->status >= 100 && !memchr(line.data, '\r', line.len);
}

static int split_fields(struct weft_parser *parser, struct weft_head *head, struct weft_str text)
{
	struct weft_str line;

	head->fields.len = 0;
	while ((line = take_line(&text)).len) {
		const char *colon = memchr(line.data, ':', line.len);
		struct weft_http_header header;

		if (is_blank(line.data[0]))
			return refuse(parser, -EPROTO, "Folded header line");
		if (!colon || colon == line.data || is_blank(colon[-1]))
			return refuse(parser, -EPROTO, "Invalid header name");
		header.name = (struct weft_str){ line.data, colon - line.data };
		header.value = trimmed(colon + 1, line.data + line.len);
		weft_buf_add(&head->fields, &header, sizeof(header));
	}
	if (!line.data || text.len)
		return refuse(parser, -EPROTO, "Line does not end in CRLF");
	head->headers = (struct weft_http_header *)head->fields.data;
	head->header_count = head->fields.len / sizeof(*head->headers);
	return head->fields.failed ? -ENOMEM : 0;
}

static int split_head(struct weft_parser *parser, struct weft_head *head)
{
	struct weft_str text = weft_buf_str(&head->text), line = take_line(&text);
	const llhttp_t *llhttp = &parser->llhttp;
	bool request = llhttp->type == HTTP_REQUEST;

	head->status = llhttp->status_code;
	head->minor = llhttp->http_minor;
	if (!line.data || llhttp->http_major != 1 ||
	    !(request ? split_request_line(head, line) : split_status_line(head, line)))
		return refuse(parser, -EPROTO, "Invalid start line");
	return split_fields(parser, head, text);
}

int weft_parser_head(struct weft_parser *parser, struct weft_head *head, struct weft_str *input)
{
	const char *start;
	int result;

	if (!parser->in_head) {
		while (input->len && (*input->data == '\r' || *input->data == '\n'))
			advance(input, 1);
		head->text.len = 0;
		parser->complete = false;
		parser->framing_bytes = 0;
	}
	if (!input->len)
		return -EAGAIN;

	start = input->data;
	result = execute(parser, input, min(input->len, WEFT_HTTP_MAX_HEAD - head->text.len), head);
	parser->in_head = result == -EAGAIN;
	weft_buf_add(&head->text, start, input->data - start);
	if (head->text.failed)
		return -ENOMEM;
	if (parser->in_head && head->text.len == WEFT_HTTP_MAX_HEAD)
		return refuse(parser, -E2BIG, "Head is larger than 64 KiB");
	return result ?: split_head(parser, head);
}

int weft_parser_body(struct weft_parser *parser, struct weft_str *input, weft_body_sink *sink,
		     void *user)
{
	struct body_reader reader = { sink, user, 0, input->data };
	int result;

	if (parser->complete)
		return 0;
	if (!input->len)
		return -EAGAIN;
	result = execute(parser, input, input->len, &reader);
	if (result == -EPROTO)
		return reader.error ?: result;
	parser->framing_bytes += input->data - reader.framing_start;
	if (parser->framing_bytes > WEFT_HTTP_MAX_HEAD)
		return refuse(parser, -EPROTO, "Chunk extensions or trailers are over 64 KiB");
	return result;
}

bool weft_parser_ends_at_eof(const struct weft_parser *parser)
{
	const llhttp_t *llhttp = &parser->llhttp;

	return !parser->in_head && (parser->complete || llhttp_message_needs_eof(llhttp));
}

const char *weft_parser_error(const struct weft_parser *parser)
{
	return parser->llhttp.reason ?: "Invalid message";
}
