/* The calendar's arithmetic, against the C library's. */
#include <stdio.h>

#include "lib/civil.h"
#include "test.h"

static const char *describe(const struct tm *tm, char text[128])
{
	snprintf(text, 128, "%d-%d-%d %d:%d:%d weekday %d, day %d", tm->tm_year, tm->tm_mon,
		 tm->tm_mday, tm->tm_hour, tm->tm_min, tm->tm_sec, tm->tm_wday, tm->tm_yday);
	return text;
}

static void compare(time_t seconds)
{
	struct tm ours = civil_time(seconds), theirs;
	char texts[2][128];

	assert_non_null(gmtime_r(&seconds, &theirs));
	assert_string_equal(describe(&ours, texts[0]), describe(&theirs, texts[1]));
}

static void each_midnight_of_800_years_agrees_with_gmtime(void **state)
{
	for (int64_t day = civil_days(1600, 1); day < civil_days(2401, 1); day++) {
		compare(day * SECONDS_PER_DAY - 1);
		compare(day * SECONDS_PER_DAY);
	}
}

static void times_of_any_size_agree_with_gmtime(void **state)
{
	uint64_t seed = 1;

	for (int i = 0; i < 100000; i++)
		compare((int64_t)test_random(&seed) >> (8 + i % 48));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_midnight_of_800_years_agrees_with_gmtime),
		cmocka_unit_test(times_of_any_size_agree_with_gmtime),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
