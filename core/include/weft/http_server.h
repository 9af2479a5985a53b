/*
 * An HTTP/1.1 server: the connections of one thread.
 *
 * The user accepts connections and hands them over by descriptor. A connection has one exchange at
 * a time, so pipelined requests are handed over and answered in order.
 *
 * Everything here belongs to the thread of the server's &struct weft_io, and may be called from any
 * of its stacks. Callbacks come from that thread's poll, never from inside one of these calls. The
 * exceptions are weft_exchange_draft() and a detached connection, which any one thread may use.
 */
#ifndef WEFT_HTTP_SERVER_H
#define WEFT_HTTP_SERVER_H

#include <weft/http.h>
#include <weft/policy.h>

struct weft_server_connection;
struct weft_http_server;
struct weft_tls_context;

/**
 * struct weft_exchange - one request and its response; valid until weft_exchange_release()
 * @request: its body is @request.content.bytes if all of it came with the head. Otherwise it is
 *           @request.content.pipe, which the user must close. A client that expects 100-continue
 *           is sent it unless the user answers with bytes, or closes the pipe, in the same turn.
 *           Headers that its Connection header names, beyond the standard ones, have been removed.
 * @host:    the authority of an absolute target, or else the Host header. It holds only characters
 *           that a host and port may have, and is empty only in HTTP/1.0.
 * @route:   the value of the last &weft_http_server_options.route_header that it came with, or empty
 * @secure:  the client used TLS: to reach this server, or a trusted proxy that says so
 * @connection: &weft_http_server_options.connection_size bytes for the user, which stay with the
 *           connection. The pointer is valid only during request().
 * @user:    &weft_http_server_options.user_size bytes for the user, not cleared
 */
struct weft_exchange {
	struct weft_http_request request;
	struct weft_str host, route;
	bool secure;
	void *connection;
	_Alignas(16) char user[];
};

/* The exchange whose @user is at @storage. */
#define weft_exchange_of(storage) weft_container_of(storage, struct weft_exchange, user)

/**
 * struct weft_http_server_ops - what a server tells its user
 * @request: a request's head has arrived. The user answers now or later, and releases it.
 * @done:    optional; called once for each exchange that has not been released by then. @error is 0
 *           when the kernel has taken the whole response. It is a negative errno when the client
 *           has left, stalled or sent a bad body, or the response's pipe has failed.
 * @drained: optional; after weft_http_server_drain(), the last connection has closed
 * @detached: needed only for weft_exchange_hand_over(). The server has let go of @connection, which
 *           the user must attach to a server or close.
 */
struct weft_http_server_ops {
	void (*request)(void *user, struct weft_exchange *exchange);
	void (*done)(void *user, struct weft_exchange *exchange, int error);
	void (*drained)(void *user);
	void (*detached)(void *user, struct weft_server_connection *connection, void *destination);
};

/**
 * struct weft_http_server_options - times are in nanoseconds, and 0 takes the default
 * @user_size:      room in each exchange for the user
 * @header_timeout: from the connection's start, or a later request's first byte, to the end of
 *                  its head (10 s)
 * @idle_timeout:   between requests (75 s)
 * @stall_timeout:  for a client that neither sends the body it owes nor takes the response (60 s)
 * @tls:            a server context that outlives the server, or NULL for plain HTTP
 * @client_header:  optional; each request is given a header of this name that holds its client's IP
 *                  address, in place of any that it came with
 * @route_header:   optional, with @client_header; a header of this name is taken out of each request,
 *                  and given as &weft_exchange.route
 * @proxies:        with @client_header, the @proxy_count ranges of peers whose X-Forwarded-For and
 *                  X-Forwarded-Proto are believed. The array and the names outlive the server.
 * @connection_size: room in each connection for the user, aligned to 16 and zeroed at first
 */
struct weft_http_server_options {
	size_t user_size;
	uint64_t header_timeout, idle_timeout, stall_timeout;
	struct weft_tls_context *tls;
	struct weft_str client_header, route_header;
	const struct weft_cidr *proxies;
	size_t proxy_count;
	size_t connection_size;
};

/** weft_http_server_create() - @options is copied, @ops is not; NULL without memory */
struct weft_http_server *weft_http_server_create(struct weft_io *io,
						 const struct weft_http_server_options *options,
						 const struct weft_http_server_ops *ops,
						 void *user);

/** weft_http_server_destroy() - cut every connection. Each exchange must have been released. */
void weft_http_server_destroy(struct weft_http_server *server);

/**
 * weft_http_server_adopt() - serve the connected socket @fd
 *
 * Return: 0, or a negative errno, in which case @fd has been closed.
 */
int weft_http_server_adopt(struct weft_http_server *server, int fd);

/** weft_http_server_adopt_with() - the same, with the connection's storage copied from @user */
int weft_http_server_adopt_with(struct weft_http_server *server, int fd, const void *user);

/**
 * weft_http_server_attach() - serve a connection that a server with equal options has detached
 *
 * Input that it has brought along is parsed in the next poll.
 *
 * Return: 0, or a negative errno, in which case @connection has been closed and freed.
 */
int weft_http_server_attach(struct weft_http_server *server,
			    struct weft_server_connection *connection);

/** weft_server_connection_user() - the user's storage in a detached connection */
void *weft_server_connection_user(struct weft_server_connection *connection);

/** weft_server_connection_close() - free a detached connection; it is reset if output is unsent */
void weft_server_connection_close(struct weft_server_connection *connection);

/** weft_http_server_connections() - how many are open */
size_t weft_http_server_connections(const struct weft_http_server *server);

/** weft_http_server_drain() - close idle connections, and each other after its response */
void weft_http_server_drain(struct weft_http_server *server);

/**
 * weft_exchange_respond() - answer, once
 * @response: copied; its pipe is taken whatever the result. The caller has checked that the reason
 *            and headers hold no CR, LF or NUL. The server adds Date if it is missing. A
 *            Content-Length among the headers is kept only in an empty answer to HEAD, or a 304.
 *            Without one, such an answer states no length. Its WebSocket is taken as its pipe is:
 *            once the exchange is over, the connection leaves the server and goes to that. If the
 *            request is no valid handshake, a 400 or a 426 is sent in place of the 101.
 *
 * Return: 0; -EPIPE if the client has left; -ENOMEM, which cuts the connection; or -EINVAL if
 * the status is not from 200 to 999 and there is no WebSocket, after which another answer may be given.
 */
int weft_exchange_respond(struct weft_exchange *exchange,
			  const struct weft_http_response *response);

/**
 * weft_exchange_draft() - write an answer in wire form, in place of any earlier draft
 * @response: as for weft_exchange_respond(), but its pipe is only compared with NULL
 *
 * Context: any one thread, while the user holds @exchange. The user orders this call after
 * request(), and before weft_exchange_send_draft() or the release, as by sending a message.
 *
 * Return: 0; or -ENOMEM or -EINVAL, after which there is no draft and another may be made.
 */
int weft_exchange_draft(struct weft_exchange *exchange, const struct weft_http_response *response);

/**
 * weft_exchange_send_draft() - answer with the draft, just as weft_exchange_respond() would have
 * @pipe: the streamed body, or NULL; it is taken whatever the result
 *
 * The body is copied only if earlier output is still waiting.
 *
 * Return: as weft_exchange_respond(). -EINVAL also if there is no draft, or it lacks its @pipe.
 */
int weft_exchange_send_draft(struct weft_exchange *exchange, struct weft_pipe *pipe);

/**
 * weft_exchange_hand_over() - give up the connection when this exchange is over
 * @destination: is passed to detached(); the last call counts
 *
 * This server starts no further request on the connection. Nothing comes of it if the connection
 * closes, if the server drains before detached(), or if the exchange is over already, as it may be
 * once done() has returned or, on a server without done(), once it has been answered.
 */
void weft_exchange_hand_over(struct weft_exchange *exchange, void *destination);

/**
 * weft_exchange_release() - let go of @exchange, its strings and its user storage
 *
 * A response that was given is still sent in full. Without one, the connection is cut.
 */
void weft_exchange_release(struct weft_exchange *exchange);

/** weft_exchange_abort() - cut the connection, even in mid-response; the user still releases */
void weft_exchange_abort(struct weft_exchange *exchange);

/** weft_exchange_peer() - the client's address; 0, or a negative errno once it has left */
int weft_exchange_peer(struct weft_exchange *exchange, union weft_addr *addr);

/** weft_http_reason() - the usual reason phrase of @status, or "" */
struct weft_str weft_http_reason(int status);

#endif
