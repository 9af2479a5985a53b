/*
 * What the files of the bundler's process share; "host/deploy/bundle_feed.h" says what it is for.
 * The process has one thread, and blocks every signal.
 */
#ifndef WEFT_HOST_DEPLOY_BUNDLER_H
#define WEFT_HOST_DEPLOY_BUNDLER_H

#include "host/deploy/lone_project.h"
#include "host/deploy/notify.h"
#include "host/deploy/paths.h"

/* The bundler's end of the socket. */
#define BUNDLER_SOCKET 3

/**
 * struct bundler_run - one attempt at a bundle
 * @base:    the folder of the config, in which the tools work
 * @scratch: a temporary folder, which has @out for the bundle and @metafile for esbuild's account
 * @inputs:  a tree of tsearch(), of the absolute paths on which the result depends
 * @output:  what the latest tool printed
 * @error:   why there is no bundle; empty if there is one
 * @warning: optional; it is sent with the bundle or with the error
 * @lacks_node: the project has a wrangler, but no Node.js that can run it
 * @parts:   of the message to the host
 */
struct bundler_run {
	struct project_source source;
	struct project project;
	const char *data_dir, *base, *scratch, *out, *metafile;
	const char *warning;
	bool lacks_node;
	void *inputs;
	struct weft_buf output, error, parts;
	struct weft_ledger arena;
};

/* bundler.c */

_Noreturn void bundler_main(int socket, const struct lone_project *project, const char *data_dir,
			    bool once);

/** bundler_keep() - a string that lasts as long as @run; without memory the process ends */
char *bundler_keep(struct bundler_run *run, const char *format, ...) PRINTF_LIKE(2, 3);

/** bundler_join() - the same, for path_join() */
const char *bundler_join(struct bundler_run *run, const char *folder, const char *path);

/** bundler_fail() - set &bundler_run.error, unless that has been done. Return: false. */
bool bundler_fail(struct bundler_run *run, const char *format, ...) PRINTF_LIKE(2, 3);

/* bundler_process.c */

/**
 * bundler_find_tool() - the project's own program of this @name, in a node_modules/.bin at or above it
 *
 * It also sets PATH for the tools, with all such folders in front, as `npm run` does.
 */
const char *bundler_find_tool(struct bundler_run *run, const char *name);

/**
 * bundler_spawn() - run a tool to its end, and put what it printed in &bundler_run.output
 * @args: an array of strings, of which the first is looked up in PATH
 *
 * Return: its exit status, or a negative errno.
 */
int bundler_spawn(struct bundler_run *run, const char *cwd, struct weft_buf *args);

/** bundler_add_arg() - append to such an array */
void bundler_add_arg(struct bundler_run *run, struct weft_buf *args, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* bundler_tools.c */

/** bundler_run_tools() - have wrangler or esbuild fill &bundler_run.out; false if that fails */
bool bundler_run_tools(struct bundler_run *run);

/* bundler_output.c */

/**
 * bundler_list() - append to @paths all that is below @folder, each with a NUL; folders end in "/."
 * @all: also node_modules, names that begin with a dot, and the data folder
 */
void bundler_list(const struct bundler_run *run, const char *folder, bool all,
		  struct weft_buf *paths);

/** bundler_entry_name() - what the bundle's main module is called */
const char *bundler_entry_name(struct bundler_run *run);

/** bundler_add_additional_modules() - add the files that the rules match, as they are */
void bundler_add_additional_modules(struct bundler_run *run);

/** bundler_add_output() - add the files that the tools made to &bundler_run.parts */
void bundler_add_output(struct bundler_run *run);

/** bundler_remove_scratch() - remove the temporary folder, if there is one */
void bundler_remove_scratch(struct bundler_run *run);

/* bundler_inputs.c */

void bundler_add_input(struct bundler_run *run, const char *path);

/** bundler_find_inputs() - add what the tools read; or if they failed, all that might mend that */
void bundler_find_inputs(struct bundler_run *run, const struct bundle *previous);

/**
 * bundler_stamp_inputs() - a bundle with only the inputs, as they are now
 * @recent: gets a digest of those that have changed since @began_ns, or 0 if none has
 */
struct bundle *bundler_stamp_inputs(struct bundler_run *run, uint64_t began_ns, uint64_t *recent);

/** bundler_await_change() - until an input of @bundle changes, or the host asks; false if it has ended */
bool bundler_await_change(struct notifier *notifier, const struct bundle *bundle);

#endif
