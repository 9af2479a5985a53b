/* OpenSSL never sees a descriptor: its BIO reads bytes that are at hand, and writes to a buffer. */
#include <openssl/x509v3.h>
#include <pthread.h>
#include <stdlib.h>

#include "lib/compiler.h"
#include "net/tls_context.h"

static BIO_METHOD *bio_method;

static int bio_read(BIO *bio, char *data, size_t size, size_t *done)
{
	struct weft_tls_wire *wire = BIO_get_data(bio);

	BIO_clear_retry_flags(bio);
	*done = min(size, wire->input.len);
	if (!*done) {
		BIO_set_retry_read(bio);
		return 0;
	}
	memcpy(data, wire->input.data, *done);
	wire->input.data += *done;
	wire->input.len -= *done;
	return 1;
}

static int bio_write(BIO *bio, const char *data, size_t len, size_t *done)
{
	struct weft_tls_wire *wire = BIO_get_data(bio);

	wire->send(wire, data, len);
	*done = len;
	return 1;
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
	return command == BIO_CTRL_FLUSH;
}

static void make_bio_method(void)
{
	bio_method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "weft socket");
	if (!bio_method)
		return;
	BIO_meth_set_read_ex(bio_method, bio_read);
	BIO_meth_set_write_ex(bio_method, bio_write);
	BIO_meth_set_ctrl(bio_method, bio_control);
}

SSL *weft_tls_on_wire(SSL_CTX *ctx, struct weft_tls_wire *wire)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	SSL *ssl = SSL_new(ctx);
	BIO *bio;

	pthread_once(&once, make_bio_method);
	bio = ssl && bio_method ? BIO_new(bio_method) : NULL;
	if (!bio) {
		SSL_free(ssl);
		return NULL;
	}
	BIO_set_data(bio, wire);
	BIO_set_init(bio, 1);
	SSL_set_bio(ssl, bio, bio);
	return ssl;
}

/* Server names go without a final dot, and are never IP addresses. */
bool weft_tls_expect_host(SSL *ssl, const char *host)
{
	size_t len = strlen(host);
	char *name;
	bool done;

	if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host))
		return true;
	name = strndup(host, len - (len && host[len - 1] == '.'));
	SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	done = name && *name && SSL_set1_host(ssl, name) && SSL_set_tlsext_host_name(ssl, name);
	free(name);
	return done;
}
