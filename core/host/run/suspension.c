/* Killing a tenant's instances on every thread, and keeping new ones from starting for a while. */
#include "host/run/suspension.h"

#include <errno.h>
#include <stdlib.h>

#include "host/deploy/folder.h"
#include "host/run/hibernation.h"
#include "host/run/invocation.h"
#include "host/run/trial.h"

#define LOOK_AGAIN_NS WEFT_MSEC

/* One thread's. @message goes there and back, and @seat is held while it is suspended. */
struct suspension_part {
	struct suspension *suspension;
	struct weft_message message;
	struct weft_timer timer;
	struct seat *seat;
};

static struct suspension_part *part_of(struct weft_message *message)
{
	return container_of(message, struct suspension_part, message);
}

static void on_answer(struct weft_message *message)
{
	struct suspension *suspension = part_of(message)->suspension;

	suspension->failed |= !part_of(message)->seat;
	if (--suspension->waiting)
		return;
	if (suspension->resuming)
		free(suspension->parts);
	suspension->done(suspension);
}

static void answer(struct suspension_part *part)
{
	part->message.deliver = on_answer;
	weft_thread_post(part->suspension->tenant->deployment.folder->control, &part->message);
}

/* A trial is left to finish, as its version would be taken for a broken one. It then never serves. */
static void kill_instances(struct weft_timer *timer)
{
	struct suspension_part *part = container_of(timer, struct suspension_part, timer);
	const char *name = seat_deployment(part->seat)->name;
	struct instance *instance, *next;
	bool found = false;

	weft_list_for_each_safe(instance, next, &shard_self->instances, in_shard) {
		if (strcmp(seat_deployment(instance->seat)->name, name) != 0)
			continue;
		found = true;
		if (instance == instance->seat->trial)
			continue;
		/* What waits for it to load then stays in the queue, and does not fail with it. */
		if (instance == instance->seat->instance && !instance->ready)
			seat_set_instance(instance->seat, NULL);
		else if (!instance_agent(instance)->dying)
			weft_agent_kill(instance_agent(instance), WEFT_END_KILLED);
	}
	if (found)
		weft_timer_start(shard_self->io, timer, weft_now() + LOOK_AGAIN_NS);
	else
		answer(part);
}

static void suspend(struct weft_message *message)
{
	struct suspension_part *part = part_of(message);

	part->seat = seat_get(shard_self, part->suspension->tenant);
	if (!part->seat) {
		answer(part);
		return;
	}
	part->seat->suspended = true;
	hibernation_close(shard_self, part->seat, "The data has been restored from a backup");
	weft_timer_init(&part->timer, kill_instances);
	kill_instances(&part->timer);
}

/* An object's events outlive their callers, and those of the old instances were meant for the old data. */
static void drop_object_events(struct seat *seat)
{
	struct invocation *invocation, *next;

	weft_list_for_each_safe(invocation, next, &seat->queue, in_seat) {
		const struct call_address *address = invocation->caller->address;

		if (address && address->object)
			invocation_fail(invocation, OUTCOME_UNAVAILABLE);
	}
}

static void resume(struct weft_message *message)
{
	struct suspension_part *part = part_of(message);

	if (part->seat) {
		drop_object_events(part->seat);
		part->seat->suspended = false;
		trial_resume(part->seat);
		seat_advance(part->seat);
		seat_release(part->seat);
	}
	answer(part);
}

static void tell_all(struct suspension *suspension, void (*order)(struct weft_message *message))
{
	suspension->waiting = suspension->shards->count;
	for (unsigned int i = 0; i < suspension->shards->count; i++) {
		struct suspension_part *part = &suspension->parts[i];

		part->suspension = suspension;
		part->message.deliver = order;
		weft_thread_post(suspension->shards->shards[i].thread, &part->message);
	}
}

int suspension_begin(struct suspension *suspension)
{
	suspension->failed = suspension->resuming = false;
	suspension->parts = calloc(suspension->shards->count, sizeof(*suspension->parts));
	if (!suspension->parts)
		return -ENOMEM;
	tell_all(suspension, suspend);
	return 0;
}

void suspension_end(struct suspension *suspension)
{
	suspension->resuming = true;
	tell_all(suspension, resume);
}
