/* Time in weft is nanoseconds on the monotonic clock. */
#ifndef WEFT_CLOCK_H
#define WEFT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define WEFT_USEC UINT64_C(1000)
#define WEFT_MSEC UINT64_C(1000000)
#define WEFT_SEC UINT64_C(1000000000)
#define WEFT_NEVER UINT64_MAX

static inline uint64_t weft_clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * WEFT_SEC + (uint64_t)now.tv_nsec;
}

static inline uint64_t weft_now(void)
{
	return weft_clock_read(CLOCK_MONOTONIC);
}

#endif
