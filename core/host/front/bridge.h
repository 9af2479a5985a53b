/*
 * A bridge carries a streamed body from a pipe on one serving thread to a pipe on another, with
 * backpressure one way and cancellation the other. It frees itself once both pipes are closed.
 */
#ifndef WEFT_HOST_FRONT_BRIDGE_H
#define WEFT_HOST_FRONT_BRIDGE_H

#include <weft/pipe.h>
#include <weft/thread.h>

#include "host/front/toll.h"

struct bridge;

/**
 * bridge_new() - read @source, on the calling thread, for @far
 * @source: a reading end, which is taken even if this fails
 *
 * Before it returns to its loop, the caller must post @far a batched message that calls bridge_land().
 *
 * Return: the bridge, or NULL without memory.
 */
struct bridge *bridge_new(struct weft_pipe *source, struct weft_thread *far);

/** bridge_land() - on the far thread: the reading end of the body, or NULL without memory */
struct weft_pipe *bridge_land(struct bridge *bridge);

/*
 * Have whoever pays @payer pay for the bytes on their way too, and cut the body short if it cannot.
 * Each is for its own side's thread, straight after bridge_new() or bridge_land().
 */
void bridge_charge_near(struct bridge *bridge, const struct toll *payer);
void bridge_charge_far(struct bridge *bridge, const struct toll *payer);

#endif
