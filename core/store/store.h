/* The data folder as a whole: opening it, and closing it. One process holds it at a time. */
#ifndef WEFT_STORE_STORE_H
#define WEFT_STORE_STORE_H

#include <weft/buf.h>

#include "store/paths.h"

/* The version of all that is in the folder. */
#define STORE_FORMAT 1

/**
 * struct store_config
 * @path:   absolute; it is made when something is first written, and outlives the store
 * @memory: what the connections of all tenants keep before idle ones are closed
 * @proxy:  optional; does what store_perform() does in another process, which makes the folder first.
 *          It is used if the folder does not exist yet, as a lockdown can name only one that does.
 */
struct store_config {
	const char *path;
	uint64_t memory;
	int (*proxy)(const struct store_request *request);
};

/**
 * store_open() - if the folder has data, take its lock and check its format
 *
 * Context: before any job is submitted. Until then, jobs fail.
 * Return: false, with the cause in @why.
 */
bool store_open(const struct store_config *config, struct weft_buf *why);

/** store_folder_fd() - the folder's descriptor, if it existed at store_open(); or -1 */
int store_folder_fd(void);

/** store_may_have() - false if the vault called @name has no file at @path. It opens and makes nothing. */
bool store_may_have(const char *name, const char *path);

/** store_close() - close every database and free every vault. Context: no job is left. */
void store_close(void);

#endif
