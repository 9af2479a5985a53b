/* The report of a function that was called on the wrong thread or stack. */
#include "sched/expect.h"

#include <stdio.h>
#include <stdlib.h>

void weft_expectation_failed(const char *function, const char *need)
{
	fprintf(stderr, "weft: %s() must be called on %s\n", function, need);
	abort();
}
