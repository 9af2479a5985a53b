/* What residency.c and budget.c share. All is for the shard's own thread. */
#ifndef WEFT_HOST_BUDGET_H
#define WEFT_HOST_BUDGET_H

#include "host/instance.h"

/* Collections and evictions come a few at a time, so that no request waits behind thousands. */
#define BATCH 4
#define BATCH_PAUSE_NS (2 * WEFT_MSEC)

/** budget_count() - @instance now owns @used bytes. Context: any stack. */
void budget_count(struct instance *instance, uint64_t used);

/** budget_enforce() - evict and kill as the budget calls for. Context: the scheduler stack. */
void budget_enforce(struct shard *shard);

/** residency_sweep_by() - have the next sweep, which enforces the budget, come by @deadline */
void residency_sweep_by(struct shard *shard, uint64_t deadline);

static inline bool residency_is_idle(const struct instance *instance)
{
	return instance->ready && !instance_busy(instance) && instance->site->instance == instance;
}

#endif
