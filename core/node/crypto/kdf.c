/* Key derivation: scrypt, and Web Crypto's PBKDF2 and HKDF with Node's hashes. */
#include "node/crypto/crypto.h"

/* OpenSSL's scrypt cannot be stopped. Within these limits it takes about a second at most. */
#define MAX_SCRYPT_COST (1 << 20)
#define MAX_SCRYPT_BLOCKS 1024
#define MAX_SCRYPT_BYTES (64 * KIB)
#define SCRYPT_BLOCK 128

enum {
	LENGTH,
	COST,
	BLOCK_SIZE,
	PARALLELIZATION
};

static const char *scrypt_fault(const struct web_job *job)
{
	uint64_t blocks = (uint64_t)job->numbers[BLOCK_SIZE] * job->numbers[PARALLELIZATION];

	if (blocks > MAX_SCRYPT_BLOCKS)
		return "Invalid scrypt params: r times p is over 1024";
	if (blocks * job->numbers[COST] > MAX_SCRYPT_COST)
		return "Invalid scrypt params: N times r times p is over 1048576";
	if (job->numbers[LENGTH] > MAX_SCRYPT_BYTES || job->in[1].len > MAX_SCRYPT_BYTES)
		return "Invalid scrypt params: the salt or keylen is over 64 KiB";
	return NULL;
}

/* What is over a limit is refused at once. */
static bool scrypt_is_slow(const struct web_job *job)
{
	return !scrypt_fault(job);
}

static size_t scrypt_memory(const struct web_job *job)
{
	if (scrypt_fault(job))
		return 0;
	/* Besides its table, OpenSSL keeps two copies of the password. */
	return 2 * job->in[0].len +
	       (size_t)SCRYPT_BLOCK * job->numbers[BLOCK_SIZE] *
		       ((size_t)job->numbers[COST] + job->numbers[PARALLELIZATION] + 2);
}

/* The job has the password and the salt. */
static bool scrypt(struct web_job *job)
{
	const char *fault = scrypt_fault(job);
	size_t len = job->numbers[LENGTH];
	unsigned char *out;

	if (fault)
		return node_job_fail(job, "ERR_CRYPTO_INVALID_SCRYPT_PARAMS", fault);
	out = web_job_room(job, len);
	job->out.len = len;
	return out && (!len ||
		       EVP_PBE_scrypt(job->in[0].data, job->in[0].len, web_octets(job->in[1]),
				      job->in[1].len, job->numbers[COST], job->numbers[BLOCK_SIZE],
				      job->numbers[PARALLELIZATION], scrypt_memory(job), out, len));
}

NODE_OPERATION(scrypt, "bbnnnn", .is_slow = scrypt_is_slow, .memory = scrypt_memory)
NODE_OPERATION(web_pbkdf2, "bhbnn", .is_slow = web_pbkdf2_is_slow)
NODE_OPERATION(web_hkdf, "bhbbn", .memory = web_hkdf_memory)

static const JSCFunctionListEntry functions[] = {
	NODE_JOB("scrypt", scrypt),
	NODE_JOB("pbkdf2", web_pbkdf2),
	NODE_JOB("hkdf", web_hkdf),
};

JS_MODULE("native:node/crypto/kdf", JS_EXPORTS(functions));
