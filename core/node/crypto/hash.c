/* The state behind Hash, Hmac, Sign and Verify. */

/* HMAC_CTX takes a hash that is already fetched; its successor looks one up, under a lock. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/hmac.h>

#include "node/crypto/crypto.h"

/* OpenSSL squeezes it out in one step. */
#define MAX_OUTPUT_LEN (256 * KIB)
#define MAX_UNHASHED_KEY (4 * KIB)

/* @output_len: of the result, which only for an XOF is not its hash's size */
struct node_hash {
	struct web_running_hash running;
	uint32_t output_len;
	bool is_mac;
};

extern struct js_class node_hash_class;

static void drop_running(struct web_running_hash *running)
{
	js_native_drop(&running->state);
}

/* A string is encoded as UTF-8 into @text, which the caller frees. */
static int to_input(JSContext *ctx, JSValueConst value, struct weft_str *text,
		    struct weft_str *bytes)
{
	if (!JS_IsString(value))
		return js_to_bytes(ctx, value, bytes);
	*bytes = *text = js_to_usv_string(ctx, value);
	return text->data ? 0 : -1;
}

static struct node_hash *to_unfinished(JSContext *ctx, JSValueConst value)
{
	struct node_hash *hash = js_this(ctx, value, &node_hash_class);

	if (!hash || hash->running.state.ptr)
		return hash;
	node_crypto_throw(ctx, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
	return NULL;
}

static JSValue new_digest(JSContext *ctx, const EVP_MD *md, JSValueConst output_len)
{
	uint32_t size = EVP_MD_get_size(md), len = size;
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct node_hash *hash;

	if (JS_IsNumber(output_len))
		JS_ToUint32(ctx, &len, output_len);
	if (len != size && !(EVP_MD_get_flags(md) & EVP_MD_FLAG_XOF))
		return node_crypto_throw(ctx, "ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH",
					 "This hash has a fixed outputLength");
	if (len > MAX_OUTPUT_LEN)
		return node_crypto_throw(ctx, "ERR_OUT_OF_RANGE", "outputLength is over 256 KiB");
	object = js_new(ctx, &node_hash_class, JS_UNDEFINED, &hash);
	if (JS_IsException(object) || web_running_hash_start(ctx, &hash->running, md))
		return JS_EXCEPTION;
	hash->output_len = len;
	return js_take(&object);
}

static JSValue start_hash(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[0]);
	const EVP_MD *md = node_hash_named(name);

	if (!name.data)
		return JS_EXCEPTION;
	return md ? new_digest(ctx, md, argv[1]) : JS_UNDEFINED;
}

static void free_mac(void *state)
{
	HMAC_CTX_free(state);
}

static int update_mac(void *state, const void *data, size_t len)
{
	return HMAC_Update(state, data, len);
}

/* HMAC uses the digest of a long key. OpenSSL would compute that with no preemption point. */
static int shorten_key(JSContext *ctx, const EVP_MD *md, struct weft_str *key, unsigned char *room)
{
	__attribute__((cleanup(drop_running))) struct web_running_hash running = { 0 };

	if (web_running_hash_start(ctx, &running, md) || web_running_hash_feed(ctx, &running, *key))
		return -1;
	if (!EVP_DigestFinal_ex(running.state.ptr, room, NULL)) {
		node_crypto_throw_queued(ctx);
		return -1;
	}
	*key = (struct weft_str){ (char *)room, EVP_MD_get_size(md) };
	return 0;
}

static JSValue start_hmac(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_dom_string(ctx, argv[0]);
	JS_AUTO_STR struct weft_str text = { 0 };
	const EVP_MD *md = node_hash_named(name);
	JS_AUTO JSValue object = JS_UNDEFINED;
	unsigned char short_key[EVP_MAX_MD_SIZE];
	struct node_hash *hash;
	struct weft_str key;

	if (!name.data)
		return JS_EXCEPTION;
	if (!md || EVP_MD_get_flags(md) & EVP_MD_FLAG_XOF)
		return JS_UNDEFINED;
	object = js_new(ctx, &node_hash_class, JS_UNDEFINED, &hash);
	if (JS_IsException(object) || to_input(ctx, argv[1], &text, &key) ||
	    (key.len > MAX_UNHASHED_KEY && shorten_key(ctx, md, &key, short_key)) ||
	    js_native_hold(ctx, &hash->running.state, HMAC_CTX_new(), free_mac,
			   3 * WEB_HASH_STATE_SIZE))
		return JS_EXCEPTION;
	hash->running.update = update_mac;
	hash->output_len = EVP_MD_get_size(md);
	hash->is_mac = true;
	if (!HMAC_Init_ex(hash->running.state.ptr, key.data, (int)key.len, md, NULL))
		return node_crypto_throw_queued(ctx);
	return js_take(&object);
}

static JSValue hash_update(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct node_hash *hash = to_unfinished(ctx, self);
	JS_AUTO_STR struct weft_str text = { 0 };
	struct weft_str bytes;

	if (!hash || to_input(ctx, argv[0], &text, &bytes) ||
	    web_running_hash_feed(ctx, &hash->running, bytes))
		return JS_EXCEPTION;
	return JS_UNDEFINED;
}

static bool write_result(const struct node_hash *hash, unsigned char *out)
{
	void *state = hash->running.state.ptr;

	if (hash->is_mac)
		return HMAC_Final(state, out, NULL);
	if (hash->output_len == (uint32_t)EVP_MD_CTX_get_size(state))
		return EVP_DigestFinal_ex(state, out, NULL);
	return !hash->output_len || EVP_DigestFinalXOF(state, out, hash->output_len);
}

static JSValue hash_digest(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf large = { .ledger = js_ledger(ctx) };
	struct node_hash *hash = to_unfinished(ctx, self);
	unsigned char small[EVP_MAX_MD_SIZE], *out = small;

	if (!hash)
		return JS_EXCEPTION;
	if (hash->output_len > sizeof(small))
		out = (unsigned char *)weft_buf_reserve(&large, hash->output_len);
	if (!out)
		return JS_ThrowOutOfMemory(ctx);
	if (!write_result(hash, out))
		return node_crypto_throw_queued(ctx);
	drop_running(&hash->running);
	return JS_NewArrayBufferCopy(ctx, out, hash->output_len);
}

static JSValue hash_copy(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct node_hash *hash = js_this(ctx, self, &node_hash_class), *copy;
	JS_AUTO JSValue object = JS_UNDEFINED;

	if (!hash)
		return JS_EXCEPTION;
	if (hash->is_mac)
		return JS_ThrowTypeError(ctx, "an HMAC cannot be copied");
	if (!hash->running.state.ptr)
		return node_crypto_throw(ctx, "ERR_CRYPTO_HASH_FINALIZED",
					 "The hash has already been finalized");
	object = new_digest(ctx, EVP_MD_CTX_get0_md(hash->running.state.ptr), argv[0]);
	copy = js_unwrap(object, &node_hash_class);
	if (!copy)
		return JS_EXCEPTION;
	if (!EVP_MD_CTX_copy_ex(copy->running.state.ptr, hash->running.state.ptr))
		return node_crypto_throw_queued(ctx);
	return js_take(&object);
}

static const JSCFunctionListEntry hash_members[] = {
	JS_METHOD("update", 1, hash_update),
	JS_METHOD("digest", 0, hash_digest),
	JS_METHOD("copy", 1, hash_copy),
};

JS_CLASS(node_hash_class) = {
	.name = "HashHandle",
	.parent = &web_running_hash_class,
	.size = sizeof(struct node_hash),
	JS_MEMBERS(hash_members),
};

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("startHash", 2, start_hash),
	JS_METHOD("startHmac", 2, start_hmac),
};

JS_MODULE("native:node/crypto/hash", JS_EXPORTS(functions));
