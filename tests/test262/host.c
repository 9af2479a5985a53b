/*
 * Runs test262 files for run.mjs, each in an agent of its own.
 *
 * It reads lines of tab-separated fields: flags, the test's path, then those of its harness files.
 * It answers each with a line: "ok", or the name and the text of what was thrown.
 *
 * Modules and sloppy scripts go through the bytecode in which `weft serve` keeps its tenants' code;
 * strict scripts are run as they are compiled, which is what `weft run` does.
 */
#include "host.h"
#include "js/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define ASYNC_COMPLETE "Test262:AsyncTestComplete"
#define ASYNC_FAILURE "Test262:AsyncTestFailure:"
#define PATIENCE_NS (5 * WEFT_SEC)

static struct weft_runtime *runtime;
static struct weft_message next;
static char *line;

static struct {
	struct js_agent agent;
	struct weft_task start;
	struct weft_timer patience;
	const char *flags, *path;
	char *harness;
	struct weft_buf verdict;
} test;

/* The first verdict stands. */
static void decide(const char *name, const char *text)
{
	if (!test.verdict.len)
		weft_buf_printf(&test.verdict, "%s\t%.*s", name, (int)strcspn(text, "\r\n"), text);
	weft_agent_close(&test.agent.agent);
}

static void decide_thrown(JSContext *ctx, JSValueConst error)
{
	JS_AUTO JSValue constructor = JS_GetPropertyStr(ctx, error, "constructor");
	JS_AUTO JSValue name = JS_GetPropertyStr(ctx, constructor, "name");
	JS_AUTO_STR struct weft_str name_text = js_to_usv_string(ctx, name);
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, error);

	decide(name_text.data ? name_text.data : "unknown", text.data ? text.data : "");
}

static void uncaught(struct js_realm *realm, JSValueConst error, bool is_rejection)
{
	if (!is_rejection)
		decide_thrown(realm->ctx, error);
}

/* With a @reader, that realm gets the code from an image, which stays until the agent's ledger goes. */
static JSValue compile(JSContext *ctx, const char *path, int flags, JSContext *reader)
{
	WEFT_AUTO_BUF struct weft_buf source = { .ledger = js_ledger(ctx) };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const JSImage *image;
	JSValue code;

	if (fd < 0 || weft_buf_read_fd(&source, fd, JS_MAX_SOURCE_SIZE) || !weft_buf_cstr(&source))
		return JS_ThrowTypeError(ctx, "cannot read %s", path);
	close(fd);
	if (flags == JS_EVAL_TYPE_MODULE && !reader)
		return js_module_compile(ctx, path, weft_buf_str(&source));
	/* Unless that is set, functions are compiled at their first call, as a tenant's are. */
	if (!getenv("TEST262_EAGER"))
		flags |= JS_EVAL_FLAG_LAZY;
	code = JS_Eval(ctx, source.data, source.len, path, flags | JS_EVAL_FLAG_COMPILE_ONLY);
	if (!reader || JS_IsException(code))
		return code;
	image = js_image_new(ctx, code, source.data, js_ledger(ctx));
	if (!image)
		abort();
	js_image_reserve_room(image, js_ledger(ctx));
	JS_FreeValue(ctx, code);
	return JS_ReadImage(reader, image);
}

/* A realm keeps each module that it compiles, so another does that. JSON has no bytecode. */
static JSValue load(struct js_realm *realm, const char *path)
{
	struct js_realm_config config = { .exposure = JS_IN_WORKLET };
	JSContext *other = js_realm_new(realm->heap, &config);
	JSValue module = js_name_is_json(path) ?
				 JS_EXCEPTION :
				 compile(other, path, JS_EVAL_TYPE_MODULE, realm->ctx);

	if (JS_IsException(module))
		module = compile(realm->ctx, path, JS_EVAL_TYPE_MODULE, NULL);
	JS_FreeContext(other);
	return module;
}

static const struct js_realm_config realm_config = {
	.exposure = JS_IN_WINDOW,
	.ops = &(const struct js_realm_ops){ .uncaught = uncaught, .load = load },
};

static JSValue print(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, argv[0]);

	if (!text.data)
		return JS_EXCEPTION;
	if (!strcmp(text.data, ASYNC_COMPLETE))
		decide("ok", "");
	else if (!strncmp(text.data, ASYNC_FAILURE, strlen(ASYNC_FAILURE)))
		decide("async", text.data + strlen(ASYNC_FAILURE));
	return JS_UNDEFINED;
}

static JSValue create_realm(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSContext *realm = js_realm_new(js_realm(ctx)->heap, &realm_config);
	JSValue host = host_define(realm);

	JS_FreeContext(realm);
	return host;
}

static JSValue eval_script(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str source = js_to_dom_string(ctx, argv[0]);

	return source.data ? JS_Eval(ctx, source.data, source.len, test.path, 0) : JS_EXCEPTION;
}

static JSValue detach(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_DetachArrayBuffer(ctx, argv[0]);
	return JS_NULL;
}

static JSValue collect(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_RunGC(JS_GetRuntime(ctx));
	return JS_UNDEFINED;
}

static JSValue document_all(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NULL;
}

JSValue host_define(JSContext *ctx)
{
	static const JSCFunctionListEntry globals[] = { JS_CFUNC_DEF("print", 1, print) };
	static const JSCFunctionListEntry members[] = {
		JS_METHOD("createRealm", 0, create_realm),
		JS_METHOD("evalScript", 1, eval_script),
		JS_METHOD("detachArrayBuffer", 1, detach),
		JS_METHOD("gc", 0, collect),
	};
	JSValue global = JS_GetGlobalObject(ctx), host = JS_NewObject(ctx);

	/* Native code tests objects in another way once a runtime has this one. */
	if (strstr(test.flags, "all")) {
		JSValue all = JS_NewCFunction(ctx, document_all, "IsHTMLDDA", 0);

		JS_SetIsHTMLDDA(ctx, all);
		JS_SetPropertyStr(ctx, host, "IsHTMLDDA", all);
	}
	JS_SetPropertyFunctionList(ctx, global, globals, ARRAY_SIZE(globals));
	JS_DefinePropertyValueStr(ctx, global, "$262", JS_DupValue(ctx, host),
				  JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
	JS_SetPropertyFunctionList(ctx, host, members, ARRAY_SIZE(members));
	JS_SetPropertyStr(ctx, host, "agent", agents_object(ctx));
	JS_SetPropertyStr(ctx, host, "global", global);
	return host;
}

static int run_script(JSContext *ctx, const char *path, bool strict, bool as_bytecode)
{
	JS_AUTO JSValue code =
		compile(ctx, path, strict ? JS_EVAL_FLAG_STRICT : 0, as_bytecode ? ctx : NULL);

	if (!JS_IsException(code))
		code = JS_EvalFunction(ctx, code);
	if (!JS_IsException(code))
		return 0;
	code = JS_GetException(ctx);
	decide_thrown(ctx, code);
	return -1;
}

static void evaluated(JSContext *ctx, JSValueConst result, bool rejected, JSValueConst data)
{
	if (rejected)
		decide_thrown(ctx, result);
	else if (!strstr(test.flags, "async"))
		decide("ok", "");
}

static void run_files(JSContext *ctx)
{
	bool strict = strstr(test.flags, "strict");
	JS_AUTO JSValue promise = JS_UNDEFINED;

	while (test.harness) {
		if (run_script(ctx, strsep(&test.harness, "\t"), false, false))
			return;
	}
	if (strstr(test.flags, "module")) {
		promise = js_module_import(ctx, test.path);
		js_await(ctx, promise, evaluated, JS_UNDEFINED);
	} else if (!run_script(ctx, test.path, strict, !strict)) {
		evaluated(ctx, JS_UNDEFINED, false, JS_UNDEFINED);
	}
}

static void run_test(struct weft_task *task)
{
	struct js_realm_config config = realm_config;
	struct weft_script script;
	JSContext *ctx;

	config.base_url = test.path;
	ctx = js_agent_boot(&test.agent, &config);
	JS_FreeValue(ctx, host_define(ctx));
	js_enter(ctx, &script, NULL);
	run_files(ctx);
	weft_script_clean_up(&script);
}

static void give_up(struct weft_timer *timer)
{
	decide("idle", "it never finished");
}

/* Another agent, or a notification that is on its way, may yet give it work. */
static void idle(struct weft_agent *agent)
{
	weft_timer_start(js_io(), &test.patience, weft_now() + PATIENCE_NS);
}

static void ended(struct weft_agent *agent, enum weft_end why)
{
	weft_timer_stop(js_io(), &test.patience);
	agents_end();
	puts(test.verdict.len ? weft_buf_cstr(&test.verdict) : "killed\tout of memory");
	fflush(stdout);
	weft_buf_free(&test.verdict);
	weft_thread_post(weft_runtime_thread(runtime, 0), &next);
}

static void start_next(struct weft_message *message)
{
	static const struct weft_agent_ops ops = {
		.idle = idle,
		.closing = js_agent_closing,
		.ended = ended,
	};
	struct weft_agent_config config = {
		.kind = WEFT_AGENT_WINDOW,
		.ops = &ops,
		.cluster.isolated = true,
		.memory_limit = 2048 * MIB,
		.ledgered = true,
	};
	static size_t size;

	if (getline(&line, &size, stdin) <= 0) {
		weft_runtime_stop(runtime);
		return;
	}
	memset(&test, 0, sizeof(test));
	test.harness = line;
	line[strcspn(line, "\n")] = '\0';
	test.flags = strsep(&test.harness, "\t");
	test.path = strsep(&test.harness, "\t");
	config.can_block = strstr(test.flags, "block");
	weft_timer_init(&test.patience, give_up);
	weft_task_init(&test.start, WEFT_SOURCE_HOST, run_test);
	if (!weft_agent_spawn(runtime, &test.agent.agent, &config, &test.start))
		abort();
}

static int enter(struct weft_thread *thread, void *user)
{
	next.deliver = start_next;
	weft_thread_post(thread, &next);
	return 0;
}

int main(void)
{
	struct weft_runtime_config config = { .threads = 1, .unpinned = true, .enter = enter };
	int err;

	js_setup(JS_JIT_ON);
	err = weft_runtime_create(&config, &runtime);
	if (!err) {
		err = weft_runtime_run(runtime);
		weft_runtime_destroy(runtime);
	}
	if (err)
		fprintf(stderr, "host: %s\n", strerror(-err));
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
