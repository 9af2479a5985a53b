/*
 * What lies between sockets, listeners and watches on one side and io_uring or epoll on the other.
 *
 * Each of the three is a handle. It says what it wants of its descriptor and marks itself changed;
 * just before the next wait, the back end brings the kernel into line. Nothing is queued for the
 * kernel at any other time, so a descriptor may be closed, and a buffer moved, whenever users run.
 */
#ifndef WEFT_IO_BACKEND_H
#define WEFT_IO_BACKEND_H

#include <pthread.h>
#include <sys/types.h>
#include <weft/buf.h>

#include "io/owner.h"
#include "io/wheel.h"
#include "lib/compiler.h"

/* The most that one call of received() brings. */
#define RECEIVE_SIZE (16 * KIB)

enum weft_want {
	WANT_RECV = 1 << 0,
	WANT_ACCEPT = 1 << 1,
	WANT_LEVEL = 1 << 2, /* ready() in each poll while one of the events holds */
	WANT_EDGE = 1 << 3,  /* ready() at least each time that one begins to hold */
};

struct weft_handle;

/**
 * struct weft_handle_ops - none is called after weft_handle_close(); results may be negative errnos
 * @prepare:  optional; settle @want and @quiet, and return the bytes to send. It runs no user code.
 * @sent:     how many of those bytes the kernel took. Returns whether it called its user.
 * @received: for WANT_RECV; 0 is the end of the stream
 * @accepted: for WANT_ACCEPT
 * @ready:    for WANT_LEVEL and WANT_EDGE, with poll() events; an error means that it cannot be had
 * @withdrawn: after weft_handle_withdraw(), the kernel has let go and all its news has been given
 */
struct weft_handle_ops {
	struct weft_str (*prepare)(struct weft_handle *handle);
	bool (*sent)(struct weft_handle *handle, ssize_t result);
	void (*received)(struct weft_handle *handle, const char *data, ssize_t result);
	void (*accepted)(struct weft_handle *handle, int result);
	void (*ready)(struct weft_handle *handle, int result);
	void (*withdrawn)(struct weft_handle *handle);
};

/**
 * struct weft_handle - the start of a block from malloc(), which the back end frees after a close
 * @changed:    in the list of that name in &struct weft_io
 * @io:         NULL while a socket is between threads
 * @events:     for WANT_LEVEL and WANT_EDGE
 * @quiet:      nobody waits for a send to succeed, so the poll may sleep before it calls sent()
 * @bulky:      io_uring: it has filled a buffer, so each receive is asked for by itself
 * @limited:    io_uring: its receive was submitted with MULTISHOT_LIMIT
 * @armed:      the back end's record of what the kernel has been asked for
 * @cancelling: io_uring: wants whose cancellation has not completed
 * @sending:    io_uring: the length of the send whose result is not known yet
 * @in_quiet:   io_uring: in the list of quiet sends
 */
struct weft_handle {
	struct weft_list changed;
	const struct weft_handle_ops *ops;
	struct weft_io *io;
	int fd;
	uint16_t events;
	uint8_t want;
	bool closed, withdrawing, quiet, bulky, limited;
	uint8_t cancelling;
	uint32_t armed, sending;
	struct weft_list in_quiet;
};

/**
 * struct weft_io_ops - a back end
 * @size:         of its own struct, which starts with a &struct weft_io
 * @init:         0, or a negative errno
 * @exit:         free what is left of closed handles, and all that @init made
 * @expect_input: a socket is about to appear; 0, or a negative errno
 * @forget:       the handle's descriptor is about to be closed
 * @run:          act on changed handles, wait until @deadline (0: not at all) unless a user has
 *                been called, set @now, and call the handles that have news
 */
struct weft_io_ops {
	const char *name;
	size_t size;
	int (*init)(struct weft_io *io);
	void (*exit)(struct weft_io *io);
	int (*expect_input)(struct weft_io *io);
	void (*forget)(struct weft_handle *handle);
	void (*run)(struct weft_io *io, uint64_t deadline);
};

extern const struct weft_io_ops weft_uring_ops, weft_epoll_ops;

/**
 * struct weft_io
 * @withdrawn: handles, linked through their @changed, to be told so by this poll; it does not sleep
 * @woken:     a wake-up has come that no waiting poll has used up
 */
struct weft_io {
	const struct weft_io_ops *ops;
	uint64_t now;
	struct weft_list changed, deferred, withdrawn;
	struct weft_handle *waker;
	bool woken;
	pthread_t owner;
	struct weft_wheel wheel;
};

/** weft_handle_create() - a zeroed block of @size bytes that starts with a changed handle */
void *weft_handle_create(struct weft_io *io, size_t size, const struct weft_handle_ops *ops,
			 int fd);

/** weft_handle_close() - the block stays valid until the next poll; the descriptor is left open */
void weft_handle_close(struct weft_handle *handle);

/**
 * weft_handle_withdraw() - want nothing more, but unlike a close, lose nothing that is under way
 *
 * Sending goes on for as long as prepare() offers bytes, so sent() must mark the handle changed.
 */
void weft_handle_withdraw(struct weft_handle *handle);

/** weft_tcp_configure() - set the options of every connection; 0, or -1 with errno set */
int weft_tcp_configure(int fd);

static inline void weft_handle_change(struct weft_handle *handle)
{
	if (weft_list_empty(&handle->changed) && likely(handle->io))
		weft_list_add_tail(&handle->changed, &handle->io->changed);
}

/* Takes the first handle off @list, which is linked through @changed. */
static inline struct weft_handle *weft_handle_pop(struct weft_list *list)
{
	struct weft_handle *handle;

	if (weft_list_empty(list))
		return NULL;
	handle = weft_list_first(list, struct weft_handle, changed);
	list->next = handle->changed.next;
	list->next->prev = list;
	weft_list_init(&handle->changed);
	return handle;
}

static inline struct weft_str weft_handle_prepare(struct weft_handle *handle)
{
	if (handle->closed || !handle->ops->prepare)
		return (struct weft_str){};
	return handle->ops->prepare(handle);
}

static inline uint64_t weft_time_until(uint64_t deadline)
{
	uint64_t now = weft_now();

	return deadline > now ? deadline - now : 0;
}

#endif
