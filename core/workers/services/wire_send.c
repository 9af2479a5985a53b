/* Sending a wire's messages: through the output gate, and then with the call, its answer or a pipe. */
#include <errno.h>

#include "js/gate.h"
#include "web/messaging/format.h"
#include "workers/objects/object.h"
#include "workers/services/wire.h"

/* Copying into a pipe cannot be preempted, so it gets about as much at a time as fills it. */
#define PIECE (64 * KIB)
#define NO_MEMORY_TO_SEND "there was no memory to send a call or its result"

static void messages_add(struct messages *messages, struct web_clone *clone)
{
	*(messages->first ? &messages->last->next : &messages->first) = clone;
	messages->last = clone;
}

static struct web_clone *messages_take(struct messages *messages)
{
	struct web_clone *clone = messages->first;

	messages->first = clone->next;
	clone->next = NULL;
	return clone;
}

static struct web_clone *take_from_backlog(struct service_wire *wire)
{
	if (wire->op.output)
		wire->op.output -= wire->backlog.first->len;
	return messages_take(&wire->backlog);
}

static void start_writing(struct service_wire *wire)
{
	wire->out = wire->input ? wire->input->open(wire->input) :
				  weft_pipe_create(js_io(), WEFT_LENGTH_UNKNOWN);
	if (!wire->out) {
		wire_fail(wire, -ENOMEM, NO_MEMORY_TO_SEND);
		return;
	}
	weft_pipe_charge_to(wire->out, wire->frame.ledger);
	weft_pipe_on_writable(wire->out, wire_wake, wire);
	if (wire->call)
		service_feed(wire->op.ctx, wire->call, wire->out);
}

static int write_piece(struct service_wire *wire)
{
	struct web_clone *clone = wire->backlog.first;
	size_t len = min(clone->len - wire->sent, PIECE);
	uint32_t length = clone->len;
	int err = wire->sent ? 0 : weft_pipe_write(wire->out, &length, sizeof(length));

	err = err ?: weft_pipe_write(wire->out, clone->data + wire->sent, len);
	wire->sent += len;
	if (err || wire->sent < clone->len)
		return err;
	wire->sent = 0;
	web_clone_free(take_from_backlog(wire));
	return 0;
}

/* If the reader has left, the other pipe or the call's outcome will say why. */
void wire_flush(struct service_wire *wire)
{
	if (!wire->backlog.first || !wire->heard || wire->error)
		return;
	if (!wire->out)
		start_writing(wire);
	while (wire->backlog.first && !wire->error && !weft_pipe_full(wire->out) &&
	       !weft_pipe_cancelled(wire->out)) {
		if (write_piece(wire))
			wire_fail(wire, -ENOMEM, NO_MEMORY_TO_SEND);
	}
}

/* The first message starts the call at once, so that it keeps its place among a stub's fetches. */
static void start_call(struct service_wire *wire, struct web_clone *clone)
{
	static const struct weft_http_call_ops ops = { wire_on_response, wire_fail };
	JS_AUTO JSValue address = js_take(&wire->address);
	const void *data = js_unwrap(address, &service_address_class);
	struct service_request request = { .message = clone };

	web_clone_move(clone, NULL);
	wire->call = service_start(wire->op.ctx, data, &request, &ops, wire);
}

/* Others leave in a later task, so that a result cannot reach the caller before its outcome is counted. */
static void post(struct service_wire *wire, struct web_clone *clone)
{
	if (wire->error || wire->op.base.activity->ending) {
		web_clone_free(clone);
	} else if (JS_IsObject(wire->address)) {
		start_call(wire, clone);
	} else {
		messages_add(&wire->backlog, clone);
		if (wire->op.output)
			wire->op.output += clone->len;
		wire_wake(wire);
	}
}

static void pass_gate(struct js_op *op, JSValueConst *error)
{
	struct service_wire *wire = container_of(op, struct service_wire, op);

	if (error)
		wire_fail(wire, -ECANCELED, OBJECT_RESET);
	post(wire, messages_take(&wire->gated));
}

struct web_clone *wire_take_reply(JSValueConst object)
{
	struct service_wire *wire = wire_of(object);
	struct web_clone *reply = wire && !wire->out && !wire->error ? wire->backlog.first : NULL;

	if (!reply || reply->len > PIECE)
		return NULL;
	if (!reply->next && !wire_has_news(wire))
		weft_task_cancel(&wire->op.base.task);
	return take_from_backlog(wire);
}

JSValue wire_send_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_clone *clone =
		web_serialize_replacing(ctx, argv[1], argv[2], SERVICE_MAX_MESSAGE);
	bool gated = clone && js_gate_is_shut(ctx);
	struct service_wire *wire = wire_of(argv[0]);

	if (!clone)
		return JS_EXCEPTION;
	if (wire)
		js_op_claim(&wire->op);
	if (!wire) {
		web_clone_free(clone);
	} else if (gated) {
		if (js_gate_op(&wire->op, pass_gate)) {
			web_clone_free(clone);
			return JS_EXCEPTION;
		}
		messages_add(&wire->gated, clone);
	} else {
		post(wire, clone);
	}
	return JS_UNDEFINED;
}
