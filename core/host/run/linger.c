/*
 * Deciding whether an invocation that is over must stay for the sake of others.
 *
 * Invocations share promises through the module's variables, so one may have started what another
 * waits for. It then lingers: its timers and fetches go on, and are still charged to it. Each
 * further invocation that its work serves renews its limits, so it may drive a queue for long.
 */
#include "host/run/invocation.h"

/* How many invocations, the oldest first, are checked for having nothing of their own to wait for. */
#define MAX_SEARCH 256
/* Timers that are left over are common, so only this many are kept on a guess for one invocation. */
#define MAX_GUESSES 16

static bool is_lingering(struct call *call)
{
	return invocation_of(call)->state == INVOCATION_LINGERING;
}

static bool is_delivering(const struct invocation *invocation)
{
	return invocation->state == INVOCATION_DELIVERING;
}

void linger_note_service(struct call *call, struct call *other_call)
{
	struct invocation *invocation = invocation_of(call), *other = invocation_of(other_call);
	struct lingering *lingering = &invocation->lingering;

	/* @other has been woken, so those that linger for it on a guess may no longer be needed. */
	linger_wake_helpers(other);
	if (is_lingering(other_call))
		return;
	lingering->trusted = true;
	lingering->horizon = invocation->seat->shard->last_id;
	if (is_lingering(call) && (is_delivering(other) || other->id > lingering->served)) {
		lingering->served = max(lingering->served, other->id);
		invocation_renew_limits(invocation);
	}
	/* The first of many event streams often starts the timer or the fetch that feeds them all. */
	if (invocation->streamed && is_delivering(other) &&
	    other->lingering.feeder != call->activity.id) {
		other->lingering.feeder = call->activity.id;
		call_add_dependent(call, other_call);
	}
}

/* Whether script makes its body, and no work of its own will give that the next chunk. */
static bool is_fed_by_others(struct invocation *invocation)
{
	return invocation->caller_state == CALLER_WAITING && !call_work_coming(&invocation->call) &&
	       call_streams_from_script(&invocation->call);
}

static bool counts_on_others(struct invocation *invocation)
{
	struct call *call = &invocation->call;

	if (invocation->state == INVOCATION_QUEUED || is_lingering(call))
		return false;
	if (is_delivering(invocation))
		return is_fed_by_others(invocation);
	return call_is_parked(call) ||
	       (!call->activity.pending && !weft_task_queued(&invocation->task) &&
		!call_work_coming(call));
}

/* Timers that @invocation had set before @other came are not for that one. */
static bool may_want_timers(struct invocation *invocation, struct invocation *other)
{
	if (other->id > invocation->lingering.horizon ||
	    (is_delivering(other) && !invocation->streamed))
		return false;
	return invocation->lingering.trusted || other->lingering.guesses < MAX_GUESSES;
}

static struct invocation *guess_among(struct weft_list *list, struct invocation *invocation,
				      enum call_work work)
{
	struct invocation *other;
	int left = MAX_SEARCH;

	weft_list_for_each(other, list, in_instance) {
		if (!left--)
			break;
		if (other != invocation &&
		    (work == CALL_WORK_RESULTS || may_want_timers(invocation, other)) &&
		    counts_on_others(other))
			return other;
	}
	return NULL;
}

/*
 * An invocation may also wait on a promise of its own whose resolve function it has left in a queue,
 * or on a stream whose controller it has. Nothing shows who will call that, so any work may be for it.
 */
static struct invocation *likely_dependent(struct invocation *invocation)
{
	enum call_work work = call_work_coming(&invocation->call);
	struct invocation *other;

	if (!work)
		return NULL;
	other = guess_among(&invocation->instance->waiting, invocation, work) ?:
			guess_among(&invocation->instance->sending, invocation, work);
	if (other && work == CALL_WORK_TIMERS && !invocation->lingering.trusted) {
		invocation->lingering.trusted = true;
		other->lingering.guesses++;
	}
	return other;
}

static struct invocation *find_dependent(struct invocation *invocation)
{
	struct call *known = call_find_dependent(&invocation->call, is_lingering);

	return known ? invocation_of(known) : likely_dependent(invocation);
}

void linger_wake_helpers(struct invocation *invocation)
{
	while (!weft_list_empty(&invocation->helpers)) {
		struct invocation *helper =
			weft_list_first(&invocation->helpers, struct invocation, in_helpers);

		weft_list_del(&helper->in_helpers);
		if (!instance_agent(invocation->instance)->dying)
			invocation_wake(helper);
	}
}

bool linger_for_others(struct invocation *invocation)
{
	struct call *call = &invocation->call;
	struct invocation *dependent = NULL;

	expect_agent_stack(instance_agent(invocation->instance));
	weft_list_del(&invocation->in_helpers);
	if (!is_lingering(call))
		invocation->lingering.horizon = invocation->seat->shard->last_id;
	if (!invocation->lingering.overdue)
		dependent = find_dependent(invocation);
	call->activity.watcher = dependent ? &invocation->task : NULL;
	if (!dependent) {
		call_forget_dependents(call);
		return false;
	}
	weft_list_add_tail(&invocation->in_helpers, &dependent->helpers);
	if (!is_lingering(call))
		linger_wake_helpers(invocation);
	return true;
}
