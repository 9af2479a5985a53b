/*
 * The files of a job's vault, for &store_job_type.run.
 *
 * A path is relative to the vault's folder, with no "." or ".." in it. Names that end in ".sqlite" or
 * have ".sqlite-" in them are the databases'. A file counts towards the quota by its size, rounded up
 * to whole blocks, and as at least one. Each call that fails records that in the job.
 */
#ifndef WEFT_STORE_FILES_H
#define WEFT_STORE_FILES_H

#include <fcntl.h>
#include <sys/types.h>

#include "store/job.h"

#define STORE_BLOCK 4096

static inline uint64_t store_blocks(uint64_t size)
{
	return size ? (size + STORE_BLOCK - 1) / STORE_BLOCK * STORE_BLOCK : STORE_BLOCK;
}

/**
 * store_open_file() - open(); O_CREAT also makes the folders on the way
 *
 * Return: a descriptor for store_close_file(), or a negative errno. -ENOENT is not recorded, and
 * -EMFILE means that the tenant has all the descriptors that it may.
 */
int store_open_file(struct store_job *job, const char *path, int flags);

/** store_close_file() - Context: any thread; but closing a deleted file can take long */
void store_close_file(struct vault *vault, int fd);

/** store_charge() - take @bytes of the quota, before writing them. Return: 0, or -EDQUOT. */
int store_charge(struct store_job *job, uint64_t bytes);
void store_refund(struct vault *vault, uint64_t bytes);

/** store_remove_file() - unlink it, and refund store_blocks() of its size; a missing one is no error */
int store_remove_file(struct store_job *job, const char *path);

/** store_rename_file() - there must be nothing at @to, whose folder must exist */
int store_rename_file(struct store_job *job, const char *from, const char *to);

/** store_sync_folder() - put on disk the entry of the file at @path, and the folders that lead to it */
int store_sync_folder(struct store_job *job, const char *path);

/* pread() and pwrite() of all @size bytes, or up to the file's end. These record nothing. */
ssize_t store_read_at(int fd, void *bytes, size_t size, uint64_t offset);
int store_write_at(int fd, const void *bytes, size_t size, uint64_t offset);

#endif
