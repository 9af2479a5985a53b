/*
 * Digests and HMAC of inputs that are all in memory.
 *
 * Web Crypto's inputs are mostly a few blocks long. OpenSSL's EVP functions spend more on allocating
 * and wiping their states than on hashing those, so its older ones are used, with states on the stack.
 */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/md5.h>
#include <openssl/sha.h>
#include <pthread.h>

#include "js/module.h"
#include "web/crypto/crypto.h"

/* RFC 2104. */
#define INNER_PAD 0x36
#define OUTER_PAD 0x5c

#define NAME(text)                     \
	{                              \
		text, sizeof(text) - 1 \
	}

const struct weft_str web_hash_names[WEB_HASH_COUNT] = {
	[WEB_SHA256] = NAME("SHA-256"), [WEB_SHA1] = NAME("SHA-1"), [WEB_SHA384] = NAME("SHA-384"),
	[WEB_SHA512] = NAME("SHA-512"), [WEB_MD5] = NAME("MD5"),
};

static const struct {
	uint8_t digest, block;
} sizes[WEB_HASH_COUNT] = {
	[WEB_SHA256] = { SHA256_DIGEST_LENGTH, SHA256_CBLOCK },
	[WEB_SHA1] = { SHA_DIGEST_LENGTH, SHA_CBLOCK },
	[WEB_SHA384] = { SHA384_DIGEST_LENGTH, SHA512_CBLOCK },
	[WEB_SHA512] = { SHA512_DIGEST_LENGTH, SHA512_CBLOCK },
	[WEB_MD5] = { MD5_DIGEST_LENGTH, MD5_CBLOCK },
};

static pthread_once_t fetched = PTHREAD_ONCE_INIT;
static EVP_MD *hashes[WEB_HASH_COUNT];

static void fetch_hashes(void)
{
	for (int i = 0; i < WEB_HASH_COUNT; i++)
		hashes[i] = EVP_MD_fetch(NULL, web_hash_names[i].data, NULL);
}

const EVP_MD *web_hash_named(struct weft_str name)
{
	pthread_once(&fetched, fetch_hashes);
	for (int i = 0; i < WEB_HASH_COUNT; i++)
		if (weft_str_iequal(name, web_hash_names[i]))
			return hashes[i];
	return NULL;
}

/* The job's hash came from web_hash_named(). */
static enum web_hash hash_of(const struct web_job *job)
{
	enum web_hash hash = 0;

	while (hash < WEB_HASH_COUNT - 1 && hashes[hash] != job->hash)
		hash++;
	return hash;
}

/* Writes the digest of the job's first input. */
bool web_hash_input(const struct web_job *job, const EVP_MD *hash, unsigned char *out)
{
	SSL_AUTO(EVP_MD_CTX) *md = EVP_MD_CTX_new();
	struct weft_str rest = job->in[0], piece;
	bool ok = md && EVP_DigestInit_ex(md, hash, NULL);

	while (ok && web_next_piece(&rest, &piece))
		ok = EVP_DigestUpdate(md, piece.data, piece.len);
	return ok && !rest.len && EVP_DigestFinal_ex(md, out, NULL);
}

union state {
	SHA_CTX sha1;
	SHA256_CTX sha256;
	SHA512_CTX sha512;
	MD5_CTX md5;
};

static bool start(enum web_hash hash, union state *state)
{
	switch (hash) {
	case WEB_SHA256:
		return SHA256_Init(&state->sha256);
	case WEB_SHA1:
		return SHA1_Init(&state->sha1);
	case WEB_SHA384:
		return SHA384_Init(&state->sha512);
	case WEB_SHA512:
		return SHA512_Init(&state->sha512);
	default:
		return MD5_Init(&state->md5);
	}
}

static bool update(enum web_hash hash, union state *state, struct weft_str bytes)
{
	switch (hash) {
	case WEB_SHA256:
		return SHA256_Update(&state->sha256, bytes.data, bytes.len);
	case WEB_SHA1:
		return SHA1_Update(&state->sha1, bytes.data, bytes.len);
	case WEB_SHA384:
		return SHA384_Update(&state->sha512, bytes.data, bytes.len);
	case WEB_SHA512:
		return SHA512_Update(&state->sha512, bytes.data, bytes.len);
	default:
		return MD5_Update(&state->md5, bytes.data, bytes.len);
	}
}

static bool finish(enum web_hash hash, union state *state, unsigned char *out)
{
	switch (hash) {
	case WEB_SHA256:
		return SHA256_Final(out, &state->sha256);
	case WEB_SHA1:
		return SHA1_Final(out, &state->sha1);
	case WEB_SHA384:
		return SHA384_Final(out, &state->sha512);
	case WEB_SHA512:
		return SHA512_Final(out, &state->sha512);
	default:
		return MD5_Final(out, &state->md5);
	}
}

/* Writes the digest of one @block, unless that is NULL, and then @rest. @out may lie in @rest. */
static bool hash_bytes(enum web_hash hash, const unsigned char *block, struct weft_str rest,
		       unsigned char *out)
{
	union state state;
	bool ok = start(hash, &state);

	if (ok && block)
		ok = update(hash, &state,
			    (struct weft_str){ (const char *)block, sizes[hash].block });
	for (struct weft_str piece; ok && web_next_piece(&rest, &piece);)
		ok = update(hash, &state, piece);
	ok = ok && !rest.len && finish(hash, &state, out);
	explicit_bzero(&state, sizeof(state));
	return ok;
}

static bool digest(struct web_job *job)
{
	unsigned char *out = web_job_room(job, EVP_MAX_MD_SIZE);
	enum web_hash hash = hash_of(job);

	job->out.len = sizes[hash].digest;
	return out && hash_bytes(hash, NULL, job->in[0], out);
}

static void pad_with(unsigned char block[SHA512_CBLOCK], unsigned char pad)
{
	for (size_t i = 0; i < SHA512_CBLOCK; i++)
		block[i] ^= pad;
}

/* The inputs are the key, the data and for verifying a signature. */
static bool hmac_sign(struct web_job *job)
{
	unsigned char *out = web_job_room(job, EVP_MAX_MD_SIZE), block[SHA512_CBLOCK] = { 0 };
	enum web_hash hash = hash_of(job);
	struct weft_str key = job->in[0];
	bool ok = true;

	if (!out)
		return false;
	job->out.len = sizes[hash].digest;
	if (key.len > sizes[hash].block)
		ok = hash_bytes(hash, NULL, key, block);
	else
		memcpy(block, key.data, key.len);
	pad_with(block, INNER_PAD);
	ok = ok && hash_bytes(hash, block, job->in[1], out);
	pad_with(block, INNER_PAD ^ OUTER_PAD);
	ok = ok && hash_bytes(hash, block, weft_buf_str(&job->out), out);
	explicit_bzero(block, sizeof(block));
	return ok;
}

static bool hmac_verify(struct web_job *job)
{
	struct weft_str signature = job->in[2];

	if (!hmac_sign(job))
		return false;
	job->verified = signature.len == job->out.len &&
			!CRYPTO_memcmp(signature.data, job->out.data, signature.len);
	return true;
}

const struct web_operation web_digest = { .arguments = "hb", .run = digest };
const struct web_operation web_hmac_sign = { .arguments = "shb", .run = hmac_sign };
const struct web_operation web_hmac_verify = { .arguments = "shbb",
					       .run = hmac_verify,
					       .result = WEB_JOB_VERDICT };

static JSValue start_job(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int which)
{
	static const struct web_operation *const operations[] = { &web_digest, &web_hmac_sign,
								  &web_hmac_verify };

	return web_job_start(ctx, operations[which], argc, argv);
}

static const JSCFunctionListEntry functions[] = {
	JS_METHOD_MAGIC("digest", 0, start_job, 0),
	JS_METHOD_MAGIC("hmacSign", 0, start_job, 1),
	JS_METHOD_MAGIC("hmacVerify", 0, start_job, 2),
};

JS_MODULE("native:crypto/digest", JS_EXPORTS(functions));
