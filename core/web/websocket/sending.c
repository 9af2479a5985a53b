/* WebSocket's send() and close(), which may have to wait for a Durable Object's output gate. */
#include <stdlib.h>

#include "js/bulk.h"
#include "js/gate.h"
#include "web/files/files.h"
#include "web/websocket/socket.h"
#include "web/workerd.h"

/* What waits for a gate is an array of these. The code is undefined unless it is a close. */
enum {
	GATED_SOCKET,
	GATED_DATA,
	GATED_CODE,
	GATED_FIELDS
};

/* The copy may be set aside, and the socket be closed meanwhile. */
static int send_long(JSContext *ctx, struct web_socket *socket, enum weft_ws_type type,
		     struct weft_str bytes)
{
	struct js_native held = { 0 };
	char *room;
	struct weft_ws_message *message = weft_ws_message_new(type, bytes.len, &room);

	if (js_native_hold(ctx, &held, message, weft_free, 0))
		return -1;
	js_bulk_memcpy(room, bytes.data, bytes.len);
	if (web_socket_held_end(socket)) {
		weft_ledger_disown(&held.resource);
		weft_ws_send_message(web_socket_held_end(socket), message);
	} else {
		js_native_drop(&held);
	}
	return 0;
}

/* @data is a string, a Blob or a buffer source. */
static int send_now(JSContext *ctx, struct web_socket *socket, JSValueConst data)
{
	enum weft_ws_type type = JS_IsString(data) ? WEFT_WS_TEXT : WEFT_WS_BINARY;
	JS_AUTO_STR struct weft_str text = { 0 };
	struct weft_str bytes;

	if (type == WEFT_WS_TEXT) {
		bytes = text = js_to_usv_string(ctx, data);
		if (!text.data)
			return -1;
	} else if (!web_blob_get(data, &bytes, NULL) && js_to_bytes(ctx, data, &bytes)) {
		return -1;
	}
	if (unlikely(bytes.len > JS_BULK_PIECE))
		return send_long(ctx, socket, type, bytes);
	if (likely(web_socket_held_end(socket)))
		weft_ws_send(web_socket_held_end(socket), type, bytes);
	return 0;
}

static int close_now(JSContext *ctx, struct web_socket *socket, uint16_t code, JSValueConst reason)
{
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, reason);

	if (!text.data)
		return -1;
	if (web_socket_held_end(socket))
		weft_ws_close(web_socket_held_end(socket), code, text);
	/* If the other side has closed already, nothing else would end the operation. */
	if (socket->state == WEB_SOCKET_ACCEPTED)
		js_op_wake(&socket->op->op);
	return 0;
}

static void pass_gate(JSContext *ctx, JSValueConst result, bool failed, JSValueConst gated)
{
	JS_AUTO JSValue object = JS_GetPropertyUint32(ctx, gated, GATED_SOCKET);
	JS_AUTO JSValue data = JS_GetPropertyUint32(ctx, gated, GATED_DATA);
	JS_AUTO JSValue code = JS_GetPropertyUint32(ctx, gated, GATED_CODE);
	struct web_socket *socket = js_unwrap(object, &web_socket_class);

	socket->gated--;
	if (!failed &&
	    (JS_IsUndefined(code) ? send_now(ctx, socket, data) :
				    close_now(ctx, socket, JS_VALUE_GET_INT(code), data))) {
		js_report_exception(ctx);
		failed = true;
	}
	/* Later messages must not arrive without this one. */
	if (failed && web_socket_held_end(socket))
		weft_ws_interrupt(web_socket_held_end(socket), WEFT_WS_INTERNAL_ERROR,
				  "The Durable Object has been reset");
}

/* Return: @data in a form that script cannot change. */
static JSValue snapshot(JSContext *ctx, JSValueConst data)
{
	struct weft_str bytes;

	if (!js_is_buffer_source(data))
		return JS_DupValue(ctx, data);
	if (js_to_bytes(ctx, data, &bytes))
		return JS_EXCEPTION;
	return JS_NewArrayBufferCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
}

static int wait_for_gate(JSContext *ctx, JSValueConst object, JSValueConst data, JSValueConst code)
{
	struct web_socket *socket = js_unwrap(object, &web_socket_class);
	JSValue copy = snapshot(ctx, data);
	JS_AUTO JSValue gated =
		JS_IsException(copy) ?
			copy :
			JS_NewArrayFrom(ctx, GATED_FIELDS,
					(JSValue[]){ JS_DupValue(ctx, object), copy, code });

	if (JS_IsException(gated) || js_gate_after(ctx, pass_gate, gated))
		return -1;
	socket->gated++;
	return 0;
}

static JSValue throw_unaccepted(JSContext *ctx)
{
	if (!web_like_workerd(ctx))
		return JS_ThrowDOMException(ctx, "InvalidStateError", "The WebSocket is not open.");
	return JS_ThrowTypeError(ctx, "You must call one of accept() or state.acceptWebSocket() on "
				      "this WebSocket before sending messages.");
}

static bool is_closed_out(const struct web_socket *socket)
{
	return socket->closed_out || (socket->state == WEB_SOCKET_HELD &&
				      weft_ws_progress(socket->holder->end) & WEFT_WS_SENT_CLOSE);
}

JSValue web_socket_send(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_socket *socket = js_this(ctx, self, &web_socket_class);
	JS_AUTO JSValue string = JS_UNDEFINED;
	JSValueConst data = argv[0];
	int err;

	if (!socket || js_need_args(ctx, argc, 1, "send"))
		return JS_EXCEPTION;
	if (unlikely(!JS_IsString(data)) && !js_is_buffer_source(data) &&
	    !js_unwrap(data, &web_blob_class))
		data = string = JS_ToString(ctx, data);
	if (JS_IsException(data))
		return JS_EXCEPTION;
	if (unlikely(is_closed_out(socket)))
		return web_like_workerd(ctx) ?
			       JS_ThrowTypeError(ctx,
						 "Can't call WebSocket send() after close().") :
			       JS_UNDEFINED;
	if (unlikely(!web_socket_held_end(socket)))
		return socket->state <= WEB_SOCKET_LOOSE ? throw_unaccepted(ctx) : JS_UNDEFINED;
	err = unlikely(js_gate_is_shut(ctx)) ? wait_for_gate(ctx, self, data, JS_UNDEFINED) :
					       send_now(ctx, socket, data);
	return err ? JS_EXCEPTION : JS_UNDEFINED;
}

int web_socket_send_close(JSContext *ctx, JSValueConst object, uint16_t code, JSValueConst reason)
{
	struct web_socket *socket = js_unwrap(object, &web_socket_class);

	if (js_gate_is_shut(ctx) ? wait_for_gate(ctx, object, reason, JS_NewInt32(ctx, code)) :
				   close_now(ctx, socket, code, reason))
		return -1;
	socket->closed_out = true;
	return 0;
}

static bool is_valid_code(JSContext *ctx, double code)
{
	if (!web_like_workerd(ctx))
		return code == WEFT_WS_NORMAL || (code >= 3000 && code < 5000);
	return code >= WEFT_WS_NORMAL && code < 5000 && (code < 1004 || code >= 1007) &&
	       (int)code != 1015;
}

static int read_code(JSContext *ctx, JSValueConst value, uint16_t *code)
{
	double number;

	if (JS_ToFloat64(ctx, &number, value))
		return -1;
	if (!is_valid_code(ctx, number)) {
		JS_ThrowDOMException(ctx, "InvalidAccessError",
				     "Invalid WebSocket close code: %.0f.", number);
		return -1;
	}
	*code = (uint16_t)number;
	return 0;
}

static JSValue read_reason(JSContext *ctx, JSValueConst value, uint16_t *code)
{
	JS_AUTO JSValue reason = JS_ToString(ctx, value);
	JS_AUTO_STR struct weft_str text =
		JS_IsException(reason) ? (struct weft_str){ 0 } : js_to_usv_string(ctx, reason);

	if (!text.data)
		return JS_EXCEPTION;
	if (text.len > WEFT_WS_MAX_REASON && web_socket_has_rule(ctx, WEB_SOCKET_SHORT_REASONS))
		return JS_ThrowDOMException(ctx, "SyntaxError",
					    "WebSocket close reason must not be longer than 123 "
					    "bytes when UTF-8 encoded.");
	if (*code == WEFT_WS_NO_CODE && web_like_workerd(ctx))
		return JS_ThrowDOMException(ctx, "InvalidAccessError",
					    "If you specify a WebSocket close reason, you must "
					    "also specify a code.");
	if (*code == WEFT_WS_NO_CODE && text.len)
		*code = WEFT_WS_NORMAL;
	return js_take(&reason);
}

JSValue web_socket_close(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_socket *socket = js_this(ctx, self, &web_socket_class);
	JS_AUTO JSValue reason = JS_UNDEFINED, cancel = JS_UNDEFINED;
	uint16_t code = WEFT_WS_NO_CODE;

	if (!socket || (!JS_IsUndefined(js_arg(argc, argv, 0)) && read_code(ctx, argv[0], &code)))
		return JS_EXCEPTION;
	reason = JS_IsUndefined(js_arg(argc, argv, 1)) ? JS_NewString(ctx, "") :
							 read_reason(ctx, argv[1], &code);
	if (JS_IsException(reason))
		return JS_EXCEPTION;
	if (is_closed_out(socket) || socket->state >= WEB_SOCKET_GIVEN)
		return JS_UNDEFINED;
	if (socket->state == WEB_SOCKET_LOOSE)
		return throw_unaccepted(ctx);
	if (socket->state != WEB_SOCKET_CONNECTING)
		return web_socket_send_close(ctx, self, code, reason) ? JS_EXCEPTION : JS_UNDEFINED;
	socket->closed_out = true;
	cancel = js_take(&socket->cancel);
	return JS_Call(ctx, cancel, JS_UNDEFINED, 0, NULL);
}
