/* The Fetch Standard's data: URL processor. */
#include <errno.h>

#include "js/atoms.h"
#include "web/fetch/network.h"
#include "web/files/mime.h"

/* Takes a final ";base64" off @type, with any spaces after the semicolon. */
static bool strip_base64(struct weft_str *type)
{
	struct weft_str suffix = WEFT_STR("base64");
	size_t len = type->len - suffix.len;

	if (type->len < suffix.len ||
	    !weft_str_iequal((struct weft_str){ type->data + len, suffix.len }, suffix))
		return false;
	while (len && type->data[len - 1] == ' ')
		len--;
	if (!len || type->data[len - 1] != ';')
		return false;
	type->len = len - 1;
	return true;
}

static int set_type(JSContext *ctx, struct web_message *message, struct weft_str type)
{
	WEFT_AUTO_BUF struct weft_buf given = { .ledger = js_ledger(ctx) };
	WEFT_AUTO_BUF struct weft_buf mime = { .ledger = js_ledger(ctx) };

	if (type.len && type.data[0] == ';')
		weft_buf_puts(&given, "text/plain");
	weft_buf_add_str(&given, type);
	if (!web_mime_parse(weft_buf_str(&given), &mime))
		weft_buf_puts(&mime, "text/plain;charset=US-ASCII");
	if (given.failed || mime.failed)
		return web_check(ctx, -ENOMEM);
	return web_check(ctx, web_headers_append(js_ledger(ctx), &message->list,
						 WEFT_STR("Content-Type"), weft_buf_str(&mime)));
}

/* By default Uint8Array.fromBase64() is the "forgiving" decoder that the standard calls for. */
static int set_base64_body(JSContext *ctx, struct web_message *message, struct weft_str encoded)
{
	JS_AUTO JSValue global = JS_GetGlobalObject(ctx);
	JS_AUTO JSValue class = JS_GetProperty(ctx, global, JS_ATOM_Uint8Array);
	JS_AUTO JSValue decode = JS_GetPropertyStr(ctx, class, "fromBase64");
	JS_AUTO JSValue text = JS_IsException(decode) ? decode : js_from_latin1(ctx, encoded);
	JS_AUTO JSValue bytes = JS_IsException(text) ? text : JS_Call(ctx, decode, class, 1, &text);

	if (!JS_IsException(bytes))
		return web_message_extract(ctx, message, bytes);
	JS_FreeValue(ctx, JS_GetException(ctx));
	return web_throw_fetch_error(ctx, 0, "the data: URL's body is not valid base64");
}

int web_read_data_url(JSContext *ctx, struct weft_str url, struct web_message *message)
{
	WEFT_AUTO_BUF struct weft_buf body = { .ledger = js_ledger(ctx) };
	const char *start = url.data + strlen("data:"), *end = url.data + url.len;
	const char *comma = memchr(start, ',', end - start);
	struct weft_str type;
	bool base64;

	if (!comma)
		return web_throw_fetch_error(ctx, 0, "the data: URL has no comma");
	type = web_http_trim((struct weft_str){ start, comma - start });
	base64 = strip_base64(&type);
	if (set_type(ctx, message, type))
		return -1;
	web_percent_decode((struct weft_str){ comma + 1, end - comma - 1 }, &body);
	if (base64 && !body.failed)
		return set_base64_body(ctx, message, weft_buf_str(&body));
	return web_body_adopt(ctx, &message->body, &body);
}
