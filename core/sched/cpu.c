/* How many CPUs the process may use. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "sched/internal.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* The CPUs, rounded up, that @folder's cpu.max allows; "max" or no file is no limit. */
static unsigned long quota_in(const char *folder)
{
	unsigned long quota, period, cpus = ULONG_MAX;
	char path[PATH_MAX + 32], text[64], *end;
	FILE *file;

	snprintf(path, sizeof(path), CGROUP_ROOT "%s/cpu.max", folder);
	file = fopen(path, "re");
	if (!file)
		return cpus;
	if (fgets(text, sizeof(text), file)) {
		quota = strtoul(text, &end, 10);
		period = strtoul(end, NULL, 10);
		if (quota && period)
			cpus = (quota + period - 1) / period;
	}
	fclose(file);
	return cpus;
}

/* The tightest quota from the process's cgroup (version 2) up to the root. */
static unsigned long cgroup_quota(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	unsigned long cpus = ULONG_MAX;
	char line[PATH_MAX];

	if (!file)
		return cpus;
	while (fgets(line, sizeof(line), file)) {
		char *folder = line + strlen("0::");

		if (strncmp(line, "0::", strlen("0::")) != 0)
			continue;
		for (char *end = strchr(folder, '\n'); end; end = strrchr(folder, '/')) {
			*end = '\0';
			cpus = min(cpus, quota_in(folder));
		}
	}
	fclose(file);
	return cpus;
}

unsigned int weft_cpu_count(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return 1;
	return min((unsigned long)CPU_COUNT(&cpus), cgroup_quota());
}
