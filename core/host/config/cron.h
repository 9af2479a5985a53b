/* Cron expressions in Cloudflare's dialect, which are in UTC. Pure functions, for any thread. */
#ifndef WEFT_HOST_CONFIG_CRON_H
#define WEFT_HOST_CONFIG_CRON_H

#include <stdint.h>
#include <weft/buf.h>

#define CRON_MAX_LEN 255

enum cron_field {
	CRON_MINUTE,
	CRON_HOUR,
	CRON_DAY,
	CRON_MONTH,
	CRON_WEEKDAY,
	CRON_FIELDS
};

/* For &cron.nth. */
#define CRON_LAST (-1)

/**
 * struct cron
 * @values:    for each field, a bit for each value that it lists; Sunday is 1
 * @any:       the field is a plain star
 * @day:       with "L" or "W", in place of the days' bits: a day of the month, or if @from_end the
 *             number of days before its last
 * @nearest:   "W", which moves that day to the nearest one from Monday to Friday
 * @nth:       "#" or "L": which of the month's days with that weekday is meant; 0 for all
 * @text:      as it was written
 */
struct cron {
	uint64_t values[CRON_FIELDS];
	bool any[CRON_FIELDS], from_end, nearest;
	int day, nth;
	char text[CRON_MAX_LEN + 1];
};

/** cron_parse() - fill in @cron; or return false, with the cause appended to @why */
bool cron_parse(struct cron *cron, struct weft_str text, struct weft_buf *why);

/** cron_matches() - whether it names the minute that is @minute minutes after 1970 began */
bool cron_matches(const struct cron *cron, int64_t minute);

#endif
