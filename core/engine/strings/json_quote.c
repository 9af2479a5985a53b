/* Writing a string as JSON, in quotes and with its escapes. */

static force_inline int js_json_put(StringBuffer *out, char c)
{
	void *to = string_buffer_extend(out, 1, false);

	if (unlikely(!to))
		return -1;
	if (out->is_wide_char)
		*(uint16_t *)to = c;
	else
		*(char *)to = c;
	return 0;
}

static int write_json_escape(StringBuffer *out, uint32_t c)
{
	static const char letters[] = {
		['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r',
	};
	uint8_t text[] = "\\u0000";

	if (c == '"' || c == '\\' || (c < sizeof(letters) && letters[c])) {
		text[1] = c < ' ' ? (uint32_t)letters[c] : c;
		return string_buffer_write8(out, text, 2);
	}
	for (int i = 5; i > 1; i--, c >>= 4)
		text[i] = "0123456789abcdef"[c & 15];
	return string_buffer_write8(out, text, 6);
}

/* How many of the first units stand for themselves. */
static size_t plain_wide_run(const uint16_t *units, size_t len)
{
	size_t i = 0;

	while (i < len) {
		if (i + 8 <= len) {
			js_u16x8 v = (js_u16x8)js_load128(units + i);
			size_t plain =
				js_first_set128((js_u8x16)((v < ' ') | (v == '"') | (v == '\\') |
							   ((v & 0xf800) == 0xd800))) /
				2;

			i += plain;
			if (plain == 8)
				continue;
		}
		if (is_hi_surrogate(units[i]) && i + 1 < len && is_lo_surrogate(units[i + 1]))
			i++;
		else if (units[i] < ' ' || units[i] == '"' || units[i] == '\\' ||
			 is_surrogate(units[i]))
			break;
		i++;
	}
	return i;
}

static no_inline int write_escaped_string(StringBuffer *out, JSString *p)
{
	if (js_json_put(out, '"'))
		return -1;
	for (int at = 0; at < p->len;) {
		const void *chars = js_string_chars_at(p, at);
		int run = p->is_wide_char ? plain_wide_run(chars, p->len - at) :
					    js_json_plain_run(chars, p->len - at, 0xff);

		if (string_buffer_concat(out, p, at, at + run))
			return -1;
		at += run;
		if (at < p->len && write_json_escape(out, string_get(p, at++)))
			return -1;
	}
	return js_json_put(out, '"');
}

static int js_json_quote(StringBuffer *out, JSString *p)
{
	const uint8_t *chars = strv(p);
	size_t len = p->len;
	uint8_t *to;

	if (p->is_wide_char || js_json_plain_run(chars, len, 0xff) < len)
		return write_escaped_string(out, p);
	to = string_buffer_extend(out, len + 2, false);
	if (unlikely(!to))
		return -1;
	if (out->is_wide_char) {
		((uint16_t *)to)[0] = ((uint16_t *)to)[len + 1] = '"';
		js_widen((uint16_t *)to + 1, chars, len);
	} else {
		to[0] = to[len + 1] = '"';
		js_copy_bytes(to + 1, chars, len);
	}
	return 0;
}
