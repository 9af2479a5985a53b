/* weft serve and weft check, which differ only in whether the tenants go on to answer requests. */
#include "commands.h"
#include "host/config/config.h"
#include "host/host.h"

static int host_command(struct weft_command *command, int argc, char **argv, bool check)
{
	WEFT_AUTO_BUF struct weft_buf flags = { 0 };
	int count;

	command->usage = "PATH [OPTION]...";
	command->passed = settings_options();
	command->pass = config_add_flag;
	count = weft_command_parse(command, &flags, argc, argv);
	if (!count)
		weft_command_fail(command, "a file or a folder is needed");
	if (count > 1)
		weft_command_fail(command, "unexpected argument '%s': it takes one PATH", argv[2]);
	return host_main(argv[1], &flags, check);
}

static int serve_main(int argc, char **argv)
{
	struct weft_command command = {
		.name = "weft serve",
		.about =
			"Answers HTTP requests with modules that `export default { fetch }`. A file answers\n"
			"them all. So does a wrangler project or its config, which is bundled again at each save.\n"
			"In any other folder, each NAME.js, NAME/index.js or built project NAME/ is a tenant, chosen\n"
			"by the first label of the Host header, and an optional weft.ini takes these options as keys.",
	};

	return host_command(&command, argc, argv, false);
}

static int check_main(int argc, char **argv)
{
	struct weft_command command = {
		.name = "weft check",
		.about =
			"Loads a function, a wrangler project, or a folder's weft.ini and each of its tenants, as\n"
			"`weft serve` would with the same options. It lists every missing module, export and\n"
			"binding. It runs their top-level code, and the bundler of a project that is given alone.",
	};

	return host_command(&command, argc, argv, true);
}

static const struct subcommand serve_command = {
	.name = "serve",
	.operands = "PATH",
	.summary = "answer HTTP requests with a function, a wrangler project, or a folder of them",
	.main = serve_main,
};
REGISTER_SUBCOMMAND(serve_command);

static const struct subcommand check_command = {
	.name = "check",
	.operands = "PATH",
	.summary = "find the errors that would keep PATH from loading",
	.main = check_main,
};
REGISTER_SUBCOMMAND(check_command);
