/*
 * The porter: a small process outside the lockdown that opens for the host what no rule can name.
 *
 * A Landlock rule holds for a file, not for its name, so the host loses /etc/resolv.conf when that
 * is replaced; and a rule for its folder would open all of /etc. Nor can there be a rule for a data
 * folder that has yet to be made. All that the host can ask of the porter is one of WEFT_DNS_FILES, or
 * something within the data folder.
 */
#ifndef WEFT_HOST_PORTER_H
#define WEFT_HOST_PORTER_H

#include <stdbool.h>

#include "store/paths.h"

/**
 * porter_start() - start it, and have resolvers turn to it. It ends when the host does.
 *
 * Context: the only thread, before the lockdown and before any key is read.
 * Return: 0, or a negative errno.
 */
int porter_start(const char *data_dir);

bool porter_is_running(void);

/** porter_perform() - for &store_config.proxy. Context: a background thread. */
int porter_perform(const struct store_request *request);

/** porter_stop() - end it, if it runs. Context: no resolver is left. */
void porter_stop(void);

#endif
