/*
 * The io_uring back end: one io_uring_enter() submits a turn's requests and waits for the next.
 *
 * Receives, accepts and edge polls are multishot. Sends never wait: each succeeds or falls short
 * during its submission, so the kernel holds no output buffer afterwards and starts no worker. That
 * also lets a quiet send skip its completion: if none is in the queue, it worked.
 */
#include <errno.h>
#include <liburing.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/backend.h"

#define SQ_ENTRIES 256
#define CQ_ENTRIES 1024
#define BUFFER_COUNT 256
#define BUFFER_RING_SIZE (BUFFER_COUNT * sizeof(struct io_uring_buf))
/* Short requests touch only a buffer's start; the odd line keeps those off one cache set. */
#define BUFFER_STRIDE (RECEIVE_SIZE + 64)
/* After this many completions the kernel may have held task work back for the next entry. */
#define FULL_BATCH 16
/* The bytes after which a multishot receive ends, and is armed again. */
#define MULTISHOT_LIMIT (128 * KIB)

/*
 * A request's user data is its handle, with a tag in the low bits: the number of its want's bit,
 * that plus TAG_CANCEL for its cancellation, or TAG_SEND.
 */
#define TAG_CANCEL 4
#define TAG_SEND 8
#define TAG_MASK 15
_Static_assert(_Alignof(max_align_t) > TAG_MASK, "malloc() leaves room for a tag");

/**
 * struct uring
 * @quiet:    handles whose quiet send has been submitted
 * @starved:  handles whose receive ran out of buffers, linked through their @changed
 * @closing:  closed handles that the kernel still knows
 * @has_more: the last entry reaped a full batch
 * @lacks_limit: the kernel refuses a limit on a multishot receive
 */
struct uring {
	struct weft_io io;
	struct io_uring ring;
	struct io_uring_buf_ring *buffer_ring;
	char *buffers;
	struct weft_list quiet, starved;
	size_t closing;
	bool has_more, lacks_limit;
};

static struct uring *uring_of(struct weft_io *io)
{
	return container_of(io, struct uring, io);
}

static void *map(size_t size)
{
	void *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return area == MAP_FAILED ? NULL : area;
}

/* A seccomp filter does not see a ring's operations, so the ring itself refuses all others. */
static int restrict_ring(struct io_uring *ring)
{
	struct io_uring_restriction allowed[] = {
		{ .opcode = IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_RECV },
		{ .opcode = IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_SEND },
		{ .opcode = IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_ACCEPT },
		{ .opcode = IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_POLL_ADD },
		{ .opcode = IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_ASYNC_CANCEL },
		{ .opcode = IORING_RESTRICTION_SQE_FLAGS_ALLOWED,
		  .sqe_flags = IOSQE_BUFFER_SELECT | IOSQE_CQE_SKIP_SUCCESS },
		{ .opcode = IORING_RESTRICTION_REGISTER_OP,
		  .register_op = IORING_UNREGISTER_RING_FDS },
	};

	/* liburing 2.3 declares helpers for these two, but its shared library lacks them. */
	return io_uring_register(ring->ring_fd, IORING_REGISTER_RESTRICTIONS, allowed, ARRAY_SIZE(allowed)) ?:
		       io_uring_register(ring->ring_fd, IORING_REGISTER_ENABLE_RINGS, NULL, 0);
}

/* A kernel that takes these flags is 6.1 or later, and so has every operation used here. */
static int uring_init(struct weft_io *io)
{
	struct io_uring_params params = {
		.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
			 IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE |
			 IORING_SETUP_R_DISABLED,
		.cq_entries = CQ_ENTRIES,
	};
	struct io_uring_buf_reg buffers = { .ring_entries = BUFFER_COUNT };
	struct uring *uring = uring_of(io);
	int error;

	uring->buffers = NULL;
	uring->closing = 0;
	uring->has_more = false;
	uring->lacks_limit = false;
	weft_list_init(&uring->quiet);
	weft_list_init(&uring->starved);

	uring->buffer_ring = map(BUFFER_RING_SIZE);
	if (!uring->buffer_ring)
		return -ENOMEM;
	error = io_uring_queue_init_params(SQ_ENTRIES, &uring->ring, &params);
	if (error)
		goto unmap;
	buffers.ring_addr = (uintptr_t)uring->buffer_ring;
	error = io_uring_register_buf_ring(&uring->ring, &buffers, 0);
	if (error)
		goto exit_ring;
	/* This may fail: a thread can register only 16 rings, and enters others by descriptor. */
	(void)io_uring_register_ring_fd(&uring->ring);
	error = restrict_ring(&uring->ring);
	if (error)
		goto exit_ring;
	return 0;

exit_ring:
	io_uring_queue_exit(&uring->ring);
unmap:
	munmap(uring->buffer_ring, BUFFER_RING_SIZE);
	return error;
}

static char *buffer_at(struct uring *uring, unsigned int id)
{
	return uring->buffers + id * BUFFER_STRIDE;
}

static void provide_buffer(struct uring *uring, unsigned int id)
{
	io_uring_buf_ring_add(uring->buffer_ring, buffer_at(uring, id), RECEIVE_SIZE, id,
			      BUFFER_COUNT - 1, 0);
	io_uring_buf_ring_advance(uring->buffer_ring, 1);
}

static int uring_expect_input(struct weft_io *io)
{
	struct uring *uring = uring_of(io);

	if (uring->buffers)
		return 0;
	uring->buffers = map(BUFFER_COUNT * BUFFER_STRIDE);
	if (!uring->buffers)
		return -ENOMEM;
	for (unsigned int id = 0; id < BUFFER_COUNT; id++)
		provide_buffer(uring, id);
	return 0;
}

/* A wait may be cut short, and a shortage passes. After any other error, completions are lost. */
static void check_entry(int result)
{
	if (likely(result >= 0) || result == -ETIME || result == -EINTR || result == -EAGAIN ||
	    result == -EBUSY || result == -ENOMEM)
		return;
	fprintf(stderr, "weft: io_uring_enter() failed: %s; WEFT_IO=epoll does without it\n",
		strerror(-result));
	abort();
}

/* The kernel leaves requests behind only while it is short of memory, and none may stay. */
static void submit_all(struct uring *uring)
{
	while (io_uring_sq_ready(&uring->ring))
		check_entry(io_uring_submit(&uring->ring));
}

static struct io_uring_sqe *next_sqe(struct uring *uring)
{
	if (unlikely(!io_uring_sq_space_left(&uring->ring)))
		submit_all(uring);
	return io_uring_get_sqe(&uring->ring);
}

static uint64_t tagged(struct weft_handle *handle, unsigned int tag)
{
	return (uintptr_t)handle | tag;
}

/*
 * A multishot receive takes all that has come before a pause can stop it: megabytes, which the
 * socket's user must then hold. So it is only for small messages, and ends by itself where it can.
 */
static void prep_receive(struct uring *uring, struct weft_handle *handle, struct io_uring_sqe *sqe)
{
	if (handle->bulky)
		io_uring_prep_recv(sqe, handle->fd, NULL, 0, 0);
	else
		io_uring_prep_recv_multishot(sqe, handle->fd, NULL, 0, 0);
	handle->limited = !handle->bulky && !uring->lacks_limit;
	/* The kernel's name for this field is optlen, which liburing 2.3 does not have. */
	sqe->file_index = handle->limited ? MULTISHOT_LIMIT : 0;
	sqe->flags = IOSQE_BUFFER_SELECT;
	sqe->buf_group = 0;
}

static struct weft_handle *handle_of(uint64_t user_data)
{
	return (void *)(uintptr_t)(user_data & ~(uint64_t)TAG_MASK);
}

static void arm(struct uring *uring, struct weft_handle *handle, unsigned int tag)
{
	struct io_uring_sqe *sqe = next_sqe(uring);

	switch (1U << tag) {
	case WANT_RECV:
		prep_receive(uring, handle, sqe);
		break;
	case WANT_ACCEPT:
		io_uring_prep_multishot_accept(sqe, handle->fd, NULL, NULL,
					       SOCK_CLOEXEC | SOCK_NONBLOCK);
		break;
	case WANT_LEVEL:
		io_uring_prep_poll_add(sqe, handle->fd, handle->events);
		break;
	default:
		io_uring_prep_poll_multishot(sqe, handle->fd, handle->events);
	}
	sqe->user_data = tagged(handle, tag);
	handle->armed |= 1U << tag;
}

static void cancel(struct uring *uring, struct weft_handle *handle, unsigned int tag)
{
	struct io_uring_sqe *sqe = next_sqe(uring);

	io_uring_prep_cancel64(sqe, tagged(handle, tag), 0);
	sqe->user_data = tagged(handle, tag + TAG_CANCEL);
	handle->cancelling |= 1U << tag;
}

static void start_send(struct uring *uring, struct weft_handle *handle, struct weft_str bytes)
{
	struct io_uring_sqe *sqe = next_sqe(uring);

	/* MSG_WAITALL makes a short send count as a failure, whose completion is never skipped. */
	io_uring_prep_send(sqe, handle->fd, bytes.data, bytes.len,
			   MSG_DONTWAIT | MSG_WAITALL | MSG_NOSIGNAL);
	sqe->user_data = tagged(handle, TAG_SEND);
	handle->sending = bytes.len;
	if (handle->quiet) {
		sqe->flags = IOSQE_CQE_SKIP_SUCCESS;
		weft_list_add_tail(&handle->in_quiet, &uring->quiet);
	}
}

static void update(struct uring *uring, struct weft_handle *handle)
{
	struct weft_str bytes = weft_handle_prepare(handle);
	unsigned int differ = (handle->want ^ handle->armed) & ~handle->cancelling;

	if (bytes.len)
		start_send(uring, handle, bytes);
	for (; differ; differ &= differ - 1) {
		unsigned int tag = __builtin_ctz(differ);

		if (handle->want & (1U << tag))
			arm(uring, handle, tag);
		else
			cancel(uring, handle, tag);
	}
	if (handle->armed || handle->cancelling || handle->sending)
		return;
	if (handle->closed) {
		uring->closing--;
		free(handle);
	} else if (handle->withdrawing) {
		weft_list_add_tail(&handle->changed, &uring->io.withdrawn);
	}
}

static void update_changed(struct uring *uring)
{
	struct weft_handle *handle;

	/* Arming more of the starved than there are buffers would only starve them again. */
	for (int i = 0; i < BUFFER_COUNT && (handle = weft_handle_pop(&uring->starved)); i++)
		weft_handle_change(handle);
	while ((handle = weft_handle_pop(&uring->io.changed)))
		update(uring, handle);
}

static void finish_send(struct weft_handle *handle, ssize_t result)
{
	handle->sending = 0;
	weft_list_del(&handle->in_quiet);
	if (handle->closed)
		weft_handle_change(handle);
	else
		handle->ops->sent(handle, result);
}

static void finish_recv(struct uring *uring, struct weft_handle *handle, int result,
			unsigned int flags)
{
	unsigned int id = flags >> IORING_CQE_BUFFER_SHIFT;

	if (unlikely(result == -ENOBUFS)) {
		weft_list_del(&handle->changed);
		weft_list_add_tail(&handle->changed, &uring->starved);
		return;
	}
	if (unlikely(result == -EINVAL) && handle->limited) {
		uring->lacks_limit = true;
		return;
	}
	if (result == RECEIVE_SIZE)
		handle->bulky = true;
	if (!handle->closed)
		handle->ops->received(handle, buffer_at(uring, id), result);
	if (flags & IORING_CQE_F_BUFFER)
		provide_buffer(uring, id);
}

static void complete(struct uring *uring, uint64_t user_data, int result, unsigned int flags)
{
	struct weft_handle *handle = handle_of(user_data);
	unsigned int tag = user_data & TAG_MASK;

	if (tag == TAG_SEND) {
		finish_send(handle, result);
		return;
	}
	/* Whatever has ended is armed again if it is wanted, and a missed cancel is repeated. */
	if (tag >= TAG_CANCEL) {
		handle->cancelling &= ~(1U << (tag - TAG_CANCEL));
		weft_handle_change(handle);
		return;
	}
	if (!(flags & IORING_CQE_F_MORE)) {
		handle->armed &= ~(1U << tag);
		weft_handle_change(handle);
	}
	if (result == -ECANCELED)
		return;

	if (1U << tag == WANT_RECV)
		finish_recv(uring, handle, result, flags);
	else if (1U << tag == WANT_ACCEPT && !handle->closed)
		handle->ops->accepted(handle, result);
	else if (1U << tag == WANT_ACCEPT && result >= 0)
		close(result);
	else if (!handle->closed)
		handle->ops->ready(handle, result);
}

static unsigned int reap_queue(struct uring *uring)
{
	struct io_uring *ring = &uring->ring;
	struct io_uring_cqe *cqe;
	unsigned int count = 0;

	/* A peek at an empty queue may enter the kernel, so the queue is asked first. */
	for (; io_uring_cq_ready(ring) && !io_uring_peek_cqe(ring, &cqe); count++) {
		uint64_t user_data = io_uring_cqe_get_data64(cqe);
		unsigned int flags = cqe->flags;
		int result = cqe->res;

		io_uring_cqe_seen(ring, cqe);
		complete(uring, user_data, result, flags);
	}
	return count;
}

/* Each quiet send worked, unless its completion is in the queue. */
static void finish_quiet_sends(struct uring *uring)
{
	struct io_uring_cqe *cqe;
	unsigned int head;

	if (weft_list_empty(&uring->quiet))
		return;
	io_uring_for_each_cqe(&uring->ring, head, cqe) {
		if (unlikely((cqe->user_data & TAG_MASK) == TAG_SEND))
			weft_list_del(&handle_of(cqe->user_data)->in_quiet);
	}
	while (!weft_list_empty(&uring->quiet)) {
		struct weft_handle *handle;

		handle = weft_list_first(&uring->quiet, struct weft_handle, in_quiet);
		finish_send(handle, handle->sending);
	}
}

/*
 * Sends come first, so that a user who gets an answer finds its question sent. After an overflow
 * they must come last, because a failed one may be among the completions that did not fit.
 */
static void reap(struct uring *uring)
{
	if (likely(!io_uring_cq_has_overflow(&uring->ring)))
		finish_quiet_sends(uring);
	uring->has_more = reap_queue(uring) >= FULL_BATCH;
	while (unlikely(io_uring_cq_has_overflow(&uring->ring))) {
		check_entry(io_uring_get_events(&uring->ring));
		reap_queue(uring);
	}
	finish_quiet_sends(uring);
}

/*
 * Both calls enter the kernel at most once, so a signal ends the wait. The second would not do for
 * WEFT_NEVER: without a timeout, it waits again until it has a completion.
 */
static int submit_and_wait(struct io_uring *ring, uint64_t deadline)
{
	struct __kernel_timespec timeout;
	struct io_uring_cqe *cqe;
	uint64_t left;

	if (deadline == WEFT_NEVER)
		return io_uring_submit_and_wait(ring, 1);
	left = weft_time_until(deadline);
	timeout = (struct __kernel_timespec){ left / WEFT_SEC, left % WEFT_SEC };
	return io_uring_submit_and_wait_timeout(ring, &cqe, 1, &timeout, NULL);
}

/* With nothing to submit, io_uring_submit() enters only if the kernel has flagged work. */
static void enter(struct uring *uring, uint64_t deadline)
{
	struct io_uring *ring = &uring->ring;

	if (deadline && !io_uring_cq_ready(ring))
		check_entry(submit_and_wait(ring, deadline));
	else if (io_uring_sq_ready(ring) || uring->has_more)
		check_entry(io_uring_submit_and_get_events(ring));
	else
		check_entry(io_uring_submit(ring));
	submit_all(uring);
}

static void uring_run(struct weft_io *io, uint64_t deadline)
{
	struct uring *uring = uring_of(io);

	update_changed(uring);
	if (!weft_list_empty(&uring->starved) || !weft_list_empty(&io->withdrawn))
		deadline = 0;
	enter(uring, deadline);
	io->now = weft_now();
	reap(uring);
}

static void uring_forget(struct weft_handle *handle)
{
	uring_of(handle->io)->closing++;
}

static void uring_exit(struct weft_io *io)
{
	struct uring *uring = uring_of(io);

	for (update_changed(uring); uring->closing; update_changed(uring)) {
		enter(uring, weft_list_empty(&uring->starved) ? WEFT_NEVER : 0);
		reap(uring);
	}
	io_uring_queue_exit(&uring->ring);
	munmap(uring->buffer_ring, BUFFER_RING_SIZE);
	if (uring->buffers)
		munmap(uring->buffers, BUFFER_COUNT * BUFFER_STRIDE);
}

const struct weft_io_ops weft_uring_ops = {
	.name = "uring",
	.size = sizeof(struct uring),
	.init = uring_init,
	.exit = uring_exit,
	.expect_input = uring_expect_input,
	.forget = uring_forget,
	.run = uring_run,
};
