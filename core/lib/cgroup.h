/* The limits that control groups, of version 1 or 2, put on this process. Any thread may ask. */
#ifndef WEFT_LIB_CGROUP_H
#define WEFT_LIB_CGROUP_H

#include <stdint.h>

/* @memory is in bytes, and @cpus is rounded up. Each is UINT64_MAX where no group sets it. */
struct weft_cgroup_limits {
	uint64_t memory, cpus;
};

/**
 * weft_cgroup_limits() - the tightest limits of the process's groups and of those above them
 * @top: the folder that holds proc/ and the mounts; "" for the system's own
 */
struct weft_cgroup_limits weft_cgroup_limits(const char *top);

#endif
