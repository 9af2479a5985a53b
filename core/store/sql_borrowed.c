/*
 * SQL functions that check or change their arguments, and then call SQLite's own. They hide those, so
 * they borrow them from a second connection, which has no data and is opened when it is first needed.
 */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "lib/civil.h"
#include "store/internal.h"
#include "store/sql_guard.h"

/* How SQLite's JSON functions mark text that is JSON. */
#define JSON_SUBTYPE 'J'
#define JSON_FLAGS (SQL_PURE | SQLITE_SUBTYPE | SQLITE_RESULT_SUBTYPE)
/* As deep as SQLite lets a document be. */
#define MAX_PATH_STEPS 2000
/* Comparisons of keys in one json_patch(), which take a few tenths of a second. */
#define MAX_PATCH_WORK 100000000
#define UNIX_EPOCH_DAY 2440587.5

/* Borrowing. */

/* Unlike a parameter, this keeps the value's subtype. */
static void argument(sqlite3_context *call, int count, sqlite3_value **values)
{
	struct sql_guard *guard = sqlite3_user_data(call);
	sqlite3_value *value = guard->arguments[sqlite3_value_int(values[0])];
	time_t seconds = guard->now_ms / 1000;
	struct tm now;
	char text[32];

	if (value) {
		sqlite3_result_value(call, value);
		sqlite3_result_subtype(call, sqlite3_value_subtype(value));
		return;
	}
	now = civil_time(seconds);
	sqlite3_snprintf(sizeof(text), text, "%04d-%02d-%02d %02d:%02d:%02d.%03d",
			 now.tm_year + 1900, now.tm_mon + 1, now.tm_mday, now.tm_hour, now.tm_min,
			 now.tm_sec, (int)(guard->now_ms % 1000));
	sqlite3_result_text(call, text, -1, SQLITE_TRANSIENT);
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

/* @opening is a literal such as "json_set(". Return: NULL without memory. */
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

enum answer {
	AS_IT_IS,
	AS_JSON,
	AS_UNIX_TIME,
	AS_UNIX_TEXT
};

static void give_unix_time(sqlite3_context *call, double julian_day, enum answer answer)
{
	double seconds = round((julian_day - UNIX_EPOCH_DAY) * 86400000) / 1000;
	char text[32];

	if (answer == AS_UNIX_TIME)
		sqlite3_result_double(call, seconds);
	else
		sqlite3_result_text(call, sqlite3_snprintf(sizeof(text), text, "%.3f", seconds), -1,
				    SQLITE_TRANSIENT);
}

/* A NULL among @values stands for the time now. */
static void borrow(sqlite3_context *call, const char *opening, int count, sqlite3_value **values,
		   enum answer answer)
{
	struct sql_guard *guard = sql_current_guard();
	sqlite3_stmt *handle = statement_for(guard, opening, count);
	int code;

	guard->arguments = values;
	code = handle ? sqlite3_step(handle) : SQLITE_NOMEM;
	if (code == SQLITE_NOMEM) {
		sqlite3_result_error_nomem(call);
	} else if (code != SQLITE_ROW) {
		sqlite3_result_error(call, sqlite3_errmsg(guard->lender), -1);
		sqlite3_result_error_code(call, code);
	} else if (answer >= AS_UNIX_TIME && sqlite3_column_type(handle, 0) != SQLITE_NULL) {
		give_unix_time(call, sqlite3_column_double(handle, 0), answer);
	} else {
		sqlite3_result_value(call, sqlite3_column_value(handle, 0));
		if (answer == AS_JSON)
			sqlite3_result_subtype(call, JSON_SUBTYPE);
	}
	sqlite3_reset(handle);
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
	borrow(call, sqlite3_user_data(call), count, values, AS_JSON);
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
		borrow(call, "json_patch(", count, values, AS_JSON);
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
		borrow(call, "printf(", count, values, AS_IT_IS);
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

/* The modifier 'subsec', to which SQLite before 3.42 answers NULL. Schemas often have it in a default. */

/**
 * struct time_function
 * @plain: what it borrows without the modifier, and @fine with it
 * @first: which argument is the time
 */
struct time_function {
	const char *name, *plain, *fine;
	enum answer answer;
	int first;
};

static bool is_word(sqlite3_value *value, const char *word)
{
	return sqlite3_value_type(value) == SQLITE_TEXT &&
	       !sqlite3_stricmp((const char *)sqlite3_value_text(value), word);
}

static void with_subsec(sqlite3_context *call, int count, sqlite3_value **values)
{
	const struct time_function *function = sqlite3_user_data(call);
	struct sql_guard *guard = sql_current_guard();
	sqlite3_value *kept[SQL_MAX_ARGUMENTS + 1] = { NULL };
	int used = 0;
	bool fine = false;

	for (int i = 0; i < count; i++) {
		bool subsec = i >= function->first &&
			      (is_word(values[i], "subsec") || is_word(values[i], "subsecond"));

		fine |= subsec;
		if (i == function->first && (subsec || is_word(values[i], "now")))
			used++;
		else if (!subsec)
			kept[used++] = values[i];
	}
	used += used == function->first;
	if (!guard->now_ms)
		guard->now_ms = (int64_t)(weft_clock_read(CLOCK_REALTIME) / WEFT_MSEC);
	if (!fine)
		borrow(call, function->plain, used, kept, AS_IT_IS);
	else if (function->first &&
		 !strcmp((const char *)sqlite3_value_text(values[0]) ?: "", "%s"))
		borrow(call, "julianday(", used - 1, kept + 1, AS_UNIX_TEXT);
	else
		borrow(call, function->fine, used, kept, function->answer);
}

int sql_add_subsec(struct sql_guard *guard)
{
	static const struct time_function functions[] = {
		{ "unixepoch", "unixepoch(", "julianday(", AS_UNIX_TIME, 0 },
		{ "datetime", "datetime(", "strftime('%Y-%m-%d %H:%M:%f',", AS_IT_IS, 0 },
		{ "time", "time(", "strftime('%H:%M:%f',", AS_IT_IS, 0 },
		{ "date", "date(", "date(", AS_IT_IS, 0 },
		{ "julianday", "julianday(", "julianday(", AS_IT_IS, 0 },
		{ "strftime", "strftime(", "strftime(", AS_IT_IS, 1 },
	};
	int code = SQLITE_OK;

	/* While a statement is running, SQLite lets a function be hidden only under another encoding. */
	for (size_t i = 0; !code && i < ARRAY_SIZE(functions); i++) {
		if (sqlite3_libversion_number() < 3042000)
			code = sqlite3_create_function(guard->database->sql, functions[i].name, -1,
						       SQL_PURE - SQLITE_UTF8 + SQLITE_UTF16LE,
						       (void *)&functions[i], with_subsec, NULL,
						       NULL);
	}
	guard->subsec = !code;
	return code;
}
