/* Loading a function's module, and being the owner of its realm. */
#include <stdlib.h>

#include "js/module.h"
#include "workers/binding.h"
#include "workers/function_internal.h"
#include "workers/objects/object.h"

JS_REGISTRY(trigger);

static size_t trigger_count(void)
{
	return __stop_weft_trigger - __start_weft_trigger;
}

JSValueConst function_handler(const struct function *function, const struct trigger *trigger)
{
	size_t index = 0;

	while (__start_weft_trigger[index] != trigger)
		index++;
	return function->handlers[index];
}

static struct call *call_of(struct function *function, struct weft_activity *activity)
{
	struct weft_scope *root = &function->js.agent.root;

	if (activity->scope != root || activity == &root->own || activity == &function->loading)
		return NULL;
	return container_of(activity, struct call, activity);
}

struct call *function_current_call(struct function *function)
{
	expect_thread(function->js.agent.thread);
	return call_of(function, weft_activity_current(&function->js.agent.root));
}

/* Errors. */

void function_print_error(struct function *function, struct call *call, const char *prefix,
			  JSValueConst error)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(function->ctx) };

	/* The error that a limit throws says less than the line that its kill will log. */
	if (function->js.agent.dying)
		return;
	weft_buf_puts(&text, prefix);
	js_format_error(function->ctx, error, &text);
	function->ops->print(function, call, LOG_LEVEL_ERROR, weft_buf_str(&text));
}

void function_check_error(struct function *function, JSValueConst error)
{
	if (JS_IsUncatchableError(error))
		weft_agent_kill(&function->js.agent, WEFT_END_MEMORY);
}

/* What the realm asks of its owner. */

static void print(struct js_realm *realm, enum log_level level, struct weft_str text)
{
	struct function *function = realm->user;

	function->ops->print(function, function_current_call(function), level, text);
}

static void uncaught(struct js_realm *realm, JSValueConst error, bool is_rejection)
{
	struct function *function = realm->user;

	function_print_error(function, function_current_call(function),
			     is_rejection ? "Uncaught (in promise) " : "Uncaught ", error);
	if (!is_rejection)
		function_check_error(function, error);
}

static JSValue load(struct js_realm *realm, const char *path)
{
	struct function *function = realm->user;
	struct function_module module;

	if (!function->ops->module(function, path, 0, &module))
		return JS_ThrowTypeError(realm->ctx,
					 "cannot import %s: the tenant has no such module", path);
	if (module.error)
		return JS_ThrowTypeError(realm->ctx, "%s", module.error);
	return function_read_module(realm->ctx, &module);
}

static unsigned int hops(struct js_realm *realm, struct weft_str authority)
{
	struct function *function = realm->user;
	struct call *call = function_current_call(function);

	return call ? function->ops->hops(call, authority) : 0;
}

static void depends(struct js_realm *realm, struct weft_activity *other, JSValueConst promise)
{
	struct function *function = realm->user;
	struct call *call = call_of(function, other), *current = function_current_call(function);

	if (!call || !current || call == current || call->activity.ending)
		return;
	/* An object's work has a life of its own, which covers what its events leave behind. */
	if (call->object && (call == call->object->call || call->object == current->object))
		return;
	if (JS_IsNull(promise))
		function->ops->served(call, current);
	else
		call_note_waiter(call, current, promise);
}

static JSValueConst gate(struct js_realm *realm)
{
	struct call *call = function_current_call(realm->user);

	return call && unlikely(call->object) ? call->object->gate : JS_UNDEFINED;
}

static const struct js_realm_ops realm_ops = {
	.gate = gate,
	.print = print,
	.uncaught = uncaught,
	.load = load,
	.hops = hops,
	.sockets = function_sockets,
	.socket_rules = function_socket_rules,
	.depends = depends,
};

/* Loading. */

static void fail_with_error(struct function *function, JSValueConst error)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(function->ctx) };

	js_format_error(function->ctx, error, &text);
	if (!function->js.agent.dying)
		function->ops->failed(function, weft_buf_str(&text));
}

static void fail_with_exception(struct function *function)
{
	JS_AUTO JSValue error = JS_GetException(function->ctx);

	fail_with_error(function, error);
}

#define EXPECTED_EXPORT "; expected export default { fetch(request, env, ctx) { ... } }"

static void fail_without_handler(struct function *function)
{
	struct weft_str cause =
		WEFT_STR("its default export has no fetch() method" EXPECTED_EXPORT);

	if (JS_IsUndefined(function->exports))
		cause = WEFT_STR("it has no default export" EXPECTED_EXPORT);
	function->ops->failed(function, cause);
}

/* Return: how many the default export has, or -1 if a getter threw. */
static int take_handlers(struct function *function)
{
	int count = 0;

	if (trigger_count() > MAX_TRIGGERS)
		abort();
	for (size_t i = 0; i < trigger_count() && JS_IsObject(function->exports); i++) {
		JS_AUTO JSValue handler = JS_GetPropertyStr(function->ctx, function->exports,
							    __start_weft_trigger[i]->handler);

		if (JS_IsException(handler))
			return -1;
		if (JS_IsFunction(function->ctx, handler)) {
			function->handlers[i] = js_take(&handler);
			count++;
		}
	}
	return count;
}

/* Return: false if it lacks one of its config's Durable Object classes, and so has failed. */
static bool check_classes(struct function *function)
{
	JS_AUTO JSValue missing =
		js_builtin_call(function->ctx, OBJECTS_MODULE("classes"), "findMissing", 0, NULL);
	JS_AUTO_STR struct weft_str cause = { 0 };

	if (JS_IsUndefined(missing))
		return true;
	if (!JS_IsException(missing))
		cause = js_to_usv_string(function->ctx, missing);
	if (cause.data)
		function->ops->failed(function, cause);
	else
		fail_with_exception(function);
	return false;
}

static void take_exports(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst unused)
{
	struct function *function = function_of(ctx);
	bool has_classes = function->source.classes->len;
	int handlers;

	if (rejected) {
		fail_with_error(function, result);
		return;
	}
	function->namespace = JS_DupValue(ctx, result);
	if (has_classes && !check_classes(function))
		return;
	function->exports = JS_GetPropertyStr(ctx, result, "default");
	handlers = JS_IsException(function->exports) ? -1 : take_handlers(function);
	if (!handlers)
		handlers = has_classes ? 1 : function_has_entrypoints(function);
	if (handlers < 0)
		fail_with_exception(function);
	else if (!handlers)
		fail_without_handler(function);
	else
		function->ops->loaded(function);
}

static JSContext *boot(struct function *function, const char *entry,
		       const struct weft_policy *policy)
{
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = &function->js.agent.ledger };
	struct js_realm_config config = {
		.exposure = JS_IN_FUNCTION,
		.ops = &realm_ops,
		.policy = policy,
		.user = function,
	};

	js_path_to_url(entry, &url);
	config.base_url = weft_buf_cstr(&url);
	return js_agent_boot(&function->js, &config);
}

static JSValue import_entry(struct function *function, const struct function_source *source)
{
	JSContext *ctx = function->ctx;

	function->env = JS_NewObject(ctx);
	if (JS_IsException(function->env) ||
	    bindings_define(ctx, function->env, source->bindings) ||
	    bindings_define(ctx, function->env, source->overrides) || function_host_node(function))
		return JS_EXCEPTION;
	return js_module_import(ctx, source->entry);
}

void function_load(struct function *function, const struct function_source *source)
{
	JS_AUTO JSValue promise = JS_EXCEPTION;
	struct weft_script script;

	expect_agent_stack(&function->js.agent);
	function->source = *source;
	function->ctx = boot(function, source->entry, source->policy);
	if (!function->ctx)
		return;
	js_enter(function->ctx, &script, NULL);
	promise = import_entry(function, source);
	if (JS_IsException(promise) || js_await(function->ctx, promise, take_exports, JS_UNDEFINED))
		fail_with_exception(function);
	weft_script_clean_up(&script);
}

void function_closing(struct function *function)
{
	expect_agent_stack(&function->js.agent);
	for (size_t i = 0; i < trigger_count(); i++)
		JS_FreeValue(function->ctx, function->handlers[i]);
	JS_FreeValue(function->ctx, function->namespace);
	JS_FreeValue(function->ctx, function->exports);
	JS_FreeValue(function->ctx, function->env);
	js_agent_closing(&function->js.agent);
}

void function_collect_garbage(struct function *function)
{
	expect_agent_stack(&function->js.agent);
	JS_RunGC(function->js.heap.rt);
}

void function_shrink(struct function *function)
{
	expect_agent_stack(&function->js.agent);
	JS_DropNativeCode(function->js.heap.rt);
	JS_RunGC(function->js.heap.rt);
}
