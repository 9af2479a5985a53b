/* Digests, HMAC, AES and key derivation. */

/* HMAC() takes a hash that is already fetched; its successor looks one up, under a lock, each time. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <endian.h>
#include <openssl/core_names.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <pthread.h>
#include <stdio.h>

#include "js/module.h"
#include "web/crypto/crypto.h"

#define AES_BLOCK 16
#define KW_BLOCK 8
#define MAX_GCM_IV 128
#define MAX_HKDF_INFO 1024
#define MAX_DERIVED (64 * KIB)
/* Of HMAC, over all of a derivation's blocks: a few seconds at worst. */
#define MAX_PBKDF2_ROUNDS 4000000
#define MAX_INLINE_PBKDF2_ROUNDS 256
#define ROUNDS_BETWEEN_POLLS 256

SSL_DEFINE_AUTO(EVP_KDF_CTX, EVP_KDF_CTX_free)
SSL_DEFINE_AUTO(HMAC_CTX, HMAC_CTX_free)

enum mode {
	CBC,
	CTR,
	GCM,
	WRAP,
	MODES
};

static const char *const hash_names[] = { "SHA-256", "SHA-1", "SHA-384", "SHA-512", "MD5" };
static const char *const mode_names[MODES] = { "CBC", "CTR", "GCM", "WRAP" };

static pthread_once_t fetched = PTHREAD_ONCE_INIT;
static EVP_MD *hashes[ARRAY_SIZE(hash_names)];
static EVP_CIPHER *ciphers[MODES][3];
static EVP_KDF *hkdf_method;

static void fetch_algorithms(void)
{
	char name[32];

	for (size_t i = 0; i < ARRAY_SIZE(hashes); i++)
		hashes[i] = EVP_MD_fetch(NULL, hash_names[i], NULL);
	for (int mode = 0; mode < MODES; mode++) {
		for (int size = 0; size < 3; size++) {
			snprintf(name, sizeof(name), "AES-%d-%s", 128 + 64 * size,
				 mode_names[mode]);
			ciphers[mode][size] = EVP_CIPHER_fetch(NULL, name, NULL);
		}
	}
	hkdf_method = EVP_KDF_fetch(NULL, "HKDF", NULL);
}

const EVP_MD *web_hash_named(struct weft_str name)
{
	pthread_once(&fetched, fetch_algorithms);
	for (size_t i = 0; i < ARRAY_SIZE(hashes); i++)
		if (weft_str_iequal(name, weft_str_of(hash_names[i])))
			return hashes[i];
	return NULL;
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

static bool digest(struct web_job *job)
{
	unsigned char *out = web_job_room(job, EVP_MAX_MD_SIZE);

	job->out.len = EVP_MD_get_size(job->hash);
	return out && web_hash_input(job, job->hash, out);
}

/* The key is the job's first input. */
static bool hmac_start(HMAC_CTX *hmac, const struct web_job *job)
{
	return hmac && HMAC_Init_ex(hmac, job->in[0].data, (int)job->in[0].len, job->hash, NULL);
}

static bool hmac_restart(HMAC_CTX *hmac)
{
	return HMAC_Init_ex(hmac, NULL, 0, NULL, NULL);
}

static bool hmac_update(HMAC_CTX *hmac, struct weft_str rest)
{
	for (struct weft_str piece; web_next_piece(&rest, &piece);)
		if (!HMAC_Update(hmac, web_octets(piece), piece.len))
			return false;
	return !rest.len;
}

static bool hmac_sign(struct web_job *job)
{
	unsigned char *out = web_job_room(job, EVP_MAX_MD_SIZE);
	SSL_AUTO(HMAC_CTX) *hmac = HMAC_CTX_new();

	job->out.len = EVP_MD_get_size(job->hash);
	return out && hmac_start(hmac, job) && hmac_update(hmac, job->in[1]) &&
	       HMAC_Final(hmac, out, NULL);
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

/* AES. Each job has the key, the data and an IV; its first number is 1 to encrypt. */

static EVP_CIPHER_CTX *aes_start(struct web_job *job, enum mode mode, const unsigned char *iv)
{
	struct weft_str key = job->in[0];
	size_t iv_len = job->in[2].len;
	OSSL_PARAM params[] = { OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_IVLEN, &iv_len),
				OSSL_PARAM_END };
	int encrypt = !!job->numbers[0];
	EVP_CIPHER_CTX *aes;

	pthread_once(&fetched, fetch_algorithms);
	if ((key.len != 16 && key.len != 24 && key.len != 32) ||
	    !web_job_room(job, job->in[1].len + AES_BLOCK))
		return NULL;
	aes = EVP_CIPHER_CTX_new();
	if (aes &&
	    EVP_CipherInit_ex2(aes, ciphers[mode][key.len / 8 - 2], NULL, NULL, encrypt,
			       mode == GCM ? params : NULL) &&
	    EVP_CipherInit_ex2(aes, NULL, web_octets(key), iv, encrypt, NULL))
		return aes;
	EVP_CIPHER_CTX_free(aes);
	return NULL;
}

static unsigned char *output_end(const struct web_job *job)
{
	return (unsigned char *)job->out.data + job->out.len;
}

/* The output may trail the input in the same memory, which OpenSSL does not allow. */
static bool aes_update(struct web_job *job, EVP_CIPHER_CTX *aes, const char *data, size_t len)
{
	struct weft_str rest = { data, len }, piece;
	unsigned char out[WEB_JOB_PIECE + AES_BLOCK];
	int written;

	while (web_next_piece(&rest, &piece)) {
		if (!EVP_CipherUpdate(aes, out, &written, web_octets(piece), (int)piece.len))
			return false;
		memcpy(output_end(job), out, written);
		job->out.len += written;
	}
	return !rest.len;
}

static bool aes_authenticate(EVP_CIPHER_CTX *aes, struct weft_str rest)
{
	int written;

	for (struct weft_str piece; web_next_piece(&rest, &piece);)
		if (!EVP_CipherUpdate(aes, NULL, &written, web_octets(piece), (int)piece.len))
			return false;
	return !rest.len;
}

static bool aes_final(struct web_job *job, EVP_CIPHER_CTX *aes)
{
	int written;

	if (!EVP_CipherFinal_ex(aes, output_end(job), &written))
		return web_job_fail(job, "decryption failed: the key or the data is wrong");
	job->out.len += written;
	return true;
}

static bool aes_cbc(struct web_job *job)
{
	SSL_AUTO(EVP_CIPHER_CTX) *aes = NULL;

	if (job->in[2].len != AES_BLOCK)
		return web_job_fail(job, "AES-CBC's iv must be 16 bytes");
	aes = aes_start(job, CBC, web_octets(job->in[2]));
	return aes && aes_update(job, aes, job->in[1].data, job->in[1].len) && aes_final(job, aes);
}

/* OpenSSL counts with the whole block, so a shorter counter's wrap to zero is a second pass. */
static bool aes_ctr(struct web_job *job)
{
	struct weft_str data = job->in[1];
	size_t bits = job->numbers[1], blocks = (data.len + AES_BLOCK - 1) / AES_BLOCK;
	SSL_AUTO(EVP_CIPHER_CTX) *aes = NULL;
	unsigned __int128 counter = 0, mask;
	unsigned char wrapped[AES_BLOCK];
	size_t before_wrap = data.len;

	if (job->in[2].len != AES_BLOCK)
		return web_job_fail(job, "AES-CTR's counter must be 16 bytes");
	if (bits < 1 || bits > 128)
		return web_job_fail(job, "AES-CTR's length must be from 1 to 128");
	mask = ~(unsigned __int128)0 >> (128 - bits);
	if (blocks && blocks - 1 > mask)
		return web_job_fail(job, "AES-CTR's counter would repeat over this much data");
	for (int i = 0; i < AES_BLOCK; i++)
		counter = counter << 8 | web_octets(job->in[2])[i];
	if (blocks && blocks - 1 > (~counter & mask))
		before_wrap = ((size_t)(~counter & mask) + 1) * AES_BLOCK;
	for (int i = 0; i < AES_BLOCK; i++)
		wrapped[i] = (unsigned char)((counter & ~mask) >> (120 - 8 * i));

	aes = aes_start(job, CTR, web_octets(job->in[2]));
	return aes && aes_update(job, aes, data.data, before_wrap) &&
	       EVP_CipherInit_ex2(aes, NULL, NULL, wrapped, -1, NULL) &&
	       aes_update(job, aes, data.data + before_wrap, data.len - before_wrap);
}

static bool aes_gcm(struct web_job *job)
{
	struct weft_str data = job->in[1], iv = job->in[2], extra = job->in[3];
	uint32_t encrypt = job->numbers[0], tag_len = job->numbers[1];
	SSL_AUTO(EVP_CIPHER_CTX) *aes = NULL;

	if (!iv.len || iv.len > MAX_GCM_IV)
		return web_job_fail(job, "AES-GCM's iv must be from 1 to 128 bytes");
	if (!encrypt && data.len < tag_len)
		return web_job_fail(job, "the data is shorter than its tag");
	if (!encrypt)
		data.len -= tag_len;
	aes = tag_len <= AES_BLOCK ? aes_start(job, GCM, web_octets(iv)) : NULL;
	if (!aes || !aes_authenticate(aes, extra) || !aes_update(job, aes, data.data, data.len))
		return false;
	if (!encrypt)
		return EVP_CIPHER_CTX_ctrl(aes, EVP_CTRL_AEAD_SET_TAG, (int)tag_len,
					   (char *)data.data + data.len) > 0 &&
		       aes_final(job, aes);
	if (!aes_final(job, aes) ||
	    EVP_CIPHER_CTX_ctrl(aes, EVP_CTRL_AEAD_GET_TAG, (int)tag_len, output_end(job)) <= 0)
		return false;
	job->out.len += tag_len;
	return true;
}

static bool aes_kw(struct web_job *job)
{
	struct weft_str data = job->in[1];
	SSL_AUTO(EVP_CIPHER_CTX) *aes = NULL;
	int written = 0;

	if (data.len % KW_BLOCK || data.len / KW_BLOCK < (job->numbers[0] ? 2 : 3))
		return web_job_fail(job, "AES-KW wraps a multiple of 8 bytes, and at least 16");
	if (data.len > MAX_DERIVED)
		return web_job_fail(job, "AES-KW takes at most 64 KiB");
	aes = aes_start(job, WRAP, NULL);
	if (!aes)
		return false;
	if (!EVP_CipherUpdate(aes, output_end(job), &written, web_octets(data), (int)data.len) ||
	    written < 0)
		return web_job_fail(job, "unwrapping failed: the key or the data is wrong");
	job->out.len = written;
	return true;
}

/* Derivations. Each job has the key and a salt; its first number is the bytes to make. */

/* Its third input is the info. */
bool web_hkdf(struct web_job *job)
{
	size_t len = job->numbers[0];
	OSSL_PARAM params[] = {
		OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST,
						 (char *)EVP_MD_get0_name(job->hash), 0),
		OSSL_PARAM_octet_string(OSSL_KDF_PARAM_KEY, (char *)job->in[0].data,
					job->in[0].len),
		OSSL_PARAM_octet_string(OSSL_KDF_PARAM_SALT, (char *)job->in[1].data,
					job->in[1].len),
		OSSL_PARAM_octet_string(OSSL_KDF_PARAM_INFO, (char *)job->in[2].data,
					job->in[2].len),
		OSSL_PARAM_END,
	};
	SSL_AUTO(EVP_KDF_CTX) *kdf = NULL;
	unsigned char *out;

	if (len > 255 * (size_t)EVP_MD_get_size(job->hash))
		return web_job_fail(job, "HKDF makes at most 255 times the length of its hash");
	if (job->in[2].len > MAX_HKDF_INFO)
		return web_job_fail(job, "HKDF's info is over 1024 bytes");
	pthread_once(&fetched, fetch_algorithms);
	kdf = EVP_KDF_CTX_new(hkdf_method);
	out = web_job_room(job, len);
	job->out.len = len;
	return kdf && out && (!len || EVP_KDF_derive(kdf, out, len, params) > 0);
}

/* OpenSSL copies the key and the salt. */
size_t web_hkdf_memory(const struct web_job *job)
{
	return job->in[0].len + job->in[1].len;
}

static uint64_t pbkdf2_rounds(const struct web_job *job)
{
	uint64_t size = EVP_MD_get_size(job->hash), blocks = (job->numbers[0] + size - 1) / size;

	/* Each block hashes the salt again. */
	return blocks * (job->numbers[1] + job->in[1].len / EVP_MD_get_block_size(job->hash));
}

/* What is over the limit is refused at once. */
bool web_pbkdf2_is_slow(const struct web_job *job)
{
	return pbkdf2_rounds(job) > MAX_INLINE_PBKDF2_ROUNDS &&
	       pbkdf2_rounds(job) <= MAX_PBKDF2_ROUNDS;
}

/* RFC 8018's function F. OpenSSL has PBKDF2, but no way to stop it once it has begun. */
static bool pbkdf2_block(const struct web_job *job, HMAC_CTX *hmac, uint32_t index,
			 unsigned char *restrict sum)
{
	uint32_t suffix = htobe32(index);
	unsigned char link[EVP_MAX_MD_SIZE] = { 0 };
	unsigned int size;

	if (!hmac_restart(hmac) || !hmac_update(hmac, job->in[1]) ||
	    !HMAC_Update(hmac, (unsigned char *)&suffix, sizeof(suffix)) ||
	    !HMAC_Final(hmac, link, &size))
		return false;
	memcpy(sum, link, size);
	for (uint32_t round = 1; round < job->numbers[1]; round++) {
		if (!(round % ROUNDS_BETWEEN_POLLS) && !weft_work_poll())
			return false;
		if (!hmac_restart(hmac) || !HMAC_Update(hmac, link, size) ||
		    !HMAC_Final(hmac, link, NULL))
			return false;
		for (unsigned int i = 0; i < size; i++)
			sum[i] ^= link[i];
	}
	return weft_work_poll();
}

/* Its second number is the iterations. */
bool web_pbkdf2(struct web_job *job)
{
	uint32_t len = job->numbers[0], iterations = job->numbers[1];
	uint32_t size = EVP_MD_get_size(job->hash);
	SSL_AUTO(HMAC_CTX) *hmac = HMAC_CTX_new();
	unsigned char *out;

	if (!iterations)
		return web_job_fail(job, "PBKDF2's iterations must not be 0");
	if (len > MAX_DERIVED)
		return web_job_fail(job, "PBKDF2 makes at most 64 KiB");
	if (pbkdf2_rounds(job) > MAX_PBKDF2_ROUNDS)
		return web_job_fail(
			job, "PBKDF2's iterations times its blocks of output is over 4000000");
	out = web_job_room(job, len + size);
	if (!out || !hmac_start(hmac, job))
		return false;
	for (uint32_t at = 0; at < len; at += size)
		if (!pbkdf2_block(job, hmac, at / size + 1, out + at))
			return false;
	job->out.len = len;
	return true;
}

const struct web_operation web_digest = { .arguments = "hb", .run = digest };

static JSValue native_digest(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	return web_job_start(ctx, &web_digest, argc, argv);
}

WEB_OPERATION(hmac_sign, "shb")
WEB_OPERATION(hmac_verify, "shbb", .result = WEB_JOB_VERDICT)
WEB_OPERATION(aes_cbc, "nsbb", .in_place = true)
WEB_OPERATION(aes_ctr, "nsbbn", .in_place = true)
WEB_OPERATION(aes_gcm, "nsbbbn", .in_place = true)
WEB_OPERATION(aes_kw, "nsb")
WEB_OPERATION(web_hkdf, "shbbn", .memory = web_hkdf_memory)
WEB_OPERATION(web_pbkdf2, "shbnn", .is_slow = web_pbkdf2_is_slow)

static const JSCFunctionListEntry functions[] = {
	JS_METHOD("digest", 0, native_digest),		JS_METHOD("hmacSign", 0, native_hmac_sign),
	JS_METHOD("hmacVerify", 0, native_hmac_verify), JS_METHOD("aesCbc", 0, native_aes_cbc),
	JS_METHOD("aesCtr", 0, native_aes_ctr),		JS_METHOD("aesGcm", 0, native_aes_gcm),
	JS_METHOD("aesKw", 0, native_aes_kw),		JS_METHOD("hkdf", 0, native_web_hkdf),
	JS_METHOD("pbkdf2", 0, native_web_pbkdf2),
};

JS_MODULE("native:crypto/symmetric", JS_EXPORTS(functions));
