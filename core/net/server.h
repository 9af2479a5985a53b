/* What the parts of the HTTP server share. */
#ifndef WEFT_NET_SERVER_H
#define WEFT_NET_SERVER_H

#include <weft/http_server.h>
#include <weft/transport.h>

#include "io/owner.h"
#include "lib/compiler.h"
#include "net/parser.h"

/* With this much queued in either direction, a connection stops taking more. */
#define HIGH_WATER (64 * KIB)

#define VERSION "HTTP/1.1 "

#define CACHE_LINE_SIZE 64

#define DATE_LINE_LEN (sizeof("Date: Thu, 01 Jan 1970 00:00:00 GMT\r\n") - 1)

/* @spare holds exchanges for reuse, with their buffers, so that a request allocates nothing. */
struct weft_http_server {
	struct weft_io *io;
	const struct weft_http_server_ops *ops;
	void *user;
	struct weft_http_server_options options;
	struct weft_list connections;
	size_t connection_count;
	struct exchange *spare;
	unsigned int spare_count;
	bool draining;
	struct weft_defer drained;
	uint64_t date_expiry;
	char date_line[DATE_LINE_LEN + 1];
};

/* What a connection does with its input. */
enum phase {
	PHASE_HEAD,
	PHASE_BODY,
	PHASE_HOLD,  /* keeps it until the exchange is over */
	PHASE_LEAVE, /* keeps it for the server that the connection is moving to */
	PHASE_LINGER, /* drops it: a close with unread input is a reset, which can destroy the answer */
};

/* What a connection's deadline is for. */
enum wait {
	WAIT_USER,
	WAIT_IDLE,
	WAIT_HEAD,
	WAIT_STALL,
	WAIT_PROBE,
	WAIT_DRAIN,
	WAIT_LINGER,
};

/* An IP address as text; @len is 0 if it is not known. */
struct ip_text {
	uint8_t len;
	char text[INET6_ADDRSTRLEN];
};

/* The part of a connection that is the user's. */
struct weft_server_connection {
	void *destination;
	_Alignas(16) char user[];
};

/**
 * struct connection
 * @server:      NULL while it is detached
 * @backlog:     input that has not been parsed, from @parsed on
 * @deadline:    of @wait. Most requests move it later, which leaves @timer alone until it fires.
 * @unsent_mark: what was unsent when @deadline was set
 * @error:       it is to be cut, as soon as that cannot pull it from under a caller
 * @served:      it has had a request
 * @eof:         the client has finished sending
 * @trusted:     @peer is a trusted proxy
 * @resets:      closing its socket sends a reset, even if that is done by the end of the process
 * @websocket:   the loose end whose place it takes once it is detached, or NULL
 */
struct connection {
	struct weft_http_server *server;
	struct weft_transport transport;
	struct exchange *exchange;
	enum phase phase;
	enum wait wait;
	int error;
	bool served, eof, trusted, resets;
	struct ip_text peer;
	uint64_t deadline;
	size_t unsent_mark;
	struct weft_timer timer;
	struct weft_parser parser;
	struct weft_buf backlog;
	size_t parsed;
	struct weft_ws *websocket;
	struct weft_defer step;
	struct weft_list link;
	struct weft_server_connection public;
};

enum reply {
	REPLY_NONE,
	REPLY_STREAMING,
	REPLY_QUEUED, /* all of it is in the connection's output */
};

/**
 * struct outline - what the end of a response's head depends on, of all that the user gave
 * @length:  of the body, if that is bytes
 * @claimed: the Content-Length among the headers, if it can be believed
 * @dated:   the headers have a Date
 * @closes:  they ask for the connection to close
 */
struct outline {
	int64_t length, claimed;
	int status;
	bool to_head, has_body, streamed, dated, closes;
};

/**
 * struct draft - a response that another thread may write, so it shares no cache line
 * @wire: @opening_len bytes of head, a gap for the rest of the head, and the body; empty if none
 * @websocket: if this is set, @wire is just the head of a 101
 */
struct draft {
	char before[CACHE_LINE_SIZE];
	struct weft_buf wire;
	size_t opening_len;
	struct weft_ws *websocket;
	struct outline outline;
	char after[CACHE_LINE_SIZE];
};

/**
 * struct exchange - held by a connection, the user, or both
 * @upload:        the writing end of the request's pipe, while it is open
 * @download:      the reading end of the response's pipe, while it is open
 * @remaining:     of the length that the response declared, or WEFT_LENGTH_UNKNOWN
 * @client:        the value of the client header
 * @held:          the user has it; @told: and has had done()
 * @owes_continue: the client waits for 100 Continue
 * @probed:        weft_server_probe() has run; @prefix_sent: and sent the start of what comes next
 * @hands_over:    the connection is to be detached afterwards
 */
struct exchange {
	struct weft_http_server *server;
	struct connection *connection;
	struct exchange *next_spare;
	struct weft_head head;
	struct weft_buf body;
	struct weft_pipe *upload, *download;
	int64_t remaining;
	struct ip_text client;
	struct exchange_state {
		enum reply reply;
		bool held, told, keep_alive, chunked, owes_continue, probed, prefix_sent,
			hands_over;
	} state;
	struct draft draft;
	struct weft_exchange public;
};

static inline struct exchange *exchange_of(struct weft_exchange *exchange)
{
	return container_of(exchange, struct exchange, public);
}

/* server.c */
struct exchange *weft_server_new_exchange(struct connection *connection);
void weft_server_recycle(struct exchange *exchange);
void weft_server_add(struct weft_http_server *server, struct connection *connection);

/** weft_server_remove() - undo weft_server_add(), and stop the connection's timer and next step */
void weft_server_remove(struct connection *connection);

/* server_client.c */
void weft_server_note_peer(struct connection *connection, int fd);

/** weft_server_name_client() - give a parsed head its client header, and settle its scheme */
void weft_server_name_client(struct exchange *exchange);

/* server_connection.c */

/** weft_server_step() - do all that the connection @user can do now. Context: the poll. */
void weft_server_step(void *user);
void weft_server_step_later(struct connection *connection);
void weft_server_cut_later(struct connection *connection, int error);
void weft_server_cut(struct connection *connection, int error);

/** weft_server_begin_stream() - the exchange's response has been given a pipe as its body */
void weft_server_begin_stream(struct connection *connection);

/** weft_server_user_acted() - the user has answered or released; this calls nobody back */
void weft_server_user_acted(struct connection *connection);

/* server_move.c */

/** weft_server_leave() - begin to detach a connection that has no exchange */
void weft_server_leave(struct connection *connection);
void weft_server_detached(void *user);

/* server_upgrade.c */

/* weft_exchange_draft() and weft_exchange_send_draft(), for a response with a WebSocket. */
int weft_server_draft_upgrade(struct exchange *exchange, const struct weft_http_response *response);
int weft_server_send_upgrade(struct exchange *exchange);

/** weft_server_drop_upgrade() - such a draft will not be sent */
void weft_server_drop_upgrade(struct exchange *exchange);

/** weft_server_become_websocket() - free a connection that has been detached after a 101 */
void weft_server_become_websocket(struct connection *connection);

/* server_request.c */

/**
 * weft_server_check_request() - fill in the user's view of a parsed head
 *
 * Return: 0, or the status with which to refuse it, and then why in @cause.
 */
int weft_server_check_request(struct exchange *exchange, const char **cause);

/* server_response.c */
void weft_server_write_refusal(struct connection *connection, int status, const char *cause);
void weft_server_write_continue(struct exchange *exchange);

/** weft_server_pump() - move what fits of a streamed response; 0, or why it cannot be completed */
int weft_server_pump(struct exchange *exchange);

/**
 * weft_server_probe() - find out whether a client that has finished sending is still there
 *
 * A half-close looks like a close until something is sent, so this sends the bytes with which
 * whatever comes next must begin. A client that has left answers them with a reset.
 */
void weft_server_probe(struct exchange *exchange);

#endif
