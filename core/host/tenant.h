/*
 * Tenants, and the table that routes to them.
 *
 * The control thread makes both, and publishes the table and each tenant's settings. A tenant's home
 * thread publishes its code. Any thread may read them; see "host/shared.h".
 */
#ifndef WEFT_HOST_TENANT_H
#define WEFT_HOST_TENANT_H

#include "host/code.h"
#include "host/config.h"

struct host;
struct site;

/**
 * struct tenant
 * @name:    in lower case
 * @code:    the last version that loaded, or NULL
 * @spread:  it runs on this many threads, from @home upwards; atomic, as are the next three
 * @hot_at:  when it last had much to do on any of them
 * @removed: it is no longer in the routes
 * @reload:  to its home, while @reload_posted: its files have changed
 * @probe:   to its home and back, once: does it load? @verdict is 0 or a negative errno.
 * @watched: the control thread's, as are the next five: its latest build, whether it loaded or not
 * @trail:   the watches on the way to its files; see "host/notify.h"
 * @dirty:   its files are to be compared with that build
 * @retry:   a build that failed to load may do so now, as after a change of its settings
 * @away_since: when it was found to be missing from the folder, or 0
 * @held_since: when it began to wait for a writer, or 0; WEFT_NEVER once that has been logged
 * @sites:   one for each thread, which makes its own when it first needs it
 */
struct tenant {
	struct shared shared;
	struct weft_message reload, probe;
	bool reload_posted, dirty, retry;
	int verdict;
	struct code *watched;
	struct weft_buf trail;
	uint64_t away_since, held_since;
	char name[MAX_TENANT_NAME + 1];
	struct code_source source;

	/* What each request reads has a cache line that is seldom written. */
	_Alignas(64) struct host *host;
	struct settings *settings;
	struct code *code;
	unsigned int home, spread;
	uint64_t hot_at;
	bool removed;
	struct site *sites[];
};

/** tenant_new() - @stem is a tenant's name, or with a single file that file's; NULL without memory */
struct tenant *tenant_new(struct host *host, const char *stem, struct settings *settings);

/**
 * struct routes
 * @tenants:   sorted by name; it has a reference to each
 * @only:      the tenant that gets every request, when a single file is served
 * @has_hosts: some key is a whole host name
 */
struct routes {
	struct shared shared;
	_Alignas(64) struct tenant *only;
	struct route *table;
	size_t mask;
	bool has_hosts;
	struct tenant **tenants;
	size_t count;
	struct weft_buf keys;
};

/**
 * routes_new() - a table of @tenants, by their names and by the hosts that @config gives them
 * @tenants: a sorted array, which is taken with its references even if this fails
 */
struct routes *routes_new(struct weft_buf *tenants, const struct config *config);

/** routes_find() - who answers for the value of a Host header, or NULL */
struct tenant *routes_find(const struct routes *routes, struct weft_str host);

/** routes_tenant() - the tenant called @name, in any case, or NULL */
struct tenant *routes_tenant(const struct routes *routes, const char *name);

#endif
