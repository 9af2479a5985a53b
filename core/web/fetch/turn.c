/* Queues a realm's fetches while too many of them use the network. */
#include "web/fetch/turn.h"

struct web_turns {
	unsigned int granted;
	struct weft_list waiting;
};

JS_CLASS(web_turns_class) = { .name = "FetchTurns", .size = sizeof(struct web_turns) };

JS_SLOT(turns_slot);

static struct web_turns *turns_of(JSContext *ctx)
{
	struct web_turns *turns = js_unwrap(*js_slot(ctx, &turns_slot), &web_turns_class);
	JSValue holder;

	if (turns)
		return turns;
	holder = js_new(ctx, &web_turns_class, JS_UNDEFINED, &turns);
	if (JS_IsException(holder))
		return NULL;
	weft_list_init(&turns->waiting);
	*js_slot(ctx, &turns_slot) = holder;
	return turns;
}

static void stop_waiting(struct web_turn *turn)
{
	weft_list_del(&turn->link);
	weft_timer_stop(js_io(), &turn->timer);
}

static void waited_too_long(struct weft_timer *timer)
{
	js_op_wake(container_of(timer, struct web_turn, timer)->op);
}

int web_turn_ask(struct web_turn *turn, struct js_op *op)
{
	struct web_turns *turns = turns_of(op->ctx);

	if (!turns)
		return -1;
	turn->turns = turns;
	turn->op = op;
	if (turns->granted < WEB_MAX_OPEN_FETCHES) {
		turns->granted++;
		turn->granted = true;
		return 0;
	}
	weft_list_add_tail(&turn->link, &turns->waiting);
	weft_timer_init(&turn->timer, waited_too_long);
	weft_timer_start(js_io(), &turn->timer, weft_now() + WEB_MAX_FETCH_WAIT_S * WEFT_SEC);
	return 0;
}

void web_turn_end(struct web_turn *turn)
{
	struct web_turns *turns = turn->turns;
	struct web_turn *next;

	if (!turns)
		return;
	turn->turns = NULL;
	if (!turn->granted) {
		stop_waiting(turn);
	} else if (weft_list_empty(&turns->waiting)) {
		turns->granted--;
	} else {
		next = weft_list_first(&turns->waiting, struct web_turn, link);
		stop_waiting(next);
		next->granted = true;
		js_op_wake(next->op);
	}
}
