/* A service call on its caller's thread: admitting it, sending it off, and hearing what came of it. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "host/config/callers.h"
#include "host/front/bridge.h"
#include "host/front/service_call.h"
#include "host/run/invocation.h"
#include "host/run/service_check.h"
#include "web/messaging/clone.h"

#define MAX_DEPTH 32
/* Depth alone would let a loop that calls twice at each level make billions of invocations. */
#define MAX_DESCENDANTS 10000
/* An object's calls begin new counts. So that a loop holds up no drain, they end at this times max-requests. */
#define LATE_CALLS_FACTOR 10

#define call_of(message, member) container_of(message, struct service_call, member)

struct tenant *service_find(struct front *front, const struct service_call *call)
{
	struct deployment *deployment;

	if (call->is_self)
		return call->seat->tenant;
	deployment = roster_find(front_routes(front)->roster, call->name);
	return deployment ? tenant_of(deployment) : NULL;
}

bool service_send_body(struct service_call *call, struct front *to)
{
	struct weft_pipe *pipe = call->request.content.pipe;

	call->request.content.pipe = NULL;
	call->body = pipe ? bridge_new(pipe, to->thread) : NULL;
	return call->body || !pipe;
}

bool service_receive_body(struct service_call *call)
{
	struct bridge *bridge = call->body;

	call->body = NULL;
	call->request.content.pipe = bridge ? bridge_land(bridge) : NULL;
	return call->request.content.pipe || !bridge;
}

/* Failures. */

static const char *describe(enum outcome outcome)
{
	switch (outcome) {
	case OUTCOME_STUCK:
		return "will never answer, as nothing is pending there";
	case OUTCOME_OVER_CPU:
		return "went over its CPU limit";
	case OUTCOME_OVER_MEMORY:
		return "went over its memory limit";
	case OUTCOME_OVER_WALL:
		return "did not answer within its wall limit";
	case OUTCOME_OVERLOADED:
		return "is overloaded";
	case OUTCOME_BROKEN:
		return "does not load; its log says why";
	case OUTCOME_EXCEPTION:
		return "threw an exception";
	default:
		return "is not available for now";
	}
}

/* Return: NULL if what is said of a service will do. */
static const char *describe_for_object(enum outcome outcome)
{
	switch (outcome) {
	case OUTCOME_OVER_CPU:
		return OBJECT_OVER_CPU;
	case OUTCOME_OVER_MEMORY:
		return OBJECT_OVER_MEMORY;
	case OUTCOME_OVER_WALL:
		return OBJECT_ERROR("", "Durable Object did not answer within its wall limit.");
	case OUTCOME_OVERLOADED:
		return OBJECT_ERROR("overloaded",
				    "Durable Object is overloaded. Too many requests queued.");
	case OUTCOME_UNAVAILABLE:
		return OBJECT_RESET;
	default:
		return NULL;
	}
}

static void report(struct service_call *call, enum outcome outcome)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };

	if (call->refused)
		callers_explain_refusal(&why, call->name, seat_deployment(call->seat)->name);
	else if (call->address.object && describe_for_object(outcome))
		weft_buf_puts(&why, describe_for_object(outcome));
	else if (call->address.object && outcome == OUTCOME_NO_TENANT &&
		 service_find(call->origin, call))
		weft_buf_printf(
			&why,
			"'%s' has no Durable Object class '%s', or the identifier is not "
			"valid for that",
			call->name,
			(call->object.space.len ? call->object.space : call->object.class_name)
				.data);
	else if (outcome == OUTCOME_NO_TENANT)
		callers_explain_absence(&why, weft_str_of(call->name),
					front_routes(call->origin)->only);
	else
		weft_buf_printf(&why, "the service '%s' %s", call->name, describe(outcome));
	call->ops->failed(call->user, -EIO, weft_buf_cstr(&why) ?: "out of memory");
}

/* Its end. */

static void free_if_unused(struct service_call *call)
{
	struct seat *seat = call->seat;
	struct shard *shard = seat->shard;

	if (call->ops || !call->settled)
		return;
	if (call->parent)
		service_put(call->parent);
	seat->service_calls--;
	toll_close(&call->toll);
	web_clone_free(call->message);
	free(call);
	shard_work_done(shard);
}

static void mark_settled(struct service_call *call)
{
	if (call->request.content.pipe)
		weft_pipe_close(call->request.content.pipe);
	call->over = call->settled = true;
}

static void settle(struct service_call *call)
{
	mark_settled(call);
	free_if_unused(call);
}

static void send_done(struct service_call *call, int error)
{
	call->error = error;
	call->done_sent = true;
	service_post(call->target, &call->done, service_deliver_done);
}

static void feed(struct service_call *call, struct weft_pipe *pipe)
{
	expect_thread(call->origin->thread);
	if (call->over) {
		weft_pipe_close(pipe);
		return;
	}
	call->input = bridge_new(pipe, call->target->thread);
	if (!call->input) {
		report(call, OUTCOME_UNAVAILABLE);
		return;
	}
	bridge_charge_near(call->input, &call->toll);
	service_post(call->target, &call->feed, service_deliver_feed);
}

static void leave(struct service_call *call, int error)
{
	expect_thread(call->origin->thread);
	call->ops = NULL;
	if (call->over)
		free_if_unused(call);
	else
		send_done(call, error);
}

/* Sending it off. */

/* Staying on this thread is cheapest, but would leave idle the threads that only the target has. */
static struct front *choose_front(const struct service_call *call, const struct tenant *tenant)
{
	static __thread uint32_t ticket;
	struct placement placement = tenant_placement(tenant);
	const struct front_set *set = call->origin->set;

	if (call->address.object)
		return &set->fronts[weft_thread_index(tenant->deployment.keeper)];
	if (placement_has(placement, call->origin->index, set->count) &&
	    placement.spread <= tenant_placement(call->seat->tenant).spread)
		return call->origin;
	return &set->fronts[affinity_share(ticket++, placement, set->count)];
}

static void send_off(struct service_call *call)
{
	struct tenant *tenant = service_find(call->origin, call);

	call->over = call->returned = call->released = call->ended = false;
	if (tenant)
		call->target = choose_front(call, tenant);
	if (tenant && service_send_body(call, call->target)) {
		if (call->body)
			bridge_charge_near(call->body, &call->toll);
		service_post(call->target, &call->start, service_deliver_start);
		return;
	}
	report(call, tenant ? OUTCOME_UNAVAILABLE : OUTCOME_NO_TENANT);
	/* The caller has yet to leave, and that frees it. */
	mark_settled(call);
}

static bool admit(struct invocation *invocation, struct weft_buf *why)
{
	struct service_call *parent = service_call_of(invocation);
	const struct limits *limits = &invocation->instance->settings->limits;
	uint64_t most = limits->max_requests;

	if (parent && parent->depth == MAX_DEPTH)
		weft_buf_printf(why, "a loop: service calls are nested %d deep", MAX_DEPTH);
	else if (invocation->call.object && invocation->seat->shard->settling &&
		 invocation->seat->late_calls++ >= most * LATE_CALLS_FACTOR)
		weft_buf_puts(why, "the server is stopping, and objects keep making calls");
	else if (invocation->seat->service_calls >= most)
		weft_buf_printf(why,
				"%" PRIu64 " service calls are under way, as many as "
				"max-requests allows",
				most);
	else if (invocation->seat->service_debt >= limits->memory_mb * MIB / 2)
		weft_buf_puts(why, "the service calls of instances that have ended "
				   "still hold half of memory-mb");
	else if (parent && (counter_read(&parent->root->descendants) >= MAX_DESCENDANTS ||
			    __atomic_fetch_add(&parent->root->descendants, 1, __ATOMIC_RELAXED) >=
				    MAX_DESCENDANTS))
		weft_buf_printf(why, "a loop: one service call has led to %d others",
				MAX_DESCENDANTS);
	else
		return true;
	return false;
}

/* A fetch of this server counts the hops before it, however many service calls lie between them. */
static struct weft_str find_site(struct invocation *invocation, unsigned int *hops)
{
	const struct service_call *parent = service_call_of(invocation);
	struct caller *caller = invocation->caller;
	const struct fetch_input *input;

	*hops = parent ? parent->hops : 1;
	if (parent || !caller || caller->trigger != &fetch_trigger)
		return parent ? parent->site : WEFT_STR("");
	input = caller->input;
	*hops = caller->ops->hops(caller, input->host);
	return input->host;
}

static void copy_request(struct service_call *call, const struct service_request *request,
			 struct weft_str name, struct weft_str site)
{
	char *room = call->room;

	call->request.content = service_copy_content(&room, &request->http.content);
	call->request.content.pipe = request->http.content.pipe;
	call->request.method = service_copy_text(&room, request->http.method);
	call->request.target = service_copy_text(&room, request->http.target);
	call->fetch.http = &call->request;
	call->fetch.host = service_copy_text(&room, request->host);
	call->fetch.cf = service_copy_text(&room, request->cf);
	call->fetch.secure = request->secure;
	call->address.entrypoint = service_copy_text(&room, request->entrypoint);
	call->address.props = service_copy_text(&room, request->props);
	call->name = service_copy_text(&room, name).data;
	call->site = service_copy_text(&room, site);
	call->message = request->message;
	if (!request->object)
		return;
	call->object = *request->object;
	call->object.space = service_copy_text(&room, call->object.space);
	call->object.class_name = service_copy_text(&room, call->object.class_name);
	if (call->object.name.data)
		call->object.name = service_copy_text(&room, call->object.name);
	call->address.object = &call->object;
}

static size_t size_of(const struct service_request *request, struct weft_str name,
		      struct weft_str site)
{
	const struct weft_str texts[] = {
		request->http.method, request->http.target, request->host, request->cf,
		request->entrypoint,  request->props,	    name,	   site,
	};
	size_t size = sizeof(struct service_call) + service_content_size(&request->http.content);

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		size += texts[i].len + 1;
	if (request->object)
		size += request->object->space.len + request->object->class_name.len +
			request->object->name.len + 3;
	return size;
}

static struct service_call *call_new(struct invocation *invocation,
				     const struct service_request *request)
{
	struct weft_ledger *ledger = &instance_agent(invocation->instance)->ledger;
	const struct deployment *own = seat_deployment(invocation->seat);
	bool is_self = !request->service.len ||
		       service_is_self(own, invocation->instance->code, request->service);
	unsigned int hops;
	struct weft_str name = is_self ? weft_str_of(own->name) : request->service;
	struct weft_str site = find_site(invocation, &hops);
	size_t size = size_of(request, name, site);
	struct service_call *call = malloc(size);

	if (!call)
		return NULL;
	*call = (struct service_call){
		.seat = invocation->seat,
		.parent = service_call_of(invocation),
		.is_self = is_self,
		.hops = hops,
		.origin = front_self,
	};
	toll_open(&call->toll, call->seat, ledger);
	if (toll_charge(&call->toll,
			size + (request->message ? web_clone_bytes(request->message).len : 0))) {
		toll_close(&call->toll);
		free(call);
		return NULL;
	}
	call->root = call->parent ? call->parent->root : call;
	call->depth = call->parent ? call->parent->depth + 1 : 1;
	copy_request(call, request, name, site);
	if (call->parent)
		call->parent->holds++;
	call->seat->service_calls++;
	shard_work_begin(call->seat->shard);
	return call;
}

static struct service_call *start(struct call *from, const struct service_request *request,
				  const struct weft_http_call_ops *ops, void *user)
{
	struct invocation *invocation = invocation_of(from);
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	struct service_call *call = admit(invocation, &why) ? call_new(invocation, request) : NULL;

	if (!call) {
		if (request->http.content.pipe)
			weft_pipe_close(request->http.content.pipe);
		web_clone_free(request->message);
		ops->failed(user, -EIO,
			    why.len && !why.failed ? weft_buf_cstr(&why) : "out of memory");
		return NULL;
	}
	call->ops = ops;
	call->user = user;
	send_off(call);
	return call;
}

const struct service_ops service_ops = { .start = start, .feed = feed, .leave = leave };

/* What the target sends. */

static void respond(struct service_call *call, struct weft_http_response response,
		    struct bridge *bridge)
{
	response.content.pipe = bridge ? bridge_land(bridge) : NULL;
	if (bridge)
		bridge_charge_far(bridge, &call->toll);
	if (call->ops && bridge && !response.content.pipe)
		report(call, OUTCOME_UNAVAILABLE);
	else if (call->ops)
		call->ops->responded(call->user, &response);
	else if (response.content.pipe)
		weft_pipe_close(response.content.pipe);
	else
		weft_ws_drop(response.websocket);
}

void service_deliver_opened(struct weft_message *message)
{
	struct service_call *call = call_of(message, opened);

	respond(call, (struct weft_http_response){ 0 }, call->messages);
}

void service_deliver_answer(struct weft_message *message)
{
	struct service_call *call = call_of(message, answer);

	if (call->outcome == OUTCOME_OK)
		respond(call, call->response, call->content);
	else if (call->ops && call->reply.len && weft_buf_cstr(&call->reply))
		call->ops->failed(call->user, -EREMOTE, call->reply.data);
	else if (call->ops)
		report(call, call->outcome);
	weft_buf_free(&call->reply);
}

/* If @done crossed this on its way, the target sends that back, and only then may the call go. */
void service_deliver_end(struct weft_message *message)
{
	struct service_call *call = call_of(message, end);
	struct bridge *body = call->body;
	bool whole = service_receive_body(call);

	if (body)
		bridge_charge_far(body, &call->toll);
	call->over = true;
	if (call->returned && call->ops && whole) {
		send_off(call);
		return;
	}
	if (call->returned && call->ops)
		report(call, OUTCOME_UNAVAILABLE);
	/* @feed may have crossed it too, and then the call must last until that has arrived. */
	if (call->input && !call->done_sent)
		send_done(call, -ECANCELED);
	if (call->done_sent == call->done_seen)
		settle(call);
}

void service_deliver_late_done(struct weft_message *message)
{
	settle(call_of(message, done));
}
