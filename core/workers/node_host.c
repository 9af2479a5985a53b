/* What the node: modules see of a function. */
#include "node/node.h"
#include "workers/function_internal.h"

static JSValue get_variables(JSContext *ctx)
{
	struct function *function = function_of(ctx);

	if (!compatibility_has(function->compatibility, COMPATIBILITY_PROCESS_ENV))
		return JS_UNDEFINED;
	return JS_DupValue(ctx, function->env);
}

static bool get_file(JSContext *ctx, size_t index, struct node_file *file)
{
	struct function *function = function_of(ctx);
	struct function_module module;

	if (!function->ops->module(function, NULL, index, &module))
		return false;
	*file = (struct node_file){ .path = module.path };
	if (!module.error && module.kind != JS_MODULE_ES && module.kind != JS_MODULE_COMMONJS)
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
	if (compatibility_has(function->compatibility, COMPATIBILITY_NODE_TIMERS) &&
	    node_define_timers(function->ctx))
		return -1;
	if (!compatibility_has(function->compatibility, COMPATIBILITY_NODE_GLOBALS))
		return 0;
	return node_define_globals(function->ctx);
}
