/* Finds a character or a string in another. */

/* Beyond this many characters libc's memchr(), with its wider vectors, pays for its call. */
#define SHORT_SEARCH 48
/* Up to this many, words are quicker than vectors, which leave a rest to do one by one. */
#define WORD_SEARCH 32

/* Marks the bytes of those units at @units that are @c. */
static force_inline js_u8x16 units_equal_to(const void *units, bool wide, uint32_t c)
{
	js_u8x16 vector = js_load128(units);

	return wide ? (js_u8x16)((js_u16x8)vector == (uint16_t)c) :
		      (js_u8x16)(vector == (uint8_t)c);
}

/* The first place in @from .. @to that has @first, and @last at @gap after it; or -1. */
static force_inline int find_pair(const uint8_t *chars, bool wide, size_t from, size_t to,
				  uint32_t first, uint32_t last, size_t gap)
{
	size_t lanes = 16 >> wide;

	for (; from + lanes <= to + 1; from += lanes) {
		js_u8x16 found = units_equal_to(chars + (from << wide), wide, first) &
				 units_equal_to(chars + ((from + gap) << wide), wide, last);

		if (js_fold128(found))
			return from + (js_first_set128(found) >> wide);
	}
	for (; from <= to; from++) {
		if (js_unit_at(chars, wide, from) == first &&
		    js_unit_at(chars, wide, from + gap) == last)
			return from;
	}
	return -1;
}

static no_inline int find_in_run(JSString *text, int c, int from)
{
	const uint8_t *chars = strv(text), *found;

	if (text->is_wide_char)
		return find_pair(chars, true, from, text->len - 1, c, c, 0);
	if (text->len - from <= SHORT_SEARCH)
		return find_pair(chars, false, from, text->len - 1, c, c, 0);
	found = memchr(chars + from, c, text->len - from);
	return found ? found - chars : -1;
}

/* A string's own block has whole words to read. What they hold past its end is ignored. */
static force_inline int find_in_words(const JSString *text, uint8_t c, size_t from)
{
	uint64_t skipped = (UINT64_C(1) << 8 * (from % 8)) - 1;

	for (size_t at = from - from % 8; at < (size_t)text->len; at += 8, skipped = 0) {
		uint64_t word =
			(js_load64((const uint8_t *)(text + 1) + at) ^ JS_EACH_BYTE(c)) | skipped;
		/* Its lowest bit that is set is in the first byte of the word that is zero. */
		uint64_t zeros = (word - JS_EACH_BYTE(1)) & ~word & JS_EACH_BYTE(0x80);

		if (zeros) {
			at += __builtin_ctzll(zeros) / 8;
			return at < (size_t)text->len ? (int)at : -1;
		}
	}
	return -1;
}

static int string_indexof_char(JSString *text, int c, int from)
{
	if (from >= text->len || (c > 0xff && !text->is_wide_char))
		return -1;
	if (text->is_wide_char || text->kind != JS_STRING_KIND_NORMAL ||
	    text->len - from > WORD_SEARCH)
		return find_in_run(text, c, from);
	return find_in_words(text, c, from);
}

static no_inline int find_string(JSString *text, JSString *wanted, int from)
{
	int gap = wanted->len - 1, to = text->len - wanted->len;
	uint32_t first, last;

	if (!wanted->len)
		return from;
	first = string_get(wanted, 0);
	last = string_get(wanted, gap);
	if (!text->is_wide_char && (first | last) > 0xff)
		return -1;
	for (; from <= to; from++) {
		from = text->is_wide_char ?
			       find_pair(strv(text), true, from, to, first, last, gap) :
			       find_pair(strv(text), false, from, to, first, last, gap);
		if (from < 0 || js_string_part_eq(text, from + 1, wanted, 1, gap - 1))
			return from;
	}
	return -1;
}

static inline int string_indexof(JSString *text, JSString *wanted, int from)
{
	if (wanted->len == 1)
		return string_indexof_char(text, string_get(wanted, 0), from);
	return find_string(text, wanted, from);
}

static int js_string_last_index(JSString *text, JSString *wanted, int from)
{
	const void *chars = strv(text);
	uint32_t first;

	if (!wanted->len)
		return from;
	first = string_get(wanted, 0);
	for (; from >= 0; from--) {
		if (js_unit_at(chars, text->is_wide_char, from) == first &&
		    js_string_part_eq(text, from, wanted, 0, wanted->len))
			break;
	}
	return from;
}
