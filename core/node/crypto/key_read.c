/*
 * Keys from PEM and DER, on a background thread. OpenSSL does the parsing, but is told each key's
 * structure, so that what would take it long can be refused first.
 */
#include <openssl/core_names.h>
#include <openssl/decoder.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include "node/crypto/crypto.h"

#define MAX_DER_LEN (16 * KIB)
#define MAX_PEM_LEN (256 * KIB)
#define MAX_NUMBER_LEN (NODE_MAX_PRIME_BITS / 8)
/* OpenSSL cannot be stopped while it derives a key from a passphrase. */
#define MAX_ITERATIONS 1000000

SSL_DEFINE_AUTO(OSSL_DECODER_CTX, OSSL_DECODER_CTX_free)
SSL_DEFINE_AUTO(PBE2PARAM, PBE2PARAM_free)
SSL_DEFINE_AUTO(PBEPARAM, PBEPARAM_free)
SSL_DEFINE_AUTO(PBKDF2PARAM, PBKDF2PARAM_free)
SSL_DEFINE_AUTO(X509_SIG, X509_SIG_free)

/* As in key-input.js. The job's inputs are the key and a passphrase. */
enum form {
	PEM,
	SPKI,
	PKCS1_PUBLIC,
	CERTIFICATE,
	PKCS8,
	PKCS1_PRIVATE,
	SEC1,
	DSA_PRIVATE
};

enum {
	FORM,
	WANTS_PRIVATE,
	HAS_PASSPHRASE
};

static const struct {
	const char *label;
	enum form form;
} labels[] = {
	{ PEM_STRING_PUBLIC, SPKI },	   { PEM_STRING_RSA_PUBLIC, PKCS1_PUBLIC },
	{ PEM_STRING_X509, CERTIFICATE },  { PEM_STRING_PKCS8INF, PKCS8 },
	{ PEM_STRING_PKCS8, PKCS8 },	   { PEM_STRING_RSA, PKCS1_PRIVATE },
	{ PEM_STRING_ECPRIVATEKEY, SEC1 }, { PEM_STRING_DSA, DSA_PRIVATE },
};

static bool is_private(enum form form)
{
	return form >= PKCS8;
}

static bool refuse(struct web_job *job, const char *why)
{
	return node_job_fail(job, "ERR_CRYPTO_INVALID_KEYTYPE", why);
}

static bool need_passphrase(struct web_job *job)
{
	if (job->numbers[HAS_PASSPHRASE])
		return true;
	return node_job_fail(job, "ERR_MISSING_PASSPHRASE",
			     "Passphrase required for encrypted key");
}

static const char *group_fault(const EVP_PKEY *pair)
{
	static const char *const names[] = { OSSL_PKEY_PARAM_FFC_P, OSSL_PKEY_PARAM_FFC_Q,
					     OSSL_PKEY_PARAM_FFC_G, OSSL_PKEY_PARAM_PUB_KEY,
					     OSSL_PKEY_PARAM_PRIV_KEY };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		SSL_AUTO(BIGNUM) *number = NULL;

		if (EVP_PKEY_get_bn_param(pair, names[i], &number) &&
		    BN_num_bits(number) > NODE_MAX_PRIME_BITS)
			return "one of its numbers is over 8192 bits";
	}
	return NULL;
}

const char *node_key_fault(const EVP_PKEY *pair, bool is_private)
{
	char group[64];

	switch (EVP_PKEY_get_base_id(pair)) {
	case EVP_PKEY_RSA:
	case EVP_PKEY_RSA_PSS:
		return web_rsa_fault(pair, is_private);
	case EVP_PKEY_DSA:
	case EVP_PKEY_DH:
		return group_fault(pair);
	case EVP_PKEY_EC:
		if (!EVP_PKEY_get_group_name(pair, group, sizeof(group), NULL))
			return "its curve has no name";
		return NULL;
	case EVP_PKEY_X25519:
	case EVP_PKEY_X448:
	case EVP_PKEY_ED25519:
	case EVP_PKEY_ED448:
		return NULL;
	default:
		return "its type is not supported";
	}
}

static EVP_PKEY *read_specific(struct weft_str der, const char *type, int selection)
{
	EVP_PKEY *pair = NULL;
	SSL_AUTO(OSSL_DECODER_CTX) *decoder = OSSL_DECODER_CTX_new_for_pkey(
		&pair, "DER", "type-specific", type, selection, NULL, NULL);
	const unsigned char *next = web_octets(der);

	if (decoder)
		OSSL_DECODER_from_data(decoder, &next, &der.len);
	return pair;
}

/* Decoding a private DSA or DH key computes its public one, which for huge numbers takes minutes. */
static bool has_huge_numbers(const PKCS8_PRIV_KEY_INFO *info)
{
	const unsigned char *secret;
	ASN1_SEQUENCE_ANY *numbers;
	const X509_ALGOR *algorithm;
	bool huge;
	int len;

	PKCS8_pkey_get0(NULL, &secret, &len, &algorithm, info);
	switch (OBJ_obj2nid(algorithm->algorithm)) {
	case NID_rsaEncryption:
	case NID_rsassaPss:
		return false;
	default:
		break;
	}
	/* An INTEGER has up to five bytes besides the number. */
	huge = len > MAX_NUMBER_LEN + 5;
	numbers =
		ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(ASN1_SEQUENCE_ANY), algorithm->parameter);
	for (int i = 0; i < sk_ASN1_TYPE_num(numbers); i++) {
		const ASN1_TYPE *number = sk_ASN1_TYPE_value(numbers, i);

		if (number->type == V_ASN1_INTEGER &&
		    ASN1_STRING_length(number->value.integer) > MAX_NUMBER_LEN)
			huge = true;
	}
	sk_ASN1_TYPE_pop_free(numbers, ASN1_TYPE_free);
	return huge;
}

static bool is_quick(const ASN1_INTEGER *iterations)
{
	long count = ASN1_INTEGER_get(iterations);

	return count > 0 && count <= MAX_ITERATIONS;
}

static bool derives_quickly(const X509_ALGOR *scheme)
{
	SSL_AUTO(PBKDF2PARAM) *pbkdf2 = NULL;
	SSL_AUTO(PBE2PARAM) *pbes2 = NULL;
	SSL_AUTO(PBEPARAM) *older = NULL;

	if (OBJ_obj2nid(scheme->algorithm) != NID_pbes2) {
		older = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBEPARAM), scheme->parameter);
		return older && is_quick(older->iter);
	}
	pbes2 = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBE2PARAM), scheme->parameter);
	if (pbes2 && OBJ_obj2nid(pbes2->keyfunc->algorithm) == NID_id_pbkdf2)
		pbkdf2 = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBKDF2PARAM),
						   pbes2->keyfunc->parameter);
	return pbkdf2 && is_quick(pbkdf2->iter);
}

static PKCS8_PRIV_KEY_INFO *decrypt_pkcs8(struct web_job *job, const X509_SIG *encrypted)
{
	const X509_ALGOR *scheme;

	X509_SIG_get0(encrypted, &scheme, NULL);
	if (!need_passphrase(job))
		return NULL;
	if (derives_quickly(scheme))
		return PKCS8_decrypt(encrypted, job->in[1].data, (int)job->in[1].len);
	refuse(job, "The key is encrypted with scrypt, or with over 1000000 iterations");
	return NULL;
}

static EVP_PKEY *read_pkcs8(struct web_job *job, struct weft_str der)
{
	const unsigned char *next = web_octets(der);
	SSL_AUTO(X509_SIG) *encrypted = d2i_X509_SIG(NULL, &next, (long)der.len);
	SSL_AUTO(PKCS8_PRIV_KEY_INFO) *info = NULL;

	ERR_clear_error();
	next = web_octets(der);
	info = encrypted ? decrypt_pkcs8(job, encrypted) :
			   d2i_PKCS8_PRIV_KEY_INFO(NULL, &next, (long)der.len);
	if (info && has_huge_numbers(info)) {
		refuse(job, "Cannot use the key: one of its numbers is over 8192 bits");
		return NULL;
	}
	return info ? EVP_PKCS82PKEY(info) : NULL;
}

static EVP_PKEY *decode(struct web_job *job, enum form form, struct weft_str der)
{
	const unsigned char *next = web_octets(der);
	SSL_AUTO(X509) *certificate = NULL;

	switch (form) {
	case SPKI:
		return d2i_PUBKEY(NULL, &next, (long)der.len);
	case PKCS1_PUBLIC:
		return read_specific(der, "RSA", EVP_PKEY_PUBLIC_KEY);
	case CERTIFICATE:
		certificate = node_read_certificate(der);
		return certificate ? X509_get_pubkey(certificate) : NULL;
	case PKCS8:
		return read_pkcs8(job, der);
	case DSA_PRIVATE:
		return read_specific(der, "DSA", EVP_PKEY_KEYPAIR);
	default:
		/* Node takes PKCS #8 under these two names, and workerd either under the other's. */
		return read_specific(der, "RSA", EVP_PKEY_KEYPAIR)	  ?:
			       read_specific(der, "EC", EVP_PKEY_KEYPAIR) ?:
									    read_pkcs8(job, der);
	}
}

static bool read_der(struct web_job *job, enum form form, struct weft_str der)
{
	const char *fault;

	if (form != CERTIFICATE && der.len > MAX_DER_LEN)
		return refuse(job, "The key is over 16 KiB");
	job->generated = decode(job, form, der);
	if (!job->generated)
		return false;
	fault = node_key_fault(job->generated, is_private(form));
	if (!fault)
		return true;
	/* The job's output is otherwise unused, and lasts until the error has been thrown. */
	weft_buf_printf(&job->out, "Cannot use the key: %s", fault);
	return refuse(job, weft_buf_cstr(&job->out));
}

static int give_passphrase(char *out, int size, int writing, void *data)
{
	const struct web_job *job = data;

	if (job->in[1].len > (size_t)size)
		return -1;
	memcpy(out, job->in[1].data, job->in[1].len);
	return (int)job->in[1].len;
}

struct block {
	char *label, *header;
	unsigned char *der;
	long len;
};

static void free_block(struct block *block)
{
	OPENSSL_free(block->label);
	OPENSSL_free(block->header);
	OPENSSL_clear_free(block->der, block->len);
	*block = (struct block){ 0 };
}

/* Return: the form of the first block that has a private key, or a public one; or PEM. */
static enum form find_block(struct weft_str text, bool private, struct block *block)
{
	SSL_AUTO(BIO) *bio = BIO_new_mem_buf(text.data, (int)text.len);

	while (bio && PEM_read_bio(bio, &block->label, &block->header, &block->der, &block->len)) {
		for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
			if (is_private(labels[i].form) == private &&
			    !strcmp(block->label, labels[i].label))
				return labels[i].form;
		free_block(block);
	}
	ERR_clear_error();
	return PEM;
}

static bool read_pem(struct web_job *job)
{
	__attribute__((cleanup(free_block))) struct block block = { 0 };
	enum form form = job->numbers[WANTS_PRIVATE] ? PEM : find_block(job->in[0], false, &block);
	EVP_CIPHER_INFO cipher;

	if (form == PEM)
		form = find_block(job->in[0], true, &block);
	if (form == PEM) {
		ERR_raise(ERR_LIB_OSSL_DECODER, ERR_R_UNSUPPORTED);
		return false;
	}
	return PEM_get_EVP_CIPHER_INFO(block.header, &cipher) &&
	       (!cipher.cipher || need_passphrase(job)) &&
	       PEM_do_header(&cipher, block.der, &block.len, give_passphrase, job) &&
	       read_der(job, form, (struct weft_str){ (char *)block.der, block.len });
}

static bool read_key(struct web_job *job)
{
	enum form form = job->numbers[FORM];

	if (job->in[0].len > MAX_PEM_LEN)
		return refuse(job, "The key's text is over 256 KiB");
	if (job->in[1].len > NODE_MAX_PASSPHRASE_LEN)
		return web_job_fail(job, "The passphrase is over 1024 bytes");
	if (form == PEM)
		return read_pem(job);
	if (read_der(job, form, job->in[0]))
		return true;
	/* A public key may be taken from a private one, and PKCS #1 names both. */
	return form == PKCS1_PUBLIC && !job->error && read_der(job, PKCS1_PRIVATE, job->in[0]);
}

NODE_OPERATION(read_key, "bbnnn", .result = WEB_JOB_KEY)

static const JSCFunctionListEntry functions[] = {
	NODE_JOB("readKey", read_key),
};

JS_MODULE("native:node/crypto/key-read", JS_EXPORTS(functions));
