/* From a session's pipes to a method call, and from that call's end to an answer. */
#include "workers/services/internal.h"

static JSValue accept_session(JSContext *ctx, void *input)
{
	return wire_accept(ctx, input);
}

static void detach(JSContext *ctx, JSValue wire)
{
	JS_FreeValue(ctx, wire);
}

static JSValue serve(struct call *call, JSValueConst entrypoint)
{
	return js_builtin_call(call->function->ctx, SERVICES_MODULE("callee"), "serve", 3,
			       (JSValueConst[]){ entrypoint, call->argument, call->context });
}

static bool is_result(JSValueConst value)
{
	return false;
}

/* The caller has been sent the result or the error. @result is undefined, or the error in an array. */
static int answer(struct call *call, JSValueConst result, size_t whole_limit)
{
	struct answer answer = { .lasts = true, .threw = JS_IsObject(result) };

	if (answer.threw) {
		JS_AUTO JSValue error = JS_GetPropertyUint32(call->function->ctx, result, 0);

		function_print_error(call->function, call, "Uncaught ", error);
	}
	call_answer(call, &answer);
	return 0;
}

static bool aborted_with(JSValueConst wire, JSValueConst error)
{
	return false;
}

/* It is in no registry, since it has no handler of its own name. */
const struct trigger session_trigger = {
	.run = serve,
	.argument = accept_session,
	.detach = detach,
	.is_result = is_result,
	.answer = answer,
	.abort = wire_hang_up,
	.aborted_with = aborted_with,
};
