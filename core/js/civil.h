/* Arithmetic of the Gregorian calendar, for years before it began too. */
#ifndef WEFT_JS_CIVIL_H
#define WEFT_JS_CIVIL_H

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
	static const int16_t before[] = {
		0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365
	};
	const int leap_days_before_1970 = 477;
	int64_t last = month > 2 ? year : year - 1;
	int64_t leap_days =
		floor_divide(last, 4) - floor_divide(last, 100) + floor_divide(last, 400);

	return 365 * (year - 1970) + leap_days - leap_days_before_1970 + before[month - 1];
}

#endif
