/*
 * node:crypto's native half. The modules beside this file check arguments as Node does; the
 * functions here check only what memory safety and the limits do. Keys, jobs and running hashes are
 * Web Crypto's.
 */
#ifndef WEFT_NODE_CRYPTO_H
#define WEFT_NODE_CRYPTO_H

#include "js/module.h"
#include "web/crypto/crypto.h"

/* Of primes, and of DH and DSA. One exponentiation, which nothing can stop, then takes up to 0.3 s. */
#define NODE_MAX_PRIME_BITS 8192

/* As in Node. OpenSSL makes several copies of one, which no ledger sees. */
#define NODE_MAX_PASSPHRASE_LEN 1024

SSL_DEFINE_AUTO(BIO, BIO_free)
SSL_DEFINE_AUTO(EVP_PKEY, EVP_PKEY_free)
SSL_DEFINE_AUTO(X509, X509_free)

/* These take any of OpenSSL's names, in any case, and give NULL for others. Context: any thread. */
const EVP_MD *node_hash_named(struct weft_str name);
const EVP_CIPHER *node_cipher_named(struct weft_str name);

/** node_crypto_throw() - an error with one of Node's codes; it empties OpenSSL's queue */
JSValue node_crypto_throw(JSContext *ctx, const char *code, const char *message);

/** node_crypto_throw_queued() - the first error in OpenSSL's queue, which is emptied */
JSValue node_crypto_throw_queued(JSContext *ctx);

static inline bool node_job_fail(struct web_job *job, const char *code, const char *message)
{
	job->code = code;
	return web_job_fail(job, message);
}

extern const struct web_job_api node_job_api;

/*
 * As WEB_OPERATION(), but native_RUN() has another argument before those of @letters. If that is
 * true, a slow job gives a promise; otherwise the call waits for it.
 */
#define NODE_OPERATION(run_, letters, ...)                                                       \
	static JSValue native_##run_(JSContext *ctx, JSValueConst self, int argc,                \
				     JSValueConst *argv)                                         \
	{                                                                                        \
		static const struct web_operation operation = {                                  \
			.api = &node_job_api, .arguments = (letters), .run = (run_), __VA_ARGS__ \
		};                                                                               \
		return (JS_ToBool(ctx, argv[0]) ? web_job_start : web_job_wait)(                 \
			ctx, &operation, argc - 1, argv + 1);                                    \
	}

#define NODE_JOB(name, run) JS_METHOD(name, 1, native_##run)

static inline BIGNUM *node_number_of(struct weft_str bytes)
{
	return BN_bin2bn(web_octets(bytes), (int)bytes.len, NULL);
}

/** node_job_put_number() - append @number to the output, in at least @len bytes */
bool node_job_put_number(struct web_job *job, const BIGNUM *number, int len);

/** node_job_unpad() - the output is what RSA made of @ciphertext; leave only its PKCS #1 message */
bool node_job_unpad(struct web_job *job, struct weft_str ciphertext);

/** node_safe_prime() - find one that suits DH with @generator; the search can be cancelled */
bool node_safe_prime(BIGNUM *prime, int bits, uint32_t generator);

/** node_key_fault() - why a key that has just been decoded may not be used, or NULL */
const char *node_key_fault(const EVP_PKEY *pair, bool is_private);

/** node_read_certificate() - PEM or DER; NULL if it is neither, or too long */
X509 *node_read_certificate(struct weft_str bytes);

#endif
