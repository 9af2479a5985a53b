/* The URL class. */
#include <errno.h>

#include "web/url/url_internal.h"
#include "web/workerd.h"

/* Changes to searchParams are serialised when the URL is next read, so many cost as one. */
static struct web_url *current(JSContext *ctx, JSValueConst self)
{
	struct web_url *url = js_this(ctx, self, &web_url_class);
	WEFT_AUTO_BUF struct weft_buf query = { .ledger = js_ledger(ctx) };
	int error = -ENOMEM;

	if (!url || likely(!url->stale))
		return url;
	web_search_params_serialize(url->params, &query);
	if (!query.failed)
		error = web_url_change(&url->href, &url->parts, WEB_URL_SEARCH,
				       weft_buf_str(&query));
	if (error) {
		web_url_throw(ctx, error, url->parts.href);
		return NULL;
	}
	url->stale = false;
	return url;
}

int web_url_resolve(JSContext *ctx, JSValueConst input, struct weft_buf *out,
		    struct web_url_parts *parts)
{
	const char *base_url = js_realm(ctx)->settings.base_url;
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, input);
	struct weft_str base;
	int error;

	if (!text.data)
		return -1;
	/*
	 * A function's base is its file, which is no business of a client's. The base makes no
	 * difference to the others here, and parsing it costs as much again.
	 */
	if (web_like_workerd(ctx) || !strncmp(text.data, "http://", strlen("http://")) ||
	    !strncmp(text.data, "https://", strlen("https://")))
		base_url = NULL;
	base = weft_str_of(base_url ?: "");
	error = web_url_parse(text, base_url ? &base : NULL, out, parts);
	if (error)
		web_url_throw(ctx, error, text);
	return error ? -1 : 0;
}

enum parse_for {
	FOR_CONSTRUCTOR,
	FOR_PARSE,
	FOR_CAN_PARSE
};

static JSValue parse(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int purpose)
{
	WEFT_AUTO_BUF struct weft_buf href = { .ledger = js_ledger(ctx) };
	JS_AUTO_STR struct weft_str input = { 0 }, base = { 0 };
	struct web_url_parts parts;
	struct web_url *url;
	JSValue result;
	int error;

	if (js_need_args(ctx, argc, 1, "URL"))
		return JS_EXCEPTION;
	input = js_to_usv_string(ctx, argv[0]);
	if (!input.data)
		return JS_EXCEPTION;
	if (!JS_IsUndefined(js_arg(argc, argv, 1))) {
		base = js_to_usv_string(ctx, argv[1]);
		if (!base.data)
			return JS_EXCEPTION;
	}

	error = web_url_parse(input, base.data ? &base : NULL, &href, &parts);
	if (error == -EINVAL && base.data && purpose == FOR_CONSTRUCTOR)
		return JS_ThrowTypeError(ctx, "Invalid URL: '%.100s' with the base '%.100s'",
					 input.data, base.data);
	if (error == -ENOMEM || (error && purpose == FOR_CONSTRUCTOR))
		return web_url_throw(ctx, error, input);
	if (purpose == FOR_CAN_PARSE)
		return JS_NewBool(ctx, !error);
	if (error)
		return JS_NULL;

	result = js_new(ctx, &web_url_class, purpose == FOR_PARSE ? JS_UNDEFINED : self, &url);
	if (JS_IsException(result))
		return result;
	*url = (struct web_url){ .href = href, .parts = parts, .params = JS_UNDEFINED };
	href = (struct weft_buf){ 0 };
	return result;
}

static JSValue url_construct(JSContext *ctx, JSValueConst new_target, int argc, JSValueConst *argv)
{
	return parse(ctx, new_target, argc, argv, FOR_CONSTRUCTOR);
}

static void url_finalize(JSRuntime *rt, void *data)
{
	struct web_url *url = data;

	weft_buf_free(&url->href);
	JS_FreeValueRT(rt, url->params);
}

static void url_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, ((struct web_url *)data)->params, mark);
}

static JSValue url_get(JSContext *ctx, JSValueConst self, int part)
{
	struct web_url *url = current(ctx, self);

	if (!url)
		return JS_EXCEPTION;
	return js_from_utf8(ctx, ((const struct weft_str *)&url->parts)[part]);
}

static JSValue url_set(JSContext *ctx, JSValueConst self, JSValueConst value, int part)
{
	JS_AUTO_STR struct weft_str text = { 0 };
	struct web_url *url;
	int error;

	if (!js_this(ctx, self, &web_url_class))
		return JS_EXCEPTION;
	text = js_to_usv_string(ctx, value);
	url = text.data ? current(ctx, self) : NULL;
	if (!url)
		return JS_EXCEPTION;

	error = web_url_change(&url->href, &url->parts, part, text);
	if (error && (error != -EINVAL || part == WEB_URL_HREF))
		return web_url_throw(ctx, error, text);
	if (JS_IsObject(url->params) && (part == WEB_URL_HREF || part == WEB_URL_SEARCH) &&
	    web_search_params_reset(ctx, url->params,
				    part == WEB_URL_HREF ? url->parts.search : text))
		return JS_EXCEPTION;
	return JS_UNDEFINED;
}

static JSValue url_origin(JSContext *ctx, JSValueConst self)
{
	char room[128];
	WEFT_AUTO_BUF struct weft_buf origin = WEFT_BUF_IN(room, js_ledger(ctx));
	struct web_url *url = js_this(ctx, self, &web_url_class);

	if (!url)
		return JS_EXCEPTION;
	web_url_origin(&url->parts, &origin);
	return js_from_buf(ctx, &origin);
}

static JSValue url_search_params(JSContext *ctx, JSValueConst self)
{
	struct web_url *url = js_this(ctx, self, &web_url_class);

	if (!url)
		return JS_EXCEPTION;
	if (!JS_IsObject(url->params))
		url->params = web_search_params_of(ctx, self, url->parts.search);
	return JS_DupValue(ctx, url->params);
}

static JSValue url_to_string(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return url_get(ctx, self, WEB_URL_HREF);
}

static const JSCFunctionListEntry url_members[] = {
	JS_ATTRIBUTE_MAGIC("href", url_get, url_set, WEB_URL_HREF),
	JS_ATTRIBUTE("origin", url_origin, NULL),
	JS_ATTRIBUTE_MAGIC("protocol", url_get, url_set, WEB_URL_PROTOCOL),
	JS_ATTRIBUTE_MAGIC("username", url_get, url_set, WEB_URL_USERNAME),
	JS_ATTRIBUTE_MAGIC("password", url_get, url_set, WEB_URL_PASSWORD),
	JS_ATTRIBUTE_MAGIC("host", url_get, url_set, WEB_URL_HOST),
	JS_ATTRIBUTE_MAGIC("hostname", url_get, url_set, WEB_URL_HOSTNAME),
	JS_ATTRIBUTE_MAGIC("port", url_get, url_set, WEB_URL_PORT),
	JS_ATTRIBUTE_MAGIC("pathname", url_get, url_set, WEB_URL_PATHNAME),
	JS_ATTRIBUTE_MAGIC("search", url_get, url_set, WEB_URL_SEARCH),
	JS_ATTRIBUTE("searchParams", url_search_params, NULL),
	JS_ATTRIBUTE_MAGIC("hash", url_get, url_set, WEB_URL_HASH),
	JS_METHOD("toJSON", 0, url_to_string),
	JS_METHOD("toString", 0, url_to_string),
};

static const JSCFunctionListEntry url_statics[] = {
	JS_METHOD_MAGIC("parse", 1, parse, FOR_PARSE),
	JS_METHOD_MAGIC("canParse", 1, parse, FOR_CAN_PARSE),
};

JS_CLASS(web_url_class) = {
	.name = "URL",
	.size = sizeof(struct web_url),
	.construct = url_construct,
	.length = 1,
	.finalize = url_finalize,
	.mark = url_mark,
	JS_MEMBERS(url_members),
	JS_STATICS(url_statics),
};

JS_GLOBAL("URL", JS_IN_ALL, .class = &web_url_class);
