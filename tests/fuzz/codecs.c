/* Any text, narrow or wide, in each of Buffer's encodings stays within its room and its estimate. */
#include "fuzz.h"
#include "node/buffer/buffer_internal.h"

static void check(struct buffer_text text, enum buffer_encoding encoding)
{
	size_t most = buffer_encoded_length(text, encoding);
	struct buffer_span whole = { malloc(most + 8), most + 8 };
	struct buffer_span half = { malloc(most / 2), most / 2 };
	size_t len = buffer_encode(text, encoding, whole);
	size_t part = buffer_encode(text, encoding, half);

	assert(encoding >= BUFFER_HEX ? len <= most : len == most);
	assert(part <= len && !memcmp(half.data, whole.data, part));
	free(whole.data);
	free(half.data);
}

static void fuzz(struct weft_str input)
{
	for (int encoding = BUFFER_UTF8; encoding <= BUFFER_BASE64URL; encoding++) {
		check((struct buffer_text){ input.data, input.len, false }, encoding);
		check((struct buffer_text){ input.data, input.len / 2, true }, encoding);
	}
}
