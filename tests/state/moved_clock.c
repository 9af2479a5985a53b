/* For LD_PRELOAD: the time of day is off by the nanoseconds that the file $MOVED_CLOCK holds. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000

static int (*read_clock)(clockid_t clock, struct timespec *now);
static const int64_t *offset;

/* The file is mapped before the lockdown, and shows what the test writes to it afterwards. */
__attribute__((constructor)) static void map_offset(void)
{
	int fd = open(getenv("MOVED_CLOCK") ?: "", O_RDONLY);

	offset = mmap(NULL, sizeof(*offset), PROT_READ, MAP_SHARED, fd, 0);
	if (offset == MAP_FAILED)
		abort();
	close(fd);
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
	int64_t ns;

	if (!read_clock)
		read_clock = dlsym(RTLD_NEXT, "clock_gettime");
	if (read_clock(clock, now))
		return -1;
	if (!offset || (clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE))
		return 0;
	ns = now->tv_sec * SECOND + now->tv_nsec + __atomic_load_n(offset, __ATOMIC_RELAXED);
	*now = (struct timespec){ ns / SECOND, ns % SECOND };
	return 0;
}

int gettimeofday(struct timeval *now, void *zone)
{
	struct timespec exact;

	clock_gettime(CLOCK_REALTIME, &exact);
	*now = (struct timeval){ exact.tv_sec, exact.tv_nsec / 1000 };
	return 0;
}

time_t time(time_t *seconds)
{
	struct timespec exact;

	clock_gettime(CLOCK_REALTIME, &exact);
	if (seconds)
		*seconds = exact.tv_sec;
	return exact.tv_sec;
}
