/* The poll itself, and what is the same on every back end. */
#include <ck_pr.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "io/backend.h"

void *weft_handle_create(struct weft_io *io, size_t size, const struct weft_handle_ops *ops, int fd)
{
	struct weft_handle *handle = calloc(1, size);

	expect_owner(io);
	if (!handle)
		return NULL;
	handle->ops = ops;
	handle->io = io;
	handle->fd = fd;
	weft_list_init(&handle->in_quiet);
	weft_list_add_tail(&handle->changed, &io->changed);
	return handle;
}

void weft_handle_close(struct weft_handle *handle)
{
	expect_owner(handle->io);
	handle->io->ops->forget(handle);
	handle->closed = true;
	handle->want = 0;
	weft_handle_change(handle);
}

void weft_handle_withdraw(struct weft_handle *handle)
{
	expect_owner(handle->io);
	handle->withdrawing = true;
	handle->want = 0;
	weft_handle_change(handle);
}

/* Each write to an eventfd is an edge, so it is never read. */
static void waker_ready(struct weft_handle *handle, int result)
{
	handle->io->woken = true;
}

static int open_waker(struct weft_io *io)
{
	static const struct weft_handle_ops ops = { .ready = waker_ready };
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	if (fd < 0)
		return -errno;
	io->waker = weft_handle_create(io, sizeof(*io->waker), &ops, fd);
	if (!io->waker) {
		close(fd);
		return -ENOMEM;
	}
	io->waker->want = WANT_EDGE;
	io->waker->events = POLLIN;
	return 0;
}

static int create(const struct weft_io_ops *ops, struct weft_io **result)
{
	struct weft_io *io = malloc(ops->size);
	int error;

	if (!io)
		return -ENOMEM;
	io->ops = ops;
	io->now = weft_now();
	io->woken = false;
	io->owner = pthread_self();
	weft_list_init(&io->changed);
	weft_list_init(&io->withdrawn);
	weft_list_init(&io->deferred);
	weft_wheel_init(&io->wheel);

	error = ops->init(io);
	if (error)
		goto free_io;
	error = open_waker(io);
	if (error)
		goto exit_backend;
	*result = io;
	return 0;

exit_backend:
	ops->exit(io);
free_io:
	free(io);
	return error;
}

static const char *refusal_hint(int error)
{
	switch (error) {
	case -ENOMEM:
		return "the locked-memory limit, ulimit -l, may be too low";
	case -EINVAL:
		return "it needs Linux 6.1";
	default:
		return "a seccomp profile or kernel.io_uring_disabled may forbid it";
	}
}

static int create_either(struct weft_io **io)
{
	static unsigned int told;
	int refusal, error;

	refusal = create(&weft_uring_ops, io);
	if (!refusal)
		return 0;
	error = create(&weft_epoll_ops, io);
	if (!error && !ck_pr_fas_uint(&told, 1))
		fprintf(stderr, "weft: using epoll, because io_uring is refused: %s (%s)\n",
			strerror(-refusal), refusal_hint(refusal));
	return error;
}

int weft_io_create(enum weft_io_backend backend, struct weft_io **io)
{
	const char *name;

	if (backend != WEFT_IO_AUTO)
		return create(backend == WEFT_IO_URING ? &weft_uring_ops : &weft_epoll_ops, io);

	name = getenv("WEFT_IO");
	if (!name || !*name)
		return create_either(io);
	if (!strcasecmp(name, weft_uring_ops.name))
		return create(&weft_uring_ops, io);
	if (!strcasecmp(name, weft_epoll_ops.name))
		return create(&weft_epoll_ops, io);
	fprintf(stderr, "weft: WEFT_IO=%s: the choices are uring and epoll\n", name);
	return -EINVAL;
}

static void run_deferred(struct weft_io *io)
{
	struct weft_list batch;

	weft_list_init(&batch);
	weft_list_splice_tail(&io->deferred, &batch);
	while (!weft_list_empty(&batch)) {
		struct weft_defer *defer = weft_list_first(&batch, struct weft_defer, link);

		weft_list_del(&defer->link);
		defer->run(defer);
	}
}

void weft_io_destroy(struct weft_io *io)
{
	weft_handle_close(io->waker);
	close(io->waker->fd);
	io->ops->exit(io);
	free(io);
}

const char *weft_io_name(const struct weft_io *io)
{
	return io->ops->name;
}

/* A timer that one of these starts waits for the next poll, even if it is due. */
static void fire_timers(struct weft_io *io)
{
	struct weft_list batch;

	weft_list_init(&batch);
	weft_wheel_expire(&io->wheel, io->now, &batch);
	while (!weft_list_empty(&batch)) {
		struct weft_timer *timer = weft_list_first(&batch, struct weft_timer, link);

		weft_list_del(&timer->link);
		timer->fire(timer);
	}
}

static void report_withdrawn(struct weft_io *io)
{
	struct weft_handle *handle;

	while ((handle = weft_handle_pop(&io->withdrawn))) {
		if (handle->closed)
			weft_handle_change(handle);
		else
			handle->ops->withdrawn(handle);
	}
}

void weft_io_poll(struct weft_io *io, bool wait)
{
	bool busy = io->woken;

	expect_owner(io);
	if (!weft_list_empty(&io->deferred)) {
		run_deferred(io);
		busy = true;
	}
	io->ops->run(io, wait && !busy ? weft_wheel_next(&io->wheel) : 0);
	if (wait)
		io->woken = false;
	report_withdrawn(io);
	fire_timers(io);
}

void weft_io_wake(struct weft_io *io)
{
	eventfd_write(io->waker->fd, 1);
}

uint64_t weft_io_now(const struct weft_io *io)
{
	return io->now;
}

void weft_timer_start(struct weft_io *io, struct weft_timer *timer, uint64_t deadline)
{
	expect_owner(io);
	weft_list_del(&timer->link);
	timer->deadline = deadline;
	weft_wheel_add(&io->wheel, timer);
}

void weft_timer_stop(struct weft_io *io, struct weft_timer *timer)
{
	expect_owner(io);
	weft_list_del(&timer->link);
}

void weft_defer(struct weft_io *io, struct weft_defer *defer)
{
	expect_owner(io);
	if (weft_list_empty(&defer->link))
		weft_list_add_tail(&defer->link, &io->deferred);
}
