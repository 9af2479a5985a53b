/* Finding a project's tools, and running one as a process that cannot outlast the host. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/deploy/bundler.h"

#define TIME_LIMIT_NS (600 * WEFT_SEC)
/* For a tool to remove its own temporary files, as wrangler has in the project. */
#define CLEAN_UP_NS (2 * WEFT_SEC)
/* Of what a tool printed. It is the end that is kept, since errors come last. */
#define MAX_OUTPUT (24 * KIB)

/* Anybody could make a node_modules in a shared folder above the project, such as /tmp. */
static bool is_trusted(const char *path, uid_t project_owner)
{
	struct stat st;

	return !lstat(path, &st) &&
	       (!st.st_uid || st.st_uid == geteuid() || st.st_uid == project_owner);
}

const char *bundler_find_tool(struct bundler_run *run, const char *name)
{
	static char *first_path;
	const char *folder = run->source.folder, *path = "", *found = NULL;
	struct stat project = { 0 };

	first_path = first_path ?: strdup(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin");
	stat(folder, &project);
	for (bool more = true; more; more = *folder, folder = bundler_join(run, folder, "..")) {
		const char *modules = bundler_keep(run, "%s/node_modules", folder);
		const char *tool = bundler_keep(run, "%s/.bin/%s", modules, name);

		if (!is_trusted(modules, project.st_uid))
			continue;
		if (!found && !access(tool, X_OK))
			found = tool;
		/* PATH has no way to quote its separator. */
		if (!strchr(modules, ':'))
			path = bundler_keep(run, "%s%s/.bin:", path, modules);
	}
	setenv("PATH", bundler_keep(run, "%s%s", path, first_path ?: "/usr/bin"), true);
	return found;
}

void bundler_add_arg(struct bundler_run *run, struct weft_buf *args, const char *format, ...)
{
	struct weft_buf text = { .ledger = &run->arena };
	va_list list;

	va_start(list, format);
	weft_buf_vprintf(&text, format, list);
	va_end(list);
	args->failed |= !weft_buf_cstr(&text);
	weft_buf_add(args, &text.data, sizeof(text.data));
}

/* It leads a process group, so that what it starts can be ended with it. */
static int start(pid_t *pid, const char *cwd, char **argv, int output_fd)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int err;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawn_file_actions_init(&actions);
	err = posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO)	   ?:
		      posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO) ?:
		      posix_spawn_file_actions_addchdir_np(&actions, *cwd ? cwd : "/")	   ?:
		      posix_spawnp(pid, argv[0], &actions, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return -err;
}

/* It is left unreaped, so that its number cannot pass to another process group. */
static bool has_ended(pid_t pid)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

/* Return: 0; -EPIPE if the other end of @host_fd, which may be -1, closes; or another negative errno. */
static int await_end(pid_t pid, int host_fd, uint64_t limit_ns)
{
	struct pollfd fds[] = { { .events = POLLIN }, { .fd = host_fd, .events = POLLRDHUP } };
	uint64_t deadline = weft_now() + limit_ns;
	struct signalfd_siginfo unused;
	sigset_t children;
	int err = 0;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	fds[0].fd = signalfd(-1, &children, SFD_CLOEXEC);
	if (fds[0].fd < 0)
		return -errno;
	while (!err && !has_ended(pid)) {
		uint64_t now = min(weft_now(), deadline);

		if (!poll(fds, ARRAY_SIZE(fds), (int)((deadline - now) / WEFT_MSEC)))
			err = -ETIME;
		else if (fds[1].revents)
			err = -EPIPE;
		else if (fds[0].revents && read(fds[0].fd, &unused, sizeof(unused)) < 0)
			err = -errno;
	}
	close(fds[0].fd);
	return err;
}

/* Without the codes for colours and without empty lines; each line is on a new one, and indented. */
static void add_lines(struct weft_buf *out, const char *text)
{
	bool at_start = true;

	while (*text) {
		if (text[0] == '\033' && text[1] == '[') {
			text += 2 + strspn(text + 2, "0123456789;");
			text += !!*text;
		} else if (*text == '\n' || *text == '\r') {
			at_start = true;
			text++;
		} else if (at_start && *text == ' ' && strchr("\n", text[strspn(text, " ")])) {
			text += strspn(text, " ");
		} else {
			weft_buf_puts(out, at_start ? "\n " : "");
			weft_buf_putc(out, *text++);
			at_start = false;
		}
	}
}

static void take_output(struct bundler_run *run, int fd)
{
	off_t size = lseek(fd, 0, SEEK_END), start = max(size - (off_t)MAX_OUTPUT, (off_t)0);
	char text[MAX_OUTPUT + 1];

	text[max(pread(fd, text, MAX_OUTPUT, start), (ssize_t)0)] = '\0';
	add_lines(&run->output, start ? strchrnul(text, '\n') : text);
}

static int run_to_end(struct bundler_run *run, const char *cwd, char **argv, int output_fd)
{
	pid_t pid = 0;
	int err = start(&pid, cwd, argv, output_fd), status = 0;

	if (err)
		return err;
	err = await_end(pid, BUNDLER_SOCKET, TIME_LIMIT_NS);
	if (err) {
		kill(-pid, SIGTERM);
		await_end(pid, -1, CLEAN_UP_NS);
	}
	kill(-pid, SIGKILL);
	waitpid(pid, &status, 0);
	if (err == -EPIPE) {
		bundler_remove_scratch(run);
		_exit(EXIT_SUCCESS);
	}
	take_output(run, output_fd);
	return err ?: WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int bundler_spawn(struct bundler_run *run, const char *cwd, struct weft_buf *args)
{
	const char *log = bundler_keep(run, "%s/output", run->scratch);
	int fd, result;

	run->output.len = 0;
	weft_buf_add(args, &(char *){ NULL }, sizeof(char *));
	if (args->failed)
		return -ENOMEM;
	fd = open(log, O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
	if (fd < 0)
		return -errno;
	result = run_to_end(run, cwd, (char **)args->data, fd);
	close(fd);
	return result;
}
