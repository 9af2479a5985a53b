/* Starting and stopping a shard, and nudging it from other threads. */
#include "host/run/hibernation.h"
#include "host/run/invocation.h"
#include "host/run/residency.h"
#include "host/run/sockets.h"

__thread struct shard *shard_self;

static void take_nudge(struct weft_message *message)
{
	struct shard *shard = container_of(message, struct shard, nudge);
	unsigned int reasons = __atomic_exchange_n(&shard->nudged, 0, __ATOMIC_ACQ_REL);

	if (reasons & NUDGE_STRAYS)
		residency_retire_strays(shard);
	budget_enforce(shard);
}

void shard_nudge(struct shard *shard, enum shard_nudge reason)
{
	if (__atomic_fetch_or(&shard->nudged, reason, __ATOMIC_ACQ_REL))
		return;
	shard->nudge.deliver = take_nudge;
	weft_thread_post(shard->thread, &shard->nudge);
}

struct shard *shard_start(const struct shard_set *set)
{
	unsigned int index = weft_thread_index(weft_thread_self);
	struct shard *shard = shard_self = &set->shards[index];

	shard->set = set;
	shard->thread = weft_thread_self;
	shard->io = weft_thread_io(weft_thread_self);
	shard->index = index;
	shard->last_id = set->first_id + index;
	weft_list_init(&shard->instances);
	residency_init(shard);
	weft_list_init(&shard->sockets);
	weft_list_init(&shard->hibernation);
	ck_epoch_register(set->epoch, &shard->reader, NULL);
	return shard;
}

void shard_stop(struct shard *shard)
{
	expect_scheduler_stack(shard->thread);
	weft_timer_stop(shard->io, &shard->sweep);
	hibernation_close(shard, NULL, "");
	sockets_stop(shard);
	invocation_free_spares(shard);
}
