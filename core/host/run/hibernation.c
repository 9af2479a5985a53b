/*
 * Held WebSockets as a source of invocations. Each message is an event of the socket's object, which
 * wakes that if it has been evicted.
 *
 * A message stays in its socket until its handler begins, and only then is the next one looked at. So
 * a socket's events keep their order, and a slow object slows its clients down.
 */
#include "host/run/hibernation.h"

#include <stdlib.h>

#include "host/run/object_life.h"
#include "host/run/sockets.h"
#include "workers/objects/held_sockets.h"

#define MAX_OBJECT_SOCKETS 32768
/* Past either of these, a socket's next message waits for one of its handlers to finish. */
#define MAX_HANDLERS 256
#define MAX_HANDLED_BYTES (8 * MIB)
/* A message for which the tenant has no room is offered again, for half a minute. */
#define RETRY_NS (100 * WEFT_MSEC)
#define MAX_REFUSALS 300
/* No CPU limit sees automatic responses, and two held sockets can give them to each other for ever. */
#define MAX_ANSWERS 2000
#define ANSWER_PERIOD_NS (100 * WEFT_MSEC)

#define DEPLOYED "A new version was deployed"

/**
 * struct object_sockets - it lasts while its object is alive or has sockets, or it is @closing those
 * @record, @seat, @code: each with a hold; the last two are those of the object's latest life
 * @address:  with the object's name, whose text follows this
 */
struct object_sockets {
	struct held_set set;
	struct object_record *record;
	struct seat *seat;
	struct code *code;
	struct weft_list in_shard;
	struct object_address address;
	bool closing;
};

struct socket_event {
	struct caller caller;
	struct call_address address;
	struct socket_input input;
	enum outcome outcome;
	size_t size;
	bool is_last;
};

static struct object_sockets *sockets_of(struct held_set *set)
{
	return container_of(set, struct object_sockets, set);
}

static struct weft_io *io_of(const struct held_socket *socket)
{
	return sockets_of(socket->set)->seat->shard->io;
}

/* Closing. */

static void leave(struct held_socket *socket)
{
	weft_timer_stop(io_of(socket), &socket->wake);
	held_socket_leave(socket);
}

static void close_socket(struct held_socket *socket, enum weft_ws_code code, const char *reason)
{
	if (socket->holder.end)
		weft_ws_close(socket->holder.end, code, weft_str_of(reason));
	leave(socket);
}

static void free_if_unused(struct held_set *set)
{
	struct object_sockets *sockets = sockets_of(set);
	const struct object_life *life = sockets->record->life;

	if (set->count || sockets->closing || (life && !life->has_ended))
		return;
	sockets->record->sockets = NULL;
	weft_list_del(&sockets->in_shard);
	held_set_respond(set, (struct weft_str){ 0 }, (struct weft_str){ 0 });
	object_record_put(sockets->record);
	ref_put(sockets->code);
	seat_release(sockets->seat);
	free(sockets);
}

static void close_each(struct object_sockets *sockets, enum weft_ws_code code, const char *reason)
{
	struct held_link *link, *next;

	sockets->closing = true;
	weft_list_for_each_safe(link, next, &sockets->set.sockets, list)
		close_socket(link->socket, code, reason);
	held_set_respond(&sockets->set, (struct weft_str){ 0 }, (struct weft_str){ 0 });
	sockets->set.timeout = 0;
	sockets->closing = false;
}

/* @sockets may be freed. */
static void close_all(struct object_sockets *sockets, enum weft_ws_code code, const char *reason)
{
	close_each(sockets, code, reason);
	free_if_unused(&sockets->set);
}

static bool is_outdated(const struct object_sockets *sockets)
{
	const struct deployment *deployment = seat_deployment(sockets->seat);

	return deployment_is_removed(deployment) || sockets->code != slot_peek(&deployment->code);
}

void hibernation_review(struct shard *shard)
{
	struct object_sockets *sockets, *next;

	weft_list_for_each_safe(sockets, next, &shard->hibernation, in_shard) {
		if (deployment_is_removed(seat_deployment(sockets->seat)))
			close_all(sockets, WEFT_WS_GOING_AWAY, "");
		else if (is_outdated(sockets))
			close_all(sockets, WEFT_WS_RESTART, DEPLOYED);
	}
}

void hibernation_close(struct shard *shard, const struct seat *seat, const char *reason)
{
	struct object_sockets *sockets, *next;

	weft_list_for_each_safe(sockets, next, &shard->hibernation, in_shard) {
		if (!seat || sockets->seat == seat)
			close_all(sockets, WEFT_WS_RESTART, reason);
	}
}

void hibernation_part(struct object_record *record, const char *failure)
{
	struct object_sockets *sockets = record->sockets;
	struct held_link *link;

	if (!sockets)
		return;
	weft_list_for_each(link, &sockets->set.sockets, list)
		web_socket_holder_forget(&link->socket->holder);
	if (failure)
		close_all(sockets, WEFT_WS_INTERNAL_ERROR, failure);
	else
		free_if_unused(&sockets->set);
}

/* Events. */

static void look_at(struct held_socket *socket, uint64_t time)
{
	if (!socket->left)
		weft_timer_start(io_of(socket), &socket->wake, time);
}

static void on_begun(struct held_socket *socket)
{
	const struct weft_ws_message *message = weft_ws_peek(socket->holder.end);

	socket->offered = false;
	socket->refusals = 0;
	socket->ending = message->type > WEFT_WS_BINARY;
	if (!socket->ending)
		weft_ws_consume(socket->holder.end);
	if (socket->ending || weft_ws_is_readable(socket->holder.end))
		look_at(socket, 0);
}

static struct socket_event *event_of(struct caller *caller)
{
	return container_of(caller, struct socket_event, caller);
}

static int conclude(struct caller *caller, const struct conclusion *conclusion)
{
	event_of(caller)->outcome = conclusion->outcome;
	return 0;
}

static void note_refusal(struct held_socket *socket, enum outcome outcome)
{
	bool is_passing = outcome == OUTCOME_OVERLOADED || outcome == OUTCOME_UNAVAILABLE ||
			  outcome == OUTCOME_OVER_CPU || outcome == OUTCOME_OVER_MEMORY;

	socket->offered = false;
	if (is_passing && ++socket->refusals < MAX_REFUSALS)
		look_at(socket, weft_now() + RETRY_NS);
	else
		close_socket(socket, WEFT_WS_INTERNAL_ERROR,
			     "The Durable Object could not take a message");
}

/* A close that the script has not answered by the end of its handler is answered for it. */
static void answer_close(struct held_socket *socket)
{
	const struct weft_ws_message *message = weft_ws_peek(socket->holder.end);

	if (message->type == WEFT_WS_CLOSE)
		weft_ws_close(socket->holder.end, message->code, message->data);
	leave(socket);
}

static void finished(struct caller *caller)
{
	struct socket_event *event = event_of(caller);
	struct held_socket *socket = event->input.socket;

	socket->handlers--;
	socket->handled_bytes -= event->size;
	if (!event->input.begun)
		note_refusal(socket, event->outcome);
	else if (event->is_last)
		answer_close(socket);
	else if (!socket->offered && !weft_timer_pending(&socket->wake) &&
		 weft_ws_is_readable(socket->holder.end))
		look_at(socket, 0);
	weft_buf_free(&event->address.thrown);
	free(event);
	held_socket_put(socket);
}

static void release(struct caller *caller)
{
	if (!caller->invocation)
		finished(caller);
}

static const struct caller_ops caller_ops = {
	.conclude = conclude,
	.release = release,
	.finished = finished,
};

static void offer(struct held_socket *socket, const struct weft_ws_message *message)
{
	struct object_sockets *sockets = sockets_of(socket->set);
	struct socket_event *event = malloc(sizeof(*event));
	struct shard *shard = sockets->seat->shard;

	if (!event) {
		note_refusal(socket, OUTCOME_UNAVAILABLE);
		return;
	}
	*event = (struct socket_event){
		.caller = { .ops = &caller_ops,
			    .trigger = &socket_trigger,
			    .input = &event->input,
			    .address = &event->address,
			    .arrived = weft_io_now(shard->io) },
		.address.object = &sockets->address,
		.input.socket = socket,
		.size = message->data.len,
		.is_last = message->type > WEFT_WS_BINARY,
	};
	socket->offered = true;
	socket->holds++;
	socket->handlers++;
	socket->handled_bytes += event->size;
	seat_submit(shard, sockets->seat->tenant, &event->caller);
}

static bool is_automatic(const struct held_set *set, const struct weft_ws_message *message)
{
	return set->request.data && message->type == WEFT_WS_TEXT &&
	       weft_str_equal(message->data, set->request);
}

/* Return: false if its tenant has had all the responses of this period, so that it must wait. */
static bool answer_automatically(struct held_socket *socket)
{
	struct seat_sockets *tenant = sockets_of(socket->set)->seat->sockets;
	uint64_t now = weft_now(), date = weft_clock_read(CLOCK_REALTIME) / WEFT_MSEC;

	if (now >= tenant->answers_until) {
		tenant->answers = 0;
		tenant->answers_until = now + ANSWER_PERIOD_NS;
	}
	if (tenant->answers == MAX_ANSWERS) {
		look_at(socket, tenant->answers_until);
		return false;
	}
	tenant->answers++;
	socket->answered_at = (double)date;
	weft_ws_consume(socket->holder.end);
	weft_ws_send(socket->holder.end, WEFT_WS_TEXT, socket->set->response);
	return true;
}

/* Its last handler finds it in getWebSockets() until its first await, as on workerd. */
static void look(struct weft_timer *timer)
{
	struct held_socket *socket = container_of(timer, struct held_socket, wake);
	const struct weft_ws_message *message;

	if (socket->ending) {
		leave(socket);
		return;
	}
	if (is_outdated(sockets_of(socket->set))) {
		close_socket(socket, WEFT_WS_RESTART, DEPLOYED);
		return;
	}
	if (socket->offered || socket->handlers == MAX_HANDLERS ||
	    socket->handled_bytes >= MAX_HANDLED_BYTES)
		return;
	while ((message = weft_ws_peek(socket->holder.end)) && is_automatic(socket->set, message)) {
		if (!answer_automatically(socket))
			return;
	}
	if (message)
		offer(socket, message);
}

/* The socket must not be freed inside its own callback, so this only has it looked at. */
static void on_readable(void *data)
{
	struct held_socket *socket = data;

	if (!weft_timer_pending(&socket->wake))
		look_at(socket, 0);
}

/* Sets. */

static const char *admit(struct held_set *set)
{
	struct seat *seat = sockets_of(set)->seat;
	const struct weft_ws_account *account = sockets_account(seat);

	if (set->count >= MAX_OBJECT_SOCKETS)
		return "only 32768 websockets can be accepted on a single Durable Object instance";
	if (account && weft_ws_account_is_full(account))
		return WEB_SOCKET_HOLDERS_FULL;
	return NULL;
}

static const struct held_ops held_ops = {
	.admit = admit,
	.readable = on_readable,
	.look = look,
	.begun = on_begun,
	.emptied = free_if_unused,
};

static struct object_sockets *sockets_new(struct object_record *record, struct weft_str name,
					  struct shard *shard)
{
	struct object_sockets *sockets = calloc(1, sizeof(*sockets) + name.len + 1);

	if (!sockets)
		return NULL;
	sockets->set.ops = &held_ops;
	weft_list_init(&sockets->set.sockets);
	weft_list_add_tail(&sockets->in_shard, &shard->hibernation);
	sockets->record = record;
	record->holds++;
	sockets->address = record->address;
	if (name.data)
		sockets->address.name =
			(struct weft_str){ memcpy(sockets + 1, name.data, name.len), name.len };
	return sockets;
}

struct held_set *hibernation_set_of(struct object *object)
{
	struct object_life *life = container_of(object, struct object_life, object);
	struct instance *instance = life->self.instance;
	struct object_record *record = life->record;
	struct object_sockets *sockets;

	if (!record->sockets)
		record->sockets = sockets_new(record, object->address.name, instance->seat->shard);
	sockets = record->sockets;
	if (!sockets)
		return NULL;
	if (likely(sockets->code == instance->code))
		return &sockets->set;
	/* Any sockets that it has are of another version, and have yet to hear of the deploy. */
	seat_hold(instance->seat);
	if (sockets->seat) {
		close_each(sockets, WEFT_WS_RESTART, DEPLOYED);
		seat_release(sockets->seat);
	}
	ref_put(sockets->code);
	sockets->seat = instance->seat;
	sockets->code = ref_get(instance->code);
	return &sockets->set;
}
