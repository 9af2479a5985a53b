/* Copying a database's file and log while it is in use. */
#include "store/snapshot.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/counter.h"
#include "store/internal.h"

/* The database's other jobs wait for this much, which takes about a millisecond. */
#define STEP_BYTES MIB
#define PIECE_BYTES (64 * KIB)
/* Places in SQLite's file: its size in pages, and the page of its locks, which is never written. */
#define PAGE_COUNT_AT 28
#define LOCK_PAGE_AT (INT64_C(1) << 30)

static void set_snapshot(struct vault *vault, struct db_snapshot *snapshot)
{
	pthread_mutex_lock(&vault->folder_lock);
	counter_set(&vault->snapshot, snapshot);
	pthread_mutex_unlock(&vault->folder_lock);
}

void snapshot_note_page(struct db_connection *connection, const unsigned char *page, int64_t offset)
{
	struct vault *vault = connection->vault;
	struct db_snapshot *snapshot;

	pthread_mutex_lock(&vault->folder_lock);
	snapshot = vault->snapshot;
	if (snapshot && !strcmp(snapshot->path, connection->path) && !snapshot->error)
		snapshot->error = store_write_at(snapshot->fd, page, PAGE_BYTES, offset);
	pthread_mutex_unlock(&vault->folder_lock);
}

void snapshot_abandon(struct db_snapshot *snapshot)
{
	snapshot->over = true;
	if (!snapshot->vault)
		return;
	set_snapshot(snapshot->vault, NULL);
	close(snapshot->source);
	snapshot->vault = NULL;
}

static int open_log(struct store_job *job)
{
	char path[STORE_PATH_SIZE];

	snprintf(path, sizeof(path), "%s" LOG_SUFFIX, job->path);
	return vault_request(job->vault, STORE_OPEN, path, NULL, O_RDONLY);
}

/* When a database is removed its log goes first, so a log on its own is a sign of damage. */
static int check_absence(struct store_job *job)
{
	int log = open_log(job);

	if (log < 0)
		return log;
	close(log);
	return -EBADMSG;
}

/* What is added to the file later comes by snapshot_note_page(), so the steps end at its present size. */
static int begin(struct store_job *job, struct db_snapshot *snapshot)
{
	struct stat st;

	snapshot->source = vault_request(job->vault, STORE_OPEN, job->path, NULL, O_RDONLY);
	if (snapshot->source < 0)
		return snapshot->source == -ENOENT ? check_absence(job) : snapshot->source;
	snapshot->vault = job->vault;
	snapshot->path = job->path;
	set_snapshot(job->vault, snapshot);
	if (fstat(snapshot->source, &st) || ftruncate(snapshot->fd, st.st_size))
		return -errno;
	snapshot->size = st.st_size;
	return 0;
}

static int copy_some(struct db_snapshot *snapshot)
{
	int64_t end = min(snapshot->size, snapshot->copied + (int64_t)STEP_BYTES);
	char piece[PIECE_BYTES];
	int err = 0;

	for (; !err && snapshot->copied < end; snapshot->copied += sizeof(piece)) {
		ssize_t got =
			store_read_at(snapshot->source, piece, sizeof(piece), snapshot->copied);

		err = got < 0 ? (int)got :
				store_write_at(snapshot->fd, piece, got, snapshot->copied);
	}
	return err;
}

static int finish(struct store_job *job, struct db_snapshot *snapshot)
{
	struct stat st;
	int log, err;

	if (fstat(snapshot->source, &st))
		return -errno;
	if (!st.st_nlink)
		return -ENOENT;
	log = open_log(job);
	if (log < 0 && log != -ENOENT)
		return log;
	snapshot->size = st.st_size;
	err = snapshot->error ?: mark_check(snapshot->source, log);
	if (log >= 0) {
		err = err ?: log_replay(log, snapshot->fd, &snapshot->size);
		close(log);
	}
	if (!err && snapshot->size < PAGE_BYTES)
		return -EBADMSG;
	if (!err && ftruncate(snapshot->fd, snapshot->size))
		return -errno;
	/* The copy has no log. */
	return err ?: mark_write(snapshot->fd, (struct log_position){ 0 });
}

int snapshot_step(struct store_job *job, struct db_snapshot *snapshot)
{
	int err = (snapshot->vault ? 0 : begin(job, snapshot)) ?: copy_some(snapshot);

	if (!err && snapshot->copied < snapshot->size)
		return 0;
	err = err ?: finish(job, snapshot);
	snapshot_abandon(snapshot);
	snapshot->absent = err == -ENOENT;
	return !err || snapshot->absent ? 0 : store_fail_file(job, err, job->path);
}

bool snapshot_check(unsigned char *pages, size_t size, int64_t offset, int64_t total)
{
	uint32_t count;

	if (!size || size % PAGE_BYTES || total % PAGE_BYTES)
		return false;
	for (int64_t at = 0; at < (int64_t)size; at += PAGE_BYTES) {
		if (offset + at != LOCK_PAGE_AT && !page_unseal(pages + at, offset + at))
			return false;
	}
	if (offset)
		return true;
	page_seal(pages, 0);
	memcpy(&count, pages + PAGE_COUNT_AT, sizeof(count));
	return be32toh(count) <= total / PAGE_BYTES;
}
