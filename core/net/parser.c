/*
 * Reading requests. llhttp checks the headers' syntax and finds where heads and bodies end. A
 * finished head is then cut into its fields here, in one piece, which is also where the forms that
 * llhttp lets through are refused.
 *
 * llhttp knows only a list of methods, and only ASCII targets. So the request line is checked here,
 * and llhttp goes on from the state in which a plain one of the same version leaves it.
 */
#include <errno.h>
#include <pthread.h>

#include "lib/compiler.h"
#include "net/fields.h"
#include "net/parser.h"

#define VERSION_LEN (sizeof(" HTTP/1.1\r\n") - 1)

/* What llhttp's data points at while a body is being read. */
struct body_reader {
	weft_body_sink *sink;
	void *user;
	int error;
	const char *framing_start;
};

/* By minor version. Only prepare_states() writes to these. */
static llhttp_t after_request_line[2];

static struct weft_parser *parser_of(llhttp_t *llhttp)
{
	return container_of(llhttp, struct weft_parser, llhttp);
}

static int64_t body_length(const llhttp_t *llhttp)
{
	if (llhttp->flags & F_TRANSFER_ENCODING)
		return WEFT_LENGTH_UNKNOWN;
	return llhttp->flags & F_CONTENT_LENGTH ? (int64_t)llhttp->content_length : 0;
}

static int on_headers_complete(llhttp_t *llhttp)
{
	struct weft_head *head = llhttp->data;

	if (llhttp->flags & F_CONTENT_LENGTH && llhttp->content_length > INT64_MAX)
		return -1;
	/* No other protocol is spoken, so an Upgrade header is like any other. */
	llhttp->upgrade = 0;
	head->length = body_length(llhttp);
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

static void prepare_states(void)
{
	static const llhttp_settings_t settings = {
		.on_headers_complete = on_headers_complete,
		.on_body = on_body,
		.on_message_complete = on_message_complete,
	};

	for (size_t minor = 0; minor < ARRAY_SIZE(after_request_line); minor++) {
		const char *line = minor ? "GET / HTTP/1.1\r\n" : "GET / HTTP/1.0\r\n";

		llhttp_init(&after_request_line[minor], HTTP_REQUEST, &settings);
		llhttp_execute(&after_request_line[minor], line, strlen(line));
	}
}

void weft_parser_init(struct weft_parser *parser)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, prepare_states);
	*parser = (struct weft_parser){};
}

static int refuse(struct weft_parser *parser, int error, const char *reason)
{
	parser->llhttp.reason = reason;
	return error;
}

/* Runs llhttp on @len bytes of @input: 0 if a callback paused it, -EAGAIN or -EPROTO. */
static int execute(struct weft_parser *parser, struct weft_str *input, size_t len, void *data)
{
	llhttp_t *llhttp = &parser->llhttp;

	llhttp->data = data;
	switch (llhttp_execute(llhttp, input->data, len)) {
	case HPE_OK:
		weft_advance(input, len);
		return -EAGAIN;
	case HPE_PAUSED:
		weft_advance(input, llhttp->error_pos - input->data);
		llhttp_resume(llhttp);
		return 0;
	default:
		return -EPROTO;
	}
}

/* Takes a line off @text. Its data is NULL if it does not end in CRLF. */
static inline struct weft_str take_line(struct weft_str *text)
{
	const char *start = text->data, *end = memchr(start, '\n', text->len);

	if (!end || end == start || end[-1] != '\r')
		return (struct weft_str){};
	weft_advance(text, end + 1 - start);
	return (struct weft_str){ start, end - 1 - start };
}

/* Only spaces may stand around it. */
static bool find_target(struct weft_str *target, const char *start, const char *end)
{
	const char *at;

	while (start < end && *start == ' ')
		start++;
	for (at = start; at < end && *at != ' ' && !weft_is_control(*at);)
		at++;
	*target = (struct weft_str){ start, at - start };
	while (at < end && *at == ' ')
		at++;
	return target->len && at == end;
}

static int split_request_line(struct weft_parser *parser, struct weft_head *head,
			      struct weft_str line)
{
	const char *space = memchr(line.data, ' ', line.len), *version;

	if (!space || (size_t)(line.data + line.len - space) <= VERSION_LEN)
		return refuse(parser, -EPROTO, "Invalid request line");
	version = line.data + line.len - VERSION_LEN;
	head->minor = !memcmp(version, " HTTP/1.1\r\n", VERSION_LEN);
	if (!head->minor && memcmp(version, " HTTP/1.0\r\n", VERSION_LEN) != 0)
		return refuse(parser, -EPROTO, "Invalid request line");
	head->method = (struct weft_str){ line.data, space - line.data };
	if (!weft_is_token(head->method))
		return refuse(parser, -EPROTO, "Invalid method");
	if (!find_target(&head->target, space, version))
		return refuse(parser, -EPROTO, "Invalid request target");
	return 0;
}

static int split_fields(struct weft_parser *parser, struct weft_head *head, struct weft_str text)
{
	struct weft_str line;

	head->header_count = 0;
	while ((line = take_line(&text)).len) {
		const char *colon = memchr(line.data, ':', line.len);

		if (weft_is_blank(line.data[0]))
			return refuse(parser, -EPROTO, "Folded header line");
		if (!colon || colon == line.data || weft_is_blank(colon[-1]))
			return refuse(parser, -EPROTO, "Invalid header name");
		weft_head_add(head, (struct weft_str){ line.data, colon - line.data },
			      weft_trimmed(colon + 1, line.data + line.len));
	}
	if (!line.data || text.len)
		return refuse(parser, -EPROTO, "Line does not end in CRLF");
	return head->fields.failed ? -ENOMEM : 0;
}

static size_t room_in(const struct weft_head *head, const struct weft_str *input)
{
	return min(input->len, WEFT_HTTP_MAX_HEAD - head->text.len);
}

/* A client that speaks TLS, say, may never send an LF. */
static int check_unfinished_line(struct weft_parser *parser, struct weft_str piece)
{
	for (size_t i = 0; i < piece.len; i++) {
		if (weft_is_control(piece.data[i]) && piece.data[i] != '\r')
			return refuse(parser, -EPROTO, "Invalid request line");
	}
	return -EAGAIN;
}

static int read_request_line(struct weft_parser *parser, struct weft_head *head,
			     struct weft_str *input)
{
	struct weft_str piece = { input->data, room_in(head, input) };
	const char *newline = memchr(piece.data, '\n', piece.len);
	int error;

	if (newline)
		piece.len = newline + 1 - piece.data;
	weft_buf_add_str(&head->text, piece);
	weft_advance(input, piece.len);
	if (head->text.failed)
		return -ENOMEM;
	if (!newline)
		return check_unfinished_line(parser, piece);
	error = split_request_line(parser, head, weft_buf_str(&head->text));
	if (error)
		return error;
	parser->line_len = head->text.len;
	parser->llhttp = after_request_line[head->minor];
	return 0;
}

/* The request line's parts point into the text, and follow it if it moves. */
static int read_fields(struct weft_parser *parser, struct weft_head *head, struct weft_str *input)
{
	size_t target_offset = head->target.data - head->method.data;
	const char *start = input->data;
	int result = execute(parser, input, room_in(head, input), head);
	struct weft_str text;

	weft_buf_add(&head->text, start, input->data - start);
	if (head->text.failed)
		return -ENOMEM;
	text = weft_buf_str(&head->text);
	head->method.data = text.data;
	head->target.data = text.data + target_offset;
	if (result)
		return result;
	/* llhttp says so only at the body's first byte, by when the request may have been served. */
	if (head->length == WEFT_LENGTH_UNKNOWN && !(parser->llhttp.flags & F_CHUNKED))
		return refuse(parser, -EPROTO, "Invalid Transfer-Encoding");
	weft_advance(&text, parser->line_len);
	return split_fields(parser, head, text);
}

int weft_parser_head(struct weft_parser *parser, struct weft_head *head, struct weft_str *input)
{
	int result;

	if (!parser->in_head) {
		while (input->len && (*input->data == '\r' || *input->data == '\n'))
			weft_advance(input, 1);
		head->text.len = 0;
		parser->line_len = 0;
		parser->complete = false;
		parser->framing_bytes = 0;
	}
	if (!input->len)
		return -EAGAIN;

	result = parser->line_len ? 0 : read_request_line(parser, head, input);
	result = result ?: read_fields(parser, head, input);
	parser->in_head = result == -EAGAIN;
	if (parser->in_head && head->text.len == WEFT_HTTP_MAX_HEAD)
		return refuse(parser, -E2BIG, "Head is larger than 64 KiB");
	return result;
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

const char *weft_parser_error(const struct weft_parser *parser)
{
	return parser->llhttp.reason ?: "Invalid message";
}
