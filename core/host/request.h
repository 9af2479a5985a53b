/*
 * One request, from its place in a site's queue until nothing waits for its work any more.
 *
 * It belongs to its site's thread. Once it has started, only its own task ends it, or its instance's
 * end: the scheduler's stack takes note of what happens, and posts that task.
 */
#ifndef WEFT_HOST_REQUEST_H
#define WEFT_HOST_REQUEST_H

#include "host/instance.h"
#include "js/bind.h"

/**
 * struct request
 * @in_site:     in the site's queue, then in its list of awaited requests until it is @answered
 * @instance:    NULL while it waits for one
 * @client:      NULL once it has been released
 * @object:      the Request, and @context the handler's third argument
 * @queued_at:   when it was first given to an instance
 * @unsent:      the size of a large body, which is @charged to the instance until it has gone out
 * @promises:    those that were given to waitUntil, and have not settled
 * @sending:     it waits for the client to take the response
 * @streamed:    its response's body went through a pipe
 * @client_done: the client has, or it has @departed
 * @cut:         its response was cut short, as the instance had no memory left for it
 * @runs_on:     its client left before the handler had settled, and the handler still has not
 * @expired:     @promises have had their time
 * @timer:       limits each stage after the client's part, in turn: @runs_on, the time for a stream
 *               to see that its client left, @promises, and @lingering
 *
 * For linger.c:
 * @dependents:  an array of the requests that have relied on its work
 * @lingering:   it is over, and stays only for them; @lingered once it may not stay any longer
 * @horizon:     the newest request that there was when it began to linger, or last served another
 * @served:      the newest request that has renewed its limits
 * @feeder:      the stream whose work last fed its own
 * @guesses:     how many have been let linger for it with nothing but timers
 * @trusted:     it is one of those, or has served another
 * @in_helpers:  in the @helpers of the request for which it lingers
 */
struct request {
	struct weft_task task;
	struct weft_activity activity;
	struct weft_list in_site, in_instance, helpers, in_helpers;
	struct weft_timer timer;
	JSValue object, context;
	struct request *next_spare;
	uint64_t id, arrived;
	struct site *site;
	struct client *client;

	struct instance *instance;
	uint64_t queued_at;
	size_t unsent, charged;
	struct weft_buf dependents;
	uint64_t horizon, served;
	weft_id feeder;
	unsigned int promises, guesses;
	bool started, answered, sending, client_done, departed, aborted, cut, runs_on, expired;
	bool streamed, lingering, lingered, trusted;
};

/** request_new() - queue one at @site, taking over a hold on that; NULL without memory */
struct request *request_new(struct site *site, struct client *client);
void request_free_spares(struct shard *shard);

/** request_assign() - have @instance, which is ready, run it */
void request_assign(struct request *request, struct instance *instance);

/** request_fail() - answer with @status in its handler's place; it must not be answered yet */
void request_fail(struct request *request, int status);

/** request_stuck() - nothing is pending that could settle what it waits for */
void request_stuck(struct request *request);

/** request_orphan() - its instance has ended: end it too, or if it has not started let it wait */
void request_orphan(struct request *request);

/** request_cut() - drop its connection, and what it has yet to send. Context: a task of its agent. */
void request_cut(struct request *request);

/** request_wake() - have its task see what is left to do */
static inline void request_wake(struct request *request)
{
	weft_task_post(&request->instance->js.agent, &request->task);
}

/** request_renew_limits() - @request, which lingers, gets the CPU and wall limits once more */
void request_renew_limits(struct request *request);

/* linger.c: a request that is over stays for as long as others wait for its work. */

/** linger_add_dependent() - @dependent relies on @request; see &js_realm_ops.depends */
void linger_add_dependent(struct request *request, struct request *dependent, JSValueConst promise);

/** linger() - whether @request must stay; if so it is woken when that may change. Its own task. */
bool linger(struct request *request);

/** linger_wake_helpers() - @request may no longer need those that linger for it */
void linger_wake_helpers(struct request *request);

/* output.c: responses that wait for their clients never cost an instance its life. */

void output_init(struct instance *instance);

/** output_whole_limit() - the largest body that may now be copied to its connection in one piece */
size_t output_whole_limit(const struct instance *instance);

/** output_overdrawn() - whether the instance is past its memory limit, on account of its output */
static inline bool output_overdrawn(const struct instance *instance)
{
	return instance->js.agent.ledger.used > instance->settings->limits.memory_mb * MIB;
}

/* context.c: the handler's third argument. */

JSValue context_new(JSContext *ctx, struct request *request);

/** context_request() - the request of @context, or NULL once that has ended */
struct request *context_request(JSValueConst context);

/** context_free() - part @context from its request, and drop the reference */
void context_free(JSContext *ctx, JSValue context);

#endif
