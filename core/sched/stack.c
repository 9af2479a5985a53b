/* Maps and pools the guarded stacks that agents run on, and switches between them. */
#include <ck_pr.h>
#include <sys/mman.h>
#include <weft/clock.h>

#include "arch.h"
#include "lib/sanitizer.h"
#include "sched/stack.h"

/* A whole page under any page size, and more than any one frame skips. */
#define GUARD_SIZE (64 * KIB)
#define MAPPING_SIZE (GUARD_SIZE + WEFT_STACK_SIZE)
#define POOL_SIZE 16
/* As much as a stack keeps in memory unused, which is more than most scripts ever touch. */
#define KEPT_SIZE (512 * KIB)
/* An agent may pause every few microseconds, and can touch few new pages in this time. */
#define TRIM_GAP_NS (250 * WEFT_USEC)

static unsigned int stacks_mapped;
static __thread struct weft_stack own_stack, *pool;
static __thread unsigned int pooled;

static struct weft_stack *stack_map(void (*entry)(void))
{
	struct weft_stack *stack;
	char *base, *top;

	if (ck_pr_faa_uint(&stacks_mapped, 1) >= WEFT_MAX_STACKS)
		goto uncount;
	base = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	if (base == MAP_FAILED)
		goto uncount;
	if (mprotect(base, GUARD_SIZE, PROT_NONE))
		goto unmap;
	/* Before Linux 6.7, MAP_STACK does not keep one touch from costing a huge page. */
	madvise(base, MAPPING_SIZE, MADV_NOHUGEPAGE);

	top = base + MAPPING_SIZE - ARCH_CACHE_LINE;
	stack = (struct weft_stack *)top;
	*stack = (struct weft_stack){
		.sp = arch_stack_prepare(top, entry),
		.fiber = tsan_fiber_new(),
		.bottom = base + GUARD_SIZE,
		.size = WEFT_STACK_SIZE,
	};
	return stack;
unmap:
	munmap(base, MAPPING_SIZE);
uncount:
	ck_pr_dec_uint(&stacks_mapped);
	return NULL;
}

static struct weft_stack *pool_pop(void)
{
	struct weft_stack *stack = pool;

	pool = stack->next;
	pooled--;
	return stack;
}

struct weft_stack *weft_stack_get(void (*entry)(void))
{
	return likely(pool) ? pool_pop() : stack_map(entry);
}

/* Gives back the pages that are not in use, but for the top ones. Returns how many bytes stay. */
static size_t stack_trim(struct weft_stack *stack, bool gives_back)
{
	size_t unused = min((size_t)((char *)stack->sp - (const char *)stack->bottom),
			    (size_t)(stack->size - KEPT_SIZE));

	unused -= unused % GUARD_SIZE;
	if (gives_back)
		madvise((void *)stack->bottom, unused, MADV_DONTNEED);
	return stack->size - unused;
}

size_t weft_stack_hold(struct weft_stack *stack)
{
	uint64_t now = weft_now();
	bool is_due = !stack->was_held || now - stack->trimmed_at >= TRIM_GAP_NS;

	if (is_due)
		stack->trimmed_at = now;
	stack->was_held = true;
	return stack_trim(stack, is_due) - KEPT_SIZE;
}

void weft_stack_put(struct weft_stack *stack)
{
	if (pooled == POOL_SIZE) {
		weft_stack_free(stack);
		return;
	}
	/* Deep recursion takes long enough to be preempted, so short turns need no system call. */
	if (unlikely(stack->was_held))
		stack_trim(stack, true);
	stack->was_held = false;
	stack->next = pool;
	pool = stack;
	pooled++;
}

void weft_stack_free(struct weft_stack *stack)
{
	tsan_fiber_free(stack->fiber);
	asan_unpoison(stack->bottom, stack->size);
	munmap((char *)stack->bottom - GUARD_SIZE, MAPPING_SIZE);
	ck_pr_dec_uint(&stacks_mapped);
}

void weft_stack_free_pool(void)
{
	while (pool)
		weft_stack_free(pool_pop());
}

void weft_stack_resume(struct weft_stack *stack)
{
	void *fake = NULL;

	own_stack.fiber = tsan_fiber_self();
	asan_switch_begin(&fake, stack->bottom, stack->size);
	tsan_fiber_switch(stack->fiber);
	weft_arch_switch(&own_stack.sp, stack->sp);
	asan_switch_end(fake, NULL, NULL);
}

void weft_stack_yield(struct weft_stack *stack)
{
	void *fake = NULL;

	asan_switch_begin(&fake, own_stack.bottom, own_stack.size);
	tsan_fiber_switch(own_stack.fiber);
	weft_arch_switch(&stack->sp, own_stack.sp);
	asan_switch_end(fake, NULL, NULL);
}

void weft_stack_started(void)
{
	asan_switch_end(NULL, &own_stack.bottom, &own_stack.size);
}
