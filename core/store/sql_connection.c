/* Setting up a connection for a tenant's SQL, and clearing it. */
#include "store/sql_guard.h"

static int add_times_if_needed(void *user, int count, char **values, char **names)
{
	struct sql_guard *guard = user;
	const char *sql = values[0] ?: "";

	return !guard->has_times && sql_needs_times(sql, sql + strlen(sql)) && sql_add_times(guard);
}

int sql_open(struct store_job *job)
{
	struct sql_guard *guard = sqlite3_malloc(sizeof(*guard));
	int code;

	if (!guard)
		return database_fail(job, SQLITE_NOMEM);
	*guard = (struct sql_guard){ .database = job->database };
	weft_list_init(&guard->kept);
	weft_list_init(&guard->cursors);
	job->database->state = guard;
	code = sql_guard_search(guard) ?: sql_add_functions(guard) ?: sql_add_borrowed(guard);
	code = code ?: sql_set_rules(guard);
	if (!code)
		code = sqlite3_exec(job->database->sql, "SELECT sql FROM sqlite_schema",
				    add_times_if_needed, guard, NULL);
	return code ? database_fail(job, code == SQLITE_ABORT ? SQLITE_NOMEM : code) : 0;
}

void sql_close(struct database *database)
{
	struct sql_guard *guard = database->state;

	if (!guard)
		return;
	sql_close_cursors(guard);
	sql_forget_kept(guard);
	sql_close_lender(guard);
	sqlite3_set_authorizer(database->sql, NULL, NULL);
	sqlite3_commit_hook(database->sql, NULL, NULL);
	sqlite3_rollback_hook(database->sql, NULL, NULL);
	sqlite3_free(guard);
	database->state = NULL;
}

void sql_reset(struct store_job *job)
{
	struct sql_guard *guard = job->database->state;

	sql_close_cursors(guard);
	if (guard->pragmas)
		sql_set_default_pragmas(guard);
}

/* Return: 1 if it has dropped something, 0 if nothing is left, or a negative errno. */
static int drop_one(struct store_job *job)
{
	/* Views and virtual tables go first, and the latter take their shadow tables with them. */
	sqlite3_stmt *query = database_statement(
		job, "SELECT type, name FROM sqlite_schema WHERE type IN ('table', 'view')"
		     " AND lower(name) NOT GLOB '_cf_*' AND lower(name) NOT GLOB 'sqlite_*'"
		     " ORDER BY rootpage > 0 LIMIT 1");
	int found = query ? database_step(job, query) : job->error, code;
	char *sql;

	if (found <= 0)
		return found;
	sql = sqlite3_mprintf("DROP %s \"%w\"", sqlite3_column_text(query, 0),
			      sqlite3_column_text(query, 1));
	sqlite3_reset(query);
	code = sql ? sqlite3_exec(job->database->sql, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
	sqlite3_free(sql);
	return code ? sql_fail(job, code) : 1;
}

int sql_drop_all(struct store_job *job)
{
	sqlite3 *sql = job->database->sql;
	int had_keys, more;

	sql_close_cursors(job->database->state);
	sql_forget_kept(job->database->state);
	sqlite3_db_config(sql, SQLITE_DBCONFIG_ENABLE_FKEY, -1, &had_keys);
	sqlite3_db_config(sql, SQLITE_DBCONFIG_ENABLE_FKEY, 0, NULL);
	while ((more = drop_one(job)) > 0)
		;
	sqlite3_db_config(sql, SQLITE_DBCONFIG_ENABLE_FKEY, had_keys, NULL);
	return more;
}
