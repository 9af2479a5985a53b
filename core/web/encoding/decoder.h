/*
 * The Encoding Standard's decoders.
 *
 * How a stream of bytes divides into characters and errors is decided here, since ICU's converters
 * recover from errors in ways of their own. ICU says which character a well-formed sequence is.
 */
#ifndef WEFT_WEB_DECODER_H
#define WEFT_WEB_DECODER_H

#include <unicode/ucnv.h>

#include "js/bind.h"

/* How many bytes are decoded between preemption points. */
#define WEB_DECODE_BATCH (16 * KIB)

#define WEB_DECODE_ERROR ((uint32_t)-1)
#define WEB_DECODE_NOTHING ((uint32_t)-2)

/**
 * struct web_sequence - what some bytes stand for
 * @len:  how many; 0 if more are needed to tell
 * @code: a code point, WEB_DECODE_ERROR or WEB_DECODE_NOTHING
 * @mark: if not 0, a combining mark that follows @code
 */
struct web_sequence {
	uint16_t len, mark;
	uint32_t code;
};

struct web_decoder;

typedef struct web_sequence web_decode_fn(struct web_decoder *decoder, const uint8_t *bytes,
					  size_t len);

/**
 * struct web_encoding
 * @labels: in lower case and between spaces; the first is its name
 * @next:   decodes the first sequence of at least one byte
 * @tables: ICU's names for the converters that serve as its indexes
 */
struct web_encoding {
	const char *labels;
	web_decode_fn *next;
	const char *tables[2];
};

/**
 * struct web_decoder
 * @last:    no input follows that which is being decoded
 * @mode:    ISO-2022-JP's character set
 * @escaped: in ISO-2022-JP, the latest sequence chose @mode
 */
struct web_decoder {
	const struct web_encoding *encoding;
	struct js_native tables[2];
	bool last, escaped;
	uint8_t mode;
};

extern const struct web_encoding web_utf8_encoding;

/** web_encoding_find() - NULL for an unknown label, and for those of "replacement" */
const struct web_encoding *web_encoding_find(struct weft_str label);

web_decode_fn web_decode_utf8, web_decode_utf16be, web_decode_utf16le, web_decode_single_byte,
	web_decode_iso_8859_16, web_decode_user_defined, web_decode_gb18030, web_decode_big5,
	web_decode_euc_jp, web_decode_iso_2022_jp, web_decode_shift_jis, web_decode_euc_kr;

/** web_utf8_span() - the length of the longest valid prefix; a preemption point */
size_t web_utf8_span(struct weft_str bytes);

/** web_utf8_put() - append a scalar value */
void web_utf8_put(struct weft_buf *out, uint32_t code);

/** web_strip_bom() - @text without any UTF-8 byte order mark at its start */
struct weft_str web_strip_bom(struct weft_str text);

static inline struct web_sequence web_sequence(unsigned int len, uint32_t code)
{
	return (struct web_sequence){ .len = len, .code = code };
}

static inline struct web_sequence web_bad_sequence(unsigned int len)
{
	return web_sequence(len, WEB_DECODE_ERROR);
}

static inline struct web_sequence web_incomplete(void)
{
	return web_bad_sequence(0);
}

static inline bool web_in_range(uint32_t value, uint32_t first, uint32_t last)
{
	return value - first <= last - first;
}

#endif
