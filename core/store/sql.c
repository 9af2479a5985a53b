/* Running a tenant's queries: their parameters, rows, cursors, figures and errors. */
#include <errno.h>

#include "store/sql_guard.h"
#include "store/sql_text.h"

#define MAX_CURSORS 1000

/* Errors. */

#define NAMED(code) \
	case code:  \
		return #code

static const char *name_of(int code)
{
	switch (code) {
		NAMED(SQLITE_ERROR);
		NAMED(SQLITE_ABORT);
		NAMED(SQLITE_ABORT_ROLLBACK);
		NAMED(SQLITE_AUTH);
		NAMED(SQLITE_BUSY);
		NAMED(SQLITE_CONSTRAINT);
		NAMED(SQLITE_CONSTRAINT_CHECK);
		NAMED(SQLITE_CONSTRAINT_DATATYPE);
		NAMED(SQLITE_CONSTRAINT_FOREIGNKEY);
		NAMED(SQLITE_CONSTRAINT_NOTNULL);
		NAMED(SQLITE_CONSTRAINT_PRIMARYKEY);
		NAMED(SQLITE_CONSTRAINT_ROWID);
		NAMED(SQLITE_CONSTRAINT_TRIGGER);
		NAMED(SQLITE_CONSTRAINT_UNIQUE);
		NAMED(SQLITE_CORRUPT);
		NAMED(SQLITE_CORRUPT_VTAB);
		NAMED(SQLITE_LOCKED);
		NAMED(SQLITE_MISMATCH);
		NAMED(SQLITE_RANGE);
		NAMED(SQLITE_READONLY);
		NAMED(SQLITE_TOOBIG);
	default:
		return NULL;
	}
}

int sql_fail(struct store_job *job, int code)
{
	struct sql_guard *guard = job->database->state;
	sqlite3 *sql = job->database->sql;
	int extended = sqlite3_extended_errcode(sql), offset = sqlite3_error_offset(sql);
	const char *refusal = guard->refusal, *detail;
	char place[32] = "";

	guard->refusal = NULL;
	code &= 0xff;
	/* After some faults SQLite checks whether the schema has changed, and reports that instead. */
	if (code == SQLITE_SCHEMA)
		code = extended =
			strcmp(sqlite3_errmsg(sql), "not authorized") ? SQLITE_ERROR : SQLITE_AUTH;
	if (refusal)
		return store_fail(job, -EINVAL, "%s", refusal);
	/* A full-text index that its tenant has put out of step with its table is no damaged file. */
	if (!name_of(code) || (code == SQLITE_CORRUPT && extended != SQLITE_CORRUPT_VTAB))
		return database_fail(job, (extended & 0xff) == code ? extended : code);
	if (offset >= 0)
		sqlite3_snprintf(sizeof(place), place, " at offset %d", offset);
	detail = extended != code ? name_of(extended) : NULL;
	return store_fail(job, -EINVAL, "%s%s: %s%s%s%s", sqlite3_errmsg(sql), place, name_of(code),
			  detail ? " (extended: " : "", detail ?: "", detail ? ")" : "");
}

/* Parameters and rows. */

static int bind_value(sqlite3_stmt *handle, int index, struct sql_value value, bool copy)
{
	sqlite3_destructor_type keeping = copy ? SQLITE_TRANSIENT : SQLITE_STATIC;

	switch (value.type) {
	case SQL_INTEGER:
		return sqlite3_bind_int64(handle, index, value.integer);
	case SQL_REAL:
		return sqlite3_bind_double(handle, index, value.real);
	case SQL_TEXT:
		return sqlite3_bind_text64(handle, index, value.bytes.data, value.bytes.len,
					   keeping, SQLITE_UTF8);
	case SQL_BLOB:
		return sqlite3_bind_blob64(handle, index, value.bytes.data, value.bytes.len,
					   keeping);
	default:
		return sqlite3_bind_null(handle, index);
	}
}

/* A cursor outlasts the job's memory, so its values are copied. */
static int bind_all(struct store_job *job, sqlite3_stmt *handle, const struct sql_query *query)
{
	const char *at = query->values.data;
	int wanted = sqlite3_bind_parameter_count(handle), index = 0, code = SQLITE_OK;

	while (!code && index < wanted && (size_t)(at - query->values.data) < query->values.len)
		code = bind_value(handle, ++index, sql_take_value(&at), query->batch);
	if (code)
		return sql_fail(job, code);
	if (index < wanted || (size_t)(at - query->values.data) < query->values.len)
		return store_fail(job, -EINVAL,
				  "Wrong number of parameter bindings for SQL query.");
	return 0;
}

/* Return: false without memory. */
static bool read_column(sqlite3_stmt *handle, int index, struct sql_value *value)
{
	sqlite3_value *cell = sqlite3_column_value(handle, index);

	switch (sqlite3_value_type(cell)) {
	case SQLITE_INTEGER:
		*value = (struct sql_value){ SQL_INTEGER, .integer = sqlite3_value_int64(cell) };
		return true;
	case SQLITE_FLOAT:
		*value = (struct sql_value){ SQL_REAL, .real = sqlite3_value_double(cell) };
		return true;
	case SQLITE_NULL:
		value->type = SQL_NULL;
		return true;
	case SQLITE_TEXT:
		value->type = SQL_TEXT;
		break;
	default:
		value->type = SQL_BLOB;
	}
	value->bytes.len = sqlite3_value_bytes(cell);
	value->bytes.data = sqlite3_value_blob(cell);
	return value->bytes.data || !value->bytes.len;
}

static int add_values(struct store_job *job, const struct sql_value *values, int count)
{
	size_t size = 0;
	char *room;

	for (int i = 0; i < count; i++)
		size += sql_value_size(&values[i]);
	room = size ? store_reserve(job, size) : NULL;
	for (int i = 0; room && i < count; i++)
		room = sql_write_value(room, &values[i]);
	/* A large row takes far longer than its few opcodes suggest. */
	return job->error ?: size > 8 * KIB ? store_poll(job) : 0;
}

static int add_row(struct store_job *job, sqlite3_stmt *handle, int count)
{
	struct sql_value values[SQL_MAX_COLUMNS];

	for (int i = 0; i < count; i++) {
		if (!read_column(handle, i, &values[i]))
			return database_fail(job, SQLITE_NOMEM);
	}
	return add_values(job, values, count);
}

static int add_names(struct store_job *job, sqlite3_stmt *handle, int count)
{
	struct sql_value values[SQL_MAX_COLUMNS];

	if (count > SQL_MAX_COLUMNS)
		return store_fail(job, -EINVAL, "too many columns in result set: SQLITE_ERROR");
	for (int i = 0; i < count; i++) {
		const char *name = sqlite3_column_name(handle, i);

		if (!name)
			return database_fail(job, SQLITE_NOMEM);
		values[i] = (struct sql_value){ SQL_TEXT, .bytes = weft_str_of(name) };
	}
	return add_values(job, values, count);
}

/* Running. */

/* Return: 1 with a row, 0 at the end, or a negative errno. */
static int step(struct store_job *job, struct sql_statement *statement)
{
	struct sql_guard *guard = job->database->state;
	int code;

	sql_enter(guard);
	code = sqlite3_step(statement->handle);
	sql_leave(guard);
	if (code != SQLITE_ROW && code != SQLITE_DONE)
		return sql_fail(job, code);
	statement->given += code == SQLITE_ROW;
	return job->error ?: code == SQLITE_ROW;
}

static uint64_t take_count(struct sql_statement *statement, int counter)
{
	return (unsigned int)sqlite3_stmt_status(statement->handle, counter, true);
}

/*
 * SQLite counts only the steps between the rows of a full scan. Of other reads we see the outcome.
 * Cloudflare counts a search that finds nothing as one row, and a row that is sorted twice.
 */
static uint64_t rows_read(struct sql_statement *statement, uint64_t changed)
{
	uint64_t found = statement->traits.reads ? max(statement->given, (uint64_t)1) : 0;

	statement->scanned += take_count(statement, SQLITE_STMTSTATUS_FULLSCAN_STEP) +
			      take_count(statement, SQLITE_STMTSTATUS_AUTOINDEX);
	statement->sorted |= !!take_count(statement, SQLITE_STMTSTATUS_SORT);
	if (statement->traits.action != SQLITE_INSERT)
		found = max(found, changed);
	return max(found, statement->scanned + !!statement->scanned) +
	       (statement->sorted ? statement->given : 0);
}

static bool may_write(const struct sql_statement *statement)
{
	return statement->traits.writes || !sqlite3_stmt_readonly(statement->handle);
}

/* Return: as step(), after the last row that it has added. */
static int add_rows(struct store_job *job, struct sql_statement *statement, int more, size_t batch,
		    struct sql_result *result)
{
	size_t start = job->result.len;

	/* The first step prepares it again if the schema has changed, which may change its columns. */
	result->columns = sqlite3_column_count(statement->handle);
	if (add_names(job, statement->handle, (int)result->columns))
		return job->error;
	while (more > 0 && !(batch && result->rows && job->result.len - start >= batch)) {
		more = add_row(job, statement->handle, (int)result->columns) ?:
									       step(job, statement);
		result->rows++;
	}
	result->size = job->result.len - start;
	return more;
}

static int begin_statement(struct store_job *job, const struct sql_query *query,
			   struct sql_statement *statement, bool last)
{
	struct sql_guard *guard = job->database->state;
	int err = 0;

	statement->given = statement->scanned = 0;
	statement->sorted = false;
	if (last)
		err = bind_all(job, statement->handle, query);
	else if (sqlite3_bind_parameter_count(statement->handle))
		err = store_fail(
			job, -EINVAL,
			"When executing multiple SQL statements in a single call, only the "
			"last statement can have parameters.");
	if (!err && query->before_write && may_write(statement))
		err = query->before_write(job);
	if (err < 0)
		return err;
	if (statement->traits.once && may_write(statement))
		sql_forget_kept(guard);
	guard->unchecked = statement->traits.defines;
	err = step(job, statement);
	if (!guard->unchecked)
		return err;
	/* SQLite has undone a statement that failed, but a cancellation may have come after its end. */
	if (err == -EINVAL) {
		guard->unchecked = false;
		return err;
	}
	return sql_check_schema(job) ?: err;
}

/* Return: as step(). Only the @last statement of a query adds rows. */
static int run_statement(struct store_job *job, const struct sql_query *query,
			 struct sql_statement *statement, bool last, struct sql_result *result)
{
	sqlite3 *sql = job->database->sql;
	int64_t before = sqlite3_total_changes64(sql), changes, own = 0;
	int more = begin_statement(job, query, statement, last);
	bool writes = may_write(statement);

	if (more >= 0 && last)
		more = add_rows(job, statement, more, writes ? 0 : query->batch, result);
	while (more > 0 && writes)
		more = step(job, statement);
	changes = sqlite3_total_changes64(sql) - before;
	if (changes && !statement->traits.once)
		own = sqlite3_changes64(sql);
	result->wrote |= writes;
	result->changes += changes;
	result->rows_written += changes + own * statement->extra + (own && statement->sequenced);
	result->last_row_id = sqlite3_last_insert_rowid(sql);
	statement->result = *result;
	result->rows_read += rows_read(statement, own);
	return more;
}

static int open_cursor(struct store_job *job, struct sql_statement *statement)
{
	static uint64_t last_cursor;
	struct sql_guard *guard = job->database->state;

	if (guard->cursor_count == MAX_CURSORS)
		return store_fail(job, -EINVAL,
				  "more than %d cursors are open; read each to its end",
				  MAX_CURSORS);
	statement->result.cursor = __atomic_add_fetch(&last_cursor, 1, __ATOMIC_RELAXED);
	weft_list_add(&statement->link, &guard->cursors);
	guard->cursor_count++;
	return 0;
}

/* It takes over @statement. */
static int finish_statement(struct store_job *job, const struct sql_query *query,
			    struct sql_statement *statement, bool last, struct sql_result *result)
{
	int more = run_statement(job, query, statement, last, result);

	if (query->script)
		sql_follow_keys_pragma(job->database->state);
	if (more > 0 && last && !open_cursor(job, statement))
		result->cursor = statement->result.cursor;
	else
		sql_put_back(job->database->state, statement);
	return job->error ?: min(more, 0);
}

/* @text is the query's, with a NUL after it. */
static int run_text(struct store_job *job, const struct sql_query *query, const char *text,
		    struct sql_result *result)
{
	struct weft_str key = query->text;
	const char *at = text + strlen(text), *start = at;
	int err = 0;

	if (at < text + query->text.len)
		err = store_fail(job, -EINVAL, "SQL code cannot contain a NUL character.");
	else if (!*(at = sql_next_statement(text)) && !query->script)
		err = store_fail(job, -EINVAL, "SQL code did not contain a statement.");
	for (; !err && *at; key.len = 0) {
		struct sql_statement *statement;

		start = at;
		statement = sql_prepare(job, &at, key);
		if (!statement)
			start += max(sqlite3_error_offset(job->database->sql), 0);
		err = statement ? finish_statement(job, query, statement, !*at, result) :
				  job->error;
	}
	if (err && query->failed_at)
		*query->failed_at = min((size_t)(start - text), query->text.len);
	return err;
}

/* Without a NUL at its end, SQLite would copy all the rest of the text for each statement. */
static int run_copy(struct store_job *job, const struct sql_query *query, struct sql_result *result)
{
	char *text = sqlite3_malloc64(query->text.len + 1);
	int err;

	if (!text)
		return database_fail(job, SQLITE_NOMEM);
	if (query->text.len)
		memcpy(text, query->text.data, query->text.len);
	text[query->text.len] = '\0';
	err = run_text(job, query, text, result);
	sqlite3_free(text);
	return err;
}

int sql_exec(struct store_job *job, const struct sql_query *query)
{
	struct sql_guard *guard = job->database->state;
	struct sql_result result = { 0 };
	struct sql_statement *kept;
	size_t head = job->result.len;
	int err;

	if (query->failed_at)
		*query->failed_at = 0;
	if (guard->unchecked && sql_check_schema(job))
		return job->error;
	if (job->error || !store_reserve(job, sizeof(result)))
		return job->error;
	guard->script = query->script;
	guard->unkeyed = guard->keys_off = false;
	kept = sql_find_kept(guard, query->text);
	err = kept ? finish_statement(job, query, kept, true, &result) :
		     run_copy(job, query, &result);
	if (!err && guard->unkeyed) {
		if (query->failed_at)
			*query->failed_at = query->text.len;
		err = sql_check_keys(job);
	}
	if (!err)
		memcpy(job->result.data + head, &result, sizeof(result));
	return err;
}

/* Cursors. */

static struct sql_statement *find_cursor(struct sql_guard *guard, uint64_t cursor)
{
	struct sql_statement *statement;

	weft_list_for_each(statement, &guard->cursors, link) {
		if (statement->result.cursor == cursor)
			return statement;
	}
	return NULL;
}

static void close_cursor(struct sql_guard *guard, struct sql_statement *statement)
{
	weft_list_del(&statement->link);
	guard->cursor_count--;
	sql_put_back(guard, statement);
}

void sql_close_cursors(struct sql_guard *guard)
{
	while (guard->cursor_count)
		close_cursor(guard, weft_list_first(&guard->cursors, struct sql_statement, link));
}

int sql_fetch(struct store_job *job, uint64_t cursor, size_t batch)
{
	struct sql_guard *guard = job->database->state;
	struct sql_statement *statement = find_cursor(guard, cursor);
	size_t head = job->result.len;
	struct sql_result result;
	int more;

	/* The store resets every statement when it recovers from a failure of the disk. */
	if (!statement || !sqlite3_data_count(statement->handle)) {
		sql_close_cursor(job, cursor);
		return store_fail(job, -EINVAL, "SQL cursor was closed.");
	}
	result = statement->result;
	result.rows = 0;
	more = store_reserve(job, sizeof(result)) ? add_rows(job, statement, 1, batch, &result) :
						    job->error;
	result.rows_read += rows_read(statement, 0);
	if (more <= 0) {
		close_cursor(guard, statement);
		result.cursor = 0;
	}
	if (more >= 0)
		memcpy(job->result.data + head, &result, sizeof(result));
	return min(more, 0);
}

void sql_close_cursor(struct store_job *job, uint64_t cursor)
{
	struct sql_statement *statement = find_cursor(job->database->state, cursor);

	if (statement)
		close_cursor(job->database->state, statement);
}
