/*
 * A sender pushes and then looks for the bell; the owner leaves the bell and then looks for a
 * message. All four are sequentially consistent, so at least one of the two sees the other.
 */
#include "web/messaging/inbox.h"

#include <stdlib.h>

/* Only its thread uses @pump, which is NULL if the pump stopped while the bell was on its way. */
struct web_bell {
	struct weft_message message;
	struct weft_thread *thread;
	struct weft_liveness *liveness;
	struct web_pump *pump;
};

static void bell_answer(struct web_bell *bell)
{
	if (!bell->pump) {
		free(bell);
		return;
	}
	bell->pump->waiting = false;
	js_op_wake(&bell->pump->op);
}

/* The task is posted first, so the count does not touch zero in between. */
static void bell_deliver(struct weft_message *message)
{
	struct web_bell *bell = container_of(message, struct web_bell, message);
	struct weft_liveness *liveness = bell->liveness;

	bell_answer(bell);
	weft_liveness_put(liveness);
}

static struct web_bell *take_bell(struct web_inbox *inbox)
{
	if (!__atomic_load_n(&inbox->bell, __ATOMIC_SEQ_CST))
		return NULL;
	return __atomic_exchange_n(&inbox->bell, NULL, __ATOMIC_ACQ_REL);
}

static void ring(struct web_inbox *inbox)
{
	struct web_bell *bell = take_bell(inbox);

	if (!bell)
		return;
	if (bell->thread == weft_thread_self) {
		bell_answer(bell);
		return;
	}
	weft_liveness_get(bell->liveness);
	weft_thread_post(bell->thread, &bell->message);
	if (weft_agent_self)
		weft_thread_expect_reply();
}

void web_inbox_push(struct web_inbox *inbox, struct web_clone *clone)
{
	clone->queued = true;
	clone->next = __atomic_load_n(&inbox->pushed, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&inbox->pushed, &clone->next, clone, true,
					    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		;
	ring(inbox);
}

void web_inbox_finish(struct web_inbox *inbox)
{
	__atomic_store_n(&inbox->finished, true, __ATOMIC_SEQ_CST);
	ring(inbox);
}

static bool is_finished(struct web_inbox *inbox)
{
	return __atomic_load_n(&inbox->finished, __ATOMIC_SEQ_CST);
}

static bool has_messages(struct web_inbox *inbox)
{
	return inbox->backlog || __atomic_load_n(&inbox->pushed, __ATOMIC_SEQ_CST);
}

static struct web_clone *reverse_onto(struct web_clone *from, struct web_clone *onto)
{
	for (struct web_clone *next; from; from = next) {
		next = from->next;
		from->next = onto;
		onto = from;
	}
	return onto;
}

static struct web_clone *take_pushed(struct web_inbox *inbox, struct web_clone *list)
{
	return reverse_onto(__atomic_exchange_n(&inbox->pushed, NULL, __ATOMIC_ACQUIRE), list);
}

struct web_clone *web_inbox_drain(struct web_inbox *inbox, struct web_clone *list)
{
	list = reverse_onto(inbox->backlog, take_pushed(inbox, list));
	inbox->backlog = NULL;
	return list;
}

static struct web_clone *take_one(struct web_inbox *inbox)
{
	struct web_clone *clone = inbox->backlog ? inbox->backlog : take_pushed(inbox, NULL);

	if (clone) {
		inbox->backlog = clone->next;
		clone->queued = false;
	}
	return clone;
}

/* Has the pump run again as soon as there is anything for it to do. */
static void pump_wait(struct web_pump *pump)
{
	struct web_inbox *inbox = pump->inbox;

	if (has_messages(inbox) || is_finished(inbox)) {
		js_op_wake(&pump->op);
		return;
	}
	pump->waiting = true;
	__atomic_store_n(&inbox->bell, pump->bell, __ATOMIC_SEQ_CST);
	if (has_messages(inbox) || is_finished(inbox))
		ring(inbox);
}

void web_inbox_stop(struct web_inbox *inbox)
{
	struct web_pump *pump = inbox->pump;

	if (!pump)
		return;
	if (!pump->waiting || take_bell(inbox))
		free(pump->bell);
	else
		pump->bell->pump = NULL;
	pump->inbox = NULL;
	inbox->pump = NULL;
}

static void pump_run(struct js_op *op)
{
	struct web_pump *pump = (struct web_pump *)op;
	/* Read first: the sender pushed its last message before it finished. */
	bool finished = !pump->inbox || is_finished(pump->inbox);
	struct web_clone *clone = pump->inbox ? take_one(pump->inbox) : NULL;

	if (!clone && finished) {
		js_op_end(op);
		return;
	}
	pump_wait(pump);
	if (!clone)
		return;
	if (web_clone_move(clone, js_ledger(op->ctx))) {
		web_clone_free(clone);
		JS_ThrowOutOfMemory(op->ctx);
		js_report_exception(op->ctx);
		return;
	}
	if (clone->activity && !weft_scope_top->outer)
		weft_scope_top->activity = weft_scope_top->task_activity = clone->activity;
	pump->receive(op->ctx, pump->receiver, clone);
	web_clone_free(clone);
}

static void pump_stop(struct js_op *op)
{
	struct web_pump *pump = (struct web_pump *)op;

	if (pump->inbox)
		web_inbox_stop(pump->inbox);
}

static void pump_drop(struct js_op *op)
{
	JS_FreeValue(op->ctx, ((struct web_pump *)op)->receiver);
}

int web_inbox_start(JSContext *ctx, struct web_inbox *inbox, JSValueConst receiver,
		    web_receive_fn *receive)
{
	static const struct js_op_type type = {
		.size = sizeof(struct web_pump),
		.source = WEFT_SOURCE_MESSAGE,
		.lasting = true,
		.run = pump_run,
		.stop = pump_stop,
		.drop = pump_drop,
	};
	struct web_pump *pump;

	if (inbox->pump)
		return 0;
	pump = js_op_new(ctx, &type);
	if (!pump)
		return -1;
	weft_op_hold(&pump->op.base, false);
	pump->receiver = JS_DupValue(ctx, receiver);
	pump->receive = receive;
	pump->bell = malloc(sizeof(*pump->bell));
	if (!pump->bell) {
		js_op_end(&pump->op);
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	*pump->bell = (struct web_bell){ .message.deliver = bell_deliver,
					 .thread = weft_thread_self,
					 .liveness = weft_agent_self->liveness,
					 .pump = pump };
	pump->inbox = inbox;
	inbox->pump = pump;
	pump_wait(pump);
	return 0;
}
