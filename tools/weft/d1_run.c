/* Gathering files of SQL, and running them on a data folder or sending them to a running host. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "d1_target.h"
#include "host/deploy/paths.h"
#include "host/run/tenant.h"
#include "store/store.h"

#define USUAL_TABLE "d1_migrations"

bool d1_target_add_text(struct d1_target *target, const char *name, const char *shown,
			struct weft_str text)
{
	struct weft_buf *files = &target->files;

	if (memchr(text.data, '\0', text.len))
		return d1_target_fail(target, "%s has a NUL in it; save it as UTF-8", shown);
	weft_buf_add(files, name, strlen(name) + 1);
	weft_buf_add(files, shown, strlen(shown) + 1);
	weft_buf_add_str(files, text);
	weft_buf_putc(files, '\0');
	if (files->len > D1_SCRIPT_MAX_SIZE)
		return d1_target_fail(target, "with %s there is more than %zu MiB of SQL", shown,
				      D1_SCRIPT_MAX_SIZE / MIB);
	return !files->failed || d1_target_fail(target, "out of memory");
}

bool d1_target_add_file(struct d1_target *target, const char *name, const char *path)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	int err = fd < 0 ? -errno : weft_buf_read_fd(&text, fd, D1_SCRIPT_MAX_SIZE);
	const char *shown = path ?: "standard input";
	char here[PATH_MAX];

	if (fd >= 0)
		close(fd);
	/* If CR alone ended its lines, the first comment would hide all the rest. */
	if (!memchr(weft_buf_str(&text).data, '\n', text.len)) {
		for (size_t i = 0; i < text.len; i++)
			text.data[i] = (char)(text.data[i] == '\r' ? '\n' : text.data[i]);
	}
	if (path && getcwd(here, sizeof(here)))
		shown = path_below(path, here) ?: path;
	return err ? d1_target_fail(target, "cannot read %s: %s", shown, strerror(-err)) :
		     d1_target_add_text(target, name, shown, weft_buf_str(&text));
}

/* With no server. */

struct local_run {
	struct d1_script script;
	struct d1_target *target;
	struct weft_runtime *runtime;
	bool succeeded;
};

static void print(struct d1_script *script, struct weft_str lines)
{
	fwrite(lines.data, 1, lines.len, stdout);
	fflush(stdout);
}

static void end(struct d1_script *script, const char *failure)
{
	struct local_run *run = container_of(script, struct local_run, script);

	run->succeeded = !failure || d1_target_fail(run->target, "%s", failure);
	weft_runtime_stop(run->runtime);
}

static int enter(struct weft_thread *thread, void *run)
{
	d1_script_start(&((struct local_run *)run)->script);
	return 0;
}

static bool run_in_runtime(struct local_run *run)
{
	const struct weft_runtime_config config = {
		.threads = 1, .io = WEFT_IO_EPOLL, .unpinned = true, .enter = enter, .user = run
	};
	int err = run->script.vault ? weft_runtime_create(&config, &run->runtime) : -ENOMEM;

	if (!err) {
		err = weft_runtime_run(run->runtime);
		weft_runtime_destroy(run->runtime);
	}
	return err ? d1_target_fail(run->target, "cannot start: %s", strerror(-err)) :
		     run->succeeded;
}

static bool run_here(struct d1_target *target, enum d1_script_verb verb, const char *table)
{
	const struct folder *folder = &target->folder;
	struct vault_limits limits =
		tenant_data_limits(config_settings(folder->config, target->name));
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	struct local_run run = {
		.script = { .verb = verb,
			    .database = target->database,
			    .table = table,
			    .files = weft_buf_str(&target->files),
			    .print = print,
			    .end = end },
		.target = target,
	};
	bool succeeded;

	/* A statement of the file is no larger than a tenant's, but a copy of the file is charged too. */
	limits.memory += target->files.len;
	signal(SIGXFSZ, SIG_IGN);
	if (verb != D1_SCRIPT_RUN)
		printf("database '%s' of '%s', in %s\n", target->database, target->name,
		       folder->data_dir);
	if (store_open(&(struct store_config){ .path = folder->data_dir, .memory = limits.memory },
		       &why)) {
		run.script.vault = vault_get(target->name, limits);
		succeeded = run_in_runtime(&run);
	} else {
		succeeded = d1_target_fail(
			target, "%s%s", weft_buf_cstr(&why) ?: "out of memory",
			strstr(weft_buf_cstr(&why) ?: "", "another process") ?
				"\nTo reach a host that is running, use --to ADMIN_URL." :
				"");
	}
	store_close();
	return succeeded;
}

/* On a running host. */

static int take_output(struct remote_call *call, struct weft_str data)
{
	print(NULL, data);
	return 0;
}

bool d1_target_run(struct d1_target *target, enum d1_script_verb verb)
{
	const char *table = d1_target_setting(target, "migrations_table") ?: USUAL_TABLE;
	struct remote_call call = {
		.command = verb == D1_SCRIPT_RUN ? "sql" : "migrate",
		.tenant = target->name,
		.to = target->to,
		.arguments = (const char *const[]){ "verb", d1_script_verbs[verb], "database",
						    target->database, "table", table, NULL },
		.body = weft_buf_str(&target->files),
		.write = take_output,
	};

	if (target->to ? remote_run(&call) : !run_here(target, verb, table))
		return false;
	return !ferror(stdout) || d1_target_fail(target, "it has run, but its output was lost");
}
