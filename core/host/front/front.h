/*
 * A front is one serving thread's side of HTTP: its listener, its connections, and the first step of
 * each request. It belongs to that thread: others only post to it, and read its counters.
 *
 * Fronts talk to each other by batched messages alone, so all that one sends arrives in order.
 */
#ifndef WEFT_HOST_FRONT_FRONT_H
#define WEFT_HOST_FRONT_FRONT_H

#include <weft/http_server.h>

#include "host/front/affinity.h"
#include "host/front/routes.h"
#include "host/run/shard.h"

/**
 * struct front_set - all the fronts; only @routes changes once they run
 * @listen_fds: one for each front, all on one address
 * @tls:        optional
 * @routes:     published by the control thread
 */
struct front_set {
	struct front *fronts;
	unsigned int count;
	const struct server_settings *server;
	int *listen_fds;
	struct weft_tls_context *tls;
	struct routes *routes;
};

struct front_counters {
	uint64_t accepted, forwarded, handed_over, unrouted;
};

/**
 * struct front
 * @thread:    other fronts read it, so it shares its cache line with nothing that changes
 * @forwards:  requests of its connections that other threads are working on
 * @leaving:   it takes no more connections, and passes none on
 * @deal_debt: limits its rate of connections for the dealer: each moves this time further ahead
 * @kept:      how many connections it has kept for itself, past that rate
 * @turn:      on the dealer, the next connection's ticket
 * @progress:  optional; called when front_accepts() or front_has_clients() may have become false
 * @refresh:   posted by the control thread, while @refresh_posted: drop the old routes
 */
struct front {
	struct weft_thread *thread;
	const struct front_set *set;
	unsigned int index;

	_Alignas(64) struct shard *shard;
	struct routes *routes;
	struct weft_http_server *server;
	size_t forwards;
	struct front_counters counters;
	bool leaving;
	struct weft_listener *listener;
	uint64_t deal_debt;
	uint32_t kept, turn;
	void (*progress)(struct front *front);

	_Alignas(64) struct weft_message refresh;
	bool refresh_posted;
};

extern __thread struct front *front_self;

/** front_start() - set up the front of @shard's thread in @set, which is zeroed; 0 or -ENOMEM */
int front_start(const struct front_set *set, struct shard *shard);
void front_stop(struct front *front);

/** front_publish() - route to @roster from now on; 0 or -ENOMEM. Context: the control thread. */
int front_publish(struct front_set *set, struct roster *roster, const struct config *config,
		  ck_epoch_t *epoch);

/** front_refresh() - have it let go of old routes, even if it gets no request. Any thread. */
void front_refresh(struct front *front);

/** front_routes() - the latest, which stay valid until the next call */
struct routes *front_routes(struct front *front);

bool front_has_clients(const struct front *front);

static inline void front_progressed(struct front *front)
{
	if (unlikely(front->progress))
		front->progress(front);
}

/* What a front keeps with each connection. The first two fields are for its way to another thread. */
struct front_connection {
	struct weft_message arrival;
	struct weft_server_connection *detached;
	struct affinity affinity;
};

/* accept.c */

void front_accept(struct front *front);

/**
 * front_leave() - stop accepting, and close each connection once it is idle
 *
 * When front_accepts() is false, every connection that it had to pass on has been posted.
 */
void front_leave(struct front *front);

static inline bool front_accepts(const struct front *front)
{
	return front->listener;
}

#endif
