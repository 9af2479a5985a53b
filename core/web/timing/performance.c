/* `performance`. Its clock is here; its entries and their observers are in timeline.js. */
#include "js/module.h"
#include "js/op.h"
#include "web/events/event.h"
#include "web/timing/timing.h"

#define TIMELINE "web/timing/timeline.js"

struct performance {
	struct web_target target;
	double time_origin;
};

extern struct js_class web_performance_class;

/* Keeps alive a realm that has loaded its timeline. Until then its long tasks cost it nothing. */
struct watcher {
	struct js_op op;
	struct weft_list link;
};

/* Those of all the thread's agents. */
static __thread struct weft_list watchers;

static JSValue performance_now(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewFloat64(ctx, web_now(ctx));
}

static JSValue performance_time_origin(JSContext *ctx, JSValueConst self)
{
	struct performance *performance = js_this(ctx, self, &web_performance_class);

	return performance ? JS_NewFloat64(ctx, performance->time_origin) : JS_EXCEPTION;
}

static JSValue performance_to_json(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue origin = performance_time_origin(ctx, self);

	if (JS_IsException(origin))
		return origin;
	return JS_NewObjectFromStr(ctx, 1, (const char *[]){ "timeOrigin" }, &origin);
}

static JSValue call_timeline(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			     int index);

#define TIMELINE_METHOD(index, name, length) \
	[index] = JS_METHOD_MAGIC(name, length, call_timeline, index)

static const JSCFunctionListEntry performance_members[] = {
	TIMELINE_METHOD(0, "mark", 1),
	TIMELINE_METHOD(1, "measure", 1),
	TIMELINE_METHOD(2, "clearMarks", 0),
	TIMELINE_METHOD(3, "clearMeasures", 0),
	TIMELINE_METHOD(4, "getEntries", 0),
	TIMELINE_METHOD(5, "getEntriesByType", 1),
	TIMELINE_METHOD(6, "getEntriesByName", 1),
	JS_METHOD("now", 0, performance_now),
	JS_METHOD("toJSON", 0, performance_to_json),
	JS_ATTRIBUTE("timeOrigin", performance_time_origin, NULL),
};

static JSValue call_timeline(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			     int index)
{
	const JSCFunctionListEntry *method = &performance_members[index];

	if (js_need_args(ctx, argc, method->u.func.length, method->name))
		return JS_EXCEPTION;
	return js_builtin_call(ctx, TIMELINE, method->name, argc, argv);
}

JS_CLASS(web_performance_class) = {
	.name = "Performance",
	.parent = &web_target_class,
	.size = sizeof(struct performance),
	JS_MEMBERS(performance_members),
};

static JSValue make_performance(JSContext *ctx)
{
	struct performance *performance;
	JSValue object = js_new(ctx, &web_performance_class, JS_UNDEFINED, &performance);

	if (!JS_IsException(object))
		performance->time_origin =
			(double)weft_clock_read(CLOCK_REALTIME) / WEFT_MSEC - web_now(ctx);
	return object;
}

static void tell_long_task(JSContext *ctx, const struct weft_task_report *report)
{
	JSValue argv[] = {
		JS_NewFloat64(ctx, web_time(ctx, report->start)),
		JS_NewFloat64(ctx, floor((double)report->duration / WEFT_MSEC)),
		JS_NewUint32(ctx, report->realm_count),
	};
	JS_AUTO JSValue result = js_builtin_call(ctx, TIMELINE, "longTask", ARRAY_SIZE(argv), argv);

	if (JS_IsException(result))
		js_report_exception(ctx);
}

/* A realm in a report may have been freed by the end of its task, so it is only compared. */
static JSContext *watching(struct weft_agent *agent, const struct weft_realm *realm)
{
	struct watcher *each;

	if (!watchers.next)
		return NULL;
	weft_list_for_each(each, &watchers, link)
		if (&js_realm(each->op.ctx)->settings == realm && realm->agent == agent)
			return each->op.ctx;
	return NULL;
}

void web_long_task(struct weft_agent *agent, const struct weft_task_report *report)
{
	for (unsigned int i = 0; i < report->realm_count; i++) {
		JSContext *ctx = watching(agent, report->realms[i]);

		if (ctx)
			tell_long_task(ctx, report);
	}
}

static void watcher_stop(struct js_op *op)
{
	weft_list_del(&((struct watcher *)op)->link);
}

static JSValue watch_long_tasks(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	static const struct js_op_type type = {
		.size = sizeof(struct watcher),
		.lasting = true,
		.stop = watcher_stop,
	};
	struct watcher *watcher;

	if (!(js_realm(ctx)->exposure & JS_IN_PROGRAM))
		return JS_UNDEFINED;
	watcher = js_op_new(ctx, &type);
	if (!watcher)
		return JS_EXCEPTION;
	weft_op_hold(&watcher->op.base, false);
	if (!watchers.next)
		weft_list_init(&watchers);
	weft_list_add(&watcher->link, &watchers);
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry clock_functions[] = {
	JS_METHOD("now", 0, performance_now),
	JS_METHOD("watchLongTasks", 0, watch_long_tasks),
};

JS_MODULE("native:clock", JS_EXPORTS(clock_functions));
JS_GLOBAL("performance", JS_IN_MOST, .make = make_performance);
JS_GLOBAL("Performance", JS_IN_MOST, .class = &web_performance_class);
