/* weft:sandbox: runScript()'s options, what it hands to the child, and its result. */
#include <math.h>

#include "js/module.h"
#include "js/nested.h"
#include "web/messaging/clone.h"

/* About 24 days, and a petabyte: no different from none, and small enough to scale. */
#define MAX_LIMIT 2147483647.0

/* With a shared heap the values cross as they are, and otherwise as @clone. */
struct sandbox_call {
	struct js_run run;
	JSValue globals, result;
	struct web_clone *clone;
};

static int read_limit(JSContext *ctx, JSValueConst options, const char *name, uint64_t unit,
		      uint64_t *limit)
{
	JS_AUTO JSValue value = js_member(ctx, options, name);
	double number;

	if (JS_IsUndefined(value))
		return 0;
	if (JS_ToFloat64(ctx, &number, value))
		return -1;
	if (!(number > 0)) {
		JS_ThrowRangeError(ctx, "runScript: %s must be a number above 0", name);
		return -1;
	}
	*limit = number > MAX_LIMIT ? 0 : (uint64_t)ceil(number * (double)unit);
	return 0;
}

static int read_options(JSContext *ctx, JSValueConst options, struct sandbox_call *call)
{
	uint64_t memory_limit = 0;
	int sandbox;

	call->globals = js_member(ctx, options, "globals");
	if (JS_IsException(call->globals))
		return -1;
	if (!js_is_nullish(call->globals) && !JS_IsObject(call->globals)) {
		JS_ThrowTypeError(ctx, "runScript: globals must be an object");
		return -1;
	}
	sandbox = js_member_bool(ctx, options, "sandbox");
	if (sandbox < 0 ||
	    read_limit(ctx, options, "timeoutMs", WEFT_MSEC, &call->run.timeout_ns) ||
	    read_limit(ctx, options, "memoryMb", MIB, &memory_limit))
		return -1;
	call->run.sandbox = sandbox;
	call->run.memory_limit = memory_limit;
	return 0;
}

/* Getters run here, in the caller's scope, and the child gets a plain copy. */
static int snapshot_globals(JSContext *ctx, struct sandbox_call *call)
{
	JS_AUTO JSValue copy = JS_UNDEFINED;

	if (!JS_IsObject(call->globals))
		return 0;
	copy = JS_NewObject(ctx);
	if (JS_IsException(copy) || js_copy_properties(ctx, copy, call->globals))
		return -1;
	js_assign(ctx, &call->globals, js_take(&copy));
	if (call->run.sandbox)
		call->clone = web_serialize(ctx, call->globals, JS_UNDEFINED);
	return call->run.sandbox && !call->clone ? -1 : 0;
}

static int give_globals(struct js_run *run, JSContext *child)
{
	struct sandbox_call *call = container_of(run, struct sandbox_call, run);
	JS_AUTO JSValue global = JS_GetGlobalObject(child);
	JS_AUTO JSValue values = JS_UNDEFINED;

	if (!JS_IsObject(call->globals))
		return 0;
	values = run->sandbox ? web_deserialize(child, call->clone, NULL) :
				JS_DupValue(child, call->globals);
	return JS_IsException(values) ? -1 : js_copy_properties(child, global, values);
}

static int take_result(struct js_run *run, JSContext *child, JSValueConst result)
{
	struct sandbox_call *call = container_of(run, struct sandbox_call, run);

	if (!run->sandbox) {
		call->result = JS_DupValue(child, result);
		return 0;
	}
	web_clone_free(call->clone);
	call->clone = NULL;
	/* Shared memory could not reach the caller's cluster, so have it refused here. */
	run->heap->cluster.isolated = false;
	/* A promise cannot be cloned, and a script that merely ends with one has not failed. */
	call->clone =
		web_serialize(child, JS_IsPromise(result) ? JS_UNDEFINED : result, JS_UNDEFINED);
	return call->clone ? 0 : -1;
}

/* Takes the values, of which any may be an exception. */
static JSValue make_object(JSContext *ctx, int count, const char **names, JSValue *values)
{
	for (int i = 0; i < count; i++) {
		if (!JS_IsException(values[i]))
			continue;
		for (int j = 0; j < count; j++)
			JS_FreeValue(ctx, values[j]);
		return JS_EXCEPTION;
	}
	return JS_NewObjectFromStr(ctx, count, names, values);
}

static JSValue make_error(JSContext *ctx, const struct js_run *run)
{
	const char *names[] = { "name", "message", "stack" };
	JSValue values[] = { js_from_buf(ctx, &run->name), js_from_buf(ctx, &run->message),
			     js_from_buf(ctx, &run->stack) };

	return make_object(ctx, ARRAY_SIZE(names), names, values);
}

static JSValue make_result(JSContext *ctx, struct sandbox_call *call)
{
	if (call->run.failed)
		return JS_UNDEFINED;
	return call->run.sandbox ? web_deserialize(ctx, call->clone, NULL) : js_take(&call->result);
}

static JSValue make_outcome(JSContext *ctx, struct sandbox_call *call)
{
	const char *names[] = { "ok", "result", "error", "stdout", "stderr" };
	JSValue values[] = {
		JS_NewBool(ctx, !call->run.failed),
		make_result(ctx, call),
		call->run.failed ? make_error(ctx, &call->run) : JS_UNDEFINED,
		js_from_buf(ctx, &call->run.out),
		js_from_buf(ctx, &call->run.err),
	};

	return make_object(ctx, ARRAY_SIZE(names), names, values);
}

static JSValue run_script(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct sandbox_call call = { .run = { .prepare = give_globals, .collect = take_result } };
	JS_AUTO_STR struct weft_str source = { 0 };
	JSValue outcome = JS_EXCEPTION;

	if (!JS_IsString(argv[0]))
		return JS_ThrowTypeError(ctx, "runScript: the source must be a string");
	source = js_to_dom_string(ctx, argv[0]);
	call.run.source = source;
	if (source.data && !read_options(ctx, js_arg(argc, argv, 1), &call) &&
	    !snapshot_globals(ctx, &call) && !js_run_nested(ctx, &call.run))
		outcome = make_outcome(ctx, &call);

	js_run_free(&call.run);
	web_clone_free(call.clone);
	JS_FreeValue(ctx, call.globals);
	JS_FreeValue(ctx, call.result);
	return outcome;
}

static const JSCFunctionListEntry exports[] = { JS_METHOD("runScript", 1, run_script) };

JS_MODULE("weft:sandbox", .exposure = JS_IN_MOST, JS_EXPORTS(exports));
JS_GLOBAL("runScript", JS_IN_CHILD, .function = run_script, .length = 1);
