/*
 * WebSockets (RFC 6455). A socket has two ends, and a &struct weft_ws is one of them. What is at the
 * other end does not show: the second end of a pair, a connection, or an end on another thread.
 *
 * An end starts out loose. A loose end is only a ticket: it may be carried to any thread, as in a
 * &struct weft_http_response, while what is sent to it waits at home. Its owner then does one of three
 * things. It answers an HTTP request with it, and the connection moves to the end's home and takes
 * its place. Or it holds it, in order to read and send. Or it releases it.
 *
 * A held end belongs to its holder's thread, and may be used on any stack there. Callbacks come from
 * that thread's poll or mailbox, never from inside one of these calls.
 */
#ifndef WEFT_WEBSOCKET_H
#define WEFT_WEBSOCKET_H

#include <weft/buf.h>
#include <weft/thread.h>

#define WEFT_WS_MAX_MESSAGE ((size_t)32 << 20)
#define WEFT_WS_MAX_REASON 123

enum weft_ws_code {
	WEFT_WS_NORMAL = 1000,
	WEFT_WS_GOING_AWAY = 1001,
	WEFT_WS_PROTOCOL_ERROR = 1002,
	WEFT_WS_NO_CODE = 1005,	 /* stands for a close frame without a body */
	WEFT_WS_ABNORMAL = 1006, /* is never sent */
	WEFT_WS_INVALID_TEXT = 1007,
	WEFT_WS_POLICY = 1008,
	WEFT_WS_TOO_BIG = 1009,
	WEFT_WS_INTERNAL_ERROR = 1011,
	WEFT_WS_RESTART = 1012,
};

/*
 * An end receives any number of the first two, then at most one WEFT_WS_CLOSE, then WEFT_WS_LOST. That
 * says that nothing more can be sent either. If no WEFT_WS_CLOSE came before it, its code and text say
 * why: WEFT_WS_ABNORMAL if the other side just vanished, or else the fault that it was closed for.
 */
enum weft_ws_type {
	WEFT_WS_TEXT, /* valid UTF-8 */
	WEFT_WS_BINARY,
	WEFT_WS_CLOSE, /* with a code, and the reason as its data */
	WEFT_WS_LOST,
};

struct weft_ws_message {
	struct weft_ws_message *next;
	struct weft_str data;
	enum weft_ws_type type;
	uint16_t code;
};

/* Any thread may read these. They count what crosses connections, and not what stays in a pair. */
struct weft_ws_counters {
	uint64_t open, accepted, dialled, received, sent, received_bytes, sent_bytes, shed;
};

/**
 * struct weft_ws_account - who answers for some sockets on one thread; it must outlast their parts
 * @limit:       on the bytes that wait in their queues. Past it, those that hold most are closed.
 * @max_message: the longest that a connection may send them
 * @max_links:   for those who make connections to compare with @links
 * @max_memory:  optional; for weft_ws_account_is_full()
 * @changed:     optional; called on any stack when @parts, @links or, by some KiB, @memory has changed.
 *               It is the last use of an account that has no parts left.
 * @parts:       how many ends, connections and crossings to other threads there are
 * @links:       how many of those are no ends, and so finish by themselves once they are closed
 * @outgoing:    how many are connections that this side has opened
 * @memory:      about all that the parts take, with the @queued bytes
 *
 * Its owner may change the first five at any time, and reads the next four.
 */
struct weft_ws_account {
	size_t limit, max_message, max_links, max_memory;
	void (*changed)(struct weft_ws_account *account);
	size_t parts, links, outgoing, memory;
	struct weft_ws_counters counters;

	struct weft_io *io;
	struct weft_thread *thread;
	struct weft_list ports;
	struct weft_ws_codec *codecs[2];
	size_t queued, told_memory;
	bool closing, stopped;
};

/** weft_ws_account_init() - start one on the calling thread, with no limit but the protocol's */
void weft_ws_account_init(struct weft_ws_account *account, struct weft_io *io);

/** weft_ws_account_is_full() - whether holders should keep no more for its sockets */
static inline bool weft_ws_account_is_full(const struct weft_ws_account *account)
{
	return account->max_memory && account->memory - account->queued >= account->max_memory;
}

/** weft_ws_account_refusal() - why it may open no further connection; or NULL if it may */
const char *weft_ws_account_refusal(const struct weft_ws_account *account);

/** weft_ws_account_close() - close its sockets with WEFT_WS_GOING_AWAY, also those that come later */
void weft_ws_account_close(struct weft_ws_account *account);

/** weft_ws_account_stop() - cut its connections, as its thread is stopping. Context: no callback. */
void weft_ws_account_stop(struct weft_ws_account *account);

struct weft_ws;

/** weft_ws_pair() - make two loose ends, whose home is @account's thread; 0 or -ENOMEM */
int weft_ws_pair(struct weft_ws_account *account, struct weft_ws *ends[2]);

/**
 * weft_ws_hold() - begin to use a loose end, which is consumed, on @account's thread
 * @readable: called when weft_ws_peek() may have something new, which includes what is there now
 *
 * Return: the end to use from here on, which is another if @end is of another account; or NULL.
 */
struct weft_ws *weft_ws_hold(struct weft_ws *end, struct weft_ws_account *account,
			     void (*readable)(void *user), void *user);

/**
 * weft_ws_release() - let go of an end; what it has sent is still delivered
 * @code, @reason: for weft_ws_close(), if that has not been called. @reason must be a literal.
 *
 * Context: any thread if the end is loose.
 */
void weft_ws_release(struct weft_ws *end, enum weft_ws_code code, const char *reason);

/** weft_ws_drop() - release a loose end that nobody wants; NULL is ignored */
static inline void weft_ws_drop(struct weft_ws *end)
{
	if (end)
		weft_ws_release(end, WEFT_WS_GOING_AWAY, "");
}

/** weft_ws_both_loose() - whether the loose @end is of a pair of @account that nobody holds yet */
bool weft_ws_both_loose(const struct weft_ws *end, const struct weft_ws_account *account);

/* The rest is for a held end. */

/**
 * weft_ws_peek() - the oldest message, or NULL. It stays valid until it is consumed, or the release.
 *
 * To pause, a holder just leaves messages there: with 64 KiB waiting, a connection is no longer read.
 */
const struct weft_ws_message *weft_ws_peek(struct weft_ws *end);

/** weft_ws_is_readable() - whether weft_ws_peek() would give a message */
bool weft_ws_is_readable(const struct weft_ws *end);

/** weft_ws_consume() - go on to the next; WEFT_WS_LOST stays for good */
void weft_ws_consume(struct weft_ws *end);

/**
 * weft_ws_send() - copy and send a text, which must be UTF-8, or bytes
 *
 * It never waits, and cannot fail: after a close it does nothing, and without memory the socket is lost.
 */
void weft_ws_send(struct weft_ws *end, enum weft_ws_type type, struct weft_str data);

/** weft_ws_message_new() - one with room for @len bytes at *@room, for free() or the next; or NULL */
struct weft_ws_message *weft_ws_message_new(enum weft_ws_type type, size_t len, char **room);

/** weft_ws_send_message() - send without a copy; @message is consumed */
void weft_ws_send_message(struct weft_ws *end, struct weft_ws_message *message);

/** weft_ws_close() - send a close, unless one has been sent; a long @reason is cut short */
void weft_ws_close(struct weft_ws *end, uint16_t code, struct weft_str reason);

/** weft_ws_interrupt() - close it over its holder's head: both sides receive this close */
void weft_ws_interrupt(struct weft_ws *end, enum weft_ws_code code, const char *reason);

/** weft_ws_unsent() - the bytes that it has sent, and that wait in this process */
size_t weft_ws_unsent(const struct weft_ws *end);

/** weft_ws_keeps() - its holder keeps @size bytes for it, which count as the account's memory */
void weft_ws_keeps(struct weft_ws *end, size_t size);

/* How far the closing has got. The last two count from when weft_ws_peek() has given the message. */
enum weft_ws_progress {
	WEFT_WS_SENT_CLOSE = 1 << 0,
	WEFT_WS_SAW_CLOSE = 1 << 1,
	WEFT_WS_SAW_LOST = 1 << 2,
};

unsigned int weft_ws_progress(const struct weft_ws *end);

#endif
