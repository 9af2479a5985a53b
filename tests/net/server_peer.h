/* A server's client on weft's own transport, plain or TLS, and the certificates that TLS needs. */
#ifndef WEFT_TEST_SERVER_PEER_H
#define WEFT_TEST_SERVER_PEER_H

#include <weft/transport.h>

#include "io/backends.h"

#define PEER_OPEN 1

static char certs_dir[] = "/tmp/weft-server-tls-XXXXXX";
static struct weft_tls_context *context;

/* @ended is PEER_OPEN until ended() gives its value. */
struct peer {
	struct weft_transport transport;
	struct weft_buf got;
	int ended;
};

static void peer_received(void *user, const char *data, size_t len)
{
	weft_buf_add(&((struct peer *)user)->got, data, len);
}

static void peer_ended(void *user, int error)
{
	((struct peer *)user)->ended = error;
}

/* Returns the server's end of the connection. */
static inline int open_peer(struct peer *peer, bool tls)
{
	static const struct weft_socket_ops ops = { .received = peer_received,
						    .ended = peer_ended };
	union weft_addr addr;
	int listener = listen_on_loopback(&addr), fd;

	*peer = (struct peer){ .ended = PEER_OPEN };
	assert_int_equal(weft_transport_connect(&peer->transport, io, &addr,
						tls ? weft_tls_client_context() : NULL, "localhost",
						&ops, peer),
			 0);
	spin_until((fd = accept(listener, NULL, NULL)) >= 0);
	close(listener);
	return fd;
}

static inline void peer_send(struct peer *peer, const char *text)
{
	weft_buf_puts(weft_transport_output(&peer->transport), text);
}

static inline void close_peer(struct peer *peer)
{
	weft_transport_close(&peer->transport);
	weft_buf_free(&peer->got);
}

static inline int run_on_certs_dir(const char *program)
{
	WEFT_AUTO_BUF struct weft_buf command = {};

	weft_buf_printf(&command, "%s %s", program, certs_dir);
	return system(weft_buf_cstr(&command));
}

static inline void make_certs(void)
{
	WEFT_AUTO_BUF struct weft_buf error = {};

	assert_true(mkdtemp(certs_dir) && !run_on_certs_dir("tests/support/make-certs") &&
		    !chdir(certs_dir));
	context = weft_tls_server_context("good.pem", "key.pem", &error);
	assert_true(context && !weft_tls_trust("ca.pem", &error));
}

static inline int remove_certs(void)
{
	weft_tls_context_free(context);
	return run_on_certs_dir("rm -r");
}

#endif
