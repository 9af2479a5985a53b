/* Segmentation, with preemption points. */
#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utext.h>

#include "web/intl/intl_internal.h"

/* How much of a window is there only as context. No word of a dictionary is nearly so long. */
#define LOOKAHEAD (INTL_PIECE / 8)

INTL_CLOSER(ubrk_close)

/* The number is 0, 1 or 2 for graphemes, words or sentences. */
static void *open_segmenter(const struct intl_arguments *with, UErrorCode *status)
{
	static const UBreakIteratorType types[] = { UBRK_CHARACTER, UBRK_WORD, UBRK_SENTENCE };

	return ubrk_open(types[(uint32_t)with->number % ARRAY_SIZE(types)], with->locale, NULL, 0,
			 status);
}

static const struct intl_kind segmenter = { .open = open_segmenter,
					    .close = call_ubrk_close,
					    .size = 4 * KIB };

static JSValue open_handle(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return intl_open(ctx, &segmenter, argc, argv);
}

/*
 * A text for ICU that has one chunk, which grows as it is read, with a preemption point each time.
 * New text is first read by ICU's rules, which hold no lock and no memory of their own meanwhile.
 */
static UBool read_on(UText *text, int64_t index, UBool forward)
{
	int32_t len = (int32_t)text->a, at = (int32_t)min(max(index, 0), len);

	if (at >= text->chunkLength && text->chunkLength < len) {
		if (text->chunkLength)
			weft_preempt_point();
		text->chunkLength = min(at + INTL_PIECE, len);
		U16_SET_CP_LIMIT(text->chunkContents, 0, text->chunkLength, len);
		text->chunkNativeLimit = text->nativeIndexingLimit = text->chunkLength;
	}
	text->chunkOffset = at;
	return forward ? at < len : at > 0;
}

static int64_t length_of(UText *text)
{
	return text->a;
}

static int32_t extract(UText *text, int64_t start, int64_t end, UChar *to, int32_t room,
		       UErrorCode *status)
{
	UText whole = UTEXT_INITIALIZER;

	return utext_extract(utext_openUChars(&whole, text->chunkContents, text->a, status), start,
			     end, to, room, status);
}

static UText *copy_text(UText *to, const UText *from, UBool deep, UErrorCode *status)
{
	to = utext_setup(to, 0, status);
	if (U_SUCCESS(*status)) {
		to->pFuncs = from->pFuncs;
		to->chunkContents = from->chunkContents;
		to->a = from->a;
	}
	return to;
}

static void set_text(UBreakIterator *breaks, const UChar *data, int32_t len, UErrorCode *status)
{
	static const UTextFuncs functions = { .tableSize = sizeof(functions),
					      .clone = copy_text,
					      .nativeLength = length_of,
					      .access = read_on,
					      .extract = extract };
	UText text = UTEXT_INITIALIZER;

	text.pFuncs = &functions;
	text.chunkContents = data;
	text.a = len;
	ubrk_setUText(breaks, &text, status);
}

/* Thai is the first script that is written without spaces. */
#define FIRST_UNSPACED 0xe00

static bool needs_dictionary(UChar32 c)
{
	int32_t script;

	if (c < FIRST_UNSPACED)
		return false;
	script = u_getIntPropertyValue(c, UCHAR_SCRIPT);
	return script == USCRIPT_HAN || script == USCRIPT_HIRAGANA || script == USCRIPT_HANGUL ||
	       u_getIntPropertyValue(c, UCHAR_WORD_BREAK) == U_WB_KATAKANA ||
	       u_getIntPropertyValue(c, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT;
}

static bool ends_run(UChar32 c)
{
	return c == ' ' || c == '\n' || c == u'\u3001' || c == u'\u3002';
}

/* ICU is shown a text up to @end, and believed up to @trusted. */
struct window {
	int32_t trusted, end;
};

/*
 * ICU looks up all the words of an unbroken run in one call. So a window ends inside a run that is
 * too long for that. In ordinary text, and unless @words, it takes all the rest.
 */
static struct window window_from(const struct intl_text *text, int32_t at, bool words)
{
	int32_t run = 0, trusted = 0;

	for (int32_t count = 1; words && at < text->len; count++) {
		UChar32 c;

		U16_NEXT(text->data, at, text->len, c);
		if (count % INTL_PIECE == 0)
			weft_preempt_point();
		if (ends_run(c))
			run = 0;
		else if (needs_dictionary(c) && ++run == INTL_PIECE - LOOKAHEAD)
			trusted = at;
		if (run == INTL_PIECE && at < text->len)
			return (struct window){ trusted, at };
	}
	return (struct window){ text->len, text->len };
}

/* Return: where the next window starts, which is inside a segment only if that fills this one. */
static int32_t segment_window(UBreakIterator *breaks, const struct intl_text *text, int32_t start,
			      struct window window, struct weft_buf *out, UErrorCode *status)
{
	int32_t last = start, next;

	set_text(breaks, text->data + start, window.end - start, status);
	while (U_SUCCESS(*status) && (next = ubrk_next(breaks)) != UBRK_DONE &&
	       start + next <= window.trusted) {
		int32_t end = start + next;
		int32_t entry = 2 * end + (ubrk_getRuleStatus(breaks) >= UBRK_WORD_NONE_LIMIT);

		weft_buf_add(out, &entry, sizeof(entry));
		last = end;
	}
	return last > start ? last : window.trusted;
}

/* An ArrayBuffer with an int32 for each segment: twice its end, plus 1 if it is like a word. */
static JSValue segment(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct intl_handle *handle = intl_handle(ctx, argv[0], &segmenter);
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	UErrorCode status = U_ZERO_ERROR;
	bool words;
	INTL_TEXT(text);

	if (!handle || intl_to_text(ctx, argv[1], &text))
		return JS_EXCEPTION;
	words = JS_ToBool(ctx, argv[2]) && text.len > INTL_PIECE;
	for (int32_t at = 0; at < text.len;)
		at = segment_window(handle->object.ptr, &text, at, window_from(&text, at, words),
				    &out, &status);
	ubrk_setText(handle->object.ptr, u"", 0, &status);
	if (U_FAILURE(status) || out.failed)
		return intl_throw(ctx, out.failed ? U_MEMORY_ALLOCATION_ERROR : status);
	return JS_NewArrayBufferCopy(ctx, (const uint8_t *)weft_buf_str(&out).data, out.len);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("openSegmenter", 0, open_handle),
	JS_METHOD("segment", 3, segment),
};

JS_MODULE("native:intl/segment", JS_EXPORTS(functions));
