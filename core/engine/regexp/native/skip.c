/*
 * Passes over text 16 bytes at a time, up to the first unit in one of a few ranges. sljit cannot
 * compare vectors, so the code calls one of the functions here.
 */
#include "engine/regexp/native/translator.h"

#define BLOCK_SIZE 16
#define MAX_STOP_RANGES 8
#define MAX_STOP_LETTERS 3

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

/* At least a block is left. The last block overlaps the one before, so no read leaves the text. */
SPECIALIZED size_t find_stop(const char *text, size_t index, size_t length,
			     const struct stop_range *ranges, int count, bool is_wide)
{
	size_t last = (length << is_wide) - BLOCK_SIZE;

	for (size_t at = index << is_wide;; at = at + BLOCK_SIZE < last ? at + BLOCK_SIZE : last) {
		block_u64 units = *(const block_u64 *)(text + at);
		block_u64 passed = units_outside(units, ranges, is_wide);

#pragma GCC unroll 8
		for (int i = 1; i < count; i++)
			passed &= units_outside(units, ranges + i, is_wide);
		if (~(passed[0] & passed[1])) {
			size_t bit = ~passed[0] ? ctz64(~passed[0]) : 64 + ctz64(~passed[1]);

			return (at + bit / 8) >> is_wide;
		}
		if (at == last)
			return length;
	}
}

#define STOP_FINDER(name, count, is_wide)                                      \
	static size_t name(const char *text, size_t index, size_t length,      \
			   const struct stop_range *ranges)                    \
	{                                                                      \
		return find_stop(text, index, length, ranges, count, is_wide); \
	}

STOP_FINDER(find_narrow_stop_of_1, 1, false)
STOP_FINDER(find_narrow_stop_of_2, 2, false)
STOP_FINDER(find_narrow_stop_of_4, 4, false)
STOP_FINDER(find_narrow_stop_of_8, 8, false)
STOP_FINDER(find_wide_stop_of_1, 1, true)
STOP_FINDER(find_wide_stop_of_2, 2, true)
STOP_FINDER(find_wide_stop_of_4, 4, true)
STOP_FINDER(find_wide_stop_of_8, 8, true)

static typeof(find_wide_stop_of_1) *const stop_finders[2][4] = {
	{ find_narrow_stop_of_1, find_narrow_stop_of_2, find_narrow_stop_of_4,
	  find_narrow_stop_of_8 },
	{ find_wide_stop_of_1, find_wide_stop_of_2, find_wide_stop_of_4, find_wide_stop_of_8 },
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

/* In most texts a space or a small letter comes too soon for a call to pay. */
static bool stops_are_rare(const struct byte_set *stops)
{
	int letters = 0;

	for (unsigned letter = 'a'; letter <= 'z'; letter++)
		letters += set_has(stops, letter);
	return letters <= MAX_STOP_LETTERS && !set_has(stops, ' ');
}

/*
 * Moves forwards, but never over one of the bytes @stops, nor over a higher character that is not in
 * the list of points @passed. It may end sooner, or emit nothing, so a plain loop has to follow.
 */
static void skip_to_stop(struct translator *t, struct byte_set stops, const uint32_t *passed)
{
	struct byte_set others = other_bytes(&stops);
	struct stop_ranges list = { 0 };
	struct target *done;
	sljit_sw offset;

	if (!stops_are_rare(&stops))
		return;
	for (unsigned first = next_member(&stops, 0), end; first < 256;
	     first = next_member(&stops, end)) {
		end = next_member(&others, first);
		add_stops(&list, first, end, t->is_wide);
	}
	if (t->is_wide)
		add_high_stops(t, &list, passed);
	if (!list.count || list.count > MAX_STOP_RANGES)
		return;
	while (list.count & (list.count - 1))
		list.ranges[list.count++] = list.ranges[0];
	offset = add_constants(t, (const uint64_t *)list.ranges,
			       list.count * sizeof(list.ranges[0]) / sizeof(uint64_t));

	done = new_target(t);
	compute(t, SLJIT_ADD, R_A, R_POSITION, NUMBER(BLOCK_SIZE >> t->is_wide));
	branch(t, R_A, SLJIT_GREATER, R_LENGTH, done);
	move(t, FRAME(saved), R_OTHER);
	move(t, R_CHAR, R_TEXT);
	move(t, R_A, R_POSITION);
	move(t, R_B, R_LENGTH);
	compute(t, SLJIT_ADD, R_C, R_DATA, NUMBER(offset));
	CALL_C(t, SLJIT_ARGS4(W, P, W, W, P), stop_finders[t->is_wide][ctz32(list.count)]);
	move(t, R_POSITION, R_RESULT);
	move(t, R_OTHER, FRAME(saved));
	place(t, done);
	forget_byte(t);
}
