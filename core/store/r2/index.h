/*
 * The index of a vault's R2 objects: the operations on it, each of which is one job.
 *
 * They know nothing of conditions but &r2_request.expected, and nothing of metadata but that it is
 * text. Keys are UTF-8, and are ordered by their bytes.
 */
#ifndef WEFT_STORE_R2_INDEX_H
#define WEFT_STORE_R2_INDEX_H

#include "store/database.h"
#include "store/r2/content.h"

#define R2_MAX_KEY 1024
#define R2_MAX_PARTS 10000
/* A value of up to this size is kept in the index, which saves two syncs. */
#define R2_MAX_INLINE R2_BLOCK

extern const struct database_kind r2_index_kind;

enum r2_verdict {
	R2_DONE,
	R2_CHANGED, /* the key has another version than was expected, which is the result */
	R2_NO_UPLOAD,
	R2_NO_PART,
};

/**
 * struct r2_request - its submitter sets what the operation uses, and leaves the rest zeroed
 * @key:      or a listing's prefix
 * @expected: unless its @data is NULL, the version that @key must have; empty for none
 * @items:    texts, each after its length as a uint32_t
 * @offset:   if it is negative, it counts from the end
 * @intake:   a reference to a sealed one, in place of @content
 *
 * What comes of it, besides the values in the job's result:
 * @content:  the range of a small object is at the end of that result, and has this length
 * @reader:   or the range of a larger one; whoever takes it sets this to NULL
 * @dropped:  the &struct r2_name of each file that the index names no longer
 * @ran:      only the commit can have failed
 */
struct r2_request {
	struct store_job job;
	struct r2_shelf *shelf;
	struct weft_str bucket, key, metadata, expected, upload, after, delimiter, items, content;
	int64_t offset, length, limit, number;
	struct r2_intake *intake;

	enum r2_verdict verdict;
	struct r2_reader *reader;
	struct weft_buf dropped;
	unsigned int era;
	bool ran;
};

/* In a result, this is followed by @len bytes of text; or @len is -1, and it is the @number. */
struct r2_value {
	int64_t len, number;
};

/*
 * For &store_job_type.run. An object in a result is six values: its key, version, size, etag, time of
 * upload and metadata.
 */

/* The object of @key, if there is one. A get also has @length bytes from @offset, or fewer. */
int r2_head(struct store_job *job);
int r2_get(struct store_job *job);

/* The new object. */
int r2_put(struct store_job *job);

/* Nothing; the keys are the @items. */
int r2_delete(struct store_job *job);

/*
 * Up to @limit entries that come after @after. Each is the number 0 and an object, or 1 and a prefix
 * that ends in the @delimiter. If there are more, the number 2 ends them.
 */
int r2_list(struct store_job *job);

/* The identifier of a new multipart upload. */
int r2_create_upload(struct store_job *job);

/* The etag of the part that @intake becomes, under @number. */
int r2_put_part(struct store_job *job);

/* The number, etag and size of each part, up to @limit. */
int r2_list_parts(struct store_job *job);

/* The new object. The @items are the decimal number and the etag of each of its parts, in order. */
int r2_complete_upload(struct store_job *job);

/* Nothing. */
int r2_abort_upload(struct store_job *job);

/**
 * r2_request_settle() - act on the outcome of a request that is not under way; harmless if repeated
 *
 * This frees all that it holds but its job's result and its @reader.
 *
 * Context: a runtime's thread.
 * Return: whether it has left files to be removed.
 */
bool r2_request_settle(struct r2_request *request);

#endif
