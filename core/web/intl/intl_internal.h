/*
 * Intl's native half: thin calls to ICU. The modules beside this file follow ECMA-402, and give ICU
 * only locales that it has, so its process-wide caches stay bounded.
 */
#ifndef WEFT_WEB_INTL_INTERNAL_H
#define WEFT_WEB_INTL_INTERNAL_H

#include <unicode/uformattedvalue.h>
#include <unicode/uloc.h>

#include "js/module.h"

/* In UTF-16 units. A slice cannot end inside ICU, so a long text is given to it in pieces. */
#define INTL_MAX_TEXT (1 << 20)
#define INTL_PIECE 2048
#define INTL_MAX_TAG 100
/* For a pattern, a name or a formatted date. */
#define INTL_SHORT_TEXT 512

struct intl_text {
	const UChar *data;
	int32_t len;
	JSContext *ctx;
};

void intl_text_release(struct intl_text *text);

/* Declares a text that is freed when it goes out of scope. */
#define INTL_TEXT(name) __attribute__((cleanup(intl_text_release))) struct intl_text name = { 0 }

int intl_to_text(JSContext *ctx, JSValueConst value, struct intl_text *text);

/** intl_to_locale() - ICU's identifier for a language tag */
int intl_to_locale(JSContext *ctx, JSValueConst tag, char id[ULOC_FULLNAME_CAPACITY]);

/** intl_throw() - the error for a failure of ICU's */
JSValue intl_throw(JSContext *ctx, UErrorCode status);

/** intl_string() - a string of @text, unless @status is a failure */
JSValue intl_string(JSContext *ctx, const UChar *text, int32_t len, UErrorCode status);

struct intl_field {
	int32_t category, id, start, end;
};

/** intl_with_fields() - a result with parts: @text, which is consumed, and an ArrayBuffer of those */
JSValue intl_with_fields(JSContext *ctx, JSValue text, const struct weft_buf *fields);

/** intl_result() - the text of @value, with its fields if @parts is true */
JSValue intl_result(JSContext *ctx, const UFormattedValue *value, JSValueConst parts,
		    UErrorCode *status);

/* What an ICU object is opened with; each kind uses some of them. */
struct intl_arguments {
	char locale[ULOC_FULLNAME_CAPACITY];
	struct intl_text pattern, zone;
	int32_t number;
};

/**
 * struct intl_kind - of ICU object
 * @open_result: optional; the object that results are written to, which is kept for reuse
 * @size:        about what the two take
 */
struct intl_kind {
	void *(*open)(const struct intl_arguments *arguments, UErrorCode *status);
	void (*close)(void *object);
	void *(*open_result)(UErrorCode *status);
	void (*close_result)(void *result);
	size_t size;
};

struct intl_handle {
	const struct intl_kind *kind;
	struct js_native object, result;
};

/** intl_open() - a handle for the arguments (locale, pattern, zone, number) */
JSValue intl_open(JSContext *ctx, const struct intl_kind *kind, int argc, JSValueConst *argv);

/** intl_handle() - Return: NULL, with a TypeError, unless @value is a handle of @kind */
struct intl_handle *intl_handle(JSContext *ctx, JSValueConst value, const struct intl_kind *kind);

/* Each defines a function for struct intl_kind from one of ICU's, whose types differ. */
#define INTL_CLOSER(function)                     \
	static void call_##function(void *object) \
	{                                         \
		function(object);                 \
	}
#define INTL_RESULT(prefix)                                         \
	INTL_CLOSER(prefix##_closeResult)                           \
	static void *call_##prefix##_openResult(UErrorCode *status) \
	{                                                           \
		return prefix##_openResult(status);                 \
	}
#define INTL_WITH_RESULT(prefix) \
	call_##prefix##_close, call_##prefix##_openResult, call_##prefix##_closeResult

/** intl_compare() - order two values as strings with the handle @collator */
JSValue intl_compare(JSContext *ctx, JSValueConst collator, JSValueConst a, JSValueConst b);

extern const struct intl_kind intl_collator;

#endif
