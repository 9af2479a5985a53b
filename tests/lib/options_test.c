#include <errno.h>
#include <limits.h>

#include "lib/options.h"
#include "test.h"

struct target {
	bool quiet;
	uint64_t depth;
	const char *name;
	int mode, uses;
};

static int count_use(void *field, const char *text, struct weft_buf *why)
{
	++*(int *)field;
	return 0;
}

#define AT(field) .offset = offsetof(struct target, field)

static const struct weft_option table[] = {
	{ "quiet", AT(quiet), .help = "say less" },
	{ "io-depth", .alias = "qd", AT(depth), .type = WEFT_OPTION_NUMBER, .min = 1, .max = 99,
	  .initial = "4", .value = "N", .help = "in flight" },
	{ "name", AT(name), .type = WEFT_OPTION_STRING, .value = "TEXT", .help = "its name" },
	{ "mode", AT(mode), .type = WEFT_OPTION_CHOICE,
	  .choices = (const char *const[]){ "", "fast", "safe", NULL }, .help = "how" },
	{ "use", AT(uses), .type = WEFT_OPTION_CUSTOM, .parse = count_use, .help = "again" },
	{ 0 },
};

static void options_and_operands_may_be_mixed(void **state)
{
	char *argv[] = { "x",	    "a",     "--quiet", "--name", "-n",	    "--mode=SAFE", "-",
			 "--use=1", "--use", "2",	"--",	  "--qd=9", NULL };
	struct target target = { 0 };

	assert_int_equal(
		weft_command_parse(&(struct weft_command){ .options = table }, &target, 12, argv),
		3);
	assert_string_equal(argv[1], "a");
	assert_string_equal(argv[2], "-");
	assert_string_equal(argv[3], "--qd=9");
	assert_null(argv[4]);
	assert_true(target.quiet);
	assert_string_equal(target.name, "-n");
	assert_int_equal(target.mode, 2);
	assert_int_equal(target.uses, 2);
	assert_int_equal(target.depth, 4);
}

static void the_first_operand_can_end_the_options(void **state)
{
	const struct weft_command command = { .options = table, .stop_at_operand = true };
	char *argv[] = { "x", "--qd", "7", "file", "--quiet", NULL };
	struct target target = { 0 };

	assert_int_equal(weft_command_parse(&command, &target, 5, argv), 2);
	assert_string_equal(argv[2], "--quiet");
	assert_int_equal(target.depth, 7);
	assert_false(target.quiet);
}

static void a_refusal_names_the_option_and_changes_nothing(void **state)
{
	static const char *const cases[][3] = {
		{ "IO_DEPTH", "100",
		  "bad value '100' for 'io-depth': expected a whole number from 1 to 99" },
		{ "qd", "-1",
		  "bad value '-1' for 'io-depth': expected a whole number from 1 to 99" },
		{ "qd", "5x",
		  "bad value '5x' for 'io-depth': expected a whole number from 1 to 99" },
		{ "qd", NULL, "option 'io-depth' needs a value" },
		{ "mode", "", "bad value '' for 'mode': expected fast or safe" },
		{ "quiet", "very", "bad value 'very' for 'quiet': expected true or false" },
		{ "io-dpeth", "1", "unknown option 'io-dpeth'; did you mean 'io-depth'?" },
		{ "colour", "1", "unknown option 'colour'" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		WEFT_AUTO_BUF struct weft_buf error = { 0 };
		struct target target = { 0 };

		assert_true(weft_option_set(table, &target, cases[i][0], cases[i][1], &error) < 0);
		assert_string_equal(weft_buf_cstr(&error), cases[i][2]);
		assert_int_equal(target.depth + target.mode + target.quiet, 0);
	}
}

static void help_shows_values_choices_and_defaults(void **state)
{
	char text[512] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");

	weft_options_help(table, out);
	fclose(out);
	assert_string_equal(text, "  --quiet                   say less\n"
				  "  --io-depth N              in flight (default 4)\n"
				  "  --name TEXT               its name\n"
				  "  --mode fast|safe          how\n"
				  "  --use                     again\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_and_operands_may_be_mixed),
		cmocka_unit_test(the_first_operand_can_end_the_options),
		cmocka_unit_test(a_refusal_names_the_option_and_changes_nothing),
		cmocka_unit_test(help_shows_values_choices_and_defaults),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
