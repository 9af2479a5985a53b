/* One request out and one response back, on a connection that is open. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "net/client.h"

/* An upload waits while the connection has this much to send. */
#define UPLOAD_AHEAD (64 * KIB)
#define CAUSE_SIZE 192

/* The part of a body that came with its head. One piece, the usual case, is not copied. */
struct first_bytes {
	struct weft_str bytes;
	struct weft_buf joined;
};

void weft_exchange_fail(struct weft_http_connection *connection, int error, const char *cause)
{
	if (connection->call) {
		weft_call_fail(connection->call,
			       connection->addr.any.sa_family ? &connection->addr : NULL, error,
			       cause);
		return;
	}
	if (connection->download)
		weft_pipe_fail(connection->download, error, cause);
	weft_connection_close(connection);
}

static void fail_parse(struct weft_http_connection *connection, int error)
{
	char cause[CAUSE_SIZE];

	if (error != -EPROTO && error != -E2BIG) {
		weft_exchange_fail(connection, error, strerror(-error));
		return;
	}
	snprintf(cause, sizeof(cause), "malformed response: %s", connection->parser.error);
	weft_exchange_fail(connection, -EBADMSG, cause);
}

static void end_upload(struct weft_http_connection *connection)
{
	weft_pipe_close(connection->upload);
	connection->upload = NULL;
}

static void send_upload_bytes(struct weft_http_connection *connection, struct weft_str bytes)
{
	struct weft_buf *output = weft_transport_output(&connection->transport);

	if (connection->upload_left == WEFT_LENGTH_UNKNOWN) {
		weft_buf_printf(output, "%zx\r\n", bytes.len);
		weft_buf_add_str(output, bytes);
		weft_buf_puts(output, "\r\n");
	} else {
		weft_buf_add_str(output, bytes);
		connection->upload_left -= (int64_t)bytes.len;
	}
	weft_pipe_consume(connection->upload, bytes.len);
}

static void pump_upload(void *user)
{
	struct weft_http_connection *connection = user;
	bool chunked = connection->upload_left == WEFT_LENGTH_UNKNOWN;
	struct weft_pipe *upload = connection->upload;
	struct weft_str bytes;
	int status;

	if (!upload)
		return;
	bytes = weft_pipe_peek(upload);
	status = weft_pipe_status(upload);
	if (status && status != -EAGAIN) {
		char cause[CAUSE_SIZE];

		snprintf(cause, sizeof(cause), "request body failed: %s", weft_pipe_cause(upload));
		weft_exchange_fail(connection, status, cause);
		return;
	}
	if (!chunked && ((int64_t)bytes.len > connection->upload_left ||
			 (!status && (int64_t)bytes.len < connection->upload_left))) {
		weft_exchange_fail(connection, -EINVAL, "request body is not of its stated length");
		return;
	}
	if (bytes.len && weft_transport_unsent(&connection->transport) < UPLOAD_AHEAD) {
		bytes.len = min(bytes.len, UPLOAD_AHEAD);
		send_upload_bytes(connection, bytes);
	}
	if (status || weft_pipe_peek(upload).len)
		return;
	if (chunked)
		weft_buf_puts(weft_transport_output(&connection->transport), "0\r\n\r\n");
	end_upload(connection);
}

void weft_exchange_begin(struct weft_http_connection *connection)
{
	struct weft_http_call *call = connection->call;

	connection->answered = false;
	connection->closes = call->closes;
	connection->parser.bodiless = call->bodiless;
	weft_buf_add_str(weft_transport_output(&connection->transport), call->wire);
	if (!connection->transport.tls)
		weft_socket_quiet(connection->transport.socket, !call->upload);
	if (!call->upload)
		return;
	connection->upload = call->upload;
	call->upload = NULL;
	connection->upload_left = weft_pipe_length(connection->upload);
	weft_pipe_on_readable(connection->upload, pump_upload, connection);
}

static void set_paused(struct weft_http_connection *connection, bool paused)
{
	if (connection->paused == paused)
		return;
	connection->paused = paused;
	weft_transport_pause(&connection->transport, paused);
}

/* Leaves a second's margin, so that the server does not close just as a request sets out. */
static void obey_keep_alive_hint(struct weft_http_connection *connection)
{
	struct weft_http_content content = { .headers = connection->head.headers,
					     .header_count = connection->head.header_count };
	const struct weft_http_header *hint = weft_http_find(&content, WEFT_STR("keep-alive"));
	const char *timeout;
	uint64_t seconds;
	char value[64];

	if (!hint)
		return;
	snprintf(value, sizeof(value), "%.*s", (int)hint->value.len, hint->value.data);
	timeout = strcasestr(value, "timeout=");
	if (!timeout)
		return;
	seconds = strtoul(timeout + strlen("timeout="), NULL, 10);
	if (seconds <= connection->idle_limit / WEFT_SEC)
		connection->idle_limit =
			seconds > 1 ? (seconds - 1) * WEFT_SEC : seconds * WEFT_SEC / 2;
}

/* @surplus: bytes came after the response, which no later request may take for its own. */
static void end_exchange(struct weft_http_connection *connection, bool surplus)
{
	if (connection->upload && !connection->upload_left)
		end_upload(connection);
	if (surplus || connection->closes || !connection->head.keep_alive || connection->upload ||
	    weft_transport_unsent(&connection->transport)) {
		weft_connection_close(connection);
		return;
	}
	if (!connection->reused)
		obey_keep_alive_hint(connection);
	connection->reused = true;
	set_paused(connection, false);
	weft_pool_put(connection);
}

static void download_writable(void *user)
{
	struct weft_http_connection *connection = user;

	if (weft_pipe_cancelled(connection->download))
		weft_exchange_fail(connection, -ECANCELED, strerror(ECANCELED));
	else
		set_paused(connection, weft_pipe_full(connection->download));
}

static int to_download(void *user, const char *data, size_t len)
{
	return weft_pipe_write(user, data, len);
}

static void finish_download(struct weft_http_connection *connection)
{
	weft_pipe_finish(connection->download);
	connection->download = NULL;
}

static void after_body_bytes(struct weft_http_connection *connection, int result, bool surplus)
{
	if (result == -EAGAIN) {
		set_paused(connection, weft_pipe_full(connection->download));
	} else if (result) {
		fail_parse(connection, result);
	} else {
		finish_download(connection);
		end_exchange(connection, surplus);
	}
}

static int to_first_bytes(void *user, const char *data, size_t len)
{
	struct first_bytes *first = user;

	if (!first->bytes.len) {
		first->bytes = (struct weft_str){ data, len };
		return 0;
	}
	if (!first->joined.len)
		weft_buf_add_str(&first->joined, first->bytes);
	weft_buf_add(&first->joined, data, len);
	first->bytes = weft_buf_str(&first->joined);
	return first->joined.failed ? -ENOMEM : 0;
}

static int start_download(struct weft_http_connection *connection, struct weft_str bytes)
{
	struct weft_pipe *pipe = weft_pipe_create(connection->client->io, connection->head.length);

	if (!pipe)
		return -ENOMEM;
	if (connection->call->ledger)
		weft_pipe_charge_to(pipe, connection->call->ledger);
	if (bytes.len && weft_pipe_write(pipe, bytes.data, bytes.len)) {
		weft_pipe_finish(pipe);
		weft_pipe_close(pipe);
		return -ENOMEM;
	}
	weft_pipe_on_writable(pipe, download_writable, connection);
	connection->download = pipe;
	return 0;
}

/* The connection is back in the pool before the callback, whose next call can then have it. */
static void deliver(struct weft_http_connection *connection, struct weft_str bytes, int result,
		    bool surplus)
{
	struct weft_http_client *client = connection->client;
	const struct weft_http_call_ops *ops = connection->call->ops;
	const struct weft_head *head = &connection->head;
	struct weft_http_response response = {
		.status = head->status,
		.reason = head->reason,
		.content = { head->headers, head->header_count, bytes, connection->download },
	};
	void *user = connection->call->user;

	weft_call_free(connection->call);
	connection->call = NULL;
	client->delivering = connection;
	if (connection->download)
		after_body_bytes(connection, result, surplus);
	else
		end_exchange(connection, surplus);
	ops->responded(user, &response);
	if (!client->delivering)
		weft_connection_free(connection);
	client->delivering = NULL;
}

static void respond(struct weft_http_connection *connection, struct weft_str input)
{
	struct first_bytes first = { .bytes = WEFT_STR("") };
	int result = weft_response_body(&connection->parser, &input, to_first_bytes, &first);

	if (!result)
		deliver(connection, first.bytes, result, input.len);
	else if (!start_download(connection, first.bytes))
		deliver(connection, WEFT_STR(""), result, input.len);
	else
		fail_parse(connection, -ENOMEM);
	if (first.joined.data)
		weft_buf_free(&first.joined);
}

static void upgrade(struct weft_http_connection *connection, struct weft_str input)
{
	struct weft_http_client *client = connection->client;
	struct weft_http_call *call = connection->call;
	const struct weft_http_call_ops *ops = call->ops;
	const struct weft_head *head = &connection->head;
	struct weft_http_response response = {
		.status = head->status,
		.reason = head->reason,
		.content = { head->headers, head->header_count, WEFT_STR(""), NULL },
	};
	const char *fault = call->websockets ?
				    weft_ws_check_response(&response.content, call->key) :
				    "malformed response: unexpected interim status";
	void *user = call->user;

	if (fault) {
		weft_exchange_fail(connection, -EBADMSG, fault);
		return;
	}
	/* Many handshakes may be under way at once, and none counts until now. */
	fault = weft_ws_account_refusal(call->websockets);
	if (fault) {
		weft_exchange_fail(connection, -EMFILE, fault);
		return;
	}
	response.websocket = weft_ws_dialled(&connection->transport, input, call->websockets);
	if (!response.websocket) {
		fail_parse(connection, -ENOMEM);
		return;
	}
	client->delivering = connection;
	weft_http_call_cancel(call);
	ops->responded(user, &response);
	weft_connection_free(connection);
}

static void read_head(struct weft_http_connection *connection, struct weft_str input)
{
	struct weft_head *head = &connection->head;
	int result;

	connection->answered = true;
	while (!(result = weft_response_head(&connection->parser, head, &input))) {
		if (head->status >= 200) {
			respond(connection, input);
			return;
		}
		if (head->status == 101) {
			upgrade(connection, input);
			return;
		}
	}
	if (result != -EAGAIN)
		fail_parse(connection, result);
}

static void received(void *user, const char *data, size_t len)
{
	struct weft_http_connection *connection = user;
	struct weft_str input = { data, len };
	int result;

	if (connection->call) {
		read_head(connection, input);
	} else if (connection->download) {
		result = weft_response_body(&connection->parser, &input, to_download,
					    connection->download);
		after_body_bytes(connection, result, input.len);
	} else {
		weft_connection_close(connection);
	}
}

static void ended(void *user, int error)
{
	struct weft_http_connection *connection = user;
	const char *cause = weft_transport_cause(&connection->transport, error);
	struct weft_http_call *call = connection->call;

	if (connection->dial) {
		weft_dial_failed(connection->dial, error ?: -ECONNRESET, cause);
	} else if (call && call->repeatable && connection->reused && !connection->answered) {
		weft_connection_close(connection);
		weft_call_dispatch(call, true);
	} else if (call && (!error || error == -ECONNABORTED)) {
		weft_exchange_fail(connection, -ECONNRESET, "connection closed before a response");
	} else if (error) {
		weft_exchange_fail(connection, error, cause);
	} else if (connection->download && weft_response_ends_at_eof(&connection->parser)) {
		finish_download(connection);
		weft_connection_close(connection);
	} else {
		weft_exchange_fail(connection, -ECONNRESET,
				   "connection closed before the end of the body");
	}
}

static void connected(void *user)
{
	struct weft_http_connection *connection = user;

	weft_dial_stop(&connection->dial);
	weft_exchange_begin(connection);
}

const struct weft_socket_ops weft_exchange_ops = {
	.connected = connected,
	.received = received,
	.drained = pump_upload,
	.ended = ended,
};
