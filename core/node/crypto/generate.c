/* Making key pairs. Every search for a prime can be cancelled. */
#include <openssl/core_names.h>
#include <openssl/dsa.h>
#include <openssl/ec.h>
#include <openssl/rsa.h>

#include "node/crypto/crypto.h"

#define NO_SALT_LEN UINT32_MAX

static EVP_PKEY_CTX *start(EVP_PKEY_CTX *generator, int (*init)(EVP_PKEY_CTX *))
{
	if (!generator || init(generator) <= 0) {
		EVP_PKEY_CTX_free(generator);
		return NULL;
	}
	EVP_PKEY_CTX_set_cb(generator, web_keep_searching);
	return generator;
}

static EVP_PKEY_CTX *start_named(const char *type, int (*init)(EVP_PKEY_CTX *))
{
	return start(EVP_PKEY_CTX_new_from_name(NULL, type, NULL), init);
}

/* The job's hash, input and last number are what an RSA-PSS key is restricted to, if anything. */
static bool restrict_pss(const struct web_job *job, EVP_PKEY_CTX *generator)
{
	const EVP_MD *mask_hash = node_hash_named(job->in[0]) ?: job->hash;
	uint32_t salt_len = job->numbers[3];

	if (salt_len == NO_SALT_LEN && job->hash)
		salt_len = EVP_MD_get_size(job->hash);
	return (!job->hash || EVP_PKEY_CTX_set_rsa_pss_keygen_md(generator, job->hash) > 0) &&
	       (!mask_hash || EVP_PKEY_CTX_set_rsa_pss_keygen_mgf1_md(generator, mask_hash) > 0) &&
	       (salt_len == NO_SALT_LEN ||
		EVP_PKEY_CTX_set_rsa_pss_keygen_saltlen(generator, (int)salt_len) > 0);
}

/* The job's numbers are the bits, the exponent, and whether the key is for RSA-PSS. */
static bool generate_rsa(struct web_job *job)
{
	uint32_t bits = job->numbers[0], exponent = job->numbers[1], pss = job->numbers[2];
	SSL_AUTO(EVP_PKEY_CTX) *generator =
		start_named(pss ? "RSA-PSS" : "RSA", EVP_PKEY_keygen_init);
	OSSL_PARAM params[] = {
		OSSL_PARAM_uint32(OSSL_PKEY_PARAM_RSA_BITS, &bits),
		OSSL_PARAM_uint32(OSSL_PKEY_PARAM_RSA_E, &exponent),
		OSSL_PARAM_END,
	};

	if (bits > 2 * NODE_MAX_PRIME_BITS)
		return web_job_fail(job, "modulusLength is over 16384");
	if (exponent < 3 || !(exponent % 2))
		return web_job_fail(job, "publicExponent must be an odd number of at least 3");
	return generator && EVP_PKEY_CTX_set_params(generator, params) > 0 &&
	       (!pss || restrict_pss(job, generator)) &&
	       EVP_PKEY_generate(generator, &job->generated) > 0;
}

static bool generate_in(struct web_job *job, EVP_PKEY *domain)
{
	SSL_AUTO(EVP_PKEY_CTX) *generator =
		start(EVP_PKEY_CTX_new_from_pkey(NULL, domain, NULL), EVP_PKEY_keygen_init);

	return generator && EVP_PKEY_generate(generator, &job->generated) > 0;
}

/* The job's numbers are the bits of the modulus, and of the divisor or 0. */
static bool generate_dsa(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *generator = start_named("DSA", EVP_PKEY_paramgen_init);
	SSL_AUTO(EVP_PKEY) *domain = NULL;

	if (job->numbers[0] > NODE_MAX_PRIME_BITS)
		return web_job_fail(job, "modulusLength is over 8192");
	return generator &&
	       EVP_PKEY_CTX_set_dsa_paramgen_bits(generator, (int)job->numbers[0]) > 0 &&
	       (!job->numbers[1] ||
		EVP_PKEY_CTX_set_dsa_paramgen_q_bits(generator, (int)job->numbers[1]) > 0) &&
	       EVP_PKEY_generate(generator, &domain) > 0 && generate_in(job, domain);
}

/* The job's numbers are the generator, and the bits of a prime to find if it has none as input. */
static bool generate_dh(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *maker = start_named("DH", EVP_PKEY_fromdata_init);
	SSL_AUTO(OSSL_PARAM_BLD) *builder = OSSL_PARAM_BLD_new();
	SSL_AUTO(BIGNUM) *prime = node_number_of(job->in[0]);
	SSL_AUTO(OSSL_PARAM) *params = NULL;
	SSL_AUTO(EVP_PKEY) *domain = NULL;
	uint32_t generator = job->numbers[0], bits = job->numbers[1];

	if (bits > NODE_MAX_PRIME_BITS || job->in[0].len > NODE_MAX_PRIME_BITS / 8)
		return web_job_fail(job, "The prime is over 8192 bits");
	if (!maker || !builder || !prime ||
	    (!job->in[0].len && !node_safe_prime(prime, (int)bits, generator)))
		return false;
	if (OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_FFC_P, prime) &&
	    OSSL_PARAM_BLD_push_uint32(builder, OSSL_PKEY_PARAM_FFC_G, generator))
		params = OSSL_PARAM_BLD_to_param(builder);
	return params && EVP_PKEY_fromdata(maker, &domain, EVP_PKEY_KEY_PARAMETERS, params) > 0 &&
	       generate_in(job, domain);
}

/* The job's numbers are the curve's NID, and whether the key spells out its parameters. */
static bool generate_ec(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *generator = start_named("EC", EVP_PKEY_keygen_init);
	int encoding = job->numbers[1] ? OPENSSL_EC_EXPLICIT_CURVE : OPENSSL_EC_NAMED_CURVE;

	return generator &&
	       EVP_PKEY_CTX_set_ec_paramgen_curve_nid(generator, (int)job->numbers[0]) > 0 &&
	       EVP_PKEY_CTX_set_ec_param_enc(generator, encoding) > 0 &&
	       EVP_PKEY_generate(generator, &job->generated) > 0;
}

NODE_OPERATION(generate_rsa, "nnnHbn", .result = WEB_JOB_KEY)
NODE_OPERATION(generate_dsa, "nn", .result = WEB_JOB_KEY)
NODE_OPERATION(generate_dh, "bnn", .result = WEB_JOB_KEY)
NODE_OPERATION(generate_ec, "nn", .result = WEB_JOB_KEY)
NODE_OPERATION(web_generate_on_curve, "c", .result = WEB_JOB_KEY)

static const JSCFunctionListEntry functions[] = {
	NODE_JOB("generateRsa", generate_rsa),
	NODE_JOB("generateDsa", generate_dsa),
	NODE_JOB("generateDh", generate_dh),
	NODE_JOB("generateEc", generate_ec),
	NODE_JOB("generateOnCurve", web_generate_on_curve),
};

JS_MODULE("native:node/crypto/generate", JS_EXPORTS(functions));
