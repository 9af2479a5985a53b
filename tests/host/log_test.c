#include "host/observe/log_format.h"
#include "test.h"

static void assert_formatted(enum log_format format, const char *expected)
{
	const struct log_line line = {
		LOG_LEVEL_WARN,
		"shop",
		0xab,
		WEFT_STR(
			"\"é\"\\\t\x1b[2J\r\0\xff\u2028\n2026 error bank: forged\n    at f (a.js:1:2)"),
	};
	WEFT_AUTO_BUF struct weft_buf out = { 0 };

	log_format_line(format, 86400 * WEFT_SEC + 7 * WEFT_MSEC, &line, &out);
	assert_string_equal(weft_buf_cstr(&out), expected);
}

static void text_cannot_forge_a_line_or_drive_a_terminal(void **state)
{
	assert_formatted(LOG_TEXT, "1970-01-02T00:00:00.007Z warn shop 00000000000000ab: "
				   "\"é\"\\\t\\u001b[2J\\u000d\\u0000\uFFFD\\u2028\n"
				   "\t2026 error bank: forged\n"
				   "\t    at f (a.js:1:2)\n");
}

static void json_is_one_valid_line_whatever_the_bytes(void **state)
{
	assert_formatted(
		LOG_JSON,
		"{\"time\":\"1970-01-02T00:00:00.007Z\",\"level\":\"warn\",\"tenant\":\"shop\","
		"\"request\":\"00000000000000ab\",\"message\":\"\\\"é\\\"\\\\\\u0009\\u001b[2J"
		"\\u000d\\u0000\uFFFD\\u2028\\n2026 error bank: forged\","
		"\"stack\":\"    at f (a.js:1:2)\"}\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_cannot_forge_a_line_or_drive_a_terminal),
		cmocka_unit_test(json_is_one_valid_line_whatever_the_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
