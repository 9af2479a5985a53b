/* Recording what a fetch is answered, and making a Response of it. */
#include <errno.h>
#include <weft/http_server.h>

#include "web/fetch/operation.h"
#include "web/streams/streams.h"
#include "web/websocket/websocket.h"
#include "web/workerd.h"

static void on_responded(void *user, const struct weft_http_response *response)
{
	const struct weft_http_content *content = &response->content;
	struct fetch *fetch = user;
	struct fetch_result *answer = &fetch->answer;
	struct weft_ledger *ledger = answer->text.ledger;

	fetch->call = NULL;
	answer->status = response->status;
	answer->pipe = content->pipe;
	answer->websocket = response->websocket;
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

const struct weft_http_call_ops web_fetch_call_ops = { on_responded, on_failed };

void web_fetch_close_answer(struct fetch_result *answer)
{
	if (answer->pipe)
		weft_pipe_close(answer->pipe);
	answer->pipe = NULL;
	weft_ws_drop(answer->websocket);
	answer->websocket = NULL;
}

void web_fetch_free_answer(JSContext *ctx, struct fetch_result *answer)
{
	web_fetch_close_answer(answer);
	weft_buf_free(&answer->text);
	web_headers_free(js_ledger(ctx), &answer->list);
	web_body_free(JS_GetRuntime(ctx), &answer->body);
	*answer = (struct fetch_result){ .text.ledger = js_ledger(ctx) };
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
	if (web_fetch_signal(fetch))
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
	if (web_fetch_signal(fetch))
		response->message.signal = JS_DupValue(ctx, *web_fetch_signal(fetch));
	return JS_IsException(response->url) ? JS_EXCEPTION : js_take(&object);
}

JSValue web_fetch_network_response(struct fetch *fetch)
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
	if (unlikely(answer->websocket))
		response->socket = web_socket_from_end(ctx, &answer->websocket);
	if (JS_IsException(response->status_text) || JS_IsException(response->socket) ||
	    give_body(fetch, response))
		return JS_EXCEPTION;
	return js_take(&object);
}

JSValue web_fetch_data_response(struct fetch *fetch)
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
