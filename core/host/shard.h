/* What one serving thread owns. Other threads only post to it, and read its counters. */
#ifndef WEFT_HOST_SHARD_H
#define WEFT_HOST_SHARD_H

#include "host/client.h"
#include "host/host.h"

/* What the control thread can tell a shard to do. Each is answered by control_shard_ready(). */
enum shard_order {
	SHARD_ACCEPT,
	SHARD_CLOSE,  /* stop accepting, and answer once no client is left */
	SHARD_SETTLE, /* answer once no work is left */
};

enum shard_nudge {
	NUDGE_REMOVED = 1 << 0, /* a tenant has been */
	NUDGE_BUDGET = 1 << 1,
};

/**
 * struct shard_counters
 * @memory:    what its instances own
 * @inherited: what background work still holds for instances that have ended
 * @largest:   no instance of it owns more than this
 * @drained:   the process is past its ceiling, and this shard has no idle instance left to evict
 */
struct shard_counters {
	uint64_t memory, inherited, largest, instances, frozen, accepted, forwarded, unrouted;
	bool drained;
};

/**
 * struct shard
 * @forwards: requests of its connections that other shards are working on
 * @work:     its requests, builds and bridges
 * @awake:    its instances that are not frozen, the one that was used longest ago first; @frozen too
 * @check_at: the use of memory at which it next looks at the budget
 * @peak:     its greatest use since it last gave freed memory back to the system
 * @nudge:    posted by any thread, for the reasons in @nudged: look for instances to end
 */
struct shard {
	struct host *host;
	struct weft_io *io;
	struct weft_thread *thread;
	unsigned int index;
	struct routes *routes;
	struct request *spare_requests;
	unsigned int spare_count;
	uint64_t last_request_id;
	size_t forwards, work;
	bool owes_answer, connections_closed;
	struct shard_counters counters;
	struct weft_http_server *server;
	struct weft_listener *listener;
	struct weft_list awake, frozen;
	struct weft_timer sweep;
	uint64_t check_at, peak;

	_Alignas(64) enum shard_order order;
	struct weft_message ordered, answer, nudge;
	unsigned int nudged;
	ck_epoch_record_t reader;
};

extern __thread struct shard *shard_self;

/* For &struct weft_runtime_config, with the host as its user. */
int shard_enter(struct weft_thread *thread, void *user);
void shard_leave(struct weft_thread *thread, void *user);

/** shard_order() - Context: the control thread, once the shard has answered the last order */
void shard_order(struct shard *shard, enum shard_order order);

/** shard_nudge() - have it drop old routes, and the instances that it should not keep. Any thread. */
void shard_nudge(struct shard *shard, enum shard_nudge reason);

/** shard_routes() - the latest, which stay valid until the next call */
struct routes *shard_routes(struct shard *shard);

void shard_check_order(struct shard *shard);

static inline void shard_work_done(struct shard *shard)
{
	if (!--shard->work && unlikely(shard->owes_answer))
		shard_check_order(shard);
}

/* forward.c */

/** forward_request() - have @target answer @client, which is one of this shard's connections */
void forward_request(struct shard *shard, struct shard *target, struct tenant *tenant,
		     struct client *client);

/* residency.c and budget.c: which instances stay in memory. */

struct instance;

void residency_init(struct shard *shard);

/** residency_admit() - make room for one more instance; false if the busy ones fill the budget */
bool residency_admit(struct shard *shard);

/** residency_touch() - @instance is new, or in use: thaw it, and bring its figures up to date */
void residency_touch(struct instance *instance);

/** residency_count() - only the figures */
void residency_count(struct instance *instance);

/** residency_forget() - @instance is ending; may be repeated */
void residency_forget(struct instance *instance);

/** residency_prune() - end the instances of removed tenants, and those past the budget */
void residency_prune(struct shard *shard, bool tenants_removed);

#endif
