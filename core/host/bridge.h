/*
 * A bridge carries a streamed body from a pipe on one shard to a pipe on another, with backpressure
 * one way and cancellation the other. It frees itself once both pipes are closed.
 */
#ifndef WEFT_HOST_BRIDGE_H
#define WEFT_HOST_BRIDGE_H

#include "host/shard.h"

struct bridge;

/**
 * bridge_new() - read @source, on the calling shard, for @far
 * @source: a reading end, which is taken even if this fails
 *
 * Before it returns to its loop, the caller must post @far the message that calls bridge_land().
 *
 * Return: the bridge, or NULL without memory.
 */
struct bridge *bridge_new(struct weft_pipe *source, struct shard *far);

/** bridge_land() - on the far shard: the reading end of the body, or NULL without memory */
struct weft_pipe *bridge_land(struct bridge *bridge);

#endif
