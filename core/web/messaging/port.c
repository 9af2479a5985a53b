/* MessageChannel and MessagePort. */
#include "web/messaging/port.h"

#include "js/atoms.h"

#define MAX_STRAY_MESSAGES 1000

/* How many messages in a row a hosted function has sent on behalf of no request. */
JS_SLOT(stray_messages);

static struct web_end *take_end(struct web_port *port)
{
	struct web_end *end = port->end;

	if (end)
		weft_ledger_disown(&port->resource);
	port->end = NULL;
	return end;
}

static void port_release(struct weft_resource *resource)
{
	web_end_close(take_end(container_of(resource, struct web_port, resource)));
}

void web_port_attach(JSContext *ctx, struct web_port *port, struct web_end *end)
{
	port->end = end;
	weft_ledger_own(js_ledger(ctx), &port->resource, port_release);
}

JSValue web_port_new(JSContext *ctx, const struct js_class *class, void **end)
{
	struct web_port *port;
	JSValue object = js_new(ctx, class, JS_UNDEFINED, &port);

	if (!JS_IsException(object) && end && *end) {
		web_port_attach(ctx, port, *end);
		*end = NULL;
	}
	return object;
}

int web_port_entangle(JSContext *ctx, JSValue ports[2])
{
	struct web_end *end;

	for (int i = 0; i < 2; i++) {
		JSValue port = web_port_new(ctx, &web_port_class, NULL);

		if (JS_IsException(port))
			return -1;
		ports[i] = port;
	}
	end = web_channel_new();
	if (!end) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	web_port_attach(ctx, js_unwrap(ports[0], &web_port_class), end);
	web_port_attach(ctx, js_unwrap(ports[1], &web_port_class), end->peer);
	return 0;
}

void web_port_detach(struct web_port *port, void **end)
{
	struct web_pump *pump = port->end ? port->end->inbox.pump : NULL;
	struct web_end *taken = take_end(port);

	port->detached = true;
	if (end)
		*end = taken;
	else
		web_end_close(taken);
	if (pump)
		js_op_end(&pump->op);
}

void web_port_finalize(JSRuntime *rt, void *port)
{
	web_end_close(take_end(port));
}

int web_port_start(JSContext *ctx, JSValueConst object, web_receive_fn *receive)
{
	struct web_port *port = js_unwrap(object, &web_target_class);
	struct web_end *end = port->end;

	return end ? web_inbox_start(ctx, &end->inbox, object, receive) : 0;
}

/*
 * A hosted function and a sandbox have a memory limit, and no way to get a port to another thread.
 * So their messages can stay on their ledger while they wait.
 */
static bool is_confined(JSContext *ctx)
{
	struct js_agent *agent = js_agent_self();

	return agent->agent.kind == WEFT_AGENT_SERVICE_WORKER ||
	       js_realm(ctx)->heap != &agent->heap;
}

void web_port_send(JSContext *ctx, struct web_port *port, struct web_clone *clone)
{
	if (!is_confined(ctx))
		web_clone_move(clone, NULL);
	if (port->end)
		web_end_send(port->end, clone);
	else
		web_clone_free(clone);
}

/* The second argument is a transfer list if it is iterable, and else a dictionary. */
static JSValue transfer_argument(JSContext *ctx, JSValueConst value)
{
	JS_AUTO JSValue iterator = JS_IsObject(value) ?
					   JS_GetProperty(ctx, value, JS_ATOM_Symbol_iterator) :
					   JS_UNDEFINED;

	if (JS_IsException(iterator))
		return JS_EXCEPTION;
	return js_is_nullish(iterator) ? web_transfer_option(ctx, value) : JS_DupValue(ctx, value);
}

/*
 * In a hosted function a message works for the request that sent it, whose limits therefore hold.
 * It still arrives if that has ended, since libraries share one port among requests; but what
 * follows from it must come to an end.
 */
static int find_request(JSContext *ctx, weft_id *request)
{
	JSValue *strays = js_slot(ctx, &stray_messages);
	int count = JS_IsNumber(*strays) ? JS_VALUE_GET_INT(*strays) : 0;

	if (weft_agent_self->kind != WEFT_AGENT_SERVICE_WORKER || weft_scope_top->outer)
		return 0;
	*request = weft_activity_current(weft_scope_top)->id;
	if (*request || count < MAX_STRAY_MESSAGES) {
		*strays = JS_NewInt32(ctx, *request ? 0 : count + 1);
		return 0;
	}
	JS_ThrowDOMException(ctx, "QuotaExceededError",
			     "postMessage: %d messages have been sent since their request ended; "
			     "use ctx.waitUntil()",
			     MAX_STRAY_MESSAGES);
	return -1;
}

JSValue web_port_post(JSContext *ctx, JSValueConst object, int argc, JSValueConst *argv)
{
	JS_AUTO JSValue transfer = argc > 1 ? transfer_argument(ctx, argv[1]) : JS_UNDEFINED;
	struct web_clone *clone;
	weft_id request = 0;

	if (JS_IsException(transfer) || js_need_args(ctx, argc, 1, "postMessage") ||
	    find_request(ctx, &request))
		return JS_EXCEPTION;
	clone = web_serialize_for(ctx, argv[0], transfer, object);
	if (!clone)
		return JS_EXCEPTION;
	clone->activity = request;
	web_port_send(ctx, js_unwrap(object, &web_target_class), clone);
	return JS_UNDEFINED;
}

void web_fire_message(JSContext *ctx, JSValueConst target, struct web_clone *clone)
{
	JS_AUTO JSValue ports = JS_UNDEFINED, object = JS_UNDEFINED;
	JS_AUTO JSValue data = web_deserialize(ctx, clone, &ports);
	enum web_event_type type = JS_IsException(data) ? WEB_MESSAGEERROR : WEB_MESSAGE;
	struct web_event *event;

	if (type == WEB_MESSAGEERROR) {
		JS_FreeValue(ctx, JS_GetException(ctx));
		data = JS_NULL;
	} else if (clone->purpose == WEB_FOR_CONNECT) {
		type = WEB_CONNECT;
	}
	object = web_event_new(ctx, &web_message_event_class, type, 0, &event);
	if (JS_IsException(object)) {
		js_report_exception(ctx);
		return;
	}
	if (type == WEB_CONNECT)
		event->fields[WEB_MESSAGE_SOURCE] = JS_GetPropertyUint32(ctx, ports, 0);
	event->fields[WEB_MESSAGE_DATA] = js_take(&data);
	event->fields[WEB_MESSAGE_PORTS] = js_take(&ports);
	web_dispatch(ctx, target, object);
}

static JSValue port_post(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return js_this(ctx, self, &web_port_class) ? web_port_post(ctx, self, argc, argv) :
						     JS_EXCEPTION;
}

static JSValue port_start(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (!js_this(ctx, self, &web_port_class) || web_port_start(ctx, self, web_fire_message))
		return JS_EXCEPTION;
	return JS_UNDEFINED;
}

static JSValue port_close(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_port *port = js_this(ctx, self, &web_port_class);

	if (!port)
		return JS_EXCEPTION;
	web_port_detach(port, NULL);
	return JS_UNDEFINED;
}

static JSValue port_set_onmessage(JSContext *ctx, JSValueConst self, JSValueConst value, int type)
{
	if (JS_IsException(web_handler_set(ctx, self, value, type)))
		return JS_EXCEPTION;
	return port_start(ctx, self, 0, NULL);
}

static const JSCFunctionListEntry port_members[] = {
	JS_METHOD("postMessage", 1, port_post),
	JS_METHOD("start", 0, port_start),
	JS_METHOD("close", 0, port_close),
	JS_ATTRIBUTE_MAGIC("onmessage", web_handler_get, port_set_onmessage, WEB_MESSAGE),
	WEB_HANDLER("onmessageerror", WEB_MESSAGEERROR),
};

JS_CLASS(web_port_class) = {
	.name = "MessagePort",
	.parent = &web_target_class,
	.size = sizeof(struct web_port),
	JS_MEMBERS(port_members),
	.finalize = web_port_finalize,
};
JS_GLOBAL("MessagePort", JS_IN_MOST | JS_IN_WORKLET, .class = &web_port_class);

/* A MessageChannel's data is its two ports. */
extern struct js_class web_channel_class;

static JSValue channel_construct(JSContext *ctx, JSValueConst new_target, int argc,
				 JSValueConst *argv)
{
	JSValue *ports;
	JS_AUTO JSValue object = js_new(ctx, &web_channel_class, new_target, &ports);

	if (JS_IsException(object) || web_port_entangle(ctx, ports))
		return JS_EXCEPTION;
	return js_take(&object);
}

static JSValue channel_get_port(JSContext *ctx, JSValueConst self, int which)
{
	JSValue *ports = js_this(ctx, self, &web_channel_class);

	return ports ? JS_DupValue(ctx, ports[which]) : JS_EXCEPTION;
}

static void channel_finalize(JSRuntime *rt, void *ports)
{
	for (int i = 0; i < 2; i++)
		JS_FreeValueRT(rt, ((JSValue *)ports)[i]);
}

static void channel_mark(JSRuntime *rt, void *ports, JS_MarkFunc *mark)
{
	for (int i = 0; i < 2; i++)
		JS_MarkValue(rt, ((JSValue *)ports)[i], mark);
}

static const JSCFunctionListEntry channel_members[] = {
	JS_ATTRIBUTE_MAGIC("port1", channel_get_port, NULL, 0),
	JS_ATTRIBUTE_MAGIC("port2", channel_get_port, NULL, 1),
};

JS_CLASS(web_channel_class) = {
	.name = "MessageChannel",
	.size = 2 * sizeof(JSValue),
	.construct = channel_construct,
	JS_MEMBERS(channel_members),
	.finalize = channel_finalize,
	.mark = channel_mark,
};
JS_GLOBAL("MessageChannel", JS_IN_MOST, .class = &web_channel_class);
