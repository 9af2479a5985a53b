/*
 * The events of an accepted WebSocket.
 *
 * It is an operation of the activity that accepted it. Each message is a task of its own, and gives an
 * activity that lasts for its sockets the CPU limit anew.
 */
#include "web/fetch/header_list.h"
#include "web/files/files.h"
#include "web/websocket/socket.h"
#include "web/workerd.h"

JSValue web_socket_data(JSContext *ctx, const struct weft_ws_message *message)
{
	if (message->type != WEFT_WS_BINARY)
		return js_from_utf8(ctx, message->data);
	return JS_NewArrayBufferCopy(ctx, (const uint8_t *)message->data.data, message->data.len);
}

/*
 * The event's fields are @first, which is consumed and may be an exception, and then @fields.
 *
 * Return: false if there was an exception, which has been reported.
 */
static bool fire(JSContext *ctx, JSValueConst object, const struct js_class *class,
		 enum web_event_type type, JSValue first, const JSValue *fields, size_t count)
{
	struct web_event *data;
	JS_AUTO JSValue event =
		JS_IsException(first) ? first : web_event_new(ctx, class, type, 0, &data);

	if (JS_IsException(event)) {
		JS_FreeValue(ctx, first);
		js_report_exception(ctx);
		return false;
	}
	data->fields[0] = first;
	for (size_t i = 0; i < count; i++)
		data->fields[i + 1] = JS_DupValue(ctx, fields[i]);
	web_dispatch(ctx, object, event);
	return !(data->flags & WEB_EVENT_THREW);
}

static void fire_close(JSContext *ctx, JSValueConst object, uint16_t code, JSValue reason,
		       bool was_clean)
{
	JSValueConst rest[] = { JS_NewInt32(ctx, code), JS_NewBool(ctx, was_clean) };

	fire(ctx, object, &web_close_event_class, WEB_CLOSE, reason, rest, ARRAY_SIZE(rest));
}

void web_socket_fail(JSContext *ctx, JSValueConst object, JSValueConst error, uint16_t code,
		     JSValue reason)
{
	JSValueConst rest[] = { JS_UNDEFINED, JS_UNDEFINED, JS_UNDEFINED, error };

	fire(ctx, object, &web_error_event_class, WEB_ERROR, JS_ToString(ctx, error), rest,
	     ARRAY_SIZE(rest));
	fire_close(ctx, object, code, reason, false);
}

static void release(struct web_socket *socket, enum weft_ws_code code, const char *reason)
{
	if (socket->end)
		weft_ws_release(socket->end, code, reason);
	socket->end = NULL;
	socket->state = WEB_SOCKET_OVER;
}

/* @fate is static, so it outlasts the end. */
static void take_loss(struct web_socket_op *op, const struct weft_ws_message *fate)
{
	JSContext *ctx = op->op.ctx;
	JS_AUTO JSValue error = JS_UNDEFINED;
	bool as_workerd = web_like_workerd(ctx);

	js_op_end(&op->op);
	if (op->socket->closed_in)
		return;
	if (fate->code == WEFT_WS_ABNORMAL && as_workerd) {
		fire_close(ctx, op->object, fate->code, web_socket_data(ctx, fate), false);
		return;
	}
	error = JS_NewPlainError(ctx, "%s", fate->data.data);
	if (JS_IsException(error))
		js_report_exception(ctx);
	else if (as_workerd)
		web_socket_fail(ctx, op->object, error, fate->code, web_socket_data(ctx, fate));
	else
		web_socket_fail(ctx, op->object, error, WEFT_WS_ABNORMAL, JS_NewString(ctx, ""));
}

/* As on workerd, a function's socket does not go on past a message that it has failed to handle. */
static void take_data(struct web_socket_op *op, const struct weft_ws_message *message)
{
	static const struct weft_ws_message threw = {
		.data = WEB_LITERAL("A listener threw an exception"),
		.code = WEFT_WS_INTERNAL_ERROR,
	};
	struct web_socket *socket = op->socket;
	JSContext *ctx = op->op.ctx;
	JSValue data = message->type == WEFT_WS_BINARY && socket->wants_blobs ?
			       web_blob_new(ctx, message->data, WEFT_STR("")) :
			       web_socket_data(ctx, message);

	weft_ws_consume(socket->end);
	if (likely(fire(ctx, op->object, &web_message_event_class, WEB_MESSAGE, data, NULL, 0)) ||
	    !web_like_workerd(ctx) || op->op.ended)
		return;
	release(socket, threw.code, threw.data.data);
	take_loss(op, &threw);
}

static void take_close(struct web_socket_op *op, const struct weft_ws_message *message)
{
	struct web_socket *socket = op->socket;
	JSContext *ctx = op->op.ctx;
	JSValue reason = web_socket_data(ctx, message);
	uint16_t code = message->code;

	weft_ws_consume(socket->end);
	socket->closed_in = true;
	if (!socket->half_open && !socket->closed_out && !JS_IsException(reason) &&
	    web_socket_send_close(ctx, op->object, code, reason))
		js_report_exception(ctx);
	fire_close(ctx, op->object, code, reason, true);
}

static void socket_run(struct js_op *base)
{
	struct web_socket_op *op = (struct web_socket_op *)base;
	struct web_socket *socket = op->socket;
	const struct weft_ws_message *message = weft_ws_peek(socket->end);
	struct weft_activity *activity = base->base.activity;

	/* An object, or a request that serves a socket, has one activity for all its events. */
	if (likely(socket->serves) || op->is_durable || web_sockets_serve(activity))
		activity->limit_ns = max(activity->limit_ns,
					 activity->script_ns + weft_agent_self->task_limit_ns);
	if (likely(message && message->type <= WEFT_WS_BINARY))
		take_data(op, message);
	else if (message && message->type == WEFT_WS_CLOSE)
		take_close(op, message);
	else if (message)
		take_loss(op, message);
	if (unlikely(base->ended))
		return;
	if (unlikely(socket->closed_in) && socket->closed_out && !socket->gated)
		js_op_end(base);
	else if (weft_ws_is_readable(socket->end))
		js_op_wake(base);
}

static void socket_abandon(struct js_op *base)
{
	static const char reason[] = "The request that accepted this WebSocket has ended";
	struct web_socket_op *op = (struct web_socket_op *)base;

	release(op->socket, WEFT_WS_GOING_AWAY, reason);
	if (!op->socket->closed_in)
		fire_close(base->ctx, op->object, WEFT_WS_GOING_AWAY,
			   JS_NewString(base->ctx, reason), false);
}

static void socket_stop(struct js_op *base)
{
	struct web_socket *socket = ((struct web_socket_op *)base)->socket;
	const struct weft_agent *agent = &js_realm(base->ctx)->heap->agent->agent;

	if (socket->op != (struct web_socket_op *)base)
		return;
	socket->op = NULL;
	if (agent->dying && agent->end == WEFT_END_CPU)
		release(socket, WEFT_WS_INTERNAL_ERROR, "The function went over its CPU limit");
	else if (agent->dying && agent->end == WEFT_END_MEMORY)
		release(socket, WEFT_WS_INTERNAL_ERROR, "The function went over its memory limit");
	else if (((struct web_socket_op *)base)->is_durable)
		release(socket, WEFT_WS_RESTART, "The Durable Object has been reset");
	else
		release(socket, WEFT_WS_GOING_AWAY, "The script has ended");
}

void web_socket_op_drop(struct js_op *op)
{
	JS_FreeValue(op->ctx, ((struct web_socket_op *)op)->object);
}

static const struct js_op_type socket_type = {
	.size = sizeof(struct web_socket_op),
	.source = WEFT_SOURCE_NETWORK,
	.run = socket_run,
	.abandon = socket_abandon,
	.stop = socket_stop,
	.drop = web_socket_op_drop,
};

struct web_socket_op *web_socket_op_new(JSContext *ctx, const struct js_op_type *type,
					JSValueConst object)
{
	struct web_socket_op *op = js_op_new(ctx, type);

	if (!op)
		return NULL;
	op->object = JS_DupValue(ctx, object);
	op->socket = js_unwrap(object, &web_socket_class);
	op->socket->op = op;
	return op;
}

static void on_readable(void *op)
{
	js_op_wake(op);
}

int web_socket_accept(JSContext *ctx, JSValueConst object)
{
	struct weft_ws_account *account = web_socket_account(ctx);
	struct web_socket_op *op = account ? web_socket_op_new(ctx, &socket_type, object) : NULL;
	struct weft_activity *activity;
	struct web_socket *socket;

	if (!op)
		return -1;
	socket = op->socket;
	activity = op->op.base.activity;
	op->is_durable = activity->document;
	/* Its request has been answered, and is only waiting to see whether this would happen. */
	if (socket->serves && activity->watcher)
		weft_task_post(weft_agent_self, activity->watcher);
	socket->end = weft_ws_hold(web_socket_take_loose(socket, WEB_SOCKET_ACCEPTED), account,
				   on_readable, op);
	if (socket->end)
		return 0;
	js_op_end(&op->op);
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

/* For the host. */

static struct web_socket *socket_of(struct js_op *op)
{
	return op->type == &socket_type ? ((struct web_socket_op *)op)->socket : NULL;
}

bool web_sockets_serve(struct weft_activity *activity)
{
	struct js_op *op;

	weft_list_for_each(op, &activity->ops, base.link) {
		if (socket_of(op) && socket_of(op)->serves)
			return true;
	}
	return false;
}

void web_sockets_interrupt(struct weft_activity *activity, enum weft_ws_code code,
			   const char *reason)
{
	struct js_op *op;

	weft_list_for_each(op, &activity->ops, base.link) {
		if (socket_of(op) && socket_of(op)->state == WEB_SOCKET_ACCEPTED)
			weft_ws_interrupt(socket_of(op)->end, code, reason);
	}
}
