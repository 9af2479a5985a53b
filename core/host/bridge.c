/*
 * One message, the shuttle, goes back and forth: out with bytes, and back when the far pipe has room
 * for more. Its last trip carries the end of the body, and its last return frees the bridge.
 */
#include "host/bridge.h"

#include <errno.h>
#include <stdlib.h>

/* The rest stays in the source, where it counts against whoever wrote it. */
#define MAX_CARGO (256 * KIB)

/**
 * struct bridge
 * @cargo:     with @status and @cause, it belongs to the side that has the shuttle
 * @cancel:    sent once, if the far reader leaves; it arrives before the shuttle's last return
 * @source:    the near side's, as are @is_near and @cancelled
 * @sink:      the far side's, as is @is_far; NULL once it is closed
 */
struct bridge {
	struct shard *near, *far;
	int64_t length;
	struct weft_message shuttle, cancel;
	struct weft_buf cargo;
	int status;
	char cause[128];

	struct weft_pipe *source;
	bool is_near, cancelled;

	struct weft_pipe *sink;
	bool is_far;
};

static void unload(struct weft_message *message);

/* The near side. */

static void load(void *user)
{
	struct bridge *bridge = user;
	struct weft_str bytes;

	if (!bridge->is_near)
		return;
	bytes = weft_pipe_peek(bridge->source);
	bridge->status = bytes.len > MAX_CARGO ? -EAGAIN : weft_pipe_status(bridge->source);
	if (bridge->cancelled)
		bridge->status = -EPIPE;
	bytes.len = min(bytes.len, MAX_CARGO);
	if (!bytes.len && bridge->status == -EAGAIN)
		return;
	weft_buf_add_str(&bridge->cargo, bytes);
	weft_pipe_consume(bridge->source, bytes.len);
	if (bridge->cargo.failed)
		bridge->status = -ENOMEM;
	if (bridge->status != -EAGAIN) {
		if (bridge->status && bridge->status == weft_pipe_status(bridge->source))
			snprintf(bridge->cause, sizeof(bridge->cause), "%s",
				 weft_pipe_cause(bridge->source));
		weft_pipe_close(bridge->source);
	}
	bridge->is_near = false;
	bridge->shuttle.deliver = unload;
	weft_thread_post(bridge->far->thread, &bridge->shuttle);
}

static void take_back(struct weft_message *message)
{
	struct bridge *bridge = container_of(message, struct bridge, shuttle);

	if (bridge->status == -EAGAIN) {
		bridge->is_near = true;
		load(bridge);
		return;
	}
	shard_work_done(bridge->near);
	free(bridge);
}

static void take_cancel(struct weft_message *message)
{
	struct bridge *bridge = container_of(message, struct bridge, cancel);

	bridge->cancelled = true;
	load(bridge);
}

struct bridge *bridge_new(struct weft_pipe *source, struct shard *far)
{
	struct bridge *bridge = malloc(sizeof(*bridge));

	if (!bridge) {
		weft_pipe_close(source);
		return NULL;
	}
	*bridge = (struct bridge){
		.near = shard_self,
		.far = far,
		.length = weft_pipe_length(source),
		.cancel.deliver = take_cancel,
		.source = source,
		.is_near = true,
	};
	shard_self->work++;
	weft_pipe_on_readable(source, load, bridge);
	return bridge;
}

/* The far side. */

static void send_back(struct bridge *bridge)
{
	bridge->is_far = false;
	bridge->shuttle.deliver = take_back;
	weft_thread_post(bridge->near->thread, &bridge->shuttle);
}

static void give_up(struct bridge *bridge, int error)
{
	if (bridge->sink)
		weft_pipe_fail(bridge->sink, error, NULL);
	bridge->sink = NULL;
	weft_thread_post(bridge->near->thread, &bridge->cancel);
}

static void on_writable(void *user)
{
	struct bridge *bridge = user;

	if (bridge->sink && weft_pipe_cancelled(bridge->sink))
		give_up(bridge, -EPIPE);
	if (bridge->is_far && (!bridge->sink || !weft_pipe_full(bridge->sink)))
		send_back(bridge);
}

static void unload(struct weft_message *message)
{
	struct bridge *bridge = container_of(message, struct bridge, shuttle);
	int err = 0;

	bridge->is_far = true;
	if (bridge->sink)
		err = weft_pipe_write(bridge->sink, bridge->cargo.data, bridge->cargo.len);
	weft_buf_free(&bridge->cargo);
	if (err) {
		give_up(bridge, err);
	} else if (bridge->sink && bridge->status != -EAGAIN) {
		if (bridge->status)
			weft_pipe_fail(bridge->sink, bridge->status,
				       *bridge->cause ? bridge->cause : NULL);
		else
			weft_pipe_finish(bridge->sink);
		bridge->sink = NULL;
	}
	on_writable(bridge);
}

struct weft_pipe *bridge_land(struct bridge *bridge)
{
	bridge->sink = weft_pipe_create(bridge->far->io, bridge->length);
	if (bridge->sink)
		weft_pipe_on_writable(bridge->sink, on_writable, bridge);
	else
		give_up(bridge, -ENOMEM);
	return bridge->sink;
}
