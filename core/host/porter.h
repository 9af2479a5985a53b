/*
 * The porter: a small process outside the lockdown that opens the resolver's files for the host.
 *
 * A Landlock rule holds for a file, not for its name, so the host loses /etc/resolv.conf when that
 * is replaced; and a rule for its folder would open all of /etc. All that the host can say to the
 * porter is which of WEFT_DNS_FILES it wants.
 */
#ifndef WEFT_HOST_PORTER_H
#define WEFT_HOST_PORTER_H

/**
 * porter_start() - start it, and have resolvers turn to it. It ends when the host does.
 *
 * Context: the only thread, before the lockdown and before any key is read.
 * Return: 0, or a negative errno.
 */
int porter_start(void);

/** porter_stop() - end it, if it runs. Context: no resolver is left. */
void porter_stop(void);

#endif
