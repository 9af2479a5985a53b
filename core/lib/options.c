/* Parses and describes options, from the tables that declare them. */
#include "lib/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "lib/compiler.h"

#define MAX_NAME 64
#define HELP_COLUMN 28
#define HELP_WIDTH 100

static int fold(char c)
{
	return c == '_' ? '-' : tolower((unsigned char)c);
}

/* The edits that turn one into the other, where swapping two neighbours is one edit. */
static unsigned int edit_distance(const char *a, const char *b)
{
	size_t a_len = strlen(a), b_len = strlen(b);
	unsigned int rows[3][MAX_NAME + 1] = { 0 };

	if (a_len > MAX_NAME || b_len > MAX_NAME)
		return UINT_MAX;
	for (size_t j = 0; j <= b_len; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_len; i++) {
		unsigned int *row = rows[i % 3], *above = rows[(i + 2) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_len; j++) {
			unsigned int skip = min(above[j], row[j - 1]) + 1;

			row[j] = min(skip, above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
			if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
			    fold(a[i - 2]) == fold(b[j - 1]))
				row[j] = min(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[a_len % 3][b_len];
}

bool weft_is_nearer(const char *word, const char *candidate, unsigned int *best)
{
	unsigned int distance = edit_distance(word, candidate);
	size_t len = strlen(word);
	bool begins_it = len >= 3 && !strncasecmp(word, candidate, len);

	if (distance >= *best || (distance > (len + 2) / 3 && !begins_it))
		return false;
	*best = distance;
	return true;
}

static bool same_name(const char *a, const char *b)
{
	for (; *a && fold(*a) == fold(*b); a++)
		b++;
	return !*a && !*b;
}

static const struct weft_option *lookup(const struct weft_option *table, const char *name)
{
	for (const struct weft_option *option = table; option && option->name; option++) {
		if (same_name(option->name, name) ||
		    (option->alias && same_name(option->alias, name)))
			return option;
	}
	return NULL;
}

static void find_nearest(const struct weft_option *table, const char *name, unsigned int *best,
			 const char **nearest)
{
	for (const struct weft_option *option = table; option && option->name; option++) {
		if (weft_is_nearer(name, option->name, best))
			*nearest = option->name;
	}
}

const struct weft_option *weft_option_find(const struct weft_option *table, const char *name,
					   struct weft_buf *error)
{
	const struct weft_option *option = lookup(table, name);
	unsigned int best = UINT_MAX;
	const char *nearest = NULL;

	if (option)
		return option;
	weft_buf_printf(error, "unknown option '%s'", name);
	find_nearest(table, name, &best, &nearest);
	if (nearest)
		weft_buf_printf(error, "; did you mean '%s'?", nearest);
	return NULL;
}

static int parse_flag(bool *field, const char *text, struct weft_buf *why)
{
	static const char *const words[] = { "0", "1", "false", "true", "no", "yes", "off", "on" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*field = i % 2;
			return 0;
		}
	}
	weft_buf_puts(why, "expected true or false");
	return -EINVAL;
}

static int parse_number(const struct weft_option *option, uint64_t *field, const char *text,
			struct weft_buf *why)
{
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || number < option->min ||
	    number > option->max) {
		weft_buf_printf(why, "expected a whole number from %" PRIu64 " to %" PRIu64,
				option->min, option->max);
		return -EINVAL;
	}
	*field = number;
	return 0;
}

static void list_choices(const struct weft_option *option, const char *between,
			 struct weft_buf *out)
{
	const char *before = "";

	for (const char *const *choice = option->choices; *choice; choice++) {
		if (!**choice)
			continue;
		weft_buf_printf(out, "%s%s", before, *choice);
		before = between;
	}
}

static int parse_choice(const struct weft_option *option, int *field, const char *text,
			struct weft_buf *why)
{
	for (int i = 0; *text && option->choices[i]; i++) {
		if (!strcasecmp(text, option->choices[i])) {
			*field = i;
			return 0;
		}
	}
	weft_buf_puts(why, "expected ");
	list_choices(option, " or ", why);
	return -EINVAL;
}

static int parse(const struct weft_option *option, void *field, const char *text,
		 struct weft_buf *why)
{
	switch (option->type) {
	case WEFT_OPTION_FLAG:
		return parse_flag(field, text, why);
	case WEFT_OPTION_NUMBER:
		return parse_number(option, field, text, why);
	case WEFT_OPTION_STRING:
		*(const char **)field = text;
		return 0;
	case WEFT_OPTION_CHOICE:
		return parse_choice(option, field, text, why);
	default:
		return option->parse(field, text, why);
	}
}

/* @dashes goes before the option's name in a message. */
static int apply(const struct weft_option *option, void *target, const char *text,
		 const char *dashes, struct weft_buf *error)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	int err;

	if (!text && option->type != WEFT_OPTION_FLAG) {
		weft_buf_printf(error, "option '%s%s' needs a value", dashes, option->name);
		return -EINVAL;
	}
	err = parse(option, (char *)target + option->offset, text ?: "true", &why);
	if (err)
		weft_buf_printf(error, "bad value '%s' for '%s%s': %s", text, dashes, option->name,
				why.len && weft_buf_cstr(&why) ? why.data : strerror(-err));
	return err;
}

int weft_option_apply(const struct weft_option *option, void *target, const char *text,
		      struct weft_buf *error)
{
	return apply(option, target, text, "", error);
}

int weft_option_set(const struct weft_option *table, void *target, const char *name,
		    const char *text, struct weft_buf *error)
{
	const struct weft_option *option = weft_option_find(table, name, error);

	return option ? weft_option_apply(option, target, text, error) : -ENOENT;
}

void weft_options_init(const struct weft_option *table, void *target)
{
	WEFT_AUTO_BUF struct weft_buf unused = { 0 };

	for (const struct weft_option *option = table; option && option->name; option++) {
		if (option->initial)
			weft_option_apply(option, target, option->initial, &unused);
	}
}

/* Prints @text from HELP_COLUMN, breaking it at spaces. */
static void print_wrapped(const char *text, int column, FILE *out)
{
	while (*text) {
		size_t len = strlen(text);

		if (len > HELP_WIDTH - HELP_COLUMN) {
			const char *space = memrchr(text, ' ', HELP_WIDTH - HELP_COLUMN);

			len = space ? (size_t)(space - text) : len;
		}
		fprintf(out, "%*s%.*s\n", HELP_COLUMN - column, "", (int)len, text);
		text += len + strspn(text + len, " ");
		column = 0;
	}
}

static void print_option(const struct weft_option *option, FILE *out)
{
	WEFT_AUTO_BUF struct weft_buf left = { 0 }, right = { 0 };

	weft_buf_printf(&left, "  --%s", option->name);
	if (option->value) {
		weft_buf_printf(&left, " %s", option->value);
	} else if (option->type == WEFT_OPTION_CHOICE) {
		weft_buf_putc(&left, ' ');
		list_choices(option, "|", &left);
	}
	weft_buf_puts(&right, option->help);
	if (option->initial)
		weft_buf_printf(&right, " (default %s)", option->initial);
	if (!weft_buf_cstr(&left) || !weft_buf_cstr(&right))
		return;
	fprintf(out, left.len < HELP_COLUMN - 1 ? "%s" : "%s\n", left.data);
	print_wrapped(right.data, left.len < HELP_COLUMN - 1 ? (int)left.len : 0, out);
}

void weft_options_help(const struct weft_option *table, FILE *out)
{
	for (const struct weft_option *option = table; option && option->name; option++)
		print_option(option, out);
}

static const struct weft_option standard[] = {
	{ .name = "help", .help = "show this text" },
	{ .name = "version", .help = "show the version" },
	{ 0 },
};

static _Noreturn void answer(const struct weft_command *command, const struct weft_option *option)
{
	if (option == &standard[0]) {
		printf("Usage: %s %s\n\n%s\n\nOptions:\n", command->name, command->usage,
		       command->about);
		weft_options_help(command->options, stdout);
		weft_options_help(command->passed, stdout);
		weft_options_help(standard, stdout);
	} else {
		printf("%.*s %s\n", (int)strcspn(command->name, " "), command->name, WEFT_VERSION);
	}
	exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

void weft_command_fail(const struct weft_command *command, const char *format, ...)
{
	va_list args;

	fprintf(stderr, "%s: ", command->name);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, "\nTry '%s --help'.\n", command->name);
	exit(WEFT_EXIT_USAGE);
}

static _Noreturn void fail_unknown(const struct weft_command *command, const char *arg,
				   const char *name)
{
	int len = (int)strcspn(arg, "=");
	unsigned int best = UINT_MAX;
	const char *nearest = NULL;

	find_nearest(command->options, name, &best, &nearest);
	find_nearest(command->passed, name, &best, &nearest);
	find_nearest(standard, name, &best, &nearest);
	if (nearest)
		weft_command_fail(command, "unknown option '%.*s'; did you mean '--%s'?", len, arg,
				  nearest);
	weft_command_fail(command, "unknown option '%.*s'", len, arg);
}

/* Takes the option at @argv[0], and returns how many arguments that used. */
static int take_option(const struct weft_command *command, void *target, char **argv)
{
	WEFT_AUTO_BUF struct weft_buf error = { 0 };
	const char *start = argv[0] + (argv[0][1] == '-' ? 2 : 1);
	const char *text = strchr(start, '=');
	const struct weft_option *own, *option;
	char name[MAX_NAME + 1];
	int used = 1, err;

	if (!strcmp(argv[0], "-h"))
		answer(command, &standard[0]);
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(start, "="), start);
	if (argv[0][1] != '-')
		fail_unknown(command, argv[0], name);
	option = lookup(standard, name);
	if (option)
		answer(command, option);
	own = lookup(command->options, name);
	option = own ?: lookup(command->passed, name);
	if (!option)
		fail_unknown(command, argv[0], name);

	if (text)
		text++;
	else if (option->type != WEFT_OPTION_FLAG && argv[1] && strncmp(argv[1], "--", 2) != 0)
		text = argv[used++];
	err = own ? apply(option, target, text, "--", &error) :
		    command->pass(target, option, text, &error);
	if (err)
		weft_command_fail(command, "%s", weft_buf_cstr(&error) ?: strerror(ENOMEM));
	return used;
}

int weft_command_parse(const struct weft_command *command, void *target, int argc, char **argv)
{
	bool options_ended = false;
	int operands = 0;

	weft_options_init(command->options, target);
	for (int i = 1; i < argc;) {
		if (options_ended || argv[i][0] != '-' || !argv[i][1]) {
			argv[++operands] = argv[i++];
			options_ended |= command->stop_at_operand;
		} else if (!strcmp(argv[i], "--")) {
			options_ended = true;
			i++;
		} else {
			i += take_option(command, target, argv + i);
		}
	}
	argv[operands + 1] = NULL;
	return operands;
}
