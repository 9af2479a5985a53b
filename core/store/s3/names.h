/*
 * Layout 1 of R2 in an S3 bucket: an object's name is ROOT/v1/TENANT/BUCKET/kKEY. These are pure.
 *
 * Servers resolve dot segments, merge slashes, decode twice, normalise Unicode or treat a slash as a
 * folder. So each text is spelt with letters, digits and "!-.=_~" alone, in a code that keeps the
 * order of bytes and has no code word begin another. Thus listing by prefix works on the spelling.
 */
#ifndef WEFT_STORE_S3_NAMES_H
#define WEFT_STORE_S3_NAMES_H

#include <weft/buf.h>

/* S3's limit on a whole name. */
#define S3_MAX_NAME 1024

/** s3_put_folder() - append what all names of one R2 bucket begin with, after the root */
void s3_put_folder(struct weft_buf *name, struct weft_str tenant, struct weft_str bucket);

/**
 * s3_put_key() - append the rest of the name of @key
 * @beyond: make instead a name that follows those of all keys that begin with @key, and no others
 */
void s3_put_key(struct weft_buf *name, struct weft_str key, bool beyond);

/** s3_read_key() - append to @key the one that s3_put_key() spells so; false if there is none */
bool s3_read_key(struct weft_str spelling, struct weft_buf *key);

#endif
