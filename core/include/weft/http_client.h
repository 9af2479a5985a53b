/*
 * An HTTP/1.1 client with a pool of keep-alive connections. A call is one request and its
 * response: redirects and content codings are for the caller.
 *
 * A client and its calls belong to the thread of its &struct weft_io. Callbacks come from the
 * event loop, never from inside a function here, and may start or cancel calls.
 */
#ifndef WEFT_HTTP_CLIENT_H
#define WEFT_HTTP_CLIENT_H

#include <weft/http.h>
#include <weft/policy.h>

/**
 * struct weft_http_client_options - a zero takes the default
 * @connect_timeout: for DNS, TCP and TLS together; 10 s
 * @idle_timeout:    how long the pool keeps an unused connection; 30 s
 * @max_idle:        how many it keeps, over all origins; 1024
 * @dns_servers:     as for weft_dns_create()
 * @background_files: leave the resolver's files and the folders of authorities to background
 *                   threads. The client must be on the &struct weft_io of a runtime's thread.
 */
struct weft_http_client_options {
	uint64_t connect_timeout, idle_timeout;
	size_t max_idle;
	const char *dns_servers;
	bool background_files;
};

struct weft_dns;
struct weft_http_client;
struct weft_http_call;
struct weft_http_connection;

/** weft_http_client_create() - cheap, and touches no file; @options may be NULL */
struct weft_http_client *weft_http_client_create(struct weft_io *io,
						 const struct weft_http_client_options *options);

/** weft_http_client_dns() - its resolver, which others on its thread may share while it lasts */
struct weft_dns *weft_http_client_dns(struct weft_http_client *client);

/**
 * weft_http_client_destroy() - close every connection, and fail the bodies that are under way
 *
 * Context: not one of the client's callbacks. No call may be waiting for its callback.
 */
void weft_http_client_destroy(struct weft_http_client *client);

/*
 * Keeps one connection for one user between its calls, outside the pool and its limits. It starts
 * as all zeroes, and must stay in place until the client is destroyed.
 */
struct weft_http_line {
	struct weft_http_connection *idle;
};

/**
 * struct weft_http_hop - where a request goes
 * @host:   a name, or an IP address; IPv6 with or without brackets
 * @policy: NULL for none; it must last as long as the call. Pooled connections obey it too.
 * @ledger: optional; pays for the copy of the request and for the response's pipe. Cancel the
 *          call before the ledger's blocks go: a resource's release() is early enough.
 * @line:   optional; used in place of the pool
 * @fresh:  open a new connection, even if one is idle
 * @websockets: optional; ask for a WebSocket, whose end is on this account if the answer is a 101
 */
struct weft_http_hop {
	bool https;
	struct weft_str host;
	uint16_t port;
	const struct weft_policy *policy;
	struct weft_ledger *ledger;
	struct weft_http_line *line;
	bool fresh;
	struct weft_ws_account *websockets;
};

/**
 * struct weft_http_call_ops - exactly one of these is called, and the call is gone by then
 * @responded: the final response (1xx are skipped, but for a 101 that was asked for), valid only during the callback. The body is
 *             bytes if it came whole with the head. If not it is a pipe, which the callback now
 *             owns; closing that early drops the connection.
 * @failed:    @message names the address and the cause. Among the values of @error:
 *             -EACCES (policy), -ENOENT (no such host), -ECONNREFUSED, -ETIMEDOUT (connecting),
 *             -EKEYREJECTED (certificate), -EPROTO (TLS), -EBADMSG (malformed response),
 *             -ECONNRESET (closed early), -EINVAL (a request that HTTP cannot carry)
 */
struct weft_http_call_ops {
	void (*responded)(void *user, const struct weft_http_response *response);
	void (*failed)(void *user, int error, const char *message);
};

/**
 * weft_http_call_start() - send a request
 * @request: copied. Its pipe, if any, passes to the client even on failure. A Host header is
 *           added unless there is one. An idempotent request without a pipe is sent again if a
 *           pooled connection ends before any byte of the response.
 *
 * Return: the call, or NULL if there is no memory.
 */
struct weft_http_call *weft_http_call_start(struct weft_http_client *client,
					    const struct weft_http_hop *hop,
					    const struct weft_http_request *request,
					    const struct weft_http_call_ops *ops, void *user);

/** weft_http_call_cancel() - end a call that has had no callback; none comes. Any stack. */
void weft_http_call_cancel(struct weft_http_call *call);

#endif
