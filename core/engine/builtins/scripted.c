/*
 * Compiling a built-in function from its source, when it is first used. Upstream's precompiled
 * bytecode would tie our opcodes to theirs.
 */
#include "engine/builtins/scripted.h"

static JSValue make_scripted_builtin(JSContext *ctx, const char *script, int argc, JSValue *argv)
{
	/*
	 * This goes round the host's check of eval(). A function from the file "<native>" does not
	 * show its source.
	 */
	JSValue maker = __JS_EvalInternal(ctx, ctx->global_obj, script, strlen(script), "<native>",
					  1, JS_EVAL_TYPE_GLOBAL, -1);
	JSValue builtin = maker;

	for (int i = 0; i < argc; i++) {
		if (JS_IsException(argv[i]))
			builtin = JS_EXCEPTION;
	}
	if (!JS_IsException(builtin))
		builtin = JS_Call(ctx, maker, JS_UNDEFINED, argc, vc(argv));
	JS_FreeValue(ctx, maker);
	for (int i = 0; i < argc; i++)
		JS_FreeValue(ctx, argv[i]);
	if (!JS_IsException(builtin) &&
	    JS_SetPrototypeInternal(ctx, builtin, ctx->function_proto, true) < 0) {
		JS_FreeValue(ctx, builtin);
		return JS_EXCEPTION;
	}
	return builtin;
}
