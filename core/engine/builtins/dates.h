/* The calendar, and dates as text. */
#ifndef WEFT_ENGINE_BUILTINS_DATES_H
#define WEFT_ENGINE_BUILTINS_DATES_H

#include "engine/types.h"

/* Sets the year, the month from 0 and the day from 1, for a count of @days since 1970. */
static inline void js_civil_date(int64_t days, double fields[3]);

/* The `magic` of get_date_string() is a style with one part or both. */
enum {
	JS_DATE_PART = 0x01,
	JS_TIME_PART = 0x02,
	JS_DATE_UTC = 0x00,
	JS_DATE_LOCAL = 0x10,
	JS_DATE_ISO = 0x20,
};

static JSCFunctionMagic get_date_string;

#endif
