/* UTF-8 and UTF-16. */
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "js/bulk.h"
#include "web/encoding/decoder.h"
#include "web/encoding/encoding.h"

#define HIGH_BITS 0x8080808080808080ULL

/* An error takes the longest prefix that could have become a character. */
static inline struct web_sequence next_utf8(const uint8_t *bytes, size_t len)
{
	uint32_t code = bytes[0];
	uint8_t lowest, highest;
	unsigned int size;

	if (code < 0x80)
		return web_sequence(1, code);
	if (!web_in_range(code, 0xc2, 0xf4))
		return web_bad_sequence(1);

	size = 2 + (code >= 0xe0) + (code >= 0xf0);
	lowest = code == 0xe0 ? 0xa0 : code == 0xf0 ? 0x90 : 0x80;
	highest = code == 0xed ? 0x9f : code == 0xf4 ? 0x8f : 0xbf;
	code &= 0x7f >> size;
	for (unsigned int i = 1; i < size; i++) {
		if (i == len)
			return web_incomplete();
		if (!web_in_range(bytes[i], lowest, highest))
			return web_bad_sequence(i);
		code = code << 6 | (bytes[i] & 0x3f);
		lowest = 0x80;
		highest = 0xbf;
	}
	return web_sequence(size, code);
}

struct web_sequence web_decode_utf8(struct web_decoder *decoder, const uint8_t *bytes, size_t len)
{
	return next_utf8(bytes, len);
}

static bool ascii_word(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return !(word & HIGH_BITS);
}

size_t web_utf8_span(struct weft_str text)
{
	const uint8_t *bytes = (const uint8_t *)text.data;
	size_t at = 0;

	for (;;) {
		size_t stop = min(text.len, at + WEB_DECODE_BATCH);

		while (at < stop) {
			struct web_sequence next;

			if (at + sizeof(uint64_t) <= stop && ascii_word(bytes + at)) {
				at += sizeof(uint64_t);
				continue;
			}
			next = next_utf8(bytes + at, text.len - at);
			if (next.code == WEB_DECODE_ERROR)
				return at;
			at += next.len;
		}
		if (at == text.len)
			return at;
		weft_preempt_point();
	}
}

bool web_utf8_valid(struct weft_str bytes)
{
	return web_utf8_span(bytes) == bytes.len;
}

void web_utf8_put(struct weft_buf *out, uint32_t code)
{
	uint8_t *room = (uint8_t *)js_bulk_reserve(out, U8_MAX_LENGTH);
	size_t len = 0;

	if (!room)
		return;
	U8_APPEND_UNSAFE(room, len, code);
	out->len += len;
}

void web_utf8_repair(struct weft_str bytes, struct weft_buf *out)
{
	while (!out->failed) {
		size_t used = web_utf8_span(bytes);

		js_bulk_add(out, (struct weft_str){ bytes.data, used });
		if (used == bytes.len)
			return;
		web_utf8_put(out, 0xfffd);
		used += next_utf8((const uint8_t *)bytes.data + used, bytes.len - used).len ?:
				bytes.len - used;
		bytes = (struct weft_str){ bytes.data + used, bytes.len - used };
		weft_preempt_point();
	}
}

struct weft_str web_strip_bom(struct weft_str text)
{
	if (text.len < 3 || memcmp(text.data, "\xef\xbb\xbf", 3) != 0)
		return text;
	return (struct weft_str){ text.data + 3, text.len - 3 };
}

JSValue web_utf8_decode_keep_bom(JSContext *ctx, struct weft_str bytes)
{
	WEFT_AUTO_BUF struct weft_buf repaired = { .ledger = js_ledger(ctx) };

	if (likely(web_utf8_valid(bytes)))
		return js_from_utf8(ctx, bytes);
	web_utf8_repair(bytes, &repaired);
	return js_from_buf(ctx, &repaired);
}

JSValue web_utf8_decode(JSContext *ctx, struct weft_str bytes)
{
	return web_utf8_decode_keep_bom(ctx, web_strip_bom(bytes));
}

/* @high is the place of a code unit's more significant byte. */
static struct web_sequence next_utf16(const uint8_t *bytes, size_t len, unsigned int high)
{
	uint32_t lead, trail;

	if (len < 2)
		return web_incomplete();
	lead = bytes[high] << 8 | bytes[!high];
	if (!U16_IS_LEAD(lead))
		return U16_IS_TRAIL(lead) ? web_bad_sequence(2) : web_sequence(2, lead);
	if (len < 4)
		return web_incomplete();
	trail = bytes[2 + high] << 8 | bytes[2 + !high];
	if (!U16_IS_TRAIL(trail))
		return web_bad_sequence(2);
	return web_sequence(4, U16_GET_SUPPLEMENTARY(lead, trail));
}

struct web_sequence web_decode_utf16be(struct web_decoder *decoder, const uint8_t *bytes,
				       size_t len)
{
	return next_utf16(bytes, len, 0);
}

struct web_sequence web_decode_utf16le(struct web_decoder *decoder, const uint8_t *bytes,
				       size_t len)
{
	return next_utf16(bytes, len, 1);
}
