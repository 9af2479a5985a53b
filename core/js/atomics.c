/* Atomics.wait, waitAsync and notify, on the waiter table. */
#include <errno.h>
#include <math.h>
#include <weft/waiter.h>

#include "js/js_internal.h"
#include "js/op.h"

/* Longer waits, of some three centuries, are endless. */
#define MAX_TIMEOUT_MS 1e13

/* @buffer keeps the address from being freed and used again. */
struct atomics_wait {
	struct js_op op;
	struct weft_waiter *waiter;
	JSValue buffer;
	bool notified, blocking;
	struct weft_gate gate;
	struct weft_timer timeout;
};

static void stop_wait(struct js_op *op)
{
	struct atomics_wait *wait = (struct atomics_wait *)op;

	if (wait->waiter)
		wait->notified = weft_waiter_cancel(wait->waiter);
	wait->waiter = NULL;
	weft_timer_stop(js_io(), &wait->timeout);
}

static JSValue outcome_of(struct atomics_wait *wait)
{
	stop_wait(&wait->op);
	return JS_NewString(wait->op.ctx, wait->notified ? "ok" : "timed-out");
}

static void settle_wait(struct js_op *op)
{
	js_promise_settle(op->ctx, &op->promise, outcome_of((struct atomics_wait *)op));
	js_op_end(op);
}

static void drop_wait(struct js_op *op)
{
	JS_FreeValue(op->ctx, ((struct atomics_wait *)op)->buffer);
}

static const struct js_op_type wait_type = {
	.size = sizeof(struct atomics_wait),
	.source = WEFT_SOURCE_PUMP,
	.run = settle_wait,
	.stop = stop_wait,
	.drop = drop_wait,
};

static void end_wait(struct atomics_wait *wait)
{
	if (wait->blocking)
		weft_gate_open(&wait->gate);
	else
		js_op_wake(&wait->op);
}

static void woken(void *user)
{
	struct atomics_wait *wait = user;

	wait->waiter = NULL;
	wait->notified = true;
	end_wait(wait);
}

static void timed_out(struct weft_timer *timer)
{
	struct atomics_wait *wait = container_of(timer, struct atomics_wait, timeout);

	/* From here on, a notify must not count it. */
	stop_wait(&wait->op);
	end_wait(wait);
}

static JSValue async_result(JSContext *ctx, bool async, JSValue value)
{
	const char *names[] = { "async", "value" };

	if (JS_IsException(value))
		return value;
	return JS_NewObjectFromStr(ctx, 2, names, (JSValue[]){ JS_NewBool(ctx, async), value });
}

static JSValue answer_at_once(struct atomics_wait *wait, JSValue outcome)
{
	JSContext *ctx = wait->op.ctx;
	bool blocking = wait->blocking;

	js_op_end(&wait->op);
	return blocking ? outcome : async_result(ctx, false, outcome);
}

static JSValue start_wait(JSContext *ctx, JSValueConst buffer, void *address, int64_t expected,
			  size_t size, double timeout_ms, bool async)
{
	struct atomics_wait *wait = js_op_new(ctx, &wait_type);
	JSValue promise;
	int err;

	if (!wait)
		return JS_EXCEPTION;
	wait->buffer = JS_DupValue(ctx, buffer);
	wait->blocking = !async;
	weft_timer_init(&wait->timeout, timed_out);
	promise = async ? js_promise_new(ctx, &wait->op.promise) : JS_UNDEFINED;
	err = JS_IsException(promise) ?
		      -ENOMEM :
		      weft_waiter_add(address, expected, size, weft_agent_self->liveness, woken,
				      wait, &wait->waiter);
	if (err || !timeout_ms) {
		stop_wait(&wait->op);
		JS_FreeValue(ctx, promise);
		if (err == -ENOMEM)
			return answer_at_once(wait, JS_ThrowOutOfMemory(ctx));
		return answer_at_once(wait,
				      err ? JS_NewString(ctx, "not-equal") : outcome_of(wait));
	}

	/* An endless wait is not pending work: whoever may notify it is. */
	if (timeout_ms < MAX_TIMEOUT_MS)
		weft_timer_start(js_io(), &wait->timeout,
				 weft_now() + (uint64_t)ceil(timeout_ms * (double)WEFT_MSEC));
	else
		weft_op_hold(&wait->op.base, false);
	if (async)
		return async_result(ctx, true, promise);
	js_block(&wait->gate);
	return answer_at_once(wait, outcome_of(wait));
}

static size_t notify(JSContext *ctx, void *address, size_t count)
{
	return weft_waiter_notify(address, count);
}

void js_atomics_setup(struct js_heap *heap)
{
	static const JSAtomicsHooks hooks = { start_wait, notify };

	JS_SetAtomicsHooks(heap->rt, &hooks);
}
