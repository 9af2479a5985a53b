/* What the files that run a tenant's SQL share. Others need only "store/sql.h". */
#ifndef WEFT_STORE_SQL_GUARD_H
#define WEFT_STORE_SQL_GUARD_H

#include "store/sql.h"

#define SQL_MAX_ARGUMENTS 127
#define SQL_BORROWED_STATEMENTS 8

/**
 * struct sql_traits - what the authorizer has seen of a statement
 * @reads:   it names a table's rows
 * @once:    it acts while it is prepared, or changes the schema, so it is not kept
 * @defines: it adds to the schema or alters it
 * @writes:  it may, although SQLite calls it read-only
 * @action:  the first of SQLITE_INSERT, SQLITE_UPDATE and SQLITE_DELETE, or 0
 */
struct sql_traits {
	bool reads, once, defines, writes;
	int action;
};

/**
 * struct sql_statement
 * @link:   in the guard's @kept, or its @cursors
 * @size:   the memory that it takes while it is kept
 * @extra:  how many entries of indexes it writes with each row; if @sequenced, it also writes the
 *          counter of an AUTOINCREMENT
 * @given:  the rows that it has come to in this run, in which it has made @scanned steps of scans,
 *          and may have @sorted
 * @result: the figures of the statements before it in its query
 * @text:   by which it is found; empty if it is not to be kept
 */
struct sql_statement {
	struct weft_list link;
	sqlite3_stmt *handle;
	struct sql_traits traits;
	size_t size, len;
	uint64_t extra, given, scanned;
	bool sequenced, sorted;
	struct sql_result result;
	char text[];
};

/**
 * struct sql_loan - a call of one of SQLite's own functions
 * @opening: a literal such as "json_set("
 * @values:  its @count arguments; where one is NULL, that of @texts stands in
 * @give:    optional; answers with a result that is not NULL
 */
struct sql_loan {
	const char *opening;
	int count;
	sqlite3_value **values;
	const char **texts;
	void (*give)(sqlite3_context *call, sqlite3_value *value);
};

/* The statement for such calls, on the guard's @lender. */
struct sql_borrowed {
	const char *opening;
	int count;
	sqlite3_stmt *handle;
};

/* One of SQLite's own, which one of ours hides. */
struct sql_tokenizer {
	fts5_tokenizer calls;
	void *user;
};

/**
 * struct sql_guard - a connection's &database.state
 * @judging:   the tenant's statement is being prepared or run
 * @traits:    set while that is @preparing, as are the @table and the @columns that it writes
 * @script:    as in &struct sql_query
 * @refusal:   optional; better words than SQLite's for the failure
 * @floor:     the lowest address of the stack at which it may allocate
 * @choked:    how often a signal's handler has lowered the limits, to end a cancelled statement
 * @unkeyed:   a script has turned foreign keys off at some time; @keys_off says whether they are now
 * @unchecked: the schema has changed in ways that sql_check_schema() has not passed
 * @pragmas:   the tenant may have set some
 * @has_times: sql_add_times() has been done
 * @now_ms:    what 'now' means to those functions during this step, or 0 if none has asked
 * @time:      the one that strftime() is formatting, if it is @timed
 * @kept:      statements that are not running, with the one that was used last at the head
 * @lender:    an empty database in memory, or NULL; it runs the one @loan that is under way
 */
struct sql_guard {
	struct database *database;
	bool judging, preparing, script, unchecked, pragmas, has_times, unkeyed, keys_off;
	volatile unsigned int choked;
	struct sql_traits traits;
	char table[128], columns[512];
	const char *refusal;
	uintptr_t floor;
	unsigned int allocations;
	int64_t now_ms, time;
	bool timed;

	struct weft_list kept, cursors;
	size_t kept_count, kept_size, cursor_count;

	sqlite3 *lender;
	const struct sql_loan *loan;
	struct sql_borrowed borrowed[SQL_BORROWED_STATEMENTS];
	unsigned int next_borrowed;
	struct sql_tokenizer trigram, porter;
};

/* sql_rules.c. Those that return an int return one of SQLite's codes, unless they take a job. */

int sql_set_rules(struct sql_guard *guard);
void sql_set_limits(sqlite3 *sql);
int sql_set_default_pragmas(struct sql_guard *guard);

/** sql_check_schema() - after a statement that @defines; a failure undoes the transaction */
int sql_check_schema(struct store_job *job);

/** sql_follow_keys_pragma() - after each statement of a script; at its end, if @unkeyed, check them */
void sql_follow_keys_pragma(struct sql_guard *guard);
int sql_check_keys(struct store_job *job);

/* sql.c */

void sql_close_cursors(struct sql_guard *guard);

/* sql_watch.c */

/** sql_enter() - begin a call of SQLite for the tenant, which sql_leave() ends */
void sql_enter(struct sql_guard *guard);
void sql_leave(struct sql_guard *guard);

/** sql_may_allocate() - for SQLite's allocator, which is all that some long computations call */
bool sql_may_allocate(size_t size);

/** sql_current_guard() - for an SQL function: the guard of the connection that has called it */
struct sql_guard *sql_current_guard(void);

/** sql_interrupted() - store_poll() for a function; if that fails, so does @call */
bool sql_interrupted(sqlite3_context *call);

/* sql_statement.c */

/** sql_find_kept() - take the statement that is all of @text out of those that are kept; or NULL */
struct sql_statement *sql_find_kept(struct sql_guard *guard, struct weft_str text);

/**
 * sql_prepare() - the statement at @at, which ends with a NUL and moves on to the next statement
 * @key: if this is the last, it is kept under that text
 *
 * Return: NULL if the job has failed.
 */
struct sql_statement *sql_prepare(struct store_job *job, const char **at, struct weft_str key);

/** sql_put_back() - reset @statement, which is in no list, and keep or free it */
void sql_put_back(struct sql_guard *guard, struct sql_statement *statement);
void sql_forget_kept(struct sql_guard *guard);

/* sql_functions.c, sql_borrowed.c, sql_times.c, sql_search.c and sql_tokenizers.c */

#ifndef SQLITE_RESULT_SUBTYPE
#define SQLITE_RESULT_SUBTYPE 0
#endif
#define SQL_PURE (SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS)

int sql_add_functions(struct sql_guard *guard);
int sql_add_borrowed(struct sql_guard *guard);
int sql_add_times(struct sql_guard *guard);
bool sql_needs_times(const char *at, const char *end);
void sql_borrow(sqlite3_context *call, const struct sql_loan *loan);
void sql_close_lender(struct sql_guard *guard);
int sql_add_search_functions(fts5_api *api);
int sql_guard_search(struct sql_guard *guard);

#endif
