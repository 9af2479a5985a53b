/* The legacy encodings: those of one byte, and the Chinese, Japanese and Korean ones. */
#include <uchar.h>

#include "web/encoding/decoder.h"

#define ESCAPE 0x1b
#define HALFWIDTH_KATAKANA 0xff61

/* Where the standard's index differs from ICU's table. */
struct correction {
	uint16_t bytes;
	uint32_t code;
};

static uint32_t look_up(struct web_decoder *decoder, int table, const uint8_t *bytes, size_t len)
{
	UConverter *converter = decoder->tables[table].ptr;
	const char *from = (const char *)bytes, *end = from + len;
	UErrorCode status = U_ZERO_ERROR;
	UChar32 code = ucnv_getNextUChar(converter, &from, end, &status);

	if (U_SUCCESS(status) && from == end)
		return code;
	ucnv_resetToUnicode(converter);
	return WEB_DECODE_ERROR;
}

/* ICU's tables fill their gaps with private-use characters. */
static uint32_t unless_private(uint32_t code)
{
	return web_in_range(code, 0xe000, 0xf8fe) ? WEB_DECODE_ERROR : code;
}

/* An ASCII byte is never lost as the second half of a pair that stands for nothing. */
static struct web_sequence pair(const uint8_t *bytes, uint32_t code)
{
	return web_sequence(code == WEB_DECODE_ERROR && bytes[1] < 0x80 ? 1 : 2, code);
}

static uint32_t corrected(const struct correction *list, unsigned int bytes, uint32_t code)
{
	for (; list->bytes; list++)
		if (list->bytes == bytes)
			return list->code;
	return code;
}

struct web_sequence web_decode_single_byte(struct web_decoder *decoder, const uint8_t *bytes,
					   size_t len)
{
	static const struct {
		const char *table;
		uint8_t byte;
		uint32_t code;
	} corrections[] = {
		{ "koi8-u", 0xae, 0x045e },
		{ "koi8-u", 0xbe, 0x040e },
		{ "windows-1253", 0xaa, WEB_DECODE_ERROR },
		{ "windows-1255", 0xca, 0x05ba },
	};

	if (bytes[0] < 0x80)
		return web_sequence(1, bytes[0]);
	for (size_t i = 0; i < ARRAY_SIZE(corrections); i++)
		if (bytes[0] == corrections[i].byte &&
		    !strcmp(decoder->encoding->tables[0], corrections[i].table))
			return web_sequence(1, corrections[i].code);
	return web_sequence(1, unless_private(look_up(decoder, 0, bytes, 1)));
}

/* ICU has no table of this one. */
struct web_sequence web_decode_iso_8859_16(struct web_decoder *decoder, const uint8_t *bytes,
					   size_t len)
{
	static const char16_t from_a1[] = u"ĄąŁ€„Š§š©Ș«Ź\u00adźŻ°±ČłŽ”¶·žčș»ŒœŸż"
					  u"ÀÁÂĂÄĆÆÇÈÉÊËÌÍÎÏĐŃÒÓÔŐÖŚŰÙÚÛÜĘȚß"
					  u"àáâăäćæçèéêëìíîïđńòóôőöśűùúûüęțÿ";

	return web_sequence(1, bytes[0] < 0xa1 ? bytes[0] : from_a1[bytes[0] - 0xa1]);
}

struct web_sequence web_decode_user_defined(struct web_decoder *decoder, const uint8_t *bytes,
					    size_t len)
{
	return web_sequence(1, bytes[0] < 0x80 ? bytes[0] : 0xf700 + bytes[0]);
}

struct web_sequence web_decode_gb18030(struct web_decoder *decoder, const uint8_t *bytes,
				       size_t len)
{
	/* The ideographic space, and what GB18030-2022 took out of the private-use area. */
	static const struct correction corrections[] = {
		{ 0xa3a0, 0x3000 }, { 0xa6d9, 0xfe10 }, { 0xa6da, 0xfe12 }, { 0xa6db, 0xfe11 },
		{ 0xa6dc, 0xfe13 }, { 0xa6dd, 0xfe14 }, { 0xa6de, 0xfe15 }, { 0xa6df, 0xfe16 },
		{ 0xa6ec, 0xfe17 }, { 0xa6ed, 0xfe18 }, { 0xa6f3, 0xfe19 }, { 0xfe59, 0x9fb4 },
		{ 0xfe61, 0x9fb5 }, { 0xfe66, 0x9fb6 }, { 0xfe67, 0x9fb7 }, { 0xfe6d, 0x9fb8 },
		{ 0xfe7e, 0x9fb9 }, { 0xfe90, 0x9fba }, { 0xfea0, 0x9fbb }, { 0, 0 },
	};
	uint32_t code;

	if (bytes[0] <= 0x80)
		return web_sequence(1, bytes[0] == 0x80 ? 0x20ac : bytes[0]);
	if (bytes[0] == 0xff)
		return web_bad_sequence(1);
	if (len < 2)
		return web_incomplete();
	if (!web_in_range(bytes[1], '0', '9')) {
		code = look_up(decoder, 0, bytes, 2);
		if (unless_private(code) != code)
			code = corrected(corrections, bytes[0] << 8 | bytes[1], code);
		return pair(bytes, code);
	}
	if (len > 2 && !web_in_range(bytes[2], 0x81, 0xfe))
		return web_bad_sequence(1);
	if (len < 4)
		return web_incomplete();
	if (!web_in_range(bytes[3], '0', '9'))
		return web_bad_sequence(1);
	return web_sequence(4, look_up(decoder, 0, bytes, 4));
}

/* The index is Microsoft's Big5, with Hong Kong's supplement in its gaps. */
static uint32_t big5_index(struct web_decoder *decoder, const uint8_t *bytes)
{
	unsigned int both = bytes[0] << 8 | bytes[1];
	uint32_t code;

	if (web_in_range(both, 0xa3c0, 0xa3e0))
		return both == 0xa3e0 ? 0x2421 : 0x2400 + both - 0xa3c0;
	if (both == 0xf9fe)
		return 0xffed;
	code = unless_private(look_up(decoder, 0, bytes, 2));
	return code == WEB_DECODE_ERROR ? unless_private(look_up(decoder, 1, bytes, 2)) : code;
}

struct web_sequence web_decode_big5(struct web_decoder *decoder, const uint8_t *bytes, size_t len)
{
	if (bytes[0] < 0x80)
		return web_sequence(1, bytes[0]);
	if (!web_in_range(bytes[0], 0x81, 0xfe))
		return web_bad_sequence(1);
	if (len < 2)
		return web_incomplete();

	switch (bytes[0] << 8 | bytes[1]) {
	case 0x8862:
		return (struct web_sequence){ .len = 2, .code = 0xca, .mark = 0x0304 };
	case 0x8864:
		return (struct web_sequence){ .len = 2, .code = 0xca, .mark = 0x030c };
	case 0x88a3:
		return (struct web_sequence){ .len = 2, .code = 0xea, .mark = 0x0304 };
	case 0x88a5:
		return (struct web_sequence){ .len = 2, .code = 0xea, .mark = 0x030c };
	default:
		return pair(bytes, big5_index(decoder, bytes));
	}
}

/* @row and @cell count from 0. The table is Shift_JIS's, which puts two rows under a lead byte. */
static uint32_t jis0208_index(struct web_decoder *decoder, unsigned int row, unsigned int cell)
{
	unsigned int lead = row / 2, trail = row % 2 * 94 + cell;
	uint8_t bytes[] = { lead + (lead < 0x1f ? 0x81 : 0xc1),
			    trail + (trail < 0x3f ? 0x40 : 0x41) };

	return look_up(decoder, 0, bytes, 2);
}

static bool is_euc_byte(uint8_t byte)
{
	return web_in_range(byte, 0xa1, 0xfe);
}

static struct web_sequence euc_jis0212(struct web_decoder *decoder, const uint8_t *bytes,
				       size_t len)
{
	struct web_sequence sequence;

	if (len < 3)
		return web_incomplete();
	/* Past this row, ICU has IBM's extensions. */
	sequence =
		pair(bytes + 1, bytes[1] > 0xed ? WEB_DECODE_ERROR : look_up(decoder, 1, bytes, 3));
	sequence.len++;
	return sequence;
}

struct web_sequence web_decode_euc_jp(struct web_decoder *decoder, const uint8_t *bytes, size_t len)
{
	if (bytes[0] < 0x80)
		return web_sequence(1, bytes[0]);
	if (bytes[0] != 0x8e && bytes[0] != 0x8f && !is_euc_byte(bytes[0]))
		return web_bad_sequence(1);
	if (len < 2)
		return web_incomplete();
	if (!is_euc_byte(bytes[1]))
		return pair(bytes, WEB_DECODE_ERROR);
	if (bytes[0] == 0x8f)
		return euc_jis0212(decoder, bytes, len);
	if (bytes[0] != 0x8e)
		return pair(bytes, jis0208_index(decoder, bytes[0] - 0xa1, bytes[1] - 0xa1));
	if (bytes[1] > 0xdf)
		return web_bad_sequence(2);
	return web_sequence(2, HALFWIDTH_KATAKANA + bytes[1] - 0xa1);
}

enum iso_2022_mode {
	MODE_ASCII,
	MODE_ROMAN,
	MODE_KATAKANA,
	MODE_JIS0208
};

static struct web_sequence iso_2022_escape(struct web_decoder *decoder, const uint8_t *bytes,
					   size_t len)
{
	static const struct {
		char text[3];
		enum iso_2022_mode mode;
	} escapes[] = {
		{ "(B", MODE_ASCII },	{ "(J", MODE_ROMAN },	{ "(I", MODE_KATAKANA },
		{ "$@", MODE_JIS0208 }, { "$B", MODE_JIS0208 },
	};
	bool repeated = decoder->escaped;

	for (size_t i = 0; i < ARRAY_SIZE(escapes); i++) {
		if (memcmp(bytes + 1, escapes[i].text, min(len - 1, (size_t)2)) != 0)
			continue;
		if (len < 3 && decoder->last)
			break;
		if (len < 3)
			return web_incomplete();
		decoder->mode = escapes[i].mode;
		decoder->escaped = true;
		return web_sequence(3, repeated ? WEB_DECODE_ERROR : WEB_DECODE_NOTHING);
	}
	decoder->escaped = false;
	return web_bad_sequence(1);
}

struct web_sequence web_decode_iso_2022_jp(struct web_decoder *decoder, const uint8_t *bytes,
					   size_t len)
{
	uint8_t byte = bytes[0];

	if (byte == ESCAPE)
		return iso_2022_escape(decoder, bytes, len);
	decoder->escaped = false;

	if (decoder->mode == MODE_KATAKANA)
		return web_in_range(byte, 0x21, 0x5f) ?
			       web_sequence(1, HALFWIDTH_KATAKANA + byte - 0x21) :
			       web_bad_sequence(1);
	if (decoder->mode == MODE_ROMAN && (byte == '\\' || byte == '~'))
		return web_sequence(1, byte == '~' ? 0x203e : 0xa5);
	if (decoder->mode != MODE_JIS0208)
		return byte >= 0x80 || byte == 0x0e || byte == 0x0f ? web_bad_sequence(1) :
								      web_sequence(1, byte);

	if (!web_in_range(byte, 0x21, 0x7e))
		return web_bad_sequence(1);
	if (len < 2)
		return web_incomplete();
	if (!web_in_range(bytes[1], 0x21, 0x7e))
		return web_bad_sequence(bytes[1] == ESCAPE ? 1 : 2);
	return web_sequence(2, jis0208_index(decoder, byte - 0x21, bytes[1] - 0x21));
}

struct web_sequence web_decode_shift_jis(struct web_decoder *decoder, const uint8_t *bytes,
					 size_t len)
{
	if (bytes[0] <= 0x80)
		return web_sequence(1, bytes[0]);
	if (web_in_range(bytes[0], 0xa1, 0xdf))
		return web_sequence(1, HALFWIDTH_KATAKANA + bytes[0] - 0xa1);
	if (bytes[0] == 0xa0 || bytes[0] > 0xfc)
		return web_bad_sequence(1);
	return len < 2 ? web_incomplete() : pair(bytes, look_up(decoder, 0, bytes, 2));
}

struct web_sequence web_decode_euc_kr(struct web_decoder *decoder, const uint8_t *bytes, size_t len)
{
	if (bytes[0] < 0x80)
		return web_sequence(1, bytes[0]);
	if (!web_in_range(bytes[0], 0x81, 0xfe))
		return web_bad_sequence(1);
	if (len < 2)
		return web_incomplete();
	return pair(bytes, unless_private(look_up(decoder, 0, bytes, 2)));
}
