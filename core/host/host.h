/* The host: many tenants' functions in one process. */
#ifndef WEFT_HOST_HOST_H
#define WEFT_HOST_HOST_H

#include <weft/buf.h>

/**
 * host_main() - serve @path until a signal says to stop; or with @check, only try to load it
 * @flags: an array of &struct config_flag
 *
 * Context: the only thread of the process.
 * Return: an exit status. Whatever went wrong has been logged.
 */
int host_main(const char *path, const struct weft_buf *flags, bool check);

#endif
