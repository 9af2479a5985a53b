/* Making each kind of a function's file into a module. */
#include "workers/function_internal.h"

JS_MODULE("cloudflare:", .exposure = JS_IN_FUNCTION | JS_IN_PROGRAM, .folder = "workers/modules");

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
	default:
		return JS_ReadObject(ctx, bytes, size, JS_READ_OBJ_BYTECODE | JS_READ_OBJ_LAZY);
	}
}
