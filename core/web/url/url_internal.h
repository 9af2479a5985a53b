/* What URL, URLSearchParams and URLPattern share. */
#ifndef WEFT_WEB_URL_INTERNAL_H
#define WEFT_WEB_URL_INTERNAL_H

#include "web/url/url.h"

/* The first of these are in the order of &struct web_url_parts. */
enum web_url_part {
	WEB_URL_HREF,
	WEB_URL_PROTOCOL,
	WEB_URL_USERNAME,
	WEB_URL_PASSWORD,
	WEB_URL_HOST,
	WEB_URL_HOSTNAME,
	WEB_URL_PORT,
	WEB_URL_PATHNAME,
	WEB_URL_SEARCH,
	WEB_URL_HASH,
};

/**
 * struct web_url - a URL object. It keeps nothing of ada's, so all its memory is in the ledger.
 * @params: its URLSearchParams, once that has been asked for
 * @stale:  @params has changed since @href was made
 */
struct web_url {
	struct weft_buf href;
	struct web_url_parts parts;
	JSValue params;
	bool stale;
};

/**
 * web_url_change() - run the setter of @part on a parsed URL, whose @href and @parts are replaced
 *
 * Return: as web_url_parse(); -EINVAL means that the setter changed nothing.
 */
int web_url_change(struct weft_buf *href, struct web_url_parts *parts, enum web_url_part part,
		   struct weft_str value);

/** web_url_split_plain() - give views into @url, if it is plain to see that it is serialised */
bool web_url_split_plain(struct weft_str url, struct web_url_parts *parts);

/** web_url_origin() - append the serialised origin of a parsed URL */
void web_url_origin(const struct web_url_parts *parts, struct weft_buf *out);

/** web_url_throw() - throw for an error of web_url_parse() */
JSValue web_url_throw(JSContext *ctx, int error, struct weft_str input);

/** web_search_params_of() - the object for the `searchParams` of the URL object @url */
JSValue web_search_params_of(JSContext *ctx, JSValueConst url, struct weft_str search);

/** web_search_params_reset() - replace its list with that of a query, which may begin with "?" */
int web_search_params_reset(JSContext *ctx, JSValueConst params, struct weft_str search);

/** web_urlencoded_next() - take the next name and value off @rest, as UTF-8; false at its end */
bool web_urlencoded_next(struct weft_str *rest, struct weft_buf *name, struct weft_buf *value);

/** web_urlencoded_add() - append a name or a value, encoded */
void web_urlencoded_add(struct weft_buf *out, struct weft_str text);

#endif
