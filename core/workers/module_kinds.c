/* Making each kind of a function's file into a module. */
#include "workers/function_internal.h"

JS_MODULE("cloudflare:", .exposure = JS_IN_FUNCTION | JS_IN_PROGRAM, .folder = "workers/modules");

/* Its private value is the bytecode, which evaluates to its function. */
static int run_commonjs(JSContext *ctx, JSModuleDef *def)
{
	JSAtom name = JS_GetModuleName(ctx, def);
	JS_AUTO JSValue path = JS_AtomToString(ctx, name);
	JS_AUTO JSValue body = JS_UNDEFINED;
	JSValue exports;

	JS_FreeAtom(ctx, name);
	if (JS_IsException(path))
		return -1;
	body = JS_EvalFunction(ctx, JS_GetModulePrivateValue(ctx, def));
	if (JS_IsException(body))
		return -1;
	exports = js_builtin_call(ctx, "workers/commonjs.js", "run", 2,
				  (JSValueConst[]){ path, body });
	return JS_IsException(exports) ? -1 : JS_SetModuleExport(ctx, def, "default", exports);
}

static JSValue module_of_commonjs(JSContext *ctx, const char *path, JSValue script)
{
	JS_AUTO JSValue held = script;
	JSModuleDef *def = JS_IsException(held) ? NULL : JS_NewCModule(ctx, path, run_commonjs);

	if (!def || JS_AddModuleExport(ctx, def, "default"))
		return JS_EXCEPTION;
	JS_SetModulePrivateValue(ctx, def, js_take(&held));
	return JS_DupValue(ctx, JS_MKPTR(JS_TAG_MODULE, def));
}

JSValue function_read_module(JSContext *ctx, const struct function_module *module)
{
	const uint8_t *bytes = (const uint8_t *)module->bytes.data;
	size_t size = module->bytes.len;

	switch (module->kind) {
	case JS_MODULE_JSON:
		return js_module_compile(ctx, module->path, module->bytes);
	case JS_MODULE_TEXT:
		return js_module_of_value(ctx, module->path, js_from_utf8(ctx, module->bytes));
	case JS_MODULE_DATA:
		return js_module_of_value(ctx, module->path,
					  JS_NewArrayBufferCopy(ctx, bytes, size));
	case JS_MODULE_COMMONJS:
		return module_of_commonjs(ctx, module->path, JS_ReadImage(ctx, module->image));
	default:
		return JS_ReadImage(ctx, module->image);
	}
}
