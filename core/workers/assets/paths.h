/*
 * The spellings of a request's path. Any thread and any stack may use these.
 *
 * Each gives back what it was given if that needs no change. Otherwise the result is in a block of
 * @scratch, and if that is refused its @data is NULL.
 */
#ifndef WEFT_WORKERS_ASSETS_PATHS_H
#define WEFT_WORKERS_ASSETS_PATHS_H

#include <weft/buf.h>

/** path_normalise() - a request's path and query as its URL has them, so without dot segments */
struct weft_str path_normalise(struct weft_str target, struct weft_ledger *scratch);

/** path_decode() - as a file's name: without repeated slashes, and with each valid segment decoded */
struct weft_str path_decode(struct weft_str path, struct weft_ledger *scratch);

/** path_encode() - the one spelling that a decoded path is served under */
struct weft_str path_encode(struct weft_str path, struct weft_ledger *scratch);

/** path_of_buf() - the contents of @buf, with NULL for @data if an append has failed */
static inline struct weft_str path_of_buf(const struct weft_buf *buf)
{
	return buf->failed ? (struct weft_str){ 0 } : weft_buf_str(buf);
}

#endif
