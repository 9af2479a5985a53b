/* The epoll back end: it makes the system calls that io_uring would have made for a handle. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "io/backend.h"

#define MAX_EVENTS 256
/* How much one handle may do in one poll before the others have their turn. */
#define MAX_RECEIVES 8
#define MAX_ACCEPTS 64

/* @events from @next to @count have not been handled yet. */
struct epoll {
	struct weft_io io;
	int fd, next, count;
	bool coarse;
	char *buffer;
	struct epoll_event events[MAX_EVENTS];
};

static struct epoll *epoll_of(struct weft_io *io)
{
	return container_of(io, struct epoll, io);
}

static int epoll_init(struct weft_io *io)
{
	struct epoll *epoll = epoll_of(io);

	epoll->next = 0;
	epoll->count = 0;
	epoll->coarse = false;
	epoll->buffer = NULL;
	epoll->fd = epoll_create1(EPOLL_CLOEXEC);
	return epoll->fd < 0 ? -errno : 0;
}

static int epoll_expect_input(struct weft_io *io)
{
	struct epoll *epoll = epoll_of(io);

	if (!epoll->buffer)
		epoll->buffer = malloc(RECEIVE_SIZE);
	return epoll->buffer ? 0 : -ENOMEM;
}

static uint32_t wanted_events(const struct weft_handle *handle)
{
	uint32_t events = handle->want == WANT_EDGE ? EPOLLET : 0;

	if (handle->want & (WANT_RECV | WANT_ACCEPT))
		events |= EPOLLIN;
	if (handle->want & (WANT_LEVEL | WANT_EDGE))
		events |= handle->events | EPOLLERR;
	return events;
}

static int set_events(struct weft_handle *handle, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = handle };
	int op = !events ? EPOLL_CTL_DEL : handle->armed ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

	if (events == handle->armed)
		return 0;
	if (epoll_ctl(epoll_of(handle->io)->fd, op, handle->fd, &event))
		return -errno;
	handle->armed = events;
	return 0;
}

static void epoll_forget(struct weft_handle *handle)
{
	set_events(handle, 0);
}

/* Returns whether a user was called. */
static bool update(struct weft_handle *handle)
{
	struct weft_str bytes = weft_handle_prepare(handle);
	ssize_t result;

	if (handle->closed) {
		free(handle);
		return false;
	}
	result = set_events(handle, wanted_events(handle));
	if (unlikely(result)) {
		handle->ops->ready(handle, result);
		return true;
	}
	if (!bytes.len) {
		if (unlikely(handle->withdrawing))
			weft_list_add_tail(&handle->changed, &handle->io->withdrawn);
		return false;
	}
	result = send(handle->fd, bytes.data, bytes.len, MSG_DONTWAIT | MSG_NOSIGNAL);
	return handle->ops->sent(handle, result < 0 ? -errno : result);
}

/* Returns whether the poll may sleep. What changes meanwhile is left for the next one. */
static bool update_changed(struct weft_io *io)
{
	struct weft_handle *handle;
	struct weft_list batch;
	bool called = false;

	weft_list_init(&batch);
	weft_list_splice_tail(&io->changed, &batch);
	while ((handle = weft_handle_pop(&batch)))
		called |= update(handle);
	return !called && weft_list_empty(&io->changed) && weft_list_empty(&io->withdrawn);
}

static void receive(struct epoll *epoll, struct weft_handle *handle)
{
	for (int i = 0; i < MAX_RECEIVES && handle->want & WANT_RECV; i++) {
		ssize_t got = recv(handle->fd, epoll->buffer, RECEIVE_SIZE, MSG_DONTWAIT);

		if (got < 0 && errno == EAGAIN)
			break;
		handle->ops->received(handle, epoll->buffer, got < 0 ? -errno : got);
		if (got < (ssize_t)RECEIVE_SIZE)
			break;
	}
}

static void accept_some(struct weft_handle *handle)
{
	for (int i = 0; i < MAX_ACCEPTS && handle->want & WANT_ACCEPT; i++) {
		int fd = accept4(handle->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

		if (fd < 0 && errno == EAGAIN)
			break;
		handle->ops->accepted(handle, fd < 0 ? -errno : fd);
	}
}

static void dispatch(struct epoll *epoll)
{
	while (epoll->next < epoll->count) {
		struct epoll_event event = epoll->events[epoll->next++];
		struct weft_handle *handle = event.data.ptr;

		if (event.events & (EPOLLIN | EPOLLERR | EPOLLHUP)) {
			receive(epoll, handle);
			accept_some(handle);
		}
		if (handle->want & (WANT_LEVEL | WANT_EDGE))
			handle->ops->ready(handle, event.events);
	}
}

/* The profiles that forbid io_uring may be too old to allow epoll_pwait2(), too. */
static int wait_for_events(struct epoll *epoll, uint64_t deadline)
{
	struct timespec timeout;
	uint64_t left;
	int count;

	if (!deadline || deadline == WEFT_NEVER)
		return epoll_wait(epoll->fd, epoll->events, MAX_EVENTS, deadline ? -1 : 0);

	left = weft_time_until(deadline);
	if (epoll->coarse)
		return epoll_wait(epoll->fd, epoll->events, MAX_EVENTS,
				  min((left + WEFT_MSEC - 1) / WEFT_MSEC, (uint64_t)INT_MAX));
	timeout = (struct timespec){ left / WEFT_SEC, left % WEFT_SEC };
	count = epoll_pwait2(epoll->fd, epoll->events, MAX_EVENTS, &timeout, NULL);
	epoll->coarse = count < 0 && errno != EINTR;
	return count;
}

static void epoll_run(struct weft_io *io, uint64_t deadline)
{
	struct epoll *epoll = epoll_of(io);

	epoll->count = wait_for_events(epoll, update_changed(io) ? deadline : 0);
	epoll->next = 0;
	io->now = weft_now();
	dispatch(epoll);
}

static void epoll_exit(struct weft_io *io)
{
	struct epoll *epoll = epoll_of(io);

	update_changed(io);
	close(epoll->fd);
	free(epoll->buffer);
}

const struct weft_io_ops weft_epoll_ops = {
	.name = "epoll",
	.size = sizeof(struct epoll),
	.init = epoll_init,
	.exit = epoll_exit,
	.expect_input = epoll_expect_input,
	.forget = epoll_forget,
	.run = epoll_run,
};
