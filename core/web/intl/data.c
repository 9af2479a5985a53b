/* What ICU knows of locales and currencies. */
#include <stdio.h>
#include <unicode/ucal.h>
#include <unicode/ucol.h>
#include <unicode/ucurr.h>
#include <unicode/unumsys.h>
#include <unicode/ures.h>

#include "web/intl/intl_internal.h"

static JSValue is_available(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	char id[ULOC_FULLNAME_CAPACITY];
	UErrorCode status = U_ZERO_ERROR;
	UEnumeration *all;
	const char *each;

	if (intl_to_locale(ctx, argv[0], id))
		return JS_EXCEPTION;
	all = uloc_openAvailableByType(ULOC_AVAILABLE_WITH_LEGACY_ALIASES, &status);
	while ((each = uenum_next(all, NULL, &status)) && strcmp(each, id) != 0)
		continue;
	uenum_close(all);
	return U_FAILURE(status) ? intl_throw(ctx, status) : JS_NewBool(ctx, each);
}

static JSValue likely_subtags(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	char id[ULOC_FULLNAME_CAPACITY], full[ULOC_FULLNAME_CAPACITY] = "";
	UErrorCode status = U_ZERO_ERROR;

	if (intl_to_locale(ctx, argv[0], id))
		return JS_EXCEPTION;
	uloc_addLikelySubtags(*id ? id : "und", full, sizeof(full) - 1, &status);
	return U_FAILURE(status) ? intl_throw(ctx, status) : JS_NewString(ctx, full);
}

/* CLDR's replacement for a deprecated subtag, or the empty string. */
static JSValue alias_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str table = js_to_dom_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str subtag = js_to_dom_string(ctx, argv[1]);
	UErrorCode status = U_ZERO_ERROR;
	UResourceBundle *bundle;
	const UChar *text;
	int32_t len;

	if (!table.data || !subtag.data)
		return JS_EXCEPTION;
	bundle = ures_openDirect(NULL, "metadata", &status);
	ures_getByKey(bundle, "alias", bundle, &status);
	ures_getByKey(bundle, table.data, bundle, &status);
	ures_getByKey(bundle, subtag.data, bundle, &status);
	/* The text is in ICU's mapped data, not in the bundle. */
	text = ures_getStringByKey(bundle, "replacement", &len, &status);
	ures_close(bundle);
	return U_FAILURE(status) ? JS_NewString(ctx, "") : JS_NewStringUTF16(ctx, text, len);
}

/* The preferred spelling of a -u- keyword's value. */
static JSValue keyword_value(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str key = js_to_dom_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str value = js_to_dom_string(ctx, argv[1]);

	if (!key.data || !value.data)
		return JS_EXCEPTION;
	return JS_NewString(ctx, uloc_toUnicodeLocaleType(key.data, value.data) ?: value.data);
}

enum list {
	CALENDARS,
	PREFERRED_CALENDARS,
	COLLATIONS,
	CURRENCIES,
	NUMBERING_SYSTEMS
};

static UEnumeration *open_list(enum list list, const char *id, UErrorCode *status)
{
	switch (list) {
	case CALENDARS:
	case PREFERRED_CALENDARS:
		return ucal_getKeywordValuesForLocale("calendar", id, list != CALENDARS, status);
	case COLLATIONS:
		return *id ? ucol_getKeywordValuesForLocale("collation", id, false, status) :
			     ucol_getKeywordValues("collation", status);
	case CURRENCIES:
		return ucurr_openISOCurrencies(UCURR_COMMON | UCURR_NON_DEPRECATED, status);
	default:
		return unumsys_openAvailableNames(status);
	}
}

static bool has_digits(const char *name, UErrorCode *status)
{
	UNumberingSystem *system = unumsys_openByName(name, status);
	bool simple = system && !unumsys_isAlgorithmic(system);

	unumsys_close(system);
	return simple;
}

static JSValue list_values(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int list)
{
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	char id[ULOC_FULLNAME_CAPACITY] = "";
	UErrorCode status = U_ZERO_ERROR;
	UEnumeration *values;
	const char *each;

	if (argc && intl_to_locale(ctx, argv[0], id))
		return JS_EXCEPTION;
	values = open_list(list, id, &status);
	while ((each = uenum_next(values, NULL, &status))) {
		if (list <= COLLATIONS)
			each = uloc_toUnicodeLocaleType(list == COLLATIONS ? "co" : "ca", each);
		if (each && (list != NUMBERING_SYSTEMS || has_digits(each, &status)))
			weft_buf_printf(&out, "%s%s", out.len ? "," : "", each);
	}
	uenum_close(values);
	return U_FAILURE(status) ? intl_throw(ctx, status) : js_from_buf(ctx, &out);
}

static JSValue numbering_system(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	char id[ULOC_FULLNAME_CAPACITY], name[16] = "latn";
	UErrorCode status = U_ZERO_ERROR;
	UNumberingSystem *system;

	if (intl_to_locale(ctx, argv[0], id))
		return JS_EXCEPTION;
	system = unumsys_open(id, &status);
	if (system && !unumsys_isAlgorithmic(system))
		snprintf(name, sizeof(name), "%s", unumsys_getName(system));
	unumsys_close(system);
	return JS_NewString(ctx, name);
}

static JSValue currency_digits(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	UErrorCode status = U_ZERO_ERROR;
	UChar code[4] = { 0 };
	INTL_TEXT(text);

	if (intl_to_text(ctx, argv[0], &text))
		return JS_EXCEPTION;
	memcpy(code, text.data, min(text.len, 3) * sizeof(*code));
	return JS_NewInt32(ctx, ucurr_getDefaultFractionDigits(code, &status));
}

/* Whether it is written right to left, its first weekday, then whether each day is at the weekend. */
static JSValue conventions(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	char id[ULOC_FULLNAME_CAPACITY];
	UErrorCode status = U_ZERO_ERROR;
	char region[16] = "en_";
	UCalendar *calendar;
	uint8_t out[9];

	if (intl_to_locale(ctx, argv[0], id))
		return JS_EXCEPTION;
	/* The week depends on the region alone, and ICU would cache every language that it is given. */
	uloc_getCountry(id, region + strlen(region), ULOC_COUNTRY_CAPACITY, &status);
	calendar = ucal_open(u"UTC", -1, region, UCAL_GREGORIAN, &status);
	if (U_FAILURE(status))
		return intl_throw(ctx, status);
	/* ICU counts days from Sunday, and ECMA-402 from Monday. */
	out[0] = uloc_isRightToLeft(id);
	out[1] = (ucal_getAttribute(calendar, UCAL_FIRST_DAY_OF_WEEK) + 5) % 7 + 1;
	for (int day = 1; day <= 7; day++)
		out[day + 1] =
			ucal_getDayOfWeekType(calendar, day % 7 + 1, &status) != UCAL_WEEKDAY;
	ucal_close(calendar);
	return JS_NewUint8ArrayCopy(ctx, out, sizeof(out));
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("isAvailable", 1, is_available),
	JS_METHOD("likelySubtags", 1, likely_subtags),
	JS_METHOD("aliasOf", 2, alias_of),
	JS_METHOD("keywordValue", 2, keyword_value),
	JS_METHOD_MAGIC("calendars", 0, list_values, CALENDARS),
	JS_METHOD_MAGIC("preferredCalendars", 0, list_values, PREFERRED_CALENDARS),
	JS_METHOD_MAGIC("collations", 0, list_values, COLLATIONS),
	JS_METHOD_MAGIC("currencies", 0, list_values, CURRENCIES),
	JS_METHOD_MAGIC("numberingSystems", 0, list_values, NUMBERING_SYSTEMS),
	JS_METHOD("numberingSystem", 1, numbering_system),
	JS_METHOD("currencyDigits", 1, currency_digits),
	JS_METHOD("conventions", 1, conventions),
};

JS_MODULE("native:intl/data", JS_EXPORTS(functions));
