/* The global `Cloudflare`, which tells a project's code what its date and flags come to. */
#include "workers/function_internal.h"

static JSValue make_flags(JSContext *ctx)
{
	const struct compatibility *compatibility = function_of(ctx)->source.compatibility;
	JS_AUTO JSValue flags = JS_NewObject(ctx);

	if (JS_IsException(flags))
		return JS_EXCEPTION;
	for (unsigned int i = 0; compatibility_switches[i].on; i++) {
		if (JS_DefinePropertyValueStr(
			    ctx, flags, compatibility_switches[i].on,
			    JS_NewBool(ctx, compatibility_is_on(compatibility, i)),
			    JS_PROP_ENUMERABLE) < 0)
			return JS_EXCEPTION;
	}
	return JS_PreventExtensions(ctx, flags) < 0 ? JS_EXCEPTION : js_take(&flags);
}

static JSValue make_cloudflare(JSContext *ctx)
{
	JS_AUTO JSValue cloudflare = JS_NewObject(ctx);
	JSValue flags = JS_IsException(cloudflare) ? JS_EXCEPTION : make_flags(ctx);

	if (JS_IsException(flags) ||
	    JS_DefinePropertyValueStr(ctx, cloudflare, "compatibilityFlags", flags, JS_PROP_C_W_E) <
		    0)
		return JS_EXCEPTION;
	return js_take(&cloudflare);
}

static int define_for_project(JSContext *ctx)
{
	static const struct js_global cloudflare = { .name = "Cloudflare",
						     .make = make_cloudflare };
	JS_AUTO JSValue global = JS_GetGlobalObject(ctx);
	const struct function *function = function_of(ctx);

	if (!function || !function->source.compatibility->date)
		return 0;
	return js_define_lazy(ctx, global, &cloudflare);
}

JS_GLOBAL("Cloudflare", JS_IN_FUNCTION, .setup = define_for_project);
