/* A service call on its target's thread: letting it in, and being the caller of its invocation. */
#include <errno.h>

#include "host/config/callers.h"
#include "host/front/bridge.h"
#include "host/front/service_call.h"
#include "host/run/invocation.h"
#include "web/messaging/clone.h"

static struct service_call *call_of(struct caller *caller)
{
	return container_of(caller, struct service_call, caller);
}

static void log_access(struct service_call *call, const struct conclusion *conclusion)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	const struct weft_http_request *request = &call->request;

	if (call->message)
		weft_buf_puts(&text, "method call");
	else
		weft_buf_printf(&text, "%s %s", request->method.data, request->target.data);
	if (conclusion->answer && !call->message)
		weft_buf_printf(&text, " %d", call->response.status);
	else
		weft_buf_printf(&text, " %s", outcome_name(conclusion->outcome));
	weft_buf_printf(&text, " %.1f ms from %s",
			(double)(weft_now() - call->caller.arrived) / WEFT_MSEC,
			seat_deployment(call->seat)->name);
	/* Unlike a client's, these lines come as fast as a script can ask, so the rate applies. */
	seat_log(conclusion->seat, NULL, LOG_LEVEL_INFO, conclusion->id, weft_buf_str(&text));
}

/* Return: false without memory, in which case the response's pipe or end has been closed. */
static bool keep_response(struct service_call *call, const struct weft_http_response *response)
{
	struct weft_pipe *pipe = response->content.pipe;
	char *room = weft_buf_reserve(&call->reply, service_content_size(&response->content) +
							    response->reason.len + 1);

	if (!room) {
		if (pipe)
			weft_pipe_close(pipe);
		weft_ws_drop(response->websocket);
		return false;
	}
	call->response = *response;
	call->response.content = service_copy_content(&room, &response->content);
	call->response.reason = service_copy_text(&room, response->reason);
	call->caller.size =
		pipe ? (uint64_t)max(weft_pipe_length(pipe), 0) : response->content.bytes.len;
	call->content = pipe ? bridge_new(pipe, call->origin->thread) : NULL;
	return call->content || !pipe;
}

static bool keep_message(struct service_call *call, const struct weft_str *message)
{
	if (message->len)
		weft_buf_add_str(&call->reply, *message);
	call->response.content.bytes = weft_buf_str(&call->reply);
	return !call->reply.failed;
}

static int conclude(struct caller *caller, const struct conclusion *conclusion)
{
	struct service_call *call = call_of(caller);
	const struct answer *answer = conclusion->answer;
	bool failed = answer && !(call->message ? keep_message(call, answer->value) :
						  keep_response(call, answer->value));

	if (conclusion->seat && unlikely(conclusion->seat->shard->set->server->access_log))
		log_access(call, conclusion);
	/* A session's result or error is a message, which may be going through its pipe instead. */
	if ((answer && call->message && !failed && !call->reply.len) ||
	    conclusion->outcome == OUTCOME_CANCELLED)
		return 0;
	if (!answer && conclusion->outcome == OUTCOME_EXCEPTION)
		weft_buf_add_str(&call->reply, weft_buf_str(&call->address.thrown));
	call->outcome = !answer ? conclusion->outcome : failed ? OUTCOME_UNAVAILABLE : OUTCOME_OK;
	service_post(call->origin, &call->answer, service_deliver_answer);
	return failed ? -ENOMEM : 0;
}

/* Bytes have been copied already, and the work that feeds a pipe fails that when it is cut off. */
static void abort_answer(struct caller *caller)
{
}

void service_put(struct service_call *call)
{
	expect_thread(call->target->thread);
	if (--call->holds)
		return;
	weft_buf_free(&call->address.thrown);
	call->ended = true;
	service_post(call->origin, &call->end, service_deliver_end);
}

static void finished(struct caller *caller)
{
	service_put(call_of(caller));
}

static void release(struct caller *caller)
{
	struct service_call *call = call_of(caller);

	if (call->request.content.pipe)
		weft_pipe_close(call->request.content.pipe);
	call->request.content.pipe = NULL;
	call->released = true;
	if (!caller->invocation)
		service_put(call);
}

static unsigned int hops(struct caller *caller, struct weft_str authority)
{
	const struct service_call *call = call_of(caller);
	const struct routes *routes = front_routes(front_self);

	if (weft_str_iequal(authority, call->site) ||
	    (!routes->only && routes_find(routes, authority)))
		return call->hops;
	return 0;
}

static const struct caller_ops caller_ops = {
	.conclude = conclude,
	.abort = abort_answer,
	.release = release,
	.hops = hops,
	.finished = finished,
};

struct service_call *service_call_of(const struct invocation *invocation)
{
	struct caller *caller = invocation->service;

	return caller && caller->ops == &caller_ops ? call_of(caller) : NULL;
}

void service_deliver_feed(struct weft_message *message)
{
	struct service_call *call = container_of(message, struct service_call, feed);
	struct weft_pipe *pipe = bridge_land(call->input);

	if (pipe && call->session.fed)
		call->session.fed(call->session.user, pipe);
	else if (pipe)
		weft_pipe_close(pipe);
}

void service_deliver_done(struct weft_message *message)
{
	struct service_call *call = container_of(message, struct service_call, done);

	if (call->ended) {
		service_post(call->origin, message, service_deliver_late_done);
		return;
	}
	call->done_seen = true;
	if (!call->released)
		caller_done(&call->caller, call->error);
}

static struct weft_pipe *open_messages(struct session_input *input)
{
	struct service_call *call = container_of(input, struct service_call, session);
	struct weft_pipe *pipe = weft_pipe_create(call->target->shard->io, WEFT_LENGTH_UNKNOWN);

	call->messages = pipe ? bridge_new(pipe, call->origin->thread) : NULL;
	if (call->messages)
		service_post(call->origin, &call->opened, service_deliver_opened);
	else if (pipe)
		weft_pipe_fail(pipe, -ENOMEM, NULL);
	return call->messages ? pipe : NULL;
}

static void refuse(struct service_call *call, enum outcome outcome)
{
	conclude(&call->caller, &(struct conclusion){ .outcome = outcome });
	release(&call->caller);
}

static void let_in(struct service_call *call, struct tenant *tenant)
{
	struct shard *shard = call->target->shard;
	struct seat *seat = seat_get(shard, tenant);

	call->refused =
		seat && !call->is_self &&
		!callers_include(&seat->settings->callers, seat_deployment(call->seat)->name);
	if (!seat || call->refused)
		refuse(call, OUTCOME_UNAVAILABLE);
	else
		seat_submit(shard, tenant, &call->caller);
	if (seat)
		seat_release(seat);
}

static bool belongs_here(const struct service_call *call, const struct tenant *tenant)
{
	if (call->address.object)
		return tenant->deployment.keeper == call->target->thread;
	return placement_has(tenant_placement(tenant), call->target->index, tenant->threads);
}

/* The call has no reference to its tenant, so that is looked up again. It may have moved or gone. */
void service_deliver_start(struct weft_message *message)
{
	struct service_call *call = container_of(message, struct service_call, start);
	struct front *front = call->target;
	struct tenant *tenant = service_find(front, call);
	bool whole = service_receive_body(call);

	call->holds = 1;
	call->caller = (struct caller){
		.ops = &caller_ops,
		.trigger = call->message ? &session_trigger : &fetch_trigger,
		.input = call->message ? (void *)&call->session : &call->fetch,
		.address = &call->address,
		.arrived = weft_io_now(front->shard->io),
	};
	if (call->message)
		call->session = (struct session_input){ .first = web_clone_bytes(call->message),
							.open = open_messages };
	if (!tenant) {
		refuse(call, OUTCOME_NO_TENANT);
	} else if (whole && belongs_here(call, tenant)) {
		let_in(call, tenant);
	} else if (whole && service_send_body(call, call->origin)) {
		call->returned = true;
		service_put(call);
	} else {
		refuse(call, OUTCOME_UNAVAILABLE);
	}
}
