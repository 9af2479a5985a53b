/* One connection to the Redis server, for the thread that opens it. */
#ifndef WEFT_STORE_REDIS_LINK_H
#define WEFT_STORE_REDIS_LINK_H

#include "store/redis.h"

struct redis_link;
struct weft_dns;

/**
 * struct redis_link_ops - each is called from the event loop
 * @ready:   it has logged in, or has had the replies to all that was sent; it may be closed in here
 * @replied: the script's result for the oldest step that had none; or NULL, with @cause. If that is
 *           NULL too the step has not run, and the link fails with no @cause once the rest have come.
 * @failed:  it must be closed. With @silent, the server has not answered in time.
 */
struct redis_link_ops {
	void (*ready)(void *user);
	void (*replied)(void *user, const redisReply *reply, const char *cause);
	void (*failed)(void *user, const char *cause, bool silent);
};

/** redis_link_open() - NULL without memory */
struct redis_link *redis_link_open(struct weft_dns *dns, const struct redis_link_ops *ops,
				   void *user);
void redis_link_close(struct redis_link *link);

/** redis_link_send() - Context: the link has been ready */
void redis_link_send(struct redis_link *link, const struct redis_step *step);

#endif
