/* Crypto and SubtleCrypto. Random values and digests load no JavaScript. */
#include <openssl/crypto.h>

#include "js/bulk.h"
#include "js/module.h"
#include "lib/random.h"
#include "web/crypto/crypto.h"

#define MAX_RANDOM_VALUES 65536
#define UUID_BYTES 16
#define QUOTA_ERROR "web/crypto/quota-error.js"

extern struct js_class web_crypto_class, web_subtle_class;

static int fill_random(JSContext *ctx, void *out, size_t len)
{
	if (!weft_random_fill(out, len))
		return 0;
	JS_ThrowDOMException(ctx, "OperationError", "the system gave no random bytes");
	return -1;
}

static JSValue random_fill(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	int type = JS_GetTypedArrayType(argv[0]);
	JS_AUTO JSValue buffer = JS_UNDEFINED;
	struct weft_str bytes;

	if (type < 0 && !JS_IsDataView(argv[0]))
		return JS_ThrowTypeError(ctx, "getRandomValues() takes a typed array");
	if (type < 0 || type > JS_TYPED_ARRAY_BIG_UINT64)
		return JS_ThrowDOMException(ctx, "TypeMismatchError",
					    "getRandomValues() takes an array of integers");
	if (js_to_bytes(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	if (bytes.len > MAX_RANDOM_VALUES)
		return js_builtin_call(ctx, QUOTA_ERROR, "refuseRandomValues", 2,
				       (JSValueConst[]){ JS_NewInt32(ctx, MAX_RANDOM_VALUES),
							 JS_NewInt64(ctx, (int64_t)bytes.len) });
	if (bytes.len)
		buffer = JS_GetTypedArrayBuffer(ctx, argv[0], NULL, NULL, NULL);
	if (JS_IsImmutableArrayBuffer(buffer) == 1)
		return JS_ThrowTypeError(ctx, "getRandomValues() cannot fill an immutable buffer");
	if (JS_IsException(buffer) || fill_random(ctx, (char *)bytes.data, bytes.len))
		return JS_EXCEPTION;
	return JS_DupValue(ctx, argv[0]);
}

static JSValue get_random_values(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	/* Scripts often take this method from its object, and search for the browsers' message. */
	if (!js_unwrap(self, &web_crypto_class))
		return JS_ThrowTypeError(ctx,
					 "Illegal invocation: call getRandomValues() on crypto");
	return random_fill(ctx, self, argc, argv);
}

static JSValue random_uuid(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	unsigned char bytes[UUID_BYTES];
	char text[2 * UUID_BYTES + 4], *out = text;

	if (!js_this(ctx, self, &web_crypto_class) || fill_random(ctx, bytes, sizeof(bytes)))
		return JS_EXCEPTION;
	bytes[6] = 0x40 | (bytes[6] & 0x0f); /* version 4 */
	bytes[8] = 0x80 | (bytes[8] & 0x3f); /* RFC 9562's variant */
	for (int i = 0; i < UUID_BYTES; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			*out++ = '-';
		*out++ = "0123456789abcdef"[bytes[i] >> 4];
		*out++ = "0123456789abcdef"[bytes[i] & 0x0f];
	}
	return JS_NewStringLen(ctx, text, sizeof(text));
}

JS_SLOT(subtle_slot);

static JSValue get_subtle(JSContext *ctx, JSValueConst self)
{
	JSValue *subtle = js_slot(ctx, &subtle_slot), made;
	void *data;

	if (!js_this(ctx, self, &web_crypto_class))
		return JS_EXCEPTION;
	if (JS_IsUndefined(*subtle)) {
		made = js_new(ctx, &web_subtle_class, JS_UNDEFINED, &data);
		if (JS_IsException(made))
			return JS_EXCEPTION;
		*subtle = made;
	}
	return JS_DupValue(ctx, *subtle);
}

static JSValue make_crypto(JSContext *ctx)
{
	void *data;

	return js_new(ctx, &web_crypto_class, JS_UNDEFINED, &data);
}

static JSValue timing_safe_equal(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct weft_str a, b;
	int differs = 0;

	if (js_to_bytes(ctx, argv[0], &a) || js_to_bytes(ctx, argv[1], &b))
		return JS_EXCEPTION;
	if (a.len != b.len)
		return JS_ThrowTypeError(
			ctx, "timingSafeEqual() takes buffers of one length, not %zu and %zu",
			a.len, b.len);
	for (size_t at = 0; at < a.len; at += JS_BULK_PIECE) {
		if (at)
			weft_preempt_point();
		differs |= CRYPTO_memcmp(a.data + at, b.data + at, min(a.len - at, JS_BULK_PIECE));
	}
	return JS_NewBool(ctx, !differs);
}

static JSValue subtle_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			     int index);

#define DIGEST 0
#define SUBTLE_METHOD(index, name, length) \
	[index] = JS_METHOD_MAGIC(name, length, subtle_method, index)

static const JSCFunctionListEntry subtle_members[] = {
	SUBTLE_METHOD(DIGEST, "digest", 2),
	SUBTLE_METHOD(1, "encrypt", 3),
	SUBTLE_METHOD(2, "decrypt", 3),
	SUBTLE_METHOD(3, "sign", 3),
	SUBTLE_METHOD(4, "verify", 4),
	SUBTLE_METHOD(5, "generateKey", 3),
	SUBTLE_METHOD(6, "deriveKey", 5),
	SUBTLE_METHOD(7, "deriveBits", 2),
	SUBTLE_METHOD(8, "importKey", 5),
	SUBTLE_METHOD(9, "exportKey", 2),
	SUBTLE_METHOD(10, "wrapKey", 4),
	SUBTLE_METHOD(11, "unwrapKey", 7),
	JS_METHOD("timingSafeEqual", 2, timing_safe_equal),
};

static bool is_plain_digest(JSContext *ctx, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = { 0 };

	if (JS_IsString(argv[0]) && js_is_buffer_source(argv[1]))
		name = js_to_dom_string(ctx, argv[0]);
	return web_hash_named(name);
}

static JSValue call_subtle(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			   int index)
{
	const JSCFunctionListEntry *member = &subtle_members[index];

	if (!js_this(ctx, self, &web_subtle_class) ||
	    js_need_args(ctx, argc, member->u.func.length, member->name))
		return JS_EXCEPTION;
	if (index == DIGEST && is_plain_digest(ctx, argv))
		return web_job_start(ctx, &web_digest, argc, argv);
	return js_builtin_call(ctx, "web/crypto/subtle.js", member->name, argc, argv);
}

static JSValue subtle_method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			     int index)
{
	JSValue result = call_subtle(ctx, self, argc, argv, index);

	return JS_IsPromise(result) ? result : js_promise_of(ctx, result);
}

static JSValue get_digest_stream(JSContext *ctx, JSValueConst self)
{
	return js_builtin_call(ctx, "web/crypto/digest-stream.js", "digestStreamClass", 0, NULL);
}

static const JSCFunctionListEntry crypto_members[] = {
	JS_CGETSET_DEF("DigestStream", get_digest_stream, NULL),
	JS_ATTRIBUTE("subtle", get_subtle, NULL),
	JS_METHOD("getRandomValues", 1, get_random_values),
	JS_METHOD("randomUUID", 0, random_uuid),
};

/* Neither has any data, but js_unwrap() needs an address to return. */
JS_CLASS(web_crypto_class) = { .name = "Crypto", .size = 1, JS_MEMBERS(crypto_members) };
JS_CLASS(web_subtle_class) = { .name = "SubtleCrypto", .size = 1, JS_MEMBERS(subtle_members) };

JS_GLOBAL("Crypto", JS_IN_MOST, .class = &web_crypto_class);
JS_GLOBAL("SubtleCrypto", JS_IN_MOST, .class = &web_subtle_class);
JS_GLOBAL("crypto", JS_IN_MOST, .make = make_crypto);
JS_GLOBAL("QuotaExceededError", JS_IN_MOST, .module = QUOTA_ERROR);

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("randomFill", 1, random_fill),
};

JS_MODULE("native:crypto", JS_EXPORTS(functions));
