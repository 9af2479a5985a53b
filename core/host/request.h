/*
 * One request, from its place in a site's queue until its last waitUntil promise has settled.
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
 * @client_done: the client has, or it has @departed
 * @expired:     @promises have had their time
 * @timer:       limits that time; and before it, the time for a stream to see that its client left
 */
struct request {
	struct weft_task task;
	struct weft_activity activity;
	struct weft_list in_site, in_instance;
	struct weft_timer timer;
	JSValue object, context;
	struct request *next_spare;
	uint64_t id, arrived;
	struct site *site;
	struct client *client;

	struct instance *instance;
	uint64_t queued_at;
	size_t unsent, charged;
	unsigned int promises;
	bool started, answered, sending, client_done, departed, aborted, expired;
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

/** request_wake() - have its task see what is left to do */
static inline void request_wake(struct request *request)
{
	weft_task_post(&request->instance->js.agent, &request->task);
}

/* context.c: the handler's third argument. */

JSValue context_new(JSContext *ctx, struct request *request);

/** context_request() - the request of @context, or NULL once that has ended */
struct request *context_request(JSValueConst context);

/** context_free() - part @context from its request, and drop the reference */
void context_free(JSContext *ctx, JSValue context);

#endif
