/* Reading and compiling users' files. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "js/module.h"

#define BOM "\xef\xbb\xbf"

/* Return: a descriptor, or a negative errno. */
static int open_source(const char *name)
{
	WEFT_AUTO_BUF struct weft_buf path = { 0 };
	int err = js_name_is_url(name) ? js_path_resolve(NULL, name, &path) : 0;
	int fd = err ? -1 : open(path.data ?: name, O_RDONLY | O_CLOEXEC);

	return err ?: fd < 0 ? -errno : fd;
}

static int read_source(JSContext *ctx, const char *path, struct weft_buf *source)
{
	int fd = open_source(path);
	int err = fd < 0 ? fd : weft_buf_read_fd(source, fd, JS_MAX_SOURCE_SIZE);

	if (fd >= 0)
		close(fd);
	if (!err && !weft_buf_cstr(source))
		err = -ENOMEM;
	if (err == -EFBIG)
		JS_ThrowRangeError(ctx, "cannot load %s: it is over the limit of %zu MiB", path,
				   JS_MAX_SOURCE_SIZE / MIB);
	else if (err)
		JS_ThrowTypeError(ctx, "cannot load %s: %s", path, strerror(-err));
	return err;
}

static struct weft_str without_bom(struct weft_str source)
{
	if (source.len >= strlen(BOM) && !memcmp(source.data, BOM, strlen(BOM)))
		return (struct weft_str){ source.data + strlen(BOM), source.len - strlen(BOM) };
	return source;
}

static bool is_json(const char *path)
{
	size_t len = js_name_is_url(path) ? strcspn(path, "?#") : strlen(path);

	return len >= strlen(".json") &&
	       !strncasecmp(path + len - strlen(".json"), ".json", strlen(".json"));
}

static JSValue compile(JSContext *ctx, const char *path, struct weft_str source)
{
	return JS_Eval(ctx, source.data, source.len, path,
		       JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
}

/*
 * It becomes a module like any other, so that its bytecode can be kept like any other's. This uses
 * nothing of the realm, since a host may compile in a bare context on another thread.
 */
static JSValue compile_json(JSContext *ctx, const char *path, struct weft_str source)
{
	static const char before[] = "export default JSON.parse(", after[] = ")";
	JSValue text, literal, module = JS_ParseJSON(ctx, source.data, source.len, path);
	const char *quoted;
	char *code = NULL;
	size_t len;

	if (JS_IsException(module))
		return module;
	JS_FreeValue(ctx, module);
	text = js_from_utf8(ctx, source);
	literal = JS_IsException(text) ? text :
					 JS_JSONStringify(ctx, text, JS_UNDEFINED, JS_UNDEFINED);
	quoted = JS_IsException(literal) ? NULL : JS_ToCStringLen(ctx, &len, literal);
	if (quoted)
		code = js_malloc(ctx, strlen(before) + len + sizeof(after));
	module = JS_EXCEPTION;
	if (code) {
		len = stpcpy(stpcpy(stpcpy(code, before), quoted), after) - code;
		module = compile(ctx, path, (struct weft_str){ code, len });
	}
	js_free(ctx, code);
	JS_FreeCString(ctx, quoted);
	JS_FreeValue(ctx, literal);
	JS_FreeValue(ctx, text);
	return module;
}

int js_module_check_attributes(JSContext *ctx, void *opaque, JSValueConst attributes)
{
	JSValue value = JS_GetPropertyStr(ctx, attributes, "type");
	const char *type = JS_IsString(value) ? JS_ToCString(ctx, value) : NULL;
	bool known = JS_IsUndefined(value) || (type && !strcmp(type, "json"));

	if (type && !known)
		JS_ThrowTypeError(
			ctx, "cannot import a module of type '%s': only JavaScript and JSON", type);
	JS_FreeCString(ctx, type);
	JS_FreeValue(ctx, value);
	return known ? 0 : -1;
}

JSValue js_module_compile(JSContext *ctx, const char *path, struct weft_str source)
{
	return (is_json(path) ? compile_json : compile)(ctx, path, without_bom(source));
}

JSValue js_module_load_file(JSContext *ctx, const char *path)
{
	WEFT_AUTO_BUF struct weft_buf source = { .ledger = js_ledger(ctx) };

	if (read_source(ctx, path, &source))
		return JS_EXCEPTION;
	return js_module_compile(ctx, path, weft_buf_str(&source));
}

JSValue js_script_run(JSContext *ctx, const char *path)
{
	WEFT_AUTO_BUF struct weft_buf source = { .ledger = js_ledger(ctx) };
	struct weft_str text;

	if (read_source(ctx, path, &source))
		return JS_EXCEPTION;
	text = without_bom(weft_buf_str(&source));
	return JS_Eval(ctx, text.data, text.len, path, JS_EVAL_TYPE_GLOBAL);
}
