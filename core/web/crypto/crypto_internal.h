/*
 * Web Crypto's native half. The modules beside this file check what the standard requires; the
 * functions here check only what memory safety and the limits do.
 */
#ifndef WEFT_WEB_CRYPTO_INTERNAL_H
#define WEFT_WEB_CRYPTO_INTERNAL_H

#include <openssl/evp.h>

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

#define WEB_JOB_INPUTS 4

/**
 * struct web_job - one computation, which needs neither the engine nor the agent's thread
 * @in:    its byte arguments in order; a secret key is one
 * @error: why it failed, if a script may know
 */
struct web_job {
	const struct web_operation *operation;
	const EVP_MD *hash;
	const struct web_key_kind *kind;
	EVP_PKEY *keys[2];
	struct weft_str in[WEB_JOB_INPUTS];
	uint32_t numbers[2];
	bool failed;
	const char *error;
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
 * struct web_operation
 * @arguments: a letter for each: b(ytes), s(ecret key), k(ey of a pair), h(ash), c(urve) or n(umber)
 * @run:       true if it succeeded
 * @is_slow:   optional; it should leave the event loop even though its input is small
 * @in_place:  its output is as long as its second input, and may be written over that
 */
struct web_operation {
	const char *arguments;
	enum web_job_result result;
	bool (*run)(struct web_job *job);
	bool (*is_slow)(const struct web_job *job);
	bool in_place;
};

/* More than the padding or the tag by which such an output is longer. */
#define WEB_JOB_SLACK 32

/** web_job_start() - Return: the result, or a promise of it if the job left the thread */
JSValue web_job_start(JSContext *ctx, const struct web_operation *operation, int argc,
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
SSL_DEFINE_AUTO(EVP_MD_CTX, EVP_MD_CTX_free)
SSL_DEFINE_AUTO(EVP_PKEY_CTX, EVP_PKEY_CTX_free)

#endif
