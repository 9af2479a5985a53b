/*
 * Whoever waits for a response: a connection of this thread, or a stand-in for one of another's.
 * A client belongs to one thread, and its operations may be called from any stack of that.
 */
#ifndef WEFT_HOST_CLIENT_H
#define WEFT_HOST_CLIENT_H

#include <weft/http.h>

struct client;

/* As weft_exchange_respond(), weft_exchange_release() and weft_exchange_abort(). */
struct client_ops {
	int (*respond)(struct client *client, const struct weft_http_response *response);
	void (*release)(struct client *client);
	void (*abort)(struct client *client);
};

/**
 * struct client
 * @http:    valid until it is released; whoever takes its pipe clears the field
 * @arrived: when its request's head was complete
 * @done:    set by whoever keeps it, and called as &weft_http_server_ops.done is
 */
struct client {
	const struct client_ops *ops;
	struct weft_http_request *http;
	struct weft_str host;
	bool secure;
	uint64_t arrived;
	void (*done)(void *user, int error);
	void *user;
};

/** client_send_error() - answer with @status and its reason; @request_id may be 0 */
void client_send_error(struct client *client, int status, uint64_t request_id);

/** client_release() - close its request's body unless someone has taken that, and let go */
static inline void client_release(struct client *client)
{
	struct weft_http_content *content = &client->http->content;

	if (content->pipe)
		weft_pipe_close(content->pipe);
	content->pipe = NULL;
	client->ops->release(client);
}

static inline void client_refuse(struct client *client, int status)
{
	client_send_error(client, status, 0);
	client_release(client);
}

#endif
