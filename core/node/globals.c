/* A realm's host, and the globals of Node.js. */
#include "js/module.h"
#include "node/node.h"

JS_SLOT(host_slot);

void node_set_host(JSContext *ctx, const struct node_host *host)
{
	*js_slot(ctx, &host_slot) = js_value_from_pointer(host);
}

const struct node_host *node_host(JSContext *ctx)
{
	JSValue host = *js_slot(ctx, &host_slot);

	return JS_IsUndefined(host) ? NULL : js_value_to_pointer(host);
}

static JSValue make_process(JSContext *ctx)
{
	return js_builtin(ctx, "node/modules/process.js", "default");
}

static const struct js_global globals[] = {
	{ .name = "global", .make = JS_GetGlobalObject },
	{ .name = "process", .make = make_process },
	{ .name = "Buffer", .module = "node/modules/buffer.js" },
	{ .name = "setImmediate", .module = "node/modules/timers.js" },
	{ .name = "clearImmediate", .module = "node/modules/timers.js" },
};

int node_define_globals(JSContext *ctx)
{
	JS_AUTO JSValue object = JS_GetGlobalObject(ctx);

	for (size_t i = 0; i < ARRAY_SIZE(globals); i++) {
		if (js_define_lazy(ctx, object, &globals[i]))
			return -1;
	}
	return 0;
}
