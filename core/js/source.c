/* Reading and compiling users' files. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "js/js_internal.h"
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

bool js_name_is_json(const char *path)
{
	size_t len = js_name_is_url(path) ? strcspn(path, "?#") : strlen(path);

	return len >= strlen(".json") &&
	       !strncasecmp(path + len - strlen(".json"), ".json", strlen(".json"));
}

static int export_json(JSContext *ctx, JSModuleDef *def)
{
	return JS_SetModuleExport(ctx, def, "default", JS_GetModulePrivateValue(ctx, def));
}

static JSValue compile_json(JSContext *ctx, const char *path, struct weft_str source)
{
	JS_AUTO JSValue value = JS_ParseJSON(ctx, source.data, source.len, path);
	JSModuleDef *def = JS_IsException(value) ? NULL : JS_NewCModule(ctx, path, export_json);

	if (!def || JS_AddModuleExport(ctx, def, "default"))
		return JS_EXCEPTION;
	JS_SetModulePrivateValue(ctx, def, js_take(&value));
	return JS_DupValue(ctx, JS_MKPTR(JS_TAG_MODULE, def));
}

/* An unknown key is a syntax error in a declaration, and a TypeError in import(). */
static int check_key(JSContext *ctx, JSAtom key)
{
	size_t len;
	const char *name = JS_AtomToCStringLen(ctx, &len, key);
	bool known = name && len == strlen("type") && !strcmp(name, "type");

	if (name && !known)
		(JS_IsCompiling(JS_GetRuntime(ctx)) ? JS_ThrowSyntaxError : JS_ThrowTypeError)(
			ctx, "unknown import attribute '%.100s'; the only one is 'type'", name);
	JS_FreeCString(ctx, name);
	return known ? 0 : -1;
}

static int check_type(JSContext *ctx, JSValueConst attributes)
{
	JSValue value = JS_GetPropertyStr(ctx, attributes, "type");
	size_t len;
	const char *type = JS_ToCStringLen(ctx, &len, value);
	bool known = type && len == strlen("json") && !strcmp(type, "json");

	if (type && !known)
		JS_ThrowTypeError(ctx,
				  "cannot import a module of type '%.100s': the only type is "
				  "'json', and JavaScript needs none",
				  type);
	JS_FreeCString(ctx, type);
	JS_FreeValue(ctx, value);
	return known ? 0 : -1;
}

/* A host may compile in a bare context, where there is no realm, and no agent for JS_AUTO. */
int js_module_check_attributes(JSContext *ctx, void *opaque, JSValueConst attributes)
{
	JSPropertyEnum *keys;
	uint32_t count;
	int err = 0;

	if (JS_GetOwnPropertyNames(ctx, &keys, &count, attributes, JS_GPN_STRING_MASK))
		return -1;
	for (uint32_t i = 0; i < count && !err; i++)
		err = check_key(ctx, keys[i].atom);
	JS_FreePropertyEnum(ctx, keys, count);
	return err || !count ? err : check_type(ctx, attributes);
}

JSValue js_module_compile(JSContext *ctx, const char *path, struct weft_str source)
{
	source = without_bom(source);
	if (js_name_is_json(path))
		return compile_json(ctx, path, source);
	return JS_Eval(ctx, source.data, source.len, path,
		       JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY | JS_EVAL_FLAG_LAZY);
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

	expect_realm_stack(ctx);
	if (read_source(ctx, path, &source))
		return JS_EXCEPTION;
	text = without_bom(weft_buf_str(&source));
	return JS_Eval(ctx, text.data, text.len, path, JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_LAZY);
}
