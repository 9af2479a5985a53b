/* What the native parts of a Durable Object's storage share. All is for the agent's stack. */
#ifndef WEFT_WORKERS_OBJECT_STORAGE_INTERNAL_H
#define WEFT_WORKERS_OBJECT_STORAGE_INTERNAL_H

#include "store/object.h"
#include "workers/storage/job.h"

#define STORAGE_FAILED "Durable Object storage failed: "

/**
 * struct session - one instance's use of its object's database
 * @closing: the job that ends it, which is made in advance as a kill could not make it
 * @changes: what the next job is to apply first
 * @closed:  the cursors that it is to close
 * @batches: those that have a cursor
 * @written: see &object_job.follows
 * @committing: how many of its commits are under way
 * @emptied: it has deleted everything at some time
 * @failed:  a write has been lost, or the session is closed
 */
struct session {
	struct js_native closing;
	struct weft_buf changes, closed;
	struct weft_list batches;
	uint64_t written;
	unsigned int committing;
	bool in_transaction, emptied, failed;
};

/**
 * struct batch - some rows of a query
 * @session: its cursor's; NULL if it has none, or has passed that on
 * @bytes:   what follows @result
 */
struct batch {
	struct session *session;
	struct weft_list link;
	struct sql_result result;
	char *bytes;
};

/* session.c */

/** session_of() - NULL if it threw, as it does once the session has failed */
struct session *session_of(JSContext *ctx, JSValueConst value);

/** session_step() - apply the changes, take @step, and wait. Return: an array of values, or a batch. */
JSValue session_step(JSContext *ctx, struct session *session, enum object_step step,
		     const struct weft_buf *input);

/* batch.c */

/** batch_new() - a copy of a job's @result; @session closes its cursor once it is collected */
JSValue batch_new(JSContext *ctx, struct session *session, const char *result);

/** batch_forget_cursor() - it is no longer this batch's to close */
void batch_forget_cursor(struct batch *batch);

/* values.c */

/** values_read() - an array of what a job has given, with each blob as a string of bytes */
JSValue values_read(JSContext *ctx, struct weft_str packed);

/** values_pack() - sql_put_parameter() for each item of the array @values */
int values_pack(JSContext *ctx, struct weft_buf *to, JSValueConst values);

#endif
