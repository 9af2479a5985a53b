/* What the node: modules see of a function. */
#include "node/node.h"
#include "workers/binding.h"
#include "workers/function_internal.h"
#include "workers/variables.h"

static int add_variables(JSContext *ctx, JSValueConst object, const struct weft_buf *list)
{
	struct weft_str name, config;

	for (size_t at = 0, next = 0; bindings_next(list, &next, &name, &config); at = next) {
		JSValue text;
		JSAtom key;
		int result;

		if (!variables_have_type(bindings_type_at(list, at)))
			continue;
		key = JS_NewAtomLen(ctx, name.data, name.len);
		text = key == JS_ATOM_NULL ? JS_EXCEPTION : js_from_utf8(ctx, config);
		result = JS_IsException(text) ?
				 -1 :
				 JS_DefinePropertyValue(ctx, object, key, text, JS_PROP_C_W_E);
		JS_FreeAtom(ctx, key);
		if (result < 0)
			return -1;
	}
	return 0;
}

static JSValue get_variables(JSContext *ctx)
{
	struct function *function = function_of(ctx);
	JS_AUTO JSValue object = JS_NewObject(ctx);

	if (!JS_IsException(object) &&
	    compatibility_has(function->source.compatibility, COMPATIBILITY_PROCESS_ENV) &&
	    (add_variables(ctx, object, function->source.bindings) ||
	     add_variables(ctx, object, function->source.overrides)))
		return JS_EXCEPTION;
	return js_take(&object);
}

static bool get_file(JSContext *ctx, size_t index, struct node_file *file)
{
	struct function *function = function_of(ctx);
	struct function_module module;

	if (!function->ops->module(function, NULL, index, &module))
		return false;
	*file = (struct node_file){ .path = module.path };
	if (!module.error)
		file->bytes = module.bytes;
	return true;
}

static JSValueConst get_request(JSContext *ctx)
{
	struct call *call = function_current_call(function_of(ctx));

	return call && JS_IsObject(call->context) ? call->context : JS_UNDEFINED;
}

static const struct node_host host = {
	.variables = get_variables,
	.file = get_file,
	.request = get_request,
};

int function_host_node(struct function *function)
{
	node_set_host(function->ctx, &host);
	if (compatibility_has(function->source.compatibility, COMPATIBILITY_NODE_TIMERS) &&
	    node_define_timers(function->ctx))
		return -1;
	if (!compatibility_has(function->source.compatibility, COMPATIBILITY_NODE_GLOBALS))
		return 0;
	return node_define_globals(function->ctx);
}
