/* The input is a function's body. Checking it and compiling it must agree on whether it is valid. */
#include "engine/api.h"
#include "in_agent.h"

static bool compiles(JSContext *ctx, struct weft_buf *source, int flags)
{
	JSValue code = JS_Eval(ctx, weft_buf_cstr(source), source->len, "fuzz.js",
			       flags | JS_EVAL_FLAG_COMPILE_ONLY);

	JS_FreeValue(ctx, JS_GetException(ctx));
	JS_FreeValue(ctx, code);
	return !JS_IsException(code);
}

static void fuzz_in_agent(JSContext *ctx, struct weft_str input)
{
	WEFT_AUTO_BUF struct weft_buf source = {};
	int flags = input.len % 2 ? JS_EVAL_FLAG_STRICT : 0;

	weft_buf_puts(&source, "async function* f(a) {");
	weft_buf_add_str(&source, input);
	weft_buf_puts(&source, "\n}");
	assert(compiles(ctx, &source, flags) == compiles(ctx, &source, flags | JS_EVAL_FLAG_LAZY));
}
