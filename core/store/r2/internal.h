/* What the files of R2's local store share. All but r2_now() is for &store_job_type.run. */
#ifndef WEFT_STORE_R2_INTERNAL_H
#define WEFT_STORE_R2_INTERNAL_H

#include <dirent.h>
#include <weft/clock.h>

#include "store/r2/index.h"

/* An upload that is neither completed nor aborted lasts a week, as on Cloudflare. */
#define R2_UPLOAD_LIFE_MS (INT64_C(7) * 24 * 60 * 60 * 1000)

/* In milliseconds since 1970. */
static inline int64_t r2_now(void)
{
	return (int64_t)(weft_clock_read(CLOCK_REALTIME) / WEFT_MSEC);
}

static inline struct r2_request *r2_request_of(struct store_job *job)
{
	return container_of(job, struct r2_request, job);
}

static inline struct weft_str r2_name_str(const struct r2_name *name)
{
	return (struct weft_str){ name->text, R2_NAME_LEN };
}

int r2_fail_md5(struct store_job *job);
int r2_fail_replaced(struct store_job *job);

/* rows.c */

/**
 * r2_query() - database_statement() with its parameters bound; NULL if the job has failed
 * @types: a letter for each: 'b' and 't' take a &struct weft_str as a blob and as text, which must
 *         last while it is stepped, and 'n' an int64_t
 */
sqlite3_stmt *r2_query(struct store_job *job, const char *sql, const char *types, ...);

/** r2_step() - database_step(), where @statement may be NULL */
int r2_step(struct store_job *job, sqlite3_stmt *statement);

struct weft_str r2_column(sqlite3_stmt *statement, int column);
int r2_column_name(struct store_job *job, sqlite3_stmt *statement, int column,
		   struct r2_name *name);

int r2_give_text(struct store_job *job, struct weft_str text);
int r2_give_number(struct store_job *job, int64_t number);

/** r2_give_row() - add the first @count columns to the result */
int r2_give_row(struct store_job *job, sqlite3_stmt *statement, int count);

/** r2_next_item() - take one off &r2_request.items; false at their end */
bool r2_next_item(struct weft_str *items, struct weft_str *item);

/** r2_drop_parts() - step @statement, which deletes parts and returns their files, to its end */
int r2_drop_parts(struct r2_request *request, sqlite3_stmt *statement);

/** r2_end_writing() - the last call of each operation that writes, with what that returns */
int r2_end_writing(struct r2_request *request, int err);

/* objects.c */

/* @content has NULL for @data if the bytes are in the parts of @version. */
struct r2_object {
	struct r2_name version;
	int64_t size;
	struct weft_str etag, metadata, content;
};

/** r2_store_object() - put @object in place of any with the request's key, and add it to the result */
int r2_store_object(struct r2_request *request, const struct r2_object *object);

/** r2_store_part() - have the index name the file of the request's intake */
int r2_store_part(struct r2_request *request, struct weft_str owner, int64_t number);

/* stamp.c */

/* An index that has never named a file has 0 for its @identity. */
struct r2_stamp {
	uint32_t identity, count;
};

int r2_stamp_read(struct store_job *job, struct r2_stamp *stamp);

/** r2_stamp_advance() - the index is taking a file */
int r2_stamp_advance(struct store_job *job);

/** r2_stamp_copy() - keep beside the index a @stamp that it has on disk. For a job of the index. */
int r2_stamp_copy(struct store_job *job, struct r2_stamp stamp);

/* For &database_kind.open and &database_kind.absent. */
int r2_check_stamp(struct store_job *job);
int r2_check_no_files(struct store_job *job);

/* sweep.c */

/* All zeroes, it has not begun. */
struct r2_sweep {
	DIR *folder;
	int fd;
	unsigned int era;
	bool expired, ended;
};

/** r2_sweep_step() - a bounded part of a sweep; its result has the &struct r2_name of each orphan */
int r2_sweep_step(struct store_job *job, struct r2_shelf *shelf, struct r2_sweep *sweep);
void r2_sweep_clear(struct vault *vault, struct r2_sweep *sweep);

#endif
