/*
 * Loops over runs of code units, a word or a vector at a time. Most runs are a few bytes long, and
 * for those a call of libc costs more than the work. Nothing here reads outside its run.
 */
#ifndef WEFT_ENGINE_STRINGS_UNITS_H
#define WEFT_ENGINE_STRINGS_UNITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "engine/types.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is its lowest");

typedef uint8_t js_u8x16 __attribute__((vector_size(16)));
typedef uint16_t js_u16x8 __attribute__((vector_size(16)));
typedef uint64_t js_u64x2 __attribute__((vector_size(16)));

#define JS_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define JS_EACH_UNIT(unit) (UINT64_C(0x0001000100010001) * (unit))

static JS_ALWAYS_INLINE uint32_t js_load32(const void *from)
{
	uint32_t word;

	memcpy(&word, from, sizeof(word));
	return word;
}

static JS_ALWAYS_INLINE uint64_t js_load64(const void *from)
{
	uint64_t word;

	memcpy(&word, from, sizeof(word));
	return word;
}

static JS_ALWAYS_INLINE js_u8x16 js_load128(const void *from)
{
	js_u8x16 vector;

	memcpy(&vector, from, sizeof(vector));
	return vector;
}

/* The two halves of a vector, or'ed together. */
static JS_ALWAYS_INLINE uint64_t js_fold128(js_u8x16 vector)
{
	return ((js_u64x2)vector)[0] | ((js_u64x2)vector)[1];
}

/* The first byte of @vector that is not zero, or 16. */
static JS_ALWAYS_INLINE size_t js_first_set128(js_u8x16 vector)
{
	uint64_t low = ((js_u64x2)vector)[0], high = ((js_u64x2)vector)[1];

	return low ? __builtin_ctzll(low) / 8 : high ? 8 + __builtin_ctzll(high) / 8 : 16;
}

static JS_ALWAYS_INLINE uint32_t js_unit_at(const void *units, bool wide, size_t index)
{
	return wide ? ((const uint16_t *)units)[index] : ((const uint8_t *)units)[index];
}

/* Eight Latin-1 characters as UTF-16, and back. */

static JS_ALWAYS_INLINE js_u8x16 js_widen8(uint64_t narrow)
{
	return __builtin_shufflevector((js_u8x16)(js_u64x2){ narrow, 0 }, (js_u8x16){ 0 }, 0, 16, 1,
				       17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

static JS_ALWAYS_INLINE js_u8x16 js_narrow16(js_u8x16 first, js_u8x16 second)
{
	return __builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24,
				       26, 28, 30);
}

static JS_ALWAYS_INLINE uint64_t js_narrow8(js_u8x16 wide)
{
	return ((js_u64x2)js_narrow16(wide, wide))[0];
}

/* A short run is covered by two moves that overlap. */
static JS_ALWAYS_INLINE void js_copy_bytes(void *to, const void *from, size_t len)
{
	const uint8_t *in = from;
	uint8_t *out = to;

	/* Or gcc warns of the branches that a short array never takes. */
	__asm__("" : "+r"(in), "+r"(out));
	if (len >= 8) {
		if (len <= 16) {
			memcpy(out, in, 8);
			memcpy(out + len - 8, in + len - 8, 8);
		} else if (len <= 32) {
			memcpy(out, in, 16);
			memcpy(out + len - 16, in + len - 16, 16);
		} else {
			memcpy(out, in, len);
		}
	} else if (len >= 4) {
		memcpy(out, in, 4);
		memcpy(out + len - 4, in + len - 4, 4);
	} else if (len) {
		out[0] = in[0];
		out[len / 2] = in[len / 2];
		out[len - 1] = in[len - 1];
	}
}

static JS_ALWAYS_INLINE bool js_same_bytes(const void *first, const void *second, size_t len)
{
	const uint8_t *a = first, *b = second;

	if (len > 16)
		return js_load64(a) == js_load64(b) && !memcmp(a, b, len);
	if (len >= 8)
		return js_load64(a) == js_load64(b) &&
		       js_load64(a + len - 8) == js_load64(b + len - 8);
	if (len >= 4)
		return js_load32(a) == js_load32(b) &&
		       js_load32(a + len - 4) == js_load32(b + len - 4);
	return !len || (a[0] == b[0] && a[len / 2] == b[len / 2] && a[len - 1] == b[len - 1]);
}

/* A vector that has each of from 1 to 16 bytes at least once, and no other. */
static JS_ALWAYS_INLINE js_u8x16 js_load_short(const uint8_t *bytes, size_t len)
{
	uint64_t word;

	if (len >= 8)
		return (js_u8x16)(js_u64x2){ js_load64(bytes), js_load64(bytes + len - 8) };
	if (len >= 4)
		word = js_load32(bytes) | (uint64_t)js_load32(bytes + len - 4) << 32;
	else
		word = bytes[0] * UINT64_C(0x0101010101010000) | bytes[len / 2] << 8 |
		       bytes[len - 1];
	return (js_u8x16)(js_u64x2){ word, word };
}

static inline void js_widen(uint16_t *to, const uint8_t *from, size_t len)
{
	js_u8x16 wide;

	if (len < 8) {
		for (size_t i = 0; i < len; i++)
			to[i] = from[i];
		return;
	}
	for (size_t i = 0; i < len - 8; i += 8) {
		wide = js_widen8(js_load64(from + i));
		memcpy(to + i, &wide, sizeof(wide));
	}
	wide = js_widen8(js_load64(from + len - 8));
	memcpy(to + len - 8, &wide, sizeof(wide));
}

/* Keeps the low byte of each unit. */
static inline void js_narrow(uint8_t *to, const uint16_t *from, size_t len)
{
	uint64_t narrow;

	if (len < 8) {
		for (size_t i = 0; i < len; i++)
			to[i] = (uint8_t)from[i];
		return;
	}
	for (size_t i = 0; i < len - 8; i += 8) {
		narrow = js_narrow8(js_load128(from + i));
		memcpy(to + i, &narrow, sizeof(narrow));
	}
	narrow = js_narrow8(js_load128(from + len - 8));
	memcpy(to + len - 8, &narrow, sizeof(narrow));
}

static inline bool js_fits_latin1(const uint16_t *units, size_t len)
{
	uint64_t seen = 0;

	if (len < 8) {
		for (size_t i = 0; i < len; i++)
			seen |= units[i];
	} else {
		js_u8x16 all = js_load128(units + len - 8);

		for (size_t i = 0; i < len - 8; i += 8)
			all |= js_load128(units + i);
		seen = js_fold128(all);
	}
	return !(seen & JS_EACH_UNIT(0xff00));
}

/* How many of the first bytes are ASCII. */
static JS_ALWAYS_INLINE size_t js_ascii_prefix8(const uint8_t *bytes, size_t len)
{
	size_t i = 0;

	if (len - 1 < 16 && !(js_fold128(js_load_short(bytes, len)) & JS_EACH_BYTE(0x80)))
		return len;
	while (i + 32 <= len && !(js_fold128(js_load128(bytes + i) | js_load128(bytes + i + 16)) &
				  JS_EACH_BYTE(0x80)))
		i += 32;
	while (i + 8 <= len && !(js_load64(bytes + i) & JS_EACH_BYTE(0x80)))
		i += 8;
	if (len >= 8 && i + 8 > len && !(js_load64(bytes + len - 8) & JS_EACH_BYTE(0x80)))
		return len;
	while (i < len && bytes[i] < 0x80)
		i++;
	return i;
}

static inline size_t js_ascii_prefix16(const uint16_t *units, size_t len)
{
	size_t i = 0;

	while (i + 16 <= len && !(js_fold128(js_load128(units + i) | js_load128(units + i + 8)) &
				  JS_EACH_UNIT(0xff80)))
		i += 16;
	while (i + 4 <= len && !(js_load64(units + i) & JS_EACH_UNIT(0xff80)))
		i += 4;
	while (i < len && units[i] < 0x80)
		i++;
	return i;
}

/* The bit that tells the cases apart, in each byte that is one of the 26 letters from @first. */
static JS_ALWAYS_INLINE js_u8x16 js_case_bits(js_u8x16 bytes, uint8_t first)
{
	return (js_u8x16)(bytes - first < 26) & 0x20;
}

/* Wide units that go to a narrow run must fit it. */
static JS_ALWAYS_INLINE void js_copy_units(void *to, bool to_wide, const void *from, bool from_wide,
					   size_t len)
{
	if (to_wide == from_wide)
		js_copy_bytes(to, from, len << to_wide);
	else if (to_wide)
		js_widen(to, from, len);
	else
		js_narrow(to, from, len);
}

/* As memcmp(), but by code unit. */
static inline int js_compare_units(const void *a, bool a_wide, const void *b, bool b_wide,
				   size_t len)
{
	size_t i = 0;

	if (!a_wide && !b_wide)
		return memcmp(a, b, len);
	for (; i + 8 <= len; i += 8) {
		js_u8x16 x = a_wide ? js_load128((const uint16_t *)a + i) :
				      js_widen8(js_load64((const uint8_t *)a + i));
		js_u8x16 y = b_wide ? js_load128((const uint16_t *)b + i) :
				      js_widen8(js_load64((const uint8_t *)b + i));

		if (js_fold128(x ^ y))
			break;
	}
	for (; i < len; i++) {
		int difference = (int)js_unit_at(a, a_wide, i) - (int)js_unit_at(b, b_wide, i);

		if (difference)
			return difference;
	}
	return 0;
}

#endif
