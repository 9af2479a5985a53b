/*
 * What a job sees of its SQLite database. All is for &store_job_type.run.
 *
 * A connection is opened for the first job, and closed when it is idle and others need the room. It
 * stays open while a transaction is, or while a statement has been stepped and not reset.
 */
#ifndef WEFT_STORE_DATABASE_H
#define WEFT_STORE_DATABASE_H

#include <sqlite3.h>

#include "store/job.h"

/**
 * struct database_kind
 * @tables: optional; SQL that makes what a new database starts with, before it has a file
 * @absent: optional; for a job that finds no database, before any is made; it may fail that job
 * @open:   optional; sets up each new connection, for the job that needs it, and returns as that does
 * @close:  optional; frees &database.state and its statements, also after @open has failed
 */
struct database_kind {
	const char *tables;
	int (*absent)(struct store_job *job);
	int (*open)(struct store_job *job);
	void (*close)(struct database *database);
};

/**
 * struct database
 * @state: for its kind; NULL on a new connection. Use sqlite3_malloc(), which is charged.
 * @holder: for its kind too; 0 on a new connection
 * @job:   the one that is running
 */
struct database {
	sqlite3 *sql;
	void *state;
	uint64_t holder;
	struct store_job *job;
};

/**
 * database_statement() - the statement for @sql, a string literal, with nothing bound
 *
 * It is prepared once for each connection, and reset when the job ends.
 *
 * Return: NULL if the job has failed.
 */
sqlite3_stmt *database_statement(struct store_job *job, const char *sql);

/** database_step() - 1 with a row, 0 at the end, or what database_fail() returns */
int database_step(struct store_job *job, sqlite3_stmt *statement);

/** database_run() - step database_statement() of @sql to its end */
int database_run(struct store_job *job, const char *sql);

/** database_commit() - the last step of a STORE_RAW job; a cancellation does not stop it */
int database_commit(struct store_job *job);

/** database_fail() - store_fail() for the result @code of the last call of SQLite */
int database_fail(struct store_job *job, int code);

/** database_before_write() - for a &store_job_type.lazy job: 0, or the errno for it to return */
int database_before_write(struct store_job *job);

/** database_size() - in bytes, as of now; or a negative errno */
int64_t database_size(struct store_job *job);

/**
 * database_remove() - close the database and delete its file, which is on disk when this returns
 *
 * It is the last step of a STORE_RAW job. A transaction that is open is undone first.
 */
int database_remove(struct store_job *job);

#endif
