/*
 * Web Crypto's native half. The modules beside this file check what the standard requires; the
 * functions here check only what memory safety and the limits do. node:crypto is built on the same
 * keys, jobs and running hashes.
 */
#ifndef WEFT_WEB_CRYPTO_H
#define WEFT_WEB_CRYPTO_H

#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/x509.h>

#include "js/bind.h"

/**
 * struct web_key - a CryptoKey
 * @secret: the bytes of a secret key, for which @pair holds nothing
 * @pair:   an EVP_PKEY; a public key may share it with its private key
 * @slots:  what the standard keeps beside the key, as keys.js has it
 * @shown:  the copies of its algorithm and usages that scripts see
 */
struct web_key {
	struct weft_buf secret;
	struct js_native pair;
	bool is_private;
	JSValue slots, shown[2];
};

extern struct js_class web_key_class;

/** web_key_new() - a CryptoKey, with no slots yet, that takes a reference to @pair */
JSValue web_key_new(JSContext *ctx, EVP_PKEY *pair, bool is_private);

/**
 * struct web_key_kind - of key pair
 * @name:  "RSA", or a curve as scripts spell it
 * @type:  OpenSSL's, with its @group if that is "EC"
 * @fast:  OpenSSL uses its public key within a fifth of a time slice
 */
struct web_key_kind {
	const char *name, *type, *group;
	bool fast;
};

/* These two return NULL if there is no such kind. */
const struct web_key_kind *web_key_kind_named(struct weft_str name);
const struct web_key_kind *web_key_kind_of(const EVP_PKEY *pair);

/** web_rsa_fault() - what is wrong with an RSA key, or makes it too slow to use; or NULL */
const char *web_rsa_fault(const EVP_PKEY *pair, bool is_private);

/**
 * struct web_running_hash - a digest or a MAC that is fed in pieces
 * @state:  from OpenSSL; it holds nothing once the result has been taken
 * @update: OpenSSL's function for such a state
 */
struct web_running_hash {
	struct js_native state;
	int (*update)(void *state, const void *data, size_t len);
};

extern struct js_class web_running_hash_class;

/* About what OpenSSL keeps for one digest. */
#define WEB_HASH_STATE_SIZE 512

/** web_running_hash_start() - make @hash, which is zeroed, hold an EVP_MD_CTX. 0, or -1 if it threw. */
int web_running_hash_start(JSContext *ctx, struct web_running_hash *hash, const EVP_MD *md);

/** web_running_hash_feed() - with preemption points. Return: 0, or -1 if it threw. */
int web_running_hash_feed(JSContext *ctx, struct web_running_hash *hash, struct weft_str bytes);

#define WEB_JOB_INPUTS 4
#define WEB_JOB_NUMBERS 6

/**
 * struct web_job - one computation, which needs neither the engine nor the agent's thread
 * @in:        its byte arguments in order; a secret key is one
 * @error:     why it failed, if a script may know
 * @code:      Node's name for @error
 * @ssl_error: the first error that OpenSSL reported, if it failed
 */
struct web_job {
	const struct web_operation *operation;
	const EVP_MD *hash;
	const struct web_key_kind *kind;
	EVP_PKEY *keys[2];
	struct weft_str in[WEB_JOB_INPUTS];
	uint32_t numbers[WEB_JOB_NUMBERS];
	bool failed;
	const char *error, *code;
	unsigned long ssl_error;
	struct weft_buf out;
	bool verified;
	EVP_PKEY *generated;
};

enum web_job_result {
	WEB_JOB_BYTES,
	WEB_JOB_VERDICT,
	WEB_JOB_KEY
};

/**
 * struct web_job_api - what differs between the APIs that start jobs
 * @fail: throws the error of a job that failed
 */
struct web_job_api {
	const EVP_MD *(*hash_named)(struct weft_str name);
	JSValue (*fail)(JSContext *ctx, const struct web_job *job);
};

/**
 * struct web_operation
 * @api:       NULL for Web Crypto
 * @arguments: a letter for each: b(ytes), s(ecret key), k(ey of a pair), h(ash), H (a hash or
 *             undefined), c(urve) or n(umber)
 * @run:       true if it succeeded
 * @is_slow:   optional; it should leave the event loop even though its input is small
 * @memory:    optional; what a slow job allocates while it runs, if that can be much
 * @in_place:  its output is as long as its second input, and may be written over that
 */
struct web_operation {
	const struct web_job_api *api;
	const char *arguments;
	enum web_job_result result;
	bool (*run)(struct web_job *job);
	bool (*is_slow)(const struct web_job *job);
	size_t (*memory)(const struct web_job *job);
	bool in_place;
};

/* More than the padding or the tag by which such an output is longer. */
#define WEB_JOB_SLACK 32

/** web_job_start() - Return: the result, or a promise of it if the job left the thread */
JSValue web_job_start(JSContext *ctx, const struct web_operation *operation, int argc,
		      JSValueConst *argv);

/** web_job_wait() - the same, but it waits for the result while only other agents run */
JSValue web_job_wait(JSContext *ctx, const struct web_operation *operation, int argc,
		     JSValueConst *argv);

/* Defines native_RUN(), which starts RUN() with the arguments that @letters describe. */
#define WEB_OPERATION(run_, letters, ...)                                               \
	static JSValue native_##run_(JSContext *ctx, JSValueConst self, int argc,       \
				     JSValueConst *argv)                                \
	{                                                                               \
		static const struct web_operation operation = { .arguments = (letters), \
								.run = (run_),          \
								__VA_ARGS__ };          \
		return web_job_start(ctx, &operation, argc, argv);                      \
	}

/** web_hash_named() - in any case. Return: NULL if there is no such hash. */
const EVP_MD *web_hash_named(struct weft_str name);

extern const struct web_operation web_digest;

/* Steps of jobs that node:crypto shares. Each is described where it is defined. */
bool web_hash_input(const struct web_job *job, const EVP_MD *hash, unsigned char *out);
bool web_hkdf(struct web_job *job);
size_t web_hkdf_memory(const struct web_job *job);
bool web_pbkdf2(struct web_job *job);
bool web_pbkdf2_is_slow(const struct web_job *job);
bool web_eddsa_sign(struct web_job *job);
bool web_eddsa_verify(struct web_job *job);
bool web_generate_on_curve(struct web_job *job);
bool web_always_slow(const struct web_job *job);
bool web_key_is_slow(const struct web_job *job);
int web_keep_searching(EVP_PKEY_CTX *generator);

/* An ECDSA or DSA signature is DER to OpenSSL, and in IEEE P1363 two numbers of @len bytes each. */
#define WEB_MAX_SIGNATURE_DER 160

/** web_signature_to_p1363() - convert the job's output */
bool web_signature_to_p1363(struct web_job *job, int len);

/** web_signature_to_der() - Return: the length of @der, or 0 if @raw cannot be a signature */
size_t web_signature_to_der(struct weft_str raw, int len, unsigned char der[WEB_MAX_SIGNATURE_DER]);

static inline bool web_job_fail(struct web_job *job, const char *error)
{
	job->error = error;
	return false;
}

/** web_job_room() - room for @len bytes of output; the caller sets the length */
static inline unsigned char *web_job_room(struct web_job *job, size_t len)
{
	return (unsigned char *)weft_buf_reserve(&job->out, len);
}

#define WEB_JOB_PIECE (16 * KIB)

/**
 * web_next_piece() - take the next @piece off the front of @rest
 *
 * Return: false at the end; or, with some of @rest left, if the job has been cancelled.
 */
static inline bool web_next_piece(struct weft_str *rest, struct weft_str *piece)
{
	if (!rest->len || !weft_work_poll())
		return false;
	*piece = (struct weft_str){ rest->data, min(rest->len, WEB_JOB_PIECE) };
	rest->data += piece->len;
	rest->len -= piece->len;
	return true;
}

static inline const unsigned char *web_octets(struct weft_str bytes)
{
	return (const unsigned char *)bytes.data;
}

/* Frees an OpenSSL object when its variable goes out of scope; a kill would not. */
#define SSL_AUTO(type) __attribute__((cleanup(type##_release))) type
#define SSL_DEFINE_AUTO(type, free)                      \
	static inline void type##_release(type **object) \
	{                                                \
		free(*object);                           \
	}

SSL_DEFINE_AUTO(BIGNUM, BN_clear_free)
SSL_DEFINE_AUTO(BN_CTX, BN_CTX_free)
SSL_DEFINE_AUTO(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)
SSL_DEFINE_AUTO(EVP_MD_CTX, EVP_MD_CTX_free)
SSL_DEFINE_AUTO(EVP_PKEY_CTX, EVP_PKEY_CTX_free)
SSL_DEFINE_AUTO(OSSL_PARAM, OSSL_PARAM_free)
SSL_DEFINE_AUTO(OSSL_PARAM_BLD, OSSL_PARAM_BLD_free)
SSL_DEFINE_AUTO(PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free)

#endif
