/*
 * Replaces the C library's gmtime_r() in the commands that run script; libweft leaves it alone.
 *
 * OpenSSL calls it to check the dates of each certificate that a fetch is shown, and has no hook for
 * another clock. glibc's takes the process's one time-zone lock, and at first reads /etc/localtime.
 */
#include <errno.h>
#include <limits.h>

#include "lib/civil.h"

/* A time whose year fits in an int, as no year has fewer days than this. */
#define MAX_SECONDS ((int64_t)INT_MAX * 365 * SECONDS_PER_DAY)

struct tm *gmtime_r(const time_t *restrict seconds, struct tm *restrict result)
{
	if (*seconds > MAX_SECONDS || *seconds < -MAX_SECONDS) {
		errno = EOVERFLOW;
		return NULL;
	}
	*result = civil_time(*seconds);
	return result;
}
