/* Signatures, and encryption with RSA. */
#include <openssl/core_names.h>
#include <openssl/rsa.h>

#include "node/crypto/crypto.h"

/* The numbers of a job that signs or verifies. Its inputs are the message and any signature. */
enum {
	IS_DIGEST, /* the message has been hashed already */
	PADDING,
	SALT_LEN,
	IS_P1363
};

/* For the salt's length that the key or OpenSSL chooses. */
#define DEFAULT_SALT_LEN INT32_MIN

struct digest {
	unsigned char room[EVP_MAX_MD_SIZE];
	struct weft_str bytes;
};

static bool is_rsa(const EVP_PKEY *pair)
{
	int type = EVP_PKEY_get_base_id(pair);

	return type == EVP_PKEY_RSA || type == EVP_PKEY_RSA_PSS;
}

static bool is_edwards(const EVP_PKEY *pair)
{
	int type = EVP_PKEY_get_base_id(pair);

	return type == EVP_PKEY_ED25519 || type == EVP_PKEY_ED448;
}

/* Return: the bytes in each half of a P1363 signature, or 0 if the job's is not one. */
static int scalar_len(const struct web_job *job)
{
	SSL_AUTO(BIGNUM) *order = NULL;

	if (!job->numbers[IS_P1363] || is_rsa(job->keys[0]))
		return 0;
	if (EVP_PKEY_get_base_id(job->keys[0]) != EVP_PKEY_DSA)
		return (EVP_PKEY_get_bits(job->keys[0]) + 7) / 8;
	return EVP_PKEY_get_bn_param(job->keys[0], OSSL_PKEY_PARAM_FFC_Q, &order) ?
		       BN_num_bytes(order) :
		       0;
}

static const EVP_MD *hash_of(const struct web_job *job)
{
	char name[64];

	if (job->hash)
		return job->hash;
	if (EVP_PKEY_get_default_digest_name(job->keys[0], name, sizeof(name)) <= 0)
		return NULL;
	return node_hash_named(weft_str_of(name));
}

static bool set_padding(const struct web_job *job, EVP_PKEY_CTX *key)
{
	int padding = (int)job->numbers[PADDING], salt_len = (int)job->numbers[SALT_LEN];

	if (!is_rsa(job->keys[0]))
		return true;
	if (!padding)
		padding = EVP_PKEY_get_base_id(job->keys[0]) == EVP_PKEY_RSA ?
				  RSA_PKCS1_PADDING :
				  RSA_PKCS1_PSS_PADDING;
	return EVP_PKEY_CTX_set_rsa_padding(key, padding) > 0 &&
	       (padding != RSA_PKCS1_PSS_PADDING || salt_len == DEFAULT_SALT_LEN ||
		EVP_PKEY_CTX_set_rsa_pss_saltlen(key, salt_len) > 0);
}

static bool prepare(const struct web_job *job, EVP_PKEY_CTX *key, struct digest *digest)
{
	const EVP_MD *hash = hash_of(job);

	if (!hash || !set_padding(job, key) || EVP_PKEY_CTX_set_signature_md(key, hash) <= 0)
		return false;
	if (job->numbers[IS_DIGEST]) {
		digest->bytes = job->in[0];
		return true;
	}
	digest->bytes = (struct weft_str){ (char *)digest->room, EVP_MD_get_size(hash) };
	return web_hash_input(job, hash, digest->room);
}

static bool refuse_digest(struct web_job *job)
{
	return node_job_fail(job, "ERR_CRYPTO_UNSUPPORTED_OPERATION",
			     "Unsupported crypto operation");
}

static bool sign(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *key = NULL;
	size_t len = EVP_PKEY_get_size(job->keys[0]);
	struct digest digest;
	unsigned char *out;
	int half;

	if (is_edwards(job->keys[0]))
		return job->numbers[IS_DIGEST] ? refuse_digest(job) : web_eddsa_sign(job);
	key = EVP_PKEY_CTX_new_from_pkey(NULL, job->keys[0], NULL);
	out = web_job_room(job, len);
	if (!key || !out || EVP_PKEY_sign_init(key) <= 0 || !prepare(job, key, &digest) ||
	    EVP_PKEY_sign(key, out, &len, web_octets(digest.bytes), digest.bytes.len) <= 0)
		return false;
	job->out.len = len;
	half = scalar_len(job);
	return !half || web_signature_to_p1363(job, half);
}

static bool verify(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *key = NULL;
	unsigned char der[WEB_MAX_SIGNATURE_DER];
	struct weft_str signature = job->in[1];
	struct digest digest;
	int half;

	if (is_edwards(job->keys[0]))
		return job->numbers[IS_DIGEST] ? refuse_digest(job) : web_eddsa_verify(job);
	key = EVP_PKEY_CTX_new_from_pkey(NULL, job->keys[0], NULL);
	if (!key || EVP_PKEY_verify_init(key) <= 0 || !prepare(job, key, &digest))
		return false;
	half = scalar_len(job);
	if (half)
		signature = (struct weft_str){ (char *)der,
					       web_signature_to_der(signature, half, der) };
	job->verified = EVP_PKEY_verify(key, web_octets(signature), signature.len,
					web_octets(digest.bytes), digest.bytes.len) == 1;
	return true;
}

static bool sign_is_slow(const struct web_job *job)
{
	return is_rsa(job->keys[0]) || web_key_is_slow(job);
}

/* In the order of the numbers in rsa.js. */
static const struct {
	int (*start)(EVP_PKEY_CTX *key);
	int (*run)(EVP_PKEY_CTX *key, unsigned char *out, size_t *out_len, const unsigned char *in,
		   size_t in_len);
	bool is_private;
} rsa_steps[] = {
	{ EVP_PKEY_encrypt_init, EVP_PKEY_encrypt, false },
	{ EVP_PKEY_decrypt_init, EVP_PKEY_decrypt, true },
	{ EVP_PKEY_sign_init, EVP_PKEY_sign, true },
	{ EVP_PKEY_verify_recover_init, EVP_PKEY_verify_recover, false },
};

static size_t rsa_step(const struct web_job *job)
{
	return job->numbers[0] % ARRAY_SIZE(rsa_steps);
}

/* The job has the data and any label. Its numbers are the step and the padding. */
static bool rsa_crypt(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *key = EVP_PKEY_CTX_new_from_pkey(NULL, job->keys[0], NULL);
	struct weft_str data = job->in[0], label = job->in[1];
	OSSL_PARAM params[] = {
		OSSL_PARAM_octet_string(OSSL_ASYM_CIPHER_PARAM_OAEP_LABEL, (char *)label.data,
					label.len),
		OSSL_PARAM_END,
	};
	size_t len = EVP_PKEY_get_size(job->keys[0]);
	unsigned char *out = web_job_room(job, len);
	int padding = (int)job->numbers[1];
	bool unpad =
		padding == RSA_PKCS1_PADDING && rsa_steps[rsa_step(job)].run == EVP_PKEY_decrypt;

	if (!key || !out || rsa_steps[rsa_step(job)].start(key) <= 0 ||
	    EVP_PKEY_CTX_set_rsa_padding(key, unpad ? RSA_NO_PADDING : padding) <= 0)
		return false;
	if (padding == RSA_PKCS1_OAEP_PADDING &&
	    ((job->hash && EVP_PKEY_CTX_set_rsa_oaep_md(key, job->hash) <= 0) ||
	     (label.len && EVP_PKEY_CTX_set_params(key, params) <= 0)))
		return false;
	if (rsa_steps[rsa_step(job)].run(key, out, &len, web_octets(data), data.len) <= 0)
		return false;
	job->out.len = len;
	return !unpad || node_job_unpad(job, data);
}

static bool rsa_is_slow(const struct web_job *job)
{
	return rsa_steps[rsa_step(job)].is_private || web_key_is_slow(job);
}

NODE_OPERATION(sign, "kHnnnnb", .is_slow = sign_is_slow)
NODE_OPERATION(verify, "kHnnnnbb", .is_slow = web_key_is_slow, .result = WEB_JOB_VERDICT)
NODE_OPERATION(rsa_crypt, "kHnnbb", .is_slow = rsa_is_slow)

static const JSCFunctionListEntry functions[] = {
	NODE_JOB("sign", sign),
	NODE_JOB("verify", verify),
	NODE_JOB("rsaCrypt", rsa_crypt),
};

JS_MODULE("native:node/crypto/sign", JS_EXPORTS(functions));
