/*
 * An invocation is one call into a tenant, from its place in a seat's queue until nothing waits for
 * its work any more. It owns the activity, the limits, the log identifier and the outcome.
 *
 * It belongs to its seat's thread. Once it has started, only its own task ends it, or its instance's
 * end: the scheduler's stack changes its state, and posts that task.
 */
#ifndef WEFT_HOST_RUN_INVOCATION_H
#define WEFT_HOST_RUN_INVOCATION_H

#include "host/run/instance.h"

/* It only goes down this list. Its outcome is pending in the first two states, and in no other. */
enum invocation_state {
	INVOCATION_QUEUED,
	INVOCATION_RUNNING,
	INVOCATION_UNAWAITED,  /* its caller has left, and its handler has still not settled */
	INVOCATION_DELIVERING, /* the caller has yet to take a large or a streamed answer */
	INVOCATION_ANSWERED,   /* its task is about to release the caller */
	INVOCATION_EXTENDED,   /* promises that were given to waitUntil() or WebSockets last */
	INVOCATION_FINISHED,   /* its task is about to let go of the work that is left */
	INVOCATION_LINGERING,  /* that work goes on for other invocations; see linger.c */
};

enum caller_state {
	CALLER_WAITING,
	CALLER_LEFT, /* before it had the whole answer, and the script has yet to be told */
	CALLER_DONE, /* it has had the answer, or the script knows that it left */
};

/**
 * struct lingering - what linger.c keeps of each invocation
 * @horizon: its timers are not kept for an invocation with a higher identifier than this
 * @served:  the identifier of the newest invocation whose use of its work renewed its limits
 * @feeder:  the activity whose work last fed its stream
 * @guesses: how many others linger for it on a guess, with nothing but timers left
 * @trusted: it may linger on such a guess: it has been counted in @guesses, or has served another
 * @overdue: it may not linger any longer
 */
struct lingering {
	uint64_t horizon, served;
	weft_id feeder;
	unsigned int guesses;
	bool trusted, overdue;
};

/**
 * struct invocation
 * @in_seat:     in the seat's queue, then in its list of awaited ones until there is an outcome
 * @in_instance: in one of the instance's three lists
 * @in_object:   among the events of its Durable Object, or those of the record that it @waits_for
 * @helpers:     those that linger for it, by their @in_helpers
 * @timer:       limits each state after INVOCATION_RUNNING that can last
 * @caller:      NULL once it has been released
 * @service:     the caller if that has an address, also after the release, but not once @connected
 * @instance:    NULL while it waits for one. The fields from here on start zeroed.
 * @queued_at:   when it was first given to an instance
 * @unsent:      the size of a large answer, which is @charged to the instance until it has gone out
 * @streamed:    its answer's body went through a pipe
 * @cut:         its answer was cut short, as the instance had no memory left for it
 * @connected:   it serves a WebSocket, and has no wall limit until that closes
 * @may_accept:  it has answered with one end of a pair, and has yet to accept the other
 */
struct invocation {
	struct weft_task task;
	struct call call;
	struct weft_list in_seat, in_instance, in_object, helpers, in_helpers;
	struct weft_timer timer;
	struct invocation *next_spare;
	uint64_t id, arrived;
	struct seat *seat;
	struct caller *caller, *service;

	struct instance *instance;
	struct object_record *waits_for;
	enum invocation_state state;
	enum outcome outcome;
	enum caller_state caller_state;
	bool streamed, cut, connected, may_accept;
	uint64_t queued_at;
	size_t unsent, charged;
	struct lingering lingering;
};

static inline struct invocation *invocation_of(struct call *call)
{
	return container_of(call, struct invocation, call);
}

/** invocation_new() - queue one at @seat, taking over a hold on that; NULL without memory */
struct invocation *invocation_new(struct seat *seat, struct caller *caller);
void invocation_free_spares(struct shard *shard);

/** invocation_assign() - have @instance, which is ready, run it */
void invocation_assign(struct invocation *invocation, struct instance *instance);

/** invocation_fail() - give it @outcome in its handler's place; its own must be pending */
void invocation_fail(struct invocation *invocation, enum outcome outcome);

/** invocation_stuck() - nothing is pending that could settle what it waits for */
void invocation_stuck(struct invocation *invocation);

/** invocation_orphan() - its instance has ended: end it too, or if it has not started let it wait */
void invocation_orphan(struct invocation *invocation, enum outcome outcome);

/** invocation_cut() - drop what it has yet to deliver. Context: a task of its agent. */
void invocation_cut(struct invocation *invocation);

/** invocation_wake() - have its task see what is left to do */
static inline void invocation_wake(struct invocation *invocation)
{
	weft_task_post(instance_agent(invocation->instance), &invocation->task);
}

/** invocation_renew_limits() - @invocation, which has stayed on, gets the CPU and wall limits once more */
void invocation_renew_limits(struct invocation *invocation);

/* The entries of &struct function_ops that concern one call. */
unsigned int invocation_hops(struct call *call, struct weft_str authority);
bool invocation_expects(struct call *call, size_t *whole_limit);
void invocation_answered(struct call *call, const struct answer *answer);
void invocation_threw(struct call *call);
void invocation_changed(struct call *call);

/* linger.c */

/** linger_note_service() - for &function_ops.served */
void linger_note_service(struct call *call, struct call *other_call);

/** linger_for_others() - whether it must stay; if so, it is woken when that may change. Its task. */
bool linger_for_others(struct invocation *invocation);

/** linger_wake_helpers() - @invocation may no longer need those that linger for it */
void linger_wake_helpers(struct invocation *invocation);

/* output.c */

void output_init(struct instance *instance);

/** output_whole_limit() - the largest body that may now be copied to its caller in one piece */
size_t output_whole_limit(const struct instance *instance);

/** output_overdrawn() - whether the instance is past its memory limit, on account of its output */
static inline bool output_overdrawn(struct instance *instance)
{
	return instance_agent(instance)->ledger.used > instance->settings->limits.memory_mb * MIB;
}

#endif
