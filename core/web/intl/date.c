/* Date patterns, and formatting dates and ranges of them. */
#include <stdlib.h>
#include <unicode/udat.h>
#include <unicode/udateintervalformat.h>
#include <unicode/udatpg.h>

#include "web/intl/zone.h"

#define EARLIEST_TIME (-8.64e15)

INTL_CLOSER(udtitvfmt_close)
INTL_RESULT(udtitvfmt)

/* Each use of @format sets the time of its calendar, and may change the calendar's zone. */
struct date_format {
	UDateFormat *format;
	struct intl_zone zone;
};

static UCalendar *calendar_of(const struct date_format *date)
{
	return (UCalendar *)udat_getCalendar(date->format);
}

static void close_date(void *object)
{
	struct date_format *date = object;

	udat_close(date->format);
	free(date);
}

static enum intl_zone_names names_in(const struct intl_text *pattern)
{
	bool quoted = false;

	for (int32_t i = 0; i < pattern->len; i++) {
		quoted ^= pattern->data[i] == '\'';
		if (!quoted && pattern->data[i] == 'z')
			return INTL_SPECIFIC_NAMES;
		if (!quoted && pattern->data[i] == 'v')
			return INTL_GENERIC_NAMES;
	}
	return INTL_NO_NAMES;
}

/*
 * The number is 0, or 1 more than the date style that the pattern is from. A style can have numerals
 * of its own, such as Hebrew's, which its pattern does not show.
 */
static void *open_date(const struct intl_arguments *with, UErrorCode *status)
{
	struct date_format *date = malloc(sizeof(*date));
	UErrorCode ignored = U_ZERO_ERROR;

	if (!date) {
		*status = U_MEMORY_ALLOCATION_ERROR;
		return NULL;
	}
	intl_zone_init(&date->zone, &with->zone, names_in(&with->pattern));
	date->format = udat_open(with->number ? UDAT_NONE : UDAT_PATTERN,
				 with->number ? (with->number - 1) & 3 : UDAT_PATTERN, with->locale,
				 with->zone.data, with->zone.len, with->pattern.data,
				 with->pattern.len, status);
	if (U_FAILURE(*status))
		return date;
	if (with->number)
		udat_applyPattern(date->format, false, with->pattern.data, with->pattern.len);
	/* JavaScript's calendar is Gregorian before 1582 too. Other calendars refuse, harmlessly. */
	ucal_setGregorianChange(calendar_of(date), EARLIEST_TIME, &ignored);
	return date;
}

static void *open_date_range(const struct intl_arguments *with, UErrorCode *status)
{
	UChar skeleton[INTL_SHORT_TEXT];
	int32_t len = udatpg_getSkeleton(NULL, with->pattern.data, with->pattern.len, skeleton,
					 ARRAY_SIZE(skeleton), status);

	return udtitvfmt_open(with->locale, skeleton, len, with->zone.data, with->zone.len, status);
}

static const struct intl_kind date_kind = { open_date, close_date, NULL, NULL, 48 * KIB };
static const struct intl_kind range_kind = { open_date_range, INTL_WITH_RESULT(udtitvfmt),
					     64 * KIB };

static JSValue open_kind(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int range)
{
	return intl_open(ctx, range ? &range_kind : &date_kind, argc, argv);
}

static JSValue skeleton_pattern(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	char locale[ULOC_FULLNAME_CAPACITY];
	UErrorCode status = U_ZERO_ERROR;
	UDateTimePatternGenerator *generator;
	UChar pattern[INTL_SHORT_TEXT];
	INTL_TEXT(skeleton);
	int32_t len;

	if (intl_to_locale(ctx, argv[0], locale) || intl_to_text(ctx, argv[1], &skeleton))
		return JS_EXCEPTION;
	generator = udatpg_open(locale, &status);
	len = udatpg_getBestPatternWithOptions(generator, skeleton.data, skeleton.len,
					       UDATPG_MATCH_HOUR_FIELD_LENGTH, pattern,
					       ARRAY_SIZE(pattern), &status);
	udatpg_close(generator);
	return intl_string(ctx, pattern, len, status);
}

/* Each style is from 0 (full) to 3 (short), or -1 for none. */
static JSValue style_pattern(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	char locale[ULOC_FULLNAME_CAPACITY];
	UErrorCode status = U_ZERO_ERROR;
	UChar pattern[INTL_SHORT_TEXT];
	int32_t date, time, len;
	UDateFormat *format;

	if (intl_to_locale(ctx, argv[0], locale) || JS_ToInt32(ctx, &date, argv[1]) ||
	    JS_ToInt32(ctx, &time, argv[2]))
		return JS_EXCEPTION;
	format = udat_open(time < 0 ? UDAT_NONE : time % 4, date < 0 ? UDAT_NONE : date % 4, locale,
			   u"UTC", -1, NULL, 0, &status);
	len = udat_toPattern(format, false, pattern, ARRAY_SIZE(pattern), &status);
	udat_close(format);
	return intl_string(ctx, pattern, len, status);
}

static JSValue format_date(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct intl_handle *handle = intl_handle(ctx, argv[0], &date_kind);
	WEFT_AUTO_BUF struct weft_buf fields = { .ledger = js_ledger(ctx) };
	struct intl_field field = { .category = UFIELD_CATEGORY_DATE };
	bool parts = JS_ToBool(ctx, argv[2]);
	UErrorCode status = U_ZERO_ERROR;
	UFieldPositionIterator *at;
	struct date_format *date;
	UChar text[INTL_SHORT_TEXT];
	JSValue string;
	int32_t len;
	double time;

	if (!handle || JS_ToFloat64(ctx, &time, argv[1]))
		return JS_EXCEPTION;
	date = handle->object.ptr;
	intl_zone_set_time(&date->zone, calendar_of(date), time, &status);
	at = parts ? ufieldpositer_open(&status) : NULL;
	len = udat_formatCalendarForFields(date->format, calendar_of(date), text, ARRAY_SIZE(text),
					   at, &status);
	while (at && (field.id = ufieldpositer_next(at, &field.start, &field.end)) >= 0)
		weft_buf_add(&fields, &field, sizeof(field));
	ufieldpositer_close(at);
	string = intl_string(ctx, text, len, status);
	return parts ? intl_with_fields(ctx, string, &fields) : string;
}

/*
 * The date format that comes first lends its calendar and zone. The result always has parts, and
 * then whether the names of the zone in it are right.
 */
static JSValue format_date_range(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct intl_handle *single = intl_handle(ctx, argv[0], &date_kind);
	struct intl_handle *range = single ? intl_handle(ctx, argv[1], &range_kind) : NULL;
	JS_AUTO JSValue result = JS_UNDEFINED;
	UErrorCode status = U_ZERO_ERROR;
	struct date_format *date;
	UCalendar *ends[2];
	double times[2];
	bool named;

	if (!range || JS_ToFloat64(ctx, &times[0], argv[2]) ||
	    JS_ToFloat64(ctx, &times[1], argv[3]))
		return JS_EXCEPTION;
	date = single->object.ptr;
	for (int i = 0; i < 2; i++)
		ends[i] = ucal_clone(calendar_of(date), &status);
	named = U_SUCCESS(status) && intl_zone_set_range(&date->zone, ends, times, &status);
	udtitvfmt_formatCalendarToResult(range->object.ptr, ends[0], ends[1], range->result.ptr,
					 &status);
	ucal_close(ends[0]);
	ucal_close(ends[1]);
	result = intl_result(ctx, udtitvfmt_resultAsValue(range->result.ptr, &status), JS_TRUE,
			     &status);
	if (JS_IsException(result) ||
	    JS_DefinePropertyValueUint32(ctx, result, 2, JS_NewBool(ctx, named), JS_PROP_C_W_E) < 0)
		return JS_EXCEPTION;
	return js_take(&result);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD_MAGIC("openDate", 0, open_kind, false),
	JS_METHOD_MAGIC("openDateRange", 0, open_kind, true),
	JS_METHOD("skeletonPattern", 2, skeleton_pattern),
	JS_METHOD("stylePattern", 3, style_pattern),
	JS_METHOD("formatDate", 3, format_date),
	JS_METHOD("formatDateRange", 4, format_date_range),
};

JS_MODULE("native:intl/date", JS_EXPORTS(functions));
