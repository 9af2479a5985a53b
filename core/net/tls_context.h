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

/** weft_tls_new_ctx() - a context with the settings that all of weft's have, or NULL */
SSL_CTX *weft_tls_new_ctx(const SSL_METHOD *method);

/** weft_tls_refuse_passphrase() - a pem_password_cb that gives none, and sets the bool at @asked */
int weft_tls_refuse_passphrase(char *buffer, int size, int writing, void *asked);

/* tls_wire.c */

/**
 * struct weft_tls_wire - what a connection has in place of a descriptor
 * @input: what OpenSSL has yet to read of the bytes that its user has for it
 * @send:  takes all that OpenSSL writes
 */
struct weft_tls_wire {
	struct weft_str input;
	void (*send)(struct weft_tls_wire *wire, const char *data, size_t len);
};

/** weft_tls_on_wire() - a new connection on @wire, which must stay in place; or NULL */
SSL *weft_tls_on_wire(SSL_CTX *ctx, struct weft_tls_wire *wire);

/** weft_tls_expect_host() - ask for the name or IP address @host, which the certificate must bear */
bool weft_tls_expect_host(SSL *ssl, const char *host);

/* tls_folders.c */

/** weft_tls_folders_setup() - add the folders' authorities to @store, which nobody uses yet */
void weft_tls_folders_setup(X509_STORE *store);

/** weft_tls_folders_read() - add those that have appeared since. Context: any thread that may block. */
void weft_tls_folders_read(void);

/** weft_tls_folders_version() - a number that changes when some are added. Context: any thread. */
unsigned int weft_tls_folders_version(void);

#endif
