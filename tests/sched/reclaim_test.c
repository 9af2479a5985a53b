/* Freed memory goes back to the system, in pieces, and an idle thread then sleeps for good. */
#include <sys/mman.h>
#include <unistd.h>

#include "sched/internal.h"
#include "support.h"

#define BLOCKS 16
#define PATIENCE_MS 30000

/* Only jemalloc can be told to return pages. */
extern int mallctl(const char *name, void *old, size_t *old_size, void *new, size_t new_size)
	__attribute__((weak));

static uintptr_t watched[BLOCKS];
static struct weft_op *waiting;
static struct weft_timer looking;
static unsigned int looks;

static bool has_page(uintptr_t address)
{
	unsigned char present = 0;

	return !mincore((void *)(address & -sysconf(_SC_PAGESIZE)), 1, &present) && (present & 1);
}

static bool has_any_page(void)
{
	for (int i = 0; i < BLOCKS; i++) {
		if (has_page(watched[i]))
			return true;
	}
	return false;
}

/* It allocates nothing, which would give jemalloc an occasion to tidy up. */
static void look(struct weft_timer *timer)
{
	if (has_any_page() && ++looks < PATIENCE_MS) {
		weft_timer_start(weft_thread_self->io, timer, weft_now() + WEFT_MSEC);
		return;
	}
	note(has_any_page() ? "kept" : "returned");
	weft_op_wake(waiting);
}

static void await_return(void)
{
	looks = 0;
	waiting = new_op(WEFT_SOURCE_PUMP, "over", NULL);
	weft_timer_init(&looking, look);
	weft_timer_start(weft_thread_self->io, &looking, 0);
}

static void free_large_block(void)
{
	struct weft_ledger *ledger = &weft_agent_self->ledger;
	size_t used = ledger->used, size = MIB * 2 * (BLOCKS + 1);
	char *block = memset(weft_ledger_alloc(ledger, size), 1, size);

	for (int i = 0; i < BLOCKS; i++)
		watched[i] = (uintptr_t)block + MIB * 2 * (i + 1);
	weft_ledger_free(ledger, block);
	note(ledger->used == used && has_page(watched[0]) ? "refunded" : "freed-at-once");
	await_return();
}

static void large_block_is_refunded_at_once_and_freed_between_slices(void **state)
{
	run_program(free_large_block);
	assert_trace("start refunded returned over");
}

/* Every other block stays, or they would merge into a large one. */
static void make_garbage(void)
{
	struct weft_ledger *ledger = &weft_agent_self->ledger;
	char *blocks[BLOCKS];

	for (int i = 0; i < BLOCKS; i++) {
		blocks[i] = memset(weft_ledger_alloc(ledger, 512 * KIB), 1, 512 * KIB);
		watched[i] = (uintptr_t)blocks[i] + 256 * KIB;
		weft_ledger_alloc(ledger, 512 * KIB);
	}
	for (int i = 0; i < BLOCKS; i++)
		weft_ledger_free(ledger, blocks[i]);
	await_return();
}

static void idle_threads_garbage_goes_back(void **state)
{
	if (!mallctl)
		skip();
	run_program(make_garbage);
	assert_trace("start returned over");
}

static void purge_garbage(void)
{
	char name[64];

	snprintf(name, sizeof(name), "arena.%u.dirty_decay_ms", weft_thread_self->reclaim.arena);
	mallctl(name, NULL, NULL, &(ssize_t){ -1 }, sizeof(ssize_t));
	make_garbage();
	weft_thread_purge();
}

static void purge_does_not_wait_for_the_decay(void **state)
{
	if (!mallctl)
		skip();
	run_program(purge_garbage);
	assert_trace("start returned over");
}

static void note_trim(struct weft_timer *timer)
{
	note(has_page(watched[0]) ? "stack-kept" : "stack-freed");
	note(weft_timer_pending(&weft_thread_self->reclaim.trim) ? "will-wake" : "asleep");
	weft_op_wake(waiting);
}

/* The check is timed from the trim, so that one late poll cannot run both. */
static void (*real_trim)(struct weft_timer *timer);

static void trim_and_look_later(struct weft_timer *timer)
{
	real_trim(timer);
	weft_timer_init(&looking, note_trim);
	weft_timer_start(weft_thread_self->io, &looking, weft_now() + 100 * WEFT_MSEC);
}

static void hasten_trim(void)
{
	struct weft_timer *trim = &weft_thread_self->reclaim.trim;

	note(weft_timer_pending(trim) ? "planned" : "unplanned");
	watched[0] = (uintptr_t)__builtin_frame_address(0);
	waiting = new_op(WEFT_SOURCE_PUMP, "over", NULL);
	real_trim = trim->fire;
	trim->fire = trim_and_look_later;
	weft_timer_start(weft_thread_self->io, trim, weft_now() + 100 * WEFT_MSEC);
}

static void idle_thread_drops_its_stacks_once(void **state)
{
	run_program(hasten_trim);
	assert_trace("start planned stack-freed asleep over");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(large_block_is_refunded_at_once_and_freed_between_slices),
		cmocka_unit_test(idle_threads_garbage_goes_back),
		cmocka_unit_test(purge_does_not_wait_for_the_decay),
		cmocka_unit_test(idle_thread_drops_its_stacks_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
