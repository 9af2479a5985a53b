/* weft sql: runs a statement or a file on a project's D1 database. */
#include <stdlib.h>

#include "commands.h"
#include "d1_target.h"

struct sql {
	struct d1_target target;
	const char *text, *file;
};

static const struct weft_option options[] = {
	{ .name = "command",
	  .value = "SQL",
	  .type = WEFT_OPTION_STRING,
	  .offset = offsetof(struct sql, text),
	  .help = "one or more statements" },
	{ .name = "file",
	  .value = "FILE",
	  .type = WEFT_OPTION_STRING,
	  .offset = offsetof(struct sql, file),
	  .help = "a file of them, or - for standard input" },
	D1_TARGET_OPTIONS,
	{ 0 },
};

static bool add_sql(struct sql *sql)
{
	if (sql->text)
		return d1_target_add_text(&sql->target, "", "--command", weft_str_of(sql->text));
	return d1_target_add_file(&sql->target, "", strcmp(sql->file, "-") ? sql->file : NULL);
}

static int sql_main(int argc, char **argv)
{
	struct weft_command command = {
		.name = "weft sql",
		.usage = "PATH [DATABASE] (--command SQL | --file FILE) [OPTION]...",
		.about =
			"Runs SQL on a project's D1 database, in one transaction, and prints each row of the last\n"
			"statement as a line of JSON. It finds the database as `weft migrate` does.",
		.options = options,
	};
	struct sql sql = { 0 };
	bool ok;

	d1_target_parse(&sql.target, &command, argc, argv);
	if (!sql.text == !sql.file)
		weft_command_fail(&command, "it takes either --command or --file");
	ok = d1_target_find(&sql.target, argv + 1) && add_sql(&sql) &&
	     d1_target_run(&sql.target, D1_SCRIPT_RUN);
	d1_target_clear(&sql.target);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct subcommand sql_command = {
	.name = "sql",
	.operands = "PATH",
	.summary = "run a statement or a file on a project's D1 database",
	.main = sql_main,
};
REGISTER_SUBCOMMAND(sql_command);
