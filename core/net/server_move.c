/*
 * Moving a connection to another thread's server, between two requests.
 *
 * The connection travels whole: its socket with any unsent output, its TLS session, its unparsed
 * input and its deadline. Until its socket is detached, it only gathers input, in PHASE_LEAVE.
 */
#include "net/server.h"

static struct connection *connection_of(struct weft_server_connection *public)
{
	return container_of(public, struct connection, public);
}

void weft_exchange_hand_over(struct weft_exchange *public, void *destination)
{
	struct exchange *exchange = exchange_of(public);

	expect_owner(exchange->server->io);
	if (!exchange->connection || !exchange->server->ops->detached)
		return;
	exchange->state.hands_over = true;
	exchange->connection->public.destination = destination;
}

void weft_server_leave(struct connection *connection)
{
	connection->phase = PHASE_LEAVE;
	weft_transport_detach(&connection->transport);
}

void weft_server_detached(void *user)
{
	struct connection *connection = user;
	struct weft_http_server *server = connection->server;
	struct weft_server_connection *public = &connection->public;

	weft_server_remove(connection);
	if (connection->websocket) {
		weft_server_become_websocket(connection);
		return;
	}
	/* A drain that began meanwhile keeps the connection, and ends it as it does the others. */
	if (server->draining)
		weft_http_server_attach(server, public);
	else
		server->ops->detached(server->user, public, public->destination);
}

int weft_http_server_attach(struct weft_http_server *server, struct weft_server_connection *public)
{
	struct connection *connection = connection_of(public);
	int error = weft_transport_attach(&connection->transport, server->io);

	if (error) {
		weft_server_cut(connection, error);
		return error;
	}
	weft_server_add(server, connection);
	connection->phase = PHASE_HEAD;
	if (connection->wait != WAIT_USER)
		weft_timer_start(server->io, &connection->timer, connection->deadline);
	weft_server_step_later(connection);
	return 0;
}

void weft_server_connection_close(struct weft_server_connection *public)
{
	weft_server_cut(connection_of(public), 0);
}

void *weft_server_connection_user(struct weft_server_connection *public)
{
	return public->user;
}
