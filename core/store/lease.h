/* Leases on the Redis server, by which only one of several nodes does what is due in a minute. */
#ifndef WEFT_STORE_LEASE_H
#define WEFT_STORE_LEASE_H

#include "store/redis.h"

/**
 * struct redis_lease - its user sets the first group of fields, whose strings must last until @done
 * @minute: since 1970. It is refused if it or one of the @window minutes after it has been granted.
 * @holder: who asks. The holder that has been granted a lease may ask for it again.
 * @done:   called as &redis_call_ops.done is; without a @cause, @granted has the answer
 */
struct redis_lease {
	const char *tenant, *name;
	int64_t minute, window;
	uint64_t holder;
	void (*done)(struct redis_lease *lease, const char *cause);

	bool granted;
	struct redis_call call;
};

/** lease_ask() - Context: a runtime's thread */
void lease_ask(struct redis_lease *lease);

#endif
