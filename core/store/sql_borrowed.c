/*
 * SQL functions that check their arguments, and then call SQLite's own. They hide those, so
 * they borrow them from a second connection, which has no data and is opened when it is first needed.
 */
#include <stdlib.h>

#include "store/internal.h"
#include "store/sql_guard.h"

/* How SQLite's JSON functions mark text that is JSON. */
#define JSON_SUBTYPE 'J'
#define JSON_FLAGS (SQL_PURE | SQLITE_SUBTYPE | SQLITE_RESULT_SUBTYPE)
/* As deep as SQLite lets a document be. */
#define MAX_PATH_STEPS 2000
/* Comparisons of keys in one json_patch(), which take a few tenths of a second. */
#define MAX_PATCH_WORK 100000000

/* Borrowing. */

/* Unlike a parameter, this keeps the value's subtype. */
static void argument(sqlite3_context *call, int count, sqlite3_value **values)
{
	const struct sql_loan *loan = ((struct sql_guard *)sqlite3_user_data(call))->loan;
	int index = sqlite3_value_int(values[0]);

	if (!loan->values[index]) {
		sqlite3_result_text(call, loan->texts[index], -1, SQLITE_TRANSIENT);
		return;
	}
	sqlite3_result_value(call, loan->values[index]);
	sqlite3_result_subtype(call, sqlite3_value_subtype(loan->values[index]));
}

void sql_close_lender(struct sql_guard *guard)
{
	for (int i = 0; i < SQL_BORROWED_STATEMENTS; i++)
		sqlite3_finalize(guard->borrowed[i].handle);
	sqlite3_close(guard->lender);
	guard->lender = NULL;
}

static int open_lender(struct sql_guard *guard)
{
	int code = sqlite3_open_v2(":memory:", &guard->lender,
				   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, VFS_NAME);

	code = code  ?:
		       sqlite3_create_function(guard->lender, "argument", 1,
					       SQLITE_UTF8 | SQLITE_RESULT_SUBTYPE, guard, argument,
					       NULL, NULL);
	if (code)
		sql_close_lender(guard);
	else
		sqlite3_limit(guard->lender, SQLITE_LIMIT_LENGTH, SQL_MAX_VALUE);
	return code;
}

/* Return: NULL without memory. */
static sqlite3_stmt *statement_for(struct sql_guard *guard, const char *opening, int count)
{
	struct sql_borrowed *slot;
	sqlite3_str *sql;

	for (slot = guard->borrowed; slot < guard->borrowed + SQL_BORROWED_STATEMENTS; slot++) {
		if (slot->handle && slot->opening == opening && slot->count == count)
			return slot->handle;
	}
	if (!guard->lender && open_lender(guard))
		return NULL;
	slot = &guard->borrowed[guard->next_borrowed++ % SQL_BORROWED_STATEMENTS];
	sqlite3_finalize(slot->handle);
	*slot = (struct sql_borrowed){ opening, count, NULL };
	sql = sqlite3_str_new(NULL);
	sqlite3_str_appendf(sql, "SELECT %s", opening);
	for (int i = 0; i < count; i++)
		sqlite3_str_appendf(sql, "%sargument(%d)", i ? "," : "", i);
	sqlite3_str_appendall(sql, ")");
	if (!sqlite3_str_errcode(sql))
		sqlite3_prepare_v2(guard->lender, sqlite3_str_value(sql), -1, &slot->handle, NULL);
	sqlite3_free(sqlite3_str_finish(sql));
	return slot->handle;
}

void sql_borrow(sqlite3_context *call, const struct sql_loan *loan)
{
	struct sql_guard *guard = sql_current_guard();
	sqlite3_stmt *handle = statement_for(guard, loan->opening, loan->count);
	int code;

	guard->loan = loan;
	code = handle ? sqlite3_step(handle) : SQLITE_NOMEM;
	guard->loan = NULL;
	if (code == SQLITE_NOMEM) {
		sqlite3_result_error_nomem(call);
	} else if (code != SQLITE_ROW) {
		sqlite3_result_error(call, sqlite3_errmsg(guard->lender), -1);
		sqlite3_result_error_code(call, code);
	} else if (sqlite3_column_type(handle, 0) != SQLITE_NULL) {
		(loan->give ?: sqlite3_result_value)(call, sqlite3_column_value(handle, 0));
	}
	sqlite3_reset(handle);
}

static void give_json(sqlite3_context *call, sqlite3_value *value)
{
	sqlite3_result_value(call, value);
	sqlite3_result_subtype(call, JSON_SUBTYPE);
}

/* Bounds. */

static size_t occurrences(sqlite3_value *value, const char *wanted)
{
	const char *at = (const char *)sqlite3_value_text(value);
	size_t count = 0;

	while (at && (at = strpbrk(at, wanted))) {
		at++;
		count++;
	}
	return count;
}

/* SQLite recurses once for each step of a path that it has to make. */
static void json_put(sqlite3_context *call, int count, sqlite3_value **values)
{
	for (int i = 1; i < count; i += 2) {
		if (occurrences(values[i], ".[") > MAX_PATH_STEPS) {
			sqlite3_result_error(call, "JSON path too deep", -1);
			return;
		}
	}
	sql_borrow(call,
		   &(struct sql_loan){ sqlite3_user_data(call), count, values, NULL, give_json });
}

/* The colons outside strings. */
static uint64_t keys_in(sqlite3_value *json)
{
	const char *at = (const char *)sqlite3_value_text(json);
	bool quoted = false;
	uint64_t keys = 0;

	for (; at && *at; at++) {
		quoted ^= *at == '"';
		keys += *at == ':' && !quoted;
		at += *at == '\\' && at[1];
	}
	return keys;
}

/* For each key of the patch, SQLite goes through the keys of both, and compares up to its length. */
static void json_patch(sqlite3_context *call, int count, sqlite3_value **values)
{
	uint64_t keys = keys_in(values[1]);

	if (keys * (keys + keys_in(values[0])) > MAX_PATCH_WORK)
		sqlite3_result_error(call, "json_patch() was given too many keys", -1);
	else
		sql_borrow(call,
			   &(struct sql_loan){ "json_patch(", count, values, NULL, give_json });
}

/* A width or a precision at @at, which moves past it; "*" takes the argument at @next. */
static uint64_t read_size(const char **at, int *next, int count, sqlite3_value **values)
{
	uint64_t size = 0;

	if (**at == '*') {
		++*at;
		return *next < count ? llabs((int)sqlite3_value_int64(values[(*next)++])) : 0;
	}
	for (; **at >= '0' && **at <= '9'; ++*at)
		size = min(size * 10 + (**at - '0'), (uint64_t)UINT32_MAX);
	return size;
}

/* "%.2000000000c" goes on repeating its character long after the result has become too large. */
static void format(sqlite3_context *call, int count, sqlite3_value **values)
{
	const char *at = count ? (const char *)sqlite3_value_text(values[0]) : NULL;
	uint64_t repeats = 0;
	int next = 1;

	while (at && (at = strchr(at, '%'))) {
		uint64_t precision = 0;

		at += 1 + strspn(at + 1, "-+ #!0,");
		read_size(&at, &next, count, values);
		if (*at == '.') {
			at++;
			precision = read_size(&at, &next, count, values);
		}
		at += strspn(at, "l");
		repeats += *at == 'c' ? precision : 0;
		next += *at != '%' && *at != 'n';
		at += !!*at;
	}
	if (repeats > SQL_MAX_VALUE)
		sqlite3_result_error_toobig(call);
	else
		sql_borrow(call, &(struct sql_loan){ "printf(", count, values, NULL, NULL });
}

int sql_add_borrowed(struct sql_guard *guard)
{
	static const struct {
		const char *name, *opening;
		int count, flags;
		void (*call)(sqlite3_context *call, int count, sqlite3_value **values);
	} functions[] = {
		{ "json_set", "json_set(", -1, JSON_FLAGS, json_put },
		{ "json_insert", "json_insert(", -1, JSON_FLAGS, json_put },
		{ "json_patch", NULL, 2, JSON_FLAGS, json_patch },
		{ "printf", NULL, -1, SQL_PURE, format },
		{ "format", NULL, -1, SQL_PURE, format },
	};
	int code = SQLITE_OK;

	for (size_t i = 0; !code && i < ARRAY_SIZE(functions); i++)
		code = sqlite3_create_function(guard->database->sql, functions[i].name,
					       functions[i].count, functions[i].flags,
					       (void *)functions[i].opening, functions[i].call,
					       NULL, NULL);
	return code;
}
