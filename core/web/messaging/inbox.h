/*
 * An inbox is a queue of clones that any thread may push to, and that has one owner at a time.
 *
 * Messages wait in the inbox and not on a thread, so they keep their order when it changes hands.
 * An owner that has run out of them leaves a bell; the next sender takes it and posts it to the
 * owner's thread, with a count of the owner's liveness. A burst therefore costs one wake-up.
 */
#ifndef WEFT_WEB_INBOX_H
#define WEFT_WEB_INBOX_H

#include "js/op.h"
#include "web/messaging/format.h"

/**
 * struct web_inbox - all zeroes, it is empty
 * @pushed:   shared: a stack, the newest on top
 * @bell:     shared: there while the owner waits
 * @finished: shared: nothing more will come
 * @backlog:  the owner's: what it has taken off the stack, the oldest first
 * @pump:     the owner's: what is reading it
 */
struct web_inbox {
	struct web_clone *pushed;
	struct web_bell *bell;
	bool finished;
	struct web_clone *backlog;
	struct web_pump *pump;
};

/** web_inbox_push() - Context: any thread. Only on the owner's may @clone be on a ledger. */
void web_inbox_push(struct web_inbox *inbox, struct web_clone *clone);

/** web_inbox_finish() - for its only sender: the pump ends after what is there. Any thread. */
void web_inbox_finish(struct web_inbox *inbox);

/** web_inbox_drain() - take all its messages, and return them in front of @list */
struct web_clone *web_inbox_drain(struct web_inbox *inbox, struct web_clone *list);

/** web_inbox_stop() - part it from its pump, if any. Context: any stack of the owner's thread. */
void web_inbox_stop(struct web_inbox *inbox);

/* @clone is borrowed. */
typedef void web_receive_fn(JSContext *ctx, JSValueConst receiver, struct web_clone *clone);

/* Gives an inbox's messages to @receive, a task each. It keeps @receiver alive, but no scope. */
struct web_pump {
	struct js_op op;
	struct web_inbox *inbox;
	struct web_bell *bell;
	bool waiting;
	JSValue receiver;
	web_receive_fn *receive;
};

/** web_inbox_start() - give @inbox a pump, unless it has one. Return: 0, or -1 if it threw. */
int web_inbox_start(JSContext *ctx, struct web_inbox *inbox, JSValueConst receiver,
		    web_receive_fn *receive);

#endif
