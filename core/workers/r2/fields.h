/* Reading the requests that R2's modules give to C, and making the replies. */
#ifndef WEFT_WORKERS_R2_FIELDS_H
#define WEFT_WORKERS_R2_FIELDS_H

#include "js/bind.h"

/* Scripts can change what those modules do, so C trusts nothing that comes from them. */
#define R2_MAX_TEXT (128 * KIB)
#define R2_MAX_PIECE MIB

/** r2_append_text() - append the UTF-8 of @value to @to. Return: 0, or -1 if it threw. */
int r2_append_text(JSContext *ctx, JSValueConst value, size_t limit, struct weft_buf *to);

/** r2_text_field() - the same for a member. Return: 1, 0 if it is undefined, or -1. */
int r2_text_field(JSContext *ctx, JSValueConst request, const char *name, size_t limit,
		  struct weft_buf *to);

/** r2_number_field() - a safe integer; @number is left alone if the member is undefined */
int r2_number_field(JSContext *ctx, JSValueConst request, const char *name, int64_t *number);

/** r2_borrow_piece() - js_to_bytes(), for no more than R2_MAX_PIECE */
int r2_borrow_piece(JSContext *ctx, JSValueConst value, struct weft_str *bytes);

/** r2_set_field() - @value is consumed, and may be JS_EXCEPTION */
int r2_set_field(JSContext *ctx, JSValueConst reply, const char *name, JSValue value);

#endif
