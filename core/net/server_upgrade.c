/*
 * Answering with a WebSocket.
 *
 * The 101 is always a draft first. Once it is queued, the connection leaves its server as for a
 * hand-over, but what is left of it goes to the home of the WebSocket's end.
 */
#include <errno.h>
#include <stdlib.h>

#include "net/fields.h"
#include "net/server.h"
#include "net/websocket.h"

static int draft_refusal(struct exchange *exchange, int status, struct weft_str cause)
{
	const struct weft_http_header headers[] = {
		{ WEFT_STR("Content-Type"), WEFT_STR("text/plain") },
		{ WEFT_STR("Sec-WebSocket-Version"), WEFT_STR("13") },
	};
	struct weft_http_response response = {
		.status = status,
		.content = { .headers = headers,
			     .header_count = ARRAY_SIZE(headers),
			     .bytes = cause },
	};

	return weft_exchange_draft(&exchange->public, &response);
}

static int draft_consent(struct weft_buf *wire, const struct weft_http_content *content,
			 const char *key)
{
	struct weft_connection_options options;
	char accept[WS_ACCEPT_LEN + 1];

	if (!weft_ws_make_accept(key, accept))
		return -ENOMEM;
	weft_buf_printf(wire,
			VERSION "101 Switching Protocols\r\nConnection: Upgrade\r\n"
				"Upgrade: websocket\r\nSec-WebSocket-Accept: %s\r\n",
			accept);
	weft_connection_options_read(&options, content->headers, content->header_count);
	for (size_t i = 0; i < content->header_count; i++) {
		const struct weft_http_header *header = &content->headers[i];

		if (weft_is_hop_by_hop(header->name) || weft_is_named(header, "content-length") ||
		    weft_connection_names(&options, header->name) || weft_ws_is_own_header(header))
			continue;
		weft_buf_add_str(wire, header->name);
		weft_buf_puts(wire, ": ");
		weft_buf_add_str(wire, header->value);
		weft_buf_puts(wire, "\r\n");
	}
	weft_buf_puts(wire, "\r\n");
	if (!wire->failed)
		return 0;
	weft_buf_free(wire);
	return -ENOMEM;
}

int weft_server_draft_upgrade(struct exchange *exchange, const struct weft_http_response *response)
{
	struct weft_str text = WEFT_STR("A WebSocket handshake needs HTTP/1.1, and has no body\n");
	int result = exchange->head.minor && !exchange->head.length ?
			     weft_ws_check_request(&exchange->public.request, &text) :
			     400;

	if (result)
		result = draft_refusal(exchange, result, text);
	else if (!(result = draft_consent(&exchange->draft.wire, &response->content, text.data)))
		exchange->draft.websocket = response->websocket;
	if (!exchange->draft.websocket)
		weft_ws_release(response->websocket, WEFT_WS_PROTOCOL_ERROR,
				"The handshake failed");
	return result;
}

void weft_server_drop_upgrade(struct exchange *exchange)
{
	weft_ws_drop(exchange->draft.websocket);
	exchange->draft.websocket = NULL;
	exchange->draft.wire.len = 0;
}

int weft_server_send_upgrade(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	struct weft_str head = weft_buf_str(&exchange->draft.wire);
	struct exchange_state *state = &exchange->state;

	if (state->reply != REPLY_NONE || !connection || connection->error) {
		weft_server_drop_upgrade(exchange);
		return state->reply != REPLY_NONE ? -EINVAL : -EPIPE;
	}
	if (state->prefix_sent)
		weft_advance(&head, strlen(VERSION));
	weft_buf_add_str(weft_transport_output(&connection->transport), head);
	connection->websocket = exchange->draft.websocket;
	exchange->draft.websocket = NULL;
	exchange->draft.wire.len = 0;
	state->reply = REPLY_QUEUED;
	state->keep_alive = state->hands_over = true;
	weft_server_user_acted(connection);
	return 0;
}

void weft_server_become_websocket(struct connection *connection)
{
	struct weft_buf *input = &connection->backlog;

	if (connection->parsed) {
		input->len -= connection->parsed;
		memmove(input->data, input->data + connection->parsed, input->len);
	}
	weft_ws_serve(&connection->transport, input, connection->eof, connection->websocket);
	free(connection);
}
