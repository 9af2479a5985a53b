/*
 * A cache in memory: keys with values that expire, within a limit of its own and a budget for the
 * process. Any thread may use any cache, at once and without a lock.
 *
 * Nothing here has a preemption point or takes long, but for the last cache_close(). So eviction
 * is a step that the caller repeats.
 *
 * An entry counts against the limit and the budget while it can be found. Those that are being
 * filled, and those that are still being read after they have gone, may take as much again.
 */
#ifndef WEFT_STORE_CACHE_H
#define WEFT_STORE_CACHE_H

#include <weft/buf.h>

#include "lib/ref.h"
#include "store/grace.h"

struct cache;

/**
 * struct cache_entry - it never changes once it is inserted, and ref_put() lets go of it
 * @value:   @size bytes, for its maker to fill
 * @expires: on the clock of weft_now(); for its maker to set
 * @used_at: atomic; the cache's count of insertions when it was last used
 */
struct cache_entry {
	struct ref ref;
	struct weft_str key;
	char *value;
	size_t size;
	uint64_t expires;

	struct cache *cache;
	uint64_t hash, used_at;
	struct grace_entry retired;
};

/** cache_set_budget() - in bytes, for all caches together. Context: before any is used. */
void cache_set_budget(size_t budget);

/** cache_open() - the cache in @slot, which is made if that is NULL; NULL without memory */
struct cache *cache_open(struct cache **slot);

/** cache_close() - free a slot's @cache, or NULL, once nobody can use that slot any more */
void cache_close(struct cache *cache);

/** cache_largest_value() - an entry may take half of @limit, and half of the budget */
size_t cache_largest_value(size_t limit, struct weft_str key);

/** cache_entry_new() - one that is not yet in @cache; NULL if it is too large or there is no room */
struct cache_entry *cache_entry_new(struct cache *cache, size_t limit, struct weft_str key,
				    size_t size);

/**
 * cache_insert() - put @entry in place of any with its key; the caller keeps its reference
 *
 * Without memory it does nothing, as if @entry had been evicted. Evict afterwards.
 */
void cache_insert(struct cache_entry *entry);

/**
 * cache_evict() - drop one entry, if @cache is over @limit or the process is over its budget
 *
 * That is one which has expired or was used long ago; for the budget, of about the largest cache.
 *
 * Return: whether to call it again.
 */
bool cache_evict(struct cache *cache, size_t limit);

/** cache_find() - a reference to the entry with @key, or NULL if there is none or it has expired */
struct cache_entry *cache_find(struct cache *cache, struct weft_str key);

/** cache_remove() - Return: 1 if cache_find() would have found it, 0 if not, or -ENOMEM. */
int cache_remove(struct cache *cache, struct weft_str key);

/** cache_size() - the bytes that count against its limit */
size_t cache_size(const struct cache *cache);

#endif
