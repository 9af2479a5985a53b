/* Steps that several triggers share. */
#include "workers/trigger.h"

JS_CLASS(trigger_input_class) = { .name = "TriggerInput", .size = sizeof(void *) };

JSValue trigger_lend_input(JSContext *ctx, void *input)
{
	void **data;
	JSValue argument = js_new(ctx, &trigger_input_class, JS_UNDEFINED, &data);

	if (!JS_IsException(argument))
		*data = input;
	return argument;
}

void trigger_recall_input(JSContext *ctx, JSValue argument)
{
	void **data = js_unwrap(argument, &trigger_input_class);

	if (data)
		*data = NULL;
	JS_FreeValue(ctx, argument);
}

void *trigger_input(JSValueConst argument)
{
	void **data = js_unwrap(argument, &trigger_input_class);

	return data ? *data : NULL;
}

int trigger_answer_nothing(struct call *call, JSValueConst result, size_t whole_limit)
{
	call_answer(call, &(struct answer){ 0 });
	return 0;
}
