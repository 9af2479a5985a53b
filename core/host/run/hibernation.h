/* The WebSockets that the host holds for Durable Objects. For any stack of the objects' thread. */
#ifndef WEFT_HOST_RUN_HIBERNATION_H
#define WEFT_HOST_RUN_HIBERNATION_H

#include "host/run/objects.h"

/** hibernation_set_of() - for &function_ops.held_sockets */
struct held_set *hibernation_set_of(struct object *object);

/**
 * hibernation_part() - the live object of @record has ended, and is about to give that up
 * @failure: the reason with which its sockets are closed, which must be a literal; NULL to keep them
 */
void hibernation_part(struct object_record *record, const char *failure);

/** hibernation_review() - close those of tenants that have another version now, or are gone */
void hibernation_review(struct shard *shard);

/** hibernation_close() - close those of @seat, or with NULL all of @shard's, and tell no object */
void hibernation_close(struct shard *shard, const struct seat *seat, const char *reason);

#endif
