/*
 * A cache is a fixed array of slots. Each points to a bucket that never changes, so a writer makes
 * a changed copy and swaps it in, and a reader writes nothing but the entry that it takes.
 */
#include "store/cache.h"

#include <errno.h>
#include <stdlib.h>
#include <weft/clock.h>
#include <weft/thread.h>

#include "lib/compiler.h"
#include "lib/random.h"

#define SLOTS 1024
/* A full bucket drops its oldest entry, which bounds the work of each call whatever the keys are. */
#define BUCKET_MAX 128
/* How many entries, or caches, are compared to find one to evict from. */
#define SAMPLE 32

#define load(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define store(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define add(field, value) __atomic_add_fetch(&(field), value, __ATOMIC_RELAXED)

struct item {
	uint64_t hash;
	struct cache_entry *entry;
};

struct bucket {
	struct grace_entry retired;
	size_t count;
	struct item items[];
};

/* Atomic. An entry is @held while it exists and @live while it can be found; that may dip below 0. */
struct usage {
	ssize_t live, held;
};

/**
 * struct cache - it is never freed, only emptied and used again, so a pointer to one stays safe
 * @taken: atomic; it is some slot's, or is still being emptied
 * @users: atomic; that slot, and each thread that is evicting from it for the budget
 * @clock: atomic; counts insertions
 * @hand:  atomic; the slot at which the next sample begins
 * @slots: atomic. Its writers' release makes a bucket and its entries whole for a reader's acquire.
 */
struct cache {
	struct cache *next;
	uint64_t seed;
	bool taken;
	unsigned int users;
	struct usage usage;
	ssize_t count;
	uint64_t clock;
	size_t hand;
	_Alignas(64) struct bucket *slots[SLOTS];
};

/*
 * @first heads the list of all caches, of which about @spares are not taken. @hand and @largest are
 * hints for finding the largest. All but @budget are atomic.
 */
static struct {
	struct cache *first, *hand, *largest;
	ssize_t spares;
	struct usage usage;
	size_t budget;
} pool = { .budget = SIZE_MAX / 4 };

void cache_set_budget(size_t budget)
{
	pool.budget = budget;
}

size_t cache_size(const struct cache *cache)
{
	return max(load(cache->usage.live), (ssize_t)0);
}

/* Entries. */

static size_t overhead_of(struct weft_str key)
{
	return sizeof(struct cache_entry) + sizeof(struct bucket) + sizeof(struct item) + key.len;
}

static ssize_t cost_of(const struct cache_entry *entry)
{
	return (ssize_t)(overhead_of(entry->key) + entry->size);
}

static uint64_t hash_of(const struct cache *cache, struct weft_str key)
{
	uint64_t hash = cache->seed ^ key.len;

	for (size_t at = 0; at < key.len; at += sizeof(uint64_t)) {
		uint64_t word = 0;
		__uint128_t product;

		memcpy(&word, key.data + at, min(sizeof(word), key.len - at));
		product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15;
		hash = (uint64_t)product ^ (uint64_t)(product >> 64);
	}
	return hash;
}

size_t cache_largest_value(size_t limit, struct weft_str key)
{
	size_t half = min(limit, pool.budget) / 2;

	return half - min(half, overhead_of(key));
}

static void refund(struct cache *cache, ssize_t cost)
{
	add(cache->usage.held, -cost);
	add(pool.usage.held, -cost);
}

static void entry_destroy(void *object)
{
	struct cache_entry *entry = object;

	refund(entry->cache, cost_of(entry));
	weft_free(entry);
}

struct cache_entry *cache_entry_new(struct cache *cache, size_t limit, struct weft_str key,
				    size_t size)
{
	size_t largest = cache_largest_value(limit, key), held, all_held;
	ssize_t cost = (ssize_t)(overhead_of(key) + size);
	struct cache_entry *entry = NULL;

	if (!largest || size > largest)
		return NULL;
	held = add(cache->usage.held, cost);
	all_held = add(pool.usage.held, cost);
	if (held <= 2 * limit && all_held <= 2 * pool.budget)
		entry = malloc(sizeof(*entry) + key.len + size);
	if (!entry) {
		refund(cache, cost);
		return NULL;
	}
	*entry = (struct cache_entry){
		.key = { (char *)(entry + 1), key.len },
		.size = size,
		.cache = cache,
		.hash = hash_of(cache, key),
	};
	entry->value = mempcpy(entry + 1, key.data, key.len);
	ref_init(&entry->ref, entry_destroy);
	return entry;
}

/* @sign is 1 when @entry comes into its cache, and -1 when it goes. */
static void count_entry(const struct cache_entry *entry, int sign)
{
	add(entry->cache->count, sign);
	add(entry->cache->usage.live, sign * cost_of(entry));
	add(pool.usage.live, sign * cost_of(entry));
}

/* Buckets. All of these are for a section. */

static struct bucket *bucket_at(struct cache *cache, uint64_t hash)
{
	return __atomic_load_n(&cache->slots[hash % SLOTS], __ATOMIC_ACQUIRE);
}

static struct cache_entry *find_in(const struct bucket *bucket, uint64_t hash, struct weft_str key)
{
	for (size_t i = 0; bucket && i < bucket->count; i++) {
		const struct item *item = &bucket->items[i];

		if (item->hash == hash && weft_str_equal(item->entry->key, key))
			return item->entry;
	}
	return NULL;
}

static void free_bucket(struct grace_entry *retired)
{
	free(container_of(retired, struct bucket, retired));
}

static void put_entry(struct grace_entry *retired)
{
	ref_put(container_of(retired, struct cache_entry, retired));
}

/*
 * Replaces @old with a bucket that lacks @out and has @in, either of which may be NULL.
 * Return: 0, -ENOMEM, or -EAGAIN if another thread has replaced it first.
 */
static int swap(struct cache *cache, struct bucket *old, struct cache_entry *out,
		struct cache_entry *in)
{
	size_t had = old ? old->count : 0, count = had - !!out + !!in, at = 0;
	struct bucket *new = count ? malloc(sizeof(*new) + count * sizeof(struct item)) : NULL;

	if (count && !new)
		return -ENOMEM;
	if (new) {
		for (size_t i = 0; i < had; i++) {
			if (old->items[i].entry != out)
				new->items[at++] = old->items[i];
		}
		if (in)
			new->items[at++] = (struct item){ in->hash, in };
		new->count = at;
	}
	if (!__atomic_compare_exchange_n(&cache->slots[(in ?: out)->hash % SLOTS], &old, new, false,
					 __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
		free(new);
		return -EAGAIN;
	}
	if (old)
		grace_retire(&old->retired, free_bucket);
	if (out) {
		count_entry(out, -1);
		grace_retire(&out->retired, put_entry);
	}
	return 0;
}

/* Using a cache. */

void cache_insert(struct cache_entry *entry)
{
	struct cache *cache = entry->cache;
	int err = -EAGAIN;

	if (!grace_enter())
		return;
	entry->used_at = add(cache->clock, 1);
	while (err == -EAGAIN) {
		struct bucket *bucket = bucket_at(cache, entry->hash);
		struct cache_entry *out = find_in(bucket, entry->hash, entry->key);

		if (!out && bucket && bucket->count == BUCKET_MAX)
			out = bucket->items[0].entry;
		err = swap(cache, bucket, out, entry);
	}
	/* Another thread may have retired it already, but cannot free it before this section ends. */
	if (!err)
		count_entry(ref_get(entry), 1);
	grace_leave();
}

/* In a large cache, an entry that was used lately is safe as it is, and is spared the write. */
static void note_use(struct cache *cache, struct cache_entry *entry)
{
	uint64_t now = load(cache->clock);

	if ((ssize_t)(now - load(entry->used_at)) >= load(cache->count) / SAMPLE)
		store(entry->used_at, now + 1);
}

struct cache_entry *cache_find(struct cache *cache, struct weft_str key)
{
	uint64_t hash = hash_of(cache, key), now = weft_now();
	struct cache_entry *entry;

	if (!grace_enter())
		return NULL;
	entry = find_in(bucket_at(cache, hash), hash, key);
	entry = entry && entry->expires > now ? ref_get(entry) : NULL;
	grace_leave();
	if (entry)
		note_use(cache, entry);
	return entry;
}

int cache_remove(struct cache *cache, struct weft_str key)
{
	uint64_t hash = hash_of(cache, key), now = weft_now();
	int result = -EAGAIN;

	if (!grace_enter())
		return -ENOMEM;
	while (result == -EAGAIN) {
		struct bucket *bucket = bucket_at(cache, hash);
		struct cache_entry *out = find_in(bucket, hash, key);

		result = out ? (swap(cache, bucket, out, NULL) ?: out->expires > now) : 0;
	}
	grace_leave();
	return result;
}

/* Eviction. */

/* Return: false if it found nothing to drop, or could not. */
static bool evict_from(struct cache *cache)
{
	size_t start = load(cache->hand), slot = start, seen = 0;
	uint64_t now = weft_now(), oldest = UINT64_MAX;
	struct cache_entry *victim = NULL;
	struct bucket *home = NULL;
	bool progress;

	if (!grace_enter())
		return false;
	for (; slot < start + SLOTS && seen < SAMPLE; slot++) {
		struct bucket *bucket = bucket_at(cache, slot);

		for (size_t i = 0; bucket && i < bucket->count; i++, seen++) {
			struct cache_entry *entry = bucket->items[i].entry;
			uint64_t used_at = entry->expires > now ? load(entry->used_at) : 0;

			if (used_at < oldest) {
				oldest = used_at;
				victim = entry;
				home = bucket;
			}
		}
	}
	store(cache->hand, slot % SLOTS);
	progress = victim && swap(cache, home, victim, NULL) != -ENOMEM;
	grace_leave();
	return progress;
}

/* The winner is remembered, so a large cache among many small ones stays in view once it is seen. */
static struct cache *find_largest(struct cache *own)
{
	struct cache *largest = __atomic_load_n(&pool.largest, __ATOMIC_ACQUIRE);
	struct cache *other = __atomic_load_n(&pool.hand, __ATOMIC_ACQUIRE);

	if (!largest || cache_size(own) > cache_size(largest))
		largest = own;
	for (int i = 0; i < SAMPLE; i++, other = other->next) {
		other = other ?: __atomic_load_n(&pool.first, __ATOMIC_ACQUIRE);
		if (cache_size(other) > cache_size(largest))
			largest = other;
	}
	__atomic_store_n(&pool.hand, other, __ATOMIC_RELEASE);
	__atomic_store_n(&pool.largest, largest, __ATOMIC_RELEASE);
	return largest;
}

/* Return: false if it has been closed. */
static bool borrow(struct cache *cache)
{
	unsigned int users = load(cache->users);

	while (users && !__atomic_compare_exchange_n(&cache->users, &users, users + 1, true,
						     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		;
	return users;
}

bool cache_evict(struct cache *cache, size_t limit)
{
	struct cache *largest;
	bool progress;

	if (cache_size(cache) > limit)
		return evict_from(cache);
	if (load(pool.usage.live) <= (ssize_t)pool.budget)
		return false;
	largest = find_largest(cache);
	if (!borrow(largest))
		return false;
	progress = evict_from(largest);
	cache_close(largest);
	return progress;
}

/* Making and ending a cache. */

static struct cache *take_spare(void)
{
	struct cache *cache = __atomic_load_n(&pool.first, __ATOMIC_ACQUIRE);

	while (cache &&
	       (load(cache->taken) || __atomic_exchange_n(&cache->taken, true, __ATOMIC_ACQUIRE)))
		cache = cache->next;
	if (cache)
		add(pool.spares, -1);
	return cache;
}

static struct cache *cache_new(void)
{
	struct cache *cache = aligned_alloc(_Alignof(struct cache), sizeof(*cache));

	if (!cache)
		return NULL;
	*cache = (struct cache){ .next = load(pool.first), .taken = true };
	if (weft_random_fill(&cache->seed, sizeof(cache->seed))) {
		free(cache);
		return NULL;
	}
	while (!__atomic_compare_exchange_n(&pool.first, &cache->next, cache, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
	return cache;
}

struct cache *cache_open(struct cache **slot)
{
	struct cache *other = __atomic_load_n(slot, __ATOMIC_ACQUIRE), *cache;

	if (other)
		return other;
	cache = (load(pool.spares) > 0 ? take_spare() : NULL) ?: cache_new();
	if (!cache)
		return NULL;
	__atomic_store_n(&cache->users, 1, __ATOMIC_RELEASE);
	if (__atomic_compare_exchange_n(slot, &other, cache, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return cache;
	cache_close(cache);
	return other;
}

/* Only its users look into it, so what the last of them finds there can be freed at once. */
void cache_close(struct cache *cache)
{
	if (!cache || __atomic_sub_fetch(&cache->users, 1, __ATOMIC_ACQ_REL))
		return;
	for (size_t slot = 0; slot < SLOTS; slot++) {
		struct bucket *bucket = cache->slots[slot];

		for (size_t i = 0; bucket && i < bucket->count; i++) {
			count_entry(bucket->items[i].entry, -1);
			ref_put(bucket->items[i].entry);
		}
		free(bucket);
		cache->slots[slot] = NULL;
	}
	__atomic_store_n(&cache->taken, false, __ATOMIC_RELEASE);
	add(pool.spares, 1);
}
