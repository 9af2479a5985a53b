/* Writing responses: the head, and the framing of the body. */
#include <errno.h>
#include <stdio.h>

#include "lib/civil.h"
#include "net/fields.h"
#include "net/server.h"

#define VERSION "HTTP/1.1 "
/* More than the status line's fixed part, Date, and the framing headers together. */
#define HEAD_ROOM 192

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

/* Writes Date and the user's headers. Those about framing or the connection are only noted. */
static char *put_headers(char *p, struct exchange *exchange,
			 const struct weft_http_content *content, int64_t *claimed_length)
{
	struct weft_connection_options options;
	bool dated = false;

	weft_connection_options_read(&options, content->headers, content->header_count);
	if (options.close)
		exchange->state.keep_alive = false;
	for (size_t i = 0; i < content->header_count; i++) {
		struct weft_str name = content->headers[i].name, value = content->headers[i].value;

		if (weft_name_is(name, WEFT_STR("content-length"))) {
			*claimed_length = weft_parse_length(value);
		} else if (!weft_is_hop_by_hop(name) && !weft_connection_names(&options, name)) {
			dated |= weft_name_is(name, WEFT_STR("date"));
			p = PUT(put(p, name), ": ");
			p = PUT(put(p, value), "\r\n");
		}
	}
	return dated ? p : put_date(p, exchange->server);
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

/* Queues the head, and the body if it is bytes. Returns whether a body belongs to it, or -ENOMEM. */
static int write_response(struct exchange *exchange, const struct weft_http_response *response)
{
	struct weft_buf *output = weft_transport_output(&exchange->connection->transport);
	const struct weft_http_content *content = &response->content;
	int status = response->status;
	struct weft_str reason = response->reason.len ? response->reason : weft_http_reason(status);
	bool to_head = weft_str_equal(exchange->head.method, WEFT_STR("HEAD"));
	bool has_body = !to_head && status != 204 && status != 205 && status != 304;
	struct weft_str bytes = has_body && !content->pipe ? content->bytes : WEFT_STR("");
	int64_t length =
		content->pipe ? weft_pipe_length(content->pipe) : (int64_t)content->bytes.len;
	int64_t claimed_length = WEFT_LENGTH_UNKNOWN;
	char *p;

	p = weft_buf_reserve(output, HEAD_ROOM + reason.len + headers_size(content) + bytes.len);
	if (!p)
		return -ENOMEM;
	if (!exchange->state.prefix_sent)
		p = PUT(p, VERSION);
	exchange->state.prefix_sent = false;
	exchange->state.probed = false;
	p = PUT(put_decimal(p, status), " ");
	p = PUT(put(p, reason), "\r\n");
	p = put_headers(p, exchange, content, &claimed_length);

	if (response->encoded)
		claimed_length = WEFT_LENGTH_UNKNOWN;
	length = stated_length(status, to_head, length, claimed_length);
	p = put_framing(p, exchange, length, has_body);
	output->len = put(p, bytes) - output->data;
	exchange->remaining = length;
	return has_body;
}

void weft_server_write_continue(struct exchange *exchange)
{
	if (!exchange->upload || weft_pipe_cancelled(exchange->upload))
		return;
	exchange->state.owes_continue = false;
	weft_buf_puts(weft_transport_output(&exchange->connection->transport),
		      VERSION "100 Continue\r\n\r\n");
}

static int respond(struct exchange *exchange, const struct weft_http_response *response)
{
	struct connection *connection = exchange->connection;
	int result;

	if (response->status < 200 || response->status > 999 || exchange->state.reply != REPLY_NONE)
		return -EINVAL;
	if (!connection || connection->error)
		return -EPIPE;

	/* A streamed answer may be made from the request's body. */
	if (unlikely(exchange->state.owes_continue) && response->content.pipe)
		weft_server_write_continue(exchange);
	result = write_response(exchange, response);
	if (result < 0) {
		weft_server_cut_later(connection, result);
		return result;
	}
	exchange->state.reply = REPLY_QUEUED;
	if (result && response->content.pipe) {
		exchange->state.reply = REPLY_STREAMING;
		exchange->download = response->content.pipe;
		weft_server_begin_stream(connection);
	}
	weft_server_user_acted(connection);
	return 0;
}

int weft_exchange_respond(struct weft_exchange *public, const struct weft_http_response *response)
{
	struct exchange *exchange = exchange_of(public);
	struct weft_pipe *pipe = response->content.pipe;
	int result = respond(exchange, response);

	if (pipe && pipe != exchange->download)
		weft_pipe_close(pipe);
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
