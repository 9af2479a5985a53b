/*
 * The placer measures the load of threads and of busy tenants, gives each such tenant's controller
 * its turn in every round, and publishes what that decides. It is for the control thread, and costs
 * nothing while no tenant is busy.
 */
#ifndef WEFT_HOST_RUN_PLACER_H
#define WEFT_HOST_RUN_PLACER_H

#include "host/run/seat.h"

/* A seat looks at its load each time that this much more has come together. */
#define PLACER_REVIEW_NS (10 * WEFT_MSEC)

/** placer_new() - for the calling thread; NULL without memory */
struct placer *placer_new(const struct shard_set *set);

/** placer_stop() - leave every tenant where it is, for good. Context: before the shards stop. */
void placer_stop(struct placer *placer);

/** placer_free() - Context: the shards have stopped, and their messages have been delivered */
void placer_free(struct placer *placer);

void placer_review(struct seat *seat);

/** placer_notice() - have the placer follow @seat's tenant, if it is busy. The seat's thread. */
static inline void placer_notice(struct seat *seat)
{
	if (unlikely(seat->counters.load_ns - seat->reviewed_load >= PLACER_REVIEW_NS))
		placer_review(seat);
}

#endif
