/* Calls of named entrypoints and of classes, and what cloudflare:workers sees of its function. */
#include "web/messaging/clone.h"
#include "workers/function_internal.h"
#include "workers/objects/object.h"

#define ENTRYPOINTS "workers/entrypoints.js"
#define MAX_THROWN (64 * KIB)

int function_has_entrypoints(struct function *function)
{
	JSValue found = js_builtin_call(function->ctx, ENTRYPOINTS, "hasEntrypoints", 0, NULL);

	return JS_IsException(found) ? -1 : JS_ToBool(function->ctx, found);
}

static int give_props(JSContext *ctx, JSValueConst context, struct weft_str bytes)
{
	JSValue props = web_clone_decode(ctx, bytes);

	if (JS_IsException(props))
		return -1;
	return JS_DefinePropertyValueStr(ctx, context, "props", props, JS_PROP_C_W_E) < 0 ? -1 : 0;
}

JSValue call_entrypoint(struct call *call)
{
	const struct call_address *address = call->address;
	JSContext *ctx = call->function->ctx;
	JS_AUTO JSValue name =
		js_from_utf8(ctx, address && address->entrypoint.len ? address->entrypoint :
								       WEFT_STR("default"));
	JS_AUTO JSValue handler = JS_UNDEFINED;

	if (JS_IsException(name) ||
	    (address && address->props.len && give_props(ctx, call->context, address->props)))
		return JS_EXCEPTION;
	if (call->trigger->run)
		return call->trigger->run(call, name);
	if (call->object)
		return object_run(call, OBJECTS_MODULE("actor"), call->trigger->handler);
	handler = JS_NewString(ctx, call->trigger->handler);
	if (JS_IsException(handler))
		return JS_EXCEPTION;
	return js_builtin_call(ctx, ENTRYPOINTS, "handle", 4,
			       (JSValueConst[]){ name, handler, call->argument, call->context });
}

void call_note_thrown(struct call *call, JSValueConst error)
{
	JSContext *ctx = call->function->ctx;
	JS_AUTO JSValue summary =
		js_builtin_call(ctx, "workers/services/errors.js", "summarize", 1, &error);
	JS_AUTO_STR struct weft_str text = { 0 };

	if (!JS_IsException(summary))
		text = js_to_usv_string(ctx, summary);
	if (text.data)
		weft_buf_add(&call->address->thrown, text.data, min(text.len, MAX_THROWN));
	else
		JS_FreeValue(ctx, JS_GetException(ctx));
}

static JSValue get_env(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct function *function = function_if_any(ctx);

	return function ? JS_DupValue(ctx, function->env) : JS_UNDEFINED;
}

static JSValue get_exports(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct function *function = function_if_any(ctx);

	if (!function || !JS_IsObject(function->namespace))
		return JS_UNDEFINED;
	return JS_DupValue(ctx, function->namespace);
}

static JSValue wait_until(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct function *function = function_if_any(ctx);
	struct call *call = function ? function_current_call(function) : NULL;
	JS_AUTO JSValue context = call ? JS_DupValue(ctx, call->context) : JS_UNDEFINED;

	if (js_need_args(ctx, argc, 1, "waitUntil"))
		return JS_EXCEPTION;
	if (!call)
		return JS_ThrowPlainError(ctx, "waitUntil() needs a request; call it in a handler");
	return context_wait_until(ctx, context, argv[0]);
}

static JSValue is_in_object(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct function *function = function_if_any(ctx);
	struct call *call = function ? function_current_call(function) : NULL;

	return JS_NewBool(ctx, call && call->object);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("isInObject", 0, is_in_object),
	JS_METHOD("functionEnv", 0, get_env),
	JS_METHOD("functionExports", 0, get_exports),
	JS_METHOD("waitUntil", 1, wait_until),
};

JS_MODULE("native:function", JS_EXPORTS(functions));
