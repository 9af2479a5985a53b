/* The options of weft serve: their table, and reading, copying and comparing their values. */
#include "host/config/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "workers/binding.h"

#define DAY_MS (UINT64_C(24) * 60 * 60 * 1000)
#define TIB_IN_MB (UINT64_C(1) << 20)
#define MAX_BINDING_TYPES 32

static int parse_address(void *field, const char *text, struct weft_buf *why)
{
	if (!weft_addr_parse(text, field))
		return 0;
	weft_buf_puts(why, "expected an address and a port, such as 0.0.0.0:8080 or [::1]:8080");
	return -EINVAL;
}

static int parse_ranges(void *field, const char *text, struct weft_buf *why)
{
	struct weft_buf *allowed = field;

	do {
		size_t len = strcspn(text, ", \t");
		struct weft_cidr cidr;
		char range[64];

		snprintf(range, sizeof(range), "%.*s", (int)len, text);
		if (len >= sizeof(range) || weft_cidr_parse(range, &cidr)) {
			weft_buf_puts(why, "expected addresses or ranges, such as 10.0.0.0/8");
			return -EINVAL;
		}
		weft_buf_add(allowed, &cidr, sizeof(cidr));
		text += len + strspn(text + len, ", \t");
	} while (*text);
	return allowed->failed ? -ENOMEM : 0;
}

static int parse_allowed(void *field, const char *text, struct weft_buf *why)
{
	struct weft_buf *allowed = field;

	do {
		size_t len = strcspn(text, ", \t");
		struct weft_endpoint endpoint;
		char item[WEFT_DNS_MAX_NAME + sizeof(":65535")];

		snprintf(item, sizeof(item), "%.*s", (int)len, text);
		if (len >= sizeof(item) || weft_endpoint_parse(item, &endpoint)) {
			weft_buf_puts(why,
				      "expected addresses or ranges, such as 10.0.0.0/8, or hosts; "
				      "each may have a port, as in db:5432 or [::1]:5432");
			return -EINVAL;
		}
		weft_buf_add(allowed, &endpoint, sizeof(endpoint));
		text += len + strspn(text + len, ", \t");
	} while (*text);
	return allowed->failed ? -ENOMEM : 0;
}

static int parse_proxies(void *field, const char *text, struct weft_buf *why)
{
	WEFT_AUTO_BUF struct weft_buf ranges = { 0 };
	struct trusted_proxies *proxies = field;
	bool none = !strcasecmp(text, "none");
	int err = none ? 0 : parse_ranges(&ranges, text, why);
	size_t count = ranges.len / sizeof(struct weft_cidr);

	if (err == -EINVAL)
		weft_buf_puts(why, ", or none");
	if (err)
		return err;
	if (none || !proxies->listing)
		proxies->count = 0;
	proxies->set = proxies->listing = true;
	if (proxies->count + count > MAX_TRUSTED_PROXIES) {
		weft_buf_printf(why, "expected at most %d ranges", MAX_TRUSTED_PROXIES);
		return -EINVAL;
	}
	memcpy(proxies->ranges + proxies->count, weft_buf_str(&ranges).data, ranges.len);
	proxies->count += count;
	return 0;
}

static int parse_environment(void *field, const char *text, struct weft_buf *why)
{
	struct environment *environment = field;

	if (strlen(text) > MAX_ENVIRONMENT_NAME) {
		weft_buf_printf(why, "expected a name of at most %d bytes", MAX_ENVIRONMENT_NAME);
		return -EINVAL;
	}
	environment->for_all = false;
	snprintf(environment->name, sizeof(environment->name), "%s", text);
	return 0;
}

#define SERVER(field) \
	.offset = offsetof(struct all_settings, server.field), .flags = SETTING_OF_SERVER
#define SERVER_PATH(field, name)                               \
	.offset = offsetof(struct all_settings, server.field), \
	.flags = SETTING_OF_SERVER | SETTING_IS_PATH, .type = WEFT_OPTION_STRING, .value = (name)
#define TENANT(field) .offset = offsetof(struct all_settings, tenant.field)
#define NUMBER(low, high) .type = WEFT_OPTION_NUMBER, .value = "N", .min = (low), .max = (high)
#define CUSTOM(name, function) .type = WEFT_OPTION_CUSTOM, .value = (name), .parse = (function)
#define CHOICE(...)                                                  \
	.type = WEFT_OPTION_CHOICE, .choices = (const char *const[]) \
	{                                                            \
		__VA_ARGS__, NULL                                    \
	}

static const struct weft_option own_options[] = {
	{ "listen", SERVER(listen), CUSTOM("HOST:PORT", parse_address),
	  .help = "where to serve (default 127.0.0.1:8080, or all interfaces if PORT is set)" },
	{ "threads", SERVER(threads), NUMBER(1, WEFT_MAX_THREADS),
	  .help = "event loops (default one for each CPU)" },
	{ "wrangler-env", TENANT(environment), CUSTOM("NAME", parse_environment),
	  .help = "the environment of a project's config (default CLOUDFLARE_ENV, if served alone)" },
	{ "allow-net", TENANT(allowed), CUSTOM("RANGE[:PORT]", parse_allowed),
	  .help = "let fetch() and sockets reach this range or host too; may be repeated" },
	{ "cpu-ms", TENANT(limits.cpu_ms), NUMBER(1, DAY_MS), .initial = "5000",
	  .help = "script time of one request, and of evaluating the module" },
	{ "memory-mb", TENANT(limits.memory_mb), NUMBER(1, TIB_IN_MB), .initial = "128",
	  .help = "all that one instance owns, in MiB" },
	{ "wall-ms", TENANT(limits.wall_ms), NUMBER(1, DAY_MS), .initial = "30000",
	  .help = "time until the response's head, and again for waitUntil" },
	{ "queue-ms", TENANT(limits.queue_ms), NUMBER(1, DAY_MS), .initial = "2000",
	  .help = "how long a request may wait for a busy instance" },
	{ "max-requests", TENANT(limits.max_requests), NUMBER(1, 1 << 24), .initial = "16384",
	  .help = "requests under way for one tenant on one thread" },
	{ "max-websockets", TENANT(limits.max_websockets), NUMBER(1, 1 << 24), .initial = "32768",
	  .help = "open WebSockets of one tenant on one thread" },
	{ "spread", TENANT(limits.spread), NUMBER(1, WEFT_MAX_THREADS),
	  .help = "the most threads that a tenant runs on (default all)" },
	{ "cache-mb", TENANT(limits.cache_mb), NUMBER(0, TIB_IN_MB), .initial = "64",
	  .help = "what one tenant keeps through the Cache API, in MiB; 0 keeps nothing" },
	{ "storage-mb", TENANT(limits.storage_mb), NUMBER(0, 1024 * TIB_IN_MB), .initial = "1024",
	  .help = "one tenant's stored data, in MiB" },
	{ "jit", TENANT(jit), .type = WEFT_OPTION_CHOICE, .choices = js_jit_names, .initial = "on",
	  .help = "compile hot functions and patterns to native code" },
	{ "header-timeout-ms", SERVER(header_timeout_ms), NUMBER(1, DAY_MS), .initial = "10000",
	  .help = "time until a request's head is complete" },
	{ "idle-timeout-ms", SERVER(idle_timeout_ms), NUMBER(1, DAY_MS), .initial = "75000",
	  .help = "how long a connection may stay open between requests" },
	{ "freeze-ms", SERVER(freeze_ms), NUMBER(1, DAY_MS), .initial = "5000",
	  .help = "idle time after which an instance is frozen" },
	{ "object-idle-ms", SERVER(object_idle_ms), NUMBER(1, DAY_MS), .initial = "10000",
	  .help = "idle time after which a Durable Object is evicted" },
	{ "memory-budget-mb", SERVER(memory_budget_mb), NUMBER(1, 64 * TIB_IN_MB),
	  .help = "for all instances; past it idle ones are evicted (default half of the memory)" },
	{ "cache-budget-mb", SERVER(cache_budget_mb), NUMBER(1, 64 * TIB_IN_MB),
	  .help = "for all tenants' caches, besides the memory budget (default a quarter of that)" },
	{ "data-dir", SERVER_PATH(data_dir, "DIR"),
	  .help = "for stored data; never a module or an asset (default .weft in the served folder)" },
	{ "kv-url", SERVER(kv_url), .type = WEFT_OPTION_STRING, .value = "URL",
	  .help = "keep KV, and the leases of cron triggers, in Valkey or Redis: redis://HOST:PORT" },
	{ "r2-url", SERVER(r2_url), .type = WEFT_OPTION_STRING, .value = "URL",
	  .help = "keep R2 in a bucket of an S3-compatible store: https://HOST/BUCKET[/PREFIX]" },
	{ "admin", SERVER(admin), CUSTOM("HOST:PORT", parse_address),
	  .help = "where to serve /healthz, /readyz and /metrics" },
	{ "deploy-token-file", SERVER_PATH(token_file, "FILE"),
	  .help = "take commands such as `weft backup` there, with a token from this file" },
	{ "tls-cert", SERVER_PATH(tls_cert, "FILE"),
	  .help = "serve HTTPS with this PEM certificate chain" },
	{ "tls-key", SERVER_PATH(tls_key, "FILE"), .help = "its private key" },
	{ "trusted-proxies", SERVER(proxies), CUSTOM("RANGE,...", parse_proxies),
	  .help = "peers whose X-Forwarded-For and X-Forwarded-Proto are believed, or none "
		  "(default loopback)" },
	{ "log-format", SERVER(log_format), CHOICE("text", "json"), .initial = "text",
	  .help = "how log lines are written" },
	{ "access-log", SERVER(access_log), .help = "log each response" },
	{ "drain-delay-ms", SERVER(drain_delay_ms), NUMBER(0, DAY_MS), .initial = "0",
	  .help = "after SIGTERM, keep accepting for this long while /readyz fails" },
	{ "drain-timeout-ms", SERVER(drain_timeout_ms), NUMBER(1, DAY_MS), .initial = "60000",
	  .help = "then cut whatever has not finished in this time" },
	{ "io", SERVER(io), CHOICE("", "uring", "epoll"),
	  .help = "the I/O back end (default io_uring, or epoll where that is refused)" },
	{ "lockdown", SERVER(lockdown), .initial = "on",
	  .help = "restrict system calls and files after start-up; --lockdown=off for a debugger" },
	{ "perf-map", SERVER(perf_map), .help = "name native code for perf, in /tmp/perf-PID.map" },
	{ 0 },
};

static struct weft_option all_options[ARRAY_SIZE(own_options) + MAX_BINDING_TYPES];

/* The help text lists the bindings first among a tenant's options. */
static void gather_options(void)
{
	const struct weft_option *own = own_options;
	struct weft_option *option = all_options;

	if (__stop_weft_binding_type - __start_weft_binding_type > MAX_BINDING_TYPES)
		abort();
	while (own->flags & SETTING_OF_SERVER)
		*option++ = *own++;
	for_each_registered(type, binding_type) {
		if (!(*type)->option.name)
			continue;
		*option = (*type)->option;
		option->type = WEFT_OPTION_CUSTOM;
		option->offset = offsetof(struct all_settings, tenant.bindings);
		option->flags = SETTING_IS_BINDING;
		option++;
	}
	while (own->name)
		*option++ = *own++;
}

const struct weft_option *settings_options(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, gather_options);
	return all_options;
}

void settings_clear(struct settings *settings)
{
	weft_buf_free(&settings->callers);
	weft_buf_free(&settings->bindings);
	weft_buf_free(&settings->allowed);
}

static void settings_destroy(void *settings)
{
	settings_clear(settings);
	free(settings);
}

struct settings *settings_copy(const struct settings *from)
{
	struct settings *settings = calloc(1, sizeof(*settings));

	if (!settings)
		return NULL;
	ref_init(&settings->ref, settings_destroy);
	settings->limits = from->limits;
	settings->environment = from->environment;
	settings->jit = from->jit;
	weft_buf_add_str(&settings->callers, weft_buf_str(&from->callers));
	weft_buf_add_str(&settings->bindings, weft_buf_str(&from->bindings));
	weft_buf_add_str(&settings->allowed, weft_buf_str(&from->allowed));
	if (settings->callers.failed || settings->bindings.failed || settings->allowed.failed) {
		settings_destroy(settings);
		return NULL;
	}
	settings->policy.endpoints = (const struct weft_endpoint *)settings->allowed.data;
	settings->policy.endpoint_count = settings->allowed.len / sizeof(struct weft_endpoint);
	return settings;
}

bool settings_equal(const struct settings *a, const struct settings *b)
{
	return !memcmp(&a->limits, &b->limits, sizeof(a->limits)) && a->jit == b->jit &&
	       !strcmp(a->environment.name, b->environment.name) &&
	       a->environment.for_all == b->environment.for_all &&
	       weft_str_equal(weft_buf_str(&a->callers), weft_buf_str(&b->callers)) &&
	       weft_str_equal(weft_buf_str(&a->bindings), weft_buf_str(&b->bindings)) &&
	       weft_str_equal(weft_buf_str(&a->allowed), weft_buf_str(&b->allowed));
}

const struct weft_cidr *settings_proxies(const struct server_settings *server, size_t *count)
{
	static const struct weft_cidr loopback[] = {
		{ .base.s6_addr = { [10] = 0xff, 0xff, 127 }, .bits = 96 + 8 },
		{ .base = IN6ADDR_LOOPBACK_INIT, .bits = 128 },
	};

	*count = server->proxies.set ? server->proxies.count : ARRAY_SIZE(loopback);
	return server->proxies.set ? server->proxies.ranges : loopback;
}

static bool same_proxies(const struct trusted_proxies *a, const struct trusted_proxies *b)
{
	return a->set == b->set && a->count == b->count &&
	       !memcmp(a->ranges, b->ranges, a->count * sizeof(*a->ranges));
}

static bool same_value(const struct weft_option *option, const void *a, const void *b)
{
	static const size_t sizes[] = {
		[WEFT_OPTION_FLAG] = sizeof(bool),
		[WEFT_OPTION_NUMBER] = sizeof(uint64_t),
		[WEFT_OPTION_CHOICE] = sizeof(int),
		[WEFT_OPTION_CUSTOM] = sizeof(union weft_addr),
	};

	if (option->parse == parse_proxies)
		return same_proxies(a, b);
	if (option->type == WEFT_OPTION_STRING)
		return !strcmp(*(char *const *)a ?: "", *(char *const *)b ?: "");
	return !memcmp(a, b, sizes[option->type]);
}

const char *settings_first_change(const struct server_settings *a, const struct server_settings *b)
{
	for (const struct weft_option *option = own_options; option->name; option++) {
		size_t offset = option->offset - offsetof(struct all_settings, server);

		if ((option->flags & SETTING_OF_SERVER) &&
		    !same_value(option, (const char *)a + offset, (const char *)b + offset))
			return option->name;
	}
	return NULL;
}
