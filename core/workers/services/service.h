/*
 * Service bindings: what a function asks of its host to call another, and how it is called.
 *
 * A call is one invocation of the target. It is either a fetch, or a session of method calls, in
 * which the two scripts exchange messages for as long as either holds a stub of the other's. The host
 * carries bytes between them, and knows nothing of what those say.
 *
 * Most sessions have one message each way, and those go with the call and with its answer. Each side
 * opens a pipe only when it has more to say.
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
 * @entrypoint: with @props and @object, as in &struct call_address
 * @message:    a session's first, which is on no ledger and passes to the host; NULL for a fetch
 * @http:       all zeroes for a session
 * @host:       with @secure and @cf, as in &struct fetch_input
 */
struct service_request {
	struct weft_str service, entrypoint, props;
	const struct object_address *object;
	struct web_clone *message;
	struct weft_http_request http;
	struct weft_str host, cf;
	bool secure;
};

struct service_call;

/**
 * struct service_ops - for any stack of the caller's thread; none calls the engine
 * @start: copy @request, whose pipe passes to the host, and call on behalf of @from. It may call
 *         @ops->failed itself, and only then return NULL. Otherwise @ops are called as an HTTP
 *         client's are; but a session may get two responses, one whose bytes are a message and then
 *         one whose pipe has the rest, and may fail after them. With -EREMOTE, the message is
 *         &call_address.thrown.
 * @feed:  once, after a session's response: @pipe, which passes to the host, has further messages
 * @leave: due once for each call, after which no callback comes. @error is 0 if the whole answer has
 *         been taken, and else a negative errno, of which the target's script is told.
 */
struct service_ops {
	struct service_call *(*start)(struct call *from, const struct service_request *request,
				      const struct weft_http_call_ops *ops, void *user);
	void (*feed)(struct service_call *call, struct weft_pipe *pipe);
	void (*leave)(struct service_call *call, int error);
};

/**
 * struct session_input - for &session_trigger; its functions are for any stack
 * @first: the caller's first message
 * @open:  once: the writing end of a pipe for the target's messages, or NULL without memory
 * @fed:   for the trigger to set, with @user, while it wants the reading end of the caller's
 *
 * The answer comes when the first method has returned, and lasts. Its value is a &struct weft_str
 * with the target's first message, which is empty if that goes through the pipe.
 */
struct session_input {
	struct weft_str first;
	struct weft_pipe *(*open)(struct session_input *input);
	void (*fed)(void *user, struct weft_pipe *pipe);
	void *user;
};

extern const struct trigger session_trigger;

#endif
