#include <stdlib.h>

#include "js/internal.h"
#include "js/op.h"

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

/* It is outside the ledger, because the background thread may still have it after a kill. */
struct computation {
	struct weft_work work;
	const struct js_work_type *type;
	void *data;
	struct work_op *op; /* NULL once nobody waits for it */
	bool under_way;
};

struct work_op {
	struct js_op op;
	struct computation *computation;
	struct weft_ledger *ledger;
	size_t charged;
};

static void free_computation(struct computation *computation)
{
	computation->type->free(computation->data);
	free(computation);
}

static void compute(struct weft_work *work)
{
	struct computation *computation = container_of(work, struct computation, work);

	computation->type->run(computation->data);
}

static void computed(struct weft_work *work)
{
	struct computation *computation = container_of(work, struct computation, work);
	struct weft_activity *activity;

	computation->under_way = false;
	if (!computation->op) {
		free_computation(computation);
		return;
	}
	activity = computation->op->op.base.activity;
	activity->script_ns += work->cpu_ns;
	activity->scope->agent->script_ns += work->cpu_ns;
	js_op_wake(&computation->op->op);
}

static void finish_work(struct js_op *op)
{
	struct computation *computation = ((struct work_op *)op)->computation;

	js_promise_settle(op->ctx, &op->promise,
			  computation->type->finish(op->ctx, computation->data));
	js_op_end(op);
}

static void stop_work(struct js_op *op)
{
	struct work_op *work = (struct work_op *)op;
	struct computation *computation = work->computation;

	weft_ledger_refund(work->ledger, work->charged);
	if (!computation)
		return;
	computation->op = NULL;
	if (!computation->under_way || weft_work_cancel(&computation->work))
		free_computation(computation);
}

static const struct js_op_type work_op_type = {
	.size = sizeof(struct work_op),
	.source = WEFT_SOURCE_PUMP,
	.run = finish_work,
	.stop = stop_work,
};

static int submit(struct work_op *op, const struct js_work_type *type, struct js_native *data)
{
	struct computation *computation = malloc(sizeof(*computation));

	if (!computation)
		return -1;
	*computation = (struct computation){
		.work = { .run = compute, .done = computed, .owner = js_agent_self()->work_owner },
		.type = type,
		.data = data->ptr,
		.op = op,
	};
	/* The operation takes over the data and its charge. */
	op->computation = computation;
	op->ledger = data->ledger;
	op->charged = data->size;
	data->ptr = NULL;
	weft_ledger_disown(&data->resource);
	computation->under_way = !weft_work_submit(&computation->work);
	return computation->under_way ? 0 : -1;
}

JSValue js_work(JSContext *ctx, const struct js_work_type *type, void *data, size_t size)
{
	__attribute__((cleanup(js_native_drop))) struct js_native held = { 0 };
	JS_AUTO JSValue promise = JS_UNDEFINED;
	struct work_op *op;

	if (js_native_hold(ctx, &held, data, type->free, size))
		return JS_EXCEPTION;
	op = js_op_new(ctx, &work_op_type);
	if (!op)
		return JS_EXCEPTION;
	promise = js_promise_new(ctx, &op->op.promise);
	if (!JS_IsException(promise) && !submit(op, type, &held))
		return js_take(&promise);
	js_op_end(&op->op);
	return JS_ThrowOutOfMemory(ctx);
}
