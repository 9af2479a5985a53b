/* Guarded stacks, pooled by each thread, and switching between them and the thread's own. */
#ifndef WEFT_SCHED_STACK_H
#define WEFT_SCHED_STACK_H

#include "lib/compiler.h"

/* Address space: only the pages that get touched cost memory. Debug builds have larger frames. */
#define WEFT_STACK_SIZE ((WEFT_DEBUG ? 32 : 8) * MIB)

/* For the process. Each takes two of the 65,530 mappings that Linux allows by default. */
#define WEFT_MAX_STACKS 8192

/* @bottom is the lowest usable address. @was_held: it has been set aside since it was last pooled. */
struct weft_stack {
	void *sp, *fiber;
	const void *bottom;
	size_t size;
	struct weft_stack *next;
	uint64_t trimmed_at;
	bool was_held;
};

/**
 * weft_stack_get() - a stack on which a switch calls @entry, or goes on where it last yielded
 * @entry: the same on every call; it never returns
 *
 * Return: NULL past the cap.
 */
struct weft_stack *weft_stack_get(void (*entry)(void));

/**
 * weft_stack_hold() - note that @stack has been set aside, and give back the pages below its frames
 *
 * Return: how many bytes it keeps in memory, beyond what a pooled stack may.
 */
size_t weft_stack_hold(struct weft_stack *stack);

/** weft_stack_put() - pool a stack that yielded from its entry function, ready to go round again */
void weft_stack_put(struct weft_stack *stack);

/** weft_stack_free() - free a stack, abandoning whatever frames it holds */
void weft_stack_free(struct weft_stack *stack);

/** weft_stack_free_pool() - before the thread exits */
void weft_stack_free_pool(void);

/** weft_stack_resume() - go from the thread's own stack to @stack, until that yields */
void weft_stack_resume(struct weft_stack *stack);
void weft_stack_yield(struct weft_stack *stack);

/** weft_stack_started() - the first thing that an entry function calls */
void weft_stack_started(void);

#endif
