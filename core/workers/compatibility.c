/* Working out which behaviours a compatibility date and a list of flags turn on. */
#include "workers/compatibility.h"

#include <ctype.h>
#include <limits.h>

#include "lib/civil.h"
#include "lib/compiler.h"
#include "lib/options.h"

static const char *const acted_on[] = {
	[COMPATIBILITY_NODE_GLOBALS] = "nodejs_compat_v2",
	[COMPATIBILITY_PROCESS_ENV] = "nodejs_compat_populate_process_env",
	[COMPATIBILITY_NODE_TIMERS] = "enable_nodejs_global_timers",
	[COMPATIBILITY_NAVIGATION_TO_ASSETS] = "assets_navigation_prefers_asset_serving",
	[COMPATIBILITY_NODE_MODULES] = "nodejs_compat",
	[COMPATIBILITY_NODE_ALS] = "nodejs_als",
	[COMPATIBILITY_SOCKET_BLOBS] = "websocket_standard_binary_type",
	[COMPATIBILITY_SOCKET_REPLIES] = "web_socket_auto_reply_to_close",
	[COMPATIBILITY_SOCKET_REASONS] = "websocket_close_reason_byte_limit",
	[COMPATIBILITY_DELETE_ALL_ALARM] = "delete_all_deletes_alarm",
	[COMPATIBILITY_R2_INCLUDE] = "r2_list_honor_include",
};

/* Return: the index of the switch that has a flag called @name, or -1. */
static int find_switch(const char *name)
{
	for (int i = 0; compatibility_switches[i].on; i++) {
		const struct compatibility_switch *known = &compatibility_switches[i];

		if (!strcmp(known->on, name) || (known->off && !strcmp(known->off, name)))
			return i;
	}
	return -1;
}

static const char *nearest_flag(const char *name)
{
	unsigned int best = UINT_MAX;
	const char *nearest = NULL;

	for (const struct compatibility_switch *known = compatibility_switches; known->on;
	     known++) {
		if (weft_is_nearer(name, known->on, &best))
			nearest = known->on;
		if (known->off && weft_is_nearer(name, known->off, &best))
			nearest = known->off;
	}
	return nearest;
}

static bool is_acted_on(const struct compatibility_switch *known)
{
	for (size_t i = 0; i < ARRAY_SIZE(acted_on); i++) {
		if (!strcmp(acted_on[i], known->on))
			return true;
	}
	return false;
}

enum compatibility_verdict compatibility_choose(struct compatibility_choices *choices,
						const char *name, const char **other)
{
	const struct compatibility_switch *known;
	int index = find_switch(name);
	bool on, takes_away;

	if (index < 0) {
		*other = nearest_flag(name);
		return COMPATIBILITY_UNKNOWN;
	}
	if (!strcmp(name, "python_workers"))
		return COMPATIBILITY_UNSUPPORTED;
	known = &compatibility_switches[index];
	on = !strcmp(name, known->on);
	*other = on ? known->off : known->on;
	if (on ? choices->off[index] : choices->on[index])
		return COMPATIBILITY_CONTRADICTS;
	*(on ? &choices->on[index] : &choices->off[index]) = true;
	/* One switch is named the other way round. */
	takes_away = strcmp(known->on, "disallow_importable_env") ? !on : on;
	return takes_away && !is_acted_on(known) ? COMPATIBILITY_IN_VAIN : COMPATIBILITY_ACCEPTED;
}

uint32_t compatibility_parse_date(const char *text)
{
	static const char shape[] = "0000-00-00";
	int date = 0, year, month, day;

	for (size_t i = 0; i < sizeof(shape); i++) {
		if (shape[i] == '0' && isdigit((unsigned char)text[i]))
			date = date * 10 + text[i] - '0';
		else if (shape[i] != text[i])
			return 0;
	}
	year = date / 10000;
	month = date / 100 % 100;
	day = date % 100;
	if (month < 1 || month > 12 || day < 1 ||
	    day > civil_days(year, month + 1) - civil_days(year, month))
		return 0;
	return date;
}

static bool resolve(int index, uint32_t date, const struct compatibility_choices *choices)
{
	while (!choices->off[index]) {
		const struct compatibility_switch *known = &compatibility_switches[index];

		if (choices->on[index] || (known->since && date >= known->since))
			return true;
		if (!known->by || date < known->by_since)
			break;
		index = find_switch(known->by);
	}
	return false;
}

struct compatibility compatibility_resolve(uint32_t date,
					   const struct compatibility_choices *choices)
{
	struct compatibility result = { .date = date };

	for (int i = 0; compatibility_switches[i].on; i++)
		result.switches[i / 64] |= (uint64_t)resolve(i, date, choices) << i % 64;
	for (size_t i = 0; i < ARRAY_SIZE(acted_on); i++)
		result.flags |= (uint32_t)compatibility_is_on(&result, find_switch(acted_on[i]))
				<< i;
	return result;
}
