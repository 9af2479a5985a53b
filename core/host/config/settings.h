/* What can be set, by a flag or in weft.ini. */
#ifndef WEFT_HOST_CONFIG_SETTINGS_H
#define WEFT_HOST_CONFIG_SETTINGS_H

#include <weft/policy.h>

#include "js/code.h"
#include "lib/compiler.h"
#include "lib/options.h"
#include "lib/ref.h"

#define MAX_TRUSTED_PROXIES 256
#define MAX_ENVIRONMENT_NAME 63

/**
 * struct trusted_proxies
 * @set:     if not, loopback is trusted
 * @listing: another value adds to @ranges, and does not replace them
 */
struct trusted_proxies {
	struct weft_cidr ranges[MAX_TRUSTED_PROXIES];
	size_t count;
	bool set, listing;
};

enum log_format {
	LOG_TEXT,
	LOG_JSON,
	LOG_PLAIN, /* as a command reports its errors: no time, no level */
};

/* Fixed at start-up. An address whose family is 0 has not been set. */
struct server_settings {
	union weft_addr listen, admin;
	uint64_t threads, header_timeout_ms, idle_timeout_ms, memory_budget_mb, freeze_ms;
	uint64_t drain_delay_ms, drain_timeout_ms, cache_budget_mb, object_idle_ms;
	enum weft_io_backend io;
	enum log_format log_format;
	bool access_log, lockdown, perf_map;
	const char *tls_cert, *tls_key, *data_dir, *kv_url, *r2_url, *token_file;
	struct trusted_proxies proxies;
};

/* Which "env.NAME" of a wrangler config applies; "" for none. If it is @for_all tenants, one may lack it. */
struct environment {
	char name[MAX_ENVIRONMENT_NAME + 1];
	bool for_all;
};

struct limits {
	uint64_t cpu_ms, memory_mb, wall_ms, queue_ms, max_requests, max_websockets, spread,
		cache_mb, storage_mb;
};

/**
 * struct settings - a tenant's; they never change once they are shared
 * @bindings: a list, as "workers/binding.h" describes
 * @allowed:  the array of &struct weft_endpoint that @policy points into
 * @callers:  a list, as "host/config/callers.h" describes
 */
struct settings {
	struct ref ref;
	struct limits limits;
	struct weft_buf bindings, allowed;
	struct weft_policy policy;
	struct weft_buf callers;
	struct environment environment;
	enum js_jit jit;
};

/* What settings_options() fills in. */
struct all_settings {
	struct server_settings server;
	struct settings tenant;
};

/* In &weft_option.flags. */
enum {
	SETTING_OF_SERVER = 1 << 0,
	SETTING_IS_PATH = 1 << 1,
	SETTING_IS_BINDING = 1 << 2,
};

/** settings_options() - the table of options, with one for each type of binding */
const struct weft_option *settings_options(void);

/** settings_copy() - a copy to share, or NULL without memory */
struct settings *settings_copy(const struct settings *from);

/** settings_clear() - free what settings that are not shared hold */
void settings_clear(struct settings *settings);

bool settings_equal(const struct settings *a, const struct settings *b);

/** settings_proxies() - the ranges of the trusted proxies, and their @count */
const struct weft_cidr *settings_proxies(const struct server_settings *server, size_t *count);

/** settings_first_change() - the name of a server setting in which the two differ, or NULL */
const char *settings_first_change(const struct server_settings *a, const struct server_settings *b);

#endif
