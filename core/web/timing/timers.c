/* setTimeout() and setInterval(), and the same timers for node:timers; see native.d.ts. */
#include "js/module.h"
#include "js/op.h"
#include "web/events/callback.h"
#include "web/timing/timing.h"
#include "web/workerd.h"

#define FIRST_CAPACITY 8
#define MAX_UNCLAMPED_NESTING 5
#define CLAMPED_MS 4

/**
 * struct timer_map - a realm's active timers
 * @table:   indexed by the low bits of an id. An id whose place is taken is never given out, and
 *           ids that differ in those bits still do when the table doubles, so nothing collides.
 * @nesting: that of the timer whose task is running, or 0
 */
struct timer_map {
	struct timer **table;
	uint32_t capacity, count, last_id;
	unsigned int nesting;
};

/* @self is the Timeout of one from node:timers, and no object otherwise. */
struct timer {
	struct js_op op;
	JSValue map_object, self;
	struct timer_map *map;
	struct web_callback handler;
	JSValue *argv;
	int argc;
	double delay;
	uint32_t id;
	unsigned int nesting;
	bool repeats, unreferenced;
};

JS_SLOT(active_timers);

static void map_finalize(JSRuntime *rt, void *map)
{
	js_free_rt(rt, ((struct timer_map *)map)->table);
}

JS_CLASS(web_timer_map_class) = {
	.name = "Timers",
	.size = sizeof(struct timer_map),
	.finalize = map_finalize,
};

static struct timer **map_place(struct timer_map *map, uint32_t id)
{
	return &map->table[id & (map->capacity - 1)];
}

/* The realm's map, with room for one more. */
static struct timer_map *map_reserve(JSContext *ctx)
{
	JSValue *slot = js_slot(ctx, &active_timers);
	struct timer_map *map = js_unwrap(*slot, &web_timer_map_class), old;

	if (!map) {
		JSValue object = js_new(ctx, &web_timer_map_class, JS_UNDEFINED, &map);

		if (JS_IsException(object))
			return NULL;
		*slot = object;
	}
	if (map->count < map->capacity / 2)
		return map;
	old = *map;
	map->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	map->table = js_calloc(ctx, map->capacity, sizeof(struct timer *));
	if (!map->table) {
		*map = old;
		return NULL;
	}
	for (uint32_t i = 0; i < old.capacity; i++)
		if (old.table[i])
			*map_place(map, old.table[i]->id) = old.table[i];
	js_free(ctx, old.table);
	return map;
}

static void map_add(struct timer_map *map, struct timer *timer)
{
	do
		map->last_id = map->last_id % INT32_MAX + 1;
	while (*map_place(map, map->last_id));
	timer->id = map->last_id;
	*map_place(map, timer->id) = timer;
	map->count++;
}

static void map_remove(JSContext *ctx, struct timer_map *map, struct timer *timer)
{
	*map_place(map, timer->id) = NULL;
	if (--map->count || map->capacity <= 128 * FIRST_CAPACITY)
		return;
	js_free(ctx, map->table);
	map->table = NULL;
	map->capacity = 0;
}

static void timer_arm(struct timer *timer, unsigned int nesting)
{
	bool clamped = nesting > MAX_UNCLAMPED_NESTING && !JS_IsObject(timer->self);

	timer->nesting = clamped ? nesting : nesting + 1;
	weft_op_wake_at(&timer->op.base,
			web_deadline(fmax(timer->delay, clamped ? CLAMPED_MS : 0)));
	if (timer->unreferenced)
		weft_op_hold(&timer->op.base, false);
}

static JSValue run_source(JSContext *ctx, JSValueConst source)
{
	JS_AUTO_STR struct weft_str text = js_to_dom_string(ctx, source);
	struct weft_script script;
	JSValue result;

	if (!text.data)
		return JS_EXCEPTION;
	js_enter(ctx, &script, NULL);
	result = JS_Eval(ctx, text.data, text.len, "<timer>", JS_EVAL_TYPE_GLOBAL);
	if (JS_IsException(result))
		js_report_exception(ctx);
	JS_FreeValue(ctx, result);
	weft_script_clean_up(&script);
	return JS_UNDEFINED;
}

static void timer_run(struct js_op *op)
{
	struct timer *timer = (struct timer *)op;
	JSContext *ctx = op->ctx;
	JS_AUTO JSValue global = JS_GetGlobalObject(ctx);
	JS_AUTO JSValue result = JS_UNDEFINED;

	timer->map->nesting = timer->nesting;
	if (JS_IsString(timer->handler.value))
		result = run_source(ctx, timer->handler.value);
	else
		result = web_callback_call(ctx, &timer->handler, timer->handler.value,
					   JS_IsObject(timer->self) ? timer->self : global,
					   timer->argc, timer->argv);
	if (JS_IsException(result))
		js_report_exception(ctx);
	timer->map->nesting = 0;
	if (op->ended)
		return;
	if (timer->repeats)
		timer_arm(timer, timer->nesting);
	else
		js_op_end(op);
}

/* `new Promise((resolve) => setTimeout(resolve, ms))` would otherwise be pending for ever. */
static void timer_abandon(struct js_op *op)
{
	op->promise.pending = JS_ClaimCallbackPromise(op->ctx, ((struct timer *)op)->handler.value);
}

static void timer_drop(struct js_op *op)
{
	struct timer *timer = (struct timer *)op;

	map_remove(op->ctx, timer->map, timer);
	for (int i = 0; i < timer->argc; i++)
		JS_FreeValue(op->ctx, timer->argv[i]);
	if (timer->argv)
		js_free(op->ctx, timer->argv);
	web_callback_free(JS_GetRuntime(op->ctx), &timer->handler);
	JS_FreeValue(op->ctx, timer->self);
	JS_FreeValue(op->ctx, timer->map_object);
}

static const struct js_op_type timer_type = {
	.size = sizeof(struct timer),
	.source = WEFT_SOURCE_TIMER,
	.run = timer_run,
	.abandon = timer_abandon,
	.drop = timer_drop,
};

static int keep_arguments(JSContext *ctx, struct timer *timer, int argc, JSValueConst *argv)
{
	timer->argv = js_malloc(ctx, argc * sizeof(*argv));
	if (!timer->argv)
		return -1;
	for (; timer->argc < argc; timer->argc++)
		timer->argv[timer->argc] = JS_DupValue(ctx, argv[timer->argc]);
	return 0;
}

/* HTML takes a delay modulo 2^32, so that a month is no wait at all. workerd takes it as it is. */
static int to_delay(JSContext *ctx, JSValueConst value, double *delay)
{
	int32_t wrapped;

	if (web_like_workerd(ctx)) {
		if (JS_ToFloat64(ctx, delay, value))
			return -1;
		*delay = trunc(*delay);
		return 0;
	}
	if (JS_ToInt32(ctx, &wrapped, value))
		return -1;
	*delay = wrapped;
	return 0;
}

static JSValue timer_start(JSContext *ctx, int argc, JSValueConst *argv, bool repeats,
			   JSValueConst self)
{
	JS_AUTO JSValue handler = JS_UNDEFINED;
	struct timer_map *map;
	struct timer *timer;
	double delay;

	if (js_need_args(ctx, argc, 1, repeats ? "setInterval" : "setTimeout"))
		return JS_EXCEPTION;
	handler =
		JS_IsFunction(ctx, argv[0]) ? JS_DupValue(ctx, argv[0]) : JS_ToString(ctx, argv[0]);
	if (JS_IsException(handler) || to_delay(ctx, js_arg(argc, argv, 1), &delay))
		return JS_EXCEPTION;
	if (js_realm_ended(ctx))
		return JS_NewInt32(ctx, 0);
	map = map_reserve(ctx);
	timer = map ? js_op_new(ctx, &timer_type) : NULL;
	if (!timer)
		return JS_EXCEPTION;
	timer->map = map;
	timer->map_object = JS_DupValue(ctx, *js_slot(ctx, &active_timers));
	timer->handler = web_callback_of(ctx, handler);
	timer->delay = delay;
	timer->repeats = repeats;
	timer->self = JS_DupValue(ctx, self);
	map_add(map, timer);
	if (argc > 2 && keep_arguments(ctx, timer, argc - 2, argv + 2)) {
		js_op_end(&timer->op);
		return JS_EXCEPTION;
	}
	if (JS_IsObject(self) && !delay) {
		js_op_wake(&timer->op);
		return JS_NewUint32(ctx, timer->id);
	}
	/* A microtask is a task of its own, so `await` in a loop of timers is never clamped. */
	timer_arm(timer, weft_scope_current()->checkpointing ? 0 : map->nesting);
	return JS_NewUint32(ctx, timer->id);
}

static JSValue set_timeout(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return timer_start(ctx, argc, argv, false, JS_UNDEFINED);
}

static JSValue set_interval(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return timer_start(ctx, argc, argv, true, JS_UNDEFINED);
}

static struct timer *find_timer(JSContext *ctx, uint32_t id)
{
	struct timer_map *map = js_unwrap(*js_slot(ctx, &active_timers), &web_timer_map_class);
	struct timer *timer = map && map->count ? *map_place(map, id) : NULL;

	return timer && timer->id == id && !timer->op.ended ? timer : NULL;
}

static JSValue clear_timer(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct timer *timer;
	uint32_t id;

	if (JS_ToUint32(ctx, &id, js_arg(argc, argv, 0)))
		return JS_EXCEPTION;
	timer = find_timer(ctx, id);
	if (timer)
		js_op_end(&timer->op);
	return JS_UNDEFINED;
}

JS_GLOBAL("setTimeout", JS_IN_MOST, .function = set_timeout, .length = 1);
JS_GLOBAL("setInterval", JS_IN_MOST, .function = set_interval, .length = 1);
JS_GLOBAL("clearTimeout", JS_IN_MOST, .function = clear_timer);
JS_GLOBAL("clearInterval", JS_IN_MOST, .function = clear_timer);

static JSValue start_timer(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return timer_start(ctx, argc - 2, argv + 2, JS_ToBool(ctx, argv[1]), argv[0]);
}

/* A function's requests end by other rules, and one that waited for a loose timer would be stuck. */
static JSValue hold_timer(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct timer *timer;
	uint32_t id;

	if (JS_ToUint32(ctx, &id, argv[0]))
		return JS_EXCEPTION;
	timer = find_timer(ctx, id);
	if (timer && (js_realm(ctx)->exposure & JS_IN_PROGRAM)) {
		timer->unreferenced = !JS_ToBool(ctx, argv[1]);
		weft_op_hold(&timer->op.base, !timer->unreferenced);
	}
	return JS_NewBool(ctx, timer);
}

static const JSCFunctionListEntry timer_functions[] = {
	JS_METHOD("startTimer", 4, start_timer),
	JS_METHOD("holdTimer", 2, hold_timer),
	JS_METHOD("clearTimer", 1, clear_timer),
};

JS_MODULE("native:timers", JS_EXPORTS(timer_functions));
