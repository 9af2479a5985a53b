/*
 * Answering a fetch from a tenant's static assets, with no invocation and no instance.
 *
 * Any serving thread may do so, whether or not the tenant is placed there. For its scheduler stack.
 */
#ifndef WEFT_HOST_RUN_ASSET_HIT_H
#define WEFT_HOST_RUN_ASSET_HIT_H

#include "host/run/seat.h"

/**
 * asset_hit() - conclude @caller, if @assets and not the script are to answer it
 * @id: as &conclusion.id
 *
 * Return: whether it did. The caller is then to be released at once, as its answer sends itself.
 */
bool asset_hit(struct seat *seat, const struct assets *assets, struct caller *caller, uint64_t id);

/** asset_hit_latest() - the same with @tenant's latest version, which writes nothing that is shared */
bool asset_hit_latest(struct shard *shard, struct tenant *tenant, struct caller *caller);

#endif
