/*
 * Packs one heap's pieces of native code into the chunks that it takes from the region.
 *
 * A piece is a row of cache lines, and goes in the first gap that it fits. What is known of the
 * pieces is kept on the ledger, so the executable pages hold nothing but code.
 */
#include <errno.h>
#include <unistd.h>

#include "js/code.h"
#include "js/code_region.h"

#define LINE JS_CODE_LINE
#define WORD_BITS 64

/*
 * An agent may hold this fraction of what is free in the region, which is 16 MiB at most. So the
 * greedy are refused first, and a tenant that has an instance on each of 64 threads leaves a third.
 */
#define SHARES 64

/*
 * Freeing an extent takes a system call, and a kill frees them all in one go. So a new one is this
 * fraction of what the agent holds, up to a number of chunks.
 */
#define GROWTH_PART 4
#define MAX_GROWTH 16U

/**
 * struct extent - chunks in a row
 * @lines:    how many they hold
 * @longest:  no gap has more lines than this
 * @charged:  bytes from @start to the end of the last page that was ever written to
 * @used:     a bit for each line that is in a piece
 * @last:     a bit for each line that ends a piece
 */
struct extent {
	struct weft_list link;
	struct weft_resource resource;
	struct js_code_space *space;
	char *start;
	unsigned int chunks, pieces;
	size_t lines, longest, charged;
	uint64_t *last;
	uint64_t used[];
};

static size_t units_for(size_t size, size_t unit)
{
	return (size + unit - 1) / unit;
}

/* Return: the first bit from @from on that is @value, or @count, which is whole words. */
static size_t next_bit(const uint64_t *bits, size_t count, size_t from, bool value)
{
	while (from < count) {
		uint64_t word = value ? bits[from / WORD_BITS] : ~bits[from / WORD_BITS];

		word >>= from % WORD_BITS;
		if (word)
			return from + __builtin_ctzll(word);
		from += WORD_BITS - from % WORD_BITS;
	}
	return count;
}

static void flip_bit(uint64_t *bits, size_t bit)
{
	bits[bit / WORD_BITS] ^= 1ULL << bit % WORD_BITS;
}

/* Makes a piece of free lines, or frees those of a piece. */
static void flip_piece(struct extent *extent, size_t first, size_t lines)
{
	for (size_t i = 0; i < lines; i++)
		flip_bit(extent->used, first + i);
	flip_bit(extent->last, first + lines - 1);
}

/* Return: how many lines it had. */
static size_t remove_piece(struct extent *extent, size_t first)
{
	size_t lines = next_bit(extent->last, extent->lines, first, true) + 1 - first;

	flip_piece(extent, first, lines);
	extent->longest = extent->lines;
	return lines;
}

static char *add_piece(struct extent *extent, size_t lines)
{
	size_t end = 0, longest = 0;

	if (lines > extent->longest)
		return NULL;
	while (end < extent->lines) {
		size_t first = next_bit(extent->used, extent->lines, end, false);

		end = next_bit(extent->used, extent->lines, first, true);
		if (end - first >= lines) {
			flip_piece(extent, first, lines);
			extent->pieces++;
			return extent->start + first * LINE;
		}
		longest = max(longest, end - first);
	}
	extent->longest = longest;
	return NULL;
}

bool js_code_has_room(const struct weft_ledger *ledger, size_t size)
{
	for (; ledger; ledger = ledger->parent) {
		if (ledger->used + size > ledger->limit)
			return false;
	}
	return true;
}

static void release_extent(struct weft_resource *resource)
{
	struct extent *extent = container_of(resource, struct extent, resource);
	struct js_code_space *space = extent->space;

	js_region_give_back(extent->start, extent->chunks, extent->charged);
	space->account->chunks -= extent->chunks;
	space->account->charged -= extent->charged;
	weft_ledger_refund(space->ledger, extent->charged);
	weft_ledger_disown(resource);
	weft_list_del(&extent->link);
	weft_ledger_free(space->ledger, extent);
}

static struct extent *add_extent(struct js_code_space *space, size_t chunks)
{
	size_t lines = chunks * js_region_chunk_size() / LINE, words = lines / WORD_BITS;
	size_t bytes = sizeof(struct extent) + 2 * words * sizeof(uint64_t);
	struct extent *extent;

	if (space->account->chunks + chunks > js_region_free_chunks() / SHARES ||
	    !js_code_has_room(space->ledger, bytes))
		return NULL;
	extent = weft_ledger_zalloc(space->ledger, bytes);
	if (!extent)
		return NULL;
	extent->start = js_region_take(chunks, extent);
	if (!extent->start) {
		weft_ledger_free(space->ledger, extent);
		return NULL;
	}
	extent->space = space;
	extent->chunks = chunks;
	extent->lines = extent->longest = lines;
	extent->last = extent->used + words;
	space->account->chunks += chunks;
	weft_list_add_tail(&extent->link, &space->extents);
	weft_ledger_own(space->ledger, &extent->resource, release_extent);
	return extent;
}

void js_code_space_init(struct js_code_space *space, struct weft_ledger *ledger,
			struct js_code_account *account)
{
	space->ledger = ledger;
	space->account = account;
	weft_list_init(&space->extents);
}

void *js_code_reserve(struct js_code_space *space, size_t size)
{
	size_t lines = units_for(size, LINE), needed, wanted;
	struct extent *extent = NULL;

	if (!size || size > JS_REGION_MAX_RUN * js_region_chunk_size())
		return NULL;
	for (struct weft_list *at = space->extents.next; at != &space->extents; at = at->next) {
		char *code = add_piece(container_of(at, struct extent, link), lines);

		if (code)
			return code;
	}
	needed = units_for(size, js_region_chunk_size());
	wanted = min(space->account->chunks / GROWTH_PART, MAX_GROWTH);
	if (wanted > needed)
		extent = add_extent(space, wanted);
	extent = extent ?: add_extent(space, needed);
	return extent ? add_piece(extent, lines) : NULL;
}

static int charge_up_to(struct extent *extent, size_t end)
{
	struct js_code_space *space = extent->space;
	size_t page_size = getpagesize(), more;

	if (end <= extent->charged)
		return 0;
	more = units_for(end, page_size) * page_size - extent->charged;
	if (!js_code_has_room(space->ledger, more) ||
	    js_region_populate(extent->start + extent->charged, more))
		return -ENOMEM;
	weft_ledger_charge(space->ledger, more);
	extent->charged += more;
	space->account->charged += more;
	return 0;
}

int js_code_install(struct js_code_space *space, void *code, const void *bytes, size_t size)
{
	struct extent *extent = js_region_owner(code);
	size_t offset = (char *)code - extent->start;

	if (charge_up_to(extent, offset + size))
		return -ENOMEM;
	remove_piece(extent, offset / LINE);
	flip_piece(extent, offset / LINE, max(units_for(size, LINE), (size_t)1));
	js_region_write(code, bytes, size);
	space->account->written += size;
	return 0;
}

void js_code_free(struct js_code_space *space, void *code)
{
	struct extent *extent = js_region_owner(code);
	size_t offset = (char *)code - extent->start;
	size_t size = remove_piece(extent, offset / LINE) * LINE;

	if (!--extent->pieces)
		release_extent(&extent->resource);
	else if (offset < extent->charged)
		js_region_erase(code, min(size, extent->charged - offset));
}
