/*
 * A server connection's state machine.
 *
 * Every event leads to step(), which does all that can be done and then works out afresh whether
 * to receive and what to wait for. Only step() and the other callbacks from the poll call the user
 * or free the connection; a user's call leaves a note, or ends an exchange that needs nothing more.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/websocket.h>

#include "net/server.h"

/* Output that any socket buffer takes at once, so that nobody need watch it go. */
#define SMALL_OUTPUT (16 * KIB)

#define PROBE_DELAY (100 * WEFT_MSEC)
/* A request that is already on its way when the drain begins is still answered. */
#define DRAIN_GRACE (200 * WEFT_MSEC)
#define LINGER_TIME (2 * WEFT_SEC)

static size_t unsent(const struct connection *connection)
{
	return weft_transport_unsent(&connection->transport);
}

void weft_server_step_later(struct connection *connection)
{
	weft_defer(connection->server->io, &connection->step);
}

void weft_server_cut_later(struct connection *connection, int error)
{
	connection->error = connection->error ?: error;
	weft_server_step_later(connection);
}

static bool awaits_done(const struct exchange *exchange)
{
	return exchange->state.held && !exchange->state.told && exchange->server->ops->done;
}

static void tell_done(struct exchange *exchange, int error)
{
	exchange->state.told = true;
	exchange->server->ops->done(exchange->server->user, &exchange->public, error);
}

static const char *upload_cause(const struct connection *connection, int error)
{
	switch (error) {
	case -EPROTO:
		return weft_parser_error(&connection->parser);
	case -ETIMEDOUT:
		return "The client stalled";
	case -ENOMEM:
		return "Out of memory";
	default:
		return "The connection closed before the request's body was complete";
	}
}

/* Lets go of the exchange. The user is called only if it still awaits done(). */
static void end_exchange(struct connection *connection, int error)
{
	struct exchange *exchange = connection->exchange;

	if (!exchange)
		return;
	connection->exchange = NULL;
	exchange->connection = NULL;
	if (exchange->upload)
		weft_pipe_fail(exchange->upload, error ?: -ECONNABORTED,
			       upload_cause(connection, error));
	if (exchange->download)
		weft_pipe_close(exchange->download);
	exchange->upload = NULL;
	exchange->download = NULL;
	if (!exchange->state.held)
		weft_server_recycle(exchange);
	else if (awaits_done(exchange))
		tell_done(exchange, error);
}

/* Only a reset tells the client that a body which ends with the connection is not whole. */
static bool ends_with_connection(const struct exchange *exchange)
{
	return exchange && exchange->download && !exchange->state.chunked &&
	       exchange->remaining < 0;
}

static void reset_on_close(struct connection *connection, bool resets)
{
	struct linger linger = { .l_onoff = resets };

	if (connection->resets == resets)
		return;
	connection->resets = resets;
	setsockopt(weft_socket_fd(connection->transport.socket), SOL_SOCKET, SO_LINGER, &linger,
		   sizeof(linger));
}

/* The reset is arranged in advance, as the process may end without coming back to this socket. */
void weft_server_begin_stream(struct connection *connection)
{
	weft_pipe_on_readable(connection->exchange->download, weft_server_step, connection);
	if (ends_with_connection(connection->exchange))
		reset_on_close(connection, true);
}

void weft_server_cut(struct connection *connection, int error)
{
	reset_on_close(connection,
		       ends_with_connection(connection->exchange) || unsent(connection));
	end_exchange(connection, error);
	if (connection->resets)
		weft_transport_close(&connection->transport);
	else
		weft_transport_finish(&connection->transport);
	if (connection->server)
		weft_server_remove(connection);
	weft_ws_drop(connection->websocket);
	weft_buf_free(&connection->backlog);
	free(connection);
}

/* Ends the exchange with @error, and closes once what is queued has gone out. */
static void linger(struct connection *connection, int error)
{
	if (ends_with_connection(connection->exchange)) {
		connection->error = error;
		return;
	}
	connection->phase = PHASE_LINGER;
	weft_transport_shutdown(&connection->transport);
	end_exchange(connection, error);
}

static void refuse(struct connection *connection, int error, int status, const char *cause)
{
	if (!connection->exchange || connection->exchange->state.reply == REPLY_NONE)
		weft_server_write_refusal(connection, status, cause);
	linger(connection, error);
}

static void parse_failed(struct connection *connection, int error)
{
	if (error == -ENOMEM)
		refuse(connection, error, 503, "Out of memory");
	else
		refuse(connection, error, error == -E2BIG ? 431 : 400,
		       weft_parser_error(&connection->parser));
}

static int gather_body(void *user, const char *data, size_t len)
{
	struct weft_buf *body = user;

	weft_buf_add(body, data, len);
	return body->failed ? -ENOMEM : 0;
}

/* A body that nobody wants is read and dropped, so that the connection can go on. */
static int upload_body(void *user, const char *data, size_t len)
{
	int error = weft_pipe_write(user, data, len);

	return error == -EPIPE ? 0 : error;
}

static int open_upload(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;
	struct weft_pipe *pipe = weft_pipe_create(connection->server->io, exchange->head.length);

	if (!pipe)
		return -ENOMEM;
	if (weft_pipe_write(pipe, exchange->body.data, exchange->body.len)) {
		weft_pipe_finish(pipe);
		weft_pipe_close(pipe);
		return -ENOMEM;
	}
	weft_pipe_on_writable(pipe, weft_server_step, connection);
	exchange->upload = pipe;
	exchange->public.request.content.pipe = pipe;
	connection->phase = PHASE_BODY;
	/* By the next poll, the user has had its chance to turn the body down. */
	if (exchange->state.owes_continue)
		weft_server_step_later(connection);
	return 0;
}

static void start_exchange(struct connection *connection, struct weft_str *input)
{
	struct weft_http_server *server = connection->server;
	struct exchange *exchange = connection->exchange;
	const char *cause;
	int result;

	result = weft_server_check_request(exchange, &cause);
	if (unlikely(result)) {
		refuse(connection, -EPROTO, result, cause);
		return;
	}
	result = weft_parser_body(&connection->parser, input, gather_body, &exchange->body);
	if (likely(!result)) {
		exchange->public.request.content.bytes = weft_buf_str(&exchange->body);
		exchange->state.owes_continue = false;
		connection->phase = PHASE_HOLD;
	} else if (result == -EAGAIN) {
		result = open_upload(connection);
	}
	if (unlikely(result)) {
		parse_failed(connection, result);
		return;
	}
	connection->served = true;
	connection->wait = WAIT_USER;
	exchange->state.held = true;
	server->ops->request(server->user, &exchange->public);
}

/* These three return whether they got anywhere. */

static bool read_head(struct connection *connection, struct weft_str *input)
{
	int result = -ENOMEM;

	if (!input->len && connection->eof) {
		linger(connection, -ECONNRESET);
		return true;
	}
	if (!input->len || unsent(connection) >= HIGH_WATER)
		return false;
	if (!connection->exchange)
		connection->exchange = weft_server_new_exchange(connection);
	if (connection->exchange)
		result = weft_parser_head(&connection->parser, &connection->exchange->head, input);
	if (!result)
		start_exchange(connection, input);
	else if (result != -EAGAIN)
		parse_failed(connection, result);
	return true;
}

static bool read_body(struct connection *connection, struct weft_str *input)
{
	struct exchange *exchange = connection->exchange;
	int result;

	if (!input->len && connection->eof) {
		refuse(connection, -ECONNRESET, 400, "The request's body was cut short");
		return true;
	}
	if (!input->len || weft_pipe_full(exchange->upload))
		return false;
	exchange->state.owes_continue = false;
	/* This is progress, unless it only feeds the bin after the answer. */
	if (exchange->state.reply != REPLY_QUEUED || !weft_pipe_cancelled(exchange->upload))
		connection->wait = WAIT_USER;

	result = weft_parser_body(&connection->parser, input, upload_body, exchange->upload);
	if (!result) {
		weft_pipe_finish(exchange->upload);
		exchange->upload = NULL;
		connection->phase = PHASE_HOLD;
	} else if (result != -EAGAIN) {
		parse_failed(connection, result);
	}
	return true;
}

/* Calls nobody back. */
static bool finish_exchange(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;

	if (exchange->state.reply != REPLY_QUEUED || awaits_done(exchange))
		return false;
	if (exchange->upload && !exchange->state.owes_continue &&
	    (exchange->state.keep_alive || !weft_pipe_cancelled(exchange->upload)))
		return false;
	if (exchange->state.keep_alive) {
		connection->phase = PHASE_HEAD;
		if (unlikely(exchange->state.hands_over) &&
		    (!connection->server->draining || connection->websocket))
			weft_server_leave(connection);
		end_exchange(connection, 0);
	} else {
		linger(connection, 0);
	}
	return true;
}

static bool write_response(struct connection *connection)
{
	struct exchange *exchange = connection->exchange;
	int error = exchange->download ? weft_server_pump(exchange) : 0;

	if (error) {
		linger(connection, error);
		return true;
	}
	if (exchange->state.reply == REPLY_QUEUED && awaits_done(exchange) && !unsent(connection)) {
		tell_done(exchange, 0);
		return true;
	}
	return finish_exchange(connection);
}

static bool advance(struct connection *connection, struct weft_str *input)
{
	switch (connection->phase) {
	case PHASE_HEAD:
		return read_head(connection, input);
	case PHASE_BODY:
		return read_body(connection, input) || write_response(connection);
	case PHASE_HOLD:
		return write_response(connection);
	case PHASE_LEAVE:
		return false;
	default:
		input->len = 0;
		return false;
	}
}

static bool watches_output(const struct connection *connection)
{
	const struct exchange *exchange = connection->exchange;

	if (unsent(connection) >= SMALL_OUTPUT || connection->phase == PHASE_LINGER)
		return true;
	if (exchange && exchange->download)
		return weft_pipe_peek(exchange->download).len;
	return exchange && exchange->state.reply == REPLY_QUEUED && awaits_done(exchange);
}

static enum wait wait_for_input(const struct connection *connection)
{
	const struct exchange *exchange = connection->exchange;

	switch (connection->phase) {
	case PHASE_HEAD:
		if (connection->parser.in_head)
			return WAIT_HEAD;
		if (connection->server->draining)
			return WAIT_DRAIN;
		return connection->served ? WAIT_IDLE : WAIT_HEAD;
	case PHASE_BODY:
		if (exchange->state.reply == REPLY_QUEUED)
			return WAIT_STALL;
		return weft_pipe_full(exchange->upload) || exchange->state.owes_continue ?
			       WAIT_USER :
			       WAIT_STALL;
	case PHASE_HOLD:
		return connection->eof && !exchange->state.probed ? WAIT_PROBE : WAIT_USER;
	case PHASE_LEAVE:
		return connection->backlog.len ? WAIT_USER : WAIT_IDLE;
	default:
		return WAIT_LINGER;
	}
}

static uint64_t patience(const struct weft_http_server *server, enum wait wait)
{
	switch (wait) {
	case WAIT_IDLE:
		return server->options.idle_timeout;
	case WAIT_HEAD:
		return server->options.header_timeout;
	case WAIT_STALL:
		return server->options.stall_timeout;
	case WAIT_PROBE:
		return PROBE_DELAY;
	case WAIT_DRAIN:
		return DRAIN_GRACE;
	default:
		return LINGER_TIME;
	}
}

static void start_waiting(struct connection *connection, enum wait wait)
{
	struct weft_http_server *server = connection->server;
	struct weft_timer *timer = &connection->timer;

	connection->wait = wait;
	if (wait == WAIT_USER)
		return;
	/* The kernel has all of the body, so from here on a close is its true end. */
	if (unlikely(wait == WAIT_LINGER))
		reset_on_close(connection, false);
	if (__builtin_add_overflow(weft_io_now(server->io), patience(server, wait),
				   &connection->deadline))
		connection->deadline = WEFT_NEVER;
	connection->unsent_mark = unsent(connection);
	if (!weft_timer_pending(timer) || connection->deadline < timer->deadline)
		weft_timer_start(server->io, timer, connection->deadline);
}

static void settle(struct connection *connection)
{
	bool watching = watches_output(connection);
	enum wait wait = watching && unsent(connection) ? WAIT_STALL : wait_for_input(connection);

	if (!connection->transport.tls)
		weft_socket_quiet(connection->transport.socket, !watching);
	if (wait != connection->wait)
		start_waiting(connection, wait);
}

/* Keeps @rest, which is the end of the backlog if there is one. */
static void keep_input(struct connection *connection, struct weft_str rest)
{
	struct weft_buf *backlog = &connection->backlog;

	if (!rest.len) {
		weft_buf_free(backlog);
		connection->parsed = 0;
	} else if (!backlog->len) {
		weft_buf_add_str(backlog, rest);
	} else if (rest.len < backlog->len / 2) {
		memmove(backlog->data, rest.data, rest.len);
		backlog->len = rest.len;
		connection->parsed = 0;
	} else {
		connection->parsed = backlog->len - rest.len;
	}
	if (backlog->failed)
		connection->error = -ENOMEM;
	weft_transport_pause(&connection->transport, rest.len >= HIGH_WATER);
}

static void step(struct connection *connection, struct weft_str input)
{
	struct weft_buf *backlog = &connection->backlog;

	if (backlog->len) {
		weft_buf_add_str(backlog, input);
		if (backlog->failed)
			connection->error = -ENOMEM;
		input = (struct weft_str){ backlog->data + connection->parsed,
					   backlog->len - connection->parsed };
	}
	while (!connection->error && advance(connection, &input))
		;
	if (input.len || backlog->len)
		keep_input(connection, input);

	if (connection->error)
		weft_server_cut(connection, connection->error);
	else if (connection->phase == PHASE_LINGER && connection->eof && !unsent(connection))
		weft_server_cut(connection, 0);
	else
		settle(connection);
}

void weft_server_step(void *user)
{
	step(user, WEFT_STR(""));
}

void weft_server_user_acted(struct connection *connection)
{
	if (connection->error)
		return;
	if (finish_exchange(connection) && (connection->backlog.len || connection->eof))
		weft_server_step_later(connection);
	settle(connection);
}

static void on_deferred(struct weft_defer *defer)
{
	struct connection *connection = container_of(defer, struct connection, step);
	struct exchange *exchange = connection->exchange;

	if (exchange && exchange->state.owes_continue && exchange->state.reply == REPLY_NONE)
		weft_server_write_continue(exchange);
	weft_server_step(connection);
}

static void on_received(void *user, const char *data, size_t len)
{
	step(user, (struct weft_str){ data, len });
}

static void on_drained(void *user)
{
	struct connection *connection = user;

	if (connection->wait == WAIT_STALL)
		connection->wait = WAIT_USER;
	weft_server_step(connection);
}

static void on_ended(void *user, int error)
{
	struct connection *connection = user;

	connection->eof = true;
	connection->error = connection->error ?: error;
	weft_server_step(connection);
}

static void time_out(struct connection *connection)
{
	size_t left = unsent(connection);

	if (connection->wait == WAIT_PROBE)
		weft_server_probe(connection->exchange);
	else if (left && left < connection->unsent_mark)
		connection->wait = WAIT_USER; /* slow, but not stalled: it gets as long again */
	else if (left && connection->wait == WAIT_DRAIN)
		linger(connection, 0);
	else if (!left && connection->phase == PHASE_HEAD && connection->parser.in_head)
		refuse(connection, -ETIMEDOUT, 408, "The request's head took too long");
	else if (!left && connection->phase == PHASE_BODY)
		refuse(connection, -ETIMEDOUT, 408, "The request's body took too long");
	else
		connection->error = -ETIMEDOUT;
}

static void on_timer(struct weft_timer *timer)
{
	struct connection *connection = container_of(timer, struct connection, timer);
	struct weft_io *io = connection->server->io;

	if (connection->wait == WAIT_USER)
		return;
	if (connection->deadline > weft_io_now(io)) {
		weft_timer_start(io, timer, connection->deadline);
		return;
	}
	time_out(connection);
	connection->wait = WAIT_USER;
	weft_server_step(connection);
}

int weft_http_server_adopt_with(struct weft_http_server *server, int fd, const void *user)
{
	static const struct weft_socket_ops ops = {
		.received = on_received,
		.drained = on_drained,
		.ended = on_ended,
		.detached = weft_server_detached,
	};
	size_t user_size = server->options.connection_size;
	struct connection *connection = calloc(1, sizeof(*connection) + user_size);
	int error;

	if (!connection) {
		close(fd);
		return -ENOMEM;
	}
	error = weft_transport_adopt(&connection->transport, server->io, fd, server->options.tls,
				     &ops, connection);
	if (error) {
		free(connection);
		return error;
	}
	weft_server_add(server, connection);
	if (user)
		memcpy(connection->public.user, user, user_size);
	if (server->options.client_header.len)
		weft_server_note_peer(connection, fd);
	weft_parser_init(&connection->parser);
	weft_timer_init(&connection->timer, on_timer);
	weft_defer_init(&connection->step, on_deferred);
	settle(connection);
	return 0;
}

int weft_http_server_adopt(struct weft_http_server *server, int fd)
{
	return weft_http_server_adopt_with(server, fd, NULL);
}
