/* Collation, case, segmentation and display names. */
#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/ucol.h>
#include <unicode/ucurr.h>
#include <unicode/udatpg.h>
#include <unicode/uldnames.h>
#include <unicode/ustring.h>

#include "web/intl/internal.h"

/* No character's case mapping is longer. */
#define MAX_CASE_GROWTH 3
/* Collation takes time in the square of a run of combining marks. No language needs over 30. */
#define MAX_MARKS 128

INTL_CLOSER(ucol_close)
INTL_CLOSER(ubrk_close)

/* Its options are the locale's keywords. */
static void *open_collator(const struct intl_arguments *with, UErrorCode *status)
{
	UCollator *collator = ucol_open(with->locale, status);

	if (U_SUCCESS(*status))
		ucol_setAttribute(collator, UCOL_NORMALIZATION_MODE, UCOL_ON, status);
	return collator;
}

/* The number is 0, 1 or 2 for graphemes, words or sentences. */
static void *open_segmenter(const struct intl_arguments *with, UErrorCode *status)
{
	static const UBreakIteratorType types[] = { UBRK_CHARACTER, UBRK_WORD, UBRK_SENTENCE };

	return ubrk_open(types[(uint32_t)with->number % ARRAY_SIZE(types)], with->locale, NULL, 0,
			 status);
}

const struct intl_kind intl_collator = { .open = open_collator,
					 .close = call_ucol_close,
					 .size = 2 * KIB };
static const struct intl_kind segmenter = { .open = open_segmenter,
					    .close = call_ubrk_close,
					    .size = 4 * KIB };

static JSValue open_kind(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			 int segments)
{
	return intl_open(ctx, segments ? &segmenter : &intl_collator, argc, argv);
}

static bool has_too_many_marks(const struct intl_text *text)
{
	for (int32_t at = 0, marks = 0; text->len > MAX_MARKS && at < text->len;) {
		UChar32 c;

		U16_NEXT(text->data, at, text->len, c);
		if (c < 0x300 || !u_getIntPropertyValue(c, UCHAR_LEAD_CANONICAL_COMBINING_CLASS))
			marks = 0;
		else if (++marks > MAX_MARKS)
			return true;
	}
	return false;
}

JSValue intl_compare(JSContext *ctx, JSValueConst collator, JSValueConst first, JSValueConst second)
{
	struct intl_handle *handle = intl_handle(ctx, collator, &intl_collator);
	INTL_TEXT(a);
	INTL_TEXT(b);

	if (!handle || intl_to_text(ctx, first, &a) || intl_to_text(ctx, second, &b))
		return JS_EXCEPTION;
	if (has_too_many_marks(&a) || has_too_many_marks(&b))
		return JS_ThrowRangeError(
			ctx, "Intl compares texts with at most %d combining marks in a row",
			MAX_MARKS);
	return JS_NewInt32(ctx, ucol_strcoll(handle->object.ptr, a.data, a.len, b.data, b.len));
}

static JSValue compare(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return intl_compare(ctx, argv[0], argv[1], argv[2]);
}

static JSValue change_case(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	char locale[ULOC_FULLNAME_CAPACITY];
	UErrorCode status = U_ZERO_ERROR;
	INTL_TEXT(text);
	UChar *room;
	int32_t len;

	if (intl_to_locale(ctx, argv[0], locale) || intl_to_text(ctx, argv[1], &text))
		return JS_EXCEPTION;
	len = text.len * MAX_CASE_GROWTH;
	room = (UChar *)weft_buf_reserve(&out, len * sizeof(*room));
	if (!room)
		return JS_ThrowOutOfMemory(ctx);
	len = (JS_ToBool(ctx, argv[2]) ? u_strToUpper : u_strToLower)(room, len, text.data,
								      text.len, locale, &status);
	return intl_string(ctx, room, len, status);
}

/* An ArrayBuffer with an int32 for each segment: twice its end, plus 1 if it is like a word. */
static JSValue segment(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct intl_handle *handle = intl_handle(ctx, argv[0], &segmenter);
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	UErrorCode status = U_ZERO_ERROR;
	INTL_TEXT(text);
	int32_t end;

	if (!handle || intl_to_text(ctx, argv[1], &text))
		return JS_EXCEPTION;
	ubrk_setText(handle->object.ptr, text.data, text.len, &status);
	while (U_SUCCESS(status) && (end = ubrk_next(handle->object.ptr)) != UBRK_DONE) {
		end = 2 * end + (ubrk_getRuleStatus(handle->object.ptr) >= UBRK_WORD_NONE_LIMIT);
		weft_buf_add(&out, &end, sizeof(end));
	}
	ubrk_setText(handle->object.ptr, u"", 0, &status);
	if (U_FAILURE(status) || out.failed)
		return intl_throw(ctx, out.failed ? U_MEMORY_ALLOCATION_ERROR : status);
	return JS_NewArrayBufferCopy(ctx, (const uint8_t *)weft_buf_str(&out).data, out.len);
}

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
	JS_METHOD_MAGIC("openCollator", 0, open_kind, false),
	JS_METHOD_MAGIC("openSegmenter", 0, open_kind, true),
	JS_METHOD("compare", 3, compare),
	JS_METHOD("changeCase", 3, change_case),
	JS_METHOD("segment", 2, segment),
	JS_METHOD("displayName", 4, display_name),
};

JS_MODULE("native:intl/text", JS_EXPORTS(functions));
