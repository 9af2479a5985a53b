/*
 * The task in which a socket emits 'close', and whose work that is.
 *
 * A client that has lost its connection sets a timer there to connect again. If that ended with the
 * request, a client in a module's variable would wait for ever, and every later request with it. So
 * the loss of a connection is told outside any request.
 *
 * But a function may also make a client for each request and never close it, and while its server is
 * down each of those would go on trying. So only a few such events may leave work behind. A module's
 * client needs just one, as its further connections belong to no request.
 */
#include "node/net/socket.h"
#include "web/workerd.h"

#define MAX_RELEASED 32

struct close_event {
	struct js_op op;
	JSValue callback;
};

/* How many events that were taken out of their requests are to come, or have left work behind. */
JS_SLOT(released_slot);

static int released_count(JSContext *ctx)
{
	JSValue count = *js_slot(ctx, &released_slot);

	return JS_IsUndefined(count) ? 0 : JS_VALUE_GET_INT(count);
}

static void count_released(JSContext *ctx, int change)
{
	*js_slot(ctx, &released_slot) = JS_NewInt32(ctx, released_count(ctx) + change);
}

static void emit(struct js_op *op)
{
	js_callback(op->ctx, container_of(op, struct close_event, op)->callback, JS_UNDEFINED, 0,
		    NULL);
}

static void event_run(struct js_op *op)
{
	struct weft_list *ops = &op->base.activity->ops;

	/* What the listeners start comes after it in the list. */
	weft_list_del(&op->base.link);
	weft_list_add_tail(&op->base.link, ops);
	emit(op);
	if (op->type->lasting && ops->prev == &op->base.link)
		count_released(op->ctx, -1);
	js_op_end(op);
}

static void event_drop(struct js_op *op)
{
	JS_FreeValue(op->ctx, container_of(op, struct close_event, op)->callback);
}

static const struct js_op_type own_type = {
	.size = sizeof(struct close_event),
	.source = WEFT_SOURCE_NETWORK,
	.run = event_run,
	.abandon = emit,
	.drop = event_drop,
};

static const struct js_op_type released_type = {
	.size = sizeof(struct close_event),
	.source = WEFT_SOURCE_NETWORK,
	.lasting = true,
	.run = event_run,
	.drop = event_drop,
};

JSValue node_after_close(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	bool hosted = web_like_workerd(ctx);
	bool released = hosted && JS_ToBool(ctx, argv[1]) &&
			weft_activity_current(weft_scope_top)->id &&
			released_count(ctx) < MAX_RELEASED;
	struct close_event *event = js_op_new(ctx, released ? &released_type : &own_type);

	if (!event)
		return JS_EXCEPTION;
	event->callback = JS_DupValue(ctx, argv[0]);
	count_released(ctx, released);
	/* Like the end of a connection, what follows from it reaches a frozen instance. */
	if (hosted)
		event->op.base.task.document = NULL;
	js_op_wake(&event->op);
	return JS_UNDEFINED;
}
