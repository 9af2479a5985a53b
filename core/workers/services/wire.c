/*
 * One end of a session, which sends and receives whole values.
 *
 * In a pipe, a message is a length of 4 bytes and a structured clone. What the pipe has no room for waits here,
 * on the sender's ledger, and what has arrived of a message is on the receiver's. The operation only
 * settles a promise: script takes each message for itself, in the context in which it waited.
 */
#include <errno.h>

#include "web/messaging/format.h"
#include "workers/objects/object.h"
#include "workers/services/wire.h"

#define NO_MEMORY_TO_RECEIVE "there was no memory to receive a call or its result"
#define TOO_LARGE "a call or its result is larger than half of its receiver's memory limit"

JS_CLASS(wire_class) = { .name = "ServiceWire", .size = sizeof(struct service_wire *) };

struct service_wire *wire_of(JSValueConst object)
{
	struct service_wire **handle = js_unwrap(object, &wire_class);

	return handle ? *handle : NULL;
}

void wire_wake(void *wire)
{
	js_op_wake(wire);
}

void wire_fail(void *user, int error, const char *message)
{
	struct service_wire *wire = user;

	if (wire->error)
		return;
	wire->error = error;
	weft_buf_puts(&wire->cause, message);
	wire_wake(wire);
}

static void start_reading(void *user, struct weft_pipe *pipe)
{
	struct service_wire *wire = user;

	wire->in = pipe;
	weft_pipe_charge_to(pipe, wire->frame.ledger);
	weft_pipe_on_readable(pipe, wire_wake, wire);
}

/* Receiving. */

static bool has_whole_frame(const struct service_wire *wire)
{
	return wire->wanted && wire->frame.len == wire->wanted;
}

/* If the bytes and the value could not both fit, trying would cost the instance its life. */
static bool has_room_for(struct service_wire *wire, size_t len)
{
	if (len > wire->agent->ledger.limit / 2)
		wire_fail(wire, -EMSGSIZE, TOO_LARGE);
	return wire->error != -EMSGSIZE;
}

bool wire_has_news(const struct service_wire *wire)
{
	if (wire->error || has_whole_frame(wire) || wire->first.len)
		return true;
	if (!wire->in)
		return false;
	return weft_pipe_peek(wire->in).len >= (wire->wanted ? 1 : sizeof(wire->wanted)) ||
	       weft_pipe_status(wire->in) != -EAGAIN;
}

/* Return: whether a whole message is in @wire->frame. It calls no engine, so the pipe stays put. */
static bool gather(struct service_wire *wire)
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
		wire_fail(wire, -ENOMEM, NO_MEMORY_TO_RECEIVE);
	return wire->frame.len == wire->wanted;
}

void wire_on_response(void *user, const struct weft_http_response *response)
{
	struct service_wire *wire = user;

	wire->heard = true;
	wire_wake(wire);
	if (response->content.pipe) {
		start_reading(wire, response->content.pipe);
		return;
	}
	wire->wanted = response->content.bytes.len;
	weft_buf_add_str(&wire->frame, response->content.bytes);
	if (wire->frame.failed)
		wire_fail(wire, -ENOMEM, NO_MEMORY_TO_RECEIVE);
}

/* The operation. */

static void wire_run(struct js_op *op)
{
	struct service_wire *wire = container_of(op, struct service_wire, op);

	wire_flush(wire);
	if (wire_has_news(wire))
		js_promise_settle(op->ctx, &op->promise, JS_NewBool(op->ctx, !wire->error));
}

/* The other end hears this if it is still waiting. */
static const char *parting_words(const struct service_wire *wire)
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
	struct service_wire *wire = container_of(op, struct service_wire, op);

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
	struct service_wire *wire = container_of(op, struct service_wire, op);

	web_clones_free(wire->gated.first);
	web_clones_free(wire->backlog.first);
	JS_FreeValue(op->ctx, wire->address);
	weft_buf_free(&wire->frame);
	weft_buf_free(&wire->cause);
	JS_FreeValue(op->ctx, wire->object);
}

static const struct js_op_type wire_type = {
	.size = sizeof(struct service_wire),
	.source = WEFT_SOURCE_PUMP,
	.run = wire_run,
	.stop = wire_stop,
	.drop = wire_drop,
};

static struct service_wire *wire_new(JSContext *ctx)
{
	struct service_wire *wire = js_op_new(ctx, &wire_type);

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
	struct service_wire *wire = wire_new(ctx);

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

static void lose_caller(struct service_wire *wire)
{
	if (wire->input)
		wire->input->fed = NULL;
	wire->input = NULL;
	wire->first.len = 0;
	wire_fail(wire, -ECANCELED, "the caller has left");
}

void wire_detach(JSContext *ctx, JSValue object)
{
	if (wire_of(object))
		lose_caller(wire_of(object));
	JS_FreeValue(ctx, object);
}

void wire_hang_up(JSContext *ctx, JSValueConst object)
{
	struct service_wire *wire = wire_of(object);

	if (!wire)
		return;
	lose_caller(wire);
	js_promise_settle(ctx, &wire->op.promise, JS_UNDEFINED);
}

/* What script calls. */

static JSValue open_wire(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct service_wire *wire =
		js_this(ctx, argv[0], &service_address_class) ? wire_new(ctx) : NULL;

	if (!wire)
		return JS_EXCEPTION;
	wire->address = JS_DupValue(ctx, argv[0]);
	return JS_DupValue(ctx, wire->object);
}

static JSValue take_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf bytes = { .ledger = js_ledger(ctx) };
	struct service_wire *wire = wire_of(argv[0]);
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
		wire_fail(wire, -ECONNRESET, weft_pipe_cause(wire->in));
	error = wire->error;
	if (!error)
		return JS_UNDEFINED;
	weft_buf_add_str(&bytes, weft_buf_str(&wire->cause));
	service_throw(ctx, error, weft_buf_str(&bytes));
	return JS_EXCEPTION;
}

static JSValue wait_for_news(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct service_wire *wire = wire_of(argv[0]);
	JSValue promise;

	if (!wire)
		return js_promise_of(ctx, JS_UNDEFINED);
	promise = js_promise_new(ctx, &wire->op.promise);
	if (wire_has_news(wire))
		wire_wake(wire);
	return promise;
}

static JSValue hold_wire(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct service_wire *wire = wire_of(argv[0]);

	if (wire)
		weft_op_hold(&wire->op.base, JS_ToBool(ctx, argv[1]));
	return JS_UNDEFINED;
}

static JSValue close_wire(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct service_wire *wire = wire_of(argv[0]);

	if (wire)
		js_op_end(&wire->op);
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("open", 1, open_wire),  JS_METHOD("send", 3, wire_send_value),
	JS_METHOD("take", 2, take_value), JS_METHOD("wait", 1, wait_for_news),
	JS_METHOD("hold", 2, hold_wire),  JS_METHOD("close", 1, close_wire),
};

JS_MODULE("native:service-wire", JS_EXPORTS(functions));
