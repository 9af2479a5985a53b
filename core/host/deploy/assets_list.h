/* Listing the files of a folder that are assets, for "host/deploy/assets.h". This blocks. */
#ifndef WEFT_HOST_DEPLOY_ASSETS_LIST_H
#define WEFT_HOST_DEPLOY_ASSETS_LIST_H

#include "host/deploy/assets.h"
#include "workers/assets/ignore.h"
#include "workers/assets/snapshot.h"

/**
 * struct listed_path - a file or a folder, and how it was when it was listed
 * @path:   relative to the served folder. After the listing's prefix, it is the asset's own.
 * @real:   relative to the assets' folder, and through no link
 * @linked: @path goes through a link
 */
struct listed_path {
	const char *path, *real;
	struct file_stamp stamp;
	uint64_t device;
	bool linked;
};

/**
 * struct asset_listing - its user sets the first five fields, and zeroes the rest
 * @fd:     the assets' folder, which is at @prefix below the served one
 * @arena:  has the paths, and the arrays @files and @folders
 * @bytes:  the sum of the files' sizes
 */
struct asset_listing {
	struct assets_job *job;
	int fd;
	const char *prefix;
	struct weft_ledger *arena;
	struct ignore_list ignore;

	struct weft_buf files, folders;
	uint64_t bytes;
	size_t entries;
	unsigned int warned;
	struct stat data_dir;
};

/** assets_list() - fill in @listing's arrays; it fails as assets_snapshot() does */
int assets_list(struct asset_listing *listing);

/** assets_fail() - set the job's error, which is about @path below the served folder; gives @error */
int assets_fail(struct assets_job *job, int error, const char *path, const char *format, ...)
	PRINTF_LIKE(4, 5);

/** assets_fail_to_read() - the same for an error of "host/deploy/beneath.h", as the job returns it */
int assets_fail_to_read(struct assets_job *job, int error, const char *path);

static inline size_t listed_count(const struct weft_buf *array)
{
	return array->len / sizeof(struct listed_path);
}

static inline struct listed_path *listed_at(const struct weft_buf *array, size_t index)
{
	return (struct listed_path *)array->data + index;
}

#endif
