/* A D1 database's path and its transactions. */
#include "store/d1.h"

#include "store/internal.h"

const struct database_kind d1_database = { .open = sql_open, .close = sql_close };

void d1_put_path(struct weft_buf *path, struct weft_str name)
{
	weft_buf_puts(path, "d1/");
	vault_put_name(path, name);
	weft_buf_puts(path, ".sqlite");
}

/* A statement that has just been prepared is too short to be interrupted. */
static int roll_back(struct store_job *job)
{
	sqlite3 *sql = job->database->sql;
	int code = sqlite3_get_autocommit(sql) ? SQLITE_OK :
						 sqlite3_exec(sql, "ROLLBACK", NULL, NULL, NULL);

	return code ? database_fail(job, code) : 0;
}

static int commit(struct store_job *job)
{
	sqlite3_stmt *statement = database_statement(job, "COMMIT");
	int code;

	if (!statement)
		return job->error;
	if (sqlite3_txn_state(job->database->sql, "main") == SQLITE_TXN_WRITE &&
	    database_recount(job, true))
		return job->error;
	code = sqlite3_step(statement);
	return code == SQLITE_DONE ? 0 : sql_fail(job, code);
}

int d1_transact(struct store_job *job, int (*steps)(struct store_job *job))
{
	int err;

	job->wants_sync = true;
	/* The last job's transaction is still open if there was no memory to undo it. */
	err = roll_back(job) ?: database_run(job, "BEGIN") ?: steps(job);
	sql_reset(job);
	err = err ?: commit(job);
	if (err)
		roll_back(job);
	return err;
}
