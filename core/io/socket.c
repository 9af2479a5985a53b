/* Stream sockets on a completion queue. */
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/socket.h>

#include "io/backend.h"
#include "io/reserve.h"

/* The largest output buffer that a socket keeps while it has nothing to send. */
#define KEEP_OUTPUT (2 * KIB)
#define MAX_SEND (16 * MIB)
#define PROBE_AFTER_SECONDS 60
#define PROBE_EVERY_SECONDS 10

/**
 * struct weft_socket
 * @sent:     how much of @output the kernel has taken
 * @offered:  the length of the send under way, or 0
 * @error:    why sending failed. It is reported once what the peer sent before has been read.
 * @blocked:  the kernel's buffer is full
 * @shutting: weft_socket_shutdown() was called; @shut: and it has been carried out
 * @eof:      the peer has finished sending
 * @dead:     an error has been reported
 * @frugal:   it keeps no empty buffer
 */
struct weft_socket {
	struct weft_handle handle;
	const struct weft_socket_ops *ops;
	void *user;
	struct weft_buf output;
	size_t sent;
	uint32_t offered;
	int error;
	bool connecting, paused, quiet, blocked, shutting, shut, eof, dead, frugal;
	struct weft_defer out_of_memory;
};

static struct weft_socket *socket_of(struct weft_handle *handle)
{
	return container_of(handle, struct weft_socket, handle);
}

static unsigned int wants(const struct weft_socket *socket)
{
	if (socket->dead || socket->handle.withdrawing)
		return 0;
	if (socket->error)
		return WANT_RECV;
	/* With no receive to fail, only a poll would tell of a reset. */
	if (socket->connecting || socket->paused || socket->eof)
		return WANT_EDGE;
	return socket->blocked ? WANT_RECV | WANT_EDGE : WANT_RECV;
}

static void state_changed(struct weft_socket *socket)
{
	socket->handle.want = wants(socket);
	weft_handle_change(&socket->handle);
}

static void die(struct weft_socket *socket, int error)
{
	if (socket->dead)
		return;
	socket->dead = true;
	state_changed(socket);
	socket->ops->ended(socket->user, error);
}

static void report_out_of_memory(struct weft_defer *defer)
{
	die(container_of(defer, struct weft_socket, out_of_memory), -ENOMEM);
}

/* A peer may answer and then reset without reading; its answer is still delivered. */
static void fail_after_input(struct weft_socket *socket, int error)
{
	if (socket->eof) {
		die(socket, error);
	} else if (!socket->error) {
		socket->error = error;
		shutdown(socket->handle.fd, SHUT_RD);
		state_changed(socket);
	}
}

static struct weft_str socket_prepare(struct weft_handle *handle)
{
	struct weft_socket *socket = socket_of(handle);
	size_t unsent = socket->output.len - socket->sent;

	if (unlikely(socket->output.failed) && !socket->dead) {
		weft_defer(handle->io, &socket->out_of_memory);
		weft_io_wake(handle->io);
		return (struct weft_str){};
	}
	if (socket->connecting || socket->blocked || socket->shut || socket->dead ||
	    socket->error || socket->offered)
		return (struct weft_str){};
	if (!unsent) {
		socket->shut = socket->shutting;
		if (socket->shut)
			shutdown(handle->fd, SHUT_WR);
		return (struct weft_str){};
	}
	socket->offered = min(unsent, MAX_SEND);
	handle->quiet = (socket->quiet || !socket->ops->drained) && !socket->shutting &&
			!handle->withdrawing && socket->offered == unsent;
	return (struct weft_str){ socket->output.data + socket->sent, socket->offered };
}

/* Moves the rest down only once that costs less than the sending did. */
static void drop_sent(struct weft_socket *socket)
{
	struct weft_buf *output = &socket->output;
	size_t unsent = output->len - socket->sent;

	if (unsent > socket->sent)
		return;
	if (unsent)
		memmove(output->data, output->data + socket->sent, unsent);
	else if ((output->capacity > KEEP_OUTPUT || socket->frugal) && !output->failed)
		weft_buf_free(output);
	output->len = unsent;
	socket->sent = 0;
}

static bool socket_sent(struct weft_handle *handle, ssize_t result)
{
	struct weft_socket *socket = socket_of(handle);

	socket->blocked = result < (ssize_t)socket->offered;
	socket->offered = 0;
	if (unlikely(result < 0 && result != -EAGAIN)) {
		weft_handle_change(handle);
		fail_after_input(socket, result);
		return true;
	}
	socket->sent += max(result, 0);
	drop_sent(socket);
	if (socket->output.len || socket->shutting || handle->withdrawing)
		state_changed(socket);
	if (socket->output.len || socket->quiet || socket->dead || !socket->ops->drained)
		return false;
	socket->ops->drained(socket->user);
	return true;
}

static void socket_received(struct weft_handle *handle, const char *data, ssize_t result)
{
	struct weft_socket *socket = socket_of(handle);

	if (unlikely(socket->dead || socket->eof))
		return;
	if (likely(result > 0)) {
		socket->ops->received(socket->user, data, result);
	} else if (result || socket->error) {
		die(socket, socket->error ?: result);
	} else {
		socket->eof = true;
		state_changed(socket);
		socket->ops->ended(socket->user, 0);
	}
}

static int pending_error(int fd)
{
	socklen_t len = sizeof(int);
	int error;

	return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &len) ? -errno : -error;
}

static void socket_ready(struct weft_handle *handle, int result)
{
	struct weft_socket *socket = socket_of(handle);
	int error = 0;

	if (result < 0) {
		die(socket, result);
		return;
	}
	/* Taking the error from under a receive would turn a reset into a clean end. */
	if (result & (POLLERR | POLLHUP) && !(handle->want & WANT_RECV))
		error = pending_error(handle->fd);
	if (error && socket->connecting && error != -ECONNRESET && error != -EPIPE) {
		die(socket, error);
		return;
	}
	if (result & (POLLOUT | POLLERR | POLLHUP) && !socket->dead) {
		bool connected = socket->connecting;

		socket->connecting = false;
		socket->blocked = false;
		state_changed(socket);
		if (error)
			fail_after_input(socket, error);
		if (connected && socket->ops->connected)
			socket->ops->connected(socket->user);
	}
}

static void socket_withdrawn(struct weft_handle *handle)
{
	struct weft_socket *socket = socket_of(handle);

	weft_defer_cancel(&socket->out_of_memory);
	handle->withdrawing = false;
	handle->io = NULL;
	socket->ops->detached(socket->user);
}

static const struct weft_handle_ops handle_ops = {
	.prepare = socket_prepare,
	.sent = socket_sent,
	.received = socket_received,
	.ready = socket_ready,
	.withdrawn = socket_withdrawn,
};

struct weft_socket *weft_socket_adopt(struct weft_io *io, int fd, const struct weft_socket_ops *ops,
				      void *user)
{
	struct weft_socket *socket = NULL;

	if (!io->ops->expect_input(io))
		socket = weft_handle_create(io, sizeof(*socket), &handle_ops, fd);
	if (!socket) {
		close(fd);
		errno = ENOMEM;
		return NULL;
	}
	socket->ops = ops;
	socket->user = user;
	socket->handle.events = POLLOUT;
	weft_defer_init(&socket->out_of_memory, report_out_of_memory);
	state_changed(socket);
	return socket;
}

void weft_socket_detach(struct weft_socket *socket)
{
	weft_handle_withdraw(&socket->handle);
}

int weft_socket_attach(struct weft_socket *socket, struct weft_io *io)
{
	int error;

	expect_owner(io);
	error = io->ops->expect_input(io);
	if (error)
		return error;
	socket->handle.io = io;
	state_changed(socket);
	return 0;
}

static int set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value));
}

/* Without probes, a peer that vanishes while nothing is being sent is never missed. */
int weft_tcp_configure(int fd)
{
	return set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1)			       ?:
		       set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_AFTER_SECONDS)  ?:
		       set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_EVERY_SECONDS) ?:
		       set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
}

struct weft_socket *weft_socket_connect(struct weft_io *io, const union weft_addr *addr,
					const struct weft_socket_ops *ops, void *user)
{
	int fd = socket(addr->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct weft_socket *socket;

	if (weft_reserve_admit(fd) < 0)
		return NULL;
	if (weft_tcp_configure(fd) ||
	    (connect(fd, &addr->any, sizeof(*addr)) && errno != EINPROGRESS)) {
		int error = errno;

		close(fd);
		errno = error;
		return NULL;
	}
	socket = weft_socket_adopt(io, fd, ops, user);
	if (!socket)
		return NULL;
	socket->connecting = true;
	state_changed(socket);
	return socket;
}

void weft_socket_rebind(struct weft_socket *socket, const struct weft_socket_ops *ops, void *user)
{
	socket->ops = ops;
	socket->user = user;
}

void weft_socket_keep_nothing(struct weft_socket *socket)
{
	socket->frugal = true;
	if (!socket->output.len && !socket->output.failed)
		weft_buf_free(&socket->output);
}

int weft_socket_fd(const struct weft_socket *socket)
{
	return socket->handle.fd;
}

struct weft_buf *weft_socket_output(struct weft_socket *socket)
{
	expect_owner(socket->handle.io);
	weft_handle_change(&socket->handle);
	return &socket->output;
}

bool weft_socket_swap_output(struct weft_socket *socket, struct weft_buf *buf, size_t start)
{
	struct weft_buf *output = weft_socket_output(socket), empty = *output;

	if (output->len || output->failed)
		return false;
	*output = *buf;
	*buf = empty;
	socket->sent = start;
	return true;
}

size_t weft_socket_unsent(const struct weft_socket *socket)
{
	return socket->output.len - socket->sent;
}

void weft_socket_quiet(struct weft_socket *socket, bool quiet)
{
	expect_owner(socket->handle.io);
	socket->quiet = quiet;
}

void weft_socket_pause(struct weft_socket *socket, bool paused)
{
	expect_owner(socket->handle.io);
	if (socket->paused == paused)
		return;
	socket->paused = paused;
	state_changed(socket);
}

void weft_socket_shutdown(struct weft_socket *socket)
{
	expect_owner(socket->handle.io);
	socket->shutting = true;
	weft_handle_change(&socket->handle);
}

void weft_socket_flush(struct weft_socket *socket)
{
	size_t unsent = weft_socket_unsent(socket);
	ssize_t sent;

	expect_owner(socket->handle.io);
	if (!unsent || socket->offered || socket->output.failed)
		return;
	sent = send(socket->handle.fd, socket->output.data + socket->sent, unsent,
		    MSG_DONTWAIT | MSG_NOSIGNAL);
	socket->sent += max(sent, 0);
}

void weft_socket_close(struct weft_socket *socket)
{
	int fd = socket->handle.fd;

	expect_owner(socket->handle.io);
	weft_defer_cancel(&socket->out_of_memory);
	weft_buf_free(&socket->output);
	if (socket->handle.io)
		weft_handle_close(&socket->handle);
	else
		free(socket);
	close(fd);
}
