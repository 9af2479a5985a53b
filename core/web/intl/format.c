/* Numbers, plurals, dates, relative times and lists. */
#include <math.h>
#include <stdlib.h>
#include <unicode/udat.h>
#include <unicode/udateintervalformat.h>
#include <unicode/udatpg.h>
#include <unicode/ulistformatter.h>
#include <unicode/unumberformatter.h>
#include <unicode/unumberrangeformatter.h>
#include <unicode/upluralrules.h>
#include <unicode/ureldatefmt.h>

#include "web/intl/internal.h"

#define MAX_DIGITS 10000
#define MAX_LIST_ITEMS 10000
#define EARLIEST_TIME (-8.64e15)

INTL_CLOSER(unumf_close)
INTL_CLOSER(unumrf_close)
INTL_CLOSER(uplrules_close)
INTL_CLOSER(udat_close)
INTL_CLOSER(udtitvfmt_close)
INTL_CLOSER(ureldatefmt_close)
INTL_CLOSER(ulistfmt_close)
INTL_RESULT(unumf)
INTL_RESULT(unumrf)
INTL_RESULT(udtitvfmt)
INTL_RESULT(ureldatefmt)
INTL_RESULT(ulistfmt)

static void *open_number(const struct intl_arguments *with, UErrorCode *status)
{
	return unumf_openForSkeletonAndLocale(with->pattern.data, with->pattern.len, with->locale,
					      status);
}

static void *open_number_range(const struct intl_arguments *with, UErrorCode *status)
{
	return unumrf_openForSkeletonWithCollapseAndIdentityFallback(
		with->pattern.data, with->pattern.len, UNUM_RANGE_COLLAPSE_AUTO,
		UNUM_IDENTITY_FALLBACK_APPROXIMATELY, with->locale, NULL, status);
}

static void *open_plural(const struct intl_arguments *with, UErrorCode *status)
{
	return uplrules_openForType(
		with->locale, with->number ? UPLURAL_TYPE_ORDINAL : UPLURAL_TYPE_CARDINAL, status);
}

/* JavaScript's calendar is Gregorian before 1582 too. Other calendars refuse, harmlessly. */
static void make_proleptic(const UCalendar *calendar)
{
	UErrorCode ignored = U_ZERO_ERROR;

	ucal_setGregorianChange((UCalendar *)calendar, EARLIEST_TIME, &ignored);
}

/*
 * The number is 0, or 1 more than the date style that the pattern is from. A style can have numerals
 * of its own, such as Hebrew's, which its pattern does not show.
 */
static void *open_date(const struct intl_arguments *with, UErrorCode *status)
{
	UDateFormat *format = udat_open(with->number ? UDAT_NONE : UDAT_PATTERN,
					with->number ? (with->number - 1) & 3 : UDAT_PATTERN,
					with->locale, with->zone.data, with->zone.len,
					with->pattern.data, with->pattern.len, status);

	if (U_FAILURE(*status))
		return format;
	if (with->number)
		udat_applyPattern(format, false, with->pattern.data, with->pattern.len);
	make_proleptic(udat_getCalendar(format));
	return format;
}

static void *open_date_range(const struct intl_arguments *with, UErrorCode *status)
{
	UChar skeleton[INTL_SHORT_TEXT];
	int32_t len = udatpg_getSkeleton(NULL, with->pattern.data, with->pattern.len, skeleton,
					 ARRAY_SIZE(skeleton), status);

	return udtitvfmt_open(with->locale, skeleton, len, with->zone.data, with->zone.len, status);
}

/* The number is 0, 1 or 2 for long, short or narrow. */
static void *open_relative(const struct intl_arguments *with, UErrorCode *status)
{
	UNumberFormat *numbers = unum_open(UNUM_DECIMAL, NULL, 0, with->locale, NULL, status);

	if (U_FAILURE(*status))
		return NULL;
	/* As in NumberFormat, the locale says whether four digits are grouped. */
	unum_setAttribute(numbers, UNUM_MINIMUM_GROUPING_DIGITS, UNUM_MINIMUM_GROUPING_DIGITS_AUTO);
	return ureldatefmt_open(with->locale, numbers, (uint32_t)with->number % 3,
				UDISPCTX_CAPITALIZATION_NONE, status);
}

/* The number is that, plus 3 times 0, 1 or 2 for "and", "or" or units. */
static void *open_list(const struct intl_arguments *with, UErrorCode *status)
{
	return ulistfmt_openForType(with->locale, (uint32_t)with->number / 3 % 3,
				    (uint32_t)with->number % 3, status);
}

enum kind {
	NUMBER,
	NUMBER_RANGE,
	PLURAL,
	DATE,
	DATE_RANGE,
	RELATIVE,
	LIST
};

#define WITH_RESULT(prefix) \
	call_##prefix##_close, call_##prefix##_openResult, call_##prefix##_closeResult

static const struct intl_kind kinds[] = {
	[NUMBER] = { open_number, WITH_RESULT(unumf), 8 * KIB },
	[NUMBER_RANGE] = { open_number_range, WITH_RESULT(unumrf), 16 * KIB },
	[PLURAL] = { open_plural, call_uplrules_close, NULL, NULL, 4 * KIB },
	[DATE] = { open_date, call_udat_close, NULL, NULL, 48 * KIB },
	[DATE_RANGE] = { open_date_range, WITH_RESULT(udtitvfmt), 64 * KIB },
	[RELATIVE] = { open_relative, WITH_RESULT(ureldatefmt), 8 * KIB },
	[LIST] = { open_list, call_ulistfmt_close, NULL, NULL, 2 * KIB },
};

static JSValue open_kind(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int kind)
{
	return intl_open(ctx, &kinds[kind], argc, argv);
}

/* Results. With parts, a result is [text, fields]: an ArrayBuffer of these. */

struct field {
	int32_t category, id, start, end;
};

static JSValue with_fields(JSContext *ctx, JSValue text, const struct weft_buf *fields)
{
	JSValue pair[2] = { text, JS_EXCEPTION };

	if (JS_IsException(text))
		return JS_EXCEPTION;
	pair[1] = fields->failed ?
			  JS_ThrowOutOfMemory(ctx) :
			  JS_NewArrayBufferCopy(ctx, (const uint8_t *)weft_buf_str(fields).data,
						fields->len);
	if (!JS_IsException(pair[1]))
		return JS_NewArrayFrom(ctx, 2, pair);
	JS_FreeValue(ctx, text);
	return JS_EXCEPTION;
}

static JSValue result_of(JSContext *ctx, const UFormattedValue *value, JSValueConst parts,
			 UErrorCode *status)
{
	WEFT_AUTO_BUF struct weft_buf fields = { .ledger = js_ledger(ctx) };
	UConstrainedFieldPosition *at;
	const UChar *text;
	int32_t len;

	if (U_FAILURE(*status))
		return intl_throw(ctx, *status);
	text = ufmtval_getString(value, &len, status);
	if (!JS_ToBool(ctx, parts))
		return intl_string(ctx, text, len, *status);
	at = ucfpos_open(status);
	while (U_SUCCESS(*status) && ufmtval_nextPosition(value, at, status)) {
		struct field field = { ucfpos_getCategory(at, status), ucfpos_getField(at, status),
				       0, 0 };

		ucfpos_getIndexes(at, &field.start, &field.end, status);
		weft_buf_add(&fields, &field, sizeof(field));
	}
	ucfpos_close(at);
	return with_fields(ctx, intl_string(ctx, text, len, *status), &fields);
}

/* Numbers. A decimal is a string, for when a double would lose digits. */

static int to_decimal(JSContext *ctx, JSValueConst value, struct weft_str *decimal)
{
	const char *exponent;

	*decimal = js_to_dom_string(ctx, value);
	if (!decimal->data)
		return -1;
	exponent = strpbrk(decimal->data, "eE");
	if (decimal->len <= MAX_DIGITS &&
	    (!exponent || fabs(strtod(exponent + 1, NULL)) <= MAX_DIGITS))
		return 0;
	JS_ThrowRangeError(ctx, "Intl formats numbers of at most %d digits", MAX_DIGITS);
	return -1;
}

/* Each of these two leaves its result in the handle that it returns. */
static struct intl_handle *put_number(JSContext *ctx, JSValueConst *argv, UErrorCode *status)
{
	struct intl_handle *handle = intl_handle(ctx, argv[0], &kinds[NUMBER]);
	JS_AUTO_STR struct weft_str decimal = { 0 };
	double number;

	if (!handle)
		return NULL;
	if (JS_IsNumber(argv[1]) && !JS_ToFloat64(ctx, &number, argv[1]))
		unumf_formatDouble(handle->object.ptr, number, handle->result.ptr, status);
	else if (!to_decimal(ctx, argv[1], &decimal))
		unumf_formatDecimal(handle->object.ptr, decimal.data, (int32_t)decimal.len,
				    handle->result.ptr, status);
	else
		return NULL;
	return handle;
}

static struct intl_handle *put_range(JSContext *ctx, JSValueConst *argv, UErrorCode *status)
{
	struct intl_handle *handle = intl_handle(ctx, argv[0], &kinds[NUMBER_RANGE]);
	JS_AUTO_STR struct weft_str from = { 0 };
	JS_AUTO_STR struct weft_str to = { 0 };
	double a, b;

	if (!handle)
		return NULL;
	if (JS_IsNumber(argv[1]) && JS_IsNumber(argv[2]) && !JS_ToFloat64(ctx, &a, argv[1]) &&
	    !JS_ToFloat64(ctx, &b, argv[2]))
		unumrf_formatDoubleRange(handle->object.ptr, a, b, handle->result.ptr, status);
	else if (!to_decimal(ctx, argv[1], &from) && !to_decimal(ctx, argv[2], &to))
		unumrf_formatDecimalRange(handle->object.ptr, from.data, (int32_t)from.len, to.data,
					  (int32_t)to.len, handle->result.ptr, status);
	else
		return NULL;
	return handle;
}

static JSValue format_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	UErrorCode status = U_ZERO_ERROR;
	struct intl_handle *handle = put_number(ctx, argv, &status);

	return handle ? result_of(ctx, unumf_resultAsValue(handle->result.ptr, &status), argv[2],
				  &status) :
			JS_EXCEPTION;
}

static JSValue format_number_range(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	UErrorCode status = U_ZERO_ERROR;
	struct intl_handle *handle = put_range(ctx, argv, &status);

	return handle ? result_of(ctx, unumrf_resultAsValue(handle->result.ptr, &status), argv[3],
				  &status) :
			JS_EXCEPTION;
}

static JSValue select_plural(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			     int kind)
{
	struct intl_handle *rules = intl_handle(ctx, argv[0], &kinds[PLURAL]), *number;
	UErrorCode status = U_ZERO_ERROR;
	UChar keyword[16];
	int32_t len;

	number = rules ? (kind == NUMBER ? put_number : put_range)(ctx, argv + 1, &status) : NULL;
	if (!number)
		return JS_EXCEPTION;
	if (kind == NUMBER)
		len = uplrules_selectFormatted(rules->object.ptr, number->result.ptr, keyword,
					       ARRAY_SIZE(keyword), &status);
	else
		len = uplrules_selectForRange(rules->object.ptr, number->result.ptr, keyword,
					      ARRAY_SIZE(keyword), &status);
	return intl_string(ctx, keyword, len, status);
}

static JSValue plural_categories(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct intl_handle *rules = intl_handle(ctx, argv[0], &kinds[PLURAL]);
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	UErrorCode status = U_ZERO_ERROR;
	UEnumeration *all;
	const char *each;

	if (!rules)
		return JS_EXCEPTION;
	all = uplrules_getKeywords(rules->object.ptr, &status);
	while ((each = uenum_next(all, NULL, &status)))
		weft_buf_printf(&out, "%s,", each);
	uenum_close(all);
	return U_FAILURE(status) ? intl_throw(ctx, status) : js_from_buf(ctx, &out);
}

/* Dates. */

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
	struct intl_handle *handle = intl_handle(ctx, argv[0], &kinds[DATE]);
	WEFT_AUTO_BUF struct weft_buf fields = { .ledger = js_ledger(ctx) };
	struct field field = { .category = UFIELD_CATEGORY_DATE };
	bool parts = JS_ToBool(ctx, argv[2]);
	UErrorCode status = U_ZERO_ERROR;
	UFieldPositionIterator *at;
	UChar text[INTL_SHORT_TEXT];
	JSValue string;
	int32_t len;
	double time;

	if (!handle || JS_ToFloat64(ctx, &time, argv[1]))
		return JS_EXCEPTION;
	at = parts ? ufieldpositer_open(&status) : NULL;
	len = udat_formatForFields(handle->object.ptr, time, text, ARRAY_SIZE(text), at, &status);
	while (at && (field.id = ufieldpositer_next(at, &field.start, &field.end)) >= 0)
		weft_buf_add(&fields, &field, sizeof(field));
	ufieldpositer_close(at);
	string = intl_string(ctx, text, len, status);
	return parts ? with_fields(ctx, string, &fields) : string;
}

/* The date format that comes first lends its calendar. The result always has parts. */
static JSValue format_date_range(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct intl_handle *date = intl_handle(ctx, argv[0], &kinds[DATE]);
	struct intl_handle *range = date ? intl_handle(ctx, argv[1], &kinds[DATE_RANGE]) : NULL;
	UErrorCode status = U_ZERO_ERROR;
	UCalendar *ends[2];
	double times[2];

	if (!range || JS_ToFloat64(ctx, &times[0], argv[2]) ||
	    JS_ToFloat64(ctx, &times[1], argv[3]))
		return JS_EXCEPTION;
	for (int i = 0; i < 2; i++) {
		ends[i] = ucal_clone(udat_getCalendar(date->object.ptr), &status);
		if (ends[i])
			ucal_setMillis(ends[i], times[i], &status);
	}
	udtitvfmt_formatCalendarToResult(range->object.ptr, ends[0], ends[1], range->result.ptr,
					 &status);
	ucal_close(ends[0]);
	ucal_close(ends[1]);
	return result_of(ctx, udtitvfmt_resultAsValue(range->result.ptr, &status), JS_TRUE,
			 &status);
}

static JSValue format_relative(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct intl_handle *handle = intl_handle(ctx, argv[0], &kinds[RELATIVE]);
	UErrorCode status = U_ZERO_ERROR;
	uint32_t unit;
	double offset;

	if (!handle || JS_ToFloat64(ctx, &offset, argv[1]) || JS_ToUint32(ctx, &unit, argv[2]))
		return JS_EXCEPTION;
	(JS_ToBool(ctx, argv[3]) ? ureldatefmt_formatNumericToResult : ureldatefmt_formatToResult)(
		handle->object.ptr, offset, unit % (UDAT_REL_UNIT_SECOND + 1), handle->result.ptr,
		&status);
	return result_of(ctx, ureldatefmt_resultAsValue(handle->result.ptr, &status), argv[4],
			 &status);
}

/* The items come joined, with an Int32Array of their lengths. */
static JSValue format_list(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf starts = { .ledger = js_ledger(ctx) };
	__attribute__((cleanup(js_native_drop))) struct js_native result = { 0 };
	struct intl_handle *handle = intl_handle(ctx, argv[0], &kinds[LIST]);
	UErrorCode status = U_ZERO_ERROR;
	int32_t count, used = 0;
	const int32_t *lengths;
	struct weft_str bytes;
	INTL_TEXT(joined);

	if (!handle || intl_to_text(ctx, argv[1], &joined) || js_to_bytes(ctx, argv[2], &bytes))
		return JS_EXCEPTION;
	if (bytes.len > MAX_LIST_ITEMS * sizeof(*lengths) ||
	    JS_GetTypedArrayType(argv[2]) != JS_TYPED_ARRAY_INT32)
		return JS_ThrowRangeError(ctx, "Intl formats lists of at most %d items",
					  MAX_LIST_ITEMS);
	lengths = (const int32_t *)bytes.data;
	count = (int32_t)(bytes.len / sizeof(*lengths));
	for (int i = 0; i < count; i++) {
		const UChar *start = joined.data + used;

		if (lengths[i] < 0 || lengths[i] > joined.len - used)
			return intl_throw(ctx, U_ILLEGAL_ARGUMENT_ERROR);
		used += lengths[i];
		weft_buf_add(&starts, &start, sizeof(start));
	}
	if (starts.failed)
		return JS_ThrowOutOfMemory(ctx);
	/* A result grows with its list, so it is not kept in the handle. */
	if (js_native_hold(ctx, &result, call_ulistfmt_openResult(&status),
			   call_ulistfmt_closeResult, 4 * (size_t)used))
		return JS_EXCEPTION;
	ulistfmt_formatStringsToResult(handle->object.ptr, (const UChar **)starts.data, lengths,
				       count, result.ptr, &status);
	return result_of(ctx, ulistfmt_resultAsValue(result.ptr, &status), argv[3], &status);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD_MAGIC("openNumber", 0, open_kind, NUMBER),
	JS_METHOD_MAGIC("openNumberRange", 0, open_kind, NUMBER_RANGE),
	JS_METHOD_MAGIC("openPlural", 0, open_kind, PLURAL),
	JS_METHOD_MAGIC("openDate", 0, open_kind, DATE),
	JS_METHOD_MAGIC("openDateRange", 0, open_kind, DATE_RANGE),
	JS_METHOD_MAGIC("openRelative", 0, open_kind, RELATIVE),
	JS_METHOD_MAGIC("openList", 0, open_kind, LIST),
	JS_METHOD("formatNumber", 3, format_number),
	JS_METHOD("formatNumberRange", 4, format_number_range),
	JS_METHOD_MAGIC("selectPlural", 3, select_plural, NUMBER),
	JS_METHOD_MAGIC("selectPluralRange", 4, select_plural, NUMBER_RANGE),
	JS_METHOD("pluralCategories", 1, plural_categories),
	JS_METHOD("skeletonPattern", 2, skeleton_pattern),
	JS_METHOD("stylePattern", 3, style_pattern),
	JS_METHOD("formatDate", 3, format_date),
	JS_METHOD("formatDateRange", 4, format_date_range),
	JS_METHOD("formatRelative", 5, format_relative),
	JS_METHOD("formatList", 4, format_list),
};

JS_MODULE("native:intl/format", JS_EXPORTS(functions));
