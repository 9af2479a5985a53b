/* The bundler's process: making a bundle, sending it, and waiting for a reason to make another. */
#include "host/deploy/bundler.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* A build command that changes what it watches, and differently each time, would run for ever. */
#define MAX_COMMAND_RUNS 3

/**
 * struct bundler
 * @inputs: those of the latest run
 * @recent: the digest of those that changed during that run
 * @reruns: how many runs in a row have been thrown away for such changes
 */
struct bundler {
	const struct lone_project *project;
	const char *data_dir;
	bool once;
	struct bundle *inputs;
	uint64_t recent;
	unsigned int reruns;
};

static _Noreturn void give_up(struct bundler_run *run)
{
	bundler_remove_scratch(run);
	_exit(EXIT_FAILURE);
}

char *bundler_keep(struct bundler_run *run, const char *format, ...)
{
	struct weft_buf text = { .ledger = &run->arena };
	va_list args;

	va_start(args, format);
	weft_buf_vprintf(&text, format, args);
	va_end(args);
	if (!weft_buf_cstr(&text))
		give_up(run);
	return text.data;
}

const char *bundler_join(struct bundler_run *run, const char *folder, const char *path)
{
	struct weft_buf joined = { .ledger = &run->arena };

	if (!path_join(folder, path, &joined))
		give_up(run);
	return joined.data;
}

bool bundler_fail(struct bundler_run *run, const char *format, ...)
{
	va_list args;

	if (run->error.len)
		return false;
	weft_buf_printf(&run->error, "cannot bundle %s: ", run->project.main.path);
	va_start(args, format);
	weft_buf_vprintf(&run->error, format, args);
	va_end(args);
	return false;
}

/* Variables are no part of a bundle, so a change to them needs none. */
static int read_config_file(const struct project_source *source, const char *path, size_t limit,
			    struct weft_buf *out, const char **why)
{
	if (is_file_of_variables(strrchr(path, '/') + 1))
		return -ENOENT;
	bundler_add_input(container_of(source, struct bundler_run, source), path);
	return lone_project_read_file(source, path, limit, out, why);
}

static bool make_scratch(struct bundler_run *run)
{
	const char *temporary = getenv("TMPDIR");
	char real[PATH_MAX], *folder;

	temporary = temporary && *temporary ? temporary : P_tmpdir;
	folder =
		realpath(temporary, real) ? bundler_keep(run, "%s/weft-bundle-XXXXXX", real) : NULL;
	if (!folder || !mkdtemp(folder))
		return bundler_fail(run, "cannot make a folder in %s: %s", temporary,
				    strerror(errno));
	run->scratch = folder;
	run->out = bundler_keep(run, "%s/out", folder);
	run->metafile = bundler_keep(run, "%s/meta.json", folder);
	return true;
}

/* The host reports the config's faults. They need not stop a bundle, and `weft check` wants one. */
static void make_bundle(struct bundler_run *run, const struct bundle *previous)
{
	const struct project *project = &run->project;

	if (project_read(&run->project, &run->source) == -ENOMEM)
		give_up(run);
	if (project->no_bundle || !project->main.path)
		return;
	run->base = bundler_join(run, project->config, "..");
	if (make_scratch(run) && bundler_run_tools(run))
		bundler_add_output(run);
	bundler_find_inputs(run, previous);
	bundler_remove_scratch(run);
	if (run->error.len) {
		weft_buf_free(&run->parts);
		bundle_add_part(&run->parts, BUNDLE_ERROR,
				weft_buf_cstr(&run->error) ?: "out of memory", WEFT_STR(""));
	}
	if (run->warning)
		bundle_add_part(&run->parts, BUNDLE_WARNING, run->warning, WEFT_STR(""));
}

static void send_all(struct weft_str bytes)
{
	while (bytes.len) {
		ssize_t len = send(BUNDLER_SOCKET, bytes.data, bytes.len, MSG_NOSIGNAL);

		if (len < 0)
			_exit(EXIT_SUCCESS);
		bytes = (struct weft_str){ bytes.data + len, bytes.len - len };
	}
}

static void send_bundle(const struct weft_buf *parts, const struct weft_buf *inputs)
{
	uint64_t size = parts->len + inputs->len;

	send_all((struct weft_str){ (const char *)&size, sizeof(size) });
	send_all(weft_buf_str(parts));
	send_all(weft_buf_str(inputs));
}

/*
 * A file that changed during the run may have been read before that. But if the run before left the
 * same files with the same contents, then it is the tools that write them.
 */
static bool must_run_again(struct bundler *bundler, const struct bundler_run *run, uint64_t recent)
{
	bool again = recent && recent != bundler->recent && !bundler->once &&
		     (!run->project.bundling.command || bundler->reruns + 1 < MAX_COMMAND_RUNS);

	bundler->recent = recent;
	bundler->reruns = again ? bundler->reruns + 1 : 0;
	return again;
}

/* Return: whether the result has been sent. */
static bool run_once(struct bundler *bundler)
{
	/* Files get their times from this clock. */
	uint64_t began_ns = weft_clock_read(CLOCK_REALTIME_COARSE), recent;
	struct bundler_run run = {
		.source = lone_project_source(bundler->project),
		.data_dir = bundler->data_dir,
	};
	struct bundle *inputs;
	bool again;

	run.source.read = read_config_file;
	weft_ledger_init(&run.arena, NULL, SIZE_MAX);
	make_bundle(&run, bundler->inputs);
	inputs = bundler_stamp_inputs(&run, began_ns, &recent);
	if (!inputs || run.parts.failed)
		give_up(&run);
	ref_put(bundler->inputs);
	bundler->inputs = inputs;
	again = must_run_again(bundler, &run, recent);
	if (!again)
		send_bundle(&run.parts, &inputs->parts);
	tdestroy(run.inputs, free);
	weft_buf_free(&run.output);
	weft_buf_free(&run.error);
	weft_buf_free(&run.parts);
	weft_ledger_release(&run.arena);
	project_clear(&run.project);
	return !again;
}

/* It keeps none of the host's descriptors, so that a reader of the log sees its end. */
static void leave_host(int socket)
{
	int null = open("/dev/null", O_RDWR);

	prctl(PR_SET_NAME, "weft-bundler");
	/* Whoever kills the host's process group leaves this one to clean up. */
	setsid();
	signal(SIGCHLD, SIG_DFL);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	dup2(socket, BUNDLER_SOCKET);
	fcntl(BUNDLER_SOCKET, F_SETFD, FD_CLOEXEC);
	closefrom(BUNDLER_SOCKET + 1);
}

static void ignore_event(struct notifier *notifier, const struct inotify_event *event, bool at_top)
{
}

void bundler_main(int socket, const struct lone_project *project, const char *data_dir, bool once)
{
	struct bundler bundler = { .project = project, .data_dir = data_dir, .once = once };
	/* Sources may be anywhere, as in a monorepo. */
	struct notifier notifier = { .root = "", .changed = ignore_event };

	leave_host(socket);
	notifier.root_fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (!once)
		notify_start(&notifier);
	do {
		while (!run_once(&bundler))
			;
	} while (!once && bundler_await_change(&notifier, bundler.inputs));
	_exit(EXIT_SUCCESS);
}
