/*
 * SHA-1 and SHA-2 of a short message, and their HMAC, on the stack. For a token or a cookie,
 * allocating and freeing OpenSSL's general contexts costs more than the hashing.
 */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/sha.h>

#include "web/crypto/crypto.h"

#define INNER_PAD 0x36
#define OUTER_PAD 0x5c

/* Zero for any other hash. */
static size_t block_size_of(int type)
{
	if (type == NID_sha1 || type == NID_sha256)
		return SHA256_CBLOCK;
	return type == NID_sha384 || type == NID_sha512 ? SHA512_CBLOCK : 0;
}

#define HASH_TWO(context, family, name)                         \
	do {                                                    \
		context state;                                  \
                                                                \
		name##_Init(&state);                            \
		family##_Update(&state, first.data, first.len); \
		family##_Update(&state, rest.data, rest.len);   \
		family##_Final(out, &state);                    \
		explicit_bzero(&state, sizeof(state));          \
	} while (0)

/* @out may be where either part is. */
static void hash_two(int type, struct weft_str first, struct weft_str rest, unsigned char *out)
{
	if (type == NID_sha1)
		HASH_TWO(SHA_CTX, SHA1, SHA1);
	else if (type == NID_sha256)
		HASH_TWO(SHA256_CTX, SHA256, SHA256);
	else if (type == NID_sha384)
		HASH_TWO(SHA512_CTX, SHA384, SHA384);
	else
		HASH_TWO(SHA512_CTX, SHA512, SHA512);
}

bool web_short_digest(const EVP_MD *hash, struct weft_str message, unsigned char *out)
{
	int type = EVP_MD_get_type(hash);

	if (!block_size_of(type) || message.len > WEB_JOB_PIECE)
		return false;
	hash_two(type, message, WEFT_STR(""), out);
	return true;
}

static void xor_block(unsigned char *block, unsigned char with)
{
	for (size_t i = 0; i < SHA512_CBLOCK; i++)
		block[i] ^= with;
}

/* RFC 2104. */
bool web_short_hmac(const EVP_MD *hash, struct weft_str key, struct weft_str message,
		    unsigned char *out)
{
	int type = EVP_MD_get_type(hash);
	unsigned char block[SHA512_CBLOCK] = { 0 };
	struct weft_str pad = { (const char *)block, block_size_of(type) };

	if (!pad.len || key.len > WEB_JOB_PIECE || message.len > WEB_JOB_PIECE)
		return false;
	if (key.len > pad.len)
		hash_two(type, key, WEFT_STR(""), block);
	else if (key.len)
		memcpy(block, key.data, key.len);
	xor_block(block, INNER_PAD);
	hash_two(type, pad, message, out);
	xor_block(block, INNER_PAD ^ OUTER_PAD);
	hash_two(type, pad, (struct weft_str){ (const char *)out, EVP_MD_get_size(hash) }, out);
	explicit_bzero(block, sizeof(block));
	return true;
}
