/*
 * Completions and timers: one object for each thread, on io_uring or on epoll.
 *
 * Only weft_io_wake() may be called from another thread. Callbacks run inside weft_io_poll() and
 * nowhere else, so no function here or in <weft/socket.h> calls its caller back before it returns.
 * A callback must not poll.
 */
#ifndef WEFT_IO_H
#define WEFT_IO_H

#include <weft/clock.h>
#include <weft/list.h>

enum weft_io_backend {
	WEFT_IO_AUTO, /* io_uring; if that is refused, epoll, saying why on stderr once */
	WEFT_IO_URING,
	WEFT_IO_EPOLL,
};

struct weft_io;

/**
 * weft_io_create() - make the calling thread's completion queue
 * @backend: for WEFT_IO_AUTO, WEFT_IO=uring or WEFT_IO=epoll in the environment forces one
 *
 * Return: 0, or a negative errno.
 */
int weft_io_create(enum weft_io_backend backend, struct weft_io **io);

/** weft_io_destroy() - wait for the kernel to let go of closed sockets, then free @io */
void weft_io_destroy(struct weft_io *io);

/** weft_io_name() - "uring" or "epoll" */
const char *weft_io_name(const struct weft_io *io);

/**
 * weft_io_poll() - submit what is queued, then run the callbacks of what is complete or due
 * @wait: sleep until there is something to run, a weft_io_wake() or a signal
 */
void weft_io_poll(struct weft_io *io, bool wait);

/** weft_io_wake() - end the current or the next wait. Context: any thread. */
void weft_io_wake(struct weft_io *io);

/** weft_io_now() - when the last poll woke: cheaper than weft_now(), and never later */
uint64_t weft_io_now(const struct weft_io *io);

/*
 * A timer fires once, never before its deadline. Timers fire in the order of their deadlines, and
 * those with equal deadlines in the order in which they were started.
 */
struct weft_timer {
	struct weft_list link;
	uint64_t deadline;
	void (*fire)(struct weft_timer *timer);
};

static inline void weft_timer_init(struct weft_timer *timer, void (*fire)(struct weft_timer *))
{
	weft_list_init(&timer->link);
	timer->fire = fire;
}

static inline bool weft_timer_pending(const struct weft_timer *timer)
{
	return !weft_list_empty(&timer->link);
}

/** weft_timer_start() - arm @timer, or move it if it is pending; this cannot fail */
void weft_timer_start(struct weft_io *io, struct weft_timer *timer, uint64_t deadline);

/** weft_timer_stop() - harmless if @timer is not pending */
void weft_timer_stop(struct weft_io *io, struct weft_timer *timer);

/* A call that is put off until the next poll, just before it submits. That poll does not sleep. */
struct weft_defer {
	struct weft_list link;
	void (*run)(struct weft_defer *defer);
};

static inline void weft_defer_init(struct weft_defer *defer, void (*run)(struct weft_defer *))
{
	weft_list_init(&defer->link);
	defer->run = run;
}

/** weft_defer() - queue @defer, unless it is queued */
void weft_defer(struct weft_io *io, struct weft_defer *defer);

static inline void weft_defer_cancel(struct weft_defer *defer)
{
	weft_list_del(&defer->link);
}

#endif
