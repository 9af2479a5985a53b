/* The state behind Cipheriv and Decipheriv. cipher.js keeps the order of their steps. */
#include <openssl/err.h>

#include "node/crypto/crypto.h"

/* The slowest cipher takes about a time slice over this much. */
#define PIECE (4 * KIB)
/* CCM, XTS and key wrapping take their data in one step. */
#define MAX_ONE_STEP MIB
#define MAX_WRAPPED (64 * KIB)
/* More than a block, or than what wrapping adds. */
#define SLACK 64
#define STATE_SIZE (2 * KIB)
#define MAX_TAG 16

extern struct js_class node_cipher_class;

static void free_state(void *state)
{
	EVP_CIPHER_CTX_free(state);
}

static const char *mode_name(const EVP_CIPHER *cipher)
{
	switch (EVP_CIPHER_get_mode(cipher)) {
	case EVP_CIPH_ECB_MODE:
		return "ecb";
	case EVP_CIPH_CBC_MODE:
		return "cbc";
	case EVP_CIPH_CFB_MODE:
		return "cfb";
	case EVP_CIPH_OFB_MODE:
		return "ofb";
	case EVP_CIPH_CTR_MODE:
		return "ctr";
	case EVP_CIPH_GCM_MODE:
		return "gcm";
	case EVP_CIPH_CCM_MODE:
		return "ccm";
	case EVP_CIPH_XTS_MODE:
		return "xts";
	case EVP_CIPH_WRAP_MODE:
		return "wrap";
	case EVP_CIPH_OCB_MODE:
		return "ocb";
	default:
		return "stream";
	}
}

static const EVP_CIPHER *to_cipher(JSContext *ctx, JSValueConst value)
{
	JS_AUTO_STR struct weft_str name = { 0 };

	if (JS_IsString(value))
		name = js_to_dom_string(ctx, value);
	return node_cipher_named(name);
}

static JSValue describe_cipher(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const EVP_CIPHER *cipher = to_cipher(ctx, argv[0]);

	if (!cipher)
		return JS_UNDEFINED;
	return JS_NewArrayFrom(
		ctx, 7,
		(JSValue[]){ JS_NewString(ctx, mode_name(cipher)),
			     JS_NewString(ctx, OBJ_nid2sn(EVP_CIPHER_get_nid(cipher))),
			     JS_NewInt32(ctx, EVP_CIPHER_get_nid(cipher)),
			     JS_NewInt32(ctx, EVP_CIPHER_get_block_size(cipher)),
			     JS_NewInt32(ctx, EVP_CIPHER_get_iv_length(cipher)),
			     JS_NewInt32(ctx, EVP_CIPHER_get_key_length(cipher)),
			     JS_NewBool(ctx, EVP_CIPHER_get_flags(cipher) &
						     EVP_CIPH_FLAG_AEAD_CIPHER) });
}

static bool set_iv_len(EVP_CIPHER_CTX *state, const EVP_CIPHER *cipher, size_t len)
{
	if (!(EVP_CIPHER_get_flags(cipher) & EVP_CIPH_FLAG_AEAD_CIPHER))
		return len == (size_t)EVP_CIPHER_get_iv_length(cipher);
	/* Even the usual length is set: CCM says that it takes 12 bytes, but would use only 7. */
	return len && len <= KIB &&
	       EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_IVLEN, (int)len, NULL) > 0;
}

/* The arguments are a name, whether to encrypt, the key, the IV, and a tag's length or 0. */
static JSValue start_cipher(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const EVP_CIPHER *cipher = to_cipher(ctx, argv[0]);
	int encrypt = JS_ToBool(ctx, argv[1]), tag_len;
	struct js_native *state;
	JS_AUTO JSValue object = js_new(ctx, &node_cipher_class, JS_UNDEFINED, &state);
	struct weft_str key, iv;

	if (JS_IsException(object) || JS_ToInt32(ctx, &tag_len, argv[4]) ||
	    js_to_bytes(ctx, argv[2], &key) || js_to_bytes(ctx, argv[3], &iv) ||
	    js_native_hold(ctx, state, EVP_CIPHER_CTX_new(), free_state, STATE_SIZE))
		return JS_EXCEPTION;
	if (!EVP_CipherInit_ex2(state->ptr, cipher, NULL, NULL, encrypt, NULL))
		return node_crypto_throw_queued(ctx);
	if (!set_iv_len(state->ptr, cipher, iv.len))
		return node_crypto_throw(ctx, "ERR_CRYPTO_INVALID_IV",
					 "Invalid initialization vector");
	if (key.len != (size_t)EVP_CIPHER_get_key_length(cipher))
		return node_crypto_throw(ctx, "ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length");
	if ((tag_len &&
	     EVP_CIPHER_CTX_ctrl(state->ptr, EVP_CTRL_AEAD_SET_TAG, tag_len, NULL) <= 0) ||
	    !EVP_CipherInit_ex2(state->ptr, NULL, web_octets(key), iv.len ? web_octets(iv) : NULL,
				encrypt, NULL))
		return node_crypto_throw_queued(ctx);
	return js_take(&object);
}

static EVP_CIPHER_CTX *to_state(JSContext *ctx, JSValueConst value)
{
	struct js_native *state = js_this(ctx, value, &node_cipher_class);

	return state ? state->ptr : NULL;
}

/* Return: the most that it can be given, if it needs all its data at once; or 0. */
static size_t one_step_limit(const EVP_CIPHER_CTX *state)
{
	int mode = EVP_CIPHER_CTX_get_mode(state);

	if (mode == EVP_CIPH_WRAP_MODE)
		return MAX_WRAPPED;
	return mode == EVP_CIPH_CCM_MODE || mode == EVP_CIPH_XTS_MODE ? MAX_ONE_STEP : 0;
}

/* Return: the output, which for additional data is empty; or undefined if OpenSSL refuses. */
static JSValue update_cipher(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			     int is_additional)
{
	WEFT_AUTO_BUF struct weft_buf out = { .ledger = js_ledger(ctx) };
	EVP_CIPHER_CTX *state = to_state(ctx, argv[0]);
	size_t limit, at = 0;
	struct weft_str in;

	if (!state || js_to_bytes(ctx, argv[1], &in))
		return JS_EXCEPTION;
	limit = one_step_limit(state);
	if (limit && in.len > limit)
		return node_crypto_throw(ctx, "ERR_CRYPTO_INVALID_MESSAGELEN",
					 limit == MAX_WRAPPED ?
						 "Key wrapping takes at most 64 KiB" :
						 "CCM and XTS take at most 1 MiB");
	if (!is_additional && !weft_buf_reserve(&out, in.len + SLACK))
		return JS_ThrowOutOfMemory(ctx);
	do {
		unsigned char *room = is_additional ? NULL : (unsigned char *)out.data + out.len;
		size_t len = min(in.len - at, limit ?: PIECE);
		int written;

		if (!EVP_CipherUpdate(state, room, &written, web_octets(in) + at, (int)len) ||
		    written < 0) {
			ERR_clear_error();
			return JS_UNDEFINED;
		}
		out.len += is_additional ? 0 : written;
		at += len;
		weft_preempt_point();
	} while (at < in.len);
	return JS_NewArrayBufferCopy(ctx, (const uint8_t *)out.data, out.len);
}

static JSValue finish_cipher(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	EVP_CIPHER_CTX *state = to_state(ctx, argv[0]);
	unsigned char out[SLACK];
	int written;

	if (!state)
		return JS_EXCEPTION;
	if (EVP_CipherFinal_ex(state, out, &written))
		return JS_NewArrayBufferCopy(ctx, out, written);
	if (!(EVP_CIPHER_get_flags(EVP_CIPHER_CTX_get0_cipher(state)) & EVP_CIPH_FLAG_AEAD_CIPHER))
		return node_crypto_throw_queued(ctx);
	ERR_clear_error();
	return JS_UNDEFINED;
}

static JSValue set_tag(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	EVP_CIPHER_CTX *state = to_state(ctx, argv[0]);
	struct weft_str tag;

	if (!state || js_to_bytes(ctx, argv[1], &tag))
		return JS_EXCEPTION;
	if (!tag.len || tag.len > MAX_TAG ||
	    EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_TAG, (int)tag.len, (char *)tag.data) <= 0)
		return node_crypto_throw_queued(ctx);
	return JS_UNDEFINED;
}

enum step {
	GET_TAG,
	SET_PADDING,
	SET_MESSAGE_LEN
};

static JSValue step_with_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
				int step)
{
	EVP_CIPHER_CTX *state = to_state(ctx, argv[0]);
	unsigned char tag[MAX_TAG];
	int number, written;

	if (!state || JS_ToInt32(ctx, &number, argv[1]))
		return JS_EXCEPTION;
	if (step == SET_PADDING && EVP_CIPHER_CTX_set_padding(state, number))
		return JS_UNDEFINED;
	if (step == SET_MESSAGE_LEN && EVP_CIPHER_CTX_get_mode(state) == EVP_CIPH_CCM_MODE &&
	    number >= 0 && EVP_CipherUpdate(state, NULL, &written, NULL, number))
		return JS_UNDEFINED;
	if (step == GET_TAG && number > 0 && number <= MAX_TAG &&
	    EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_GET_TAG, number, tag) > 0)
		return JS_NewArrayBufferCopy(ctx, tag, number);
	return node_crypto_throw_queued(ctx);
}

static void cipher_finalize(JSRuntime *rt, void *data)
{
	js_native_drop(data);
}

JS_CLASS(node_cipher_class) = {
	.name = "CipherHandle",
	.size = sizeof(struct js_native),
	.finalize = cipher_finalize,
};

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("describeCipher", 1, describe_cipher),
	JS_METHOD("startCipher", 5, start_cipher),
	JS_METHOD_MAGIC("update", 2, update_cipher, false),
	JS_METHOD_MAGIC("authenticate", 2, update_cipher, true),
	JS_METHOD("finish", 1, finish_cipher),
	JS_METHOD("setTag", 2, set_tag),
	JS_METHOD_MAGIC("getTag", 2, step_with_number, GET_TAG),
	JS_METHOD_MAGIC("setPadding", 2, step_with_number, SET_PADDING),
	JS_METHOD_MAGIC("setMessageLength", 2, step_with_number, SET_MESSAGE_LEN),
};

JS_MODULE("native:node/crypto/cipher", JS_EXPORTS(functions));
