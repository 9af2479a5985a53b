/* spin() and pause(): HTML's two ways to wait in the middle of a task. */
#include <errno.h>

#include "js/op.h"
#include "web/agents/pages.h"
#include "web/timing/timing.h"

static struct weft_gate *gate_in(JSValueConst buffer)
{
	size_t size;

	return (struct weft_gate *)JS_GetBufferSourceBytes(buffer, &size);
}

static void open_gate(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst buffer)
{
	weft_gate_open(gate_in(buffer));
}

JSValue web_spin(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const struct weft_gate shut;
	/* The reaction may outlive this call, so the gate is in a buffer that it keeps alive. */
	JS_AUTO JSValue buffer = JS_NewArrayBufferCopy(ctx, (const uint8_t *)&shut, sizeof(shut));
	JS_AUTO JSValue promise = JS_NewSettledPromise(ctx, false, argv[0]);
	JSValue result;
	int err;

	if (JS_IsException(buffer) || JS_IsException(promise) ||
	    js_await(ctx, promise, open_gate, buffer))
		return JS_EXCEPTION;
	err = weft_spin(gate_in(buffer));
	if (err == -EBUSY)
		return JS_ThrowTypeError(ctx, "spin: a nested run cannot spin");
	if (err)
		return JS_ThrowRangeError(ctx, "spin: too many tasks are set aside");
	result = JS_PromiseResult(ctx, promise);
	return JS_PromiseState(ctx, promise) == JS_PROMISE_REJECTED ? JS_Throw(ctx, result) :
								      result;
}

struct pause {
	struct weft_resource resource;
	struct weft_timer timer;
	struct weft_gate gate;
};

static void end_pause(struct weft_timer *timer)
{
	weft_gate_open(&container_of(timer, struct pause, timer)->gate);
}

static void stop_timer(struct weft_resource *resource)
{
	weft_timer_stop(js_io(), &container_of(resource, struct pause, resource)->timer);
}

JSValue web_pause(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct pause pause = { 0 };
	double ms;

	if (JS_ToFloat64(ctx, &ms, argv[0]))
		return JS_EXCEPTION;
	weft_timer_init(&pause.timer, end_pause);
	weft_timer_start(js_io(), &pause.timer, web_deadline(ms));
	weft_ledger_own(js_ledger(ctx), &pause.resource, stop_timer);
	js_block(&pause.gate);
	weft_ledger_disown(&pause.resource);
	stop_timer(&pause.resource);
	return JS_UNDEFINED;
}
