/*
 * The bytes of one asset. They never change, and all versions that have the same file share them.
 *
 * They are in memory, or in the spool: one file without a name, which the process opens before the
 * lockdown. Any thread may take and drop a reference. What blocks says so.
 */
#ifndef WEFT_WORKERS_ASSETS_CONTENT_H
#define WEFT_WORKERS_ASSETS_CONTENT_H

#include <sys/types.h>
#include <weft/buf.h>

#include "lib/compiler.h"
#include "lib/ref.h"

#define ASSET_MAX_SIZE (128 * MIB)
/* 128 bits in hexadecimal, and two quotes. */
#define ASSET_ETAG_LEN 34

/* Which file it is a copy of, and as of when. */
struct asset_origin {
	uint64_t device, inode, size, changed_ns;
};

/**
 * struct asset_content
 * @bytes:  NULL if they are in the spool, at @place
 * @length: @size in decimal
 */
struct asset_content {
	struct ref ref;
	size_t size;
	char *bytes;
	off_t place;
	struct asset_origin origin;
	char etag[ASSET_ETAG_LEN + 1], length[sizeof("4294967295")];
};

/** asset_spool_open() - once, before the lockdown. A failure is reported when the spool is needed. */
void asset_spool_open(void);

/** asset_spool_folder() - where the spool is, for messages */
const char *asset_spool_folder(void);

/* How many bytes a version has in each place so far. It takes its smallest files first. */
struct asset_share {
	size_t memory, spool;
};

/** asset_suits_memory() - whether a version may have @size more there, if other tenants leave room */
bool asset_suits_memory(const struct asset_share *share, size_t size);

/**
 * struct asset_intake - a file to be copied
 * @poll:     called between pieces; a negative errno ends the copying with that
 * @in_spool: is set if the error is the spool's, and not the file's
 */
struct asset_intake {
	int fd;
	size_t size;
	const struct asset_share *share;
	bool in_spool;
	int (*poll)(void *user);
	void *user;
};

/** asset_content_new() - 0; -ESTALE if the file has shrunk; or another negative errno. It blocks. */
int asset_content_new(struct asset_intake *intake, struct asset_content **content);

/** asset_content_share() - have asset_content_find() give @content for @origin. It blocks. */
void asset_content_share(struct asset_content *content, const struct asset_origin *origin);

/** asset_content_find() - a reference to the copy of @origin, or NULL. It blocks. */
struct asset_content *asset_content_find(const struct asset_origin *origin);

/**
 * asset_content_read() - copy up to @len bytes of a content that is in the spool
 * @may_block: otherwise it gives only what the kernel has in memory
 *
 * Return: how many bytes, which is not 0; or a negative errno.
 */
ssize_t asset_content_read(const struct asset_content *content, size_t offset, void *to, size_t len,
			   bool may_block);

/** asset_dispose() - call @destroy, which may block, but not on an event loop's thread */
void asset_dispose(void (*destroy)(void *object), void *object);

#endif
