/* Takes what sljit makes to the host, which alone can write where code runs. */

/* sljit counts the size of code in bytes on x86-64, and in instructions on arm64. */
#ifdef SLJIT_CONFIG_X86
#define JS_NATIVE_SIZE_UNIT 1
#else
#define JS_NATIVE_SIZE_UNIT 4
#endif

static bool js_native_can_spare(JSRuntime *rt, size_t size)
{
	return rt->native.hooks->can_spare(rt->native.space, size);
}

/* Only the compiler of JS_SetUpNativeCode() has no runtime, and it resizes nothing. */
void *js_backend_realloc(void *rt, void *block, size_t size)
{
	if (!rt) {
		free(block);
		return size ? malloc(size) : NULL;
	}
	if (!size || js_native_can_spare(rt, size))
		return js_realloc_rt(rt, block, size);
	js_native_counts(rt)->refusals++;
	return NULL;
}

/* The first compiler writes the processor's features and some constants to sljit's globals. */
int JS_SetUpNativeCode(void)
{
	struct sljit_compiler *compiler = sljit_create_compiler(NULL);

	if (!compiler)
		return -1;
	sljit_free_compiler(compiler);
	return 0;
}

void JS_SetNativeHost(JSRuntime *rt, const JSNativeHost *host)
{
	rt->native = *host;
}

enum js_native_mode js_native_mode(JSRuntime *rt)
{
	return rt->native.mode;
}

JSNativeCounts *js_native_counts(JSRuntime *rt)
{
	return rt->native.counts;
}

struct sljit_compiler *js_native_begin(JSRuntime *rt)
{
	return sljit_create_compiler(rt);
}

static int js_native_generate(JSRuntime *rt, struct sljit_compiler *compiler, void *code,
			      size_t room, const char *name)
{
	struct sljit_generate_code_buffer draft = { .size = room };
	int err = -1;

	if (js_native_can_spare(rt, room))
		draft.buffer = js_malloc_rt(rt, room);
	if (!draft.buffer)
		return -1;
	draft.executable_offset = (sljit_sw)((uintptr_t)code - (uintptr_t)draft.buffer);
	if (sljit_generate_code(compiler, SLJIT_GENERATE_CODE_BUFFER, &draft))
		err = rt->native.hooks->install(rt->native.space, code, draft.buffer,
						sljit_get_generated_code_size(compiler), name);
	js_free_rt(rt, draft.buffer);
	return err;
}

void *js_native_finish(JSRuntime *rt, struct sljit_compiler *compiler, const char *name)
{
	/* Jumps are at their longest until the code has an address. */
	size_t room = compiler->size * JS_NATIVE_SIZE_UNIT;
	void *code;

	if (sljit_get_compiler_error(compiler))
		return NULL;
	code = rt->native.hooks->reserve(rt->native.space, room);
	if (code && !js_native_generate(rt, compiler, code, room, name))
		return code;
	js_native_free(rt, code);
	rt->native.counts->refusals++;
	return NULL;
}

void js_native_free(JSRuntime *rt, void *code)
{
	if (code)
		rt->native.hooks->free(rt->native.space, code);
}

void JS_DropNativeCode(JSRuntime *rt)
{
	assert(!rt->current_stack_frame);
	js_drop_native_patterns(rt);
	js_free_tiers(rt);
}
