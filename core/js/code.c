/* Decides whether and when the engine compiles to native code, and gives it each heap's space. */
#include <errno.h>
#include <stdlib.h>

#include "js/code_region.h"
#include "js/js_internal.h"
#include "js/perf_map.h"

/* A compiler leaves this much under a memory limit, for the allocator's overhead and for the script. */
#define KEPT_FREE (128 * KIB)

#define EXIT_TEXT(name, text) text,
const char *const js_exit_names[JS_EXIT_COUNT] = { JS_NATIVE_EXITS(EXIT_TEXT) };
const char *const js_jit_names[] = { [JS_JIT_ON] = "on", [JS_JIT_OFF] = "off", NULL };

static enum js_native_mode mode = JS_NATIVE_OFF;

static enum js_native_mode mode_from_environment(void)
{
	const char *test = getenv("WEFT_JIT_TEST");

	if (!test || !*test)
		return JS_NATIVE_ON;
	if (!strcmp(test, "early"))
		return JS_NATIVE_EARLY;
	if (!strcmp(test, "eager"))
		return JS_NATIVE_EAGER;
	log_printf(LOG_LEVEL_WARN, NULL,
		   "WEFT_JIT_TEST is ignored: its choices are early and eager");
	return JS_NATIVE_ON;
}

void js_code_setup(void)
{
	int err = JS_SetUpNativeCode() ? -ENOMEM : js_region_map(js_perf_map_is_open());

	if (err)
		log_printf(LOG_LEVEL_WARN, NULL,
			   "the system gives no memory for native code (%s), so scripts are "
			   "interpreted; --jit off silences this",
			   strerror(-err));
	else
		mode = mode_from_environment();
}

static void *reserve(void *space, size_t size)
{
	return js_code_reserve(space, size);
}

static int install(void *space, void *code, const void *bytes, size_t size, const char *name)
{
	struct js_code_account *account = ((struct js_code_space *)space)->account;

	if (js_code_install(space, code, bytes, size))
		return -1;
	js_perf_map_add(code, size, account->name, name, &account->named);
	return 0;
}

static void free_code(void *space, void *code)
{
	js_code_free(space, code);
}

/* A refusal by the ledger would end a script that the interpreter has room for. */
static bool can_spare(void *space, size_t size)
{
	const struct js_heap *heap = container_of(space, struct js_heap, code);

	size += KEPT_FREE;
	return js_code_has_room(heap->ledger, size) && heap->ledger->used + size <= heap->ceiling;
}

void js_code_attach(struct js_heap *heap)
{
	static const JSNativeHooks hooks = { reserve, install, free_code, can_spare };
	struct js_code_account *account = &heap->agent->code;
	JSNativeHost host = {
		.mode = account->jit == JS_JIT_ON ? mode : JS_NATIVE_OFF,
		.hooks = &hooks,
		.space = &heap->code,
		.counts = &account->counts,
	};

	js_code_space_init(&heap->code, heap->ledger, account);
	JS_SetNativeHost(heap->rt, &host);
}
