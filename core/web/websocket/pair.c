/* WebSocketPair: two WebSockets that are each other's other end. */
#include "js/atoms.h"
#include "web/websocket/socket.h"

extern struct js_class web_socket_pair_class;

static JSValue pair_construct(JSContext *ctx, JSValueConst new_target, int argc, JSValueConst *argv)
{
	void *none;
	JS_AUTO JSValue pair = js_new(ctx, &web_socket_pair_class, new_target, &none);
	struct weft_ws_account *account = JS_IsException(pair) ? NULL : web_socket_account(ctx);
	struct web_socket *sockets[2];
	struct weft_ws *ends[2];

	if (!account)
		return JS_EXCEPTION;
	for (uint32_t i = 0; i < 2; i++) {
		JSValue socket = web_socket_new(ctx, JS_UNDEFINED, &sockets[i]);

		if (JS_IsException(socket) ||
		    JS_DefinePropertyValueUint32(ctx, pair, i, socket, JS_PROP_ENUMERABLE) < 0)
			return JS_EXCEPTION;
	}
	if (weft_ws_pair(account, ends))
		return JS_ThrowOutOfMemory(ctx);
	for (int i = 0; i < 2; i++) {
		web_socket_set_loose(sockets[i], ends[i]);
		sockets[i]->twin = sockets[!i];
	}
	return js_take(&pair);
}

static JSValue pair_iterate(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue both = JS_UNDEFINED;

	if (!js_this(ctx, self, &web_socket_pair_class))
		return JS_EXCEPTION;
	both = JS_NewArrayFrom(ctx, 2,
			       (JSValue[]){ JS_GetPropertyUint32(ctx, self, 0),
					    JS_GetPropertyUint32(ctx, self, 1) });
	return JS_IsException(both) ? JS_EXCEPTION :
				      JS_Invoke(ctx, both, JS_ATOM_Symbol_iterator, 0, NULL);
}

static const JSCFunctionListEntry pair_members[] = {
	JS_CFUNC_DEF("[Symbol.iterator]", 0, pair_iterate),
};

JS_CLASS(web_socket_pair_class) = {
	.name = "WebSocketPair",
	.size = sizeof(char),
	.construct = pair_construct,
	JS_MEMBERS(pair_members),
};

JS_GLOBAL("WebSocketPair", JS_IN_FUNCTION, .class = &web_socket_pair_class);
