/* Accepting connections, also while descriptors are short. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <weft/socket.h>

#include "io/backend.h"
#include "io/reserve.h"

/* How long connections wait in the backlog after descriptors or memory have run out. */
#define RETRY_DELAY (10 * WEFT_MSEC)

struct weft_listener {
	struct weft_handle handle;
	struct weft_timer retry;
	void (*accepted)(void *user, int fd);
	void (*finished)(void *user);
	void *user;
	bool uses_reserve;
};

static void pause_accepting(struct weft_listener *listener)
{
	struct weft_handle *handle = &listener->handle;

	if (handle->withdrawing)
		return;
	handle->want = 0;
	weft_handle_change(handle);
	weft_timer_start(handle->io, &listener->retry, handle->io->now + RETRY_DELAY);
}

/* Whether the reserve is full and one more descriptor can be had. */
static bool has_room(struct weft_listener *listener)
{
	int fd = weft_reserve_admit(fcntl(listener->handle.fd, F_DUPFD_CLOEXEC, 0));

	return fd >= 0 && !close(fd);
}

static void accept_from_reserve(struct weft_listener *listener)
{
	for (int i = 0; i < WEFT_RESERVE_MAX && !listener->handle.closed; i++) {
		int fd = weft_reserve_accept(listener->handle.fd);

		if (fd < 0)
			break;
		listener->accepted(listener->user, fd);
	}
}

/* Accepting without room would take the reserve's place, and the client would lose its turn. */
static void retry(struct weft_timer *timer)
{
	struct weft_listener *listener = container_of(timer, struct weft_listener, retry);

	if (has_room(listener)) {
		listener->handle.want = WANT_ACCEPT;
		weft_handle_change(&listener->handle);
		return;
	}
	pause_accepting(listener);
	if (listener->uses_reserve)
		accept_from_reserve(listener);
}

static void listener_accepted(struct weft_handle *handle, int result)
{
	struct weft_listener *listener = container_of(handle, struct weft_listener, handle);

	if (result < 0)
		errno = -result;
	if (result < 0 || !listener->uses_reserve)
		result = weft_reserve_admit(max(result, -1));
	if (result >= 0)
		listener->accepted(listener->user, result);
	else if (errno != ECONNABORTED)
		pause_accepting(listener);
}

/*
 * The kernel has accepted the connections in the backlog too, as far as their clients can tell, and
 * resets them when the socket shuts down. The bound keeps new arrivals from holding up the end.
 */
static void accept_backlog(struct weft_handle *handle)
{
	for (int i = 0; i < SOMAXCONN && !handle->closed; i++) {
		int fd = accept4(handle->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

		if (fd >= 0)
			listener_accepted(handle, fd);
		else if (errno != ECONNABORTED)
			break;
	}
}

static void listener_withdrawn(struct weft_handle *handle)
{
	struct weft_listener *listener = container_of(handle, struct weft_listener, handle);

	accept_backlog(handle);
	if (handle->closed)
		return;
	weft_handle_close(handle);
	listener->finished(listener->user);
}

struct weft_listener *weft_listener_open(struct weft_io *io, int fd,
					 void (*accepted)(void *user, int fd), void *user)
{
	/* A listener is only ever "ready" with an error. */
	static const struct weft_handle_ops ops = {
		.accepted = listener_accepted,
		.ready = listener_accepted,
		.withdrawn = listener_withdrawn,
	};
	struct weft_listener *listener;

	if (fcntl(fd, F_SETFL, O_NONBLOCK))
		return NULL;
	listener = weft_handle_create(io, sizeof(*listener), &ops, fd);
	if (!listener)
		return NULL;
	listener->handle.want = WANT_ACCEPT;
	listener->accepted = accepted;
	listener->user = user;
	weft_timer_init(&listener->retry, retry);
	return listener;
}

void weft_listener_use_reserve(struct weft_listener *listener)
{
	listener->uses_reserve = true;
}

void weft_listener_finish(struct weft_listener *listener, void (*finished)(void *user))
{
	weft_timer_stop(listener->handle.io, &listener->retry);
	listener->finished = finished;
	weft_handle_withdraw(&listener->handle);
}

void weft_listener_close(struct weft_listener *listener)
{
	weft_timer_stop(listener->handle.io, &listener->retry);
	weft_handle_close(&listener->handle);
}
