/* The table of routes, which is open-addressed and at most half full. */
#include "host/front/routes.h"

#include <stdlib.h>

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

static void add_route(struct routes *routes, const char *name, struct deployment *deployment)
{
	struct route route = { .key = routes->keys.len, .len = strlen(name) };

	weft_buf_puts(&routes->keys, name);
	if (!deployment || routes->keys.failed)
		return;
	route.tenant = tenant_of(deployment);
	*locate(routes, weft_str_of(name)) = route;
}

static void routes_destroy(void *object)
{
	struct routes *routes = object;

	ref_put(routes->roster);
	weft_buf_free(&routes->keys);
	free(routes->table);
	free(routes);
}

static bool fill_table(struct routes *routes, const struct config *config)
{
	const struct roster *roster = routes->roster;
	size_t size = 2;

	while (size < 2 * (roster->count + config->host_count))
		size *= 2;
	routes->mask = size - 1;
	routes->table = calloc(size, sizeof(*routes->table));
	if (!routes->table)
		return false;
	for (size_t i = 0; i < roster->count; i++)
		add_route(routes, roster->deployments[i]->name, roster->deployments[i]);
	for (size_t i = 0; i < config->host_count; i++)
		add_route(routes, config->hosts[i].name,
			  roster_find(roster, config->hosts[i].tenant));
	routes->has_hosts = config->host_count;
	return !routes->keys.failed;
}

struct routes *routes_new(struct roster *roster, const struct config *config, uint64_t generation)
{
	struct routes *routes = aligned_alloc(_Alignof(struct routes), sizeof(*routes));

	if (!routes)
		return NULL;
	*routes = (struct routes){ .generation = generation, .roster = ref_get(roster) };
	ref_init(&routes->ref, routes_destroy);
	if (roster->count && roster->deployments[0]->source.alone)
		routes->only = tenant_of(roster->deployments[0]);
	if (fill_table(routes, config))
		return routes;
	routes_destroy(routes);
	return NULL;
}
