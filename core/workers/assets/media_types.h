/* From a file's name to its Content-Type. */
#ifndef WEFT_WORKERS_ASSETS_MEDIA_TYPES_H
#define WEFT_WORKERS_ASSETS_MEDIA_TYPES_H

#include <weft/buf.h>

/**
 * media_type_of() - set @type to a text that lasts for good, or to an empty one if none is known
 *
 * Context: any thread that may block, as the first call makes the table.
 * Return: 0 or -ENOMEM.
 */
int media_type_of(const char *path, struct weft_str *type);

#endif
