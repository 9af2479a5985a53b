/* Readiness watches, for descriptors that their user reads and writes itself. */
#include <errno.h>
#include <poll.h>
#include <weft/socket.h>

#include "io/backend.h"

struct weft_watch {
	struct weft_handle handle;
	void (*ready)(void *user, unsigned int events);
	void *user;
};

static void watch_ready(struct weft_handle *handle, int result)
{
	struct weft_watch *watch = container_of(handle, struct weft_watch, handle);

	if (result < 0) {
		/* epoll refuses regular files, which are always ready. */
		result = result == -EPERM ? handle->events : POLLERR;
		weft_handle_change(handle);
	}
	result &= handle->events | POLLERR | POLLHUP;
	if (result)
		watch->ready(watch->user, result);
}

struct weft_watch *weft_watch_open(struct weft_io *io, int fd, unsigned int events,
				   void (*ready)(void *user, unsigned int events), void *user)
{
	static const struct weft_handle_ops ops = { .ready = watch_ready };
	struct weft_watch *watch = weft_handle_create(io, sizeof(*watch), &ops, fd);

	if (!watch)
		return NULL;
	watch->handle.want = WANT_LEVEL;
	watch->handle.events = events;
	watch->ready = ready;
	watch->user = user;
	return watch;
}

void weft_watch_close(struct weft_watch *watch)
{
	weft_handle_close(&watch->handle);
}
