/* Promises that native code settles or waits for. */
#include "js/internal.h"

JSValue js_promise_new(JSContext *ctx, struct js_promise *promise)
{
	return JS_NewPromiseCapability(ctx, promise->resolvers);
}

void js_promise_settle(JSContext *ctx, struct js_promise *promise, JSValue result)
{
	bool rejected = JS_IsException(result);
	JS_AUTO JSValue value = rejected ? JS_GetException(ctx) : result;
	JS_AUTO JSValue resolver = js_take(&promise->resolvers[rejected]);
	struct weft_script script;

	js_promise_free(JS_GetRuntime(ctx), promise);
	if (!JS_IsObject(resolver))
		return;
	/* Resolving may run a `then` getter, under which nothing may start a checkpoint. */
	js_enter(ctx, &script, NULL);
	if (JS_IsException(JS_Call(ctx, resolver, JS_UNDEFINED, 1, &value)))
		js_report_exception(ctx);
	weft_scope_top->script = script.outer;
}

void js_promise_free(JSRuntime *rt, struct js_promise *promise)
{
	JS_FreeValueRT(rt, js_take(&promise->resolvers[0]));
	JS_FreeValueRT(rt, js_take(&promise->resolvers[1]));
}

void js_promise_mark(JSRuntime *rt, const struct js_promise *promise, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, promise->resolvers[0], mark);
	JS_MarkValue(rt, promise->resolvers[1], mark);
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
	JS_AUTO JSValue on_value = JS_NewCFunctionData(ctx, call_settled, 1, false, 2, captured);
	JS_AUTO JSValue on_error = JS_NewCFunctionData(ctx, call_settled, 1, true, 2, captured);
	JS_AUTO JSValue derived = JS_UNDEFINED;

	if (JS_IsException(promise) || JS_IsException(on_value) || JS_IsException(on_error))
		return -1;
	derived = JS_PromiseThen(ctx, promise, on_value, on_error);
	return JS_IsException(derived) ? -1 : 0;
}
