/* What TLS connections need of their contexts. */
#ifndef WEFT_NET_TLS_CONTEXT_H
#define WEFT_NET_TLS_CONTEXT_H

#include <openssl/ssl.h>
#include <weft/tls.h>

/* The public type only keeps OpenSSL's headers out of the API. */
static inline SSL_CTX *weft_tls_ssl_ctx(struct weft_tls_context *context)
{
	return (SSL_CTX *)context;
}

/** weft_tls_take_reason() - empty this thread's OpenSSL errors, and word the first, the cause */
const char *weft_tls_take_reason(void);

/* tls_folders.c */

/** weft_tls_folders_setup() - add the folders' authorities to @store, which nobody uses yet */
void weft_tls_folders_setup(X509_STORE *store);

/** weft_tls_folders_read() - add those that have appeared since. Context: any thread that may block. */
void weft_tls_folders_read(void);

/** weft_tls_folders_version() - a number that changes when some are added. Context: any thread. */
unsigned int weft_tls_folders_version(void);

#endif
