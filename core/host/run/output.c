/*
 * Keeping answers that wait for their callers from costing an instance its life.
 *
 * Output that clients have not taken counts against an instance's memory limit, but how fast they
 * read is not up to the tenant. So an allocation that meets the limit may overdraw it by as much as
 * the output holds, and a task then cuts the newest responses until the instance fits again.
 */
#include "host/run/invocation.h"

/* What any response may have in its pipes and its encoder, which are freed some time after a cut. */
#define PLUMBING (512 * KIB)
/* Whole copies of bodies take at most this part of the limit; later bodies go in pieces. */
#define COPIES_SHARE 8

static size_t memory_limit(const struct instance *instance)
{
	return instance->settings->limits.memory_mb * MIB;
}

size_t output_whole_limit(const struct instance *instance)
{
	size_t share = memory_limit(instance) / COPIES_SHARE;

	return share > instance->unsent ? share - instance->unsent : 0;
}

static size_t output_of(struct invocation *invocation)
{
	return PLUMBING + invocation->unsent + call_output(&invocation->call);
}

static void on_exceeded(struct weft_ledger *ledger)
{
	struct instance *instance = container_of(ledger, struct instance, function.js.agent.ledger);
	size_t limit = memory_limit(instance), output = 0;
	struct invocation *invocation;

	weft_list_for_each(invocation, &instance->sending, in_instance) {
		output = min(output + output_of(invocation), limit);
		if (output == limit)
			break;
	}
	if (limit + output <= ledger->limit) {
		weft_agent_kill(instance_agent(instance), WEFT_END_MEMORY);
		return;
	}
	ledger->limit = limit + output;
	weft_task_post(instance_agent(instance), &instance->relief);
}

/**
 * struct survey - of the responses that are on their way
 * @freeing: what those that are already cut, or whose clients have left, are about to free
 * @typical: half of what the others hold on average; to cut one that holds less would free little
 */
struct survey {
	size_t freeing, typical;
};

static bool can_cut(struct invocation *invocation)
{
	return !invocation->cut &&
	       (invocation->caller_state == CALLER_WAITING || call_output(&invocation->call));
}

static struct survey take_survey(struct instance *instance)
{
	struct survey survey = { 0 };
	struct invocation *invocation;
	size_t sum = 0, count = 0;

	weft_list_for_each(invocation, &instance->sending, in_instance) {
		if (can_cut(invocation)) {
			sum += output_of(invocation);
			count++;
		} else {
			survey.freeing += PLUMBING;
		}
	}
	survey.typical = count ? sum / count / 2 : 0;
	return survey;
}

static struct invocation *newest_holding(struct instance *instance, size_t least)
{
	for (struct weft_list *at = instance->sending.prev; at != &instance->sending;
	     at = at->prev) {
		struct invocation *invocation = container_of(at, struct invocation, in_instance);

		if (can_cut(invocation) && output_of(invocation) >= least)
			return invocation;
	}
	return NULL;
}

/* Return: false if there was nothing to cut. */
static bool cut_newest(struct instance *instance, size_t excess, size_t least)
{
	struct invocation *invocation;
	size_t freed = 0;

	while (freed < excess && (invocation = newest_holding(instance, least))) {
		freed += output_of(invocation);
		if (invocation->caller_state == CALLER_WAITING) {
			counter_add(&instance->seat->counters.shed, 1);
			seat_error(instance->seat, invocation->id,
				   "cutting a response short: those that clients have not taken "
				   "fill the memory limit");
		}
		invocation_cut(invocation);
	}
	return freed;
}

static void relieve(struct weft_task *task)
{
	struct instance *instance = container_of(task, struct instance, relief);
	struct weft_ledger *ledger = &instance_agent(instance)->ledger;
	struct survey survey;
	size_t allowed;

	do {
		if (output_overdrawn(instance))
			function_collect_garbage(&instance->function);
		survey = take_survey(instance);
		allowed = memory_limit(instance) + survey.freeing;
	} while (ledger->used > allowed &&
		 cut_newest(instance, ledger->used - allowed, survey.typical));

	if (ledger->used > allowed)
		weft_agent_kill(instance_agent(instance), WEFT_END_MEMORY);
	ledger->limit = output_overdrawn(instance) ? allowed : memory_limit(instance);
}

void output_init(struct instance *instance)
{
	weft_task_init(&instance->relief, WEFT_SOURCE_HOST, relieve);
	instance_agent(instance)->ledger.exceeded = on_exceeded;
}
