/* The async context, for built-in JavaScript. */
#include "js/context.h"

#include "js/module.h"

static JSValue current_context(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return js_context_get(ctx);
}

/* A `finally` could not put the outer one back, as the error that stops a nested run skips those. */
static JSValue call_in_context(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue outer = js_context_enter(ctx, JS_IsObject(argv[0]) ? argv[0] : JS_UNDEFINED);
	JSValue result = JS_Call(ctx, argv[1], argv[2], max(argc - 3, 0), argv + 3);

	js_context_leave(ctx, outer);
	return result;
}

static const JSCFunctionListEntry context_functions[] = {
	JS_CFUNC_DEF("currentContext", 0, current_context),
	JS_CFUNC_DEF("callInContext", 3, call_in_context),
};

JS_MODULE("native:context", JS_EXPORTS(context_functions));
