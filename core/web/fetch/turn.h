/* Limits how many of a realm's fetches use the network at once. The rest wait their turn. */
#ifndef WEFT_WEB_TURN_H
#define WEFT_WEB_TURN_H

#include "js/op.h"

#define WEB_MAX_OPEN_FETCHES 1024
#define WEB_MAX_FETCH_WAIT_S 30

/**
 * struct web_turn - all zeroes, it has not been asked for
 * @granted: if this is false when @op is woken, the wait was too long
 */
struct web_turn {
	struct web_turns *turns;
	struct js_op *op;
	struct weft_list link;
	struct weft_timer timer;
	bool granted;
};

/** web_turn_ask() - grant @turn at once, or else wake @op later; 0, or -1 if it threw */
int web_turn_ask(struct web_turn *turn, struct js_op *op);

/** web_turn_end() - give it up, or stop waiting; harmless if repeated. Context: any stack. */
void web_turn_end(struct web_turn *turn);

#endif
