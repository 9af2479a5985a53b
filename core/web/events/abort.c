/*
 * AbortSignal and AbortController.
 *
 * A source keeps a dependent signal alive only while something listens to that, so a long-lived
 * signal can be given to AbortSignal.any() for ever without growing.
 */
#include "web/events/abort.h"

#include "js/module.h"
#include "js/op.h"
#include "web/events/event.h"
#include "web/timing/timing.h"

/**
 * struct web_signal
 * @object:  itself, uncounted
 * @watched: it has an algorithm or a listener. Each of its links then holds a count of @object.
 * @watched_dependents: how many of its dependents are
 */
struct web_signal {
	struct web_target target;
	JSValue object, reason;
	struct weft_list algorithms, sources, dependents, in_abort;
	struct timeout *timeout;
	unsigned int watched_dependents;
	bool aborted, dependent, watched;
};

struct link {
	struct weft_list in_source, in_dependent;
	struct web_signal *source, *dependent;
};

struct timeout {
	struct js_op op;
	JSValue signal;
};

/* An algorithm of built-in JavaScript, which its signal owns. */
struct scripted {
	struct web_abort_algorithm algorithm;
	JSValue steps;
};

static struct web_signal *signal_of(JSValueConst value)
{
	return js_unwrap(value, &web_signal_class);
}

static JSRuntime *current_runtime(void)
{
	return js_agent_self()->current_heap->rt;
}

static void hold_timeout(struct web_signal *signal)
{
	if (signal->timeout)
		weft_op_hold(&signal->timeout->op.base,
			     signal->watched || signal->watched_dependents);
}

/* This may free the dependent signal. */
static void link_count(struct link *link, bool counted)
{
	link->source->watched_dependents += counted ? 1 : -1;
	hold_timeout(link->source);
	if (counted)
		JS_DupValueRT(current_runtime(), link->dependent->object);
	else
		JS_FreeValueRT(current_runtime(), link->dependent->object);
}

static void link_free(JSRuntime *rt, struct link *link)
{
	weft_list_del(&link->in_source);
	weft_list_del(&link->in_dependent);
	if (link->dependent->watched)
		link_count(link, false);
	js_free_rt(rt, link);
}

static void leave_sources(JSRuntime *rt, struct web_signal *signal)
{
	while (!weft_list_empty(&signal->sources))
		link_free(rt, weft_list_first(&signal->sources, struct link, in_dependent));
}

static void signal_changed(struct web_target *target)
{
	struct web_signal *signal = container_of(target, struct web_signal, target);
	bool watched = target->listeners || !weft_list_empty(&signal->algorithms);
	JS_AUTO JSValue keep = JS_UNDEFINED;
	struct link *link;

	if (watched == signal->watched)
		return;
	signal->watched = watched;
	hold_timeout(signal);
	if (!weft_list_empty(&signal->sources))
		keep = JS_DupValueRT(current_runtime(), signal->object);
	weft_list_for_each(link, &signal->sources, in_dependent)
		link_count(link, watched);
}

static JSValue signal_new(JSContext *ctx, struct web_signal **data)
{
	JSValue object = js_new(ctx, &web_signal_class, JS_UNDEFINED, data);
	struct web_signal *signal = *data;

	if (JS_IsException(object))
		return object;
	signal->target.changed = signal_changed;
	signal->object = object;
	signal->reason = JS_UNDEFINED;
	weft_list_init(&signal->algorithms);
	weft_list_init(&signal->sources);
	weft_list_init(&signal->dependents);
	return object;
}

JSValue web_signal_new(JSContext *ctx)
{
	struct web_signal *signal = NULL;

	return signal_new(ctx, &signal);
}

bool web_signal_aborted(JSValueConst signal)
{
	return signal_of(signal)->aborted;
}

JSValueConst web_signal_reason(JSValueConst signal)
{
	return signal_of(signal)->reason;
}

void web_signal_add(JSValueConst object, struct web_abort_algorithm *algorithm, web_abort_fn *run)
{
	struct web_signal *signal = signal_of(object);

	algorithm->signal = signal;
	algorithm->run = run;
	weft_list_add_tail(&algorithm->link, &signal->algorithms);
	signal_changed(&signal->target);
}

void web_signal_remove(struct web_abort_algorithm *algorithm)
{
	struct web_signal *signal = algorithm->signal;

	if (!signal)
		return;
	algorithm->signal = NULL;
	weft_list_del(&algorithm->link);
	signal_changed(&signal->target);
}

/* @dependent is new, so if it has @source already, that is the source's last link. */
static int depend_on(JSContext *ctx, struct web_signal *dependent, struct web_signal *source)
{
	struct link *link;

	if (!weft_list_empty(&source->dependents) &&
	    container_of(source->dependents.prev, struct link, in_source)->dependent == dependent)
		return 0;
	link = js_malloc(ctx, sizeof(*link));
	if (!link)
		return -1;
	link->source = source;
	link->dependent = dependent;
	weft_list_add_tail(&link->in_source, &source->dependents);
	weft_list_add_tail(&link->in_dependent, &dependent->sources);
	return 0;
}

JSValue web_signal_dependent(JSContext *ctx, int count, JSValueConst *sources)
{
	struct web_signal *signal = NULL;
	JS_AUTO JSValue object = signal_new(ctx, &signal);

	if (JS_IsException(object))
		return JS_EXCEPTION;
	signal->dependent = true;
	for (int i = 0; i < count; i++) {
		if (web_signal_aborted(sources[i])) {
			signal->aborted = true;
			signal->reason = JS_DupValue(ctx, web_signal_reason(sources[i]));
			return js_take(&object);
		}
	}
	for (int i = 0; i < count; i++) {
		struct web_signal *source = signal_of(sources[i]);
		struct link *link;

		if (!source->dependent && depend_on(ctx, signal, source))
			return JS_EXCEPTION;
		weft_list_for_each(link, &source->sources, in_dependent)
			if (depend_on(ctx, signal, link->source))
				return JS_EXCEPTION;
	}
	return js_take(&object);
}

static void run_abort_steps(JSContext *ctx, struct web_signal *signal)
{
	while (!weft_list_empty(&signal->algorithms)) {
		struct web_abort_algorithm *algorithm =
			weft_list_first(&signal->algorithms, struct web_abort_algorithm, link);

		web_signal_remove(algorithm);
		algorithm->run(ctx, algorithm, signal->reason);
	}
	web_fire(ctx, signal->object, WEB_ABORT);
}

static JSValue dom_exception(JSContext *ctx, const char *name, const char *message)
{
	JS_ThrowDOMException(ctx, name, "%s", message);
	return JS_GetException(ctx);
}

void web_signal_abort(JSContext *ctx, JSValueConst object, JSValueConst reason)
{
	JS_AUTO JSValue keep = JS_DupValue(ctx, object);
	struct web_signal *signal = signal_of(object);
	JSRuntime *rt = JS_GetRuntime(ctx);
	struct weft_list aborted;

	if (signal->aborted)
		return;
	signal->reason = JS_IsUndefined(reason) ?
				 dom_exception(ctx, "AbortError", "The operation was aborted") :
				 JS_DupValue(ctx, reason);
	signal->aborted = true;
	leave_sources(rt, signal);

	/* Every dependent is aborted before any listener runs. */
	weft_list_init(&aborted);
	while (!weft_list_empty(&signal->dependents)) {
		struct web_signal *dependent =
			weft_list_first(&signal->dependents, struct link, in_source)->dependent;

		JS_DupValue(ctx, dependent->object);
		dependent->aborted = true;
		dependent->reason = JS_DupValue(ctx, signal->reason);
		leave_sources(rt, dependent);
		weft_list_add_tail(&dependent->in_abort, &aborted);
	}
	run_abort_steps(ctx, signal);
	while (!weft_list_empty(&aborted)) {
		struct web_signal *dependent =
			weft_list_first(&aborted, struct web_signal, in_abort);

		weft_list_del(&dependent->in_abort);
		run_abort_steps(ctx, dependent);
		JS_FreeValue(ctx, dependent->object);
	}
}

static void scripted_free(JSRuntime *rt, struct scripted *scripted)
{
	JS_FreeValueRT(rt, scripted->steps);
	js_free_rt(rt, scripted);
}

static void scripted_run(JSContext *ctx, struct web_abort_algorithm *algorithm, JSValueConst reason)
{
	struct scripted *scripted = container_of(algorithm, struct scripted, algorithm);
	JSValue result = JS_Call(ctx, scripted->steps, JS_UNDEFINED, 1, &reason);

	scripted_free(JS_GetRuntime(ctx), scripted);
	if (JS_IsException(result))
		js_report_exception(ctx);
	JS_FreeValue(ctx, result);
}

static struct scripted *as_scripted(struct web_abort_algorithm *algorithm)
{
	return algorithm->run == scripted_run ?
		       container_of(algorithm, struct scripted, algorithm) :
		       NULL;
}

static void signal_finalize(JSRuntime *rt, void *data)
{
	struct web_signal *signal = data;

	leave_sources(rt, signal);
	while (!weft_list_empty(&signal->dependents))
		link_free(rt, weft_list_first(&signal->dependents, struct link, in_source));
	while (!weft_list_empty(&signal->algorithms)) {
		struct web_abort_algorithm *algorithm =
			weft_list_first(&signal->algorithms, struct web_abort_algorithm, link);

		web_signal_remove(algorithm);
		if (as_scripted(algorithm))
			scripted_free(rt, as_scripted(algorithm));
	}
	JS_FreeValueRT(rt, signal->reason);
}

static void signal_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	struct web_signal *signal = data;
	struct web_abort_algorithm *algorithm;
	struct link *link;

	JS_MarkValue(rt, signal->reason, mark);
	weft_list_for_each(link, &signal->dependents, in_source)
		if (link->dependent->watched)
			JS_MarkValue(rt, link->dependent->object, mark);
	weft_list_for_each(algorithm, &signal->algorithms, link)
		if (as_scripted(algorithm))
			JS_MarkValue(rt, as_scripted(algorithm)->steps, mark);
}

static JSValue signal_get_aborted(JSContext *ctx, JSValueConst self)
{
	struct web_signal *signal = js_this(ctx, self, &web_signal_class);

	return signal ? JS_NewBool(ctx, signal->aborted) : JS_EXCEPTION;
}

static JSValue signal_get_reason(JSContext *ctx, JSValueConst self)
{
	struct web_signal *signal = js_this(ctx, self, &web_signal_class);

	return signal ? JS_DupValue(ctx, signal->reason) : JS_EXCEPTION;
}

static JSValue signal_throw_if_aborted(JSContext *ctx, JSValueConst self, int argc,
				       JSValueConst *argv)
{
	struct web_signal *signal = js_this(ctx, self, &web_signal_class);

	if (!signal)
		return JS_EXCEPTION;
	return signal->aborted ? JS_Throw(ctx, JS_DupValue(ctx, signal->reason)) : JS_UNDEFINED;
}

static JSValue signal_static_abort(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue signal = web_signal_new(ctx);

	if (!JS_IsException(signal))
		web_signal_abort(ctx, signal, js_arg(argc, argv, 0));
	return signal;
}

static void timeout_run(struct js_op *op)
{
	JS_AUTO JSValue reason =
		dom_exception(op->ctx, "TimeoutError", "The operation was aborted due to timeout");

	signal_of(((struct timeout *)op)->signal)->timeout = NULL;
	web_signal_abort(op->ctx, ((struct timeout *)op)->signal, reason);
	js_op_end(op);
}

static void timeout_drop(struct js_op *op)
{
	struct timeout *timeout = (struct timeout *)op;

	signal_of(timeout->signal)->timeout = NULL;
	JS_FreeValue(op->ctx, timeout->signal);
}

static JSValue signal_static_timeout(JSContext *ctx, JSValueConst self, int argc,
				     JSValueConst *argv)
{
	static const struct js_op_type type = {
		.size = sizeof(struct timeout),
		.source = WEFT_SOURCE_TIMER,
		.run = timeout_run,
		.drop = timeout_drop,
	};
	struct web_signal *signal = NULL;
	JS_AUTO JSValue object = JS_UNDEFINED;
	double ms;

	if (JS_ToFloat64(ctx, &ms, argv[0]))
		return JS_EXCEPTION;
	if (!(ms > -1 && ms < 0x1p53))
		return JS_ThrowTypeError(ctx, "AbortSignal.timeout: the delay is out of range");
	object = signal_new(ctx, &signal);
	if (JS_IsException(object) || js_realm_ended(ctx))
		return js_take(&object);
	signal->timeout = js_op_new(ctx, &type);
	if (!signal->timeout)
		return JS_EXCEPTION;
	signal->timeout->signal = JS_DupValue(ctx, object);
	weft_op_wake_at(&signal->timeout->op.base, web_deadline(trunc(ms)));
	hold_timeout(signal);
	return js_take(&object);
}

static int collect_signal(JSContext *ctx, JSValueConst item, void *signals)
{
	struct weft_buf *buf = signals;

	if (!web_is_signal(item)) {
		JS_ThrowTypeError(ctx, "AbortSignal.any: an item is not an AbortSignal");
		return -1;
	}
	weft_buf_add(buf, &item, sizeof(item));
	if (buf->failed) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	JS_DupValue(ctx, item);
	return 0;
}

static JSValue signal_static_any(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf buf = { .ledger = js_ledger(ctx) };
	int err = js_iterate(ctx, argv[0], collect_signal, &buf);
	int count = (int)(buf.len / sizeof(JSValue));
	JSValue *sources = (JSValue *)buf.data;
	JSValue signal = err ? JS_EXCEPTION : web_signal_dependent(ctx, count, sources);

	for (int i = 0; i < count; i++)
		JS_FreeValue(ctx, sources[i]);
	return signal;
}

static const JSCFunctionListEntry signal_members[] = {
	JS_ATTRIBUTE("aborted", signal_get_aborted, NULL),
	JS_ATTRIBUTE("reason", signal_get_reason, NULL),
	JS_METHOD("throwIfAborted", 0, signal_throw_if_aborted),
	WEB_HANDLER("onabort", WEB_ABORT),
};

static const JSCFunctionListEntry signal_statics[] = {
	JS_METHOD("abort", 0, signal_static_abort),
	JS_METHOD("timeout", 1, signal_static_timeout),
	JS_METHOD("any", 1, signal_static_any),
};

JS_CLASS(web_signal_class) = {
	.name = "AbortSignal",
	.parent = &web_target_class,
	.size = sizeof(struct web_signal),
	JS_MEMBERS(signal_members),
	JS_STATICS(signal_statics),
	.finalize = signal_finalize,
	.mark = signal_mark,
};
JS_GLOBAL("AbortSignal", JS_IN_MOST | JS_IN_WORKLET, .class = &web_signal_class);

/* A controller's data is its signal. */
extern struct js_class web_controller_class;

static JSValue controller_construct(JSContext *ctx, JSValueConst new_target, int argc,
				    JSValueConst *argv)
{
	JS_AUTO JSValue signal = web_signal_new(ctx);
	JSValue *data, object;

	if (JS_IsException(signal))
		return JS_EXCEPTION;
	object = js_new(ctx, &web_controller_class, new_target, &data);
	if (!JS_IsException(object))
		*data = js_take(&signal);
	return object;
}

static JSValue controller_get_signal(JSContext *ctx, JSValueConst self)
{
	JSValue *signal = js_this(ctx, self, &web_controller_class);

	return signal ? JS_DupValue(ctx, *signal) : JS_EXCEPTION;
}

static JSValue controller_abort(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue *signal = js_this(ctx, self, &web_controller_class);

	if (!signal)
		return JS_EXCEPTION;
	web_signal_abort(ctx, *signal, js_arg(argc, argv, 0));
	return JS_UNDEFINED;
}

static void controller_finalize(JSRuntime *rt, void *signal)
{
	JS_FreeValueRT(rt, *(JSValue *)signal);
}

static void controller_mark(JSRuntime *rt, void *signal, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, *(JSValue *)signal, mark);
}

static const JSCFunctionListEntry controller_members[] = {
	JS_ATTRIBUTE("signal", controller_get_signal, NULL),
	JS_METHOD("abort", 0, controller_abort),
};

JS_CLASS(web_controller_class) = {
	.name = "AbortController",
	.size = sizeof(JSValue),
	.construct = controller_construct,
	JS_MEMBERS(controller_members),
	.finalize = controller_finalize,
	.mark = controller_mark,
};
JS_GLOBAL("AbortController", JS_IN_MOST | JS_IN_WORKLET, .class = &web_controller_class);

static JSValue native_is_signal(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewBool(ctx, web_is_signal(argv[0]));
}

static JSValue native_new_signal(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return web_signal_new(ctx);
}

static JSValue native_abort(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (!js_this(ctx, argv[0], &web_signal_class))
		return JS_EXCEPTION;
	web_signal_abort(ctx, argv[0], argv[1]);
	return JS_UNDEFINED;
}

static JSValue native_add(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct scripted *scripted;

	if (!js_this(ctx, argv[0], &web_signal_class))
		return JS_EXCEPTION;
	scripted = js_malloc(ctx, sizeof(*scripted));
	if (!scripted)
		return JS_EXCEPTION;
	scripted->steps = JS_DupValue(ctx, argv[1]);
	web_signal_add(argv[0], &scripted->algorithm, scripted_run);
	return JS_UNDEFINED;
}

static JSValue native_remove(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_signal *signal = js_this(ctx, argv[0], &web_signal_class);
	struct web_abort_algorithm *algorithm;

	if (!signal)
		return JS_EXCEPTION;
	weft_list_for_each(algorithm, &signal->algorithms, link) {
		struct scripted *scripted = as_scripted(algorithm);

		if (scripted && JS_IsStrictEqual(ctx, scripted->steps, argv[1])) {
			web_signal_remove(algorithm);
			scripted_free(JS_GetRuntime(ctx), scripted);
			break;
		}
	}
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry native_functions[] = {
	JS_METHOD("isSignal", 1, native_is_signal),
	JS_METHOD("newSignal", 0, native_new_signal),
	JS_METHOD("abort", 2, native_abort),
	JS_METHOD("addAlgorithm", 2, native_add),
	JS_METHOD("removeAlgorithm", 2, native_remove),
};

JS_MODULE("native:abort", JS_EXPORTS(native_functions));
