/* How much a vault holds: measured from its files once, and counted from then on. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/counter.h"
#include "store/internal.h"

static int measure_folder(struct weft_buf *path, uint64_t *bytes);

static int measure_entry(DIR *folder, const char *name, struct weft_buf *path, uint64_t *bytes)
{
	size_t len = path->len;
	struct stat st;
	int err;

	/* A log is emptied into its database, which is counted by its pages once it is open. */
	if (!strcmp(name, ".") || !strcmp(name, "..") || strstr(name, ".sqlite-"))
		return 0;
	if (fstatat(dirfd(folder), name, &st, AT_SYMLINK_NOFOLLOW))
		return -errno;
	if (!S_ISDIR(st.st_mode)) {
		*bytes += store_blocks(st.st_size);
		return 0;
	}
	weft_buf_printf(path, "/%s", name);
	err = measure_folder(path, bytes);
	path->len = len;
	return err;
}

static int measure_folder(struct weft_buf *path, uint64_t *bytes)
{
	int fd = weft_buf_cstr(path) ?
			 store_request(STORE_OPEN, path->data, NULL, O_RDONLY | O_DIRECTORY) :
			 -ENOMEM;
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;
	int err = 0;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	if (!folder) {
		close(fd);
		return -ENOMEM;
	}
	while (!err && (entry = readdir(folder)))
		err = measure_entry(folder, entry->d_name, path, bytes);
	closedir(folder);
	return err;
}

static int measure(struct vault *vault)
{
	WEFT_AUTO_BUF struct weft_buf path = { 0 };
	uint64_t bytes = 0;
	int err;

	weft_buf_puts(&path, vault->folder);
	err = measure_folder(&path, &bytes);
	if (err)
		return err;
	counter_set(&vault->bytes, bytes);
	__atomic_store_n(&vault->measured, true, __ATOMIC_RELEASE);
	return 0;
}

int vault_enter(struct store_job *job, bool create)
{
	struct vault *vault = job->vault;
	uint64_t before;
	int err;

	if (likely(__atomic_load_n(&vault->measured, __ATOMIC_ACQUIRE)))
		return 0;
	err = store_enter(job, create);
	if (err)
		return err;
	before = weft_clock_read(CLOCK_THREAD_CPUTIME_ID);
	pthread_mutex_lock(&vault->folder_lock);
	err = vault->measured ? 0 : measure(vault);
	pthread_mutex_unlock(&vault->folder_lock);
	/* This is the cost of starting the host, for which the first request should not be killed. */
	job->began_ns += weft_clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
	return err ? store_fail_file(job, err, ".") : 0;
}

uint64_t vault_room(const struct vault *vault)
{
	uint64_t quota = counter_read(&vault->limits.bytes);

	return quota - min(counter_read(&vault->bytes), quota);
}

int vault_fail_quota(struct store_job *job)
{
	return store_fail(job, -EDQUOT,
			  "the storage quota of %" PRIu64 " MiB is full; delete data, or raise "
			  "storage-mb",
			  counter_read(&job->vault->limits.bytes) / MIB);
}

int store_charge(struct store_job *job, uint64_t bytes)
{
	struct vault *vault = job->vault;
	int err = vault_enter(job, true);
	uint64_t used, quota;

	if (err || !bytes)
		return err;
	used = counter_read(&vault->bytes);
	do {
		quota = counter_read(&vault->limits.bytes);
		if (bytes > quota || used > quota - bytes)
			return vault_fail_quota(job);
	} while (!__atomic_compare_exchange_n(&vault->bytes, &used, used + bytes, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return 0;
}

void store_refund(struct vault *vault, uint64_t bytes)
{
	store_add_to(&vault->bytes, -bytes);
}
