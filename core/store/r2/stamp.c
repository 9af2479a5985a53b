/*
 * Keeping R2's files from an index that is not theirs, to which they would all look like orphans.
 *
 * The index has a stamp in SQLite's header: a random identity, and a count of the files that it has
 * taken. A file beside it has a copy, which is made only once the index is on disk. So that copy may
 * be behind, and needs no sync; but if it is ahead, or of another identity, the index was replaced.
 */
#include <endian.h>
#include <errno.h>

#include "lib/random.h"
#include "store/files.h"
#include "store/r2/internal.h"

#define STAMP_FILE "r2.stamp"

static int read_number(struct store_job *job, const char *sql, uint32_t *number)
{
	sqlite3_stmt *row = database_statement(job, sql);

	*number = r2_step(job, row) > 0 ? (uint32_t)sqlite3_column_int(row, 0) : 0;
	sqlite3_reset(row);
	return job->error;
}

/* A pragma takes no parameters. */
static int write_number(struct store_job *job, const char *name, uint32_t number)
{
	char sql[64];
	int code;

	sqlite3_snprintf(sizeof(sql), sql, "PRAGMA %s = %d", name, (int32_t)number);
	code = sqlite3_exec(job->database->sql, sql, NULL, NULL, NULL);
	return code ? database_fail(job, code) : 0;
}

int r2_stamp_read(struct store_job *job, struct r2_stamp *stamp)
{
	return read_number(job, "PRAGMA application_id", &stamp->identity) ?:
		       read_number(job, "PRAGMA user_version", &stamp->count);
}

/* Return: a descriptor of the copy, which is made if it is missing; or a negative errno. */
static int open_to_write(struct store_job *job)
{
	int fd = store_open_file(job, STAMP_FILE, O_WRONLY);

	if (fd != -ENOENT)
		return fd;
	if (store_charge(job, STORE_BLOCK))
		return job->error;
	fd = store_open_file(job, STAMP_FILE, O_WRONLY | O_CREAT | O_EXCL);
	if (fd >= 0)
		return fd;
	store_refund(job->vault, STORE_BLOCK);
	return store_fail_file(job, fd, STAMP_FILE);
}

/* The copy gets its block of the quota here, as there may be none left after the commit. */
static int choose_identity(struct store_job *job)
{
	int fd = open_to_write(job), err;
	uint32_t identity;

	if (fd < 0)
		return fd;
	store_close_file(job->vault, fd);
	err = weft_random_fill(&identity, sizeof(identity));
	return err ? store_fail_file(job, err, STAMP_FILE) :
		     write_number(job, "application_id", identity | 1);
}

int r2_stamp_advance(struct store_job *job)
{
	struct r2_stamp stamp;

	if (r2_stamp_read(job, &stamp) || (!stamp.identity && choose_identity(job)))
		return job->error;
	return write_number(job, "user_version", stamp.count + 1);
}

int r2_stamp_copy(struct store_job *job, struct r2_stamp stamp)
{
	uint32_t stored[] = { htole32(stamp.identity), htole32(stamp.count) };
	int fd = open_to_write(job), err;

	if (fd < 0)
		return fd;
	err = store_write_at(fd, stored, sizeof(stored), 0);
	store_close_file(job->vault, fd);
	return err ? store_fail_file(job, err, STAMP_FILE) : 0;
}

static int fail_index(struct store_job *job, const char *fault)
{
	return store_fail(job, -EBADMSG, "the stored file '" R2_INDEX "' %s; restore a backup",
			  fault);
}

int r2_check_stamp(struct store_job *job)
{
	int fd = store_open_file(job, STAMP_FILE, O_RDONLY);
	uint32_t stored[2] = { 0 };
	struct r2_stamp stamp;
	ssize_t got;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	got = store_read_at(fd, stored, sizeof(stored), 0);
	store_close_file(job->vault, fd);
	if (got < 0)
		return store_fail_file(job, (int)got, STAMP_FILE);
	/* A power failure may leave the copy empty, or full of zeroes. */
	if (!stored[0] || r2_stamp_read(job, &stamp))
		return job->error;
	/* The count may have wrapped. */
	if (le32toh(stored[0]) != stamp.identity || (int32_t)(stamp.count - le32toh(stored[1])) < 0)
		return fail_index(job, "is older than R2's files, or is not theirs");
	return 0;
}

int r2_check_no_files(struct store_job *job)
{
	int fd = store_open_file(job, R2_FOLDER, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	store_close_file(job->vault, fd);
	return fail_index(job, "is missing");
}
