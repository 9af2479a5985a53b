/* Request, for fetch() and for incoming requests. */
#ifndef WEFT_WEB_REQUEST_H
#define WEFT_WEB_REQUEST_H

#include "web/fetch/body.h"
#include "web/url/url.h"

/* In an incoming request, the header that the host gives the client's address in. */
#define WEB_CLIENT_HEADER "CF-Connecting-IP"

/* RequestInit's enumerations. Each one's first value is its default. */
enum web_request_option {
	WEB_CACHE,
	WEB_CREDENTIALS,
	WEB_DUPLEX,
	WEB_RESPONSE_ENCODING,
	WEB_MODE,
	WEB_PRIORITY,
	WEB_REDIRECT,
	WEB_REFERRER_POLICY,
	WEB_REQUEST_OPTIONS
};

enum web_cache_mode {
	WEB_CACHE_DEFAULT,
	WEB_CACHE_NO_STORE,
	WEB_CACHE_RELOAD,
	WEB_CACHE_NO_CACHE,
	WEB_CACHE_FORCE,
	WEB_CACHE_ONLY_IF_CACHED,
};

enum web_redirect_mode {
	WEB_REDIRECT_FOLLOW,
	WEB_REDIRECT_MANUAL,
	WEB_REDIRECT_ERROR
};

/**
 * struct web_request - the data of a Request. A string that is not set has its default.
 * @method:       static, in @method_block, or the incoming request's
 * @follows:      what the message's signal, once it is asked for, depends on: an AbortSignal, or
 *                the incoming Request that this one is a copy of
 * @cf:           the attribute if @has_cf; until then, the incoming Request that it will come from
 * @incoming:     with @host and @secure, where @url will come from; NULL once it is detached
 * @from_client:  it came from a client, which has left if @client_left
 * @freed:        optional; set to true when the object goes
 */
struct web_request {
	struct web_message message;
	struct weft_str method;
	char *method_block;
	JSValue url, follows, cf, referrer, integrity;
	uint8_t options[WEB_REQUEST_OPTIONS];
	bool keepalive, has_cf, secure, from_client, client_left;
	const struct weft_http_request *incoming;
	struct weft_str host;
	bool *freed;
};

/* A URL that has been parsed. Set the ledger of @text. */
struct web_parsed_url {
	struct weft_buf text;
	struct web_url_parts parts;
};

/**
 * web_request_init() - the steps of `new Request(input, init)`, on zeroed data
 * @url: is left with the request's URL, unless @input is a Request. The caller frees its text.
 */
int web_request_init(JSContext *ctx, struct web_request *request, JSValueConst input,
		     JSValueConst init, struct web_parsed_url *url);

void web_request_free(JSRuntime *rt, void *request);

/** web_request_set_method() - keep a copy of @method, as it is; 0 or -ENOMEM */
int web_request_set_method(struct weft_ledger *ledger, struct web_request *request,
			   struct weft_str method);

/** web_request_url() - its URL, borrowed; or JS_EXCEPTION */
JSValueConst web_request_url(JSContext *ctx, struct web_request *request);

/** web_request_signal() - its signal, borrowed; or JS_EXCEPTION */
JSValueConst web_request_signal(JSContext *ctx, struct web_request *request);

/** web_incoming_url() - the URL of a request that has not been detached */
JSValue web_incoming_url(JSContext *ctx, const struct web_request *request);

/** web_incoming_cf() - a new object with the facts about an incoming request's client */
JSValue web_incoming_cf(JSContext *ctx, struct web_request *request);

static inline bool web_is_get_or_head(struct weft_str method)
{
	return weft_str_equal(method, WEFT_STR("GET")) || weft_str_equal(method, WEFT_STR("HEAD"));
}

#endif
