/* What the native parts of node:net, node:tls and node:dns share. For the agent's stack. */
#ifndef WEFT_NODE_NET_NET_H
#define WEFT_NODE_NET_NET_H

#include <weft/socket.h>

#include "js/bind.h"

/** node_net_error() - an Error with a `code`, to which the modules add the rest of Node's wording */
JSValue node_net_error(JSContext *ctx, const char *code, const char *message);

/** node_net_throw() - throw the same */
JSValue node_net_throw(JSContext *ctx, const char *code, const char *message);

/** node_errno_code() - Node's code for a negative errno of the dialler or the resolver */
const char *node_errno_code(int error);

/* Both consume @value, which may be JS_EXCEPTION, and return 0 or -1. */
int node_set(JSContext *ctx, JSValueConst object, const char *name, JSValue value);
int node_push(JSContext *ctx, JSValueConst array, JSValue value);

/** node_ip_text() - the address without its port, as a string */
JSValue node_ip_text(JSContext *ctx, const union weft_addr *addr);

/* parseIP() and formatIP() of native.d.ts. */
JSValue node_parse_ip(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);
JSValue node_format_ip(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);

/** node_is_host_name() - whether the resolver may be given @name, which may be an IP address */
bool node_is_host_name(struct weft_str name);

#endif
