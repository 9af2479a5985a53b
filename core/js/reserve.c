/*
 * The URL parser is C++, and would end the process if `new` failed. So some memory is held back: when
 * the system refuses, it is given up for the parser to finish with, and the running agent is killed.
 */
#include <stdlib.h>

#include "js/js_internal.h"

#define RESERVE_SIZE (4 * MIB)

void (*set_new_handler(void (*handler)(void)))(void) __asm__("_ZSt15set_new_handlerPFvvE");

static void *reserve; /* atomic */

static void give_up_reserve(void)
{
	void *block = __atomic_exchange_n(&reserve, NULL, __ATOMIC_ACQUIRE);

	if (!block)
		abort();
	free(block);
	if (weft_agent_self)
		weft_agent_kill(weft_agent_self, WEFT_END_MEMORY);
}

void js_reserve_refill(void)
{
	if (__atomic_load_n(&reserve, __ATOMIC_RELAXED))
		return;
	set_new_handler(give_up_reserve);
	free(__atomic_exchange_n(&reserve, malloc(RESERVE_SIZE), __ATOMIC_ACQ_REL));
}
