/* From a Host header to a tenant. The control thread makes and publishes a table; any may read it. */
#ifndef WEFT_HOST_FRONT_ROUTES_H
#define WEFT_HOST_FRONT_ROUTES_H

#include "host/run/tenant.h"

/**
 * struct routes - it never changes once it is made, and its tenants last as long as it does
 * @generation: no two tables have the same
 * @only:       the tenant that gets every request, when a single file is served
 * @has_hosts:  some key is a whole host name
 */
struct routes {
	struct ref ref;
	_Alignas(64) uint64_t generation;
	struct tenant *only;
	struct route *table;
	size_t mask;
	bool has_hosts;
	struct weft_buf keys;
	struct roster *roster;
};

/** routes_new() - a table of @roster, by name and by the hosts that @config gives; or NULL */
struct routes *routes_new(struct roster *roster, const struct config *config, uint64_t generation);

/** routes_find() - who answers for the value of a Host header, or NULL */
struct tenant *routes_find(const struct routes *routes, struct weft_str host);

#endif
