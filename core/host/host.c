/* Setting the process up for hosting, and taking it down again. */
#include "host/host.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>
#include <weft/tls.h>

#include "host/control.h"
#include "host/deploy/stray_script.h"
#include "host/lockdown.h"
#include "host/observe/log_writer.h"
#include "host/porter.h"
#include "io/reserve.h"
#include "js/perf_map.h"
#include "js/zones.h"
#include "lib/cgroup.h"
#include "store/cache.h"
#include "store/redis.h"
#include "store/s3/address.h"
#include "store/store.h"
#include "web/fetch/fetch.h"
#include "web/intl/intl.h"
#include "workers/assets/content.h"

#define DEFAULT_ADDRESS "127.0.0.1:8080"
/* What background builds share, besides the budget and in proportion to it. */
#define BUILD_PART 4
#define MIN_BUILD_MEMORY (8 * MIB)
/* The same for the databases that are kept open. */
#define STORE_PART 16
#define MIN_STORE_MEMORY (2 * MIB)
#define SHORTAGE_WARNING_INTERVAL (10 * WEFT_SEC)

/* Before the log's thread has started, a line goes straight to stderr. */
#define fail(...) (log_printf(LOG_LEVEL_ERROR, NULL, __VA_ARGS__), false)
#define warn(...) log_printf(LOG_LEVEL_WARN, NULL, __VA_ARGS__)

static bool open_root(struct host *host, const char *path)
{
	int err = folder_open(&host->folder, path);

	return !err || fail("cannot read %s: %s", path, strerror(-err));
}

static bool load_tls(struct host *host)
{
	const struct server_settings *server = host->server;
	WEFT_AUTO_BUF struct weft_buf error = { 0 };

	if (!server->tls_cert && !server->tls_key)
		return true;
	if (!server->tls_cert || !server->tls_key)
		return fail("--tls-cert and --tls-key go together");
	host->fronts.tls = weft_tls_server_context(server->tls_cert, server->tls_key, &error);
	return host->fronts.tls || fail("%s", weft_buf_cstr(&error) ?: "out of memory");
}

static bool load_tokens(struct host *host)
{
	const struct server_settings *server = host->server;
	WEFT_AUTO_BUF struct weft_buf error = { 0 };

	if (!server->token_file)
		return true;
	if (!server->admin.any.sa_family)
		return fail("--deploy-token-file needs --admin, the address that takes commands");
	return tokens_read(&host->tokens, server->token_file, &error) ||
	       fail("%s", weft_buf_cstr(&error) ?: "out of memory");
}

static bool listen_on(union weft_addr addr, int *fd)
{
	char text[WEFT_ADDR_TEXT_SIZE];

	*fd = weft_listen_fd(&addr);
	return *fd >= 0 ||
	       fail("cannot listen on %s: %s", weft_addr_format(&addr, text), strerror(-*fd));
}

static bool listen_for_each_thread(struct front_set *fronts, union weft_addr addr)
{
	if (!listen_on(addr, &fronts->listen_fds[0]))
		return false;
	for (unsigned int i = 1; i < fronts->count; i++) {
		fronts->listen_fds[i] = weft_listen_fd_again(fronts->listen_fds[0]);
		if (fronts->listen_fds[i] < 0)
			return fail("cannot listen on %u threads: %s", fronts->count,
				    strerror(-fronts->listen_fds[i]));
	}
	return true;
}

static bool open_listeners(struct host *host)
{
	union weft_addr addr = host->server->listen;
	const char *port = getenv("PORT");
	char text[WEFT_ADDR_TEXT_SIZE] = DEFAULT_ADDRESS;

	if (port && *port)
		snprintf(text, sizeof(text), "0.0.0.0:%s", port);
	if (!addr.any.sa_family && weft_addr_parse(text, &addr))
		return fail("bad value '%s' for PORT: expected a number from 0 to 65535", port);
	return listen_for_each_thread(&host->fronts, addr) &&
	       (!host->server->admin.any.sa_family ||
		listen_on(host->server->admin, &host->admin_fd));
}

/* The machine's, or less if this process's control group or one above it has a limit. */
static uint64_t available_memory(void)
{
	uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

	return min(bytes, weft_cgroup_limits("").memory);
}

/* Threads write their own elements, so no two of those may share a cache line. */
static void *zeroed_array(size_t count, size_t size, size_t alignment)
{
	void *array = aligned_alloc(alignment, count * size);

	return array ? memset(array, 0, count * size) : NULL;
}

static bool make_parts(struct host *host)
{
	const struct server_settings *server = host->server;
	unsigned int threads = server->threads ?: weft_cpu_count();
	struct shard_set *shards = &host->shards;

	*shards = (struct shard_set){
		.shards = zeroed_array(threads, sizeof(struct shard), _Alignof(struct shard)),
		.count = threads,
		.server = server,
		.budget = (server->memory_budget_mb ?: available_memory() / 2 / MIB) * MIB,
		.epoch = &host->epoch,
	};
	host->fronts = (struct front_set){
		.fronts = zeroed_array(threads, sizeof(struct front), _Alignof(struct front)),
		.count = threads,
		.server = server,
		.listen_fds = calloc(threads, sizeof(int)),
	};
	host->servings = calloc(threads, sizeof(*host->servings));
	if (!shards->shards || !host->fronts.fronts || !host->fronts.listen_fds || !host->servings)
		return fail("out of memory");
	claim_pool_init(&host->folder.build_memory,
			max(shards->budget / BUILD_PART, MIN_BUILD_MEMORY));
	cache_set_budget(server->cache_budget_mb ? server->cache_budget_mb * MIB :
						   shards->budget / 4);
	ck_epoch_init(&host->epoch);
	/* Identifiers start at random, so that those of different nodes and runs differ. None is 0. */
	if (getrandom(&shards->first_id, sizeof(shards->first_id), 0) < 0)
		return fail("cannot get random numbers: %m");
	shards->first_id >>= 1;
	return true;
}

static void free_parts(struct host *host)
{
	ref_put(host->fronts.routes);
	folder_close(&host->folder);
	if (host->fronts.tls)
		weft_tls_context_free(host->fronts.tls);
	weft_buf_free(&host->tokens.digests);
	free(host->servings);
	free(host->fronts.listen_fds);
	free(host->fronts.fronts);
	free(host->shards.shards);
}

/* All that reads the system's files, or would stall an event loop at its first use. */
static bool prepare_process(struct host *host)
{
	int err = host->server->lockdown && !host->folder.checking ?
			  porter_start(host->folder.data_dir) :
			  0;
	const char *zone_warning = js_zones_load();
	struct rlimit files;

	if (zone_warning)
		warn("%s", zone_warning);
	if (err)
		warn("cannot start weft-porter (%s): restart weft if /etc/resolv.conf is replaced",
		     strerror(-err));
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	host->shards.descriptors = sysconf(_SC_OPEN_MAX);
	/* A log that can take no more loses lines, and must not end the process. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (host->server->perf_map && !host->folder.checking)
		js_perf_map_open();
	js_setup(config_jit(host->folder.first_config));
	web_intl_setup();
	asset_spool_open();
	return !web_fetch_setup() && (weft_tls_client_context() || fail("out of memory"));
}

/* A script that is served by itself has no binding that stores, and leaves the data to others. */
static bool open_store(const struct host *host)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	const struct store_config config = {
		.path = host->folder.data_dir,
		.memory = max(host->shards.budget / STORE_PART, MIN_STORE_MEMORY),
		.proxy = porter_is_running() ? porter_perform : NULL,
	};

	if (host->folder.file && !host->folder.project)
		return true;
	return store_open(&config, &why) || fail("%s", weft_buf_cstr(&why) ?: "out of memory");
}

/* Any thread. */
static void warn_of_shortage(int error)
{
	static uint64_t quiet_until;
	uint64_t until = __atomic_load_n(&quiet_until, __ATOMIC_RELAXED), now = weft_now();

	if (now < until ||
	    !__atomic_compare_exchange_n(&quiet_until, &until, now + SHORTAGE_WARNING_INTERVAL,
					 false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return;
	log_printf(LOG_LEVEL_WARN, NULL,
		   "out of file descriptors (%s): new connections wait and fetches fail; raise %s",
		   strerror(error), error == ENFILE ? "fs.file-max" : "ulimit -n or LimitNOFILE");
}

/* For the admin address. A low limit is left mostly to clients. */
static unsigned int spare_descriptors(void)
{
	return min(sysconf(_SC_OPEN_MAX) / 16, (long)WEFT_RESERVE_MAX);
}

static int run(struct host *host)
{
	int err = host->server->lockdown ? lockdown_files(host->folder.root_fd, store_folder_fd()) :
					   0;
	int status;
	sigset_t signals;

	if (err)
		warn("running without Landlock: %s", strerror(-err));
	/* Every thread inherits the mask, and the control thread reads them from a descriptor. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	err = log_start(host->shards.count);
	if (err) {
		warn("cannot start a thread: %s", strerror(-err));
		return EXIT_FAILURE;
	}
	weft_reserve_open(host->admin_fd >= 0 ? spare_descriptors() : 0, warn_of_shortage);
	js_perf_map_start();
	status = control_run(host, &signals);
	store_close();
	js_perf_map_close();
	weft_reserve_close();
	log_stop();
	return status;
}

/* The text may hold a password, so the message does not repeat it. A check touches no data. */
static bool choose_kv_server(const char *text, bool checking)
{
	struct redis_url url;
	const char *why;

	if (!text || !*text)
		return true;
	why = redis_url_parse(&url, text);
	if (!why && !checking)
		redis_configure(&url);
	return !why || fail("bad value for 'kv-url': %s", why);
}

static bool choose_r2_store(const char *url)
{
	const char *why = url && *url ? s3_choose(url) : NULL;

	return !why || fail("bad value for 'r2-url': %s", why);
}

static bool read_config(struct host *host)
{
	WEFT_AUTO_BUF struct weft_buf error = { 0 };

	if (!folder_read_config(&host->folder, &error))
		return fail("%s", weft_buf_cstr(&error) ?: "out of memory");
	host->server = &host->folder.first_config->server;
	return choose_kv_server(host->server->kv_url, host->folder.checking) &&
	       choose_r2_store(host->server->r2_url);
}

static bool settle_folder(struct host *host)
{
	struct folder *folder = &host->folder;
	int err;

	if (folder->project && !folder->project->config &&
	    file_stamp(folder->root_fd, CONFIG_FILE).inode)
		warn("%s/" CONFIG_FILE " is not read, as the folder is one project; use options",
		     folder->root);
	err = folder_settle(folder);
	return !err || fail("cannot read %s: %s", folder->root, strerror(-err));
}

/* A check goes on after this, to find the other faults too. */
static void look_for_project_of_script(struct host *host)
{
	WEFT_AUTO_BUF struct weft_buf path = { 0 }, message = { 0 };
	const struct folder *folder = &host->folder;

	if (!folder->file || folder->project)
		return;
	weft_buf_printf(&path, "%s/%s", folder->root, folder->file);
	host->is_stray = weft_buf_cstr(&path) &&
			 stray_script_find(path.data, folder->config->defaults, &message);
	if (host->is_stray)
		log_printf(folder->checking ? LOG_LEVEL_ERROR : LOG_LEVEL_WARN, NULL, "%s",
			   weft_buf_cstr(&message) ?: "out of memory");
}

/* It starts for a project that is built too, whose config may change. */
static bool start_bundler(struct folder *folder)
{
	int err = 0;

	if (folder->project)
		err = bundle_feed_start(&folder->feed, folder->project, folder->data_dir,
					folder->checking);
	return !err || fail("cannot start weft-bundler: %s", strerror(-err));
}

static bool await_first_bundle(struct folder *folder)
{
	int err = folder->project ? bundle_feed_read(&folder->feed, true) : 0;

	return !err || fail("lost the process weft-bundler: %s", strerror(-err));
}

static bool prepare_folder(struct host *host, const char *path)
{
	if (!open_root(host, path) || !read_config(host) || !settle_folder(host))
		return false;
	look_for_project_of_script(host);
	return start_bundler(&host->folder);
}

static void exit_at_once(int signal)
{
	_exit(EXIT_SUCCESS);
}

/* Until the control thread takes signals there is nothing to drain, and a SIGHUP can wait. */
static void take_early_signals(void)
{
	sigset_t signals;

	signal(SIGTERM, exit_at_once);
	signal(SIGINT, exit_at_once);
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_SETMASK, &signals, NULL);
}

int host_main(const char *path, const struct weft_buf *flags, bool check)
{
	struct host host = {
		.folder = { .flags = flags, .epoch = &host.epoch, .checking = check },
		.admin_fd = -1,
	};
	int status = EXIT_FAILURE;

	if (!check)
		take_early_signals();
	/* A check may run where the keys and the ports are not to be had. */
	if (prepare_folder(&host, path) && make_parts(&host) && prepare_process(&host) &&
	    (check || (open_store(&host) && load_tls(&host) && load_tokens(&host) &&
		       open_listeners(&host))) &&
	    await_first_bundle(&host.folder))
		status = run(&host);
	porter_stop();
	bundle_feed_stop(&host.folder.feed);
	free_parts(&host);
	return status;
}
