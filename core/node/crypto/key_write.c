/* Keys as PEM and DER, and what else can be asked of one. */
#include <openssl/core_names.h>
#include <openssl/encoder.h>
#include <openssl/err.h>

#include "node/crypto/crypto.h"

SSL_DEFINE_AUTO(OSSL_ENCODER_CTX, OSSL_ENCODER_CTX_free)

/* The numbers of a job that writes a key. Its inputs are any cipher's name, and the passphrase. */
enum {
	IS_PRIVATE,
	IS_SPECIFIC, /* PKCS #1 or SEC 1, rather than SPKI or PKCS #8 */
	IS_PEM
};

static const char *structure_of(const struct web_job *job)
{
	if (job->numbers[IS_SPECIFIC])
		return "type-specific";
	return job->numbers[IS_PRIVATE] ? "PrivateKeyInfo" : "SubjectPublicKeyInfo";
}

static bool write_key(struct web_job *job)
{
	SSL_AUTO(OSSL_ENCODER_CTX) *encoder = OSSL_ENCODER_CTX_new_for_pkey(
		job->keys[0], job->numbers[IS_PRIVATE] ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY,
		job->numbers[IS_PEM] ? "PEM" : "DER", structure_of(job), NULL);
	const EVP_CIPHER *cipher = node_cipher_named(job->in[0]);
	unsigned char *bytes = NULL;
	size_t len = 0;

	if (job->in[0].len && !cipher)
		return node_job_fail(job, "ERR_CRYPTO_UNKNOWN_CIPHER", "Unknown cipher");
	if (job->in[1].len > NODE_MAX_PASSPHRASE_LEN)
		return web_job_fail(job, "The passphrase is over 1024 bytes");
	if (!encoder)
		return false;
	if (cipher &&
	    (!OSSL_ENCODER_CTX_set_cipher(encoder, EVP_CIPHER_get0_name(cipher), NULL) ||
	     !OSSL_ENCODER_CTX_set_passphrase(encoder, web_octets(job->in[1]), job->in[1].len)))
		return false;
	if (!OSSL_ENCODER_to_data(encoder, &bytes, &len))
		return false;
	weft_buf_add(&job->out, bytes, len);
	OPENSSL_clear_free(bytes, len);
	return true;
}

static bool same_key(struct web_job *job)
{
	job->verified = EVP_PKEY_eq(job->keys[0], job->keys[1]) == 1;
	return true;
}

static void describe_hash(const EVP_PKEY *pair, const char *param, struct weft_buf *out)
{
	/* OpenSSL leaves out what PKCS #1 has as the default. */
	char name[64] = "sha1";
	const EVP_MD *hash;

	EVP_PKEY_get_utf8_string_param(pair, param, name, sizeof(name), NULL);
	hash = node_hash_named(weft_str_of(name));
	weft_buf_printf(out, " %s", hash ? OBJ_nid2ln(EVP_MD_get_type(hash)) : name);
}

/* Writes words: the type and the bits, and then what key-object.js expects of that type. */
static void describe(const EVP_PKEY *pair, struct weft_buf *out)
{
	SSL_AUTO(BIGNUM) *number = NULL;
	char group[64];
	int salt_len;

	weft_buf_printf(out, "%s %d", EVP_PKEY_get0_type_name(pair), EVP_PKEY_get_bits(pair));
	switch (EVP_PKEY_get_base_id(pair)) {
	case EVP_PKEY_RSA:
	case EVP_PKEY_RSA_PSS:
		if (EVP_PKEY_get_bn_param(pair, OSSL_PKEY_PARAM_RSA_E, &number))
			weft_buf_printf(out, " %lu", BN_get_word(number));
		if (EVP_PKEY_get_int_param(pair, OSSL_PKEY_PARAM_RSA_PSS_SALTLEN, &salt_len)) {
			describe_hash(pair, OSSL_PKEY_PARAM_RSA_DIGEST, out);
			describe_hash(pair, OSSL_PKEY_PARAM_RSA_MGF1_DIGEST, out);
			weft_buf_printf(out, " %d", salt_len);
		}
		break;
	case EVP_PKEY_DSA:
		if (EVP_PKEY_get_bn_param(pair, OSSL_PKEY_PARAM_FFC_Q, &number))
			weft_buf_printf(out, " %d", BN_num_bits(number));
		break;
	case EVP_PKEY_EC:
		if (EVP_PKEY_get_group_name(pair, group, sizeof(group), NULL))
			weft_buf_printf(out, " %s", group);
		break;
	default:
		break;
	}
	ERR_clear_error();
}

static JSValue describe_key(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	const struct web_key *key = js_this(ctx, argv[0], &web_key_class);
	WEFT_AUTO_BUF struct weft_buf words = { .ledger = js_ledger(ctx) };

	if (!key)
		return JS_EXCEPTION;
	if (key->pair.ptr)
		describe(key->pair.ptr, &words);
	return js_from_buf(ctx, &words);
}

NODE_OPERATION(write_key, "knnnbb", .is_slow = web_always_slow)
NODE_OPERATION(same_key, "kk", .result = WEB_JOB_VERDICT)

static const JSCFunctionListEntry functions[] = {
	NODE_JOB("writeKey", write_key),
	NODE_JOB("sameKey", same_key),
	JS_METHOD("describeKey", 1, describe_key),
};

JS_MODULE("native:node/crypto/key-write", JS_EXPORTS(functions));
