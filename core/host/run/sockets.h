/* A tenant's WebSockets on one thread, and the invocations that they keep going. For that thread. */
#ifndef WEFT_HOST_RUN_SOCKETS_H
#define WEFT_HOST_RUN_SOCKETS_H

#include <weft/websocket.h>

#include "host/run/invocation.h"

/**
 * struct seat_sockets - made when its seat first needs it, and freed with that
 * @in_shard: in its shard's list while @account has parts; it then has a hold on @seat
 * @works:    it counts as its shard's work, as it does while @account has links
 * @answers:  the automatic responses that hibernation.c has sent in the period before @answers_until
 * @memory, @open, @shed: how much of the account's the counters and the log have
 */
struct seat_sockets {
	struct weft_ws_account account;
	struct seat *seat;
	struct weft_list in_shard;
	bool works;
	unsigned int answers;
	uint64_t answers_until;
	uint64_t memory, open, shed;
};

/** sockets_account() - @seat's, with its present limits; NULL without memory */
struct weft_ws_account *sockets_account(struct seat *seat);

/** sockets_admit() - whether its limits allow @invocation to answer with the loose @end */
bool sockets_admit(struct invocation *invocation, const struct weft_ws *end);

/** sockets_keep() - whether @invocation, which is extended, must stay for a WebSocket. Its task. */
bool sockets_keep(struct invocation *invocation);

/** sockets_let_go() - @invocation, which is connected, is ending */
void sockets_let_go(struct invocation *invocation);

/** sockets_review() - close those of @instance if its tenant has another version now, or is gone */
void sockets_review(struct instance *instance);

/** sockets_note_deploy() - have every thread review those of @tenant. Context: any thread. */
void sockets_note_deploy(struct tenant *tenant);

/** sockets_close_removed() - close those of tenants that are gone, also if no instance has them */
void sockets_close_removed(struct shard *shard);

/** sockets_drain() - close all of @shard's, and those that come later */
void sockets_drain(struct shard *shard);

/** sockets_stop() - cut what is left of them */
void sockets_stop(struct shard *shard);

#endif
