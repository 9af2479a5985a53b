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
	struct call **data = js_unwrap(context, &context_class);

	return data ? *data : NULL;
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

JSValue context_wait_until(JSContext *ctx, JSValueConst context, JSValueConst promise)
{
	struct call *call;

	if (js_await(ctx, promise, on_settled, context))
		return JS_EXCEPTION;
	call = context_call(context);
	if (call)
		call->promises++;
	else
		js_print(ctx, LOG_LEVEL_WARN,
			 WEFT_STR("waitUntil() was called after its request ended"));
	return JS_UNDEFINED;
}

static JSValue wait_until(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (!js_this(ctx, self, &context_class) || js_need_args(ctx, argc, 1, "waitUntil"))
		return JS_EXCEPTION;
	return context_wait_until(ctx, self, argv[0]);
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

/* Return: undefined unless @name is one of the properties that are made on first use. */
static JSValue make_property(JSContext *ctx, JSValueConst name)
{
	JS_AUTO_STR struct weft_str text = js_to_dom_string(ctx, name);

	if (!text.data)
		return JS_EXCEPTION;
	if (weft_str_equal(text, WEFT_STR("props")))
		return JS_NewObject(ctx);
	if (weft_str_equal(text, WEFT_STR("exports")))
		return js_builtin_call(ctx, "workers/services/fetcher.js", "loopbacks", 0, NULL);
	if (weft_str_equal(text, WEFT_STR("tracing")))
		return js_builtin(ctx, "workers/tracing.js", "tracing");
	return JS_UNDEFINED;
}

/* Accessors on the prototype would take memory in every instance, whether it used them or not. */
static int find_property(JSContext *ctx, JSPropertyDescriptor *found, JSValueConst self, JSAtom key)
{
	JS_AUTO JSValue name = JS_AtomToValue(ctx, key);
	JS_AUTO JSValue value = JS_IsString(name) ? make_property(ctx, name) : JS_UNDEFINED;
	int defined;

	if (JS_IsException(name) || JS_IsException(value))
		return -1;
	if (JS_IsUndefined(value))
		return false;
	defined = JS_DefinePropertyValue(ctx, self, key, JS_DupValue(ctx, value), JS_PROP_C_W_E);
	if (defined > 0 && found)
		*found = (JSPropertyDescriptor){ JS_PROP_C_W_E, js_take(&value), JS_UNDEFINED,
						 JS_UNDEFINED };
	return defined;
}

JS_CLASS(context_class) = {
	.name = "ExecutionContext",
	.size = sizeof(struct call *),
	JS_MEMBERS(context_members),
	.exotic = &(JSClassExoticMethods){ .get_own_property = find_property },
};
