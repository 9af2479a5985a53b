/* What a project's compatibility date and flags come to. These are pure functions, for any thread. */
#ifndef WEFT_WORKERS_COMPATIBILITY_H
#define WEFT_WORKERS_COMPATIBILITY_H

#include <stdbool.h>
#include <stdint.h>

/* The date of the newest behaviour that weft knows, as YYYYMMDD. */
#define COMPATIBILITY_LATEST_DATE 20261208
#define COMPATIBILITY_MAX_SWITCHES 256

/* The switches that weft acts on. */
enum compatibility_flag {
	COMPATIBILITY_NODE_GLOBALS,	    /* nodejs_compat_v2 */
	COMPATIBILITY_PROCESS_ENV,	    /* nodejs_compat_populate_process_env */
	COMPATIBILITY_NODE_TIMERS,	    /* enable_nodejs_global_timers */
	COMPATIBILITY_NAVIGATION_TO_ASSETS, /* assets_navigation_prefers_asset_serving */
	COMPATIBILITY_NODE_MODULES,	    /* nodejs_compat */
	COMPATIBILITY_NODE_ALS,		    /* nodejs_als */
	COMPATIBILITY_SOCKET_BLOBS,	    /* websocket_standard_binary_type */
	COMPATIBILITY_SOCKET_REPLIES,	    /* web_socket_auto_reply_to_close */
	COMPATIBILITY_SOCKET_REASONS,	    /* websocket_close_reason_byte_limit */
	COMPATIBILITY_DELETE_ALL_ALARM,	    /* delete_all_deletes_alarm */
	COMPATIBILITY_R2_INCLUDE,	    /* r2_list_honor_include */
};

/**
 * struct compatibility_switch - one behaviour that a config may choose
 * @on:       the flag that turns it on
 * @off:      optional; the flag that keeps it off
 * @since:    the date from which it is on by itself, or 0
 * @by:       optional; the @on of another switch, which turns this one on from the date @by_since
 */
struct compatibility_switch {
	const char *on, *off;
	uint32_t since;
	const char *by;
	uint32_t by_since;
};

/* The last has no name. */
extern const struct compatibility_switch compatibility_switches[];

/**
 * struct compatibility - all zeroes is a function with no config
 * @date:     as YYYYMMDD
 * @flags:    a bit for each &enum compatibility_flag that is on
 * @switches: and one for each of compatibility_switches
 */
struct compatibility {
	uint32_t date, flags;
	uint64_t switches[COMPATIBILITY_MAX_SWITCHES / 64];
};

/* What a config's flags say of each of compatibility_switches; all zeroes says nothing. */
struct compatibility_choices {
	bool on[COMPATIBILITY_MAX_SWITCHES], off[COMPATIBILITY_MAX_SWITCHES];
};

enum compatibility_verdict {
	COMPATIBILITY_ACCEPTED,
	COMPATIBILITY_IN_VAIN,	   /* it turns off what weft does not switch */
	COMPATIBILITY_UNKNOWN,	   /* the other name is the nearest that is known, or NULL */
	COMPATIBILITY_CONTRADICTS, /* the other name is its opposite, which was chosen before */
	COMPATIBILITY_UNSUPPORTED,
};

/** compatibility_choose() - add the flag called @name to @choices; @other is set as the result says */
enum compatibility_verdict compatibility_choose(struct compatibility_choices *choices,
						const char *name, const char **other);

/** compatibility_parse_date() - "YYYY-MM-DD" as YYYYMMDD, or 0 if it is no date */
uint32_t compatibility_parse_date(const char *text);

struct compatibility compatibility_resolve(uint32_t date,
					   const struct compatibility_choices *choices);

static inline bool compatibility_has(const struct compatibility *compatibility,
				     enum compatibility_flag flag)
{
	return compatibility->flags & 1U << flag;
}

/** compatibility_is_on() - whether compatibility_switches[@index] is */
static inline bool compatibility_is_on(const struct compatibility *compatibility,
				       unsigned int index)
{
	return compatibility->switches[index / 64] >> index % 64 & 1;
}

#endif
