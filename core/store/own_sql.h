/*
 * weft's own statements, with parameters and results in the form of "store/sql_values.h". All is for
 * &store_job_type.run, and records any failure in the job.
 */
#ifndef WEFT_STORE_OWN_SQL_H
#define WEFT_STORE_OWN_SQL_H

#include "store/database.h"
#include "store/sql_values.h"

/** sql_own_statement() - database_statement(), with @count @values bound and borrowed */
sqlite3_stmt *sql_own_statement(struct store_job *job, const char *sql,
				const struct sql_value *values, int count);

/* These append to the job's result, and return 0 or a negative errno. */

int sql_give(struct store_job *job, const struct sql_value *value);
int sql_give_null(struct store_job *job);

/** sql_give_row() - each column of the row that @statement is at */
int sql_give_row(struct store_job *job, sqlite3_stmt *statement);

/** sql_give_one() - run a statement that has at most one row, and give that or a null */
int sql_give_one(struct store_job *job, const char *sql, const struct sql_value *values, int count);

#endif
