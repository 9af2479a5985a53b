/* From a Host header to a tenant, in an open-addressed table that is at most half full. */
#include <stdlib.h>

#include "host/tenant.h"

/* @key is an offset in &routes.keys. */
struct route {
	struct tenant *tenant;
	uint32_t key, len;
};

/* FNV-1a, blind to letter case. Only the operator chooses the keys. */
static uint32_t hash_name(struct weft_str name)
{
	uint32_t hash = 0x811c9dc5;

	for (size_t i = 0; i < name.len; i++)
		hash = (hash ^ ((unsigned char)name.data[i] | 0x20)) * 0x01000193;
	return hash ^ hash >> 15;
}

/* The route of @name, or the empty one where it would be. */
static struct route *locate(const struct routes *routes, struct weft_str name)
{
	const char *keys = weft_buf_str(&routes->keys).data;

	for (size_t i = hash_name(name);; i++) {
		struct route *route = &routes->table[i & routes->mask];

		if (!route->tenant ||
		    weft_str_iequal(name, (struct weft_str){ keys + route->key, route->len }))
			return route;
	}
}

struct tenant *routes_find(const struct routes *routes, struct weft_str host)
{
	struct weft_str label = { host.data, 0 };
	struct tenant *tenant;

	while (label.len < host.len && host.data[label.len] != '.' && host.data[label.len] != ':')
		label.len++;
	if (routes->has_hosts && host.len) {
		const char *colon = memchr(host.data, ':', host.len);

		host.len = colon ? (size_t)(colon - host.data) : host.len;
		host.len -= host.len && host.data[host.len - 1] == '.';
		tenant = locate(routes, host)->tenant;
		if (tenant)
			return tenant;
	}
	return locate(routes, label)->tenant;
}

static int compare_name_with_tenant(const void *name, const void *tenant)
{
	return strcasecmp(name, (*(struct tenant *const *)tenant)->name);
}

struct tenant *routes_tenant(const struct routes *routes, const char *name)
{
	struct tenant **found = NULL;

	if (routes && routes->count)
		found = bsearch(name, routes->tenants, routes->count, sizeof(struct tenant *),
				compare_name_with_tenant);
	return found ? *found : NULL;
}

static void add_route(struct routes *routes, const char *name, struct tenant *tenant)
{
	struct route route = { tenant, routes->keys.len, strlen(name) };

	weft_buf_puts(&routes->keys, name);
	if (tenant && !routes->keys.failed)
		*locate(routes, weft_str_of(name)) = route;
}

static void routes_destroy(void *object)
{
	struct routes *routes = object;

	for (size_t i = 0; i < routes->count; i++)
		shared_put(routes->tenants[i]);
	weft_buf_free(&routes->keys);
	free(routes->tenants);
	free(routes->table);
	free(routes);
}

static bool fill_table(struct routes *routes, const struct config *config)
{
	size_t size = 2;

	while (size < 2 * (routes->count + config->host_count))
		size *= 2;
	routes->mask = size - 1;
	routes->table = calloc(size, sizeof(*routes->table));
	if (!routes->table)
		return false;
	for (size_t i = 0; i < routes->count; i++)
		add_route(routes, routes->tenants[i]->name, routes->tenants[i]);
	for (size_t i = 0; i < config->host_count; i++)
		add_route(routes, config->hosts[i].name,
			  routes_tenant(routes, config->hosts[i].tenant));
	routes->has_hosts = config->host_count;
	return !routes->keys.failed;
}

struct routes *routes_new(struct weft_buf *tenants, const struct config *config)
{
	struct routes *routes = aligned_alloc(_Alignof(struct routes), sizeof(*routes));
	struct tenant **array = (struct tenant **)tenants->data;
	size_t count = tenants->len / sizeof(struct tenant *);

	if (!routes) {
		for (size_t i = 0; i < count; i++)
			shared_put(array[i]);
		weft_buf_free(tenants);
		return NULL;
	}
	*routes = (struct routes){ .tenants = array, .count = count };
	shared_init(&routes->shared, routes_destroy);
	if (count && array[0]->source.alone)
		routes->only = array[0];
	if (!tenants->failed && fill_table(routes, config))
		return routes;
	routes_destroy(routes);
	return NULL;
}
