/* The limits of control groups, on made-up trees of /proc and /sys. */
#include "lib/cgroup.h"
#include "support/tree.h"
#include "test.h"

#define NONE UINT64_MAX
#define V1_UNLIMITED "9223372036854771712\n"
#define TREE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static int set_up(void **state)
{
	tree_make();
	return 0;
}

static int tear_down(void **state)
{
	tree_remove();
	return 0;
}

static void process_has(const char *groups, const char *mounts)
{
	tree_write("proc/self/cgroup", groups);
	tree_write("proc/self/mountinfo", mounts);
}

static void expect_limits(uint64_t memory, uint64_t cpus)
{
	struct weft_cgroup_limits limits = weft_cgroup_limits(tree);

	assert_int_equal(limits.memory, memory);
	assert_int_equal(limits.cpus, cpus);
}

static void version_2_takes_the_tightest_of_a_group_and_its_parents(void **state)
{
	expect_limits(NONE, NONE);
	process_has("0::/a/b:c\n", "1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
				   "2 1 0:26 / /cg rw shared:9 master:2 - cgroup2 cgroup2 rw\n");
	tree_write("cg/a/b:c/memory.max", "max\n");
	tree_write("cg/a/b:c/cpu.max", "max 100000\n");
	tree_write("cg/other/memory.max", "1\n");
	tree_write("memory.max", "1\n");
	expect_limits(NONE, NONE);
	tree_write("cg/a/memory.max", "8000\n");
	tree_write("cg/a/cpu.max", "250000 100000\n");
	expect_limits(8000, 3);
	tree_write("cg/a/b:c/memory.max", "9000\n");
	tree_write("cg/a/b:c/cpu.max", "5000 50000\n");
	expect_limits(8000, 1);
}

static void hybrid_layout_has_each_controller_in_its_own_hierarchy(void **state)
{
	process_has("5:cpuset:/set\n4:memory:/m/n\n3:cpu,cpuacct:/c/d\n1:name=systemd:/s\n0::/s\n",
		    "2 1 0:1 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
		    "3 1 0:2 / /cg/memory rw - cgroup cgroup rw,memory\n"
		    "4 1 0:3 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
		    "5 1 0:4 / /cg/unified rw - cgroup2 cgroup2 rw\n");
	tree_write("cg/memory/m/n/memory.limit_in_bytes", V1_UNLIMITED);
	tree_write("cg/cpu,cpuacct/c/d/cpu.cfs_quota_us", "-1\n");
	tree_write("cg/cpu,cpuacct/c/d/cpu.cfs_period_us", "100000\n");
	expect_limits(NONE, NONE);
	tree_write("cg/memory/m/memory.limit_in_bytes", "4096\n");
	tree_write("cg/cpu,cpuacct/c/cpu.cfs_quota_us", "200000\n");
	tree_write("cg/cpu,cpuacct/c/cpu.cfs_period_us", "50000\n");
	expect_limits(4096, 4);
	tree_write("cg/unified/s/cpu.max", "200000 100000\n");
	expect_limits(4096, 2);
}

static void container_finds_its_own_group_at_the_mounts_root(void **state)
{
	process_has("4:memory:/docker/a\\x2db/app\n3:cpu:/docker/a\\x2db\n",
		    "3 1 0:2 /docker/a\\134x2db /c\\040g/memory ro - cgroup cgroup rw,memory\n"
		    "4 1 0:3 /docker/a\\134x2db /c\\040g/cpu ro - cgroup cgroup rw,cpu\n");
	tree_write("c g/memory/memory.limit_in_bytes", "9000\n");
	tree_write("c g/cpu/cpu.cfs_quota_us", "150000\n");
	tree_write("c g/cpu/cpu.cfs_period_us", "100000\n");
	expect_limits(9000, 2);
	tree_write("c g/memory/app/memory.limit_in_bytes", "8000\n");
	expect_limits(8000, 2);
	/* The limit of a parent that the mount hides. */
	tree_write("c g/memory/app/memory.stat", "cache 1\nhierarchical_memory_limit 7000\n");
	expect_limits(7000, 2);
}

static void mount_of_another_group_says_nothing(void **state)
{
	tree_write("cg/memory.max", "1000\n");
	process_has("0::/\n", "2 1 0:26 / /cg rw - cgroup2 cgroup2 rw\n");
	expect_limits(1000, NONE);
	process_has("0::/../beside\n", "2 1 0:26 / /cg rw - cgroup2 cgroup2 rw\n");
	expect_limits(NONE, NONE);
	process_has("0::/pod12\n", "2 1 0:26 /pod1 /cg rw - cgroup2 cgroup2 rw\n");
	expect_limits(NONE, NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TREE_TEST(version_2_takes_the_tightest_of_a_group_and_its_parents),
		TREE_TEST(hybrid_layout_has_each_controller_in_its_own_hierarchy),
		TREE_TEST(container_finds_its_own_group_at_the_mounts_root),
		TREE_TEST(mount_of_another_group_says_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
