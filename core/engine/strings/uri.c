/* encodeURI() and decodeURI(). A text that needs no change is returned as it is. */

enum {
	URI_UNRESERVED = 1 << 0,
	URI_RESERVED = 1 << 1,
};

static const uint8_t uri_roles[128] = {
	['0' ... '9'] = URI_UNRESERVED, ['A' ... 'Z'] = URI_UNRESERVED,
	['a' ... 'z'] = URI_UNRESERVED, ['-'] = URI_UNRESERVED,
	['_'] = URI_UNRESERVED,		['.'] = URI_UNRESERVED,
	['!'] = URI_UNRESERVED,		['~'] = URI_UNRESERVED,
	['*'] = URI_UNRESERVED,		['\''] = URI_UNRESERVED,
	['('] = URI_UNRESERVED,		[')'] = URI_UNRESERVED,
	[';'] = URI_RESERVED,		['/'] = URI_RESERVED,
	['?'] = URI_RESERVED,		[':'] = URI_RESERVED,
	['@'] = URI_RESERVED,		['&'] = URI_RESERVED,
	['='] = URI_RESERVED,		['+'] = URI_RESERVED,
	['$'] = URI_RESERVED,		[','] = URI_RESERVED,
	['#'] = URI_RESERVED,
};

static force_inline bool has_uri_role(uint32_t c, int roles)
{
	return c < sizeof(uri_roles) && (uri_roles[c] & roles);
}

/* The length of @p once all but the characters with @roles are escaped, or -1 if it has thrown. */
static int64_t escaped_length(JSContext *ctx, JSString *p, int roles)
{
	const void *chars = strv(p);
	bool wide = p->is_wide_char;
	int64_t len = 0;

	for (int at = 0; at < p->len;) {
		uint32_t c = js_unit_at(chars, wide, at);

		if (likely(c < 0x80)) {
			len += has_uri_role(c, roles) ? 1 : 3;
			at++;
			continue;
		}
		c = string_getc(p, &at);
		if (is_surrogate(c))
			return js_throw_URIError(ctx, is_lo_surrogate(c) ?
							      "invalid character" :
							      "expecting surrogate pair");
		len += 3 * (int64_t)utf8_encode_len(c);
	}
	return len;
}

static void write_escaped(uint8_t *to, JSString *p, int roles)
{
	const void *chars = strv(p);
	bool wide = p->is_wide_char;

	for (int at = 0, len = p->len; at < len; at++) {
		uint32_t c = js_unit_at(chars, wide, at);
		uint8_t bytes[UTF8_CHAR_LEN_MAX];

		if (has_uri_role(c, roles)) {
			*to++ = c;
			continue;
		}
		if (is_hi_surrogate(c))
			c = from_surrogate(c, js_unit_at(chars, wide, ++at));
		for (size_t i = 0, count = utf8_encode(bytes, c); i < count; i++) {
			*to++ = '%';
			*to++ = "0123456789ABCDEF"[bytes[i] >> 4];
			*to++ = "0123456789ABCDEF"[bytes[i] & 15];
		}
	}
	*to = '\0';
}

static JSValue js_global_encodeURI(JSContext *ctx, JSValueConst this_val, int argc,
				   JSValueConst *argv, int is_component)
{
	int roles = is_component ? URI_UNRESERVED : URI_UNRESERVED | URI_RESERVED;
	JSValue text = JS_ToString(ctx, argv[0]);
	JSString *p = JS_VALUE_GET_PTR(text), *escaped = NULL;
	int64_t len;

	if (JS_IsException(text))
		return text;
	len = escaped_length(ctx, p, roles);
	if (len == p->len)
		return text;
	if (len > JS_STRING_LEN_MAX)
		js_throw_string_too_long(ctx);
	else if (len >= 0)
		escaped = js_alloc_string(ctx, len, false);
	if (escaped)
		write_escaped((uint8_t *)(escaped + 1), p, roles);
	JS_FreeValue(ctx, text);
	return escaped ? JS_MKPTR(JS_TAG_STRING, escaped) : JS_EXCEPTION;
}

/* The byte that is escaped at *@at, which is moved past it; or -1 if it has thrown. */
static int read_escaped_byte(JSContext *ctx, JSString *p, int *at)
{
	int byte;

	if (*at >= p->len || string_get(p, *at) != '%')
		return js_throw_URIError(ctx, "expecting %%");
	byte = *at + 2 < p->len ? string_get_hex(p, *at + 1, 2) : -1;
	*at += 3;
	return byte < 0 ? js_throw_URIError(ctx, "expecting hex digit") : byte;
}

/* The same for a code point in UTF-8. */
static int read_escaped_code_point(JSContext *ctx, JSString *p, int *at)
{
	int c = read_escaped_byte(ctx, p, at), size;

	if (c < 0x80)
		return c;
	size = c < 0xc0 || c >= 0xf8 ? 0 : c < 0xe0 ? 2 : c < 0xf0 ? 3 : 4;
	c &= 0x7f >> size;
	for (int i = 1; i < size; i++) {
		int byte = read_escaped_byte(ctx, p, at);

		if (byte < 0)
			return -1;
		if ((byte & 0xc0) != 0x80)
			size = 0;
		c = c << 6 | (byte & 0x3f);
	}
	if (c > 0x10ffff || is_surrogate(c) || (int)utf8_encode_len(c) != size)
		return js_throw_URIError(ctx, "malformed UTF-8");
	return c;
}

static JSValue js_global_decodeURI(JSContext *ctx, JSValueConst this_val, int argc,
				   JSValueConst *argv, int is_component)
{
	JSValue text = JS_ToString(ctx, argv[0]);
	JSString *p = JS_VALUE_GET_PTR(text);
	int at, copied = 0, c = 0;
	StringBuffer decoded;

	at = JS_IsException(text) ? -1 : string_indexof_char(p, '%', 0);
	if (at < 0)
		return text;
	string_buffer_init(ctx, &decoded, p->len);
	for (; at >= 0; at = string_indexof_char(p, '%', at)) {
		int start = at;

		c = read_escaped_code_point(ctx, p, &at);
		if (c < 0)
			break;
		if (!is_component && has_uri_role(c, URI_RESERVED))
			continue;
		string_buffer_concat(&decoded, p, copied, start);
		string_buffer_putc(&decoded, c);
		copied = at;
	}
	if (c < 0)
		string_buffer_free(&decoded);
	else
		string_buffer_concat(&decoded, p, copied, p->len);
	JS_FreeValue(ctx, text);
	return c < 0 ? JS_EXCEPTION : string_buffer_end(&decoded);
}
