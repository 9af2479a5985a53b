/*
 * Reads dates. ECMA-262 defines only the ISO form, but deployed code relies on all that V8 makes of
 * other text. So a text is read as ISO for as long as it fits, and the rest loosely: each number
 * and word fills the first gap that it suits. Once a "T" has been read, only ISO is allowed.
 */
#include "js/date_parse.h"

#include <math.h>
#include <string.h>
#include <weft/agent.h>

#include "lib/civil.h"
#include "lib/compiler.h"

#define UNSET INT32_MAX
/* Later digits of a number are dropped, but leading zeros do not count. */
#define KEPT_DIGITS 9
#define PIECE (32 * KIB)

/* The kind of a token that is one of : - + . ) is that character. */
enum {
	END,
	NUMBER,
	SPACE,
	IGNORED,
	MONTH,
	ZONE,
	HALF_DAY,
	LETTER_T,
	OTHER_WORD,
};

struct token {
	int kind;
	int32_t value;
	size_t len;
};

enum {
	HOUR,
	MINUTE,
	SECOND,
	MILLISECOND,
	TIME_FIELDS
};

/**
 * struct reader
 * @next:     the token that ends at @at, and has not been taken yet
 * @date:     numbers that are not part of a time, in the order of the text
 * @half_day: 0 after "am" and 12 after "pm"
 * @zone:     its @sign is 0 if there is none
 */
struct reader {
	const void *chars;
	size_t len, at;
	bool is_wide;
	struct token next;

	int32_t date[3], time[TIME_FIELDS], month, half_day;
	size_t date_count, time_count;
	struct {
		int32_t sign, hours, minutes;
	} zone;
	bool is_iso, has_number;
};

/* Tokens. */

/* A NUL ends the text too. */
static unsigned int current(const struct reader *reader)
{
	if (reader->at == reader->len)
		return 0;
	return reader->is_wide ? ((const uint16_t *)reader->chars)[reader->at] :
				 ((const uint8_t *)reader->chars)[reader->at];
}

static void advance(struct reader *reader)
{
	if (unlikely(++reader->at % PIECE == 0))
		weft_preempt_point();
}

static bool is_digit(unsigned int c)
{
	return c >= '0' && c <= '9';
}

static bool is_space(unsigned int c)
{
	if (c < 0x80)
		return c == ' ' || (c >= '\t' && c <= '\r');
	return c == 0xa0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200a) || c == 0x202f ||
	       c == 0x205f || c == 0x3000 || c == 0xfeff;
}

/* Even brackets, and the separators U+2028 and U+2029. */
static bool is_letter(unsigned int c)
{
	return c >= 'A' && !is_space(c);
}

static void scan_number(struct reader *reader, struct token *token)
{
	token->kind = NUMBER;
	for (int digits = 0; is_digit(current(reader)); advance(reader)) {
		if (digits == KEPT_DIGITS)
			continue;
		token->value = token->value * 10 + (int32_t)(current(reader) - '0');
		digits += token->value != 0;
	}
}

static const struct {
	char text[4];
	int8_t kind, value;
} words[] = {
	{ "z", ZONE, 0 },     { "t", LETTER_T, 0 },  { "gmt", ZONE, 0 },     { "utc", ZONE, 0 },
	{ "ut", ZONE, 0 },    { "jan", MONTH, 1 },   { "feb", MONTH, 2 },    { "mar", MONTH, 3 },
	{ "apr", MONTH, 4 },  { "may", MONTH, 5 },   { "jun", MONTH, 6 },    { "jul", MONTH, 7 },
	{ "aug", MONTH, 8 },  { "sep", MONTH, 9 },   { "oct", MONTH, 10 },   { "nov", MONTH, 11 },
	{ "dec", MONTH, 12 }, { "am", HALF_DAY, 0 }, { "pm", HALF_DAY, 12 }, { "edt", ZONE, -4 },
	{ "est", ZONE, -5 },  { "cdt", ZONE, -5 },   { "cst", ZONE, -6 },    { "mdt", ZONE, -6 },
	{ "mst", ZONE, -7 },  { "pdt", ZONE, -7 },   { "pst", ZONE, -8 },
};

/* A month's name may go on in any way after its third letter. */
static void scan_word(struct reader *reader, struct token *token)
{
	char start[4] = "";
	size_t len = 0;

	for (unsigned int c; is_letter(c = current(reader)); advance(reader), len++)
		if (len < 3)
			start[len] = (char)(c <= 'z' ? c | 0x20 : '?');
	token->kind = OTHER_WORD;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!memcmp(start, words[i].text, 4) && (len <= 3 || words[i].kind == MONTH)) {
			token->kind = (uint8_t)words[i].kind;
			token->value = (int32_t)words[i].value;
			return;
		}
	}
}

/* Comments nest, and one that is not closed takes the rest of the text. */
static void scan_comment(struct reader *reader)
{
	size_t depth = 0;

	do {
		depth += current(reader) == '(';
		depth -= current(reader) == ')';
		advance(reader);
	} while (depth && current(reader));
}

static struct token take(struct reader *reader)
{
	struct token taken = reader->next, token = { .kind = IGNORED };
	unsigned int c = current(reader);
	size_t start = reader->at;

	if (!c) {
		token.kind = END;
	} else if (is_digit(c)) {
		scan_number(reader, &token);
	} else if (is_letter(c)) {
		scan_word(reader, &token);
	} else if (c == '(') {
		scan_comment(reader);
	} else {
		if (is_space(c))
			token.kind = SPACE;
		else if (c == ':' || c == '-' || c == '+' || c == '.' || c == ')')
			token.kind = (int)c;
		advance(reader);
	}
	token.len = reader->at - start;
	reader->next = token;
	return taken;
}

static bool skip(struct reader *reader, int kind)
{
	if (reader->next.kind != kind)
		return false;
	take(reader);
	return true;
}

/* Takes the next token only if it is a number of just @digits digits, and in range. */
static bool take_field(struct reader *reader, size_t digits, int32_t least, int32_t most,
		       int32_t *value)
{
	const struct token *next = &reader->next;

	if (next->kind != NUMBER || next->len != digits || next->value < least ||
	    next->value > most)
		return false;
	*value = take(reader).value;
	return true;
}

static int sign_of(struct token token)
{
	return (token.kind == '+') - (token.kind == '-');
}

static bool is_z(struct token token)
{
	return token.kind == ZONE && token.len == 1;
}

static int32_t milliseconds_of(struct token fraction)
{
	int32_t value = fraction.value;
	size_t digits = min(fraction.len, (size_t)KEPT_DIGITS);

	for (; digits < 3; digits++)
		value *= 10;
	for (; digits > 3; digits--)
		value /= 10;
	return value;
}

static void set_zone(struct reader *reader, int32_t hours)
{
	reader->zone.sign = hours < 0 ? -1 : 1;
	reader->zone.hours = hours * reader->zone.sign;
	reader->zone.minutes = 0;
}

/* The ISO form. */

/* Return: whether a whole date was there. A sign that starts none is dropped. */
static bool read_iso_date(struct reader *reader)
{
	int32_t *date = reader->date, sign = sign_of(reader->next);

	if (sign)
		take(reader);
	if (!take_field(reader, sign ? 6 : 4, 0, 999999, &date[0]) || (sign < 0 && !date[0]))
		return false;
	date[0] *= sign ?: 1;
	for (reader->date_count = 1; reader->date_count < 3 && skip(reader, '-');
	     reader->date_count++)
		if (!take_field(reader, 2, 1, reader->date_count == 1 ? 12 : 31,
				&date[reader->date_count]))
			return false;
	return true;
}

static bool read_iso_time(struct reader *reader)
{
	int32_t *time = reader->time;

	if (!take_field(reader, 2, 0, 24, &time[HOUR]) || !skip(reader, ':') ||
	    !take_field(reader, 2, 0, 59, &time[MINUTE]))
		return false;
	if (!skip(reader, ':'))
		return true;
	if (!take_field(reader, 2, 0, 59, &time[SECOND]))
		return false;
	if (!skip(reader, '.'))
		return true;
	if (reader->next.kind != NUMBER || (time[HOUR] == 24 && reader->next.value))
		return false;
	time[MILLISECOND] = milliseconds_of(take(reader));
	return true;
}

static bool read_iso_zone(struct reader *reader)
{
	struct token first = take(reader);
	int32_t both;

	if (is_z(first))
		set_zone(reader, 0);
	if (!sign_of(first))
		return first.kind == END || is_z(first);
	reader->zone.sign = sign_of(first);
	if (!take_field(reader, 4, 0, 2359, &both))
		return take_field(reader, 2, 0, 23, &reader->zone.hours) && skip(reader, ':') &&
		       take_field(reader, 2, 0, 59, &reader->zone.minutes);
	reader->zone.hours = both / 100;
	reader->zone.minutes = both % 100;
	return reader->zone.minutes < 60;
}

/* The loose form. Each of these returns false if the text is to be refused. */

static bool add_to_time(struct reader *reader, int32_t value)
{
	if (reader->time_count == TIME_FIELDS)
		return false;
	reader->time[reader->time_count++] = value;
	return true;
}

static bool continues_time(const struct reader *reader, int32_t value)
{
	return reader->time_count > HOUR && reader->time_count < TIME_FIELDS &&
	       value < (reader->time_count == MILLISECOND ? 1000 : 60);
}

static bool end_time(struct reader *reader, int32_t value)
{
	bool fits = add_to_time(reader, value);

	reader->time_count = TIME_FIELDS;
	return fits;
}

static bool read_number(struct reader *reader, int32_t value)
{
	const struct token *next = &reader->next;

	if (skip(reader, ':')) {
		/* Two colons stand for no minutes. */
		if (skip(reader, ':'))
			return !reader->time_count && add_to_time(reader, value) &&
			       add_to_time(reader, 0);
		skip(reader, '.');
		return add_to_time(reader, value);
	}
	if (skip(reader, '.') && continues_time(reader, value)) {
		add_to_time(reader, value);
		if (next->kind != NUMBER)
			return false;
		/* A fraction of what is already a millisecond is dropped. */
		end_time(reader, milliseconds_of(take(reader)));
		return true;
	}
	if (reader->zone.hours != UNSET && reader->zone.minutes == UNSET && value < 60) {
		reader->zone.minutes = value;
		return true;
	}
	if (continues_time(reader, value))
		return end_time(reader, value) &&
		       (next->kind == END || next->kind == SPACE || is_z(*next) || sign_of(*next));
	if (reader->date_count == ARRAY_SIZE(reader->date))
		return false;
	reader->date[reader->date_count++] = value;
	skip(reader, '-');
	return true;
}

static bool read_word(struct reader *reader, struct token word)
{
	if (word.kind == MONTH) {
		reader->month = word.value;
		skip(reader, '-');
	} else if (word.kind == HALF_DAY && reader->time_count) {
		reader->half_day = word.value;
	} else if (word.kind == ZONE && reader->has_number) {
		set_zone(reader, word.value);
	} else {
		/* Such as a weekday: it must come before all numbers, and not touch the first. */
		return !reader->has_number && reader->next.kind != NUMBER;
	}
	return true;
}

/* It is H, HH, HMM or HHMM; or hours and a colon, and then the minutes are a later number. */
static bool read_offset(struct reader *reader, int sign)
{
	struct token number = reader->next.kind == NUMBER ? take(reader) : (struct token){ 0 };

	reader->zone.sign = sign;
	reader->zone.hours = number.value;
	reader->zone.minutes = 0;
	if (reader->next.kind == ':') {
		reader->zone.minutes = UNSET;
		return true;
	}
	if (number.len > 2) {
		reader->zone.hours = number.value / 100;
		reader->zone.minutes = number.value % 100;
	}
	return number.len >= 1 && number.len <= 4;
}

static bool read_loosely(struct reader *reader)
{
	bool valid = true;

	reader->has_number = reader->date_count;
	while (valid && reader->next.kind != END) {
		bool follows_utc = !reader->zone.hours && !reader->zone.minutes;
		struct token token = take(reader);

		if (token.kind == NUMBER) {
			reader->has_number = true;
			valid = read_number(reader, token.value);
		} else if (token.kind >= MONTH && token.kind <= OTHER_WORD) {
			valid = read_word(reader, token);
		} else if (sign_of(token) && (reader->time_count || follows_utc)) {
			valid = read_offset(reader, sign_of(token));
		} else if (sign_of(token) || token.kind == ')') {
			valid = !reader->has_number;
		}
	}
	return valid && reader->date_count;
}

static bool read_text(struct reader *reader)
{
	take(reader);
	if (!read_iso_date(reader) || (reader->next.kind != END && reader->next.kind != LETTER_T))
		return read_loosely(reader);
	reader->is_iso = true;
	if (skip(reader, LETTER_T))
		return read_iso_time(reader) && read_iso_zone(reader) && reader->next.kind == END;
	set_zone(reader, 0);
	return true;
}

/* The result, in milliseconds. Each part is NaN if it is impossible. */

static bool is_day(int32_t value)
{
	return value >= 1 && value <= 31;
}

/* A number that is missing is 1, even a year. A day past its month's end runs into the next. */
static double date_part(const struct reader *reader)
{
	const int32_t *date = reader->date;
	bool year_first = reader->is_iso || !is_day(date[0]);
	int32_t year, month = reader->month, day;

	if (month) {
		year = date[!year_first];
		day = date[year_first];
	} else {
		year = date[year_first ? 0 : 2];
		month = date[year_first];
		day = date[year_first + 1];
	}
	if (!reader->is_iso && year >= 0 && year < 100)
		year += year < 50 ? 2000 : 1900;
	if (month < 1 || month > 12 || !is_day(day))
		return NAN;
	return (double)(civil_days(year, month) + day - 1) * SECONDS_PER_DAY * 1000;
}

static double time_part(const struct reader *reader)
{
	const int32_t *time = reader->time;
	int32_t hour = time[HOUR], rest;

	if (hour > (reader->half_day == UNSET ? 24 : 12) || time[MINUTE] > 59 ||
	    time[SECOND] > 59 || time[MILLISECOND] > 999)
		return NAN;
	if (reader->half_day != UNSET)
		hour = hour % 12 + reader->half_day;
	rest = (time[MINUTE] * 60 + time[SECOND]) * 1000 + time[MILLISECOND];
	return hour == 24 && rest ? NAN : hour * 3600e3 + rest;
}

/* Hours before a colon may be any number, which V8 takes to seconds in 32 bits. */
static double zone_part(const struct reader *reader)
{
	uint32_t minutes = reader->zone.minutes == UNSET ? 0 : reader->zone.minutes;
	uint32_t seconds = (uint32_t)reader->zone.hours * 3600 + minutes * 60;

	if (!reader->zone.sign)
		return 0;
	return seconds > INT32_MAX ? NAN : reader->zone.sign * (seconds * 1e3);
}

double js_date_parse(const void *chars, size_t len, bool is_wide, bool *is_local)
{
	struct reader reader = {
		.chars = chars,
		.len = len,
		.is_wide = is_wide,
		.date = { 1, 1, 1 },
		.half_day = UNSET,
		.zone = { .hours = UNSET, .minutes = UNSET },
	};
	bool valid = read_text(&reader);

	*is_local = !reader.zone.sign;
	return valid ? date_part(&reader) + time_part(&reader) - zone_part(&reader) : NAN;
}
