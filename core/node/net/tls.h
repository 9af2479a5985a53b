/* What a TLS session needs of secure_context.c. For the agent's stack. */
#ifndef WEFT_NODE_NET_TLS_H
#define WEFT_NODE_NET_TLS_H

#include "net/tls_context.h"
#include "node/net/net.h"

JSValue node_tls_create_context(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);
JSValue node_tls_root_certificates(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);
JSValue node_tls_cipher_names(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);

/** node_tls_context() - that of a context's object; for any other value, fetch()'s. NULL if it threw. */
SSL_CTX *node_tls_context(JSContext *ctx, JSValueConst value);

#endif
