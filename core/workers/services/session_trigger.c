/* From a session's messages to a method call, and from that call's end to an answer. */
#include "web/messaging/clone.h"
#include "workers/objects/object.h"
#include "workers/services/internal.h"

static JSValue accept_session(JSContext *ctx, void *input)
{
	return wire_accept(ctx, input);
}

static JSValue serve(struct call *call, JSValueConst entrypoint)
{
	if (call->object)
		return object_run(call, SERVICES_MODULE("callee"), "serveObject");
	return js_builtin_call(call->function->ctx, SERVICES_MODULE("callee"), "serve", 3,
			       (JSValueConst[]){ entrypoint, call->argument, call->context });
}

/* The caller has been sent the result or the error. @result is undefined, or the error in an array. */
static int answer(struct call *call, JSValueConst result, size_t whole_limit)
{
	struct weft_str bytes = { 0 };
	struct answer answer = { .value = &bytes, .lasts = true, .threw = JS_IsObject(result) };
	struct web_clone *reply;

	if (answer.threw) {
		JS_AUTO JSValue error = JS_GetPropertyUint32(call->function->ctx, result, 0);

		function_print_error(call->function, call, "Uncaught ", error);
	}
	reply = wire_take_reply(call->argument);
	if (reply)
		bytes = web_clone_bytes(reply);
	call_answer(call, &answer);
	web_clone_free(reply);
	return 0;
}

/* It is in no registry, since it has no handler of its own name. */
const struct trigger session_trigger = {
	.run = serve,
	.argument = accept_session,
	.detach = wire_detach,
	.answer = answer,
	.abort = wire_hang_up,
};
