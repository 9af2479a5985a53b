/* Sending a fetch's request, to the network or to a carrier. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "js/atoms.h"
#include "web/fetch/operation.h"
#include "web/streams/streams.h"
#include "web/websocket/websocket.h"
#include "web/workerd.h"

static const struct weft_http_header default_headers[] = {
	{ WEB_LITERAL("Accept-Encoding"), WEB_LITERAL("gzip, deflate, br") },
	{ WEB_LITERAL("Accept"), WEB_LITERAL("*/*") },
	{ WEB_LITERAL("User-Agent"), WEB_LITERAL("weft") },
};

/* These often come along with an incoming request's headers, and the client would send them. */
static const struct weft_str connection_headers[] = { WEB_LITERAL("host"), WEB_LITERAL("expect") };

static int adjust_cache_headers(struct weft_ledger *ledger, struct web_header_list *list,
				enum web_cache_mode mode)
{
	struct weft_str control = WEFT_STR("Cache-Control");

	if (mode == WEB_CACHE_NO_CACHE)
		return web_headers_default(ledger, list, control, WEFT_STR("max-age=0"));
	if (mode != WEB_CACHE_NO_STORE && mode != WEB_CACHE_RELOAD)
		return 0;
	return web_headers_default(ledger, list, WEFT_STR("Pragma"), WEFT_STR("no-cache")) ?:
		       web_headers_default(ledger, list, control, WEFT_STR("no-cache"));
}

static int add_default_headers(struct weft_ledger *ledger, struct web_header_list *list)
{
	const struct weft_http_header *header = default_headers;
	int err = 0;

	if (!list->count && !list->capacity) {
		web_headers_borrow(list, default_headers, ARRAY_SIZE(default_headers));
		return 0;
	}
	/* A part of an encoded body could not be decoded. */
	if (web_headers_find(list, WEFT_STR("range")))
		err = web_headers_default(ledger, list, header->name, WEFT_STR("identity"));
	for (; header < default_headers + ARRAY_SIZE(default_headers) && !err; header++)
		err = web_headers_default(ledger, list, header->name, header->value);
	return err;
}

static int adjust_headers(struct fetch *fetch)
{
	struct weft_ledger *ledger = js_ledger(fetch->op.ctx);
	struct web_header_list *list = &fetch->request.message.list;
	int err = web_headers_end_hop(ledger, list);

	for (size_t i = 0; i < ARRAY_SIZE(connection_headers) && list->count && !err; i++)
		err = web_headers_delete(ledger, list, connection_headers[i]);
	/* A function is often a proxy, which must not ask for what its client did not. */
	if (!err && !web_like_workerd(fetch->op.ctx))
		err = add_default_headers(ledger, list);
	return err ?: adjust_cache_headers(ledger, list, fetch->request.options[WEB_CACHE]);
}

/* A function that fetches itself would otherwise go on after its client has left, and for ever. */
static int count_hop(struct fetch *fetch)
{
	struct js_realm *owner = js_agent_self()->realm;
	unsigned int hops = owner->ops->hops ? owner->ops->hops(owner, fetch->url.parts.host) : 0;
	JSContext *ctx = fetch->op.ctx;
	char digit = (char)('0' + hops);

	if (likely(!hops))
		return 0;
	if (hops > JS_MAX_HOPS)
		return web_throw_fetch_error(
			ctx, 0, "a loop: this server has fetched from itself %d times in a row",
			JS_MAX_HOPS);
	return web_check(ctx,
			 web_headers_set(js_ledger(ctx), &fetch->request.message.list,
					 WEFT_STR(JS_HOPS_HEADER), (struct weft_str){ &digit, 1 }));
}

static int keep_cf(struct fetch *fetch)
{
	JSContext *ctx = fetch->op.ctx;
	JS_AUTO JSValue json = JS_UNDEFINED;
	JS_AUTO_STR struct weft_str text = { 0 };

	if (fetch->request.has_cf)
		json = JS_JSONStringify(ctx, fetch->request.cf, JS_UNDEFINED, JS_UNDEFINED);
	if (!JS_IsString(json))
		return JS_IsException(json) ? -1 : 0;
	text = js_to_usv_string(ctx, json);
	if (!text.data)
		return -1;
	if (text.len > WEB_HEADERS_MAX_SIZE)
		return web_throw_fetch_error(ctx, 0, "cf may take at most %zu bytes as JSON",
					     WEB_HEADERS_MAX_SIZE);
	fetch->carriage.cf.ledger = js_ledger(ctx);
	weft_buf_add_str(&fetch->carriage.cf, text);
	return web_check(ctx, fetch->carriage.cf.failed ? -ENOMEM : 0);
}

static int prepare_websocket(struct fetch *fetch)
{
	JSContext *ctx = fetch->op.ctx;
	struct weft_ws_account *account = fetch->websockets = web_socket_account(ctx);
	const char *refusal;

	if (!account)
		return -1;
	refusal = weft_ws_account_refusal(account);
	return refusal ? web_throw_fetch_error(ctx, -EMFILE, "%s", refusal) : 0;
}

int web_fetch_prepare(struct fetch *fetch)
{
	if (fetch->carriage.carrier)
		return keep_cf(fetch);
	if (unlikely(web_fetch_wants_websocket(fetch)) && prepare_websocket(fetch))
		return -1;
	return web_check(fetch->op.ctx, adjust_headers(fetch)) || count_hop(fetch) ? -1 : 0;
}

void web_fetch_leave_carrier(struct fetch *fetch)
{
	struct carriage *carriage = &fetch->carriage;

	if (carriage->call)
		carriage->carrier->leave(fetch->op.ctx, carriage->call,
					 carriage->whole ? 0 : -ECANCELED);
	carriage->call = NULL;
	carriage->whole = false;
}

/* No connection frames the body, so the headers say here what one would have. */
static int state_length(struct fetch *fetch, const struct weft_pipe *pipe)
{
	struct web_message *message = &fetch->request.message;
	struct weft_ledger *ledger = js_ledger(fetch->op.ctx);
	int64_t length = pipe ? weft_pipe_length(pipe) : (int64_t)message->body.bytes.len;
	int err = web_headers_delete(ledger, &message->list, WEFT_STR("transfer-encoding"));
	char digits[24];

	if (!message->body.state || length == WEFT_LENGTH_UNKNOWN)
		return err   ?:
			       web_headers_delete(ledger, &message->list,
						  WEFT_STR("content-length"));
	snprintf(digits, sizeof(digits), "%" PRId64, length);
	return err   ?:
		       web_headers_set(ledger, &message->list, WEFT_STR("Content-Length"),
				       weft_str_of(digits));
}

static int start_carrier(struct fetch *fetch, struct weft_pipe *pipe)
{
	const struct web_url_parts *url = &fetch->url.parts;
	const struct web_message *message = &fetch->request.message;
	struct carriage *carriage = &fetch->carriage;
	int err = state_length(fetch, pipe);
	struct web_cargo cargo = {
		.request.method = fetch->request.method,
		.request.target = url->target,
		.request.content = { message->list.items, message->list.count,
				     pipe ? WEFT_STR("") : message->body.bytes, pipe },
		.host = url->host,
		.cf = weft_buf_str(&carriage->cf),
		.secure = url->protocol.len == strlen("https:"),
	};

	if (!err)
		carriage->call = carriage->carrier->start(fetch->op.ctx, carriage->target, &cargo,
							  &web_fetch_call_ops, fetch);
	else if (pipe)
		weft_pipe_close(pipe);
	return err;
}

/* @pipe, the reading end of a streamed body, is consumed. It calls no engine: 0 or -ENOMEM. */
static int start_call(struct fetch *fetch, struct weft_http_client *client, struct weft_pipe *pipe)
{
	JSContext *ctx = fetch->op.ctx;
	const struct web_url_parts *url = &fetch->url.parts;
	const struct web_message *message = &fetch->request.message;
	struct weft_http_hop hop = {
		.https = url->protocol.len == strlen("https:"),
		.host = url->hostname,
		.policy = js_realm(ctx)->settings.policy,
		.ledger = js_ledger(ctx),
		/* Bytes that go through a pipe could not be sent again if the connection were stale. */
		.fresh = pipe && message->body.state == WEB_BODY_BYTES,
		.websockets = fetch->websockets,
	};
	struct weft_http_request request = {
		.method = fetch->request.method,
		.target = url->target,
		.content = { message->list.items, message->list.count, message->body.bytes, pipe },
	};

	if (fetch->carriage.carrier)
		return start_carrier(fetch, pipe);
	if (!url->port.len)
		hop.port = hop.https ? 443 : 80;
	for (size_t i = 0; i < url->port.len; i++)
		hop.port = hop.port * 10 + (url->port.data[i] - '0');
	fetch->call = weft_http_call_start(client, &hop, &request, &web_fetch_call_ops, fetch);
	return fetch->call ? 0 : -ENOMEM;
}

static void upload_ended(JSContext *ctx, JSValueConst error, bool failed, JSValueConst upload)
{
	if (failed && JS_DefinePropertyValue(ctx, upload, JS_ATOM_cause, JS_DupValue(ctx, error),
					     JS_PROP_C_W_E) < 0)
		js_report_exception(ctx);
}

static int send_stream(struct fetch *fetch, struct weft_http_client *client)
{
	JSContext *ctx = fetch->op.ctx;
	struct web_message *message = &fetch->request.message;
	JS_AUTO JSValue stream = JS_DupValue(ctx, message->body.value);
	JS_AUTO JSValue upload = JS_UNDEFINED;
	struct weft_pipe *pipe = NULL;
	enum weft_coding coding;

	if (web_content_coding(&message->list, &coding))
		pipe = web_stream_take_encoded_pipe(stream, coding);
	pipe = pipe ?: web_stream_take_pipe(stream);
	if (pipe)
		return web_check(ctx, start_call(fetch, client, pipe));

	upload = JS_NewObjectProto(ctx, JS_NULL);
	if (JS_IsException(upload))
		return -1;
	fetch->upload = JS_DupValue(ctx, upload);
	pipe = weft_pipe_create(js_io(), web_stream_length(stream));
	if (!pipe)
		return web_check(ctx, -ENOMEM);
	weft_pipe_charge_to(pipe, js_ledger(ctx));
	if (start_call(fetch, client, pipe)) {
		weft_pipe_fail(pipe, -ENOMEM, NULL);
		return web_check(ctx, -ENOMEM);
	}
	return web_stream_pump(ctx, stream, pipe, upload_ended, upload);
}

/* The request keeps its body, which a redirect may ask for again. */
static int send_in_pieces(struct fetch *fetch, struct weft_http_client *client)
{
	JSContext *ctx = fetch->op.ctx;
	struct weft_pipe *pipe = NULL;
	struct web_body copy = { 0 };

	if (!web_body_clone(ctx, &copy, &fetch->request.message.body))
		pipe = web_body_feed(ctx, &copy);
	if (pipe)
		return web_check(ctx, start_call(fetch, client, pipe));
	web_body_free(JS_GetRuntime(ctx), &copy);
	return -1;
}

int web_fetch_send(struct fetch *fetch)
{
	struct weft_http_client *client = fetch->carriage.carrier ? NULL : web_http_client();

	fetch->stage = AWAITING_HEAD;
	if (!client && !fetch->carriage.carrier)
		return web_check(fetch->op.ctx, -ENOMEM);
	if (fetch->request.message.body.state == WEB_BODY_STREAM)
		return send_stream(fetch, client);
	if (fetch->request.message.body.bytes.len > WEB_LARGE_BODY)
		return send_in_pieces(fetch, client);
	return web_check(fetch->op.ctx, start_call(fetch, client, NULL));
}
