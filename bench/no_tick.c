/*
 * Preloaded under callgrind, to keep weft's timer signal from coming. Callgrind aborts when a handler
 * switches stacks. The handler makes no atomic write, so the count loses nothing.
 */
#include <time.h>

int timer_settime(timer_t timer, int flags, const struct itimerspec *value, struct itimerspec *old)
{
	return 0;
}
