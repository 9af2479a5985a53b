/*
 * Deploys: deciding when to read weft.ini, the folder and each tenant again. On the control thread.
 *
 * An event only says where to look. Once events have stopped for a moment, the files of each tenant
 * that is concerned are compared with those of its latest build. What is being written, or is away,
 * is looked at again by the clock, since no event need mark the end of either. So is what cannot be
 * watched.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/notify.h"
#include "host/site.h"

#define QUIET_NS (25 * WEFT_MSEC)
#define MAX_DELAY_NS (500 * WEFT_MSEC)
#define POLL_NS (200 * WEFT_MSEC)
#define RETRY_NS WEFT_SEC
/* What has no watch is surveyed this often, unless that would take over this part of the time. */
#define SURVEY_NS WEFT_SEC
#define SURVEY_PART 20
/* A wait for a writer is logged once it has lasted this long. */
#define LONG_WAIT_NS (2 * WEFT_SEC)

/**
 * struct watcher
 * @quiet:        starts a round; @since is when the first event that it will act on came
 * @reminder:     brings about a round at @remind_at, without an event
 * @config_trail: to weft.ini. @config_away_since and @config_held_since are as a tenant's.
 * @dangling:     the trail of the links that would be tenants if they led anywhere
 * @surveying:    this round also looks at what has no watch; the next such is due at @survey_at
 * @read_config:  it is to be read even if it looks the same
 */
struct watcher {
	struct host *host;
	struct notifier notifier;
	struct weft_watch *readable;
	struct weft_timer quiet, reminder;
	uint64_t since, remind_at, survey_at, config_away_since, config_held_since;
	struct weft_buf config_trail, dangling;
	bool scan, config_dirty, read_config, everything, surveying;
};

static struct weft_io *control_io(const struct watcher *watcher)
{
	return weft_thread_io(watcher->host->control);
}

static void act_in(struct watcher *watcher, uint64_t delay)
{
	uint64_t now = weft_now();

	if (!weft_timer_pending(&watcher->quiet))
		watcher->since = now;
	weft_timer_start(control_io(watcher), &watcher->quiet,
			 min(now + delay, watcher->since + MAX_DELAY_NS));
}

/* Whoever still needs a later round asks for it again in this one. */
static void remind_at(struct watcher *watcher, uint64_t when)
{
	if (weft_timer_pending(&watcher->reminder) && watcher->remind_at <= when)
		return;
	watcher->remind_at = when;
	weft_timer_start(control_io(watcher), &watcher->reminder, when);
}

static void on_reminder(struct weft_timer *timer)
{
	struct watcher *watcher = container_of(timer, struct watcher, reminder);

	if (!weft_timer_pending(&watcher->quiet))
		act_in(watcher, 0);
}

static void plan_survey(struct watcher *watcher)
{
	if (watcher->notifier.gaps)
		remind_at(watcher, watcher->survey_at);
}

static bool is_surveyed(const struct watcher *watcher, const struct weft_buf *trail)
{
	return watcher->surveying && notify_has_gap(trail);
}

static void wait_for_writer(struct watcher *watcher, const char *tenant, const char *path,
			    uint64_t *since)
{
	uint64_t now = weft_now();

	*since = *since ?: now;
	if (*since != WEFT_NEVER && now - *since > LONG_WAIT_NS) {
		log_printf(LOG_LEVEL_WARN, tenant, "waiting for %s/%s: %s", watcher->host->root,
			   path, file_error(-ETXTBSY));
		*since = WEFT_NEVER;
	}
	remind_at(watcher, now + POLL_NS);
}

/* weft.ini */

static void follow_config(struct watcher *watcher)
{
	struct weft_buf old = watcher->config_trail;

	watcher->config_trail = (struct weft_buf){ 0 };
	notify_follow(&watcher->notifier, &watcher->config_trail, CONFIG_FILE);
	notify_release(&watcher->notifier, &old);
	watcher->config_dirty = true;
}

static bool config_is_in_grace(struct watcher *watcher, const struct config *config)
{
	uint64_t now = weft_now();

	if (!config || !config->blank || watcher->host->config->blank)
		return false;
	watcher->config_away_since = watcher->config_away_since ?: now;
	if (now >= watcher->config_away_since + FILE_GRACE_NS)
		return false;
	remind_at(watcher, watcher->config_away_since + FILE_GRACE_NS);
	return true;
}

static void set_config(struct host *host, struct config *config)
{
	const char *fixed = settings_first_change(host->server, &config->server);

	if (fixed)
		log_printf(LOG_LEVEL_WARN, NULL, CONFIG_FILE ": a change of '%s' needs a restart",
			   fixed);
	if (host->config != host->first_config)
		config_free(host->config);
	host->config = config;
}

/* Return: whether there are new settings. */
static bool reload_config(struct watcher *watcher)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 }, error = { 0 };
	struct host *host = watcher->host;
	struct file_stamp stamp = file_stamp(host->root_fd, CONFIG_FILE);
	enum file_state state;
	int err = file_read_beneath(host->root_fd, CONFIG_FILE, CONFIG_MAX_SIZE, &text, &state);
	struct config *config;

	if (is_transient(err)) {
		remind_at(watcher, weft_now() + RETRY_NS);
		return false;
	}
	notify_read(&watcher->notifier);
	if (err == -ETXTBSY || notify_is_being_written(&watcher->notifier, CONFIG_FILE) ||
	    file_has_changed(host->root_fd, CONFIG_FILE, &stamp)) {
		wait_for_writer(watcher, NULL, CONFIG_FILE, &watcher->config_held_since);
		return false;
	}
	config = folder_parse_config(host, err, &text, &error);
	if (config_is_in_grace(watcher, config)) {
		config_free(config);
		return false;
	}
	host->config_stamp = stamp;
	watcher->read_config = false;
	if (config) {
		set_config(host, config);
		return true;
	}
	host->config_errors++;
	log_printf(LOG_LEVEL_ERROR, NULL, "%s (keeping the old settings)",
		   weft_buf_cstr(&error) ?: "out of memory");
	return false;
}

/* Return: whether there are new settings. */
static bool look_at_config(struct watcher *watcher, bool everything)
{
	struct host *host = watcher->host;
	bool is_new;

	if (everything || notify_touched(&watcher->notifier, &watcher->config_trail) ||
	    is_surveyed(watcher, &watcher->config_trail))
		follow_config(watcher);
	watcher->read_config |=
		everything || (watcher->config_dirty &&
			       file_has_changed(host->root_fd, CONFIG_FILE, &host->config_stamp));
	watcher->config_dirty = false;
	is_new = watcher->read_config && reload_config(watcher);
	if (!watcher->read_config) {
		watcher->config_away_since = 0;
		watcher->config_held_since = 0;
	}
	return is_new;
}

/* The list of tenants */

void watch_dangling_link(const struct host *host, const char *entry)
{
	if (host->watcher)
		notify_follow(&host->watcher->notifier, &host->watcher->dangling, entry);
}

static void rescan(struct watcher *watcher)
{
	struct weft_buf old = watcher->dangling;
	struct host *host = watcher->host;
	struct stat st;
	int err;

	if (!fstat(host->root_fd, &st) && !st.st_nlink)
		log_printf(LOG_LEVEL_ERROR, NULL,
			   "%s has been deleted; a new folder of that name needs a restart",
			   host->root);
	watcher->dangling = (struct weft_buf){ 0 };
	err = folder_scan(host);
	notify_release(&watcher->notifier, &old);
	watcher->scan = err;
	if (!err)
		return;
	log_printf(LOG_LEVEL_ERROR, NULL, "cannot read %s: %s", host->root, strerror(-err));
	remind_at(watcher, weft_now() + RETRY_NS);
}

static void look_at_folder(struct watcher *watcher, bool everything)
{
	bool new_settings = look_at_config(watcher, everything);
	const struct routes *routes = watcher->host->routes;
	uint64_t now = weft_now();

	for (size_t i = 0; i < routes->count; i++) {
		uint64_t since = routes->tenants[i]->away_since;

		watcher->scan |= since && now >= since + FILE_GRACE_NS;
	}
	watcher->scan |= is_surveyed(watcher, &watcher->dangling) ||
			 (watcher->surveying && !watcher->notifier.top);
	if (watcher->scan || new_settings || everything ||
	    notify_touched(&watcher->notifier, &watcher->dangling))
		rescan(watcher);
	if (new_settings) {
		folder_check_sections(watcher->host);
		log_printf(LOG_LEVEL_INFO, NULL, "read the settings again");
	}
}

/* Each tenant */

/* Even before its first build, since only a watch that is there first can see a writer. */
void watch_tenant(struct tenant *tenant)
{
	struct watcher *watcher = tenant->host->watcher;
	const struct code *code = tenant->watched;
	struct weft_buf old = tenant->trail;
	const char *name = tenant->source.name;
	char script[MAX_TENANT_NAME + sizeof(".js")];

	if (!watcher)
		return;
	tenant->trail = (struct weft_buf){ 0 };
	if (tenant->source.alone) {
		notify_follow(&watcher->notifier, &tenant->trail, name);
	} else if (!code || !code->lone) {
		snprintf(script, sizeof(script), "%s.js", name);
		notify_follow(&watcher->notifier, &tenant->trail, script);
		notify_follow_tree(&watcher->notifier, &tenant->trail, name);
	}
	for (size_t i = 0; code && i < code->input_count; i++)
		notify_follow(&watcher->notifier, &tenant->trail, code->inputs[i].path);
	notify_release(&watcher->notifier, &old);
}

void watch_forget(struct tenant *tenant)
{
	if (tenant->host->watcher)
		notify_release(&tenant->host->watcher->notifier, &tenant->trail);
}

/* While nothing else changes, another build would only come to the same file again. */
static bool is_held_up(struct watcher *watcher, const struct code *code)
{
	if (!code->busy || !notify_is_being_written(&watcher->notifier, code->busy->path))
		return false;
	for (size_t i = 0; i < code->input_count; i++) {
		const struct code_input *input = &code->inputs[i];

		if (file_has_changed(watcher->host->root_fd, input->path, &input->stamp) &&
		    !notify_is_being_written(&watcher->notifier, input->path))
			return false;
	}
	return true;
}

static bool is_outdated(const struct host *host, const struct code *code)
{
	return code->status == -ETXTBSY || is_transient(code->status) ||
	       code_is_stale(code, host->root_fd);
}

static bool needs_reload(const struct tenant *tenant)
{
	const struct code *code = tenant->watched;

	/* What stopped it may have been a limit, a variable or an upstream. */
	if (tenant->retry && (!code->status || code->status == -ETIME) &&
	    code != shared_peek(&tenant->code))
		return true;
	return tenant->dirty && is_outdated(tenant->host, code);
}

static void look_at_tenant(struct watcher *watcher, struct tenant *tenant, bool everything)
{
	const struct code *code = tenant->watched;

	if (everything || notify_touched(&watcher->notifier, &tenant->trail) ||
	    (code && is_surveyed(watcher, &tenant->trail) &&
	     code_is_stale(code, watcher->host->root_fd))) {
		watch_tenant(tenant);
		tenant->dirty = true;
		tenant->retry |= everything;
		if (tenant->source.alone || folder_has_tenant(watcher->host, tenant->source.name))
			tenant->away_since = 0;
		else if (!tenant->away_since)
			tenant->away_since = weft_now();
	}
	/* A scan that has failed has set its own reminder. */
	if (tenant->away_since && !watcher->scan)
		remind_at(watcher, tenant->away_since + FILE_GRACE_NS);
	if (tenant->away_since)
		return;
	if (code && tenant->dirty && is_held_up(watcher, code)) {
		wait_for_writer(watcher, tenant->name, code->busy->path, &tenant->held_since);
		return;
	}
	if (code && needs_reload(tenant))
		rollout_reload(tenant);
	tenant->dirty = false;
	tenant->retry = false;
}

static void act(struct weft_timer *timer)
{
	struct watcher *watcher = container_of(timer, struct watcher, quiet);
	struct host *host = watcher->host;
	bool everything = watcher->everything;
	uint64_t began = weft_now();

	watcher->everything = false;
	watcher->surveying = watcher->notifier.gaps && began >= watcher->survey_at;
	notify_begin_round(&watcher->notifier);
	if (!host->file)
		look_at_folder(watcher, everything);
	for (size_t i = 0; i < host->routes->count; i++)
		look_at_tenant(watcher, host->routes->tenants[i], everything);
	if (notify_sweep(&watcher->notifier))
		remind_at(watcher, weft_now() + FILE_REST_NS);
	if (watcher->surveying)
		watcher->survey_at = began + max(SURVEY_NS, (weft_now() - began) * SURVEY_PART);
	plan_survey(watcher);
}

/* The events are read after the files were, so they show any writer that was at work then. */
static void vet(struct watcher *watcher, struct code *code)
{
	notify_read(&watcher->notifier);
	for (size_t i = 0; i < code->input_count && !code->busy; i++) {
		const struct code_input *input = &code->inputs[i];

		if (input->unsure && notify_is_being_written(&watcher->notifier, input->path))
			code->busy = input;
	}
	if (code->busy || code_is_stale(code, watcher->host->root_fd))
		code->status = -ETXTBSY;
}

static void follow_build(struct watcher *watcher, struct tenant *tenant, struct code *code)
{
	watch_tenant(tenant);
	plan_survey(watcher);
	if (code->unsure)
		vet(watcher, code);
	if (!code->busy)
		tenant->held_since = 0;
	/* Its files may have changed before they were watched. */
	tenant->dirty = is_outdated(watcher->host, code);
	if (tenant->dirty)
		remind_at(watcher, weft_now() + (is_transient(code->status) ? RETRY_NS : QUIET_NS));
}

static void take_build(struct weft_message *message)
{
	struct code *code = container_of(message, struct code, built);
	struct tenant *tenant = code->tenant;
	struct watcher *watcher = tenant->host->watcher;

	shared_put(tenant->watched);
	tenant->watched = code;
	if (watcher && !counter_read(&tenant->removed))
		follow_build(watcher, tenant, code);
	if (code->unsure)
		rollout_vetted(code);
	shared_put(tenant);
}

void watch_build(struct tenant *tenant, struct code *code)
{
	shared_get(code);
	code->tenant = shared_get(tenant);
	code->built.deliver = take_build;
	weft_thread_post(tenant->host->control, &code->built);
}

/* Events */

static void note_entry(struct watcher *watcher, const struct inotify_event *event)
{
	struct host *host = watcher->host;
	char stem[MAX_TENANT_NAME + 1];
	struct stat st;

	if (folder_tenant_stem(event->name, stem)) {
		const struct tenant *tenant = routes_tenant(host->routes, stem);

		watcher->scan |=
			!tenant || tenant->away_since || strcmp(tenant->source.name, stem) != 0;
		return;
	}
	/* Once for each: a new file's close will follow. */
	if ((event->mask & IN_CREATE) &&
	    (fstatat(host->root_fd, event->name, &st, AT_SYMLINK_NOFOLLOW) ||
	     (S_ISREG(st.st_mode) && st.st_nlink == 1)))
		return;
	if (event->mask & (IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE))
		folder_warn_if_misnamed(host, event->name);
}

static void on_change(struct notifier *notifier, const struct inotify_event *event, bool at_top)
{
	struct watcher *watcher = container_of(notifier, struct watcher, notifier);

	if (event->mask & IN_Q_OVERFLOW)
		watcher->everything = true;
	else if (at_top && event->len && !watcher->host->file)
		note_entry(watcher, event);
	else if (at_top && (event->mask & IN_MOVE_SELF))
		log_printf(LOG_LEVEL_ERROR, NULL,
			   "%s has been moved; a new folder of that name needs a restart",
			   watcher->host->root);
	act_in(watcher, QUIET_NS);
}

static void on_readable(void *user, unsigned int unused)
{
	notify_read(user);
}

void watch_recheck(struct host *host)
{
	if (!host->watcher)
		return;
	host->watcher->everything = true;
	act_in(host->watcher, 0);
}

int watch_start(struct host *host)
{
	struct watcher *watcher = calloc(1, sizeof(*watcher));
	struct notifier *notifier;

	if (!watcher)
		return -ENOMEM;
	host->watcher = watcher;
	watcher->host = host;
	weft_timer_init(&watcher->quiet, act);
	weft_timer_init(&watcher->reminder, on_reminder);
	notifier = &watcher->notifier;
	notifier->root_fd = host->root_fd;
	notifier->root = host->root;
	notifier->changed = on_change;
	notifier->eager = !host->file;
	notify_start(notifier);
	if (!host->file) {
		/* It may have changed since it was read. */
		follow_config(watcher);
		act_in(watcher, 0);
	}
	if (notifier->fd < 0)
		return 0;
	watcher->readable =
		weft_watch_open(control_io(watcher), notifier->fd, POLLIN, on_readable, notifier);
	return watcher->readable ? 0 : -ENOMEM;
}

void watch_stop(struct host *host)
{
	struct watcher *watcher = host->watcher;

	counter_set(&host->deploys_ended, true);
	if (!watcher)
		return;
	if (watcher->readable)
		weft_watch_close(watcher->readable);
	notify_stop(&watcher->notifier);
	weft_timer_stop(control_io(watcher), &watcher->quiet);
	weft_timer_stop(control_io(watcher), &watcher->reminder);
	weft_buf_free(&watcher->config_trail);
	weft_buf_free(&watcher->dangling);
	free(watcher);
	host->watcher = NULL;
}
