/* The calendar, and dates as text. */
#ifndef WEFT_ENGINE_BUILTINS_DATES_H
#define WEFT_ENGINE_BUILTINS_DATES_H

#include "engine/types.h"

/* The month counts from 0, the weekday from Sunday, and the offset from UTC is in minutes. */
enum js_date_field {
	JS_YEAR,
	JS_MONTH,
	JS_DAY,
	JS_HOURS,
	JS_MINUTES,
	JS_SECONDS,
	JS_MILLISECONDS,
	JS_WEEKDAY,
	JS_OFFSET,
	JS_DATE_FIELD_COUNT,
};

/*
 * Returns 1, or -1 if it has thrown. For an invalid date it returns 0, unless it is told to @force
 * the fields of the time 0.
 */
static int get_date_fields(JSContext *ctx, JSValueConst date, double *fields, int is_local,
			   int force);

/* Its `magic` is 16 times the field, plus 1 for local time, plus 256 for getYear(). */
static JSCFunctionMagic get_date_field;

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
