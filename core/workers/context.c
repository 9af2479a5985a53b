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

/* Both the getter and the setter. Either leaves an own property, so no two calls share an object. */
static JSValue access_props(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue props = argc ? JS_DupValue(ctx, argv[0]) : JS_NewObject(ctx);

	if (JS_IsException(props))
		return JS_EXCEPTION;
	if (js_unwrap(self, &context_class) || argc) {
		if (JS_DefinePropertyValueStr(ctx, self, "props", JS_DupValue(ctx, props),
					      JS_PROP_C_W_E) < 0)
			return JS_EXCEPTION;
	}
	return js_take(&props);
}

static JSValue make_exports(JSContext *ctx)
{
	return js_builtin_call(ctx, "workers/services/fetcher.js", "loopbacks", 0, NULL);
}

/* Every instance has this prototype, so it gets one function for these, and nothing is loaded. */
static int define_properties(JSContext *ctx, JSValueConst constructor, JSValueConst prototype)
{
	static const struct js_global lazy[] = {
		{ .name = "exports", .make = make_exports },
		{ .name = "tracing", .module = "workers/tracing.js" },
	};
	JSValue accessor = JS_NewCFunction(ctx, access_props, "props", 0);
	JSAtom key = JS_IsException(accessor) ? JS_ATOM_NULL : JS_NewAtom(ctx, "props");
	int result = -1;

	if (key != JS_ATOM_NULL)
		result = JS_DefinePropertyGetSet(ctx, prototype, key, JS_DupValue(ctx, accessor),
						 JS_DupValue(ctx, accessor), JS_ACCESSOR_FLAGS);
	JS_FreeAtom(ctx, key);
	JS_FreeValue(ctx, accessor);
	for (size_t i = 0; i < ARRAY_SIZE(lazy) && result >= 0; i++)
		result = js_define_lazy(ctx, prototype, &lazy[i]);
	return result < 0 ? -1 : 0;
}

JS_CLASS(context_class) = {
	.name = "ExecutionContext",
	.size = sizeof(struct call *),
	JS_MEMBERS(context_members),
	.setup = define_properties,
};
