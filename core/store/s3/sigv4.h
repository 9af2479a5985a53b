/* Version 4 of AWS's request signatures, for S3. Any thread may sign. */
#ifndef WEFT_STORE_S3_SIGV4_H
#define WEFT_STORE_S3_SIGV4_H

#include <weft/http.h>

#define SIGV4_MAX_SECRET 256

struct sigv4_key {
	const char *id, *secret, *region;
};

/**
 * struct sigv4_request - all in canonical form already
 * @query:   its parameters are sorted, and each has a "="
 * @headers: sorted, with names in small letters, and no run of spaces in a value
 * @payload: the value of x-amz-content-sha256
 * @time:    that of x-amz-date, as in "20130524T000000Z"
 */
struct sigv4_request {
	struct weft_str method, path, query;
	const struct weft_http_header *headers;
	size_t header_count;
	const char *payload, *time;
};

/** sigv4_sign() - append the value of Authorization to @out. Return: 0, or -ENOMEM. */
int sigv4_sign(const struct sigv4_key *key, const struct sigv4_request *request,
	       struct weft_buf *out);

/** sigv4_escape() - append @text as a canonical path has it, or a query's value */
void sigv4_escape(struct weft_buf *out, struct weft_str text, bool is_path);

#endif
