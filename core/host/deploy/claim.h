/*
 * The memory that background builds share. Any thread may use these.
 *
 * A claim gets its size from the pool only if as much again is left, so it never waits because of
 * larger ones. One more is let in outside the pool, whatever its size, and that place goes to the
 * claim that has waited longest. A claim that waits holds nothing, so each gets its turn.
 */
#ifndef WEFT_HOST_DEPLOY_CLAIM_H
#define WEFT_HOST_DEPLOY_CLAIM_H

#include <pthread.h>
#include <weft/thread.h>

/* Sizes are powers of two from a MiB. The last is never had from the pool. */
#define CLAIM_RANKS 12

/**
 * struct claim_pool
 * @outside: the claim that has no limit, or NULL
 * @line:    those that wait, the oldest first; each is also in its rank's
 */
struct claim_pool {
	pthread_mutex_t lock;
	size_t free;
	struct claim *outside;
	struct weft_list line;
	struct claim_rank {
		struct weft_list line;
		unsigned int holders;
	} ranks[CLAIM_RANKS];
};

/**
 * struct claim - it has one user at a time, who sets the first two fields and zeroes the rest
 * @granted: comes to the thread that called claim_await()
 * @size:    how many bytes its user may take; SIZE_MAX outside the pool
 * @rank:    of what it holds from the pool, or waits for
 */
struct claim {
	struct claim_pool *pool;
	struct weft_message granted;

	size_t size;
	unsigned int rank;
	struct weft_thread *thread;
	struct weft_list in_line, in_rank;
};

void claim_pool_init(struct claim_pool *pool, size_t size);

/** claim_grow() - have at least @size, if that needs no waiting; otherwise nothing changes */
bool claim_grow(struct claim *claim, size_t size);

void claim_release(struct claim *claim);

/** claim_await() - join the line for @size. @claim must hold nothing. */
void claim_await(struct claim *claim, size_t size);

/** claim_cancel() - leave the line; false if it is too late, and &claim.granted is on its way */
bool claim_cancel(struct claim *claim);

#endif
