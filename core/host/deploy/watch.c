/*
 * Deploys: deciding when to read weft.ini, the folder and each tenant again. On the control thread.
 *
 * An event only says where to look. Once events have stopped for a moment, the files of each tenant
 * that is concerned are compared with those of its latest build. What is being written, or is away,
 * is looked at again by the clock, since no event need mark the end of either. So is what cannot be
 * watched.
 */
#include "host/deploy/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/deploy/notify.h"
#include "host/deploy/paths.h"
#include "host/deploy/rollout.h"
#include "host/deploy/timetable.h"
#include "sched/expect.h"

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
 * @bundles:      on the bundler's socket
 * @quiet:        starts a round; @since is when the first event that it will act on came
 * @reminder:     brings about a round at @remind_at, without an event
 * @config_trail: to weft.ini. @config_away_since and @config_held_since are as a tenant's.
 * @dangling:     the trail of the links that would be tenants if they led anywhere
 * @surveying:    this round also looks at what has no watch; the next such is due at @survey_at
 * @read_config:  it is to be read even if it looks the same
 */
struct watcher {
	struct folder *folder;
	struct notifier notifier;
	struct weft_watch *readable, *bundles;
	struct weft_timer quiet, reminder;
	uint64_t since, remind_at, survey_at, config_away_since, config_held_since;
	struct weft_buf config_trail, dangling;
	bool scan, config_dirty, read_config, everything, surveying;
};

static struct weft_io *control_io(const struct watcher *watcher)
{
	return weft_thread_io(watcher->folder->control);
}

static void act_in(struct watcher *watcher, uint64_t delay)
{
	uint64_t now = weft_now();

	if (!weft_timer_pending(&watcher->quiet))
		watcher->since = now;
	weft_timer_start(control_io(watcher), &watcher->quiet,
			 min(now + delay, watcher->since + MAX_DELAY_NS));
}

/* Only the earliest reminder is kept. Whoever needs a later one asks again in that round. */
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

static void wait_for_writer(struct watcher *watcher, const char *deployment, const char *path,
			    uint64_t *since)
{
	uint64_t now = weft_now();

	*since = *since ?: now;
	if (*since != WEFT_NEVER && now - *since > LONG_WAIT_NS) {
		log_printf(LOG_LEVEL_WARN, deployment, "waiting for %s/%s: %s",
			   watcher->folder->root, path, file_error(-ETXTBSY));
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

	if (!config || !config->blank || watcher->folder->config->blank)
		return false;
	watcher->config_away_since = watcher->config_away_since ?: now;
	if (now >= watcher->config_away_since + FILE_GRACE_NS)
		return false;
	remind_at(watcher, watcher->config_away_since + FILE_GRACE_NS);
	return true;
}

static void set_config(struct folder *folder, struct config *config)
{
	const char *fixed = settings_first_change(&folder->first_config->server, &config->server);

	/* The memory for native code can only be mapped before the lockdown. */
	if (!fixed && config_jit(folder->first_config) == JS_JIT_OFF &&
	    config_jit(config) == JS_JIT_ON)
		fixed = "jit";
	if (fixed)
		log_printf(LOG_LEVEL_WARN, NULL, CONFIG_FILE ": a change of '%s' needs a restart",
			   fixed);
	if (folder->config != folder->first_config)
		config_free(folder->config);
	folder->config = config;
}

/* Return: whether there are new settings. */
static bool reload_config(struct watcher *watcher)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 }, error = { 0 };
	struct folder *folder = watcher->folder;
	struct file_stamp stamp = file_stamp(folder->root_fd, CONFIG_FILE);
	enum file_state state;
	int err = file_read_beneath(folder->root_fd, CONFIG_FILE, CONFIG_MAX_SIZE, &text, &state);
	struct config *config;

	if (is_transient(err)) {
		remind_at(watcher, weft_now() + RETRY_NS);
		return false;
	}
	notify_read(&watcher->notifier);
	if (err == -ETXTBSY || notify_is_being_written(&watcher->notifier, CONFIG_FILE) ||
	    file_has_changed(folder->root_fd, CONFIG_FILE, &stamp)) {
		wait_for_writer(watcher, NULL, CONFIG_FILE, &watcher->config_held_since);
		return false;
	}
	config = folder_parse_config(folder, err, &text, &error);
	if (config_is_in_grace(watcher, config)) {
		config_free(config);
		return false;
	}
	folder->config_stamp = stamp;
	watcher->read_config = false;
	if (config) {
		set_config(folder, config);
		return true;
	}
	folder->config_errors++;
	log_printf(LOG_LEVEL_ERROR, NULL, "%s (keeping the old settings)",
		   weft_buf_cstr(&error) ?: "out of memory");
	return false;
}

/* Return: whether there are new settings. */
static bool look_at_config(struct watcher *watcher, bool everything)
{
	struct folder *folder = watcher->folder;
	bool is_new;

	if (everything || notify_touched(&watcher->notifier, &watcher->config_trail) ||
	    is_surveyed(watcher, &watcher->config_trail))
		follow_config(watcher);
	watcher->read_config |= everything || (watcher->config_dirty &&
					       file_has_changed(folder->root_fd, CONFIG_FILE,
								&folder->config_stamp));
	watcher->config_dirty = false;
	is_new = watcher->read_config && reload_config(watcher);
	if (!watcher->read_config) {
		watcher->config_away_since = 0;
		watcher->config_held_since = 0;
	}
	return is_new;
}

/* The list of tenants */

/* This begins before its first build, since only a watch that is there first can see a writer. */
static void follow_tenant(struct watcher *watcher, struct deployment *deployment)
{
	const struct code *code = deployment->watched;
	struct weft_buf old = deployment->trail;
	const char *name = deployment->source.name;
	char script[MAX_TENANT_NAME + sizeof(".js")];

	timetable_outdate(deployment);
	deployment->trail = (struct weft_buf){ 0 };
	if (deployment->source.alone) {
		/* Much else goes on in a project's folder, and its inputs include all that it looked for. */
		if (!code || !deployment->source.project)
			notify_follow(&watcher->notifier, &deployment->trail, name);
	} else if (!code || !code->lone) {
		snprintf(script, sizeof(script), "%s.js", name);
		notify_follow(&watcher->notifier, &deployment->trail, script);
		notify_follow_tree(&watcher->notifier, &deployment->trail, name);
	}
	for (size_t i = 0; code && i < code->input_count; i++)
		notify_follow(&watcher->notifier, &deployment->trail, code->inputs[i].path);
	notify_release(&watcher->notifier, &old);
}

static void follow_dangling_link(struct folder *folder, const char *entry)
{
	notify_follow(&folder->watcher->notifier, &folder->watcher->dangling, entry);
}

/* Scans the folder, and then watches the tenants that have come and not those that have gone. */
static int scan(struct watcher *watcher)
{
	struct folder *folder = watcher->folder;
	struct roster *old = ref_get(folder->roster);
	int err = folder_scan(folder, follow_dangling_link);

	for (size_t i = 0; folder->roster != old && i < folder->roster->count; i++) {
		struct deployment *deployment = folder->roster->deployments[i];

		if (roster_find(old, deployment->name) != deployment)
			follow_tenant(watcher, deployment);
	}
	for (size_t i = 0; old && i < old->count; i++) {
		if (deployment_is_removed(old->deployments[i]))
			notify_release(&watcher->notifier, &old->deployments[i]->trail);
	}
	ref_put(old);
	return err;
}

static void rescan(struct watcher *watcher)
{
	struct weft_buf old = watcher->dangling;
	struct folder *folder = watcher->folder;
	struct stat st;
	int err;

	if (!fstat(folder->root_fd, &st) && !st.st_nlink)
		log_printf(LOG_LEVEL_ERROR, NULL,
			   "%s has been deleted; a new folder of that name needs a restart",
			   folder->root);
	watcher->dangling = (struct weft_buf){ 0 };
	err = scan(watcher);
	notify_release(&watcher->notifier, &old);
	watcher->scan = err;
	if (!err)
		return;
	log_printf(LOG_LEVEL_ERROR, NULL, "cannot read %s: %s", folder->root, strerror(-err));
	remind_at(watcher, weft_now() + RETRY_NS);
}

static void look_at_folder(struct watcher *watcher, bool everything)
{
	bool new_settings = look_at_config(watcher, everything);
	const struct roster *roster = watcher->folder->roster;
	uint64_t now = weft_now();

	for (size_t i = 0; i < roster->count; i++) {
		uint64_t since = roster->deployments[i]->away_since;

		watcher->scan |= since && now >= since + FILE_GRACE_NS;
	}
	watcher->scan |= is_surveyed(watcher, &watcher->dangling) ||
			 (watcher->surveying && !watcher->notifier.top);
	if (watcher->scan || new_settings || everything ||
	    notify_touched(&watcher->notifier, &watcher->dangling))
		rescan(watcher);
	if (new_settings) {
		folder_check_sections(watcher->folder);
		log_printf(LOG_LEVEL_INFO, NULL, "read the settings again");
	}
}

/* Each tenant */

/* While nothing else changes, another build would only come to the same file again. */
static bool is_held_up(struct watcher *watcher, const struct code *code)
{
	if (!code->busy || !notify_is_being_written(&watcher->notifier, code->busy->path))
		return false;
	for (size_t i = 0; i < code->input_count; i++) {
		const struct code_input *input = &code->inputs[i];

		if (file_has_changed(watcher->folder->root_fd, input->path, &input->stamp) &&
		    !notify_is_being_written(&watcher->notifier, input->path))
			return false;
	}
	return true;
}

static bool is_outdated(const struct deployment *deployment, const struct code *code)
{
	const struct folder *folder = deployment->folder;

	if (code->bundle_serial && code->bundle_serial != folder->feed.serial)
		return true;
	if (code->environment &&
	    strcmp(code->environment, deployment->settings->environment.name) != 0)
		return true;
	return code->status == -ETXTBSY || is_transient(code->status) ||
	       code_is_stale(code, folder->root_fd);
}

static bool needs_reload(const struct deployment *deployment)
{
	const struct code *code = deployment->watched;

	/* What stopped it may have been a limit, a variable or an upstream. */
	if (deployment->retry && (!code->status || code->status == -ETIME || code->environment) &&
	    code != slot_peek(&deployment->code))
		return true;
	return (deployment->dirty || (deployment->retry && code->environment)) &&
	       is_outdated(deployment, code);
}

static void look_at_tenant(struct watcher *watcher, struct deployment *deployment, bool everything)
{
	const struct code *code = deployment->watched;

	if (everything || notify_touched(&watcher->notifier, &deployment->trail) ||
	    (code && is_surveyed(watcher, &deployment->trail) &&
	     code_is_stale(code, watcher->folder->root_fd))) {
		follow_tenant(watcher, deployment);
		deployment->dirty = true;
		deployment->retry |= everything;
		if (deployment->source.alone ||
		    folder_has_tenant(watcher->folder, deployment->source.name))
			deployment->away_since = 0;
		else if (!deployment->away_since)
			deployment->away_since = weft_now();
	}
	/* A scan that has failed has set its own reminder. */
	if (deployment->away_since && !watcher->scan)
		remind_at(watcher, deployment->away_since + FILE_GRACE_NS);
	if (deployment->away_since)
		return;
	if (code && deployment->dirty && is_held_up(watcher, code)) {
		wait_for_writer(watcher, deployment->name, code->busy->path,
				&deployment->held_since);
		return;
	}
	if (code && needs_reload(deployment))
		rollout_reload(deployment);
	deployment->dirty = false;
	deployment->retry = false;
}

static void act(struct weft_timer *timer)
{
	struct watcher *watcher = container_of(timer, struct watcher, quiet);
	struct folder *folder = watcher->folder;
	bool everything = watcher->everything;
	uint64_t began = weft_now();

	watcher->everything = false;
	watcher->surveying = watcher->notifier.gaps && began >= watcher->survey_at;
	notify_begin_round(&watcher->notifier);
	if (!folder->file)
		look_at_folder(watcher, everything);
	for (size_t i = 0; i < folder->roster->count; i++)
		look_at_tenant(watcher, folder->roster->deployments[i], everything);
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
	if (code->busy || code_is_stale(code, watcher->folder->root_fd))
		code->status = -ETXTBSY;
}

static void follow_build(struct watcher *watcher, struct deployment *deployment, struct code *code)
{
	follow_tenant(watcher, deployment);
	plan_survey(watcher);
	if (code->unsure)
		vet(watcher, code);
	if (!code->busy)
		deployment->held_since = 0;
	/* Its files may have changed before they were watched. */
	deployment->dirty = is_outdated(deployment, code);
	if (deployment->dirty)
		remind_at(watcher, weft_now() + (is_transient(code->status) ? RETRY_NS : QUIET_NS));
}

static void take_build(struct weft_message *message)
{
	struct code *code = container_of(message, struct code, built);
	struct deployment *deployment = code->deployment;
	struct watcher *watcher = deployment->folder->watcher;

	ref_put(deployment->watched);
	deployment->watched = code;
	if (watcher && !deployment_is_removed(deployment))
		follow_build(watcher, deployment, code);
	if (code->unsure)
		rollout_vetted(code);
	ref_put(deployment);
}

void watch_build(struct deployment *deployment, struct code *code)
{
	expect_thread(deployment->keeper);
	ref_get(code);
	code->deployment = ref_get(deployment);
	code->built.deliver = take_build;
	weft_thread_post(deployment->folder->control, &code->built);
}

/* Events */

static void note_entry(struct watcher *watcher, const struct inotify_event *event)
{
	struct folder *folder = watcher->folder;
	char stem[MAX_TENANT_NAME + 1];
	struct stat st;

	if (folder_tenant_stem(event->name, stem)) {
		const struct deployment *deployment = roster_find(folder->roster, stem);

		watcher->scan |= !deployment || deployment->away_since ||
				 strcmp(deployment->source.name, stem) != 0;
		return;
	}
	/* A new file is warned of when it is closed, so that this happens only once. */
	if ((event->mask & IN_CREATE) &&
	    (fstatat(folder->root_fd, event->name, &st, AT_SYMLINK_NOFOLLOW) ||
	     (S_ISREG(st.st_mode) && st.st_nlink == 1)))
		return;
	if (event->mask & (IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE))
		folder_warn_if_misnamed(folder, event->name);
}

static void on_change(struct notifier *notifier, const struct inotify_event *event, bool at_top)
{
	struct watcher *watcher = container_of(notifier, struct watcher, notifier);

	if (event->mask & IN_Q_OVERFLOW)
		watcher->everything = true;
	else if (at_top && event->len && !watcher->folder->file)
		note_entry(watcher, event);
	else if (at_top && (event->mask & IN_MOVE_SELF))
		log_printf(LOG_LEVEL_ERROR, NULL,
			   "%s has been moved; a new folder of that name needs a restart",
			   watcher->folder->root);
	act_in(watcher, QUIET_NS);
}

static void on_readable(void *user, unsigned int unused)
{
	notify_read(user);
}

static void on_bundle(void *user, unsigned int unused)
{
	struct watcher *watcher = user;
	struct folder *folder = watcher->folder;
	int err = bundle_feed_read(&folder->feed, false);

	if (!err) {
		folder->roster->deployments[0]->dirty = true;
		act_in(watcher, 0);
	} else if (err != -EAGAIN) {
		log_printf(LOG_LEVEL_ERROR, NULL,
			   "lost the process weft-bundler (%s): sources are no longer bundled; "
			   "restart weft",
			   strerror(-err));
		weft_watch_close(watcher->bundles);
		watcher->bundles = NULL;
	}
}

static int watch_bundler(struct watcher *watcher)
{
	const struct bundle_feed *feed = &watcher->folder->feed;

	if (!feed->pid)
		return 0;
	watcher->bundles =
		weft_watch_open(control_io(watcher), feed->fd, POLLIN, on_bundle, watcher);
	return watcher->bundles ? 0 : -ENOMEM;
}

void watch_recheck(struct folder *folder)
{
	if (!folder->watcher)
		return;
	bundle_feed_again(&folder->feed);
	folder->watcher->everything = true;
	act_in(folder->watcher, 0);
}

static int open_watcher(struct folder *folder)
{
	struct watcher *watcher = calloc(1, sizeof(*watcher));
	struct notifier *notifier;

	if (!watcher)
		return -ENOMEM;
	folder->watcher = watcher;
	watcher->folder = folder;
	weft_timer_init(&watcher->quiet, act);
	weft_timer_init(&watcher->reminder, on_reminder);
	notifier = &watcher->notifier;
	notifier->root_fd = folder->root_fd;
	notifier->root = folder->root;
	/* Databases stay open, so their folders would keep their watches, and report each write. */
	notifier->ignored = path_below(folder->data_dir, folder->root);
	notifier->changed = on_change;
	notifier->eager = !folder->file;
	notify_start(notifier);
	if (!folder->file) {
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

/* The folder is listed only once it is watched, so that no change falls in between. */
int watch_start(struct folder *folder)
{
	return open_watcher(folder) ?: scan(folder->watcher) ?: watch_bundler(folder->watcher);
}

void watch_stop(struct folder *folder)
{
	struct watcher *watcher = folder->watcher;

	counter_set(&folder->deploys_ended, true);
	if (!watcher)
		return;
	if (watcher->readable)
		weft_watch_close(watcher->readable);
	if (watcher->bundles)
		weft_watch_close(watcher->bundles);
	notify_stop(&watcher->notifier);
	weft_timer_stop(control_io(watcher), &watcher->quiet);
	weft_timer_stop(control_io(watcher), &watcher->reminder);
	weft_buf_free(&watcher->config_trail);
	weft_buf_free(&watcher->dangling);
	free(watcher);
	folder->watcher = NULL;
}
