/* A temporary folder of made-up files, for C tests and fuzz targets. */
#ifndef WEFT_TESTS_TREE_H
#define WEFT_TESTS_TREE_H

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char tree[32];

static inline void tree_make(void)
{
	strcpy(tree, "/tmp/weft-test-XXXXXX");
	if (!mkdtemp(tree))
		abort();
}

/* Makes the folders on the way too. */
static inline void tree_write(const char *name, const char *text)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", tree, name);
	for (char *slash = path + strlen(tree); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		abort();
	close(fd);
}

static inline int tree_remove_one(const char *path, const struct stat *st, int type, struct FTW *at)
{
	return remove(path);
}

static inline void tree_remove(void)
{
	nftw(tree, tree_remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

#endif
