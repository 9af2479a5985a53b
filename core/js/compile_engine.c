/*
 * The bare engine that compilations run in, and its allocator.
 *
 * Setting an engine up takes longer than compiling a small module. So each thread does that once, in
 * a region of its own, and keeps an image of the region. Each run starts from a fresh copy of the
 * image, at the same address, and takes whatever more it needs from a ledger.
 *
 * The parser does not survive a failed allocation, so it never hears of one: the allocator jumps
 * out, and the ledger frees whatever the engine had.
 */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>

#include "js/compile.h"

#define MAX_STACK (MIB)
/* Over twice what setting up takes. The rest is never touched. */
#define REGION_SIZE (128 * KIB)

struct region_block {
	size_t size;
	_Alignas(max_align_t) char bytes[];
};

/**
 * struct bare_engine
 * @ctx:  NULL until it has been set up; until then blocks come from @region, and afterwards none do
 * @used: how much of @region they take
 */
struct bare_engine {
	struct weft_ledger ledger;
	jmp_buf escape;
	struct compiler_guard *guard;
	int error;
	JSContext *ctx;
	size_t used;
	_Alignas(max_align_t) char region[REGION_SIZE];
	char image[REGION_SIZE];
};

static __thread struct bare_engine *engine_self;
/* It frees a thread's engine when the thread ends. */
static pthread_key_t engine_key;
static int key_error;

static _Noreturn void give_up(struct bare_engine *engine, int error)
{
	engine->error = error;
	longjmp(engine->escape, 1);
}

static bool is_in_region(const void *block)
{
	return (uintptr_t)block - (uintptr_t)engine_self->region < REGION_SIZE;
}

static size_t heap_usable_size(const void *block)
{
	if (!block)
		return 0;
	if (is_in_region(block))
		return container_of(block, struct region_block, bytes)->size;
	return weft_ledger_block_size(block);
}

static void *take_from_region(struct bare_engine *engine, size_t size)
{
	struct region_block *block = (struct region_block *)(engine->region + engine->used);

	size = (size + sizeof(*block) - 1) / sizeof(*block) * sizeof(*block);
	if (engine->used + sizeof(*block) + size >= REGION_SIZE)
		give_up(engine, -ENOMEM);
	engine->used += sizeof(*block) + size;
	block->size = size;
	return block->bytes;
}

/* @used: the engine's bytes, with any that it is about to take. */
static void ask_guard(struct bare_engine *engine, size_t used)
{
	struct compiler_guard *guard = engine->guard;
	int err;

	if (!guard || (used <= guard->room && weft_now() <= guard->check_at))
		return;
	guard->used = used;
	err = guard->check(guard);
	if (err)
		give_up(engine, err);
}

/* The compiler may work for long in memory that it has already. */
static int on_poll(JSContext *ctx, void *opaque)
{
	struct bare_engine *engine = opaque;

	ask_guard(engine, engine->ledger.used);
	return 0;
}

static void *take_from_ledger(struct bare_engine *engine, void *block, size_t size)
{
	size_t others = engine->ledger.used - heap_usable_size(block);

	if (size > COMPILER_MAX_MEMORY || others + size > COMPILER_MAX_MEMORY)
		give_up(engine, -E2BIG);
	ask_guard(engine, others + size);
	block = weft_ledger_realloc(&engine->ledger, block, size);
	if (!block)
		give_up(engine, -ENOMEM);
	return block;
}

static void *heap_malloc(void *opaque, size_t size)
{
	struct bare_engine *engine = opaque;

	return engine->ctx ? take_from_ledger(engine, NULL, size) : take_from_region(engine, size);
}

static void *heap_realloc(void *opaque, void *block, size_t size)
{
	if (!block)
		return heap_malloc(opaque, size);
	if (!is_in_region(block))
		return take_from_ledger(opaque, block, size);
	return memcpy(heap_malloc(opaque, size), block, min(size, heap_usable_size(block)));
}

static void *heap_calloc(void *opaque, size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size))
		size = SIZE_MAX;
	return memset(heap_malloc(opaque, size), 0, size);
}

static void heap_free(void *opaque, void *block)
{
	if (!is_in_region(block))
		weft_ledger_free(&((struct bare_engine *)opaque)->ledger, block);
}

static void set_up(struct bare_engine *engine)
{
	static const JSMallocFunctions allocator = {
		heap_calloc,
		heap_malloc,
		heap_free,
		heap_realloc,
	};
	JSContext *ctx;

	engine->used = 0;
	ctx = JS_NewContextRaw(JS_NewRuntime2(&allocator, engine));
	JS_AddIntrinsicEval(ctx);
	JS_SetInterruptHandler(JS_GetRuntime(ctx), on_poll, engine);
	memcpy(engine->image, engine->region, engine->used);
	engine->ctx = ctx;
}

static __attribute__((noinline)) int run_on(struct bare_engine *engine, compiler_steps *steps,
					    void *arg)
{
	if (setjmp(engine->escape))
		return engine->error;
	if (engine->ctx)
		memcpy(engine->region, engine->image, engine->used);
	else
		set_up(engine);
	JS_UpdateStackTop(JS_GetRuntime(engine->ctx));
	JS_SetMaxStackSize(JS_GetRuntime(engine->ctx), MAX_STACK);
	return steps(engine->ctx, arg);
}

static void make_key(void)
{
	key_error = pthread_key_create(&engine_key, free);
}

static struct bare_engine *own_engine(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct bare_engine *engine;

	if (engine_self)
		return engine_self;
	pthread_once(&once, make_key);
	engine = malloc(sizeof(*engine));
	if (!engine || key_error || pthread_setspecific(engine_key, engine)) {
		free(engine);
		return NULL;
	}
	engine->ctx = NULL;
	return engine_self = engine;
}

int compiler_run(compiler_steps *steps, void *arg, struct compiler_guard *guard)
{
	struct bare_engine *engine = own_engine();
	int result;

	if (!engine)
		return -ENOMEM;
	engine->guard = guard;
	weft_ledger_init(&engine->ledger, NULL, SIZE_MAX);
	result = run_on(engine, steps, arg);
	weft_ledger_release(&engine->ledger);
	return result;
}
