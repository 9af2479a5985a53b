/* weft run: one script, in a window agent, until nothing is pending. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "js/module.h"
#include "js/perf_map.h"
#include "lib/options.h"
#include "node/node.h"
#include "web/fetch/fetch.h"
#include "web/timing/timing.h"

struct settings {
	const char *globals;
	bool script, can_block, browser_fetch, jit_stats, perf_map;
	enum weft_io_backend io;
	enum js_jit jit;
};

static const struct weft_option options[] = {
	{ .name = "globals",
	  .value = "MODULE",
	  .type = WEFT_OPTION_STRING,
	  .offset = offsetof(struct settings, globals),
	  .help = "evaluate MODULE first, and make its exports globals" },
	{ .name = "script",
	  .type = WEFT_OPTION_FLAG,
	  .offset = offsetof(struct settings, script),
	  .help = "run FILE as a classic script, not as a module" },
	{ .name = "can-block",
	  .type = WEFT_OPTION_FLAG,
	  .offset = offsetof(struct settings, can_block),
	  .help = "allow Atomics.wait" },
	{ .name = "browser-fetch",
	  .type = WEFT_OPTION_FLAG,
	  .offset = offsetof(struct settings, browser_fetch),
	  .help = "drop the headers that a browser forbids, such as Cookie" },
	{ .name = "io",
	  .value = "uring|epoll",
	  .type = WEFT_OPTION_CHOICE,
	  .offset = offsetof(struct settings, io),
	  .choices = (const char *const[]){ "", "uring", "epoll", NULL },
	  .help = "use this I/O back end, and no other" },
	{ .name = "jit",
	  .value = "on|off",
	  .type = WEFT_OPTION_CHOICE,
	  .offset = offsetof(struct settings, jit),
	  .choices = js_jit_names,
	  .help = "compile hot functions and patterns to native code (default on)" },
	{ .name = "jit-stats",
	  .type = WEFT_OPTION_FLAG,
	  .offset = offsetof(struct settings, jit_stats),
	  .help = "at the end, print to stderr what was compiled, as JSON" },
	{ .name = "perf-map",
	  .type = WEFT_OPTION_FLAG,
	  .offset = offsetof(struct settings, perf_map),
	  .help = "name native code for perf, in /tmp/perf-PID.map" },
	{ 0 },
};

static const struct weft_command command = {
	.name = "weft run",
	.usage = "[OPTION]... FILE [ARG]...",
	.about =
		"Run FILE as an ES module. It exits 0 when nothing is pending, and 1 on an uncaught\n"
		"error. The script finds its ARGs in the module weft:process.",
	.options = options,
	.stop_at_operand = true,
};

/* Set up before the runtime runs; after that, the agent's thread has it. */
static struct {
	struct settings settings;
	char entry[PATH_MAX], globals[PATH_MAX];
	char **args;
	struct weft_runtime *runtime;
	struct weft_thread *thread;
	struct js_agent agent;
	struct weft_task start, last;
	struct weft_liveness liveness;
	struct weft_message quiet;
	bool went_quiet; /* atomic */
	bool ended;
	const char *awaiting;
	int status;
} program;

static void exit_with(int status)
{
	program.status = status;
	weft_agent_kill(&program.agent.agent, WEFT_END_KILLED);
	weft_preempt_point();
}

static void uncaught(struct js_realm *realm, JSValueConst error, bool is_rejection)
{
	js_print_uncaught(realm->ctx, error, is_rejection);
	exit_with(EXIT_FAILURE);
}

/* Calls @next once the module at @path has been evaluated: at once, unless it awaits or fails. */
static void import(JSContext *ctx, const char *path, js_settled_fn *next)
{
	JS_AUTO JSValue promise = JS_UNDEFINED;

	program.awaiting = path;
	promise = js_module_import(ctx, path);
	if (JS_PromiseState(ctx, promise) == JS_PROMISE_FULFILLED) {
		JS_AUTO JSValue exports = JS_PromiseResult(ctx, promise);

		next(ctx, exports, false, JS_UNDEFINED);
	} else if (JS_IsException(promise) || js_await(ctx, promise, next, JS_UNDEFINED)) {
		js_report_exception(ctx);
	}
}

static void module_done(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst data)
{
	program.awaiting = NULL;
	if (rejected)
		js_report(ctx, result);
}

static void run_entry(JSContext *ctx)
{
	JS_AUTO JSValue result = JS_UNDEFINED;

	if (program.settings.script)
		result = js_script_run(ctx, program.entry);
	else
		import(ctx, program.entry, module_done);
	if (JS_IsException(result))
		js_report_exception(ctx);
}

static void globals_done(JSContext *ctx, JSValueConst exports, bool rejected, JSValueConst data)
{
	JS_AUTO JSValue global = JS_GetGlobalObject(ctx);

	module_done(ctx, exports, rejected, data);
	if (rejected)
		return;
	if (js_copy_properties(ctx, global, exports))
		js_report_exception(ctx);
	else
		run_entry(ctx);
}

static void start(struct weft_task *task)
{
	static const struct js_realm_ops ops = { .uncaught = uncaught };
	WEFT_AUTO_BUF struct weft_buf url = { .ledger = &program.agent.agent.ledger };
	struct js_realm_config config = { .exposure = JS_IN_WINDOW, .ops = &ops };
	struct weft_script script;
	JSContext *ctx;

	js_path_to_url(program.entry, &url);
	config.base_url = weft_buf_cstr(&url);
	ctx = js_agent_boot(&program.agent, &config);
	if (!ctx)
		return;
	/* One entry into script, so that the jobs of both modules meet the same checkpoint. */
	js_enter(ctx, &script, NULL);
	if (program.settings.globals)
		import(ctx, program.globals, globals_done);
	else
		run_entry(ctx);
	weft_script_clean_up(&script);
}

static void tell_process(struct weft_task *task)
{
	program.status = node_finish(program.agent.realm->ctx, program.status);
	weft_agent_close(&program.agent.agent);
}

static void finish(struct weft_message *message)
{
	if (program.ended)
		return;
	if (program.awaiting) {
		fprintf(stderr,
			"weft: %s: a top-level await can never finish, since nothing is pending\n",
			program.awaiting);
		program.status = EXIT_FAILURE;
	}
	if (program.agent.realm && node_has_process(program.agent.realm->ctx)) {
		weft_task_init(&program.last, WEFT_SOURCE_HOST, tell_process);
		weft_task_post(&program.agent.agent, &program.last);
	} else {
		weft_agent_close(&program.agent.agent);
	}
}

static void on_quiet(struct weft_liveness *liveness)
{
	if (!__atomic_exchange_n(&program.went_quiet, true, __ATOMIC_RELAXED))
		weft_thread_post(program.thread, &program.quiet);
}

static void agent_ended(struct weft_agent *agent, enum weft_end why)
{
	if (why == WEFT_END_MEMORY || why == WEFT_END_CPU) {
		fprintf(stderr, "weft: %s: %s\n", program.entry,
			why == WEFT_END_MEMORY ? "out of memory" :
						 "a nested run did not stop when it was told to");
		program.status = EXIT_FAILURE;
	}
	program.ended = true;
	weft_runtime_stop(program.runtime);
}

static int spawn_window(struct weft_thread *thread, void *user)
{
	static const struct weft_agent_ops ops = {
		.long_task = web_long_task,
		.closing = js_agent_closing,
		.ended = agent_ended,
	};
	struct weft_agent_config config = {
		.kind = WEFT_AGENT_WINDOW,
		.ops = &ops,
		.cluster.isolated = true,
		.liveness = &program.liveness,
		.can_block = program.settings.can_block,
		.ledgered = true,
	};

	/* The count must not reach zero before the thread is known. */
	weft_liveness_get(&program.liveness);
	weft_task_init(&program.start, WEFT_SOURCE_HOST, start);
	program.thread =
		weft_agent_spawn(program.runtime, &program.agent.agent, &config, &program.start);
	if (!program.thread)
		return -errno;
	weft_liveness_put(&program.liveness);
	return 0;
}

static bool find_file(const char *name, char path[PATH_MAX])
{
	if (realpath(name, path))
		return true;
	fprintf(stderr, "weft: %s: %s\n", name, strerror(errno));
	return false;
}

static int run_program(void)
{
	struct weft_runtime_config config = {
		.threads = 1,
		.io = program.settings.io,
		.unpinned = true,
		.enter = spawn_window,
	};
	int err = weft_runtime_create(&config, &program.runtime);

	if (err)
		return err;
	program.liveness.quiet = on_quiet;
	program.quiet.deliver = finish;
	err = weft_runtime_run(program.runtime);
	weft_runtime_destroy(program.runtime);
	return err;
}

static void format_jit_stats(struct weft_buf *out)
{
	const struct js_code_account *account = &program.agent.code;
	const JSNativeCounts *counts = &account->counts;

	weft_buf_printf(out,
			"{\"functions\":%" PRIu64 ",\"patterns\":%" PRIu64 ",\"refusals\":%" PRIu64
			",\"written\":%" PRIu64 ",\"held\":%zu,\"exits\":{",
			counts->functions, counts->patterns, counts->refusals, account->written,
			account->charged);
	for (int i = 0; i < JS_EXIT_COUNT; i++)
		weft_buf_printf(out, "%s\"%s\":%" PRIu64, i ? "," : "", js_exit_names[i],
				counts->exits[i]);
	weft_buf_printf(out, "}}");
}

static void print_jit_stats(void)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	format_jit_stats(&text);
	if (!text.failed)
		fprintf(stderr, "%s\n", weft_buf_cstr(&text));
}

static int run_main(int argc, char **argv)
{
	int err;

	if (!weft_command_parse(&command, &program.settings, argc, argv))
		weft_command_fail(&command, "a FILE is needed");
	program.args = argv + 2;
	if (!find_file(argv[1], program.entry) ||
	    (program.settings.globals && !find_file(program.settings.globals, program.globals)))
		return EXIT_FAILURE;

	web_fetch_as_browser = program.settings.browser_fetch;
	if (web_fetch_setup())
		return EXIT_FAILURE;
	if (program.settings.perf_map)
		js_perf_map_open();
	js_setup(program.settings.jit);
	js_perf_map_start();
	err = run_program();
	js_perf_map_close();
	if (err)
		fprintf(stderr, "weft: cannot start the event loop: %s\n", strerror(-err));
	if (program.settings.jit_stats)
		print_jit_stats();
	return err ? EXIT_FAILURE : program.status;
}

/* weft:process. */

static JSValue process_exit(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	int status;

	if (weft_agent_self != &program.agent.agent)
		return JS_ThrowTypeError(ctx, "exit: only the program's first agent can end it");
	if (JS_ToInt32(ctx, &status, argv[0]))
		return JS_EXCEPTION;
	exit_with(status);
	return JS_UNDEFINED;
}

static JSValue process_jit_stats(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf text = { .ledger = js_ledger(ctx) };
	const char *json;

	if (weft_agent_self != &program.agent.agent)
		return JS_ThrowTypeError(ctx, "jitStats: only the program's first agent has them");
	format_jit_stats(&text);
	json = weft_buf_cstr(&text);
	if (text.failed)
		return JS_ThrowOutOfMemory(ctx);
	return JS_ParseJSON(ctx, json, strlen(json), "jitStats");
}

static JSValue make_args(JSContext *ctx, const char *name)
{
	JS_AUTO JSValue args = JS_NewArray(ctx);

	for (uint32_t i = 0; program.args[i] && !JS_IsException(args); i++) {
		JSValue arg = JS_NewString(ctx, program.args[i]);

		if (JS_IsException(arg) || JS_SetPropertyUint32(ctx, args, i, arg) < 0)
			return JS_EXCEPTION;
	}
	return js_take(&args);
}

static const JSCFunctionListEntry process_exports[] = {
	JS_PROP_UNDEFINED_DEF("args", 0),
	JS_METHOD("exit", 1, process_exit),
	JS_METHOD("jitStats", 0, process_jit_stats),
};

JS_MODULE("weft:process", .exposure = JS_IN_PROGRAM, JS_EXPORTS(process_exports),
	  .make = make_args);

static const struct subcommand run_command = {
	.name = "run",
	.operands = "FILE",
	.summary = "run a script until it has nothing left to do",
	.main = run_main,
};
REGISTER_SUBCOMMAND(run_command);
