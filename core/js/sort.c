/*
 * The algorithms behind sort() and toSorted(), which make the same comparisons as Node 20's V8.
 *
 * The standard leaves the order open when a comparator contradicts itself, as `a < b ? -1 : 0` does,
 * but programs rely on what V8 gives. So every threshold here, and the order of each comparison's
 * arguments, can be seen from a script. Whatever the answers, the items stay a permutation.
 *
 * Arrays get Timsort, as Tim Peters describes it in CPython's listsort.txt, before its merges were
 * reordered by Powersort's rule. Typed arrays get a plain merge sort.
 */
#include "js/sort.h"

#include "js/bulk.h"
#include "lib/compiler.h"

/* Fewer items than this are sorted by insertion alone. */
#define MIN_MERGE 64

/* A gallop pays for itself when it passes this many items. */
#define GOOD_GALLOP 7

/* The lengths of waiting runs grow at least as Fibonacci's numbers do, and there are < 2^32 items. */
#define MAX_RUNS 48

struct run {
	uint32_t *items;
	size_t len;
};

/* A merge starts to gallop once one run has given @patience items in a row. */
struct sort {
	JSSortCompare *compare;
	void *opaque;
	uint32_t *scratch;
	size_t patience;
	size_t run_count;
	struct run runs[MAX_RUNS];
};

static bool less(const struct sort *sort, uint32_t a, uint32_t b)
{
	return sort->compare(a, b, sort->opaque) < 0;
}

static void move_items(uint32_t *to, const uint32_t *from, size_t count)
{
	js_bulk_memmove(to, from, count * sizeof(*to));
}

/* Finding a key's place in a run. */

enum ties {
	BEFORE_EQUALS,
	AFTER_EQUALS
};

static bool goes_after(const struct sort *sort, uint32_t key, uint32_t item, enum ties ties)
{
	return ties == AFTER_EQUALS ? !less(sort, key, item) : less(sort, item, key);
}

/* The place is known to be from @low to @high. */
static size_t bisect(const struct sort *sort, uint32_t key, const uint32_t *items, size_t low,
		     size_t high, enum ties ties)
{
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (goes_after(sort, key, items[middle], ties))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Looks 0, 1, 3, 7... items away from one end of @run, and then bisects the last stride. */
static size_t gallop(const struct sort *sort, uint32_t key, struct run run, bool from_end,
		     enum ties ties)
{
	size_t low = 0, high = run.len;

	for (size_t distance = 0; distance < run.len; distance = 2 * distance + 1) {
		size_t at = from_end ? run.len - 1 - distance : distance;
		bool after = goes_after(sort, key, run.items[at], ties);

		if (after)
			low = at + 1;
		else
			high = at;
		if (after == from_end)
			break;
	}
	return bisect(sort, key, run.items, low, high, ties);
}

/* Merging two neighbouring runs. */

/*
 * The shorter run is @moved to the scratch space and the other @stays, so the gap is filled from the
 * front, or @backwards from the end. @out is the edge of what has been filled.
 */
struct merge {
	struct run left, right, *moved, *stays;
	uint32_t *out;
	bool backwards;
};

static uint32_t next_of(const struct merge *merge, const struct run *run)
{
	return run->items[merge->backwards ? run->len - 1 : 0];
}

/* The moved run's final item is known to come after all the others, so it needs no comparison. */
static bool is_open(const struct merge *merge)
{
	return merge->stays->len && merge->moved->len > 1;
}

static inline bool take_one(struct merge *merge, struct run *run)
{
	run->len--;
	if (merge->backwards)
		*--merge->out = run->items[run->len];
	else
		*merge->out++ = *run->items++;
	return is_open(merge);
}

static bool take(struct merge *merge, struct run *run, size_t count)
{
	run->len -= count;
	if (merge->backwards) {
		merge->out -= count;
		move_items(merge->out, run->items + run->len, count);
	} else {
		move_items(merge->out, run->items, count);
		merge->out += count;
		run->items += count;
	}
	return is_open(merge);
}

/*
 * Return: whether the merge is still open, as for the other steps. With a branch for each run, the
 * processor can guess the winner, and fetch the next items while this comparison waits for memory.
 */
static bool merge_by_items(const struct sort *sort, struct merge *merge)
{
	size_t from_stays = 0, from_moved = 0;
	bool open = true;

	while (open && from_stays + from_moved < sort->patience) {
		if (less(sort, next_of(merge, &merge->right), next_of(merge, &merge->left))) {
			open = take_one(merge, merge->stays);
			from_stays++;
			from_moved = 0;
		} else {
			open = take_one(merge, merge->moved);
			from_moved++;
			from_stays = 0;
		}
	}
	return open;
}

/* Takes the @count items of @run that are due before the next of @other, and then that one. */
static bool leap(const struct sort *sort, struct merge *merge, struct run *run, struct run *other,
		 size_t *count)
{
	size_t place = gallop(sort, next_of(merge, other), *run, merge->backwards,
			      run == &merge->left ? AFTER_EQUALS : BEFORE_EQUALS);

	*count = merge->backwards ? run->len - place : place;
	return take(merge, run, *count) && take_one(merge, other);
}

static bool merge_by_gallops(struct sort *sort, struct merge *merge)
{
	size_t from_left, from_right;

	sort->patience++;
	do {
		sort->patience -= sort->patience > 1;
		if (!leap(sort, merge, &merge->left, &merge->right, &from_left) ||
		    !leap(sort, merge, &merge->right, &merge->left, &from_right))
			return false;
	} while (from_left >= GOOD_GALLOP || from_right >= GOOD_GALLOP);
	sort->patience++;
	return true;
}

static void merge_runs(struct sort *sort, struct run left, struct run right)
{
	size_t in_place = gallop(sort, right.items[0], left, false, AFTER_EQUALS);
	struct merge merge = { .left = { left.items + in_place, left.len - in_place },
			       .right = right };
	bool open;

	if (!merge.left.len)
		return;
	merge.right.len = gallop(sort, left.items[left.len - 1], right, true, BEFORE_EQUALS);
	if (!merge.right.len)
		return;

	merge.backwards = merge.left.len > merge.right.len;
	merge.moved = merge.backwards ? &merge.right : &merge.left;
	merge.stays = merge.backwards ? &merge.left : &merge.right;
	merge.out = merge.backwards ? right.items + merge.right.len : merge.left.items;
	move_items(sort->scratch, merge.moved->items, merge.moved->len);
	merge.moved->items = sort->scratch;

	open = take_one(&merge, merge.stays);
	while (open)
		open = merge_by_items(sort, &merge) && merge_by_gallops(sort, &merge);
	take(&merge, merge.stays, merge.stays->len);
	take(&merge, merge.moved, merge.moved->len);
}

/* The stack of runs that wait to be merged. */

/* Merges the run below the top with the shorter of its neighbours. */
static void merge_near_top(struct sort *sort)
{
	struct run *top = &sort->runs[sort->run_count - 1];
	struct run *left = sort->run_count > 2 && top[-2].len < top->len ? top - 2 : top - 1;

	merge_runs(sort, left[0], left[1]);
	left[0].len += left[1].len;
	left[1] = *top;
	sort->run_count--;
}

/* Each run is to be longer than the next two together, which keeps the merges even. */
static bool is_balanced(const struct sort *sort)
{
	size_t count = sort->run_count;
	const struct run *top = &sort->runs[count - 1];

	return (count < 2 || top[-1].len > top->len) &&
	       (count < 3 || top[-2].len > top[-1].len + top->len) &&
	       (count < 4 || top[-3].len > top[-2].len + top[-1].len);
}

/* Making runs. */

/* Return: how many items rise, or strictly fall, from the start. Falling ones are turned round. */
static size_t find_run(const struct sort *sort, uint32_t *items, size_t count)
{
	size_t len = 2;
	bool falls;

	if (count < 2)
		return count;
	falls = less(sort, items[1], items[0]);
	while (len < count && less(sort, items[len], items[len - 1]) == falls)
		len++;
	for (size_t i = 0; falls && i < len / 2; i++) {
		uint32_t item = items[i];

		items[i] = items[len - 1 - i];
		items[len - 1 - i] = item;
	}
	return len;
}

static void lengthen_run(const struct sort *sort, struct run *run, size_t len)
{
	for (; run->len < len; run->len++) {
		uint32_t key = run->items[run->len];
		size_t place = bisect(sort, key, run->items, 0, run->len, AFTER_EQUALS);

		move_items(run->items + place + 1, run->items + place, run->len - place);
		run->items[place] = key;
	}
}

/* A length that divides @count into a power of two of runs, or slightly fewer. */
static size_t shortest_run(size_t count)
{
	size_t parts = 1;

	while (count / parts >= MIN_MERGE)
		parts *= 2;
	return (count + parts - 1) / parts;
}

static void timsort(uint32_t *items, uint32_t count, uint32_t *scratch, JSSortCompare *compare,
		    void *opaque)
{
	struct sort sort = { compare, opaque, scratch, .patience = GOOD_GALLOP };
	size_t shortest = shortest_run(count);

	for (size_t done = 0; done < count;) {
		struct run run = { items + done, find_run(&sort, items + done, count - done) };

		lengthen_run(&sort, &run, min(shortest, count - done));
		done += run.len;
		sort.runs[sort.run_count++] = run;
		while (!is_balanced(&sort))
			merge_near_top(&sort);
	}
	while (sort.run_count > 1)
		merge_near_top(&sort);
}

static void merge_sort(uint32_t *items, uint32_t count, uint32_t *scratch, JSSortCompare *compare,
		       void *opaque)
{
	uint32_t half = count / 2, left = 0, right = half;

	if (count < 2)
		return;
	merge_sort(items, half, scratch, compare, opaque);
	merge_sort(items + half, count - half, scratch, compare, opaque);
	move_items(scratch, items, half);
	for (uint32_t *out = items; left < half; out++) {
		bool swapped = right < count && compare(scratch[left], items[right], opaque) > 0;

		*out = swapped ? items[right++] : scratch[left++];
	}
}

void js_sort_setup(JSRuntime *rt)
{
	JS_SetSortFuncs(rt, timsort, merge_sort);
}
