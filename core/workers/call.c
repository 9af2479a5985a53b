/* Calling a handler, and passing on what comes of it. */
#include "js/op.h"
#include "workers/function_internal.h"

static void reject(struct call *call, JSValueConst error)
{
	struct function *function = call->function;

	/* A handler that gives up because its caller has left does as it should. */
	if (!call->trigger->aborted_with || !call->trigger->aborted_with(call->argument, error))
		function_print_error(function, call, "Uncaught ", error);
	function_check_error(function, error);
	if (call->address && !function->js.agent.dying)
		call_note_thrown(call, error);
	function->ops->threw(call);
}

static void reject_with_exception(struct call *call)
{
	JS_AUTO JSValue error = JS_GetException(call->function->ctx);

	reject(call, error);
}

static void deliver(struct call *call, JSValueConst result, bool rejected)
{
	size_t whole_limit;

	if (unlikely(rejected))
		reject(call, result);
	else if (likely(call->function->ops->expects(call, &whole_limit)) &&
		 unlikely(call->trigger->answer(call, result, whole_limit)))
		reject_with_exception(call);
}

static void on_settled(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst context)
{
	struct call *call = context_call(context);

	if (!call)
		return;
	deliver(call, result, rejected);
	call->function->ops->changed(call);
}

static JSValue run_handler(struct call *call)
{
	struct function *function = call->function;
	JSContext *ctx = function->ctx;
	JSValue argument = call->trigger->argument(ctx, call->input);
	JSValueConst handler;

	if (unlikely(JS_IsException(argument)))
		return JS_EXCEPTION;
	call->argument = argument;
	call->context = context_new(ctx, call);
	if (unlikely(JS_IsException(call->context)))
		return JS_EXCEPTION;
	handler =
		unlikely(call->address) ? JS_UNDEFINED : function_handler(function, call->trigger);
	if (unlikely(!JS_IsObject(handler)))
		return call_entrypoint(call);
	return JS_Call(ctx, handler, function->exports, 3,
		       (JSValueConst[]){ argument, function->env, call->context });
}

/* Most promises have settled by the end of the first checkpoint, and need no reaction. */
static void take_result(struct call *call, JSValueConst result)
{
	JSContext *ctx = call->function->ctx;
	JSPromiseStateEnum state = JS_PromiseState(ctx, result);

	if (state == JS_PROMISE_FULFILLED || state == JS_PROMISE_REJECTED) {
		JS_AUTO JSValue outcome = JS_PromiseResult(ctx, result);

		deliver(call, outcome, state == JS_PROMISE_REJECTED);
	} else if (state != JS_PROMISE_PENDING && call->trigger->is_result &&
		   call->trigger->is_result(result)) {
		deliver(call, result, false);
	} else if (js_await(ctx, result, on_settled, call->context)) {
		reject_with_exception(call);
	}
}

void call_start(struct call *call, struct function *function, const struct trigger *trigger,
		void *input, struct call_address *address)
{
	JSContext *ctx = function->ctx;
	struct weft_script script;
	JSValue result;

	expect_agent_stack(&function->js.agent);
	call->function = function;
	call->trigger = trigger;
	call->input = input;
	call->address = address;
	call->argument = call->context = JS_UNDEFINED;
	call->promises = 0;
	call->dependents = (struct weft_buf){ .ledger = &function->js.agent.ledger };

	js_enter(ctx, &script, NULL);
	result = run_handler(call);
	if (unlikely(JS_IsException(result)))
		reject_with_exception(call);
	else if (JS_IsPromise(result))
		JS_PromiseMarkAsHandled(ctx, result);
	weft_script_clean_up(&script);

	if (likely(!JS_IsException(result)))
		take_result(call, result);
	JS_FreeValue(ctx, result);
}

void call_abort(struct call *call)
{
	expect_agent_stack(&call->function->js.agent);
	call->trigger->abort(call->function->ctx, call->argument);
}

void call_detach(struct call *call)
{
	expect_agent_stack(&call->function->js.agent);
	call->trigger->detach(call->function->ctx, js_take(&call->argument));
}

void call_finish(struct call *call)
{
	expect_agent_stack(&call->function->js.agent);
	context_free(call->function->ctx, js_take(&call->context));
}

void call_abandon_work(struct call *call)
{
	expect_agent_stack(&call->function->js.agent);
	js_abandon_ops(&call->activity);
}

void call_abandon_output(struct call *call)
{
	struct weft_scope *root = &call->function->js.agent.root;
	weft_id outer = root->activity;

	expect_agent_stack(&call->function->js.agent);
	root->activity = call->activity.id;
	js_abandon_output(&call->activity);
	root->activity = outer;
}

size_t call_output(struct call *call)
{
	return js_output_of(&call->activity);
}
