/* A call: checking a request, writing it out once, and finding it a connection. */
#include <errno.h>
#include <stdio.h>

#include "net/client.h"
#include "net/fields.h"
#include "sched/expect.h"

/* Room for all that weft adds to a head, the host's name aside. */
#define HEAD_EXTRA 256
#define MESSAGE_SIZE 512

#define PUT(at, literal) put(at, WEFT_STR(literal))

static char *put(char *at, struct weft_str text)
{
	return text.len ? mempcpy(at, text.data, text.len) : at;
}

static char *put_number(char *at, uint64_t number)
{
	char digits[20], *first = digits + sizeof(digits);

	do {
		*--first = (char)('0' + number % 10);
	} while (number /= 10);
	return mempcpy(at, first, digits + sizeof(digits) - first);
}

static bool is_one_word(struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		if ((unsigned char)text.data[i] <= ' ' || text.data[i] == 0x7f)
			return false;
	}
	return text.len;
}

static bool is_one_line(struct weft_str text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = text.data[i];

		if (unlikely(c <= '\r') && (c == '\r' || c == '\n' || !c))
			return false;
	}
	return true;
}

static bool is_method(const struct weft_http_request *request, const char *name)
{
	return weft_str_equal(request->method, weft_str_of(name));
}

static bool is_idempotent(const struct weft_http_request *request)
{
	return is_method(request, "GET") || is_method(request, "HEAD") ||
	       is_method(request, "PUT") || is_method(request, "DELETE") ||
	       is_method(request, "OPTIONS") || is_method(request, "TRACE");
}

/* Servers may refuse these methods without a Content-Length, even one of 0. */
static bool expects_body(const struct weft_http_request *request)
{
	return is_method(request, "POST") || is_method(request, "PUT") ||
	       is_method(request, "PATCH");
}

/* Returns what is wrong, or NULL and an upper bound on the head's @size. */
static const char *check_request(const struct weft_http_request *request, struct weft_str host,
				 size_t *size)
{
	const struct weft_http_content *content = &request->content;

	if (!is_one_word(host) || host.len > WEFT_DNS_MAX_NAME)
		return "invalid host name";
	if (!weft_is_token(request->method) || is_method(request, "CONNECT"))
		return "invalid request method";
	if (!is_one_word(request->target))
		return "invalid request target";
	*size = request->method.len + request->target.len + host.len + HEAD_EXTRA;
	for (size_t i = 0; i < content->header_count; i++) {
		const struct weft_http_header *header = &content->headers[i];

		if (!weft_is_token(header->name))
			return "invalid request header name";
		if (!is_one_line(header->value))
			return "invalid request header value";
		*size += header->name.len + header->value.len + strlen(": \r\n");
	}
	return NULL;
}

static char *put_host(char *at, const struct origin *origin)
{
	if (memchr(origin->host.data, ':', origin->host.len))
		at = PUT(put(PUT(at, "["), origin->host), "]");
	else
		at = put(at, origin->host);
	if (origin->port != (origin->https ? 443 : 80))
		at = put_number(PUT(at, ":"), origin->port);
	return at;
}

static char *put_upgrade(char *at, const char *key)
{
	at = PUT(at, "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n");
	return PUT(put(PUT(at, "Sec-WebSocket-Key: "), weft_str_of(key)), "\r\n");
}

static char *put_headers(char *at, struct weft_http_call *call,
			 const struct weft_http_content *content)
{
	const struct weft_http_header *host = weft_http_find(content, WEFT_STR("host"));
	struct weft_connection_options options;

	weft_connection_options_read(&options, content->headers, content->header_count);
	call->closes = options.close;
	at = PUT(at, "Host: ");
	at = PUT(host ? put(at, host->value) : put_host(at, &call->origin), "\r\n");
	for (size_t i = 0; i < content->header_count; i++) {
		const struct weft_http_header *header = &content->headers[i];

		if (!weft_is_named(header, "host") && !weft_is_named(header, "content-length") &&
		    !weft_is_hop_by_hop(header->name) &&
		    !weft_connection_names(&options, header->name) &&
		    !(unlikely(call->websockets) && weft_ws_is_own_header(header)))
			at = PUT(put(PUT(put(at, header->name), ": "), header->value), "\r\n");
	}
	if (unlikely(call->websockets))
		return put_upgrade(at, call->key);
	return call->closes ? PUT(at, "Connection: close\r\n") : at;
}

static char *put_request(char *at, struct weft_http_call *call,
			 const struct weft_http_request *request)
{
	const struct weft_http_content *content = &request->content;
	int64_t length =
		content->pipe ? weft_pipe_length(content->pipe) : (int64_t)content->bytes.len;

	at = PUT(put(PUT(put(at, request->method), " "), request->target), " HTTP/1.1\r\n");
	at = put_headers(at, call, content);
	if (length == WEFT_LENGTH_UNKNOWN)
		at = PUT(at, "Transfer-Encoding: chunked\r\n");
	else if (length || expects_body(request))
		at = PUT(put_number(PUT(at, "Content-Length: "), length), "\r\n");
	at = PUT(at, "\r\n");
	return content->pipe ? at : put(at, content->bytes);
}

/* Copies @host to @at in lower case, with a NUL. */
static char *set_origin(struct origin *origin, char *at, struct weft_str host,
			const struct weft_http_hop *hop)
{
	uint32_t hash = hop->port;

	for (size_t i = 0; i < host.len; i++) {
		char c = host.data[i];

		at[i] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
		hash = hash * 31 + (unsigned char)at[i];
	}
	at[host.len] = '\0';
	*origin = (struct origin){ { at, host.len }, hash, hop->port, hop->https };
	return at + host.len + 1;
}

void weft_call_free(struct weft_http_call *call)
{
	if (call->upload)
		weft_pipe_close(call->upload);
	weft_ledger_free(call->ledger, call);
}

void weft_call_fail(struct weft_http_call *call, const union weft_addr *addr, int error,
		    const char *cause)
{
	const struct weft_http_call_ops *ops = call->ops;
	char message[MESSAGE_SIZE], text[WEFT_ADDR_TEXT_SIZE];
	void *user = call->user;
	char *at = message;

	if (call->origin.host.len) {
		at = put_host(at, &call->origin);
		if (addr && !strstr(weft_addr_format(addr, text), call->origin.host.data))
			at = PUT(put(PUT(at, " ("), weft_str_of(text)), ")");
		at = PUT(at, ": ");
	}
	snprintf(at, message + sizeof(message) - at, "%s", cause);
	weft_http_call_cancel(call);
	ops->failed(user, error, message);
}

static void report_refusal(struct weft_defer *defer)
{
	struct weft_http_call *call = container_of(defer, struct weft_http_call, refusal);

	weft_call_fail(call, NULL, call->error, call->cause);
}

static void refuse(struct weft_http_call *call, int error, const char *cause)
{
	call->error = error;
	call->cause = cause;
	weft_defer(call->client->io, &call->refusal);
}

void weft_call_dispatch(struct weft_http_call *call, bool fresh)
{
	struct weft_http_connection *connection = fresh ? NULL : weft_pool_take(call);
	int error;

	if (!connection)
		connection = weft_connection_create(call);
	if (!connection) {
		refuse(call, -ENOMEM, strerror(ENOMEM));
		return;
	}
	call->connection = connection;
	connection->call = call;
	connection->line = call->line;
	if (connection->reused) {
		weft_exchange_begin(connection);
		return;
	}
	error = weft_connection_dial(connection);
	if (error) {
		weft_connection_close(connection);
		refuse(call, error, error == -EAGAIN ? "too many DNS lookups" : strerror(-error));
	}
}

/* Returns what is wrong, or NULL. */
static const char *prepare_upgrade(struct weft_http_call *call,
				   const struct weft_http_request *request)
{
	if (!is_method(request, "GET") || request->content.pipe || request->content.bytes.len)
		return "a WebSocket handshake must be a GET without a body";
	return weft_ws_make_key(call->key) ? "no random key for the WebSocket" : NULL;
}

struct weft_http_call *weft_http_call_start(struct weft_http_client *client,
					    const struct weft_http_hop *hop,
					    const struct weft_http_request *request,
					    const struct weft_http_call_ops *ops, void *user)
{
	struct weft_pipe *upload = request->content.pipe;
	struct weft_str host = hop->host;
	struct weft_http_call *call;
	const char *fault;
	size_t size = 0;
	char *wire;

	expect_thread(client->thread);
	if (host.len > 2 && host.data[0] == '[' && host.data[host.len - 1] == ']')
		host = (struct weft_str){ host.data + 1, host.len - 2 };
	fault = check_request(request, host, &size);
	size = fault ? 0 : size + host.len + 1 + (upload ? 0 : request->content.bytes.len);
	call = weft_ledger_alloc(hop->ledger, sizeof(*call) + size);
	if (!call) {
		if (upload)
			weft_pipe_close(upload);
		return NULL;
	}
	*call = (struct weft_http_call){
		.client = client,
		.ops = ops,
		.user = user,
		.policy = hop->policy,
		.ledger = hop->ledger,
		.line = hop->line,
		.upload = upload,
		.bodiless = is_method(request, "HEAD"),
		.repeatable = !upload && is_idempotent(request),
		.websockets = hop->websockets,
	};
	if (unlikely(call->websockets) && !fault)
		fault = prepare_upgrade(call, request);
	weft_defer_init(&call->refusal, report_refusal);
	if (fault) {
		refuse(call, -EINVAL, fault);
		return call;
	}
	wire = set_origin(&call->origin, call->bytes, host, hop);
	call->wire = (struct weft_str){ wire, put_request(wire, call, request) - wire };
	weft_call_dispatch(call, hop->fresh);
	return call;
}

void weft_http_call_cancel(struct weft_http_call *call)
{
	expect_thread(call->client->thread);
	if (call->connection)
		weft_connection_close(call->connection);
	weft_defer_cancel(&call->refusal);
	weft_call_free(call);
}
