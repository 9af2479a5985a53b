/* Carries a message's body from its writer to its reader, with backpressure. */
#include <errno.h>
#include <stdlib.h>
#include <weft/pipe.h>

#include "lib/compiler.h"
#include "sched/expect.h"

#define HIGH_WATER (64 * KIB)

struct pipe_end {
	void (*notify)(void *user);
	void *user;
	struct weft_defer defer;
};

/**
 * struct weft_pipe
 * @thread:  its creator, or NULL outside a runtime
 * @start:   how much of @bytes has been consumed
 * @charged: how much of the buffered bytes counts against @ledger
 */
struct weft_pipe {
	struct weft_io *io;
	struct weft_thread *thread;
	int64_t length;
	struct weft_buf bytes;
	size_t start;
	int status;
	bool cancelled;
	char *cause;
	struct pipe_end reader, writer;
	struct weft_ledger *ledger;
	struct weft_resource in_ledger;
	size_t charged;
};

static void run_end(struct weft_defer *defer)
{
	struct pipe_end *end = container_of(defer, struct pipe_end, defer);

	end->notify(end->user);
}

static void tell(struct weft_pipe *pipe, struct pipe_end *end)
{
	if (end->notify)
		weft_defer(pipe->io, &end->defer);
}

static void set_end(struct pipe_end *end, void (*notify)(void *user), void *user)
{
	end->notify = notify;
	end->user = user;
	if (!notify)
		weft_defer_cancel(&end->defer);
}

static size_t buffered(const struct weft_pipe *pipe)
{
	return pipe->bytes.len - pipe->start;
}

struct weft_pipe *weft_pipe_create(struct weft_io *io, int64_t length)
{
	struct weft_pipe *pipe = malloc(sizeof(*pipe));

	if (!pipe)
		return NULL;
	*pipe = (struct weft_pipe){
		.io = io, .thread = weft_thread_self, .length = length, .status = -EAGAIN
	};
	weft_defer_init(&pipe->reader.defer, run_end);
	weft_defer_init(&pipe->writer.defer, run_end);
	weft_list_init(&pipe->in_ledger.link);
	return pipe;
}

int64_t weft_pipe_length(const struct weft_pipe *pipe)
{
	return pipe->length;
}

static void refund_down_to(struct weft_pipe *pipe, size_t size)
{
	if (pipe->charged <= size)
		return;
	weft_ledger_refund(pipe->ledger, pipe->charged - size);
	pipe->charged = size;
}

static void leave_ledger(struct weft_resource *resource)
{
	struct weft_pipe *pipe = container_of(resource, struct weft_pipe, in_ledger);

	refund_down_to(pipe, 0);
	weft_ledger_disown(resource);
	pipe->ledger = NULL;
}

void weft_pipe_charge_to(struct weft_pipe *pipe, struct weft_ledger *ledger)
{
	expect_thread(pipe->thread);
	leave_ledger(&pipe->in_ledger);
	pipe->ledger = ledger;
	weft_ledger_own(ledger, &pipe->in_ledger, leave_ledger);
	if (!weft_ledger_charge(ledger, buffered(pipe)))
		pipe->charged = buffered(pipe);
}

static void destroy(struct weft_pipe *pipe)
{
	/* The writer may have had it charged after the reader left. */
	weft_ledger_disown(&pipe->in_ledger);
	free(pipe->cause);
	free(pipe);
}

void weft_pipe_on_writable(struct weft_pipe *pipe, void (*writable)(void *user), void *user)
{
	expect_thread(pipe->thread);
	set_end(&pipe->writer, writable, user);
	if (pipe->cancelled)
		tell(pipe, &pipe->writer);
}

int weft_pipe_write(struct weft_pipe *pipe, const void *data, size_t len)
{
	expect_thread(pipe->thread);
	if (pipe->cancelled)
		return -EPIPE;
	if (!len)
		return 0;
	if (weft_ledger_charge(pipe->ledger, len))
		return -ENOMEM;
	weft_buf_add(&pipe->bytes, data, len);
	if (pipe->bytes.failed) {
		pipe->bytes.failed = false;
		weft_ledger_refund(pipe->ledger, len);
		return -ENOMEM;
	}
	pipe->charged += len;
	tell(pipe, &pipe->reader);
	return 0;
}

bool weft_pipe_full(const struct weft_pipe *pipe)
{
	return buffered(pipe) >= HIGH_WATER;
}

bool weft_pipe_cancelled(const struct weft_pipe *pipe)
{
	return pipe->cancelled;
}

static void close_writer(struct weft_pipe *pipe, int status)
{
	set_end(&pipe->writer, NULL, NULL);
	pipe->status = status;
	if (pipe->cancelled)
		destroy(pipe);
	else
		tell(pipe, &pipe->reader);
}

void weft_pipe_finish(struct weft_pipe *pipe)
{
	expect_thread(pipe->thread);
	close_writer(pipe, 0);
}

void weft_pipe_fail(struct weft_pipe *pipe, int error, const char *cause)
{
	expect_thread(pipe->thread);
	pipe->cause = cause ? strdup(cause) : NULL;
	close_writer(pipe, error < 0 && error != -EAGAIN ? error : -EIO);
}

void weft_pipe_on_readable(struct weft_pipe *pipe, void (*readable)(void *user), void *user)
{
	expect_thread(pipe->thread);
	set_end(&pipe->reader, readable, user);
	if (buffered(pipe) || pipe->status != -EAGAIN)
		tell(pipe, &pipe->reader);
}

struct weft_str weft_pipe_peek(const struct weft_pipe *pipe)
{
	expect_thread(pipe->thread);
	return (struct weft_str){ weft_buf_str(&pipe->bytes).data + pipe->start, buffered(pipe) };
}

void weft_pipe_consume(struct weft_pipe *pipe, size_t len)
{
	bool was_full = weft_pipe_full(pipe);
	size_t left = buffered(pipe) - len;

	expect_thread(pipe->thread);
	pipe->start += len;
	refund_down_to(pipe, left);
	if (!left) {
		/* A stream that waits, as most do for most of the time, holds no buffer. */
		weft_buf_free(&pipe->bytes);
		pipe->start = 0;
	} else if (left <= pipe->start) {
		memmove(pipe->bytes.data, pipe->bytes.data + pipe->start, left);
		pipe->bytes.len = left;
		pipe->start = 0;
	}
	if (was_full && !weft_pipe_full(pipe))
		tell(pipe, &pipe->writer);
}

int weft_pipe_status(const struct weft_pipe *pipe)
{
	return pipe->status;
}

const char *weft_pipe_cause(const struct weft_pipe *pipe)
{
	return pipe->cause ?: strerror(-pipe->status);
}

void weft_pipe_close(struct weft_pipe *pipe)
{
	expect_thread(pipe->thread);
	set_end(&pipe->reader, NULL, NULL);
	leave_ledger(&pipe->in_ledger);
	weft_buf_free(&pipe->bytes);
	pipe->start = 0;
	pipe->cancelled = true;
	if (pipe->status == -EAGAIN)
		tell(pipe, &pipe->writer);
	else
		destroy(pipe);
}
