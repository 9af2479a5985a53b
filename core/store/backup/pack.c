/*
 * The jobs of a backup. Each database is copied by jobs in its own queue, and jobs of the scratch vault
 * put that copy in the archive. So a slow reader holds up no database.
 */
#include "store/backup/pack.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/civil.h"
#include "store/alarms.h"
#include "store/backup/check.h"
#include "store/internal.h"
#include "store/scratch.h"

#define COPY_PATH "copy.sqlite"
/* How much one job puts in the archive, with each file taken to be at least a block. */
#define TURN_BYTES (512 * KIB)

static struct packer *packer_of(struct store_job *job)
{
	return container_of(job, struct packer, job);
}

/* For the files that only a backup uses. */
static int check(struct store_job *job, int err)
{
	if (!err || err == -ENOSPC || err == -EDQUOT)
		return err ? store_fail_file(job, err, ".") : 0;
	return store_fail(job, err, "cannot make the backup: %s", strerror(-err));
}

static int add_line(struct store_job *job, FILE *list, const char *path)
{
	return check(job, fprintf(list, "%s\n", path) < 0 ? -errno : 0);
}

static int start_reading(struct store_job *job, FILE *list)
{
	return check(job, fseek(list, 0, SEEK_SET) ? -errno : 0);
}

/* Return: 1 with the next of @list in @packer->path, 0 at its end, or a negative errno. */
static int next_line(struct packer *packer, FILE *list)
{
	if (!fgets(packer->path, sizeof(packer->path), list))
		return check(&packer->job, ferror(list) ? -EIO : 0);
	packer->path[strcspn(packer->path, "\n")] = '\0';
	return 1;
}

/* Beginning. */

static bool vault_lacks(struct vault *vault, const char *path)
{
	int fd = vault_request(vault, STORE_OPEN, path, NULL, O_PATH);

	if (fd >= 0)
		close(fd);
	return fd == -ENOENT;
}

/*
 * The index of alarms is left out: it could not agree with objects that are copied at other times.
 * A log that has no database stands for that, so that the copy finds the damage.
 */
static int list_database(struct store_job *job, const char *path, bool is_folder)
{
	const char *suffix = strrchr(path, '-');
	bool is_log = suffix && !strcmp(suffix, LOG_SUFFIX);

	if (is_log)
		path = strndupa(path, suffix - path);
	if (is_folder || backup_kind_of(path) != BACKUP_DATABASE || !strcmp(path, ALARMS_PATH) ||
	    (is_log && !vault_lacks(packer_of(job)->vault, path)))
		return 0;
	return add_line(job, packer_of(job)->databases_left, path);
}

static int add_manifest(struct packer *packer)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	time_t now = time(NULL);
	struct tm utc = civil_time(now);

	strftime(packer->manifest.time, sizeof(packer->manifest.time), "%FT%TZ", &utc);
	backup_manifest_write(&packer->manifest, &text);
	packer->tar = tar_writer_new(&packer->output, now);
	if (text.failed || !packer->tar)
		return -ENOMEM;
	return tar_begin_file(packer->tar, BACKUP_MANIFEST, (int64_t)text.len) ?:
		       tar_write(packer->tar, text.data, text.len)	       ?:
		       tar_end_file(packer->tar, packer->sums);
}

static int run_begin(struct store_job *job)
{
	struct packer *packer = packer_of(job);

	if (scratch_prepare(job) || !(packer->databases_left = scratch_temporary(job)) ||
	    !(packer->files_left = scratch_temporary(job)) ||
	    !(packer->sums = scratch_temporary(job)))
		return job->error;
	/* The index is made before the folder, and is never removed. */
	if (!vault_lacks(packer->vault, R2_FOLDER) && vault_lacks(packer->vault, R2_INDEX))
		return store_fail_file(job, -EBADMSG, R2_INDEX);
	packer->snapshot.fd =
		vault_request(job->vault, STORE_OPEN, COPY_PATH, NULL, O_RDWR | O_CREAT);
	return check(job, min(packer->snapshot.fd, 0))				?:
		       check(job, add_manifest(packer))				?:
		       vault_walk(job, packer->vault, R2_FOLDER, list_database) ?:
		       start_reading(job, packer->databases_left);
}

/* R2's files are those that the copy of its index names. None is removed from before that is made. */

static void hold_files(struct packer *packer, bool holds)
{
	if (holds && !packer->holds_files)
		vault_hold_files(packer->vault);
	else if (!holds && packer->holds_files)
		vault_release_files(packer->vault);
	packer->holds_files = holds;
}

static int run_list_files(struct store_job *job)
{
	sqlite3_stmt *statement = database_statement(job, R2_NAMED_FILES_SQL);
	int more = statement ? 1 : job->error;

	while (more > 0 && (more = database_step(job, statement)) > 0) {
		const char *path = (const char *)sqlite3_column_text(statement, 0);

		if (!path || backup_kind_of(path) != BACKUP_R2_FILE ||
		    strlen(path) >= sizeof(struct r2_path))
			return store_fail_file(job, -EBADMSG, R2_INDEX);
		if (fprintf(packer_of(job)->files_left, "%s %lld\n", path,
			    sqlite3_column_int64(statement, 1)) < 0)
			return check(job, -errno);
	}
	return more;
}

static int list_files(struct packer *packer)
{
	static const struct database_kind plain = { 0 };
	static const struct store_job_type type = { .database = &plain, .run = run_list_files };
	struct store_job *job = &packer->job;

	return check(job, fseek(packer->files_left, 0, SEEK_SET) ? -errno : 0)		 ?:
		       check(job, ftruncate(fileno(packer->files_left), 0) ? -errno : 0) ?:
		       scratch_visit(job, &type, COPY_PATH)				 ?:
		       start_reading(job, packer->files_left);
}

/* Putting one file in. */

static bool is_copy(const struct packer *packer)
{
	return packer->source == packer->snapshot.fd;
}

static int begin_file(struct packer *packer, int fd, const char *prefix)
{
	char name[sizeof(BACKUP_DATA) + sizeof(packer->path)];
	struct stat st;

	packer->source = fd;
	if (fstat(fd, &st))
		return check(&packer->job, -errno);
	packer->offset = 0;
	packer->size = st.st_size;
	snprintf(name, sizeof(name), "%s%s", prefix, packer->path);
	return check(&packer->job, tar_begin_file(packer->tar, name, packer->size));
}

static void drop_source(struct packer *packer)
{
	if (packer->source >= 0 && !is_copy(packer) && packer->source != fileno(packer->sums))
		close(packer->source);
	packer->source = -1;
}

static int end_file(struct packer *packer)
{
	bool was_copy = is_copy(packer), was_last = packer->source == fileno(packer->sums);
	struct store_job *job = &packer->job;
	int err = check(job, tar_end_file(packer->tar, was_last ? NULL : packer->sums));

	drop_source(packer);
	packer->whole = was_last;
	if (was_last)
		return err ?: check(job, tar_writer_finish(packer->tar));
	if (!err && was_copy && !strcmp(packer->path, R2_INDEX))
		return list_files(packer);
	return err;
}

/* Return: how many bytes, or a negative errno. */
static ssize_t add_piece(struct packer *packer)
{
	unsigned char piece[BACKUP_MAX_PIECE];
	ssize_t size = (ssize_t)backup_piece_size(packer->path, packer->offset, packer->size);
	ssize_t got = store_read_at(packer->source, piece, size, packer->offset);
	struct store_job *job = &packer->job;

	if (got < size || !backup_check_piece(packer->path, piece, packer->offset, packer->size))
		return store_fail_file(job, got < 0 ? (int)got : -EBADMSG, packer->path);
	if (check(job, tar_write(packer->tar, piece, size)))
		return job->error;
	packer->offset += size;
	return packer->offset == packer->size && end_file(packer) ? job->error : size;
}

/* Choosing the next. */

static int begin_r2_file(struct packer *packer)
{
	char *size = packer->path;
	int fd = vault_request(packer->vault, STORE_OPEN, strsep(&size, " "), NULL, O_RDONLY);

	if (fd < 0)
		return store_fail_file(&packer->job, fd == -ENOENT ? -EBADMSG : fd, packer->path);
	packer->files++;
	if (begin_file(packer, fd, BACKUP_DATA))
		return packer->job.error;
	if (!size || packer->size != strtoll(size, NULL, 10))
		return store_fail_file(&packer->job, -EBADMSG, packer->path);
	return 0;
}

static int ask_for_copy(struct packer *packer)
{
	packer->snapshot = (struct db_snapshot){ .fd = packer->snapshot.fd };
	packer->copying = true;
	hold_files(packer, !strcmp(packer->path, R2_INDEX));
	return 0;
}

static int begin_sums(struct packer *packer)
{
	snprintf(packer->path, sizeof(packer->path), BACKUP_SUMS);
	return check(&packer->job, fflush(packer->sums) ? -errno : 0) ?:
		       begin_file(packer, fileno(packer->sums), "");
}

static int choose_next(struct packer *packer)
{
	int found = next_line(packer, packer->files_left);

	if (found)
		return min(found, 0) ?: begin_r2_file(packer);
	hold_files(packer, false);
	found = next_line(packer, packer->databases_left);
	return found ? min(found, 0) ?: ask_for_copy(packer) : begin_sums(packer);
}

static int run_stream(struct store_job *job)
{
	struct packer *packer = packer_of(job);
	int err = 0;

	if (packer->copying && !packer->snapshot.absent) {
		packer->databases++;
		err = begin_file(packer, packer->snapshot.fd, BACKUP_DATA);
	}
	packer->copying = false;
	for (size_t done = 0; !err && done < TURN_BYTES && !packer->copying && !packer->whole;) {
		ssize_t size = packer->source < 0 ? choose_next(packer) : add_piece(packer);

		err = size < 0 ? (int)size : store_poll(job);
		done += store_blocks(size);
	}
	return err;
}

static int run_copy(struct store_job *job)
{
	return snapshot_step(job, &packer_of(job)->snapshot);
}

/* Ending. */

static void let_go(struct packer *packer)
{
	FILE *files[] = { packer->databases_left, packer->files_left, packer->sums };

	snapshot_abandon(&packer->snapshot);
	hold_files(packer, false);
	drop_source(packer);
	tar_writer_free(packer->tar);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (files[i])
			fclose(files[i]);
	}
	if (packer->snapshot.fd >= 0)
		close(packer->snapshot.fd);
	packer->databases_left = packer->files_left = packer->sums = NULL;
	packer->tar = NULL;
	packer->snapshot.fd = -1;
}

static int run_end(struct store_job *job)
{
	let_go(packer_of(job));
	scratch_remove(job);
	return 0;
}

/* From one job to the next. */

static const struct store_job_type begin_type = { .run = run_begin };
static const struct store_job_type copy_type = {
	.mode = STORE_RAW, .bare = true, .uncounted = true, .run = run_copy
};
static const struct store_job_type stream_type = { .run = run_stream };
static const struct store_job_type end_type = { .lasting = true, .run = run_end };

static void submit(struct packer *packer, const struct store_job_type *type)
{
	packer->job.type = type;
	packer->job.vault = type->bare ? packer->vault : packer->scratch;
	packer->job.path = type->bare ? packer->path : NULL;
	packer->busy = true;
	store_submit(&packer->job);
}

/* R2 would otherwise keep those that it was held from removing until the tenant next uses it. */
static void tidy_files(struct packer *packer)
{
	struct r2_shelf *shelf = r2_shelf_of(packer->vault);

	if (shelf)
		r2_tidy(shelf, false);
}

static void on_done(struct store_job *job)
{
	struct packer *packer = packer_of(job);

	packer->busy = false;
	if (job->type == &end_type) {
		/* That job may have had no thread. */
		let_go(packer);
		scratch_release(packer->scratch);
		tidy_files(packer);
		packer->over = true;
		packer->paused(packer);
	} else if (job->error || packer->whole) {
		packer->failed = job->error;
		weft_buf_puts(&packer->cause, store_cause(job));
		submit(packer, &end_type);
	} else if (job->type == &copy_type || packer->cancelled) {
		packer_continue(packer);
	} else {
		packer->paused(packer);
	}
}

int packer_start(struct packer *packer)
{
	int err = scratch_claim(packer->vault, &packer->scratch);

	if (err)
		return err;
	packer->source = packer->snapshot.fd = -1;
	packer->job.done = on_done;
	submit(packer, &begin_type);
	return 0;
}

void packer_continue(struct packer *packer)
{
	if (!packer->busy && !packer->over)
		submit(packer,
		       packer->copying && !packer->snapshot.over ? &copy_type : &stream_type);
}

/* The job stays cancelled, so the next one fails before it runs. */
void packer_cancel(struct packer *packer)
{
	packer->cancelled = true;
	store_cancel(&packer->job);
	packer_continue(packer);
}

void packer_clear(struct packer *packer)
{
	store_job_clear(&packer->job);
	weft_buf_free(&packer->output);
	weft_buf_free(&packer->cause);
}
