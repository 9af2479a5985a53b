/*
 * Calls of weft's one script, redis.lua, on the Valkey or Redis server that several nodes share.
 *
 * A call is made of steps that are each small, so that none holds up the server or an event loop.
 * Each runtime's thread has a few connections of its own, at which its calls' owners take turns.
 */
#ifndef WEFT_STORE_REDIS_H
#define WEFT_STORE_REDIS_H

#include <hiredis/hiredis.h>
#include <weft/buf.h>

#include "lib/compiler.h"
#include "store/redis_url.h"

/* About what an owner sends and receives in one turn, in bytes. */
#define REDIS_TURN (256 * KIB)

/** redis_configure() - Context: before any thread starts */
void redis_configure(const struct redis_url *url);
bool redis_is_used(void);

/** redis_check() - connect now, so that the log tells of a fault before a tenant meets it */
void redis_check(void);

/* The script's arguments. */
struct redis_step {
	struct weft_buf bytes;
	unsigned int count;
};

void redis_add(struct redis_step *step, struct weft_str argument);
void redis_add_number(struct redis_step *step, int64_t number);

struct redis_call;

/**
 * struct redis_call_ops - all are called on the submitter's scheduler stack
 * @ask:    add the arguments of its next step, or none to end the call. It may be asked for the same
 *          step again. It returns how much of the turn that takes besides the arguments: a call that
 *          writes must take all of it, unless the step is its last.
 * @answer: take the script's result, which is no error. It returns whether another step follows.
 * @done:   the last. @cause is NULL, or goes on from "the server" and names no address or password.
 * @may_pass: optional, for a call that writes: whether it may take effect between the steps of its
 *          owner's earlier @read
 */
struct redis_call_ops {
	size_t (*ask)(struct redis_call *call, struct redis_step *step);
	bool (*answer)(struct redis_call *call, const redisReply *reply);
	void (*done)(struct redis_call *call, const char *cause);
	bool (*may_pass)(struct redis_call *call, struct redis_call *read);
};

/**
 * struct redis_call
 * @owner:   any address. One owner's calls from one thread take effect in their order.
 * @used_ns: how long its thread has worked on it
 */
struct redis_call {
	const struct redis_call_ops *ops;
	const void *owner;
	bool writes;
	uint64_t used_ns;
	struct weft_list link;
};

/** redis_submit() - no operation is called before this returns. Context: a runtime's thread. */
void redis_submit(struct redis_call *call);

#endif
