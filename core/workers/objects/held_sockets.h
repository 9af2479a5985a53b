/*
 * The WebSockets that a Durable Object has given to its host, so that they outlive it.
 *
 * This part knows no engine. All is for the object's thread, on any stack.
 */
#ifndef WEFT_WORKERS_OBJECTS_HELD_SOCKETS_H
#define WEFT_WORKERS_OBJECTS_HELD_SOCKETS_H

#include "web/websocket/holder.h"

#define HELD_MAX_TAGS 10

struct held_socket;
struct held_set;

/**
 * struct held_ops - what the host does for a set
 * @admit:    why it may not have one more socket, or NULL
 * @readable: for weft_ws_hold(), with the socket
 * @look:     for &held_socket.wake
 * @begun:    script has taken the message of @socket's newest event, and is about to handle it
 * @emptied:  its last socket has been freed
 */
struct held_ops {
	const char *(*admit)(struct held_set *set);
	void (*readable)(void *socket);
	void (*look)(struct weft_timer *wake);
	void (*begun)(struct held_socket *socket);
	void (*emptied)(struct held_set *set);
};

/**
 * struct held_set - one object's
 * @sockets:  the newest first, with those that have left and are not freed yet
 * @tags:     a tree of the tags that they have
 * @count:    of the @sockets
 * @request:  a text that is answered with @response, and wakes no object; its data is NULL if none
 * @timeout:  for a handler, in milliseconds; or 0
 */
struct held_set {
	const struct held_ops *ops;
	struct weft_list sockets;
	void *tags;
	size_t count;
	struct weft_str request, response;
	uint32_t timeout;
};

/* A place in a list of sockets: its set's, or that of those which have one @tag. */
struct held_link {
	struct weft_list list;
	struct held_socket *socket;
	struct held_tag *tag;
};

struct held_tag {
	struct weft_str text;
	struct weft_list sockets;
};

/**
 * struct held_socket - it stays in its lists until its last hold has gone, so a walk may pause there
 * @holder:      has no end until the socket has been accepted
 * @holds:       one until it has @left, and one for each event or walk
 * @answered_at: when it last got the set's response, in milliseconds since the epoch; or 0
 * @links:       the set's, and then one for each of its @tag_count tags
 *
 * The host's:
 * @wake:        looks for its next message
 * @handlers:    how many of its events are under way, whose messages had @handled_bytes
 * @refusals:    how often in a row the tenant has had no room for an event
 * @offered:     its oldest message is that of an event which has not begun
 * @ending:      its last event has begun
 */
struct held_socket {
	struct web_socket_holder holder;
	struct held_set *set;
	double answered_at;
	struct weft_timer wake;
	size_t handled_bytes;
	uint32_t holds;
	uint16_t handlers, refusals;
	uint8_t tag_count;
	bool left, offered, ending;
	struct held_link links[];
};

/** held_socket_new() - add one with @count different @tags, and the set's hold; NULL without memory */
struct held_socket *held_socket_new(struct held_set *set, const struct weft_str *tags,
				    size_t count);

/** held_socket_leave() - have getWebSockets() no longer find it, and drop that hold; may be repeated */
void held_socket_leave(struct held_socket *socket);

/** held_socket_put() - drop a hold on a socket; the last one closes it, if nothing else has */
void held_socket_put(void *socket);

/** held_list() - the list of the links of the sockets that have @tag, or of all if that is NULL */
struct weft_list *held_list(struct held_set *set, const struct weft_str *tag);

/** held_set_respond() - set or, with a @request whose data is NULL, clear the response; or -ENOMEM */
int held_set_respond(struct held_set *set, struct weft_str request, struct weft_str response);

/** struct socket_input - for &socket_trigger; the event's message is the oldest of @socket */
struct socket_input {
	struct held_socket *socket;
	bool begun;
};

extern const struct trigger socket_trigger;

#endif
