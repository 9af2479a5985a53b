/*
 * Asking the running code's output gate, which is an object that the realm's owner provides.
 *
 * That is built-in JavaScript, but it runs among a tenant's prototypes. So it may call back at any time
 * and any number of times, and only the first call after the asking counts.
 */
#include "js/gate.h"

/* The data of an output that waits. Either @passed is set, or @op and @op_passed, or none. */
struct ticket {
	js_settled_fn *passed;
	struct js_op *op;
	void (*op_passed)(struct js_op *op, JSValueConst *error);
};

JS_CLASS(js_gate_ticket_class) = { .name = "GateTicket", .size = sizeof(struct ticket) };

static JSValueConst current_gate(JSContext *ctx)
{
	struct js_agent *agent = js_agent_self();
	struct js_realm *realm = agent->realm;

	if (!realm->ops->gate || js_realm(ctx)->heap != &agent->heap)
		return JS_UNDEFINED;
	return realm->ops->gate(realm);
}

/* Return: whether the method's result is true, or -1 if it threw. */
static int ask(JSContext *ctx, const char *name, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue gate = JS_DupValue(ctx, current_gate(ctx));
	JS_AUTO JSValue method = JS_UNDEFINED, result = JS_EXCEPTION;

	if (likely(!JS_IsObject(gate)))
		return false;
	method = JS_GetPropertyStr(ctx, gate, name);
	if (!JS_IsException(method))
		result = JS_Call(ctx, method, gate, argc, argv);
	return JS_IsException(result) ? -1 : JS_ToBool(ctx, result);
}

bool js_gate_is_shut(JSContext *ctx)
{
	int shut = ask(ctx, "isShut", 0, NULL);

	if (shut < 0)
		JS_FreeValue(ctx, JS_GetException(ctx));
	return shut;
}

static JSValue pass(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int failed,
		    JSValueConst *data)
{
	struct ticket *held = js_unwrap(data[0], &js_gate_ticket_class), ticket = *held;
	JSValueConst error = js_arg(argc, argv, 0);

	*held = (struct ticket){ 0 };
	if (ticket.passed)
		ticket.passed(ctx, error, failed, data[1]);
	if (ticket.op && !ticket.op->ended)
		ticket.op_passed(ticket.op, failed ? &error : NULL);
	if (ticket.op)
		js_op_unpin(ticket.op);
	return JS_UNDEFINED;
}

static int enqueue(JSContext *ctx, struct ticket ticket, JSValueConst data)
{
	struct ticket *held;
	JS_AUTO JSValue object = js_new(ctx, &js_gate_ticket_class, JS_UNDEFINED, &held);
	JS_AUTO JSValue opened = JS_UNDEFINED, failed = JS_UNDEFINED;
	JSValueConst bound[] = { object, data };

	if (JS_IsException(object))
		return -1;
	opened = JS_NewCFunctionData(ctx, pass, 0, false, ARRAY_SIZE(bound), bound);
	failed = JS_NewCFunctionData(ctx, pass, 0, true, ARRAY_SIZE(bound), bound);
	if (JS_IsException(opened) || JS_IsException(failed) ||
	    ask(ctx, "after", 2, (JSValueConst[]){ opened, failed }) < 0)
		return -1;
	*held = ticket;
	return 0;
}

int js_gate_after(JSContext *ctx, js_settled_fn *passed, JSValueConst data)
{
	return enqueue(ctx, (struct ticket){ .passed = passed }, data);
}

int js_gate_op(struct js_op *op, void (*passed)(struct js_op *op, JSValueConst *error))
{
	int err;

	js_op_pin(op);
	err = enqueue(op->ctx, (struct ticket){ .op = op, .op_passed = passed }, JS_UNDEFINED);
	if (err)
		js_op_unpin(op);
	return err;
}

/* The items of a call that waits. Its arguments come last. */
enum waiting_call {
	CALL_RESOLVE,
	CALL_REJECT,
	CALL_METHOD,
	CALL_SELF,
	CALL_ARGUMENTS,
	CALL_ITEMS = CALL_ARGUMENTS + 3
};

static void make_call(JSContext *ctx, JSValueConst error, bool failed, JSValueConst call)
{
	JS_AUTO JSValue result = JS_UNDEFINED;
	JSValue items[CALL_ITEMS];

	for (uint32_t i = 0; i < CALL_ITEMS; i++)
		items[i] = JS_GetPropertyUint32(ctx, call, i);
	result = failed ? JS_DupValue(ctx, error) :
			  JS_Call(ctx, items[CALL_METHOD], items[CALL_SELF],
				  CALL_ITEMS - CALL_ARGUMENTS, items + CALL_ARGUMENTS);
	if (JS_IsException(result)) {
		result = JS_GetException(ctx);
		failed = true;
	}
	js_callback(ctx, items[failed ? CALL_REJECT : CALL_RESOLVE], JS_UNDEFINED, 1, &result);
	for (size_t i = 0; i < CALL_ITEMS; i++)
		JS_FreeValue(ctx, items[i]);
}

JSValue js_gate_call(JSContext *ctx, JSCFunction *method, JSValueConst self, int argc,
		     JSValueConst *argv)
{
	JS_AUTO JSValue function = JS_UNDEFINED, promise = JS_EXCEPTION, call = JS_UNDEFINED;
	JSValue items[CALL_ITEMS];

	if (likely(!js_gate_is_shut(ctx)))
		return method(ctx, self, argc, argv);
	function = JS_NewCFunction(ctx, method, "", 0);
	if (!JS_IsException(function))
		promise = JS_NewPromiseCapability(ctx, items);
	if (JS_IsException(promise))
		return JS_EXCEPTION;
	items[CALL_METHOD] = js_take(&function);
	items[CALL_SELF] = JS_DupValue(ctx, self);
	for (int i = 0; i < CALL_ITEMS - CALL_ARGUMENTS; i++)
		items[CALL_ARGUMENTS + i] = JS_DupValue(ctx, js_arg(argc, argv, i));
	call = JS_NewArrayFrom(ctx, CALL_ITEMS, items);
	if (JS_IsException(call) || js_gate_after(ctx, make_call, call))
		return JS_EXCEPTION;
	return js_take(&promise);
}
