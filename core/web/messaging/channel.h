/* A channel is two ends, each with an inbox for what the other sends. Each end has one owner. */
#ifndef WEFT_WEB_CHANNEL_H
#define WEFT_WEB_CHANNEL_H

#include "web/messaging/inbox.h"

/* @open_ends is used in the first end alone. */
struct web_end {
	struct web_inbox inbox;
	struct web_end *peer;
	unsigned int open_ends;
};

/** web_channel_new() - one end, whose @peer is the other; or NULL */
struct web_end *web_channel_new(void);

/** web_end_send() - @clone is consumed; it is dropped if the other end is closed */
void web_end_send(struct web_end *end, struct web_clone *clone);

/** web_end_abandon() - close @end, and return its unread messages in front of @list */
struct web_clone *web_end_abandon(struct web_end *end, struct web_clone *list);

/** web_end_close() - close it, and free those. NULL is ignored. */
void web_end_close(struct web_end *end);

#endif
