/*
 * The memory budget. While the process is over it, shards that have more than their share evict idle
 * instances, the one that was used longest ago first. If running instances take it past a ceiling
 * just above the budget, every shard evicts, and then the largest instance is ended.
 *
 * Each shard writes only its own counters, and reads the others' when it has grown by a step.
 */
#include "host/run/residency.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Past the ceiling, evictions must outpace an instance that does nothing but allocate. */
#define URGENT_BATCH 32

/* Room above the budget for admitted requests to finish, although no new instance may start. */
#define HEADROOM (8 * MIB)
/*
 * A small instance that is in use would be asked for again at once, and refused. So it is evicted
 * only if such instances together have enough of a shard's share to matter.
 */
#define IN_USE_NS WEFT_SEC
#define SMALL_INSTANCE MIB
#define SPARED_PART 16

#define MAX_STEP (4 * MIB)
#define STEPS_IN_SHARE 16
/* Freed memory is kept for reuse for a few seconds, but no more of it than this part of a share. */
#define KEPT_PART 4

/* A little less than the smallest instance takes. */
#define PREFAULT_SIZE (96 * KIB)

/* Counting. */

static uint64_t share_of(const struct shard *shard)
{
	return shard->set->budget / shard->set->count;
}

static uint64_t step_of(const struct shard *shard)
{
	return min(share_of(shard) / STEPS_IN_SHARE, (uint64_t)MAX_STEP);
}

/* This may be on an agent's stack, so the budget is left to the end of the thread's turn. */
static void shard_grew(struct shard *shard, uint64_t memory)
{
	shard->peak = max(shard->peak, memory);
	if (likely(memory <= shard->check_at))
		return;
	shard->check_at = memory + step_of(shard);
	residency_sweep_by(shard, 0);
}

static void shard_shrank(struct shard *shard, uint64_t memory)
{
	shard->check_at = min(shard->check_at, memory + step_of(shard));
	if (likely(shard->peak - memory <= share_of(shard) / KEPT_PART))
		return;
	shard->peak = memory;
	weft_thread_purge();
}

void budget_count(struct instance *instance, uint64_t used)
{
	struct seat *seat = instance->seat;
	struct shard_counters *counters = &seat->shard->counters;
	uint64_t before = instance->counted_memory, memory = counters->memory + used - before;

	if (likely(used == before))
		return;
	instance->counted_memory = used;
	counter_add(&seat->counters.memory, used - before);
	if (used > counters->largest)
		counter_set(&counters->largest, used);
	/* Pairs with total_memory(): whoever sees the growth also sees which shard is to blame. */
	__atomic_store_n(&counters->memory, memory, __ATOMIC_RELEASE);
	if (used > before)
		shard_grew(seat->shard, memory);
	else
		shard_shrank(seat->shard, memory);
}

/* Acting on the count. */

static uint64_t total_memory(const struct shard_set *set)
{
	uint64_t total = 0;

	for (unsigned int i = 0; i < set->count; i++)
		total += __atomic_load_n(&set->shards[i].counters.memory, __ATOMIC_ACQUIRE);
	return total;
}

static bool over_share(const struct shard *shard)
{
	return counter_read(&shard->counters.memory) + counter_read(&shard->counters.inherited) >
	       share_of(shard);
}

static bool over_budget(const struct shard_set *set)
{
	uint64_t total = total_memory(set);

	for (unsigned int i = 0; i < set->count; i++)
		total += counter_read(&set->shards[i].counters.inherited);
	return total > set->budget;
}

/* What background work holds for ended instances is about to be freed, so no instance is killed on its account. */
static bool over_ceiling(const struct shard_set *set)
{
	return total_memory(set) > set->budget + HEADROOM;
}

static bool is_small_and_in_use(const struct instance *instance)
{
	return instance->counted_memory < SMALL_INSTANCE &&
	       instance->used_at + IN_USE_NS > weft_io_now(instance->seat->shard->io);
}

static struct instance *next_to_evict(struct shard *shard)
{
	struct instance *instance, *first_spared = NULL;
	uint64_t spared = 0;

	weft_list_for_each(instance, &shard->frozen, resident) {
		if (residency_is_idle(instance))
			return instance;
	}
	weft_list_for_each(instance, &shard->awake, resident) {
		if (!residency_is_idle(instance))
			continue;
		if (!is_small_and_in_use(instance))
			return instance;
		first_spared = first_spared ?: instance;
		spared += instance->counted_memory;
		if (spared > share_of(shard) / SPARED_PART)
			return first_spared;
	}
	return NULL;
}

static void evict(struct instance *instance)
{
	counter_add(&instance->seat->counters.evictions, 1);
	seat_set_instance(instance->seat, NULL);
}

/* Return: false if this shard must give up memory, and has no instance to evict. */
static bool keep_to_budget(struct shard *shard)
{
	const struct shard_set *set = shard->set;

	for (int evicted = 0; over_budget(set); evicted++) {
		struct instance *victim;

		if (!over_share(shard)) {
			for (unsigned int i = 0; i < set->count; i++) {
				if (over_share(&set->shards[i]))
					shard_nudge(&set->shards[i], NUDGE_BUDGET);
			}
			break;
		}
		if (evicted == BATCH) {
			residency_sweep_by(shard, weft_now() + BATCH_PAUSE_NS);
			break;
		}
		victim = next_to_evict(shard);
		if (!victim)
			return false;
		evict(victim);
	}
	return true;
}

/*
 * A quarter of a small tenant's start goes on faulting in its heap, a page at a time. This has the
 * kernel provide the pages in one call. The allocator then makes the heap out of the freed block.
 */
static void prefault_heap(void)
{
	void *block = aligned_alloc(sysconf(_SC_PAGESIZE), PREFAULT_SIZE);

	if (block)
		madvise(block, PREFAULT_SIZE, MADV_POPULATE_WRITE);
	free(block);
}

bool budget_admit(struct shard *shard)
{
	if (!keep_to_budget(shard))
		return false;
	/* Below its peak, the thread has freed memory whose pages are still there. */
	if (shard->counters.memory + PREFAULT_SIZE > shard->peak)
		prefault_heap();
	return true;
}

/* Evicts idle instances while the process is past its ceiling. Return: true if it has none left. */
static bool drain(struct shard *shard)
{
	for (int evicted = 0; over_ceiling(shard->set); evicted++) {
		struct instance *victim = shard->counters.drained ? NULL : next_to_evict(shard);

		if (!victim)
			return true;
		if (evicted == URGENT_BATCH) {
			residency_sweep_by(shard, 0);
			break;
		}
		evict(victim);
	}
	return false;
}

static struct instance *largest_of(struct weft_list *list, struct instance *largest)
{
	struct instance *instance;

	weft_list_for_each(instance, list, resident) {
		if (!largest || instance->counted_memory > largest->counted_memory)
			largest = instance;
	}
	return largest;
}

static struct instance *find_largest(struct shard *shard)
{
	struct instance *largest = largest_of(&shard->frozen, largest_of(&shard->awake, NULL));

	/* Pairs with shard_to_act(): whoever sees this fall also sees that the memory has. */
	__atomic_store_n(&shard->counters.largest, largest ? largest->counted_memory : 0,
			 __ATOMIC_RELEASE);
	return largest;
}

/* Return: the one with the largest instance; or NULL, having asked those with idle ones to go first. */
static struct shard *shard_to_act(const struct shard_set *set)
{
	struct shard *chosen = NULL;
	bool all_drained = true;
	uint64_t most = 0;

	for (struct shard *shard = set->shards; shard < set->shards + set->count; shard++) {
		uint64_t largest = __atomic_load_n(&shard->counters.largest, __ATOMIC_ACQUIRE);

		if (!counter_read(&shard->counters.drained) &&
		    counter_read(&shard->counters.memory)) {
			all_drained = false;
			shard_nudge(shard, NUDGE_BUDGET);
		}
		if (largest > most) {
			most = largest;
			chosen = shard;
		}
	}
	return all_drained ? chosen : NULL;
}

static void end_for_budget(struct instance *instance)
{
	struct seat *seat = instance->seat;

	if (!instance_agent(instance)->dying) {
		counter_add(&seat->counters.budget_kills, 1);
		seat_error(seat, 0,
			   "over the memory budget of %" PRIu64
			   " MiB: ending the largest instance, which has %.1f MiB",
			   seat->shard->set->budget / MIB, (double)instance->counted_memory / MIB);
		weft_agent_kill(instance_agent(instance), WEFT_END_KILLED);
	}
	residency_forget(instance);
}

/* Shards pass the decision on until it is with the one that has the largest instance. */
static void keep_under_ceiling(struct shard *shard)
{
	while (drain(shard)) {
		struct instance *largest = find_largest(shard);
		struct shard *chosen;

		counter_set(&shard->counters.drained, true);
		chosen = shard_to_act(shard->set);
		if (chosen != shard) {
			if (chosen)
				shard_nudge(chosen, NUDGE_BUDGET);
			/* It looks again, in case two shards each wait for the other to act. */
			residency_sweep_by(shard, weft_now() + BATCH_PAUSE_NS);
			return;
		}
		if (over_ceiling(shard->set))
			end_for_budget(largest);
	}
	counter_set(&shard->counters.drained, false);
}

void budget_enforce(struct shard *shard)
{
	expect_scheduler_stack(shard->thread);
	keep_to_budget(shard);
	keep_under_ceiling(shard);
}
