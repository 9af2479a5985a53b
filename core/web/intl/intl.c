/* The Intl global, the engine's locale-sensitive methods, and handles of ICU objects. */
#include "web/intl/intl_internal.h"

void intl_text_release(struct intl_text *text)
{
	if (text->data)
		JS_FreeCStringUTF16(text->ctx, text->data);
}

int intl_to_text(JSContext *ctx, JSValueConst value, struct intl_text *text)
{
	size_t len;

	text->ctx = ctx;
	text->data = JS_ToCStringLenUTF16(ctx, &len, value);
	if (!text->data)
		return -1;
	if (len > INTL_MAX_TEXT) {
		JS_ThrowRangeError(ctx, "Intl takes texts of at most %d characters", INTL_MAX_TEXT);
		return -1;
	}
	text->len = (int32_t)len;
	return 0;
}

int intl_to_locale(JSContext *ctx, JSValueConst value, char id[ULOC_FULLNAME_CAPACITY])
{
	JS_AUTO_STR struct weft_str tag = js_to_dom_string(ctx, value);
	UErrorCode status = U_ZERO_ERROR;

	if (!tag.data)
		return -1;
	if (tag.len <= INTL_MAX_TAG) {
		uloc_forLanguageTag(tag.data, id, ULOC_FULLNAME_CAPACITY, NULL, &status);
		if (U_SUCCESS(status) && status != U_STRING_NOT_TERMINATED_WARNING)
			return 0;
	}
	JS_ThrowRangeError(ctx, "the locale '%.*s' is too long", INTL_MAX_TAG, tag.data);
	return -1;
}

JSValue intl_throw(JSContext *ctx, UErrorCode status)
{
	if (status == U_MEMORY_ALLOCATION_ERROR)
		return JS_ThrowOutOfMemory(ctx);
	return JS_ThrowRangeError(ctx, "ICU refused these options or values (%s)",
				  u_errorName(status));
}

JSValue intl_string(JSContext *ctx, const UChar *text, int32_t len, UErrorCode status)
{
	return U_FAILURE(status) ? intl_throw(ctx, status) : JS_NewStringUTF16(ctx, text, len);
}

JSValue intl_with_fields(JSContext *ctx, JSValue text, const struct weft_buf *fields)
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

JSValue intl_result(JSContext *ctx, const UFormattedValue *value, JSValueConst parts,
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
		struct intl_field field = { ucfpos_getCategory(at, status),
					    ucfpos_getField(at, status), 0, 0 };

		ucfpos_getIndexes(at, &field.start, &field.end, status);
		weft_buf_add(&fields, &field, sizeof(field));
	}
	ucfpos_close(at);
	return intl_with_fields(ctx, intl_string(ctx, text, len, *status), &fields);
}

static void handle_finalize(JSRuntime *rt, void *data)
{
	struct intl_handle *handle = data;

	js_native_drop(&handle->result);
	js_native_drop(&handle->object);
}

JS_CLASS(intl_handle_class) = {
	.name = "IntlHandle",
	.size = sizeof(struct intl_handle),
	.finalize = handle_finalize,
};

static int open_handle(JSContext *ctx, struct intl_handle *handle,
		       const struct intl_arguments *arguments)
{
	const struct intl_kind *kind = handle->kind;
	UErrorCode status = U_ZERO_ERROR;
	void *object = kind->open(arguments, &status);

	if (U_FAILURE(status)) {
		if (object)
			kind->close(object);
		intl_throw(ctx, status);
		return -1;
	}
	if (js_native_hold(ctx, &handle->object, object, kind->close, kind->size))
		return -1;
	if (!kind->open_result)
		return 0;
	return js_native_hold(ctx, &handle->result, kind->open_result(&status), kind->close_result,
			      0);
}

JSValue intl_open(JSContext *ctx, const struct intl_kind *kind, int argc, JSValueConst *argv)
{
	struct intl_arguments arguments;
	struct intl_handle *handle;
	JS_AUTO JSValue object = js_new(ctx, &intl_handle_class, JS_UNDEFINED, &handle);
	INTL_TEXT(pattern);
	INTL_TEXT(zone);

	if (JS_IsException(object) ||
	    intl_to_locale(ctx, js_arg(argc, argv, 0), arguments.locale) ||
	    intl_to_text(ctx, js_arg(argc, argv, 1), &pattern) ||
	    intl_to_text(ctx, js_arg(argc, argv, 2), &zone) ||
	    JS_ToInt32(ctx, &arguments.number, js_arg(argc, argv, 3)))
		return JS_EXCEPTION;
	arguments.pattern = pattern;
	arguments.zone = zone;
	handle->kind = kind;
	return open_handle(ctx, handle, &arguments) ? JS_EXCEPTION : js_take(&object);
}

struct intl_handle *intl_handle(JSContext *ctx, JSValueConst value, const struct intl_kind *kind)
{
	struct intl_handle *handle = js_unwrap(value, &intl_handle_class);

	if (handle && handle->kind == kind)
		return handle;
	JS_ThrowTypeError(ctx, "not a formatter of this kind");
	return NULL;
}

JS_SLOT(default_collator);

/* Sorting with a plain localeCompare() is common, and loads no JavaScript. */
static JSValue compare_by_default(JSContext *ctx, JSValueConst a, JSValueConst b)
{
	JSValue *collator = js_slot(ctx, &default_collator);

	if (JS_IsUndefined(*collator)) {
		JS_AUTO JSValue tag = JS_NewString(ctx, "en-US");
		JSValue opened =
			JS_IsException(tag) ? tag : intl_open(ctx, &intl_collator, 1, &tag);

		if (JS_IsException(opened))
			return JS_EXCEPTION;
		*collator = opened;
	}
	return intl_compare(ctx, *collator, a, b);
}

static JSValue locale_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			     JSLocaleMethod method)
{
	static const char *const names[] = {
		[JS_LOCALE_COMPARE] = "compare",
		[JS_LOCALE_LOWER_CASE] = "lowerCase",
		[JS_LOCALE_UPPER_CASE] = "upperCase",
		[JS_LOCALE_NUMBER] = "number",
		[JS_LOCALE_BIGINT] = "bigint",
		[JS_LOCALE_DATE_TIME] = "dateTime",
		[JS_LOCALE_DATE] = "date",
		[JS_LOCALE_TIME] = "time",
	};
	JSValueConst args[] = { self, js_arg(argc, argv, 0), js_arg(argc, argv, 1),
				js_arg(argc, argv, 2) };

	if (method == JS_LOCALE_COMPARE && argc < 2 && !js_is_nullish(self))
		return compare_by_default(ctx, self, args[1]);
	return js_builtin_call(ctx, "web/intl/methods.js", names[method], ARRAY_SIZE(args), args);
}

static int set_hook(JSContext *ctx)
{
	JS_SetLocaleHook(JS_GetRuntime(ctx), locale_method);
	return 0;
}

JS_GLOBAL("toLocaleString", JS_IN_ALL, .setup = set_hook);
JS_GLOBAL("Intl", JS_IN_ALL, .module = "web/intl/index.js");
