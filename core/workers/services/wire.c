/*
 * One end of a session's pipes, which sends and receives whole values.
 *
 * A message is a length of 4 bytes and a structured clone. What the pipe has no room for waits here,
 * on the sender's ledger, and what has arrived of a message is on the receiver's. The operation only
 * settles a promise: script takes each message for itself, in the context in which it waited.
 */
#include <errno.h>

#include "js/op.h"
#include "web/messaging/format.h"
#include "workers/services/internal.h"

/* Copying into a pipe cannot be preempted, so it gets about as much at a time as fills it. */
#define PIECE (64 * KIB)
#define TOO_LARGE "a call or its result is larger than half of its receiver's memory limit"

/**
 * struct wire
 * @handle:  the data of its @object, which is cleared when the operation ends
 * @call:    at the caller's end, while that lasts
 * @backlog: messages to send, oldest first; @sent bytes of that one have gone, after its length
 * @frame:   what has come of the next message, which has @wanted bytes in all; 0 until that is known
 * @error:   the session has failed, as &weft_http_call_ops.failed says with this and @cause
 */
struct wire {
	struct js_op op;
	struct weft_agent *agent;
	JSValue object;
	struct wire **handle;
	struct service_call *call;
	struct weft_pipe *in, *out;
	struct web_clone *backlog, **backlog_end;
	size_t sent;
	struct weft_buf frame;
	uint32_t wanted;
	int error;
	struct weft_buf cause;
};

JS_CLASS(wire_class) = { .name = "ServiceWire", .size = sizeof(struct wire *) };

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

static void start_reading(struct wire *wire, struct weft_pipe *pipe)
{
	wire->in = pipe;
	weft_pipe_charge_to(pipe, wire->frame.ledger);
	weft_pipe_on_readable(pipe, wake, wire);
}

static void start_writing(struct wire *wire, struct weft_pipe *pipe)
{
	wire->out = pipe;
	weft_pipe_charge_to(pipe, wire->frame.ledger);
	weft_pipe_on_writable(pipe, wake, wire);
}

/* Sending. */

static int write_piece(struct wire *wire)
{
	struct web_clone *clone = wire->backlog;
	size_t len = min(clone->len - wire->sent, PIECE);
	uint32_t length = clone->len;
	int err = wire->sent ? 0 : weft_pipe_write(wire->out, &length, sizeof(length));

	err = err ?: weft_pipe_write(wire->out, clone->data + wire->sent, len);
	wire->sent += len;
	if (err || wire->sent < clone->len)
		return err;
	wire->sent = 0;
	wire->backlog = clone->next;
	if (!wire->backlog)
		wire->backlog_end = &wire->backlog;
	if (wire->op.output)
		wire->op.output -= clone->len;
	web_clone_free(clone);
	return 0;
}

/* If the reader has left, the other pipe or the call's outcome will say why. */
static void flush(struct wire *wire)
{
	while (wire->backlog && !wire->error && !weft_pipe_full(wire->out) &&
	       !weft_pipe_cancelled(wire->out)) {
		if (write_piece(wire))
			fail(wire, -ENOMEM, "there was no memory to send a call or its result");
	}
}

/* Receiving. */

static bool has_news(const struct wire *wire)
{
	if (wire->error || !wire->in)
		return wire->error;
	return weft_pipe_peek(wire->in).len >= (wire->wanted ? 1 : sizeof(wire->wanted)) ||
	       weft_pipe_status(wire->in) != -EAGAIN;
}

/* Return: whether a whole message is in @wire->frame. It calls no engine, so the pipe stays put. */
static bool gather(struct wire *wire)
{
	struct weft_str bytes = wire->in ? weft_pipe_peek(wire->in) : WEFT_STR("");
	size_t skipped = wire->wanted ? 0 : sizeof(wire->wanted), len;

	if (!bytes.len || bytes.len < skipped || wire->error == -EMSGSIZE)
		return false;
	if (skipped) {
		memcpy(&wire->wanted, bytes.data, skipped);
		/* The bytes and the value could not both fit, and trying would cost the instance its life. */
		if (wire->wanted > wire->agent->ledger.limit / 2) {
			fail(wire, -EMSGSIZE, TOO_LARGE);
			return false;
		}
		weft_buf_reserve(&wire->frame, wire->wanted);
	}
	len = min(bytes.len - skipped, wire->wanted - wire->frame.len);
	weft_buf_add(&wire->frame, bytes.data + skipped, len);
	weft_pipe_consume(wire->in, skipped + len);
	if (wire->frame.failed)
		fail(wire, -ENOMEM, "there was no memory to receive a call or its result");
	return wire->frame.len == wire->wanted;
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
	if (!agent->dying)
		return "the service has ended the call";
	if (agent->end == WEFT_END_CPU)
		return "the service went over its CPU limit";
	return agent->end == WEFT_END_MEMORY ? "the service went over its memory limit" :
					       "the service's instance was stopped";
}

static void wire_stop(struct js_op *op)
{
	struct wire *wire = container_of(op, struct wire, op);

	if (wire->handle)
		*wire->handle = NULL;
	if (wire->in)
		weft_pipe_close(wire->in);
	if (wire->out)
		weft_pipe_fail(wire->out, -ECANCELED, parting_words(wire));
	/* Even after a whole answer the target must hear of it, to dispose of what it has lent. */
	if (wire->call)
		service_leave(op->ctx, wire->call, -ECANCELED);
}

static void wire_drop(struct js_op *op)
{
	struct wire *wire = container_of(op, struct wire, op);

	web_clones_free(wire->backlog);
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
	wire->backlog_end = &wire->backlog;
	wire->frame.ledger = wire->cause.ledger = js_ledger(ctx);
	wire->object = js_new(ctx, &wire_class, JS_UNDEFINED, &wire->handle);
	if (JS_IsException(wire->object)) {
		js_op_end(&wire->op);
		return NULL;
	}
	*wire->handle = wire;
	return wire;
}

/* NULL once the session has ended. */
static struct wire *wire_of(JSValueConst object)
{
	struct wire **handle = js_unwrap(object, &wire_class);

	return handle ? *handle : NULL;
}

JSValue wire_accept(JSContext *ctx, struct session_input *input)
{
	struct wire *wire = wire_new(ctx);

	if (!wire)
		return JS_EXCEPTION;
	start_reading(wire, input->in);
	start_writing(wire, input->out);
	*input = (struct session_input){ 0 };
	/* Results that the caller is slow to take give way as a response's body does. */
	wire->op.output = 1;
	return JS_DupValue(ctx, wire->object);
}

void wire_hang_up(JSContext *ctx, JSValueConst object)
{
	struct wire *wire = wire_of(object);

	if (!wire)
		return;
	fail(wire, -ECANCELED, "the caller has left");
	js_promise_settle(ctx, &wire->op.promise, JS_UNDEFINED);
}

/* What script calls. */

static void on_opened(void *wire, const struct weft_http_response *response)
{
	start_reading(wire, response->content.pipe);
}

static JSValue open_wire(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const struct weft_http_call_ops ops = { on_opened, fail };
	const void *address = js_this(ctx, argv[0], &service_address_class);
	struct wire *wire = address ? wire_new(ctx) : NULL;
	struct service_request request = { .is_session = true };

	if (!wire)
		return JS_EXCEPTION;
	/* It is about to be rejected, so the target should not hear of it. */
	if (js_abandoning())
		return JS_DupValue(ctx, wire->object);
	request.http.content.pipe = weft_pipe_create(js_io(), WEFT_LENGTH_UNKNOWN);
	if (!request.http.content.pipe) {
		js_op_end(&wire->op);
		return JS_ThrowOutOfMemory(ctx);
	}
	start_writing(wire, request.http.content.pipe);
	wire->call = service_start(ctx, address, &request, &ops, wire);
	return JS_DupValue(ctx, wire->object);
}

/* It leaves in a later task, so that a result cannot reach the caller before its outcome is counted. */
static JSValue send_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_clone *clone =
		web_serialize_replacing(ctx, argv[1], argv[2], SERVICE_MAX_MESSAGE);
	struct wire *wire = wire_of(argv[0]);

	if (!clone)
		return JS_EXCEPTION;
	if (!wire || !wire->out) {
		web_clone_free(clone);
		return JS_UNDEFINED;
	}
	*wire->backlog_end = clone;
	wire->backlog_end = &clone->next;
	if (wire->op.output)
		wire->op.output += clone->len;
	wake(wire);
	return JS_UNDEFINED;
}

static JSValue take_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf bytes = { .ledger = js_ledger(ctx) };
	struct wire *wire = wire_of(argv[0]);
	int error;

	if (!wire)
		return JS_Throw(ctx, js_abandon_reason(ctx));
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
