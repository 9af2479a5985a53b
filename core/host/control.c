/*
 * The control thread, which takes the host through its phases. It is a runtime of one thread, and
 * the serving threads are another, which it starts and outlives.
 */
#include "host/control.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "host/deploy/watch.h"
#include "host/lockdown.h"
#include "host/observe/admin.h"
#include "host/observe/log_writer.h"
#include "host/run/alarms.h"
#include "host/run/cron_clock.h"
#include "host/run/objects.h"
#include "host/run/placer.h"
#include "host/run/service_check.h"
#include "host/run/trial.h"
#include "store/kv.h"
#include "store/redis.h"

/* For each thread, while `weft check` goes through a folder. */
#define PROBES_AT_ONCE 8

enum host_phase {
	HOST_STARTING,
	HOST_PROBING,
	HOST_OPENING,
	HOST_SERVING,
	HOST_WARNING,	/* it still accepts, but is no longer ready */
	HOST_LEAVING,	/* until no thread accepts, or has a connection on its way to another */
	HOST_CLOSING,	/* until none has a client */
	HOST_SETTLING,	/* until none has work */
	HOST_FINISHING, /* until no command or alarm is under way */
	HOST_STOPPING,
};

/**
 * struct control
 * @told_to_stop: a SIGTERM or a SIGINT has come
 * @waiting:  how many serving threads have yet to answer
 * @probes:   how many tenants have been probed, of which @verdicts are done
 * @stopped:  from the serving threads' runtime, which ended with @error
 */
struct control {
	struct host *host;
	enum host_phase phase;
	struct host_view view;
	bool told_to_stop;
	int signal_fd, status, error;
	struct weft_runtime *shards;
	pthread_t pthread;
	struct weft_message stopped;
	unsigned int waiting;
	size_t probes, verdicts, loaded, failed;
	struct admin *admin;
	struct command_desk desk;
	struct cron_clock cron;
	struct weft_watch *signals;
	struct weft_timer timer;
};

static void order_all(struct host *host, enum host_phase phase, enum serving_order order)
{
	host->control->phase = phase;
	host->control->waiting = host->shards.count;
	for (unsigned int i = 0; i < host->shards.count; i++)
		serving_order(host, i, order);
}

static void stop(struct host *host, int status)
{
	watch_stop(&host->folder);
	placer_stop(host->shards.placer);
	host->control->phase = HOST_STOPPING;
	host->control->status = status;
	weft_runtime_stop(host->control->shards);
}

static _Noreturn void exit_now(int status)
{
	log_stop();
	_exit(status);
}

/* Draining. */

static void start_timer(struct control *control, uint64_t ms)
{
	weft_timer_start(weft_thread_io(control->host->folder.control), &control->timer,
			 weft_now() + ms * WEFT_MSEC);
}

static void close_down(struct control *control)
{
	control->view.readiness = READINESS_DRAINING;
	control->desk.closed = "the host is shutting down";
	alarms_stop();
	watch_stop(&control->host->folder);
	start_timer(control, control->host->server->drain_timeout_ms);
	order_all(control->host, HOST_LEAVING, SERVING_LEAVE);
}

static void on_timer(struct weft_timer *timer)
{
	struct control *control = container_of(timer, struct control, timer);

	if (control->phase == HOST_WARNING) {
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
	cron_clock_stop(&control->cron);
	kv_sweeper_stop();
	host->control->phase = HOST_WARNING;
	control->view.readiness = READINESS_DRAINING;
	if (host->server->drain_delay_ms)
		start_timer(control, host->server->drain_delay_ms);
	else
		close_down(control);
}

static void on_first_stop_signal(struct control *control)
{
	enum host_phase phase = control->phase;

	control->told_to_stop = true;
	/* While it opens, some threads may have clients: open_for_business() then drains. */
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
	if (control->host->folder.checking || (control->told_to_stop && info.ssi_signo != SIGHUP))
		exit_now(128 + (int)info.ssi_signo);
	if (info.ssi_signo == SIGHUP)
		watch_recheck(&control->host->folder);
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

static void stop_if_finished(struct host *host)
{
	if (host->control->phase == HOST_FINISHING && !host->control->desk.count && !alarms_busy())
		stop(host, EXIT_SUCCESS);
}

static void on_alarms_idle(struct folder *folder)
{
	stop_if_finished(container_of(folder, struct host, folder));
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
	host->control->phase = HOST_SERVING;
	control->view.readiness = READINESS_SERVING;
	cron_clock_start(&control->cron);
	if (redis_is_used())
		redis_check();
	else
		kv_sweeper_start();
	control->desk.closed = NULL;
	alarms_start(&host->folder, &host->shards, on_alarms_idle);
	announce(host->fronts.listen_fds[0], "listening on", host->fronts.tls ? "https" : "http");
	if (control->admin)
		announce(host->admin_fd, "health and metrics on", "http");
}

/* What a binding needs of its target is known only once that has been built. */
static void check_bindings(struct control *control)
{
	const struct roster *roster = control->host->folder.roster;

	for (size_t i = 0; i < roster->count; i++) {
		const struct deployment *deployment = roster->deployments[i];

		if (!services_check(roster, deployment) && !control->host->is_stray)
			continue;
		control->loaded -= !deployment->verdict;
		control->failed += !deployment->verdict || deployment->verdict == -ENOENT;
	}
}

static void finish_check(struct control *control)
{
	struct host *host = control->host;
	size_t total;

	check_bindings(control);
	total = control->loaded + control->failed;
	if (!total)
		log_printf(LOG_LEVEL_ERROR, NULL,
			   "%s has no NAME.js and no NAME/index.js, and no wrangler config",
			   host->folder.root);
	else if (!control->failed)
		log_printf(LOG_LEVEL_INFO, NULL, "ok: %zu %s", total,
			   total == 1 ? "tenant loads" : "tenants load");
	else if (!host->folder.file)
		log_printf(LOG_LEVEL_ERROR, NULL, "%zu of %zu tenants failed to load",
			   control->failed, total);
	stop(host, !total || control->failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* A folder's tenants load when they are first asked for, but a single file must load now. */
static void probe_more(struct control *control)
{
	struct host *host = control->host;
	size_t count = host->folder.checking || host->folder.file ? host->folder.roster->count : 0;

	while (control->probes < count &&
	       control->probes - control->verdicts < (size_t)PROBES_AT_ONCE * host->shards.count)
		rollout_probe(host->folder.roster->deployments[control->probes++]);
	if (control->verdicts < count)
		return;
	if (host->folder.checking)
		finish_check(control);
	else if (control->failed)
		stop(host, EXIT_FAILURE);
	else
		order_all(host, HOST_OPENING, SERVING_ACCEPT);
}

static void start_probing(struct control *control)
{
	struct host *host = control->host;
	int err = host->folder.checking ? folder_scan(&host->folder, NULL) :
					  watch_start(&host->folder);

	if (err) {
		log_printf(LOG_LEVEL_ERROR, NULL, "cannot read %s: %s", host->folder.root,
			   strerror(-err));
		stop(host, EXIT_FAILURE);
		return;
	}
	folder_check_sections(&host->folder);
	if (host->admin_fd >= 0 &&
	    !(control->admin = admin_start(&control->view, &control->desk, host->admin_fd))) {
		log_printf(LOG_LEVEL_ERROR, NULL, "cannot serve the admin address: %m");
		stop(host, EXIT_FAILURE);
		return;
	}
	err = host->server->lockdown ? lockdown_system_calls() : 0;
	if (err)
		log_printf(LOG_LEVEL_WARN, NULL, "running without a seccomp filter: %s",
			   strerror(-err));
	host->control->phase = HOST_PROBING;
	probe_more(control);
}

static void on_answer(struct host *host)
{
	struct control *control = host->control;

	if (--control->waiting)
		return;
	if (control->phase == HOST_STARTING)
		start_probing(control);
	else if (control->phase == HOST_OPENING)
		open_for_business(control);
	else if (control->phase == HOST_LEAVING)
		order_all(host, HOST_CLOSING, SERVING_CLOSE);
	else if (control->phase == HOST_CLOSING)
		order_all(host, HOST_SETTLING, SERVING_SETTLE);
	else if (control->desk.count || alarms_busy())
		control->phase = HOST_FINISHING;
	else
		stop(host, EXIT_SUCCESS);
}

static void on_desk_idle(struct command_desk *desk)
{
	struct control *control = container_of(desk, struct control, desk);

	stop_if_finished(control->host);
}

/* What the folder asks of the parts above it. */

static struct host *host_of(struct folder *folder)
{
	return container_of(folder, struct host, folder);
}

/* A name's Durable Objects stay on one thread, also if one tenant takes another's place in a scan. */
static struct deployment *create_tenant(struct folder *folder, const char *name,
					const struct settings *settings)
{
	const struct deployment *old = roster_find(folder->roster, name);
	int keeper = old ? (int)weft_thread_index(old->keeper) : objects_thread_of(name);
	struct tenant *tenant =
		tenant_new(&host_of(folder)->shards, settings, keeper, folder->file);

	return tenant ? &tenant->deployment : NULL;
}

static int publish_routes(struct folder *folder, struct roster *roster)
{
	alarms_note_roster();
	return front_publish(&host_of(folder)->fronts, roster, folder->config, folder->epoch);
}

static void on_tenants_removed(struct folder *folder)
{
	struct host *host = host_of(folder);

	for (unsigned int i = 0; i < host->shards.count; i++) {
		front_refresh(&host->fronts.fronts[i]);
		shard_nudge(&host->shards.shards[i], NUDGE_STRAYS);
	}
}

static void on_probed(struct deployment *deployment)
{
	struct host *host = host_of(deployment->folder);
	struct control *control = host->control;
	int verdict = deployment->verdict;

	control->verdicts++;
	control->loaded += !verdict;
	control->failed += verdict && verdict != -ENOENT;
	probe_more(control);
}

static const struct folder_ops folder_ops = {
	.create = create_tenant,
	.publish = publish_routes,
	.removed = on_tenants_removed,
	.probed = on_probed,
};

/* The two runtimes. */

static void on_shards_stopped(struct weft_message *message)
{
	struct control *control = container_of(message, struct control, stopped);

	pthread_join(control->pthread, NULL);
	weft_runtime_stop(weft_thread_runtime(control->host->folder.control));
}

static void *run_shards(void *user)
{
	struct control *control = user;

	control->error = weft_runtime_run(control->shards);
	control->stopped.deliver = on_shards_stopped;
	weft_thread_post(control->host->folder.control, &control->stopped);
	return NULL;
}

static void control_leave(struct weft_thread *thread, void *user)
{
	struct control *control = user;

	weft_timer_stop(weft_thread_io(thread), &control->timer);
	weft_watch_close(control->signals);
	admin_stop(control->admin);
	placer_free(control->host->shards.placer);
}

static int control_enter(struct weft_thread *thread, void *user)
{
	struct control *control = user;
	struct shard_set *shards = &control->host->shards;
	int err;

	control->host->folder.control = thread;
	control->signals = weft_watch_open(weft_thread_io(thread), control->signal_fd, POLLIN,
					   on_signal, control);
	if (!control->signals)
		return -ENOMEM;
	shards->placer = placer_new(shards);
	err = shards->placer ? pthread_create(&control->pthread, NULL, run_shards, control) :
			       ENOMEM;
	if (err)
		control_leave(thread, control);
	return -err;
}

static int run_runtimes(struct control *control)
{
	struct host *host = control->host;
	const struct weft_runtime_config for_shards = {
		.threads = host->shards.count,
		.io = host->server->io,
		.enter = serving_enter,
		.leave = serving_leave,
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

int control_run(struct host *host, const sigset_t *signals)
{
	struct control control = {
		.host = host,
		.view = { &host->folder, &host->shards, &host->fronts, READINESS_STARTING },
		.desk = { .folder = &host->folder,
			  .shards = &host->shards,
			  .tokens = &host->tokens,
			  .closed = "the host is starting",
			  .idle = on_desk_idle },
		.signal_fd = signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC),
		.waiting = host->shards.count,
	};
	int err = control.signal_fd < 0 ? -errno : 0;

	host->control = &control;
	host->answered = on_answer;
	host->folder.ops = &folder_ops;
	host->folder.rollout_ops = &trial_rollout_ops;
	weft_timer_init(&control.timer, on_timer);
	cron_clock_init(&control.cron, &host->folder, &host->shards);
	if (!err) {
		err = run_runtimes(&control);
		close(control.signal_fd);
	}
	host->control = NULL;
	if (!err)
		return control.status;
	log_printf(LOG_LEVEL_ERROR, NULL, "cannot start the event loops%s: %s",
		   host->server->io == WEFT_IO_URING ? " on io_uring" : "", strerror(-err));
	return EXIT_FAILURE;
}
