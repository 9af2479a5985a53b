/* Dealing out memory to background builds. All is under one lock, which a build takes a few times. */
#include "host/deploy/claim.h"

#include "lib/compiler.h"

/* However large the pool is, builds of all ranks together must leave background threads free. */
#define MAX_HOLDERS 64

void claim_pool_init(struct claim_pool *pool, size_t size)
{
	*pool = (struct claim_pool){ .lock = PTHREAD_MUTEX_INITIALIZER, .free = size };
	weft_list_init(&pool->line);
	for (unsigned int rank = 0; rank < CLAIM_RANKS; rank++)
		weft_list_init(&pool->ranks[rank].line);
}

static size_t size_of(unsigned int rank)
{
	return MIB << rank;
}

static unsigned int rank_for(size_t size)
{
	unsigned int rank = 0;

	while (rank < CLAIM_RANKS - 1 && size_of(rank) < size)
		rank++;
	return rank;
}

/* Whether the pool has room for a claim of @rank, once the claim has given back its @held bytes. */
static bool fits(const struct claim_pool *pool, unsigned int rank, size_t held)
{
	return rank < CLAIM_RANKS - 1 && pool->ranks[rank].holders < MAX_HOLDERS &&
	       2 * size_of(rank) <= pool->free + held;
}

static void take(struct claim *claim, unsigned int rank)
{
	struct claim_pool *pool = claim->pool;

	if (!fits(pool, rank, 0)) {
		pool->outside = claim;
		claim->size = SIZE_MAX;
		return;
	}
	claim->rank = rank;
	claim->size = size_of(rank);
	pool->free -= claim->size;
	pool->ranks[rank].holders++;
}

static void give_back(struct claim *claim)
{
	struct claim_pool *pool = claim->pool;

	if (pool->outside == claim) {
		pool->outside = NULL;
	} else if (claim->size) {
		pool->free += claim->size;
		pool->ranks[claim->rank].holders--;
	}
	claim->size = 0;
}

static void leave_line(struct claim *claim)
{
	weft_list_del(&claim->in_line);
	weft_list_del(&claim->in_rank);
}

static void grant(struct claim *claim)
{
	leave_line(claim);
	take(claim, claim->rank);
	weft_thread_post(claim->thread, &claim->granted);
}

static void deal(struct claim_pool *pool)
{
	for (unsigned int rank = 0; rank < CLAIM_RANKS; rank++) {
		struct weft_list *line = &pool->ranks[rank].line;

		while (!weft_list_empty(line) && fits(pool, rank, 0))
			grant(weft_list_first(line, struct claim, in_rank));
	}
	if (!pool->outside && !weft_list_empty(&pool->line))
		grant(weft_list_first(&pool->line, struct claim, in_line));
}

bool claim_grow(struct claim *claim, size_t size)
{
	struct claim_pool *pool = claim->pool;
	unsigned int rank = rank_for(size);

	if (size <= claim->size)
		return true;
	pthread_mutex_lock(&pool->lock);
	if (!pool->outside || fits(pool, rank, claim->size)) {
		give_back(claim);
		take(claim, rank);
		deal(pool);
	}
	pthread_mutex_unlock(&pool->lock);
	return size <= claim->size;
}

void claim_release(struct claim *claim)
{
	if (!claim->size)
		return;
	pthread_mutex_lock(&claim->pool->lock);
	give_back(claim);
	deal(claim->pool);
	pthread_mutex_unlock(&claim->pool->lock);
}

void claim_await(struct claim *claim, size_t size)
{
	struct claim_pool *pool = claim->pool;

	claim->thread = weft_thread_self;
	claim->rank = rank_for(size);
	pthread_mutex_lock(&pool->lock);
	weft_list_add_tail(&claim->in_line, &pool->line);
	weft_list_add_tail(&claim->in_rank, &pool->ranks[claim->rank].line);
	deal(pool);
	pthread_mutex_unlock(&pool->lock);
}

bool claim_cancel(struct claim *claim)
{
	bool waits;

	pthread_mutex_lock(&claim->pool->lock);
	waits = !weft_list_empty(&claim->in_line);
	leave_line(claim);
	pthread_mutex_unlock(&claim->pool->lock);
	return waits;
}
