/* The input is a TZif file, and also a POSIX rule string. */
#include "fuzz.h"
#include "js/tzif.h"
#include "lib/civil.h"

static void ask(const struct tz_rules *rules, int64_t time)
{
	const struct tz_clock *clock = tz_clock_at(rules, time);

	assert(abs(clock->offset) < SECONDS_PER_DAY && strlen(clock->name) < sizeof(clock->name));
	assert(abs(tz_offset_of_local(rules, time + clock->offset)) < SECONDS_PER_DAY);
	if (tz_is_fixed(rules))
		assert(tz_offset_of_local(rules, time + clock->offset) == clock->offset);
}

static void check(struct tz_rules *rules)
{
	if (!rules)
		return;
	assert(tz_same(rules, rules));
	for (int bits = 0; bits <= 53; bits++) {
		ask(rules, INT64_C(1) << bits);
		ask(rules, -(INT64_C(1) << bits));
	}
	free(rules);
}

static void fuzz(struct weft_str input)
{
	check(tz_parse_file(input));
	check(tz_parse_posix(input.data));
}
