/* Asking the running code's output gate, which is an object that the realm's owner provides. */
#include "js/gate.h"

static JSValueConst current_gate(JSContext *ctx)
{
	struct js_agent *agent = js_agent_self();
	struct js_realm *realm = agent->realm;

	if (!realm->ops->gate || js_realm(ctx)->heap != &agent->heap)
		return JS_UNDEFINED;
	return realm->ops->gate(realm);
}

static JSValue ask(JSContext *ctx, const char *name, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue gate = JS_DupValue(ctx, current_gate(ctx));
	JS_AUTO JSValue method =
		JS_IsObject(gate) ? JS_GetPropertyStr(ctx, gate, name) : JS_UNDEFINED;

	if (!JS_IsObject(method))
		return js_take(&method);
	return JS_Call(ctx, method, gate, argc, argv);
}

bool js_gate_is_shut(JSContext *ctx)
{
	JSValue shut;

	if (likely(!JS_IsObject(current_gate(ctx))))
		return false;
	shut = ask(ctx, "isShut", 0, NULL);
	if (!JS_IsException(shut))
		return JS_ToBool(ctx, shut);
	JS_FreeValue(ctx, JS_GetException(ctx));
	return true;
}

static JSValue pass(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int failed,
		    JSValueConst *data)
{
	js_settled_fn *passed = js_value_to_pointer(data[0]);

	passed(ctx, js_arg(argc, argv, 0), failed, data[1]);
	return JS_UNDEFINED;
}

static JSValue pass_op(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int failed,
		       JSValueConst *data)
{
	void (*passed)(struct js_op *, JSValueConst *) = js_value_to_pointer(data[0]);
	struct js_op *op = js_value_to_pointer(data[1]);
	JSValueConst error = js_arg(argc, argv, 0);

	if (!op->ended)
		passed(op, failed ? &error : NULL);
	js_op_unpin(op);
	return JS_UNDEFINED;
}

static int ask_after(JSContext *ctx, JSCFunctionData *callback, const void *passed,
		     JSValueConst data)
{
	JSValueConst bound[] = { js_value_from_pointer(passed), data };
	JS_AUTO JSValue opened = JS_NewCFunctionData(ctx, callback, 0, false, 2, bound);
	JS_AUTO JSValue failed = JS_NewCFunctionData(ctx, callback, 0, true, 2, bound);

	if (JS_IsException(opened) || JS_IsException(failed))
		return -1;
	return JS_IsException(ask(ctx, "after", 2, (JSValueConst[]){ opened, failed })) ? -1 : 0;
}

int js_gate_after(JSContext *ctx, js_settled_fn *passed, JSValueConst data)
{
	return ask_after(ctx, pass, passed, data);
}

int js_gate_op(struct js_op *op, void (*passed)(struct js_op *op, JSValueConst *error))
{
	/* If this throws, the callback may be queued even so, and the pin must stay for that. */
	js_op_pin(op);
	return ask_after(op->ctx, pass_op, passed, js_value_from_pointer(op));
}

int js_gate_wait(JSContext *ctx)
{
	return JS_IsException(ask(ctx, "wait", 0, NULL)) ? -1 : 0;
}
