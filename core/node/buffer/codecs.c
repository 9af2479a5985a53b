/* Text to bytes and back in Node's encodings, which forgive input that the Web's would refuse. */
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "js/bulk.h"
#include "node/buffer/buffer_internal.h"
#include "web/encoding/encoding.h"

#define NO_DIGIT 0xff

static inline uint32_t unit_at(struct buffer_text text, size_t index)
{
	return text.wide ? ((const uint16_t *)text.units)[index] :
			   ((const uint8_t *)text.units)[index];
}

/* Steps past the code point at @index. A lone surrogate is U+FFFD. */
static inline uint32_t next_code(struct buffer_text text, size_t *index)
{
	uint32_t code = unit_at(text, (*index)++);

	if (likely(!U16_IS_SURROGATE(code)))
		return code;
	if (U16_IS_TRAIL(code) || *index == text.len || !U16_IS_TRAIL(unit_at(text, *index)))
		return 0xfffd;
	return U16_GET_SUPPLEMENTARY(code, unit_at(text, (*index)++));
}

bool buffer_is_ascii(const uint8_t *bytes, size_t len)
{
	uint64_t seen = 0, word;
	size_t at = 0;

	for (; at + sizeof(word) <= len; at += sizeof(word)) {
		memcpy(&word, bytes + at, sizeof(word));
		seen |= word;
		js_bulk_step(at / sizeof(word));
	}
	for (; at < len; at++)
		seen |= bytes[at];
	return !(seen & 0x8080808080808080);
}

static size_t utf8_length(struct buffer_text text)
{
	size_t len = 0;

	if (!text.wide && buffer_is_ascii(text.units, text.len))
		return text.len;
	for (size_t at = 0, count = 0; at < text.len; count++) {
		uint32_t code = next_code(text, &at);

		len += U8_LENGTH(code);
		js_bulk_step(count);
	}
	return len;
}

size_t buffer_encoded_length(struct buffer_text text, enum buffer_encoding encoding)
{
	size_t len = text.len;

	switch (encoding) {
	case BUFFER_UTF8:
		return utf8_length(text);
	case BUFFER_UTF16LE:
		return len * 2;
	case BUFFER_HEX:
		return len / 2;
	case BUFFER_BASE64:
	case BUFFER_BASE64URL:
		while (len && text.len - len < 2 && unit_at(text, len - 1) == '=')
			len--;
		return len * 3 / 4;
	default:
		return len;
	}
}

static size_t write_latin1(struct buffer_text text, struct buffer_span to)
{
	size_t len = min(text.len, to.len);

	if (!text.wide) {
		js_bulk_memcpy(to.data, text.units, len);
		return len;
	}
	for (size_t i = 0; i < len; i++) {
		to.data[i] = (uint8_t)unit_at(text, i);
		js_bulk_step(i);
	}
	return len;
}

static size_t write_utf8(struct buffer_text text, struct buffer_span to)
{
	size_t len = 0;

	if (!text.wide && buffer_is_ascii(text.units, min(text.len, to.len)))
		return write_latin1(text, to);
	for (size_t at = 0, count = 0; at < text.len; count++) {
		uint32_t code = next_code(text, &at);

		if (len + U8_LENGTH(code) > to.len)
			break;
		U8_APPEND_UNSAFE(to.data, len, code);
		js_bulk_step(count);
	}
	return len;
}

static size_t write_utf16le(struct buffer_text text, struct buffer_span to)
{
	size_t count = min(text.len, to.len / 2);

	for (size_t i = 0; i < count; i++) {
		uint32_t unit = unit_at(text, i);

		to.data[2 * i] = (uint8_t)unit;
		to.data[2 * i + 1] = (uint8_t)(unit >> 8);
		js_bulk_step(i);
	}
	return count * 2;
}

static inline uint8_t hex_digit(uint8_t c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : NO_DIGIT;
}

/* It stops at the first pair that is not two digits. */
static size_t write_hex(struct buffer_text text, struct buffer_span to)
{
	size_t len = 0;

	for (size_t count = min(text.len / 2, to.len); len < count; len++) {
		uint8_t high = hex_digit((uint8_t)unit_at(text, 2 * len));
		uint8_t low = hex_digit((uint8_t)unit_at(text, 2 * len + 1));

		if ((high | low) == NO_DIGIT)
			break;
		to.data[len] = high << 4 | low;
		js_bulk_step(len);
	}
	return len;
}

#define RUN_2(first, value) [first] = (value), [(first) + 1] = (value) + 1
#define RUN_8(first, value)                                                                    \
	RUN_2(first, value), RUN_2((first) + 2, (value) + 2), RUN_2((first) + 4, (value) + 4), \
		RUN_2((first) + 6, (value) + 6)
#define RUN_10(first, value) RUN_8(first, value), RUN_2((first) + 8, (value) + 8)
#define RUN_26(first, value) \
	RUN_8(first, value), RUN_8((first) + 8, (value) + 8), RUN_10((first) + 16, (value) + 16)

/* One more than the value of each digit of either alphabet, so that any other character has 0. */
static const uint8_t base64_values[256] = {
	RUN_26('A', 1), RUN_26('a', 27), RUN_10('0', 53), ['+'] = 63,
	['-'] = 63,	['/'] = 64,	 ['_'] = 64,
};

/* It skips what is not a digit, and stops at padding. */
static size_t write_base64(struct buffer_text text, struct buffer_span to)
{
	unsigned int held = 0;
	uint32_t bits = 0;
	size_t len = 0;

	for (size_t at = 0; at < text.len && len < to.len; at++) {
		uint8_t c = (uint8_t)unit_at(text, at), value = base64_values[c];

		js_bulk_step(at);
		if (unlikely(!value)) {
			if (c == '=')
				break;
			continue;
		}
		bits = bits << 6 | (value - 1);
		held += 6;
		if (held >= 8) {
			held -= 8;
			to.data[len++] = (uint8_t)(bits >> held);
		}
	}
	return len;
}

size_t buffer_encode(struct buffer_text text, enum buffer_encoding encoding, struct buffer_span to)
{
	switch (encoding) {
	case BUFFER_UTF8:
		return write_utf8(text, to);
	case BUFFER_UTF16LE:
		return write_utf16le(text, to);
	case BUFFER_HEX:
		return write_hex(text, to);
	case BUFFER_BASE64:
	case BUFFER_BASE64URL:
		return write_base64(text, to);
	default:
		return write_latin1(text, to);
	}
}

/* Each of these writes characters to @out, and returns their number. */

static size_t spell_ascii(struct buffer_span bytes, char *out)
{
	for (size_t i = 0; i < bytes.len; i++) {
		out[i] = (char)(bytes.data[i] & 0x7f);
		js_bulk_step(i);
	}
	return bytes.len;
}

static size_t spell_hex(struct buffer_span bytes, char *out)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < bytes.len; i++) {
		out[2 * i] = digits[bytes.data[i] >> 4];
		out[2 * i + 1] = digits[bytes.data[i] & 0xf];
		js_bulk_step(i);
	}
	return bytes.len * 2;
}

#define BASE64_COMMON "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static size_t spell_base64(struct buffer_span bytes, char *out, bool url)
{
	const char *digits = url ? BASE64_COMMON "-_" : BASE64_COMMON "+/";
	size_t len = 0, padding = (3 - bytes.len % 3) % 3;

	for (size_t at = 0; at < bytes.len; at += 3) {
		uint32_t group = bytes.data[at] << 16 |
				 (at + 1 < bytes.len ? bytes.data[at + 1] << 8 : 0) |
				 (at + 2 < bytes.len ? bytes.data[at + 2] : 0);

		js_bulk_step(len / 4);
		out[len++] = digits[group >> 18];
		out[len++] = digits[group >> 12 & 0x3f];
		out[len++] = digits[group >> 6 & 0x3f];
		out[len++] = digits[group & 0x3f];
	}
	memset(out + len - padding, '=', padding);
	return url ? len - padding : len;
}

static JSValue spell(JSContext *ctx, struct buffer_span bytes, enum buffer_encoding encoding)
{
	WEFT_AUTO_BUF struct weft_buf large = { .ledger = js_ledger(ctx) };
	size_t len = 4 + (encoding == BUFFER_HEX ? bytes.len * 2 : bytes.len + bytes.len / 3);
	char small[512], *out = len <= sizeof(small) ? small : js_bulk_reserve(&large, len);

	if (!out)
		return JS_ThrowOutOfMemory(ctx);
	if (encoding == BUFFER_ASCII)
		len = spell_ascii(bytes, out);
	else if (encoding == BUFFER_HEX)
		len = spell_hex(bytes, out);
	else
		len = spell_base64(bytes, out, encoding == BUFFER_BASE64URL);
	return JS_NewStringUnits(ctx, out, len, false);
}

JSValue buffer_decode(JSContext *ctx, struct buffer_span bytes, enum buffer_encoding encoding)
{
	switch (encoding) {
	case BUFFER_UTF8:
		return web_utf8_decode_keep_bom(ctx,
						(struct weft_str){ (char *)bytes.data, bytes.len });
	case BUFFER_LATIN1:
		return JS_NewStringUnits(ctx, bytes.data, bytes.len, false);
	case BUFFER_UTF16LE:
		/* The engine only copies the units, so they need not be aligned. */
		return JS_NewStringUnits(ctx, bytes.data, bytes.len / 2, true);
	default:
		return spell(ctx, bytes, encoding);
	}
}
