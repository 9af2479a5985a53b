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

#include "host/deploy/folder.h"

/* Kubernetes keeps a volume's files in "..DATE", and replaces all at once by swapping this link. */
#define VOLUME_LINK "..data"

static int open_folder(const char *path)
{
	return open(*path ? path : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* @both is taken. It is the root, which has @root_len bytes, then any "/" and the file's path. */
static int set_root(struct folder *folder, char *both, size_t root_len)
{
	if (both[root_len] && both[root_len + 1])
		folder->file = both + root_len + 1;
	both[root_len] = '\0';
	folder->root = both;
	folder->root_fd = open_folder(both);
	return folder->root_fd < 0 ? -errno : 0;
}

/* Return: the length of the volume's path, if @dir is in its current files; or 0. */
static size_t find_volume(const char *dir)
{
	for (const char *at = dir; (at = strstr(at, "/..")); at++) {
		size_t len = strcspn(at + 1, "/");
		char link[PATH_MAX], target[NAME_MAX];

		snprintf(link, sizeof(link), "%.*s/" VOLUME_LINK, (int)(at - dir), dir);
		if (readlink(link, target, sizeof(target)) == (ssize_t)len &&
		    !memcmp(target, at + 1, len))
			return at - dir;
	}
	return 0;
}

static int set_file(struct folder *folder, const char *dir, const char *name)
{
	size_t volume = find_volume(dir);
	char *both;
	int len;

	if (volume)
		len = asprintf(&both, "%.*s/" VOLUME_LINK "%s/%s", (int)volume, dir,
			       strchrnul(dir + volume + 1, '/'), name);
	else
		len = asprintf(&both, "%s/%s", dir, name);
	return len < 0 ? -ENOMEM : set_root(folder, both, volume ?: strlen(dir));
}

static bool holds_all_of(const char *dir, const char *name)
{
	struct file_walk walk = { .root_fd = open_folder(dir), .root = dir };
	bool holds = walk.root_fd >= 0 && !file_walk(&walk, name);

	if (walk.root_fd >= 0)
		close(walk.root_fd);
	/* A link at the very top is no reason to leave the whole file system readable. */
	return holds && (*dir || !strcmp(walk.real, name));
}

/* The kernel has followed @path to a file, so its links come to an end. */
static int open_file(struct folder *folder, const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	char text[2 * PATH_MAX], dir[PATH_MAX], target[PATH_MAX] = "";

	snprintf(text, sizeof(text), "%.*s.", (int)(name - path), path);
	if (!realpath(text, dir))
		return -errno;
	if (!dir[1])
		*dir = '\0';
	if (holds_all_of(dir, name))
		return set_file(folder, dir, name);
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return -errno;
	snprintf(text, sizeof(text), "%s/%s", *target == '/' ? "" : dir, target);
	return open_file(folder, text);
}

int folder_open(struct folder *folder, const char *path)
{
	struct stat st;
	char *root;

	if (stat(path, &st))
		return -errno;
	if (!S_ISDIR(st.st_mode))
		return open_file(folder, path);
	root = realpath(path, NULL);
	return root ? set_root(folder, root, root[1] ? strlen(root) : 0) : -errno;
}
