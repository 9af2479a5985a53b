/* The search for the highest rate that passes: double or halve until it is bracketed, then bisect. */
#ifndef WEFT_LOAD_SEARCH_H
#define WEFT_LOAD_SEARCH_H

#include <stdbool.h>
#include <stdint.h>

/* The search ends when the rate is known to one part in this many. */
#define SEARCH_PRECISION 20

/* The highest rate that has passed and the lowest that has failed; 0 until one has. */
struct search {
	uint64_t passed, failed;
};

/** search_next() - note how @rate did. Return: the rate to try next, or 0 when it is over. */
static inline uint64_t search_next(struct search *search, uint64_t rate, bool passed)
{
	uint64_t gap;

	*(passed ? &search->passed : &search->failed) = rate;
	if (!search->failed)
		return rate * 2;
	gap = search->failed - search->passed;
	return gap > search->passed / SEARCH_PRECISION && gap > 1 ? search->passed + gap / 2 : 0;
}

#endif
