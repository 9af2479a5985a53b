/* weft COMMAND: picks the sub-command. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "commands.h"
#include "lib/compiler.h"
#include "lib/options.h"

#define USAGE_WIDTH 18

static void list_commands(struct weft_buf *about, bool remote)
{
	for_each_registered(entry, subcommand) {
		const struct subcommand *command = *entry;

		if (command->remote == remote)
			weft_buf_printf(about, "\n  %s %-*s %s", command->name,
					USAGE_WIDTH - (int)strlen(command->name), command->operands,
					command->summary);
	}
}

static const char *describe(struct weft_buf *about)
{
	weft_buf_puts(about, "Commands, each with its own --help:");
	list_commands(about, false);
	weft_buf_puts(about,
		      "\n\nFor a running host, with --to ADMIN_URL and a token in WEFT_TOKEN:");
	list_commands(about, true);
	return weft_buf_cstr(about) ?: "";
}

/*
 * If a standard stream is closed, the next descriptor takes its number, and output would go to a
 * client or a ring. Writing to what stands in for it still fails.
 */
static void hold_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
	}
}

int main(int argc, char **argv)
{
	char room[4 * KIB];
	WEFT_AUTO_BUF struct weft_buf about = WEFT_BUF_IN(room, NULL);
	const struct weft_command weft = {
		.name = "weft",
		.usage = "COMMAND [ARG]...",
		.about = describe(&about),
		.stop_at_operand = true,
	};
	int count = weft_command_parse(&weft, NULL, argc, argv);
	unsigned int distance = UINT_MAX;
	const char *nearest = NULL;

	hold_standard_streams();
	if (!count)
		weft_command_fail(&weft, "a command is needed, such as run, serve or check");
	for_each_registered(entry, subcommand) {
		if (!strcmp(argv[1], (*entry)->name))
			return (*entry)->main(count, argv + 1);
		if (weft_is_nearer(argv[1], (*entry)->name, &distance))
			nearest = (*entry)->name;
	}
	if (nearest)
		weft_command_fail(&weft, "unknown command '%s'; did you mean '%s'?", argv[1],
				  nearest);
	weft_command_fail(&weft, "unknown command '%s'", argv[1]);
}
