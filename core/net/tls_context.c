/* OpenSSL's contexts: one for each server, and one for all clients. */
#include <errno.h>
#include <openssl/err.h>
#include <pthread.h>
#include <stdlib.h>

#include "net/tls_context.h"

static SSL_CTX *client_ctx;

const char *weft_tls_take_reason(void)
{
	unsigned long code = ERR_peek_error();
	const char *reason = ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) :
						      ERR_reason_error_string(code);

	ERR_clear_error();
	return reason ? reason : "unknown TLS error";
}

SSL_CTX *weft_tls_new_ctx(const SSL_METHOD *method)
{
	SSL_CTX *ctx = SSL_CTX_new(method);

	if (!ctx)
		return NULL;
	SSL_CTX_set_min_proto_version(ctx, TLS1_2_VERSION);
	SSL_CTX_set_options(ctx, SSL_OP_NO_RENEGOTIATION);
	SSL_CTX_set_mode(ctx, SSL_MODE_RELEASE_BUFFERS);
	/* The session cache has a lock. Clients of a server still resume, with tickets. */
	SSL_CTX_set_session_cache_mode(ctx, SSL_SESS_CACHE_OFF);
	return ctx;
}

/* Without this, OpenSSL would stop to ask on the terminal. */
int weft_tls_refuse_passphrase(char *buffer, int size, int writing, void *asked)
{
	*(bool *)asked = true;
	return -1;
}

static bool load_identity(SSL_CTX *ctx, const char *cert_file, const char *key_file,
			  struct weft_buf *error)
{
	bool encrypted = false, loaded;
	const char *reason;

	SSL_CTX_set_default_passwd_cb(ctx, weft_tls_refuse_passphrase);
	SSL_CTX_set_default_passwd_cb_userdata(ctx, &encrypted);
	if (!SSL_CTX_use_certificate_chain_file(ctx, cert_file)) {
		weft_buf_printf(error, "%s: cannot load a PEM certificate: %s", cert_file,
				weft_tls_take_reason());
		return false;
	}
	loaded = SSL_CTX_use_PrivateKey_file(ctx, key_file, SSL_FILETYPE_PEM);
	SSL_CTX_set_default_passwd_cb_userdata(ctx, NULL);
	if (loaded && SSL_CTX_check_private_key(ctx))
		return true;

	loaded |= ERR_GET_REASON(ERR_peek_error()) == X509_R_KEY_VALUES_MISMATCH;
	reason = weft_tls_take_reason();
	if (loaded)
		weft_buf_printf(error, "%s: not the key of the certificate in %s", key_file,
				cert_file);
	else
		weft_buf_printf(error, "%s: cannot load a PEM private key: %s", key_file,
				encrypted ? "it needs a passphrase" : reason);
	return false;
}

struct weft_tls_context *weft_tls_server_context(const char *cert_file, const char *key_file,
						 struct weft_buf *error)
{
	SSL_CTX *ctx = weft_tls_new_ctx(TLS_server_method());

	if (!ctx) {
		weft_buf_printf(error, "cannot start TLS: %s", weft_tls_take_reason());
		return NULL;
	}
	if (!load_identity(ctx, cert_file, key_file, error)) {
		SSL_CTX_free(ctx);
		return NULL;
	}
	return (struct weft_tls_context *)ctx;
}

void weft_tls_context_free(struct weft_tls_context *context)
{
	SSL_CTX_free(weft_tls_ssl_ctx(context));
}

static void make_client_ctx(void)
{
	static const unsigned char protocols[] = "\x08http/1.1";
	SSL_CTX *ctx = weft_tls_new_ctx(TLS_client_method());

	if (!ctx || !SSL_CTX_set_default_verify_file(ctx) ||
	    SSL_CTX_set_alpn_protos(ctx, protocols, sizeof(protocols) - 1)) {
		SSL_CTX_free(ctx);
		return;
	}
	SSL_CTX_set_verify(ctx, SSL_VERIFY_PEER, NULL);
	weft_tls_folders_setup(SSL_CTX_get_cert_store(ctx));
	client_ctx = ctx;
}

struct weft_tls_context *weft_tls_client_context(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_client_ctx);
	return (struct weft_tls_context *)client_ctx;
}

int weft_tls_trust(const char *ca_file, struct weft_buf *error)
{
	if (weft_tls_client_context() && SSL_CTX_load_verify_file(client_ctx, ca_file))
		return 0;
	weft_buf_printf(error, "%s: cannot load PEM certificates: %s", ca_file,
			weft_tls_take_reason());
	return -EINVAL;
}
