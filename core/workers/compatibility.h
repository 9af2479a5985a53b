/* What a project's compatibility date and flags come to. All zeroes is a function with no config. */
#ifndef WEFT_WORKERS_COMPATIBILITY_H
#define WEFT_WORKERS_COMPATIBILITY_H

#include <stdbool.h>
#include <stdint.h>

enum compatibility_flag {
	COMPATIBILITY_NODE_GLOBALS,	    /* nodejs_compat_v2 */
	COMPATIBILITY_PROCESS_ENV,	    /* nodejs_compat_populate_process_env */
	COMPATIBILITY_NODE_TIMERS,	    /* enable_nodejs_global_timers */
	COMPATIBILITY_NAVIGATION_TO_ASSETS, /* assets_navigation_prefers_asset_serving */
};

/* @date is YYYYMMDD, and @flags has a bit for each &enum compatibility_flag that is on. */
struct compatibility {
	uint32_t date, flags;
};

static inline bool compatibility_has(const struct compatibility *compatibility,
				     enum compatibility_flag flag)
{
	return compatibility->flags & 1U << flag;
}

#endif
