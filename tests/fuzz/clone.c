/* Bytes either decode to a value that can be cloned again, or throw. */
#include "web/messaging/clone.h"
#include "in_agent.h"

static void fuzz_in_agent(JSContext *ctx, struct weft_str input)
{
	JSValue value = web_clone_decode(ctx, input);

	if (!JS_IsException(value))
		web_clone_free(web_serialize(ctx, value, JS_UNDEFINED));
	else
		assert(JS_HasException(ctx));
	JS_FreeValue(ctx, JS_GetException(ctx));
	JS_FreeValue(ctx, value);
}
