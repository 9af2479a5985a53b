/* Running a job on its database: transactions, the quota, statements and SQLite's errors. */
#include <errno.h>

#include "lib/counter.h"
#include "store/internal.h"

/* Deleting or replacing may take a few pages before it frees any, even when the quota is full. */
#define SPARE_PAGES 16

int database_fail(struct store_job *job, int code)
{
	struct db_connection *connection = connection_self;

	switch (code & 0xff) {
	case SQLITE_FULL:
		if (!connection->file_error)
			return vault_fail_quota(job);
		/* fall through */
	case SQLITE_IOERR:
	case SQLITE_CANTOPEN:
		return code == SQLITE_IOERR_NOMEM ?
			       store_fail_memory(job) :
			       store_fail_file(job, connection->file_error ?: -EIO, job->path);
	case SQLITE_CORRUPT:
	case SQLITE_NOTADB:
		return store_fail_file(job, -EBADMSG, job->path);
	case SQLITE_NOMEM:
		return store_fail_memory(job);
	default:
		return store_fail(job, -EINVAL, "%s", sqlite3_errmsg(connection->database.sql));
	}
}

sqlite3_stmt *database_statement(struct store_job *job, const char *sql)
{
	struct kept_statement *kept = connection_self->statements;
	int code;

	while (kept->sql && kept->sql != sql) {
		if (++kept == connection_self->statements + KEPT_STATEMENTS) {
			store_fail(job, -EOVERFLOW, "a kind of database has too many statements");
			return NULL;
		}
	}
	if (kept->sql) {
		sqlite3_reset(kept->statement);
		sqlite3_clear_bindings(kept->statement);
	} else {
		code = sqlite3_prepare_v3(job->database->sql, sql, -1, SQLITE_PREPARE_PERSISTENT,
					  &kept->statement, NULL);
		if (code) {
			database_fail(job, code);
			return NULL;
		}
		kept->sql = sql;
	}
	kept->used = true;
	return kept->statement;
}

/* What they have bound may be the job's own memory. */
static void reset_statements(struct db_connection *connection)
{
	for (struct kept_statement *kept = connection->statements;
	     kept < connection->statements + KEPT_STATEMENTS && kept->sql; kept++) {
		if (!kept->used)
			continue;
		sqlite3_reset(kept->statement);
		sqlite3_clear_bindings(kept->statement);
		kept->used = false;
	}
}

int database_step(struct store_job *job, sqlite3_stmt *statement)
{
	int code = sqlite3_step(statement);

	if (code == SQLITE_ROW || code == SQLITE_DONE)
		return code == SQLITE_ROW;
	return database_fail(job, code);
}

int database_run(struct store_job *job, const char *sql)
{
	sqlite3_stmt *statement = database_statement(job, sql);
	int result = statement ? 1 : job->error;

	while (result > 0)
		result = database_step(job, statement);
	return result;
}

/* SQLite also polls after a statement's last step, and would then not tell of a commit that is made. */
int database_commit(struct store_job *job)
{
	connection_self->interruptible = false;
	return database_run(job, "COMMIT");
}

static int64_t number_of(struct store_job *job, const char *sql)
{
	sqlite3_stmt *statement = database_statement(job, sql);
	int64_t number = statement ? database_step(job, statement) : job->error;

	if (number > 0)
		number = sqlite3_column_int64(statement, 0);
	sqlite3_reset(statement);
	return number;
}

/* The quota. */

/* Free pages exist only within a transaction. Its commit cuts them off, and the pages that map them. */
static int64_t measure(struct store_job *job)
{
	int64_t pages = number_of(job, "PRAGMA page_count");
	int64_t free = pages < 0 ? pages : number_of(job, "PRAGMA freelist_count");

	connection_self->estimated |= free > 0;
	return free < 0 ? free : (pages - free) * PAGE_BYTES;
}

static bool is_writing(sqlite3 *sql)
{
	return sqlite3_txn_state(sql, "main") == SQLITE_TXN_WRITE;
}

int64_t database_size(struct store_job *job)
{
	struct db_connection *connection = connection_self;

	if (connection->commits == connection->counted_commits && !connection->in_write &&
	    !is_writing(job->database->sql))
		return connection->size ?: PAGE_BYTES;
	return measure(job);
}

int database_recount(struct store_job *job, bool within_quota)
{
	struct db_connection *connection = connection_self;
	int64_t size = measure(job), growth;

	if (size < 0)
		return (int)size;
	/* What a lasting transaction has freed is not for other databases, as it may yet be undone. */
	if (job->type->mode == STORE_RAW && is_writing(job->database->sql))
		size = max(size, connection->size);
	growth = size - connection->size;
	if (growth <= 0 || !within_quota)
		store_add_to(&job->vault->bytes, growth);
	else if (store_charge(job, growth))
		return job->error;
	connection->size = size;
	connection->counted_commits = connection->commits;
	connection->in_write = is_writing(job->database->sql);
	return 0;
}

/* This stops a statement that would fill the disk before the count at its end could refuse it. */
static int limit_pages(struct store_job *job)
{
	struct db_connection *connection = connection_self;
	int64_t limit = (connection->size + (int64_t)vault_room(job->vault)) / PAGE_BYTES +
			(job->type->mode == STORE_WRITE ? SPARE_PAGES : 0);
	char sql[64];
	int code;

	if (limit == connection->page_limit)
		return 0;
	sqlite3_snprintf(sizeof(sql), sql, "PRAGMA max_page_count = %lld",
			 (long long)min(limit, (int64_t)INT32_MAX));
	code = sqlite3_exec(job->database->sql, sql, NULL, NULL, NULL);
	if (code)
		return database_fail(job, code);
	connection->page_limit = limit;
	return 0;
}

/* Jobs. */

static void roll_back(struct db_connection *connection)
{
	sqlite3 *sql = connection->database.sql;

	if (!sqlite3_get_autocommit(sql) && sqlite3_exec(sql, "ROLLBACK", NULL, NULL, NULL))
		counter_set(&connection->failure, -EIO);
}

/*
 * After a sync has failed, the kernel may take the log's pages for written, and no later sync would
 * write them. So they are all copied into the database before anything is built on them.
 */
static int repair(struct store_job *job)
{
	struct db_connection *connection = connection_self;
	sqlite3 *sql = connection->database.sql;
	bool had_transaction = !sqlite3_get_autocommit(sql);
	int code, failure;

	queue_await_syncs(connection);
	failure = counter_read(&connection->failure);
	counter_set(&connection->failure, 0);
	roll_back(connection);
	code = connection_empty_log();
	if (code)
		counter_set(&connection->failure, failure);
	if (code || had_transaction)
		return store_fail_file(job, connection->file_error ?: failure, job->path);
	return 0;
}

static int run_steps(struct store_job *job)
{
	struct db_connection *connection = connection_self;
	int err;

	connection->interruptible = true;
	err = job->type->run(job);
	connection->interruptible = false;
	reset_statements(connection);
	return min(err, 0);
}

static int run_in_transaction(struct store_job *job)
{
	int err = database_run(job, "BEGIN IMMEDIATE") ?:
			  run_steps(job)	       ?:
			  database_recount(job, true)  ?:
							 database_commit(job);

	if (err)
		roll_back(connection_self);
	return err;
}

static int run_raw(struct store_job *job)
{
	int err = run_steps(job);

	if (err || !job->database->sql || !is_writing(job->database->sql))
		return err;
	job->wrote = true;
	err = database_recount(job, true);
	if (err)
		roll_back(connection_self);
	return err;
}

static int run_in_mode(struct store_job *job)
{
	if (job->type->mode == STORE_READ)
		return run_steps(job);
	return limit_pages(job)			      ?:
		       job->type->mode == STORE_WRITE ? run_in_transaction(job) :
							run_raw(job);
}

/* What fails here is counted after a later job, and is no failure of this one. */
static void count_outcome(struct store_job *job, int err, uint64_t commits)
{
	struct db_connection *connection = connection_self;
	struct vault *vault = job->vault;
	bool counted = !err && job->type->mode == STORE_WRITE && !connection->estimated;

	job->wrote |= connection->commits != commits;
	if (counted) {
		connection->counted_commits = connection->commits;
		connection->in_write = false;
	} else if (connection->commits != connection->counted_commits ||
		   (connection->in_write && (err || !is_writing(job->database->sql)))) {
		database_recount(job, false);
	}
	reset_statements(connection);
	connection_limit_log();
	if (counter_read(&vault->sql_memory) * 2 > counter_read(&vault->limits.memory))
		sqlite3_db_release_memory(job->database->sql);
}

int database_before_write(struct store_job *job)
{
	return connection_self->fd < 0 ? store_fail(job, -ENOENT, "there is no database") : 0;
}

/* Return: 1 if the job needs a real database after all, and that is open. */
static int run_lazily(struct store_job *job)
{
	int err = connection_run_blank(job, run_steps);

	if (err != -ENOENT)
		return err;
	store_job_clear(job);
	job->error = 0;
	return connection_open(job, true) ?: 1;
}

int database_run_job(struct store_job *job)
{
	struct db_connection *connection = connection_self;
	uint64_t commits;
	int err = 0;

	if (unlikely(job->type->bare))
		return job->type->run(job);
	job->database = &connection->database;
	connection->database.job = job;
	connection->file_error = 0;
	if (!connection->database.sql)
		err = connection_open(job, job->type->mode != STORE_READ && !job->type->optional &&
						   !job->type->lazy);
	else if (unlikely(counter_read(&connection->failure)))
		err = repair(job);
	if (err == -ENOENT && job->type->lazy && (err = run_lazily(job)) <= 0)
		return err;
	job->absent = err == -ENOENT;
	if (err < 0)
		return job->absent ? 0 : err;
	commits = connection->commits;
	connection->estimated = false;
	if (commits == connection->counted_commits && !connection->in_write &&
	    !is_writing(connection->database.sql))
		connection->committed = connection->size;
	err = run_in_mode(job);
	if (connection->database.sql)
		count_outcome(job, err, commits);
	return err;
}

/* An open transaction or a statement that has been stepped holds at least a reading one. */
bool database_is_closable(void)
{
	sqlite3 *sql = connection_self->database.sql;

	if (!sql)
		return true;
	if (!sqlite3_get_autocommit(sql))
		return false;
	for (sqlite3_stmt *statement = NULL; (statement = sqlite3_next_stmt(sql, statement));) {
		if (sqlite3_stmt_busy(statement))
			return false;
	}
	return true;
}
