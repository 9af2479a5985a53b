/* The Response class. reply.c sends one to a client. */
#include "web/fetch/response.h"

#include <weft/http_server.h>

#include "web/fetch/guard.h"
#include "web/url/url.h"
#include "web/websocket/websocket.h"
#include "web/words.h"
#include "web/workerd.h"

static const struct weft_http_header json_type = {
	WEB_LITERAL("Content-Type"),
	WEB_LITERAL("application/json"),
};

bool web_content_coding(const struct web_header_list *list, enum weft_coding *coding)
{
	struct weft_str name = WEFT_STR("content-encoding");
	const struct weft_http_header *first = web_headers_find(list, name);

	if (!first)
		return false;
	for (const struct weft_http_header *at = first + 1; at < list->items + list->count; at++) {
		if (weft_str_iequal(at->name, name))
			return false;
	}
	return weft_coding_parse(first->value, coding);
}

static int read_encode_body(JSContext *ctx, struct web_response *response, JSValueConst value)
{
	static const char *const names[] = { "automatic", "manual", NULL };
	int index = js_to_enum(ctx, value, names, "encodeBody");

	response->manual = index == 1;
	return index < 0 ? -1 : 0;
}

static int read_headers(JSContext *ctx, struct web_response *response, JSValueConst value)
{
	return web_headers_fill(ctx, &response->message.list, value);
}

static int refuse_status(JSContext *ctx, int32_t status)
{
	JS_ThrowRangeError(ctx, "%sa Response's status must be from 200 to 599, not %d",
			   status == 101 ? "without a webSocket, " : "", status);
	return -1;
}

static int read_status(JSContext *ctx, struct web_response *response, JSValueConst value)
{
	int32_t status;

	if (JS_ToInt32(ctx, &status, value))
		return -1;
	response->status = status;
	if ((response->status >= 200 && response->status <= 599) || response->status == 101)
		return 0;
	return refuse_status(ctx, status);
}

/* Only a 101 looks for this member, so that no other Response pays for it. */
static int read_socket(JSContext *ctx, struct web_response *response, JSValueConst init)
{
	response->socket = JS_GetPropertyStr(ctx, init, "webSocket");
	if (js_is_nullish(response->socket))
		return refuse_status(ctx, response->status);
	if (js_unwrap(response->socket, &web_socket_class))
		return 0;
	if (!JS_IsException(response->socket))
		JS_ThrowTypeError(ctx, "a Response's webSocket must be a WebSocket");
	return -1;
}

struct weft_str web_reason_bytes(JSContext *ctx, JSValueConst status_text)
{
	return web_like_workerd(ctx) ? js_to_usv_string(ctx, status_text) :
				       js_to_byte_string(ctx, status_text);
}

static int read_status_text(JSContext *ctx, struct web_response *response, JSValueConst value)
{
	JS_AUTO_STR struct weft_str text = { 0 };

	response->status_text = JS_ToString(ctx, value);
	if (JS_IsException(response->status_text))
		return -1;
	text = web_reason_bytes(ctx, response->status_text);
	if (text.len > WEB_HEADERS_MAX_SIZE) {
		JS_ThrowTypeError(ctx, "statusText may take at most %zu bytes",
				  WEB_HEADERS_MAX_SIZE);
		return -1;
	}
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = text.data[i];

		if ((c < ' ' && c != '\t') || c == 0x7f) {
			JS_ThrowTypeError(ctx, "statusText cannot hold a control character");
			return -1;
		}
	}
	return text.data ? 0 : -1;
}

static int read_dictionary(JSContext *ctx, struct web_response *response, JSValueConst init)
{
	static const struct {
		enum web_word word;
		int (*read)(JSContext *ctx, struct web_response *response, JSValueConst value);
	} members[] = {
		{ WEB_WORD_encodeBody, read_encode_body },
		{ WEB_WORD_headers, read_headers },
		{ WEB_WORD_status, read_status },
		{ WEB_WORD_statusText, read_status_text },
	};

	if (!JS_IsObject(init)) {
		JS_ThrowTypeError(ctx, "a Response's options must be an object");
		return -1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		JS_AUTO JSValue value = web_word_get(ctx, init, members[i].word);

		if (JS_IsUndefined(value))
			continue;
		if (JS_IsException(value) || members[i].read(ctx, response, value))
			return -1;
	}
	return unlikely(response->status == 101) ? read_socket(ctx, response, init) : 0;
}

static int read_init(JSContext *ctx, struct web_response *response, JSValueConst init)
{
	struct web_response *from;

	response->message.list.rt = JS_GetRuntime(ctx);
	response->status = 200;
	if (js_is_nullish(init))
		return 0;
	from = js_unwrap(init, &web_response_class);
	if (!from)
		return read_dictionary(ctx, response, init);

	response->status_text = JS_DupValue(ctx, from->status_text);
	response->socket = JS_DupValue(ctx, from->socket);
	response->usual_text = from->usual_text;
	response->manual = from->manual;
	if (read_status(ctx, response, JS_NewInt32(ctx, from->status)))
		return -1;
	return web_check(ctx, web_headers_copy(js_ledger(ctx), &response->message.list,
					       web_message_list(&from->message)));
}

static int guard_headers(JSContext *ctx, struct web_response *response)
{
	if (likely(!web_fetch_as_browser))
		return 0;
	return web_check(
		ctx, web_guard_apply(js_ledger(ctx), &response->message.list, WEB_GUARD_RESPONSE));
}

/* As on workerd, an empty body passes for none. */
static int check_null_body(JSContext *ctx, struct web_response *response)
{
	struct web_body *body = &response->message.body;

	if (likely(!web_is_null_body_status(response->status)) || !body->state)
		return 0;
	if (body->state == WEB_BODY_STRING && web_body_flatten(ctx, body))
		return -1;
	if (body->state == WEB_BODY_STREAM || body->bytes.len) {
		JS_ThrowTypeError(ctx, "a Response with the status %d cannot have a body",
				  response->status);
		return -1;
	}
	web_body_free(JS_GetRuntime(ctx), body);
	body->state = WEB_BODY_NULL;
	return 0;
}

static JSValue response_construct(JSContext *ctx, JSValueConst target, int argc, JSValueConst *argv)
{
	struct web_response *response;
	JS_AUTO JSValue object = js_new(ctx, &web_response_class, target, &response);

	if (JS_IsException(object) || read_init(ctx, response, js_arg(argc, argv, 1)) ||
	    guard_headers(ctx, response) ||
	    web_message_extract(ctx, &response->message, js_arg(argc, argv, 0)) ||
	    check_null_body(ctx, response))
		return JS_EXCEPTION;
	return js_take(&object);
}

static JSValue response_json(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_response *response;
	JS_AUTO JSValue object = js_new(ctx, &web_response_class, JS_UNDEFINED, &response);
	JSValue text;

	if (JS_IsException(object))
		return JS_EXCEPTION;
	text = JS_JSONStringify(ctx, argv[0], JS_UNDEFINED, JS_UNDEFINED);
	if (JS_IsException(text))
		return text;
	if (JS_IsUndefined(text))
		return JS_ThrowTypeError(ctx, "Response.json: the value has no form in JSON");
	response->message.body = (struct web_body){ .state = WEB_BODY_STRING, .value = text };
	if (read_init(ctx, response, js_arg(argc, argv, 1)) || guard_headers(ctx, response) ||
	    check_null_body(ctx, response) ||
	    web_message_default_type(ctx, &response->message, &json_type))
		return JS_EXCEPTION;
	return js_take(&object);
}

static JSValue response_error(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_response *response;
	JSValue object = js_new(ctx, &web_response_class, JS_UNDEFINED, &response);

	if (!JS_IsException(object))
		response->message.list.immutable = true;
	return object;
}

static JSValue response_redirect(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = js_ledger(ctx) };
	JSValueConst given = js_arg(argc, argv, 1);
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct web_response *response;
	int32_t status = 302;

	if (js_need_args(ctx, argc, 1, "Response.redirect") ||
	    web_url_resolve(ctx, argv[0], &url, NULL) ||
	    (!JS_IsUndefined(given) && JS_ToInt32(ctx, &status, given)))
		return JS_EXCEPTION;
	if (!web_is_redirect_status((uint16_t)status))
		return JS_ThrowRangeError(
			ctx, "a redirect's status must be 301, 302, 303, 307 or 308, not %d",
			status);

	object = js_new(ctx, &web_response_class, JS_UNDEFINED, &response);
	if (JS_IsException(object) ||
	    web_check(ctx, web_headers_append(js_ledger(ctx), &response->message.list,
					      WEFT_STR("Location"), weft_buf_str(&url))))
		return JS_EXCEPTION;
	response->status = status;
	response->message.list.immutable = true;
	return js_take(&object);
}

static JSValue response_clone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_response *copy, *response = js_this(ctx, self, &web_response_class);
	JS_AUTO JSValue object =
		response ? js_new(ctx, &web_response_class, JS_UNDEFINED, &copy) : JS_EXCEPTION;

	if (!JS_IsException(object) && response->status == 101)
		return JS_ThrowTypeError(ctx, "Cannot clone a response to a WebSocket handshake.");
	if (JS_IsException(object) || web_message_clone(ctx, &copy->message, &response->message))
		return JS_EXCEPTION;
	copy->message.signal = JS_DupValue(ctx, response->message.signal);
	copy->message.fetched = response->message.fetched;
	copy->status_text = JS_DupValue(ctx, response->status_text);
	copy->url = JS_DupValue(ctx, response->url);
	copy->status = response->status;
	copy->redirected = response->redirected;
	copy->usual_text = response->usual_text;
	copy->manual = response->manual;
	return js_take(&object);
}

enum attribute {
	TYPE,
	URL,
	REDIRECTED,
	STATUS,
	OK,
	WEB_SOCKET,
	STATUS_TEXT
};

static JSValue response_get(JSContext *ctx, JSValueConst self, int attribute)
{
	struct web_response *response = js_this(ctx, self, &web_response_class);
	JSValueConst string;

	if (!response)
		return JS_EXCEPTION;
	switch (attribute) {
	case TYPE:
		return JS_NewString(ctx, response->status ? "default" : "error");
	case REDIRECTED:
		return JS_NewBool(ctx, response->redirected);
	case STATUS:
		return JS_NewInt32(ctx, response->status);
	case OK:
		return JS_NewBool(ctx, response->status >= 200 && response->status <= 299);
	case WEB_SOCKET:
		return JS_IsObject(response->socket) ? JS_DupValue(ctx, response->socket) : JS_NULL;
	default:
		if (attribute == STATUS_TEXT && response->usual_text)
			return js_from_utf8(ctx, weft_http_reason(response->status));
		string = attribute == URL ? response->url : response->status_text;
		return JS_IsString(string) ? JS_DupValue(ctx, string) : JS_NewString(ctx, "");
	}
}

static void response_finalize(JSRuntime *rt, void *data)
{
	struct web_response *response = data;

	web_message_free(rt, &response->message);
	if (JS_IsString(response->status_text))
		JS_FreeValueRT(rt, response->status_text);
	if (JS_IsString(response->url))
		JS_FreeValueRT(rt, response->url);
	if (unlikely(JS_VALUE_HAS_REF_COUNT(response->socket)))
		JS_FreeValueRT(rt, response->socket);
}

static void response_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	web_message_mark(rt, data, mark);
	JS_MarkValue(rt, ((struct web_response *)data)->socket, mark);
}

#define ATTRIBUTE(name, magic) JS_ATTRIBUTE_MAGIC(name, response_get, NULL, magic)

static const JSCFunctionListEntry response_members[] = {
	ATTRIBUTE("type", TYPE),
	ATTRIBUTE("url", URL),
	ATTRIBUTE("redirected", REDIRECTED),
	ATTRIBUTE("status", STATUS),
	ATTRIBUTE("ok", OK),
	ATTRIBUTE("statusText", STATUS_TEXT),
	ATTRIBUTE("webSocket", WEB_SOCKET),
	WEB_MESSAGE_MEMBERS(WEB_OF_RESPONSE),
	JS_METHOD("clone", 0, response_clone),
};

static const JSCFunctionListEntry response_statics[] = {
	JS_METHOD("error", 0, response_error),
	JS_METHOD("json", 1, response_json),
	JS_METHOD("redirect", 1, response_redirect),
};

JS_CLASS(web_response_class) = {
	.name = "Response",
	.size = sizeof(struct web_response),
	.construct = response_construct,
	JS_MEMBERS(response_members),
	JS_STATICS(response_statics),
	.finalize = response_finalize,
	.mark = response_mark,
};

JS_GLOBAL("Response", JS_IN_MOST, .class = &web_response_class);
