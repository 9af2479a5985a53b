/*
 * Deploys: following the folder with inotify, on the control thread.
 *
 * An event only says where to look. Once events have stopped for a moment, the files of each tenant
 * that is concerned are compared with those of its latest build. A tenant that has never been asked
 * for has no build, and needs no watch.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/site.h"

#define QUIET_NS (25 * WEFT_MSEC)
#define MAX_DELAY_NS (500 * WEFT_MSEC)
#define RETRY_NS WEFT_SEC

/* Not IN_MODIFY: a file that is still being written is not a deploy. */
#define EVENTS                                                                              \
	(IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_CREATE | IN_DELETE | IN_ATTRIB | \
	 IN_ONLYDIR)

/**
 * struct watcher
 * @root:    the watch on a folder of tenants, or -1
 * @touched: an array of the other watches that have had events
 * @since:   when the first event that has not been acted on came
 */
struct watcher {
	struct host *host;
	int fd, root;
	struct weft_watch *readable;
	struct weft_timer timer;
	struct weft_buf touched;
	uint64_t since;
	bool scan, read_config, everything, warned;
};

static struct weft_io *control_io(const struct watcher *watcher)
{
	return weft_thread_io(watcher->host->control);
}

static void act_in(struct watcher *watcher, uint64_t delay)
{
	uint64_t now = weft_now();

	if (!weft_timer_pending(&watcher->timer))
		watcher->since = now;
	weft_timer_start(control_io(watcher), &watcher->timer,
			 min(now + delay, watcher->since + max(delay, MAX_DELAY_NS)));
}

static bool has_watch(const struct weft_buf *array, int watch)
{
	for (size_t i = 0; i < array->len / sizeof(watch); i++) {
		if (((const int *)array->data)[i] == watch)
			return true;
	}
	return false;
}

static void add_watch(struct weft_buf *array, int watch)
{
	if (!has_watch(array, watch))
		weft_buf_add(array, &watch, sizeof(watch));
}

static bool is_touched(const struct watcher *watcher, const struct tenant *tenant)
{
	for (size_t i = 0; i < tenant->watches.len / sizeof(int); i++) {
		if (has_watch(&watcher->touched, ((const int *)tenant->watches.data)[i]))
			return true;
	}
	return tenant->dirty || watcher->everything || watcher->touched.failed;
}

static void reload_config(struct host *host)
{
	WEFT_AUTO_BUF struct weft_buf error = { 0 };
	struct config *config = folder_read_config(host, &error);
	const char *fixed;

	if (!config) {
		host->config_errors++;
		log_printf(JS_LOG_ERROR, NULL, "%s (keeping the old settings)",
			   weft_buf_cstr(&error) ?: "out of memory");
		return;
	}
	fixed = settings_first_change(host->server, &config->server);
	if (fixed)
		log_printf(JS_LOG_WARN, NULL, CONFIG_FILE ": a change of '%s' needs a restart",
			   fixed);
	if (host->config != host->first_config)
		config_free(host->config);
	host->config = config;
}

static void rescan(struct watcher *watcher)
{
	struct host *host = watcher->host;
	uint64_t errors = host->config_errors;
	int err;

	if (watcher->read_config)
		reload_config(host);
	err = folder_scan(host);
	if (err) {
		log_printf(JS_LOG_ERROR, NULL, "cannot read %s: %s", host->root, strerror(-err));
		act_in(watcher, RETRY_NS);
		return;
	}
	if (watcher->read_config && errors == host->config_errors) {
		folder_check_sections(host);
		log_printf(JS_LOG_INFO, NULL, "read the settings again");
	}
	watcher->scan = false;
	watcher->read_config = false;
}

static bool needs_reload(const struct watcher *watcher, const struct tenant *tenant)
{
	const struct code *code = tenant->watched;

	if (!code)
		return false;
	/* It compiled, so what stopped it may have been a limit, a variable or an upstream. */
	if ((tenant->retry || watcher->everything) && !code->status &&
	    code != shared_peek(&tenant->code))
		return true;
	return is_touched(watcher, tenant) &&
	       (is_transient(code->status) || code_is_stale(code, watcher->host->root_fd));
}

static void act(struct weft_timer *timer)
{
	struct watcher *watcher = container_of(timer, struct watcher, timer);
	struct host *host = watcher->host;

	watcher->read_config |= watcher->everything;
	if (!host->file && (watcher->scan || watcher->read_config))
		rescan(watcher);
	for (size_t i = 0; i < host->routes->count; i++) {
		struct tenant *tenant = host->routes->tenants[i];

		if (needs_reload(watcher, tenant))
			rollout_reload(tenant);
		tenant->dirty = false;
		tenant->retry = false;
	}
	weft_buf_free(&watcher->touched);
	watcher->everything = false;
}

/* A file that has just been made is about to be written, and its close will tell. Links are not. */
static bool is_new_file(const struct host *host, const struct inotify_event *event)
{
	struct stat st;

	return (event->mask & IN_CREATE) &&
	       !fstatat(host->root_fd, event->name, &st, AT_SYMLINK_NOFOLLOW) &&
	       S_ISREG(st.st_mode) && st.st_nlink == 1;
}

/* Return: whether it matters. */
static bool note_root_event(struct watcher *watcher, const struct inotify_event *event)
{
	char stem[MAX_TENANT_NAME + 1];
	struct tenant *tenant;

	if (!event->len || is_new_file(watcher->host, event))
		return false;
	/* Kubernetes swaps every file of a volume at once, by replacing a link called "..data". */
	if (!strncmp(event->name, "..", 2))
		return watcher->everything = true;
	if (!strcmp(event->name, CONFIG_FILE))
		return watcher->read_config = true;
	if (!folder_tenant_stem(event->name, stem)) {
		if (event->mask & (IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE))
			folder_warn_if_misnamed(watcher->host, event->name);
		return false;
	}
	tenant = routes_tenant(watcher->host->routes, stem);
	if (tenant)
		tenant->dirty = true;
	watcher->scan |= !tenant || (event->mask & (IN_DELETE | IN_MOVED_FROM));
	return true;
}

static void read_events(void *user, unsigned int unused)
{
	_Alignas(struct inotify_event) char bytes[16 * KIB];
	struct watcher *watcher = user;
	ssize_t len = read(watcher->fd, bytes, sizeof(bytes));
	const struct inotify_event *event;

	for (ssize_t at = 0; at < len; at += (ssize_t)(sizeof(*event) + event->len)) {
		event = (const struct inotify_event *)(bytes + at);
		if (event->mask & IN_Q_OVERFLOW)
			watcher->everything = true;
		else if (event->wd != watcher->root)
			add_watch(&watcher->touched, event->wd);
		else if (!note_root_event(watcher, event))
			continue;
		act_in(watcher, QUIET_NS);
	}
}

void watch_recheck(struct host *host)
{
	if (!host->watcher)
		return;
	host->watcher->everything = true;
	act_in(host->watcher, 0);
}

static void warn_once(struct watcher *watcher, const char *path)
{
	if (!watcher->warned)
		log_printf(
			JS_LOG_WARN, NULL,
			"cannot watch %s: %m; raise the fs.inotify limits, or deploy with SIGHUP",
			path);
	watcher->warned = true;
}

/* Watches the folder that has @file, or the nearest one above it that exists. */
static void watch_folder_of(struct watcher *watcher, struct tenant *tenant, const char *file)
{
	size_t root_len = strlen(watcher->host->root);
	char path[PATH_MAX], *slash;
	int watch;

	snprintf(path, sizeof(path), "%s/%s", watcher->host->root, file);
	while ((slash = strrchr(path + root_len, '/'))) {
		if (slash == path + root_len && !watcher->host->file)
			return;
		slash[1] = '\0';
		watch = inotify_add_watch(watcher->fd, path, EVENTS);
		if (watch >= 0) {
			add_watch(&tenant->watches, watch);
			return;
		}
		if (errno != ENOENT && errno != ENOTDIR && errno != EACCES) {
			warn_once(watcher, path);
			return;
		}
		*slash = '\0';
	}
}

static void take_build(struct weft_message *message)
{
	struct code *code = container_of(message, struct code, built);
	struct tenant *tenant = code->tenant;
	struct watcher *watcher = tenant->host->watcher;

	shared_put(tenant->watched);
	tenant->watched = code;
	if (watcher) {
		weft_buf_free(&tenant->watches);
		for (size_t i = 0; i < code->input_count; i++)
			watch_folder_of(watcher, tenant, code->inputs[i].path);
		/* Its files may have changed before they were watched. */
		if (is_transient(code->status) || code_is_stale(code, tenant->host->root_fd)) {
			tenant->dirty = true;
			act_in(watcher, is_transient(code->status) ? RETRY_NS : QUIET_NS);
		}
	}
	shared_put(tenant);
}

void watch_build(struct tenant *tenant, struct code *code)
{
	shared_get(code);
	code->tenant = shared_get(tenant);
	code->built.deliver = take_build;
	weft_thread_post(tenant->host->control, &code->built);
}

int watch_start(struct host *host)
{
	struct watcher *watcher = calloc(1, sizeof(*watcher));
	const char *root = *host->root ? host->root : "/";

	if (!watcher)
		return -ENOMEM;
	host->watcher = watcher;
	watcher->host = host;
	watcher->root = -1;
	weft_timer_init(&watcher->timer, act);
	watcher->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (watcher->fd < 0 ||
	    (!host->file && (watcher->root = inotify_add_watch(watcher->fd, root, EVENTS)) < 0)) {
		warn_once(watcher, root);
		return 0;
	}
	watcher->readable =
		weft_watch_open(control_io(watcher), watcher->fd, POLLIN, read_events, watcher);
	return watcher->readable ? 0 : -ENOMEM;
}

void watch_stop(struct host *host)
{
	struct watcher *watcher = host->watcher;

	if (!watcher)
		return;
	if (watcher->readable)
		weft_watch_close(watcher->readable);
	if (watcher->fd >= 0)
		close(watcher->fd);
	weft_timer_stop(control_io(watcher), &watcher->timer);
	weft_buf_free(&watcher->touched);
	free(watcher);
	host->watcher = NULL;
}
