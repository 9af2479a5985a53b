/* Console output, uncaught exceptions and unhandled rejections: who hears of them, and when. */
#include <errno.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include "js/bulk.h"
#include "js/context.h"
#include "js/js_internal.h"
#include "js/op.h"

#define MAX_CAUSES 8

/* One call where it can, so that the lines of several threads do not mix. */
static void write_line(int fd, struct weft_str text)
{
	for (;;) {
		struct iovec parts[] = { { (char *)text.data, text.len }, { "\n", 1 } };
		ssize_t written = writev(fd, parts, ARRAY_SIZE(parts));

		if (written > (ssize_t)text.len ||
		    (written < 0 && errno != EINTR && errno != EAGAIN))
			return;
		if (written >= 0)
			text = (struct weft_str){ text.data + written, text.len - written };
		else
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
	}
}

void js_print(JSContext *ctx, enum log_level level, struct weft_str text)
{
	struct js_realm *realm = js_realm(ctx);

	expect_realm_stack(ctx);
	if (js_realm_ended(ctx))
		return;
	if (realm->ops->print)
		realm->ops->print(realm, level, text);
	else
		write_line(level >= LOG_LEVEL_WARN ? STDERR_FILENO : STDOUT_FILENO, text);
}

/* Takes @value, which a getter or toString() may have failed to give. */
static void add_string(JSContext *ctx, JSValue value, struct weft_buf *out)
{
	JS_AUTO JSValue held = value;
	JS_AUTO_STR struct weft_str text = { 0 };

	if (js_is_nullish(value))
		return;
	if (!JS_IsException(value))
		text = js_to_usv_string(ctx, value);
	if (!text.data) {
		JS_FreeValue(ctx, JS_GetException(ctx));
		return;
	}
	while (text.len && text.data[text.len - 1] == '\n')
		text.len--;
	js_bulk_add(out, text);
}

/* A stack opens with the name and the message, which may quote frames; unless script has set it. */
static struct weft_str frames_in(struct weft_str stack, struct weft_str message)
{
	struct weft_str frame = WEFT_STR("\n    at ");
	const char *end = stack.data + stack.len, *from = stack.data, *found;
	const char *quoted =
		message.len ? memmem(from, stack.len, message.data, message.len) : from;

	if (message.len && quoted && memchr(message.data, '\n', message.len))
		from = quoted + message.len;
	found = js_bulk_memmem(from, end - from, frame.data, frame.len);
	if (found)
		return (struct weft_str){ found, end - found };
	return quoted ? WEFT_STR("") : stack;
}

void js_format_frames(JSContext *ctx, JSValueConst error, struct weft_buf *out)
{
	WEFT_AUTO_BUF struct weft_buf stack = { .ledger = js_ledger(ctx) }, message = stack;

	expect_realm_stack(ctx);
	if (!JS_IsObject(error))
		return;
	weft_buf_putc(&stack, '\n');
	add_string(ctx, JS_GetPropertyStr(ctx, error, "stack"), &stack);
	if (stack.len <= 1)
		return;
	add_string(ctx, JS_GetPropertyStr(ctx, error, "message"), &message);
	js_bulk_add(out, frames_in(weft_buf_str(&stack), weft_buf_str(&message)));
}

void js_format_error(JSContext *ctx, JSValueConst error, struct weft_buf *out)
{
	JS_AUTO JSValue current = JS_DupValue(ctx, error);

	expect_realm_stack(ctx);
	for (int causes = 0; JS_IsError(current); causes++) {
		/* Not the stack's own first line, which misses a name that was set later. */
		add_string(ctx, JS_DupValue(ctx, current), out);
		js_format_frames(ctx, current, out);
		js_assign(ctx, &current, JS_GetPropertyStr(ctx, current, "cause"));
		if (JS_IsException(current))
			JS_FreeValue(ctx, JS_GetException(ctx));
		if (JS_IsException(current) || JS_IsUndefined(current) || causes == MAX_CAUSES)
			return;
		weft_buf_puts(out, "\nCaused by: ");
	}
	js_platform->inspect(ctx, current, out);
}

void js_print_uncaught(JSContext *ctx, JSValueConst error, bool is_rejection)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };

	weft_buf_puts(&text, is_rejection ? "Uncaught (in promise) " : "Uncaught ");
	js_format_error(ctx, error, &text);
	js_print(ctx, LOG_LEVEL_ERROR, weft_buf_str(&text));
}

static void tell_owner(JSContext *ctx, JSValueConst error, bool is_rejection)
{
	struct js_realm *realm = js_realm(ctx);

	if (realm->ops->uncaught)
		realm->ops->uncaught(realm, error, is_rejection);
	else
		js_print_uncaught(ctx, error, is_rejection);
}

/*
 * What goes wrong in a nested run's scope is that run's failure, whoever's code it was. Elsewhere it
 * is the realm's own, unless that has no global to hear of it.
 */
static JSContext *who_hears(JSContext *ctx, weft_id scope)
{
	struct js_heap *heap = js_heap_of(ctx);
	JSContext *run = js_run_context(heap, scope);

	if (run)
		return run;
	if (heap == &heap->agent->heap &&
	    (js_realm(ctx)->exposure & (JS_IN_CHILD | JS_IN_SHADOW_REALM)))
		return heap->agent->realm->ctx;
	return ctx;
}

static bool is_stopping(JSContext *ctx)
{
	struct js_agent *agent = js_heap_of(ctx)->agent;

	return agent->agent.dying || js_run_is_aborting(agent);
}

void js_report(JSContext *ctx, JSValueConst error)
{
	expect_realm_stack(ctx);
	if (is_stopping(ctx))
		return;
	ctx = who_hears(ctx, weft_scope_top->id);
	if (!js_platform->fire_error(ctx, error) && !is_stopping(ctx))
		tell_owner(ctx, error, false);
}

void js_report_exception(JSContext *ctx)
{
	JSValue error = JS_GetException(ctx);

	expect_realm_stack(ctx);
	js_report(ctx, error);
	JS_FreeValue(ctx, error);
}

/* The task that fires one event about a promise. Being a task, it comes after the checkpoint. */
struct rejection {
	struct weft_task task;
	struct weft_list link;
	JSContext *ctx;
	JSValue promise, context;
	bool handled;
};

static void free_rejection(struct weft_task *task)
{
	struct rejection *rejection = container_of(task, struct rejection, task);
	JSContext *ctx = rejection->ctx;

	weft_task_cancel(task);
	weft_list_del(&rejection->link);
	JS_FreeValue(ctx, rejection->promise);
	JS_FreeValue(ctx, rejection->context);
	js_free(ctx, rejection);
	JS_FreeContext(ctx);
}

static void mark_reported(JSContext *ctx, JSValueConst promise)
{
	struct js_heap *heap = js_heap_of(ctx);

	if (!heap->reported) {
		JS_AUTO JSValue key = JS_NewPrivateSymbol(ctx, "reported");

		heap->reported = JS_ValueToAtom(ctx, key);
	}
	if (!heap->reported || JS_DefinePropertyValue(ctx, promise, heap->reported, JS_TRUE, 0) < 0)
		JS_FreeValue(ctx, JS_GetException(ctx));
}

static void report_unhandled(JSContext *ctx, JSValueConst promise)
{
	JS_AUTO JSValue reason = JS_PromiseResult(ctx, promise);
	bool cancelled = js_platform->fire_rejection(ctx, promise, false);

	if (!JS_IsPromiseHandled(promise))
		mark_reported(ctx, promise);
	if (!cancelled && !is_stopping(ctx))
		tell_owner(ctx, reason, true);
}

static void fire(struct rejection *rejection)
{
	JSValue outer = js_context_enter(rejection->ctx, rejection->context);

	if (rejection->handled)
		js_platform->fire_rejection(rejection->ctx, rejection->promise, true);
	else if (!JS_IsPromiseHandled(rejection->promise))
		report_unhandled(rejection->ctx, rejection->promise);
	js_context_leave(rejection->ctx, outer);
}

static bool go_together(const struct rejection *a, const struct rejection *b)
{
	return a->ctx == b->ctx && a->task.scope == b->task.scope &&
	       a->task.activity == b->task.activity;
}

/* HTML reports all the rejections of a checkpoint in one task, so the first takes the others along. */
static void notify_about_rejections(struct weft_task *task)
{
	struct rejection *first = container_of(task, struct rejection, task), *each, *next;
	struct weft_list batch, *end = &js_heap_of(first->ctx)->rejections;

	weft_list_init(&batch);
	for (each = first; &each->link != end && go_together(each, first); each = next) {
		next = container_of(each->link.next, struct rejection, link);
		weft_task_cancel(&each->task);
		weft_list_del(&each->link);
		weft_list_add_tail(&each->link, &batch);
	}
	weft_list_for_each_safe(each, next, &batch, link) {
		if (!is_stopping(each->ctx))
			fire(each);
		free_rejection(&each->task);
	}
}

static void queue_notification(JSContext *ctx, JSValueConst promise, bool handled)
{
	struct js_heap *heap = js_heap_of(ctx);
	struct rejection *rejection = js_malloc_rt(heap->rt, sizeof(*rejection));
	weft_id scope = JS_GetPromiseScope(promise);

	if (!rejection)
		return; /* the ledger has stopped whoever ran out */
	if (!weft_scope_find(scope))
		scope = weft_scope_top->id;
	rejection->ctx = JS_DupContext(who_hears(ctx, scope));
	rejection->promise = JS_DupValue(ctx, promise);
	rejection->context = js_context_get(ctx);
	rejection->handled = handled;
	weft_task_init(&rejection->task, WEFT_SOURCE_DOM, notify_about_rejections);
	rejection->task.discard = free_rejection;
	rejection->task.scope = scope;
	rejection->task.activity = weft_scope_top->activity;
	rejection->task.document = js_realm(rejection->ctx)->settings.document;
	weft_list_add_tail(&rejection->link, &heap->rejections);
	weft_task_post(&heap->agent->agent, &rejection->task);
}

static bool cancel_if_about(struct weft_list *link, JSValueConst promise)
{
	struct rejection *rejection = container_of(link, struct rejection, link);

	if (JS_VALUE_GET_PTR(rejection->promise) != JS_VALUE_GET_PTR(promise))
		return false;
	free_rejection(&rejection->task);
	return true;
}

/*
 * Most rejections are handled at once or in order. Forgetting those keeps a long checkpoint from
 * piling them up; any other is found to be handled when its task runs.
 */
static bool cancel_notification(struct js_heap *heap, JSValueConst promise)
{
	return !weft_list_empty(&heap->rejections) &&
	       (cancel_if_about(heap->rejections.prev, promise) ||
		cancel_if_about(heap->rejections.next, promise));
}

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, bool handled,
			    void *opaque)
{
	struct js_heap *heap = opaque;

	if (!handled) {
		if (!js_abandoning())
			queue_notification(ctx, promise, false);
	} else if (!cancel_notification(heap, promise) && heap->reported &&
		   JS_GetOwnProperty(ctx, NULL, promise, heap->reported) > 0) {
		queue_notification(ctx, promise, true);
	}
}

void js_rejections_setup(struct js_heap *heap)
{
	weft_list_init(&heap->rejections);
	JS_SetHostPromiseRejectionTracker(heap->rt, track_rejection, heap);
}
