/* weft COMMAND: picks the sub-command. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "commands.h"
#include "lib/compiler.h"
#include "lib/options.h"

static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
} commands[] = {
	{ "run", run_main },
	{ "serve", serve_main },
	{ "check", check_main },
};

static const struct weft_command weft = {
	.name = "weft",
	.usage = "COMMAND [ARG]...",
	.about =
		"Commands, each with its own --help:\n"
		"  run FILE     run a script until it has nothing left to do\n"
		"  serve PATH   answer HTTP requests with a function, a wrangler project, or a folder of them\n"
		"  check PATH   find the errors that would keep PATH from loading",
	.stop_at_operand = true,
};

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
	int count = weft_command_parse(&weft, NULL, argc, argv);
	unsigned int distance = UINT_MAX;
	const char *nearest = NULL;

	hold_standard_streams();
	if (!count)
		weft_command_fail(&weft, "a command is needed: run, serve or check");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].main(count, argv + 1);
		if (weft_is_nearer(argv[1], commands[i].name, &distance))
			nearest = commands[i].name;
	}
	if (nearest)
		weft_command_fail(&weft, "unknown command '%s'; did you mean '%s'?", argv[1],
				  nearest);
	weft_command_fail(&weft, "unknown command '%s'; the commands are run, serve and check",
			  argv[1]);
}
