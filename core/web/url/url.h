/* URL and URLSearchParams, and the URL parser for other APIs. */
#ifndef WEFT_WEB_URL_H
#define WEFT_WEB_URL_H

#include "js/bind.h"

/* The longest input that the parser takes: it cannot be preempted. A data: URL may be this long. */
#define WEB_URL_MAX_LENGTH (8 * MIB)

extern struct js_class web_url_class, web_search_params_class;

/**
 * struct web_url_parts - views of a serialised URL, each as the URL getter of its name gives it
 * @target: the path and the query, with a lone "?" kept, as in an HTTP request line
 * @bare:   all but the fragment
 */
struct web_url_parts {
	struct weft_str href, protocol, username, password, host, hostname, port, pathname, search,
		hash, target, bare;
};

/**
 * web_url_parse() - parse UTF-8 @input and append its serialisation to @out
 * @base:  optional
 * @parts: optional; views into @out, valid until that changes
 *
 * Context: any; it does not call the engine.
 * Return: 0, -EINVAL, -E2BIG or -ENOMEM.
 */
int web_url_parse(struct weft_str input, const struct weft_str *base, struct weft_buf *out,
		  struct web_url_parts *parts);

/**
 * web_url_resolve() - the same for a URL object or anything else that converts to a string,
 * against the realm's base URL if it has one
 *
 * Return: 0, or -1 with a TypeError that quotes the input.
 */
int web_url_resolve(JSContext *ctx, JSValueConst input, struct weft_buf *out,
		    struct web_url_parts *parts);

/** web_url_is_plain_target() - true only for a path and query that parsing would not change */
bool web_url_is_plain_target(struct weft_str target);

/** web_search_params_new() - a URLSearchParams of application/x-www-form-urlencoded bytes */
JSValue web_search_params_new(JSContext *ctx, struct weft_str encoded);

/** web_search_params_serialize() - append its string; false if @value is no URLSearchParams */
bool web_search_params_serialize(JSValueConst value, struct weft_buf *out);

/** web_urlencoded_parse() - call @each with every name and value, until it returns non-zero */
int web_urlencoded_parse(JSContext *ctx, struct weft_str encoded,
			 int (*each)(JSContext *ctx, JSValueConst name, JSValueConst value,
				     void *arg),
			 void *arg);

/** web_percent_decode() - append @input with each %XX replaced by its byte */
void web_percent_decode(struct weft_str input, struct weft_buf *out);

#endif
