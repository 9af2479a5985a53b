/* From a due entry to the object's alarm.js, which decides whether the handler runs. */
#include "workers/object_storage/alarm_trigger.h"

#include "workers/objects/object.h"
#include "workers/trigger.h"

/* Its data is a pointer to the input, until that is detached. */
extern struct js_class alarm_delivery_class;

static JSValue get_retries(JSContext *ctx, JSValueConst self)
{
	struct alarm_input **input = js_this(ctx, self, &alarm_delivery_class);

	return input ? JS_NewInt64(ctx, *input ? (*input)->retries : 0) : JS_EXCEPTION;
}

static JSValue begin(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct alarm_input **input = js_this(ctx, self, &alarm_delivery_class);

	if (!input)
		return JS_EXCEPTION;
	if (!*input)
		return JS_ThrowPlainError(ctx, "the alarm waited too long to start");
	(*input)->begun = true;
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry members[] = {
	JS_ATTRIBUTE("retries", get_retries, NULL),
	JS_METHOD("begin", 0, begin),
};

JS_CLASS(alarm_delivery_class) = {
	.name = "AlarmDelivery",
	.size = sizeof(struct alarm_input *),
	JS_MEMBERS(members),
};

static JSValue make_delivery(JSContext *ctx, void *input)
{
	struct alarm_input **data;
	JSValue delivery = js_new(ctx, &alarm_delivery_class, JS_UNDEFINED, &data);

	if (!JS_IsException(delivery))
		*data = input;
	return delivery;
}

static void detach(JSContext *ctx, JSValue delivery)
{
	struct alarm_input **data = js_unwrap(delivery, &alarm_delivery_class);

	if (data)
		*data = NULL;
	JS_FreeValue(ctx, delivery);
}

static JSValue run(struct call *call, JSValueConst entrypoint)
{
	return object_run(call, "workers/object_storage/alarm.js", "deliverAlarm");
}

/* It is in no registry, as no default export has the handler. Its caller never leaves. */
const struct trigger alarm_trigger = {
	.run = run,
	.argument = make_delivery,
	.detach = detach,
	.answer = trigger_answer_nothing,
};
