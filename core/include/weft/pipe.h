/*
 * A pipe carries one message body from a writer to a reader, with backpressure one way and
 * cancellation the other. Handing the reading end to another connection passes a body through.
 *
 * Both ends belong to one thread. Each end is closed exactly once; the second close frees the pipe.
 * Callbacks come from the thread's poll, never from inside a call to the other end.
 */
#ifndef WEFT_PIPE_H
#define WEFT_PIPE_H

#include <weft/buf.h>
#include <weft/io.h>

#define WEFT_LENGTH_UNKNOWN ((int64_t)-1)

struct weft_pipe;

/** weft_pipe_create() - make both ends; @length is the body's, or WEFT_LENGTH_UNKNOWN */
struct weft_pipe *weft_pipe_create(struct weft_io *io, int64_t length);
int64_t weft_pipe_length(const struct weft_pipe *pipe);

/** weft_pipe_charge_to() - count buffered bytes against @ledger, for as long as both exist */
void weft_pipe_charge_to(struct weft_pipe *pipe, struct weft_ledger *ledger);

/* The writing end. */

/** weft_pipe_on_writable() - be told when a full pipe has room, or the reader has left */
void weft_pipe_on_writable(struct weft_pipe *pipe, void (*writable)(void *user), void *user);

/** weft_pipe_write() - copy bytes in, even if it is full; 0, -EPIPE or -ENOMEM */
int weft_pipe_write(struct weft_pipe *pipe, const void *data, size_t len);
bool weft_pipe_full(const struct weft_pipe *pipe);
bool weft_pipe_cancelled(const struct weft_pipe *pipe);

/* Close the writing end: the body is whole, or it is cut short by a negative errno. */
void weft_pipe_finish(struct weft_pipe *pipe);
void weft_pipe_fail(struct weft_pipe *pipe, int error, const char *cause);

/* The reading end. */

/** weft_pipe_on_readable() - be told of new bytes or the end, and of any that are there now */
void weft_pipe_on_readable(struct weft_pipe *pipe, void (*readable)(void *user), void *user);

/** weft_pipe_peek() - all buffered bytes; valid until the next write or consume */
struct weft_str weft_pipe_peek(const struct weft_pipe *pipe);
void weft_pipe_consume(struct weft_pipe *pipe, size_t len);

/**
 * weft_pipe_status() - what follows the buffered bytes
 *
 * Return: -EAGAIN while the writer is open, 0 if it finished, or the error with which it failed.
 */
int weft_pipe_status(const struct weft_pipe *pipe);
const char *weft_pipe_cause(const struct weft_pipe *pipe);

/** weft_pipe_close() - close the reading end, which cancels a writer that is still open */
void weft_pipe_close(struct weft_pipe *pipe);

#endif
