/* Collation. Other agents run in the midst of a long comparison. */
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/uclean.h>
#include <unicode/ucol.h>
#include <unicode/uiter.h>

#include "js/bulk.h"
#include "web/intl/intl_internal.h"

/* Collation takes time in the square of a run of combining marks. No language needs over 30. */
#define MAX_MARKS 128

INTL_CLOSER(ucol_close)

/* Its options are the locale's keywords. */
static void *open_collator(const struct intl_arguments *with, UErrorCode *status)
{
	UCollator *collator = ucol_open(with->locale, status);

	if (U_SUCCESS(*status))
		ucol_setAttribute(collator, UCOL_NORMALIZATION_MODE, UCOL_ON, status);
	return collator;
}

const struct intl_kind intl_collator = { .open = open_collator,
					 .close = call_ucol_close,
					 .size = 2 * KIB };

static JSValue open_handle(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return intl_open(ctx, &intl_collator, argc, argv);
}

/*
 * Texts cannot be compared piece by piece, as a letter at their ends outweighs an accent at their
 * starts. So ICU reads long ones through an iterator that has preemption points. It holds no lock
 * meanwhile, and all that it allocates is gone when the comparison ends. That memory, which is many
 * times the size of the texts, comes from the ledger: so it is limited, and a kill frees it.
 */
static __thread struct weft_ledger *comparing_for;

static void *icu_alloc(const void *context, size_t size)
{
	struct weft_ledger *ledger = comparing_for;
	void *block;

	if (!ledger)
		return malloc(size);
	block = weft_ledger_alloc(ledger, size);
	/* ICU is about to copy a buffer of half this size, which page faults would make slow. */
	comparing_for = NULL;
	if (block)
		js_bulk_memset(block, 0, size / 2);
	comparing_for = ledger;
	return block;
}

static void *icu_realloc(const void *context, void *block, size_t size)
{
	return comparing_for ? weft_ledger_realloc(comparing_for, block, size) :
			       realloc(block, size);
}

static void icu_free(const void *context, void *block)
{
	if (comparing_for)
		weft_ledger_free(comparing_for, block);
	else
		free(block);
}

/* ICU allows this only before its first use. */
static __attribute__((constructor)) void set_icu_allocator(void)
{
	UErrorCode status = U_ZERO_ERROR;

	u_setMemoryFunctions(NULL, icu_alloc, icu_realloc, icu_free, &status);
}

/* Takes the place of next() in an iterator from uiter_setString(). */
static UChar32 next_unit(UCharIterator *iterator)
{
	if (iterator->index >= iterator->limit)
		return U_SENTINEL;
	if (iterator->index % (INTL_PIECE / 8) == 0) {
		struct weft_ledger *ledger = comparing_for;

		comparing_for = NULL;
		weft_preempt_point();
		comparing_for = ledger;
	}
	return ((const UChar *)iterator->context)[iterator->index++];
}

static JSValue compare_long(JSContext *ctx, const UCollator *collator, const struct intl_text *a,
			    const struct intl_text *b)
{
	UErrorCode status = U_ZERO_ERROR;
	UCharIterator left, right;
	UCollationResult order;

	uiter_setString(&left, a->data, a->len);
	uiter_setString(&right, b->data, b->len);
	left.next = right.next = next_unit;
	comparing_for = js_ledger(ctx);
	order = ucol_strcollIter(collator, &left, &right, &status);
	comparing_for = NULL;
	return U_FAILURE(status) ? intl_throw(ctx, status) : JS_NewInt32(ctx, order);
}

static bool is_mark(UChar32 c)
{
	return c >= 0x300 && u_getIntPropertyValue(c, UCHAR_LEAD_CANONICAL_COMBINING_CLASS);
}

/* A run that is too long covers a multiple of MAX_MARKS, so only the runs there are measured. */
static bool has_too_many_marks(const struct intl_text *text)
{
	for (int32_t probe = MAX_MARKS; probe < text->len; probe += MAX_MARKS) {
		int32_t start = probe, end, marks = 0;
		UChar32 c;

		U16_SET_CP_START(text->data, 0, start);
		for (end = start; end < text->len && marks <= MAX_MARKS; marks++) {
			U16_NEXT(text->data, end, text->len, c);
			if (!is_mark(c))
				break;
		}
		for (; marks && start && marks <= MAX_MARKS; marks++) {
			U16_PREV(text->data, 0, start, c);
			if (!is_mark(c))
				break;
		}
		if (marks > MAX_MARKS)
			return true;
		if (probe % INTL_PIECE == 0)
			weft_preempt_point();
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
	if (a.len + b.len > INTL_PIECE)
		return compare_long(ctx, handle->object.ptr, &a, &b);
	return JS_NewInt32(ctx, ucol_strcoll(handle->object.ptr, a.data, a.len, b.data, b.len));
}

static JSValue compare(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return intl_compare(ctx, argv[0], argv[1], argv[2]);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("openCollator", 0, open_handle),
	JS_METHOD("compare", 3, compare),
};

JS_MODULE("native:intl/collate", JS_EXPORTS(functions));
