/*
 * Full-text search: highlight(), snippet() and bm25() as SQLite documents them.
 *
 * SQLite's own functions take time by the square of a row's matches, and nothing can stop them. In
 * 3.40 they also trust the offsets of trigrams, which can lie past the end of the text.
 */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "store/sql_guard.h"

#define MAX_PHRASES 1000
/* What a snippet scores for each phrase, for each repeat, and for beginning a sentence or the text. */
#define NEW_PHRASE 1000
#define REPEAT 1
#define SENTENCE 100
#define FIRST_SENTENCE 120
#define BM25_K1 1.2
#define BM25_B 0.75

/* A match of a phrase, from its @first token to its @last. */
struct hit {
	int first, last, phrase;
};

/* One column of the current row. Its @hits are in order. */
struct field {
	const Fts5ExtensionApi *api;
	Fts5Context *fts;
	struct store_job *job;
	const char *text;
	int len, tokens, count;
	struct hit *hits;
};

static int compare_hits(const void *a, const void *b)
{
	const struct hit *left = a, *right = b;

	return left->first != right->first ? left->first - right->first :
					     left->phrase - right->phrase;
}

static int add_hit(struct field *field, struct hit hit)
{
	if (!(field->count & (field->count - 1))) {
		struct hit *hits =
			sqlite3_realloc64(field->hits, sizeof(hit) * max(field->count, 1) * 2);

		if (!hits)
			return SQLITE_NOMEM;
		field->hits = hits;
	}
	field->hits[field->count++] = hit;
	return SQLITE_OK;
}

/* The caller frees @field->hits, also after a failure. */
static int load_field(struct field *field, int column)
{
	const Fts5ExtensionApi *api = field->api;
	int code = api->xColumnSize(field->fts, column, &field->tokens) ?:
			   api->xColumnText(field->fts, column, &field->text, &field->len);

	field->count = 0;
	for (int phrase = 0; !code && phrase < api->xPhraseCount(field->fts); phrase++) {
		int size = api->xPhraseSize(field->fts, phrase), in, at;
		Fts5PhraseIter matches;

		code = api->xPhraseFirst(field->fts, phrase, &matches, &in, &at);
		for (; !code && in >= 0; api->xPhraseNext(field->fts, &matches, &in, &at)) {
			if (in == column)
				code = add_hit(field, (struct hit){ at, at + size - 1, phrase });
		}
		code = code ?: store_poll(field->job) ? SQLITE_INTERRUPT : SQLITE_OK;
	}
	if (!code && field->count)
		qsort(field->hits, field->count, sizeof(*field->hits), compare_hits);
	return code;
}

/* Marking. */

/**
 * struct marker - it copies the tokens from @first to @last, and marks those of hits
 * @token:  the number of the next one; @hit is the next that has not begun
 * @reach:  the last token of the hits that have begun
 * @copied: the bytes of the text that are done; an open mark goes on to @marked
 * @end:    of the last token that it has taken
 */
struct marker {
	const struct field *field;
	const char *open, *close, *ellipsis;
	int first, last;
	sqlite3_str *out;
	int token, hit, reach, copied, marked, end;
	bool is_open;
};

/* A trigram's end is reckoned in lower case, so it may be inside a character or past the text. */
static void copy_to(struct marker *marker, int end)
{
	end = min(end, marker->field->len);
	while (end < marker->field->len && (marker->field->text[end] & 0xc0) == 0x80)
		end++;
	if (end <= marker->copied)
		return;
	sqlite3_str_append(marker->out, marker->field->text + marker->copied, end - marker->copied);
	marker->copied = end;
}

static void close_mark(struct marker *marker)
{
	if (!marker->is_open)
		return;
	copy_to(marker, marker->marked);
	sqlite3_str_appendall(marker->out, marker->close);
	marker->is_open = false;
}

static int mark_token(void *user, int flags, const char *word, int len, int start, int end)
{
	struct marker *marker = user;
	const struct field *field = marker->field;
	int token = marker->token;
	bool continues = token <= marker->reach;

	if (flags & FTS5_TOKEN_COLOCATED)
		return SQLITE_OK;
	marker->token++;
	for (; marker->hit < field->count && field->hits[marker->hit].first <= token; marker->hit++)
		marker->reach = max(marker->reach, field->hits[marker->hit].last);
	if (token < marker->first || token > marker->last)
		return SQLITE_OK;
	if (token && token == marker->first)
		marker->copied = start;
	/* Trigrams overlap, and then one mark covers them all. */
	if (!continues && start > marker->marked)
		close_mark(marker);
	marker->end = end;
	if (token > marker->reach)
		return SQLITE_OK;
	if (!marker->is_open) {
		copy_to(marker, start);
		sqlite3_str_appendall(marker->out, marker->open);
	}
	marker->is_open = true;
	marker->marked = end;
	return sqlite3_str_errcode(marker->out);
}

static int give_marked(sqlite3_context *call, struct marker *marker)
{
	const struct field *field = marker->field;
	bool cut = marker->last < field->tokens - 1;
	int code;

	if (!field->text)
		return SQLITE_OK;
	marker->out = sqlite3_str_new(sqlite3_context_db_handle(call));
	marker->reach = -1;
	if (marker->first)
		sqlite3_str_appendall(marker->out, marker->ellipsis);
	code = field->api->xTokenize(field->fts, field->text, field->len, marker, mark_token);
	close_mark(marker);
	copy_to(marker, cut ? marker->end : field->len);
	if (cut)
		sqlite3_str_appendall(marker->out, marker->ellipsis);
	code = code ?: sqlite3_str_errcode(marker->out);
	if (!code)
		sqlite3_result_text(call, sqlite3_str_value(marker->out) ?: "",
				    sqlite3_str_length(marker->out), SQLITE_TRANSIENT);
	sqlite3_free(sqlite3_str_finish(marker->out));
	return code;
}

static const char *text_or_empty(sqlite3_value *value)
{
	return (const char *)sqlite3_value_text(value) ?: "";
}

static bool has_few_phrases(const Fts5ExtensionApi *api, Fts5Context *fts, sqlite3_context *call)
{
	if (api->xPhraseCount(fts) <= MAX_PHRASES)
		return true;
	sqlite3_result_error(call, "a search that is ranked or marked may have 1000 phrases", -1);
	return false;
}

static void highlight(const Fts5ExtensionApi *api, Fts5Context *fts, sqlite3_context *call,
		      int count, sqlite3_value **values)
{
	struct field field = { .api = api, .fts = fts, .job = sql_current_guard()->database->job };
	struct marker marker = { .field = &field, .last = INT_MAX };
	int code;

	if (count != 3) {
		sqlite3_result_error(call, "wrong number of arguments to function highlight()", -1);
		return;
	}
	if (!has_few_phrases(api, fts, call))
		return;
	marker.open = text_or_empty(values[1]);
	marker.close = text_or_empty(values[2]);
	code = sqlite3_value_int(values[0]) < 0 ? SQLITE_RANGE :
						  load_field(&field, sqlite3_value_int(values[0]));
	if (code == SQLITE_RANGE)
		sqlite3_result_text(call, "", 0, SQLITE_STATIC);
	else if (code || (code = give_marked(call, &marker)))
		sqlite3_result_error_code(call, code);
	sqlite3_free(field.hits);
}

/* Choosing a snippet. */

/**
 * struct chooser - it goes through a field's tokens, and tries the windows of @width at each hit
 * @sentence: the token that began the current one, at whose start @sentence_hit was next
 * @seen:     for each phrase, the last of the @windows that had it
 */
struct chooser {
	const struct field *field;
	int width, column;
	int token, hit, sentence, sentence_hit;
	int best_score, best_column, best_first;
	unsigned int windows, seen[MAX_PHRASES];
};

/* @hit is the first in the window, and @end is set to the token after the last one. */
static int score_window(struct chooser *chooser, int first, int hit, int *end)
{
	const struct field *field = chooser->field;
	int score = 0;

	chooser->windows++;
	for (; hit < field->count && field->hits[hit].first - first < chooser->width; hit++) {
		unsigned int *seen = &chooser->seen[field->hits[hit].phrase];

		score += *seen == chooser->windows ? REPEAT : NEW_PHRASE;
		*seen = chooser->windows;
		*end = field->hits[hit].last + 1;
	}
	return score;
}

static void offer(struct chooser *chooser, int score, int first)
{
	if (score <= chooser->best_score)
		return;
	chooser->best_score = score;
	chooser->best_column = chooser->column;
	chooser->best_first = first;
}

static bool begins_sentence(const struct field *field, int start)
{
	int at = min(start, field->len), after = at;

	while (at && field->text[at - 1] && strchr(" \t\r\n", field->text[at - 1]))
		at--;
	return at && at < after && (field->text[at - 1] == '.' || field->text[at - 1] == ':');
}

static int try_token(void *user, int flags, const char *word, int len, int start, int stop)
{
	struct chooser *chooser = user;
	const struct field *field = chooser->field;
	int token = chooser->token, end = token, score;

	if (flags & FTS5_TOKEN_COLOCATED)
		return SQLITE_OK;
	if (!(++chooser->token % 64) && store_poll(field->job))
		return SQLITE_INTERRUPT;
	if (token && begins_sentence(field, start)) {
		chooser->sentence = token;
		chooser->sentence_hit = chooser->hit;
	}
	if (chooser->hit == field->count || field->hits[chooser->hit].first > token)
		return SQLITE_OK;
	/* The hits go in the middle of the window, if the text is long enough. */
	score = score_window(chooser, token, chooser->hit, &end);
	offer(chooser, score,
	      max(0, min(token - (chooser->width - (end - token)) / 2,
			 field->tokens - chooser->width)));
	if (field->tokens > chooser->width && chooser->sentence < token) {
		score = score_window(chooser, chooser->sentence, chooser->sentence_hit, &end);
		offer(chooser, score + (chooser->sentence ? SENTENCE : FIRST_SENTENCE),
		      chooser->sentence);
	}
	while (chooser->hit < field->count && field->hits[chooser->hit].first <= token)
		chooser->hit++;
	return store_poll(field->job) ? SQLITE_INTERRUPT : SQLITE_OK;
}

static int try_column(struct chooser *chooser, struct field *field, int column)
{
	int code = load_field(field, column);

	chooser->column = column;
	chooser->token = chooser->hit = chooser->sentence = chooser->sentence_hit = 0;
	if (code || !field->count || !field->text)
		return code;
	return field->api->xTokenize(field->fts, field->text, field->len, chooser, try_token);
}

static void snippet(const Fts5ExtensionApi *api, Fts5Context *fts, sqlite3_context *call, int count,
		    sqlite3_value **values)
{
	struct field field = { .api = api, .fts = fts, .job = sql_current_guard()->database->job };
	struct chooser chooser = { .field = &field };
	struct marker marker = { .field = &field };
	int code = SQLITE_OK, wanted;

	if (count != 5) {
		sqlite3_result_error(call, "wrong number of arguments to function snippet()", -1);
		return;
	}
	if (!has_few_phrases(api, fts, call))
		return;
	wanted = sqlite3_value_int(values[0]);
	chooser.best_column = max(wanted, 0);
	chooser.width = min(max(sqlite3_value_int(values[4]), 1), SQL_MAX_VALUE);
	for (int column = 0; !code && column < api->xColumnCount(fts); column++) {
		if (wanted < 0 || wanted == column)
			code = try_column(&chooser, &field, column);
	}
	marker.open = text_or_empty(values[1]);
	marker.close = text_or_empty(values[2]);
	marker.ellipsis = text_or_empty(values[3]);
	marker.first = chooser.best_first;
	marker.last = marker.first + chooser.width - 1;
	code = code ?: load_field(&field, chooser.best_column) ?: give_marked(call, &marker);
	if (code)
		sqlite3_result_error_code(call, code);
	sqlite3_free(field.hits);
}

/* Ranking. */

/* What is the same for every row of a search: their mean length, and how rare each phrase is. */
struct corpus {
	double mean_tokens, rarity[];
};

static int count_row(const Fts5ExtensionApi *api, Fts5Context *fts, void *rows)
{
	++*(double *)rows;
	return SQLITE_OK;
}

static int measure_corpus(const Fts5ExtensionApi *api, Fts5Context *fts, struct corpus *corpus)
{
	sqlite3_int64 rows = 0, tokens = 0;
	int code = api->xRowCount(fts, &rows) ?: api->xColumnTotalSize(fts, -1, &tokens);

	if (!code)
		corpus->mean_tokens = (double)tokens / (double)rows;
	for (int phrase = 0; !code && phrase < api->xPhraseCount(fts); phrase++) {
		double having = 0, rarity;

		code = api->xQueryPhrase(fts, phrase, &having, count_row);
		rarity = log(((double)rows - having + 0.5) / (having + 0.5));
		corpus->rarity[phrase] = rarity > 0 ? rarity : 1e-6;
	}
	return code;
}

static int find_corpus(const Fts5ExtensionApi *api, Fts5Context *fts, struct corpus **corpus)
{
	int code;

	*corpus = api->xGetAuxdata(fts, 0);
	if (*corpus)
		return SQLITE_OK;
	*corpus = sqlite3_malloc64(sizeof(**corpus) + api->xPhraseCount(fts) * sizeof(double));
	code = *corpus ? measure_corpus(api, fts, *corpus) : SQLITE_NOMEM;
	if (!code)
		return api->xSetAuxdata(fts, *corpus, sqlite3_free);
	sqlite3_free(*corpus);
	return code;
}

/* @values are the columns' weights. */
static void bm25(const Fts5ExtensionApi *api, Fts5Context *fts, sqlite3_context *call, int count,
		 sqlite3_value **values)
{
	struct corpus *corpus;
	int tokens = 0, code;
	double score = 0;

	if (!has_few_phrases(api, fts, call) || sql_interrupted(call))
		return;
	code = find_corpus(api, fts, &corpus) ?: api->xColumnSize(fts, -1, &tokens);
	for (int phrase = 0; !code && phrase < api->xPhraseCount(fts); phrase++) {
		double often = 0, length = BM25_B * tokens / corpus->mean_tokens;
		Fts5PhraseIter matches;
		int in, at;

		code = api->xPhraseFirst(fts, phrase, &matches, &in, &at);
		for (; !code && in >= 0; api->xPhraseNext(fts, &matches, &in, &at))
			often += in < count ? sqlite3_value_double(values[in]) : 1;
		score += corpus->rarity[phrase] *
			 (often * (BM25_K1 + 1) / (often + BM25_K1 * (1 - BM25_B + length)));
	}
	if (code)
		sqlite3_result_error_code(call, code);
	else
		sqlite3_result_double(call, -score);
}

int sql_add_search_functions(fts5_api *api)
{
	int code = api->xCreateFunction(api, "highlight", NULL, highlight, NULL);

	code = code ?: api->xCreateFunction(api, "snippet", NULL, snippet, NULL);
	return code ?: api->xCreateFunction(api, "bm25", NULL, bm25, NULL);
}
