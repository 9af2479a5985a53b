/*
 * The HTTP client's insides. A connection is dialled (dial.c), carries one exchange after
 * another (client_exchange.c) and rests between them (client_pool.c). A call (client_call.c) holds
 * the request until its response's head arrives.
 */
#ifndef WEFT_NET_CLIENT_H
#define WEFT_NET_CLIENT_H

#include <weft/http_client.h>

#include "lib/compiler.h"
#include "net/dial.h"
#include "net/response_parser.h"
#include "net/websocket.h"

#define POOL_BUCKETS 256

/* @host has no brackets, and is followed by a NUL. */
struct origin {
	struct weft_str host;
	uint32_t hash;
	uint16_t port;
	bool https;
};

/**
 * struct weft_http_client
 * @idle:       pooled connections, the longest unused first
 * @buckets:    the same by origin, the most recently used first
 * @delivering: the connection whose head a callback is reading; a close leaves it to be freed
 */
struct weft_http_client {
	struct weft_io *io;
	struct weft_thread *thread; /* its creator, or NULL outside a runtime */
	struct weft_http_client_options options;
	struct weft_dns *dns;
	struct weft_list connections, idle;
	size_t idle_count;
	struct weft_timer reaper;
	struct weft_http_connection *delivering;
	struct weft_list buckets[POOL_BUCKETS];
};

/**
 * struct weft_http_call
 * @wire:    the request's head, and its body unless that is @upload
 * @refusal: reports @error and @cause, found when no callback could be made
 * @key:     its Sec-WebSocket-Key, if it has @websockets
 */
struct weft_http_call {
	struct weft_http_client *client;
	struct weft_http_connection *connection;
	const struct weft_http_call_ops *ops;
	void *user;
	const struct weft_policy *policy;
	struct weft_ledger *ledger;
	struct weft_http_line *line;
	struct origin origin;
	struct weft_str wire;
	struct weft_pipe *upload;
	bool bodiless, repeatable, closes;
	struct weft_defer refusal;
	int error;
	const char *cause;
	struct weft_ws_account *websockets;
	char key[WS_KEY_LEN + 1];
	char bytes[];
};

/**
 * struct weft_http_connection - idle when it has neither @call nor @download
 * @addr:        the peer, once there is one
 * @dial:        until it is connected
 * @upload_left: of a body of known length; WEFT_LENGTH_UNKNOWN for a chunked one
 * @reused:      it has carried an exchange before this one
 * @answered:    some of this exchange's response has come
 * @closes:      it must not carry another exchange
 * @idle_limit:  how long it may rest and still be used
 */
struct weft_http_connection {
	struct weft_http_client *client;
	struct weft_transport transport;
	struct weft_http_call *call;
	struct weft_pipe *upload, *download;
	int64_t upload_left;
	struct weft_http_line *line;
	struct weft_dial *dial;
	bool reused, answered, closes, paused;
	uint64_t idle_since, idle_limit;
	struct weft_list in_client, in_idle, in_bucket;
	union weft_addr addr;
	struct origin origin;
	struct weft_response_parser parser;
	struct weft_head head;
	char host[];
};

/* client_call.c */
void weft_call_free(struct weft_http_call *call);
/** weft_call_dispatch() - give @call a connection, a new one if @fresh; or have it fail later */
void weft_call_dispatch(struct weft_http_call *call, bool fresh);
/** weft_call_fail() - free @call and tell its user; @addr is optional */
void weft_call_fail(struct weft_http_call *call, const union weft_addr *addr, int error,
		    const char *cause);

/* client_pool.c */
struct weft_http_connection *weft_connection_create(struct weft_http_call *call);
int weft_connection_dial(struct weft_http_connection *connection);
/** weft_connection_close() - part from its call, cancel its upload, and free it */
void weft_connection_close(struct weft_http_connection *connection);
void weft_connection_free(struct weft_http_connection *connection);
struct weft_http_connection *weft_pool_take(const struct weft_http_call *call);
void weft_pool_put(struct weft_http_connection *connection);

/* client_exchange.c */
extern const struct weft_socket_ops weft_exchange_ops;
void weft_exchange_begin(struct weft_http_connection *connection);
/** weft_exchange_fail() - close, and tell whoever waits for the head or for the body */
void weft_exchange_fail(struct weft_http_connection *connection, int error, const char *cause);

#endif
