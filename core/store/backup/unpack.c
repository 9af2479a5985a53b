/* Taking a backup apart into the scratch vault, and trusting nothing in it. */
#include "store/backup/unpack.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/alarms.h"
#include "store/backup/check.h"
#include "store/backup/tar.h"
#include "store/internal.h"
#include "store/scratch.h"

#define OBJECTS_FOLDER "objects/"

static const struct database_kind plain = { 0 };

static struct unpacker *unpacker_of(struct store_job *job)
{
	return container_of(job, struct unpacker, job);
}

/* A file takes a block of the quota, which is more than its header and its checksum take here. */
static uint64_t largest_archive(const struct unpacker *unpacker)
{
	return 2 * unpacker->quota + MIB;
}

static int check(struct unpacker *unpacker, int err)
{
	struct store_job *job = &unpacker->job;

	switch (min(err, 0)) {
	case 0:
		return err;
	case -ENODATA:
		return store_fail(job, err, "the backup is cut short");
	case -EBADMSG:
		return store_fail(job, err, "the backup is damaged");
	case -EFBIG:
		return store_fail(job, err,
				  "the backup holds more than the storage quota of %" PRIu64
				  " MiB; raise storage-mb",
				  unpacker->quota / MIB);
	case -ENOSPC:
	case -EDQUOT:
		return store_fail_file(job, err, ".");
	default:
		return store_fail(job, err, "cannot unpack the backup: %s", strerror(-err));
	}
}

static int fail_damaged(struct unpacker *unpacker, const char *name, const char *fault)
{
	return store_fail(&unpacker->job, -EBADMSG, "the backup is damaged: '%.600s' %s", name,
			  fault);
}

int unpack_receive(struct unpacker *unpacker, struct weft_str piece)
{
	struct store_job *job = &unpacker->job;
	uint64_t offset = unpacker->received;

	if (!unpacker->upload &&
	    (scratch_prepare(job) || !(unpacker->upload = scratch_temporary(job))))
		return job->error;
	unpacker->received += piece.len;
	if (unpacker->received > largest_archive(unpacker))
		return check(unpacker, -EFBIG);
	return check(unpacker,
		     store_write_at(fileno(unpacker->upload), piece.data, piece.len, offset));
}

/* The archive's entries. */

static int take_manifest(struct unpacker *unpacker)
{
	WEFT_AUTO_BUF struct weft_buf why = { 0 };
	char text[BACKUP_MAX_MANIFEST];
	struct tar_entry entry;
	int found = tar_next(unpacker->tar, &entry);

	if (found < 0 && found != -EBADMSG && found != -ENODATA)
		return check(unpacker, found);
	if (found <= 0 || strcmp(entry.name, BACKUP_MANIFEST) != 0 ||
	    entry.size > BACKUP_MAX_MANIFEST)
		return store_fail(&unpacker->job, -EBADMSG,
				  "the file is %s, or is no backup of weft's",
				  found == -ENODATA ? "cut short" : "damaged");
	if (check(unpacker, tar_read(unpacker->tar, text, entry.size)))
		return unpacker->job.error;
	if (!backup_manifest_parse(&unpacker->manifest, (struct weft_str){ text, entry.size },
				   &why))
		return store_fail(&unpacker->job, -EPROTO, "%s",
				  weft_buf_cstr(&why) ?: "out of memory");
	return check(unpacker, tar_sum_entry(unpacker->tar, unpacker->sums));
}

static int fill_file(struct unpacker *unpacker, int fd, const struct tar_entry *entry,
		     const char *path)
{
	unsigned char piece[BACKUP_MAX_PIECE];
	int64_t at = 0;
	int err;

	do {
		size_t size = backup_piece_size(path, at, entry->size);

		err = check(unpacker, tar_read(unpacker->tar, piece, size));
		if (!err && !backup_check_piece(path, piece, at, entry->size))
			err = fail_damaged(unpacker, entry->name,
					   "has a part that is wrong or missing");
		err = err							   ?:
			      check(unpacker, store_write_at(fd, piece, size, at)) ?:
			      store_poll(&unpacker->job);
		at += (int64_t)size;
	} while (!err && at < entry->size);
	return err ?: check(unpacker, tar_sum_entry(unpacker->tar, unpacker->sums));
}

static bool is_object(const char *path)
{
	return !strncmp(path, OBJECTS_FOLDER, strlen(OBJECTS_FOLDER));
}

static const char *path_of(const struct tar_entry *entry)
{
	return entry->plain && !strncmp(entry->name, BACKUP_DATA, strlen(BACKUP_DATA)) ?
		       entry->name + strlen(BACKUP_DATA) :
		       "";
}

/* A database that was removed and made again during the backup may come twice, and the later counts. */
static int take_file(struct unpacker *unpacker, const struct tar_entry *entry)
{
	const char *path = path_of(entry);
	enum backup_kind kind = backup_kind_of(path);
	int fd, err;

	if (kind == BACKUP_NO_DATA || !strcmp(path, ALARMS_PATH))
		return fail_damaged(unpacker, entry->name, "is no file of a tenant's data");
	if (store_blocks(entry->size) > unpacker->quota - unpacker->bytes)
		return check(unpacker, -EFBIG);
	unpacker->bytes += store_blocks(entry->size);
	unpacker->has_objects |= is_object(path);
	++*(kind == BACKUP_DATABASE ? &unpacker->databases : &unpacker->files);
	fd = vault_request(unpacker->job.vault, STORE_OPEN, path, NULL,
			   O_WRONLY | O_CREAT | O_TRUNC);
	if (fd < 0)
		return check(unpacker, fd);
	err = fill_file(unpacker, fd, entry, path);
	close(fd);
	return err;
}

/* The list must be, line for line, the one that has been made of what came. */
static int compare_sums(struct unpacker *unpacker, int64_t left)
{
	char own[2 * BACKUP_MAX_PATH], theirs[sizeof(own)];

	if (fseek(unpacker->sums, 0, SEEK_SET))
		return check(unpacker, -errno);
	while (fgets(own, sizeof(own), unpacker->sums)) {
		size_t len = strlen(own);
		bool listed = left >= (int64_t)len;

		if (listed && check(unpacker, tar_read(unpacker->tar, theirs, len)))
			return unpacker->job.error;
		if (!listed || memcmp(own, theirs, len) != 0) {
			own[len - 1] = '\0';
			return fail_damaged(unpacker, strchr(own, ' ') + 2,
					    "does not match its checksum");
		}
		left -= (int64_t)len;
	}
	if (ferror(unpacker->sums))
		return check(unpacker, -EIO);
	return left ? fail_damaged(unpacker, BACKUP_SUMS, "lists a file that is missing") : 0;
}

static int take_entries(struct unpacker *unpacker)
{
	struct tar_entry entry;
	int found;

	while ((found = tar_next(unpacker->tar, &entry)) > 0 &&
	       strcmp(entry.name, BACKUP_SUMS) != 0) {
		if (take_file(unpacker, &entry))
			return unpacker->job.error;
	}
	if (found <= 0)
		return check(unpacker, found ?: -ENODATA);
	if (compare_sums(unpacker, entry.size))
		return unpacker->job.error;
	found = tar_next(unpacker->tar, &entry);
	return found > 0 ? fail_damaged(unpacker, entry.name, "has no checksum") :
			   check(unpacker, found);
}

/* What depends on more than one file. */

static int check_r2_file(struct store_job *job, const char *path, int64_t size)
{
	int fd = backup_kind_of(path) == BACKUP_R2_FILE ?
			 vault_request(job->vault, STORE_OPEN, path, NULL, O_PATH) :
			 -ENOENT;
	struct stat st;
	bool matches = fd >= 0 && !fstat(fd, &st) && S_ISREG(st.st_mode) && st.st_size == size;

	if (fd >= 0)
		close(fd);
	else if (fd != -ENOENT)
		return check(unpacker_of(job), fd);
	return matches ? 0 : fail_damaged(unpacker_of(job), path, "is not as R2's index has it");
}

static int run_check_r2(struct store_job *job)
{
	sqlite3_stmt *statement = database_statement(job, R2_NAMED_FILES_SQL);
	int more = statement ? 1 : job->error;

	while (more > 0 && (more = database_step(job, statement)) > 0) {
		if (check_r2_file(job, (const char *)sqlite3_column_text(statement, 0) ?: "",
				  sqlite3_column_int64(statement, 1)))
			return job->error;
	}
	return more;
}

static int run_add_alarm(struct store_job *job)
{
	int code = alarms_add_object(unpacker_of(job)->alarms, job->database->sql);

	return code ? database_fail(job, code) : 0;
}

static int visit_object(struct store_job *job, const char *path, bool is_folder)
{
	static const struct store_job_type type = { .database = &plain, .run = run_add_alarm };

	return !is_folder && is_object(path) ? scratch_visit(job, &type, path) : 0;
}

static int run_index_alarms(struct store_job *job)
{
	unpacker_of(job)->alarms = job->database->sql;
	return vault_walk(job, job->vault, R2_FOLDER, visit_object);
}

int unpack_all(struct unpacker *unpacker)
{
	static const struct store_job_type check_r2 = { .database = &plain, .run = run_check_r2 };
	static const struct store_job_type index_alarms = { .database = &alarms_database,
							    .mode = STORE_WRITE,
							    .run = run_index_alarms };
	struct store_job *job = &unpacker->job;
	int err;

	if (unpack_receive(unpacker, WEFT_STR("")) || !(unpacker->sums = scratch_temporary(job)))
		return job->error;
	unpacker->tar = tar_reader_new(fileno(unpacker->upload), largest_archive(unpacker));
	err = unpacker->tar ? take_manifest(unpacker) ?: take_entries(unpacker) :
			      check(unpacker, -ENOMEM);
	unpack_close(unpacker);
	err = err ?: scratch_visit(job, &check_r2, R2_INDEX);
	if (!err && unpacker->has_objects)
		err = scratch_visit(job, &index_alarms, ALARMS_PATH);
	return err ?: scratch_sync(job, unpacker->databases + unpacker->files);
}

void unpack_close(struct unpacker *unpacker)
{
	tar_reader_free(unpacker->tar);
	if (unpacker->upload)
		fclose(unpacker->upload);
	if (unpacker->sums)
		fclose(unpacker->sums);
	unpacker->upload = unpacker->sums = NULL;
	unpacker->tar = NULL;
}
