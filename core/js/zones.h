/*
 * The system's time zones, which are the only source of rules for both Date and Intl.
 *
 * They are read once, from $TZDIR or /usr/share/zoneinfo, and never change. So any thread may use
 * them, with no lock, and no instance is charged for them.
 */
#ifndef WEFT_JS_ZONES_H
#define WEFT_JS_ZONES_H

#include "js/tzif.h"

#define JS_ZONE_NAME_MAX 63

/**
 * struct js_zone
 * @country: its ISO 3166 code if zone.tab lists it, or else empty
 */
struct js_zone {
	const struct tz_rules *rules;
	char name[JS_ZONE_NAME_MAX + 1], country[3];
};

/**
 * js_zones_load() - read all now; otherwise each function below reads what it needs at first use
 *
 * A server calls it before it locks itself down. Return: NULL, or a warning for the operator.
 */
const char *js_zones_load(void);

/** js_local_rules() - those that $TZ or /etc/localtime gives, or NULL for UTC */
const struct tz_rules *js_local_rules(void);

/** js_zones() - all of them, in the order of their names */
const struct js_zone *js_zones(size_t *count);

/** js_zone_find() - by its name in any case, or NULL */
const struct js_zone *js_zone_find(const char *name);

/** js_zone_with_rules() - one that has just these rules, from zone.tab if possible; or NULL */
const struct js_zone *js_zone_with_rules(const struct tz_rules *rules);

/** js_local_zone() - the one that has the local rules, or NULL */
const struct js_zone *js_local_zone(void);

#endif
