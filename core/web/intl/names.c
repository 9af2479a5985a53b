/* Display names. */
#include <unicode/ucurr.h>
#include <unicode/udatpg.h>
#include <unicode/uldnames.h>
#include <unicode/ustring.h>

#include "web/intl/intl_internal.h"

/* In the order of ECMA-402's types, then a language that is not named as a dialect. */
enum name_type {
	LANGUAGE,
	REGION,
	SCRIPT,
	CURRENCY,
	CALENDAR,
	FIELD,
	STANDARD_LANGUAGE
};

enum style {
	LONG,
	SHORT,
	NARROW
};

struct name_query {
	char locale[ULOC_FULLNAME_CAPACITY], language[ULOC_FULLNAME_CAPACITY];
	const char *code;
	uint32_t type, style, field;
	UChar out[INTL_SHORT_TEXT];
	UErrorCode status;
};

static int32_t name_currency(struct name_query *query)
{
	static const UCurrNameStyle styles[] = { UCURR_LONG_NAME, UCURR_SYMBOL_NAME,
						 UCURR_NARROW_SYMBOL_NAME };
	const UChar *name;
	UChar code[4] = { 0 };
	int32_t len;

	u_uastrncpy(code, query->code, 3);
	name = ucurr_getName(code, query->locale, styles[query->style], NULL, &len, &query->status);
	if (U_FAILURE(query->status) || name == code || len > INTL_SHORT_TEXT)
		return 0;
	u_memcpy(query->out, name, len);
	return len;
}

static int32_t name_field(struct name_query *query)
{
	UDateTimePatternGenerator *generator = udatpg_open(query->locale, &query->status);
	int32_t len = udatpg_getFieldDisplayName(generator, query->field % (UDATPG_ZONE_FIELD + 1),
						 query->style, query->out, INTL_SHORT_TEXT,
						 &query->status);

	udatpg_close(generator);
	return len;
}

static int32_t name_subtag(struct name_query *query)
{
	UDisplayContext options[] = {
		query->type == LANGUAGE ? UDISPCTX_DIALECT_NAMES : UDISPCTX_STANDARD_NAMES,
		query->style == LONG ? UDISPCTX_LENGTH_FULL : UDISPCTX_LENGTH_SHORT,
		UDISPCTX_NO_SUBSTITUTE,
	};
	UErrorCode *status = &query->status;
	ULocaleDisplayNames *names =
		uldn_openForContext(query->locale, options, ARRAY_SIZE(options), status);
	const char *code = query->code;
	int32_t len;

	if (query->type == REGION)
		len = uldn_regionDisplayName(names, code, query->out, INTL_SHORT_TEXT, status);
	else if (query->type == SCRIPT)
		len = uldn_scriptDisplayName(names, code, query->out, INTL_SHORT_TEXT, status);
	else if (query->type == CALENDAR)
		len = uldn_keyValueDisplayName(names, "calendar",
					       uloc_toLegacyType("ca", code) ?: code, query->out,
					       INTL_SHORT_TEXT, status);
	else
		len = uldn_localeDisplayName(names, query->language, query->out, INTL_SHORT_TEXT,
					     status);
	uldn_close(names);
	return len;
}

/* The code of a date field is its number in ICU. The name is empty if ICU has none. */
static JSValue display_name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str code = js_to_dom_string(ctx, argv[3]);
	struct name_query query = { .code = code.data };
	int32_t len;

	if (!code.data || intl_to_locale(ctx, argv[0], query.locale) ||
	    JS_ToUint32(ctx, &query.type, argv[1]) || JS_ToUint32(ctx, &query.style, argv[2]) ||
	    JS_ToUint32(ctx, &query.field, argv[3]) || intl_to_locale(ctx, argv[3], query.language))
		return JS_EXCEPTION;
	query.style %= NARROW + 1;
	if (query.type == CURRENCY)
		len = name_currency(&query);
	else
		len = query.type == FIELD ? name_field(&query) : name_subtag(&query);
	return JS_NewStringUTF16(ctx, query.out, U_SUCCESS(query.status) ? len : 0);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("displayName", 4, display_name),
};

JS_MODULE("native:intl/names", JS_EXPORTS(functions));
