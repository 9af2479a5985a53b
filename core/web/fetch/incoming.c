/* A Request that came from a client: it borrows the exchange for as long as it can. */
#include "web/events/abort.h"
#include "web/fetch/request.h"
#include "web/streams/streams.h"

/* The host stays as the client wrote it, as on workerd; the rest is normalised. */
static void add_target(struct weft_buf *url, struct weft_str target)
{
	WEFT_AUTO_BUF struct weft_buf raw = { .ledger = url->ledger };
	WEFT_AUTO_BUF struct weft_buf parsed = { .ledger = url->ledger };
	struct web_url_parts parts;

	weft_buf_puts(&raw, target.len && target.data[0] == '/' ? "http://h" : "http://h/");
	web_add_escaped(&raw, target);
	if (raw.failed || web_url_parse(weft_buf_str(&raw), NULL, &parsed, &parts))
		url->failed = true;
	else
		weft_buf_add_str(url, parts.target);
}

JSValue web_incoming_url(JSContext *ctx, const struct web_request *request)
{
	struct weft_str scheme = request->secure ? WEFT_STR("https://") : WEFT_STR("http://");
	struct weft_str target = request->incoming->target;
	char room[512];
	WEFT_AUTO_BUF struct weft_buf url = WEFT_BUF_IN(room, js_ledger(ctx));

	weft_buf_add_str(&url, scheme);
	weft_buf_add_str(&url, request->host);
	if (web_url_is_plain_target(target))
		weft_buf_add_str(&url, target);
	else
		add_target(&url, target);
	return js_from_buf(ctx, &url);
}

JSValue web_incoming_cf(JSContext *ctx, struct web_request *request)
{
	JS_AUTO JSValue cf = JS_NewObject(ctx), address = JS_UNDEFINED;
	const struct weft_http_header *client =
		web_headers_find(web_message_list(&request->message), WEFT_STR(WEB_CLIENT_HEADER));

	if (JS_IsException(cf) || !client)
		return js_take(&cf);
	address = js_from_latin1(ctx, client->value);
	if (JS_IsException(address) ||
	    JS_DefinePropertyValueStr(ctx, cf, "clientIp", js_take(&address), JS_PROP_C_W_E) < 0)
		return JS_EXCEPTION;
	return js_take(&cf);
}

static bool has_body(const struct weft_http_request *incoming)
{
	const struct weft_http_content *content = &incoming->content;

	if (content->bytes.len)
		return true;
	return !web_is_get_or_head(incoming->method) &&
	       (weft_http_find(content, WEFT_STR("content-length")) ||
		weft_http_find(content, WEFT_STR("transfer-encoding")));
}

JSValue web_request_from_http(JSContext *ctx, struct weft_http_request *incoming,
			      struct weft_str host, bool secure)
{
	struct weft_http_content *content = &incoming->content;
	struct weft_pipe *pipe = content->pipe;
	JS_AUTO JSValue stream = JS_UNDEFINED;
	struct web_request *request;
	JSValue object;

	if (pipe) {
		content->pipe = NULL;
		stream = web_stream_from_pipe(ctx, pipe);
		if (JS_IsException(stream))
			return JS_EXCEPTION;
	}
	object = js_new(ctx, &web_request_class, JS_UNDEFINED, &request);
	if (JS_IsException(object))
		return object;

	request->incoming = incoming;
	request->host = host;
	request->secure = secure;
	request->from_client = true;
	request->method = incoming->method;
	request->options[WEB_REDIRECT] = WEB_REDIRECT_MANUAL;
	web_headers_borrow(&request->message.list, content->headers, content->header_count);
	request->message.list.rt = JS_GetRuntime(ctx);
	request->message.list.immutable = true;
	if (pipe) {
		web_body_set_stream(ctx, &request->message.body, js_take(&stream));
	} else if (has_body(incoming)) {
		request->message.body.state = WEB_BODY_BYTES;
		request->message.body.bytes = content->bytes.len ? content->bytes : WEFT_STR("");
	}
	return object;
}

/* Frees a reference to @object, whose finalizer looks at *@freed. Returns true if others remain. */
static bool survives(JSContext *ctx, JSValue object, bool **freed)
{
	bool gone = false;

	*freed = &gone;
	JS_FreeValue(ctx, object);
	if (!gone)
		*freed = NULL;
	return !gone;
}

static void stop_borrowing(JSContext *ctx, struct web_request *request)
{
	struct weft_ledger *ledger = js_ledger(ctx);
	struct web_body *body = &request->message.body;

	web_headers_own(ledger, &request->message.list);
	if (web_request_set_method(ledger, request, request->method))
		request->method = WEFT_STR("");
	if (body->state == WEB_BODY_BYTES && web_body_copy(ledger, body, body->bytes))
		web_body_free(JS_GetRuntime(ctx), body);
	if (JS_IsException(web_request_url(ctx, request)))
		JS_FreeValue(ctx, JS_GetException(ctx));
	request->incoming = NULL;
}

void web_request_detach(JSContext *ctx, JSValue object)
{
	struct web_request *request = js_unwrap(object, &web_request_class);
	JSValue held = request->message.headers;
	struct web_headers *headers = NULL;

	if (JS_IsObject(held))
		headers = js_unwrap(JS_DupValue(ctx, held), &web_headers_class);
	if (survives(ctx, object, &request->freed)) {
		/* What refers to it may be garbage, which making the URL could collect. */
		JS_DupValue(ctx, object);
		stop_borrowing(ctx, request);
		JS_FreeValue(ctx, object);
	}
	if (headers && survives(ctx, held, &headers->freed) &&
	    web_headers_own(js_ledger(ctx), &headers->list))
		headers->pairs = 0;
}

void web_request_abort(JSContext *ctx, JSValueConst object)
{
	struct web_request *request = js_unwrap(object, &web_request_class);

	request->client_left = true;
	if (JS_IsObject(request->message.signal))
		web_signal_abort(ctx, request->message.signal, JS_UNDEFINED);
}
