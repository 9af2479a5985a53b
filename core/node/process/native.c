/* "native:process": what the node: modules may know of the function or the program that they are in. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "js/bulk.h"
#include "js/module.h"
#include "node/node.h"

/* The function that node_finish() calls, once `process` has been made. */
JS_SLOT(finisher);

/* The real environment and descriptors are for `weft run` alone. */
static bool is_program(JSContext *ctx)
{
	return js_realm(ctx)->exposure & JS_IN_PROGRAM;
}

static JSValue program_variables(JSContext *ctx)
{
	JS_AUTO JSValue variables = JS_NewObject(ctx);

	for (char **entry = environ; *entry && !JS_IsException(variables); entry++) {
		const char *equals = strchr(*entry, '=');
		JSAtom name = equals ? JS_NewAtomLen(ctx, *entry, equals - *entry) : JS_ATOM_NULL;
		JSValue value;
		int set;

		if (name == JS_ATOM_NULL)
			continue;
		value = JS_NewString(ctx, equals + 1);
		set = JS_IsException(value) ?
			      -1 :
			      JS_DefinePropertyValue(ctx, variables, name, value, JS_PROP_C_W_E);
		JS_FreeAtom(ctx, name);
		if (set < 0)
			return JS_EXCEPTION;
	}
	return js_take(&variables);
}

static JSValue get_variables(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (is_program(ctx))
		return program_variables(ctx);
	return node_host(ctx) ? node_host(ctx)->variables(ctx) : JS_NewObject(ctx);
}

static JSValue get_request(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return node_host(ctx) ? JS_DupValue(ctx, node_host(ctx)->request(ctx)) : JS_UNDEFINED;
}

static JSValue get_file(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int bytes)
{
	struct node_file file;
	JSValue pair[2];
	uint32_t index;

	if (JS_ToUint32(ctx, &index, argv[0]))
		return JS_EXCEPTION;
	if (!node_host(ctx) || !node_host(ctx)->file(ctx, index, &file))
		return JS_UNDEFINED;
	if (bytes)
		return JS_NewUint8ArrayCopy(ctx, (const uint8_t *)(file.bytes.data ?: ""),
					    file.bytes.len);
	pair[0] = JS_NewString(ctx, file.path);
	pair[1] = JS_NewInt64(ctx, file.bytes.data ? (int64_t)file.bytes.len : -1);
	return JS_IsException(pair[0]) ? JS_EXCEPTION : JS_NewArrayFrom(ctx, 2, pair);
}

static JSValue get_url(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return JS_NewString(ctx, js_realm(ctx)->settings.base_url ?: "");
}

static JSValue get_usage(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_ledger *ledger = js_ledger(ctx);
	JSValue figures[] = {
		JS_NewFloat64(ctx, (double)ledger->used),
		JS_NewFloat64(ctx, ledger->limit < SIZE_MAX / 2 ? (double)ledger->limit : 0),
		JS_NewFloat64(ctx, (double)weft_agent_self->script_ns),
	};

	return JS_NewArrayFrom(ctx, ARRAY_SIZE(figures), figures);
}

static JSValue log_text(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, argv[0]);

	if (!text.data)
		return JS_EXCEPTION;
	js_print(ctx, JS_ToBool(ctx, argv[1]) ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, text);
	return JS_UNDEFINED;
}

static JSValue write_bytes(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	int fd = JS_ToBool(ctx, argv[1]) ? STDERR_FILENO : STDOUT_FILENO;
	struct weft_str bytes;

	if (js_to_bytes(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	while (bytes.len && is_program(ctx)) {
		ssize_t written = write(fd, bytes.data, bytes.len);

		if (written >= 0)
			bytes = (struct weft_str){ bytes.data + written, bytes.len - written };
		else if (errno == EAGAIN || errno == EINTR)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else
			break;
	}
	return JS_UNDEFINED;
}

static JSValue end_instance(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	weft_agent_kill(weft_agent_self, WEFT_END_KILLED);
	weft_preempt_point();
	return JS_UNDEFINED;
}

static JSValue set_finisher(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	js_assign(ctx, js_slot(ctx, &finisher), JS_DupValue(ctx, argv[0]));
	return JS_UNDEFINED;
}

bool node_has_process(JSContext *ctx)
{
	return !JS_IsUndefined(*js_slot(ctx, &finisher));
}

int node_finish(JSContext *ctx, int status)
{
	JSValueConst finish = *js_slot(ctx, &finisher), given = JS_NewInt32(ctx, status);
	JS_AUTO JSValue result = js_call(ctx, finish, JS_UNDEFINED, 1, &given);

	if (!JS_IsException(result) && !JS_ToInt32(ctx, &status, result))
		return status;
	js_report_exception(ctx);
	return 1;
}

static JSValue make_export(JSContext *ctx, const char *name)
{
	return JS_NewBool(ctx, is_program(ctx));
}

static const JSCFunctionListEntry functions[] = {
	JS_PROP_UNDEFINED_DEF("isProgram", 0),
	JS_METHOD("variables", 0, get_variables),
	JS_METHOD("currentRequest", 0, get_request),
	JS_METHOD_MAGIC("bundleEntry", 1, get_file, false),
	JS_METHOD_MAGIC("bundleBytes", 1, get_file, true),
	JS_METHOD("entryUrl", 0, get_url),
	JS_METHOD("usage", 0, get_usage),
	JS_METHOD("logText", 2, log_text),
	JS_METHOD("writeBytes", 2, write_bytes),
	JS_METHOD("endInstance", 0, end_instance),
	JS_METHOD("setFinisher", 1, set_finisher),
};

JS_MODULE("native:process", JS_EXPORTS(functions), .make = make_export);
