/*
 * Forwarding a request from the thread that has its connection, the origin, to one on which its
 * tenant runs, the target.
 *
 * The caller stays in its exchange and is lent to the target, which writes the response there in the
 * form in which it is sent. So the usual request takes two messages, one each way, and no allocation,
 * copy or reference count. A body that streams goes over a bridge.
 */
#include <errno.h>

#include "host/front/bridge.h"
#include "host/front/http_caller.h"
#include "host/run/seat.h"

#define http_of(message, member) container_of(message, struct http_caller, forward.member)

static uint64_t post(struct front *front, struct weft_message *message,
		     void (*deliver)(struct weft_message *))
{
	message->deliver = deliver;
	return weft_thread_post_batched(front->thread, message);
}

/* Return: false without memory, in which case the body has been closed. */
static bool send_body(struct http_caller *http, struct front *to)
{
	struct weft_pipe *pipe = http->input.http->content.pipe;

	if (likely(!pipe))
		return true;
	http->input.http->content.pipe = NULL;
	http->forward.bridge = bridge_new(pipe, to->thread);
	return http->forward.bridge;
}

static bool receive_body(struct http_caller *http)
{
	struct bridge *bridge = http->forward.bridge;

	if (likely(!bridge))
		return true;
	http->forward.bridge = NULL;
	http->input.http->content.pipe = bridge_land(bridge);
	return http->input.http->content.pipe;
}

/* At the origin. */

static void deliver_answer(struct weft_message *message)
{
	struct http_caller *http = http_of(message, answer);
	struct bridge *bridge = http->forward.bridge;
	struct weft_pipe *pipe = unlikely(bridge) ? bridge_land(bridge) : NULL;

	if (unlikely(bridge && !pipe))
		weft_exchange_abort(http_exchange(http));
	else
		weft_exchange_send_draft(http_exchange(http), pipe);
}

static void deliver_abort(struct weft_message *message)
{
	weft_exchange_abort(http_exchange(http_of(message, abort)));
}

static void finish(struct http_caller *http)
{
	struct forward *forward = &http->forward;
	struct front *origin = forward->origin;

	expect_scheduler_stack(origin->thread);
	if (unlikely(forward->returned && !forward->done_sent)) {
		http_caller_init(http_exchange(http), http->caller.arrived);
		front_route_again(origin, http);
	} else {
		http_drop_body(http);
		weft_exchange_release(http_exchange(http));
	}
	origin->forwards--;
	front_progressed(origin);
}

/*
 * The origin may have sent &forward.done before it heard of the release. That message is part of the
 * exchange, so the target sends it back, and only then may the exchange be released.
 */
static void take_release(struct http_caller *http)
{
	if (likely(http->forward.done_sent == http->forward.done_seen))
		finish(http);
}

static void deliver_release(struct weft_message *message)
{
	take_release(http_of(message, release));
}

static void deliver_answer_and_release(struct weft_message *message)
{
	deliver_answer(message);
	take_release(http_of(message, answer));
}

static void deliver_return(struct weft_message *message)
{
	struct http_caller *http = http_of(message, release);

	http->forward.returned = receive_body(http);
	take_release(http);
}

static void deliver_late_done(struct weft_message *message)
{
	finish(http_of(message, done));
}

/* At the target. */

static int draft(struct weft_exchange *exchange, const struct weft_http_response *response)
{
	struct forward *forward = &((struct http_caller *)exchange->user)->forward;
	struct weft_pipe *pipe = response->content.pipe;
	int err = weft_exchange_draft(exchange, response);

	expect_thread(forward->target->thread);
	if (unlikely(err)) {
		if (pipe)
			weft_pipe_close(pipe);
		return err;
	}
	if (pipe && !(forward->bridge = bridge_new(pipe, forward->origin->thread)))
		return -ENOMEM;
	forward->answer_ticket = post(forward->origin, &forward->answer, deliver_answer);
	return 0;
}

static int conclude(struct caller *caller, const struct conclusion *conclusion)
{
	return http_conclude(http_caller_of(caller), conclusion, draft);
}

static void abort_exchange(struct caller *caller)
{
	struct forward *forward = &http_caller_of(caller)->forward;

	if (!forward->aborted)
		post(forward->origin, &forward->abort, deliver_abort);
	forward->aborted = true;
}

static void release(struct caller *caller)
{
	struct forward *forward = &http_caller_of(caller)->forward;

	http_drop_body(http_caller_of(caller));
	forward->released = true;
	if (likely(weft_thread_still_holds(forward->answer_ticket) && !forward->aborted))
		forward->answer.deliver = deliver_answer_and_release;
	else
		post(forward->origin, &forward->release, deliver_release);
}

static const struct caller_ops forwarded_ops = {
	.conclude = conclude,
	.abort = abort_exchange,
	.release = release,
	.hops = http_hops,
};

static void deliver_done(struct weft_message *message)
{
	struct http_caller *http = http_of(message, done);

	if (http->forward.released) {
		post(http->forward.origin, message, deliver_late_done);
		return;
	}
	http->forward.done_seen = true;
	caller_done(&http->caller, http->forward.error);
}

/*
 * The request has no reference to its tenant. If the target has the routes in which the origin found
 * it, those keep it alive. If not, or if the tenant has moved, the origin must route it again.
 */
static bool is_still_for(struct front *target, const struct forward *forward)
{
	return front_routes(target)->generation == forward->generation &&
	       placement_has(tenant_placement(forward->tenant), target->index, target->set->count);
}

static void deliver_request(struct weft_message *message)
{
	struct http_caller *http = http_of(message, start);
	struct forward *forward = &http->forward;
	bool whole = receive_body(http);

	if (likely(whole && is_still_for(forward->target, forward))) {
		seat_submit(forward->target->shard, forward->tenant, &http->caller);
	} else if (whole && send_body(http, forward->origin)) {
		forward->released = true;
		post(forward->origin, &forward->release, deliver_return);
	} else {
		conclude(&http->caller, &(struct conclusion){ .outcome = OUTCOME_UNAVAILABLE });
		release(&http->caller);
	}
}

/* What the origin's connection calls. */

void forward_done(struct http_caller *http, int error)
{
	expect_scheduler_stack(http->forward.origin->thread);
	http->forward.done_sent = true;
	http->forward.error = error;
	post(http->forward.target, &http->forward.done, deliver_done);
}

void forward_request(struct front *front, struct front *target, struct tenant *tenant,
		     struct http_caller *http)
{
	struct forward *forward = &http->forward;

	expect_scheduler_stack(front->thread);
	memset(forward, 0, offsetof(struct forward, abort));
	forward->origin = front;
	forward->target = target;
	forward->tenant = tenant;
	forward->generation = front->routes->generation;
	if (unlikely(!send_body(http, target))) {
		http_caller_refuse(http, OUTCOME_UNAVAILABLE);
		return;
	}
	http->forwarded = true;
	http->caller.ops = &forwarded_ops;
	front->forwards++;
	counter_add(&front->counters.forwarded, 1);
	post(target, &forward->start, deliver_request);
}
