/* Which files a bundle depends on, and waiting for one of them to change. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <poll.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/deploy/bundler.h"

/* A save of several files, or a framework's build, is bundled once it has paused for this long. */
#define QUIET_NS (50 * WEFT_MSEC)
#define MAX_DELAY_NS WEFT_SEC
#define WRITER_POLL_NS (200 * WEFT_MSEC)
/* For what inotify cannot watch. */
#define SURVEY_NS WEFT_SEC

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void add_to_set(void **set, const char *text)
{
	char *copy = tfind(text, set, compare_paths) ? NULL : strdup(text);

	if (copy && !tsearch(copy, set, compare_paths))
		free(copy);
}

void bundler_add_input(struct bundler_run *run, const char *path)
{
	add_to_set(&run->inputs, path);
}

/* Finding them */

static const char *name_of(const char *path)
{
	return strrchr(path, '/') + 1;
}

static void add_tree(struct bundler_run *run, const char *folder,
		     bool (*is_input)(const struct bundler_run *run, const char *path))
{
	WEFT_AUTO_BUF struct weft_buf paths = { 0 };

	bundler_add_input(run, folder);
	bundler_list(run, folder, false, &paths);
	for_each_string(path, &paths)
	{
		if (!is_input || path_ends_with(path, "/.") || is_input(run, path))
			bundler_add_input(run, path);
	}
}

static bool matches_rule(const struct bundler_run *run, const char *path)
{
	return project_find_rule(&run->project, path);
}

/* Not text files: the host's log may be one, and each failure adds to that. */
static bool is_source(const struct bundler_run *run, const char *path)
{
	return path_is_script(path) || path_needs_bundler(path) || js_name_is_json(path);
}

/* An input of esbuild's may have a suffix, or be made up by a plugin. */
static void add_listed(struct bundler_run *run, const char *key)
{
	const char *attributes = strstr(key, " with {") ?: strchrnul(key, '?'), *path;

	if (key[strcspn(key, ":/")] == ':' || strstr(key, ".wrangler/tmp/"))
		return;
	path = bundler_join(run, run->base,
			    bundler_keep(run, "%.*s", (int)(attributes - key), key));
	if (path_below(path, run->data_dir) || is_file_of_variables(name_of(path)))
		bundler_fail(run, "it imports %s, but variables and stored data are never modules",
			     path);
	bundler_add_input(run, path);
}

/* Return: whether the tool said what it read. */
static bool add_metafile(struct bundler_run *run)
{
	struct json_object *meta = json_object_from_file(run->metafile);
	struct json_object *inputs = json_object_object_get(meta, "inputs");
	bool is_there = json_object_is_type(inputs, json_type_object);
	struct json_object_iter input;

	if (is_there) {
		json_object_object_foreachC(inputs, input) add_listed(run, input.key);
	}
	json_object_put(meta);
	return is_there;
}

/* wrangler does not say where a text or data module came from, so its name must do. */
static void add_originals(struct bundler_run *run)
{
	WEFT_AUTO_BUF struct weft_buf copies = { 0 }, paths = { 0 };
	void *names = NULL;

	bundler_list(run, run->out, true, &copies);
	for_each_string(path, &copies)
	{
		if (!path_is_script(path) && !path_ends_with(path, ".map") &&
		    !path_ends_with(path, "/.") && !path_ends_with(path, "/README.md"))
			add_to_set(&names, bundle_unhashed_name(name_of(path)));
	}
	if (names)
		bundler_list(run, run->source.folder, false, &paths);
	for_each_string(path, &paths)
	{
		if (tfind(name_of(path), &names, compare_paths))
			bundler_add_input(run, path);
	}
	tdestroy(names, free);
}

/* esbuild gives the place of an error on a line of its own, as "PATH:LINE:COLUMN:". */
static void add_places(struct bundler_run *run)
{
	for (const char *line = weft_buf_cstr(&run->output); line && *line;
	     line = strchrnul(line, '\n')) {
		int len;

		line += strspn(line, " \n");
		len = (int)strcspn(line, ":\n");
		if (line[len] == ':' && isdigit((unsigned char)line[len + 1]))
			bundler_add_input(run, bundler_join(run, run->base,
							    bundler_keep(run, "%.*s", len, line)));
	}
}

static void add_possible_cures(struct bundler_run *run, const struct bundle *previous)
{
	const char *assets = run->project.assets_dir.path, *path;
	struct file_stamp unused;

	for (size_t at = 0; previous && bundle_next_input(previous, &at, &path, &unused);)
		bundler_add_input(run, path);
	add_places(run);
	if (assets)
		bundler_add_input(run, assets);
	/* npm writes this last, also for a workspace above the project. */
	for (path = run->source.folder; *path; path = bundler_join(run, path, ".."))
		bundler_add_input(run,
				  bundler_keep(run, "%s/node_modules/.package-lock.json", path));
	bundler_add_input(run, bundler_keep(run, "%s/node_modules/.", run->source.folder));
}

void bundler_find_inputs(struct bundler_run *run, const struct bundle *previous)
{
	const struct project *project = &run->project;
	const struct project_bundling *bundling = &project->bundling;
	bool has_bundle = !run->error.len;

	bundler_add_input(run, project->main.path);
	bundler_add_input(run, bundler_join(run, run->base, "package.json"));
	bundler_add_input(run, bundler_join(run, run->base, bundling->tsconfig ?: "tsconfig.json"));
	for (size_t i = 0; i < bundling->watch_dir_count; i++)
		add_tree(run, bundling->watch_dirs[i], NULL);
	if (project->find_modules)
		add_tree(run, project->base_dir.path, matches_rule);
	if (has_bundle)
		add_originals(run);
	else
		add_possible_cures(run, previous);
	if (!has_bundle || !add_metafile(run))
		add_tree(run, run->source.folder, is_source);
}

/* Stamping them */

struct stamping {
	struct bundler_run *run;
	uint64_t began_ns, recent;
	struct weft_buf parts;
};

/* A build command writes `main`, and whatever else it likes but the folders that it reads. */
static bool may_be_generated(const struct project *project, const char *path)
{
	for (size_t i = 0; i < project->bundling.watch_dir_count; i++) {
		if (path_below(path, project->bundling.watch_dirs[i]))
			return false;
	}
	return project->bundling.command && strcmp(path, project->config) != 0;
}

static void add_recent(struct stamping *stamping, const char *path)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	const char *unused;

	weft_buf_puts(&text, path);
	/* A folder cannot be read, and counts by its name alone. */
	lone_project_read_file(NULL, path, BUNDLE_MAX_SIZE, &text, &unused);
	stamping->recent = file_digest(stamping->recent, weft_buf_str(&text));
}

static void stamp_input(const void *node, VISIT visit, void *arg)
{
	const char *path = *(const char *const *)node;
	struct stamping *stamping = arg;
	struct file_stamp stamp;

	if (visit != postorder && visit != leaf)
		return;
	stamp = file_stamp(AT_FDCWD, path);
	bundle_add_part(&stamping->parts, BUNDLE_INPUT, path,
			(struct weft_str){ (const char *)&stamp, sizeof(stamp) });
	if (stamp.changed_ns >= stamping->began_ns &&
	    !may_be_generated(&stamping->run->project, path))
		add_recent(stamping, path);
}

struct bundle *bundler_stamp_inputs(struct bundler_run *run, uint64_t began_ns, uint64_t *recent)
{
	struct stamping stamping = { .run = run, .began_ns = began_ns };

	twalk_r(run->inputs, stamp_input, &stamping);
	*recent = stamping.recent;
	return stamping.parts.failed ? NULL : bundle_new(&stamping.parts, 0);
}

/* Watching them */

static void follow_inputs(struct notifier *notifier, const struct bundle *bundle,
			  struct weft_buf *trail)
{
	struct weft_buf old = *trail;
	struct file_stamp unused;
	const char *path;

	*trail = (struct weft_buf){ 0 };
	for (size_t at = 0; bundle_next_input(bundle, &at, &path, &unused);)
		notify_follow(notifier, trail, path + 1);
	notify_release(notifier, &old);
}

static bool has_writer(struct notifier *notifier, const struct bundle *bundle)
{
	struct file_stamp stamp;
	const char *path;

	for (size_t at = 0; bundle_next_input(bundle, &at, &path, &stamp);) {
		if (file_has_changed(AT_FDCWD, path, &stamp) &&
		    notify_is_being_written(notifier, path + 1))
			return true;
	}
	return false;
}

/* Until @due, or until events on @trail have stopped. Return: false if the host's socket is readable. */
static bool await_events(struct notifier *notifier, const struct weft_buf *trail, uint64_t due)
{
	struct pollfd fds[] = { { .fd = BUNDLER_SOCKET, .events = POLLIN },
				{ .fd = notifier->fd, .events = POLLIN } };
	uint64_t latest = WEFT_NEVER;

	for (uint64_t now; (now = weft_now()) < due;) {
		poll(fds, ARRAY_SIZE(fds),
		     due == WEFT_NEVER ? -1 : (int)((due - now) / WEFT_MSEC) + 1);
		if (fds[0].revents)
			return false;
		notify_read(notifier);
		notify_begin_round(notifier);
		if (!notify_touched(notifier, trail) && !notifier->overflowed)
			continue;
		notifier->overflowed = false;
		latest = min(latest, weft_now() + MAX_DELAY_NS);
		due = min(latest, weft_now() + QUIET_NS);
	}
	return true;
}

bool bundler_await_change(struct notifier *notifier, const struct bundle *bundle)
{
	struct weft_buf trail = { 0 };
	char requests[64];
	bool go_on = true;

	for (;;) {
		uint64_t due = WEFT_NEVER;

		/* The watches come first, so that no change falls between them and the look. */
		follow_inputs(notifier, bundle, &trail);
		if (notify_has_gap(&trail))
			due = weft_now() + SURVEY_NS;
		if (bundle_is_stale(bundle)) {
			if (!has_writer(notifier, bundle))
				break;
			due = weft_now() + WRITER_POLL_NS;
		}
		if (!await_events(notifier, &trail, due)) {
			go_on = read(BUNDLER_SOCKET, requests, sizeof(requests)) > 0;
			break;
		}
	}
	notify_release(notifier, &trail);
	return go_on;
}
