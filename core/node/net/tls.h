/* What a TLS session needs of secure_context.c and tls_handshake.c. For the agent's stack. */
#ifndef WEFT_NODE_NET_TLS_H
#define WEFT_NODE_NET_TLS_H

#include "net/tls_context.h"
#include "node/net/net.h"

JSValue node_tls_create_context(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);
JSValue node_tls_root_certificates(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);
JSValue node_tls_cipher_names(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);

/** node_tls_context() - that of a context's object; for any other value, fetch()'s. NULL if it threw. */
SSL_CTX *node_tls_context(JSContext *ctx, JSValueConst value);

/**
 * struct node_tls_client - outside the ledger, as a background thread may have it after a kill
 * @output: takes what OpenSSL writes
 * @fault:  why the handshake has failed
 */
struct node_tls_client {
	SSL *ssl;
	struct weft_tls_wire wire;
	struct weft_buf *output, step_input, step_output;
	const char *fault;
};

/** node_tls_client_new() - have @native hold a new client; 0, or -1 if it threw */
int node_tls_client_new(JSContext *ctx, struct js_native *native, SSL_CTX *ssl_ctx,
			struct weft_buf *output);

/**
 * node_tls_shake_hands() - take what @native's client needs off @input; other agents run meanwhile
 * @fault: is set to why it has failed, or to NULL
 *
 * Return: whether the handshake is complete.
 */
bool node_tls_shake_hands(struct js_native *native, struct weft_str *input, const char **fault);

#endif
