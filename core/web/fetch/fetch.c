/*
 * fetch().
 *
 * The client's callbacks only record what came. The operation's task then follows a redirect or
 * settles the promise. If the body is still coming, the operation lives on as its relay, without
 * holding its scope open: that is how an abort reaches the body, and how its turn ends.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <weft/http_server.h>

#include "js/atoms.h"
#include "js/module.h"
#include "web/events/abort.h"
#include "web/fetch/carrier.h"
#include "web/fetch/network.h"
#include "web/fetch/relay.h"
#include "web/fetch/turn.h"
#include "web/streams/streams.h"
#include "web/workerd.h"

enum stage {
	AWAITING_TURN,
	AWAITING_HEAD,
	RELAYING_BODY
};

/**
 * struct fetch_result - what the client's callback was given
 * @text: the message of @error, or else an unusual reason phrase
 */
struct fetch_result {
	int error, status;
	bool usual_text;
	struct weft_buf text;
	struct web_header_list list;
	struct web_body body;
	struct weft_pipe *pipe;
};

/**
 * struct carriage - for a fetch that has a carrier
 * @call:  until the carrier has been told that it is over
 * @whole: all of that call's response has been taken
 */
struct carriage {
	const struct web_carrier *carrier;
	JSValue target;
	struct weft_buf cf;
	void *call;
	bool whole;
};

/**
 * struct fetch
 * @upload: an object whose `cause` is the error of the request's stream, once it has one
 * @stream: the response's body, kept only if there is a signal to abort it
 */
struct fetch {
	struct js_op op;
	enum stage stage;
	struct web_request request;
	struct web_parsed_url url;
	struct web_turn turn;
	struct weft_http_call *call;
	struct carriage carriage;
	struct fetch_result answer;
	struct web_relay relay;
	struct web_abort_algorithm abort;
	JSValue upload, stream;
	unsigned int redirects;
};

static const struct weft_http_header default_headers[] = {
	{ WEB_LITERAL("Accept-Encoding"), WEB_LITERAL("gzip, deflate, br") },
	{ WEB_LITERAL("Accept"), WEB_LITERAL("*/*") },
	{ WEB_LITERAL("User-Agent"), WEB_LITERAL("weft") },
};

/* These often come along with an incoming request's headers, and the client would send them. */
static const struct weft_str connection_headers[] = { WEB_LITERAL("host"), WEB_LITERAL("expect") };

static void on_responded(void *user, const struct weft_http_response *response)
{
	const struct weft_http_content *content = &response->content;
	struct fetch *fetch = user;
	struct fetch_result *answer = &fetch->answer;
	struct weft_ledger *ledger = answer->text.ledger;

	fetch->call = NULL;
	answer->status = response->status;
	answer->pipe = content->pipe;
	fetch->carriage.whole = !content->pipe;
	answer->usual_text = (fetch->carriage.carrier && !response->reason.len) ||
			     weft_str_equal(response->reason, weft_http_reason(response->status));
	if (!answer->usual_text)
		weft_buf_add_str(&answer->text, response->reason);
	web_headers_borrow(&answer->list, content->headers, content->header_count);
	if (web_headers_own(ledger, &answer->list) || answer->text.failed ||
	    (!content->pipe && web_body_copy(ledger, &answer->body, content->bytes)))
		answer->error = -ENOMEM;
	js_op_wake(&fetch->op);
}

static void on_failed(void *user, int error, const char *message)
{
	struct fetch *fetch = user;

	fetch->call = NULL;
	fetch->answer.error = error;
	weft_buf_puts(&fetch->answer.text, message);
	js_op_wake(&fetch->op);
}

static const struct weft_http_call_ops call_ops = { on_responded, on_failed };

static void close_answer(struct fetch_result *answer)
{
	if (answer->pipe)
		weft_pipe_close(answer->pipe);
	answer->pipe = NULL;
}

static void free_answer(JSContext *ctx, struct fetch_result *answer)
{
	close_answer(answer);
	weft_buf_free(&answer->text);
	web_headers_free(js_ledger(ctx), &answer->list);
	web_body_free(JS_GetRuntime(ctx), &answer->body);
	*answer = (struct fetch_result){ .text.ledger = js_ledger(ctx) };
}

/* The signal that aborts it, or NULL. A client's leaving aborts only a fetch that asks for that. */
static JSValueConst *signal_of(struct fetch *fetch)
{
	JSValueConst *follows = &fetch->request.follows;

	return JS_IsObject(*follows) && web_is_signal(*follows) ? follows : NULL;
}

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

static void leave_carrier(struct fetch *fetch)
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
							  &call_ops, fetch);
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
	fetch->call = weft_http_call_start(client, &hop, &request, &call_ops, fetch);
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

static int send_request(struct fetch *fetch)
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

static void relay_ended(struct web_relay *relay)
{
	struct fetch *fetch = container_of(relay, struct fetch, relay);

	fetch->carriage.whole = !relay->status;
	web_turn_end(&fetch->turn);
	js_op_wake(&fetch->op);
}

/* Returns the reading end of the answer's body, or NULL without memory. */
static struct weft_pipe *take_pipe(struct fetch *fetch)
{
	struct weft_ledger *ledger = js_ledger(fetch->op.ctx);
	struct weft_str bytes = fetch->answer.body.bytes;
	struct weft_pipe *pipe = fetch->answer.pipe;

	fetch->answer.pipe = NULL;
	if (pipe && weft_pipe_status(pipe) == -EAGAIN)
		return web_relay_start(&fetch->relay, js_io(), ledger, pipe, relay_ended);
	if (pipe) {
		fetch->carriage.whole = !weft_pipe_status(pipe);
		return pipe;
	}

	pipe = weft_pipe_create(js_io(), (int64_t)bytes.len);
	if (!pipe)
		return NULL;
	weft_pipe_charge_to(pipe, ledger);
	if (weft_pipe_write(pipe, bytes.data, bytes.len))
		weft_pipe_fail(pipe, -ENOMEM, NULL);
	else
		weft_pipe_finish(pipe);
	return pipe;
}

static int give_body(struct fetch *fetch, struct web_response *response)
{
	JSContext *ctx = fetch->op.ctx;
	struct web_message *message = &response->message;
	enum weft_coding coding;
	bool decodes = !response->manual && web_content_coding(&message->list, &coding);
	struct weft_pipe *pipe;

	if (web_is_null_body_status(response->status) ||
	    weft_str_equal(fetch->request.method, WEFT_STR("HEAD"))) {
		fetch->carriage.whole = true;
		return 0;
	}
	if (!decodes && !fetch->answer.pipe)
		return web_body_move(ctx, &message->body, &fetch->answer.body);

	pipe = take_pipe(fetch);
	if (!pipe)
		return web_check(ctx, -ENOMEM);
	if (fetch->relay.source)
		fetch->stage = RELAYING_BODY;
	if (web_body_set_stream(ctx, &message->body,
				decodes ? web_stream_from_encoded_pipe(ctx, pipe, coding) :
					  web_stream_from_pipe(ctx, pipe)))
		return -1;
	if (signal_of(fetch))
		fetch->stream = JS_DupValue(ctx, message->body.value);
	return 0;
}

/* A Response with all that does not depend on the URL's scheme. */
static JSValue new_response(struct fetch *fetch, struct web_response **data)
{
	JSContext *ctx = fetch->op.ctx;
	JS_AUTO JSValue object = js_new(ctx, &web_response_class, JS_UNDEFINED, data);
	struct web_response *response = *data;

	if (JS_IsException(object))
		return JS_EXCEPTION;
	response->url = js_from_utf8(ctx, fetch->url.parts.bare);
	response->redirected = fetch->redirects;
	response->manual = fetch->request.options[WEB_RESPONSE_ENCODING];
	response->message.fetched = true;
	if (signal_of(fetch))
		response->message.signal = JS_DupValue(ctx, *signal_of(fetch));
	return JS_IsException(response->url) ? JS_EXCEPTION : js_take(&object);
}

static JSValue network_response(struct fetch *fetch)
{
	JSContext *ctx = fetch->op.ctx;
	struct fetch_result *answer = &fetch->answer;
	struct web_response *response = NULL;
	JS_AUTO JSValue object = new_response(fetch, &response);

	if (JS_IsException(object))
		return JS_EXCEPTION;
	/* A function may pass the headers on, and the server's "close" must not close its client. */
	if (web_like_workerd(ctx) &&
	    web_check(ctx, web_headers_end_hop(js_ledger(ctx), &answer->list)))
		return JS_EXCEPTION;
	response->status = answer->status;
	response->usual_text = answer->usual_text;
	response->message.list = answer->list;
	response->message.list.immutable = true;
	answer->list = (struct web_header_list){ 0 };
	if (!answer->usual_text)
		response->status_text = web_header_text(ctx, weft_buf_str(&answer->text));
	if (JS_IsException(response->status_text) || give_body(fetch, response))
		return JS_EXCEPTION;
	return js_take(&object);
}

static JSValue data_response(struct fetch *fetch)
{
	struct web_response *response = NULL;
	JS_AUTO JSValue object = new_response(fetch, &response);

	if (JS_IsException(object) ||
	    web_read_data_url(fetch->op.ctx, fetch->url.parts.bare, &response->message))
		return JS_EXCEPTION;
	response->status = 200;
	response->usual_text = true;
	response->message.list.immutable = true;
	if (weft_str_equal(fetch->request.method, WEFT_STR("HEAD"))) {
		web_body_free(JS_GetRuntime(fetch->op.ctx), &response->message.body);
		response->message.body.state = WEB_BODY_NULL;
	}
	return js_take(&object);
}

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
	leave_carrier(fetch);
	free_answer(ctx, &fetch->answer);
	return send_request(fetch);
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
	settle(fetch, network_response(fetch));
	return 0;
}

static int take_turn(struct fetch *fetch)
{
	if (fetch->turn.granted)
		return send_request(fetch);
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
	leave_carrier(fetch);
	close_answer(&fetch->answer);
	web_relay_cut(&fetch->relay, "the fetch was aborted, or its request has ended");
	web_turn_end(&fetch->turn);
}

static void fetch_drop(struct js_op *op)
{
	struct fetch *fetch = (struct fetch *)op;

	web_signal_remove(&fetch->abort);
	web_request_free(JS_GetRuntime(op->ctx), &fetch->request);
	weft_buf_free(&fetch->url.text);
	free_answer(op->ctx, &fetch->answer);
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

static int prepare_for_network(struct fetch *fetch)
{
	return web_check(fetch->op.ctx, adjust_headers(fetch)) || count_hop(fetch) ? -1 : 0;
}

static int start(struct fetch *fetch)
{
	JSContext *ctx = fetch->op.ctx;
	JSValueConst *signal = signal_of(fetch);
	bool carried = fetch->carriage.carrier;

	if (signal && web_signal_aborted(*signal)) {
		fetch_abort(ctx, &fetch->abort, web_signal_reason(*signal));
		return 0;
	}
	if (parse_request_url(fetch))
		return -1;
	if (weft_str_equal(fetch->url.parts.protocol, WEFT_STR("data:"))) {
		settle(fetch, data_response(fetch));
		return 0;
	}
	/* It is about to be rejected, so the server should not hear of it. */
	if (js_abandoning())
		return 0;
	if (check_reachable(fetch) || (carried ? keep_cf(fetch) : prepare_for_network(fetch)) ||
	    web_body_flatten(ctx, &fetch->request.message.body) ||
	    (!carried && web_turn_ask(&fetch->turn, &fetch->op)))
		return -1;
	if (signal)
		web_signal_add(*signal, &fetch->abort, fetch_abort);
	return carried || fetch->turn.granted ? send_request(fetch) : 0;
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
