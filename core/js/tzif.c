/* Parses a time zone's rules, and finds the clock that is in force at a time. */
#include "js/tzif.h"

#include <ctype.h>
#include <stdlib.h>

#include "lib/civil.h"
#include "lib/compiler.h"

#define SECONDS_PER_YEAR 31556952
#define HEADER_SIZE 44
#define CLOCK_SIZE 6
#define MAX_RULE_LEN 255

/**
 * struct yearly_change
 * @form: 'M' for weekday @day of week @week of @month, 'J' for a day of the year that counts from 1
 *        and leaves out February 29, or 'n' for one that counts from 0
 * @time: in seconds from that day's midnight, by the clock before the change
 */
struct yearly_change {
	int32_t form, month, week, day, time;
};

/* What a POSIX rule string says. It has no padding, and all that is unused is zero. */
struct yearly_rule {
	struct tz_clock standard, summer;
	struct yearly_change start, end;
};

struct change {
	int64_t time;
	struct tz_clock clock;
} __attribute__((packed, aligned(4)));

/* @first is in force before the changes, and @future, if @has_future, from the last of them on. */
struct tz_rules {
	struct tz_clock first;
	struct yearly_rule future;
	uint32_t has_future, count;
	struct change changes[];
};

/* POSIX rule strings, such as CET-1CEST,M3.5.0,M10.5.0/3. */

static bool skip(const char **at, char c)
{
	if (**at != c)
		return false;
	++*at;
	return true;
}

static bool read_number(const char **at, int32_t least, int32_t most, int32_t *value)
{
	const char *start = *at;

	for (*value = 0; isdigit((unsigned char)**at) && *value <= most; ++*at)
		*value = *value * 10 + (**at - '0');
	return *at != start && *value >= least && *value <= most;
}

static bool read_time(const char **at, int32_t *time)
{
	int32_t hours, minutes = 0, seconds = 0;
	bool negative = !skip(at, '+') && skip(at, '-');

	if (!read_number(at, 0, 167, &hours) ||
	    (skip(at, ':') && !read_number(at, 0, 59, &minutes)) ||
	    (skip(at, ':') && !read_number(at, 0, 59, &seconds)))
		return false;
	*time = (negative ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
	return true;
}

static bool read_name(const char **at, struct tz_clock *clock)
{
	bool quoted = skip(at, '<');
	size_t len = 0;

	for (unsigned char c; (c = (*at)[len]); len++)
		if (!isalpha(c) && !(quoted && (isdigit(c) || c == '+' || c == '-')))
			break;
	memcpy(clock->name, *at, min(len, sizeof(clock->name) - 1));
	*at += len;
	return len >= 3 && (!quoted || skip(at, '>'));
}

/* POSIX counts westwards. */
static bool read_offset(const char **at, struct tz_clock *clock)
{
	int32_t west;

	if (!read_time(at, &west))
		return false;
	clock->offset = -west;
	return true;
}

static bool read_change(const char **at, struct yearly_change *change)
{
	bool valid;

	if (!skip(at, ','))
		return false;
	change->form = skip(at, 'M') ? 'M' : skip(at, 'J') ? 'J' : 'n';
	if (change->form == 'M')
		valid = read_number(at, 1, 12, &change->month) && skip(at, '.') &&
			read_number(at, 1, 5, &change->week) && skip(at, '.') &&
			read_number(at, 0, 6, &change->day);
	else
		valid = read_number(at, change->form == 'J', 365, &change->day);
	change->time = 2 * 3600;
	return valid && (!skip(at, '/') || read_time(at, &change->time));
}

static bool is_valid_offset(int32_t offset)
{
	return offset > -SECONDS_PER_DAY && offset < SECONDS_PER_DAY;
}

static bool read_rule(const char *at, struct yearly_rule *rule)
{
	if (!read_name(&at, &rule->standard) || !read_offset(&at, &rule->standard) ||
	    !is_valid_offset(rule->standard.offset))
		return false;
	if (!*at)
		return true;
	rule->summer = (struct tz_clock){ .offset = rule->standard.offset + 3600, .is_dst = true };
	if (!read_name(&at, &rule->summer) ||
	    (*at && *at != ',' && !read_offset(&at, &rule->summer)))
		return false;
	/* POSIX leaves the default dates open, and C libraries take those of the United States. */
	if (!*at)
		at = ",M3.2.0,M11.1.0";
	return is_valid_offset(rule->summer.offset) && read_change(&at, &rule->start) &&
	       read_change(&at, &rule->end) && !*at;
}

struct tz_rules *tz_parse_posix(const char *text)
{
	struct tz_rules *rules = calloc(1, sizeof(*rules));

	if (!rules || !read_rule(text, &rules->future)) {
		free(rules);
		return NULL;
	}
	rules->first = rules->future.standard;
	rules->has_future = true;
	return rules;
}

/* TZif files. */

/* The parts of a header and its data. A time takes @width bytes. */
struct block {
	const uint8_t *times, *indexes, *clocks, *names, *leaps, *end;
	size_t time_count, clock_count, names_len, leap_count, width;
};

static int64_t signed_at(const uint8_t *at, size_t width)
{
	uint64_t value = at[0] & 0x80 ? UINT64_MAX : 0;

	for (size_t i = 0; i < width; i++)
		value = value << 8 | at[i];
	return (int64_t)value;
}

static bool read_block(const uint8_t *at, const uint8_t *end, size_t width, struct block *block)
{
	uint64_t counts[6], size;

	if (end - at < HEADER_SIZE || memcmp(at, "TZif", 4) != 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		counts[i] = (uint32_t)signed_at(at + 20 + 4 * i, 4);
	at += HEADER_SIZE;
	*block = (struct block){ .leap_count = counts[2],
				 .time_count = counts[3],
				 .clock_count = counts[4],
				 .names_len = counts[5],
				 .width = width };
	size = counts[0] + counts[1] + block->leap_count * (width + 4) +
	       block->time_count * (width + 1) + block->clock_count * CLOCK_SIZE + block->names_len;
	if (size > (size_t)(end - at))
		return false;
	block->times = at;
	block->indexes = block->times + block->time_count * width;
	block->clocks = block->indexes + block->time_count;
	block->names = block->clocks + block->clock_count * CLOCK_SIZE;
	block->leaps = block->names + block->names_len;
	block->end = at + size;
	return true;
}

static bool read_clock(const struct block *block, size_t index, struct tz_clock *clock)
{
	const uint8_t *at;
	const char *name;

	if (index >= block->clock_count)
		return false;
	at = block->clocks + index * CLOCK_SIZE;
	if (at[5] >= block->names_len)
		return false;
	name = (const char *)block->names + at[5];
	clock->offset = (int32_t)signed_at(at, 4);
	clock->is_dst = at[4];
	memcpy(clock->name, name,
	       strnlen(name, min(block->names_len - at[5], sizeof(clock->name) - 1)));
	return is_valid_offset(clock->offset);
}

/* A file under right/ counts leap seconds in its times, which JavaScript never does. */
static bool read_changes(const struct block *block, struct tz_rules *rules)
{
	const uint8_t *leap = block->leaps;
	size_t width = block->width, leaps_left = block->leap_count;
	int64_t leap_seconds = 0;

	for (size_t i = 0; i < block->time_count; i++) {
		struct change *change = &rules->changes[i];
		int64_t time = signed_at(block->times + i * width, width);

		for (; leaps_left && signed_at(leap, width) <= time;
		     leaps_left--, leap += width + 4)
			leap_seconds = signed_at(leap + width, 4);
		if (__builtin_sub_overflow(time, leap_seconds, &time) ||
		    (i && time <= change[-1].time) ||
		    !read_clock(block, block->indexes[i], &change->clock))
			return false;
		change->time = time;
	}
	rules->count = block->time_count;
	return read_clock(block, 0, &rules->first);
}

/* A rule string, which may be empty, between two newlines. */
static bool read_footer(const uint8_t *at, const uint8_t *end, struct tz_rules *rules)
{
	char text[MAX_RULE_LEN + 1] = "";
	const uint8_t *last;

	if (end - at < 2 || *at++ != '\n')
		return false;
	last = memchr(at, '\n', end - at);
	if (!last || last - at > MAX_RULE_LEN)
		return false;
	memcpy(text, at, last - at);
	rules->has_future = last != at;
	return !rules->has_future || read_rule(text, &rules->future);
}

struct tz_rules *tz_parse_file(struct weft_str bytes)
{
	const uint8_t *start = (const uint8_t *)bytes.data, *end = start + bytes.len;
	struct tz_rules *rules;
	struct block block;
	bool is_version_1;

	if (!read_block(start, end, 4, &block))
		return NULL;
	is_version_1 = !start[4];
	if (!is_version_1 && !read_block(block.end, end, 8, &block))
		return NULL;
	rules = calloc(1, sizeof(*rules) + block.time_count * sizeof(*rules->changes));
	if (rules && read_changes(&block, rules) &&
	    (is_version_1 || read_footer(block.end, end, rules)))
		return rules;
	free(rules);
	return NULL;
}

/* Asking. */

/* A clock, and the time of the next change. */
struct period {
	const struct tz_clock *clock;
	int64_t until;
};

static int64_t day_of_change(const struct yearly_change *change, int64_t year)
{
	const int thursday = 4, march_1 = 60;
	int64_t first, day;

	if (change->form == 'J' && change->day >= march_1)
		return civil_days(year, 3) + change->day - march_1;
	if (change->form != 'M')
		return civil_days(year, 1) + change->day - (change->form == 'J');
	first = civil_days(year, change->month);
	day = first + ((change->day - thursday - first) % 7 + 7) % 7 + 7 * (change->week - 1);
	/* The fifth week stands for the last. */
	return day < civil_days(year, change->month + 1) ? day : day - 7;
}

static int64_t time_of_change(const struct yearly_change *change, int64_t year,
			      const struct tz_clock *before)
{
	return day_of_change(change, year) * SECONDS_PER_DAY + change->time - before->offset;
}

/* A change may lie a week outside its own year, so those of the years around @time count too. */
static struct period yearly_period(const struct yearly_rule *rule, int64_t time)
{
	int64_t about = 1970 + floor_divide(time, SECONDS_PER_YEAR), latest = INT64_MIN;
	struct period period = { &rule->standard, INT64_MAX };

	if (!rule->summer.is_dst)
		return period;
	for (int64_t year = about - 2; year <= about + 2; year++) {
		int64_t times[] = { time_of_change(&rule->start, year, &rule->standard),
				    time_of_change(&rule->end, year, &rule->summer) };

		for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
			if (times[i] > time) {
				period.until = min(period.until, times[i]);
			} else if (times[i] >= latest) {
				latest = times[i];
				period.clock = i ? &rule->standard : &rule->summer;
			}
		}
	}
	return period;
}

static struct period period_at(const struct tz_rules *rules, int64_t time)
{
	size_t past = 0;

	for (size_t high = rules->count; past < high;) {
		size_t middle = (past + high) / 2;

		if (rules->changes[middle].time <= time)
			past = middle + 1;
		else
			high = middle;
	}
	if (past == rules->count && rules->has_future)
		return yearly_period(&rules->future, time);
	return (struct period){ past ? &rules->changes[past - 1].clock : &rules->first,
				past < rules->count ? rules->changes[past].time : INT64_MAX };
}

const struct tz_clock *tz_clock_at(const struct tz_rules *rules, int64_t time)
{
	return period_at(rules, time).clock;
}

int32_t tz_offset_of_local(const struct tz_rules *rules, int64_t local)
{
	struct period period = period_at(rules, local - SECONDS_PER_DAY);

	while (local - period.clock->offset >= period.until) {
		struct period next = period_at(rules, period.until);
		bool is_skipped = local - next.clock->offset < period.until;

		if (is_skipped)
			break;
		period = next;
	}
	return period.clock->offset;
}

bool tz_is_fixed(const struct tz_rules *rules)
{
	return !rules->count && !rules->future.summer.is_dst;
}

bool tz_same(const struct tz_rules *a, const struct tz_rules *b)
{
	return a->count == b->count && !memcmp(a, b, sizeof(*a) + a->count * sizeof(*a->changes));
}

bool tz_same_future(const struct tz_rules *a, const struct tz_rules *b)
{
	return !memcmp(&a->future, &b->future, sizeof(a->future));
}
