/*
 * EventTarget: lists of listeners, event handlers and dispatch.
 *
 * A listener that is removed during a dispatch stays on its list, marked, until the last one ends.
 */
#include "web/events/abort.h"
#include "web/events/callback.h"
#include "web/events/event.h"

/* @handler: it stands for an attribute such as onabort. @abort: for the `signal` option. */
struct web_listener {
	struct web_listener *next;
	struct web_target *target;
	struct web_callback callback;
	struct web_abort_algorithm abort;
	JSAtom type;
	bool capture, once, passive, handler, removed;
};

/* The global is an ordinary object, so a hidden EventTarget keeps its listeners. */
JS_SLOT(global_target);

static bool is_global(JSContext *ctx, JSValueConst value)
{
	JS_AUTO JSValue global = JS_GetGlobalObject(ctx);

	return js_is_nullish(value) || JS_IsStrictEqual(ctx, value, global);
}

/* NULL for a global that never had a listener. */
static struct web_target *target_find(JSContext *ctx, JSValueConst value)
{
	struct web_target *target = js_unwrap(value, &web_target_class);

	if (target || !is_global(ctx, value))
		return target;
	return js_unwrap(*js_slot(ctx, &global_target), &web_target_class);
}

static struct web_target *target_of(JSContext *ctx, JSValueConst self)
{
	struct web_target *target = target_find(ctx, self);
	JSValue hidden;

	if (target)
		return target;
	if (!is_global(ctx, self))
		return js_this(ctx, self, &web_target_class);
	hidden = js_new(ctx, &web_target_class, JS_UNDEFINED, &target);
	if (JS_IsException(hidden))
		return NULL;
	*js_slot(ctx, &global_target) = hidden;
	return target;
}

static void listeners_free(JSRuntime *rt, struct web_listener *listener)
{
	/* Freeing a callback may free their target, so all are off their signals first. */
	for (struct web_listener *each = listener; each; each = each->next)
		web_signal_remove(&each->abort);
	for (struct web_listener *next; listener; listener = next) {
		next = listener->next;
		JS_FreeAtomRT(rt, listener->type);
		web_callback_free(rt, &listener->callback);
		js_free_rt(rt, listener);
	}
}

static void sweep(JSContext *ctx, struct web_target *target)
{
	struct web_listener *removed = NULL;

	if (target->dispatching || !target->has_removed)
		return;
	target->has_removed = false;
	for (struct web_listener **link = &target->listeners, *each; (each = *link);) {
		if (!each->removed) {
			link = &each->next;
			continue;
		}
		*link = each->next;
		each->next = removed;
		removed = each;
	}
	if (target->changed)
		target->changed(target);
	listeners_free(JS_GetRuntime(ctx), removed);
}

static void listener_remove(JSContext *ctx, struct web_listener *listener)
{
	listener->removed = true;
	listener->target->has_removed = true;
	sweep(ctx, listener->target);
}

static void listener_aborted(JSContext *ctx, struct web_abort_algorithm *algorithm,
			     JSValueConst reason)
{
	listener_remove(ctx, container_of(algorithm, struct web_listener, abort));
}

/* The link that holds the listener like @like, or else the one that ends the list. */
static struct web_listener **listener_link(JSContext *ctx, struct web_target *target,
					   const struct web_listener *like, JSValueConst callback)
{
	struct web_listener **link = &target->listeners;

	for (struct web_listener *each; (each = *link); link = &each->next) {
		if (each->type != like->type || each->removed || each->handler != like->handler)
			continue;
		if (each->handler || (each->capture == like->capture &&
				      JS_VALUE_IS_SAME(each->callback.value, callback)))
			break;
	}
	return link;
}

JSValue web_target_listeners(JSContext *ctx, JSValueConst self, JSAtom type)
{
	struct web_target *target = target_find(ctx, self);
	JS_AUTO JSValue list = JS_NewArray(ctx);
	uint32_t count = 0;

	if (JS_IsException(list))
		return JS_EXCEPTION;
	for (struct web_listener *each = target ? target->listeners : NULL; each;
	     each = each->next) {
		if (each->type == type && !each->removed &&
		    JS_DefinePropertyValueUint32(ctx, list, count++,
						 JS_DupValue(ctx, each->callback.value),
						 JS_PROP_C_W_E) < 0)
			return JS_EXCEPTION;
	}
	return js_take(&list);
}

static int listener_add(JSContext *ctx, struct web_target *target, const struct web_listener *like,
			JSValueConst callback, JSValueConst signal)
{
	struct web_listener *listener = js_malloc(ctx, sizeof(*listener));
	struct web_listener **link = listener_link(ctx, target, like, callback);

	if (!listener)
		return -1;
	if (*link) {
		js_free(ctx, listener);
		return 0;
	}
	*listener = *like;
	listener->target = target;
	listener->type = JS_DupAtom(ctx, like->type);
	listener->callback = web_callback_of(ctx, callback);
	*link = listener;
	if (!JS_IsUndefined(signal))
		web_signal_add(signal, &listener->abort, listener_aborted);
	if (target->changed)
		target->changed(target);
	return 0;
}

static int read_options(JSContext *ctx, JSValueConst options, struct web_listener *like,
			JSValue *signal)
{
	int capture, once, passive;

	capture = JS_IsObject(options) ? js_member_bool(ctx, options, "capture") :
					 JS_ToBool(ctx, options);
	like->capture = capture;
	if (capture < 0 || !signal || !JS_IsObject(options))
		return min(capture, 0);
	once = js_member_bool(ctx, options, "once");
	passive = once < 0 ? -1 : js_member_bool(ctx, options, "passive");
	*signal = passive < 0 ? JS_EXCEPTION : js_member(ctx, options, "signal");
	like->once = once;
	like->passive = passive;
	if (JS_IsUndefined(*signal) || web_is_signal(*signal))
		return 0;
	if (!JS_IsException(*signal))
		JS_ThrowTypeError(ctx, "addEventListener: 'signal' is not an AbortSignal");
	return -1;
}

static JSValue edit_listeners(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			      bool add)
{
	const char *name = add ? "addEventListener" : "removeEventListener";
	struct web_target *target = target_of(ctx, self);
	JS_AUTO JSValue signal = JS_UNDEFINED;
	struct web_listener like = {};
	int err;

	if (!target || js_need_args(ctx, argc, 2, name))
		return JS_EXCEPTION;
	if (!JS_IsObject(argv[1]) && !js_is_nullish(argv[1]))
		return JS_ThrowTypeError(ctx, "%s: the listener is not a function or object", name);
	like.type = web_to_event_type(ctx, argv[0]);
	if (!like.type)
		return JS_EXCEPTION;
	err = read_options(ctx, js_arg(argc, argv, 2), &like, add ? &signal : NULL);
	if (err || js_is_nullish(argv[1]))
		goto out;
	if (!add) {
		struct web_listener *listener = *listener_link(ctx, target, &like, argv[1]);

		if (listener)
			listener_remove(ctx, listener);
	} else if (JS_IsUndefined(signal) || !web_signal_aborted(signal)) {
		err = listener_add(ctx, target, &like, argv[1], signal);
	}
out:
	JS_FreeAtom(ctx, like.type);
	return err ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue target_add(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return edit_listeners(ctx, self, argc, argv, true);
}

static JSValue target_remove(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return edit_listeners(ctx, self, argc, argv, false);
}

JSValue web_handler_get(JSContext *ctx, JSValueConst self, int type)
{
	struct web_target *target = target_of(ctx, self);
	struct web_listener like = { .handler = true }, *handler;

	if (!target)
		return JS_EXCEPTION;
	like.type = web_event_type_atom(ctx, type);
	if (!like.type)
		return JS_EXCEPTION;
	handler = *listener_link(ctx, target, &like, JS_UNDEFINED);
	JS_FreeAtom(ctx, like.type);
	return handler ? JS_DupValue(ctx, handler->callback.value) : JS_NULL;
}

JSValue web_handler_set(JSContext *ctx, JSValueConst self, JSValueConst value, int type)
{
	struct web_target *target = target_of(ctx, self);
	struct web_listener like = { .handler = true }, *handler;
	int err = 0;

	if (!target)
		return JS_EXCEPTION;
	like.type = web_event_type_atom(ctx, type);
	if (!like.type)
		return JS_EXCEPTION;
	handler = *listener_link(ctx, target, &like, JS_UNDEFINED);
	if (handler && JS_IsObject(value)) {
		/* A new value keeps the old one's place in the order. */
		struct web_callback old = handler->callback;

		handler->callback = web_callback_of(ctx, value);
		web_callback_free(JS_GetRuntime(ctx), &old);
	} else if (handler) {
		listener_remove(ctx, handler);
	} else if (JS_IsObject(value)) {
		err = listener_add(ctx, target, &like, value, JS_UNDEFINED);
	}
	JS_FreeAtom(ctx, like.type);
	return err ? JS_EXCEPTION : JS_UNDEFINED;
}

static bool has_type(JSContext *ctx, const struct web_event *event, enum web_event_type type)
{
	JSAtom atom = web_event_type_atom(ctx, type);

	JS_FreeAtom(ctx, atom);
	return atom == event->type;
}

/* The global's onerror alone is given the fields of the event, and cancels it by returning true. */
static JSValue call_handler(JSContext *ctx, const struct web_callback *callback,
			    JSValueConst function, JSValueConst object, struct web_event *event)
{
	bool special = js_unwrap(object, &web_error_event_class) && is_global(ctx, event->target) &&
		       has_type(ctx, event, WEB_ERROR);
	JSValue result;

	if (!JS_IsFunction(ctx, function))
		return JS_UNDEFINED;
	result = web_callback_call(ctx, callback, function, event->target,
				   special ? WEB_EVENT_FIELDS : 1,
				   special ? event->fields : &object);
	if (JS_IsBool(result) && JS_ToBool(ctx, result) == special)
		web_event_cancel(event);
	return result;
}

static JSValue call_listener(JSContext *ctx, struct web_listener *listener, JSValueConst object,
			     struct web_event *event)
{
	JS_AUTO JSValue callback = JS_DupValue(ctx, listener->callback.value);
	JS_AUTO JSValue method = JS_UNDEFINED;

	if (listener->handler)
		return call_handler(ctx, &listener->callback, callback, object, event);
	if (JS_IsFunction(ctx, callback))
		return web_callback_call(ctx, &listener->callback, callback, event->target, 1,
					 &object);
	method = JS_GetPropertyStr(ctx, callback, "handleEvent");
	if (JS_IsException(method))
		return JS_EXCEPTION;
	if (!JS_IsFunction(ctx, method))
		return JS_ThrowTypeError(ctx, "the listener's handleEvent is not a function");
	return web_callback_call(ctx, &listener->callback, method, callback, 1, &object);
}

/* One phase. Listeners that are added during it are not called in it. */
static void invoke(JSContext *ctx, struct web_target *target, JSValueConst object,
		   struct web_event *event, bool capture)
{
	struct web_listener *last = NULL, *each;

	if (event->flags & WEB_EVENT_STOPPED)
		return;
	for (each = target->listeners; each; each = each->next)
		if (each->type == event->type && each->capture == capture)
			last = each;
	for (each = target->listeners; last; each = each->next) {
		JS_AUTO JSValue result = JS_UNDEFINED;

		if (each == last)
			last = NULL;
		if (each->removed || each->type != event->type || each->capture != capture)
			continue;
		if (each->once)
			listener_remove(ctx, each);
		if (each->passive)
			event->flags |= WEB_EVENT_IN_PASSIVE;
		result = call_listener(ctx, each, object, event);
		event->flags &= ~WEB_EVENT_IN_PASSIVE;
		if (JS_IsException(result))
			js_report_exception(ctx);
		if (JS_IsException(result) || JS_IsUninitialized(result))
			event->flags |= WEB_EVENT_THREW;
		if (event->flags & WEB_EVENT_STOPPED_AT_ONCE)
			break;
	}
}

bool web_dispatch(JSContext *ctx, JSValueConst self, JSValueConst object)
{
	struct web_event *event = js_unwrap(object, &web_event_class);
	struct web_target *target = target_find(ctx, self);

	js_assign(ctx, &event->target,
		  js_is_nullish(self) ? JS_GetGlobalObject(ctx) : JS_DupValue(ctx, self));
	if (target) {
		event->flags |= WEB_EVENT_DISPATCHING;
		target->dispatching++;
		invoke(ctx, target, object, event, true);
		invoke(ctx, target, object, event, false);
		target->dispatching--;
		sweep(ctx, target);
	}
	event->flags &= ~(WEB_EVENT_DISPATCHING | WEB_EVENT_STOPPED | WEB_EVENT_STOPPED_AT_ONCE);
	return event->flags & WEB_EVENT_CANCELED;
}

bool web_target_listens(const struct web_target *target, JSAtom type)
{
	for (struct web_listener *each = target->listeners; each; each = each->next)
		if (each->type == type && !each->removed)
			return true;
	return false;
}

bool web_has_listener(JSContext *ctx, JSValueConst self, enum web_event_type type)
{
	struct web_target *target = target_find(ctx, self);
	JSAtom atom;

	if (!target || !target->listeners)
		return false;
	atom = web_event_type_atom(ctx, type);
	JS_FreeAtom(ctx, atom);
	return web_target_listens(target, atom);
}

void web_fire(JSContext *ctx, JSValueConst target, enum web_event_type type)
{
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct web_event *event;

	if (!web_has_listener(ctx, target, type))
		return;
	object = web_event_new(ctx, &web_event_class, type, 0, &event);
	if (JS_IsException(object))
		js_report_exception(ctx);
	else
		web_dispatch(ctx, target, object);
}

static JSValue target_dispatch(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_event *event = js_unwrap(argv[0], &web_event_class);

	if (!target_of(ctx, self))
		return JS_EXCEPTION;
	if (!event)
		return JS_ThrowTypeError(ctx, "dispatchEvent: the argument is not an Event");
	if (event->flags & WEB_EVENT_DISPATCHING)
		return JS_ThrowDOMException(ctx, "InvalidStateError",
					    "the event is already being dispatched");
	event->flags &= ~WEB_EVENT_TRUSTED;
	return JS_NewBool(ctx, !web_dispatch(ctx, self, argv[0]));
}

static JSValue target_construct(JSContext *ctx, JSValueConst new_target, int argc,
				JSValueConst *argv)
{
	struct web_target *target;

	return js_new(ctx, &web_target_class, new_target, &target);
}

static void target_finalize(JSRuntime *rt, void *data)
{
	struct web_target *target = data;
	struct web_listener *listeners = target->listeners;

	target->listeners = NULL;
	listeners_free(rt, listeners);
}

static void target_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	struct web_target *target = data;

	for (struct web_listener *each = target->listeners; each; each = each->next)
		web_callback_mark(rt, &each->callback, mark);
}

/* No script can tell that this waits until the prototype exists: `instanceof` needs it first. */
void web_global_inherit(JSContext *ctx, JSValueConst prototype)
{
	JS_AUTO JSValue global = JS_GetGlobalObject(ctx);
	JS_AUTO JSValue old = JS_GetPrototype(ctx, global);
	JS_AUTO JSValue parent = JS_GetPrototype(ctx, prototype);

	if (JS_IsStrictEqual(ctx, old, parent) && JS_IsExtensible(ctx, global) > 0 &&
	    JS_SetPrototype(ctx, global, prototype) < 0)
		JS_FreeValue(ctx, JS_GetException(ctx));
}

static int target_setup(JSContext *ctx, JSValueConst constructor, JSValueConst prototype)
{
	if (js_realm(ctx)->exposure & JS_IN_MOST)
		web_global_inherit(ctx, prototype);
	return 0;
}

static const JSCFunctionListEntry target_members[] = {
	JS_METHOD("addEventListener", 2, target_add),
	JS_METHOD("removeEventListener", 2, target_remove),
	JS_METHOD("dispatchEvent", 1, target_dispatch),
};

JS_CLASS(web_target_class) = {
	.name = "EventTarget",
	.size = sizeof(struct web_target),
	.construct = target_construct,
	JS_MEMBERS(target_members),
	.finalize = target_finalize,
	.mark = target_mark,
	.setup = target_setup,
};

JS_GLOBAL("EventTarget", JS_IN_MOST | JS_IN_WORKLET, .class = &web_target_class);
JS_GLOBAL("addEventListener", JS_IN_MOST, .function = target_add, .length = 2);
JS_GLOBAL("removeEventListener", JS_IN_MOST, .function = target_remove, .length = 2);
JS_GLOBAL("dispatchEvent", JS_IN_MOST, .function = target_dispatch, .length = 1);
