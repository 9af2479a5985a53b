/*
 * A connection that is plain or TLS. Each function is its namesake in <weft/socket.h>, with the
 * same rules and callbacks, and a plain connection pays one branch for it. With TLS:
 *
 * - connected() comes after the handshake, and output that is written earlier waits for it.
 * - ended() gives 0 only for an orderly TLS close, and -ECONNABORTED if the stream just stops,
 *   which may be a truncation. A refused certificate is -EKEYREJECTED, any other fault -EPROTO.
 */
#ifndef WEFT_TRANSPORT_H
#define WEFT_TRANSPORT_H

#include <weft/socket.h>
#include <weft/tls.h>

struct weft_tls;

/* @tls is NULL on a plain connection. */
struct weft_transport {
	struct weft_socket *socket;
	struct weft_tls *tls;
};

/*
 * Both return 0 or a negative errno, and make a plain connection if @context is NULL. The first
 * takes @fd even when it fails. @host is the name or IP address that the certificate must bear.
 */
int weft_transport_adopt(struct weft_transport *transport, struct weft_io *io, int fd,
			 struct weft_tls_context *context, const struct weft_socket_ops *ops,
			 void *user);
int weft_transport_connect(struct weft_transport *transport, struct weft_io *io,
			   const union weft_addr *addr, struct weft_tls_context *context,
			   const char *host, const struct weft_socket_ops *ops, void *user);

int weft_transport_attach(struct weft_transport *transport, struct weft_io *io);
void weft_transport_rebind(struct weft_transport *transport, const struct weft_socket_ops *ops,
			   void *user);
void weft_transport_keep_nothing(struct weft_transport *transport);
void weft_transport_flush(struct weft_transport *transport);

/** weft_transport_cause() - words for the @error that ended() gave */
const char *weft_transport_cause(const struct weft_transport *transport, int error);

struct weft_buf *weft_tls_output(struct weft_tls *tls);
bool weft_tls_swap_output(struct weft_tls *tls, struct weft_buf *buf, size_t start);
size_t weft_tls_unsent(const struct weft_tls *tls);
void weft_tls_shutdown(struct weft_tls *tls);
void weft_tls_notify_close(struct weft_tls *tls);
void weft_tls_close(struct weft_tls *tls);

static inline struct weft_buf *weft_transport_output(struct weft_transport *transport)
{
	return transport->tls ? weft_tls_output(transport->tls) :
				weft_socket_output(transport->socket);
}

static inline bool weft_transport_swap_output(struct weft_transport *transport,
					      struct weft_buf *buf, size_t start)
{
	return transport->tls ? weft_tls_swap_output(transport->tls, buf, start) :
				weft_socket_swap_output(transport->socket, buf, start);
}

static inline size_t weft_transport_unsent(const struct weft_transport *transport)
{
	return transport->tls ? weft_tls_unsent(transport->tls) :
				weft_socket_unsent(transport->socket);
}

static inline void weft_transport_pause(struct weft_transport *transport, bool paused)
{
	weft_socket_pause(transport->socket, paused);
}

static inline void weft_transport_detach(struct weft_transport *transport)
{
	weft_socket_detach(transport->socket);
}

static inline void weft_transport_shutdown(struct weft_transport *transport)
{
	if (transport->tls)
		weft_tls_shutdown(transport->tls);
	else
		weft_socket_shutdown(transport->socket);
}

/* Harmless on a transport that is closed, or all zeroes. */
static inline void weft_transport_close(struct weft_transport *transport)
{
	if (transport->tls)
		weft_tls_close(transport->tls);
	else if (transport->socket)
		weft_socket_close(transport->socket);
	*transport = (struct weft_transport){};
}

/* As weft_transport_close(), but if all output has gone, TLS first says that this is the end. */
static inline void weft_transport_finish(struct weft_transport *transport)
{
	if (transport->tls)
		weft_tls_notify_close(transport->tls);
	weft_transport_close(transport);
}

#endif
