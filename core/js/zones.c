/* Finds the system's time zones, and the local one among them. */
#include "js/zones.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/compiler.h"

#define MAX_FILE_SIZE MIB
/* As in America/Argentina/Salta. */
#define MAX_FOLDER_DEPTH 2
#define MAX_LINKS 8

static const char *folder = "/usr/share/zoneinfo";

/* @path is where @rules are from, if that is a file. @bad is a value of TZ that means nothing. */
static struct {
	struct tz_rules *rules;
	char path[PATH_MAX];
	const char *bad;
	const struct js_zone *zone;
} local;

static struct js_zone *zones;
static size_t zone_count;
static pthread_once_t local_loaded = PTHREAD_ONCE_INIT, loaded = PTHREAD_ONCE_INIT;

/* It does not block, in case the path is that of a pipe. */
static bool read_file(const char *path, struct weft_buf *bytes)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), err;

	if (fd < 0)
		return false;
	err = weft_buf_read_fd(bytes, fd, MAX_FILE_SIZE);
	close(fd);
	return !err;
}

static struct tz_rules *read_rules(const char *path)
{
	WEFT_AUTO_BUF struct weft_buf bytes = { 0 };

	return read_file(path, &bytes) ? tz_parse_file(weft_buf_str(&bytes)) : NULL;
}

static const char *path_of(const char *name, char path[PATH_MAX])
{
	bool absolute = *name == '/';

	if (snprintf(path, PATH_MAX, "%s%s%s", absolute ? "" : folder, absolute ? "" : "/", name) >=
	    PATH_MAX)
		*path = '\0';
	return path;
}

/* As in the C library, a file comes before a rule string, and what is neither means UTC. */
static void load_local(void)
{
	const char *given = getenv("TZ"), *name = given ?: "/etc/localtime", *dir = getenv("TZDIR");

	if (dir && *dir)
		folder = dir;
	name += *name == ':';
	if (!*name)
		return;
	local.rules = read_rules(path_of(name, local.path));
	if (local.rules)
		return;
	*local.path = '\0';
	local.rules = tz_parse_posix(name);
	if (!local.rules && strcmp(name, "UTC") != 0)
		local.bad = given;
}

const struct tz_rules *js_local_rules(void)
{
	pthread_once(&local_loaded, load_local);
	return local.rules;
}

static int by_name(const void *a, const void *b)
{
	return strcasecmp(((const struct js_zone *)a)->name, ((const struct js_zone *)b)->name);
}

static int has_name(const void *name, const void *zone)
{
	return strcasecmp(name, ((const struct js_zone *)zone)->name);
}

static struct js_zone *find(const char *name)
{
	return zones ? bsearch(name, zones, zone_count, sizeof(*zones), has_name) : NULL;
}

/* The capital leaves out posix/, right/, localtime and the tables. Factory is a placeholder. */
static int is_zone_name(const struct dirent *entry)
{
	return isupper((unsigned char)*entry->d_name) && strcmp(entry->d_name, "Factory") != 0;
}

/* Adds each file to @list, with no rules yet. */
static void list_folder(const char *prefix, int depth, struct weft_buf *list)
{
	char path[PATH_MAX], name[JS_ZONE_NAME_MAX + 2];
	struct dirent **entries;
	int count = scandir(path_of(prefix, path), &entries, is_zone_name, NULL);

	for (int i = 0; i < count; free(entries[i++])) {
		int len = snprintf(name, sizeof(name), "%s%s/", prefix, entries[i]->d_name) - 1;
		struct js_zone zone = { 0 };
		struct stat st;

		if (len > JS_ZONE_NAME_MAX)
			continue;
		/* With its slash, only a folder exists. */
		if (entries[i]->d_type != DT_REG && !stat(path_of(name, path), &st)) {
			if (depth < MAX_FOLDER_DEPTH)
				list_folder(name, depth + 1, list);
			continue;
		}
		memcpy(zone.name, name, len);
		weft_buf_add(list, &zone, sizeof(zone));
	}
	if (count >= 0)
		free(entries);
}

/* Each line of zone.tab is a country, a place and a zone, with tabs between. */
static void read_countries(void)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	char path[PATH_MAX], *rest;

	if (!read_file(path_of("zone.tab", path), &text))
		return;
	rest = weft_buf_cstr(&text);
	for (char *line; (line = strsep(&rest, "\n"));) {
		char country[3], name[JS_ZONE_NAME_MAX + 1];
		struct js_zone *zone;

		if (sscanf(line, "%2[A-Z] %*s %63s", country, name) == 2 && (zone = find(name)))
			memcpy(zone->country, country, sizeof(country));
	}
}

static const struct js_zone *best_with_rules(const struct tz_rules *rules)
{
	const struct js_zone *best = NULL;

	for (const struct js_zone *zone = zones; zone < zones + zone_count; zone++)
		if (tz_same(zone->rules, rules) && (!best || (*zone->country && !*best->country)))
			best = zone;
	return best;
}

/* The zone with these rules whose name is the longest end of @path, as in .../posix/Asia/Tokyo. */
static const struct js_zone *named_by(const char *path, const struct tz_rules *rules)
{
	for (const char *at = path; at; at = strchr(at, '/')) {
		const struct js_zone *zone;

		at += *at == '/';
		zone = find(at);
		if (zone && tz_same(zone->rules, rules))
			return zone;
	}
	return NULL;
}

/* Links are followed one by one, since the last may lead from the chosen name to another. */
static const struct js_zone *find_local(void)
{
	const struct js_zone *zone = NULL;
	char *path = local.path, link[PATH_MAX];

	if (!*path)
		return NULL;
	for (int hops = 0; hops < MAX_LINKS && !(zone = named_by(path, local.rules)); hops++) {
		ssize_t len = readlink(path, link, sizeof(link) - 1);
		const char *slash = strrchr(path, '/');
		size_t kept = len > 0 && *link != '/' && slash ? slash + 1 - path : 0;

		if (len <= 0 || kept + len >= PATH_MAX)
			break;
		*(char *)mempcpy(path + kept, link, len) = '\0';
	}
	return zone ?: best_with_rules(local.rules);
}

static void load(void)
{
	struct weft_buf list = { 0 };
	char path[PATH_MAX];

	pthread_once(&local_loaded, load_local);
	list_folder("", 0, &list);
	zones = (struct js_zone *)list.data;
	if (!zones)
		return;
	for (size_t i = 0; i < list.len / sizeof(*zones); i++) {
		zones[i].rules = read_rules(path_of(zones[i].name, path));
		if (zones[i].rules)
			zones[zone_count++] = zones[i];
	}
	qsort(zones, zone_count, sizeof(*zones), by_name);
	read_countries();
	local.zone = find_local();
}

const char *js_zones_load(void)
{
	static char warning[256];

	pthread_once(&loaded, load);
	if (!zone_count)
		snprintf(warning, sizeof(warning),
			 "there are no time zones in %.128s; install tzdata, or set TZDIR", folder);
	else if (local.bad)
		snprintf(
			warning, sizeof(warning),
			"TZ='%.64s' is neither a zone in %.96s nor a POSIX rule; local time is UTC",
			local.bad, folder);
	return *warning ? warning : NULL;
}

const struct js_zone *js_zones(size_t *count)
{
	pthread_once(&loaded, load);
	*count = zone_count;
	return zones;
}

const struct js_zone *js_zone_find(const char *name)
{
	pthread_once(&loaded, load);
	return find(name);
}

const struct js_zone *js_zone_with_rules(const struct tz_rules *rules)
{
	pthread_once(&loaded, load);
	return best_with_rules(rules);
}

const struct js_zone *js_local_zone(void)
{
	pthread_once(&loaded, load);
	return local.zone;
}
