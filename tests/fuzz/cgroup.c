/* Any text as the lists of groups and mounts, and as each limit, gives limits that can be used. */
#include "lib/cgroup.h"
#include "fuzz.h"
#include "support/tree.h"

static void fuzz(struct weft_str input)
{
	static const char *const files[] = { "proc/self/cgroup", "proc/self/mountinfo",
					     "cg/cpu.max", "cg/memory.stat" };
	struct weft_cgroup_limits limits;

	/* No path may lead out of the tree. */
	if (strstr(input.data, ".."))
		return;
	if (!*tree) {
		tree_make();
		atexit(tree_remove);
	}
	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++)
		tree_write(files[i], input.data);
	limits = weft_cgroup_limits(tree);
	assert(limits.cpus && limits.memory);
}
