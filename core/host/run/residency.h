/* Which instances stay in memory. All is for the shard's own thread. */
#ifndef WEFT_HOST_RUN_RESIDENCY_H
#define WEFT_HOST_RUN_RESIDENCY_H

#include "host/run/instance.h"

/* Collections and evictions come a few at a time, so that no request waits behind thousands. */
#define BATCH 4
#define BATCH_PAUSE_NS (2 * WEFT_MSEC)

/* An instance that is in use is touched at least this often. */
#define TOUCH_NS (50 * WEFT_MSEC)

/* residency.c */

void residency_init(struct shard *shard);

/** residency_touch() - @instance is new, or in use: thaw it, and bring its figures up to date */
void residency_touch(struct instance *instance);

/** residency_count() - only bring its figures up to date */
void residency_count(struct instance *instance);

/** residency_forget() - @instance is ending; may be repeated */
void residency_forget(struct instance *instance);

/** residency_retire_strays() - retire the instances of tenants that are removed or placed elsewhere */
void residency_retire_strays(struct shard *shard);

/** residency_sweep_by() - have the next sweep, which enforces the budget, come by @deadline */
void residency_sweep_by(struct shard *shard, uint64_t deadline);

static inline bool residency_is_idle(const struct instance *instance)
{
	return instance->ready && !instance_busy(instance) &&
	       instance->seat->instance == instance && objects_are_idle(instance);
}

/* budget.c */

/** budget_admit() - make room for one more instance; false if the busy ones fill the budget */
bool budget_admit(struct shard *shard);

/** budget_count() - @instance now owns @used bytes. Context: any stack. */
void budget_count(struct instance *instance, uint64_t used);

/** budget_enforce() - evict and kill as the budget calls for. Context: the scheduler stack. */
void budget_enforce(struct shard *shard);

#endif
