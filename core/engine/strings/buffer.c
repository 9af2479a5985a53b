/* Adds runs of characters to a StringBuffer. */

static no_inline int enlarge_buffer(StringBuffer *b, int len, bool wide)
{
	if (b->error_status)
		return -1;
	if (len > b->size - b->len)
		return string_buffer_realloc(b, min_int64((int64_t)b->len + len, INT32_MAX),
					     wide ? 0x100 : 0);
	return string_buffer_widen(b, b->size);
}

static force_inline void *string_buffer_extend(StringBuffer *b, int len, bool wide)
{
	void *end;

	if (unlikely(len > b->size - b->len || wide > b->is_wide_char || !b->str) &&
	    enlarge_buffer(b, len, wide))
		return NULL;
	end = (uint8_t *)(b->str + 1) + ((size_t)b->len << b->is_wide_char);
	b->len += len;
	return end;
}

static int string_buffer_write8(StringBuffer *b, const uint8_t *chars, int len)
{
	void *to = string_buffer_extend(b, len, false);

	if (unlikely(!to))
		return -1;
	js_copy_units(to, b->is_wide_char, chars, false, len);
	return 0;
}

static int string_buffer_write16(StringBuffer *b, const uint16_t *chars, int len)
{
	void *to = string_buffer_extend(b, len, b->is_wide_char || !js_fits_latin1(chars, len));

	if (unlikely(!to))
		return -1;
	js_copy_units(to, b->is_wide_char, chars, true, len);
	return 0;
}

static int string_buffer_concat_value(StringBuffer *b, JSValueConst value)
{
	JSString *flat = js_flat_or_null(value);
	char digits[JS_SHORT_NUMBER_SIZE];
	void *to;

	if (likely(flat))
		return flat->is_wide_char ? string_buffer_write16(b, str16(flat), flat->len) :
					    string_buffer_write8(b, str8(flat), flat->len);
	if (b->error_status)
		return -1;
	if (JS_VALUE_GET_TAG(value) == JS_TAG_INT)
		return string_buffer_write8(b, (uint8_t *)digits,
					    js_format_int(digits, JS_VALUE_GET_INT(value)));
	if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING_ROPE) {
		JSValue string = JS_ToString(b->ctx, value);

		return JS_IsException(string) ? string_buffer_set_error(b) :
						string_buffer_concat_value_free(b, string);
	}
	to = string_buffer_extend(b, js_string_length(value), is_wide_string(value));
	if (!to)
		return -1;
	js_write_string(to, b->is_wide_char, value, js_string_length(value));
	return 0;
}

static int string_buffer_concat_value_free(StringBuffer *b, JSValue value)
{
	int result = string_buffer_concat_value(b, value);

	JS_FreeValue(b->ctx, value);
	return result;
}

static int string_buffer_fill(StringBuffer *b, int c, int count)
{
	void *to = string_buffer_extend(b, count, c > 0xff);

	if (!to)
		return -1;
	if (!b->is_wide_char) {
		memset(to, c, count);
		return 0;
	}
	for (int i = 0; i < count; i++)
		((uint16_t *)to)[i] = c;
	return 0;
}
