/*
 * Takes PKCS #1 v1.5 padding off a decrypted block without telling whether it was right.
 *
 * Whoever learns which of their ciphertexts are well padded can decrypt any other. So a bad block
 * gives a message that is derived from the key and the ciphertext, and no branch or address depends
 * on the block. This is the "implicit rejection" of draft-irtf-cfrg-rsa-guidance, which OpenSSL has
 * only from 3.2, and it gives the same bytes.
 */
#include <openssl/core_names.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "node/crypto/crypto.h"

/* That of the largest key which web_rsa_fault() allows. */
#define MAX_BLOCK 2048
/* A zero, a two, at least eight bytes that are not zero, and a zero. */
#define MIN_PADDING 11
#define LENGTH_CANDIDATES 128

/* A mask is all ones or all zeroes. The compiler must not know that, or it could branch on it. */
static uint32_t mask_if_less(uint32_t a, uint32_t b)
{
	uint32_t mask = (uint32_t)(((uint64_t)a - b) >> 32);

	__asm__("" : "+r"(mask));
	return mask;
}

static uint32_t mask_if_zero(uint32_t number)
{
	return mask_if_less(number, 1);
}

static uint32_t choose(uint32_t mask, uint32_t if_set, uint32_t if_clear)
{
	return (mask & if_set) | (~mask & if_clear);
}

/* What a bad block is taken to hold: the last @len bytes of @block. */
struct substitute {
	unsigned char seed[SHA256_DIGEST_LENGTH];
	unsigned char block[MAX_BLOCK + SHA256_DIGEST_LENGTH];
	uint32_t len;
};

static const EVP_MD *sha256(void)
{
	return web_hash_named(WEFT_STR("SHA-256"));
}

static bool derive_seed(const EVP_PKEY *pair, struct weft_str ciphertext, size_t size,
			struct substitute *substitute)
{
	unsigned char key[SHA256_DIGEST_LENGTH], *scratch = substitute->block;
	SSL_AUTO(BIGNUM) *exponent = NULL;
	bool ok = EVP_PKEY_get_bn_param(pair, OSSL_PKEY_PARAM_RSA_D, &exponent) &&
		  BN_bn2binpad(exponent, scratch, (int)size) >= 0 &&
		  EVP_Digest(scratch, size, key, NULL, sha256(), NULL);

	memset(scratch, 0, size);
	memcpy(scratch + size - ciphertext.len, ciphertext.data, ciphertext.len);
	ok = ok && HMAC(sha256(), key, sizeof(key), scratch, size, substitute->seed, NULL);
	OPENSSL_cleanse(key, sizeof(key));
	return ok;
}

/* It writes whole digests, so @out needs room for one more than @len. */
static bool expand(const unsigned char *seed, struct weft_str label, unsigned char *out, size_t len)
{
	unsigned char input[16] = { 0 };

	memcpy(input + 2, label.data, label.len);
	input[label.len + 2] = (unsigned char)(len * 8 >> 8);
	input[label.len + 3] = (unsigned char)(len * 8);
	/* The counter has two bytes, but never gets past the lower one. */
	for (size_t at = 0; at < len; at += SHA256_DIGEST_LENGTH, input[1]++)
		if (!HMAC(sha256(), seed, SHA256_DIGEST_LENGTH, input, label.len + 4, out + at,
			  NULL))
			return false;
	return true;
}

static bool derive_message(size_t size, struct substitute *substitute)
{
	uint32_t limit = size - MIN_PADDING + 1, bits = UINT32_MAX >> __builtin_clz(limit);
	const unsigned char *pair = substitute->block;

	if (!expand(substitute->seed, WEFT_STR("length"), substitute->block,
		    LENGTH_CANDIDATES * sizeof(uint16_t)))
		return false;
	substitute->len = 0;
	for (int i = 0; i < LENGTH_CANDIDATES; i++, pair += 2) {
		uint32_t len = (pair[0] << 8 | pair[1]) & bits;

		substitute->len = choose(mask_if_less(len, limit), len, substitute->len);
	}
	return expand(substitute->seed, WEFT_STR("message"), substitute->block, size);
}

static void keep_message(struct weft_buf *out, const struct substitute *substitute)
{
	unsigned char *block = (unsigned char *)out->data;
	uint32_t size = out->len, start = 0, good;

	for (uint32_t i = size - 1; i >= 2; i--)
		start = choose(mask_if_zero(block[i]), i + 1, start);
	good = mask_if_zero(block[0] | (block[1] ^ 2)) & ~mask_if_less(start, MIN_PADDING);
	start = choose(good, start, size - substitute->len);

	/* From here the length is no secret: either message could have it. */
	for (uint32_t i = start; i < size; i++)
		block[i - start] = (unsigned char)choose(good, block[i], substitute->block[i]);
	out->len = size - start;
}

bool node_job_unpad(struct web_job *job, struct weft_str ciphertext)
{
	size_t size = job->out.len;
	struct substitute substitute;
	bool ok;

	if (!ciphertext.len)
		return node_job_fail(job, "ERR_OSSL_RSA_DATA_TOO_SMALL", "The ciphertext is empty");
	ok = size >= MIN_PADDING && size <= MAX_BLOCK && ciphertext.len <= size &&
	     derive_seed(job->keys[0], ciphertext, size, &substitute) &&
	     derive_message(size, &substitute);
	if (ok)
		keep_message(&job->out, &substitute);
	OPENSSL_cleanse(&substitute, sizeof(substitute));
	return ok;
}
