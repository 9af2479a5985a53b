/* Event, and the subclasses that only add attributes. */
#include "web/events/event.h"

#include "web/timing/timing.h"

enum field_kind {
	FIELD_ANY,	/* undefined by default */
	FIELD_NULLABLE, /* null by default */
	FIELD_OBJECT,	/* required */
	FIELD_STRING,
	FIELD_UINT,
	FIELD_USHORT,
	FIELD_BOOL,
	FIELD_SOURCE,
	FIELD_PORTS,
};

struct field {
	const char *name;
	enum field_kind kind;
	enum web_event_field index;
};

/* @fields are in the order in which WebIDL reads a dictionary. */
struct subclass {
	const struct js_class *class;
	struct field fields[WEB_EVENT_FIELDS];
};

enum {
	CUSTOM,
	ERROR,
	REJECTION,
	CLOSE,
	MESSAGE
};

extern struct js_class web_custom_event_class;

static const struct subclass subclasses[] = {
	[CUSTOM] = { &web_custom_event_class, { { "detail", FIELD_NULLABLE, WEB_CUSTOM_DETAIL } } },
	[ERROR] = { &web_error_event_class,
		    { { "colno", FIELD_UINT, WEB_ERROR_COLNO },
		      { "error", FIELD_ANY, WEB_ERROR_ERROR },
		      { "filename", FIELD_STRING, WEB_ERROR_FILENAME },
		      { "lineno", FIELD_UINT, WEB_ERROR_LINENO },
		      { "message", FIELD_STRING, WEB_ERROR_MESSAGE } } },
	[REJECTION] = { &web_rejection_event_class,
			{ { "promise", FIELD_OBJECT, WEB_REJECTION_PROMISE },
			  { "reason", FIELD_ANY, WEB_REJECTION_REASON } } },
	[CLOSE] = { &web_close_event_class,
		    { { "code", FIELD_USHORT, WEB_CLOSE_CODE },
		      { "reason", FIELD_STRING, WEB_CLOSE_REASON },
		      { "wasClean", FIELD_BOOL, WEB_CLOSE_WAS_CLEAN } } },
	[MESSAGE] = { &web_message_event_class,
		      { { "data", FIELD_NULLABLE, WEB_MESSAGE_DATA },
			{ "lastEventId", FIELD_STRING, WEB_MESSAGE_LAST_ID },
			{ "origin", FIELD_STRING, WEB_MESSAGE_ORIGIN },
			{ "ports", FIELD_PORTS, WEB_MESSAGE_PORTS },
			{ "source", FIELD_SOURCE, WEB_MESSAGE_SOURCE } } },
};

JSAtom web_event_type_atom(JSContext *ctx, enum web_event_type type)
{
	static const char *const names[] = {
		[WEB_ABORT] = "abort",
		[WEB_CLOSE] = "close",
		[WEB_CONNECT] = "connect",
		[WEB_ERROR] = "error",
		[WEB_MESSAGE] = "message",
		[WEB_MESSAGEERROR] = "messageerror",
		[WEB_OPEN] = "open",
		[WEB_REJECTIONHANDLED] = "rejectionhandled",
		[WEB_UNHANDLEDREJECTION] = "unhandledrejection",
	};

	return JS_NewAtom(ctx, names[type]);
}

JSAtom web_to_event_type(JSContext *ctx, JSValueConst value)
{
	JS_AUTO JSValue string = JS_ToString(ctx, value);

	return JS_IsException(string) ? JS_ATOM_NULL : JS_ValueToAtom(ctx, string);
}

/* Consumes @type, which is null if making it threw. */
static JSValue event_new(JSContext *ctx, const struct js_class *class, JSValueConst new_target,
			 JSAtom type, struct web_event **event)
{
	JSValue object = type ? js_new(ctx, class, new_target, event) : JS_EXCEPTION;

	if (JS_IsException(object)) {
		JS_FreeAtom(ctx, type);
		return object;
	}
	(*event)->type = type;
	(*event)->time_stamp = web_now(ctx);
	(*event)->target = JS_NULL;
	for (int i = 0; i < WEB_EVENT_FIELDS; i++)
		(*event)->fields[i] = JS_UNDEFINED;
	return object;
}

JSValue web_event_new(JSContext *ctx, const struct js_class *class, enum web_event_type type,
		      unsigned int flags, struct web_event **event)
{
	JSValue object = event_new(ctx, class, JS_UNDEFINED, web_event_type_atom(ctx, type), event);

	if (!JS_IsException(object))
		(*event)->flags = flags | WEB_EVENT_TRUSTED;
	return object;
}

static bool is_port(JSValueConst value)
{
	const struct js_class *class = js_class_of(value);

	return class && !strcmp(class->name, "MessagePort");
}

static int append_port(JSContext *ctx, JSValueConst item, void *ports)
{
	int64_t length;

	if (!is_port(item)) {
		JS_ThrowTypeError(ctx, "'ports' may hold only MessagePorts");
		return -1;
	}
	if (JS_GetLength(ctx, *(JSValue *)ports, &length))
		return -1;
	return min(0, JS_DefinePropertyValueUint32(ctx, *(JSValue *)ports, length,
						   JS_DupValue(ctx, item), JS_PROP_C_W_E));
}

static JSValue to_ports(JSContext *ctx, JSValueConst iterable)
{
	JS_AUTO JSValue ports = JS_NewArray(ctx);

	if (JS_IsException(ports) ||
	    (!JS_IsUndefined(iterable) && js_iterate(ctx, iterable, append_port, &ports)) ||
	    JS_FreezeObject(ctx, ports) < 0)
		return JS_EXCEPTION;
	return js_take(&ports);
}

/* Undefined gives the field's default. */
static JSValue convert_field(JSContext *ctx, const struct field *field, JSValueConst value)
{
	uint32_t number;

	switch (field->kind) {
	case FIELD_OBJECT:
		if (!JS_IsObject(value))
			return JS_ThrowTypeError(ctx, "'%s' must be an object", field->name);
		break;
	case FIELD_STRING:
		return JS_IsUndefined(value) ? JS_NewString(ctx, "") : JS_ToString(ctx, value);
	case FIELD_UINT:
		return JS_ToUint32(ctx, &number, value) ? JS_EXCEPTION : JS_NewUint32(ctx, number);
	case FIELD_USHORT:
		return JS_ToUint32(ctx, &number, value) ? JS_EXCEPTION :
							  JS_NewInt32(ctx, (uint16_t)number);
	case FIELD_BOOL:
		return JS_NewBool(ctx, JS_ToBool(ctx, value));
	case FIELD_PORTS:
		return to_ports(ctx, value);
	case FIELD_SOURCE:
		if (!js_is_nullish(value) && !is_port(value))
			return JS_ThrowTypeError(ctx, "'source' must be a MessagePort or null");
		return js_is_nullish(value) ? JS_NULL : JS_DupValue(ctx, value);
	case FIELD_NULLABLE:
		return JS_IsUndefined(value) ? JS_NULL : JS_DupValue(ctx, value);
	case FIELD_ANY:
		break;
	}
	return JS_DupValue(ctx, value);
}

static int set_field(JSContext *ctx, struct web_event *event, const struct field *field,
		     JSValueConst value)
{
	JSValue converted = JS_IsException(value) ? JS_EXCEPTION : convert_field(ctx, field, value);

	if (JS_IsException(converted))
		return -1;
	js_assign(ctx, &event->fields[field->index], converted);
	return 0;
}

static JSValue construct(JSContext *ctx, const struct subclass *subclass, JSValueConst new_target,
			 int argc, JSValueConst *argv)
{
	static const char *const flags[] = { "bubbles", "cancelable", "composed" };
	JSValueConst init = js_arg(argc, argv, 1);
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct web_event *event;

	if (js_need_args(ctx, argc, 1, subclass->class->name))
		return JS_EXCEPTION;
	object = event_new(ctx, subclass->class, new_target, web_to_event_type(ctx, argv[0]),
			   &event);
	if (JS_IsException(object))
		return JS_EXCEPTION;
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		int set = js_member_bool(ctx, init, flags[i]);

		if (set < 0)
			return JS_EXCEPTION;
		event->flags |= set << i;
	}
	for (int i = 0; i < WEB_EVENT_FIELDS && subclass->fields[i].name; i++) {
		JS_AUTO JSValue value = js_member(ctx, init, subclass->fields[i].name);

		if (set_field(ctx, event, &subclass->fields[i], value))
			return JS_EXCEPTION;
	}
	return js_take(&object);
}

static JSValue event_construct(JSContext *ctx, JSValueConst new_target, int argc,
			       JSValueConst *argv)
{
	static const struct subclass plain = { .class = &web_event_class };

	return construct(ctx, &plain, new_target, argc, argv);
}

enum {
	TYPE,
	TARGET,
	CURRENT_TARGET,
	PHASE,
	RETURN_VALUE,
	TIME_STAMP
};

static JSValue event_get(JSContext *ctx, JSValueConst self, int what)
{
	struct web_event *event = js_this(ctx, self, &web_event_class);

	if (!event)
		return JS_EXCEPTION;
	switch (what) {
	case TYPE:
		return JS_AtomToString(ctx, event->type);
	case TARGET:
		return JS_DupValue(ctx, event->target);
	case CURRENT_TARGET:
		return event->flags & WEB_EVENT_DISPATCHING ? JS_DupValue(ctx, event->target) :
							      JS_NULL;
	case PHASE:
		return JS_NewInt32(ctx, event->flags & WEB_EVENT_DISPATCHING ? 2 : 0);
	case RETURN_VALUE:
		return JS_NewBool(ctx, !(event->flags & WEB_EVENT_CANCELED));
	default:
		return JS_NewFloat64(ctx, event->time_stamp);
	}
}

static JSValue event_get_flag(JSContext *ctx, JSValueConst self, int flag)
{
	struct web_event *event = js_this(ctx, self, &web_event_class);

	return event ? JS_NewBool(ctx, event->flags & flag) : JS_EXCEPTION;
}

static JSValue event_raise(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int flags)
{
	struct web_event *event = js_this(ctx, self, &web_event_class);

	if (!event)
		return JS_EXCEPTION;
	if (flags == WEB_EVENT_CANCELED)
		web_event_cancel(event);
	else
		event->flags |= flags;
	return JS_UNDEFINED;
}

static JSValue event_set_cancel_bubble(JSContext *ctx, JSValueConst self, JSValueConst value,
				       int flag)
{
	return event_raise(ctx, self, 0, NULL, JS_ToBool(ctx, value) ? flag : 0);
}

static JSValue event_set_return_value(JSContext *ctx, JSValueConst self, JSValueConst value,
				      int what)
{
	return event_raise(ctx, self, 0, NULL, JS_ToBool(ctx, value) ? 0 : WEB_EVENT_CANCELED);
}

static JSValue event_composed_path(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue target = event_get(ctx, self, CURRENT_TARGET);

	return JS_IsException(target) ? target : JS_NewArrayFrom(ctx, !JS_IsNull(target), &target);
}

/* The legacy initEvent(), and with @which its namesakes, whose further arguments are the fields. */
static JSValue event_init(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			  int which)
{
	const struct subclass *subclass = which < 0 ? NULL : &subclasses[which];
	struct web_event *event = js_this(ctx, self, subclass ? subclass->class : &web_event_class);
	JSAtom type;

	if (!event || js_need_args(ctx, argc, 1, "initEvent"))
		return JS_EXCEPTION;
	if (event->flags & WEB_EVENT_DISPATCHING)
		return JS_UNDEFINED;
	type = web_to_event_type(ctx, argv[0]);
	if (!type)
		return JS_EXCEPTION;
	JS_FreeAtom(ctx, event->type);
	event->type = type;
	event->flags &= WEB_EVENT_COMPOSED;
	event->flags |= JS_ToBool(ctx, js_arg(argc, argv, 1)) ? WEB_EVENT_BUBBLES : 0;
	event->flags |= JS_ToBool(ctx, js_arg(argc, argv, 2)) ? WEB_EVENT_CANCELABLE : 0;
	js_assign(ctx, &event->target, JS_NULL);
	for (int i = 0; subclass && i < WEB_EVENT_FIELDS && subclass->fields[i].name; i++) {
		const struct field *field = &subclass->fields[i];

		if (set_field(ctx, event, field, js_arg(argc, argv, 3 + (int)field->index)))
			return JS_EXCEPTION;
	}
	return JS_UNDEFINED;
}

static void event_finalize(JSRuntime *rt, void *data)
{
	struct web_event *event = data;

	JS_FreeAtomRT(rt, event->type);
	JS_FreeValueRT(rt, event->target);
	for (int i = 0; i < WEB_EVENT_FIELDS; i++)
		JS_FreeValueRT(rt, event->fields[i]);
}

static void event_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	struct web_event *event = data;

	JS_MarkValue(rt, event->target, mark);
	for (int i = 0; i < WEB_EVENT_FIELDS; i++)
		JS_MarkValue(rt, event->fields[i], mark);
}

#define PHASES                                                               \
	JS_PROP_INT32_DEF("NONE", 0, JS_PROP_ENUMERABLE),                    \
		JS_PROP_INT32_DEF("CAPTURING_PHASE", 1, JS_PROP_ENUMERABLE), \
		JS_PROP_INT32_DEF("AT_TARGET", 2, JS_PROP_ENUMERABLE),       \
		JS_PROP_INT32_DEF("BUBBLING_PHASE", 3, JS_PROP_ENUMERABLE)

static const JSCFunctionListEntry event_statics[] = { PHASES };

static const JSCFunctionListEntry event_members[] = {
	JS_ATTRIBUTE_MAGIC("type", event_get, NULL, TYPE),
	JS_ATTRIBUTE_MAGIC("target", event_get, NULL, TARGET),
	JS_ATTRIBUTE_MAGIC("srcElement", event_get, NULL, TARGET),
	JS_ATTRIBUTE_MAGIC("currentTarget", event_get, NULL, CURRENT_TARGET),
	JS_ATTRIBUTE_MAGIC("eventPhase", event_get, NULL, PHASE),
	JS_ATTRIBUTE_MAGIC("cancelBubble", event_get_flag, event_set_cancel_bubble,
			   WEB_EVENT_STOPPED),
	JS_ATTRIBUTE_MAGIC("bubbles", event_get_flag, NULL, WEB_EVENT_BUBBLES),
	JS_ATTRIBUTE_MAGIC("cancelable", event_get_flag, NULL, WEB_EVENT_CANCELABLE),
	JS_ATTRIBUTE_MAGIC("returnValue", event_get, event_set_return_value, RETURN_VALUE),
	JS_ATTRIBUTE_MAGIC("defaultPrevented", event_get_flag, NULL, WEB_EVENT_CANCELED),
	JS_ATTRIBUTE_MAGIC("composed", event_get_flag, NULL, WEB_EVENT_COMPOSED),
	JS_ATTRIBUTE_MAGIC("isTrusted", event_get_flag, NULL, WEB_EVENT_TRUSTED),
	JS_ATTRIBUTE_MAGIC("timeStamp", event_get, NULL, TIME_STAMP),
	JS_METHOD("composedPath", 0, event_composed_path),
	JS_METHOD_MAGIC("stopPropagation", 0, event_raise, WEB_EVENT_STOPPED),
	JS_METHOD_MAGIC("stopImmediatePropagation", 0, event_raise,
			WEB_EVENT_STOPPED | WEB_EVENT_STOPPED_AT_ONCE),
	JS_METHOD_MAGIC("preventDefault", 0, event_raise, WEB_EVENT_CANCELED),
	JS_METHOD_MAGIC("initEvent", 1, event_init, -1),
	PHASES,
};

JS_CLASS(web_event_class) = {
	.name = "Event",
	.size = sizeof(struct web_event),
	.construct = event_construct,
	.length = 1,
	JS_MEMBERS(event_members),
	JS_STATICS(event_statics),
	.finalize = event_finalize,
	.mark = event_mark,
};
JS_GLOBAL("Event", JS_IN_MOST | JS_IN_WORKLET, .class = &web_event_class);

/* A field that weft left undefined gets its default when it is first read. */
static JSValue field_get(JSContext *ctx, JSValueConst self, int magic)
{
	const struct subclass *subclass = &subclasses[magic / WEB_EVENT_FIELDS];
	enum web_event_field index = magic % WEB_EVENT_FIELDS;
	struct web_event *event = js_this(ctx, self, subclass->class);
	const struct field *field = subclass->fields;

	if (!event)
		return JS_EXCEPTION;
	while (field->index != index)
		field++;
	if (JS_IsUndefined(event->fields[index]) && field->kind != FIELD_NULLABLE &&
	    set_field(ctx, event, field, JS_UNDEFINED))
		return JS_EXCEPTION;
	return JS_DupValue(ctx, event->fields[index]);
}

#define FIELD(name, which, index) \
	JS_ATTRIBUTE_MAGIC(name, field_get, NULL, (which)*WEB_EVENT_FIELDS + (index))

#define SUBCLASS(variable, name_, which, length_, members_)                                    \
	static JSValue variable##_construct(JSContext *ctx, JSValueConst new_target, int argc, \
					    JSValueConst *argv)                                \
	{                                                                                      \
		return construct(ctx, &subclasses[which], new_target, argc, argv);             \
	}                                                                                      \
	JS_CLASS(variable) = { .name = (name_),                                                \
			       .parent = &web_event_class,                                     \
			       .size = sizeof(struct web_event),                               \
			       .construct = variable##_construct,                              \
			       .length = (length_),                                            \
			       JS_MEMBERS(members_) };                                         \
	JS_GLOBAL(name_, JS_IN_MOST | JS_IN_WORKLET, .class = &(variable))

static const JSCFunctionListEntry custom_members[] = {
	FIELD("detail", CUSTOM, WEB_CUSTOM_DETAIL),
	JS_METHOD_MAGIC("initCustomEvent", 1, event_init, CUSTOM),
};
SUBCLASS(web_custom_event_class, "CustomEvent", CUSTOM, 1, custom_members);

static const JSCFunctionListEntry error_members[] = {
	FIELD("message", ERROR, WEB_ERROR_MESSAGE), FIELD("filename", ERROR, WEB_ERROR_FILENAME),
	FIELD("lineno", ERROR, WEB_ERROR_LINENO),   FIELD("colno", ERROR, WEB_ERROR_COLNO),
	FIELD("error", ERROR, WEB_ERROR_ERROR),
};
SUBCLASS(web_error_event_class, "ErrorEvent", ERROR, 1, error_members);

static const JSCFunctionListEntry rejection_members[] = {
	FIELD("promise", REJECTION, WEB_REJECTION_PROMISE),
	FIELD("reason", REJECTION, WEB_REJECTION_REASON),
};
SUBCLASS(web_rejection_event_class, "PromiseRejectionEvent", REJECTION, 2, rejection_members);

static const JSCFunctionListEntry close_members[] = {
	FIELD("wasClean", CLOSE, WEB_CLOSE_WAS_CLEAN),
	FIELD("code", CLOSE, WEB_CLOSE_CODE),
	FIELD("reason", CLOSE, WEB_CLOSE_REASON),
};

SUBCLASS(web_close_event_class, "CloseEvent", CLOSE, 1, close_members);

static const JSCFunctionListEntry message_members[] = {
	FIELD("data", MESSAGE, WEB_MESSAGE_DATA),
	FIELD("origin", MESSAGE, WEB_MESSAGE_ORIGIN),
	FIELD("lastEventId", MESSAGE, WEB_MESSAGE_LAST_ID),
	FIELD("source", MESSAGE, WEB_MESSAGE_SOURCE),
	FIELD("ports", MESSAGE, WEB_MESSAGE_PORTS),
	JS_METHOD_MAGIC("initMessageEvent", 1, event_init, MESSAGE),
};
SUBCLASS(web_message_event_class, "MessageEvent", MESSAGE, 1, message_members);
