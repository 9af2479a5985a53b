/* Making, opening, closing and removing a database. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/counter.h"
#include "store/internal.h"

#define NEW_SUFFIX "-new"
/* How many of SQLite's opcodes pass between two looks at the clock. */
#define POLL_OPCODES 64
/* The log is copied into the database at a length between these, in pages. */
#define MIN_LOG_FRAMES 32
#define MAX_LOG_FRAMES 1000
/* Cursors may keep this much in a tenant's logs, or its quota if that is more. */
#define MIN_PINNED_BYTES (16 * MIB)

/*
 * With an exclusive lock, SQLite keeps the log's index in memory. It syncs only to empty the log, and
 * leaves the syncs of commits to the queue.
 */
static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL;"
			       "PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 4194304";

static int request_beside(enum store_verb verb, const char *suffix, const char *to, int flags)
{
	char path[STORE_PATH_SIZE];

	snprintf(path, sizeof(path), "%s%s", connection_self->path, suffix);
	return vault_request(connection_self->vault, verb, path, to, flags);
}

static int unlink_beside(const char *suffix)
{
	int err = request_beside(STORE_UNLINK, suffix, NULL, 0);

	return err == -ENOENT ? 0 : err;
}

/* The log. */

/* The logs are not part of the quota, so together they are kept to about as much again. */
static int64_t share_of_frames(const struct vault *vault)
{
	uint64_t share =
		counter_read(&vault->limits.bytes) / PAGE_BYTES / counter_read(&vault->open);

	return (int64_t)min(max(share, (uint64_t)MIN_LOG_FRAMES), (uint64_t)MAX_LOG_FRAMES);
}

/*
 * Once a transaction has overwritten a frame, SQLite leaves the checksums of later ones to its commit.
 * If a savepoint is then rolled back, version 3.40 forgets some of them, and goes on from a wrong sum
 * until the log starts again. After a crash, all of those commits would be lost.
 */
static int mend_log(struct db_connection *connection, uint32_t frames)
{
	int mended = log_mend_sums(connection->log_fd, connection->written.frames, frames);

	connection->unsummed = mended;
	if (mended < 0)
		counter_set(&connection->failure, mended);
	return min(mended, 0);
}

static int on_commit(void *user, sqlite3 *sql, const char *name, int frames)
{
	struct db_connection *connection = user;
	int err = unlikely(connection->unsummed) ? mend_log(connection, frames) : 0;

	connection->commits++;
	connection->committed = 0;
	connection->written.frames = frames;
	if (!err && frames >= share_of_frames(connection->vault))
		sqlite3_wal_checkpoint(sql, name);
	return SQLITE_OK;
}

/* Return: the total for its vault. */
static uint64_t set_pinned(struct db_connection *connection, int64_t bytes)
{
	int64_t growth = bytes - connection->pinned;

	connection->pinned = bytes;
	return store_add_to(&connection->vault->pinned, growth);
}

int connection_empty_log(void)
{
	struct db_connection *connection = connection_self;
	sqlite3 *sql = connection->database.sql;

	/* A sync that ended later would mark frames that are gone. */
	queue_await_syncs(connection);
	for (sqlite3_stmt *open = NULL; (open = sqlite3_next_stmt(sql, open));)
		sqlite3_reset(open);
	set_pinned(connection, 0);
	connection->written.frames = 0;
	connection->log_size = 0;
	return sqlite3_wal_checkpoint_v2(sql, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

/*
 * SQLite shortens a log only at a later commit, which may never come, and not at all while a
 * statement is open. If this fails, it is tried again after the next write.
 */
void connection_limit_log(void)
{
	struct db_connection *connection = connection_self;
	const struct vault *vault = connection->vault;
	bool has_grown = connection->log_size > connection->pinned;

	if (connection->log_size <= 2 * share_of_frames(vault) * PAGE_BYTES) {
		if (unlikely(connection->pinned))
			set_pinned(connection, 0);
		return;
	}
	if (!sqlite3_get_autocommit(connection->database.sql))
		return;
	if (database_is_closable() || (has_grown && set_pinned(connection, connection->log_size) >
							    max(counter_read(&vault->limits.bytes),
								(uint64_t)MIN_PINNED_BYTES)))
		connection_empty_log();
}

/* Making. */

/* Return: the bytes of a database with only @tables, for sqlite3_free(); NULL without memory. */
static unsigned char *first_pages(const char *tables, sqlite3_int64 *size)
{
	unsigned char *pages = NULL;
	sqlite3 *sql;

	/* With auto_vacuum the file shrinks when rows are deleted, which gives the quota back. */
	if (!sqlite3_open_v2(":memory:", &sql, SQLITE_OPEN_READWRITE, VFS_NAME) &&
	    !sqlite3_exec(sql, "PRAGMA page_size = 4096", NULL, NULL, NULL) &&
	    !sqlite3_file_control(sql, "main", SQLITE_FCNTL_RESERVE_BYTES,
				  &(int){ CHECKSUM_BYTES }) &&
	    !sqlite3_exec(sql, "PRAGMA auto_vacuum = FULL", NULL, NULL, NULL) &&
	    !sqlite3_exec(sql, tables ?: "", NULL, NULL, NULL))
		pages = sqlite3_serialize(sql, "main", size, 0);
	sqlite3_close(sql);
	return pages;
}

/* It gets its name only once it is whole, so that a file which is too short must be damaged. */
static int write_first_pages(unsigned char *pages, int64_t size)
{
	int fd = request_beside(STORE_OPEN, NEW_SUFFIX, NULL, O_WRONLY | O_CREAT | O_TRUNC), err;

	if (fd < 0)
		return fd;
	for (int64_t at = 0; at < size; at += PAGE_BYTES)
		page_seal(pages + at, at);
	err = store_write_at(fd, pages, size, 0);
	if (!err && fdatasync(fd))
		err = -errno;
	close(fd);
	err = err ?: request_beside(STORE_RENAME, NEW_SUFFIX, connection_self->path, 0);
	if (err)
		unlink_beside(NEW_SUFFIX);
	return err;
}

static int create(struct store_job *job)
{
	sqlite3_int64 size = 0;
	unsigned char *pages = first_pages(job->type->database->tables, &size);
	int err = pages ? store_charge(job, size) : store_fail_memory(job);

	if (!err) {
		err = write_first_pages(pages, size);
		if (err)
			store_refund(job->vault, size);
	}
	sqlite3_free(pages);
	return err;
}

/* Opening. */

static int open_files(struct store_job *job, bool may_create)
{
	struct db_connection *connection = connection_self;
	/* Other programs that use SQLite then wait or fail, and do not read what is out of date. */
	struct flock lock = { .l_type = F_WRLCK };
	struct stat st;
	int err;

	connection->fd = request_beside(STORE_OPEN, "", NULL, O_RDWR);
	connection->log_fd = request_beside(STORE_OPEN, LOG_SUFFIX, NULL, O_RDWR);
	if (connection->log_fd < 0 && connection->log_fd != -ENOENT)
		return connection->log_fd;
	if (connection->fd == -ENOENT && connection->log_fd >= 0)
		return -EBADMSG;
	if (connection->fd == -ENOENT && job->type->database->absent &&
	    job->type->database->absent(job))
		return job->error;
	if (connection->fd == -ENOENT && may_create)
		connection->fd = create(job) ?: request_beside(STORE_OPEN, "", NULL, O_RDWR);
	if (connection->fd < 0)
		return connection->fd;
	fcntl(connection->fd, F_OFD_SETLK, &lock);
	if (fstat(connection->fd, &st))
		return -errno;
	connection->size = (int64_t)store_blocks(st.st_size);
	err = st.st_size < PAGE_BYTES ? -EBADMSG : mark_check(connection->fd, connection->log_fd);
	/* A process that was killed may have left commits that are not on disk yet. */
	connection->commits += connection->log_fd >= 0;
	connection->marked = connection->log_fd >= 0;
	connection->new_log = true;
	return err;
}

static int on_progress(void *user)
{
	struct db_connection *connection = user;

	return connection->interruptible && store_poll(connection->database.job);
}

static int open_sql(struct store_job *job)
{
	struct db_connection *connection = connection_self;
	sqlite3 **sql = &connection->database.sql;
	int code = sqlite3_open_v2(connection->path, sql,
				   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, VFS_NAME);

	code = code ?: sqlite3_exec(*sql, settings, NULL, NULL, NULL);
	if (code)
		return database_fail(job, code);
	sqlite3_progress_handler(*sql, POLL_OPCODES, on_progress, connection);
	sqlite3_wal_hook(*sql, on_commit, connection);
	connection->kind = job->type->database;
	return database_recount(job, false)   ?:
		       connection->kind->open ? connection->kind->open(job) :
						0;
}

/*
 * A log may be left because a sync failed, after which no later one writes its pages. So it is moved
 * into the database. If that fails, as on a full disk, the data must still be there to read or delete.
 */
static void settle_old_log(struct db_connection *connection)
{
	if (connection->log_fd >= 0)
		connection_empty_log();
	connection->file_error = 0;
}

int connection_open(struct store_job *job, bool may_create)
{
	int err = vault_enter(job, may_create) ?: queue_make_room(job);

	if (err)
		return err;
	err = open_files(job, may_create);
	if (!err)
		err = open_sql(job);
	else if (err != -ENOENT || may_create)
		err = store_fail_file(job, err == -ENOENT ? -EIO : err, job->path);
	if (!err) {
		settle_old_log(connection_self);
		return 0;
	}
	/* What may be damaged is left as it is. */
	if (connection_self->database.sql)
		sqlite3_db_config(connection_self->database.sql, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
				  1, NULL);
	connection_close();
	return err;
}

/* Closing. */

static void close_sql(struct db_connection *connection)
{
	if (connection->kind && connection->kind->close)
		connection->kind->close(&connection->database);
	for (int i = 0; i < KEPT_STATEMENTS; i++)
		sqlite3_finalize(connection->statements[i].statement);
	sqlite3_close(connection->database.sql);
	memset(connection->statements, 0, sizeof(connection->statements));
	connection->database.sql = NULL;
	connection->database.state = NULL;
	connection->database.holder = 0;
	connection->kind = NULL;
}

int connection_run_blank(struct store_job *job, int (*steps)(struct store_job *job))
{
	struct db_connection *connection = connection_self;
	sqlite3 **sql = &connection->database.sql;
	int err;

	if (sqlite3_open_v2(":memory:", sql, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
			    VFS_NAME)) {
		err = store_fail_memory(job);
	} else {
		sqlite3_progress_handler(*sql, POLL_OPCODES, on_progress, connection);
		connection->kind = job->type->database;
		err = (connection->kind->open ? connection->kind->open(job) : 0) ?: steps(job);
	}
	close_sql(connection);
	return err;
}

void connection_close(void)
{
	struct db_connection *connection = connection_self;
	struct stat st;

	queue_await_syncs(connection);
	close_sql(connection);
	/* While it is closed, it is charged what the next opening will find. */
	if (connection->size && !fstat(connection->fd, &st))
		store_refund(connection->vault,
			     connection->size - (st.st_nlink ? store_blocks(st.st_size) : 0));
	if (connection->fd >= 0)
		close(connection->fd);
	if (connection->log_fd >= 0)
		close(connection->log_fd);
	connection->fd = connection->log_fd = -1;
	connection->size = connection->committed = connection->page_limit = 0;
	connection->written = (struct log_position){ 0 };
	connection->log_size = 0;
	set_pinned(connection, 0);
	connection->in_write = false;
	counter_set(&connection->failure, 0);
	queue_note_closed(connection);
}

/* Once the log has gone, a crash leaves either the whole database or nothing. */
int database_remove(struct store_job *job)
{
	struct db_connection *connection = connection_self;
	int err;

	job->wrote = true;
	connection->interruptible = false;
	connection->file_error = 0;
	connection_close();
	if (connection->file_error)
		return store_fail_file(job, connection->file_error, job->path);
	/* Without memory SQLite silently leaves the log, and one with no database counts as damage. */
	err = request_beside(STORE_OPEN, LOG_SUFFIX, NULL, O_PATH);
	if (err >= 0)
		close(err);
	if (err != -ENOENT)
		return err < 0 ? store_fail_file(job, err, job->path) : store_fail_memory(job);
	err = store_sync_folder(job, job->path) ?: store_remove_file(job, job->path);
	return err ?: store_sync_folder(job, job->path);
}
