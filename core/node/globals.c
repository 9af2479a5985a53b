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

#define TIMERS .module = "node/timers/timers.js"

static const struct js_global globals[] = {
	{ .name = "global", .make = JS_GetGlobalObject },
	{ .name = "process", .module = "node/process/process.js" },
	{ .name = "Buffer", .module = "node/modules/buffer.js" },
	{ .name = "setImmediate", TIMERS },
	{ .name = "clearImmediate", TIMERS },
};

static const struct js_global timers[] = {
	{ .name = "setTimeout", TIMERS },
	{ .name = "setInterval", TIMERS },
	{ .name = "clearTimeout", TIMERS },
	{ .name = "clearInterval", TIMERS },
};

/* A lazy property cannot take the place of another, so any that is there goes first. */
static int define_all(JSContext *ctx, const struct js_global *list, size_t count)
{
	JS_AUTO JSValue object = JS_GetGlobalObject(ctx);

	for (size_t i = 0; i < count; i++) {
		JSAtom name = JS_NewAtom(ctx, list[i].name);
		int deleted = name == JS_ATOM_NULL ? -1 : JS_DeleteProperty(ctx, object, name, 0);

		JS_FreeAtom(ctx, name);
		if (deleted < 0 || js_define_lazy(ctx, object, &list[i]))
			return -1;
	}
	return 0;
}

int node_define_globals(JSContext *ctx)
{
	return define_all(ctx, globals, ARRAY_SIZE(globals));
}

int node_define_timers(JSContext *ctx)
{
	return define_all(ctx, timers, ARRAY_SIZE(timers));
}
