/* A tenant is a deployment together with the threads that it runs on. Any thread may read it. */
#ifndef WEFT_HOST_RUN_TENANT_H
#define WEFT_HOST_RUN_TENANT_H

#include "host/deploy/deployment.h"
#include "host/run/placement.h"
#include "store/vault.h"

struct shard_set;

/**
 * struct tenant - its last reference frees it, on any thread
 * @placement: atomic; the control thread writes it. Until there is a version, it is just the keeper.
 * @tracked:   atomic; no seat need tell the placer of it, as that is done or it can never move
 * @cache:     atomic; what its `caches` holds, or NULL
 * @objects:   atomic; the table of its Durable Objects, which its keeper sets; or NULL
 * @cron:      the control thread's, or NULL; its triggers have been looked at up to @cron_minute
 * @seats:     one for each of the @threads, which makes its own when it first needs it
 */
struct tenant {
	struct deployment deployment;
	struct placement placement;
	uint16_t threads;
	bool tracked;
	struct cache *cache;
	struct object_home *objects;
	struct cron_record *cron;
	int64_t cron_minute;
	struct seat *seats[];
};

/**
 * tenant_new() - for &folder_ops.create; NULL without memory
 * @keeper: the index of the thread that it must begin on, or -1
 * @alone:  it is a single file, so it has all the threads that its @settings allow, for good
 */
struct tenant *tenant_new(struct shard_set *set, const struct settings *settings, int keeper,
			  bool alone);

/**
 * tenant_data_name() - what its data is stored under, while @code is its version
 *
 * That is its own name. But a project that is served alone goes by the name in its config, if it has
 * one, so that it keeps its data when its folder is renamed.
 */
static inline const char *tenant_data_name(const struct tenant *tenant, const struct code *code)
{
	const struct deployment *deployment = &tenant->deployment;

	return deployment->source.project && code && code->name ? code->name : deployment->name;
}

static inline struct vault_limits tenant_data_limits(const struct settings *settings)
{
	return (struct vault_limits){ settings->limits.storage_mb * MIB,
				      settings->limits.memory_mb * MIB };
}

static inline struct tenant *tenant_of(struct deployment *deployment)
{
	return container_of(deployment, struct tenant, deployment);
}

static inline struct placement tenant_placement(const struct tenant *tenant)
{
	struct placement placement;

	__atomic_load(&tenant->placement, &placement, __ATOMIC_RELAXED);
	return placement;
}

/** tenant_seat() - its seat on the thread at @index, or NULL; for reading its counters */
static inline const struct seat *tenant_seat(const struct tenant *tenant, unsigned int index)
{
	return __atomic_load_n(&tenant->seats[index], __ATOMIC_ACQUIRE);
}

/** placement_has() - whether the thread at @index, of @threads, is one of those in @placement */
static inline bool placement_has(struct placement placement, unsigned int index,
				 unsigned int threads)
{
	return index + (index < placement.home ? threads : 0) - placement.home < placement.spread;
}

#endif
