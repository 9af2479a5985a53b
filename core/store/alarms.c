/* The jobs of a vault's index of alarms. */
#include "store/alarms.h"

#include <pthread.h>

#include "store/object.h"
#include "store/own_sql.h"

#define MAX_INPUTS 5

/* `failures` are the deliveries in a row that have failed, and `retries` the handler's share. */
const struct database_kind alarms_database = {
	.tables = "CREATE TABLE alarms (class TEXT NOT NULL, id TEXT NOT NULL, "
		  "time INTEGER NOT NULL, name TEXT, failures INTEGER NOT NULL DEFAULT 0, "
		  "retries INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (class, id)) WITHOUT ROWID;"
		  "CREATE INDEX alarms_by_time ON alarms (time)",
};

#define UPSERT(time)                                                          \
	"INSERT INTO alarms (class, id, time, name) VALUES (?1, ?2, ?3, ?4) " \
	"ON CONFLICT (class, id) DO UPDATE SET time = " time                  \
	", name = coalesce(?4, name), failures = 0, retries = 0"

static const char *const statements[] = {
	[ALARMS_LOWER] = UPSERT("min(time, ?3)") " RETURNING time",
	[ALARMS_SET] = UPSERT("?3"),
	[ALARMS_REMOVE] = "DELETE FROM alarms WHERE class = ?1 AND id = ?2",
	/* The pause doubles from 2 seconds up to about 17 minutes. */
	[ALARMS_POSTPONE] = "UPDATE alarms SET time = ?4 + (2000 << min(failures, 9)), "
			    "failures = failures + 1, retries = retries + ?5 "
			    "WHERE class = ?1 AND id = ?2 AND time = ?3",
	[ALARMS_EARLIEST] =
		"SELECT class, id, name, time, retries FROM alarms ORDER BY time LIMIT ?",
};

static struct {
	pthread_mutex_t lock;
	void (*lowered)(struct vault *vault, int64_t time, void *user);
	void *user;
} watcher = { .lock = PTHREAD_MUTEX_INITIALIZER };

void alarms_watch(void (*lowered)(struct vault *vault, int64_t time, void *user), void *user)
{
	pthread_mutex_lock(&watcher.lock);
	watcher.lowered = lowered;
	watcher.user = user;
	pthread_mutex_unlock(&watcher.lock);
}

/* The job tells of it, since the instance that submitted it may have been killed by its end. */
static void announce(struct vault *vault, int64_t time)
{
	pthread_mutex_lock(&watcher.lock);
	if (watcher.lowered)
		watcher.lowered(vault, time, watcher.user);
	pthread_mutex_unlock(&watcher.lock);
}

int alarms_run(struct store_job *base)
{
	struct alarms_job *job = container_of(base, struct alarms_job, base);
	const char *at = job->input.data, *end = at + job->input.len;
	struct sql_value inputs[MAX_INPUTS] = { 0 };
	sqlite3_stmt *statement;
	int count = 0, found;

	while (at < end && count < MAX_INPUTS)
		inputs[count++] = sql_take_value(&at);
	statement = sql_own_statement(base, statements[job->step], inputs, count);
	if (!statement)
		return base->error;
	while ((found = database_step(base, statement)) > 0) {
		if (sql_give_row(base, statement))
			return base->error;
	}
	at = base->result.data;
	if (!found && job->step == ALARMS_LOWER && base->result.len && *at == SQL_INTEGER)
		announce(base->vault, sql_take_value(&at).integer);
	return found;
}

static int add_row(sqlite3 *index, sqlite3_stmt *row)
{
	sqlite3_stmt *insert = NULL;
	int code = sqlite3_prepare_v2(index, statements[ALARMS_SET], -1, &insert, NULL);

	for (int i = 0; !code && i < sqlite3_column_count(row); i++)
		code = sqlite3_bind_value(insert, i + 1, sqlite3_column_value(row, i));
	code = code ?: sqlite3_step(insert);
	sqlite3_finalize(insert);
	return code;
}

int alarms_add_object(sqlite3 *index, sqlite3 *object)
{
	sqlite3_stmt *row = NULL;
	int code = sqlite3_table_column_metadata(object, "main", OBJECT_METADATA, NULL, NULL, NULL,
						 NULL, NULL, NULL);

	if (code)
		return code == SQLITE_ERROR ? SQLITE_OK : code;
	code = sqlite3_prepare_v2(object, "SELECT class, id, alarm, name FROM " OBJECT_METADATA, -1,
				  &row, NULL);
	code = code ?: sqlite3_step(row);
	if (code == SQLITE_ROW)
		code = add_row(index, row);
	sqlite3_finalize(row);
	return code == SQLITE_DONE ? SQLITE_OK : code;
}
