/* What the served folder holds: weft.ini and the list of tenants. For the control thread. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/shard.h"

#define WRITER_POLL_NS (50 * WEFT_MSEC)

struct stem {
	char text[MAX_TENANT_NAME + 1];
};

struct config *folder_parse_config(const struct host *host, int err, const struct weft_buf *text,
				   struct weft_buf *error)
{
	if (!err || err == -ENOENT)
		return config_parse(host->root, weft_buf_str(text), host->flags, error);
	weft_buf_printf(error, "cannot read %s/" CONFIG_FILE ": %s", host->root, file_error(err));
	return NULL;
}

struct config *folder_read_config(struct host *host, struct weft_buf *error)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	enum file_state state;
	bool told = false;
	int err = 0;

	while (!host->file) {
		text.len = 0;
		host->config_stamp = file_stamp(host->root_fd, CONFIG_FILE);
		err = file_read_beneath(host->root_fd, CONFIG_FILE, CONFIG_MAX_SIZE, &text, &state);
		if (err != -ETXTBSY && state != FILE_MAYBE_OPEN_AND_NEW)
			break;
		if (state == FILE_OPEN && !told) {
			fprintf(stderr, "weft: waiting for %s/" CONFIG_FILE ": %s\n", host->root,
				file_error(err));
			told = true;
		}
		nanosleep(&(struct timespec){ .tv_nsec = WRITER_POLL_NS }, NULL);
	}
	return folder_parse_config(host, err, &text, error);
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

bool folder_has_tenant(const struct host *host, const char *stem)
{
	char script[MAX_TENANT_NAME + sizeof(".js")];
	struct stat st;

	snprintf(script, sizeof(script), "%s.js", stem);
	return !fstatat(host->root_fd, script, &st, 0) ||
	       (!fstatat(host->root_fd, stem, &st, 0) && S_ISDIR(st.st_mode));
}

static bool is_tenant(const struct host *host, const struct dirent *entry, const char *stem)
{
	const char *suffix = entry->d_name + strlen(stem);

	if (*suffix && strcmp(suffix, ".js") != 0)
		return false;
	if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
		return *suffix || entry->d_type == DT_DIR;
	if (folder_has_tenant(host, stem))
		return true;
	/* Its target may have come before that was watched. */
	watch_dangling_link(host, entry->d_name);
	return folder_has_tenant(host, stem);
}

static bool has_index(const struct host *host, const char *entry)
{
	char path[NAME_MAX + sizeof("/index.js")];

	snprintf(path, sizeof(path), "%s/index.js", entry);
	return file_stamp(host->root_fd, path).inode;
}

void folder_warn_if_misnamed(const struct host *host, const char *entry)
{
	const char *suffix = strrchr(entry, '.') ?: "";

	if (*entry == '.' || !strcmp(entry, CONFIG_FILE))
		return;
	if (!strcasecmp(entry, CONFIG_FILE) || !strcasecmp(entry, CONFIG_FILE ".txt"))
		log_printf(LOG_LEVEL_WARN, NULL, "%s/%s is not read: name it " CONFIG_FILE,
			   host->root, entry);
	else if (!strcasecmp(suffix, ".js") || !strcasecmp(suffix, ".mjs") ||
		 has_index(host, entry))
		log_printf(LOG_LEVEL_WARN, NULL,
			   "%s/%s is not served: a tenant is NAME.js or NAME/index.js, "
			   "where NAME has up to %d letters, digits, - and _",
			   host->root, entry, MAX_TENANT_NAME);
}

static void add_stem(const struct host *host, const struct dirent *entry, struct weft_buf *stems)
{
	struct stem stem = { 0 };

	if (folder_tenant_stem(entry->d_name, stem.text)) {
		if (is_tenant(host, entry, stem.text))
			weft_buf_add(stems, &stem, sizeof(stem));
	} else if (!host->routes) {
		folder_warn_if_misnamed(host, entry->d_name);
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

static int list_stems(const struct host *host, struct weft_buf *stems)
{
	int fd = openat(host->root_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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
		add_stem(host, entry, stems);
	err = stems->failed ? -ENOMEM : -errno;
	closedir(dir);
	sort_stems(stems);
	return err;
}

/* Copying a tenant again, or saving it in an editor, removes it for a moment. */
static int add_absent_stems(const struct host *host, struct weft_buf *stems)
{
	size_t listed = stem_count(stems);
	uint64_t now = weft_now();

	for (size_t i = 0; host->routes && i < host->routes->count; i++) {
		struct tenant *tenant = host->routes->tenants[i];
		struct stem stem = { 0 };

		snprintf(stem.text, sizeof(stem.text), "%s", tenant->source.name);
		if (listed && bsearch(&stem, stems->data, listed, sizeof(stem), compare_stems)) {
			tenant->away_since = 0;
			continue;
		}
		tenant->away_since = tenant->away_since ?: now;
		if (now < tenant->away_since + FILE_GRACE_NS)
			weft_buf_add(stems, &stem, sizeof(stem));
	}
	if (stem_count(stems) > listed)
		sort_stems(stems);
	return stems->failed ? -ENOMEM : 0;
}

static void add_tenant(struct host *host, const char *stem, struct weft_buf *tenants)
{
	struct tenant *tenant = routes_tenant(host->routes, stem);

	if (tenant && !strcmp(tenant->source.name, stem))
		shared_get(tenant);
	else
		tenant = tenant_new(host, stem, config_settings(host->config, stem));
	tenants->failed |= !tenant;
	weft_buf_add(tenants, &tenant, sizeof(struct tenant *));
	if (tenants->failed)
		shared_put(tenant);
}

static void add_tenants(struct host *host, const struct weft_buf *array, struct weft_buf *tenants)
{
	const struct stem *stems = (const struct stem *)array->data;

	for (size_t i = 0; i < stem_count(array); i++) {
		if (!i || strcasecmp(stems[i].text, stems[i - 1].text) != 0)
			add_tenant(host, stems[i].text, tenants);
		else if (strcmp(stems[i].text, stems[i - 1].text) != 0)
			log_printf(LOG_LEVEL_WARN, NULL,
				   "%s/%s is not served: its name differs only in case from %s",
				   host->root, stems[i].text, stems[i - 1].text);
	}
}

/* Settings that have not changed stay as they are, and so do the instances that use them. */
static void publish_settings(struct host *host, struct weft_buf *replaced)
{
	for (size_t i = 0; i < host->routes->count; i++) {
		struct tenant *tenant = host->routes->tenants[i];
		struct settings *settings = config_settings(host->config, tenant->name);

		if (settings_equal(settings, tenant->settings))
			continue;
		tenant->retry = true;
		weft_buf_add(replaced, &tenant->settings, sizeof(struct settings *));
		if (!replaced->failed)
			(void)shared_replace(&tenant->settings, shared_get(settings));
	}
}

static void mark_removed(struct host *host, const struct routes *old)
{
	bool any = false;

	for (size_t i = 0; old && i < old->count; i++) {
		struct tenant *tenant = old->tenants[i];

		if (routes_tenant(host->routes, tenant->name) == tenant)
			continue;
		counter_set(&tenant->removed, true);
		watch_forget(tenant);
		log_printf(LOG_LEVEL_INFO, tenant->name, "removed");
		any = true;
	}
	for (unsigned int i = 0; any && i < host->threads; i++)
		shard_nudge(&host->shards[i], NUDGE_REMOVED);
}

static void watch_added(struct host *host, const struct routes *old)
{
	for (size_t i = 0; i < host->routes->count; i++) {
		struct tenant *tenant = host->routes->tenants[i];

		if (routes_tenant(old, tenant->name) != tenant)
			watch_tenant(tenant);
	}
}

int folder_scan(struct host *host)
{
	WEFT_AUTO_BUF struct weft_buf stems = { 0 }, replaced = { 0 };
	struct weft_buf tenants = { 0 };
	struct routes *routes;
	int err = host->file ? 0 : list_stems(host, &stems) ?: add_absent_stems(host, &stems);

	if (err)
		return err;
	if (host->file)
		add_tenant(host, host->file, &tenants);
	add_tenants(host, &stems, &tenants);
	routes = routes_new(&tenants, host->config);
	if (!routes)
		return -ENOMEM;
	routes = shared_replace(&host->routes, routes);
	watch_added(host, routes);
	mark_removed(host, routes);
	publish_settings(host, &replaced);

	shared_wait_for_readers(&host->epoch);
	shared_put(routes);
	for (size_t i = 0; i < replaced.len / sizeof(struct settings *); i++)
		shared_put(((struct settings **)replaced.data)[i]);
	return replaced.failed ? -ENOMEM : 0;
}

void folder_check_sections(const struct host *host)
{
	const struct config *config = host->config;

	for (size_t i = 0; i < config->section_count; i++) {
		const struct config_section *section = &config->sections[i];

		if (!routes_tenant(host->routes, section->name))
			log_printf(LOG_LEVEL_WARN, NULL,
				   "%s/" CONFIG_FILE ":%d: there is no tenant '%s'", host->root,
				   section->line, section->name);
	}
}
