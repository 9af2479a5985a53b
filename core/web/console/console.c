/* `console`. Plain messages are printed from here; all else loads console.js. */
#include "web/console/console.h"

#include <math.h>

#include "js/bulk.h"
#include "js/module.h"

#define CONSOLE "web/console/console.js"

/* How many groups are open. */
JS_SLOT(group_depth);

static int append_string(JSContext *ctx, JSValueConst value, struct weft_buf *out)
{
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, value);

	if (!text.data)
		return -1;
	js_bulk_add(out, text);
	return 0;
}

static bool is_plain(JSValueConst value)
{
	return !JS_IsObject(value) && !JS_IsSymbol(value);
}

static int append_plain(JSContext *ctx, JSValueConst value, struct weft_buf *out)
{
	if (JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(value)) && JS_VALUE_GET_FLOAT64(value) == 0 &&
	    signbit(JS_VALUE_GET_FLOAT64(value)))
		weft_buf_putc(out, '-');
	if (append_string(ctx, value, out))
		return -1;
	if (JS_IsBigInt(value))
		weft_buf_putc(out, 'n');
	return 0;
}

static int append_formatted(JSContext *ctx, int argc, JSValueConst *argv, struct weft_buf *out)
{
	JS_AUTO JSValue text = js_builtin_call(ctx, CONSOLE, "format", argc, argv);

	return JS_IsException(text) ? -1 : append_string(ctx, text, out);
}

static int append_message(JSContext *ctx, int argc, JSValueConst *argv, struct weft_buf *out)
{
	size_t start = out->len;

	for (int i = 0; i < argc; i++)
		if (!is_plain(argv[i]))
			return append_formatted(ctx, argc, argv, out);
	for (int i = 0; i < argc; i++) {
		if (i == 1 && out->len > start &&
		    js_bulk_memchr(out->data + start, '%', out->len - start)) {
			out->len = start;
			return append_formatted(ctx, argc, argv, out);
		}
		if (i)
			js_bulk_putc(out, ' ');
		if (append_plain(ctx, argv[i], out))
			return -1;
	}
	return 0;
}

void web_inspect(JSContext *ctx, JSValueConst value, struct weft_buf *out)
{
	if (!append_message(ctx, 1, &value, out))
		return;
	JS_FreeValue(ctx, JS_GetException(ctx));
	weft_buf_puts(out, "[a value that cannot be shown]");
}

static int open_groups(JSContext *ctx)
{
	JSValue depth = *js_slot(ctx, &group_depth);

	return JS_IsNumber(depth) ? JS_VALUE_GET_INT(depth) : 0;
}

static void indent(struct weft_buf *text, int depth)
{
	struct weft_buf out = { .ledger = text->ledger, .failed = text->failed };

	weft_buf_printf(&out, "%*s", 2 * depth, "");
	for (size_t i = 0; i < text->len; i++) {
		js_bulk_slow_step(i);
		js_bulk_putc(&out, text->data[i]);
		if (text->data[i] == '\n')
			weft_buf_printf(&out, "%*s", 2 * depth, "");
	}
	weft_buf_free(text);
	*text = out;
}

static JSValue console_log(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int level)
{
	char room[256];
	WEFT_AUTO_BUF struct weft_buf text = WEFT_BUF_IN(room, js_ledger(ctx));

	if (js_realm_ended(ctx))
		return JS_UNDEFINED;
	if (append_message(ctx, argc, argv, &text))
		return JS_EXCEPTION;
	if (open_groups(ctx))
		indent(&text, open_groups(ctx));
	if (text.failed)
		return JS_ThrowOutOfMemory(ctx);
	js_print(ctx, level, weft_buf_str(&text));
	return JS_UNDEFINED;
}

static JSValue console_group(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	if (argc && JS_IsException(console_log(ctx, self, argc, argv, LOG_LEVEL_INFO)))
		return JS_EXCEPTION;
	*js_slot(ctx, &group_depth) = JS_NewInt32(ctx, min(open_groups(ctx) + 1, INT16_MAX));
	return JS_UNDEFINED;
}

static JSValue console_group_end(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
				 int all)
{
	*js_slot(ctx, &group_depth) = JS_NewInt32(ctx, all ? 0 : max(open_groups(ctx) - 1, 0));
	return JS_UNDEFINED;
}

static JSValue call_script(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int index);

#define SCRIPT_METHOD(index, name) [index] = JS_METHOD_MAGIC(name, 0, call_script, index)

static const JSCFunctionListEntry console_members[] = {
	SCRIPT_METHOD(0, "assert"),
	SCRIPT_METHOD(1, "count"),
	SCRIPT_METHOD(2, "countReset"),
	SCRIPT_METHOD(3, "dir"),
	SCRIPT_METHOD(4, "table"),
	SCRIPT_METHOD(5, "time"),
	SCRIPT_METHOD(6, "timeEnd"),
	SCRIPT_METHOD(7, "timeLog"),
	SCRIPT_METHOD(8, "trace"),
	JS_METHOD_MAGIC("debug", 0, console_log, LOG_LEVEL_DEBUG),
	JS_METHOD_MAGIC("dirxml", 0, console_log, LOG_LEVEL_INFO),
	JS_METHOD_MAGIC("error", 0, console_log, LOG_LEVEL_ERROR),
	JS_METHOD_MAGIC("info", 0, console_log, LOG_LEVEL_INFO),
	JS_METHOD_MAGIC("log", 0, console_log, LOG_LEVEL_INFO),
	JS_METHOD_MAGIC("warn", 0, console_log, LOG_LEVEL_WARN),
	JS_METHOD("group", 0, console_group),
	JS_METHOD("groupCollapsed", 0, console_group),
	JS_METHOD_MAGIC("groupEnd", 0, console_group_end, false),
	JS_METHOD_MAGIC("clear", 0, console_group_end, true),
	JS_PROP_STRING_DEF("[Symbol.toStringTag]", "console", JS_PROP_CONFIGURABLE),
};

static JSValue call_script(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int index)
{
	return js_builtin_call(ctx, CONSOLE, console_members[index].name, argc, argv);
}

/* The standard gives it an empty prototype of its own. */
static JSValue make_console(JSContext *ctx)
{
	JS_AUTO JSValue prototype = JS_NewObject(ctx);
	JS_AUTO JSValue console =
		JS_IsException(prototype) ? JS_EXCEPTION : JS_NewObjectProto(ctx, prototype);

	if (JS_IsException(console) ||
	    JS_SetPropertyFunctionList(ctx, console, console_members, ARRAY_SIZE(console_members)))
		return JS_EXCEPTION;
	return js_take(&console);
}

JS_GLOBAL("console", JS_IN_ALL, .make = make_console);

static JSValue native_kind_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue kind;
	JSAtom name;

	if (js_class_of(argv[0]))
		return JS_NewString(ctx, "Platform");
	if (!JS_IsObject(argv[0]))
		return JS_NewString(ctx, "");
	name = JS_GetClassName(JS_GetRuntime(ctx), JS_GetClassID(argv[0]));
	kind = JS_AtomToString(ctx, name);
	JS_FreeAtom(ctx, name);
	return kind;
}

static JSValue native_promise_state(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue pair[] = { JS_NewInt32(ctx, JS_PromiseState(ctx, argv[0])),
			   JS_PromiseResult(ctx, argv[0]) };

	return JS_NewArrayFrom(ctx, ARRAY_SIZE(pair), pair);
}

static JSValue native_unproxy(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JSValue value = JS_DupValue(ctx, argv[0]);

	while (JS_IsProxy(value))
		js_assign(ctx, &value, JS_GetProxyTarget(ctx, value));
	return value;
}

static const JSCFunctionListEntry native_functions[] = {
	JS_METHOD_MAGIC("info", 1, console_log, LOG_LEVEL_INFO),
	JS_METHOD_MAGIC("warn", 1, console_log, LOG_LEVEL_WARN),
	JS_METHOD_MAGIC("error", 1, console_log, LOG_LEVEL_ERROR),
	JS_METHOD("kindOf", 1, native_kind_of),
	JS_METHOD("promiseState", 1, native_promise_state),
	JS_METHOD("unproxy", 1, native_unproxy),
};

JS_MODULE("native:console", JS_EXPORTS(native_functions));
