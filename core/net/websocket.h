/*
 * What the parts of a WebSocket share.
 *
 * On one thread, a socket is two *ports* that are each other's peer. A port is an end
 * (websocket_end.c), a connection (websocket_wire.c) or half of a tunnel to another thread
 * (websocket_tunnel.c). Each has a queue of what its peer has sent it, and a step that works on that.
 * A port only ever queues for its peer and has it stepped later, so neither is freed under the other.
 */
#ifndef WEFT_NET_WEBSOCKET_H
#define WEFT_NET_WEBSOCKET_H

#include <weft/http.h>
#include <weft/transport.h>
#include <weft/websocket.h>

#include "lib/compiler.h"

/* With this much in its queue, a port is full, and a peer that can wait does so. */
#define WS_HIGH_WATER (64 * KIB)

/* Initialises the message that says why a socket was lost. */
#define WS_FATE(code_, text)                                                                 \
	{                                                                                    \
		.data = { "" text, sizeof(text) - 1 }, .type = WEFT_WS_LOST, .code = (code_) \
	}

extern const struct weft_ws_message weft_ws_vanished, weft_ws_no_memory;

struct ws_port;

/**
 * struct ws_port_ops
 * @step:  do all that can be done now, which may be to free the port. Context: the scheduler stack.
 * @write: optional; take a message at once, without queueing it. It returns whether it did.
 * @unsent: optional; the bytes that it has taken off its queue, less any that it has sent of that
 * @shed:  free what it can of what it holds
 * @stop:  optional; its thread is stopping, and no poll will come
 */
struct ws_port_ops {
	void (*step)(struct ws_port *port);
	bool (*write)(struct ws_port *port, enum weft_ws_type type, struct weft_str data);
	size_t (*unsent)(const struct ws_port *port);
	void (*shed)(struct ws_port *port);
	void (*stop)(struct ws_port *port);
};

/**
 * struct ws_port
 * @peer:     NULL once the two have parted, and then @fate says why; that follows the queue
 * @queued:   the cost of the queue from @first to @last
 * @buffered: what else it holds for the time being; the account's limit counts both
 * @size:     what it holds for good
 * @closed:   it has been given a close, and takes nothing more
 * @waits:    it is to be stepped when its peer is no longer full
 */
struct ws_port {
	const struct ws_port_ops *ops;
	struct ws_port *peer;
	const struct weft_ws_message *fate;
	struct weft_ws_account *account;
	struct weft_ws_message *first, *last;
	size_t queued, buffered;
	uint32_t size;
	bool closed, waits, is_link;
	struct weft_defer later;
	struct weft_list in_account;
};

/* websocket_port.c */

/** weft_ws_port_open() - start @port without a peer; @is_link unless it is an end */
void weft_ws_port_open(struct ws_port *port, const struct ws_port_ops *ops,
		       struct weft_ws_account *account, size_t size, bool is_link);

/** weft_ws_port_close() - part from its peer, and leave its account, which may be freed by that */
void weft_ws_port_close(struct ws_port *port);

void weft_ws_port_wake(struct ws_port *port);
void weft_ws_port_join(struct ws_port *a, struct ws_port *b);

/** weft_ws_port_part() - unless they have parted, give both @port and its peer @fate */
void weft_ws_port_part(struct ws_port *port, const struct weft_ws_message *fate);

/** weft_ws_port_put() - queue @message, which is consumed; @port may be NULL */
void weft_ws_port_put(struct ws_port *port, struct weft_ws_message *message);
void weft_ws_port_put_close(struct ws_port *port, uint16_t code, struct weft_str reason);

/** weft_ws_port_take() - the first message of its queue, which the caller must free; or NULL */
struct weft_ws_message *weft_ws_port_take(struct ws_port *port);
void weft_ws_port_clear(struct ws_port *port);

/** weft_ws_port_must_wait() - whether its peer is full; if so, it is stepped when that ends */
bool weft_ws_port_must_wait(struct ws_port *port);

void weft_ws_port_set_buffered(struct ws_port *port, size_t buffered);
void weft_ws_port_set_size(struct ws_port *port, size_t size);

/** weft_ws_port_interrupt() - give both @port and its peer a close, and part them */
void weft_ws_port_interrupt(struct ws_port *port, uint16_t code, const char *reason);

/** weft_ws_port_admit() - @port has just been joined; close it if its account is closing */
void weft_ws_port_admit(struct ws_port *port);

/** weft_ws_review() - after queues have grown or shrunk, enforce the limit and tell the owner */
void weft_ws_review(struct weft_ws_account *account);

/* websocket_end.c */

/** weft_ws_end_new() - a loose end without a peer, or NULL */
struct weft_ws *weft_ws_end_new(struct weft_ws_account *account);
struct ws_port *weft_ws_end_port(struct weft_ws *end);

/** weft_ws_end_account() - Context: any thread, if the end is loose */
struct weft_ws_account *weft_ws_end_account(struct weft_ws *end);

/** weft_ws_end_replace() - free a loose end, and give @port its peer and its queue. Its home. */
void weft_ws_end_replace(struct weft_ws *end, struct ws_port *port);

/* websocket_tunnel.c */

/** weft_ws_tunnel() - a loose end of @account that stands for @end, which is consumed; or NULL */
struct weft_ws *weft_ws_tunnel(struct weft_ws *end, struct weft_ws_account *account);

/* websocket_wire.c: each of these consumes @transport, whose handshake is done. */

/**
 * weft_ws_serve() - have a detached connection go to the home of the loose @end, and take its place
 * @input: what has come since the request; consumed
 * @eof:   the client has finished sending
 */
void weft_ws_serve(struct weft_transport *transport, struct weft_buf *input, bool eof,
		   struct weft_ws *end);

/** weft_ws_dialled() - a loose end for a connection of this thread, or NULL */
struct weft_ws *weft_ws_dialled(struct weft_transport *transport, struct weft_str input,
				struct weft_ws_account *account);

/* websocket_handshake.c: pure functions, for any thread. */

#define WS_KEY_LEN 24
#define WS_ACCEPT_LEN 28

/** weft_ws_make_key() - a random Sec-WebSocket-Key; 0 or a negative errno */
int weft_ws_make_key(char key[WS_KEY_LEN + 1]);

/** weft_ws_make_accept() - the Sec-WebSocket-Accept that answers @key; false without memory */
bool weft_ws_make_accept(const char *key, char accept[WS_ACCEPT_LEN + 1]);

/** weft_ws_is_own_header() - whether only the handshake may write @header */
bool weft_ws_is_own_header(const struct weft_http_header *header);

/**
 * weft_ws_check_request() - find the key of a client's handshake
 *
 * Return: 0, or the status with which to refuse it, and then why in @text.
 */
int weft_ws_check_request(const struct weft_http_request *request, struct weft_str *text);

/** weft_ws_check_response() - what is wrong with a 101 that answers @key, or NULL */
const char *weft_ws_check_response(const struct weft_http_content *content, const char *key);

#endif
