/* The native half of the hibernation API: giving WebSockets to the host, and finding them again. */
#include "js/module.h"
#include "web/websocket/websocket.h"
#include "workers/function_internal.h"
#include "workers/objects/held_sockets.h"
#include "workers/objects/object.h"

/* The host may close a socket whenever the agent is set aside, and this keeps it from being freed. */
#define SOCKET_PIN(name) __attribute__((cleanup(js_native_drop))) struct js_native name = { 0 }

static int pin_socket(JSContext *ctx, struct js_native *pin, struct held_socket *socket)
{
	socket->holds++;
	js_native_drop(pin);
	return js_native_hold(ctx, pin, socket, held_socket_put, 0);
}

/* It lasts as long as the object does. */
static struct held_set *set_of(JSContext *ctx, JSValueConst handle)
{
	struct object *object = object_of(handle);
	struct held_set *set = object ? function_of(ctx)->ops->held_sockets(object) : NULL;

	if (!object)
		JS_ThrowPlainError(ctx, "the Durable Object has been reset");
	else if (!set)
		JS_ThrowOutOfMemory(ctx);
	return set;
}

static struct held_socket *held_socket_of(JSValueConst value)
{
	struct web_socket_holder *holder = web_socket_holder_of(value);

	return holder ? container_of(holder, struct held_socket, holder) : NULL;
}

static JSValue hold(JSContext *ctx, JSValueConst handle, JSValueConst object,
		    const struct weft_str *tags, size_t count)
{
	struct held_set *set = set_of(ctx, handle);
	const char *refusal = set ? set->ops->admit(set) : NULL;
	struct held_socket *socket = set && !refusal ? held_socket_new(set, tags, count) : NULL;
	SOCKET_PIN(pin);

	if (!set)
		return JS_EXCEPTION;
	if (!socket)
		return refusal ? JS_ThrowPlainError(ctx, "%s", refusal) : JS_ThrowOutOfMemory(ctx);
	if (pin_socket(ctx, &pin, socket) ||
	    web_socket_give_to_holder(ctx, object, &socket->holder, set->ops->readable, socket)) {
		held_socket_leave(socket);
		return JS_EXCEPTION;
	}
	/* The host then also sees whether a deploy has come meanwhile. */
	set->ops->readable(socket);
	return JS_UNDEFINED;
}

static JSValue accept_socket(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_str tags[HELD_MAX_TAGS];
	JSValue result = JS_EXCEPTION;
	int count = 0;

	while (count < min(argc - 2, HELD_MAX_TAGS) &&
	       (tags[count] = js_to_dom_string(ctx, argv[count + 2])).data)
		count++;
	if (count >= min(argc - 2, HELD_MAX_TAGS))
		result = hold(ctx, argv[0], argv[1], tags, count);
	while (count)
		js_str_release(&tags[--count]);
	return result;
}

/* A tag's list lasts while a socket in it is pinned. */
static JSValue list_sockets(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue array = JS_NewArray(ctx);
	bool by_tag = !JS_IsUndefined(argv[1]);
	JS_AUTO_STR struct weft_str tag =
		by_tag ? js_to_dom_string(ctx, argv[1]) : (struct weft_str){ 0 };
	struct held_set *set =
		JS_IsException(array) || (by_tag && !tag.data) ? NULL : set_of(ctx, argv[0]);
	struct weft_list *list = set ? held_list(set, by_tag ? &tag : NULL) : NULL;
	struct held_link *link;
	uint32_t count = 0;
	SOCKET_PIN(pin);

	if (!list)
		return set ? js_take(&array) : JS_EXCEPTION;
	weft_list_for_each(link, list, list) {
		JSValue object;

		if (link->socket->left || !link->socket->holder.end)
			continue;
		if (pin_socket(ctx, &pin, link->socket))
			return JS_EXCEPTION;
		object = web_socket_of_holder(ctx, &link->socket->holder);
		if (JS_IsException(object) ||
		    JS_DefinePropertyValueUint32(ctx, array, count++, object, JS_PROP_C_W_E) < 0)
			return JS_EXCEPTION;
		weft_preempt_point();
	}
	return js_take(&array);
}

static JSValue list_tags(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue array = JS_NewArray(ctx);
	struct held_socket *socket = held_socket_of(argv[0]);
	SOCKET_PIN(pin);

	if (JS_IsException(array) || (socket && pin_socket(ctx, &pin, socket)))
		return JS_EXCEPTION;
	if (!socket)
		return JS_UNDEFINED;
	for (uint32_t i = 0; i < socket->tag_count; i++) {
		JSValue text = js_from_utf8(ctx, socket->links[i + 1].tag->text);

		if (JS_IsException(text) ||
		    JS_DefinePropertyValueUint32(ctx, array, i, text, JS_PROP_C_W_E) < 0)
			return JS_EXCEPTION;
	}
	return js_take(&array);
}

static JSValue get_answer_time(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct held_socket *socket = held_socket_of(argv[0]);

	return JS_NewFloat64(ctx, socket ? socket->answered_at : 0);
}

static JSValue set_response(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str request = { 0 }, response = { 0 };
	struct held_set *set;

	if (!JS_IsUndefined(argv[1]) && (!(request = js_to_usv_string(ctx, argv[1])).data ||
					 !(response = js_to_usv_string(ctx, argv[2])).data))
		return JS_EXCEPTION;
	set = set_of(ctx, argv[0]);
	if (!set)
		return JS_EXCEPTION;
	return held_set_respond(set, request, response) ? JS_ThrowOutOfMemory(ctx) : JS_UNDEFINED;
}

/* The text is copied before the engine is called, as the host may clear it then. */
static JSValue get_response(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };
	bool wants_request = JS_ToBool(ctx, argv[1]);
	const struct held_set *set = set_of(ctx, argv[0]);

	if (!set || !set->request.data)
		return set ? JS_UNDEFINED : JS_EXCEPTION;
	weft_buf_add_str(&text, wants_request ? set->request : set->response);
	return js_from_buf(ctx, &text);
}

static JSValue event_timeout(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	uint32_t timeout = 0;
	struct held_set *set =
		argc > 1 && JS_ToUint32(ctx, &timeout, argv[1]) ? NULL : set_of(ctx, argv[0]);

	if (!set)
		return JS_EXCEPTION;
	if (argc > 1)
		set->timeout = timeout;
	return JS_NewUint32(ctx, set->timeout);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("accept", 2, accept_socket),	     JS_METHOD("listSockets", 2, list_sockets),
	JS_METHOD("listTags", 1, list_tags),	     JS_METHOD("answerTime", 1, get_answer_time),
	JS_METHOD("setResponse", 3, set_response),   JS_METHOD("getResponse", 2, get_response),
	JS_METHOD("eventTimeout", 1, event_timeout),
};

JS_MODULE("native:hibernation", JS_EXPORTS(functions));

JS_GLOBAL("WebSocketRequestResponsePair", JS_IN_FUNCTION, .module = OBJECTS_MODULE("hibernation"));
