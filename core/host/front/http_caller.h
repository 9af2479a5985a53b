/* HTTP as a source of invocations: each request is a caller, which lives in its exchange. */
#ifndef WEFT_HOST_FRONT_HTTP_CALLER_H
#define WEFT_HOST_FRONT_HTTP_CALLER_H

#include "host/front/front.h"
#include "host/run/caller.h"
#include "workers/fetch_trigger.h"

/**
 * struct forward - the state of a request while another thread works on it; see forward.c
 * @generation:    of the routes in which the origin found @tenant
 * @bridge:        on its way with a message: the request's body, and then the response's
 * @answer_ticket: what posting @answer gave, or 0
 * @returned:      the target has not taken the request
 * @done_sent:     the origin has posted @done, with @error. The target writes the other flags.
 * @done_seen:     that message came before the release
 */
struct forward {
	struct weft_message start, answer;
	struct front *origin, *target;
	struct tenant *tenant;
	uint64_t generation, answer_ticket;
	struct bridge *bridge;
	bool aborted, released, returned, done_seen, done_sent;
	int error;
	struct weft_message abort, release, done;
};

/**
 * struct http_caller
 * @ticket:    its connection's; see &struct affinity
 * @forwarded: @forward is in use. This is for the connection's thread alone.
 */
struct http_caller {
	struct caller caller;
	struct fetch_input input;
	uint32_t ticket;
	bool forwarded;
	struct forward forward;
};

static inline struct http_caller *http_caller_of(struct caller *caller)
{
	return container_of(caller, struct http_caller, caller);
}

static inline struct weft_exchange *http_exchange(struct http_caller *http)
{
	return weft_exchange_of((char *)http);
}

/* http_caller.c */

/** http_caller_init() - make the caller of @exchange, for the connection's own thread */
struct http_caller *http_caller_init(struct weft_exchange *exchange, uint64_t arrived);

/** http_caller_refuse() - answer for @outcome without asking a tenant, and release it */
void http_caller_refuse(struct http_caller *http, enum outcome outcome);

/** http_caller_misdirected() - answer 421, and release it */
void http_caller_misdirected(struct http_caller *http);

/* As weft_exchange_respond(). */
typedef int http_respond_fn(struct weft_exchange *exchange,
			    const struct weft_http_response *response);

/** http_conclude() - for &caller_ops.conclude: count and log its status, and @respond with that */
int http_conclude(struct http_caller *http, const struct conclusion *conclusion,
		  http_respond_fn *respond);

/** http_hops() - for &caller_ops.hops */
unsigned int http_hops(struct caller *caller, struct weft_str authority);

/** http_drop_body() - close the request's body, unless someone has taken that */
void http_drop_body(struct http_caller *http);

/* forward.c */

/** forward_request() - have @target answer @http, which is of one of @front's connections */
void forward_request(struct front *front, struct front *target, struct tenant *tenant,
		     struct http_caller *http);

/** forward_done() - caller_done() for a request that has been forwarded */
void forward_done(struct http_caller *http, int error);

/* front.c */

/** front_route_again() - find the tenant and the thread for a request that has come back */
void front_route_again(struct front *front, struct http_caller *http);

#endif
