/* env.ASSETS, whose fetch() asks the function's own snapshot. It never reaches the network. */
#include "workers/binding.h"

#include <errno.h>

#include "web/events/abort.h"
#include "web/fetch/network.h"
#include "web/streams/streams.h"
#include "workers/assets/answer.h"
#include "workers/function_internal.h"

struct asset_fetch {
	struct web_request request;
	struct web_parsed_url url;
	struct asset_answer answer;
	unsigned int redirects;
};

static void ask(JSContext *ctx, struct asset_fetch *fetch)
{
	const struct web_header_list *list = web_message_list(&fetch->request.message);
	struct weft_http_request http = {
		.method = fetch->request.method,
		.target = fetch->url.parts.target,
		.content = { .headers = list->items, .header_count = list->count },
	};
	const struct fetch_input input = {
		.http = &http,
		.host = fetch->url.parts.host,
		.secure = weft_str_equal(fetch->url.parts.protocol, WEFT_STR("https:")),
	};

	assets_answer(function_of(ctx)->source.assets, &input, &fetch->answer);
}

/* Return: 1 if the request has been changed to what a redirect asks for; otherwise 0, or -1. */
static int follow(JSContext *ctx, struct asset_fetch *fetch)
{
	const struct weft_http_response *response = &fetch->answer.response;
	const struct weft_http_header *location =
		weft_http_find(&response->content, WEFT_STR("location"));
	enum web_redirect_mode mode = fetch->request.options[WEB_REDIRECT];

	if (!web_is_redirect_status(response->status) || !location || mode == WEB_REDIRECT_MANUAL)
		return 0;
	if (mode == WEB_REDIRECT_ERROR)
		return web_throw_fetch_error(ctx, 0, "a redirect, but redirect is \"error\"");
	if (++fetch->redirects > WEB_MAX_REDIRECTS)
		return web_throw_fetch_error(ctx, 0, "more than %d redirects", WEB_MAX_REDIRECTS);
	return web_follow_redirect(ctx, &fetch->request, &fetch->url, response->status, location->value) ?:
		       1;
}

static int give_body(JSContext *ctx, const struct asset_answer *answer, struct web_body *body)
{
	struct weft_pipe *pipe;

	if (answer->response.content.bytes.data)
		return web_check(
			ctx, web_body_copy(js_ledger(ctx), body, answer->response.content.bytes));
	if (!answer->content)
		return 0;
	pipe = asset_download(answer->content, answer->offset, answer->len,
			      js_agent_self()->agent.payer, NULL);
	if (!pipe)
		return web_check(ctx, -ENOMEM);
	return web_body_set_stream(ctx, body, web_stream_from_pipe(ctx, pipe));
}

static JSValue make_response(JSContext *ctx, const struct asset_fetch *fetch)
{
	const struct weft_http_content *content = &fetch->answer.response.content;
	struct web_response *response = NULL;
	JS_AUTO JSValue object = js_new(ctx, &web_response_class, JS_UNDEFINED, &response);
	struct web_header_list *list;

	if (JS_IsException(object))
		return JS_EXCEPTION;
	response->status = fetch->answer.response.status;
	response->usual_text = true;
	response->redirected = fetch->redirects;
	/* If _headers gives a file a Content-Encoding, it is in that already. */
	response->manual = true;
	list = &response->message.list;
	web_headers_borrow(list, content->headers, content->header_count);
	if (web_check(ctx, web_headers_own(js_ledger(ctx), list)))
		return JS_EXCEPTION;
	list->immutable = true;
	response->url = js_from_utf8(ctx, fetch->url.parts.bare);
	if (JS_IsException(response->url) ||
	    give_body(ctx, &fetch->answer, &response->message.body))
		return JS_EXCEPTION;
	return js_take(&object);
}

static int prepare(JSContext *ctx, struct asset_fetch *fetch, JSValueConst input, JSValueConst init)
{
	struct web_request *request = &fetch->request;

	if (web_request_init(ctx, request, input, init, &fetch->url))
		return -1;
	if (JS_IsObject(request->follows) && web_is_signal(request->follows) &&
	    web_signal_aborted(request->follows)) {
		JS_Throw(ctx, JS_DupValue(ctx, web_signal_reason(request->follows)));
		return -1;
	}
	if (!fetch->url.text.len &&
	    web_url_resolve(ctx, request->url, &fetch->url.text, &fetch->url.parts))
		return -1;
	if (!web_is_http_url(&fetch->url.parts))
		return web_throw_fetch_error(ctx, 0, "an asset's URL must be http: or https:");
	return 0;
}

static JSValue fetch_asset(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct asset_fetch fetch = { .url.text.ledger = js_ledger(ctx) };
	JSValue result = JS_EXCEPTION;
	int again = !js_need_args(ctx, argc, 1, "fetch") &&
		    !prepare(ctx, &fetch, argv[0], js_arg(argc, argv, 1));

	while (again > 0) {
		asset_answer_init(&fetch.answer, js_ledger(ctx));
		ask(ctx, &fetch);
		again = follow(ctx, &fetch);
		if (!again)
			result = make_response(ctx, &fetch);
		asset_answer_free(&fetch.answer);
		weft_preempt_point();
	}
	web_request_free(JS_GetRuntime(ctx), &fetch.request);
	weft_buf_free(&fetch.url.text);
	return js_promise_of(ctx, result);
}

static const JSCFunctionListEntry fetcher_members[] = {
	JS_METHOD("fetch", 1, fetch_asset),
	JS_PROP_STRING_DEF("[Symbol.toStringTag]", "Fetcher", JS_PROP_CONFIGURABLE),
};

static JSValue make_fetcher(JSContext *ctx, struct weft_str config)
{
	JS_AUTO JSValue fetcher = JS_NewObject(ctx);

	if (JS_IsException(fetcher) ||
	    JS_SetPropertyFunctionList(ctx, fetcher, fetcher_members, ARRAY_SIZE(fetcher_members)))
		return JS_EXCEPTION;
	return js_take(&fetcher);
}

BINDING_TYPE(assets_binding);

static const struct binding_type assets_binding = { .make = make_fetcher };

int assets_add_binding(struct weft_buf *list, const char *name)
{
	return bindings_add(list, &assets_binding, weft_str_of(name), WEFT_STR(""));
}
