/*
 * Writing responses: the head, and the framing of the body.
 *
 * A head has an opening, which is the user's status and headers and may be written on any thread,
 * and a closing, which depends on the connection: Date, the framing headers and the empty line.
 */
#include <errno.h>
#include <stdio.h>

#include "lib/civil.h"
#include "net/fields.h"
#include "net/server.h"

/* More than the status line's fixed part, Date, and the framing headers together. */
#define HEAD_ROOM 192
/* The room that a draft leaves for the longest closing. */
#define CLOSING_ROOM     \
	(DATE_LINE_LEN + \
	 sizeof("Content-Length: 9223372036854775807\r\nConnection: keep-alive\r\n\r\n"))

_Static_assert(sizeof(VERSION "999 \r\n") + CLOSING_ROOM <= HEAD_ROOM,
	       "a draft has room for its gap");

#define PUT(p, literal) ((char *)mempcpy(p, "" literal, sizeof(literal) - 1))

static char *put(char *p, struct weft_str text)
{
	return text.len ? mempcpy(p, text.data, text.len) : p;
}

static char *put_decimal(char *p, uint64_t number)
{
	char *end = p + 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		end++;
	for (char *digit = end; digit > p; number /= 10)
		*--digit = '0' + number % 10;
	return end;
}

/* Not strftime(), whose names follow the locale. */
static void refresh_date(struct weft_http_server *server)
{
	static const char days[] = "SunMonTueWedThuFriSat";
	static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
	uint64_t now = weft_clock_read(CLOCK_REALTIME);
	struct tm tm = civil_time((int64_t)(now / WEFT_SEC));
	char line[2 * HEAD_ROOM];

	snprintf(line, sizeof(line), "Date: %.3s, %02d %.3s %04d %02d:%02d:%02d GMT\r\n",
		 &days[3 * tm.tm_wday], tm.tm_mday, &months[3 * tm.tm_mon], tm.tm_year + 1900,
		 tm.tm_hour, tm.tm_min, tm.tm_sec);
	memcpy(server->date_line, line, DATE_LINE_LEN);
	server->date_expiry = weft_io_now(server->io) + WEFT_SEC - now % WEFT_SEC;
}

static char *put_date(char *p, struct weft_http_server *server)
{
	if (unlikely(weft_io_now(server->io) >= server->date_expiry))
		refresh_date(server);
	return mempcpy(p, server->date_line, DATE_LINE_LEN);
}

/* Writes the user's headers. Those about framing or the connection are only noted. */
static char *put_headers(char *p, const struct weft_http_content *content, struct outline *outline)
{
	struct weft_connection_options options;

	weft_connection_options_read(&options, content->headers, content->header_count);
	outline->closes = options.close;
	for (size_t i = 0; i < content->header_count; i++) {
		struct weft_str name = content->headers[i].name, value = content->headers[i].value;

		if (weft_name_is(name, WEFT_STR("content-length"))) {
			outline->claimed = weft_parse_length(value);
		} else if (!weft_is_hop_by_hop(name) && !weft_connection_names(&options, name)) {
			outline->dated |= weft_name_is(name, WEFT_STR("date"));
			p = PUT(put(p, name), ": ");
			p = PUT(put(p, value), "\r\n");
		}
	}
	return p;
}

static char *put_framing(char *p, struct exchange *exchange, int64_t length, bool has_body)
{
	struct exchange_state *state = &exchange->state;

	if (length != WEFT_LENGTH_UNKNOWN) {
		p = PUT(p, "Content-Length: ");
		p = PUT(put_decimal(p, length), "\r\n");
	} else if (has_body && exchange->head.minor) {
		p = PUT(p, "Transfer-Encoding: chunked\r\n");
		state->chunked = true;
	} else if (has_body) {
		state->keep_alive = false;
	}

	/* A client that was not told to continue may or may not send its body. */
	if (state->owes_continue || exchange->server->draining)
		state->keep_alive = false;
	if (!state->keep_alive)
		p = PUT(p, "Connection: close\r\n");
	else if (!exchange->head.minor)
		p = PUT(p, "Connection: keep-alive\r\n");
	return PUT(p, "\r\n");
}

static size_t headers_size(const struct weft_http_content *content)
{
	size_t size = 0;

	for (size_t i = 0; i < content->header_count; i++)
		size += content->headers[i].name.len + content->headers[i].value.len + 4;
	return size;
}

/*
 * The Content-Length of a response whose body has @length and whose headers say @claimed. For HEAD
 * and 304 it is that of the body of a GET, about which an empty body says nothing.
 */
static int64_t stated_length(int status, bool to_head, int64_t length, int64_t claimed)
{
	if (status == 204)
		return WEFT_LENGTH_UNKNOWN;
	if (status == 205)
		return 0;
	/* Servers that write 0 here mean the 304's own body, and a cache would believe it. */
	if (status == 304)
		return claimed ?: WEFT_LENGTH_UNKNOWN;
	return to_head && length <= 0 ? claimed : length;
}

static bool is_final_status(int status)
{
	return status >= 200 && status <= 999;
}

/* The bytes that follow the head. */
static struct weft_str body_of(const struct weft_http_response *response,
			       const struct outline *outline)
{
	return outline->has_body && !outline->streamed ? response->content.bytes : WEFT_STR("");
}

/*
 * Fills in @outline, reserves room in @buf for all of the response, and writes the opening there.
 * Of @exchange it reads only the request. Returns the opening's end, or NULL.
 */
static inline char *put_opening(struct weft_buf *buf, const struct exchange *exchange,
				const struct weft_http_response *response, bool with_version,
				struct outline *outline)
{
	const struct weft_http_content *content = &response->content;
	int status = response->status;
	struct weft_str reason = response->reason.len ? response->reason : weft_http_reason(status);
	bool to_head = weft_str_equal(exchange->head.method, WEFT_STR("HEAD"));
	char *p;

	*outline = (struct outline){
		.length = (int64_t)content->bytes.len,
		.claimed = WEFT_LENGTH_UNKNOWN,
		.status = status,
		.to_head = to_head,
		.has_body = !to_head && status != 204 && status != 205 && status != 304,
		.streamed = content->pipe,
	};
	p = weft_buf_reserve(buf, HEAD_ROOM + reason.len + headers_size(content) +
					  body_of(response, outline).len);
	if (!p)
		return NULL;
	if (with_version)
		p = PUT(p, VERSION);
	p = PUT(put_decimal(p, status), " ");
	p = PUT(put(p, reason), "\r\n");
	p = put_headers(p, content, outline);
	if (response->encoded)
		outline->claimed = WEFT_LENGTH_UNKNOWN;
	return p;
}

static inline char *put_closing(char *p, struct exchange *exchange, const struct outline *outline,
				const struct weft_pipe *pipe)
{
	int64_t length = pipe ? weft_pipe_length(pipe) : outline->length;

	if (outline->closes)
		exchange->state.keep_alive = false;
	if (!outline->dated)
		p = put_date(p, exchange->server);
	exchange->remaining =
		stated_length(outline->status, outline->to_head, length, outline->claimed);
	return put_framing(p, exchange, exchange->remaining, outline->has_body);
}

/*
 * These two queue the head, and the body if it is bytes. They return whether a body belongs to the
 * response, or -ENOMEM.
 */

static int queue_response(struct exchange *exchange, const struct weft_http_response *response)
{
	struct weft_buf *output = weft_transport_output(&exchange->connection->transport);
	struct outline outline;
	char *p = put_opening(output, exchange, response, !exchange->state.prefix_sent, &outline);

	if (!p)
		return -ENOMEM;
	p = put_closing(p, exchange, &outline, response->content.pipe);
	output->len = put(p, body_of(response, &outline)) - output->data;
	return outline.has_body;
}

static int queue_draft(struct exchange *exchange, const struct weft_pipe *pipe)
{
	struct weft_transport *transport = &exchange->connection->transport;
	struct draft *draft = &exchange->draft;
	struct weft_buf *wire = &draft->wire, *output;
	char *head = wire->data + (exchange->state.prefix_sent ? strlen(VERSION) : 0);
	char *end = put_closing(wire->data + draft->opening_len, exchange, &draft->outline, pipe);
	size_t body_start = draft->opening_len + CLOSING_ROOM, start = body_start - (end - head);

	/* The head moves up to the body, which closes what is left of the gap. */
	memmove(wire->data + start, head, end - head);
	if (pipe)
		wire->len = body_start;
	if (weft_transport_swap_output(transport, wire, start))
		return draft->outline.has_body;
	output = weft_transport_output(transport);
	weft_buf_add(output, wire->data + start, wire->len - start);
	wire->len = 0;
	return output->failed ? -ENOMEM : draft->outline.has_body;
}

void weft_server_write_continue(struct exchange *exchange)
{
	if (!exchange->upload || weft_pipe_cancelled(exchange->upload))
		return;
	exchange->state.owes_continue = false;
	weft_buf_puts(weft_transport_output(&exchange->connection->transport),
		      VERSION "100 Continue\r\n\r\n");
}

/* Answers with @response, or with the draft if that is NULL. */
static inline int respond(struct exchange *exchange, const struct weft_http_response *response,
			  struct weft_pipe *pipe)
{
	struct connection *connection = exchange->connection;
	int result;

	if (exchange->state.reply != REPLY_NONE)
		return -EINVAL;
	if (!connection || connection->error)
		return -EPIPE;

	/* A streamed answer may be made from the request's body. */
	if (unlikely(exchange->state.owes_continue) && pipe)
		weft_server_write_continue(exchange);
	result = response ? queue_response(exchange, response) : queue_draft(exchange, pipe);
	if (result < 0) {
		weft_server_cut_later(connection, result);
		return result;
	}
	exchange->state.prefix_sent = false;
	exchange->state.probed = false;
	exchange->state.reply = REPLY_QUEUED;
	if (result && pipe) {
		exchange->state.reply = REPLY_STREAMING;
		exchange->download = pipe;
		weft_server_begin_stream(connection);
	}
	weft_server_user_acted(connection);
	return 0;
}

static void close_unless_streaming(struct exchange *exchange, struct weft_pipe *pipe)
{
	if (pipe && pipe != exchange->download)
		weft_pipe_close(pipe);
}

int weft_exchange_respond(struct weft_exchange *public, const struct weft_http_response *response)
{
	struct exchange *exchange = exchange_of(public);
	struct weft_pipe *pipe = response->content.pipe;
	int result;

	expect_owner(exchange->server->io);
	if (unlikely(response->websocket))
		return weft_exchange_draft(public, response) ?:
							       weft_exchange_send_draft(public, NULL);
	result = is_final_status(response->status) ? respond(exchange, response, pipe) : -EINVAL;
	close_unless_streaming(exchange, pipe);
	return result;
}

int weft_exchange_draft(struct weft_exchange *public, const struct weft_http_response *response)
{
	struct exchange *exchange = exchange_of(public);
	struct draft *draft = &exchange->draft;
	struct weft_buf *wire = &draft->wire;
	char *p;

	wire->len = 0;
	if (unlikely(draft->websocket))
		weft_server_drop_upgrade(exchange);
	if (unlikely(response->websocket))
		return weft_server_draft_upgrade(exchange, response);
	if (!is_final_status(response->status))
		return -EINVAL;
	p = put_opening(wire, exchange, response, true, &draft->outline);
	if (!p) {
		weft_buf_free(wire);
		return -ENOMEM;
	}
	draft->opening_len = p - wire->data;
	wire->len = put(p + CLOSING_ROOM, body_of(response, &draft->outline)) - wire->data;
	return 0;
}

int weft_exchange_send_draft(struct weft_exchange *public, struct weft_pipe *pipe)
{
	struct exchange *exchange = exchange_of(public);
	const struct draft *draft = &exchange->draft;
	int result = -EINVAL;

	expect_owner(exchange->server->io);
	if (unlikely(draft->websocket))
		result = weft_server_send_upgrade(exchange);
	else if (draft->wire.len && (pipe || !draft->outline.streamed))
		result = respond(exchange, NULL, pipe);
	close_unless_streaming(exchange, pipe);
	return result;
}

void weft_server_write_refusal(struct connection *connection, int status, const char *cause)
{
	char date[DATE_LINE_LEN + 1];

	*put_date(date, connection->server) = '\0';
	weft_buf_printf(weft_transport_output(&connection->transport),
			VERSION "%d %s\r\nContent-Type: text/plain\r\n%sContent-Length: %zu\r\n"
				"Connection: close\r\n\r\n%s\n",
			status, weft_http_reason(status).data, date, strlen(cause) + 1, cause);
}

static void write_piece(struct exchange *exchange, struct weft_str piece)
{
	struct weft_buf *output = weft_transport_output(&exchange->connection->transport);
	char size[sizeof("ffffffffffffffff\r\n")];

	if (exchange->state.chunked)
		weft_buf_add(output, size, snprintf(size, sizeof(size), "%zx\r\n", piece.len));
	weft_buf_add_str(output, piece);
	if (exchange->state.chunked)
		weft_buf_add_str(output, WEFT_STR("\r\n"));
}

int weft_server_pump(struct exchange *exchange)
{
	struct weft_pipe *pipe = exchange->download;
	struct weft_str piece = weft_pipe_peek(pipe);
	int status = weft_pipe_status(pipe);

	if (exchange->remaining >= 0 && piece.len > (uint64_t)exchange->remaining)
		return -EMSGSIZE;
	if (piece.len) {
		if (weft_transport_unsent(&exchange->connection->transport) >= HIGH_WATER)
			return 0;
		/* The rest stays in the pipe, where it counts against whoever wrote it. */
		piece.len = min(piece.len, 4 * HIGH_WATER);
		write_piece(exchange, piece);
		weft_pipe_consume(pipe, piece.len);
		if (exchange->remaining >= 0)
			exchange->remaining -= piece.len;
	}
	if (status == -EAGAIN || weft_pipe_peek(pipe).len)
		return 0;
	if (status || exchange->remaining > 0)
		return status ?: -EMSGSIZE;

	if (exchange->state.chunked)
		write_piece(exchange, WEFT_STR(""));
	weft_pipe_close(pipe);
	exchange->download = NULL;
	exchange->state.reply = REPLY_QUEUED;
	return 0;
}

void weft_server_probe(struct exchange *exchange)
{
	struct weft_buf *output = weft_transport_output(&exchange->connection->transport);
	struct exchange_state *state = &exchange->state;

	state->probed = true;
	state->prefix_sent = state->reply == REPLY_NONE;
	if (state->prefix_sent)
		weft_buf_puts(output, VERSION);
	else if (state->reply == REPLY_STREAMING && state->chunked)
		weft_buf_putc(output, '0'); /* a chunk's size may have leading zeroes */
}
