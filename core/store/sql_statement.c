/* Preparing a tenant's statements, and keeping them for later. */
#include <errno.h>

#include "store/sql_guard.h"
#include "store/sql_text.h"

#define MAX_KEPT 100
#define MAX_KEPT_SIZE MIB

/* Keeping. */

static void free_statement(struct sql_statement *statement)
{
	sqlite3_finalize(statement->handle);
	sqlite3_free(statement);
}

static struct sql_statement *take_kept(struct sql_guard *guard, struct weft_list *link)
{
	struct sql_statement *statement = container_of(link, struct sql_statement, link);

	weft_list_del(link);
	guard->kept_count--;
	guard->kept_size -= statement->size;
	return statement;
}

struct sql_statement *sql_find_kept(struct sql_guard *guard, struct weft_str text)
{
	struct sql_statement *statement;

	weft_list_for_each(statement, &guard->kept, link) {
		if (weft_str_equal((struct weft_str){ statement->text, statement->len }, text))
			return take_kept(guard, &statement->link);
	}
	return NULL;
}

void sql_put_back(struct sql_guard *guard, struct sql_statement *statement)
{
	if (!statement->len) {
		free_statement(statement);
		return;
	}
	sqlite3_reset(statement->handle);
	sqlite3_clear_bindings(statement->handle);
	weft_list_add(&statement->link, &guard->kept);
	guard->kept_count++;
	guard->kept_size += statement->size;
	while (guard->kept_count > MAX_KEPT || guard->kept_size > MAX_KEPT_SIZE)
		free_statement(take_kept(guard, guard->kept.prev));
}

void sql_forget_kept(struct sql_guard *guard)
{
	while (guard->kept_count)
		free_statement(take_kept(guard, guard->kept.next));
}

/* Preparing. */

/* Cloudflare counts each entry of an index as a row. The key of a table without rowid is no index. */
static void count_extra_writes(struct sql_guard *guard, struct sql_statement *statement)
{
	static const char sql[] =
		"SELECT count(*) FROM temp.pragma_index_list(?1) AS list WHERE (origin != 'pk' OR"
		" EXISTS (SELECT 1 FROM temp.pragma_index_xinfo(list.name) WHERE cid = -1))"
		" AND (?2 ISNULL OR EXISTS (SELECT 1 FROM temp.pragma_index_info(list.name) AS part"
		" WHERE instr(?2, char(10) || part.name || char(10))))";
	struct store_job *job = guard->database->job;
	sqlite3_stmt *query = database_statement(job, sql);
	int sequenced = false;

	if (!query)
		return;
	sqlite3_bind_text(query, 1, guard->table, -1, SQLITE_STATIC);
	if (statement->traits.action == SQLITE_UPDATE)
		sqlite3_bind_text(query, 2, guard->columns, -1, SQLITE_STATIC);
	else
		sqlite3_table_column_metadata(guard->database->sql, "main", guard->table, "rowid",
					      NULL, NULL, NULL, NULL, &sequenced);
	statement->sequenced = sequenced;
	if (database_step(job, query) > 0)
		statement->extra = sqlite3_column_int(query, 0);
	sqlite3_reset(query);
}

static int compile(struct sql_guard *guard, const char *at, sqlite3_stmt **handle, const char **end)
{
	int code;

	guard->traits = (struct sql_traits){ 0 };
	guard->columns[0] = '\0';
	guard->preparing = true;
	sql_enter(guard);
	code = sqlite3_prepare_v2(guard->database->sql, at, -1, handle, end);
	sql_leave(guard);
	guard->preparing = false;
	return code;
}

static sqlite3_stmt *compile_checked(struct store_job *job, const char *at, const char **end)
{
	struct sql_guard *guard = job->database->state;
	sqlite3_stmt *handle;
	int code = compile(guard, at, &handle, end);

	if (!code && !guard->has_times && sql_needs_times(at, *end)) {
		sqlite3_finalize(handle);
		handle = NULL;
		sql_forget_kept(guard);
		code = sql_add_times(guard) ?: compile(guard, at, &handle, end);
	}
	if (code == SQLITE_NOMEM && !guard->refusal)
		store_fail(
			job, -ENOMEM,
			"the statement is too complex, or the tenant's queries are out of memory: "
			"SQLITE_NOMEM");
	else if (code)
		sql_fail(job, code);
	else if (!handle)
		store_fail(job, -EINVAL, "SQL code did not contain a statement.");
	else if (sql_names_reserved(at, *end))
		store_fail(job, -EINVAL, "not authorized: SQLITE_AUTH");
	if (!job->error)
		return handle;
	sqlite3_finalize(handle);
	return NULL;
}

struct sql_statement *sql_prepare(struct store_job *job, const char **at, struct weft_str key)
{
	struct sql_guard *guard = job->database->state;
	const char *end;
	sqlite3_stmt *handle = compile_checked(job, *at, &end);
	struct sql_traits traits = guard->traits;
	struct sql_statement *statement;

	if (!handle)
		return NULL;
	*at = sql_next_statement(end);
	if (**at || traits.once || key.len > SQL_MAX_STATEMENT)
		key.len = 0;
	statement = sqlite3_malloc64(sizeof(*statement) + key.len);
	if (!statement) {
		sqlite3_finalize(handle);
		store_fail_memory(job);
		return NULL;
	}
	*statement = (struct sql_statement){ .handle = handle, .traits = traits, .len = key.len };
	if (key.len) {
		memcpy(statement->text, key.data, key.len);
		statement->size =
			key.len + sqlite3_stmt_status(handle, SQLITE_STMTSTATUS_MEMUSED, 0);
	}
	if (!traits.once && !guard->script &&
	    (traits.action == SQLITE_INSERT || traits.action == SQLITE_UPDATE))
		count_extra_writes(guard, statement);
	if (!job->error)
		return statement;
	free_statement(statement);
	return NULL;
}
