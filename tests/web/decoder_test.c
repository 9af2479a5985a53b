/* The decoder of structured clones, given bytes that no writer made. */
#include "js/script.h"
#include "web/messaging/clone.h"

static JSValue encode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_clone *clone = web_serialize(ctx, argv[0], JS_UNDEFINED);
	struct weft_str bytes;
	JSValue array;

	if (!clone)
		return JS_EXCEPTION;
	bytes = web_clone_bytes(clone);
	array = JS_NewUint8ArrayCopy(ctx, (const uint8_t *)bytes.data, bytes.len);
	web_clone_free(clone);
	return array;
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

static void damaged_bytes_give_a_value_or_an_error(void **state)
{
	run_file("tests/web/decoder.js");
	assert_trace(
		"start whole:value cut:DataCloneError deep:DataCloneError changed:error,value");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(damaged_bytes_give_a_value_or_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
