/* Operations on key pairs: RSA, the NIST curves, and the Edwards and Montgomery curves. */
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/rsa.h>

#include "js/module.h"
#include "web/crypto/crypto.h"

#define MIN_GENERATED_RSA_BITS 512
/* Generating twice as many can take a minute. */
#define MAX_GENERATED_RSA_BITS 4096
#define MAX_INLINE_RSA_BITS 4096
#define ED25519_POINT 32

SSL_DEFINE_AUTO(ECDSA_SIG, ECDSA_SIG_free)

bool web_always_slow(const struct web_job *job)
{
	return true;
}

/* For RSA this is about the public key: using the private one is always slow. */
bool web_key_is_slow(const struct web_job *job)
{
	const struct web_key_kind *kind = web_key_kind_of(job->keys[0]);

	return !kind || !kind->fast || EVP_PKEY_get_bits(job->keys[0]) > MAX_INLINE_RSA_BITS;
}

/* Signatures. Each job has the message, and to verify it the signature. */

enum padding {
	DEFAULT,
	PSS
};

static EVP_MD_CTX *start_signature(struct web_job *job, enum padding padding, bool sign)
{
	EVP_MD_CTX *md = EVP_MD_CTX_new();
	/* OpenSSL gives negative lengths other meanings. */
	int salt_len = (int)min(job->numbers[0], (uint32_t)INT16_MAX);
	EVP_PKEY_CTX *key;

	if (md &&
	    (sign ? EVP_DigestSignInit : EVP_DigestVerifyInit)(md, &key, job->hash, NULL,
							       job->keys[0]) > 0 &&
	    (padding != PSS || (EVP_PKEY_CTX_set_rsa_padding(key, RSA_PKCS1_PSS_PADDING) > 0 &&
				EVP_PKEY_CTX_set_rsa_pss_saltlen(key, salt_len) > 0)))
		return md;
	EVP_MD_CTX_free(md);
	return NULL;
}

static bool hash_message(const struct web_job *job, EVP_MD_CTX *md,
			 int (*update)(EVP_MD_CTX *, const void *, size_t))
{
	struct weft_str rest = job->in[0], piece;

	while (web_next_piece(&rest, &piece))
		if (update(md, piece.data, piece.len) <= 0)
			return false;
	return !rest.len;
}

/* The Edwards curves name no hash, and take their message only in one piece. */
static bool make_signature(const struct web_job *job, EVP_MD_CTX *md, unsigned char *out,
			   size_t *len)
{
	if (!job->hash)
		return EVP_DigestSign(md, out, len, web_octets(job->in[0]), job->in[0].len) > 0;
	return hash_message(job, md, EVP_DigestSignUpdate) && EVP_DigestSignFinal(md, out, len) > 0;
}

static bool check_signature(const struct web_job *job, EVP_MD_CTX *md, struct weft_str signature)
{
	if (!job->hash)
		return EVP_DigestVerify(md, web_octets(signature), signature.len,
					web_octets(job->in[0]), job->in[0].len) == 1;
	return hash_message(job, md, EVP_DigestVerifyUpdate) &&
	       EVP_DigestVerifyFinal(md, web_octets(signature), signature.len) == 1;
}

static bool sign(struct web_job *job, enum padding padding)
{
	SSL_AUTO(EVP_MD_CTX) *md = start_signature(job, padding, true);
	size_t len = EVP_PKEY_get_size(job->keys[0]);
	unsigned char *out = web_job_room(job, len);

	if (!md || !out || !make_signature(job, md, out, &len))
		return web_job_fail(job, "the key is too small for this hash or salt");
	job->out.len = len;
	return true;
}

static bool verify(struct web_job *job, enum padding padding, struct weft_str signature)
{
	SSL_AUTO(EVP_MD_CTX) *md = start_signature(job, padding, false);

	job->verified = md && check_signature(job, md, signature);
	return md;
}

static bool pkcs1_sign(struct web_job *job)
{
	return sign(job, DEFAULT);
}

static bool pkcs1_verify(struct web_job *job)
{
	return verify(job, DEFAULT, job->in[1]);
}

static bool pss_sign(struct web_job *job)
{
	return sign(job, PSS);
}

static bool pss_verify(struct web_job *job)
{
	return verify(job, PSS, job->in[1]);
}

bool web_signature_to_p1363(struct web_job *job, int len)
{
	const unsigned char *der = (const unsigned char *)job->out.data;
	SSL_AUTO(ECDSA_SIG) *signature = d2i_ECDSA_SIG(NULL, &der, (long)job->out.len);
	unsigned char *out;

	job->out.len = 0;
	out = web_job_room(job, 2 * (size_t)len);
	job->out.len = 2 * (size_t)len;
	return signature && out && BN_bn2binpad(ECDSA_SIG_get0_r(signature), out, len) > 0 &&
	       BN_bn2binpad(ECDSA_SIG_get0_s(signature), out + len, len) > 0;
}

size_t web_signature_to_der(struct weft_str raw, int len, unsigned char der[WEB_MAX_SIGNATURE_DER])
{
	SSL_AUTO(ECDSA_SIG) *signature = ECDSA_SIG_new();
	unsigned char *end = der;
	BIGNUM *r, *s;

	if (raw.len != 2 * (size_t)len)
		return 0;
	r = BN_bin2bn(web_octets(raw), len, NULL);
	s = BN_bin2bn(web_octets(raw) + len, len, NULL);
	if (!signature || !ECDSA_SIG_set0(signature, r, s)) {
		BN_free(r);
		BN_free(s);
		return 0;
	}
	if (i2d_ECDSA_SIG(signature, NULL) <= WEB_MAX_SIGNATURE_DER)
		i2d_ECDSA_SIG(signature, &end);
	return end - der;
}

static int scalar_len(const struct web_job *job)
{
	return (EVP_PKEY_get_bits(job->keys[0]) + 7) / 8;
}

static bool ecdsa_sign(struct web_job *job)
{
	return sign(job, DEFAULT) && web_signature_to_p1363(job, scalar_len(job));
}

static bool ecdsa_verify(struct web_job *job)
{
	unsigned char der[WEB_MAX_SIGNATURE_DER];
	size_t len = web_signature_to_der(job->in[1], scalar_len(job), der);

	return !len || verify(job, DEFAULT, (struct weft_str){ (char *)der, len });
}

bool web_eddsa_sign(struct web_job *job)
{
	return sign(job, DEFAULT);
}

/* A signature that involves a point of order 1, 2, 4 or 8 can hold for any message. */
static bool has_small_order(const unsigned char point[ED25519_POINT])
{
	static const char order_8[][ED25519_POINT + 1] = {
		"\x26\xe8\x95\x8f\xc2\xb2\x27\xb0\x45\xc3\xf4\x89\xf2\xef\x98\xf0"
		"\xd5\xdf\xac\x05\xd3\xc6\x33\x39\xb1\x38\x02\x88\x6d\x53\xfc\x05",
		"\xc7\x17\x6a\x70\x3d\x4d\xd8\x4f\xba\x3c\x0b\x76\x0d\x10\x67\x0f"
		"\x2a\x20\x53\xfa\x2c\x39\xcc\xc6\x4e\xc7\xfd\x77\x92\xac\x03\x7a",
	};
	unsigned char y[ED25519_POINT], any = 0, all = 0xff;

	/* Little-endian, below the sign of x. */
	memcpy(y, point, sizeof(y));
	y[31] &= 0x7f;
	for (int i = 1; i < 31; i++) {
		any |= y[i];
		all &= y[i];
	}
	if (!any && !y[31])
		return y[0] <= 1;
	/* 2^255 - 20 is -1, and all above it are not canonical. */
	if (all == 0xff && y[31] == 0x7f)
		return y[0] >= 0xec;
	return !memcmp(y, order_8[0], sizeof(y)) || !memcmp(y, order_8[1], sizeof(y));
}

bool web_eddsa_verify(struct web_job *job)
{
	unsigned char key[ED25519_POINT];
	size_t len = sizeof(key);

	if (EVP_PKEY_is_a(job->keys[0], "ED25519") &&
	    (job->in[1].len != 2 * sizeof(key) || has_small_order(web_octets(job->in[1])) ||
	     !EVP_PKEY_get_raw_public_key(job->keys[0], key, &len) || has_small_order(key)))
		return true;
	return verify(job, DEFAULT, job->in[1]);
}

/* The job has the data and a label; its number is 1 to encrypt. */
static bool rsa_oaep(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *key = EVP_PKEY_CTX_new_from_pkey(NULL, job->keys[0], NULL);
	struct weft_str data = job->in[0], label = job->in[1];
	OSSL_PARAM params[] = {
		OSSL_PARAM_construct_utf8_string(OSSL_ASYM_CIPHER_PARAM_PAD_MODE,
						 OSSL_PKEY_RSA_PAD_MODE_OAEP, 0),
		OSSL_PARAM_construct_utf8_string(OSSL_ASYM_CIPHER_PARAM_OAEP_DIGEST,
						 (char *)EVP_MD_get0_name(job->hash), 0),
		OSSL_PARAM_octet_string(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, (char *)label.data,
					label.len),
		OSSL_PARAM_END,
	};
	size_t len = EVP_PKEY_get_size(job->keys[0]);
	unsigned char *out = web_job_room(job, len);

	if (!key || !out)
		return false;
	if (job->numbers[0]) {
		if (EVP_PKEY_encrypt_init_ex(key, params) <= 0 ||
		    EVP_PKEY_encrypt(key, out, &len, web_octets(data), data.len) <= 0)
			return web_job_fail(job, "the data is too long for this key and hash");
	} else if (EVP_PKEY_decrypt_init_ex(key, params) <= 0 ||
		   EVP_PKEY_decrypt(key, out, &len, web_octets(data), data.len) <= 0) {
		return web_job_fail(job, "decryption failed: the key or the data is wrong");
	}
	job->out.len = len;
	return true;
}

static bool oaep_is_slow(const struct web_job *job)
{
	return !job->numbers[0] || web_key_is_slow(job);
}

/* The job's number is the bits to keep, or UINT32_MAX for all. */
static bool agree(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *key = EVP_PKEY_CTX_new_from_pkey(NULL, job->keys[0], NULL);
	size_t bits = job->numbers[0], len = EVP_PKEY_get_size(job->keys[0]);
	unsigned char *out = web_job_room(job, len);

	/* The peer was validated when it was imported. */
	if (!key || !out || EVP_PKEY_derive_init(key) <= 0 ||
	    EVP_PKEY_derive_set_peer_ex(key, job->keys[1], 0) <= 0 ||
	    EVP_PKEY_derive(key, out, &len) <= 0)
		return web_job_fail(job, "the public key gives no shared secret");
	if (bits == UINT32_MAX)
		bits = len * 8;
	if (bits > len * 8)
		return web_job_fail(job, "the length is over that of the shared secret");
	job->out.len = (bits + 7) / 8;
	if (bits % 8)
		out[bits / 8] &= 0xff00 >> bits % 8;
	return true;
}

/* Lets the search for a key's primes be cancelled. */
int web_keep_searching(EVP_PKEY_CTX *generator)
{
	return weft_work_poll();
}

static bool generate_rsa(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *generator = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
	uint32_t bits = job->numbers[0], exponent = job->numbers[1];
	OSSL_PARAM params[] = {
		OSSL_PARAM_uint32(OSSL_PKEY_PARAM_RSA_BITS, &bits),
		OSSL_PARAM_uint32(OSSL_PKEY_PARAM_RSA_E, &exponent),
		OSSL_PARAM_END,
	};

	if (bits < MIN_GENERATED_RSA_BITS || bits > MAX_GENERATED_RSA_BITS || bits % 8)
		return web_job_fail(job, "modulusLength must be a multiple of 8 from 512 to 4096");
	if (exponent != 3 && exponent != RSA_F4)
		return web_job_fail(job, "publicExponent must be 3 or 65537");
	if (generator)
		EVP_PKEY_CTX_set_cb(generator, web_keep_searching);
	return generator && EVP_PKEY_keygen_init(generator) > 0 &&
	       EVP_PKEY_CTX_set_params(generator, params) > 0 &&
	       EVP_PKEY_generate(generator, &job->generated) > 0;
}

bool web_generate_on_curve(struct web_job *job)
{
	const struct web_key_kind *kind = job->kind;
	SSL_AUTO(EVP_PKEY_CTX) *generator = EVP_PKEY_CTX_new_from_name(NULL, kind->type, NULL);

	return generator && EVP_PKEY_keygen_init(generator) > 0 &&
	       (!kind->group || EVP_PKEY_CTX_set_group_name(generator, kind->group) > 0) &&
	       EVP_PKEY_generate(generator, &job->generated) > 0;
}

WEB_OPERATION(pkcs1_sign, "khb", .is_slow = web_always_slow)
WEB_OPERATION(pkcs1_verify, "khbb", .is_slow = web_key_is_slow, .result = WEB_JOB_VERDICT)
WEB_OPERATION(pss_sign, "khnb", .is_slow = web_always_slow)
WEB_OPERATION(pss_verify, "khnbb", .is_slow = web_key_is_slow, .result = WEB_JOB_VERDICT)
WEB_OPERATION(ecdsa_sign, "khb", .is_slow = web_key_is_slow)
WEB_OPERATION(ecdsa_verify, "khbb", .is_slow = web_key_is_slow, .result = WEB_JOB_VERDICT)
WEB_OPERATION(web_eddsa_sign, "kb", .is_slow = web_key_is_slow)
WEB_OPERATION(web_eddsa_verify, "kbb", .is_slow = web_key_is_slow, .result = WEB_JOB_VERDICT)
WEB_OPERATION(rsa_oaep, "nkhbb", .is_slow = oaep_is_slow)
WEB_OPERATION(agree, "kkn", .is_slow = web_key_is_slow)
WEB_OPERATION(generate_rsa, "nn", .result = WEB_JOB_KEY)
WEB_OPERATION(web_generate_on_curve, "c", .result = WEB_JOB_KEY)

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("pkcs1Sign", 0, native_pkcs1_sign),
	JS_METHOD("pkcs1Verify", 0, native_pkcs1_verify),
	JS_METHOD("pssSign", 0, native_pss_sign),
	JS_METHOD("pssVerify", 0, native_pss_verify),
	JS_METHOD("ecdsaSign", 0, native_ecdsa_sign),
	JS_METHOD("ecdsaVerify", 0, native_ecdsa_verify),
	JS_METHOD("eddsaSign", 0, native_web_eddsa_sign),
	JS_METHOD("eddsaVerify", 0, native_web_eddsa_verify),
	JS_METHOD("rsaOaep", 0, native_rsa_oaep),
	JS_METHOD("agree", 0, native_agree),
	JS_METHOD("generateRsa", 0, native_generate_rsa),
	JS_METHOD("generateOnCurve", 0, native_web_generate_on_curve),
};

JS_MODULE("native:crypto/asymmetric", JS_EXPORTS(functions));
