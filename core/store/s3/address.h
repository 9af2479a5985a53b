/* Where the operator keeps R2, and with what credentials. It is fixed at start-up. */
#ifndef WEFT_STORE_S3_ADDRESS_H
#define WEFT_STORE_S3_ADDRESS_H

#include <weft/dns.h>

#include "store/s3/sigv4.h"

#define S3_MAX_HOST WEFT_DNS_MAX_NAME

/**
 * struct s3_address - its texts end in a NUL
 * @authority: for the Host header
 * @base:      the path of the bucket, with a slash before it; empty if it is part of @host
 * @root:      what all names begin with; empty, or ending in a slash
 * @token:     of temporary credentials, or empty
 * @timeout:   how long the store may make no progress, in nanoseconds
 */
struct s3_address {
	bool https;
	uint16_t port;
	char host[S3_MAX_HOST + 1], authority[S3_MAX_HOST + sizeof(":65535")];
	char base[128], root[256];
	char id[256], secret[SIGV4_MAX_SECRET + 1], region[64], token[8192];
	uint64_t timeout;
};

/**
 * s3_address_parse() - read the value of r2-url, and the AWS_* variables that it leaves open
 * @variable: as getenv()
 *
 * Return: NULL, or what is wrong, in words that quote nothing.
 */
const char *s3_address_parse(struct s3_address *address, const char *url,
			     char *(*variable)(const char *name));

/** s3_choose() - have R2 kept at @url. Context: before any thread starts. Return: as above. */
const char *s3_choose(const char *url);

/** s3_chosen() - NULL if R2 is kept in files */
const struct s3_address *s3_chosen(void);

#endif
