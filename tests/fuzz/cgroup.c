/* Any text as the lists of groups and mounts, and as each limit, gives limits that can be used. */
#include <sys/mman.h>

#include "fuzz.h"
#include "lib/cgroup.h"
#include "support/tree.h"

/* Every file of the tree is a link to one in memory, so that no run waits for a disk. */
static int make_files(void)
{
	static const char *const files[] = { "proc/self/cgroup", "proc/self/mountinfo",
					     "cg/cpu.max", "cg/memory.stat" };
	int fd = memfd_create("input", MFD_CLOEXEC);
	char target[32], path[PATH_MAX];

	tree_make();
	atexit(tree_remove);
	snprintf(target, sizeof(target), "/proc/self/fd/%d", fd);
	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++) {
		tree_write(files[i], "");
		snprintf(path, sizeof(path), "%s/%s", tree, files[i]);
		if (unlink(path) || symlink(target, path))
			abort();
	}
	return fd;
}

static void fuzz(struct weft_str input)
{
	struct weft_cgroup_limits limits;
	static int fd = -1;

	/* No path may lead out of the tree, with dots or with their escapes. */
	if (strstr(input.data, "..") || strstr(input.data, "56"))
		return;
	if (fd < 0)
		fd = make_files();
	if (ftruncate(fd, 0) || pwrite(fd, input.data, input.len, 0) < 0)
		abort();
	limits = weft_cgroup_limits(tree);
	assert(limits.cpus && limits.memory);
}
