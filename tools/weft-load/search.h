/* The search for the highest rate within latency_target: double or halve, then bisect. */
#ifndef WEFT_LOAD_SEARCH_H
#define WEFT_LOAD_SEARCH_H

#include "stats.h"

#define SEARCH_FIRST_RATE 1000

/**
 * struct search
 * @passed, @failed: the highest rate that has passed and the lowest that has failed; 0 until one has
 * @ends:            no window may last beyond it
 * @window:          what the rate under trial has done
 */
struct search {
	uint64_t passed, failed, ends;
	struct stats window;
};

/**
 * search_next() - judge the window that has just ended, and keep the best so far in @result
 * @stopped: the window was cut short
 *
 * Return: the rate to try next, or 0 when the search is over.
 */
uint64_t search_next(struct search *search, struct result *result, uint64_t now, bool stopped);

#endif
