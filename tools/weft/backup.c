/* weft backup: saves a tenant's data from a running host, in a file that is whole or is not there. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "remote.h"

/**
 * struct backup
 * @shown:  FILE as the user gave it
 * @target: the path that the draft is to take; empty if the output goes straight to a pipe or device
 */
struct backup {
	struct remote_call call;
	const char *shown;
	char target[PATH_MAX];
	int fd;
};

/* The file that is being written, for a signal's handler to remove. */
static char draft[PATH_MAX + sizeof(".part-XXXXXX")];

static const struct weft_option options[] = {
	REMOTE_OPTION(struct backup, call.to),
	{ 0 },
};

static const struct weft_command command = {
	.name = "weft backup",
	.usage = "NAME FILE --to ADMIN_URL",
	.about =
		"Saves all that the tenant NAME stores on a running host: KV, D1, R2 and Durable Objects,\n"
		"but not what --kv-url or --r2-url keeps elsewhere. The tenant goes on serving and writing.\n"
		"FILE is a .tar.zst that only you can read. It is replaced once the backup is whole.\n"
		"A FILE of - is standard output.",
	.options = options,
};

static int fail_to_write(struct backup *backup)
{
	return remote_fail(&backup->call, "cannot write %s: %s", backup->shown, strerror(errno));
}

static void on_signal(int number)
{
	unlink(draft);
	signal(number, SIG_DFL);
	raise(number);
}

static int open_draft(struct backup *backup)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };

	/* A link is followed, so that it is what the link names that is replaced. */
	if (!realpath(backup->shown, backup->target) &&
	    snprintf(backup->target, PATH_MAX, "%s", backup->shown) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	snprintf(draft, sizeof(draft), "%s.part-XXXXXX", backup->target);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (signal(signals[i], on_signal) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	}
	return mkostemp(draft, O_CLOEXEC);
}

static int open_output(struct backup *backup)
{
	bool is_stdout = !strcmp(backup->shown, "-");
	struct stat st, out;
	int fd;

	if (!is_stdout && (stat(backup->shown, &st) || S_ISREG(st.st_mode)))
		return open_draft(backup);
	/* A pipe or a device is written to as it is, unless it is standard output by another name. */
	if (!is_stdout && (fstat(STDOUT_FILENO, &out) || S_ISCHR(st.st_mode) ||
			   st.st_dev != out.st_dev || st.st_ino != out.st_ino))
		return open(backup->shown, O_WRONLY | O_CLOEXEC);
	if (isatty(STDOUT_FILENO))
		weft_command_fail(&command, "standard output is a terminal; name a FILE");
	/* The host's lines must stay out of the backup. */
	fd = dup(STDOUT_FILENO);
	return fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ? -1 : fd;
}

static int on_data(struct remote_call *call, struct weft_str data)
{
	struct backup *backup = container_of(call, struct backup, call);

	for (size_t done = 0; done < data.len;) {
		ssize_t put = write(backup->fd, data.data + done, data.len - done);

		if (put < 0)
			return fail_to_write(backup);
		done += put;
	}
	return 0;
}

/* A folder that the user may write to but not read cannot be opened, so all of its disk is synced. */
static int sync_folder(struct backup *backup)
{
	const char *slash = strrchr(backup->target, '/');
	const char *folder = slash ? strndupa(backup->target, slash + 1 - backup->target) : ".";
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int result = fd < 0 ? syncfs(backup->fd) : fsync(fd);

	if (fd >= 0)
		close(fd);
	return result;
}

static int backup_main(int argc, char **argv)
{
	struct backup backup = { .call = { .command = "backup", .write = on_data } };
	int status;

	if (weft_command_parse(&command, &backup, argc, argv) != 2 || !*argv[2])
		weft_command_fail(&command, "it takes a tenant's NAME and a FILE");
	remote_check(&command, backup.call.to);
	backup.call.tenant = argv[1];
	backup.shown = argv[2];
	backup.fd = open_output(&backup);
	if (backup.fd < 0) {
		fail_to_write(&backup);
		return EXIT_FAILURE;
	}
	status = remote_run(&backup.call);
	if (!status && *backup.target &&
	    (fsync(backup.fd) || rename(draft, backup.target) || sync_folder(&backup))) {
		fail_to_write(&backup);
		status = EXIT_FAILURE;
	}
	if (status && *backup.target)
		unlink(draft);
	close(backup.fd);
	return status;
}

static const struct subcommand backup_command = {
	.name = "backup",
	.operands = "NAME FILE",
	.summary = "save a tenant's stored data",
	.remote = true,
	.main = backup_main,
};
REGISTER_SUBCOMMAND(backup_command);
