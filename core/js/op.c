/* The life of a script's pending operations. */
#include "js/op.h"
#include "js/internal.h"

/* Enough for a loop of retries with a pause between them; an endless one is then left waiting. */
#define MAX_ABANDON_ROUNDS 32
#define MAX_PARKED 8

/* The first of its activity's operations. It never runs, and holds nothing open. */
struct parking {
	struct js_op op;
	JSValue promises[MAX_PARKED];
	unsigned int replaced;
};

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
	op->type->run(op);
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
	struct js_op *op = js_mallocz(ctx, type->size);
	struct weft_scope *scope;

	if (!op)
		return NULL;
	op->type = type;
	op->ctx = JS_DupContext(ctx);
	weft_task_init(&op->base.task, type->source, run_op);
	op->base.task.discard = discard_op;
	op->base.task.document = realm->settings.document;

	/* The objects of a nested run that is over work for whoever uses them. */
	scope = weft_scope_find(realm->scope);
	if (!scope)
		scope = weft_scope_top;
	weft_op_begin(&op->base, type->lasting ? &scope->own : weft_activity_current(scope),
		      cancel_op);
	weft_ledger_own(realm->heap->ledger, &op->resource, stop_op);
	return op;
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

	weft_list_for_each(op, &activity->ops, base.link)
		sum += op->output;
	return sum;
}

void js_depend_on(JSContext *ctx, struct weft_activity *other, JSValueConst promise)
{
	struct js_agent *agent = js_agent_self();

	if (other && agent->realm->ops->depends && js_heap_of(ctx) == &agent->heap)
		agent->realm->ops->depends(agent->realm, other, promise);
}

void js_note_served_across(JSContext *ctx, weft_id served)
{
	struct weft_scope *scope = weft_scope_top;
	weft_id outer = scope->activity;

	scope->activity = served;
	js_depend_on(ctx, weft_activity_find(scope->task_activity), JS_NULL);
	scope->activity = outer;
}

static void parking_drop(struct js_op *op)
{
	for (int i = 0; i < MAX_PARKED; i++)
		JS_FreeValue(op->ctx, container_of(op, struct parking, op)->promises[i]);
}

static const struct js_op_type parking_type = {
	.size = sizeof(struct parking),
	.drop = parking_drop,
};

static struct js_op *first_op(struct weft_activity *activity)
{
	if (weft_list_empty(&activity->ops))
		return NULL;
	return weft_list_first(&activity->ops, struct js_op, base.link);
}

static struct parking *parking_of(struct weft_activity *activity)
{
	struct js_op *first = first_op(activity);

	return first && first->type == &parking_type ? (struct parking *)first : NULL;
}

/* js_abandon_output() needs the front of the list for itself. */
static bool is_cutting_output(struct weft_activity *activity)
{
	struct js_op *first = first_op(activity);

	return first && first->chosen;
}

static bool is_pending(JSContext *ctx, JSValueConst promise)
{
	return JS_PromiseState(ctx, promise) == JS_PROMISE_PENDING;
}

int js_park(JSContext *ctx, JSValueConst promise)
{
	struct js_agent *agent = js_agent_self();
	struct weft_activity *activity;
	struct parking *parking;
	unsigned int slot = 0;

	if (!agent->realm || !agent->realm->ops->depends || ctx != agent->realm->ctx ||
	    weft_scope_top != &agent->agent.root || !is_pending(ctx, promise))
		return 0;
	activity = weft_activity_current(weft_scope_top);
	if (!activity->id || activity->ending || is_cutting_output(activity))
		return 0;
	parking = parking_of(activity);
	if (!parking) {
		parking = js_op_new(ctx, &parking_type);
		if (!parking)
			return -1;
		weft_op_hold(&parking->op.base, false);
		weft_list_del(&parking->op.base.link);
		weft_list_add(&parking->op.base.link, &activity->ops);
	}
	while (slot < MAX_PARKED && is_pending(ctx, parking->promises[slot]))
		slot++;
	if (slot == MAX_PARKED)
		slot = parking->replaced++ % MAX_PARKED;
	js_assign(ctx, &parking->promises[slot], JS_DupValue(ctx, promise));
	return 0;
}

bool js_is_parked(struct weft_activity *activity)
{
	struct parking *parking = parking_of(activity);

	for (int i = 0; parking && i < MAX_PARKED; i++) {
		if (is_pending(parking->op.ctx, parking->promises[i]))
			return true;
	}
	return false;
}

bool js_has_ops(struct weft_activity *activity)
{
	struct parking *parking = parking_of(activity);

	return activity->ops.prev != (parking ? &parking->op.base.link : &activity->ops);
}
