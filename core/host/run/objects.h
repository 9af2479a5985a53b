/*
 * Where Durable Objects live, and which instance holds each.
 *
 * All the objects under one tenant's name live on one thread for as long as the process runs, also if
 * the tenant is removed and comes back. So a table on that thread is enough to keep an object from
 * having two live instances. An event is an invocation whose caller has an &call_address.object, and
 * is given to seat_submit() there.
 */
#ifndef WEFT_HOST_RUN_OBJECTS_H
#define WEFT_HOST_RUN_OBJECTS_H

#include "host/run/seat.h"
#include "workers/objects/object.h"

/**
 * struct object_record - one object's entry in that table, which can outlive instances
 * @address: its space and its identifier
 * @holds:   its life's, and those of object_record_get()
 * @life:    the live object, or NULL
 * @waiting: the events that wait for that to end, by their &invocation.in_object
 * @sockets: for its hibernated WebSockets
 */
struct object_record {
	struct object_address address;
	struct object_home *home;
	unsigned int holds;
	struct object_life *life;
	struct weft_list waiting;
	struct object_sockets *sockets;
};

/** objects_shard() - where @tenant's objects live, which is on its keeper. Context: any thread. */
struct shard *objects_shard(const struct shard_set *set, struct tenant *tenant);

/** objects_thread_of() - the keeper that a tenant called @name must have, or -1. Any thread. */
int objects_thread_of(const char *name);

/* These are for any stack of that shard's thread. */

/** object_record_get() - that at @address, which has a space, with a hold; NULL if there can be none */
struct object_record *object_record_get(struct tenant *tenant,
					const struct object_address *address);
void object_record_put(struct object_record *record);

/** objects_settle() - evict idle objects soon, as the stubs that they hold keep @shard at work */
void objects_settle(struct shard *shard);

/** object_record_of() - that of an object which is not over, with no further hold */
struct object_record *object_record_of(struct object *object);

#endif
