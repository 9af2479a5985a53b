/* The life of a script's pending operations. */
#include "js/op.h"
#include "js/context.h"
#include "js/js_internal.h"

/* Enough for a loop of retries with a pause between them; an endless one is then left waiting. */
#define MAX_ABANDON_ROUNDS 32

/* Returns the heap to restore: an operation of the caller can run while a sandbox is innermost. */
static struct js_heap *use_heap(struct js_heap *heap)
{
	struct js_heap *outer = heap->agent->current_heap;

	heap->agent->current_heap = heap;
	return outer;
}

static void free_op(struct js_op *op)
{
	JSContext *ctx = op->ctx;
	struct js_heap *heap = js_heap_of(ctx), *outer = use_heap(heap);

	if (op->type->drop)
		op->type->drop(op);
	js_promise_free(heap->rt, &op->promise);
	JS_FreeValue(ctx, op->context);
	js_free(ctx, op);
	JS_FreeContext(ctx);
	use_heap(outer);
}

static void stop_op(struct weft_resource *resource)
{
	struct js_op *op = container_of(resource, struct js_op, resource);

	op->ended = true;
	weft_op_end(&op->base);
	if (op->type->stop)
		op->type->stop(op);
}

void js_op_end(struct js_op *op)
{
	expect_realm_stack(op->ctx);
	if (op->ended)
		return;
	weft_ledger_disown(&op->resource);
	stop_op(&op->resource);
	if (!op->running)
		free_op(op);
}

void js_op_unpin(struct js_op *op)
{
	if (!--op->running && op->ended)
		free_op(op);
}

static void run_op(struct weft_task *task)
{
	struct js_op *op = container_of(task, struct js_op, base.task);
	struct js_heap *outer = use_heap(js_heap_of(op->ctx));

	js_op_pin(op);
	if (likely(!JS_IsObject(op->context))) {
		op->type->run(op);
	} else {
		JSValue outer_context = js_context_enter(op->ctx, op->context);

		op->type->run(op);
		js_context_leave(op->ctx, outer_context);
	}
	js_op_unpin(op);
	use_heap(outer);
}

static void discard_op(struct weft_task *task)
{
	js_op_end(container_of(task, struct js_op, base.task));
}

static void cancel_op(struct weft_op *base)
{
	js_op_end(container_of(base, struct js_op, base));
}

void *js_op_new(JSContext *ctx, const struct js_op_type *type)
{
	struct js_realm *realm = js_realm(ctx);
	struct weft_activity *activity;
	struct weft_scope *scope;
	struct js_op *op;

	expect_realm_stack(ctx);
	op = js_mallocz(ctx, type->size);
	if (!op)
		return NULL;
	op->type = type;
	op->ctx = JS_DupContext(ctx);
	op->context = js_context_get(ctx);
	weft_task_init(&op->base.task, type->source, run_op);
	op->base.task.discard = discard_op;

	/* The objects of a nested run that is over work for whoever uses them. */
	scope = weft_scope_find(realm->scope);
	if (!scope)
		scope = weft_scope_top;
	activity = type->lasting ? &scope->own : weft_activity_current(scope);
	op->base.task.document = activity->document ?: realm->settings.document;
	weft_op_begin(&op->base, activity, cancel_op);
	weft_ledger_own(realm->heap->ledger, &op->resource, stop_op);
	return op;
}

void js_op_claim(struct js_op *op)
{
	struct weft_activity *activity = op->base.activity;

	if (likely(!activity || !activity->document) || op->chosen ||
	    activity != weft_activity_current(weft_scope_top))
		return;
	op->base.task.document = activity->document;
	weft_list_del(&op->base.link);
	weft_list_add_tail(&op->base.link, &activity->ops);
}

JSValue js_abandon_reason(JSContext *ctx)
{
	JS_ThrowDOMException(ctx, "AbortError",
			     "the request that started this has ended; await it, or give it to "
			     "ctx.waitUntil()");
	return JS_GetException(ctx);
}

static void abandon(struct js_op *op)
{
	JSContext *ctx = op->ctx;
	struct js_heap *outer = use_heap(js_heap_of(ctx));

	js_op_pin(op);
	if (op->type->abandon)
		op->type->abandon(op);
	js_op_end(op);
	if (JS_IsObject(op->promise.pending))
		js_promise_settle(ctx, &op->promise, JS_Throw(ctx, js_abandon_reason(ctx)));
	js_op_unpin(op);
	use_heap(outer);
}

/* Script may end any operation meanwhile, and adds new ones at the tail. */
static void abandon_chosen(struct weft_activity *activity)
{
	while (!weft_list_empty(&activity->ops)) {
		struct js_op *op = weft_list_first(&activity->ops, struct js_op, base.link);

		if (!op->chosen)
			break;
		abandon(op);
		weft_preempt_point();
	}
	weft_checkpoint();
}

void js_abandon_ops(struct weft_activity *activity)
{
	struct js_op *op;

	expect_agent_stack(activity->scope->agent);
	activity->ending = true;
	for (int round = 0; round < MAX_ABANDON_ROUNDS && !weft_list_empty(&activity->ops);
	     round++) {
		weft_list_for_each(op, &activity->ops, base.link)
			op->chosen = true;
		abandon_chosen(activity);
	}
}

void js_abandon_output(struct weft_activity *activity)
{
	struct js_op *op, *next;

	expect_agent_stack(activity->scope->agent);
	weft_list_for_each_safe(op, next, &activity->ops, base.link) {
		if (!op->output)
			continue;
		op->chosen = true;
		weft_list_del(&op->base.link);
		weft_list_add(&op->base.link, &activity->ops);
	}
	abandon_chosen(activity);
}

size_t js_output_of(struct weft_activity *activity)
{
	struct js_op *op;
	size_t sum = 0;

	expect_thread(activity->scope->agent->thread);
	weft_list_for_each(op, &activity->ops, base.link)
		sum += op->output;
	return sum;
}
