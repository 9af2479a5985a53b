/*
 * A shard is all that one serving thread keeps of the tenants that run on it. It belongs to that
 * thread: others only nudge it, and read its counters.
 */
#ifndef WEFT_HOST_RUN_SHARD_H
#define WEFT_HOST_RUN_SHARD_H

#include "host/run/tenant.h"
#include "sched/expect.h"

/**
 * struct shard_set - all the shards; only @next_home changes once they run
 * @budget:    bytes, for all instances
 * @descriptors: the most that the process may have
 * @first_id:  where the identifiers of invocations begin
 * @epoch:     for reading what the control thread and the keepers publish
 * @placer:    the control thread's, as is @next_home
 */
struct shard_set {
	struct shard *shards;
	unsigned int count, next_home;
	const struct server_settings *server;
	uint64_t budget, descriptors, first_id;
	ck_epoch_t *epoch;
	struct placer *placer;
};

/** shard_set_most() - the most threads that a tenant with @settings may have */
static inline unsigned int shard_set_most(const struct shard_set *set,
					  const struct settings *settings)
{
	return min(settings->limits.spread ?: set->count, set->count);
}

enum shard_nudge {
	NUDGE_STRAYS = 1 << 0, /* a tenant has been removed, replaced, or has left this thread */
	NUDGE_BUDGET = 1 << 1,
};

/**
 * struct shard_counters
 * @memory:    what its instances own
 * @inherited: what WebSockets hold, and background work for instances that have ended
 * @largest:   no instance of it owns more than this
 * @drained:   the process is past its ceiling, and this shard has no idle instance left to evict
 * @load_ns:   the sum of &seat_counters.load_ns over its seats
 */
struct shard_counters {
	uint64_t memory, inherited, largest, instances, frozen;
	bool drained;
	uint64_t load_ns;
};

/**
 * struct shard
 * @last_id:  that of its newest invocation
 * @work:     its invocations, its rollouts, and whatever else must finish before the thread stops
 * @services: what carries its functions' calls to others; for the thread's owner to set
 * @settled:  optional; called whenever @work falls to 0
 * @settling: it has no clients left, and stops once it has no @work
 * @awake:    its instances that are not frozen, the one that was used longest ago first
 * @frozen:   the others, in the same order
 * @instances: all of them, also those that are ending
 * @sockets:  the &struct seat_sockets that are in use; all are closed once it is @draining
 * @hibernation: the sets of WebSockets that it holds for Durable Objects
 * @check_at: the use of memory at which it next looks at the budget
 * @peak:     its greatest use since it last gave freed memory back to the system
 * @nudge:    posted by any thread, for the reasons in @nudged: look for instances to end
 */
struct shard {
	const struct shard_set *set;
	struct weft_io *io;
	struct weft_thread *thread;
	unsigned int index, spare_count;
	struct invocation *spare_invocations;
	uint64_t last_id;
	size_t work;
	const struct service_ops *services;
	void (*settled)(struct shard *shard);
	struct shard_counters counters;
	bool settling;
	struct weft_list awake, frozen, instances;
	struct weft_list sockets, hibernation;
	bool draining;
	struct weft_timer sweep;
	uint64_t check_at, peak;

	_Alignas(64) struct weft_message nudge;
	unsigned int nudged;
	ck_epoch_record_t reader;
};

extern __thread struct shard *shard_self;

/** shard_start() - set up the calling thread's shard of @set, which is zeroed */
struct shard *shard_start(const struct shard_set *set);
void shard_stop(struct shard *shard);

/** shard_nudge() - have it end the instances that it should not keep. Context: any thread. */
void shard_nudge(struct shard *shard, enum shard_nudge reason);

static inline void shard_work_begin(struct shard *shard)
{
	expect_thread(shard->thread);
	shard->work++;
}

static inline void shard_work_done(struct shard *shard)
{
	expect_thread(shard->thread);
	if (!--shard->work && unlikely(shard->settled))
		shard->settled(shard);
}

#endif
