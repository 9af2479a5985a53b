/* KV in a tenant's own database, and the sweeping of its expired entries. */
#include <errno.h>

#include "lib/counter.h"
#include "store/internal.h"
#include "store/kv.h"

/* A larger value is read and written in place, piece by piece, so that SQLite makes no copy. */
#define PIECE (64 * KIB)
/* One job deletes at most this many expired entries, and stops at about this many bytes. */
#define SWEEP_ENTRIES 512
#define SWEEP_BYTES (8 * MIB)
/* The pauses between rounds, in seconds. No new entry expires in less than the longest. */
#define SHORTEST_PAUSE 2
#define LONGEST_PAUSE 60

/* A table without row numbers would load whole values to compare keys. */
static const struct database_kind kind = {
	.tables = "CREATE TABLE entries (id INTEGER PRIMARY KEY, namespace TEXT NOT NULL,"
		  " key BLOB NOT NULL, expiration INTEGER, metadata TEXT, value BLOB NOT NULL);"
		  "CREATE UNIQUE INDEX by_key ON entries (namespace, key);"
		  "CREATE INDEX by_expiration ON entries (expiration) WHERE expiration NOT NULL",
};

#define THE_KEY "namespace = ?1 AND key = ?2"
#define LIVE "(expiration IS NULL OR expiration > ?3)"

static struct kv_request *request_of(struct store_job *job)
{
	return container_of(job, struct kv_request, job);
}

/* Binding what SQLite need not copy cannot fail. */
static void bind_bytes(sqlite3_stmt *statement, int index, struct weft_str bytes)
{
	sqlite3_bind_blob(statement, index, bytes.data ?: "", (int)bytes.len, SQLITE_STATIC);
}

static void bind_text(sqlite3_stmt *statement, int index, struct weft_str text)
{
	sqlite3_bind_text(statement, index, text.len ? text.data : NULL, (int)text.len,
			  SQLITE_STATIC);
}

static sqlite3_stmt *statement_for(struct kv_request *request, const char *sql, struct weft_str key)
{
	sqlite3_stmt *statement = database_statement(&request->job, sql);

	if (statement) {
		bind_text(statement, 1, request->space);
		bind_bytes(statement, 2, key);
	}
	return statement;
}

/* Return: false if SQLite lacked the memory, which fails the job. */
static bool read_column(struct store_job *job, sqlite3_stmt *statement, int index,
			struct weft_str *bytes)
{
	bytes->data = sqlite3_column_blob(statement, index);
	bytes->len = sqlite3_column_bytes(statement, index);
	if (bytes->data || sqlite3_errcode(job->database->sql) != SQLITE_NOMEM)
		return true;
	database_fail(job, SQLITE_NOMEM);
	return false;
}

/* Reads the value of row @id into @to, or if that is NULL writes @from there. */
static int transfer(struct store_job *job, int64_t id, char *to, struct weft_str from)
{
	sqlite3_blob *blob = NULL;
	int code =
		sqlite3_blob_open(job->database->sql, "main", "entries", "value", id, !to, &blob);
	int err = 0;

	for (size_t at = 0; !code && !err && at < from.len; at += PIECE) {
		int len = (int)min(from.len - at, (size_t)PIECE);

		code = to ? sqlite3_blob_read(blob, to + at, len, (int)at) :
			    sqlite3_blob_write(blob, from.data + at, len, (int)at);
		err = store_poll(job);
	}
	if (code)
		err = database_fail(job, code);
	code = sqlite3_blob_close(blob);
	return err ?: code ? database_fail(job, code) : 0;
}

/* Reading. */

static int get_one(struct kv_request *request, struct weft_str key, size_t *total)
{
	struct store_job *job = &request->job;
	sqlite3_stmt *row =
		statement_for(request,
			      "SELECT id, metadata, length(value), iif(length(value) <= "
			      "?4, value, NULL) FROM entries WHERE " THE_KEY " AND " LIVE,
			      key);
	struct kv_entry entry = { 0 };
	char *room;
	int found;

	if (!row)
		return job->error;
	sqlite3_bind_int64(row, 3, request->now);
	sqlite3_bind_int64(row, 4, PIECE);
	found = database_step(job, row);
	if (found < 0)
		return found;
	if (found) {
		if (!read_column(job, row, 1, &entry.metadata) ||
		    !read_column(job, row, 3, &entry.value))
			return job->error;
		entry.found = true;
		if (!entry.value.data)
			entry.value.len = sqlite3_column_int64(row, 2);
	}
	room = kv_count_value(request, total, entry.value.len) ? NULL :
								 kv_add_entry(request, &entry);
	if (!room)
		return job->error;
	if (!entry.value.data && entry.value.len &&
	    transfer(job, sqlite3_column_int64(row, 0), room, entry.value))
		return job->error;
	sqlite3_reset(row);
	return 0;
}

static int get(struct store_job *job)
{
	struct kv_request *request = request_of(job);
	size_t total = 0;
	int err = 0;

	for (size_t i = 0; i < request->count && !err; i++)
		err = get_one(request, request->keys[i], &total);
	return err;
}

static int list(struct store_job *job)
{
	struct kv_request *request = request_of(job);
	sqlite3_stmt *rows = statement_for(request,
					   "SELECT key, metadata, expiration FROM entries WHERE "
					   "namespace = ?1 AND key >= ?2 AND key < ?4 AND " LIVE
					   " ORDER BY key LIMIT ?5",
					   request->keys[0]);
	int more;

	if (!rows)
		return job->error;
	sqlite3_bind_int64(rows, 3, request->now);
	bind_bytes(rows, 4, request->keys[1]);
	sqlite3_bind_int64(rows, 5, (int64_t)request->count);
	while ((more = database_step(job, rows)) > 0) {
		struct kv_entry entry = { true, .expiration = sqlite3_column_int64(rows, 2) };

		if (!read_column(job, rows, 0, &entry.key) ||
		    !read_column(job, rows, 1, &entry.metadata) || !kv_add_entry(request, &entry))
			return job->error;
	}
	return more;
}

/* Expiry. &vault.kv_expiry is never after the first expiration, unless a sweep is on its way. */

static void note_expiration(struct vault *vault, int64_t expiration)
{
	int64_t known = counter_read(&vault->kv_expiry);

	while (expiration < known &&
	       !__atomic_compare_exchange_n(&vault->kv_expiry, &known, expiration, true,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

static int delete_row(struct store_job *job, int64_t id)
{
	sqlite3_stmt *statement = database_statement(job, "DELETE FROM entries WHERE id = ?1");
	int err;

	if (!statement)
		return job->error;
	sqlite3_bind_int64(statement, 1, id);
	err = database_step(job, statement);
	sqlite3_reset(statement);
	return err;
}

/* Deletes expired entries until @bytes are free, or there have been @count. */
static int delete_expired(struct store_job *job, int64_t now, int64_t bytes, int64_t count)
{
	for (;; count--) {
		sqlite3_stmt *first = database_statement(
			job, "SELECT id, expiration, length(key) + length(value) FROM entries "
			     "WHERE expiration NOT NULL ORDER BY expiration LIMIT 1");
		int found = first ? database_step(job, first) : job->error;
		int64_t id, expiration, size;

		if (found <= 0)
			return found;
		id = sqlite3_column_int64(first, 0);
		expiration = sqlite3_column_int64(first, 1);
		size = sqlite3_column_int64(first, 2);
		sqlite3_reset(first);
		if (expiration > now || bytes <= 0 || !count) {
			note_expiration(job->vault, expiration);
			return 0;
		}
		bytes -= size;
		if (delete_row(job, id))
			return job->error;
	}
}

/* Writing. */

static int fill_value(struct kv_request *request)
{
	struct store_job *job = &request->job;
	sqlite3_stmt *row =
		statement_for(request, "SELECT id FROM entries WHERE " THE_KEY, request->keys[0]);
	int64_t id;

	if (!row || database_step(job, row) < 0)
		return job->error;
	id = sqlite3_column_int64(row, 0);
	sqlite3_reset(row);
	return transfer(job, id, NULL, request->value);
}

/* The sweeper may not have come yet, and what has expired must not keep a new value out. */
static int make_room(struct kv_request *request)
{
	const int64_t wanted = (int64_t)request->value.len + PIECE;
	struct vault *vault = request->job.vault;

	if (counter_read(&vault->kv_expiry) > request->now ||
	    vault_room(vault) > 2 * (uint64_t)wanted)
		return 0;
	return delete_expired(&request->job, request->now, 2 * wanted, INT64_MAX);
}

static int put(struct store_job *job)
{
	struct kv_request *request = request_of(job);
	bool large = request->value.len > PIECE;
	sqlite3_stmt *statement;

	if (make_room(request))
		return job->error;
	statement =
		statement_for(request,
			      "INSERT INTO entries VALUES (NULL, ?1, ?2, ?3, ?4, ?5) ON CONFLICT "
			      "(namespace, key) DO UPDATE SET expiration = ?3, metadata = ?4, "
			      "value = ?5",
			      request->keys[0]);
	if (!statement)
		return job->error;
	if (request->expiration) {
		sqlite3_bind_int64(statement, 3, request->expiration);
		note_expiration(job->vault, request->expiration);
	}
	bind_text(statement, 4, request->metadata);
	if (large)
		sqlite3_bind_zeroblob(statement, 5, (int)request->value.len);
	else
		bind_bytes(statement, 5, request->value);
	return database_step(job, statement) ?: large ? fill_value(request) : 0;
}

static int delete (struct store_job *job)
{
	struct kv_request *request = request_of(job);
	sqlite3_stmt *statement =
		statement_for(request, "DELETE FROM entries WHERE " THE_KEY, request->keys[0]);

	return statement ? database_step(job, statement) : job->error;
}

const struct kv_backend kv_on_sqlite = {
	.verbs = {
		[KV_GET] = { STORE_KV, &kind, STORE_READ, .run = get },
		[KV_LIST] = { STORE_KV, &kind, STORE_READ, .run = list },
		[KV_PUT] = { STORE_KV, &kind, STORE_WRITE, .run = put },
		[KV_DELETE] = { STORE_KV, &kind, STORE_WRITE, .optional = true, .run = delete },
	},
};

/*
 * The sweeper goes round the vaults with one job at a time.
 * @thread: atomic; the one that it is on, while it runs
 * @told:   atomic; @news is on its way
 * @busy:   a job of this round has left expired entries, so the next round follows at once
 * @dozing: its pause is longer than the shortest
 */
static struct {
	struct store_job job;
	struct weft_timer timer;
	struct weft_thread *thread;
	struct weft_message news;
	bool told, busy, dozing;
} sweeper;

static int sweep(struct store_job *job)
{
	return delete_expired(job, time(NULL), SWEEP_BYTES, SWEEP_ENTRIES);
}

static const struct store_job_type sweep_type = {
	STORE_KV, &kind, STORE_WRITE, .optional = true, .uncounted = true, .run = sweep,
};

static void on_swept(struct store_job *job);

static void pause_for(int64_t seconds)
{
	sweeper.dozing = seconds > SHORTEST_PAUSE;
	weft_timer_start(weft_thread_io(weft_thread_self), &sweeper.timer,
			 weft_now() + seconds * WEFT_SEC);
}

static void plan_round(int64_t now)
{
	int64_t first = now + LONGEST_PAUSE;

	for (const struct vault *vault = vault_newest(); vault; vault = vault->older)
		first = min(first, (int64_t)counter_read(&vault->kv_expiry));
	pause_for(sweeper.busy ? 0 : max(first - now, (int64_t)SHORTEST_PAUSE));
}

static void sweep_from(struct vault *vault)
{
	int64_t now = time(NULL);

	while (vault && counter_read(&vault->kv_expiry) > now)
		vault = vault->older;
	if (!vault) {
		plan_round(now);
		return;
	}
	counter_set(&vault->kv_expiry, INT64_MAX);
	sweeper.job = (struct store_job){ &sweep_type, vault, KV_DATABASE, .done = on_swept };
	store_submit(&sweeper.job);
}

static void on_swept(struct store_job *job)
{
	struct vault *vault = job->vault;
	int64_t now = time(NULL);

	/* Every entry that is put from here on expires later than this. */
	if (job->error)
		counter_set(&vault->kv_expiry, now + LONGEST_PAUSE);
	sweeper.busy |= counter_read(&vault->kv_expiry) <= now;
	store_job_clear(job);
	if (sweeper.thread)
		sweep_from(vault->older);
}

static void begin_round(struct weft_timer *timer)
{
	sweeper.busy = false;
	sweep_from(vault_newest());
}

/* A round that is under way looks at every vault when it ends. */
static void take_news(struct weft_message *message)
{
	(void)__atomic_exchange_n(&sweeper.told, false, __ATOMIC_ACQUIRE);
	if (sweeper.dozing && weft_timer_pending(&sweeper.timer))
		pause_for(SHORTEST_PAUSE);
}

void kv_sweeper_notify(void)
{
	struct weft_thread *thread = __atomic_load_n(&sweeper.thread, __ATOMIC_ACQUIRE);

	if (thread && !__atomic_exchange_n(&sweeper.told, true, __ATOMIC_ACQ_REL))
		weft_thread_post(thread, &sweeper.news);
}

void kv_sweeper_start(void)
{
	weft_timer_init(&sweeper.timer, begin_round);
	sweeper.news.deliver = take_news;
	__atomic_store_n(&sweeper.thread, weft_thread_self, __ATOMIC_RELEASE);
	pause_for(SHORTEST_PAUSE);
}

void kv_sweeper_stop(void)
{
	if (__atomic_exchange_n(&sweeper.thread, NULL, __ATOMIC_RELAXED))
		weft_timer_stop(weft_thread_io(weft_thread_self), &sweeper.timer);
}
