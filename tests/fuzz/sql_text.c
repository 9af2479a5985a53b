/* The input is SQL. What is skipped before a statement must be nothing to SQLite too. */
#include <sqlite3.h>

#include "fuzz.h"
#include "store/sql_text.h"

static void fuzz(struct weft_str input)
{
	char *text = strndup(input.len ? input.data : "", input.len);
	const char *end = text + strlen(text), *start = sql_next_statement(text);
	sqlite3_stmt *statement;
	static sqlite3 *sql;

	assert(start >= text && start <= end);
	assert(sql_next_statement(start) == start);
	assert(!sql_names_reserved(start, end) || strcasestr(start, "_cf") || strchr(start, '('));
	assert(sql || !sqlite3_open(":memory:", &sql));
	/* SQLite takes a comment's opening for two operators if nothing follows it. */
	if (start - text >= 2 && !memcmp(start - 2, "/*", 2))
		start = text;
	assert(!sqlite3_prepare_v2(sql, text, (int)(start - text), &statement, NULL) && !statement);
	free(text);
}
