/*
 * Events and their targets, as in the DOM Standard but with no tree: a path is the target alone.
 *
 * A realm's global object is a target too; every function here takes it.
 */
#ifndef WEFT_WEB_EVENT_H
#define WEFT_WEB_EVENT_H

#include "js/bind.h"

/* The events that weft itself fires. */
enum web_event_type {
	WEB_ABORT,
	WEB_CLOSE,
	WEB_CONNECT,
	WEB_ERROR,
	WEB_MESSAGE,
	WEB_MESSAGEERROR,
	WEB_OPEN,
	WEB_REJECTIONHANDLED,
	WEB_UNHANDLEDREJECTION,
};

enum web_event_flag {
	WEB_EVENT_BUBBLES = 1 << 0,
	WEB_EVENT_CANCELABLE = 1 << 1,
	WEB_EVENT_COMPOSED = 1 << 2,
	WEB_EVENT_TRUSTED = 1 << 3,
	WEB_EVENT_CANCELED = 1 << 4,
	WEB_EVENT_STOPPED = 1 << 5,
	WEB_EVENT_STOPPED_AT_ONCE = 1 << 6,
	WEB_EVENT_IN_PASSIVE = 1 << 7,
	WEB_EVENT_DISPATCHING = 1 << 8,
	WEB_EVENT_THREW = 1 << 9, /* one of its listeners has */
};

/* Where each subclass keeps its attributes in &web_event.fields. */
enum web_event_field {
	WEB_CUSTOM_DETAIL = 0,

	WEB_ERROR_MESSAGE = 0,
	WEB_ERROR_FILENAME,
	WEB_ERROR_LINENO,
	WEB_ERROR_COLNO,
	WEB_ERROR_ERROR,

	WEB_REJECTION_PROMISE = 0,
	WEB_REJECTION_REASON,

	WEB_CLOSE_REASON = 0,
	WEB_CLOSE_CODE,
	WEB_CLOSE_WAS_CLEAN,

	WEB_MESSAGE_DATA = 0,
	WEB_MESSAGE_ORIGIN,
	WEB_MESSAGE_LAST_ID,
	WEB_MESSAGE_SOURCE,
	WEB_MESSAGE_PORTS,

	WEB_EVENT_FIELDS
};

struct web_event {
	JSAtom type;
	unsigned int flags;
	double time_stamp;
	JSValue target;
	JSValue fields[WEB_EVENT_FIELDS];
};

/**
 * struct web_target - begins the data of each class whose parent is web_target_class
 * @changed: optional; called when a listener has come or gone. It runs no script.
 */
struct web_target {
	struct web_listener *listeners;
	unsigned int dispatching;
	bool has_removed;
	void (*changed)(struct web_target *target);
};

extern struct js_class web_target_class, web_event_class, web_error_event_class,
	web_rejection_event_class, web_message_event_class, web_close_event_class;

/** web_target_listeners() - an array of the callbacks that listen to @self for @type */
JSValue web_target_listeners(JSContext *ctx, JSValueConst self, JSAtom type);

/** web_event_new() - a trusted event of @class, whose fields are undefined; *@event is its data */
JSValue web_event_new(JSContext *ctx, const struct js_class *class, enum web_event_type type,
		      unsigned int flags, struct web_event **event);

static inline void web_event_cancel(struct web_event *event)
{
	if ((event->flags & (WEB_EVENT_CANCELABLE | WEB_EVENT_IN_PASSIVE)) == WEB_EVENT_CANCELABLE)
		event->flags |= WEB_EVENT_CANCELED;
}

/* Each gives a new reference, or JS_ATOM_NULL if it threw. */
JSAtom web_event_type_atom(JSContext *ctx, enum web_event_type type);
JSAtom web_to_event_type(JSContext *ctx, JSValueConst value);

/** web_error_describe() - an ErrorEvent's message, filename, lineno and colno; it never throws */
void web_error_describe(JSContext *ctx, JSValueConst error, JSValue fields[WEB_EVENT_FIELDS]);

/** web_fire_error() - dispatch an ErrorEvent with a copy of @fields; true if it was cancelled */
bool web_fire_error(JSContext *ctx, JSValueConst target, JSValueConst fields[WEB_EVENT_FIELDS]);

/** web_global_inherit() - put @prototype into the global's chain, unless it is there already */
void web_global_inherit(JSContext *ctx, JSValueConst prototype);

/**
 * web_dispatch() - call @target's listeners, reporting what they throw
 *
 * If no script is under it, a checkpoint follows each listener.
 *
 * Return: true if the event was cancelled.
 */
bool web_dispatch(JSContext *ctx, JSValueConst target, JSValueConst event);

/** web_fire() - dispatch a plain trusted Event, which is made only if something listens */
void web_fire(JSContext *ctx, JSValueConst target, enum web_event_type type);

bool web_has_listener(JSContext *ctx, JSValueConst target, enum web_event_type type);

/** web_target_listens() - whether it has a listener for @type */
bool web_target_listens(const struct web_target *target, JSAtom type);

JSValue web_handler_get(JSContext *ctx, JSValueConst self, int type);
JSValue web_handler_set(JSContext *ctx, JSValueConst self, JSValueConst value, int type);

/* A member such as WEB_HANDLER("onabort", WEB_ABORT). */
#define WEB_HANDLER(name, type) JS_ATTRIBUTE_MAGIC(name, web_handler_get, web_handler_set, type)

/* The same for the global object. */
#define WEB_GLOBAL_HANDLER(name, exposure, type) \
	JS_GLOBAL(name, exposure, .get = web_handler_get, .set = web_handler_set, .magic = (type))

#endif
