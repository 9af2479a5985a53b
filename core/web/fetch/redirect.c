/* What a redirect does to a request. */
#include <errno.h>

#include "web/fetch/network.h"

static const struct weft_str body_headers[] = {
	WEB_LITERAL("content-encoding"),
	WEB_LITERAL("content-language"),
	WEB_LITERAL("content-location"),
	WEB_LITERAL("content-type"),
};

static const struct weft_str credential_headers[] = {
	WEB_LITERAL("authorization"),
	WEB_LITERAL("cookie"),
	WEB_LITERAL("proxy-authorization"),
};

static int delete_all(JSContext *ctx, struct web_request *request, const struct weft_str *names,
		      size_t count)
{
	int err = 0;

	for (size_t i = 0; i < count && !err; i++)
		err = web_headers_delete(js_ledger(ctx), &request->message.list, names[i]);
	return web_check(ctx, err);
}

static bool leaves_body_behind(struct weft_str method, int status)
{
	return status == 303 || (status < 303 && weft_str_equal(method, WEFT_STR("POST")));
}

static int parse_location(JSContext *ctx, struct weft_str location, struct weft_str base,
			  struct web_parsed_url *url)
{
	WEFT_AUTO_BUF struct weft_buf ascii = { .ledger = js_ledger(ctx) };

	web_add_escaped(&ascii, location);
	if (ascii.failed)
		return web_check(ctx, -ENOMEM);
	if (web_url_parse(weft_buf_str(&ascii), &base, &url->text, &url->parts))
		return web_throw_fetch_error(ctx, 0, "a redirect's Location is not a valid URL");
	if (!web_is_http_url(&url->parts))
		return web_throw_fetch_error(ctx, 0, "a redirect leads to a URL that is not HTTP");
	return 0;
}

int web_follow_redirect(JSContext *ctx, struct web_request *request, struct web_parsed_url *url,
			int status, struct weft_str location)
{
	WEFT_AUTO_BUF struct weft_buf old_text = url->text;
	struct web_url_parts old = url->parts;
	struct web_body *body = &request->message.body;

	url->text = (struct weft_buf){ .ledger = old_text.ledger };
	if (parse_location(ctx, location, old.href, url))
		return -1;

	if (leaves_body_behind(request->method, status)) {
		web_body_free(JS_GetRuntime(ctx), body);
		body->state = WEB_BODY_NULL;
		if (!web_is_get_or_head(request->method)) {
			request->method = WEFT_STR("GET");
			if (delete_all(ctx, request, body_headers, ARRAY_SIZE(body_headers)))
				return -1;
		}
	} else if (body->state == WEB_BODY_STREAM) {
		return web_throw_fetch_error(
			ctx, 0, "a %d redirect needs the body again, but it was a stream", status);
	}

	if (weft_str_equal(old.protocol, url->parts.protocol) &&
	    weft_str_equal(old.host, url->parts.host))
		return 0;
	return delete_all(ctx, request, credential_headers, ARRAY_SIZE(credential_headers));
}
