/* Computations that a script hands to a background thread. */
#include "js/work.h"

#include <stdlib.h>

#include "js/internal.h"
#include "js/op.h"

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
