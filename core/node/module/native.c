/* "native:builtins": which of weft's modules a script can import; see native.d.ts. */
#include "js/module.h"

#define NODE_FOLDER "weft:node/modules/"

JS_REGISTRY(js_module);

static JSValue has_module(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str specifier = js_to_usv_string(ctx, argv[0]);

	if (!specifier.data)
		return JS_EXCEPTION;
	return JS_NewBool(ctx, strlen(specifier.data) == specifier.len &&
				       js_module_find(specifier.data, js_realm(ctx)->exposure));
}

static JSValue node_module_names(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue names = JS_NewArray(ctx);
	size_t prefix = strlen(NODE_FOLDER);
	uint32_t count = 0;

	if (JS_IsException(names))
		return JS_EXCEPTION;
	for_each_registered(entry, js_module) {
		const char *path = ((const struct js_module *)*entry)->name;
		JSValue name;

		if (strncmp(path, NODE_FOLDER, prefix) != 0)
			continue;
		name = JS_NewStringLen(ctx, path + prefix, strlen(path) - prefix - strlen(".js"));
		if (JS_IsException(name) || JS_SetPropertyUint32(ctx, names, count++, name) < 0)
			return JS_EXCEPTION;
	}
	return js_take(&names);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("hasModule", 1, has_module),
	JS_METHOD("nodeModuleNames", 0, node_module_names),
};

JS_MODULE("native:builtins", JS_EXPORTS(functions));
