/* What reading and writing JSON share. */
#ifndef WEFT_ENGINE_STRINGS_JSON_H
#define WEFT_ENGINE_STRINGS_JSON_H

#include "engine/strings/units.h"
#include "engine/types.h"

/*
 * The value of the JSON in @text, which is UTF-8 with a zero after it. JS_UNINITIALIZED, with
 * nothing thrown, if it is malformed: the parser in quickjs.c then says where.
 */
static JSValue js_read_json(JSContext *ctx, const char *text, size_t len);

static JS_ALWAYS_INLINE int js_json_put(StringBuffer *out, char c);
static int js_json_quote(StringBuffer *out, JSString *p);

static JS_ALWAYS_INLINE js_u8x16 js_json_stops(js_u8x16 bytes, uint8_t highest)
{
	return (js_u8x16)((bytes < ' ') | (bytes == '"') | (bytes == '\\') | (bytes > highest));
}

/* How many of the first bytes stand for themselves in a JSON string, and are at most @highest. */
static JS_ALWAYS_INLINE size_t js_json_plain_run(const uint8_t *bytes, size_t len, uint8_t highest)
{
	size_t i = 0;

	for (; i + 16 <= len; i += 16) {
		js_u8x16 stops = js_json_stops(js_load128(bytes + i), highest);

		if (js_fold128(stops))
			return i + js_first_set128(stops);
	}
	if (i < len && !js_fold128(js_json_stops(js_load_short(bytes + i, len - i), highest)))
		return len;
	while (i < len && bytes[i] >= ' ' && bytes[i] != '"' && bytes[i] != '\\' &&
	       bytes[i] <= highest)
		i++;
	return i;
}

#endif
