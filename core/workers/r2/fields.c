/* The members of R2's requests and replies. */
#include "workers/r2/fields.h"

#define LARGEST_SAFE ((INT64_C(1) << 53) - 1)

static int check_size(JSContext *ctx, size_t size, size_t limit)
{
	if (size <= limit)
		return 0;
	JS_ThrowRangeError(ctx, "an argument has %zu bytes, and may have %zu", size, limit);
	return -1;
}

int r2_append_text(JSContext *ctx, JSValueConst value, size_t limit, struct weft_buf *to)
{
	JS_AUTO_STR struct weft_str text = js_to_usv_string(ctx, value);

	if (!text.data || check_size(ctx, text.len, limit))
		return -1;
	weft_buf_add_str(to, text);
	if (!to->failed)
		return 0;
	JS_ThrowOutOfMemory(ctx);
	return -1;
}

int r2_text_field(JSContext *ctx, JSValueConst request, const char *name, size_t limit,
		  struct weft_buf *to)
{
	JS_AUTO JSValue value = JS_GetPropertyStr(ctx, request, name);

	if (JS_IsUndefined(value))
		return 0;
	return JS_IsException(value) || r2_append_text(ctx, value, limit, to) ? -1 : 1;
}

int r2_number_field(JSContext *ctx, JSValueConst request, const char *name, int64_t *number)
{
	JS_AUTO JSValue value = JS_GetPropertyStr(ctx, request, name);

	if (JS_IsUndefined(value))
		return 0;
	if (JS_IsException(value) || JS_ToInt64(ctx, number, value))
		return -1;
	*number = min(max(*number, -LARGEST_SAFE), LARGEST_SAFE);
	return 0;
}

int r2_borrow_piece(JSContext *ctx, JSValueConst value, struct weft_str *bytes)
{
	if (js_to_bytes(ctx, value, bytes))
		return -1;
	bytes->data = bytes->data ?: "";
	return check_size(ctx, bytes->len, R2_MAX_PIECE);
}

int r2_set_field(JSContext *ctx, JSValueConst reply, const char *name, JSValue value)
{
	if (JS_IsException(value))
		return -1;
	return JS_DefinePropertyValueStr(ctx, reply, name, value, JS_PROP_C_W_E) < 0 ? -1 : 0;
}
