/* An instance is one version of a tenant, running in an agent of its own on its seat's thread. */
#ifndef WEFT_HOST_RUN_INSTANCE_H
#define WEFT_HOST_RUN_INSTANCE_H

#include "host/run/seat.h"

/**
 * struct instance
 * @policy:   that of @settings, which tenants may share, with its tenant as the owner
 * @waiting:  its invocations that wait for its script: for an answer, or for waitUntil
 * @sending:  those whose answer is on its way
 * @objects:  the lives of its Durable Objects, of which it has @object_count
 * @connected: those that stay for the WebSockets that they serve
 * @resident: in its shard's list of awake or of frozen instances
 * @used_at:  when it was last touched, which is at most TOUCH_NS before it was last used
 * @counted_memory, @counted_ns: how much of its memory and its CPU time the counters have
 * @counted_code, @counted_native: the same for its native code
 * @loaded:   its module has been evaluated, and is @ready once its seat has been told
 * @retired:  it takes no more invocations, and ends when it has none
 * @has_served: @connected may have invocations that have not been told of a deploy
 * @failure:  why it will never be ready, or OUTCOME_PENDING
 * @chore:    the task that evaluates its module, and later collects its garbage
 * @relief:   the task that cuts answers short when they take it past its memory limit
 * @unsent:   the sum of &invocation.unsent over its invocations
 * @timer:    has three uses in turn. First it is the wall limit of loading. Then it fires at once, so
 *            that the seat is told on the scheduler's stack. Then it is the wall limit of nested runs.
 */
struct instance {
	struct seat *seat;
	struct code *code;
	struct settings *settings;
	struct weft_list waiting, sending, connected, objects, resident, in_shard;
	uint64_t used_at, counted_memory, counted_ns, counted_code;
	JSNativeCounts counted_native;
	size_t unsent, object_count;
	bool loaded, ready, retired, frozen, has_served;
	enum outcome failure;
	struct function function;
	struct weft_policy policy;
	struct weft_task chore, relief;
	struct weft_timer timer;
};

/**
 * instance_new() - start one; NULL, with the cause logged, if there is no memory for it
 * @replaces: it takes the place of one that serves, and so is let in whatever the budget
 */
struct instance *instance_new(struct seat *seat, struct code *code, bool replaces);

/** instance_retire() - have it end once its invocations and objects have; it is no longer its seat's */
void instance_retire(struct instance *instance);

static inline struct weft_agent *instance_agent(struct instance *instance)
{
	return &instance->function.js.agent;
}

/** instance_is_outdated() - its tenant has been removed, or has another version or other settings */
static inline bool instance_is_outdated(const struct instance *instance)
{
	const struct deployment *deployment = seat_deployment(instance->seat);

	return deployment_is_removed(deployment) ||
	       instance->code != slot_peek(&deployment->code) ||
	       instance->settings != slot_peek(&deployment->settings);
}

/** objects_are_idle() - none of its Durable Objects has an event, or waits for I/O */
bool objects_are_idle(const struct instance *instance);

static inline bool instance_busy(const struct instance *instance)
{
	return !weft_list_empty(&instance->waiting) || !weft_list_empty(&instance->sending) ||
	       !weft_list_empty(&instance->connected);
}

#endif
