/* What a tenant's SQL may do: the authorizer, its lists, and SQLite's limits. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/sql_guard.h"
#include "store/sql_text.h"

/* SQLITE_DistinctOpt, which only SQLite's own sources name. */
#define DISTINCT_BY_INDEX 0x10

#define NO_TRANSACTIONS                                                                           \
	"To execute a transaction, please use the state.storage.transaction() or "                \
	"state.storage.transactionSync() APIs instead of the SQL BEGIN TRANSACTION or SAVEPOINT " \
	"statements."

/* Each name has a space on either side. The last few are what ALTER TABLE itself calls. */
static const char functions[] =
	" abs changes char coalesce concat concat_ws format glob hex ifnull iif instr"
	" last_insert_rowid length like likelihood likely lower ltrim nullif octet_length printf"
	" quote random randomblob replace round rtrim sign soundex substr substring total_changes"
	" trim typeof unhex unicode unlikely upper zeroblob"
	" current_date current_time current_timestamp date datetime julianday strftime time"
	" timediff unixepoch"
	" avg count group_concat max min string_agg sum total"
	" cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank"
	" row_number"
	" acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log"
	" log10 log2 mod pi pow power radians sin sinh sqrt tan tanh trunc"
	" -> ->> json json_array json_array_length json_extract json_group_array"
	" json_group_object json_insert json_object json_patch json_quote json_remove"
	" json_replace json_set json_type json_valid"
	" bm25 highlight match snippet"
	" sqlite_drop_column sqlite_rename_column sqlite_rename_quotefix sqlite_rename_table"
	" sqlite_rename_test ";

/*
 * The authorizer hears nothing of a column's default, or of the constraints of a column that is
 * added. So what could do harm there is replaced. ALTER TABLE still finds SQLite's own.
 */
static const struct {
	const char *name;
	int count;
} hidden_functions[] = {
	{ "affinity", -1 },
	{ "expr_compare", -1 },
	{ "expr_implies_expr", -1 },
	{ "fts3_tokenizer", 1 },
	{ "fts3_tokenizer", 2 },
	{ "fts5", 1 },
	{ "implies_nonnull_row", -1 },
	{ "load_extension", -1 },
	{ "rtreecheck", -1 },
	{ "rtreedepth", 1 },
	{ "rtreenode", 2 },
	{ "sqlite_drop_column", -1 },
	{ "sqlite_log", -1 },
	{ "sqlite_rename_column", -1 },
	{ "sqlite_rename_quotefix", -1 },
	{ "sqlite_rename_table", -1 },
	{ "sqlite_rename_test", -1 },
};

static const char *modules[] = { "fts5",      "fts5vocab", "rtree", "rtree_i32",
				 "json_each", "json_tree", NULL };

/* FTS5 and R*Tree themselves read the first two. */
static const char plain_pragmas[] = " data_version page_size ";
static const char switch_pragmas[] =
	" case_sensitive_like defer_foreign_keys foreign_keys ignore_check_constraints"
	" legacy_alter_table recursive_triggers reverse_unordered_selects ";
static const char table_pragmas[] = " foreign_key_check foreign_key_list index_info index_list"
				    " index_xinfo quick_check table_info table_list table_xinfo ";

static bool is_among(const char *list, const char *name)
{
	char word[32];

	return !strchr(name, ' ') &&
	       snprintf(word, sizeof(word), " %s ", name) < (int)sizeof(word) &&
	       strcasestr(list, word);
}

static bool allows_pragma(struct sql_guard *guard, const char *name, const char *value)
{
	guard->traits.once = true;
	if (is_among(switch_pragmas, name)) {
		guard->pragmas |= !!value;
		if (value && guard->script && !strcasecmp(name, "foreign_keys"))
			guard->keys_off = is_among(" 0 false no off ", value);
		return true;
	}
	/* It may run ANALYZE, which as pragma_optimize it would do inside a query that only reads. */
	if (!strcasecmp(name, "optimize")) {
		guard->traits.writes = true;
		return guard->preparing;
	}
	return is_among(table_pragmas, name) ? !sql_is_reserved(value) :
					       is_among(plain_pragmas, name) && !value;
}

static int judge_transaction(struct sql_guard *guard, int action, const char *verb)
{
	guard->traits.once = true;
	if (guard->script && action == SQLITE_TRANSACTION && strcmp(verb, "ROLLBACK") != 0)
		return SQLITE_IGNORE;
	guard->refusal = NO_TRANSACTIONS;
	if (guard->script)
		guard->refusal = "a file runs in one transaction, with no ROLLBACK or SAVEPOINT";
	else if (guard->database->job->type->store == STORE_D1)
		guard->refusal = NO_TRANSACTIONS " In D1, use batch().";
	return SQLITE_DENY;
}

/* For the count of the rows that it writes. */
static void note_write(struct sql_guard *guard, int action, const char *table, const char *column)
{
	size_t used = strlen(guard->columns);

	if (!guard->preparing)
		return;
	if (!guard->traits.action) {
		guard->traits.action = action;
		snprintf(guard->table, sizeof(guard->table), "%s", table);
	}
	if (column && !strcmp(table, guard->table))
		snprintf(guard->columns + used, sizeof(guard->columns) - used, "\n%s\n", column);
}

static bool allows(struct sql_guard *guard, int action, const char *first, const char *second)
{
	switch (action) {
	case SQLITE_SELECT:
	case SQLITE_RECURSIVE:
		return true;
	case SQLITE_FUNCTION:
		return is_among(functions, second);
	case SQLITE_PRAGMA:
		return allows_pragma(guard, first, second);
	case SQLITE_READ:
		guard->traits.reads = true;
		return !sql_is_reserved(first);
	case SQLITE_INSERT:
	case SQLITE_UPDATE:
	case SQLITE_DELETE:
		note_write(guard, action, first, second);
		return !sql_is_reserved(first);
	case SQLITE_ANALYZE:
		/* Without a name it takes every table, of which it records only sizes. */
		guard->traits.once = true;
		return true;
	case SQLITE_CREATE_TABLE:
	case SQLITE_CREATE_INDEX:
	case SQLITE_CREATE_TRIGGER:
	case SQLITE_CREATE_VTABLE:
	case SQLITE_ALTER_TABLE:
		guard->traits.defines = true;
		/* fall through */
	case SQLITE_CREATE_VIEW:
	case SQLITE_DROP_TABLE:
	case SQLITE_DROP_INDEX:
	case SQLITE_DROP_TRIGGER:
	case SQLITE_DROP_VIEW:
	case SQLITE_DROP_VTABLE:
	case SQLITE_REINDEX:
		guard->traits.once = true;
		return !sql_is_reserved(first) && !sql_is_reserved(second);
	default:
		return false;
	}
}

/* @within is the trigger or the view, which is the tenant's even if the statement is the host's. */
static int authorize(void *user, int action, const char *first, const char *second,
		     const char *schema, const char *within)
{
	struct sql_guard *guard = user;

	if (!guard->judging && !within)
		return SQLITE_OK;
	if (guard->judging && store_poll(guard->database->job))
		return SQLITE_DENY;
	if (action == SQLITE_TRANSACTION || action == SQLITE_SAVEPOINT)
		return judge_transaction(guard, action, first);
	if (action == SQLITE_ALTER_TABLE)
		schema = first;
	/* ALTER TABLE looks through the temporary schema, which stays empty. */
	if (schema && strcasecmp(schema, "main") != 0 && action != SQLITE_READ &&
	    action != SQLITE_UPDATE)
		return SQLITE_DENY;
	return allows(guard, action, first, second) ? SQLITE_OK : SQLITE_DENY;
}

static void refuse_call(sqlite3_context *call, int count, sqlite3_value **values)
{
	char text[80];

	snprintf(text, sizeof(text), "not authorized to use function: %s",
		 (const char *)sqlite3_user_data(call));
	sqlite3_result_error(call, text, -1);
}

/* The schema. */

/*
 * FTS5 and R*Tree trust what they keep in their shadow tables, and SQLite lets nobody else write
 * there. But it does let a trigger that their own writes set off, directly or through a foreign key.
 * A tenant can hide a table-valued pragma with a table of that name, but not in "temp".
 */
static const char shadows_are_watched[] =
	"WITH shadow AS MATERIALIZED (SELECT name FROM temp.pragma_table_list WHERE type = 'shadow')"
	"SELECT 1 FROM sqlite_schema WHERE type IN ('trigger', 'index') AND sql NOTNULL"
	" AND tbl_name COLLATE NOCASE IN shadow UNION ALL "
	"SELECT 1 FROM sqlite_schema AS child, temp.pragma_foreign_key_list(child.name) AS parent"
	" WHERE child.type = 'table' AND parent.\"table\" COLLATE NOCASE IN shadow";

static int note_row(void *found, int count, char **values, char **names)
{
	*(bool *)found = true;
	return 0;
}

int sql_check_schema(struct store_job *job)
{
	struct sql_guard *guard = job->database->state;
	sqlite3 *sql = job->database->sql;
	bool has_virtual = false, watched = false;
	int code = sqlite3_exec(sql,
				"SELECT 1 FROM sqlite_schema WHERE type = 'table' AND NOT rootpage",
				note_row, &has_virtual, NULL);

	if (!code && has_virtual) {
		/* Listing the tables prepares each of the tenant's views, which must be watched. */
		sql_enter(guard);
		guard->judging = false;
		code = sqlite3_exec(sql, shadows_are_watched, note_row, &watched, NULL);
		sql_leave(guard);
	}
	if (!code && !watched) {
		guard->unchecked = false;
		return 0;
	}
	if (code)
		sql_fail(job, code);
	sqlite3_exec(sql, "ROLLBACK", NULL, NULL, NULL);
	return store_fail(job, -EINVAL,
			  "not authorized: the tables that hold a virtual table's data can have no "
			  "trigger, index or foreign key: SQLITE_AUTH");
}

/* Scripts. */

/* SQLite ignores that pragma in a transaction. DROP TABLE would then delete the children's rows. */
void sql_follow_keys_pragma(struct sql_guard *guard)
{
	guard->unkeyed |= guard->keys_off;
	if (guard->unkeyed)
		sqlite3_db_config(guard->database->sql, SQLITE_DBCONFIG_ENABLE_FKEY,
				  !guard->keys_off, NULL);
}

static int refuse_orphan(void *job, int count, char **values, char **names)
{
	return store_fail(job, -EINVAL,
			  "FOREIGN KEY constraint failed: a row of %s has no parent in %s: "
			  "SQLITE_CONSTRAINT",
			  values[0], values[2]);
}

int sql_check_keys(struct store_job *job)
{
	int code = sqlite3_exec(job->database->sql, "PRAGMA foreign_key_check", refuse_orphan, job,
				NULL);

	return code ? sql_fail(job, code) : 0;
}

/* Setting up. */

/* In case a ROLLBACK in sql_check_schema() has failed, as it can without memory. */
static int refuses_commit(void *guard)
{
	return ((struct sql_guard *)guard)->unchecked;
}

static void note_rollback(void *guard)
{
	((struct sql_guard *)guard)->unchecked = false;
}

/*
 * The first also gives the connection a LIKE of its own. If the tenant's pragma had to, and found no
 * memory, SQLite 3.40 would mark the whole process's as sensitive to case.
 */
int sql_set_default_pragmas(struct sql_guard *guard)
{
	sqlite3 *sql = guard->database->sql;
	int code = sqlite3_exec(
		sql,
		"PRAGMA case_sensitive_like = OFF; PRAGMA recursive_triggers = OFF;"
		"PRAGMA ignore_check_constraints = OFF; PRAGMA legacy_alter_table = OFF;"
		"PRAGMA reverse_unordered_selects = OFF",
		NULL, NULL, NULL);

	guard->pragmas = code;
	return sqlite3_db_config(sql, SQLITE_DBCONFIG_ENABLE_FKEY, 1, NULL) ?: code;
}

void sql_set_limits(sqlite3 *sql)
{
	sqlite3_limit(sql, SQLITE_LIMIT_LENGTH, SQL_MAX_VALUE);
	sqlite3_limit(sql, SQLITE_LIMIT_SQL_LENGTH, SQL_MAX_STATEMENT);
	sqlite3_limit(sql, SQLITE_LIMIT_COLUMN, SQL_MAX_COLUMNS);
	sqlite3_limit(sql, SQLITE_LIMIT_VARIABLE_NUMBER, SQL_MAX_PARAMETERS);
	sqlite3_limit(sql, SQLITE_LIMIT_EXPR_DEPTH, 100);
	sqlite3_limit(sql, SQLITE_LIMIT_COMPOUND_SELECT, 5);
	/* A program's room doubles, and is refused once that passes this: so at least 25,000. */
	sqlite3_limit(sql, SQLITE_LIMIT_VDBE_OP, 50000);
	sqlite3_limit(sql, SQLITE_LIMIT_FUNCTION_ARG, SQL_MAX_ARGUMENTS);
	sqlite3_limit(sql, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 50);
	sqlite3_limit(sql, SQLITE_LIMIT_TRIGGER_DEPTH, 10);
	sqlite3_limit(sql, SQLITE_LIMIT_ATTACHED, 0);
	sqlite3_limit(sql, SQLITE_LIMIT_WORKER_THREADS, 0);
}

int sql_set_rules(struct sql_guard *guard)
{
	sqlite3 *sql = guard->database->sql;
	int code = sqlite3_db_config(sql, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);

	code = code ?: sqlite3_db_config(sql, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
	code = code ?: sqlite3_enable_load_extension(sql, 0);
	code = code ?: sqlite3_drop_modules(sql, modules);
	for (size_t i = 0; !code && i < ARRAY_SIZE(hidden_functions); i++)
		code = sqlite3_create_function(
			sql, hidden_functions[i].name, hidden_functions[i].count, SQLITE_UTF8,
			(void *)hidden_functions[i].name, refuse_call, NULL, NULL);
	/* That plan overruns a buffer for a DISTINCT with a long ORDER BY: CVE-2025-7458. */
	if (sqlite3_libversion_number() < 3041002)
		sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, sql, DISTINCT_BY_INDEX);
	sql_set_limits(sql);
	sqlite3_commit_hook(sql, refuses_commit, guard);
	sqlite3_rollback_hook(sql, note_rollback, guard);
	return code						     ?:
		       sqlite3_set_authorizer(sql, authorize, guard) ?:
								       sql_set_default_pragmas(guard);
}
