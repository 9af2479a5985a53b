/* Questions to the name servers: c-ares, on the thread of a &struct weft_io. */
#ifndef WEFT_NET_DNS_CHANNEL_H
#define WEFT_NET_DNS_CHANNEL_H

/* Later versions would have us use what Debian 12's lacks. */
#define CARES_NO_DEPRECATED
#include <ares.h>

#include "net/dns_config.h"

struct dns_channel;

/**
 * weft_dns_channel_open() - a channel to @config's servers, or NULL without memory
 *
 * Context: any thread, as it does not touch @io yet. c-ares opens files meanwhile.
 */
struct dns_channel *weft_dns_channel_open(struct weft_io *io, const struct dns_config *config);

/** weft_dns_channel_close() - fail the questions that are left. Context: not their callback. */
void weft_dns_channel_close(struct dns_channel *channel);

/**
 * weft_dns_channel_ask() - ask for the addresses in one @family of @name, which ends in a dot
 * @answered: called once, perhaps before this returns. A question cannot be taken back.
 */
void weft_dns_channel_ask(struct dns_channel *channel, const char *name, int family,
			  ares_addrinfo_callback answered, void *user);

/** weft_dns_channel_query() - the same, for the records of one @type */
void weft_dns_channel_query(struct dns_channel *channel, const char *name, int type,
			    ares_callback answered, void *user);

#endif
