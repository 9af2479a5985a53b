/* Making and freeing a tenant. */
#include <stdlib.h>

#include "host/run/seat.h"
#include "store/cache.h"

static void tenant_destroy(void *object)
{
	struct tenant *tenant = tenant_of(object);

	for (unsigned int i = 0; i < tenant->threads; i++)
		seat_free(tenant->seats[i]);
	cache_close(tenant->cache);
	deployment_clear(&tenant->deployment);
	free(tenant->cron);
	free(tenant);
}

struct tenant *tenant_new(struct shard_set *set, const struct settings *settings, int keeper,
			  bool alone)
{
	struct tenant *tenant = calloc(1, sizeof(*tenant) + set->count * sizeof(struct seat *));

	if (!tenant)
		return NULL;
	ref_init(&tenant->deployment.ref, tenant_destroy);
	tenant->threads = set->count;
	/* Nothing is known of its load yet, and homes in turn spread the idle tenants' memory. */
	tenant->placement.home = keeper < 0 ? set->next_home++ % set->count : (unsigned int)keeper;
	tenant->placement.spread = alone ? shard_set_most(set, settings) : 1;
	tenant->deployment.keeper = set->shards[tenant->placement.home].thread;
	tenant->tracked = alone || set->count == 1;
	return tenant;
}
