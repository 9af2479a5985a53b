/*
 * How the matcher reads its text. Every function takes the encoding as a constant, so that the
 * matcher is compiled once for each. With CODE_POINTS, no position is inside a surrogate pair.
 */
#ifndef WEFT_ENGINE_REGEXP_TEXT_H
#define WEFT_ENGINE_REGEXP_TEXT_H

#include "engine/regexp/tree.h"

#define SPECIALIZED static inline __attribute__((always_inline))

/* The text, and the parts of the program that test it. */
struct subject {
	enum encoding encoding;
	const void *units;
	size_t length;
	const uint32_t *data; /* which is also the code's end */
	const uint8_t *tables;
};

SPECIALIZED uint32_t unit_at(struct subject s, size_t index)
{
	return s.encoding == LATIN1 ? ((const uint8_t *)s.units)[index] :
				      ((const uint16_t *)s.units)[index];
}

SPECIALIZED bool splits_pair(struct subject s, size_t index)
{
	return s.encoding == CODE_POINTS && index && index < s.length &&
	       is_lo_surrogate(unit_at(s, index)) && is_hi_surrogate(unit_at(s, index - 1));
}

/* Reads the character after *@index, and moves over it. */
SPECIALIZED uint32_t read_forward(struct subject s, size_t *index)
{
	uint32_t unit = unit_at(s, (*index)++);

	if (s.encoding == CODE_POINTS && is_hi_surrogate(unit) && splits_pair(s, *index))
		return from_surrogate(unit, unit_at(s, (*index)++));
	return unit;
}

SPECIALIZED uint32_t read_backward(struct subject s, size_t *index)
{
	uint32_t unit = unit_at(s, --*index);

	return splits_pair(s, *index) ? from_surrogate(unit_at(s, --*index), unit) : unit;
}

SPECIALIZED bool passes_test(uint32_t unit, uint32_t test)
{
	return (unit | (test >> 8 & 0xff)) == test >> 16;
}

SPECIALIZED bool has_byte(struct subject s, uint32_t set, size_t byte)
{
	return (s.tables + (set & ~0xffu))[byte] & (uint8_t)set;
}

/* What a guard is asked about at @index. */
SPECIALIZED size_t guard_byte(struct subject s, size_t index)
{
	return index < s.length ? min_uint32(unit_at(s, index), GUARD_HIGH) : GUARD_END;
}

/* @operands are a class's two words. */
SPECIALIZED bool class_has(struct subject s, const uint32_t *operands, uint32_t character)
{
	const uint32_t *others = s.data + operands[1];

	if (likely(character < 256))
		return has_byte(s, operands[0], character);
	return count_points(others + 1, others[0], character) & 1;
}

/* Moves *@index over a character, and tells whether it was in the class. */
SPECIALIZED bool take_forward(struct subject s, const uint32_t *class, size_t *index)
{
	return *index < s.length && class_has(s, class, read_forward(s, index));
}

SPECIALIZED bool take_backward(struct subject s, const uint32_t *class, size_t *index)
{
	return *index && class_has(s, class, read_backward(s, index));
}

/* The end of the run of at most @max characters that the OP_SPAN at @span takes from @index. */
SPECIALIZED size_t find_run_end(struct subject s, const uint32_t *span, size_t index, size_t max)
{
	size_t end = s.length - index > max ? index + max : s.length;

	if (span[0] & TAKES_ALL && (s.encoding != CODE_POINTS || end == s.length))
		return end;
	if (s.encoding == CODE_POINTS) {
		for (size_t next = index; max && take_forward(s, span + 1, &next); max--)
			index = next;
		return index;
	}
	if (s.encoding == LATIN1 && span[0] & STOPS_AT_BYTE) {
		const uint8_t *units = s.units;
		const uint8_t *stop = memchr(units + index, span[0] >> 16, end - index);

		return stop ? (size_t)(stop - units) : end;
	}
	while (index < end && class_has(s, span + 1, unit_at(s, index)))
		index++;
	return index;
}

SPECIALIZED bool is_line_break_at(struct subject s, size_t index)
{
	uint32_t unit = unit_at(s, index);

	return unit == '\n' || unit == '\r' || (unit | 1) == 0x2029;
}

/* @index may be just outside the text. Unicode folds the long s and the Kelvin sign to letters. */
SPECIALIZED bool is_word_at(struct subject s, size_t index, bool ignores_case)
{
	uint32_t unit = index < s.length ? unit_at(s, index) : 0;

	return unit < 256 ? lre_is_word_byte(unit) :
			    ignores_case && (unit == 0x17f || unit == 0x212a);
}

/* The first index from @index at which a match may start, or one beyond the text's end. */
SPECIALIZED size_t find_start(struct subject s, const struct regexp_program *program, size_t index)
{
	if (s.encoding == LATIN1 && program->first_unit >= 0) {
		const uint8_t *units = s.units;
		const uint8_t *found = memchr(units + index, program->first_unit, s.length - index);

		return found ? (size_t)(found - units) : s.length + 1;
	}
	for (; index < s.length; index++) {
		if (has_byte(s, program->first_guard, guard_byte(s, index)) &&
		    !splits_pair(s, index))
			return index;
	}
	return s.length + !has_byte(s, program->first_guard, GUARD_END);
}

#endif
