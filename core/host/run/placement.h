/*
 * Decides on which threads each tenant runs.
 *
 * These functions touch only their arguments, so any one thread may run the rounds. A round is one
 * thread_loads_update(), and then one controller_step() for each tracked tenant. Loads are in
 * threads: 1.0 is all of one thread's time.
 */
#ifndef WEFT_HOST_RUN_PLACEMENT_H
#define WEFT_HOST_RUN_PLACEMENT_H

#include <stdbool.h>
#include <stdint.h>

#include <weft/clock.h>
#include <weft/thread.h>

#define PLACEMENT_ROUND_NS (250 * WEFT_MSEC)
/* A tenant on one thread with less load than this need not be tracked, and never moves. */
#define PLACEMENT_MIN_LOAD 0.002

/* @spread consecutive threads from @home, wrapping round. Aligned to be read in one atomic load. */
struct placement {
	uint16_t home, spread;
} __attribute__((aligned(4)));

/* One tenant. All but @placement is private. */
struct controller {
	struct placement placement;
	float average;	 /* its load, smoothed as the threads' loads are */
	float recent;	 /* its load over about a second */
	float level;	 /* its load while it is active, which decides its spread */
	float rise;	 /* the lowest load of the @rising rounds */
	float urge;	 /* the load that it has run while a move was wanted */
	uint16_t stuck;	 /* rounds for which it has found no way off a hot thread */
	uint8_t samples; /* rounds that @level averages */
	uint8_t rising;	 /* rounds in a row far above @level */
	uint8_t since_rise, since_burst, since_needed, since_active; /* in rounds, up to 255 */
	uint8_t gambles; /* moves without a gain since its load last changed */
};

/* All threads. Zero it and set @threads before the first round; the rest is private. */
struct thread_loads {
	unsigned int threads;
	unsigned int round;
	unsigned int moves; /* made in this round */
	unsigned int coldest;
	bool is_busy; /* the mean is high enough for evenness to matter */
	double mean;
	double load[WEFT_MAX_THREADS];	  /* smoothed */
	double claim[WEFT_MAX_THREADS];	  /* how firmly tenants with several threads hold it */
	uint8_t strain[WEFT_MAX_THREADS]; /* rounds for which the thread has been out of balance */
	/* Totals over the threads before each index, so that any placement is judged in O(1). */
	double load_before[WEFT_MAX_THREADS + 1];
	double claim_before[WEFT_MAX_THREADS + 1];
	double warm_before[WEFT_MAX_THREADS + 1]; /* threads that are being relieved */
	double hot_before[WEFT_MAX_THREADS + 1];  /* those of them that are still far too busy */
};

struct controller controller_start(struct placement placement);

/** thread_loads_update() - begin a round; @measured has each thread's load in the last one */
void thread_loads_update(struct thread_loads *loads, const double *measured);

/**
 * controller_step() - decide one tenant's placement, in O(1)
 * @load: its load in the last round, summed over its threads
 * @most: the most threads that it may have, from 1 to all; this binds at once
 */
struct controller controller_step(struct controller before, double load, unsigned int most,
				  const struct thread_loads *loads);

/**
 * thread_loads_move() - show a changed placement to later steps, in O(threads)
 *
 * @loads remembers which threads the tenants with a spread above 1 hold. So call this also when
 * such a tenant is removed, with an @after from controller_start() that has a spread of 1.
 */
void thread_loads_move(struct thread_loads *loads, const struct controller *before,
		       const struct controller *after);

/** controller_is_idle() - whether it is on one thread, and so quiet that tracking may stop */
bool controller_is_idle(const struct controller *controller);

#endif
