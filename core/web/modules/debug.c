/* Implements weft:debug. */
#include "js/module.h"

static JSValue collect(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_RunGC(JS_GetRuntime(ctx));
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry exports[] = { JS_METHOD("gc", 0, collect) };

JS_MODULE("weft:debug", .exposure = JS_IN_PROGRAM | JS_IN_CHILD, JS_EXPORTS(exports));
