/* From a held WebSocket's oldest message to a call of its object's handler. */
#include "js/module.h"
#include "web/websocket/websocket.h"
#include "workers/function_internal.h"
#include "workers/objects/held_sockets.h"
#include "workers/objects/object.h"

JS_CLASS(socket_delivery_class) = { .name = "SocketDelivery",
				    .size = sizeof(struct socket_input *) };

static JSValue lend_input(JSContext *ctx, void *input)
{
	struct socket_input **lent;
	JSValue delivery = js_new(ctx, &socket_delivery_class, JS_UNDEFINED, &lent);

	if (!JS_IsException(delivery))
		*lent = input;
	return delivery;
}

static void recall_input(JSContext *ctx, JSValue delivery)
{
	struct socket_input **lent = js_unwrap(delivery, &socket_delivery_class);

	if (lent)
		*lent = NULL;
	JS_FreeValue(ctx, delivery);
}

/* The event holds the socket, and is not released while a task of its agent runs. */
static JSValue take_message(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue object = JS_UNDEFINED, content = JS_UNDEFINED;
	struct socket_input **lent = js_unwrap(argv[0], &socket_delivery_class);
	struct socket_input *input = lent ? *lent : NULL;
	struct held_socket *socket = input ? input->socket : NULL;
	struct weft_ws_message message;

	if (!socket || socket->left || input->begun)
		return JS_UNDEFINED;
	message = *weft_ws_peek(socket->holder.end);
	object = web_socket_of_holder(ctx, &socket->holder);
	content = JS_IsException(object) ? JS_EXCEPTION : web_socket_data(ctx, &message);
	if (JS_IsException(content))
		return JS_EXCEPTION;
	input->begun = true;
	socket->set->ops->begun(socket);
	return JS_Call(ctx, argv[1], JS_UNDEFINED, 6,
		       (JSValueConst[]){ argv[2], object, JS_NewInt32(ctx, message.type), content,
					 JS_NewInt32(ctx, message.code),
					 JS_NewUint32(ctx, socket->set->timeout) });
}

static const JSCFunctionListEntry functions[] = { JS_METHOD("takeMessage", 3, take_message) };

JS_MODULE("native:socket-events", JS_EXPORTS(functions));

static JSValue run(struct call *call, JSValueConst entrypoint)
{
	return object_run(call, OBJECTS_MODULE("socket_events"), "deliver");
}

/* It is in no registry, as no default export has its handlers. Its caller never leaves. */
const struct trigger socket_trigger = {
	.run = run,
	.argument = lend_input,
	.detach = recall_input,
	.answer = trigger_answer_nothing,
};
