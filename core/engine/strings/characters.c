/* Strings from and to their single characters, and the short ways for ASCII. */

static no_inline JSValue from_any_codes(JSContext *ctx, int argc, JSValueConst *argv)
{
	StringBuffer text;
	int32_t code;

	if (string_buffer_init(ctx, &text, argc))
		return JS_EXCEPTION;
	for (int i = 0; i < argc; i++) {
		if (JS_ToInt32(ctx, &code, argv[i]) ||
		    string_buffer_putc16(&text, (uint16_t)code)) {
			string_buffer_free(&text);
			return JS_EXCEPTION;
		}
	}
	return string_buffer_end(&text);
}

static no_inline JSValue from_many_codes(JSContext *ctx, int argc, JSValueConst *argv)
{
	uint64_t seen = 0;
	uint8_t *to;
	JSString *p;

	/* An integer's tag is zero, so this tests all the tags and all the codes at once. */
	for (int i = 0; i < argc; i++)
		seen |= argv[i].bits;
	if (!argc || (seen & ~js_int32(0xff).bits))
		return from_any_codes(ctx, argc, argv);
	p = js_alloc_string(ctx, argc, false);
	if (!p)
		return JS_EXCEPTION;
	to = (uint8_t *)(p + 1);
	for (int i = 0; i < argc; i++)
		to[i] = JS_VALUE_GET_INT(argv[i]);
	to[argc] = '\0';
	return JS_MKPTR(JS_TAG_STRING, p);
}

static JSValue js_string_fromCharCode(JSContext *ctx, JSValueConst this_val, int argc,
				      JSValueConst *argv)
{
	if (argc == 1 && js_is_int(argv[0]))
		return js_new_string_char(ctx, JS_VALUE_GET_INT(argv[0]));
	return from_many_codes(ctx, argc, argv);
}

static JSValue js_split_units(JSContext *ctx, JSString *p)
{
	JSObject *array = js_new_array(ctx, p->len);

	if (!array)
		return JS_EXCEPTION;
	for (int i = 0; i < p->len; i++) {
		JSValue unit = js_new_string_char(ctx, string_get(p, i));

		if (unlikely(JS_IsException(unit))) {
			JS_FreeValue(ctx, js_finish_array(array, i));
			return unit;
		}
		array->u.array.u.values[i] = unit;
	}
	return js_finish_array(array, p->len);
}

static size_t ascii_length_at(JSString *p, size_t from)
{
	return p->is_wide_char ? js_ascii_prefix16(str16(p) + from, p->len - from) :
				 js_ascii_prefix8(str8(p) + from, p->len - from);
}

static int js_add_ascii_in_case(StringBuffer *b, JSString *p, int from, bool to_lower)
{
	size_t len = ascii_length_at(p, from), size, at = 0;
	uint8_t first = to_lower ? 'A' : 'a', *to = string_buffer_extend(b, len, false);

	if (!to)
		return -1;
	js_copy_units(to, b->is_wide_char, js_string_chars_at(p, from), p->is_wide_char, len);
	/* The upper byte of a wide unit is zero, which is no letter, so all go as bytes. */
	for (size = len << b->is_wide_char; at + 16 <= size; at += 16) {
		js_u8x16 bytes = js_load128(to + at);

		bytes ^= js_case_bits(bytes, first);
		memcpy(to + at, &bytes, sizeof(bytes));
	}
	for (; at < size; at++)
		to[at] ^= ((uint8_t)(to[at] - first) < 26) << 5;
	return from + len;
}

static bool js_is_ascii(JSString *p)
{
	return ascii_length_at(p, 0) == (size_t)p->len;
}
