/*
 * Passes over text 16 bytes at a time, up to the first unit in one of a few ranges, or the first two
 * such units at a given distance. sljit cannot compare vectors, so the code calls the functions here.
 */
#include "engine/regexp/native/translator.h"

#define BLOCK_SIZE 16
#define MAX_STOP_RANGES 8
/* Of a thousand units. If more are stops, a call passes too few of them to pay. */
#define MAX_STOP_SHARE 130
/* If fewer are, testing a second unit costs more than it saves. */
#define MIN_PAIRED_SHARE 12
#define MAX_PAIRED_RANGES (MAX_STOP_RANGES / 2)

typedef uint8_t block_u8 __attribute__((vector_size(BLOCK_SIZE)));
typedef int8_t block_s8 __attribute__((vector_size(BLOCK_SIZE)));
typedef uint16_t block_u16 __attribute__((vector_size(BLOCK_SIZE)));
typedef int16_t block_s16 __attribute__((vector_size(BLOCK_SIZE)));
typedef uint64_t block_u64 __attribute__((vector_size(BLOCK_SIZE), aligned(1), may_alias));

/*
 * Adding the bias takes a range's first unit to the lowest signed value, and its last to the top. So
 * one signed comparison, which every processor has for vectors, finds the units outside it.
 */
struct stop_range {
	uint64_t bias[2], top[2];
};

struct stop_ranges {
	struct stop_range ranges[MAX_STOP_RANGES];
	uint32_t count;
};

SPECIALIZED block_u64 units_outside(block_u64 units, const struct stop_range *range, bool is_wide)
{
	block_u64 bias = *(const block_u64 *)range->bias, top = *(const block_u64 *)range->top;

	if (is_wide)
		return (block_u64)((block_s16)((block_u16)units + (block_u16)bias) >
				   (block_s16)top);
	return (block_u64)((block_s8)((block_u8)units + (block_u8)bias) > (block_s8)top);
}

SPECIALIZED block_u64 units_passed(const char *block, const struct stop_range *ranges, int count,
				   bool is_wide)
{
	block_u64 units = *(const block_u64 *)block, passed = units_outside(units, ranges, is_wide);

#pragma GCC unroll 8
	for (int i = 1; i < count; i++)
		passed &= units_outside(units, ranges + i, is_wide);
	return passed;
}

/*
 * At least a block is left. The last block overlaps the one before, so no read goes past @length. If
 * @is_paired, @count more ranges follow, and then how many bytes further on they apply.
 */
SPECIALIZED size_t find_stop(const char *text, size_t index, size_t length,
			     const struct stop_range *ranges, int count, bool is_wide,
			     bool is_paired)
{
	size_t last = (length << is_wide) - BLOCK_SIZE;
	const char *further = is_paired ? text + *(const uint64_t *)(ranges + count + count) : NULL;

	for (size_t at = index << is_wide;; at = at + BLOCK_SIZE < last ? at + BLOCK_SIZE : last) {
		block_u64 passed = units_passed(text + at, ranges, count, is_wide);

		if (is_paired)
			passed |= units_passed(further + at, ranges + count, count, is_wide);
		if (~(passed[0] & passed[1])) {
			size_t bit = ~passed[0] ? ctz64(~passed[0]) : 64 + ctz64(~passed[1]);

			return (at + bit / 8) >> is_wide;
		}
		if (at == last)
			return length;
	}
}

typedef size_t stop_finder(const char *text, size_t index, size_t length,
			   const struct stop_range *ranges);

#define STOP_FINDERS(name, count, is_paired)                                            \
	static size_t find_narrow_##name(const char *text, size_t index, size_t length, \
					 const struct stop_range *ranges)               \
	{                                                                               \
		return find_stop(text, index, length, ranges, count, false, is_paired); \
	}                                                                               \
	static size_t find_wide_##name(const char *text, size_t index, size_t length,   \
				       const struct stop_range *ranges)                 \
	{                                                                               \
		return find_stop(text, index, length, ranges, count, true, is_paired);  \
	}

STOP_FINDERS(stop_of_1, 1, false)
STOP_FINDERS(stop_of_2, 2, false)
STOP_FINDERS(stop_of_4, 4, false)
STOP_FINDERS(stop_of_8, 8, false)
STOP_FINDERS(stops_of_1, 1, true)
STOP_FINDERS(stops_of_2, 2, true)
STOP_FINDERS(stops_of_4, 4, true)

/* By the logarithm of the number of ranges, and then by width. */
static stop_finder *const stop_finders[][2] = {
	{ find_narrow_stop_of_1, find_wide_stop_of_1 },
	{ find_narrow_stop_of_2, find_wide_stop_of_2 },
	{ find_narrow_stop_of_4, find_wide_stop_of_4 },
	{ find_narrow_stop_of_8, find_wide_stop_of_8 },
};

static stop_finder *const paired_stop_finders[][2] = {
	{ find_narrow_stops_of_1, find_wide_stops_of_1 },
	{ find_narrow_stops_of_2, find_wide_stops_of_2 },
	{ find_narrow_stops_of_4, find_wide_stops_of_4 },
};

/* A range beyond the most is only counted. */
static void add_stops(struct stop_ranges *stops, uint32_t first, uint32_t end, bool is_wide)
{
	uint64_t lanes = is_wide ? 0x0001000100010001 : 0x0101010101010101;
	uint32_t mask = is_wide ? 0xffff : 0xff, sign = mask / 2 + 1;
	uint64_t bias = ((sign - first) & mask) * lanes;
	uint64_t top = ((sign + end - 1 - first) & mask) * lanes;

	if (first < end && stops->count++ < MAX_STOP_RANGES)
		stops->ranges[stops->count - 1] =
			(struct stop_range){ { bias, bias }, { top, top } };
}

/* Stops at the units above 255 that are not in @passed. A pair is left to the caller. */
static void add_high_stops(const struct translator *t, struct stop_ranges *stops,
			   const uint32_t *passed)
{
	uint32_t count = passed[0], before = stops->count;

	for (uint32_t i = 0; i <= count && stops->count <= MAX_STOP_RANGES; i += 2)
		add_stops(stops, i ? passed[i] : 256,
			  i < count ? min_uint32(passed[i + 1], 0x10000) : 0x10000, true);
	if (t->program->encoding == CODE_POINTS && count &&
	    (count > 1 || stops->count > before || passed[1] > 256))
		add_stops(stops, 0xd800, 0xe000, true);
}

static struct stop_ranges list_stops(const struct translator *t, struct byte_set stops,
				     const uint32_t *passed)
{
	struct byte_set others = other_bytes(&stops);
	struct stop_ranges list = { 0 };

	for (unsigned first = next_member(&stops, 0), end; first < 256;
	     first = next_member(&stops, end)) {
		end = next_member(&others, first);
		add_stops(&list, first, end, t->is_wide);
	}
	if (t->is_wide)
		add_high_stops(t, &list, passed);
	return list;
}

static const uint32_t *others_failing(const struct byte_set *guard)
{
	return set_has(guard, GUARD_HIGH) ? no_others : all_others;
}

/* A guess at how many of a thousand units of prose, markup or code are in @set. */
static uint32_t share_of(const struct byte_set *set)
{
	uint32_t share = set_has(set, '\n') ? LINE_BREAK_SHARE : 0;

	for (unsigned byte = ' '; (byte = next_member(set, byte)) <= '~'; byte++) {
		if (byte == ' ')
			share += 150;
		else if (byte >= 'a' && byte <= 'z')
			share += is_one_of(byte, "etaoinsr") ? 55 : 14;
		else
			share += 3;
	}
	return share;
}

/* The least power of two from @count, which is from 1 to 8. */
static uint32_t rounded_count(uint32_t count)
{
	return count <= 2 ? count : count <= 4 ? 4 : 8;
}

/* Repeats a range to make up @count. Returns their offset from R_DATA. */
static sljit_sw store_stops(struct translator *t, struct stop_ranges *list, uint32_t count)
{
	while (list->count < count)
		list->ranges[list->count++] = list->ranges[0];
	return add_constants(t, (const uint64_t *)list->ranges,
			     count * sizeof(list->ranges[0]) / sizeof(uint64_t));
}

/* The finder looks at the units that are @near and @far from each position. Keeps R_OTHER. */
static void call_finder(struct translator *t, stop_finder *finder, sljit_sw ranges, uint32_t near,
			uint32_t far)
{
	struct target *done = new_target(t);

	compute(t, SLJIT_ADD, R_A, R_POSITION, NUMBER(far + (BLOCK_SIZE >> t->is_wide)));
	branch(t, R_A, SLJIT_GREATER, R_LENGTH, done);
	move(t, FRAME(saved), R_OTHER);
	compute(t, SLJIT_ADD, R_CHAR, R_TEXT, NUMBER(near << t->is_wide));
	move(t, R_A, R_POSITION);
	compute(t, SLJIT_SUB, R_B, R_LENGTH, NUMBER(far));
	compute(t, SLJIT_ADD, R_C, R_DATA, NUMBER(ranges));
	CALL_C(t, SLJIT_ARGS4(W, P, W, W, P), finder);
	move(t, R_POSITION, R_RESULT);
	move(t, R_OTHER, FRAME(saved));
	if (far)
		leave_pair(t, FORWARD);
	place(t, done);
	forget_byte(t);
}

static void skip_to_listed(struct translator *t, struct stop_ranges *list, uint32_t offset)
{
	uint32_t count = rounded_count(list->count);

	call_finder(t, stop_finders[ctz32(count)][t->is_wide], store_stops(t, list, count), offset,
		    offset);
}

/*
 * Moves forwards, but never over one of the bytes @stops, nor over a higher character that is not in
 * the list of points @passed. It may end sooner, or emit nothing, so a plain loop has to follow.
 */
static void skip_to_stop(struct translator *t, struct byte_set stops, const uint32_t *passed)
{
	struct stop_ranges list;

	if (share_of(&stops) > MAX_STOP_SHARE)
		return;
	list = list_stops(t, stops, passed);
	if (list.count && list.count <= MAX_STOP_RANGES)
		skip_to_listed(t, &list, 0);
}

/* One unit of the prefix. Its share is above a thousand if there is none. */
struct probe {
	struct stop_ranges list;
	uint32_t offset, share;
};

static struct probe rarest_probe(const struct translator *t, uint32_t max_ranges,
				 uint32_t taken_offset)
{
	struct probe best = { .share = 1001 };

	for (uint32_t offset = 0; offset < t->prefix.length; offset++) {
		const struct byte_set *guard = &t->prefix.units[offset];
		struct probe probe = { list_stops(t, *guard, others_failing(guard)), offset,
				       share_of(guard) };

		if (offset != taken_offset && probe.share < best.share && probe.list.count &&
		    probe.list.count <= max_ranges)
			best = probe;
	}
	return best;
}

static void skip_to_both(struct translator *t, struct probe *near, struct probe *far)
{
	uint32_t count = rounded_count(max_uint32(near->list.count, far->list.count));
	uint64_t distance = (far->offset - near->offset) << t->is_wide;

	add_constants(t, &distance, 1);
	store_stops(t, &far->list, count);
	call_finder(t, paired_stop_finders[ctz32(count)][t->is_wide],
		    store_stops(t, &near->list, count), near->offset, far->offset);
}

/* As skip_to_stop(), but never over the start of a match. Returns false if it emits nothing. */
static bool skip_to_prefix(struct translator *t)
{
	struct probe alone = rarest_probe(t, MAX_STOP_RANGES, MAX_PREFIX);
	struct probe a = rarest_probe(t, MAX_PAIRED_RANGES, MAX_PREFIX);
	struct probe b = rarest_probe(t, MAX_PAIRED_RANGES, a.offset);
	uint32_t paired_share = a.share * b.share / 1000;

	if (alone.share >= MIN_PAIRED_SHARE && b.share <= 1000 && paired_share <= MAX_STOP_SHARE &&
	    2 * paired_share < alone.share)
		skip_to_both(t, a.offset < b.offset ? &a : &b, a.offset < b.offset ? &b : &a);
	else if (alone.share <= MAX_STOP_SHARE)
		skip_to_listed(t, &alone.list, alone.offset);
	else
		return false;
	return true;
}
