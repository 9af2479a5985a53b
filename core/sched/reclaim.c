/*
 * Giving freed memory back to the system, without holding up an event loop.
 *
 * jemalloc returns unused pages only when it is called, so an idle thread would keep them for ever:
 * a thread of jemalloc's own does it instead, and sleeps while there are none. What that thread
 * cannot reach, a loop's allocation cache and pooled stacks, the loop drops a while after it has
 * been busy. Large blocks and dead heaps take milliseconds to free, so they go a piece at a time.
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "sched/internal.h"

/* How long jemalloc keeps unused pages, in case they are wanted again. */
#define DECAY_MS 3000
#define JEMALLOC_DECAY_MS 10000
#define TRIM_NS (3 * WEFT_SEC)

/* A multiple of any page size, whose pages the kernel frees in a tenth of a slice. */
#define PIECE MIB
#define BLOCKS_BETWEEN_LOOKS 64
/* More than this many large blocks do not wait, or freeing could fall behind without end. */
#define MAX_DEAD_LARGE_BLOCKS 16

/* jemalloc's; absent in sanitizer builds, and in programs that link another allocator. */
extern int mallctl(const char *name, void *old, size_t *old_size, void *new, size_t new_size)
	__attribute__((weak));

static void start_purging_thread(void)
{
	ssize_t decay_ms = 0;

	/* Another value is the user's, from MALLOC_CONF. */
	mallctl("arenas.dirty_decay_ms", &decay_ms, &(size_t){ sizeof(decay_ms) }, NULL, 0);
	if (decay_ms == JEMALLOC_DECAY_MS)
		mallctl("arenas.dirty_decay_ms", NULL, NULL, &(ssize_t){ DECAY_MS },
			sizeof(ssize_t));
	mallctl("max_background_threads", NULL, NULL, &(size_t){ 1 }, sizeof(size_t));
	mallctl("background_thread", NULL, NULL, &(bool){ true }, sizeof(bool));
}

void weft_reclaim_setup(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (mallctl)
		pthread_once(&once, start_purging_thread);
}

/* Purging an arena at once. */

static void purge(struct weft_work *work)
{
	char name[32];

	snprintf(name, sizeof(name), "arena.%u.purge",
		 container_of(work, struct weft_reclaim, purge)->arena);
	mallctl(name, NULL, NULL, NULL, 0);
}

static void purge_if_due(struct weft_reclaim *reclaim)
{
	if (!reclaim->purge_wanted || reclaim->purging || !weft_list_empty(&reclaim->dead))
		return;
	reclaim->purge_wanted = false;
	reclaim->purging = !weft_work_submit(&reclaim->purge);
}

static void purged(struct weft_work *work)
{
	struct weft_reclaim *reclaim = container_of(work, struct weft_reclaim, purge);

	reclaim->purging = false;
	purge_if_due(reclaim);
}

void weft_thread_purge(void)
{
	struct weft_reclaim *reclaim;

	expect_runtime_thread();
	reclaim = &weft_thread_self->reclaim;
	reclaim->purge_wanted = reclaim->arena;
	reclaim->has_chores = true;
}

/* Freeing in pieces. */

/* Return: false if @block has no whole piece left, past the @done bytes that this counts. */
static bool discard_piece(struct weft_list *block, size_t *done)
{
	size_t start = sizeof(*block) + (-(uintptr_t)(block + 1) & (PIECE - 1)) + *done;
	size_t size = malloc_usable_size(block);

	if (size < WEFT_LARGE_BLOCK || start + PIECE > size)
		return false;
	madvise((char *)block + start, PIECE, MADV_DONTNEED);
	*done += PIECE;
	return true;
}

/* @done belongs to the first of @blocks. */
static void free_some(struct weft_list *blocks, size_t *done)
{
	struct weft_list *block = blocks->next, *next;

	for (int i = 0; i < BLOCKS_BETWEEN_LOOKS && block != blocks; i++, block = next) {
		if (discard_piece(block, done))
			break;
		*done = 0;
		next = block->next;
		free(block);
	}
	blocks->next = block;
	block->prev = blocks;
}

/* It takes a third of the thread at the least, which is more than making the garbage can outrun. */
void weft_reclaim_do_chores(struct weft_reclaim *reclaim)
{
	uint64_t now = weft_now();
	uint64_t until = now + max(WEFT_SLICE_NS / 4, (now - min(now, reclaim->freed_at)) / 2);

	while (!weft_list_empty(&reclaim->dead) && (now = weft_now()) < until)
		free_some(&reclaim->dead, &reclaim->discarded);
	reclaim->freed_at = now;
	if (!weft_list_empty(&reclaim->dead))
		return;
	reclaim->has_chores = false;
	reclaim->large_blocks = 0;
	purge_if_due(reclaim);
}

/* Return: the list that blocks are to be added to. */
static struct weft_list *free_later(struct weft_reclaim *reclaim)
{
	if (weft_list_empty(&reclaim->dead))
		reclaim->freed_at = WEFT_NEVER;
	reclaim->has_chores = true;
	return &reclaim->dead;
}

void weft_free(void *block)
{
	struct weft_thread *thread = weft_thread_self;

	if (!block || malloc_usable_size(block) < WEFT_LARGE_BLOCK || !thread ||
	    thread->reclaim.large_blocks == MAX_DEAD_LARGE_BLOCKS) {
		free(block);
		return;
	}
	thread->reclaim.large_blocks++;
	weft_list_add_tail(block, free_later(&thread->reclaim));
}

static void free_blocks(struct weft_list *blocks)
{
	size_t done = 0;

	if (!weft_agent_self) {
		weft_list_splice_tail(blocks, free_later(&weft_thread_self->reclaim));
		return;
	}
	/* A sandbox's heap: its caller pays for this, and a kill meanwhile finds the rest. */
	while (!weft_list_empty(blocks)) {
		free_some(blocks, &done);
		weft_preempt_point();
	}
}

const struct weft_ledger_bulk weft_reclaim_bulk = { weft_free, free_blocks };

/* A thread's caches. */

static void trim(struct weft_timer *timer)
{
	weft_stack_free_pool();
	if (mallctl)
		mallctl("thread.tcache.flush", NULL, NULL, NULL, 0);
	container_of(timer, struct weft_reclaim, trim)->just_trimmed = true;
}

void weft_reclaim_plan_trim(struct weft_thread *thread, bool has_work)
{
	struct weft_reclaim *reclaim = &thread->reclaim;

	/* A thread that woke only to trim goes back to sleep for good. */
	if (has_work || !reclaim->just_trimmed)
		weft_timer_start(thread->io, &reclaim->trim, weft_now() + TRIM_NS);
	reclaim->just_trimmed = false;
}

void weft_reclaim_init(struct weft_reclaim *reclaim)
{
	size_t size = sizeof(reclaim->arena);

	weft_list_init(&reclaim->dead);
	weft_timer_init(&reclaim->trim, trim);
	reclaim->purge = (struct weft_work){ purge, purged, .owner = reclaim };
	if (mallctl && !mallctl("arenas.create", &reclaim->arena, &size, NULL, 0))
		mallctl("thread.arena", NULL, NULL, &reclaim->arena, size);
}

void weft_reclaim_end(struct weft_reclaim *reclaim)
{
	while (!weft_list_empty(&reclaim->dead))
		free_some(&reclaim->dead, &reclaim->discarded);
	weft_stack_free_pool();
}
