/*
 * TLS settings, on OpenSSL. <weft/transport.h> makes connections with them.
 *
 * Any thread may use a context. OpenSSL starts when the first one is made, and not before.
 * Functions that take @error append a message to it when they fail.
 */
#ifndef WEFT_TLS_H
#define WEFT_TLS_H

#include <weft/buf.h>

struct weft_tls_context;

/** weft_tls_server_context() - serve the PEM chain in @cert_file with the key in @key_file */
struct weft_tls_context *weft_tls_server_context(const char *cert_file, const char *key_file,
						 struct weft_buf *error);

/**
 * weft_tls_client_context() - the process's one context for clients, or NULL without memory
 *
 * It trusts the system's authorities (or those that SSL_CERT_FILE and SSL_CERT_DIR name). The
 * first call reads them, which takes tens of milliseconds: a process that is about to lose its
 * file system, or that cannot spare the pause later, calls this at start-up. A handshake reads no
 * file; <weft/http_client.h> looks in the folders again when it has rejected a certificate.
 */
struct weft_tls_context *weft_tls_client_context(void);

/** weft_tls_trust() - have clients trust the PEM certificates in @ca_file too; 0 or -EINVAL */
int weft_tls_trust(const char *ca_file, struct weft_buf *error);

/** weft_tls_authority_folders() - where clients look for more authorities, separated by colons */
const char *weft_tls_authority_folders(void);

/** weft_tls_context_free() - drop a server context; its open connections keep working */
void weft_tls_context_free(struct weft_tls_context *context);

#endif
