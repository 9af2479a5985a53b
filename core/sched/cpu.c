/* How many CPUs the process may use. */
#include "lib/cgroup.h"
#include "sched/internal.h"

unsigned int weft_cpu_count(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return 1;
	return min((uint64_t)CPU_COUNT(&cpus), weft_cgroup_limits("").cpus);
}
