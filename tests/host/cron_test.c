/* Cron expressions: which minutes each names, and what is refused. */
#include "host/config/cron.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "lib/civil.h"

#define MINUTES_PER_DAY 1440

/* Asserts which of @count steps of @minutes match, from the start of @month on; the first is @base. */
static void expect_steps(const char *text, int year, int month, int minutes, int count, int base,
			 const char *expected)
{
	WEFT_AUTO_BUF struct weft_buf found = { 0 };
	struct cron cron;

	assert_true(cron_parse(&cron, weft_str_of(text), &found));
	for (int64_t i = 0; i < count; i++) {
		if (cron_matches(&cron, civil_days(year, month) * MINUTES_PER_DAY + i * minutes))
			weft_buf_printf(&found, "%s%d", found.len ? " " : "", base + (int)i);
	}
	assert_string_equal(weft_buf_cstr(&found), expected);
}

static void expect_days(const char *text, int year, int month, const char *expected)
{
	expect_steps(text, year, month, MINUTES_PER_DAY,
		     (int)(civil_days(year, month + 1) - civil_days(year, month)), 1, expected);
}

static void lists_ranges_and_steps_name_their_values(void **state)
{
	expect_steps("*/20,7 * * * *", 2026, 1, 1, 60, 0, "0 7 20 40");
	expect_steps(" 50/4\t*  * * * ", 2026, 1, 1, 60, 0, "50 54 58");
	expect_steps("55-6/4,59 * * * *", 2026, 1, 1, 60, 0, "3 55 59");
	expect_steps("0 22-1,09 * * *", 2026, 1, 60, 24, 0, "0 1 9 22 23");
	expect_days("0 0 */10 * *", 2026, 1, "1 11 21 31");
	expect_days("0 0 1 nov-Feb *", 2026, 12, "1");
	expect_days("0 0 1 nov-Feb *", 2026, 3, "");
}

/* February 2026 begins on a Sunday and ends on a Saturday. */
static void sunday_is_the_first_weekday(void **state)
{
	expect_days("0 0 * * 1", 2026, 2, "1 8 15 22");
	expect_days("0 0 * * 0", 2026, 2, "1 8 15 22");
	expect_days("0 0 * * 7", 2026, 2, "7 14 21 28");
	expect_days("0 0 * * L", 2026, 2, "7 14 21 28");
	expect_days("0 0 * * sat-SUN", 2026, 2, "1 7 8 14 15 21 22 28");
	expect_days("0 0 * * 6L", 2026, 2, "27");
	expect_days("0 0 * * friL", 2026, 1, "30");
	expect_days("0 0 * * MON#2", 2026, 2, "9");
	expect_days("0 0 * * 2#5", 2026, 2, "");
}

static void either_kind_of_day_will_do(void **state)
{
	expect_days("0 0 13,14 * sun", 2026, 2, "1 8 13 14 15 22");
}

/* August 2026 begins on a Saturday, and May ends on a Sunday. */
static void last_and_nearest_days_stay_in_their_month(void **state)
{
	expect_days("0 0 L * *", 2028, 2, "29");
	expect_days("0 0 L-3 * *", 2026, 2, "25");
	expect_days("0 0 L-30 * *", 2026, 2, "");
	expect_days("0 0 LW * *", 2026, 2, "27");
	expect_days("0 0 lw * *", 2026, 5, "29");
	expect_days("0 0 L-6W * *", 2026, 2, "23");
	expect_days("0 0 1W * *", 2026, 8, "3");
	expect_days("0 0 14W * *", 2026, 2, "13");
	expect_days("0 0 15W * *", 2026, 2, "16");
	expect_days("0 0 18W * *", 2026, 2, "18");
	expect_days("0 0 31W * *", 2026, 5, "29");
	expect_days("0 0 31W * *", 2026, 4, "");
}

static void a_fault_names_its_field(void **state)
{
	static const char *const cases[][2] = {
		{ "@daily", "it needs five fields: minute, hour, day, month and weekday" },
		{ "0 0 0 * * *", "it needs five fields: minute, hour, day, month and weekday" },
		{ "* * * * *\n", "it has a character that is not printable ASCII" },
		{ "60 * * * *", "the minute must be from 0 to 59" },
		{ "1, * * * *", "the minute must be from 0 to 59" },
		{ "4294967297 * * * *", "the minute must be from 0 to 59" },
		{ "*/0 * * * *", "in the minute, the number after '/' must be from 1 to 59" },
		{ "* 1-24 * * *", "the hour must be from 0 to 23" },
		{ "* * ? * *", "the day of the month must be from 1 to 31" },
		{ "* * L,1 * *", "the day of the month cannot go on with ',1'" },
		{ "* * 1,2W * *", "the day of the month cannot go on with ',2W'" },
		{ "* * * january *", "the month cannot go on with 'uary'" },
		{ "* * * * 0-6", "the weekday must be from 1 (Sunday) to 7, or from SUN to SAT" },
		{ "* * * * 6,0", "the weekday must be from 1 (Sunday) to 7, or from SUN to SAT" },
		{ "* * * * 1#6", "in the weekday, the number after '#' must be from 1 to 5" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		WEFT_AUTO_BUF struct weft_buf why = { 0 };
		struct cron cron;

		assert_false(cron_parse(&cron, weft_str_of(cases[i][0]), &why));
		assert_string_equal(weft_buf_cstr(&why), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_ranges_and_steps_name_their_values),
		cmocka_unit_test(sunday_is_the_first_weekday),
		cmocka_unit_test(either_kind_of_day_will_do),
		cmocka_unit_test(last_and_nearest_days_stay_in_their_month),
		cmocka_unit_test(a_fault_names_its_field),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
