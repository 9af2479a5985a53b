/*
 * The control thread, which takes the host through its phases. It is a runtime of one thread, and
 * the shards are another, which it starts and outlives.
 */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "host/lockdown.h"
#include "host/site.h"

/* For each thread, while `weft check` goes through a folder. */
#define PROBES_AT_ONCE 8

/**
 * struct control
 * @told_to_stop: a SIGTERM or a SIGINT has come
 * @waiting:  how many shards have yet to answer
 * @probes:   how many tenants have been probed, of which @verdicts are done
 * @stopped:  from the shards' runtime, which ended with @error
 */
struct control {
	struct host *host;
	bool check, told_to_stop;
	int admin_fd, signal_fd, status, error;
	struct weft_runtime *shards;
	pthread_t pthread;
	struct weft_message stopped;
	unsigned int waiting;
	size_t probes, verdicts, loaded, failed;
	struct admin *admin;
	struct weft_watch *signals;
	struct weft_timer timer;
};

static void order_all(struct host *host, enum host_phase phase, enum shard_order order)
{
	host->phase = phase;
	host->controller->waiting = host->threads;
	for (unsigned int i = 0; i < host->threads; i++)
		shard_order(&host->shards[i], order);
}

static void stop(struct host *host, int status)
{
	watch_stop(host);
	host->phase = HOST_STOPPING;
	host->controller->status = status;
	weft_runtime_stop(host->controller->shards);
}

static _Noreturn void exit_now(int status)
{
	log_stop();
	_exit(status);
}

/* Draining. */

static void start_timer(struct control *control, uint64_t ms)
{
	weft_timer_start(weft_thread_io(control->host->control), &control->timer,
			 weft_now() + ms * WEFT_MSEC);
}

static void close_down(struct control *control)
{
	watch_stop(control->host);
	start_timer(control, control->host->server->drain_timeout_ms);
	order_all(control->host, HOST_CLOSING, SHARD_CLOSE);
}

static void on_timer(struct weft_timer *timer)
{
	struct control *control = container_of(timer, struct control, timer);

	if (control->host->phase == HOST_LEAVING) {
		close_down(control);
		return;
	}
	log_printf(LOG_LEVEL_WARN, NULL, "cutting what has not finished after %" PRIu64 " ms",
		   control->host->server->drain_timeout_ms);
	exit_now(EXIT_SUCCESS);
}

static void drain(struct control *control)
{
	struct host *host = control->host;

	log_printf(LOG_LEVEL_INFO, NULL, "draining; a second signal stops it at once");
	host->phase = HOST_LEAVING;
	if (host->server->drain_delay_ms)
		start_timer(control, host->server->drain_delay_ms);
	else
		close_down(control);
}

static void on_first_stop_signal(struct control *control)
{
	enum host_phase phase = control->host->phase;

	control->told_to_stop = true;
	/* While it opens, some shards may have clients: open_for_business() then drains. */
	if (phase == HOST_SERVING)
		drain(control);
	else if (phase != HOST_OPENING)
		exit_now(control->status);
}

static void on_signal(void *user, unsigned int unused)
{
	struct control *control = user;
	struct signalfd_siginfo info;

	if (read(control->signal_fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (control->check || (control->told_to_stop && info.ssi_signo != SIGHUP))
		exit_now(128 + (int)info.ssi_signo);
	if (info.ssi_signo == SIGHUP)
		watch_recheck(control->host);
	else
		on_first_stop_signal(control);
}

/* Starting. */

static void announce(int fd, const char *what, const char *scheme)
{
	char text[WEFT_ADDR_TEXT_SIZE];
	union weft_addr addr = { 0 };

	getsockname(fd, &addr.any, &(socklen_t){ sizeof(addr) });
	log_printf(LOG_LEVEL_INFO, NULL, "%s %s://%s", what, scheme, weft_addr_format(&addr, text));
}

static void open_for_business(struct control *control)
{
	struct host *host = control->host;

	log_set_format(host->server->log_format);
	/* It was never ready, so no balancer needs time to notice that it leaves. */
	if (control->told_to_stop) {
		close_down(control);
		return;
	}
	host->phase = HOST_SERVING;
	announce(host->listen_fd, "listening on", host->tls ? "https" : "http");
	if (control->admin)
		announce(control->admin_fd, "health and metrics on", "http");
}

static void finish_check(struct control *control)
{
	struct host *host = control->host;
	size_t total = control->loaded + control->failed;

	if (!total)
		log_printf(LOG_LEVEL_ERROR, NULL, "%s has no NAME.js and no NAME/index.js",
			   host->root);
	else if (!control->failed)
		log_printf(LOG_LEVEL_INFO, NULL, "ok: %zu %s", total,
			   total == 1 ? "tenant loads" : "tenants load");
	else if (!host->file)
		log_printf(LOG_LEVEL_ERROR, NULL, "%zu of %zu tenants failed to load",
			   control->failed, total);
	stop(host, !total || control->failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* A folder's tenants load when they are first asked for, but a single file must load now. */
static void probe_more(struct control *control)
{
	struct host *host = control->host;
	size_t count = control->check || host->file ? host->routes->count : 0;

	while (control->probes < count &&
	       control->probes - control->verdicts < (size_t)PROBES_AT_ONCE * host->threads)
		rollout_probe(host->routes->tenants[control->probes++]);
	if (control->verdicts < count)
		return;
	if (control->check)
		finish_check(control);
	else if (control->failed)
		stop(host, EXIT_FAILURE);
	else
		order_all(host, HOST_OPENING, SHARD_ACCEPT);
}

void control_verdict(struct tenant *tenant)
{
	struct control *control = tenant->host->controller;

	control->verdicts++;
	control->loaded += !tenant->verdict;
	control->failed += tenant->verdict && tenant->verdict != -ENOENT;
	shared_put(tenant);
	probe_more(control);
}

static void start_probing(struct control *control)
{
	struct host *host = control->host;
	int err = control->check ? 0 : watch_start(host);

	/* The folder is listed once it is watched, so that no change falls in between. */
	err = err ?: folder_scan(host);
	if (err) {
		log_printf(LOG_LEVEL_ERROR, NULL, "cannot read %s: %s", host->root, strerror(-err));
		stop(host, EXIT_FAILURE);
		return;
	}
	folder_check_sections(host);
	if (control->admin_fd >= 0 && !(control->admin = admin_start(host, control->admin_fd))) {
		log_printf(LOG_LEVEL_ERROR, NULL, "cannot serve the admin address: %m");
		stop(host, EXIT_FAILURE);
		return;
	}
	err = host->server->lockdown ? lockdown_system_calls() : 0;
	if (err)
		log_printf(LOG_LEVEL_WARN, NULL, "running without a seccomp filter: %s",
			   strerror(-err));
	host->phase = HOST_PROBING;
	probe_more(control);
}

void control_shard_ready(struct host *host)
{
	if (--host->controller->waiting)
		return;
	if (host->phase == HOST_STARTING)
		start_probing(host->controller);
	else if (host->phase == HOST_OPENING)
		open_for_business(host->controller);
	else if (host->phase == HOST_CLOSING)
		order_all(host, HOST_SETTLING, SHARD_SETTLE);
	else
		stop(host, EXIT_SUCCESS);
}

static void on_shards_stopped(struct weft_message *message)
{
	struct control *control = container_of(message, struct control, stopped);

	pthread_join(control->pthread, NULL);
	weft_runtime_stop(weft_thread_runtime(control->host->control));
}

static void *run_shards(void *user)
{
	struct control *control = user;

	control->error = weft_runtime_run(control->shards);
	control->stopped.deliver = on_shards_stopped;
	weft_thread_post(control->host->control, &control->stopped);
	return NULL;
}

static void control_leave(struct weft_thread *thread, void *user)
{
	struct control *control = user;

	weft_timer_stop(weft_thread_io(thread), &control->timer);
	weft_watch_close(control->signals);
	admin_stop(control->admin);
}

static int control_enter(struct weft_thread *thread, void *user)
{
	struct control *control = user;
	int err;

	control->host->control = thread;
	control->signals = weft_watch_open(weft_thread_io(thread), control->signal_fd, POLLIN,
					   on_signal, control);
	if (!control->signals)
		return -ENOMEM;
	err = pthread_create(&control->pthread, NULL, run_shards, control);
	if (err)
		control_leave(thread, control);
	return -err;
}

static int run_runtimes(struct control *control)
{
	struct host *host = control->host;
	const struct weft_runtime_config for_shards = {
		.threads = host->threads,
		.io = host->server->io,
		.enter = shard_enter,
		.leave = shard_leave,
		.user = host,
	};
	const struct weft_runtime_config for_control = {
		.threads = 1,
		.io = WEFT_IO_EPOLL,
		.unpinned = true,
		.enter = control_enter,
		.leave = control_leave,
		.user = control,
	};
	struct weft_runtime *own;
	int err = weft_runtime_create(&for_shards, &control->shards);

	if (err)
		return err;
	err = weft_runtime_create(&for_control, &own);
	if (!err) {
		err = weft_runtime_run(own) ?: control->error;
		weft_runtime_destroy(own);
	}
	weft_runtime_destroy(control->shards);
	return err;
}

int control_run(struct host *host, const sigset_t *signals, int admin_fd, bool check)
{
	struct control control = {
		.host = host,
		.check = check,
		.admin_fd = admin_fd,
		.signal_fd = signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC),
		.waiting = host->threads,
	};
	int err = control.signal_fd < 0 ? -errno : 0;

	host->controller = &control;
	weft_timer_init(&control.timer, on_timer);
	if (!err) {
		err = run_runtimes(&control);
		close(control.signal_fd);
	}
	host->controller = NULL;
	if (!err)
		return control.status;
	log_printf(LOG_LEVEL_ERROR, NULL, "cannot start the event loops%s: %s",
		   host->server->io == WEFT_IO_URING ? " on io_uring" : "", strerror(-err));
	return EXIT_FAILURE;
}
