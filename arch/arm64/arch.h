/* What the scheduler needs to know of arm64. */
#ifndef WEFT_ARCH_H
#define WEFT_ARCH_H

#include <stdint.h>
#include <string.h>
#include <ucontext.h>

/* The longest line among server cores. */
#define ARCH_CACHE_LINE 128

/* Memory that is filled with this byte traps if it is run: udf. */
#define ARCH_TRAP_BYTE 0

void weft_arch_switch(void **save, void *sp);

/* Returns a stack pointer, below the 16-byte aligned @top, on which a switch calls @entry. */
static inline void *arch_stack_prepare(void *top, void (*entry)(void))
{
	/* x19 to x30, then d8 to d15. A null x29 ends backtraces. */
	uintptr_t *frame = (uintptr_t *)top - 20;

	memset(frame, 0, 20 * sizeof(*frame));
	frame[11] = (uintptr_t)entry;
	return frame;
}

static inline uintptr_t arch_interrupted_address(const ucontext_t *context)
{
	return context->uc_mcontext.pc;
}

#endif
