/* Numbers, plurals, relative times and lists. */
#include <math.h>
#include <stdlib.h>
#include <unicode/ulistformatter.h>
#include <unicode/unumberformatter.h>
#include <unicode/unumberrangeformatter.h>
#include <unicode/upluralrules.h>
#include <unicode/ureldatefmt.h>

#include "web/intl/intl_internal.h"

#define MAX_DIGITS 10000

INTL_CLOSER(unumf_close)
INTL_CLOSER(unumrf_close)
INTL_CLOSER(uplrules_close)
INTL_CLOSER(ureldatefmt_close)
INTL_CLOSER(ulistfmt_close)
INTL_RESULT(unumf)
INTL_RESULT(unumrf)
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
	RELATIVE,
	LIST
};

static const struct intl_kind kinds[] = {
	[NUMBER] = { open_number, INTL_WITH_RESULT(unumf), 8 * KIB },
	[NUMBER_RANGE] = { open_number_range, INTL_WITH_RESULT(unumrf), 16 * KIB },
	[PLURAL] = { open_plural, call_uplrules_close, NULL, NULL, 4 * KIB },
	[RELATIVE] = { open_relative, INTL_WITH_RESULT(ureldatefmt), 8 * KIB },
	[LIST] = { open_list, call_ulistfmt_close, NULL, NULL, 2 * KIB },
};

static JSValue open_kind(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int kind)
{
	return intl_open(ctx, &kinds[kind], argc, argv);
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

	return handle ? intl_result(ctx, unumf_resultAsValue(handle->result.ptr, &status), argv[2],
				    &status) :
			JS_EXCEPTION;
}

static JSValue format_number_range(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	UErrorCode status = U_ZERO_ERROR;
	struct intl_handle *handle = put_range(ctx, argv, &status);

	return handle ? intl_result(ctx, unumrf_resultAsValue(handle->result.ptr, &status), argv[3],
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
	return intl_result(ctx, ureldatefmt_resultAsValue(handle->result.ptr, &status), argv[4],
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
	if (JS_GetTypedArrayType(argv[2]) != JS_TYPED_ARRAY_INT32)
		return intl_throw(ctx, U_ILLEGAL_ARGUMENT_ERROR);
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
	return intl_result(ctx, ulistfmt_resultAsValue(result.ptr, &status), argv[3], &status);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD_MAGIC("openNumber", 0, open_kind, NUMBER),
	JS_METHOD_MAGIC("openNumberRange", 0, open_kind, NUMBER_RANGE),
	JS_METHOD_MAGIC("openPlural", 0, open_kind, PLURAL),
	JS_METHOD_MAGIC("openRelative", 0, open_kind, RELATIVE),
	JS_METHOD_MAGIC("openList", 0, open_kind, LIST),
	JS_METHOD("formatNumber", 3, format_number),
	JS_METHOD("formatNumberRange", 4, format_number_range),
	JS_METHOD_MAGIC("selectPlural", 3, select_plural, NUMBER),
	JS_METHOD_MAGIC("selectPluralRange", 4, select_plural, NUMBER_RANGE),
	JS_METHOD("pluralCategories", 1, plural_categories),
	JS_METHOD("formatRelative", 5, format_relative),
	JS_METHOD("formatList", 4, format_list),
};

JS_MODULE("native:intl/format", JS_EXPORTS(functions));
