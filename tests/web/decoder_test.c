/* The decoder of structured clones, given stored bytes, and bytes that no writer made. */
#include "js/script.h"
#include "web/messaging/clone.h"

static JSValue bytes_of(JSContext *ctx, struct web_clone *clone)
{
	struct weft_str bytes;
	JSValue array;

	if (!clone)
		return JS_EXCEPTION;
	bytes = web_clone_bytes(clone);
	array = JS_NewUint8ArrayCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
	web_clone_free(clone);
	return array;
}

static JSValue encode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return bytes_of(ctx, web_serialize(ctx, argv[0], JS_UNDEFINED));
}

static JSValue encode_stored(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return bytes_of(ctx, web_serialize_stored(ctx, argv[0]));
}

static JSValue decode_stored(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_str bytes;

	return js_to_bytes(ctx, argv[0], &bytes) ? JS_EXCEPTION :
						   web_clone_decode_stored(ctx, bytes);
}

/* The bytes get a block of their own, so that a sanitizer sees a read past their end. */
static JSValue decode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_str bytes;
	JSValue value;
	char *copy;

	if (js_to_bytes(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	copy = malloc(max(bytes.len, (size_t)1));
	if (!copy)
		return JS_ThrowOutOfMemory(ctx);
	memcpy(copy, bytes.data, bytes.len);
	value = web_clone_decode(ctx, (struct weft_str){ copy, bytes.len });
	free(copy);
	return value;
}

JS_GLOBAL("encode", JS_IN_WINDOW, .function = encode, .length = 1);
JS_GLOBAL("decode", JS_IN_WINDOW, .function = decode, .length = 1);
JS_GLOBAL("encodeStored", JS_IN_WINDOW, .function = encode_stored, .length = 1);
JS_GLOBAL("decodeStored", JS_IN_WINDOW, .function = decode_stored, .length = 1);

static void format_1_keeps_its_meaning_and_newer_ones_are_refused(void **state)
{
	run_file("tests/web/stored.js");
	assert_trace(
		"start samples:46 hole:1 malformed malformed malformed malformed malformed the value is in format 2, and this release of weft reads up to format 1");
}

static void damaged_bytes_give_a_value_or_an_error(void **state)
{
	run_file("tests/web/decoder.js");
	assert_trace(
		"start whole:value cut:DataCloneError deep:DataCloneError changed:error,value");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(format_1_keeps_its_meaning_and_newer_ones_are_refused),
		cmocka_unit_test(damaged_bytes_give_a_value_or_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
