/* new WebSocket(): what connect.js, which has its steps, needs of the class and of fetch(). */
#include "js/module.h"
#include "web/fetch/carrier.h"
#include "web/websocket/socket.h"

JSValue web_socket_construct(JSContext *ctx, JSValueConst new_target, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue object = JS_UNDEFINED, result = JS_UNDEFINED;
	struct web_socket *socket;

	if (js_need_args(ctx, argc, 1, "WebSocket"))
		return JS_EXCEPTION;
	object = web_socket_new(ctx, new_target, &socket);
	if (JS_IsException(object))
		return JS_EXCEPTION;
	result = js_builtin_call(ctx, "web/websocket/connect.js", "connect", 3,
				 (JSValueConst[]){ object, argv[0], js_arg(argc, argv, 1) });
	return JS_IsException(result) ? JS_EXCEPTION : js_take(&object);
}

static JSValue connecting(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_socket *socket = js_this(ctx, argv[0], &web_socket_class);
	JSValue url = socket ? JS_ToString(ctx, argv[1]) : JS_EXCEPTION;

	if (JS_IsException(url))
		return url;
	socket->state = WEB_SOCKET_CONNECTING;
	socket->url = url;
	socket->cancel = JS_DupValue(ctx, argv[2]);
	return JS_UNDEFINED;
}

/* A script may have replaced the global fetch(). */
static JSValue handshake(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return web_fetch_via(ctx, NULL, JS_UNDEFINED, argc, argv);
}

static JSValue opened(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_socket *socket = js_this(ctx, argv[0], &web_socket_class);
	struct web_socket *from = socket ? js_this(ctx, argv[1], &web_socket_class) : NULL;

	if (!from || web_socket_check_loose(ctx, from, "open WebSocket"))
		return JS_EXCEPTION;
	if (socket->state != WEB_SOCKET_CONNECTING)
		return JS_UNDEFINED;
	js_assign(ctx, &socket->cancel, JS_UNDEFINED);
	socket->protocol = JS_IsString(argv[2]) ? JS_DupValue(ctx, argv[2]) : JS_NULL;
	web_socket_set_loose(socket, web_socket_take_loose(from, WEB_SOCKET_GIVEN));
	if (web_socket_accept(ctx, argv[0]))
		return JS_EXCEPTION;
	web_fire(ctx, argv[0], WEB_OPEN);
	return JS_UNDEFINED;
}

static JSValue failed(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_socket *socket = js_this(ctx, argv[0], &web_socket_class);

	if (!socket)
		return JS_EXCEPTION;
	if (socket->state != WEB_SOCKET_CONNECTING)
		return JS_UNDEFINED;
	js_assign(ctx, &socket->cancel, JS_UNDEFINED);
	socket->state = WEB_SOCKET_OVER;
	web_socket_fail(ctx, argv[0], argv[1], WEFT_WS_ABNORMAL,
			JS_NewString(ctx, "Failed to establish websocket connection"));
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("connecting", 3, connecting),
	JS_METHOD("handshake", 2, handshake),
	JS_METHOD("opened", 3, opened),
	JS_METHOD("failed", 2, failed),
};

JS_MODULE("native:websocket", JS_EXPORTS(functions));
