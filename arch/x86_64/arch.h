/* What the scheduler needs to know of x86-64. */
#ifndef WEFT_ARCH_H
#define WEFT_ARCH_H

#include <stdint.h>
#include <string.h>
#include <ucontext.h>

/* Two lines, because the prefetcher pulls them in pairs. */
#define ARCH_CACHE_LINE 128

/* Memory that is filled with this byte traps if it is run: int3. */
#define ARCH_TRAP_BYTE 0xcc

void weft_arch_switch(void **save, void *sp);

/* Returns a stack pointer, below the 16-byte aligned @top, on which a switch calls @entry. */
static inline void *arch_stack_prepare(void *top, void (*entry)(void))
{
	/* Six registers, @entry, and a null return address that ends backtraces. */
	uintptr_t *frame = (uintptr_t *)top - 8;

	memset(frame, 0, 8 * sizeof(*frame));
	frame[6] = (uintptr_t)entry;
	return frame;
}

static inline uintptr_t arch_interrupted_address(const ucontext_t *context)
{
	return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

#endif
