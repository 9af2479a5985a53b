/* Compiling a module or checking JSON in the bare engine, and finding what a module imports. */
#include "js/compile.h"

#include <ctype.h>
#include <errno.h>

#include "js/image.h"

#define STAND_IN "stand-in"
/* It has no line break, so that the source keeps its line numbers. */
#define COMMONJS_HEAD "(function (exports, require, module, __filename, __dirname) {"

/* Every import leads to one empty module, so that each file is compiled by itself. */
static char *note_import(JSContext *ctx, const char *base, const char *specifier, void *unused)
{
	weft_buf_add(JS_GetContextOpaque(ctx), specifier, strlen(specifier) + 1);
	return js_strdup(ctx, STAND_IN);
}

static JSModuleDef *load_stand_in(JSContext *ctx, const char *name, void *unused,
				  JSValueConst attributes)
{
	return JS_NewCModule(ctx, name, NULL);
}

const char *compiler_string(JSContext *ctx, JSValue value)
{
	return JS_IsString(value) ? JS_ToCString(ctx, value) : NULL;
}

/* The engine gives the place of a syntax error as the first frame of its stack. */
static int explain(JSContext *ctx, const char *path, struct weft_buf *out)
{
	JSValue error = JS_GetException(ctx);
	const char *name = compiler_string(ctx, JS_GetPropertyStr(ctx, error, "name"));
	const char *message = compiler_string(ctx, JS_GetPropertyStr(ctx, error, "message"));
	const char *stack = compiler_string(ctx, JS_GetPropertyStr(ctx, error, "stack"));
	const char *frames = stack ? strstr(stack, "\n    at ") : NULL;
	const char *place = frames ? strstr(frames, path) : NULL;

	place = place ? place + strlen(path) : "";
	weft_buf_printf(out, "%s%.*s: %s: %s", path, (int)strspn(place, ":0123456789"), place,
			name ?: "Error", message ?: "it cannot be parsed");
	return weft_buf_cstr(out) ? -EINVAL : -ENOMEM;
}

static struct weft_str without_bom(struct weft_str text)
{
	struct weft_str bom = WEFT_STR("\uFEFF");
	size_t skip = strncmp(text.data, bom.data, bom.len) ? 0 : bom.len;

	return (struct weft_str){ text.data + skip, text.len - skip };
}

int compiler_parse_json(JSContext *ctx, const char *path, struct weft_str text, JSValue *value,
			struct weft_buf *error)
{
	text = without_bom(text);
	*value = JS_ParseJSON(ctx, text.data, text.len, path);
	return JS_IsException(*value) ? explain(ctx, path, error) : 0;
}

static int compile_json(JSContext *ctx, void *arg)
{
	struct compilation *job = arg;
	JSValue unused;

	return compiler_parse_json(ctx, job->path, job->source, &unused, &job->error);
}

static int make_image(JSContext *ctx, struct compilation *job, struct weft_str source, int type)
{
	JSValue compiled =
		JS_Eval(ctx, source.data, source.len, job->path,
			type | JS_EVAL_FLAG_COMPILE_ONLY | JS_EVAL_FLAG_LAZY | JS_EVAL_FLAG_BORROW);

	if (JS_IsException(compiled) || JS_ResolveModule(ctx, compiled))
		return explain(ctx, job->path, &job->error);
	job->image = js_image_new(ctx, compiled, source.data, job->ledger);
	if (job->image)
		return 0;
	return JS_HasException(ctx) ? explain(ctx, job->path, &job->error) : -ENOMEM;
}

static int compile_commonjs(JSContext *ctx, void *arg)
{
	struct compilation *job = arg;
	struct weft_str source = without_bom(job->source), end = WEFT_STR("\n})");
	size_t len = strlen(COMMONJS_HEAD) + source.len + end.len;
	char *text = js_malloc(ctx, len + 1), *body = stpcpy(text, COMMONJS_HEAD);

	memcpy(mempcpy(body, source.data, source.len), end.data, end.len + 1);
	/* A first line for the shell is no longer the first. */
	if (!strncmp(body, "#!", 2))
		body[0] = body[1] = '/';
	return make_image(ctx, job, (struct weft_str){ text, len }, JS_EVAL_TYPE_GLOBAL);
}

static int compile_module(JSContext *ctx, void *arg)
{
	struct compilation *job = arg;

	JS_SetContextOpaque(ctx, &job->imports);
	JS_SetModuleLoaderFunc2(JS_GetRuntime(ctx), note_import, load_stand_in,
				js_module_check_attributes, NULL);
	return make_image(ctx, job, without_bom(job->source), JS_EVAL_TYPE_MODULE);
}

int compiler_compile(struct compilation *job, enum js_module_kind kind)
{
	static compiler_steps *const steps[] = {
		[JS_MODULE_ES] = compile_module,
		[JS_MODULE_COMMONJS] = compile_commonjs,
		[JS_MODULE_JSON] = compile_json,
	};
	int err = compiler_run(steps[kind], job, job->guard);

	if (err == -E2BIG) {
		weft_buf_printf(&job->error, "%s: compiling it takes more than %zu MiB", job->path,
				COMPILER_MAX_MEMORY / MIB);
		return weft_buf_cstr(&job->error) ? -EINVAL : -ENOMEM;
	}
	return job->imports.failed ? -ENOMEM : err;
}

struct name_listing {
	JSContext *ctx;
	const JSImage *image;
	struct weft_buf *names;
};

static const char *keep_atom(struct name_listing *listing, JSAtom atom)
{
	struct weft_buf text = { .ledger = listing->names->ledger };

	if (atom == JS_ATOM_NULL)
		return NULL;
	weft_buf_puts(&text, JS_AtomToCString(listing->ctx, atom));
	listing->names->failed |= !weft_buf_cstr(&text);
	return text.data;
}

static void add_name(void *arg, JSAtom specifier, JSAtom name)
{
	struct name_listing *listing = arg;
	struct module_name entry = { keep_atom(listing, specifier), keep_atom(listing, name) };

	weft_buf_add(listing->names, &entry, sizeof(entry));
}

static int list_names(JSContext *ctx, void *arg)
{
	struct name_listing *listing = arg;
	JSValue module = JS_ReadImage(ctx, listing->image);

	if (!JS_IsModule(module))
		return -EINVAL;
	listing->ctx = ctx;
	JS_VisitModuleNames(JS_VALUE_GET_PTR(module), add_name, listing);
	return listing->names->failed ? -ENOMEM : 0;
}

int compiler_list_names(const JSImage *image, struct weft_buf *names)
{
	return compiler_run(list_names, &(struct name_listing){ NULL, image, names }, NULL);
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static bool continues_name(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$';
}

/* Returns false if what follows "import(" is more than a plain string. */
static bool take_literal(const char *argument, struct weft_buf *imports)
{
	const char *end, *after;

	if (*argument != '"' && *argument != '\'' && *argument != '`')
		return *argument == ')';
	end = argument + 1 + strcspn(argument + 1, "\"'`\\{\n");
	if (*end != *argument)
		return false;
	after = skip_blanks(end + 1);
	if (*after != ')' && *after != ',')
		return false;
	weft_buf_add(imports, argument + 1, end - argument - 1);
	weft_buf_putc(imports, '\0');
	return true;
}

/* strstr() is several times faster than memmem(), but stops at a NUL. */
static const char *find_word(const char *at, const char *end, const char *word)
{
	for (; at < end; at += strlen(at) + 1) {
		const char *found = strstr(at, word);

		if (found)
			return found;
	}
	return NULL;
}

bool compiler_find_dynamic_imports(struct weft_str source, struct weft_buf *imports)
{
	const char *end = source.data + source.len, *at = source.data;
	struct weft_str word = WEFT_STR("import");
	bool computed = false;

	for (; (at = find_word(at, end, word.data)); at += word.len) {
		const char *next = skip_blanks(at + word.len);

		if (*next == '(' && (at == source.data || !continues_name(at[-1])))
			computed |= !take_literal(skip_blanks(next + 1), imports);
	}
	return computed;
}
