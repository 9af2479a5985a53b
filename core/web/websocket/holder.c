/* WebSockets whose ends the host holds, and the attachments that last as long as those do. */
#include <stdlib.h>

#include "web/messaging/clone.h"
#include "web/websocket/socket.h"

#define MAX_ATTACHMENT (16 * KIB)

/* Attachments. The object has one copy, on its ledger, and a holder has another. */

static int set_own_attachment(JSContext *ctx, struct web_socket *socket, struct weft_str bytes)
{
	char *copy = weft_ledger_alloc(socket->ledger, bytes.len);

	if (!copy) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	weft_ledger_free(socket->ledger, (void *)socket->attachment.data);
	socket->attachment = (struct weft_str){ memcpy(copy, bytes.data, bytes.len), bytes.len };
	return 0;
}

/* Return: false without memory. */
static bool set_held_attachment(struct web_socket_holder *holder, struct weft_str bytes)
{
	char *copy = bytes.len ? realloc((void *)holder->attachment.data, bytes.len) : NULL;

	if (copy)
		holder->attachment =
			(struct weft_str){ memcpy(copy, bytes.data, bytes.len), bytes.len };
	weft_ws_keeps(holder->end, holder->size + holder->attachment.len);
	return copy || !bytes.len;
}

static int attach(JSContext *ctx, struct web_socket *socket, struct weft_str bytes)
{
	if (bytes.len > MAX_ATTACHMENT) {
		JS_ThrowPlainError(ctx,
				   "A WebSocket 'attachment' cannot be larger than %zu bytes. "
				   "'attachment' was %zu bytes.",
				   MAX_ATTACHMENT, bytes.len);
		return -1;
	}
	if (socket->state == WEB_SOCKET_HELD && bytes.len > socket->attachment.len &&
	    weft_ws_account_is_full(web_socket_account(ctx))) {
		JS_ThrowPlainError(ctx, WEB_SOCKET_HOLDERS_FULL);
		return -1;
	}
	if (set_own_attachment(ctx, socket, bytes))
		return -1;
	if (socket->state != WEB_SOCKET_HELD || set_held_attachment(socket->holder, bytes))
		return 0;
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

JSValue web_socket_serialize(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_socket *socket = js_this(ctx, self, &web_socket_class);
	struct web_clone *clone = socket ? web_serialize(ctx, argv[0], JS_UNDEFINED) : NULL;
	int err = clone ? attach(ctx, socket, web_clone_bytes(clone)) : -1;

	web_clone_free(clone);
	return err ? JS_EXCEPTION : JS_UNDEFINED;
}

JSValue web_socket_deserialize(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_socket *socket = js_this(ctx, self, &web_socket_class);

	if (!socket)
		return JS_EXCEPTION;
	return socket->attachment.len ? web_clone_decode(ctx, socket->attachment) : JS_NULL;
}

/* The tie between an object and its holder, which either may end. */

static void untie(struct web_socket *socket)
{
	if (socket->holder)
		socket->holder->object = NULL;
	socket->holder = NULL;
	socket->state = WEB_SOCKET_OVER;
}

static void tie_stop(struct js_op *op)
{
	struct web_socket *socket = ((struct web_socket_op *)op)->socket;

	socket->op = NULL;
	untie(socket);
}

static const struct js_op_type tie_type = {
	.size = sizeof(struct web_socket_op),
	.source = WEFT_SOURCE_NETWORK,
	.lasting = true,
	.run = js_op_end,
	.stop = tie_stop,
	.drop = web_socket_op_drop,
};

static void tie(struct web_socket_op *op, struct web_socket_holder *holder)
{
	weft_op_hold(&op->op.base, false);
	op->socket->state = WEB_SOCKET_HELD;
	op->socket->holder = holder;
	holder->object = op->socket;
}

void web_socket_holder_forget(struct web_socket_holder *holder)
{
	struct web_socket *socket = holder->object;

	if (!socket)
		return;
	socket->closed_out |= weft_ws_progress(holder->end) & WEFT_WS_SENT_CLOSE;
	untie(socket);
	js_op_wake(&socket->op->op);
}

void web_socket_holder_release(struct web_socket_holder *holder, enum weft_ws_code code,
			       const char *reason)
{
	web_socket_holder_forget(holder);
	free((void *)holder->attachment.data);
	weft_ws_release(holder->end, code, reason);
	*holder = (struct web_socket_holder){ 0 };
}

int web_socket_give_to_holder(JSContext *ctx, JSValueConst object, struct web_socket_holder *holder,
			      void (*readable)(void *user), void *user)
{
	struct web_socket *socket = js_this(ctx, object, &web_socket_class);
	struct weft_ws_account *account;
	struct web_socket_op *op;

	if (!socket || web_socket_check_loose(ctx, socket, "acceptWebSocket()") ||
	    !(account = web_socket_account(ctx)) ||
	    !(op = web_socket_op_new(ctx, &tie_type, object)))
		return -1;
	holder->end = weft_ws_hold(web_socket_take_loose(socket, WEB_SOCKET_OVER), account,
				   readable, user);
	if (holder->end && set_held_attachment(holder, socket->attachment)) {
		tie(op, holder);
		return 0;
	}
	if (holder->end)
		web_socket_holder_release(holder, WEFT_WS_INTERNAL_ERROR, "Out of memory");
	js_op_end(&op->op);
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

JSValue web_socket_of_holder(JSContext *ctx, struct web_socket_holder *holder)
{
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct web_socket *socket;
	struct web_socket_op *op;

	if (holder->object)
		return JS_DupValue(ctx, holder->object->op->object);
	object = web_socket_new(ctx, JS_UNDEFINED, &socket);
	if (JS_IsException(object) ||
	    (holder->attachment.len && set_own_attachment(ctx, socket, holder->attachment)) ||
	    !(op = web_socket_op_new(ctx, &tie_type, object)))
		return JS_EXCEPTION;
	tie(op, holder);
	return js_take(&object);
}

struct web_socket_holder *web_socket_holder_of(JSValueConst value)
{
	struct web_socket *socket = js_unwrap(value, &web_socket_class);

	return socket ? socket->holder : NULL;
}
