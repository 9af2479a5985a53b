/*
 * Running a tenant's SQL, which is not trusted. All is for &store_job_type.run.
 *
 * The guard judges only what goes through this file. What database_statement() prepares is free to
 * begin transactions and to use the tables whose names begin with "_cf_", which tenants cannot.
 *
 * Each call that can fail records that in the job, and returns the errno. For a statement that is
 * refused that is -EINVAL, with workerd's words as the cause.
 */
#ifndef WEFT_STORE_SQL_H
#define WEFT_STORE_SQL_H

#include "store/database.h"
#include "store/sql_values.h"

/* In bytes, but for the last two. */
#define SQL_MAX_STATEMENT 100000
#define SQL_MAX_VALUE 2200000
#define SQL_MAX_PARAMETERS 100
#define SQL_MAX_COLUMNS 100

/* For &struct database_kind. They use &database.state. */
int sql_open(struct store_job *job);
void sql_close(struct database *database);

/**
 * struct sql_query
 * @text:         one or more statements. Only the last may have parameters, and gives rows.
 * @values:       for those parameters, from sql_put_value()
 * @batch:        leave a cursor once the rows take this many bytes; with 0, give them all. A
 *                statement that writes always runs to its end.
 * @before_write: called before each statement that may write, to begin a transaction; it returns as
 *                a job does. It may be NULL if one is open.
 * @script:       @text is a file's, so it may have no statement, and its BEGIN and COMMIT do nothing.
 *                It may turn foreign keys off until sql_reset(); they are then checked at its end.
 * @failed_at:    optional; after a failure, where in @text the fault or its statement is, or its end
 */
struct sql_query {
	struct weft_str text, values;
	size_t batch;
	int (*before_write)(struct store_job *job);
	bool script;
	size_t *failed_at;
};

/**
 * sql_exec() - run @query, and append a &struct sql_result to the job's result
 *
 * The statements before one that fails are not undone. A few failures, such as a cancellation, a
 * full disk and ON CONFLICT ROLLBACK, undo an open transaction: ask sqlite3_get_autocommit().
 */
int sql_exec(struct store_job *job, const struct sql_query *query);

/** sql_fail() - database_fail(), in workerd's words: for a COMMIT that breaks a deferred key, say */
int sql_fail(struct store_job *job, int code);

/** sql_fetch() - append the next result of @cursor; one that has ended or failed is closed */
int sql_fetch(struct store_job *job, uint64_t cursor, size_t batch);

/** sql_close_cursor() - one that is not open is no error, as no number is used twice */
void sql_close_cursor(struct store_job *job, uint64_t cursor);

/** sql_reset() - close every cursor, and undo the tenant's pragmas */
void sql_reset(struct store_job *job);

/** sql_drop_all() - close every cursor, and drop the tenant's tables and views. In a transaction. */
int sql_drop_all(struct store_job *job);

#endif
