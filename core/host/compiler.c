#include "host/compiler.h"

#include <ctype.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "js/module.h"

#define MAX_STACK (MIB)
#define STAND_IN "stand-in"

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

/*
 * The system has refused this thread's compiler memory. The engine may report that as any error or
 * as none, so nothing that it has made since can be believed.
 */
static __thread bool starved;

static void *checked(void *block)
{
	starved |= !block;
	return block;
}

static void *compiler_calloc(void *unused, size_t count, size_t size)
{
	return checked(calloc(count, size));
}

static void *compiler_malloc(void *unused, size_t size)
{
	return checked(malloc(size));
}

static void *compiler_realloc(void *unused, void *block, size_t size)
{
	return checked(realloc(block, size));
}

static void compiler_release(void *unused, void *block)
{
	free(block);
}

static size_t block_size(const void *block)
{
	return malloc_usable_size((void *)block);
}

bool compiler_starved(void)
{
	bool was = starved;

	starved = false;
	return was;
}

JSContext *compiler_new(void)
{
	static const JSMallocFunctions allocator = { compiler_calloc, compiler_malloc,
						     compiler_release, compiler_realloc,
						     block_size };
	JSRuntime *rt = JS_NewRuntime2(&allocator, NULL);
	JSContext *ctx = rt ? JS_NewContextRaw(rt) : NULL;

	if (!ctx) {
		if (rt)
			JS_FreeRuntime(rt);
		return NULL;
	}
	JS_SetMemoryLimit(rt, COMPILER_MAX_MEMORY);
	JS_SetMaxStackSize(rt, MAX_STACK);
	JS_SetModuleLoaderFunc2(rt, note_import, load_stand_in, js_module_check_attributes, NULL);
	JS_AddIntrinsicEval(ctx);
	JS_AddIntrinsicRegExpCompiler(ctx);
	return ctx;
}

void compiler_free(JSContext *ctx)
{
	JSRuntime *rt;

	if (!ctx)
		return;
	rt = JS_GetRuntime(ctx);
	JS_FreeContext(ctx);
	JS_FreeRuntime(rt);
}

static const char *text_of(JSContext *ctx, JSValueConst error, const char *name)
{
	JSValue value = JS_IsObject(error) ? JS_GetPropertyStr(ctx, error, name) : JS_UNDEFINED;
	const char *text = JS_IsString(value) ? JS_ToCString(ctx, value) : NULL;

	JS_FreeValue(ctx, value);
	return text;
}

/* The engine gives the place of a syntax error as the first line of its stack. */
static void explain(JSContext *ctx, const char *path, struct weft_buf *out)
{
	JSValue error = JS_GetException(ctx);
	const char *name = text_of(ctx, error, "name"), *message = text_of(ctx, error, "message");
	const char *stack = text_of(ctx, error, "stack");
	const char *place = stack ? strstr(stack, path) : NULL;

	place = place ? place + strlen(path) : "";
	weft_buf_printf(out, "%s%.*s: %s: %s", path, (int)strspn(place, ":0123456789"), place,
			name ?: "Error", message ?: "out of memory");
	JS_FreeCString(ctx, stack);
	JS_FreeCString(ctx, message);
	JS_FreeCString(ctx, name);
	JS_FreeValue(ctx, error);
}

int compiler_compile(JSContext *ctx, const char *path, struct weft_str source,
		     struct weft_buf *bytecode, struct weft_buf *imports, struct weft_buf *error)
{
	uint8_t *bytes = NULL;
	JSValue module;
	size_t len;

	JS_SetContextOpaque(ctx, imports);
	module = JS_Eval(ctx, source.data, source.len, path,
			 JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
	if (!JS_IsException(module) && !JS_ResolveModule(ctx, module))
		bytes = JS_WriteObject(ctx, &len, module,
				       JS_WRITE_OBJ_BYTECODE | JS_WRITE_OBJ_LAZY);
	JS_FreeValue(ctx, module);
	if (!bytes) {
		explain(ctx, path, error);
		return -EINVAL;
	}
	weft_buf_add(bytecode, bytes, len);
	js_free(ctx, bytes);
	return bytecode->failed || imports->failed ? -ENOMEM : 0;
}

JSValue compiler_parse_json(JSContext *ctx, const char *path, struct weft_str text,
			    struct weft_buf *error)
{
	struct weft_str bom = WEFT_STR("\uFEFF");
	size_t skip = strncmp(text.data, bom.data, bom.len) ? 0 : bom.len;
	JSValue value = JS_ParseJSON(ctx, text.data + skip, text.len - skip, path);

	if (JS_IsException(value))
		explain(ctx, path, error);
	return value;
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

bool compiler_find_dynamic_imports(struct weft_str source, struct weft_buf *imports)
{
	const char *end = source.data + source.len, *at = source.data;
	struct weft_str word = WEFT_STR("import");
	bool computed = false;

	for (; (at = memmem(at, end - at, word.data, word.len)); at += word.len) {
		const char *next = skip_blanks(at + word.len);

		if (*next == '(' && (at == source.data || !continues_name(at[-1])))
			computed |= !take_literal(skip_blanks(next + 1), imports);
	}
	return computed;
}
