/* For LD_PRELOAD: the time of day stands still, as if everything started in one microsecond. */
#include <sys/time.h>

int gettimeofday(struct timeval *now, void *zone)
{
	*now = (struct timeval){ .tv_sec = 1700000000 };
	return 0;
}
