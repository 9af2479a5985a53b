/*
 * Time zones for ICU's calendars. The rules are the system's, and ICU's own, which are as old as
 * the library, decide only what a zone is called.
 */
#ifndef WEFT_WEB_INTL_ZONE_H
#define WEFT_WEB_INTL_ZONE_H

#include <unicode/ucal.h>

#include "js/zones.h"
#include "web/intl/intl_internal.h"

#define INTL_ZONE_ID 64

/* Which names of its zone a pattern shows: such as "Eastern Standard Time", or "Eastern Time". */
enum intl_zone_names {
	INTL_NO_NAMES,
	INTL_SPECIFIC_NAMES,
	INTL_GENERIC_NAMES,
};

/**
 * struct intl_zone
 * @rules:   NULL for UTC and for offsets, which a calendar keeps by itself
 * @country: may be empty
 * @id:      ICU's; empty if it does not know the zone
 */
struct intl_zone {
	const struct tz_rules *rules;
	const char *country;
	enum intl_zone_names names;
	UChar id[INTL_ZONE_ID];
};

/** intl_zone_init() - @name is one that findZone() gave, or "UTC", or such as "GMT+01:00" */
void intl_zone_init(struct intl_zone *zone, const struct intl_text *name,
		    enum intl_zone_names names);

/** intl_zone_set_time() - set @calendar to @time, in a zone of ICU's that is right for then */
void intl_zone_set_time(const struct intl_zone *zone, UCalendar *calendar, double time,
			UErrorCode *status);

/**
 * intl_zone_set_range() - the same for two calendars, which ICU needs to have one zone
 *
 * Return: false if no zone is right for both. Their fields are right even so, but not their names.
 */
bool intl_zone_set_range(const struct intl_zone *zone, UCalendar *ends[2], const double times[2],
			 UErrorCode *status);

#endif
