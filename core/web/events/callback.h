/* A script's callback, with the realm that was incumbent when it was handed over. */
#ifndef WEFT_WEB_CALLBACK_H
#define WEFT_WEB_CALLBACK_H

#include "js/bind.h"

/* All zeroes, it holds nothing. */
struct web_callback {
	JSValue value;
	JSContext *incumbent;
};

static inline struct web_callback web_callback_of(JSContext *ctx, JSValueConst value)
{
	struct weft_realm *realm = weft_realm_incumbent();
	JSContext *incumbent = realm ? container_of(realm, struct js_realm, settings)->ctx : ctx;

	/* A sandbox's caller is of another heap. */
	if (js_realm(incumbent)->heap != js_realm(ctx)->heap)
		incumbent = ctx;
	return (struct web_callback){ JS_DupValue(ctx, value), JS_DupContext(incumbent) };
}

static inline void web_callback_free(JSRuntime *rt, struct web_callback *callback)
{
	struct web_callback old = *callback;

	*callback = (struct web_callback){ JS_UNDEFINED, NULL };
	JS_FreeValueRT(rt, old.value);
	if (old.incumbent)
		JS_FreeContext(old.incumbent);
}

static inline void web_callback_mark(JSRuntime *rt, const struct web_callback *callback,
				     JS_MarkFunc *mark)
{
	JS_MarkValue(rt, callback->value, mark);
	/* A context is a collected object, and begins with its header. */
	if (callback->incumbent)
		mark(rt, (JSGCObjectHeader *)callback->incumbent);
}

/**
 * web_callback_call() - js_callback() of @function, which is @callback's value or a method of it
 *
 * Return: what it returned; or JS_UNINITIALIZED if it threw, which has been reported.
 */
static inline JSValue web_callback_call(JSContext *ctx, const struct web_callback *callback,
					JSValueConst function, JSValueConst self, int argc,
					JSValueConst *argv)
{
	struct weft_script script;
	JSValue result;

	ctx = JS_GetObjectRealm(ctx, function);
	js_enter(ctx, &script, &js_realm(callback->incumbent)->settings);
	result = JS_Call(ctx, function, self, argc, argv);
	if (JS_IsException(result)) {
		js_report_exception(ctx);
		result = JS_UNINITIALIZED;
	}
	weft_script_clean_up(&script);
	return result;
}

#endif
