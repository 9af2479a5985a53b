/*
 * Service bindings: what a function asks of its host to call another, and how it is called.
 *
 * A call is one invocation of the target. It is either a fetch, or a session of method calls: a pair
 * of pipes, through which the two scripts exchange messages for as long as either holds a stub of
 * the other's. The host carries bytes between them, and knows nothing of what those say.
 */
#ifndef WEFT_WORKERS_SERVICES_SERVICE_H
#define WEFT_WORKERS_SERVICES_SERVICE_H

#include <weft/http_client.h>

#include "workers/call.h"

/* The field of a wrangler config that lists these bindings. */
#define SERVICE_FIELD "services"

/**
 * struct service_request
 * @service:    the target's name; empty for the caller itself
 * @entrypoint: with @props, as in &struct call_address
 * @http:       for a session, all zeroes but for the pipe of the caller's messages
 * @host:       with @secure and @cf, as in &struct fetch_input
 */
struct service_request {
	struct weft_str service, entrypoint, props;
	bool is_session;
	struct weft_http_request http;
	struct weft_str host, cf;
	bool secure;
};

struct service_call;

/**
 * struct service_ops - for any stack of the caller's thread; neither calls the engine
 * @start: copy @request, whose pipe passes to the host, and call on behalf of @from. It may call
 *         @ops->failed itself, and only then return NULL. Otherwise @ops are called as an HTTP
 *         client's are; but a session gets a response at once, whose pipe has the target's messages,
 *         and may fail after that. With -EREMOTE, the message is &call_address.thrown.
 * @leave: due once for each call, after which no callback comes. @error is 0 if the whole answer has
 *         been taken, and else a negative errno, of which the target's script is told.
 */
struct service_ops {
	struct service_call *(*start)(struct call *from, const struct service_request *request,
				      const struct weft_http_call_ops *ops, void *user);
	void (*leave)(struct service_call *call, int error);
};

/**
 * struct session_input - for &session_trigger; whoever takes a pipe clears its field
 * @in:  the reading end of the caller's messages
 * @out: the writing end of the target's
 *
 * The answer comes when the first method has returned. It has no value, and lasts.
 */
struct session_input {
	struct weft_pipe *in, *out;
};

extern const struct trigger session_trigger;

#endif
