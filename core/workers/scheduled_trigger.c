/* From a cron trigger's run to a ScheduledController. The handler's result means nothing. */
#include "workers/scheduled_trigger.h"

#include "workers/trigger.h"

extern struct js_class scheduled_controller_class;

/* No run is ever repeated, so there is nothing to turn off. */
static JSValue no_retry(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return js_this(ctx, self, &scheduled_controller_class) ? JS_UNDEFINED : JS_EXCEPTION;
}

static const JSCFunctionListEntry members[] = {
	JS_METHOD("noRetry", 0, no_retry),
};

JS_CLASS(scheduled_controller_class) = {
	.name = "ScheduledController",
	.size = sizeof(char),
	JS_MEMBERS(members),
};

/* These are the object's own, so that spreading, destructuring and JSON.stringify() see them. */
static int define(JSContext *ctx, JSValueConst object, const char *name, JSValue value)
{
	if (JS_IsException(value))
		return -1;
	return min(JS_DefinePropertyValueStr(ctx, object, name, value, JS_PROP_ENUMERABLE), 0);
}

static JSValue make_controller(JSContext *ctx, void *opaque)
{
	const struct scheduled_input *input = opaque;
	char *unused;
	JS_AUTO JSValue object = js_new(ctx, &scheduled_controller_class, JS_UNDEFINED, &unused);

	if (JS_IsException(object) ||
	    define(ctx, object, "scheduledTime", JS_NewInt64(ctx, input->minute * 60 * 1000)) ||
	    define(ctx, object, "cron", JS_NewString(ctx, input->cron)))
		return JS_EXCEPTION;
	return js_take(&object);
}

static void detach(JSContext *ctx, JSValue controller)
{
	JS_FreeValue(ctx, controller);
}

/* It has no abort(), as its caller never leaves. */
TRIGGER(scheduled_trigger) = {
	.handler = "scheduled",
	.argument = make_controller,
	.detach = detach,
	.answer = trigger_answer_nothing,
};
