/* A D1 database: where it is kept, and the transaction in which each of its jobs runs. */
#ifndef WEFT_STORE_D1_H
#define WEFT_STORE_D1_H

#include "store/sql.h"

extern const struct database_kind d1_database;

/* The members of a &struct store_job_type whose @run calls d1_transact(), and its queries' hook. */
#define D1_JOB .store = STORE_D1, .database = &d1_database, .mode = STORE_RAW, .lazy = true
#define D1_QUERY .before_write = database_before_write

/** d1_put_path() - append to @path that of the database called @name, within its vault */
void d1_put_path(struct weft_buf *path, struct weft_str name);

/**
 * d1_transact() - run @steps in one transaction, which is undone if they fail
 *
 * It takes the lock for writing only when a statement writes. The job then ends once all that it has
 * written or seen is on disk. Pragmas last as long as the transaction.
 */
int d1_transact(struct store_job *job, int (*steps)(struct store_job *job));

#endif
