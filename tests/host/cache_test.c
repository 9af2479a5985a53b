#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <weft/clock.h>

#include "lib/compiler.h"
#include "store/cache.h"
#include "test.h"

#define THREADS 4
#define UNLIMITED (1024 * MIB)

static struct weft_str key_of(char text[32], uint64_t number)
{
	return (struct weft_str){ text, snprintf(text, 32, "key %ju", (uintmax_t)number) };
}

/* Each byte of the value is that of the key's number. Return: whether there was room. */
static bool put(struct cache *cache, size_t limit, uint64_t number, size_t size, uint64_t expires)
{
	char text[32];
	struct cache_entry *entry = cache_entry_new(cache, limit, key_of(text, number), size);

	if (!entry)
		return false;
	memset(entry->value, (int)number, size);
	entry->expires = expires;
	cache_insert(entry);
	ref_put(entry);
	while (cache_evict(cache, limit))
		;
	return true;
}

static struct cache_entry *find(struct cache *cache, uint64_t number)
{
	char text[32];

	return cache_find(cache, key_of(text, number));
}

static bool has(struct cache *cache, uint64_t number)
{
	struct cache_entry *entry = find(cache, number);

	ref_put(entry);
	return entry;
}

static struct cache *open_new(void)
{
	return cache_open(&(struct cache *){ NULL });
}

static void what_has_expired_goes_first_and_then_what_was_used_longest_ago(void **state)
{
	struct cache *cache = open_new();

	for (int i = 0; i < 4; i++)
		put(cache, MIB, i, 250 * KIB, i == 3 ? 1 : WEFT_NEVER);
	assert_true(has(cache, 0));
	assert_false(has(cache, 3));
	put(cache, MIB, 4, 250 * KIB, WEFT_NEVER);
	put(cache, MIB, 5, 250 * KIB, WEFT_NEVER);
	for (int i = 0; i < 6; i++)
		assert_int_equal(has(cache, i), i != 1 && i != 3);
	cache_close(cache);
}

static void an_entry_in_use_outlasts_a_flood_of_others(void **state)
{
	struct cache *cache = open_new();

	for (int i = 0; i < 30000; i++) {
		put(cache, MIB, i, 100, WEFT_NEVER);
		assert_true(cache_size(cache) <= MIB);
		assert_true(i % 100 || has(cache, 0));
	}
	assert_true(cache_size(cache) > MIB - KIB);
	cache_close(cache);
}

static void entries_that_are_still_read_take_at_most_the_limit_again(void **state)
{
	struct cache *cache = open_new();
	struct cache_entry *held[5];

	assert_false(put(cache, MIB, 0, MIB / 2, WEFT_NEVER));
	for (size_t i = 0; i < ARRAY_SIZE(held); i++) {
		assert_true(put(cache, MIB, i, 400 * KIB, WEFT_NEVER));
		held[i] = find(cache, i);
	}
	assert_false(put(cache, MIB, 9, 400 * KIB, WEFT_NEVER));
	for (size_t i = 0; i < ARRAY_SIZE(held); i++) {
		assert_int_equal(held[i]->value[400 * KIB - 1], i);
		ref_put(held[i]);
	}
	assert_true(put(cache, MIB, 9, 400 * KIB, WEFT_NEVER));
	cache_close(cache);
}

static void the_largest_cache_gives_way_for_the_budget(void **state)
{
	struct cache *small = open_new(), *early = open_new(), *late = open_new();

	cache_set_budget(4 * MIB);
	put(small, UNLIMITED, 0, 100, WEFT_NEVER);
	for (int i = 0; i < 1000; i++)
		put(i < 500 ? early : late, UNLIMITED, i, 16 * KIB, WEFT_NEVER);
	assert_true(has(small, 0));
	assert_in_range(cache_size(early), 2 * MIB - 40 * KIB, 2 * MIB + 20 * KIB);
	assert_in_range(cache_size(early) + cache_size(late), 4 * MIB - 20 * KIB, 4 * MIB);
	cache_close(small);
	cache_close(early);
	cache_close(late);
	cache_set_budget(UNLIMITED);
}

static void a_cache_that_is_used_again_has_nothing_of_its_last_owner(void **state)
{
	struct cache *first = open_new(), *second;

	put(first, MIB, 1, 10, WEFT_NEVER);
	cache_close(first);
	second = open_new();
	assert_ptr_equal(second, first);
	assert_false(has(second, 1));
	assert_int_equal(cache_size(second), 0);
	cache_close(second);
}

static struct cache *shared_slot;
static unsigned int running = THREADS;

/* With no event loop, a thread frees what it has retired only when it uses a cache. */
static void let_others_run(struct cache *cache)
{
	has(cache, 0);
	sched_yield();
}

/* It also keeps making and ending a cache of its own, from which the others evict for the budget. */
static void *churn(void *seed)
{
	uint64_t random = (uintptr_t)seed;
	struct cache *shared = cache_open(&shared_slot), *own = open_new();
	bool whole = true;
	char text[32];

	for (int i = 0; i < 20000; i++) {
		uint64_t roll = test_random(&random), number = roll % 200;
		struct cache_entry *entry = find(shared, number);

		whole &= !entry || (entry->value[0] == (char)number &&
				    entry->value[entry->size - 1] == (char)number);
		if (!(roll >> 62))
			cache_remove(shared, key_of(text, number));
		while (roll >> 62 && !put(roll >> 63 ? shared : own, 256 * KIB, number,
					  1 + roll % 4096, WEFT_NEVER))
			let_others_run(shared);
		ref_put(entry);
		if (i % 500 == 0) {
			cache_close(own);
			own = open_new();
		}
	}
	cache_close(own);
	__atomic_sub_fetch(&running, 1, __ATOMIC_RELAXED);
	while (__atomic_load_n(&running, __ATOMIC_RELAXED))
		let_others_run(shared);
	return whole ? shared : NULL;
}

static void threads_see_only_whole_entries_and_lose_no_count(void **state)
{
	pthread_t threads[THREADS];
	char text[32];
	void *result;

	cache_set_budget(400 * KIB);
	for (uintptr_t i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, churn, (void *)i), 0);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &result);
		assert_ptr_equal(result, shared_slot);
	}
	assert_in_range(cache_size(shared_slot), 1, 256 * KIB);
	for (int i = 0; i < 200; i++)
		cache_remove(shared_slot, key_of(text, i));
	assert_int_equal(cache_size(shared_slot), 0);
	cache_close(shared_slot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_has_expired_goes_first_and_then_what_was_used_longest_ago),
		cmocka_unit_test(an_entry_in_use_outlasts_a_flood_of_others),
		cmocka_unit_test(entries_that_are_still_read_take_at_most_the_limit_again),
		cmocka_unit_test(the_largest_cache_gives_way_for_the_budget),
		cmocka_unit_test(a_cache_that_is_used_again_has_nothing_of_its_last_owner),
		cmocka_unit_test(threads_see_only_whole_entries_and_lose_no_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
