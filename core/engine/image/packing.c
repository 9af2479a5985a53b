/* Packing text by referring to what it repeats, and unpacking it. */
#include "engine/image/packing.h"

#include <string.h>

#define MIN_REPEAT 4
#define LONG_COUNT 15
#define REPEAT_HASH_BITS 12

static uint64_t load_text_word(const uint8_t *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return word;
}

/* Of the first five bytes, since a shorter repeat saves little and may hide a longer one. */
static unsigned int hash_of_repeat(uint64_t word)
{
	return (word << 24) * 0x9e3779b97f4a7c15 >> (64 - REPEAT_HASH_BITS);
}

/* Both texts have a word to read at any place before @limit. */
static size_t repeat_length(const uint8_t *at, const uint8_t *earlier, const uint8_t *limit)
{
	size_t length = 0;

	_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte is the lowest");
	for (; at + length < limit; length += sizeof(uint64_t)) {
		uint64_t unlike = load_text_word(at + length) ^ load_text_word(earlier + length);

		if (unlike)
			return length + __builtin_ctzll(unlike) / 8;
	}
	return length;
}

static void copy_in_strides(uint8_t *to, const uint8_t *from, size_t size)
{
	size_t done = 0;

	do {
		__builtin_memcpy(to + done, from + done, PACKING_SLACK);
		done += PACKING_SLACK;
	} while (done < size);
}

static uint8_t *pack_rest_of_count(uint8_t *out, size_t count)
{
	if (count < LONG_COUNT)
		return out;
	for (count -= LONG_COUNT; count >= UINT8_MAX; count -= UINT8_MAX)
		*out++ = UINT8_MAX;
	*out++ = count;
	return out;
}

static uint8_t *pack_counts(uint8_t *out, size_t plain, size_t repeated)
{
	*out++ = (plain < LONG_COUNT ? plain : LONG_COUNT) << 4 |
		 (repeated < LONG_COUNT ? repeated : LONG_COUNT);
	return pack_rest_of_count(out, plain);
}

static uint8_t *pack_block(uint8_t *out, const uint8_t *text, size_t size)
{
	const uint8_t *limit = text + (size > PACKING_SLACK ? size - PACKING_SLACK : 0);
	uint16_t last_seen[1 << REPEAT_HASH_BITS] = { 0 };
	const uint8_t *plain = text;

	for (const uint8_t *at = text + 1; at < limit;) {
		uint64_t word = load_text_word(at);
		uint16_t *seen = &last_seen[hash_of_repeat(word)];
		const uint8_t *earlier = text + *seen;
		size_t length;

		*seen = at - text;
		if ((uint32_t)word != (uint32_t)load_text_word(earlier)) {
			/* The longer that nothing repeats, the less closely it looks. */
			at += 1 + (at - plain) / 64;
			continue;
		}
		length = repeat_length(at, earlier, limit);
		for (; at > plain && earlier > text && at[-1] == earlier[-1]; at--, earlier--)
			length++;
		out = pack_counts(out, at - plain, length - MIN_REPEAT);
		copy_in_strides(out, plain, at - plain);
		out += at - plain;
		*out++ = at - earlier;
		*out++ = (at - earlier) >> 8;
		out = pack_rest_of_count(out, length - MIN_REPEAT);
		plain = at += length;
	}
	size -= plain - text;
	return (uint8_t *)memcpy(out = pack_counts(out, size, 0), plain, size) + size;
}

static size_t unpack_count(const uint8_t **packed, size_t count)
{
	if (count == LONG_COUNT) {
		do
			count += **packed;
		while (*(*packed)++ == UINT8_MAX);
	}
	return count;
}

static void unpack_block(uint8_t *out, const uint8_t *packed, size_t wanted)
{
	for (const uint8_t *end = out + wanted;;) {
		uint8_t counts = *packed++;
		size_t count = unpack_count(&packed, counts >> 4), distance;

		copy_in_strides(out, packed, count);
		out += count;
		if (out >= end)
			return;
		packed += count + 2;
		distance = packed[-2] | packed[-1] << 8;
		count = unpack_count(&packed, counts & LONG_COUNT) + MIN_REPEAT;
		if (distance >= PACKING_SLACK) {
			copy_in_strides(out, out - distance, count);
		} else {
			for (size_t i = 0; i < count; i++)
				out[i] = (out - distance)[i];
		}
		out += count;
	}
}
