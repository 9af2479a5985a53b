/*
 * One signed request to the operator's S3 store, for one tenant's bucket, and its answer.
 *
 * Nothing that a request holds can lead out of that bucket's folder. An exchange belongs to one
 * runtime's thread, and fails if the store makes no progress for the address's timeout.
 */
#ifndef WEFT_STORE_S3_EXCHANGE_H
#define WEFT_STORE_S3_EXCHANGE_H

#include <weft/http_client.h>

#include "store/s3/address.h"

enum s3_action {
	S3_HEAD,
	S3_GET,
	S3_LIST,
	S3_LIST_PARTS,
	S3_PUT,
	S3_DELETE,
	S3_CREATE_UPLOAD,
	S3_PUT_PART,
	S3_COMPLETE,
	S3_ABORT,
	S3_ACTIONS,
};

/**
 * struct s3_target
 * @key:    or a listing's prefix
 * @after:  for a listing, unless its @data is NULL; with @beyond, as for s3_put_key()
 * @number: a listing's most entries, a part's number, or the one after which parts are listed
 */
struct s3_target {
	enum s3_action action;
	struct weft_str tenant, bucket, key, upload, after;
	bool beyond;
	int64_t number;
};

/* The headers that a request may have. */
enum {
	S3_IF_MATCH,
	S3_IF_NONE_MATCH,
	S3_RANGE,
	S3_METADATA,
	S3_SENT_HEADERS
};

/* Those of the answer that are kept. */
enum {
	S3_ETAG,
	S3_LENGTH,
	S3_CONTENT_RANGE,
	S3_MODIFIED,
	S3_KEPT_METADATA,
	S3_KEPT_HEADERS
};

/**
 * struct s3_exchange - zeroed, and then given to s3_exchange_init()
 * @changed:  called from the event loop when it has been @answered, and when it has @ended
 * @sent:     for its maker to fill; an empty one is left out
 * @body:     the request's, for its maker to fill; and once it has been @answered, the answer's
 * @from:     in place of the request's @body, the reading end of a pipe of a known length
 * @folder:   what the names of the bucket's objects begin with
 *
 * @error:    0 with a @status and the @kept headers, or a negative errno with a @cause for the tenant
 * @download: in place of an object's @body, a reading end; whoever takes it sets this to NULL
 */
struct s3_exchange {
	void (*changed)(struct s3_exchange *exchange);
	struct weft_buf sent[S3_SENT_HEADERS], body;
	struct weft_pipe *from;
	struct weft_buf folder;

	bool answered, ended;
	int error, status;
	char cause[256];
	struct weft_buf kept[S3_KEPT_HEADERS];
	struct weft_pipe *download;

	const struct s3_address *address;
	enum s3_action action;
	struct weft_ledger *ledger;
	struct weft_io *io;
	struct weft_buf path, query;
	struct weft_http_call *call;
	struct weft_pipe *to, *answer;
	struct weft_timer timer;
};

/** s3_exchange_init() - @ledger pays for all that it holds */
void s3_exchange_init(struct s3_exchange *exchange, const struct s3_address *address,
		      struct weft_ledger *ledger, void (*changed)(struct s3_exchange *));

/**
 * s3_exchange_aim() - set its target, once the @sent headers are filled
 *
 * Return: 0; -ENAMETOOLONG; -ENOENT if no upload can have that identifier; -EINVAL; or -ENOMEM.
 */
int s3_exchange_aim(struct s3_exchange *exchange, const struct s3_target *target);

/** s3_exchange_start() - @client may be NULL, for want of memory; @changed may be called at once */
void s3_exchange_start(struct s3_exchange *exchange, struct weft_http_client *client);

/** s3_exchange_fail() - end it with @error, in any state */
void s3_exchange_fail(struct s3_exchange *exchange, int error, const char *cause);

/** s3_exchange_stop() - let go of all but its buffers, with no callback. Context: any stack. */
void s3_exchange_stop(struct s3_exchange *exchange);
void s3_exchange_clear(struct s3_exchange *exchange);

#endif
