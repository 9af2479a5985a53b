/* weft restore: sends a backup to a running host, which checks it and puts it in place. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "remote.h"

struct restore {
	struct remote_call call;
	const char *file;
	int fd;
};

static const struct weft_option options[] = {
	REMOTE_OPTION(struct restore, call.to),
	{ 0 },
};

static const struct weft_command command = {
	.name = "weft restore",
	.usage = "NAME FILE --to ADMIN_URL",
	.about =
		"Replaces all that the tenant NAME stores on a running host with the backup in FILE, which\n"
		"may be of another tenant or host. Nothing changes until all of it has been checked. The\n"
		"tenant's instances are then ended, and new ones see only the restored data.\n"
		"A FILE of - is standard input.",
	.options = options,
};

static int fail_to_read(struct restore *restore)
{
	return remote_fail(&restore->call, "cannot read %s: %s", restore->file, strerror(errno));
}

static ssize_t read_file(struct remote_call *call, void *buffer, size_t size)
{
	struct restore *restore = container_of(call, struct restore, call);
	ssize_t got = read(restore->fd, buffer, size);

	return got < 0 ? fail_to_read(restore) : got;
}

static int restore_main(int argc, char **argv)
{
	struct restore restore = { .call = { .command = "restore", .read = read_file } };

	if (weft_command_parse(&command, &restore, argc, argv) != 2)
		weft_command_fail(&command, "it takes a tenant's NAME and a FILE");
	remote_check(&command, restore.call.to);
	restore.call.tenant = argv[1];
	restore.file = argv[2];
	restore.fd =
		strcmp(restore.file, "-") ? open(restore.file, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	if (restore.fd >= 0)
		return remote_run(&restore.call);
	fail_to_read(&restore);
	return EXIT_FAILURE;
}

static const struct subcommand restore_command = {
	.name = "restore",
	.operands = "NAME FILE",
	.summary = "replace a tenant's stored data with a backup",
	.remote = true,
	.main = restore_main,
};
REGISTER_SUBCOMMAND(restore_command);
