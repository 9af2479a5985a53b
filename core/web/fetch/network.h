/* What the files behind fetch() share. */
#ifndef WEFT_WEB_NETWORK_H
#define WEFT_WEB_NETWORK_H

#include <weft/http_client.h>

#include "web/fetch/request.h"
#include "web/fetch/response.h"

#define WEB_MAX_REDIRECTS 20

/** web_http_client() - the calling thread's, or NULL without memory */
struct weft_http_client *web_http_client(void);

/**
 * web_throw_fetch_error() - throw the TypeError of a failed fetch
 * @error: a negative errno, whose name is the `code` of the error's `cause`; or 0 for no code
 *
 * Return: -1.
 */
int web_throw_fetch_error(JSContext *ctx, int error, const char *format, ...) PRINTF_LIKE(3, 4);

/**
 * web_follow_redirect() - change @request and @url to what a redirect with @status asks for
 *
 * Return: 0, or -1 with the fetch's error.
 */
int web_follow_redirect(JSContext *ctx, struct web_request *request, struct web_parsed_url *url,
			int status, struct weft_str location);

/** web_read_data_url() - give the empty @message the type and body in a data: @url */
int web_read_data_url(JSContext *ctx, struct weft_str url, struct web_message *message);

static inline bool web_is_http_url(const struct web_url_parts *parts)
{
	return weft_str_equal(parts->protocol, WEFT_STR("http:")) ||
	       weft_str_equal(parts->protocol, WEFT_STR("https:"));
}

#endif
