/* The jobs of a Durable Object's database. Its two tables are made by their first write. */
#include "store/object.h"

#include <errno.h>
#include <stdlib.h>

#include "store/own_sql.h"

/* In bytes. Many cursors are left after their first row, so the first batch is small. */
#define FIRST_BATCH (64 * KIB)
#define LATER_BATCH (512 * KIB)

#define KEYS "_cf_KV"
#define METADATA OBJECT_METADATA

const struct database_kind object_database = { .open = sql_open, .close = sql_close };

struct object_session *object_session_new(void)
{
	static uint64_t last_serial;
	struct object_session *session = calloc(1, sizeof(*session));

	if (!session)
		return NULL;
	ref_init(&session->ref, free);
	session->serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
	return session;
}

static bool in_transaction(struct store_job *job)
{
	return !sqlite3_get_autocommit(job->database->sql);
}

static int begin(struct store_job *job)
{
	return in_transaction(job) ? 0 : database_run(job, "BEGIN");
}

/* Return: 1, 0, or a negative errno. It only looks at the schema in memory. */
static int has_table(struct store_job *job, const char *name)
{
	int code = sqlite3_table_column_metadata(job->database->sql, "main", name, NULL, NULL, NULL,
						 NULL, NULL, NULL);

	if (code == SQLITE_OK || code == SQLITE_ERROR)
		return code == SQLITE_OK;
	return database_fail(job, code);
}

static int need_table(struct store_job *job, const char *name, const char *create)
{
	int found = has_table(job, name);

	return found ? min(found, 0) : database_run(job, create);
}

static int run_if_table(struct store_job *job, const char *name, const char *sql)
{
	int found = has_table(job, name);

	return found > 0 ? database_run(job, sql) : found;
}

/* Keys. */

static int put(struct store_job *job, const char **at)
{
	struct sql_value key = sql_take_value(at), value = sql_take_value(at);
	sqlite3 *sql = job->database->sql;
	sqlite3_int64 tenants_row = sqlite3_last_insert_rowid(sql);
	/* Without a rowid, each comparison of keys would read a large value as well. */
	int err = need_table(job, KEYS, "CREATE TABLE " KEYS " (key TEXT PRIMARY KEY, value BLOB)");
	sqlite3_stmt *statement;

	if (err)
		return err;
	statement = sql_own_statement(job,
				      "INSERT INTO " KEYS " VALUES (?1, ?2) "
				      "ON CONFLICT (key) DO UPDATE SET value = ?2",
				      (struct sql_value[]){ key, value }, 2);
	err = statement ? database_step(job, statement) : job->error;
	sqlite3_set_last_insert_rowid(sql, tenants_row);
	return err;
}

static int delete_key(struct store_job *job, const char **at)
{
	struct sql_value key = sql_take_value(at);
	int found = has_table(job, KEYS);
	sqlite3_stmt *statement;

	if (found <= 0)
		return found;
	statement = sql_own_statement(job, "DELETE FROM " KEYS " WHERE key = ?", &key, 1);
	return statement ? database_step(job, statement) : job->error;
}

static int get_keys(struct store_job *job, struct weft_str keys, const char *select)
{
	int has_keys = has_table(job, KEYS), err = min(has_keys, 0);

	for (const char *at = keys.data; !err && at < keys.data + keys.len;) {
		struct sql_value key = sql_take_value(&at);

		err = has_keys ? sql_give_one(job, select, &key, 1) : sql_give_null(job);
	}
	return err;
}

/* A tenant that has changed the language's built-ins may have had any values packed. */
static struct sql_value take_input(struct weft_str *input)
{
	const char *end = input->data + input->len;
	struct sql_value value = { .type = SQL_NULL };

	if (input->len)
		value = sql_take_value(&input->data);
	input->len = end - input->data;
	return value;
}

static double take_number(struct weft_str *input)
{
	struct sql_value value = take_input(input);

	return value.type == SQL_REAL ? value.real : 0;
}

static int list_keys(struct store_job *job, struct weft_str input)
{
	struct sql_value range[2] = { take_input(&input) };
	int found = has_table(job, KEYS);
	sqlite3_stmt *statement;
	double limit;
	bool reverse;

	range[1] = take_input(&input);
	reverse = take_number(&input) > 0;
	limit = take_number(&input);
	if (found <= 0)
		return found;
	/* Every text is less than any blob. */
	if (range[1].type == SQL_NULL)
		range[1] = (struct sql_value){ SQL_BLOB, .bytes = WEFT_STR("") };
	statement = sql_own_statement(
		job,
		reverse ? "SELECT * FROM " KEYS " WHERE key >= ? AND key < ? ORDER BY key DESC" :
			  "SELECT * FROM " KEYS " WHERE key >= ? AND key < ? ORDER BY key",
		range, 2);
	if (!statement)
		return job->error;
	for (int64_t count = 0;
	     (double)count < limit && (found = database_step(job, statement)) > 0; count++) {
		if (job->result.len >= LATER_BATCH)
			return sql_give_null(job);
		if (sql_give_row(job, statement))
			return job->error;
	}
	return min(found, 0);
}

/* The alarm. */

/* The row has all that the index of alarms needs, so that this can be made anew from it. */
static int set_alarm(struct store_job *job, const char **at)
{
	struct sql_value row[4];
	sqlite3_stmt *statement;

	for (size_t i = 0; i < ARRAY_SIZE(row); i++)
		row[i] = sql_take_value(at);
	if (need_table(job, METADATA,
		       "CREATE TABLE " METADATA " (alarm INTEGER, class TEXT, id TEXT PRIMARY KEY, "
		       "name TEXT) WITHOUT ROWID"))
		return job->error;
	statement =
		sql_own_statement(job,
				  "INSERT INTO " METADATA " VALUES (?1, ?2, ?3, ?4) ON CONFLICT "
				  "(id) DO UPDATE SET alarm = ?1, name = coalesce(?4, name)",
				  row, ARRAY_SIZE(row));
	return statement ? database_step(job, statement) : job->error;
}

static int get_alarm(struct store_job *job)
{
	int found = has_table(job, METADATA);

	return found > 0 ? sql_give_one(job, "SELECT alarm FROM " METADATA, NULL, 0) : found;
}

/* The whole database. */

static int delete_all(struct store_job *job, const char *at)
{
	int err = begin(job)		    ?:
			  sql_drop_all(job) ?:
					      database_run(job, "DROP TABLE IF EXISTS " KEYS);

	if (err || !sql_take_value(&at).integer)
		return err;
	return database_run(job, "DROP TABLE IF EXISTS " METADATA);
}

static int give_size(struct store_job *job)
{
	struct sql_value size = { SQL_INTEGER, .integer = database_size(job) };

	return size.integer < 0 ? (int)size.integer : sql_give(job, &size);
}

/* Return: 1, 0, or a negative errno. */
static int has_row(struct store_job *job, const char *select)
{
	sqlite3_stmt *statement = database_statement(job, select);
	int found = statement ? database_step(job, statement) : job->error;

	sqlite3_reset(statement);
	return found;
}

/* Objects that clear up after themselves would otherwise fill the quota with empty databases. */
static int remove_if_empty(struct store_job *job)
{
	int found = has_row(job, "SELECT 1 FROM sqlite_master WHERE name NOT IN "
				 "('" METADATA "', 'sqlite_sequence', 'sqlite_stat1')");

	if (!found && (found = has_table(job, METADATA)) > 0)
		found = has_row(job, "SELECT 1 FROM " METADATA);
	return found ? min(found, 0) : database_remove(job);
}

static int apply_change(struct store_job *job, const char **at)
{
	switch ((enum object_change)(*(*at)++)) {
	case OBJECT_PUT:
		return put(job, at);
	case OBJECT_DELETE:
		return delete_key(job, at);
	case OBJECT_SET_ALARM:
		return set_alarm(job, at);
	case OBJECT_DELETE_ALARM:
		return run_if_table(job, METADATA, "DELETE FROM " METADATA);
	case OBJECT_SAVE:
		return database_run(job, "SAVEPOINT _cf_transaction");
	case OBJECT_UNDO:
		return database_run(job, "ROLLBACK TO _cf_transaction");
	default:
		return database_run(job, "RELEASE _cf_transaction");
	}
}

static int apply_changes(struct store_job *job, struct weft_str changes)
{
	int err = changes.len ? begin(job) : 0;

	for (const char *at = changes.data; !err && at < changes.data + changes.len;)
		err = apply_change(job, &at);
	return err;
}

static int exec(struct store_job *job, struct weft_str input)
{
	struct sql_value text = take_input(&input);

	if (text.type != SQL_TEXT)
		return store_fail(job, -EINVAL, "the query must be a string");
	return sql_exec(job, &(struct sql_query){ .text = text.bytes,
						  .values = input,
						  .batch = FIRST_BATCH,
						  .before_write = begin });
}

static int take_step(struct store_job *job, enum object_step step, struct weft_str input)
{
	switch (step) {
	case OBJECT_GET:
		return get_keys(job, input,
				"SELECT CAST(value AS BLOB) FROM " KEYS " WHERE key = ?");
	case OBJECT_HAS:
		return get_keys(job, input, "SELECT 1 FROM " KEYS " WHERE key = ?");
	case OBJECT_LIST:
		return list_keys(job, input);
	case OBJECT_GET_ALARM:
		return get_alarm(job);
	case OBJECT_SIZE:
		return give_size(job);
	case OBJECT_DELETE_ALL:
		return delete_all(job, input.data);
	case OBJECT_EXEC:
		return exec(job, input);
	case OBJECT_FETCH:
		return sql_fetch(job, sql_take_value(&input.data).integer, LATER_BATCH);
	case OBJECT_COMMIT:
		job->wants_sync = true;
		return in_transaction(job) ? database_commit(job) : 0;
	case OBJECT_SYNC:
		job->wants_sync = true;
		return 0;
	default:
		return 0;
	}
}

/* Sessions. */

static int undo_session(struct store_job *job)
{
	sql_reset(job);
	return in_transaction(job) ? database_run(job, "ROLLBACK") : 0;
}

/*
 * A killed instance's memory is freed a little later, so its session may be closed after the next
 * one has begun. That one therefore clears up for itself.
 */
static int take_over(struct store_job *job, const struct object_session *session)
{
	if (job->database->holder == session->serial)
		return 0;
	if (job->database->holder > session->serial)
		return store_fail(job, -ESTALE, "a newer instance of the object has its storage");
	if (undo_session(job))
		return job->error;
	job->database->holder = session->serial;
	/* The last instance may have left a commit that is not yet on disk. */
	job->wants_sync = true;
	return 0;
}

static void close_cursors(struct store_job *job, struct weft_str numbers)
{
	uint64_t cursor;

	for (size_t i = 0; i < numbers.len; i += sizeof(cursor)) {
		memcpy(&cursor, numbers.data + i, sizeof(cursor));
		sql_close_cursor(job, cursor);
	}
}

static int run_in_session(struct object_job *job)
{
	struct object_session *session = job->session;
	struct store_job *base = &job->base;
	bool had_writes;
	int err;

	if (take_over(base, session))
		return base->error;
	if (session->lost || session->applied != job->follows ||
	    session->in_transaction != in_transaction(base))
		return store_fail(base, -EIO, "an earlier write has failed");
	close_cursors(base, job->closed);
	if (apply_changes(base, job->changes))
		return base->error;
	had_writes = in_transaction(base);
	err = take_step(base, job->step, job->input);
	/* SQLite undoes either the statement that failed, or the whole transaction. */
	job->refused = err && job->step != OBJECT_COMMIT && job->step != OBJECT_DELETE_ALL &&
		       (!had_writes || in_transaction(base));
	return err;
}

int object_job_run(struct store_job *base)
{
	struct object_job *job = container_of(base, struct object_job, base);
	struct object_session *session = job->session;
	int err;

	if (job->step == OBJECT_CLOSE)
		return base->database->holder > session->serial ? 0 :
		       undo_session(base)			?:
								  remove_if_empty(base);
	job->started = true;
	err = run_in_session(job);
	session->applied += object_job_writes(job);
	session->lost |= err && !job->refused;
	session->in_transaction = job->in_transaction = in_transaction(base);
	return err;
}
