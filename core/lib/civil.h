/* Arithmetic of the Gregorian calendar, for years before it began too. */
#ifndef WEFT_LIB_CIVIL_H
#define WEFT_LIB_CIVIL_H

#include <stdint.h>
#include <time.h>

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

/** civil_time() - the UTC date and time, as gmtime_r() gives them but without its process-wide lock */
static inline struct tm civil_time(int64_t seconds)
{
	const int thursday = 4, days_in_400_years = 146097;
	int64_t days = floor_divide(seconds, SECONDS_PER_DAY);
	/* The mean length of a year gives an estimate that is off by one at the most. */
	int64_t year = 1970 + floor_divide(days * 400, days_in_400_years) + 1;
	int of_day = (int)((seconds % SECONDS_PER_DAY + SECONDS_PER_DAY) % SECONDS_PER_DAY);
	int month = 12;

	while (civil_days(year, 1) > days)
		year--;
	while (civil_days(year, month) > days)
		month--;
	return (struct tm){
		.tm_sec = of_day % 60,
		.tm_min = of_day / 60 % 60,
		.tm_hour = of_day / 3600,
		.tm_mday = (int)(days - civil_days(year, month)) + 1,
		.tm_mon = month - 1,
		.tm_year = (int)(year - 1900),
		.tm_wday = (int)((days % 7 + 7 + thursday) % 7),
		.tm_yday = (int)(days - civil_days(year, 1)),
		.tm_zone = "GMT",
	};
}

#endif
