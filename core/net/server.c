/* The server object, and the life of an exchange as its user sees it. */
#include <errno.h>
#include <stdlib.h>

#include "net/server.h"

#define MAX_SPARE 256
/* The largest buffer that a spare exchange keeps. */
#define KEEP_BUFFER (4 * KIB)

static void report_drained(struct weft_defer *defer)
{
	struct weft_http_server *server = container_of(defer, struct weft_http_server, drained);

	if (!server->connection_count && server->ops->drained)
		server->ops->drained(server->user);
}

struct weft_http_server *weft_http_server_create(struct weft_io *io,
						 const struct weft_http_server_options *options,
						 const struct weft_http_server_ops *ops, void *user)
{
	struct weft_http_server *server = malloc(sizeof(*server));

	if (!server)
		return NULL;
	*server = (struct weft_http_server){
		.io = io, .ops = ops, .user = user, .options = *options
	};
	server->options.header_timeout = options->header_timeout ?: 10 * WEFT_SEC;
	server->options.idle_timeout = options->idle_timeout ?: 75 * WEFT_SEC;
	server->options.stall_timeout = options->stall_timeout ?: 60 * WEFT_SEC;
	weft_list_init(&server->connections);
	weft_defer_init(&server->drained, report_drained);
	return server;
}

static void free_exchange(struct exchange *exchange)
{
	weft_head_free(&exchange->head);
	weft_buf_free(&exchange->body);
	weft_buf_free(&exchange->draft.wire);
	free(exchange);
}

void weft_http_server_destroy(struct weft_http_server *server)
{
	struct connection *connection, *next;

	weft_list_for_each_safe(connection, next, &server->connections, link)
		weft_server_cut(connection, -ECANCELED);
	weft_defer_cancel(&server->drained);
	while (server->spare) {
		struct exchange *exchange = server->spare;

		server->spare = exchange->next_spare;
		free_exchange(exchange);
	}
	free(server);
}

size_t weft_http_server_connections(const struct weft_http_server *server)
{
	return server->connection_count;
}

void weft_http_server_drain(struct weft_http_server *server)
{
	struct connection *connection;

	expect_owner(server->io);
	server->draining = true;
	weft_list_for_each(connection, &server->connections, link)
		weft_server_step_later(connection);
	if (!server->connection_count)
		weft_defer(server->io, &server->drained);
}

void weft_server_add(struct weft_http_server *server, struct connection *connection)
{
	connection->server = server;
	weft_list_add_tail(&connection->link, &server->connections);
	server->connection_count++;
}

void weft_server_remove(struct connection *connection)
{
	struct weft_http_server *server = connection->server;

	weft_timer_stop(server->io, &connection->timer);
	weft_defer_cancel(&connection->step);
	weft_list_del(&connection->link);
	connection->server = NULL;
	if (!--server->connection_count && server->draining)
		weft_defer(server->io, &server->drained);
}

struct exchange *weft_server_new_exchange(struct connection *connection)
{
	struct weft_http_server *server = connection->server;
	struct exchange *exchange = server->spare;

	if (likely(exchange)) {
		server->spare = exchange->next_spare;
		server->spare_count--;
	} else {
		exchange = calloc(1, sizeof(*exchange) + server->options.user_size);
		if (!exchange)
			return NULL;
		exchange->server = server;
	}
	exchange->connection = connection;
	exchange->public.secure = server->options.tls;
	exchange->public.connection = connection->public.user;
	exchange->state = (struct exchange_state){};
	exchange->body.len = 0;
	exchange->draft.wire.len = 0;
	return exchange;
}

static bool worth_keeping(const struct weft_buf *buf)
{
	return buf->capacity <= KEEP_BUFFER && !buf->failed;
}

void weft_server_recycle(struct exchange *exchange)
{
	struct weft_http_server *server = exchange->server;

	if (unlikely(exchange->draft.websocket))
		weft_server_drop_upgrade(exchange);
	/* A sanitizer can only see a use after release if the block is really freed. */
	if (WEFT_SANITIZE || server->spare_count == MAX_SPARE ||
	    !worth_keeping(&exchange->head.text) || !worth_keeping(&exchange->head.fields) ||
	    !worth_keeping(&exchange->body)) {
		free_exchange(exchange);
		return;
	}
	if (!worth_keeping(&exchange->draft.wire))
		weft_buf_free(&exchange->draft.wire);
	exchange->next_spare = server->spare;
	server->spare = exchange;
	server->spare_count++;
}

void weft_exchange_release(struct weft_exchange *public)
{
	struct exchange *exchange = exchange_of(public);

	expect_owner(exchange->server->io);
	exchange->state.held = false;
	if (!exchange->connection)
		weft_server_recycle(exchange);
	else if (exchange->state.reply == REPLY_NONE)
		weft_server_cut_later(exchange->connection, -ECONNABORTED);
	else
		weft_server_user_acted(exchange->connection);
}

void weft_exchange_abort(struct weft_exchange *public)
{
	struct connection *connection = exchange_of(public)->connection;

	expect_owner(exchange_of(public)->server->io);
	if (connection)
		weft_server_cut_later(connection, -ECONNABORTED);
}

int weft_exchange_peer(struct weft_exchange *public, union weft_addr *addr)
{
	struct connection *connection = exchange_of(public)->connection;
	socklen_t len = sizeof(*addr);

	expect_owner(exchange_of(public)->server->io);
	if (!connection)
		return -ENOTCONN;
	return getpeername(weft_socket_fd(connection->transport.socket), &addr->any, &len) ?
		       -errno :
		       0;
}
