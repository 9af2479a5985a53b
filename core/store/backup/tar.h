/*
 * Writing and reading a compressed tar archive of plain files, a piece at a time, with a list of their
 * checksums. For one background thread at a time. Calls that fail return a negative errno.
 */
#ifndef WEFT_STORE_BACKUP_TAR_H
#define WEFT_STORE_BACKUP_TAR_H

#include <stdio.h>
#include <time.h>
#include <weft/buf.h>

struct evp_md_ctx_st;
struct tar_reader;
struct tar_writer;

/** tar_put_sum() - end @digest, which is that of the file @name, and write its line to @sums */
int tar_put_sum(struct evp_md_ctx_st *digest, const char *name, FILE *sums);

/**
 * tar_writer_new() - NULL without memory
 * @out:  is given the archive's bytes, and its owner may empty it between calls
 * @time: of every file
 */
struct tar_writer *tar_writer_new(struct weft_buf *out, time_t time);
void tar_writer_free(struct tar_writer *writer);

/* A file is given exactly its @size bytes. With @sums, its line is written there. */
int tar_begin_file(struct tar_writer *writer, const char *name, int64_t size);
int tar_write(struct tar_writer *writer, const void *data, size_t size);
int tar_end_file(struct tar_writer *writer, FILE *sums);

int tar_writer_finish(struct tar_writer *writer);

/**
 * tar_reader_new() - read the archive in the file @fd, compressed or not; NULL without memory
 * @limit: on its size without the compression
 *
 * Its calls fail with -ENODATA if the archive is cut short, -EBADMSG if it is damaged or is none,
 * and -EFBIG past @limit.
 */
struct tar_reader *tar_reader_new(int fd, uint64_t limit);
void tar_reader_free(struct tar_reader *reader);

/* @name lasts until the next entry. One that is not @plain is a link, a folder or a device. */
struct tar_entry {
	const char *name;
	int64_t size;
	bool plain;
};

/** tar_next() - Return: 1 with an @entry; or 0 at the end, once all before that has been checked. */
int tar_next(struct tar_reader *reader, struct tar_entry *entry);

/** tar_read() - the next @size bytes of the entry, which must have as many left */
int tar_read(struct tar_reader *reader, void *data, size_t size);

/** tar_sum_entry() - write to @sums the line of the entry, all of which has been read */
int tar_sum_entry(struct tar_reader *reader, FILE *sums);

#endif
