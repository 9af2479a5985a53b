/*
 * Options. One table says what they are called, what they take and where they go; from it come the
 * parsing of a command line, the setting by name that a config file needs, and the help text.
 *
 * Nothing here is shared, so any thread may use it.
 */
#ifndef WEFT_LIB_OPTIONS_H
#define WEFT_LIB_OPTIONS_H

#include <stdio.h>
#include <weft/buf.h>

/* The exit status of a wrong call. */
#define WEFT_EXIT_USAGE 2

/* Each names the type of the field at &weft_option.offset. */
enum weft_option_type {
	WEFT_OPTION_FLAG, /* bool; alone it is true, or it takes 1/0, true/false, yes/no, on/off */
	WEFT_OPTION_NUMBER, /* uint64_t, in decimal, from @min to @max */
	WEFT_OPTION_STRING, /* const char *, pointing into the caller's text */
	WEFT_OPTION_CHOICE, /* an enum or an int: the index in @choices */
	WEFT_OPTION_CUSTOM, /* whatever @parse makes; it is called at each use, so it may repeat */
};

/**
 * struct weft_option - a table of them ends with one that has no @name
 * @name:    without dashes. In a config file, letter case is ignored and '_' may stand for '-'.
 * @alias:   optional; another name for it
 * @value:   what the help text calls its value, as in "HOST:PORT"
 * @initial: optional; the default, as a user would write it
 * @choices: ends with NULL; an empty one is a value that users cannot name
 * @parse:   returns 0; or a negative errno, having put in @why what it expected ("expected K=V")
 * @flags:   the table's owner may use them as it likes
 */
struct weft_option {
	const char *name, *alias, *value, *help, *initial;
	enum weft_option_type type;
	size_t offset;
	uint64_t min, max;
	const char *const *choices;
	int (*parse)(void *field, const char *text, struct weft_buf *why);
	unsigned int flags;
};

/** weft_options_init() - give each option that has a default its default */
void weft_options_init(const struct weft_option *table, void *target);

/** weft_option_find() - the option called @name; or NULL, with @error naming the nearest one */
const struct weft_option *weft_option_find(const struct weft_option *table, const char *name,
					   struct weft_buf *error);

/**
 * weft_option_apply() - store @text, which is NULL if no value was given, in @target
 *
 * Return: 0; or a negative errno, with a message that names the option added to @error.
 */
int weft_option_apply(const struct weft_option *option, void *target, const char *text,
		      struct weft_buf *error);

/** weft_option_set() - weft_option_find(), then weft_option_apply(); -ENOENT if there is none */
int weft_option_set(const struct weft_option *table, void *target, const char *name,
		    const char *text, struct weft_buf *error);

/** weft_options_help() - print a line or two for each option */
void weft_options_help(const struct weft_option *table, FILE *out);

/**
 * struct weft_command
 * @name:            as users type it: "weft serve"
 * @usage:           what follows the name: "[OPTION]... PATH"
 * @about:           a paragraph for --help
 * @options:         optional
 * @passed:          optional; a second table, whose options go to @pass and are not stored
 * @pass:            returns as weft_option_apply() does
 * @stop_at_operand: all that follows the first operand is an operand too
 */
struct weft_command {
	const char *name, *usage, *about;
	const struct weft_option *options, *passed;
	int (*pass)(void *target, const struct weft_option *option, const char *text,
		    struct weft_buf *error);
	bool stop_at_operand;
};

/**
 * weft_command_parse() - set the defaults in @target, then the options in @argv[1] onwards
 *
 * It takes --name VALUE and --name=VALUE, and "--" ends the options. It exits by itself: with 0
 * after --help or --version, and with WEFT_EXIT_USAGE after saying what is wrong.
 *
 * Return: the number of operands, which are now @argv[1] onwards, with NULL after them.
 */
int weft_command_parse(const struct weft_command *command, void *target, int argc, char **argv);

/** weft_command_fail() - say what is wrong with the call, point to --help, and exit */
_Noreturn void weft_command_fail(const struct weft_command *command, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/**
 * weft_is_nearer() - for "did you mean": whether @word is a likely slip for @candidate
 * @best: the distance to beat, which it updates; start with UINT_MAX
 */
bool weft_is_nearer(const char *word, const char *candidate, unsigned int *best);

#endif
