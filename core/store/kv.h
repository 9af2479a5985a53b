/*
 * KV: a request, its result, and the table of operations that each back end has.
 *
 * A request is a job, and is submitted as "store/job.h" says. Its maker has checked the limits.
 */
#ifndef WEFT_STORE_KV_H
#define WEFT_STORE_KV_H

#include "store/job.h"

#define KV_DATABASE "kv.sqlite"

/* Cloudflare's limits. That on a value is also the one on all values of a bulk read. */
#define KV_MAX_KEY 512
#define KV_MAX_METADATA 1024
#define KV_MAX_VALUE (25 * MIB)
#define KV_MAX_BULK_KEYS 100
#define KV_MAX_PAGE 1000

enum kv_verb {
	KV_GET,
	KV_LIST,
	KV_PUT,
	KV_DELETE,
	KV_VERBS
};

/**
 * struct kv_request - what it points to lasts until it is done
 * @space:      the namespace, as vault_put_name() gives it
 * @now:        seconds since 1970; an entry whose expiration is not after this does not exist
 * @keys:       KV_GET has @count of them, and KV_PUT and KV_DELETE one. KV_LIST has two, and gives
 *              the first @count entries that are not before the one, and are before the other.
 * @metadata:   for KV_PUT, as are the next two; empty for none
 * @expiration: 0 for never
 *
 * &kv_backend.extra bytes follow it, zeroed, for the back end.
 */
struct kv_request {
	struct store_job job;
	struct weft_str space;
	int64_t now;
	const struct weft_str *keys;
	size_t count;
	struct weft_str metadata, value;
	int64_t expiration;
};

/**
 * struct kv_entry - one of a result
 *
 * KV_GET gives one for each key, with only @found, @metadata and @value. KV_LIST gives all but
 * @value. Each string has a NUL after it.
 */
struct kv_entry {
	bool found;
	int64_t expiration;
	struct weft_str key, metadata, value;
};

/** kv_next_entry() - take the first entry off @result; false if there is none */
bool kv_next_entry(struct weft_str *result, struct kv_entry *entry);

/* A KV_GET whose values are over the limit fails with -EFBIG. */
struct kv_backend {
	struct store_job_type verbs[KV_VERBS];
	size_t extra;
};

extern const struct kv_backend kv_on_sqlite, kv_on_redis;

/** kv_backend() - the one that this process uses */
const struct kv_backend *kv_backend(void);

/* For the back ends. */

/**
 * kv_add_entry() - append to the result; if the value's data is NULL, only room is made for it
 *
 * Return: where the value is, until the next call; or NULL if the job has failed.
 */
char *kv_add_entry(struct kv_request *request, const struct kv_entry *entry);

/** kv_count_value() - add @len to the @total of a read. Return: 0, or -EFBIG past the limit. */
int kv_count_value(struct kv_request *request, size_t *total, size_t len);

/*
 * The sweeper deletes expired entries from SQLite, so that they leave the quota without a request.
 * Context: a runtime's thread that serves no requests, and the same one for both.
 */
void kv_sweeper_start(void);
void kv_sweeper_stop(void);

/** kv_sweeper_notify() - a vault is new, or has had its files replaced. Context: any thread. */
void kv_sweeper_notify(void);

#endif
