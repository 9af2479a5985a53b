/*
 * Suspending a tenant on every thread, as while its data is replaced. For the control thread.
 *
 * All its instances are killed, also those of a tenant that had its name before. Invocations that have
 * not started wait, within their limits, for the instances that it gets once it is resumed; but
 * events for its Durable Objects fail.
 */
#ifndef WEFT_HOST_RUN_SUSPENSION_H
#define WEFT_HOST_RUN_SUSPENSION_H

#include "host/run/shard.h"

/**
 * struct suspension - a tenant has at most one at a time. Its user sets the first group of fields.
 * @tenant: the user keeps a reference
 * @done:   called when no instance is left, or with @failed for lack of memory; and once resumed
 */
struct suspension {
	const struct shard_set *shards;
	struct tenant *tenant;
	void (*done)(struct suspension *suspension);

	bool failed, resuming;
	unsigned int waiting;
	struct suspension_part *parts;
};

/** suspension_begin() - Return: 0, after which it must be ended; or -ENOMEM. */
int suspension_begin(struct suspension *suspension);

/** suspension_end() - Context: after the first call of @suspension->done */
void suspension_end(struct suspension *suspension);

#endif
