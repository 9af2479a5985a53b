/*
 * Forwarding a request from the shard that has its connection, the origin, to one on which its
 * tenant runs. There a stand-in takes the client's place, and each call becomes a message.
 *
 * The request's head and bytes are not copied: the origin keeps them until the stand-in is released.
 */
#include <errno.h>
#include <stdlib.h>

#include "host/bridge.h"
#include "host/site.h"

/**
 * struct forward
 * @shared:   the origin has a reference until @release arrives, and @done has one on its way
 * @client:   the origin's
 * @stand_in: the target's, as is @released
 * @bridge:   of the request's body, and then of the response's
 * @copy:     what @response points into
 */
struct forward {
	struct shared shared;
	struct shard *origin, *target;
	struct tenant *tenant;
	struct client *client, stand_in;
	struct weft_http_request http;
	struct weft_http_response response;
	struct bridge *bridge;
	void *copy;
	int error;
	bool released;
	struct weft_message start, respond, abort, release, done;
};

static struct forward *forward_of(struct client *stand_in)
{
	return container_of(stand_in, struct forward, stand_in);
}

static void post(struct shard *shard, struct weft_message *message,
		 void (*deliver)(struct weft_message *))
{
	message->deliver = deliver;
	weft_thread_post(shard->thread, message);
}

/* At the origin. */

static void deliver_response(struct weft_message *message)
{
	struct forward *forward = container_of(message, struct forward, respond);
	struct client *client = forward->client;

	if (forward->bridge && !(forward->response.content.pipe = bridge_land(forward->bridge)))
		client_send_error(client, 503, 0);
	else
		client->ops->respond(client, &forward->response);
	free(forward->copy);
}

static void deliver_abort(struct weft_message *message)
{
	struct client *client = container_of(message, struct forward, abort)->client;

	client->ops->abort(client);
}

static void deliver_release(struct weft_message *message)
{
	struct forward *forward = container_of(message, struct forward, release);
	struct shard *origin = forward->origin;

	client_release(forward->client);
	shared_put(forward);
	origin->forwards--;
	shard_check_order(origin);
}

static void deliver_done(struct weft_message *message);

static void on_client_done(void *user, int error)
{
	struct forward *forward = shared_get(user);

	forward->error = error;
	post(forward->target, &forward->done, deliver_done);
}

/* At the target. */

static struct weft_str copy_str(char **room, struct weft_str str)
{
	struct weft_str copy = { *room, str.len };

	if (str.len)
		*room = mempcpy(*room, str.data, str.len);
	return copy;
}

static bool copy_response(struct forward *forward, const struct weft_http_response *response)
{
	const struct weft_http_content *from = &response->content;
	struct weft_http_content *to = &forward->response.content;
	struct weft_str bytes = from->pipe ? WEFT_STR("") : from->bytes;
	size_t size = response->reason.len + bytes.len + 1;
	struct weft_http_header *headers;
	char *room;

	for (size_t i = 0; i < from->header_count; i++)
		size += sizeof(*headers) + from->headers[i].name.len + from->headers[i].value.len;
	forward->copy = headers = malloc(size);
	if (!headers)
		return false;
	room = (char *)(headers + from->header_count);
	for (size_t i = 0; i < from->header_count; i++) {
		headers[i].name = copy_str(&room, from->headers[i].name);
		headers[i].value = copy_str(&room, from->headers[i].value);
	}
	forward->response.status = response->status;
	forward->response.encoded = response->encoded;
	forward->response.reason = copy_str(&room, response->reason);
	*to = (struct weft_http_content){ headers, from->header_count, copy_str(&room, bytes),
					  NULL };
	return true;
}

static int stand_in_respond(struct client *stand_in, const struct weft_http_response *response)
{
	struct forward *forward = forward_of(stand_in);
	struct weft_pipe *pipe = response->content.pipe;

	forward->bridge = NULL;
	if (!copy_response(forward, response)) {
		if (pipe)
			weft_pipe_close(pipe);
		return -ENOMEM;
	}
	if (pipe && !(forward->bridge = bridge_new(pipe, forward->origin))) {
		free(forward->copy);
		return -ENOMEM;
	}
	post(forward->origin, &forward->respond, deliver_response);
	return 0;
}

static void stand_in_release(struct client *stand_in)
{
	struct forward *forward = forward_of(stand_in);

	forward->released = true;
	post(forward->origin, &forward->release, deliver_release);
}

static void stand_in_abort(struct client *stand_in)
{
	struct forward *forward = forward_of(stand_in);

	post(forward->origin, &forward->abort, deliver_abort);
}

static const struct client_ops stand_in_ops = {
	.respond = stand_in_respond,
	.release = stand_in_release,
	.abort = stand_in_abort,
};

static void deliver_done(struct weft_message *message)
{
	struct forward *forward = container_of(message, struct forward, done);

	if (!forward->released)
		forward->stand_in.done(forward->stand_in.user, forward->error);
	shared_put(forward);
}

static void deliver_request(struct weft_message *message)
{
	struct forward *forward = container_of(message, struct forward, start);
	struct tenant *tenant = forward->tenant;

	if (forward->bridge && !(forward->http.content.pipe = bridge_land(forward->bridge)))
		client_refuse(&forward->stand_in, 503);
	else
		site_submit(forward->target, tenant, &forward->stand_in);
	shared_put(tenant);
}

void forward_request(struct shard *shard, struct shard *target, struct tenant *tenant,
		     struct client *client)
{
	struct weft_pipe *pipe = client->http->content.pipe;
	struct forward *forward = malloc(sizeof(*forward));

	if (!forward)
		goto refuse;
	client->http->content.pipe = NULL;
	*forward = (struct forward){
		.origin = shard,
		.target = target,
		.client = client,
		.stand_in = *client,
		.http = *client->http,
	};
	if (pipe && !(forward->bridge = bridge_new(pipe, target)))
		goto refuse;
	shared_init(&forward->shared, free);
	forward->tenant = shared_get(tenant);
	forward->stand_in.ops = &stand_in_ops;
	forward->stand_in.http = &forward->http;
	client->done = on_client_done;
	client->user = forward;
	shard->forwards++;
	counter_add(&shard->counters.forwarded, 1);
	post(target, &forward->start, deliver_request);
	return;
refuse:
	free(forward);
	client_refuse(client, 503);
}
