/* Reading below a folder and nowhere else. These block, and any thread may use them. */
#ifndef WEFT_HOST_DEPLOY_BENEATH_H
#define WEFT_HOST_DEPLOY_BENEATH_H

#include <limits.h>
#include <sys/stat.h>
#include <weft/buf.h>
#include <weft/clock.h>

/* A writer that has been silent for this long is taken for dead, though its file is still open. */
#define FILE_STALL_NS (300 * WEFT_SEC)
/* Where the kernel tells nothing of writers, a file is finished once it has rested this long. */
#define FILE_REST_NS WEFT_SEC
/* What has gone, or has been emptied, keeps its last good state for this long. */
#define FILE_GRACE_NS (3 * WEFT_SEC)

/* Enough about a file to see that it has changed. All zeroes: there is none. */
struct file_stamp {
	uint64_t inode, size, changed_ns;
};

struct file_stamp file_stamp(int dir_fd, const char *path);

/** file_has_changed() - @path no longer has @stamp */
bool file_has_changed(int dir_fd, const char *path, const struct file_stamp *stamp);

/** file_digest() - @digest with @bytes folded in; only for telling versions of the same files apart */
uint64_t file_digest(uint64_t digest, struct weft_str bytes);

/**
 * file_open_beneath() - open a relative @path for reading, never leaving @dir_fd
 *
 * Return: a descriptor; -EXDEV if ".." or a symbolic link leads out; or another negative errno.
 */
int file_open_beneath(int dir_fd, const char *path, int flags);

/* Whether a file is being written. Only its owner or CAP_LEASE is told, and only of a local file. */
enum file_state {
	FILE_FINISHED,
	FILE_OPEN,
	FILE_MAYBE_OPEN,
	FILE_MAYBE_OPEN_AND_NEW, /* it has not rested for FILE_REST_NS */
};

/** file_state() - what is missing counts as finished, so that reading it reports why */
enum file_state file_state(int dir_fd, const char *path);

/**
 * file_read_beneath() - append a regular file
 * @state: what it was when the reading began, also if it may not be read
 *
 * Return: 0; -ETXTBSY if it is being written; -EFBIG past @limit; or as for opening it.
 */
int file_read_beneath(int dir_fd, const char *path, size_t limit, struct weft_buf *out,
		      enum file_state *state);

/**
 * struct file_walk - following a path's links one at a time
 * @root:  the absolute path of @root_fd, with no final slash; a link may lead below it by that too
 * @hop:   optional; it is called before each @name is looked up in the folder that is @real so far
 * @real:  gets the path with no link in it, relative to @root_fd, which itself is ""
 * @found: gets the type, size, links and attributes of what is there
 */
struct file_walk {
	int root_fd;
	const char *root;
	void (*hop)(struct file_walk *walk, const char *name);
	char real[PATH_MAX];
	struct statx found;
};

/** file_walk() - 0; -EXDEV if @path leads out of the root; or another negative errno */
int file_walk(struct file_walk *walk, const char *path);

/** file_error() - the cause of an error of these functions, in words */
const char *file_error(int error);

/** is_transient() - the same call may well work in a moment */
bool is_transient(int error);

#endif
