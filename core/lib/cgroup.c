/* Finds the process's control groups among the mounts, and reads their limits. */
#include "lib/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/buf.h>

#include "lib/compiler.h"

/* A machine with thousands of containers has a long list of mounts. */
#define MAX_FILE (64 * MIB)
#define NO_LIMIT UINT64_MAX
#define PARENTS_LIMIT "\nhierarchical_memory_limit "

/* The process's group in version 2's one hierarchy, and in two of version 1's; or NULL. */
struct groups {
	const char *unified, *memory, *cpu;
};

/* @root is the group that is seen at @point. */
struct mount {
	char *root, *point, *type, *options;
};

typedef void read_limits(const char *folder, struct weft_cgroup_limits *limits);

/* Replaces @text. A file that cannot be read counts as empty. */
static char *read_text(const char *folder, const char *name, struct weft_buf *text)
{
	static char nothing[1];
	char path[PATH_MAX];
	int fd = -1;

	weft_buf_free(text);
	if (snprintf(path, sizeof(path), "%s/%s", folder, name) < (int)sizeof(path))
		fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return nothing;
	if (weft_buf_read_fd(text, fd, MAX_FILE))
		text->len = 0;
	close(fd);
	return weft_buf_cstr(text) ?: nothing;
}

/* Version 2 writes "max" for no limit, and version 1 writes -1 or about 2^63. */
static uint64_t parse_limit(const char *text)
{
	uint64_t value = strtoull(text, NULL, 10);

	return value && value < UINT64_C(1) << 62 ? value : NO_LIMIT;
}

static void limit_cpus(struct weft_cgroup_limits *limits, uint64_t quota, uint64_t period)
{
	if (quota != NO_LIMIT && period != NO_LIMIT)
		limits->cpus = min(limits->cpus, (quota + period - 1) / period);
}

static void read_unified(const char *folder, struct weft_cgroup_limits *limits)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	const char *cpu = read_text(folder, "cpu.max", &text);

	limit_cpus(limits, parse_limit(cpu), parse_limit(strchrnul(cpu, ' ')));
	limits->memory = min(limits->memory, parse_limit(read_text(folder, "memory.max", &text)));
}

static void read_cpu(const char *folder, struct weft_cgroup_limits *limits)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	uint64_t quota = parse_limit(read_text(folder, "cpu.cfs_quota_us", &text));

	limit_cpus(limits, quota, parse_limit(read_text(folder, "cpu.cfs_period_us", &text)));
}

static void read_memory(const char *folder, struct weft_cgroup_limits *limits)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	uint64_t own = parse_limit(read_text(folder, "memory.limit_in_bytes", &text));
	/* This also tells of the parents that a container's mount hides. */
	const char *parents = strstr(read_text(folder, "memory.stat", &text), PARENTS_LIMIT);

	limits->memory = min(limits->memory, own);
	if (parents)
		limits->memory = min(limits->memory, parse_limit(parents + strlen(PARENTS_LIMIT)));
}

static bool list_has(const char *list, const char *word)
{
	for (;; list++) {
		struct weft_str item = { list, strcspn(list, ",") };

		if (weft_str_equal(item, weft_str_of(word)))
			return true;
		list += item.len;
		if (!*list)
			return false;
	}
}

/* Each line is NUMBER:CONTROLLERS:GROUP. */
static struct groups parse_groups(char *text)
{
	struct groups groups = { 0 };

	for (char *line; (line = strsep(&text, "\n"));) {
		const char *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (!line)
			continue;
		if (!*controllers)
			groups.unified = line;
		if (list_has(controllers, "memory"))
			groups.memory = line;
		if (list_has(controllers, "cpu"))
			groups.cpu = line;
	}
	return groups;
}

/* The kernel writes a space, a tab, a newline or a backslash in a path as \ooo. */
static void unescape(char *path)
{
	const char *from = path;

	for (; *from; path++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*path = (char)((from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7));
			from += 4;
		} else {
			*path = *from++;
		}
	}
	*path = '\0';
}

/* A line is ID PARENT DEVICE ROOT POINT FLAGS [TAG]... - TYPE SOURCE OPTIONS. */
static bool parse_mount(char *line, struct mount *mount)
{
	char *rest = strstr(line, " - ");

	if (!rest)
		return false;
	*rest = '\0';
	rest += strlen(" - ");
	for (int i = 0; i < 4; i++)
		mount->root = strsep(&line, " ");
	mount->point = strsep(&line, " ");
	mount->type = strsep(&rest, " ");
	strsep(&rest, " ");
	mount->options = rest;
	if (!mount->root || !mount->point || !mount->options)
		return false;
	unescape(mount->root);
	unescape(mount->point);
	return true;
}

/* The rest of @group's path below @root, or NULL if a mount of @root does not show it. */
static const char *path_below(const char *root, const char *group)
{
	size_t len = strcmp(root, "/") ? strlen(root) : 0;

	if (strncmp(group, root, len) != 0 || (group[len] && group[len] != '/'))
		return NULL;
	group += len;
	/* A group outside the process's cgroup namespace begins so. */
	if (!strcmp(group, "/..") || !strncmp(group, "/../", strlen("/../")))
		return NULL;
	return strcmp(group, "/") ? group : "";
}

static void read_upwards(const char *top, const struct mount *mount, const char *group,
			 read_limits *read_one, struct weft_cgroup_limits *limits)
{
	const char *below = group ? path_below(mount->root, group) : NULL;
	char folder[PATH_MAX], *start;

	if (!below || snprintf(folder, sizeof(folder), "%s%s%s", top, mount->point, below) >=
			      (int)sizeof(folder))
		return;
	start = folder + strlen(top) + strlen(mount->point);
	for (char *end = strchr(start, '\0'); end; end = strrchr(start, '/')) {
		*end = '\0';
		read_one(folder, limits);
	}
}

struct weft_cgroup_limits weft_cgroup_limits(const char *top)
{
	WEFT_AUTO_BUF struct weft_buf group_text = { 0 }, mount_text = { 0 };
	struct groups groups = parse_groups(read_text(top, "proc/self/cgroup", &group_text));
	char *mounts = read_text(top, "proc/self/mountinfo", &mount_text);
	struct weft_cgroup_limits limits = { NO_LIMIT, NO_LIMIT };

	for (char *line; (line = strsep(&mounts, "\n"));) {
		struct mount mount;

		if (!parse_mount(line, &mount))
			continue;
		if (!strcmp(mount.type, "cgroup2"))
			read_upwards(top, &mount, groups.unified, read_unified, &limits);
		if (strcmp(mount.type, "cgroup") != 0)
			continue;
		if (list_has(mount.options, "memory"))
			read_upwards(top, &mount, groups.memory, read_memory, &limits);
		if (list_has(mount.options, "cpu"))
			read_upwards(top, &mount, groups.cpu, read_cpu, &limits);
	}
	return limits;
}
