/* Case mapping for the languages that have rules of their own, piece by piece. */
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "web/intl/intl_internal.h"

/* No character's case mapping is longer. */
#define MAX_GROWTH 3
#define CLASS_ABOVE 230

/**
 * struct mapping
 * @next_plain: where starts_cased() last found a character that is not case-ignorable
 * @out:        has room for all of the result
 */
struct mapping {
	char locale[ULOC_FULLNAME_CAPACITY];
	const struct intl_text *text;
	bool upper;
	int32_t next_plain, out_len;
	UChar *out;
	UErrorCode status;
};

static UChar32 char_at(const struct intl_text *text, int32_t at)
{
	UChar32 c;

	U16_GET(text->data, 0, at, text->len, c);
	return c;
}

static bool is_iota_or_upsilon(UChar32 c)
{
	UErrorCode status = U_ZERO_ERROR;
	const UNormalizer2 *nfd = unorm2_getNFDInstance(&status);
	UChar parts[8];

	if (U_SUCCESS(status) &&
	    unorm2_getDecomposition(nfd, c, parts, ARRAY_SIZE(parts), &status) > 0)
		c = parts[0];
	return u_toupper(c) == u'\u0399' || u_toupper(c) == u'\u03a5';
}

/*
 * Turkish and Lithuanian look from a letter as far as the first mark above it. Greek capitals drop
 * all of a letter's marks, and that may put a diaeresis on a following iota or upsilon.
 */
static bool can_cut(const struct mapping *mapping, int32_t at)
{
	UChar32 before = char_at(mapping->text, at - 1), after = char_at(mapping->text, at);

	if (U16_IS_TRAIL(mapping->text->data[at]) && U_IS_SUPPLEMENTARY(after))
		return false;
	if (mapping->upper && !strcmp(mapping->locale, "el"))
		return !u_getCombiningClass(after) && !is_iota_or_upsilon(after);
	return !u_getCombiningClass(after) || u_getCombiningClass(before) == CLASS_ABOVE;
}

static int32_t piece_end(const struct mapping *mapping, int32_t start)
{
	int32_t end = min(start + INTL_PIECE, mapping->text->len);

	while (end < mapping->text->len && !can_cut(mapping, end))
		if (++end % INTL_PIECE == 0)
			weft_preempt_point();
	return end;
}

/* The first place from @at, in steps of @step, that is not case-ignorable; or @stop. */
static int32_t skip_ignorable(const struct intl_text *text, int32_t at, int32_t stop, int step)
{
	for (; at != stop && u_hasBinaryProperty(char_at(text, at), UCHAR_CASE_IGNORABLE);
	     at += step)
		if (at % INTL_PIECE == 0)
			weft_preempt_point();
	return at;
}

static bool is_cased_at(const struct intl_text *text, int32_t at)
{
	return at < text->len && u_hasBinaryProperty(char_at(text, at), UCHAR_CASED);
}

static bool starts_cased(struct mapping *mapping, int32_t at)
{
	const struct intl_text *text = mapping->text;

	mapping->next_plain = skip_ignorable(text, max(at, mapping->next_plain), text->len, 1);
	return is_cased_at(text, mapping->next_plain);
}

/*
 * A sigma or an eta depends on whether its word goes on either side of it. So a piece is mapped
 * between a letter or a space for each of its neighbours, which are then left out.
 */
static void map_piece(struct mapping *mapping, struct weft_buf *scratch, int32_t start, int32_t end,
		      bool after_cased)
{
	UChar *to = mapping->out + mapping->out_len, kept = to[-1];
	UChar edges[] = { after_cased ? 'a' : ' ', starts_cased(mapping, end) ? 'a' : ' ' };
	int32_t len = end - start;

	scratch->len = 0;
	weft_buf_add(scratch, &edges[0], sizeof(UChar));
	weft_buf_add(scratch, mapping->text->data + start, len * sizeof(UChar));
	weft_buf_add(scratch, &edges[1], sizeof(UChar));
	if (scratch->failed) {
		mapping->status = U_MEMORY_ALLOCATION_ERROR;
		return;
	}
	len = (mapping->upper ? u_strToUpper : u_strToLower)(to - 1, len * MAX_GROWTH + 2,
							     (const UChar *)scratch->data, len + 2,
							     mapping->locale, &mapping->status);
	mapping->out_len += len - 2;
	to[-1] = kept;
}

static JSValue change_case(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	WEFT_AUTO_BUF struct weft_buf scratch = { .ledger = js_ledger(ctx) };
	INTL_TEXT(text);
	struct mapping mapping = { .text = &text, .upper = JS_ToBool(ctx, argv[2]) };
	bool after_cased = false;

	if (intl_to_locale(ctx, argv[0], mapping.locale) || intl_to_text(ctx, argv[1], &text))
		return JS_EXCEPTION;
	mapping.out = (UChar *)weft_buf_reserve(&out, (text.len * MAX_GROWTH + 2) * sizeof(UChar));
	if (!mapping.out)
		return JS_ThrowOutOfMemory(ctx);
	/* The first piece's neighbour lands here. */
	*mapping.out++ = 0;
	for (int32_t start = 0, end; start < text.len && U_SUCCESS(mapping.status); start = end) {
		int32_t last;

		end = piece_end(&mapping, start);
		map_piece(&mapping, &scratch, start, end, after_cased);
		last = skip_ignorable(&text, end - 1, start - 1, -1);
		if (last >= start)
			after_cased = is_cased_at(&text, last);
		weft_preempt_point();
	}
	return intl_string(ctx, mapping.out, mapping.out_len, mapping.status);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("changeCase", 3, change_case),
};

JS_MODULE("native:intl/case", JS_EXPORTS(functions));
