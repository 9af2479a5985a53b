/* A sweep ends the uploads that have expired, and then finds the files that the index does not name. */
#include <errno.h>
#include <unistd.h>

#include "store/files.h"
#include "store/r2/internal.h"

/* The tenant's own jobs get the index between steps. */
#define FILES_IN_A_STEP 256
#define UPLOADS_IN_A_STEP 64

static int expire_uploads(struct store_job *job, struct r2_sweep *sweep)
{
	int64_t oldest = r2_now() - R2_UPLOAD_LIFE_MS, most = UPLOADS_IN_A_STEP, count = 0;
	sqlite3_stmt *upload =
		r2_query(job,
			 "DELETE FROM uploads WHERE rowid IN (SELECT rowid FROM uploads "
			 "WHERE started <= ? LIMIT ?) RETURNING id",
			 "nn", oldest, most);

	for (; r2_step(job, upload) > 0; count++) {
		if (r2_step(job, r2_query(job, "DELETE FROM parts WHERE owner = ?", "t",
					  r2_column(upload, 0))))
			break;
	}
	sweep->expired = count < most;
	return job->error;
}

static void open_folder(struct store_job *job, struct r2_sweep *sweep)
{
	int fd = store_open_file(job, R2_FOLDER, O_RDONLY | O_DIRECTORY);

	sweep->ended = fd == -ENOENT;
	if (fd < 0)
		return;
	/* The store counts the descriptor that it gave, and a DIR closes its own. */
	sweep->fd = fd;
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	sweep->folder = fd < 0 ? NULL : fdopendir(fd);
	if (sweep->folder)
		return;
	store_fail_file(job, -errno, R2_FOLDER);
	if (fd >= 0)
		close(fd);
	store_close_file(job->vault, sweep->fd);
}

/* A writer lets go of its file only after its commit, so that is asked first. */
static int judge(struct store_job *job, struct r2_shelf *shelf, const struct r2_name *name)
{
	int found;

	if (r2_is_being_written(shelf, name))
		return 0;
	found = r2_step(
		job, r2_query(job, "SELECT 1 FROM parts WHERE file = ?", "t", r2_name_str(name)));
	return found ? job->error : store_add(job, name, sizeof(*name));
}

int r2_sweep_step(struct store_job *job, struct r2_shelf *shelf, struct r2_sweep *sweep)
{
	struct r2_name name;

	sweep->era = r2_era(shelf);
	if (!sweep->expired)
		return expire_uploads(job, sweep);
	if (!sweep->folder)
		open_folder(job, sweep);
	if (!sweep->folder)
		return job->error;
	for (int i = 0; i < FILES_IN_A_STEP && !sweep->ended; i++) {
		const struct dirent *entry = readdir(sweep->folder);

		sweep->ended = !entry;
		if (entry && r2_name_parse(&name, weft_str_of(entry->d_name)) &&
		    judge(job, shelf, &name))
			break;
	}
	return job->error;
}

void r2_sweep_clear(struct vault *vault, struct r2_sweep *sweep)
{
	if (sweep->folder) {
		closedir(sweep->folder);
		store_close_file(vault, sweep->fd);
	}
	*sweep = (struct r2_sweep){ 0 };
}
