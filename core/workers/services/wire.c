/*
 * One end of a session, which sends and receives whole values.
 *
 * In a pipe, a message is a length of 4 bytes and a structured clone. What the pipe has no room for waits here,
 * on the sender's ledger, and what has arrived of a message is on the receiver's. The operation only
 * settles a promise: script takes each message for itself, in the context in which it waited.
 */
#include <errno.h>

#include "js/gate.h"
#include "web/messaging/format.h"
#include "workers/objects/object.h"
#include "workers/services/internal.h"

/* Copying into a pipe cannot be preempted, so it gets about as much at a time as fills it. */
#define PIECE (64 * KIB)
#define NO_MEMORY_TO_RECEIVE "there was no memory to receive a call or its result"
#define NO_MEMORY_TO_SEND "there was no memory to send a call or its result"
#define TOO_LARGE "a call or its result is larger than half of its receiver's memory limit"

/* Oldest first. */
struct messages {
	struct web_clone *first, *last;
};

/**
 * struct wire
 * @handle:  the data of its @object, which is cleared when the operation ends
 * @address: at the caller's end, until its first message has started the @call
 * @input:   at the target's end, while the caller listens; @first is its message, until that is taken
 * @gated:   messages that wait for an output gate
 * @backlog: messages to send; @sent bytes of the first have gone, after its length
 * @heard:   something has come from the other end, so a pipe can be opened to that
 * @frame:   what has come of the next message, which has @wanted bytes in all; 0 until that is known
 * @error:   the session has failed, as &weft_http_call_ops.failed says with this and @cause
 */
struct wire {
	struct js_op op;
	struct weft_agent *agent;
	JSValue object, address;
	struct wire **handle;
	struct service_call *call;
	struct session_input *input;
	struct weft_str first;
	struct weft_pipe *in, *out;
	struct messages gated, backlog;
	bool heard, is_of_object;
	size_t sent;
	struct weft_buf frame;
	uint32_t wanted;
	int error;
	struct weft_buf cause;
};

JS_CLASS(wire_class) = { .name = "ServiceWire", .size = sizeof(struct wire *) };

/* NULL once the session has ended. */
static struct wire *wire_of(JSValueConst object)
{
	struct wire **handle = js_unwrap(object, &wire_class);

	return handle ? *handle : NULL;
}

static void wake(void *wire)
{
	js_op_wake(wire);
}

static void fail(void *user, int error, const char *message)
{
	struct wire *wire = user;

	if (wire->error)
		return;
	wire->error = error;
	weft_buf_puts(&wire->cause, message);
	wake(wire);
}

static void start_reading(void *user, struct weft_pipe *pipe)
{
	struct wire *wire = user;

	wire->in = pipe;
	weft_pipe_charge_to(pipe, wire->frame.ledger);
	weft_pipe_on_readable(pipe, wake, wire);
}

/* Receiving. */

static bool has_whole_frame(const struct wire *wire)
{
	return wire->wanted && wire->frame.len == wire->wanted;
}

/* If the bytes and the value could not both fit, trying would cost the instance its life. */
static bool has_room_for(struct wire *wire, size_t len)
{
	if (len > wire->agent->ledger.limit / 2)
		fail(wire, -EMSGSIZE, TOO_LARGE);
	return wire->error != -EMSGSIZE;
}

static bool has_news(const struct wire *wire)
{
	if (wire->error || has_whole_frame(wire) || wire->first.len)
		return true;
	if (!wire->in)
		return false;
	return weft_pipe_peek(wire->in).len >= (wire->wanted ? 1 : sizeof(wire->wanted)) ||
	       weft_pipe_status(wire->in) != -EAGAIN;
}

/* Return: whether a whole message is in @wire->frame. It calls no engine, so the pipe stays put. */
static bool gather(struct wire *wire)
{
	struct weft_str bytes = wire->in ? weft_pipe_peek(wire->in) : WEFT_STR("");
	size_t skipped = wire->wanted ? 0 : sizeof(wire->wanted), len;

	if (has_whole_frame(wire))
		return true;
	if (!bytes.len || bytes.len < skipped || wire->error == -EMSGSIZE)
		return false;
	if (skipped) {
		memcpy(&wire->wanted, bytes.data, skipped);
		if (!has_room_for(wire, wire->wanted))
			return false;
		weft_buf_reserve(&wire->frame, wire->wanted);
	}
	len = min(bytes.len - skipped, wire->wanted - wire->frame.len);
	weft_buf_add(&wire->frame, bytes.data + skipped, len);
	weft_pipe_consume(wire->in, skipped + len);
	if (wire->frame.failed)
		fail(wire, -ENOMEM, NO_MEMORY_TO_RECEIVE);
	return wire->frame.len == wire->wanted;
}

/* Sending. */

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

static struct web_clone *take_from_backlog(struct wire *wire)
{
	if (wire->op.output)
		wire->op.output -= wire->backlog.first->len;
	return messages_take(&wire->backlog);
}

static void start_writing(struct wire *wire)
{
	wire->out = wire->input ? wire->input->open(wire->input) :
				  weft_pipe_create(js_io(), WEFT_LENGTH_UNKNOWN);
	if (!wire->out) {
		fail(wire, -ENOMEM, NO_MEMORY_TO_SEND);
		return;
	}
	weft_pipe_charge_to(wire->out, wire->frame.ledger);
	weft_pipe_on_writable(wire->out, wake, wire);
	if (wire->call)
		service_feed(wire->op.ctx, wire->call, wire->out);
}

static int write_piece(struct wire *wire)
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
static void flush(struct wire *wire)
{
	if (!wire->backlog.first || !wire->heard || wire->error)
		return;
	if (!wire->out)
		start_writing(wire);
	while (wire->backlog.first && !wire->error && !weft_pipe_full(wire->out) &&
	       !weft_pipe_cancelled(wire->out)) {
		if (write_piece(wire))
			fail(wire, -ENOMEM, NO_MEMORY_TO_SEND);
	}
}

static void on_response(void *user, const struct weft_http_response *response)
{
	struct wire *wire = user;

	wire->heard = true;
	wake(wire);
	if (response->content.pipe) {
		start_reading(wire, response->content.pipe);
		return;
	}
	wire->wanted = response->content.bytes.len;
	weft_buf_add_str(&wire->frame, response->content.bytes);
	if (wire->frame.failed)
		fail(wire, -ENOMEM, NO_MEMORY_TO_RECEIVE);
}

/* The first message starts the call at once, so that it keeps its place among a stub's fetches. */
static void start_call(struct wire *wire, struct web_clone *clone)
{
	static const struct weft_http_call_ops ops = { on_response, fail };
	JS_AUTO JSValue address = js_take(&wire->address);
	const void *data = js_unwrap(address, &service_address_class);
	struct service_request request = { .message = clone };

	web_clone_move(clone, NULL);
	wire->call = service_start(wire->op.ctx, data, &request, &ops, wire);
}

/* Others leave in a later task, so that a result cannot reach the caller before its outcome is counted. */
static void post(struct wire *wire, struct web_clone *clone)
{
	if (wire->error || wire->op.base.activity->ending) {
		web_clone_free(clone);
	} else if (JS_IsObject(wire->address)) {
		start_call(wire, clone);
	} else {
		messages_add(&wire->backlog, clone);
		if (wire->op.output)
			wire->op.output += clone->len;
		wake(wire);
	}
}

static void pass_gate(struct js_op *op, JSValueConst *error)
{
	struct wire *wire = container_of(op, struct wire, op);

	if (error)
		fail(wire, -ECANCELED, OBJECT_RESET);
	post(wire, messages_take(&wire->gated));
}

struct web_clone *wire_take_reply(JSValueConst object)
{
	struct wire *wire = wire_of(object);
	struct web_clone *reply = wire && !wire->out && !wire->error ? wire->backlog.first : NULL;

	if (!reply || reply->len > PIECE)
		return NULL;
	if (!reply->next && !has_news(wire))
		weft_task_cancel(&wire->op.base.task);
	return take_from_backlog(wire);
}

/* The operation. */

static void wire_run(struct js_op *op)
{
	struct wire *wire = container_of(op, struct wire, op);

	flush(wire);
	if (has_news(wire))
		js_promise_settle(op->ctx, &op->promise, JS_UNDEFINED);
}

/* The other end hears this if it is still waiting. */
static const char *parting_words(const struct wire *wire)
{
	const struct weft_agent *agent = wire->agent;

	if (wire->error == -EMSGSIZE)
		return TOO_LARGE;
	if (wire->call)
		return "the caller has left";
	if (agent->dying && agent->end == WEFT_END_CPU)
		return wire->is_of_object ? OBJECT_OVER_CPU : "the service went over its CPU limit";
	if (agent->dying && agent->end == WEFT_END_MEMORY)
		return wire->is_of_object ? OBJECT_OVER_MEMORY :
					    "the service went over its memory limit";
	if (wire->is_of_object)
		return OBJECT_RESET;
	return agent->dying ? "the service's instance was stopped" :
			      "the service has ended the call";
}

static void wire_stop(struct js_op *op)
{
	struct wire *wire = container_of(op, struct wire, op);

	if (wire->handle)
		*wire->handle = NULL;
	if (wire->in)
		weft_pipe_close(wire->in);
	if (wire->input) {
		wire->input->fed = NULL;
		wire->out = wire->out ?: wire->input->open(wire->input);
	}
	if (wire->out)
		weft_pipe_fail(wire->out, -ECANCELED, parting_words(wire));
	/* Even after a whole answer the target must hear of it, to dispose of what it has lent. */
	if (wire->call)
		service_leave(op->ctx, wire->call, -ECANCELED);
}

static void wire_drop(struct js_op *op)
{
	struct wire *wire = container_of(op, struct wire, op);

	web_clones_free(wire->gated.first);
	web_clones_free(wire->backlog.first);
	JS_FreeValue(op->ctx, wire->address);
	weft_buf_free(&wire->frame);
	weft_buf_free(&wire->cause);
	JS_FreeValue(op->ctx, wire->object);
}

static const struct js_op_type wire_type = {
	.size = sizeof(struct wire),
	.source = WEFT_SOURCE_PUMP,
	.run = wire_run,
	.stop = wire_stop,
	.drop = wire_drop,
};

static struct wire *wire_new(JSContext *ctx)
{
	struct wire *wire = js_op_new(ctx, &wire_type);

	if (!wire)
		return NULL;
	wire->agent = weft_agent_self;
	wire->frame.ledger = wire->cause.ledger = js_ledger(ctx);
	wire->object = js_new(ctx, &wire_class, JS_UNDEFINED, &wire->handle);
	if (JS_IsException(wire->object)) {
		js_op_end(&wire->op);
		return NULL;
	}
	*wire->handle = wire;
	return wire;
}

JSValue wire_accept(JSContext *ctx, struct session_input *input)
{
	struct wire *wire = wire_new(ctx);

	if (!wire)
		return JS_EXCEPTION;
	wire->input = input;
	wire->first = input->first;
	wire->heard = true;
	wire->is_of_object = function_current_call(function_of(ctx))->object;
	input->fed = start_reading;
	input->user = wire;
	/* Results that the caller is slow to take give way as a response's body does. */
	wire->op.output = 1;
	return JS_DupValue(ctx, wire->object);
}

static void lose_caller(struct wire *wire)
{
	if (wire->input)
		wire->input->fed = NULL;
	wire->input = NULL;
	wire->first.len = 0;
	fail(wire, -ECANCELED, "the caller has left");
}

void wire_detach(JSContext *ctx, JSValue object)
{
	if (wire_of(object))
		lose_caller(wire_of(object));
	JS_FreeValue(ctx, object);
}

void wire_hang_up(JSContext *ctx, JSValueConst object)
{
	struct wire *wire = wire_of(object);

	if (!wire)
		return;
	lose_caller(wire);
	js_promise_settle(ctx, &wire->op.promise, JS_UNDEFINED);
}

/* What script calls. */

static JSValue open_wire(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct wire *wire = js_this(ctx, argv[0], &service_address_class) ? wire_new(ctx) : NULL;

	if (!wire)
		return JS_EXCEPTION;
	wire->address = JS_DupValue(ctx, argv[0]);
	return JS_DupValue(ctx, wire->object);
}

static JSValue send_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_clone *clone =
		web_serialize_replacing(ctx, argv[1], argv[2], SERVICE_MAX_MESSAGE);
	bool gated = clone && js_gate_is_shut(ctx);
	struct wire *wire = wire_of(argv[0]);

	if (!clone)
		return JS_EXCEPTION;
	if (!wire) {
		web_clone_free(clone);
	} else if (gated) {
		messages_add(&wire->gated, clone);
		if (js_gate_op(&wire->op, pass_gate))
			return JS_EXCEPTION;
	} else {
		post(wire, clone);
	}
	return JS_UNDEFINED;
}

static JSValue take_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf bytes = { .ledger = js_ledger(ctx) };
	struct wire *wire = wire_of(argv[0]);
	int error;

	if (!wire)
		return JS_Throw(ctx, js_abandon_reason(ctx));
	if (wire->first.len) {
		struct weft_str first = wire->first;

		wire->first.len = 0;
		if (has_room_for(wire, first.len))
			return web_clone_decode_reviving(ctx, first, argv[1]);
	}
	/* Script runs from here on, and may end the wire. So the bytes are taken from it first. */
	if (gather(wire)) {
		bytes = wire->frame;
		wire->frame = (struct weft_buf){ .ledger = bytes.ledger };
		wire->wanted = 0;
		return web_clone_decode_reviving(ctx, weft_buf_str(&bytes), argv[1]);
	}
	if (wire->in && weft_pipe_status(wire->in) != -EAGAIN)
		fail(wire, -ECONNRESET, weft_pipe_cause(wire->in));
	error = wire->error;
	if (!error)
		return JS_UNDEFINED;
	weft_buf_add_str(&bytes, weft_buf_str(&wire->cause));
	service_throw(ctx, error, weft_buf_str(&bytes));
	return JS_EXCEPTION;
}

static JSValue wait_for_news(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct wire *wire = wire_of(argv[0]);
	JSValue promise;

	if (!wire)
		return JS_UNDEFINED;
	promise = js_promise_new(ctx, &wire->op.promise);
	if (has_news(wire))
		wake(wire);
	return promise;
}

static JSValue hold_wire(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct wire *wire = wire_of(argv[0]);

	if (wire)
		weft_op_hold(&wire->op.base, JS_ToBool(ctx, argv[1]));
	return JS_UNDEFINED;
}

static JSValue close_wire(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct wire *wire = wire_of(argv[0]);

	if (wire)
		js_op_end(&wire->op);
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("open", 1, open_wire),  JS_METHOD("send", 3, send_value),
	JS_METHOD("take", 2, take_value), JS_METHOD("wait", 1, wait_for_news),
	JS_METHOD("hold", 2, hold_wire),  JS_METHOD("close", 1, close_wire),
};

JS_MODULE("native:service-wire", JS_EXPORTS(functions));
