/* What the served folder holds: weft.ini and the list of tenants. For the control thread. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/deploy/folder.h"
#include "host/deploy/paths.h"
#include "host/deploy/timetable.h"
#include "lib/log.h"
#include "sched/expect.h"

#define WRITER_POLL_NS (50 * WEFT_MSEC)

typedef void dangling_fn(struct folder *folder, const char *entry);

struct stem {
	char text[MAX_TENANT_NAME + 1];
};

struct config *folder_parse_config(const struct folder *folder, int err,
				   const struct weft_buf *text, struct weft_buf *error)
{
	if (!err || err == -ENOENT)
		return config_parse(folder->root, weft_buf_str(text), folder->flags, error);
	weft_buf_printf(error, "cannot read %s/" CONFIG_FILE ": %s", folder->root, file_error(err));
	return NULL;
}

bool folder_read_config(struct folder *folder, struct weft_buf *error)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	enum file_state state;
	bool told = false;
	int err = 0;

	while (!folder->file) {
		text.len = 0;
		folder->config_stamp = file_stamp(folder->root_fd, CONFIG_FILE);
		err = file_read_beneath(folder->root_fd, CONFIG_FILE, CONFIG_MAX_SIZE, &text,
					&state);
		if (err != -ETXTBSY && state != FILE_MAYBE_OPEN_AND_NEW)
			break;
		if (state == FILE_OPEN && !told) {
			fprintf(stderr, "weft: waiting for %s/" CONFIG_FILE ": %s\n", folder->root,
				file_error(err));
			told = true;
		}
		nanosleep(&(struct timespec){ .tv_nsec = WRITER_POLL_NS }, NULL);
	}
	folder->config = folder->first_config = folder_parse_config(folder, err, &text, error);
	return folder->config;
}

void folder_close(struct folder *folder)
{
	ref_put(folder->roster);
	if (folder->config != folder->first_config)
		config_free(folder->config);
	config_free(folder->first_config);
	if (folder->project)
		free(folder->project->folder);
	free(folder->project);
	free(folder->data_dir);
	free(folder->root);
}

bool folder_tenant_stem(const char *entry, char stem[MAX_TENANT_NAME + 1])
{
	struct weft_str name = { entry, strcspn(entry, ".") };
	const char *suffix = entry + name.len;

	if (!is_tenant_name(name) ||
	    (*suffix && strcmp(suffix, ".js") != 0 && strcmp(suffix, ".js.map") != 0))
		return false;
	*(char *)mempcpy(stem, name.data, name.len) = '\0';
	return true;
}

bool folder_has_tenant(const struct folder *folder, const char *stem)
{
	char script[MAX_TENANT_NAME + sizeof(".js")];
	struct stat st;

	snprintf(script, sizeof(script), "%s.js", stem);
	return !fstatat(folder->root_fd, script, &st, 0) ||
	       (!fstatat(folder->root_fd, stem, &st, 0) && S_ISDIR(st.st_mode));
}

static bool is_tenant(struct folder *folder, const struct dirent *entry, const char *stem,
		      dangling_fn *dangling)
{
	const char *suffix = entry->d_name + strlen(stem);

	if (*suffix && strcmp(suffix, ".js") != 0)
		return false;
	if (!strcmp(path_below(folder->data_dir, folder->root) ?: "", entry->d_name))
		return false;
	if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
		return *suffix || entry->d_type == DT_DIR;
	if (folder_has_tenant(folder, stem))
		return true;
	if (!dangling)
		return false;
	dangling(folder, entry->d_name);
	/* The link's target may have appeared just before it came to be watched. */
	return folder_has_tenant(folder, stem);
}

static bool has_index_or_config(int root_fd, const char *entry)
{
	char path[PATH_MAX];

	for (const char *const *name = project_config_names;; name++) {
		snprintf(path, sizeof(path), "%s/%s", entry, *name ?: "index.js");
		if (file_stamp(root_fd, path).inode)
			return true;
		if (!*name)
			return false;
	}
}

bool folder_entry_has_code(int root_fd, const char *entry)
{
	char stem[MAX_TENANT_NAME + 1];

	return folder_tenant_stem(entry, stem) &&
	       (path_ends_with(entry, ".js") || has_index_or_config(root_fd, entry));
}

void folder_warn_if_misnamed(const struct folder *folder, const char *entry)
{
	const char *suffix = strrchr(entry, '.') ?: "";

	if (*entry == '.' || !strcmp(entry, CONFIG_FILE))
		return;
	if (!strcasecmp(entry, CONFIG_FILE) || !strcasecmp(entry, CONFIG_FILE ".txt"))
		log_printf(LOG_LEVEL_WARN, NULL, "%s/%s is not read: name it " CONFIG_FILE,
			   folder->root, entry);
	else if (!strcasecmp(suffix, ".js") || !strcasecmp(suffix, ".mjs") ||
		 has_index_or_config(folder->root_fd, entry))
		log_printf(
			LOG_LEVEL_WARN, NULL,
			"%s/%s is not served: a tenant is NAME.js or NAME/index.js, "
			"or a project in NAME/, where NAME has up to %d letters, digits, - and _",
			folder->root, entry, MAX_TENANT_NAME);
}

static void add_stem(struct folder *folder, const struct dirent *entry, dangling_fn *dangling,
		     struct weft_buf *stems)
{
	struct stem stem = { 0 };

	if (folder_tenant_stem(entry->d_name, stem.text)) {
		if (is_tenant(folder, entry, stem.text, dangling))
			weft_buf_add(stems, &stem, sizeof(stem));
	} else if (!folder->roster) {
		folder_warn_if_misnamed(folder, entry->d_name);
	}
}

/* Of names that differ only in case, the one in lower case comes first. */
static int compare_stems(const void *a, const void *b)
{
	return strcasecmp(a, b) ?: strcmp(b, a);
}

static size_t stem_count(const struct weft_buf *stems)
{
	return stems->len / sizeof(struct stem);
}

static void sort_stems(struct weft_buf *stems)
{
	if (stems->len)
		qsort(stems->data, stem_count(stems), sizeof(struct stem), compare_stems);
}

static int list_stems(struct folder *folder, dangling_fn *dangling, struct weft_buf *stems)
{
	int fd = openat(folder->root_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	struct dirent *entry;
	int err;

	if (!dir) {
		err = -errno;
		if (fd >= 0)
			close(fd);
		return err;
	}
	while (errno = 0, entry = readdir(dir))
		add_stem(folder, entry, dangling, stems);
	err = stems->failed ? -ENOMEM : -errno;
	closedir(dir);
	sort_stems(stems);
	return err;
}

/* Copying a tenant again, or saving it in an editor, removes it for a moment. */
static int add_absent_stems(const struct folder *folder, struct weft_buf *stems)
{
	size_t listed = stem_count(stems);
	uint64_t now = weft_now();

	for (size_t i = 0; folder->roster && i < folder->roster->count; i++) {
		struct deployment *deployment = folder->roster->deployments[i];
		struct stem stem = { 0 };

		snprintf(stem.text, sizeof(stem.text), "%s", deployment->source.name);
		if (listed && bsearch(&stem, stems->data, listed, sizeof(stem), compare_stems)) {
			deployment->away_since = 0;
			continue;
		}
		deployment->away_since = deployment->away_since ?: now;
		if (now < deployment->away_since + FILE_GRACE_NS)
			weft_buf_add(stems, &stem, sizeof(stem));
	}
	if (stem_count(stems) > listed)
		sort_stems(stems);
	return stems->failed ? -ENOMEM : 0;
}

static void add_tenant(struct folder *folder, const char *stem, struct weft_buf *deployments)
{
	struct deployment *deployment = roster_find(folder->roster, stem);

	if (deployment && !strcmp(deployment->source.name, stem))
		ref_get(deployment);
	else
		deployment = deployment_new(folder, stem);
	deployments->failed |= !deployment;
	weft_buf_add(deployments, &deployment, sizeof(struct deployment *));
	if (deployments->failed)
		ref_put(deployment);
}

static void add_tenants(struct folder *folder, const struct weft_buf *array,
			struct weft_buf *deployments)
{
	const struct stem *stems = (const struct stem *)array->data;

	for (size_t i = 0; i < stem_count(array); i++) {
		if (!i || strcasecmp(stems[i].text, stems[i - 1].text) != 0)
			add_tenant(folder, stems[i].text, deployments);
		else if (strcmp(stems[i].text, stems[i - 1].text) != 0)
			log_printf(LOG_LEVEL_WARN, NULL,
				   "%s/%s is not served: its name differs only in case from %s",
				   folder->root, stems[i].text, stems[i - 1].text);
	}
}

/* Settings that have not changed stay as they are, and so do the instances that use them. */
static int publish_settings(struct folder *folder)
{
	WEFT_AUTO_BUF struct weft_buf replaced = { 0 };

	for (size_t i = 0; i < folder->roster->count; i++) {
		struct deployment *deployment = folder->roster->deployments[i];
		struct settings *settings = config_settings(folder->config, deployment->name);

		if (settings_equal(settings, deployment->settings))
			continue;
		deployment->retry = true;
		timetable_outdate(deployment);
		weft_buf_add(&replaced, &deployment->settings, sizeof(struct settings *));
		if (!replaced.failed)
			(void)slot_replace(&deployment->settings, ref_get(settings));
	}
	slot_wait_for_readers(folder->epoch);
	for (size_t i = 0; i < replaced.len / sizeof(struct settings *); i++)
		ref_put(((struct settings **)replaced.data)[i]);
	return replaced.failed ? -ENOMEM : 0;
}

static void mark_removed(struct folder *folder, const struct roster *old)
{
	bool any = false;

	for (size_t i = 0; old && i < old->count; i++) {
		struct deployment *deployment = old->deployments[i];

		if (roster_find(folder->roster, deployment->name) == deployment)
			continue;
		counter_set(&deployment->removed, true);
		log_printf(LOG_LEVEL_INFO, deployment->name, "removed");
		any = true;
	}
	if (any)
		folder->ops->removed(folder);
}

static int publish_roster(struct folder *folder, const struct weft_buf *stems)
{
	struct roster *roster, *old = folder->roster;
	struct weft_buf deployments = { 0 };
	int err;

	if (folder->file)
		add_tenant(folder, folder->file, &deployments);
	add_tenants(folder, stems, &deployments);
	roster = roster_new(&deployments);
	err = roster ? folder->ops->publish(folder, roster) : -ENOMEM;
	if (err) {
		ref_put(roster);
		return err;
	}
	folder->roster = roster;
	mark_removed(folder, old);
	ref_put(old);
	return 0;
}

int folder_scan(struct folder *folder, dangling_fn *dangling)
{
	WEFT_AUTO_BUF struct weft_buf stems = { 0 };
	int err = 0;

	expect_thread(folder->control);
	if (!folder->file)
		err = list_stems(folder, dangling, &stems) ?: add_absent_stems(folder, &stems);
	err = err ?: publish_roster(folder, &stems);
	return err ?: publish_settings(folder);
}

void folder_check_sections(const struct folder *folder)
{
	const struct config *config = folder->config;

	for (size_t i = 0; i < config->section_count; i++) {
		const struct config_section *section = &config->sections[i];

		if (!roster_find(folder->roster, section->name))
			log_printf(LOG_LEVEL_WARN, NULL,
				   "%s/" CONFIG_FILE ":%d: there is no tenant '%s'", folder->root,
				   section->line, section->name);
	}
}
