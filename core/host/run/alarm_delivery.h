/* One alarm's way from the control thread to its object's thread, and its outcome's way back. */
#ifndef WEFT_HOST_RUN_ALARM_DELIVERY_H
#define WEFT_HOST_RUN_ALARM_DELIVERY_H

#include "host/run/objects.h"
#include "workers/object_storage/alarm_trigger.h"

/**
 * struct alarm_delivery - its sender sets the first group of fields, and zeroes the rest
 * @ended: called on the sender's thread, once nothing else uses it
 */
struct alarm_delivery {
	struct object_address object;
	struct alarm_input input;
	void (*ended)(struct alarm_delivery *delivery);

	enum outcome outcome;
	struct tenant *tenant;
	struct weft_thread *sender;
	struct weft_message message;
	struct call_address address;
	struct caller caller;
};

/** alarm_deliver() - this cannot fail, as @delivery->ended is told of that */
void alarm_deliver(const struct shard_set *shards, struct tenant *tenant,
		   struct alarm_delivery *delivery);

#endif
