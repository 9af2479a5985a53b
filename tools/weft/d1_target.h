/* What `weft migrate` and `weft sql` share: finding a project's database, and running files on it. */
#ifndef WEFT_D1_TARGET_H
#define WEFT_D1_TARGET_H

#include "host/commands/d1_script.h"
#include "host/config/tree.h"
#include "host/deploy/folder.h"
#include "remote.h"

/**
 * struct d1_target - the options fill in the first group of fields
 * @flags:     those of `weft serve`; it comes first, for config_add_flag()
 * @name:      of the tenant, under which its data is kept
 * @database:  its name on disk
 * @entry:     its part of "d1_databases", whose paths start from @base
 * @files:     as &d1_script.files
 * @arena:     holds the entries and the strings
 */
struct d1_target {
	struct weft_buf flags;
	const char *name, *to;

	const struct weft_command *command;
	struct folder folder;
	const char *database, *base;
	const struct tree_value *entry;
	struct weft_buf files;
	struct weft_ledger arena;
};

/* For the options of a @type that begins with a &struct d1_target. */
#define D1_TARGET_OPTIONS                                                                \
	{ .name = "name",                                                                \
	  .value = "NAME",                                                               \
	  .type = WEFT_OPTION_STRING,                                                    \
	  .offset = offsetof(struct d1_target, name),                                    \
	  .help = "the tenant; by default its folder's name, or a lone project's own" }, \
		REMOTE_OPTION(struct d1_target, to)

/** d1_target_parse() - parse the command line, which has PATH [DATABASE]; exit if that is wrong */
void d1_target_parse(struct d1_target *target, struct weft_command *command, int argc, char **argv);

/* Each that returns a bool says why when that is false. */

/** d1_target_find() - @operands are those that d1_target_parse() left */
bool d1_target_find(struct d1_target *target, char **operands);

/** d1_target_setting() - the text of @key in the database's entry; NULL if it is missing or empty */
const char *d1_target_setting(const struct d1_target *target, const char *key);

/** d1_target_add_file() - add the file at @path, or standard input for NULL, under @name */
bool d1_target_add_file(struct d1_target *target, const char *name, const char *path);
bool d1_target_add_text(struct d1_target *target, const char *name, const char *shown,
			struct weft_str text);

/** d1_target_run() - run the files that have been added, here or on the host of --to */
bool d1_target_run(struct d1_target *target, enum d1_script_verb verb);

/** d1_target_keep() - a string that lasts as long as @target; this exits without memory */
char *d1_target_keep(struct d1_target *target, const char *format, ...) PRINTF_LIKE(2, 3);

/** d1_target_fail() - print "weft COMMAND: cause" on stderr. Return: false. */
bool d1_target_fail(const struct d1_target *target, const char *format, ...) PRINTF_LIKE(2, 3);

void d1_target_clear(struct d1_target *target);

#endif
