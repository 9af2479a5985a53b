/* Setting up full-text search, with checks of its tokenizers' options. */
#include "store/sql_guard.h"

/*
 * SQLite 3.40 follows a null pointer if the last option has no value. Nor does it know this for its
 * own tokenizer, so it does not answer LIKE from the index, where it would miss rows: it takes two
 * characters for a trigram if they have three bytes.
 */
static int create_trigram(void *user, const char **options, int count, Fts5Tokenizer **tokenizer)
{
	struct sql_tokenizer *own = user;

	*tokenizer = NULL;
	return count % 2 ? SQLITE_ERROR : own->calls.xCreate(own->user, options, count, tokenizer);
}

/* Each word would go through thousands of stemmers, where nothing can stop it. One is enough. */
static int create_porter(void *user, const char **options, int count, Fts5Tokenizer **tokenizer)
{
	struct sql_tokenizer *own = user;

	for (; count && !sqlite3_stricmp(*options, "porter"); count--)
		options++;
	return own->calls.xCreate(own->user, options, count, tokenizer);
}

static int wrap(fts5_api *api, const char *name, struct sql_tokenizer *own,
		typeof(create_porter) *create)
{
	int code = api->xFindTokenizer(api, name, &own->user, &own->calls);
	fts5_tokenizer calls = own->calls;

	calls.xCreate = create;
	return code ?: api->xCreateTokenizer(api, name, own, &calls, NULL);
}

int sql_guard_search(struct sql_guard *guard)
{
	fts5_api *api = NULL;
	sqlite3_stmt *query;
	int code = sqlite3_prepare_v2(guard->database->sql, "SELECT fts5(?)", -1, &query, NULL);

	if (code)
		return code;
	sqlite3_bind_pointer(query, 1, &api, "fts5_api_ptr", NULL);
	sqlite3_step(query);
	code = sqlite3_finalize(query);
	if (code || !api)
		return code ?: SQLITE_ERROR;
	code = wrap(api, "trigram", &guard->trigram, create_trigram);
	code = code ?: wrap(api, "porter", &guard->porter, create_porter);
	return code ?: sql_add_search_functions(api);
}
