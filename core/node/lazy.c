/* Lets built-in JavaScript put off evaluating another built-in module until it is needed. */
#include "js/module.h"

static JSValue lazy_builtin(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str module = js_to_dom_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str name = { 0 };

	if (!module.data)
		return JS_EXCEPTION;
	name = js_to_dom_string(ctx, argv[1]);
	return name.data ? js_builtin(ctx, module.data, name.data) : JS_EXCEPTION;
}

static const JSCFunctionListEntry lazy_functions[] = {
	JS_CFUNC_DEF("builtin", 2, lazy_builtin),
};

JS_MODULE("native:lazy", JS_EXPORTS(lazy_functions));
