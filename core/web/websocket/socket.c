/* The WebSocket class: its attributes, and the states that it has before it is accepted. */
#include "web/websocket/socket.h"

#include "web/workerd.h"

enum ready_state {
	CONNECTING,
	OPEN,
	CLOSING,
	CLOSED
};

/* Accounts. A program's sockets are on one that belongs to their thread, and has no limit. */

static __thread struct weft_ws_account thread_account;
static __thread struct weft_defer at_exit;

static void stop_thread_account(struct weft_defer *defer)
{
	weft_ws_account_stop(&thread_account);
}

struct weft_ws_account *web_socket_account(JSContext *ctx)
{
	struct js_realm *owner = js_agent_self()->realm;
	struct weft_ws_account *account;

	if (owner->ops->sockets) {
		account = owner->ops->sockets(owner);
		if (!account)
			JS_ThrowOutOfMemory(ctx);
		return account;
	}
	if (!thread_account.io || thread_account.stopped) {
		weft_ws_account_init(&thread_account, js_io());
		weft_defer_init(&at_exit, stop_thread_account);
		weft_thread_at_exit(&at_exit);
	}
	return &thread_account;
}

bool web_socket_has_rule(JSContext *ctx, enum web_socket_rule rule)
{
	struct js_realm *owner = js_agent_self()->realm;

	return !owner->ops->socket_rules || owner->ops->socket_rules(owner) & rule;
}

bool web_socket_replies_to_close(JSContext *ctx)
{
	return web_socket_has_rule(ctx, WEB_SOCKET_REPLIES);
}

/* Loose ends. */

JSValue web_socket_new(JSContext *ctx, JSValueConst new_target, struct web_socket **socket)
{
	JSValue object = js_new(ctx, &web_socket_class, new_target, socket);

	if (JS_IsException(object))
		return object;
	(*socket)->state = WEB_SOCKET_OVER;
	(*socket)->ledger = js_ledger(ctx);
	(*socket)->url = JS_NULL;
	(*socket)->protocol = JS_UNDEFINED;
	(*socket)->wants_blobs = web_socket_has_rule(ctx, WEB_SOCKET_BLOBS);
	(*socket)->half_open = !web_socket_replies_to_close(ctx);
	return object;
}

struct weft_ws *web_socket_take_loose(struct web_socket *socket, enum web_socket_state state)
{
	struct weft_ws *end = socket->end;

	weft_ledger_disown(&socket->resource);
	socket->end = NULL;
	socket->state = state;
	return end;
}

static void drop_loose(struct weft_resource *resource)
{
	weft_ws_drop(web_socket_take_loose(container_of(resource, struct web_socket, resource),
					   WEB_SOCKET_OVER));
}

void web_socket_set_loose(struct web_socket *socket, struct weft_ws *end)
{
	socket->state = WEB_SOCKET_LOOSE;
	socket->end = end;
	weft_ledger_own(socket->ledger, &socket->resource, drop_loose);
}

JSValue web_socket_from_end(JSContext *ctx, struct weft_ws **end)
{
	struct web_socket *socket;
	JSValue object = web_socket_new(ctx, JS_UNDEFINED, &socket);

	if (JS_IsException(object))
		return object;
	web_socket_set_loose(socket, *end);
	*end = NULL;
	return object;
}

int web_socket_check_loose(JSContext *ctx, const struct web_socket *socket, const char *action)
{
	static const char *const causes[] = {
		[WEB_SOCKET_CONNECTING] = "if it was created with `new WebSocket()`",
		[WEB_SOCKET_ACCEPTED] = "after calling accept()",
		[WEB_SOCKET_HELD] = "after calling acceptWebSocket()",
		[WEB_SOCKET_GIVEN] = "if it was already used in a response",
		[WEB_SOCKET_OVER] = "after it has closed",
	};

	if (socket->state == WEB_SOCKET_LOOSE)
		return 0;
	JS_ThrowTypeError(ctx, "Can't %s %s.", action, causes[socket->state]);
	return -1;
}

struct weft_ws *web_socket_take_end(JSContext *ctx, JSValueConst object)
{
	struct web_socket *socket = js_unwrap(object, &web_socket_class);

	if (web_socket_check_loose(ctx, socket, "return WebSocket in a Response"))
		return NULL;
	if (socket->twin)
		socket->twin->serves = true;
	return web_socket_take_loose(socket, WEB_SOCKET_GIVEN);
}

/* Members. */

static JSValue socket_accept(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_socket *socket = js_this(ctx, self, &web_socket_class);
	JS_AUTO JSValue half_open =
		socket ? js_member(ctx, js_arg(argc, argv, 0), "allowHalfOpen") : JS_EXCEPTION;

	if (JS_IsException(half_open))
		return JS_EXCEPTION;
	if (socket->state == WEB_SOCKET_ACCEPTED || socket->state == WEB_SOCKET_OVER)
		return JS_UNDEFINED;
	if (web_socket_check_loose(ctx, socket, "accept() WebSocket"))
		return JS_EXCEPTION;
	if (!JS_IsUndefined(half_open))
		socket->half_open = JS_ToBool(ctx, half_open);
	return web_socket_accept(ctx, self) ? JS_EXCEPTION : JS_UNDEFINED;
}

static enum ready_state ready_state(const struct web_socket *socket)
{
	unsigned int progress =
		socket->state == WEB_SOCKET_HELD ? weft_ws_progress(socket->holder->end) : 0;
	bool closed_out = socket->closed_out || progress & WEFT_WS_SENT_CLOSE;
	bool closed_in = socket->closed_in || progress & WEFT_WS_SAW_CLOSE;

	if (socket->state == WEB_SOCKET_OVER || progress & WEFT_WS_SAW_LOST ||
	    (closed_in && closed_out))
		return CLOSED;
	if (closed_in || closed_out)
		return CLOSING;
	return socket->state == WEB_SOCKET_CONNECTING ? CONNECTING : OPEN;
}

enum attribute {
	READY_STATE,
	URL,
	PROTOCOL,
	EXTENSIONS,
	BINARY_TYPE,
	BUFFERED_AMOUNT
};

static JSValue socket_get(JSContext *ctx, JSValueConst self, int attribute)
{
	struct web_socket *socket = js_this(ctx, self, &web_socket_class);
	struct weft_ws *end = socket ? web_socket_held_end(socket) : NULL;

	if (!socket)
		return JS_EXCEPTION;
	switch (attribute) {
	case READY_STATE:
		return JS_NewInt32(ctx, ready_state(socket));
	case URL:
		return JS_DupValue(ctx, socket->url);
	case BINARY_TYPE:
		return JS_NewString(ctx, socket->wants_blobs ? "blob" : "arraybuffer");
	case BUFFERED_AMOUNT:
		return JS_NewInt64(ctx, end ? (int64_t)weft_ws_unsent(end) : 0);
	default:
		if (attribute == PROTOCOL && JS_IsString(socket->protocol))
			return JS_DupValue(ctx, socket->protocol);
		/* On workerd, what a server was asked for and has not chosen is null. */
		return !JS_IsUndefined(socket->protocol) && web_like_workerd(ctx) ?
			       JS_NULL :
			       JS_NewString(ctx, "");
	}
}

/* As for any attribute whose type is an enumeration, another value is ignored. */
static JSValue set_binary_type(JSContext *ctx, JSValueConst self, JSValueConst value, int attribute)
{
	struct web_socket *socket = js_this(ctx, self, &web_socket_class);
	JS_AUTO_STR struct weft_str name =
		socket ? js_to_dom_string(ctx, value) : (struct weft_str){ 0 };

	if (!name.data)
		return JS_EXCEPTION;
	if (weft_str_equal(name, WEFT_STR("blob")))
		socket->wants_blobs = true;
	else if (weft_str_equal(name, WEFT_STR("arraybuffer")))
		socket->wants_blobs = false;
	return JS_UNDEFINED;
}

static void socket_finalize(JSRuntime *rt, void *data)
{
	struct web_socket *socket = data;

	if (socket->state == WEB_SOCKET_LOOSE)
		drop_loose(&socket->resource);
	if (socket->twin)
		socket->twin->twin = NULL;
	weft_ledger_free(socket->ledger, (void *)socket->attachment.data);
	JS_FreeValueRT(rt, socket->url);
	JS_FreeValueRT(rt, socket->protocol);
	JS_FreeValueRT(rt, socket->cancel);
}

static void socket_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, ((struct web_socket *)data)->cancel, mark);
}

#define STATE(name)                                         \
	JS_PROP_INT32_DEF(#name, name, JS_PROP_ENUMERABLE), \
		JS_PROP_INT32_DEF("READY_STATE_" #name, name, JS_PROP_ENUMERABLE)
#define STATES STATE(CONNECTING), STATE(OPEN), STATE(CLOSING), STATE(CLOSED)

static const JSCFunctionListEntry socket_statics[] = { STATES };

static const JSCFunctionListEntry socket_members[] = {
	JS_METHOD("accept", 0, socket_accept),
	JS_METHOD("send", 1, web_socket_send),
	JS_METHOD("close", 0, web_socket_close),
	JS_METHOD("serializeAttachment", 1, web_socket_serialize),
	JS_METHOD("deserializeAttachment", 0, web_socket_deserialize),
	JS_ATTRIBUTE_MAGIC("readyState", socket_get, NULL, READY_STATE),
	JS_ATTRIBUTE_MAGIC("url", socket_get, NULL, URL),
	JS_ATTRIBUTE_MAGIC("protocol", socket_get, NULL, PROTOCOL),
	JS_ATTRIBUTE_MAGIC("extensions", socket_get, NULL, EXTENSIONS),
	JS_ATTRIBUTE_MAGIC("binaryType", socket_get, set_binary_type, BINARY_TYPE),
	JS_ATTRIBUTE_MAGIC("bufferedAmount", socket_get, NULL, BUFFERED_AMOUNT),
	WEB_HANDLER("onopen", WEB_OPEN),
	WEB_HANDLER("onmessage", WEB_MESSAGE),
	WEB_HANDLER("onerror", WEB_ERROR),
	WEB_HANDLER("onclose", WEB_CLOSE),
	STATES,
};

JS_CLASS(web_socket_class) = {
	.name = "WebSocket",
	.parent = &web_target_class,
	.size = sizeof(struct web_socket),
	.construct = web_socket_construct,
	.length = 1,
	JS_MEMBERS(socket_members),
	JS_STATICS(socket_statics),
	.finalize = socket_finalize,
	.mark = socket_mark,
};

JS_GLOBAL("WebSocket", JS_IN_MOST, .class = &web_socket_class);
