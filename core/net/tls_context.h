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

#endif
