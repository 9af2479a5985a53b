/* A digest that is fed in pieces, for digest-stream.js. */
#include "js/module.h"
#include "web/crypto/crypto_internal.h"

/* OpenSSL cannot be preempted, so it is given this much at a time. */
#define PIECE (64 * KIB)
#define STATE_SIZE 512

static void free_state(void *state)
{
	EVP_MD_CTX_free(state);
}

static void hash_finalize(JSRuntime *rt, void *data)
{
	js_native_drop(data);
}

JS_CLASS(web_running_hash_class) = {
	.name = "RunningHash",
	.size = sizeof(struct js_native),
	.finalize = hash_finalize,
};

static JSValue throw_failure(JSContext *ctx)
{
	return JS_ThrowDOMException(ctx, "OperationError", "the digest failed");
}

static JSValue hash_start(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[0]);
	const EVP_MD *hash = web_hash_named(name);
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct js_native *state;

	if (!name.data)
		return JS_EXCEPTION;
	if (!hash)
		return JS_ThrowDOMException(ctx, "NotSupportedError", "'%.64s' is not a digest",
					    name.data);
	object = js_new(ctx, &web_running_hash_class, JS_UNDEFINED, &state);
	if (JS_IsException(object) ||
	    js_native_hold(ctx, state, EVP_MD_CTX_new(), free_state, STATE_SIZE))
		return JS_EXCEPTION;
	return EVP_DigestInit_ex(state->ptr, hash, NULL) ? js_take(&object) : throw_failure(ctx);
}

static JSValue hash_update(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct js_native *state = js_this(ctx, argv[0], &web_running_hash_class);
	struct weft_str bytes;

	if (!state || js_to_bytes(ctx, argv[1], &bytes))
		return JS_EXCEPTION;
	for (size_t at = 0; at < bytes.len; at += PIECE) {
		if (!EVP_DigestUpdate(state->ptr, bytes.data + at, min(bytes.len - at, PIECE)))
			return throw_failure(ctx);
		weft_preempt_point();
	}
	return JS_NewInt64(ctx, (int64_t)bytes.len);
}

static JSValue hash_finish(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct js_native *state = js_this(ctx, argv[0], &web_running_hash_class);
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned int len;

	if (!state)
		return JS_EXCEPTION;
	if (!EVP_DigestFinal_ex(state->ptr, digest, &len))
		return throw_failure(ctx);
	return JS_NewArrayBufferCopy(ctx, digest, len);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("startHash", 1, hash_start),
	JS_METHOD("updateHash", 2, hash_update),
	JS_METHOD("finishHash", 1, hash_finish),
};

JS_MODULE("native:crypto/running-hash", JS_EXPORTS(functions));
