/*
 * A script's TCP socket (socket.c), its object (handle.c), and the requests that use it (lease.c).
 *
 * A socket belongs to its realm and not to a request, so that a pool can outlive the request that
 * filled it. Unless noted, these are for the agent's stack.
 */
#ifndef WEFT_NODE_NET_SOCKET_H
#define WEFT_NODE_NET_SOCKET_H

#include "net/dial.h"
#include "web/fetch/turn.h"

/* What a listener is told. link.js has the same numbers. */
enum node_socket_event {
	NODE_SOCKET_NOTHING,
	NODE_SOCKET_CONNECTED,
	NODE_SOCKET_DATA,
	NODE_SOCKET_END,
	NODE_SOCKET_DRAINED,
	NODE_SOCKET_FAILED,
	NODE_SOCKET_TIMEOUT,
	NODE_SOCKET_EXPIRED,
};

/**
 * struct node_socket_handle - the data of a socket's object
 * @self:   that object, which this does not keep alive
 * @socket: NULL once it is closed
 */
struct node_socket_handle {
	JSValue self, listener;
	struct node_socket *socket;
};

/**
 * struct node_socket_use
 * @leases:    one for each activity that has used it and not ended, the latest first
 * @link:      while it has no lease, in one of its keeper's lists, where it has been @since
 * @unchecked: that is the list of those that may be garbage
 * @survived:  script was seen to reach it after the request that opened it
 * @shared:    it is not the socket of one request alone
 */
struct node_socket_use {
	struct weft_list leases, link;
	struct node_keeper *keeper;
	uint64_t since;
	bool unchecked, survived, shared;
};

/**
 * struct node_socket
 * @handle:     NULL once script has closed it or lost it
 * @input:      what has come, of which the listener has had @taken bytes
 * @held:       output that waits until @gated outputs have passed their gates; as the end does if it @shuts_later
 * @written:    bytes of output whose sending has not been charged yet
 * @timer:      for @timeout, which counts from @active_at; once it is closed, for its last output
 * @hosted:     it is a function's
 * @referenced: it keeps a program running
 * @shut:       script has finished sending; @eof: the peer has
 * @error:      nothing works any more
 */
struct node_socket {
	struct js_op op;
	struct weft_agent *agent;
	struct node_socket_handle *handle;
	struct node_socket_use use;
	struct web_turn turn;
	struct weft_dial *dial;
	struct weft_transport transport;
	union weft_addr addr;
	struct weft_buf input, held;
	unsigned int gated;
	size_t taken, written;
	struct weft_timer timer;
	uint64_t timeout, active_at;
	bool hosted, referenced, dialled, connected, reading, shut, shuts_later, eof;
	bool awaits_drain, timed_out, expired, told_connected, told_eof;
	int error;
	const char *cause;
	uint16_t port;
	sa_family_t family;
	char host[WEFT_DNS_MAX_NAME + 1];
};

/* socket.c */

/** node_socket_open() - begin to connect for @handle; 0, or -1 if it threw */
int node_socket_open(JSContext *ctx, struct node_socket_handle *handle, struct weft_str host,
		     uint16_t port, sa_family_t family);

/** node_socket_gate() - have all that it sends wait for the running code's gate, which is shut; 0 or -1 */
int node_socket_gate(struct node_socket *socket);

/** node_socket_update() - act on a change of its fields. Context: any stack. */
void node_socket_update(struct node_socket *socket);

/** node_socket_note_traffic() - its timeout and its idle time begin anew */
void node_socket_note_traffic(struct node_socket *socket);

/** node_socket_close() - part from its handle; output that was accepted is still sent */
void node_socket_close(struct node_socket *socket);

/** node_socket_break() - its only user may run no more code: fail it, and drop what has come */
void node_socket_break(struct node_socket *socket);

/** node_socket_orphan() - the same at once, for its handle's finalizer */
void node_socket_orphan(struct node_socket *socket);

static inline bool node_socket_is_open(const struct node_socket *socket)
{
	return socket->connected && socket->transport.socket;
}

/* after_close.c */

/** node_after_close() - afterClose() of native.d.ts */
JSValue node_after_close(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);

/* lease.c */

/** node_lease_first() - start a new socket's @use, with the running activity; 0 or -1 */
int node_lease_first(struct node_socket *socket);

/** node_lease_renew() - the running activity writes to @socket, and awaits an answer; 0 or -1 */
int node_lease_renew(struct node_socket *socket);

/** node_lease_note_answer() - the peer has been heard from */
void node_lease_note_answer(struct node_socket *socket);

/** node_lease_holder() - the activity that used @socket last, or 0. Context: any stack. */
weft_id node_lease_holder(const struct node_socket *socket);

/** node_lease_context() - the async context in which that activity first used it; borrowed */
JSValueConst node_lease_context(const struct node_socket *socket);

/** node_leases_end() - end them all, once @socket has no handle */
void node_leases_end(struct node_socket *socket);

/** node_keeper_forget() - take @socket off its keeper's lists. Context: any stack. */
void node_keeper_forget(struct node_socket *socket);

/** node_keeper_touch() - if @socket is idle, its time begins anew */
void node_keeper_touch(struct node_socket *socket);

#endif
