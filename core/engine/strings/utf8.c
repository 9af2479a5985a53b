/* Converts strings to and from UTF-8, for the host. Runs of ASCII are copied as blocks. */

enum lone_surrogates {
	KEEP_SURROGATES,    /* as three bytes, like any other code point */
	SPLIT_PAIRS,	    /* the same, and so is each half of a pair: CESU-8 */
	REPLACE_SURROGATES, /* with U+FFFD */
};

static inline size_t ascii_run(const void *chars, bool wide, size_t at, size_t len)
{
	return wide ? js_ascii_prefix16((const uint16_t *)chars + at, len) :
		      js_ascii_prefix8((const uint8_t *)chars + at, len);
}

/* The code point at *@at, which is moved past it. */
static inline uint32_t next_code_point(JSString *p, const void *chars, size_t *at,
				       enum lone_surrogates rule)
{
	uint32_t c = js_unit_at(chars, p->is_wide_char, (*at)++);

	if (likely(!is_surrogate(c)) || rule == SPLIT_PAIRS)
		return c;
	if (is_hi_surrogate(c) && *at < (size_t)p->len &&
	    is_lo_surrogate(js_unit_at(chars, true, *at)))
		return from_surrogate(c, js_unit_at(chars, true, (*at)++));
	return rule == REPLACE_SURROGATES ? 0xfffd : c;
}

static size_t utf8_length(JSString *p, enum lone_surrogates rule)
{
	const void *chars = strv(p);
	size_t len = p->len, bytes = 0;

	for (size_t at = 0; at < len;) {
		size_t run = ascii_run(chars, p->is_wide_char, at, len - at);

		at += run;
		bytes += run;
		while (at < len && js_unit_at(chars, p->is_wide_char, at) >= 0x80)
			bytes += utf8_encode_len(next_code_point(p, chars, &at, rule));
	}
	return bytes;
}

/* Copies the ASCII at the start of @from, at most @len units. Returns how many. */
static force_inline size_t copy_ascii(uint8_t *to, const void *from, bool wide, size_t len)
{
	const uint16_t *units = from;
	size_t at = 0;

	if (!wide) {
		len = js_ascii_prefix8(from, len);
		js_copy_bytes(to, from, len);
		return len;
	}
	for (; at + 16 <= len; at += 16) {
		js_u8x16 first = js_load128(units + at), second = js_load128(units + at + 8), bytes;

		if (js_fold128(first | second) & JS_EACH_UNIT(0xff80))
			break;
		bytes = js_narrow16(first, second);
		memcpy(to + at, &bytes, sizeof(bytes));
	}
	for (; at < len && units[at] < 0x80; at++)
		to[at] = units[at];
	return at;
}

/* Writes as many whole code points as fit. Returns the bytes written; *@read is the units read. */
static size_t write_utf8(JSString *p, enum lone_surrogates rule, uint8_t *to, size_t room,
			 size_t *read)
{
	const void *chars = strv(p);
	bool wide = p->is_wide_char;
	size_t len = p->len, at = 0, written = 0;

	while (at < len && written < room) {
		size_t next = at, run;
		uint8_t bytes[UTF8_CHAR_LEN_MAX];

		if (js_unit_at(chars, wide, at) < 0x80) {
			run = copy_ascii(to + written, js_string_chars_at(p, at), wide,
					 min_int64(len - at, room - written));
			next += run;
		} else {
			run = utf8_encode(bytes, next_code_point(p, chars, &next, rule));
			if (run > room - written)
				break;
			for (size_t i = 0; i < run; i++)
				to[written + i] = bytes[i];
		}
		written += run;
		at = next;
	}
	*read = at;
	return written;
}

JSValue JS_EncodeUTF8(JSContext *ctx, JSValueConst str)
{
	JSString *p = JS_VALUE_GET_STRING(str);
	bool is_ascii = !p->is_wide_char && js_ascii_prefix8(strv(p), p->len) == (size_t)p->len;
	size_t len = is_ascii ? (size_t)p->len : utf8_length(p, REPLACE_SURROGATES), read;
	JSValue array = js_new_bytes(ctx, len, false);
	void *to = JS_IsException(array) ? NULL : JS_VALUE_GET_OBJ(array)->u.array.u.ptr;

	if (to && len == (size_t)p->len)
		js_copy_units(to, false, strv(p), p->is_wide_char, len);
	else if (to)
		write_utf8(p, REPLACE_SURROGATES, to, len, &read);
	return array;
}

size_t JS_WriteUTF8(JSValueConst str, void *to, size_t room, size_t *read)
{
	return write_utf8(JS_VALUE_GET_STRING(str), REPLACE_SURROGATES, to, room, read);
}

/* The bytes are the characters of a string, so that JS_FreeCString() can find its header. */
static no_inline JSString *encoded_copy(JSContext *ctx, JSString *p, enum lone_surrogates rule)
{
	size_t len = utf8_length(p, rule), read;
	JSString *bytes;

	if (len > INT32_MAX) {
		js_throw_string_too_long(ctx);
		return NULL;
	}
	bytes = js_alloc_string(ctx, len, false);
	if (bytes) {
		write_utf8(p, rule, (uint8_t *)(bytes + 1), len, &read);
		((char *)(bytes + 1))[len] = '\0';
	}
	return bytes;
}

const char *JS_ToCStringLen2(JSContext *ctx, size_t *len, JSValueConst value, bool cesu8)
{
	JSValue string = js_force_tostring(ctx, value);
	JSString *p = JS_IsException(string) ? NULL : JS_VALUE_GET_STRING(string);

	if (p && (p->is_wide_char || p->kind != JS_STRING_KIND_NORMAL ||
		  js_ascii_prefix8((uint8_t *)(p + 1), p->len) < (size_t)p->len)) {
		p = encoded_copy(ctx, p, cesu8 ? SPLIT_PAIRS : KEEP_SURROGATES);
		JS_FreeValue(ctx, string);
	}
	if (len)
		*len = p ? p->len : 0;
	return p ? (const char *)(p + 1) : NULL;
}

/* The code point at *@at, which is moved past it. What is malformed gives U+FFFD. */
static inline uint32_t decode_at(const uint8_t *bytes, size_t size, size_t *at)
{
	const uint8_t *next;
	uint32_t c = utf8_decode_len(bytes + *at, size - *at, &next);

	*at = next - bytes;
	return c;
}

/* Stays inside @p even if the bytes are shared, and have changed since they were counted. */
static void decode_into(JSString *p, const uint8_t *bytes, size_t size)
{
	size_t len = 0;

	for (size_t at = 0; at < size && len < (size_t)p->len;) {
		size_t run = js_ascii_prefix8(bytes + at, min_int64(size - at, p->len - len));

		js_copy_units(js_string_chars_at(p, len), p->is_wide_char, bytes + at, false, run);
		at += run;
		len += run;
		while (at < size && len < (size_t)p->len && bytes[at] >= 0x80) {
			uint32_t c = decode_at(bytes, size, &at);

			if (!p->is_wide_char) {
				str8(p)[len++] = c;
			} else if (c <= 0xffff || len + 1 == (size_t)p->len) {
				str16(p)[len++] = c;
			} else {
				str16(p)[len++] = get_hi_surrogate(c);
				str16(p)[len++] = get_lo_surrogate(c);
			}
		}
	}
	p->len = len;
	*(char *)js_string_chars_at(p, len) = '\0';
}

static no_inline JSValue decode_string(JSContext *ctx, const uint8_t *bytes, size_t size,
				       size_t ascii)
{
	size_t len = ascii;
	uint32_t seen = 0;
	JSString *p;

	for (size_t at = ascii; at < size;) {
		if (bytes[at] < 0x80) {
			size_t run = js_ascii_prefix8(bytes + at, size - at);

			at += run;
			len += run;
		} else {
			uint32_t c = decode_at(bytes, size, &at);

			seen |= c;
			len += 1 + (c > 0xffff);
		}
	}
	if (len > JS_STRING_LEN_MAX)
		return js_throw_string_too_long(ctx);
	p = js_alloc_string(ctx, len, seen > 0xff);
	if (!p)
		return JS_EXCEPTION;
	decode_into(p, bytes, size);
	return JS_MKPTR(JS_TAG_STRING, p);
}

JSValue JS_NewStringLen(JSContext *ctx, const char *utf8, size_t size)
{
	size_t ascii;

	if (!size)
		return js_empty_string(ctx->rt);
	ascii = js_ascii_prefix8((const uint8_t *)utf8, size);
	if (likely(ascii == size && size <= JS_STRING_LEN_MAX))
		return js_new_string8_len(ctx, utf8, size);
	return decode_string(ctx, (const uint8_t *)utf8, size, ascii);
}
