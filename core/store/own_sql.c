/* Binds the parameters of weft's own statements, and packs their rows. */
#include "store/own_sql.h"

static int bind_value(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
	switch (value->type) {
	case SQL_INTEGER:
		return sqlite3_bind_int64(statement, index, value->integer);
	case SQL_REAL:
		return sqlite3_bind_double(statement, index, value->real);
	case SQL_TEXT:
		return sqlite3_bind_text64(statement, index, value->bytes.data, value->bytes.len,
					   SQLITE_STATIC, SQLITE_UTF8);
	case SQL_BLOB:
		return sqlite3_bind_blob64(statement, index, value->bytes.data, value->bytes.len,
					   SQLITE_STATIC);
	default:
		return sqlite3_bind_null(statement, index);
	}
}

sqlite3_stmt *sql_own_statement(struct store_job *job, const char *sql,
				const struct sql_value *values, int count)
{
	sqlite3_stmt *statement = database_statement(job, sql);

	for (int i = 0; statement && i < count; i++) {
		int code = bind_value(statement, i + 1, &values[i]);

		if (code != SQLITE_OK) {
			database_fail(job, code);
			return NULL;
		}
	}
	return statement;
}

int sql_give(struct store_job *job, const struct sql_value *value)
{
	char *room = store_reserve(job, sql_value_size(value));

	if (!room)
		return job->error;
	sql_write_value(room, value);
	return 0;
}

int sql_give_null(struct store_job *job)
{
	return sql_give(job, &(struct sql_value){ .type = SQL_NULL });
}

static int give_column(struct store_job *job, sqlite3_stmt *statement, int index)
{
	int type = sqlite3_column_type(statement, index);
	struct sql_value value = { .type = type == SQLITE_TEXT ? SQL_TEXT : SQL_BLOB };

	if (type == SQLITE_NULL)
		return sql_give_null(job);
	if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
		return sql_give(job,
				&(struct sql_value){ SQL_INTEGER, .integer = sqlite3_column_int64(
									  statement, index) });
	value.bytes.data = sqlite3_column_blob(statement, index);
	if (!value.bytes.data && sqlite3_errcode(job->database->sql) == SQLITE_NOMEM)
		return database_fail(job, SQLITE_NOMEM);
	value.bytes.len = value.bytes.data ? sqlite3_column_bytes(statement, index) : 0;
	return sql_give(job, &value);
}

int sql_give_row(struct store_job *job, sqlite3_stmt *statement)
{
	int err = 0;

	for (int i = 0; !err && i < sqlite3_column_count(statement); i++)
		err = give_column(job, statement, i);
	return err;
}

int sql_give_one(struct store_job *job, const char *sql, const struct sql_value *values, int count)
{
	sqlite3_stmt *statement = sql_own_statement(job, sql, values, count);
	int found = statement ? database_step(job, statement) : job->error;

	if (found <= 0)
		return found ?: sql_give_null(job);
	return sql_give_row(job, statement) ?: min(database_step(job, statement), 0);
}
