/* Reading SQL by its tokens, as SQLite splits them. All text here ends with a NUL. */
#ifndef WEFT_STORE_SQL_TEXT_H
#define WEFT_STORE_SQL_TEXT_H

#include <weft/buf.h>

/** sql_is_reserved() - whether @name, which may be NULL, begins with "_cf_" in any case */
static inline bool sql_is_reserved(const char *name)
{
	return name && !strncasecmp(name, "_cf_", 4);
}

/** sql_next_statement() - skip spaces, comments and semicolons */
const char *sql_next_statement(const char *at);

/**
 * sql_names_reserved() - whether a statement has a reserved table where the authorizer may miss it
 *
 * SQLite does not ask about the new name of a table or the parent of a foreign key, nor about a table
 * that is only joined with USING or is copied whole.
 */
bool sql_names_reserved(const char *at, const char *end);

#endif
