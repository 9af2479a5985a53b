/* TLS over a socket: OpenSSL reads the bytes that are being delivered, and adds to the output. */
#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/transport.h>

#include "lib/compiler.h"
#include "net/tls_context.h"

/* The most that is encrypted ahead of the kernel, and so in one poll. */
#define ENCRYPT_AHEAD (128 * KIB)
/* More than a record, so that a head and a short body arrive in one call. */
#define DECRYPT_SIZE (20 * KIB)
#define KEPT_CAPACITY (16 * KIB)

/**
 * struct weft_tls
 * @socket:    NULL once the user has closed
 * @plain:     the user's output, of which the first @encrypted bytes have gone to the socket
 * @receiving: a close must leave the freeing to socket_received()
 * @error:     nothing works any more; the user knows if @error_told
 * @frugal:    it keeps no empty buffer
 */
struct weft_tls {
	SSL *ssl;
	struct weft_io *io;
	struct weft_socket *socket;
	const struct weft_socket_ops *ops;
	void *user;
	struct weft_tls_wire wire;
	struct weft_buf plain;
	size_t encrypted;
	struct weft_defer flush;
	bool ready, receiving, owes_drained, wants_shutdown, shut_down, peer_finished, error_told;
	bool frugal;
	int error;
	const char *cause;
};

static void send_records(struct weft_tls_wire *wire, const char *data, size_t len)
{
	struct weft_tls *tls = container_of(wire, struct weft_tls, wire);

	if (!tls->shut_down)
		weft_buf_add(weft_socket_output(tls->socket), data, len);
}

static void tls_free(struct weft_tls *tls)
{
	SSL_free(tls->ssl);
	weft_buf_free(&tls->plain);
	free(tls);
}

static void note_error(struct weft_tls *tls, int error, const char *cause)
{
	if (tls->error)
		return;
	tls->error = error;
	tls->cause = cause;
}

static void note_ssl_error(struct weft_tls *tls)
{
	long verdict = SSL_get_verify_result(tls->ssl);
	const char *reason = weft_tls_take_reason();

	if (verdict != X509_V_OK)
		note_error(tls, -EKEYREJECTED, X509_verify_cert_error_string(verdict));
	else
		note_error(tls, -EPROTO, reason);
}

/* The user may close, so @tls may be gone after this. */
static void tell_error(struct weft_tls *tls)
{
	if (tls->error_told)
		return;
	tls->error_told = true;
	tls->ops->ended(tls->user, tls->error);
}

static void encrypt_output(struct weft_tls *tls)
{
	struct weft_buf *plain = &tls->plain;
	size_t len = min(plain->len - tls->encrypted, ENCRYPT_AHEAD);

	if (plain->failed) {
		note_error(tls, -ENOMEM, NULL);
		return;
	}
	if (len && weft_socket_unsent(tls->socket) < ENCRYPT_AHEAD) {
		ERR_clear_error();
		if (SSL_write(tls->ssl, plain->data + tls->encrypted, (int)len) <= 0) {
			note_ssl_error(tls);
			return;
		}
		tls->encrypted += len;
		tls->owes_drained = true;
	}

	/* Moving the rest down only when it is the smaller part keeps the copying linear. */
	if (tls->encrypted && tls->encrypted >= plain->len / 2) {
		plain->len -= tls->encrypted;
		memmove(plain->data, plain->data + tls->encrypted, plain->len);
		tls->encrypted = 0;
	}
	if (!plain->len && (plain->capacity > KEPT_CAPACITY || tls->frugal))
		weft_buf_free(plain);
}

static void flush_output(struct weft_defer *defer)
{
	struct weft_tls *tls = container_of(defer, struct weft_tls, flush);

	if (!tls->ready || tls->error || tls->shut_down)
		return;
	encrypt_output(tls);
	if (tls->error) {
		tell_error(tls);
	} else if (tls->wants_shutdown && !tls->plain.len) {
		SSL_shutdown(tls->ssl);
		tls->shut_down = true;
		weft_socket_shutdown(tls->socket);
	}
}

static void shake_hands(struct weft_tls *tls)
{
	int result;

	ERR_clear_error();
	result = SSL_do_handshake(tls->ssl);
	if (result == 1) {
		tls->ready = true;
		weft_defer(tls->io, &tls->flush);
		if (tls->ops->connected && !SSL_is_server(tls->ssl))
			tls->ops->connected(tls->user);
	} else if (SSL_get_error(tls->ssl, result) != SSL_ERROR_WANT_READ) {
		note_ssl_error(tls);
	}
}

static void decrypt_input(struct weft_tls *tls)
{
	int status = SSL_ERROR_NONE;
	char plain[DECRYPT_SIZE];

	while (status == SSL_ERROR_NONE && tls->socket) {
		size_t len = 0, got;

		ERR_clear_error();
		while (len < sizeof(plain) &&
		       SSL_read_ex(tls->ssl, plain + len, sizeof(plain) - len, &got))
			len += got;
		if (len < sizeof(plain))
			status = SSL_get_error(tls->ssl, 0);
		if (status == SSL_ERROR_SSL || status == SSL_ERROR_SYSCALL)
			note_ssl_error(tls);
		if (len)
			tls->ops->received(tls->user, plain, len);
	}
	if (status == SSL_ERROR_ZERO_RETURN && tls->socket) {
		tls->peer_finished = true;
		tls->ops->ended(tls->user, 0);
	}
}

static void socket_connected(void *user)
{
	struct weft_tls *tls = user;

	shake_hands(tls);
	if (tls->error)
		tell_error(tls);
}

static void socket_received(void *user, const char *data, size_t len)
{
	struct weft_tls *tls = user;

	if (tls->error || tls->peer_finished)
		return;
	tls->wire.input = (struct weft_str){ data, len };
	tls->receiving = true;
	if (!tls->ready)
		shake_hands(tls);
	if (tls->ready)
		decrypt_input(tls);
	tls->receiving = false;
	tls->wire.input.len = 0;

	/* A failed handshake first sends its alert, which tells the peer why. */
	if (!tls->socket)
		tls_free(tls);
	else if (tls->error && (tls->ready || !weft_socket_unsent(tls->socket)))
		tell_error(tls);
}

static void socket_drained(void *user)
{
	struct weft_tls *tls = user;

	if (tls->error) {
		tell_error(tls);
	} else if (tls->plain.len) {
		flush_output(&tls->flush);
	} else if (tls->owes_drained) {
		tls->owes_drained = false;
		if (tls->ops->drained)
			tls->ops->drained(tls->user);
	}
}

static void socket_ended(void *user, int error)
{
	struct weft_tls *tls = user;

	if (error)
		note_error(tls, error, NULL);
	else if (!tls->ready)
		note_error(tls, -ECONNABORTED, "connection closed during the TLS handshake");
	else if (!tls->peer_finished)
		note_error(tls, -ECONNABORTED, "connection closed without a TLS close_notify");
	if (tls->error)
		tell_error(tls);
}

static void socket_detached(void *user)
{
	struct weft_tls *tls = user;

	weft_defer_cancel(&tls->flush);
	tls->io = NULL;
	tls->ops->detached(tls->user);
}

static const struct weft_socket_ops socket_ops = {
	.connected = socket_connected,
	.received = socket_received,
	.drained = socket_drained,
	.ended = socket_ended,
	.detached = socket_detached,
};

struct weft_buf *weft_tls_output(struct weft_tls *tls)
{
	weft_defer(tls->io, &tls->flush);
	return &tls->plain;
}

bool weft_tls_swap_output(struct weft_tls *tls, struct weft_buf *buf, size_t start)
{
	struct weft_buf *plain = weft_tls_output(tls), empty = *plain;

	if (plain->len || plain->failed)
		return false;
	*plain = *buf;
	*buf = empty;
	tls->encrypted = start;
	return true;
}

size_t weft_tls_unsent(const struct weft_tls *tls)
{
	return tls->plain.len - tls->encrypted +
	       (tls->owes_drained ? weft_socket_unsent(tls->socket) : 0);
}

void weft_tls_shutdown(struct weft_tls *tls)
{
	tls->wants_shutdown = true;
	weft_defer(tls->io, &tls->flush);
}

void weft_tls_notify_close(struct weft_tls *tls)
{
	if (!tls->ready || tls->error || weft_tls_unsent(tls))
		return;
	if (!tls->shut_down)
		SSL_shutdown(tls->ssl);
	weft_socket_flush(tls->socket);
}

void weft_tls_close(struct weft_tls *tls)
{
	weft_defer_cancel(&tls->flush);
	weft_socket_close(tls->socket);
	tls->socket = NULL;
	if (!tls->receiving)
		tls_free(tls);
}

int weft_transport_attach(struct weft_transport *transport, struct weft_io *io)
{
	struct weft_tls *tls = transport->tls;
	int error = weft_socket_attach(transport->socket, io);

	if (error || !tls)
		return error;
	tls->io = io;
	weft_defer(io, &tls->flush);
	return 0;
}

void weft_transport_rebind(struct weft_transport *transport, const struct weft_socket_ops *ops,
			   void *user)
{
	if (transport->tls) {
		transport->tls->ops = ops;
		transport->tls->user = user;
	} else {
		weft_socket_rebind(transport->socket, ops, user);
	}
}

void weft_transport_keep_nothing(struct weft_transport *transport)
{
	struct weft_tls *tls = transport->tls;

	weft_socket_keep_nothing(transport->socket);
	if (!tls)
		return;
	tls->frugal = true;
	weft_defer(tls->io, &tls->flush);
}

void weft_transport_flush(struct weft_transport *transport)
{
	struct weft_tls *tls = transport->tls;

	if (tls && tls->ready && !tls->error && !tls->shut_down)
		encrypt_output(tls);
	weft_socket_flush(transport->socket);
}

const char *weft_transport_cause(const struct weft_transport *transport, int error)
{
	return transport->tls && transport->tls->cause ? transport->tls->cause : strerror(-error);
}

static struct weft_tls *tls_create(struct weft_io *io, struct weft_tls_context *context,
				   const struct weft_socket_ops *ops, void *user)
{
	struct weft_tls *tls = malloc(sizeof(*tls));

	if (!tls)
		return NULL;
	*tls = (struct weft_tls){ .io = io, .ops = ops, .user = user, .wire.send = send_records };
	weft_defer_init(&tls->flush, flush_output);
	tls->ssl = weft_tls_on_wire(weft_tls_ssl_ctx(context), &tls->wire);
	if (tls->ssl)
		return tls;
	tls_free(tls);
	return NULL;
}

static int assemble(struct weft_transport *transport, struct weft_tls *tls,
		    struct weft_socket *socket)
{
	int error = socket ? 0 : -errno;

	if (tls && !socket)
		tls_free(tls);
	else if (tls)
		tls->socket = socket;
	*transport = (struct weft_transport){ socket, socket ? tls : NULL };
	return error;
}

int weft_transport_adopt(struct weft_transport *transport, struct weft_io *io, int fd,
			 struct weft_tls_context *context, const struct weft_socket_ops *ops,
			 void *user)
{
	struct weft_tls *tls;

	if (!context)
		return assemble(transport, NULL, weft_socket_adopt(io, fd, ops, user));
	tls = tls_create(io, context, ops, user);
	if (!tls) {
		close(fd);
		return -ENOMEM;
	}
	SSL_set_accept_state(tls->ssl);
	return assemble(transport, tls, weft_socket_adopt(io, fd, &socket_ops, tls));
}

int weft_transport_connect(struct weft_transport *transport, struct weft_io *io,
			   const union weft_addr *addr, struct weft_tls_context *context,
			   const char *host, const struct weft_socket_ops *ops, void *user)
{
	struct weft_tls *tls;

	if (!context)
		return assemble(transport, NULL, weft_socket_connect(io, addr, ops, user));
	tls = tls_create(io, context, ops, user);
	if (!tls)
		return -ENOMEM;
	if (!weft_tls_expect_host(tls->ssl, host)) {
		tls_free(tls);
		return -EINVAL;
	}
	SSL_set_connect_state(tls->ssl);
	return assemble(transport, tls, weft_socket_connect(io, addr, &socket_ops, tls));
}
