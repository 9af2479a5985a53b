/*
 * Choosing the folder to stay below, for the path that is to be served.
 *
 * The lockdown fixes it for good. So for a single file it is not where the file's links lead now,
 * but the first folder on the way that holds all the rest of it: there they can be swapped.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/host.h"

/* Kubernetes keeps a volume's files in "..DATE", and replaces all at once by swapping this link. */
#define VOLUME_LINK "..data"

static int open_folder(const char *path)
{
	return open(*path ? path : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The host takes @both: the root, which has @root_len bytes, then any "/" and the file's path. */
static int set_root(struct host *host, char *both, size_t root_len)
{
	if (both[root_len] && both[root_len + 1])
		host->file = both + root_len + 1;
	both[root_len] = '\0';
	host->root = both;
	host->root_fd = open_folder(both);
	return host->root_fd < 0 ? -errno : 0;
}

/* Return: the length of the volume's path, if @folder is in its current files; or 0. */
static size_t find_volume(const char *folder)
{
	for (const char *at = folder; (at = strstr(at, "/..")); at++) {
		size_t len = strcspn(at + 1, "/");
		char link[PATH_MAX], target[NAME_MAX];

		snprintf(link, sizeof(link), "%.*s/" VOLUME_LINK, (int)(at - folder), folder);
		if (readlink(link, target, sizeof(target)) == (ssize_t)len &&
		    !memcmp(target, at + 1, len))
			return at - folder;
	}
	return 0;
}

static int set_file(struct host *host, const char *folder, const char *name)
{
	size_t volume = find_volume(folder);
	char *both;
	int len;

	if (volume)
		len = asprintf(&both, "%.*s/" VOLUME_LINK "%s/%s", (int)volume, folder,
			       strchrnul(folder + volume + 1, '/'), name);
	else
		len = asprintf(&both, "%s/%s", folder, name);
	return len < 0 ? -ENOMEM : set_root(host, both, volume ?: strlen(folder));
}

static bool holds_all_of(const char *folder, const char *name)
{
	struct file_walk walk = { .root_fd = open_folder(folder), .root = folder };
	bool holds = walk.root_fd >= 0 && !file_walk(&walk, name);

	if (walk.root_fd >= 0)
		close(walk.root_fd);
	/* A link at the very top is no reason to leave the whole file system readable. */
	return holds && (*folder || !strcmp(walk.real, name));
}

/* The kernel has followed @path to a file, so its links come to an end. */
static int open_file(struct host *host, const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	char text[2 * PATH_MAX], folder[PATH_MAX], target[PATH_MAX] = "";

	snprintf(text, sizeof(text), "%.*s.", (int)(name - path), path);
	if (!realpath(text, folder))
		return -errno;
	if (!folder[1])
		*folder = '\0';
	if (holds_all_of(folder, name))
		return set_file(host, folder, name);
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return -errno;
	snprintf(text, sizeof(text), "%s/%s", *target == '/' ? "" : folder, target);
	return open_file(host, text);
}

int folder_open(struct host *host, const char *path)
{
	struct stat st;
	char *root;

	if (stat(path, &st))
		return -errno;
	if (!S_ISDIR(st.st_mode))
		return open_file(host, path);
	root = realpath(path, NULL);
	return root ? set_root(host, root, root[1] ? strlen(root) : 0) : -errno;
}
