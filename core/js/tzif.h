/*
 * One time zone's rules, from a TZif file (RFC 9636) or a POSIX rule string.
 *
 * Rules never change once they are parsed, so any thread may ask them, with no lock. Times are
 * seconds from 1970, of at most 2^53 either way.
 */
#ifndef WEFT_JS_TZIF_H
#define WEFT_JS_TZIF_H

#include <weft/buf.h>

/**
 * struct tz_clock - how clocks are set for a while
 * @offset: in seconds east of Greenwich; less than a day either way
 * @name:   an abbreviation, such as "CEST" or "-03", padded with NULs
 */
struct tz_clock {
	int32_t offset;
	bool is_dst;
	char name[7];
};

struct tz_rules;

/* Each returns rules to free(), or NULL if its input is not valid or there is no memory. */
struct tz_rules *tz_parse_file(struct weft_str bytes);
struct tz_rules *tz_parse_posix(const char *text);

const struct tz_clock *tz_clock_at(const struct tz_rules *rules, int64_t time);

/**
 * tz_offset_of_local() - the offset with which to read a time on the zone's clocks
 *
 * For one that a clock change skips or repeats, it is the offset before the change.
 */
int32_t tz_offset_of_local(const struct tz_rules *rules, int64_t local);

/** tz_is_fixed() - whether its clocks never change */
bool tz_is_fixed(const struct tz_rules *rules);

/* Whether two zones agree at all times, and whether they do once their listed changes are over. */
bool tz_same(const struct tz_rules *a, const struct tz_rules *b);
bool tz_same_future(const struct tz_rules *a, const struct tz_rules *b);

#endif
