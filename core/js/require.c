/* require() and requireBuiltin(): importing a module without waiting. */
#include "js/js_internal.h"
#include "js/module.h"

JSValue js_require(JSContext *ctx, const char *base, const char *specifier)
{
	char *name = js_module_resolve(ctx, base, specifier);
	JSValue exports = name ? js_module_evaluate_now(ctx, name) : JS_EXCEPTION;

	expect_realm_stack(ctx);
	js_free(ctx, name);
	return exports;
}

/* A base that is given is never one of ours, so a user's specifier reaches only what users may. */
static JSValue require(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str specifier = js_to_usv_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str base = { 0 };

	if (!specifier.data)
		return JS_EXCEPTION;
	if (JS_IsUndefined(argv[1]))
		return js_require(ctx, "require()", specifier.data);
	base = js_to_usv_string(ctx, argv[1]);
	if (!base.data)
		return JS_EXCEPTION;
	return js_require(ctx, js_name_is_file(base.data) ? base.data : "require()",
			  specifier.data);
}

/* For built-in modules alone, which load their own heavy parts with it when those are needed. */
static JSValue require_builtin(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str path = js_to_usv_string(ctx, argv[0]);

	return path.data ? js_builtin_namespace(ctx, path.data) : JS_EXCEPTION;
}

static const JSCFunctionListEntry module_functions[] = {
	JS_CFUNC_DEF("require", 2, require),
	JS_CFUNC_DEF("requireBuiltin", 1, require_builtin),
};

JS_MODULE("native:module", JS_EXPORTS(module_functions));
