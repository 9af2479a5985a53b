/* Large numbers, as big-endian bytes: primes, and the arithmetic of Diffie-Hellman. */
#include "node/crypto/crypto.h"

#define MAX_NUMBER_LEN (NODE_MAX_PRIME_BITS / 8)

SSL_DEFINE_AUTO(BN_GENCB, BN_GENCB_free)

bool node_job_put_number(struct web_job *job, const BIGNUM *number, int len)
{
	int size = max(len, BN_num_bytes(number));
	unsigned char *out = web_job_room(job, size);

	if (!out || BN_bn2binpad(number, out, size) < 0)
		return false;
	job->out.len += size;
	return true;
}

static int keep_going(int stage, int count, BN_GENCB *callback)
{
	return weft_work_poll();
}

static BN_GENCB *new_poller(void)
{
	BN_GENCB *poller = BN_GENCB_new();

	if (poller)
		BN_GENCB_set(poller, keep_going, NULL);
	return poller;
}

/*
 * With a @modulus, the prime is one less than a multiple of it. Other remainders could keep OpenSSL
 * in its sieve for ever, where it does not call back.
 */
static bool find_prime(BIGNUM *prime, int bits, bool safe, uint32_t modulus)
{
	SSL_AUTO(BN_GENCB) *poller = new_poller();
	SSL_AUTO(BIGNUM) *add = BN_new();
	SSL_AUTO(BIGNUM) *rem = BN_new();

	return poller && add && rem && BN_set_word(add, modulus) && BN_set_word(rem, modulus - 1) &&
	       BN_generate_prime_ex(prime, bits, safe, modulus ? add : NULL, modulus ? rem : NULL,
				    poller);
}

bool node_safe_prime(BIGNUM *prime, int bits, uint32_t generator)
{
	return find_prime(prime, bits, true, generator == 2 ? 24 : generator == 5 ? 60 : 12);
}

static bool too_long(struct web_job *job)
{
	return web_job_fail(job, "The number is over 8192 bits");
}

/* The job's numbers are the bits, whether the prime is safe, and the modulus or 0. */
static bool generate_prime(struct web_job *job)
{
	SSL_AUTO(BIGNUM) *prime = BN_new();

	if (job->numbers[0] > NODE_MAX_PRIME_BITS)
		return too_long(job);
	return prime && find_prime(prime, (int)job->numbers[0], job->numbers[1], job->numbers[2]) &&
	       node_job_put_number(job, prime, 0);
}

/* The job's numbers are the bits and the generator. */
static bool generate_group(struct web_job *job)
{
	SSL_AUTO(BIGNUM) *prime = BN_new();

	if (job->numbers[0] > NODE_MAX_PRIME_BITS)
		return too_long(job);
	return prime && node_safe_prime(prime, (int)job->numbers[0], job->numbers[1]) &&
	       node_job_put_number(job, prime, 0);
}

static bool check_prime(struct web_job *job)
{
	SSL_AUTO(BN_GENCB) *poller = new_poller();
	SSL_AUTO(BIGNUM) *number = node_number_of(job->in[0]);
	int verdict;

	if (!poller || !number)
		return false;
	if (BN_num_bits(number) > NODE_MAX_PRIME_BITS)
		return too_long(job);
	verdict = BN_check_prime(number, NULL, poller);
	job->verified = verdict == 1;
	return verdict >= 0;
}

/* The job has the base, a secret exponent and an odd modulus. The result is as long as that. */
static bool power(struct web_job *job)
{
	SSL_AUTO(BIGNUM) *base = node_number_of(job->in[0]);
	SSL_AUTO(BIGNUM) *exponent = node_number_of(job->in[1]);
	SSL_AUTO(BIGNUM) *modulus = node_number_of(job->in[2]);
	SSL_AUTO(BIGNUM) *result = BN_new();
	SSL_AUTO(BN_CTX) *scratch = BN_CTX_new();

	if (!base || !exponent || !modulus || !result || !scratch)
		return false;
	if (BN_num_bytes(base) > MAX_NUMBER_LEN || BN_num_bytes(exponent) > MAX_NUMBER_LEN ||
	    BN_num_bytes(modulus) > MAX_NUMBER_LEN)
		return too_long(job);
	return BN_mod_exp_mont_consttime(result, base, exponent, modulus, scratch, NULL) &&
	       node_job_put_number(job, result, BN_num_bytes(modulus));
}

/* The job's number is that of a MODP group of RFC 2409 or RFC 3526. */
static bool group_prime(struct web_job *job)
{
	static BIGNUM *(*const groups[])(BIGNUM *) = {
		[1] = BN_get_rfc2409_prime_768,	  [2] = BN_get_rfc2409_prime_1024,
		[5] = BN_get_rfc3526_prime_1536,  [14] = BN_get_rfc3526_prime_2048,
		[15] = BN_get_rfc3526_prime_3072, [16] = BN_get_rfc3526_prime_4096,
		[17] = BN_get_rfc3526_prime_6144, [18] = BN_get_rfc3526_prime_8192,
	};
	SSL_AUTO(BIGNUM) *prime = NULL;

	if (job->numbers[0] >= ARRAY_SIZE(groups) || !groups[job->numbers[0]])
		return node_job_fail(job, "ERR_CRYPTO_UNKNOWN_DH_GROUP", "Unknown DH group");
	prime = groups[job->numbers[0]](NULL);
	return prime && node_job_put_number(job, prime, 0);
}

NODE_OPERATION(generate_prime, "nnn", .is_slow = web_always_slow)
NODE_OPERATION(generate_group, "nn", .is_slow = web_always_slow)
NODE_OPERATION(check_prime, "b", .is_slow = web_always_slow, .result = WEB_JOB_VERDICT)
NODE_OPERATION(power, "bbb", .is_slow = web_always_slow)
NODE_OPERATION(group_prime, "n")

static const JSCFunctionListEntry functions[] = {
	NODE_JOB("generatePrime", generate_prime), NODE_JOB("generateGroup", generate_group),
	NODE_JOB("checkPrime", check_prime),	   NODE_JOB("power", power),
	NODE_JOB("groupPrime", group_prime),
};

JS_MODULE("native:node/crypto/numbers", JS_EXPORTS(functions));
