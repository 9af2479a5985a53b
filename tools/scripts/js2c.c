/* js2c core/PATH.js SOURCE: print a C file that builds SOURCE in under that name, as bytecode. */
#include <errno.h>
#include <quickjs.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/agent.h>

#define ROOT "core/"

/* For "js/bulk.h". There is no scheduler here. */
void weft_preempt_point(void)
{
}

static void fail(JSContext *ctx)
{
	JSValue error = JS_GetException(ctx);

	fprintf(stderr, "%s\n", JS_ToCString(ctx, JS_GetPropertyStr(ctx, error, "stack")));
	exit(1);
}

int main(int argc, char **argv)
{
	static JSContext *ctx;
	static char *source;
	char name[256];
	size_t size = 0;
	uint8_t *bytes;
	JSValue module;
	FILE *file;

	if (argc != 3 || strncmp(argv[1], ROOT, strlen(ROOT)) != 0) {
		fputs("usage: js2c " ROOT "PATH.js SOURCE\n", stderr);
		return 2;
	}
	file = fopen(argv[2], "re");
	if (!file || getdelim(&source, &size, '\0', file) < 0) {
		fprintf(stderr, "js2c: %s: %s\n", argv[2], strerror(errno));
		return 1;
	}
	fclose(file);
	snprintf(name, sizeof(name), "weft:%s", argv[1] + strlen(ROOT));

	ctx = JS_NewContext(JS_NewRuntime());
	module = JS_Eval(ctx, source, strlen(source), name,
			 JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
	if (JS_IsException(module))
		fail(ctx);
	bytes = JS_WriteObject(ctx, &size, module,
			       JS_WRITE_OBJ_BYTECODE | JS_WRITE_OBJ_LAZY |
				       JS_WRITE_OBJ_STRIP_SOURCE);
	if (!bytes)
		fail(ctx);

	printf("#include \"js/module.h\"\n\nstatic const uint8_t bytecode[] = {");
	for (size_t i = 0; i < size; i++)
		printf("%s%u,", i % 24 ? "" : "\n\t", bytes[i]);
	printf("\n};\n\nJS_MODULE(\"%s\", .bytecode = bytecode, .bytecode_size = %zu);\n", name,
	       size);
	js_free(ctx, bytes);
	JS_FreeValue(ctx, module);
	return fflush(stdout) ? 1 : 0;
}
