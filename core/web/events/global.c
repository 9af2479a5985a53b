/* What a global object has of its own: `self`, `navigator`, and the reporting of errors. */
#include <stdlib.h>

#include "web/console/console.h"
#include "web/events/event.h"

/* True while the `error` event is being fired: an error in its listener does not fire another. */
JS_SLOT(reporting);

/* An error's property as a string, or undefined if it is none or reading it throws. */
static JSValue string_property(JSContext *ctx, JSValueConst error, const char *name)
{
	JS_AUTO JSValue value =
		JS_IsObject(error) ? JS_GetPropertyStr(ctx, error, name) : JS_UNDEFINED;

	if (JS_IsException(value))
		JS_FreeValue(ctx, JS_GetException(ctx));
	return JS_IsString(value) ? js_take(&value) : JS_UNDEFINED;
}

/* Takes ":NUMBER" off the end of @place. Return: the number, or 0. */
static uint32_t take_number(struct weft_str *place)
{
	const char *colon = memrchr(place->data, ':', place->len);
	unsigned long number;
	char *end;

	if (!colon)
		return 0;
	number = strtoul(colon + 1, &end, 10);
	if (end != place->data + place->len)
		return 0;
	place->len = colon - place->data;
	return number;
}

/* Frames read "at NAME (PATH:LINE:COLUMN)" or "at PATH:LINE:COLUMN". Users' are absolute, or URLs. */
static void locate(JSContext *ctx, JSValueConst error, JSValue *fields)
{
	WEFT_AUTO_BUF struct weft_buf frames = { .ledger = js_ledger(ctx) };
	const char *text;

	js_format_frames(ctx, error, &frames);
	text = weft_buf_cstr(&frames);
	for (const char *at = text; at && (at = strpbrk(at, "/f")); at++) {
		struct weft_str place = { at, strcspn(at, "\n") };
		uint32_t column, line;

		if (at == text || !strchr("( ", at[-1]) ||
		    (*at != '/' && strncmp(at, "file:", strlen("file:")) != 0))
			continue;
		place.len -= place.data[place.len - 1] == ')';
		column = take_number(&place);
		line = take_number(&place);
		if (!line)
			continue;
		js_assign(ctx, &fields[WEB_ERROR_FILENAME], js_from_utf8(ctx, place));
		fields[WEB_ERROR_LINENO] = JS_NewUint32(ctx, line);
		fields[WEB_ERROR_COLNO] = JS_NewUint32(ctx, column);
		return;
	}
}

void web_error_describe(JSContext *ctx, JSValueConst error, JSValue fields[WEB_EVENT_FIELDS])
{
	JS_AUTO JSValue name = string_property(ctx, error, "name");
	JS_AUTO JSValue message = string_property(ctx, error, "message");
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };

	weft_buf_puts(&text, "Uncaught ");
	if (JS_IsString(name) && JS_IsString(message)) {
		web_inspect(ctx, name, &text);
		weft_buf_puts(&text, ": ");
		web_inspect(ctx, message, &text);
	} else {
		web_inspect(ctx, error, &text);
	}
	fields[WEB_ERROR_MESSAGE] = js_from_buf(ctx, &text);
	fields[WEB_ERROR_FILENAME] = JS_NewString(ctx, "");
	fields[WEB_ERROR_LINENO] = fields[WEB_ERROR_COLNO] = JS_NewInt32(ctx, 0);
	locate(ctx, error, fields);
	for (int i = 0; i < WEB_ERROR_ERROR; i++)
		if (JS_IsException(fields[i]))
			fields[i] = JS_UNDEFINED;
	JS_FreeValue(ctx, JS_GetException(ctx));
}

/* If even the event cannot be made, it counts as not cancelled, so the first error is printed. */
static bool fire(JSContext *ctx, JSValueConst target, const struct js_class *class,
		 enum web_event_type type, int count, JSValueConst *fields)
{
	unsigned int flags = type == WEB_REJECTIONHANDLED ? 0 : WEB_EVENT_CANCELABLE;
	struct web_event *event;
	JS_AUTO JSValue object = web_event_new(ctx, class, type, flags, &event);

	if (JS_IsException(object)) {
		JS_FreeValue(ctx, JS_GetException(ctx));
		return false;
	}
	for (int i = 0; i < count; i++)
		event->fields[i] = JS_DupValue(ctx, fields[i]);
	return web_dispatch(ctx, target, object);
}

bool web_fire_error(JSContext *ctx, JSValueConst target, JSValueConst fields[WEB_EVENT_FIELDS])
{
	bool cancelled, at_global = JS_IsUndefined(target);
	JSValue *busy = js_slot(ctx, &reporting);

	if (!web_has_listener(ctx, target, WEB_ERROR) || (at_global && JS_IsBool(*busy)))
		return false;
	if (at_global)
		*busy = JS_TRUE;
	cancelled = fire(ctx, target, &web_error_event_class, WEB_ERROR, WEB_EVENT_FIELDS, fields);
	if (at_global)
		*busy = JS_UNDEFINED;
	return cancelled;
}

static bool fire_error(JSContext *ctx, JSValueConst error)
{
	JSValue fields[WEB_EVENT_FIELDS] = { [WEB_ERROR_ERROR] = error };
	bool cancelled;

	if (!web_has_listener(ctx, JS_UNDEFINED, WEB_ERROR))
		return false;
	web_error_describe(ctx, error, fields);
	cancelled = web_fire_error(ctx, JS_UNDEFINED, fields);
	for (int i = 0; i < WEB_ERROR_ERROR; i++)
		JS_FreeValue(ctx, fields[i]);
	return cancelled;
}

static bool fire_rejection(JSContext *ctx, JSValueConst promise, bool handled)
{
	enum web_event_type type = handled ? WEB_REJECTIONHANDLED : WEB_UNHANDLEDREJECTION;
	JS_AUTO JSValue reason = JS_PromiseResult(ctx, promise);

	return web_has_listener(ctx, JS_UNDEFINED, type) &&
	       fire(ctx, JS_UNDEFINED, &web_rejection_event_class, type, 2,
		    (JSValueConst[]){ promise, reason });
}

/* As with the globals, a program gets this by linking the file. */
static __attribute__((constructor)) void hand_over_platform(void)
{
	static const struct js_platform platform = {
		.fire_error = fire_error,
		.fire_rejection = fire_rejection,
		.inspect = web_inspect,
	};

	js_set_platform(&platform);
}

static JSValue report_error(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (js_need_args(ctx, argc, 1, "reportError"))
		return JS_EXCEPTION;
	js_report(ctx, argv[0]);
	return JS_UNDEFINED;
}

static JSValue is_isolated(JSContext *ctx)
{
	return JS_NewBool(ctx, js_realm(ctx)->heap->cluster.isolated);
}

/* What fetch() sends, and without a version, as WinterTC advises. */
static JSValue user_agent(JSContext *ctx, JSValueConst self)
{
	return JS_NewString(ctx, "weft");
}

/* Only a program can start workers. */
static JSValue hardware_concurrency(JSContext *ctx, JSValueConst self)
{
	return JS_NewUint32(ctx, js_realm(ctx)->exposure & JS_IN_PROGRAM ? weft_cpu_count() : 1);
}

/* Intl's default locale. */
static JSValue language(JSContext *ctx, JSValueConst self)
{
	return JS_NewString(ctx, "en-US");
}

static JSValue languages(JSContext *ctx, JSValueConst self)
{
	JSValue only = language(ctx, self);

	return JS_IsException(only) ? only : JS_NewArrayFrom(ctx, 1, &only);
}

static const JSCFunctionListEntry navigator_members[] = {
	JS_ATTRIBUTE("language", language, NULL),
	JS_ATTRIBUTE("languages", languages, NULL),
	JS_ATTRIBUTE("hardwareConcurrency", hardware_concurrency, NULL),
	JS_ATTRIBUTE("userAgent", user_agent, NULL),
};

JS_CLASS(web_navigator_class) = { .name = "Navigator", JS_MEMBERS(navigator_members) };

static JSValue make_navigator(JSContext *ctx)
{
	void *data;

	return js_new(ctx, &web_navigator_class, JS_UNDEFINED, &data);
}

JS_GLOBAL("self", JS_IN_MOST, .make = JS_GetGlobalObject);
JS_GLOBAL("navigator", JS_IN_MOST, .make = make_navigator);
JS_GLOBAL("Navigator", JS_IN_MOST, .class = &web_navigator_class);
JS_GLOBAL("crossOriginIsolated", JS_IN_MOST, .make = is_isolated);
JS_GLOBAL("reportError", JS_IN_MOST, .function = report_error, .length = 1);
WEB_GLOBAL_HANDLER("onerror", JS_IN_MOST, WEB_ERROR);
WEB_GLOBAL_HANDLER("onunhandledrejection", JS_IN_MOST, WEB_UNHANDLEDREJECTION);
WEB_GLOBAL_HANDLER("onrejectionhandled", JS_IN_MOST, WEB_REJECTIONHANDLED);
