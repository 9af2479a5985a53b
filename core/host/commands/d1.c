/* The host's half of `weft migrate` and `weft sql`, whose client reads the config and the files. */
#include "host/commands/command.h"
#include "host/commands/d1_script.h"

struct d1_command {
	struct command command;
	struct d1_script script;
};

static struct command *command_of(struct d1_script *script)
{
	return &container_of(script, struct d1_command, script)->command;
}

static void print(struct d1_script *script, struct weft_str lines)
{
	command_write(command_of(script), lines.data, lines.len);
}

static void end(struct d1_script *script, const char *failure)
{
	if (failure)
		command_fail(command_of(script), "%s", failure);
	else
		command_succeed(command_of(script));
}

static void start(struct command *command)
{
	struct d1_script *script = &container_of(command, struct d1_command, command)->script;
	const char *verb = command_argument(command, "verb") ?: "";

	*script = (struct d1_script){
		.vault = command->vault,
		.database = command_argument(command, "database"),
		.table = command_argument(command, "table"),
		.files = weft_buf_str(&command->body),
		.print = print,
		.end = end,
	};
	while (d1_script_verbs[script->verb] && strcmp(d1_script_verbs[script->verb], verb) != 0)
		script->verb++;
	if (d1_script_verbs[script->verb] && script->database && script->table)
		d1_script_start(script);
	else
		command_fail(command, "it needs a verb, a database and a table");
}

static void cancel(struct command *command)
{
	d1_script_cancel(&container_of(command, struct d1_command, command)->script);
}

#define D1_COMMAND                                                                         \
	.size = sizeof(struct d1_command), .max_body = D1_SCRIPT_MAX_SIZE, .start = start, \
	.cancel = cancel

static const struct command_type migrate_command = { .name = "migrate", D1_COMMAND };
REGISTER_COMMAND(migrate_command);

static const struct command_type sql_command = { .name = "sql", D1_COMMAND };
REGISTER_COMMAND(sql_command);
