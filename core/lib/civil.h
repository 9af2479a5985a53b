/* Arithmetic of the Gregorian calendar, for years before it began too. */
#ifndef WEFT_LIB_CIVIL_H
#define WEFT_LIB_CIVIL_H

#include <stdint.h>

#define SECONDS_PER_DAY 86400

/* Rounds down, where C's division rounds towards zero. @divisor is positive. */
static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
	return value / divisor - (value % divisor < 0);
}

/** civil_days() - the days from 1970 to the first of @month, which is from 1 to 13 */
static inline int64_t civil_days(int64_t year, int month)
{
	/* Years that start in March end with their leap day, and five of their months have 153 days. */
	const int days_to_1970 = 719468;
	int64_t years = month > 2 ? year : year - 1;
	int64_t leap_days =
		floor_divide(years, 4) - floor_divide(years, 100) + floor_divide(years, 400);
	int months = month > 2 ? month - 3 : month + 9;

	return 365 * years + leap_days + (153 * months + 2) / 5 - days_to_1970;
}

#endif
