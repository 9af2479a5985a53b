/*
 * fetch(): the steps of one operation, from the call to its end.
 *
 * The client's callbacks only record what came. The operation's task then follows a redirect or
 * settles the promise. If the body is still coming, the operation lives on as its relay, without
 * holding its scope open: that is how an abort reaches the body, and how its turn ends.
 */
#include <errno.h>

#include "js/atoms.h"
#include "js/gate.h"
#include "js/module.h"
#include "web/fetch/operation.h"
#include "web/streams/streams.h"

/* Settles the promise, which may run script; it ends the fetch unless the body is still coming. */
static void settle(struct fetch *fetch, JSValue result)
{
	JSContext *ctx = fetch->op.ctx;
	struct js_promise promise = fetch->op.promise;

	fetch->op.promise = (struct js_promise){ 0 };
	if (fetch->stage == RELAYING_BODY && !JS_IsException(result))
		weft_op_hold(&fetch->op.base, false);
	else
		js_op_end(&fetch->op);
	js_promise_settle(ctx, &promise, result);
}

static int throw_failure(struct fetch *fetch)
{
	JSContext *ctx = fetch->op.ctx;
	const char *message = weft_buf_cstr(&fetch->answer.text);
	JS_AUTO JSValue cause = JS_UNDEFINED, error = JS_UNDEFINED;

	if (!message || fetch->answer.status)
		return web_check(ctx, -ENOMEM);
	if (JS_IsObject(fetch->upload))
		cause = JS_GetProperty(ctx, fetch->upload, JS_ATOM_cause);
	if (JS_IsUndefined(cause) && fetch->carriage.carrier) {
		fetch->carriage.carrier->throw(ctx, fetch->answer.error, weft_str_of(message));
		return -1;
	}
	if (JS_IsUndefined(cause))
		return web_throw_fetch_error(ctx, fetch->answer.error, "%s", message);

	error = JS_NewTypeError(ctx, "the stream of the request's body failed");
	if (!JS_IsException(error) &&
	    JS_DefinePropertyValue(ctx, error, JS_ATOM_cause, js_take(&cause),
				   JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE) >= 0)
		JS_Throw(ctx, js_take(&error));
	return -1;
}

static int follow(struct fetch *fetch, struct weft_str location)
{
	JSContext *ctx = fetch->op.ctx;

	if (++fetch->redirects > WEB_MAX_REDIRECTS)
		return web_throw_fetch_error(ctx, 0, "more than %d redirects", WEB_MAX_REDIRECTS);
	if (web_follow_redirect(ctx, &fetch->request, &fetch->url, fetch->answer.status, location))
		return -1;
	web_fetch_leave_carrier(fetch);
	web_fetch_free_answer(ctx, &fetch->answer);
	return web_fetch_send(fetch);
}

static int handle_answer(struct fetch *fetch)
{
	enum web_redirect_mode mode = fetch->request.options[WEB_REDIRECT];
	const struct weft_http_header *location = NULL;
	struct fetch_result *answer = &fetch->answer;

	if (answer->error)
		return throw_failure(fetch);
	if (web_is_redirect_status(answer->status) && mode != WEB_REDIRECT_MANUAL) {
		if (mode == WEB_REDIRECT_ERROR)
			return web_throw_fetch_error(fetch->op.ctx, 0,
						     "a %d redirect, and redirect is \"error\"",
						     answer->status);
		location = web_headers_find(&answer->list, WEFT_STR("location"));
	}
	if (location)
		return follow(fetch, location->value);
	settle(fetch, web_fetch_network_response(fetch));
	return 0;
}

static int take_turn(struct fetch *fetch)
{
	if (fetch->turn.granted)
		return web_fetch_send(fetch);
	return web_throw_fetch_error(
		fetch->op.ctx, -EBUSY,
		"%d other fetches stayed open for %d s; read or cancel their bodies",
		WEB_MAX_OPEN_FETCHES, WEB_MAX_FETCH_WAIT_S);
}

/* Rejects the promise with the pending exception, unless script has aborted the fetch meanwhile. */
static void fail(struct fetch *fetch)
{
	if (fetch->op.ended)
		JS_FreeValue(fetch->op.ctx, JS_GetException(fetch->op.ctx));
	else
		settle(fetch, JS_EXCEPTION);
}

static void fetch_run(struct js_op *op)
{
	struct fetch *fetch = (struct fetch *)op;

	if (fetch->stage == RELAYING_BODY)
		js_op_end(op);
	else if (fetch->stage == AWAITING_TURN ? take_turn(fetch) : handle_answer(fetch))
		fail(fetch);
}

static void fetch_stop(struct js_op *op)
{
	struct fetch *fetch = (struct fetch *)op;

	if (fetch->call)
		weft_http_call_cancel(fetch->call);
	web_fetch_leave_carrier(fetch);
	web_fetch_close_answer(&fetch->answer);
	web_relay_cut(&fetch->relay, "the fetch was aborted, or its request has ended");
	web_turn_end(&fetch->turn);
}

static void fetch_drop(struct js_op *op)
{
	struct fetch *fetch = (struct fetch *)op;

	web_signal_remove(&fetch->abort);
	web_request_free(JS_GetRuntime(op->ctx), &fetch->request);
	weft_buf_free(&fetch->url.text);
	web_fetch_free_answer(op->ctx, &fetch->answer);
	weft_buf_free(&fetch->carriage.cf);
	JS_FreeValue(op->ctx, fetch->carriage.target);
	JS_FreeValue(op->ctx, fetch->upload);
	JS_FreeValue(op->ctx, fetch->stream);
}

static const struct js_op_type fetch_type = {
	.size = sizeof(struct fetch),
	.source = WEFT_SOURCE_PUMP,
	.run = fetch_run,
	.stop = fetch_stop,
	.drop = fetch_drop,
};

static void fetch_abort(JSContext *ctx, struct web_abort_algorithm *algorithm, JSValueConst reason)
{
	struct fetch *fetch = container_of(algorithm, struct fetch, abort);
	const struct web_body *body = &fetch->request.message.body;
	JS_AUTO JSValue download = js_take(&fetch->stream), upload = JS_UNDEFINED;

	if (fetch->op.ended)
		return;
	if (body->state == WEB_BODY_STREAM)
		upload = JS_DupValue(ctx, body->value);
	if (fetch->stage == RELAYING_BODY)
		js_op_end(&fetch->op);
	else
		settle(fetch, JS_Throw(ctx, JS_DupValue(ctx, reason)));

	if (JS_IsObject(upload) && web_stream_cancel(ctx, upload, reason))
		js_report_exception(ctx);
	if (JS_IsObject(download) && web_stream_error(ctx, download, reason))
		js_report_exception(ctx);
}

static int parse_request_url(struct fetch *fetch)
{
	JSContext *ctx = fetch->op.ctx;

	if (fetch->url.text.len)
		return 0;
	return web_url_resolve(ctx, fetch->request.url, &fetch->url.text, &fetch->url.parts);
}

/* A WebSocket's handshake is a request to the same URL with http: or https:. */
static int leave_websocket_scheme(struct fetch *fetch)
{
	JSContext *ctx = fetch->op.ctx;
	struct weft_str scheme = fetch->url.parts.protocol, bare = fetch->url.parts.bare;
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };
	JS_AUTO JSValue url = JS_UNDEFINED;

	if ((!weft_str_equal(scheme, WEFT_STR("ws:")) &&
	     !weft_str_equal(scheme, WEFT_STR("wss:"))) ||
	    !web_fetch_wants_websocket(fetch))
		return 0;
	weft_buf_puts(&text, "http");
	weft_buf_add(&text, bare.data + strlen("ws"), bare.len - strlen("ws"));
	url = js_from_buf(ctx, &text);
	fetch->url.text.len = 0;
	return JS_IsException(url) ? -1 :
				     web_url_resolve(ctx, url, &fetch->url.text, &fetch->url.parts);
}

static int check_reachable(struct fetch *fetch)
{
	JSContext *ctx = fetch->op.ctx;
	struct weft_str scheme = fetch->url.parts.protocol;

	if (!web_is_http_url(&fetch->url.parts))
		return web_throw_fetch_error(
			ctx, 0, "%.*s URLs are not supported; use http:, https: or data:",
			(int)min(scheme.len, (size_t)32), scheme.data);
	if (js_realm(ctx)->offline)
		return web_throw_fetch_error(ctx, -EACCES, "a sandbox has no network");
	if (fetch->request.options[WEB_CACHE] == WEB_CACHE_ONLY_IF_CACHED)
		return web_throw_fetch_error(ctx, 0, "\"only-if-cached\", but there is no cache");
	return 0;
}

static int launch(struct fetch *fetch)
{
	if (fetch->carriage.carrier)
		return web_fetch_send(fetch);
	if (web_turn_ask(&fetch->turn, &fetch->op))
		return -1;
	return fetch->turn.granted ? web_fetch_send(fetch) : 0;
}

static void pass_gate(struct js_op *op, JSValueConst *error)
{
	if (error)
		JS_Throw(op->ctx, JS_DupValue(op->ctx, *error));
	if (error || launch((struct fetch *)op))
		fail((struct fetch *)op);
}

static int start(struct fetch *fetch)
{
	JSContext *ctx = fetch->op.ctx;
	JSValueConst *signal = web_fetch_signal(fetch);
	bool gated;

	if (signal && web_signal_aborted(*signal)) {
		fetch_abort(ctx, &fetch->abort, web_signal_reason(*signal));
		return 0;
	}
	if (parse_request_url(fetch) || leave_websocket_scheme(fetch))
		return -1;
	if (weft_str_equal(fetch->url.parts.protocol, WEFT_STR("data:"))) {
		settle(fetch, web_fetch_data_response(fetch));
		return 0;
	}
	/* It is about to be rejected, so the server should not hear of it. */
	if (js_abandoning())
		return 0;
	if (check_reachable(fetch) || web_fetch_prepare(fetch) ||
	    web_body_flatten(ctx, &fetch->request.message.body))
		return -1;
	gated = js_gate_is_shut(ctx);
	if (signal)
		web_signal_add(*signal, &fetch->abort, fetch_abort);
	return unlikely(gated) ? js_gate_op(&fetch->op, pass_gate) : launch(fetch);
}

JSValue web_fetch_via(JSContext *ctx, const struct web_carrier *carrier, JSValueConst target,
		      int argc, JSValueConst *argv)
{
	struct fetch *fetch =
		js_need_args(ctx, argc, 1, "fetch") ? NULL : js_op_new(ctx, &fetch_type);
	JS_AUTO JSValue promise = JS_UNDEFINED, integrity = JS_UNDEFINED;

	if (!fetch)
		return js_promise_of(ctx, JS_EXCEPTION);
	fetch->carriage.carrier = carrier;
	fetch->carriage.target = JS_DupValue(ctx, target);
	fetch->url.text.ledger = fetch->answer.text.ledger = js_ledger(ctx);
	promise = js_promise_new(ctx, &fetch->op.promise);
	if (JS_IsException(promise)) {
		js_op_end(&fetch->op);
		return JS_EXCEPTION;
	}

	js_op_pin(&fetch->op);
	if (web_request_init(ctx, &fetch->request, argv[0], js_arg(argc, argv, 1), &fetch->url) ||
	    start(fetch))
		fail(fetch);
	else
		integrity = JS_DupValue(ctx, fetch->request.integrity);
	js_op_unpin(&fetch->op);

	if (!JS_IsString(integrity) || !JS_ToBool(ctx, integrity))
		return js_take(&promise);
	return js_builtin_call(ctx, "web/fetch/integrity.js", "checkIntegrity", 2,
			       (JSValueConst[]){ promise, integrity });
}

static JSValue global_fetch(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return web_fetch_via(ctx, NULL, JS_UNDEFINED, argc, argv);
}

JS_GLOBAL("fetch", JS_IN_MOST, .function = global_fetch, .length = 1);
