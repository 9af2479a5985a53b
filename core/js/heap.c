/* A JSRuntime whose memory is on a ledger, and the table through which the scheduler reaches it. */
#include <err.h>
#include <errno.h>
#include <sys/random.h>

#include "js/bulk.h"
#include "js/js_internal.h"
#include "js/shared.h"
#include "js/sort.h"

/* Stack that script may not use: for our own frames, libraries', and a signal's. */
#define NATIVE_STACK ((WEFT_SANITIZE ? 512 : 256) * KIB)

/* More than it takes to make a realm or evaluate a built-in module. */
#define SETUP_STACK ((WEFT_SANITIZE ? 256 : 32) * KIB)

#define LARGE_ALLOCATION (64 * KIB)

/*
 * A full collection waits for the heap to grow by half, which may be past the limit although most of it
 * is garbage. So one is also forced halfway between the lowest recent use and the limit.
 */
void js_heap_watch_growth(struct js_heap *heap)
{
	size_t used = heap->ledger->used, limit = min(heap->ledger->limit, heap->ceiling);
	size_t halfway = used + max(limit > used ? (limit - used) / 2 : 0, limit / 64);

	if (unlikely(used > heap->collect_at)) {
		JS_SetGCThreshold(heap->rt, 0);
		heap->collect_at = halfway;
	}
	heap->collect_at = min(heap->collect_at, halfway);
	if (unlikely(used > heap->ceiling))
		js_run_check_memory(heap);
}

static void *allocated(struct js_heap *heap, void *block)
{
	if (likely(heap->rt))
		js_heap_watch_growth(heap);
	return block;
}

/*
 * The engine survives the failure of a large allocation, but not that of every small one, nor of any
 * in its compiler. So a sandbox that is being stopped may overdraw, and a killed agent never
 * hears that it was refused.
 */
static bool may_overdraw(struct js_heap *heap, size_t size)
{
	if (heap == &heap->agent->heap ||
	    (size > LARGE_ALLOCATION && !(heap->rt && JS_IsCompiling(heap->rt))))
		return false;
	/* The sandboxes around it may be what is full. The last ledger is the agent's. */
	for (struct weft_ledger *ledger = heap->ledger; ledger->parent; ledger = ledger->parent) {
		if (ledger->used + size <= ledger->limit)
			continue;
		ledger->exceeded(ledger);
		ledger->limit = ledger->used + size;
	}
	return true;
}

static void *heap_realloc(void *opaque, void *block, size_t size)
{
	struct js_heap *heap = opaque;
	void *moved = weft_ledger_realloc_with(heap->ledger, block, size, js_bulk_memcpy);

	if (unlikely(!moved) && may_overdraw(heap, size))
		moved = weft_ledger_realloc_with(heap->ledger, block, size, js_bulk_memcpy);
	/* The system may refuse what the ledger allows, and the compiler may not hear that either. */
	if (unlikely(!moved) && heap->rt && JS_IsCompiling(heap->rt))
		weft_agent_kill(&heap->agent->agent, WEFT_END_MEMORY);
	if (unlikely(!moved) && heap->agent->agent.dying)
		weft_preempt_point();
	return allocated(heap, moved);
}

static void *heap_malloc(void *opaque, size_t size)
{
	struct js_heap *heap = opaque;
	void *block = weft_ledger_alloc(heap->ledger, size);

	return likely(block) ? allocated(heap, block) : heap_realloc(heap, NULL, size);
}

static void *heap_calloc(void *opaque, size_t count, size_t size)
{
	struct js_heap *heap = opaque;
	size_t total;
	void *block;

	if (__builtin_mul_overflow(count, size, &total))
		return NULL;
	block = weft_ledger_zalloc(heap->ledger, total);
	if (likely(block))
		return allocated(heap, block);
	block = heap_realloc(heap, NULL, total);
	return block ? memset(block, 0, total) : NULL;
}

static void heap_free(void *opaque, void *block)
{
	weft_ledger_free(((struct js_heap *)opaque)->ledger, block);
}

static int on_interrupt(JSContext *ctx, void *opaque)
{
	struct js_heap *heap = opaque;

	weft_preempt_point();
	if (likely(!js_run_is_aborting(heap->agent)))
		return 0;
	/* A promise executor or a `then` getter swallows the error, so it is raised until the end. */
	JS_RequestInterrupt(heap->rt);
	return !heap->agent->shielded;
}

static char *script_stack_limit(const struct js_heap *heap)
{
	return (char *)heap->agent->stack_limit + NATIVE_STACK;
}

static void use_stack(struct js_heap *heap)
{
	JS_SetStackLimit(heap->rt, script_stack_limit(heap));
}

int js_need_stack(JSContext *ctx)
{
	if ((char *)__builtin_frame_address(0) >= script_stack_limit(js_heap_of(ctx)) + SETUP_STACK)
		return 0;
	JS_ThrowRangeError(ctx, "Maximum call stack size exceeded");
	return -1;
}

/* One for the process, so that starting an instance takes no system call. */
static uint32_t hash_seed;

static __attribute__((constructor)) void draw_hash_seed(void)
{
	if (getentropy(&hash_seed, sizeof(hash_seed)))
		err(1, "the kernel gives no random numbers");
}

int js_heap_init(struct js_heap *heap, struct js_agent *agent, struct weft_ledger *ledger,
		 struct weft_cluster cluster)
{
	static const JSMallocFunctions allocator = {
		heap_calloc,
		heap_malloc,
		heap_free,
		heap_realloc,
	};

	*heap = (struct js_heap){
		.ledger = ledger,
		.agent = agent,
		.cluster = cluster,
		.collect_at = SIZE_MAX,
		.ceiling = SIZE_MAX,
	};
	heap->rt = JS_NewRuntime2(&allocator, heap);
	if (!heap->rt)
		return -ENOMEM;
	JS_SetRuntimeOpaque(heap->rt, heap);
	JS_SetInterruptHandler(heap->rt, on_interrupt, heap);
	JS_SetCanBlock(heap->rt, agent->agent.can_block);
	JS_SetHashSeed(heap->rt, hash_seed);
	use_stack(heap);
	js_code_attach(heap);
	js_jobs_setup(heap);
	js_rejections_setup(heap);
	js_modules_setup(heap);
	js_shared_setup(heap);
	js_atomics_setup(heap);
	js_sort_setup(heap->rt);
	return 0;
}

/* The engine asserts that no object is left. */
void js_heap_check_leaks(struct js_heap *heap)
{
	JSRuntime *rt = heap->rt;

	JS_FreeAtomRT(rt, heap->reported);
	JS_RunGC(rt);
	JS_FreeRuntime(rt);
	heap->rt = NULL;
}

/* Nested runs have engines of their own, with this same table, so all go by the running agent. */

static JSRuntime *running_runtime(void)
{
	struct js_heap *heap = js_agent_self()->current_heap;

	return heap ? heap->rt : NULL;
}

static void engine_interrupt(struct weft_engine *engine)
{
	JSRuntime *rt = running_runtime();

	if (rt)
		JS_RequestInterrupt(rt);
}

static void engine_use_stack(struct weft_engine *engine, void *limit)
{
	struct js_agent *agent = js_agent_self();

	agent->stack_limit = limit;
	if (agent->heap.rt)
		use_stack(&agent->heap);
}

static void engine_save(struct weft_engine *engine, struct weft_engine_state *state)
{
	_Static_assert(sizeof(*state) >= JS_STACK_STATE_SIZE, "no room for the stack's state");
	JS_SaveStackState(running_runtime(), state);
}

static void engine_restore(struct weft_engine *engine, const struct weft_engine_state *state)
{
	JS_RestoreStackState(running_runtime(), state);
}

static struct weft_realm *settings_of(JSContext *ctx)
{
	return ctx ? &js_realm(ctx)->settings : NULL;
}

static struct weft_realm *engine_current_realm(struct weft_engine *engine)
{
	return settings_of(JS_GetRunningRealm(running_runtime(), false, NULL));
}

static struct weft_realm *engine_author_realm(struct weft_engine *engine,
					      const struct weft_script *script)
{
	return settings_of(
		JS_GetRunningRealm(running_runtime(), true, script ? script->mark : NULL));
}

/* @object points to a JSValue. */
static struct weft_realm *engine_relevant_realm(struct weft_engine *engine, const void *object)
{
	struct weft_realm *current = weft_realm_current();
	JSContext *ctx = current ? container_of(current, struct js_realm, settings)->ctx :
				   js_agent_self()->realm->ctx;

	return settings_of(JS_GetObjectRealm(ctx, *(const JSValue *)object));
}

const struct weft_engine_ops js_engine_ops = {
	.interrupt = engine_interrupt,
	.use_stack = engine_use_stack,
	.save = engine_save,
	.restore = engine_restore,
	.current_realm = engine_current_realm,
	.author_realm = engine_author_realm,
	.relevant_realm = engine_relevant_realm,
};
