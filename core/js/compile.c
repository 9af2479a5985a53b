/* Parsing modules and JSON in an engine of their own, which can be cut off at any allocation. */
#include "js/compile.h"

#include <ctype.h>
#include <errno.h>
#include <setjmp.h>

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
 * The parser does not survive a failed allocation, so it never hears of one: the allocator jumps
 * out, and the ledger frees whatever the engine had.
 */
struct heap {
	struct weft_ledger ledger;
	jmp_buf escape;
	struct compiler_guard *guard;
	int error;
};

static _Noreturn void give_up(struct heap *heap, int error)
{
	heap->error = error;
	longjmp(heap->escape, 1);
}

static void *heap_realloc(void *opaque, void *block, size_t size)
{
	struct heap *heap = opaque;
	struct compiler_guard *guard = heap->guard;
	size_t others = heap->ledger.used - (block ? weft_ledger_block_size(block) : 0);

	if (size > COMPILER_MAX_MEMORY || others + size > COMPILER_MAX_MEMORY)
		give_up(heap, -E2BIG);
	if (guard && (others + size > guard->room || weft_now() > guard->check_at)) {
		int err;

		guard->used = others + size;
		err = guard->check(guard);
		if (err)
			give_up(heap, err);
	}
	block = weft_ledger_realloc(&heap->ledger, block, size);
	if (!block)
		give_up(heap, -ENOMEM);
	return block;
}

static void *heap_malloc(void *opaque, size_t size)
{
	return heap_realloc(opaque, NULL, size);
}

static void *heap_calloc(void *opaque, size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size))
		size = SIZE_MAX;
	return memset(heap_malloc(opaque, size), 0, size);
}

static void heap_free(void *opaque, void *block)
{
	weft_ledger_free(&((struct heap *)opaque)->ledger, block);
}

static size_t heap_usable_size(const void *block)
{
	return block ? weft_ledger_block_size(block) : 0;
}

static __attribute__((noinline)) int run_on(struct heap *heap, compiler_steps *steps, void *arg)
{
	static const JSMallocFunctions allocator = {
		heap_calloc, heap_malloc, heap_free, heap_realloc, heap_usable_size,
	};
	JSRuntime *rt;
	JSContext *ctx;

	if (setjmp(heap->escape))
		return heap->error;
	rt = JS_NewRuntime2(&allocator, heap);
	ctx = JS_NewContextRaw(rt);
	JS_SetMaxStackSize(rt, MAX_STACK);
	JS_SetModuleLoaderFunc2(rt, note_import, load_stand_in, js_module_check_attributes, NULL);
	JS_AddIntrinsicEval(ctx);
	JS_AddIntrinsicRegExpCompiler(ctx);
	return steps(ctx, arg);
}

int compiler_run(compiler_steps *steps, void *arg, struct compiler_guard *guard)
{
	struct heap heap = { .guard = guard };
	int result;

	weft_ledger_init(&heap.ledger, NULL, SIZE_MAX);
	result = run_on(&heap, steps, arg);
	weft_ledger_release(&heap.ledger);
	return result;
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

	weft_buf_add_str(&job->bytes, job->source);
	return compiler_parse_json(ctx, job->path, job->source, &unused, &job->error);
}

static int compile_module(JSContext *ctx, void *arg)
{
	struct compilation *job = arg;
	struct weft_str source = without_bom(job->source);
	uint8_t *bytes = NULL;
	JSValue module;
	size_t len;

	JS_SetContextOpaque(ctx, &job->imports);
	module = JS_Eval(ctx, source.data, source.len, job->path,
			 JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
	if (!JS_IsException(module) && !JS_ResolveModule(ctx, module))
		bytes = JS_WriteObject(ctx, &len, module,
				       JS_WRITE_OBJ_BYTECODE | JS_WRITE_OBJ_LAZY);
	if (!bytes)
		return explain(ctx, job->path, &job->error);
	weft_buf_add(&job->bytes, bytes, len);
	return 0;
}

int compiler_compile(struct compilation *job, bool json)
{
	int err = compiler_run(json ? compile_json : compile_module, job, job->guard);

	if (err == -E2BIG) {
		weft_buf_printf(&job->error, "%s: compiling it takes more than %zu MiB", job->path,
				COMPILER_MAX_MEMORY / MIB);
		return weft_buf_cstr(&job->error) ? -EINVAL : -ENOMEM;
	}
	return !weft_buf_cstr(&job->bytes) || job->imports.failed ? -ENOMEM : err;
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
