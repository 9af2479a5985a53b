/* Reading below a folder and nowhere else. These block, and any thread may use them. */
#ifndef WEFT_HOST_FILES_H
#define WEFT_HOST_FILES_H

#include <weft/buf.h>

/* Enough about a file to see that it has changed. All zeroes: there is none. */
struct file_stamp {
	uint64_t inode, size, changed_ns;
};

struct file_stamp file_stamp(int dir_fd, const char *path);

/**
 * file_open_beneath() - open a relative @path for reading, never leaving @dir_fd
 *
 * Return: a descriptor; -EXDEV if ".." or a symbolic link leads out; or another negative errno.
 */
int file_open_beneath(int dir_fd, const char *path, int flags);

/** file_read_beneath() - append a regular file; 0, -EFBIG past @limit, or as for opening it */
int file_read_beneath(int dir_fd, const char *path, size_t limit, struct weft_buf *out);

/** file_error() - the cause of an error of these functions, in words */
const char *file_error(int error);

/** is_transient() - the same call may well work in a moment */
bool is_transient(int error);

#endif
