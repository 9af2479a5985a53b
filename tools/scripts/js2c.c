/*
 * js2c [core/PATH.js SOURCE]...: print a C file that builds each SOURCE in under its name, as
 * bytecode.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/agent.h>

#include "engine/api.h"

#define ROOT "core/"
#define USAGE "usage: js2c [" ROOT "PATH.js SOURCE]..."

/* For the engine and "js/bulk.h". There is no scheduler here. */
void weft_preempt_point(void)
{
}

static void fail(JSContext *ctx)
{
	JSValue error = JS_GetException(ctx);

	fprintf(stderr, "%s\n", JS_ToCString(ctx, JS_GetPropertyStr(ctx, error, "stack")));
	exit(1);
}

static char *read_source(const char *path)
{
	FILE *file = fopen(path, "re");
	char *source = NULL;
	size_t size = 0;

	if (!file || getdelim(&source, &size, '\0', file) < 0)
		err(1, "%s", path);
	fclose(file);
	return source;
}

/* As a string, which a compiler reads many times faster than a list of numbers. */
static void print_module(int number, const char *name, const uint8_t *bytes, size_t size)
{
	printf("\nstatic _Alignas(8) const uint8_t bytecode%d[] = \"", number);
	for (size_t i = 0; i < size; i++)
		printf("\\%o", bytes[i]);
	printf("\";\nJS_MODULE(\"%s\", .image = { bytecode%d, %zu });\n", name, number, size);
}

static void build_in(int number, const char *path, const char *source_path)
{
	JSRuntime *rt = JS_NewRuntime();
	JSContext *ctx = JS_NewContext(rt);
	char *source = read_source(source_path);
	char name[256];
	uint8_t *bytes;
	JSValue module;
	size_t size;

	snprintf(name, sizeof(name), "weft:%s", path + strlen(ROOT));
	module = JS_Eval(ctx, source, strlen(source), name,
			 JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
	if (JS_IsException(module))
		fail(ctx);
	bytes = JS_WriteImage(ctx, module, NULL, &size);
	if (!bytes)
		fail(ctx);
	print_module(number, name, bytes, size);

	js_free(ctx, bytes);
	JS_FreeValue(ctx, module);
	JS_FreeContext(ctx);
	JS_FreeRuntime(rt);
	free(source);
}

int main(int argc, char **argv)
{
	if (argc % 2 == 0)
		errx(2, USAGE);
	puts("#include \"js/module.h\"");
	for (int i = 1; i < argc; i += 2) {
		if (strncmp(argv[i], ROOT, strlen(ROOT)) != 0)
			errx(2, USAGE);
		build_in(i / 2, argv[i], argv[i + 1]);
	}
	return fflush(stdout) ? 1 : 0;
}
