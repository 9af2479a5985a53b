/* Sending a Response to a client. */
#include <errno.h>

#include "web/fetch/response.h"
#include "web/snapshot.h"
#include "web/streams/streams.h"
#include "web/websocket/websocket.h"

/**
 * struct sending
 * @encodes: the body is to go out in @coding
 */
struct sending {
	const struct web_reply *reply;
	struct web_response *response;
	struct weft_http_response http;
	bool encodes;
	enum weft_coding coding;
};

/* Script may change the headers until the last moment, so they are looked up only here. */
static int transmit(struct sending *sending)
{
	const struct web_header_list *list = web_message_list(&sending->response->message);

	sending->http.content.headers = list->items;
	sending->http.content.header_count = list->count;
	sending->reply->send(sending->reply->user, &sending->http);
	return 0;
}

static int send_bytes(JSContext *ctx, struct sending *sending, struct weft_str bytes)
{
	WEFT_AUTO_BUF struct weft_buf encoded = { .ledger = js_ledger(ctx) };
	struct weft_codec *codec;
	int result;

	sending->http.content.bytes = bytes;
	if (likely(!sending->encodes))
		return transmit(sending);
	/* This stands for a body that was left out, whose length its encoding would misstate. */
	if (!bytes.len && weft_str_equal(sending->reply->request->method, WEFT_STR("HEAD")))
		return transmit(sending);

	codec = weft_codec_create(encoded.ledger, sending->coding, WEFT_ENCODE);
	if (!codec)
		return web_check(ctx, -ENOMEM);
	while ((result = weft_codec_step(codec, &bytes, &encoded, WEFT_CODEC_FINISH)) ==
	       WEFT_CODEC_AGAIN)
		weft_preempt_point();
	weft_codec_destroy(codec);
	if (result < 0)
		return web_check(ctx, -ENOMEM);
	sending->http.content.bytes = weft_buf_str(&encoded);
	return transmit(sending);
}

/* @pipe is a reading end, and is consumed. This does not call the engine: 0 or -ENOMEM. */
static int send_pipe(JSContext *ctx, struct sending *sending, struct weft_pipe *pipe)
{
	if (sending->encodes)
		pipe = weft_codec_filter(js_io(), pipe, sending->coding, WEFT_ENCODE,
					 js_ledger(ctx));
	if (!pipe)
		return -ENOMEM;
	sending->http.content.pipe = pipe;
	sending->http.encoded = sending->encodes;
	return transmit(sending);
}

static int send_in_pieces(JSContext *ctx, struct sending *sending, struct web_body *body)
{
	struct weft_pipe *pipe = web_body_feed(ctx, body);

	return pipe ? web_check(ctx, send_pipe(ctx, sending, pipe)) : -1;
}

static void print_failure(JSContext *ctx, JSValueConst error, bool failed, JSValueConst data)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };

	if (!failed)
		return;
	weft_buf_puts(&text, "the response's body was cut short by ");
	js_format_error(ctx, error, &text);
	js_print(ctx, LOG_LEVEL_ERROR, weft_buf_str(&text));
}

static int send_stream(JSContext *ctx, struct sending *sending, JSValueConst stream)
{
	struct weft_pipe *pipe = NULL;
	int err;

	if (sending->encodes)
		pipe = web_stream_take_encoded_pipe(stream, sending->coding);
	if (pipe)
		sending->encodes = false;
	else
		pipe = web_stream_take_pipe(stream);
	if (pipe)
		return web_check(ctx, send_pipe(ctx, sending, pipe));

	pipe = weft_pipe_create(js_io(), web_stream_length(stream));
	if (!pipe)
		return web_check(ctx, -ENOMEM);
	weft_pipe_charge_to(pipe, js_ledger(ctx));
	if (send_pipe(ctx, sending, pipe)) {
		weft_pipe_fail(pipe, -ENOMEM, NULL);
		return web_check(ctx, -ENOMEM);
	}
	if (weft_str_equal(sending->reply->request->method, WEFT_STR("HEAD"))) {
		weft_pipe_finish(pipe);
		err = web_stream_cancel(ctx, stream, JS_UNDEFINED);
	} else {
		err = web_stream_pump(ctx, stream, pipe, print_failure, JS_UNDEFINED);
	}
	if (err)
		js_report_exception(ctx);
	return 0;
}

static bool goes_whole(const struct sending *sending, size_t len)
{
	return likely(len <= WEB_SNAPSHOT_SIZE) ||
	       len <= min(WEB_LARGE_BODY, sending->reply->whole_limit);
}

static int send_body(JSContext *ctx, struct sending *sending, struct web_body *body)
{
	JS_AUTO_STR struct weft_str text = { 0 };
	JS_AUTO JSValue stream = JS_UNDEFINED;
	struct weft_str bytes = body->bytes;
	int err;

	if (!body->state)
		return transmit(sending);
	if (body->state == WEB_BODY_STREAM) {
		stream = JS_DupValue(ctx, body->value);
		if (!web_stream_take_bytes(stream, &bytes))
			return send_stream(ctx, sending, stream);
		if (goes_whole(sending, bytes.len))
			return send_bytes(ctx, sending, bytes);
		*body = (struct web_body){ WEB_BODY_BYTES, body->value, bytes, NULL };
	}
	if (body->state == WEB_BODY_STRING) {
		bytes = text = js_to_usv_string(ctx, body->value);
		if (!text.data)
			return -1;
	}
	if (!goes_whole(sending, bytes.len))
		return send_in_pieces(ctx, sending, body);
	err = send_bytes(ctx, sending, bytes);
	web_body_free(JS_GetRuntime(ctx), body);
	return err;
}

static int send_socket(JSContext *ctx, struct sending *sending)
{
	if (!weft_http_wants_websocket(&sending->reply->request->content)) {
		JS_ThrowTypeError(ctx,
				  "Worker tried to return a WebSocket in a response to a request "
				  "which did not contain the header \"Upgrade: websocket\".");
		return -1;
	}
	sending->http.websocket = web_socket_take_end(ctx, sending->response->socket);
	return sending->http.websocket ? transmit(sending) : -1;
}

static const char *describe(JSValueConst value)
{
	if (JS_IsUndefined(value))
		return "undefined";
	if (JS_IsNull(value))
		return "null";
	if (JS_IsString(value))
		return "a string";
	return JS_IsObject(value) ? "another kind of object" : "a primitive value";
}

int web_response_send(JSContext *ctx, JSValueConst value, const struct web_reply *reply)
{
	struct web_response *response = js_unwrap(value, &web_response_class);
	struct sending sending = { .reply = reply, .response = response };
	JS_AUTO_STR struct weft_str reason = { 0 };

	if (!response) {
		JS_ThrowTypeError(ctx, "the handler must return a Response, not %s",
				  describe(value));
		return -1;
	}
	if (!response->status) {
		JS_ThrowTypeError(ctx, "Response.error() stands for a failure, and cannot be sent");
		return -1;
	}
	if (web_message_heed_abort(ctx, &response->message) ||
	    web_body_check_usable(ctx, &response->message.body))
		return -1;
	sending.encodes = !response->manual &&
			  web_content_coding(web_message_list(&response->message), &sending.coding);
	if (JS_IsString(response->status_text)) {
		reason = web_reason_bytes(ctx, response->status_text);
		if (!reason.data)
			return -1;
	}
	sending.http.status = response->status;
	sending.http.reason = reason;
	if (unlikely(response->status == 101))
		return send_socket(ctx, &sending);
	return send_body(ctx, &sending, &response->message.body);
}
