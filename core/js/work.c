/* Computations that a script hands to a background thread. */
#include "js/work.h"

#include <stdlib.h>

#include "js/gate.h"
#include "js/js_internal.h"

/**
 * struct computation - outside the ledger, as the background thread may still have it after a kill
 * @op:         NULL once nobody waits for it
 * @blocked:    in place of @op, an agent that waits at @gate
 * @ledger:     the one that is charged @size, and has @resource; NULL once the agent has ended
 * @payer:      the agent's, if it has one
 * @charged_ns: how much of its time has been charged
 */
struct computation {
	struct weft_work work;
	const struct js_work_type *type;
	void *data;
	struct work_op *op;
	struct weft_agent *blocked;
	struct weft_gate gate;
	struct weft_resource resource;
	struct weft_ledger *ledger;
	struct weft_payer *payer;
	size_t size;
	uint64_t charged_ns;
	bool under_way;
};

struct work_op {
	struct js_op op;
	struct computation *computation;
};

static void free_computation(struct computation *computation)
{
	struct weft_payer *payer = computation->payer;

	weft_ledger_disown(&computation->resource);
	weft_ledger_refund(computation->ledger, computation->size);
	if (computation->data)
		computation->type->free(computation->data);
	if (payer)
		payer->ops->release(payer, computation->ledger ? 0 : computation->size);
	free(computation);
}

static void abandon(struct computation *computation)
{
	computation->op = NULL;
	computation->blocked = NULL;
	if (computation->under_way && computation->type->cancel)
		computation->type->cancel(computation->data);
	else if (!computation->under_way || weft_work_cancel(&computation->work))
		free_computation(computation);
}

/* Its memory outlasts its ledger, so the charge goes from a sandbox to the agent, then the payer. */
static void pass_charge_up(struct weft_resource *resource)
{
	struct computation *computation = container_of(resource, struct computation, resource);

	weft_ledger_pass_up(computation->ledger, computation->size);
	computation->ledger = computation->ledger->parent;
	if (computation->ledger)
		weft_ledger_own(computation->ledger, resource, pass_charge_up);
	else if (computation->payer)
		computation->payer->ops->inherit(computation->payer, computation->size);
	if (computation->blocked)
		abandon(computation);
}

static void compute(struct weft_work *work)
{
	struct computation *computation = container_of(work, struct computation, work);

	computation->type->run(computation->data);
}

static void charge_time(struct weft_work *work)
{
	struct computation *computation = container_of(work, struct computation, work);
	uint64_t cpu_ns = work->cpu_ns - computation->charged_ns;

	computation->charged_ns = work->cpu_ns;
	if (computation->payer)
		computation->payer->ops->charge(computation->payer, cpu_ns);
	if (computation->blocked)
		weft_agent_charge_task(computation->blocked, cpu_ns);
	else if (computation->op && computation->op->op.base.activity)
		weft_activity_charge(computation->op->op.base.activity, cpu_ns, work->cpu_ns);
}

static void computed(struct weft_work *work)
{
	struct computation *computation = container_of(work, struct computation, work);

	computation->under_way = false;
	charge_time(work);
	if (computation->op)
		js_op_wake(&computation->op->op);
	else if (computation->blocked)
		weft_gate_open(&computation->gate);
	else
		free_computation(computation);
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
	struct computation *computation = ((struct work_op *)op)->computation;

	if (computation)
		abandon(computation);
}

static const struct js_op_type work_op_type = {
	.size = sizeof(struct work_op),
	.source = WEFT_SOURCE_PUMP,
	.run = finish_work,
	.stop = stop_work,
};

/* It takes over the data and its charge. */
static struct computation *computation_new(const struct js_work_type *type, struct js_native *data)
{
	struct computation *computation = malloc(sizeof(*computation));
	struct js_agent *agent = js_agent_self();

	if (!computation)
		return NULL;
	*computation = (struct computation){
		.work = { compute, computed, agent->work_owner, .progress = charge_time },
		.type = type,
		.data = data->ptr,
		.ledger = data->ledger,
		.payer = agent->agent.payer,
		.size = data->size,
	};
	if (computation->payer)
		computation->payer->ops->hold(computation->payer);
	data->ptr = NULL;
	weft_ledger_disown(&data->resource);
	weft_ledger_own(computation->ledger, &computation->resource, pass_charge_up);
	return computation;
}

static bool submit(struct computation *computation)
{
	if (computation->type->submit)
		computation->type->submit(computation->data, &computation->work);
	computation->under_way = computation->type->submit || !weft_work_submit(&computation->work);
	return computation->under_way;
}

static void pass_gate(struct js_op *op, JSValueConst *error)
{
	if (!error) {
		submit(((struct work_op *)op)->computation);
		return;
	}
	js_promise_settle(op->ctx, &op->promise, JS_Throw(op->ctx, JS_DupValue(op->ctx, *error)));
	js_op_end(op);
}

JSValue js_work(JSContext *ctx, const struct js_work_type *type, struct js_native *data)
{
	bool gated = type->is_output && js_gate_is_shut(ctx);
	struct work_op *op = js_op_new(ctx, &work_op_type);
	JS_AUTO JSValue promise = JS_UNDEFINED;

	if (!op)
		return JS_EXCEPTION;
	promise = js_promise_new(ctx, &op->op.promise);
	/* The gate's script may have found a way to use the data first. */
	op->computation =
		JS_IsException(promise) || !data->ptr ? NULL : computation_new(type, data);
	if (op->computation) {
		op->computation->op = op;
		if (gated ? !js_gate_op(&op->op, pass_gate) : submit(op->computation))
			return js_take(&promise);
	}
	js_op_end(&op->op);
	return JS_ThrowOutOfMemory(ctx);
}

bool js_work_wait(const struct js_work_type *type, struct js_native *data)
{
	void (*release)(struct weft_resource *) = data->resource.release;
	struct computation *computation;

	expect_any_agent_stack();
	computation = computation_new(type, data);
	if (!computation) {
		if (type->run)
			type->run(data->ptr);
		return type->run;
	}
	computation->blocked = weft_agent_self;
	if (submit(computation))
		weft_pause(&computation->gate);
	else
		type->run(computation->data);

	data->ptr = computation->data;
	weft_ledger_own(data->ledger, &data->resource, release);
	computation->data = NULL;
	computation->size = 0;
	free_computation(computation);
	return true;
}
