/* The URL parser: ada, within limits, with its results copied out. */
#include <ada_c.h>
#include <ctype.h>
#include <errno.h>

#include "js/bulk.h"
#include "web/url/ada_call.h"
#include "web/url/url_internal.h"

/* IDNA takes time in the square of a host's length. */
#define MAX_AUTHORITY (8 * KIB)

static bool is_stripped(char c)
{
	return c == '\t' || c == '\n' || c == '\r';
}

static bool is_slash(char c)
{
	return c == '/' || c == '\\';
}

static bool is_special(const char *scheme)
{
	static const char *const schemes[] = { "http", "https", "ws", "wss", "ftp", "file" };

	for (size_t i = 0; i < ARRAY_SIZE(schemes); i++)
		if (!strcasecmp(scheme, schemes[i]))
			return true;
	return false;
}

/* Return: where the parser may start to read an authority, or @end. */
static const char *find_authority(const char *at, const char *end)
{
	char scheme[sizeof("https") + 1] = "";
	size_t len = 0, slashes = 0;
	const char *colon;

	while (at < end && (uint8_t)*at <= ' ')
		at++;
	for (colon = at; colon < end && (isalpha((uint8_t)*colon) || is_stripped(*colon)); colon++)
		if (!is_stripped(*colon) && len < sizeof(scheme) - 1)
			scheme[len++] = *colon;
	if (colon < end && *colon == ':') {
		at = colon + 1;
		slashes = is_special(scheme) ? 2 : 0;
	}
	for (; at < end && (is_slash(*at) || is_stripped(*at)); at++)
		slashes += is_slash(*at);
	return slashes >= 2 ? at : end;
}

static bool too_long(struct weft_str input)
{
	const char *end = input.data + input.len, *start, *at;

	if (likely(input.len <= MAX_AUTHORITY))
		return false;
	if (input.len > WEB_URL_MAX_LENGTH)
		return true;
	start = at = find_authority(input.data, end);
	while (at < end && !is_slash(*at) && *at != '?' && *at != '#')
		at++;
	return (size_t)(at - start) > MAX_AUTHORITY;
}

/* Each of ada's getters gives a piece of its @href, or nothing. */
static struct weft_str moved(ada_string part, ada_string href, const char *copy)
{
	return (struct weft_str){ part.length ? copy + (part.data - href.data) : copy,
				  part.length };
}

static void find_parts(ada_url url, ada_string href, const char *copy, struct web_url_parts *parts)
{
	const ada_url_components *at = ada_get_components(url);
	size_t bare = at->hash_start == ada_url_omitted ? href.length : at->hash_start;

	*parts = (struct web_url_parts){
		.href = { copy, href.length },
		.protocol = { copy, at->protocol_end },
		.username = moved(ada_get_username(url), href, copy),
		.password = moved(ada_get_password(url), href, copy),
		.host = moved(ada_get_host(url), href, copy),
		.hostname = moved(ada_get_hostname(url), href, copy),
		.port = moved(ada_get_port(url), href, copy),
		.pathname = moved(ada_get_pathname(url), href, copy),
		.search = moved(ada_get_search(url), href, copy),
		.hash = moved(ada_get_hash(url), href, copy),
		.target = { copy + at->pathname_start, bare - at->pathname_start },
		.bare = { copy, bare },
	};
}

static int copy_out(ada_url url, struct weft_buf *out, struct web_url_parts *parts)
{
	ada_string href = ada_get_href(url);

	js_bulk_add(out, (struct weft_str){ href.data, href.length });
	if (out->failed)
		return -ENOMEM;
	if (parts)
		find_parts(url, href, out->data + out->len - href.length, parts);
	return 0;
}

/* The views are to be of the copy, so it is made first, and kept only if it is plain. */
static bool copy_if_plain(struct weft_str input, struct weft_buf *out, struct web_url_parts *parts)
{
	bool may_be = input.len && input.len <= WEB_ADA_MAX_INLINE && input.data[0] == 'h';
	char *copy = may_be ? weft_buf_reserve(out, input.len) : NULL;
	struct web_url_parts unwanted;

	if (!copy)
		return false;
	memcpy(copy, input.data, input.len);
	if (!web_url_split_plain((struct weft_str){ copy, input.len }, parts ?: &unwanted))
		return false;
	out->len += input.len;
	return true;
}

int web_url_parse(struct weft_str input, const struct weft_str *base, struct weft_buf *out,
		  struct web_url_parts *parts)
{
	WEB_AUTO_ADA struct web_ada_call call = { .input = input };

	if (too_long(input) || (base && too_long(*base)))
		return -E2BIG;
	if (!base && copy_if_plain(input, out, parts))
		return 0;
	if (base)
		call.base = base->data ? *base : WEFT_STR("");
	return web_ada_call(&call) ?: copy_out(call.url, out, parts);
}

static bool set_search(ada_url url, const char *value, size_t len)
{
	ada_set_search(url, value, len);
	return true;
}

static bool set_hash(ada_url url, const char *value, size_t len)
{
	ada_set_hash(url, value, len);
	return true;
}

int web_url_change(struct weft_buf *href, struct web_url_parts *parts, enum web_url_part part,
		   struct weft_str value)
{
	static bool (*const setters[])(ada_url, const char *, size_t) = {
		[WEB_URL_HREF] = ada_set_href,	       [WEB_URL_PROTOCOL] = ada_set_protocol,
		[WEB_URL_USERNAME] = ada_set_username, [WEB_URL_PASSWORD] = ada_set_password,
		[WEB_URL_HOST] = ada_set_host,	       [WEB_URL_HOSTNAME] = ada_set_hostname,
		[WEB_URL_PORT] = ada_set_port,	       [WEB_URL_PATHNAME] = ada_set_pathname,
		[WEB_URL_SEARCH] = set_search,	       [WEB_URL_HASH] = set_hash,
	};
	bool in_authority = part >= WEB_URL_USERNAME && part <= WEB_URL_HOSTNAME;
	struct weft_buf changed = { .ledger = href->ledger };
	WEB_AUTO_ADA struct web_ada_call call = { weft_buf_str(href), .set = setters[part],
						  .value = value };
	int error;

	if (part == WEB_URL_HREF ? too_long(value) :
				   value.len > (in_authority ? MAX_AUTHORITY : WEB_URL_MAX_LENGTH))
		return -E2BIG;
	error = web_ada_call(&call) ?: copy_out(call.url, &changed, parts);
	if (error)
		return error;
	weft_buf_free(href);
	*href = changed;
	return 0;
}

void web_url_origin(const struct web_url_parts *parts, struct weft_buf *out)
{
	WEB_AUTO_ADA struct web_ada_call call = { .input = parts->href };
	ada_owned_string origin;

	if (weft_str_equal(parts->protocol, WEFT_STR("https:")) ||
	    weft_str_equal(parts->protocol, WEFT_STR("http:"))) {
		weft_buf_add_str(out, parts->protocol);
		weft_buf_puts(out, "//");
		weft_buf_add_str(out, parts->host);
		return;
	}
	/* A blob: URL's path is parsed in turn. */
	if (weft_str_equal(parts->protocol, WEFT_STR("blob:")) && too_long(parts->pathname)) {
		weft_buf_puts(out, "null");
		return;
	}
	if (web_ada_call(&call) == -ENOMEM) {
		out->failed = true;
		return;
	}
	origin = ada_get_origin(call.url);
	weft_buf_add(out, origin.data, origin.length);
	ada_free_owned_string(origin);
}

JSValue web_url_throw(JSContext *ctx, int error, struct weft_str input)
{
	if (error == -ENOMEM)
		return JS_ThrowOutOfMemory(ctx);
	if (error == -E2BIG)
		return JS_ThrowTypeError(
			ctx, "Invalid URL: over %zu MiB, or its host and credentials over %zu KiB",
			WEB_URL_MAX_LENGTH / MIB, MAX_AUTHORITY / KIB);
	return JS_ThrowTypeError(ctx, "Invalid URL: '%.*s'", (int)min(input.len, (size_t)200),
				 input.data);
}
