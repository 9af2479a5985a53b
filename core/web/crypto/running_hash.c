/* A digest that is fed in pieces, for digest-stream.js and node:crypto. */
#include "js/module.h"
#include "web/crypto/crypto.h"

/* OpenSSL cannot be preempted, so it is given this much at a time. */
#define PIECE (64 * KIB)

static void free_state(void *state)
{
	EVP_MD_CTX_free(state);
}

static void hash_finalize(JSRuntime *rt, void *data)
{
	js_native_drop(&((struct web_running_hash *)data)->state);
}

JS_CLASS(web_running_hash_class) = {
	.name = "RunningHash",
	.size = sizeof(struct web_running_hash),
	.finalize = hash_finalize,
};

static JSValue throw_failure(JSContext *ctx)
{
	return JS_ThrowDOMException(ctx, "OperationError", "the digest failed");
}

static int update_digest(void *state, const void *data, size_t len)
{
	return EVP_DigestUpdate(state, data, len);
}

int web_running_hash_start(JSContext *ctx, struct web_running_hash *hash, const EVP_MD *md)
{
	hash->update = update_digest;
	if (js_native_hold(ctx, &hash->state, EVP_MD_CTX_new(), free_state, WEB_HASH_STATE_SIZE))
		return -1;
	if (EVP_DigestInit_ex(hash->state.ptr, md, NULL))
		return 0;
	throw_failure(ctx);
	return -1;
}

int web_running_hash_feed(JSContext *ctx, struct web_running_hash *hash, struct weft_str bytes)
{
	for (size_t at = 0; at < bytes.len; at += PIECE) {
		if (!hash->update(hash->state.ptr, bytes.data + at, min(bytes.len - at, PIECE))) {
			throw_failure(ctx);
			return -1;
		}
		weft_preempt_point();
	}
	return 0;
}

static JSValue hash_start(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[0]);
	const EVP_MD *md = web_hash_named(name);
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct web_running_hash *hash;

	if (!name.data)
		return JS_EXCEPTION;
	if (!md)
		return JS_ThrowDOMException(ctx, "NotSupportedError", "'%.64s' is not a digest",
					    name.data);
	object = js_new(ctx, &web_running_hash_class, JS_UNDEFINED, &hash);
	if (JS_IsException(object) || web_running_hash_start(ctx, hash, md))
		return JS_EXCEPTION;
	return js_take(&object);
}

static JSValue hash_update(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_running_hash *hash = js_this(ctx, argv[0], &web_running_hash_class);
	struct weft_str bytes;

	if (!hash || js_to_bytes(ctx, argv[1], &bytes) || web_running_hash_feed(ctx, hash, bytes))
		return JS_EXCEPTION;
	return JS_NewInt64(ctx, (int64_t)bytes.len);
}

static JSValue hash_finish(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct web_running_hash *hash = js_this(ctx, argv[0], &web_running_hash_class);
	unsigned char digest[EVP_MAX_MD_SIZE];
	unsigned int len;

	if (!hash)
		return JS_EXCEPTION;
	if (!EVP_DigestFinal_ex(hash->state.ptr, digest, &len))
		return throw_failure(ctx);
	return JS_NewArrayBufferCopy(ctx, digest, len);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("startHash", 1, hash_start),
	JS_METHOD("updateHash", 2, hash_update),
	JS_METHOD("finishHash", 1, hash_finish),
};

JS_MODULE("native:crypto/running-hash", JS_EXPORTS(functions));
