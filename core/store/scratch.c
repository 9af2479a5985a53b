/* Scratch vaults, walks through a vault's folder, and the exchange of two folders. */
#include "store/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/counter.h"
#include "store/internal.h"
#include "store/kv.h"

#define SCRATCH_FOLDER "scratch"
/* No quota applies, and sums of sizes stay far from overflowing. */
#define SCRATCH_BYTES (UINT64_C(1) << 60)
#define SCRATCH_MEMORY (256 * MIB)
/* Past this many files, one sync of the whole file system is quicker than one of each. */
#define FEW_FILES 256

int scratch_claim(struct vault *vault, struct vault **scratch)
{
	if (!vault->scratch)
		vault->scratch = vault_new(SCRATCH_FOLDER, vault->name);
	if (!vault->scratch)
		return -ENOMEM;
	if (vault->scratch->claimed)
		return -EBUSY;
	*scratch = vault->scratch;
	(*scratch)->claimed = true;
	(*scratch)->limits = (struct vault_limits){ SCRATCH_BYTES, SCRATCH_MEMORY };
	return 0;
}

void scratch_release(struct vault *scratch)
{
	scratch->claimed = false;
}

/* Walking. */

/* @path is in the data folder. The walk began at its first @root bytes. */
struct walk {
	struct store_job *job;
	const char *but;
	int (*step)(struct walk *walk, bool is_folder);
	vault_visitor *visit;
	size_t root;
	char path[STORE_PATH_SIZE];
};

static int walk_folder(struct walk *walk);

static int walk_entry(struct walk *walk, DIR *folder, const struct dirent *entry)
{
	size_t len = strlen(walk->path);
	const char *name = entry->d_name;
	bool is_folder = entry->d_type == DT_DIR;
	struct stat st;
	int err;

	if (!strcmp(name, ".") || !strcmp(name, "..") ||
	    (len == walk->root && walk->but && !strcmp(name, walk->but)))
		return 0;
	if (len + 1 + strlen(name) >= STORE_PATH_SIZE)
		return -ENAMETOOLONG;
	if (entry->d_type == DT_UNKNOWN && !fstatat(dirfd(folder), name, &st, AT_SYMLINK_NOFOLLOW))
		is_folder = S_ISDIR(st.st_mode);
	snprintf(walk->path + len, STORE_PATH_SIZE - len, "/%s", name);
	err = (is_folder ? walk_folder(walk) : 0) ?: walk->step(walk, is_folder);
	if (!err)
		walk->path[len] = '\0';
	return err;
}

static int walk_folder(struct walk *walk)
{
	int fd = store_request(STORE_OPEN, walk->path, NULL, O_RDONLY | O_DIRECTORY), err = 0;
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	if (!folder) {
		close(fd);
		return -ENOMEM;
	}
	while (!err) {
		errno = 0;
		entry = readdir(folder);
		if (!entry)
			break;
		err = walk_entry(walk, folder, entry);
	}
	err = err ?: -errno;
	closedir(folder);
	return err;
}

static int walk_from(struct walk *walk, const char *folder)
{
	walk->root = snprintf(walk->path, sizeof(walk->path), "%s", folder);
	return walk_folder(walk);
}

static int visit_step(struct walk *walk, bool is_folder)
{
	return store_poll(walk->job) ?:
				       walk->visit(walk->job, walk->path + walk->root + 1, is_folder);
}

int vault_walk(struct store_job *job, struct vault *vault, const char *but, vault_visitor *visit)
{
	struct walk walk = { .job = job, .but = but, .step = visit_step, .visit = visit };
	int err = walk_from(&walk, vault->folder);

	if (!err)
		return 0;
	return store_fail_file(job, err, walk.path[walk.root] ? walk.path + walk.root + 1 : ".");
}

/* The folder. */

static int remove_step(struct walk *walk, bool is_folder)
{
	int err = store_request(STORE_UNLINK, walk->path, NULL, is_folder ? AT_REMOVEDIR : 0);

	weft_work_poll();
	return err == -ENOENT ? 0 : err;
}

static int remove_tree(const char *folder)
{
	struct walk walk = { .step = remove_step };

	return walk_from(&walk, folder) ?: remove_step(&walk, true);
}

void scratch_sweep(void)
{
	remove_tree(SCRATCH_FOLDER);
}

void scratch_remove(struct store_job *job)
{
	if (!store_enter(job, false))
		remove_tree(job->vault->folder);
}

static int make_folder(const char *path)
{
	int err = store_request(STORE_MAKE_FOLDER, path, NULL, 0);

	return err == -EEXIST ? 0 : err;
}

/* What was known of its folder is so no longer. */
static void forget_folder(struct vault *vault, bool measured, uint64_t bytes)
{
	pthread_mutex_lock(&vault->folder_lock);
	tdestroy(vault->on_disk, free);
	vault->on_disk = NULL;
	counter_set(&vault->bytes, bytes);
	counter_set(&vault->kv_expiry, 0);
	kv_sweeper_notify();
	__atomic_store_n(&vault->measured, measured, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&vault->folder_lock);
}

int scratch_prepare(struct store_job *job)
{
	const char *folder = job->vault->folder;
	int err = store_enter(job, true);

	if (err)
		return err;
	forget_folder(job->vault, false, 0);
	err = remove_tree(folder) ?: make_folder(SCRATCH_FOLDER) ?: make_folder(folder);
	return err ? store_fail_file(job, err, SCRATCH_FOLDER) : 0;
}

FILE *scratch_temporary(struct store_job *job)
{
	int fd = vault_request(job->vault, STORE_OPEN, ".", NULL, O_TMPFILE | O_RDWR);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");

	if (!file)
		store_fail_file(job, fd < 0 ? fd : -ENOMEM, SCRATCH_FOLDER);
	if (!file && fd >= 0)
		close(fd);
	return file;
}

int scratch_visit(struct store_job *job, const struct store_job_type *type, const char *path)
{
	const struct store_job_type *outer_type = job->type;
	struct db_connection *outer = connection_self, connection;
	int err;

	connection_init(&connection, job->vault, path);
	connection_self = &connection;
	job->type = type;
	job->path = path;
	err = database_run_job(job);
	if (connection.database.sql)
		connection_close();
	connection_self = outer;
	job->type = outer_type;
	job->path = outer ? outer->path : NULL;
	job->database = outer ? &outer->database : NULL;
	return err;
}

/* Syncing. */

static int sync_path(struct store_job *job, const char *path, int (*sync)(int fd))
{
	int fd = vault_request(job->vault, STORE_OPEN, path, NULL, O_RDONLY);
	int err = fd < 0 ? fd : sync(fd) ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return err ? store_fail_file(job, err, path) : 0;
}

static int sync_one(struct store_job *job, const char *path, bool is_folder)
{
	return sync_path(job, path, fsync);
}

int scratch_sync(struct store_job *job, uint64_t files)
{
	int err = vault_enter(job, true);

	if (files > FEW_FILES)
		return err ?: sync_path(job, ".", syncfs);
	return err ?: vault_walk(job, job->vault, NULL, sync_one) ?: sync_one(job, ".", true);
}

/* Swapping. */

bool vault_try_hold(struct vault *vault)
{
	return __atomic_compare_exchange_n(&vault->jobs, &(uint64_t){ 0 }, VAULT_HELD, false,
					   __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

void vault_unhold(struct vault *vault)
{
	__atomic_fetch_and(&vault->jobs, ~VAULT_HELD, __ATOMIC_ACQ_REL);
}

static int exchange(const struct vault *scratch, const struct vault *vault)
{
	int err = store_request(STORE_RENAME, scratch->folder, vault->folder, RENAME_EXCHANGE);

	if (err != -ENOENT)
		return err;
	return make_folder(TENANTS_FOLDER) ?:
		       store_request(STORE_RENAME, scratch->folder, vault->folder, 0);
}

int scratch_swap(struct store_job *job, struct vault *vault, bool *swapped)
{
	int err;

	queue_evict_all(vault);
	err = exchange(job->vault, vault);
	if (err == -EINVAL || err == -EXDEV)
		return store_fail(
			job, -EOPNOTSUPP,
			"the data folder's file system cannot exchange two folders at once");
	if (err)
		return store_fail_file(job, err, ".");
	*swapped = true;
	forget_folder(vault, true, counter_read(&job->vault->bytes));
	err = store_sync_path(TENANTS_FOLDER)	      ?:
		      store_sync_path(SCRATCH_FOLDER) ?:
							store_sync_path(".");
	return err ? store_fail(job, -EIO,
				"the data has been replaced, but a power cut may undo that: %s",
				strerror(-err)) :
		     0;
}
