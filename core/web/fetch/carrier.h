/* fetch() over something other than the network, such as a service binding. */
#ifndef WEFT_WEB_CARRIER_H
#define WEFT_WEB_CARRIER_H

#include <weft/http_client.h>

#include "js/bind.h"

/**
 * struct web_cargo - one request, valid only while it is being given; its pipe passes with it
 * @host: its URL's host and port
 * @cf:   the Request's `cf` as JSON, or empty
 */
struct web_cargo {
	struct weft_http_request request;
	struct weft_str host, cf;
	bool secure;
};

/**
 * struct web_carrier
 * @start: as weft_http_call_start(), but it may call @ops->failed itself, and only then return
 *         NULL. It must not call the engine. Each redirect that is followed starts another call.
 * @leave: due once for each call, on any stack. @error is 0 if the whole response has been taken.
 * @throw: throw for what @ops->failed was given
 */
struct web_carrier {
	void *(*start)(JSContext *ctx, JSValueConst target, const struct web_cargo *cargo,
		       const struct weft_http_call_ops *ops, void *user);
	void (*leave)(JSContext *ctx, void *call, int error);
	void (*throw)(JSContext *ctx, int error, struct weft_str message);
};

/**
 * web_fetch_via() - fetch(...@argv), with @carrier in the network's place
 * @target: for @carrier, and kept alive for it
 *
 * No header is added or dropped but those that frame the body, and it takes no turn.
 */
JSValue web_fetch_via(JSContext *ctx, const struct web_carrier *carrier, JSValueConst target,
		      int argc, JSValueConst *argv);

#endif
