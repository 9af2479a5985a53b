/* What the C files of node:buffer share. All of it runs on an agent's stack, and may be preempted. */
#ifndef WEFT_NODE_BUFFER_INTERNAL_H
#define WEFT_NODE_BUFFER_INTERNAL_H

#include "js/bind.h"

/* encodings.js has the same numbers. */
enum buffer_encoding {
	BUFFER_UTF8,
	BUFFER_LATIN1,
	BUFFER_ASCII,
	BUFFER_UTF16LE,
	BUFFER_HEX,
	BUFFER_BASE64,
	BUFFER_BASE64URL,
};

/* A view's bytes, borrowed until script next runs. */
struct buffer_span {
	uint8_t *data;
	size_t len;
};

/* A string's code units, borrowed from it: UTF-16 if @wide, and else Latin-1. */
struct buffer_text {
	const void *units;
	size_t len;
	bool wide;
};

/** buffer_span_of() - Return: 0, or -1 with a TypeError if @view has no bytes to give. */
static inline int buffer_span_of(JSContext *ctx, JSValueConst view, struct buffer_span *span)
{
	struct weft_str bytes;

	if (js_to_bytes(ctx, view, &bytes))
		return -1;
	*span = (struct buffer_span){ (uint8_t *)bytes.data, bytes.len };
	return 0;
}

/** buffer_encoded_length() - exact, unless hex or base64 has characters that are not digits */
size_t buffer_encoded_length(struct buffer_text text, enum buffer_encoding encoding);

/** buffer_encode() - write the whole characters of @text that fit. Return: how many bytes. */
size_t buffer_encode(struct buffer_text text, enum buffer_encoding encoding, struct buffer_span to);

JSValue buffer_decode(JSContext *ctx, struct buffer_span bytes, enum buffer_encoding encoding);
bool buffer_is_ascii(const uint8_t *bytes, size_t len);

/** buffer_define_numbers() - give @prototype readUInt8(), writeDoubleBE() and the like */
int buffer_define_numbers(JSContext *ctx, JSValueConst prototype);

#endif
