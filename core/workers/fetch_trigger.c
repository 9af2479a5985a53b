/* From an HTTP request to a Request, and from a Response to an HTTP response. */
#include "workers/fetch_trigger.h"

#include "web/fetch/request.h"
#include "workers/trigger.h"

static JSValue with_cf(JSContext *ctx, JSValue object, struct weft_str json)
{
	struct web_request *request = js_unwrap(object, &web_request_class);

	if (!request)
		return object;
	request->cf = JS_ParseJSON(ctx, json.data, json.len, "cf");
	request->has_cf = true;
	if (!JS_IsException(request->cf))
		return object;
	JS_FreeValue(ctx, object);
	return JS_EXCEPTION;
}

static JSValue make_request(JSContext *ctx, void *opaque)
{
	struct fetch_input *input = opaque;
	JSValue request = web_request_from_http(ctx, input->http, input->host, input->secure);

	return likely(!input->cf.len) ? request : with_cf(ctx, request, input->cf);
}

static bool is_response(JSValueConst value)
{
	return js_unwrap(value, &web_response_class);
}

static void send_response(void *call, const struct weft_http_response *response)
{
	const struct weft_http_content *content = &response->content;
	struct answer answer = {
		.value = response,
		.size = content->pipe ? 0 : content->bytes.len,
		.pipe = content->pipe,
		.websocket = response->websocket,
	};

	call_answer(call, &answer);
}

static int take_response(struct call *call, JSValueConst result, size_t whole_limit)
{
	const struct fetch_input *input = call->input;
	struct web_reply reply = {
		.send = send_response,
		.user = call,
		.request = input->http,
		.whole_limit = whole_limit,
	};

	return web_response_send(call->function->ctx, result, &reply);
}

TRIGGER(fetch_trigger) = {
	.handler = "fetch",
	.argument = make_request,
	.detach = web_request_detach,
	.is_result = is_response,
	.answer = take_response,
	.abort = web_request_abort,
	.aborted_with = web_request_aborted_with,
};
