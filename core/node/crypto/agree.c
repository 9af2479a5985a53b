/* Key agreement: between two keys, and for the class ECDH on a curve's bare numbers and points. */

/* The successors of EC_KEY have no private key without its public one. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/ec.h>

#include "node/crypto/crypto.h"

#define MAX_SECRET_LEN 128

SSL_DEFINE_AUTO(EC_GROUP, EC_GROUP_free)
SSL_DEFINE_AUTO(EC_KEY, EC_KEY_free)
SSL_DEFINE_AUTO(EC_POINT, EC_POINT_clear_free)

static bool agree(struct web_job *job)
{
	SSL_AUTO(EVP_PKEY_CTX) *key = EVP_PKEY_CTX_new_from_pkey(NULL, job->keys[0], NULL);
	size_t len = EVP_PKEY_get_size(job->keys[0]);
	unsigned char *out = web_job_room(job, len);

	if (!key || !out || EVP_PKEY_derive_init(key) <= 0 ||
	    (EVP_PKEY_is_a(job->keys[0], "DH") && EVP_PKEY_CTX_set_dh_pad(key, 1) <= 0) ||
	    EVP_PKEY_derive_set_peer(key, job->keys[1]) <= 0 ||
	    EVP_PKEY_derive(key, out, &len) <= 0)
		return false;
	job->out.len = len;
	return true;
}

static bool agree_is_slow(const struct web_job *job)
{
	/* OpenSSL checks the peer, which costs as much again, on the peer's own curve. */
	return web_key_is_slow(job) ||
	       web_key_kind_of(job->keys[0]) != web_key_kind_of(job->keys[1]);
}

/* The first number of each of the other jobs is the curve's NID. */

static bool curve_is_slow(const struct web_job *job)
{
	return job->numbers[0] != NID_X9_62_prime256v1;
}

static EC_GROUP *new_group(const struct web_job *job)
{
	return EC_GROUP_new_by_curve_name((int)job->numbers[0]);
}

static EC_POINT *read_point(const EC_GROUP *group, struct weft_str bytes)
{
	EC_POINT *point = group ? EC_POINT_new(group) : NULL;

	if (point && EC_POINT_oct2point(group, point, web_octets(bytes), bytes.len, NULL) &&
	    !EC_POINT_is_at_infinity(group, point))
		return point;
	EC_POINT_free(point);
	return NULL;
}

static bool put_point(struct web_job *job, const EC_GROUP *group, const EC_POINT *point, int form)
{
	size_t len = EC_POINT_point2oct(group, point, form, NULL, 0, NULL);
	unsigned char *out = web_job_room(job, len);

	job->out.len = len;
	return len && out && EC_POINT_point2oct(group, point, form, out, len, NULL);
}

static bool random_scalar(struct web_job *job)
{
	SSL_AUTO(EC_KEY) *key = EC_KEY_new_by_curve_name((int)job->numbers[0]);

	return key && EC_KEY_generate_key(key) &&
	       node_job_put_number(job, EC_KEY_get0_private_key(key), 0);
}

static bool public_point(struct web_job *job)
{
	SSL_AUTO(EC_GROUP) *group = new_group(job);
	SSL_AUTO(BIGNUM) *scalar = node_number_of(job->in[0]);
	SSL_AUTO(EC_POINT) *point = group ? EC_POINT_new(group) : NULL;

	if (!point || !scalar)
		return false;
	if (BN_is_zero(scalar) || BN_cmp(scalar, EC_GROUP_get0_order(group)) >= 0)
		return node_job_fail(job, "ERR_CRYPTO_INVALID_KEYTYPE",
				     "Private key is not valid for specified curve.");
	BN_set_flags(scalar, BN_FLG_CONSTTIME);
	return EC_POINT_mul(group, point, scalar, NULL, NULL, NULL) &&
	       put_point(job, group, point, POINT_CONVERSION_UNCOMPRESSED);
}

/* The job's second number is the form to give. */
static bool convert_point(struct web_job *job)
{
	SSL_AUTO(EC_GROUP) *group = new_group(job);
	SSL_AUTO(EC_POINT) *point = read_point(group, job->in[0]);

	if (!point)
		return node_job_fail(job, "ERR_CRYPTO_OPERATION_FAILED",
				     "Failed to convert Buffer to EC_POINT");
	return put_point(job, group, point, (int)job->numbers[1]);
}

/* The job has a scalar that public_point() has accepted, and the peer's point. */
static bool shared_secret(struct web_job *job)
{
	SSL_AUTO(EC_KEY) *key = EC_KEY_new_by_curve_name((int)job->numbers[0]);
	SSL_AUTO(EC_POINT) *peer = read_point(key ? EC_KEY_get0_group(key) : NULL, job->in[1]);
	SSL_AUTO(BIGNUM) *scalar = node_number_of(job->in[0]);
	unsigned char *out = web_job_room(job, MAX_SECRET_LEN);
	int len;

	if (!peer)
		return node_job_fail(job, "ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY",
				     "Public key is not valid for specified curve");
	if (!scalar || !out || !EC_KEY_set_private_key(key, scalar))
		return false;
	len = ECDH_compute_key(out, MAX_SECRET_LEN, peer, key, NULL);
	job->out.len = max(len, 0);
	return len > 0;
}

NODE_OPERATION(agree, "kk", .is_slow = agree_is_slow)
NODE_OPERATION(random_scalar, "n", .is_slow = curve_is_slow)
NODE_OPERATION(public_point, "nb", .is_slow = curve_is_slow)
NODE_OPERATION(convert_point, "nbn", .is_slow = curve_is_slow)
NODE_OPERATION(shared_secret, "nbb", .is_slow = curve_is_slow)

static const JSCFunctionListEntry functions[] = {
	NODE_JOB("agree", agree),
	NODE_JOB("randomScalar", random_scalar),
	NODE_JOB("publicPoint", public_point),
	NODE_JOB("convertPoint", convert_point),
	NODE_JOB("sharedSecret", shared_secret),
};

JS_MODULE("native:node/crypto/agree", JS_EXPORTS(functions));
