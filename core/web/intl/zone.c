/* Names the system's time zones, and makes ICU's calendars follow their rules. */
#include "web/intl/zone.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/ures.h>
#include <unicode/ustring.h>

#include "web/intl/intl.h"

/* The name of a local zone that is none of the system's. */
#define UNNAMED "Etc/Unknown"

void web_intl_setup(void)
{
	/* A file may override each of these. ICU looks for it once, and keeps the bundle cached. */
	static const char *const bundles[] = { "zoneinfo64", "timezoneTypes", "metaZones" };

	for (size_t i = 0; i < ARRAY_SIZE(bundles); i++)
		ures_close(ures_openDirect(NULL, bundles[i], &(UErrorCode){ U_ZERO_ERROR }));
	/*
	 * Every formatter is given its zone, but ICU asks for the default one while it makes them. It
	 * would find that by tzset(), and by reading /etc/localtime and perhaps every zone's file.
	 */
	ucal_setDefaultTimeZone(u"UTC", &(UErrorCode){ U_ZERO_ERROR });
}

/* Return: false if ICU does not know the zone, which makes @id empty. */
static bool icu_id(const char *name, UChar id[INTL_ZONE_ID])
{
	UErrorCode status = U_ZERO_ERROR;
	size_t len = strnlen(name, INTL_ZONE_ID);
	UChar given[INTL_ZONE_ID];
	UBool is_known = false;

	u_strFromUTF8(given, INTL_ZONE_ID - 1, NULL, name, (int32_t)len, &status);
	if (status == U_ZERO_ERROR)
		ucal_getCanonicalTimeZoneID(given, -1, id, INTL_ZONE_ID, &is_known, &status);
	if (status == U_ZERO_ERROR && is_known)
		return true;
	*id = 0;
	return false;
}

/* ICU's name for a zone, unless the system gives that name other rules, as Debian does Pacific/Truk. */
static const char *canonical_name(const char *name, char out[INTL_ZONE_ID])
{
	const struct js_zone *given, *renamed;
	UChar id[INTL_ZONE_ID];

	if (!icu_id(name, id))
		return name;
	given = js_zone_find(name);
	renamed = js_zone_find(u_austrcpy(out, id));
	return given && renamed && !tz_same(given->rules, renamed->rules) ? name : out;
}

static bool is_utc(const char *name)
{
	UChar id[INTL_ZONE_ID];

	return icu_id(name, id) && (!u_strcmp(id, u"Etc/UTC") || !u_strcmp(id, u"Etc/GMT"));
}

/* ICU's spelling of a name in any case, if it has the name. */
static bool respell(struct weft_str name, char out[INTL_ZONE_ID])
{
	UErrorCode status = U_ZERO_ERROR;
	UEnumeration *all = ucal_openTimeZones(&status);
	const char *each;

	while ((each = uenum_next(all, NULL, &status)) && !weft_str_iequal(name, weft_str_of(each)))
		continue;
	snprintf(out, INTL_ZONE_ID, "%s", each ?: "");
	uenum_close(all);
	return *out;
}

/* For a name that only ICU has, such as "PST", or an old one that the system has dropped. */
static const struct js_zone *find_alias(const char *name)
{
	UChar wanted[INTL_ZONE_ID], id[INTL_ZONE_ID];
	size_t count;
	const struct js_zone *zones = js_zones(&count);

	icu_id(name, wanted);
	for (size_t i = 0; i < count; i++) {
		if (icu_id(zones[i].name, id) && !u_strcmp(id, wanted))
			return &zones[i];
		weft_preempt_point();
	}
	return NULL;
}

static JSValue name_local_zone(JSContext *ctx)
{
	const struct tz_rules *rules = js_local_rules();
	int32_t offset = rules ? tz_clock_at(rules, 0)->offset : 0;
	bool is_fixed = !rules || tz_is_fixed(rules);
	const struct js_zone *zone;
	char text[16];

	if (is_fixed && !offset)
		return JS_NewString(ctx, "UTC");
	zone = js_local_zone();
	/* A container that mounts its host's zone on /etc/localtime overwrites the file of UTC. */
	if (zone && is_utc(zone->name))
		zone = js_zone_with_rules(rules);
	if (zone && !is_utc(zone->name))
		return JS_NewString(ctx, zone->name);
	if (!is_fixed || offset % 60)
		return JS_NewString(ctx, UNNAMED);
	snprintf(text, sizeof(text), "%c%02d:%02d", offset < 0 ? '-' : '+', abs(offset) / 3600,
		 abs(offset) / 60 % 60);
	return JS_NewString(ctx, text);
}

/* The system's name for a zone, or with no argument for the local one; or undefined. */
static JSValue find_zone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[0]);
	const struct js_zone *zone = NULL;
	char spelled[INTL_ZONE_ID];

	if (!name.data)
		return JS_EXCEPTION;
	if (JS_IsUndefined(argv[0]))
		return name_local_zone(ctx);
	if (respell(name, spelled) && is_utc(spelled))
		return JS_NewString(ctx, "UTC");
	if (strnlen(name.data, INTL_ZONE_ID) == name.len)
		zone = js_zone_find(name.data);
	if (!zone && *spelled)
		zone = find_alias(spelled);
	return zone ? JS_NewString(ctx, zone->name) : JS_UNDEFINED;
}

static JSValue canonical_zone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[0]);
	char canonical[INTL_ZONE_ID];

	return name.data ? JS_NewString(ctx, canonical_name(name.data, canonical)) : JS_EXCEPTION;
}

/* The zones of a country, or with no argument of all; joined by commas. */
static JSValue time_zones(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str country = js_to_dom_string(ctx, js_arg(argc, argv, 0));
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	char canonical[INTL_ZONE_ID];
	size_t count;
	const struct js_zone *zones = js_zones(&count);

	if (!country.data)
		return JS_EXCEPTION;
	for (const struct js_zone *zone = zones; count--; zone++) {
		if (argc ? !strcasecmp(zone->country, country.data) : *zone->country)
			weft_buf_printf(&out, "%s%s", out.len ? "," : "",
					canonical_name(zone->name, canonical));
		weft_preempt_point();
	}
	return js_from_buf(ctx, &out);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("findZone", 1, find_zone),
	JS_METHOD("canonicalZone", 1, canonical_zone),
	JS_METHOD("timeZones", 0, time_zones),
};

JS_MODULE("native:intl/zone", JS_EXPORTS(functions));

/* Calendars. */

void intl_zone_init(struct intl_zone *zone, const struct intl_text *name,
		    enum intl_zone_names names)
{
	char text[INTL_ZONE_ID] = "";
	const struct js_zone *found;

	*zone = (struct intl_zone){ .country = "", .names = names };
	u_UCharsToChars(name->data, text, min(name->len, INTL_ZONE_ID - 1));
	if (!strcmp(text, UNNAMED)) {
		zone->rules = js_local_rules();
	} else if (strcmp(text, "UTC") != 0 && !strchr(text, ':') && (found = js_zone_find(text))) {
		zone->rules = found->rules;
		zone->country = found->country;
		icu_id(found->name, zone->id);
	}
}

static int64_t seconds_of(double time)
{
	return (int64_t)floor(time / 1000);
}

static bool has_zone(const UCalendar *calendar, const UChar *id)
{
	UErrorCode status = U_ZERO_ERROR;
	UChar current[INTL_ZONE_ID];

	ucal_getTimeZoneID(calendar, current, INTL_ZONE_ID, &status);
	return status == U_ZERO_ERROR && !u_strcmp(current, id);
}

static void use_zone(UCalendar *calendar, const UChar *id, double time, UErrorCode *status)
{
	if (!has_zone(calendar, id))
		ucal_setTimeZone(calendar, id, -1, status);
	ucal_setMillis(calendar, time, status);
}

static void use_offset(UCalendar *calendar, int32_t offset, double time, UErrorCode *status)
{
	int32_t size = abs(offset);
	UChar id[INTL_ZONE_ID];
	char text[24];

	snprintf(text, sizeof(text), "GMT%c%02d:%02d:%02d", offset < 0 ? '-' : '+', size / 3600,
		 size / 60 % 60, size % 60);
	use_zone(calendar, u_uastrcpy(id, text), time, status);
}

enum fit {
	WRONG_OFFSET,
	WRONG_SEASON,
	FITS
};

static enum fit fit_of(const UCalendar *calendar, const struct tz_clock *clock, UErrorCode *status)
{
	int32_t saved = ucal_get(calendar, UCAL_DST_OFFSET, status);

	if (ucal_get(calendar, UCAL_ZONE_OFFSET, status) + saved != clock->offset * 1000)
		return WRONG_OFFSET;
	return !!saved == clock->is_dst ? FITS : WRONG_SEASON;
}

/* From 0 for no likeness beyond the clock. The same yearly rule counts for more than the country. */
#define MOST_ALIKE 3

static int likeness(const struct intl_zone *zone, const struct js_zone *other)
{
	return 2 * tz_same_future(zone->rules, other->rules) +
	       !strcmp(zone->country, other->country);
}

/*
 * Finds a zone that ICU is right about, and whose clock has the same abbreviation at @time: what
 * "CST" is called in Belize, it is called in Mexico City. One such as "+05" says nothing of a name.
 */
static bool use_stand_in(const struct intl_zone *zone, UCalendar *calendar, double time,
			 UErrorCode *status)
{
	const struct tz_clock *clock = tz_clock_at(zone->rules, seconds_of(time));
	UChar id[INTL_ZONE_ID];
	size_t count;
	const struct js_zone *zones = js_zones(&count);

	if (*clock->name == '+' || *clock->name == '-')
		return false;
	for (int wanted = MOST_ALIKE; wanted >= 0; wanted--) {
		for (const struct js_zone *other = zones; other < zones + count; other++) {
			if (!*other->country || likeness(zone, other) != wanted ||
			    memcmp(tz_clock_at(other->rules, seconds_of(time)), clock,
				   sizeof(*clock)) != 0 ||
			    !icu_id(other->name, id))
				continue;
			use_zone(calendar, id, time, status);
			if (fit_of(calendar, clock, status) == FITS)
				return true;
		}
	}
	return false;
}

void intl_zone_set_time(const struct intl_zone *zone, UCalendar *calendar, double time,
			UErrorCode *status)
{
	const struct tz_clock *clock;
	enum fit own = WRONG_OFFSET;

	ucal_setMillis(calendar, time, status);
	if (!zone->rules)
		return;
	clock = tz_clock_at(zone->rules, seconds_of(time));
	if (!zone->names && fit_of(calendar, clock, status) != WRONG_OFFSET)
		return;
	if (*zone->id) {
		use_zone(calendar, zone->id, time, status);
		own = fit_of(calendar, clock, status);
	}
	if (own == FITS)
		return;
	if (zone->names && use_stand_in(zone, calendar, time, status)) {
		if (zone->names == INTL_SPECIFIC_NAMES)
			return;
		/* A generic name may be that of a place, so another zone's will not do. */
		own = WRONG_OFFSET;
	}
	/* The seasons always differ for Ireland, whose winter the system counts as the exception. */
	if (own == WRONG_SEASON)
		use_zone(calendar, zone->id, time, status);
	else
		use_offset(calendar, clock->offset, time, status);
}

bool intl_zone_set_range(const struct intl_zone *zone, UCalendar *ends[2], const double times[2],
			 UErrorCode *status)
{
	int32_t offsets[2];

	for (int i = 0; i < 2; i++)
		intl_zone_set_time(zone, ends[i], times[i], status);
	if (!zone->rules || ucal_equivalentTo(ends[0], ends[1]))
		return true;
	for (int i = 0; i < 2; i++) {
		offsets[i] = tz_clock_at(zone->rules, seconds_of(times[i]))->offset;
		use_offset(ends[i], offsets[0], times[i] + (offsets[i] - offsets[0]) * 1e3, status);
	}
	return false;
}
