/* The two readers of JSON agree on every text. JSON.parse() takes the slower if given a reviver. */
#include "in_agent.h"

static JSValue keep_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_DupValue(ctx, argv[1]);
}

/* The value as JSON again, or undefined if the text is refused. */
static JSValue read_and_write(JSContext *ctx, JSValueConst text, JSValueConst reviver)
{
	JS_AUTO JSValue global = JS_GetGlobalObject(ctx);
	JS_AUTO JSValue json = JS_GetPropertyStr(ctx, global, "JSON");
	JS_AUTO JSValue parse = JS_GetPropertyStr(ctx, json, "parse");
	JS_AUTO JSValue value = JS_Call(ctx, parse, json, 2, (JSValueConst[]){ text, reviver });
	JSValue written = JS_IsException(value) ?
				  value :
				  JS_JSONStringify(ctx, value, JS_UNDEFINED, JS_UNDEFINED);

	if (!JS_IsException(written))
		return written;
	JS_FreeValue(ctx, JS_GetException(ctx));
	return JS_UNDEFINED;
}

static void fuzz_in_agent(JSContext *ctx, struct weft_str input)
{
	JS_AUTO JSValue text = JS_NewStringLen(ctx, input.data, input.len);
	JS_AUTO JSValue reviver = JS_NewCFunction(ctx, keep_value, "", 2);
	JS_AUTO JSValue fast = read_and_write(ctx, text, JS_UNDEFINED);
	JS_AUTO JSValue slow = read_and_write(ctx, text, reviver);

	assert(JS_IsStrictEqual(ctx, fast, slow));
}
