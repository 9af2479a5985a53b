/*
 * The limit for any server on weft's sockets: it answers each read with a fixed response, and
 * parses nothing. It is also the upstream of the proxy race.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/socket.h>

static const char response[] = "HTTP/1.1 200 OK\r\n"
			       "Content-Type: text/plain;charset=UTF-8\r\n"
			       "Date: Thu, 01 Jan 1970 00:00:00 GMT\r\n"
			       "Content-Length: 5\r\n\r\nHello";

struct client {
	struct weft_socket *socket;
};

static void on_received(void *user, const char *data, size_t len)
{
	struct client *client = user;

	weft_buf_add(weft_socket_output(client->socket), response, sizeof(response) - 1);
}

static void on_ended(void *user, int error)
{
	struct client *client = user;

	weft_socket_close(client->socket);
	free(client);
}

static void on_accepted(void *io, int fd)
{
	static const struct weft_socket_ops ops = { .received = on_received, .ended = on_ended };
	struct client *client = malloc(sizeof(*client));

	if (!client) {
		close(fd);
		return;
	}
	client->socket = weft_socket_adopt(io, fd, &ops, client);
	if (!client->socket)
		free(client);
}

static int fail(const char *what, int error)
{
	fprintf(stderr, "responder: %s: %s\n", what, strerror(-error));
	return 1;
}

int main(int argc, char **argv)
{
	union weft_addr addr;
	struct weft_io *io;
	int fd, error;

	if (argc != 2 || weft_addr_parse(argv[1], &addr)) {
		fprintf(stderr, "usage: responder HOST:PORT\n");
		return 2;
	}
	error = weft_io_create(WEFT_IO_AUTO, &io);
	if (error)
		return fail("completion queue", error);
	fd = weft_listen_fd(&addr);
	if (fd < 0)
		return fail(argv[1], fd);
	if (!weft_listener_open(io, fd, on_accepted, io))
		return fail(argv[1], -errno);
	for (;;)
		weft_io_poll(io, true);
}
