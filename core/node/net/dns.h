/* What node:dns needs of dns_records.c. For the agent's stack. */
#ifndef WEFT_NODE_NET_DNS_H
#define WEFT_NODE_NET_DNS_H

#include <weft/policy.h>

#include "node/net/net.h"

/** node_dns_throw() - throw Node's error for a status of c-ares */
JSValue node_dns_throw(JSContext *ctx, int status);

/**
 * node_dns_records() - the records of @type in a server's @reply, in the shapes that Node gives
 * @name: what was asked for. Addresses that the realm's policy does not allow it are left out.
 */
JSValue node_dns_records(JSContext *ctx, const char *name, int type, struct weft_str reply);

#endif
