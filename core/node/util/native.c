/* What node:util and node:events must know about values, and script cannot find out. */
#include "js/bulk.h"
#include "js/module.h"
#include "web/events/event.h"

/* The engine lists every index before the names, so past this many elements it is not asked. */
#define MAX_LISTED_ELEMENTS 65536

static JSValue native_is_proxy(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewBool(ctx, JS_IsProxy(argv[0]));
}

static JSValue native_proxy_parts(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue parts[2] = { JS_GetProxyTarget(ctx, argv[0]) };

	if (JS_IsException(parts[0])) {
		JS_FreeValue(ctx, JS_GetException(ctx));
		return JS_NULL;
	}
	parts[1] = JS_GetProxyHandler(ctx, argv[0]);
	return JS_NewArrayFrom(ctx, ARRAY_SIZE(parts), parts);
}

static bool has_only_elements(JSValueConst object, bool hidden)
{
	JSSlots slots;

	JS_GetSlots(object, &slots);
	if (slots.kind == JS_SLOTS_ARRAY)
		return slots.dense && !hidden;
	return slots.kind == JS_SLOTS_VIEW && slots.length > MAX_LISTED_ELEMENTS;
}

static JSValue native_keys_after_elements(JSContext *ctx, JSValueConst self, int argc,
					  JSValueConst *argv)
{
	bool hidden = JS_ToBool(ctx, argv[1]);
	int flags = JS_GPN_SYMBOL_MASK | (hidden ? 0 : JS_GPN_ENUM_ONLY);
	JS_AUTO JSValue list = JS_NewArray(ctx);
	uint32_t count, first = 0;
	JSPropertyEnum *keys;
	int err = 0;

	if (JS_IsException(list) || !JS_IsObject(argv[0]))
		return js_take(&list);
	if (!has_only_elements(argv[0], hidden))
		flags |= JS_GPN_STRING_MASK;
	if (JS_GetOwnPropertyNames(ctx, &keys, &count, argv[0], flags))
		return JS_EXCEPTION;

	/* The atom of an index is no allocation, so it needs no freeing. */
	for (; first < count && keys[first].atom == JS_NewAtomUInt32(ctx, first); first++)
		js_bulk_step(first);
	for (uint32_t i = first; i < count && !err; i++) {
		JSValue key = JS_AtomToValue(ctx, keys[i].atom);

		err = JS_IsException(key) ||
		      JS_DefinePropertyValueUint32(ctx, list, i - first, key, JS_PROP_C_W_E) < 0;
	}
	JS_FreePropertyEnum(ctx, keys, count);
	return err ? JS_EXCEPTION : js_take(&list);
}

static JSValue native_target_listeners(JSContext *ctx, JSValueConst self, int argc,
				       JSValueConst *argv)
{
	JSAtom type = JS_ValueToAtom(ctx, argv[1]);
	JSValue list;

	if (type == JS_ATOM_NULL)
		return JS_EXCEPTION;
	list = web_target_listeners(ctx, argv[0], type);
	JS_FreeAtom(ctx, type);
	return list;
}

/* These two take no lock and open no file, as strerror() may for a translation. */
static JSValue native_errno_text(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
				 int describe)
{
	const char *text;
	int32_t number;

	if (JS_ToInt32(ctx, &number, argv[0]))
		return JS_EXCEPTION;
	text = describe ? strerrordesc_np(number) : strerrorname_np(number);
	return text ? JS_NewString(ctx, text) : JS_UNDEFINED;
}

static const JSCFunctionListEntry util_functions[] = {
	JS_CFUNC_MAGIC_DEF("errnoName", 1, native_errno_text, false),
	JS_CFUNC_MAGIC_DEF("errnoDescription", 1, native_errno_text, true),
	JS_CFUNC_DEF("isProxy", 1, native_is_proxy),
	JS_CFUNC_DEF("proxyParts", 1, native_proxy_parts),
	JS_CFUNC_DEF("keysAfterElements", 2, native_keys_after_elements),
	JS_CFUNC_DEF("targetListeners", 2, native_target_listeners),
};

JS_MODULE("native:node-util", JS_EXPORTS(util_functions));
