/* ExecutionContext: a handler's third argument. Its data is its call, until that finishes. */
#include "js/op.h"
#include "workers/function_internal.h"

extern struct js_class context_class;

JSValue context_new(JSContext *ctx, struct call *call)
{
	struct call **data;
	JSValue context = js_new(ctx, &context_class, JS_UNDEFINED, &data);

	if (!JS_IsException(context))
		*data = call;
	return context;
}

struct call *context_call(JSValueConst context)
{
	return *(struct call **)js_unwrap(context, &context_class);
}

void context_free(JSContext *ctx, JSValue context)
{
	struct call **data = js_unwrap(context, &context_class);

	if (data)
		*data = NULL;
	JS_FreeValue(ctx, context);
}

static void on_settled(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst context)
{
	struct call *call = context_call(context);

	if (rejected && !js_abandoning())
		function_print_error(function_of(ctx), call, "Uncaught (in waitUntil) ", result);
	if (call && !--call->promises)
		call->function->ops->changed(call);
}

static JSValue wait_until(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct call **data = js_this(ctx, self, &context_class);

	if (!data || js_need_args(ctx, argc, 1, "waitUntil") ||
	    js_await(ctx, argv[0], on_settled, self))
		return JS_EXCEPTION;
	if (*data)
		(*data)->promises++;
	else
		js_print(ctx, LOG_LEVEL_WARN,
			 WEFT_STR("waitUntil() was called after its request ended"));
	return JS_UNDEFINED;
}

/* Frameworks call it, but there is no origin server to pass through to. */
static JSValue pass_through(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return js_this(ctx, self, &context_class) ? JS_UNDEFINED : JS_EXCEPTION;
}

static const JSCFunctionListEntry context_members[] = {
	JS_METHOD("waitUntil", 1, wait_until),
	JS_METHOD("passThroughOnException", 0, pass_through),
};

JS_CLASS(context_class) = {
	.name = "ExecutionContext",
	.size = sizeof(struct call *),
	JS_MEMBERS(context_members),
};
