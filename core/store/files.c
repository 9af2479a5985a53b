/* The files of a vault, and putting their entries on disk. */
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/counter.h"
#include "store/internal.h"

/* Whatever the others have, a tenant may open this many. */
#define FEW_FILES 8

static uint64_t open_files;

static bool join(char *out, const struct vault *vault, const char *path)
{
	return snprintf(out, STORE_PATH_SIZE, "%s/%s", vault->folder, path) < STORE_PATH_SIZE;
}

static int make_folders_to(char *path)
{
	int err = 0;

	for (char *slash = path; !err && (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		err = store_request(STORE_MAKE_FOLDER, path, NULL, 0);
		if (err == -EEXIST)
			err = 0;
	}
	return err;
}

int vault_request(struct vault *vault, enum store_verb verb, const char *path, const char *to,
		  int flags)
{
	char whole[STORE_PATH_SIZE], whole_to[STORE_PATH_SIZE] = "";
	int result;

	if (!join(whole, vault, path) || (to && !join(whole_to, vault, to)))
		return -ENAMETOOLONG;
	result = store_request(verb, whole, whole_to, flags);
	if (result != -ENOENT || verb != STORE_OPEN || !(flags & O_CREAT))
		return result;
	return make_folders_to(whole) ?: store_request(verb, whole, NULL, flags);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Without memory it is only synced again. */
static void remember_on_disk(struct vault *vault, const char *folder)
{
	char *copy = strdup(folder), **node;

	pthread_mutex_lock(&vault->folder_lock);
	node = copy ? tsearch(copy, &vault->on_disk, compare_paths) : NULL;
	if (!node || *node != copy)
		free(copy);
	pthread_mutex_unlock(&vault->folder_lock);
}

static bool is_on_disk(struct vault *vault, const char *folder)
{
	bool found;

	pthread_mutex_lock(&vault->folder_lock);
	found = tfind(folder, &vault->on_disk, compare_paths);
	pthread_mutex_unlock(&vault->folder_lock);
	return found;
}

/* Whoever made a folder on the way may not have synced it yet, or may have died before it did. */
static int sync_entry(struct vault *vault, const char *path)
{
	const char *slash = strrchr(path, '/'),
		   *folder = slash ? strndupa(path, slash - path) : ".";
	int err = store_sync_path(folder);

	if (err || !slash || is_on_disk(vault, folder))
		return err;
	err = sync_entry(vault, folder);
	if (!err)
		remember_on_disk(vault, folder);
	return err;
}

int vault_sync_entry(struct vault *vault, const char *path)
{
	char whole[STORE_PATH_SIZE];

	return join(whole, vault, path) ? sync_entry(vault, whole) : -ENAMETOOLONG;
}

static void count_files(struct vault *vault, int change)
{
	store_add_to(&vault->files, change);
	store_add_to(&open_files, change);
}

/* A tenant gets one only while as many as it has are left, so none can take them all. */
static bool may_open(const struct vault *vault)
{
	uint64_t own = counter_read(&vault->files);

	return own < FEW_FILES || counter_read(&open_files) + own < store_descriptors();
}

int store_open_file(struct store_job *job, const char *path, int flags)
{
	int fd = vault_enter(job, flags & O_CREAT);

	if (fd)
		return fd;
	if (!may_open(job->vault))
		return store_fail(job, -EMFILE, "the tenant has too many stored files open");
	fd = vault_request(job->vault, STORE_OPEN, path, NULL, flags);
	if (fd >= 0)
		count_files(job->vault, 1);
	return fd >= 0 || fd == -ENOENT ? fd : store_fail_file(job, fd, path);
}

void store_close_file(struct vault *vault, int fd)
{
	close(fd);
	count_files(vault, -1);
}

/* While the file is open, freeing its blocks waits for this thread's close(), and holds up no other. */
static int remove_file(struct vault *vault, const char *path)
{
	int fd = vault_request(vault, STORE_OPEN, path, NULL, O_PATH), err;
	struct stat st;

	if (fd < 0)
		return fd;
	err = fstat(fd, &st) ? -errno : vault_request(vault, STORE_UNLINK, path, NULL, 0);
	if (!err)
		store_refund(vault, store_blocks(st.st_size));
	close(fd);
	return err;
}

int store_remove_file(struct store_job *job, const char *path)
{
	int err = vault_enter(job, false) ?: remove_file(job->vault, path);

	return !err || err == -ENOENT ? 0 : store_fail_file(job, err, path);
}

int store_rename_file(struct store_job *job, const char *from, const char *to)
{
	int err = vault_enter(job, true) ?: vault_request(job->vault, STORE_RENAME, from, to, 0);

	return err ? store_fail_file(job, err, to) : 0;
}

int store_sync_folder(struct store_job *job, const char *path)
{
	int err = vault_enter(job, true) ?: vault_sync_entry(job->vault, path);

	return err ? store_fail_file(job, err, path) : 0;
}

ssize_t store_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));

		if (got < 0)
			return -errno;
		if (!got)
			break;
		done += got;
	}
	return (ssize_t)done;
}

int store_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t put =
			pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));

		if (put < 0)
			return -errno;
		done += put;
	}
	return 0;
}
