/* The tables of R2's index, and the carrying of values into its statements and out of them. */
#include <errno.h>

#include "store/r2/internal.h"

/*
 * A part's owner is an upload, or an object's version. A completed upload's identifier becomes the
 * version, and an object that was put whole has one part. `start` is a part's offset in its object.
 */
const struct database_kind r2_index_kind = {
	.tables = "CREATE TABLE objects (bucket BLOB NOT NULL, key BLOB NOT NULL, "
		  "version TEXT NOT NULL, size INTEGER NOT NULL, etag TEXT NOT NULL, "
		  "uploaded INTEGER NOT NULL, metadata TEXT NOT NULL, content BLOB, "
		  "UNIQUE (bucket, key));"
		  "CREATE TABLE uploads (id TEXT NOT NULL UNIQUE, bucket BLOB NOT NULL, "
		  "key BLOB NOT NULL, started INTEGER NOT NULL, metadata TEXT NOT NULL);"
		  "CREATE TABLE parts (owner TEXT NOT NULL, number INTEGER NOT NULL, "
		  "file TEXT NOT NULL UNIQUE, start INTEGER NOT NULL, size INTEGER NOT NULL, "
		  "etag TEXT NOT NULL, PRIMARY KEY (owner, number)) WITHOUT ROWID;"
		  "CREATE INDEX parts_by_start ON parts (owner, start);",
	.absent = r2_check_no_files,
	.open = r2_check_stamp,
};

static int bind(sqlite3_stmt *statement, int index, char type, va_list *args)
{
	struct weft_str text;

	if (type == 'n')
		return sqlite3_bind_int64(statement, index, va_arg(*args, int64_t));
	text = va_arg(*args, struct weft_str);
	if (type == 'b')
		return sqlite3_bind_blob64(statement, index, text.data, text.len, SQLITE_STATIC);
	return sqlite3_bind_text64(statement, index, text.data, text.len, SQLITE_STATIC,
				   SQLITE_UTF8);
}

sqlite3_stmt *r2_query(struct store_job *job, const char *sql, const char *types, ...)
{
	sqlite3_stmt *statement = database_statement(job, sql);
	int code = SQLITE_OK;
	va_list args;

	va_start(args, types);
	for (int i = 0; statement && !code && types[i]; i++)
		code = bind(statement, i + 1, types[i], &args);
	va_end(args);
	if (!code)
		return statement;
	database_fail(job, code);
	return NULL;
}

int r2_step(struct store_job *job, sqlite3_stmt *statement)
{
	return statement ? database_step(job, statement) : job->error;
}

/* Stepping has loaded the value, and a blob needs no conversion, so this cannot fail. */
struct weft_str r2_column(sqlite3_stmt *statement, int column)
{
	const char *data = sqlite3_column_blob(statement, column);

	return (struct weft_str){ data ?: "", data ? sqlite3_column_bytes(statement, column) : 0 };
}

int r2_column_name(struct store_job *job, sqlite3_stmt *statement, int column, struct r2_name *name)
{
	if (r2_name_parse(name, r2_column(statement, column)))
		return 0;
	return store_fail_file(job, -EBADMSG, R2_INDEX);
}

int r2_give_text(struct store_job *job, struct weft_str text)
{
	struct r2_value value = { .len = (int64_t)text.len };

	return store_add(job, &value, sizeof(value)) ?: store_add(job, text.data, text.len);
}

int r2_give_number(struct store_job *job, int64_t number)
{
	struct r2_value value = { .len = -1, .number = number };

	return store_add(job, &value, sizeof(value));
}

int r2_give_row(struct store_job *job, sqlite3_stmt *statement, int count)
{
	int err = 0;

	for (int i = 0; !err && i < count; i++) {
		if (sqlite3_column_type(statement, i) == SQLITE_INTEGER)
			err = r2_give_number(job, sqlite3_column_int64(statement, i));
		else
			err = r2_give_text(job, r2_column(statement, i));
	}
	return err;
}

bool r2_next_item(struct weft_str *items, struct weft_str *item)
{
	uint32_t len;

	if (items->len < sizeof(len))
		return false;
	memcpy(&len, items->data, sizeof(len));
	*item = (struct weft_str){ items->data + sizeof(len), len };
	*items = (struct weft_str){ item->data + len, items->len - sizeof(len) - len };
	return true;
}

int r2_drop_parts(struct r2_request *request, sqlite3_stmt *statement)
{
	struct store_job *job = &request->job;
	struct r2_name name;
	int found;

	while ((found = r2_step(job, statement)) > 0) {
		if (r2_column_name(job, statement, 0, &name))
			return job->error;
		weft_buf_add(&request->dropped, &name, sizeof(name));
	}
	return request->dropped.failed ? store_fail_memory(job) : found;
}

int r2_end_writing(struct r2_request *request, int err)
{
	request->ran = !err && request->verdict == R2_DONE;
	request->era = r2_era(request->shelf);
	return err;
}

bool r2_request_settle(struct r2_request *request)
{
	size_t count = request->ran ? request->dropped.len / sizeof(struct r2_name) : 0;
	struct r2_shelf *shelf = request->shelf;
	const struct store_job *job = &request->job;
	/* A commit that has failed may be on disk all the same. */
	bool doubtful = request->ran && job->error;

	if (!shelf)
		return false;
	request->shelf = NULL;
	if (!doubtful)
		r2_condemn(shelf, request->era, (const struct r2_name *)request->dropped.data,
			   count);
	else if (count)
		r2_doubt(shelf);
	weft_buf_free(&request->dropped);
	if (request->intake) {
		if (request->ran)
			request->intake->state = doubtful ? R2_INTAKE_DOUBTFUL : R2_INTAKE_KEPT;
		if (request->intake->state == R2_INTAKE_KEPT)
			r2_restamp(shelf);
		request->intake->busy = false;
		ref_put(request->intake);
		request->intake = NULL;
	}
	r2_tidy(shelf, job->database && !job->absent);
	return count;
}
