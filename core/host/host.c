/* Setting the process up for hosting, and taking it down again. */
#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>
#include <weft/tls.h>

#include "host/lockdown.h"
#include "host/porter.h"
#include "host/shard.h"
#include "io/reserve.h"
#include "js/zones.h"
#include "lib/cgroup.h"
#include "web/fetch/fetch.h"
#include "web/intl/intl.h"

#define DEFAULT_ADDRESS "127.0.0.1:8080"
/* What background builds share, besides the budget and in proportion to it. */
#define BUILD_PART 4
#define MIN_BUILD_MEMORY (8 * MIB)
#define SHORTAGE_WARNING_INTERVAL (10 * WEFT_SEC)

/* Until the log's thread has started. */
static PRINTF_LIKE(1, 2) bool fail(const char *format, ...)
{
	va_list args;

	fputs("weft: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	return false;
}

static bool open_root(struct host *host, const char *path)
{
	int err = folder_open(host, path);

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
	host->tls = weft_tls_server_context(server->tls_cert, server->tls_key, &error);
	return host->tls || fail("%s", weft_buf_cstr(&error) ?: "out of memory");
}

static bool listen_on(union weft_addr addr, int *fd)
{
	char text[WEFT_ADDR_TEXT_SIZE];

	*fd = weft_listen_fd(&addr);
	return *fd >= 0 ||
	       fail("cannot listen on %s: %s", weft_addr_format(&addr, text), strerror(-*fd));
}

static bool open_listeners(struct host *host, int *admin_fd)
{
	union weft_addr addr = host->server->listen;
	const char *port = getenv("PORT");
	char text[WEFT_ADDR_TEXT_SIZE] = DEFAULT_ADDRESS;

	if (port && *port)
		snprintf(text, sizeof(text), "0.0.0.0:%s", port);
	if (!addr.any.sa_family && weft_addr_parse(text, &addr))
		return fail("bad value '%s' for PORT: expected a number from 0 to 65535", port);
	return listen_on(addr, &host->listen_fd) &&
	       (!host->server->admin.any.sa_family || listen_on(host->server->admin, admin_fd));
}

/* The machine's, or less if this process's control group or one above it has a limit. */
static uint64_t available_memory(void)
{
	uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

	return min(bytes, weft_cgroup_limits("").memory);
}

static bool make_shards(struct host *host)
{
	size_t size;

	host->threads = host->server->threads ?: weft_cpu_count();
	host->budget = (host->server->memory_budget_mb ?: available_memory() / 2 / MIB) * MIB;
	claim_pool_init(&host->build_memory, max(host->budget / BUILD_PART, MIN_BUILD_MEMORY));
	/* So that those of different nodes and runs differ, and none is 0. */
	if (getrandom(&host->first_request_id, sizeof(host->first_request_id), 0) < 0)
		return fail("cannot get random numbers: %m");
	host->first_request_id >>= 1;
	ck_epoch_init(&host->epoch);
	size = host->threads * sizeof(*host->shards);
	host->shards = aligned_alloc(_Alignof(struct shard), size);
	if (!host->shards)
		return fail("out of memory");
	memset(host->shards, 0, size);
	return true;
}

/* All that reads the system's files, or would stall an event loop at its first use. */
static bool prepare_process(const struct host *host, bool check)
{
	int err = host->server->lockdown && !check ? porter_start() : 0;
	const char *zone_warning = js_zones_load();
	struct rlimit files;

	if (zone_warning)
		fail("%s", zone_warning);
	if (err)
		fail("cannot start weft-porter (%s): restart weft if /etc/resolv.conf is replaced",
		     strerror(-err));
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	/* A log that can take no more loses lines, and must not end the process. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	tzset();
	js_setup();
	web_intl_setup();
	return !web_fetch_setup() && (weft_tls_client_context() || fail("out of memory"));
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

static int run(struct host *host, int admin_fd, bool check)
{
	int err = host->server->lockdown ? lockdown_files(host->root_fd) : 0, status;
	sigset_t signals;

	if (err)
		fail("running without Landlock: %s", strerror(-err));
	/* Every thread inherits the mask, and the control thread reads them from a descriptor. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	err = log_start();
	if (err) {
		fail("cannot start a thread: %s", strerror(-err));
		return EXIT_FAILURE;
	}
	weft_reserve_open(admin_fd >= 0 ? spare_descriptors() : 0, warn_of_shortage);
	status = control_run(host, &signals, admin_fd, check);
	weft_reserve_close();
	log_stop();
	return status;
}

static bool read_config(struct host *host)
{
	WEFT_AUTO_BUF struct weft_buf error = { 0 };

	host->config = folder_read_config(host, &error);
	if (!host->config) {
		fail("%s", weft_buf_cstr(&error) ?: "out of memory");
		return false;
	}
	host->first_config = host->config;
	host->server = &host->config->server;
	return true;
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
	struct host host = { .flags = flags, .root_fd = -1, .listen_fd = -1 };
	int admin_fd = -1, status = EXIT_FAILURE;

	if (!check)
		take_early_signals();
	/* A check may run where the keys and the ports are not to be had. */
	if (open_root(&host, path) && read_config(&host) && make_shards(&host) &&
	    prepare_process(&host, check) &&
	    (check || (load_tls(&host) && open_listeners(&host, &admin_fd))))
		status = run(&host, admin_fd, check);

	porter_stop();
	shared_put(host.routes);
	if (host.config != host.first_config)
		config_free(host.config);
	config_free(host.first_config);
	if (host.tls)
		weft_tls_context_free(host.tls);
	free(host.shards);
	free(host.root);
	return status;
}
