/* Opening, making, removing and renaming what is beneath the data folder, and following no link. */
#include "store/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_entry(int folder, const char *name, int flags)
{
	int fd;

	if (!strcmp(name, ".."))
		return -EXDEV;
	fd = openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
	return fd < 0 ? -errno : fd;
}

/* Return: the folder that has the last @name of @path. The kernel will not change a "..". */
static int open_parent(int folder, const char *path, const char **name)
{
	char *rest = strdupa(path), *copy = rest;
	int fd = open_entry(folder, ".", O_PATH);

	while (fd >= 0 && strchr(rest, '/')) {
		int inner = open_entry(fd, strsep(&rest, "/"), O_PATH | O_DIRECTORY);

		close(fd);
		fd = inner;
	}
	*name = path + (rest - copy);
	return fd;
}

static int rename_beneath(int folder, int parent, const char *name,
			  const struct store_request *request)
{
	const char *new_name;
	int new_parent = open_parent(folder, request->to, &new_name), err;

	if (new_parent < 0)
		return new_parent;
	err = renameat2(parent, name, new_parent, new_name, request->flags & RENAME_EXCHANGE) ?
		      -errno :
		      0;
	close(new_parent);
	return err;
}

int store_perform(int folder, const struct store_request *request)
{
	const char *name;
	int parent, err;

	if (!memchr(request->path, 0, STORE_PATH_SIZE) || !memchr(request->to, 0, STORE_PATH_SIZE))
		return -ENAMETOOLONG;
	parent = open_parent(folder, request->path, &name);
	if (parent < 0)
		return parent;
	if (request->verb == STORE_OPEN)
		err = open_entry(parent, name, request->flags);
	else if (request->verb == STORE_MAKE_FOLDER)
		err = mkdirat(parent, name, 0700) ? -errno : 0;
	else if (request->verb == STORE_UNLINK)
		err = unlinkat(parent, name, request->flags) ? -errno : 0;
	else
		err = rename_beneath(folder, parent, name, request);
	close(parent);
	return err;
}

int store_make_folder(const char *path)
{
	char *above = strdupa(path), *name = strrchr(above, '/');
	int fd = open(*path ? path : "/", O_RDONLY | O_DIRECTORY | O_CLOEXEC), parent;

	if (fd >= 0 || errno != ENOENT || !name)
		return fd < 0 ? -errno : fd;
	*name++ = '\0';
	parent = store_make_folder(above);
	if (parent < 0)
		return parent;
	if ((mkdirat(parent, name, 0700) && errno != EEXIST) || fsync(parent))
		fd = -errno;
	else
		fd = open_entry(parent, name, O_RDONLY | O_DIRECTORY);
	close(parent);
	return fd;
}
