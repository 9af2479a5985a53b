/* Promises that native code settles or waits for. */
#include "js/js_internal.h"

JSValue js_promise_new(JSContext *ctx, struct js_promise *promise)
{
	JSValue pending = JS_NewPendingPromise(ctx);

	expect_realm_stack(ctx);
	if (!JS_IsException(pending))
		promise->pending = JS_DupValue(ctx, pending);
	return pending;
}

void js_promise_settle(JSContext *ctx, struct js_promise *promise, JSValue result)
{
	bool rejected = JS_IsException(result);
	JS_AUTO JSValue value = rejected ? JS_GetException(ctx) : result;
	JS_AUTO JSValue pending = js_take(&promise->pending);
	struct weft_script script;

	expect_realm_stack(ctx);
	if (!JS_IsObject(pending))
		return;
	/* Resolving may run a `then` getter, under which nothing may start a checkpoint. */
	js_enter(ctx, &script, NULL);
	JS_SettlePromise(ctx, pending, rejected, value);
	weft_scope_top->script = script.outer;
}

void js_promise_free(JSRuntime *rt, struct js_promise *promise)
{
	JS_FreeValueRT(rt, js_take(&promise->pending));
}

void js_promise_mark(JSRuntime *rt, const struct js_promise *promise, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, promise->pending, mark);
}

JSValue js_promise_of(JSContext *ctx, JSValue result)
{
	bool rejected = JS_IsException(result);
	JS_AUTO JSValue value = rejected ? JS_GetException(ctx) : result;

	return JS_NewSettledPromise(ctx, rejected, value);
}

static JSValue call_settled(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			    int rejected, JSValueConst *data)
{
	js_settled_fn *settled = js_value_to_pointer(data[0]);

	settled(ctx, argv[0], rejected, data[1]);
	return JS_UNDEFINED;
}

int js_await(JSContext *ctx, JSValueConst value, js_settled_fn *settled, JSValueConst data)
{
	JSValueConst captured[] = { js_value_from_pointer(settled), data };
	JS_AUTO JSValue promise = JS_IsPromise(value) ? JS_DupValue(ctx, value) :
							JS_NewSettledPromise(ctx, false, value);

	expect_realm_stack(ctx);
	if (JS_IsException(promise))
		return -1;
	return JS_ObservePromise(ctx, promise, call_settled, ARRAY_SIZE(captured), captured);
}
