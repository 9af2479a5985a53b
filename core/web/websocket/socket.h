/* What the parts of the WebSocket class share. */
#ifndef WEFT_WEB_WEBSOCKET_SOCKET_H
#define WEFT_WEB_WEBSOCKET_SOCKET_H

#include "js/op.h"
#include "web/events/event.h"
#include "web/websocket/websocket.h"

enum web_socket_state {
	WEB_SOCKET_CONNECTING,
	WEB_SOCKET_LOOSE,
	WEB_SOCKET_ACCEPTED,
	WEB_SOCKET_HELD,  /* by the host, in @holder */
	WEB_SOCKET_GIVEN, /* its end has gone into a response */
	WEB_SOCKET_OVER,
};

/* It keeps an accepted or a held socket's object alive. @is_durable: a Durable Object accepted it. */
struct web_socket_op {
	struct js_op op;
	struct web_socket *socket;
	JSValue object;
	bool is_durable;
};

/**
 * struct web_socket - the data of a WebSocket
 * @end:        while it is loose or accepted; @resource releases a loose one after a kill
 * @twin:       the other of its pair, while both exist
 * @cancel:     while it connects, a function that stops that
 * @attachment: a structured clone, in a block of @ledger
 * @gated:      how many of its messages wait for an output gate
 * @serves:     its twin has been the answer to a request
 * @closed_out: it has been closed from this side, and @closed_in from the other
 * @half_open:  a close is left for the script to answer
 */
struct web_socket {
	struct web_target target;
	enum web_socket_state state;
	unsigned int gated;
	struct weft_ws *end;
	struct web_socket_holder *holder;
	struct web_socket_op *op;
	struct web_socket *twin;
	struct weft_ledger *ledger;
	struct weft_resource resource;
	struct weft_str attachment;
	JSValue url, protocol, cancel;
	bool serves, closed_out, closed_in, half_open, wants_blobs;
};

/** web_socket_held_end() - the end through which it sends, or NULL if it cannot */
static inline struct weft_ws *web_socket_held_end(const struct web_socket *socket)
{
	if (likely(socket->state == WEB_SOCKET_ACCEPTED))
		return socket->end;
	return socket->state == WEB_SOCKET_HELD ? socket->holder->end : NULL;
}

/* socket.c */

bool web_socket_has_rule(JSContext *ctx, enum web_socket_rule rule);

/** web_socket_new() - a WebSocket that is over, until its state is changed; *@socket is its data */
JSValue web_socket_new(JSContext *ctx, JSValueConst new_target, struct web_socket **socket);

/** web_socket_set_loose() - give @socket a loose end. It calls no engine. */
void web_socket_set_loose(struct web_socket *socket, struct weft_ws *end);

/** web_socket_take_loose() - take that back, and leave it in @state. It calls no engine. */
struct weft_ws *web_socket_take_loose(struct web_socket *socket, enum web_socket_state state);

/** web_socket_check_loose() - a TypeError unless it is loose; @action completes "Can't ..." */
int web_socket_check_loose(JSContext *ctx, const struct web_socket *socket, const char *action);

/* events.c */

/** web_socket_op_new() - an operation of @type that keeps @object; NULL if it threw */
struct web_socket_op *web_socket_op_new(JSContext *ctx, const struct js_op_type *type,
					JSValueConst object);
void web_socket_op_drop(struct js_op *op);

/** web_socket_accept() - begin to fire the events of a loose socket; 0, or -1 if it threw */
int web_socket_accept(JSContext *ctx, JSValueConst object);

/** web_socket_fail() - fire `error` with @error, and then `close`; @reason is consumed */
void web_socket_fail(JSContext *ctx, JSValueConst object, JSValueConst error, uint16_t code,
		     JSValue reason);

/* sending.c */

JSValue web_socket_send(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);
JSValue web_socket_close(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);

/** web_socket_send_close() - close it with @code and the string @reason; 0, or -1 if it threw */
int web_socket_send_close(JSContext *ctx, JSValueConst object, uint16_t code, JSValueConst reason);

/* holder.c */

JSValue web_socket_serialize(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);
JSValue web_socket_deserialize(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);

/* connect.c */

JSValue web_socket_construct(JSContext *ctx, JSValueConst new_target, int argc, JSValueConst *argv);

#endif
