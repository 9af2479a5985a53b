/*
 * When a live Durable Object ends: it is idle, it is in the way, its instance has been retired, or its
 * own code has reset it.
 *
 * Its task cancels its work. Its timer then gives up its record, on the scheduler's stack, where the
 * events that wait for that can be started. Its task frees it once its last event has gone.
 */
#include "host/run/object_life.h"

#include <stdlib.h>

#include "host/run/hibernation.h"

/* Timers alone keep an object for this many times object-idle-ms, which is about Cloudflare's time. */
#define TIMERS_FACTOR 7
/* In a retired instance, how long new events wait for its handlers, and for its streams and stubs. */
#define HANDLER_GRACE_NS (5 * WEFT_SEC)
#define DELIVERY_GRACE_NS (500 * WEFT_MSEC)
#define GRACE_POLL_NS (5 * WEFT_MSEC)
#define SETTLING_IDLE_NS (100 * WEFT_MSEC)
/* With fewer objects than this, it is more likely the module's own data that fills the memory. */
#define FEW_OBJECTS 16
#define EVICTIONS_PER_EVENT 2
#define MAX_SEARCH 16

#define WAS_RESET "The Durable Object has been reset"
#define EVICTED OBJECT_ERROR("retryable", "Durable Object was evicted.")
#define REPLACED OBJECT_ERROR("retryable", "Durable Object reset because its code was updated.")

static struct object_life *life_of(struct object *object)
{
	return container_of(object, struct object_life, object);
}

static struct shard *shard_of(const struct object_life *life)
{
	return life->self.seat->shard;
}

static void start_timer(struct object_life *life, uint64_t deadline)
{
	weft_timer_start(shard_of(life)->io, &life->self.timer, deadline);
}

static uint64_t idle_ns(const struct object_life *life)
{
	const struct shard *shard = shard_of(life);

	return shard->settling ? SETTLING_IDLE_NS : shard->set->server->object_idle_ms * WEFT_MSEC;
}

static void wake(struct object_life *life)
{
	if (!instance_agent(life->self.instance)->dying)
		invocation_wake(&life->self);
}

void object_life_review(struct object_life *life)
{
	if (!life->object.is_over && !life->retired_at)
		start_timer(life, 0);
}

static bool is_idle(struct object_life *life)
{
	return weft_list_empty(&life->events) && object_work(&life->object) != OBJECT_WORK_IO;
}

bool objects_are_idle(const struct instance *instance)
{
	/* The one that was used last is the likeliest to be busy. */
	for (struct weft_list *at = instance->objects.prev; at != &instance->objects;
	     at = at->prev) {
		if (!is_idle(container_of(at, struct object_life, in_instance)))
			return false;
	}
	return true;
}

/* Whether to end. Each of these returns WEFT_NEVER if so, and else when to ask again. */

static bool has_running_handler(struct object_life *life)
{
	struct invocation *event;

	weft_list_for_each(event, &life->events, in_object) {
		if (event->state <= INVOCATION_UNAWAITED)
			return true;
	}
	return false;
}

static uint64_t stay_in_retirement(struct object_life *life, uint64_t now)
{
	uint64_t grace = 0;

	if (object_is_writing(&life->object) || has_running_handler(life))
		grace = HANDLER_GRACE_NS;
	else if (!weft_list_empty(&life->events))
		grace = DELIVERY_GRACE_NS;
	if (now >= life->retired_at + grace)
		return WEFT_NEVER;
	return min(now + max(GRACE_POLL_NS, (now - life->retired_at) / 4),
		   life->retired_at + grace);
}

static uint64_t stay_in_service(struct object_life *life, uint64_t now)
{
	uint64_t keep_ns = idle_ns(life);

	/* Asking about its writes runs script, during which an event may come; so that goes first. */
	if (object_is_writing(&life->object) || !is_idle(life)) {
		life->used_at = now;
		life->unwanted = false;
	}
	if (object_work(&life->object) == OBJECT_WORK_TIMERS)
		keep_ns *= TIMERS_FACTOR;
	if (life->unwanted || now >= life->used_at + keep_ns)
		return WEFT_NEVER;
	return min(life->used_at + keep_ns, now + idle_ns(life));
}

/* Ending. */

/* A body that is all in memory has passed the gate. Streams and stubs would need the object's code. */
static struct invocation *next_to_cut(struct object_life *life)
{
	struct invocation *event;

	weft_list_for_each(event, &life->events, in_object) {
		if (event->state == INVOCATION_DELIVERING && !event->cut && !event->unsent &&
		    (!event->streamed || call_streams_from_script(&event->call)))
			return event;
	}
	return NULL;
}

static void end(struct object_life *life)
{
	bool was_reset = life->object.is_over;
	struct invocation *event;

	object_end(&life->object, life->retired_at ? REPLACED : EVICTED);
	while ((event = next_to_cut(life))) {
		/* This keeps each search short. */
		weft_list_del(&event->in_object);
		weft_list_add_tail(&event->in_object, &life->events);
		invocation_cut(event);
	}
	life->has_ended = true;
	hibernation_part(life->record, was_reset ? WAS_RESET : NULL);
	start_timer(life, 0);
}

static void life_free(struct object_life *life)
{
	weft_timer_stop(shard_of(life)->io, &life->self.timer);
	weft_task_cancel(&life->self.task);
	weft_list_del(&life->in_instance);
	life->self.instance->object_count--;
	linger_wake_helpers(&life->self);
	free(life);
}

static void review(struct weft_task *task)
{
	struct object_life *life = container_of(task, struct object_life, self.task);
	struct instance *instance = life->self.instance;
	uint64_t now = weft_now(), again = WEFT_NEVER;

	if (!life->object.is_over)
		again = life->retired_at ? stay_in_retirement(life, now) :
					   stay_in_service(life, now);
	if (again != WEFT_NEVER) {
		start_timer(life, again);
	} else if (!life->has_ended) {
		end(life);
	} else if (!life->record && weft_list_empty(&life->events)) {
		object_clear(&life->object);
		weft_ledger_refund(&instance_agent(instance)->ledger, life->size);
		life_free(life);
		if (instance->retired)
			instance_retire(instance);
	}
}

static void vacate(struct object_life *life)
{
	struct object_record *record = life->record;

	life->record = NULL;
	if (record)
		object_record_vacate(record);
}

static void on_timer(struct weft_timer *timer)
{
	struct object_life *life = container_of(timer, struct object_life, self.timer);
	struct instance *instance = life->self.instance;

	if (life->has_ended)
		vacate(life);
	else if (instance->seat->instance == instance && instance_is_outdated(instance))
		seat_set_instance(instance->seat, NULL);
	wake(life);
}

void objects_retire(struct instance *instance)
{
	struct object_life *life;

	weft_list_for_each(life, &instance->objects, in_instance) {
		life->retired_at = weft_now();
		wake(life);
	}
}

void objects_settle(struct shard *shard)
{
	struct instance *instance;
	struct object_life *life;

	shard->settling = true;
	weft_list_for_each(instance, &shard->instances, in_shard) {
		weft_list_for_each(life, &instance->objects, in_instance)
			object_life_review(life);
	}
}

void objects_orphan(struct instance *instance)
{
	struct object_life *life, *next;

	weft_list_for_each_safe(life, next, &instance->objects, in_instance) {
		weft_activity_end(&life->self.call.activity);
		weft_task_cancel(&life->object.turn);
		if (!life->has_ended) {
			life->has_ended = true;
			hibernation_part(life->record, WAS_RESET);
		}
		vacate(life);
		life_free(life);
	}
}

/* Beginning. */

static void move_to_back(struct object_life *life)
{
	weft_list_del(&life->in_instance);
	weft_list_add_tail(&life->in_instance, &life->self.instance->objects);
}

static void make_room(struct instance *instance)
{
	size_t limit = instance->settings->limits.memory_mb * MIB;
	size_t mark = instance->object_count < FEW_OBJECTS ? limit / 4 * 3 : limit / 2;
	int wanted = EVICTIONS_PER_EVENT;

	if (likely(instance_agent(instance)->ledger.used < mark))
		return;
	for (size_t left = min(instance->object_count, (size_t)MAX_SEARCH); left && wanted;
	     left--) {
		struct object_life *life =
			weft_list_first(&instance->objects, struct object_life, in_instance);

		move_to_back(life);
		if (life->unwanted || life->object.is_over || !is_idle(life))
			continue;
		life->unwanted = true;
		wake(life);
		wanted--;
	}
}

static struct weft_str keep_text(char **room, struct weft_str text)
{
	*room += text.len + 1;
	return (struct weft_str){ memcpy(*room - text.len - 1, text.data, text.len), text.len };
}

struct object_life *object_life_new(struct object_record *record, struct instance *instance,
				    const struct object_address *address)
{
	size_t size = sizeof(struct object_life) + address->space.len + address->name.len + 2;
	struct weft_agent *agent = instance_agent(instance);
	struct object_life *life = calloc(1, size);
	char *room;

	if (!life)
		return NULL;
	life->size = size + sizeof(*record);
	if (weft_ledger_charge(&agent->ledger, life->size))
		goto free_life;
	if (weft_activity_begin(agent, &life->self.call.activity, agent->task_limit_ns))
		goto refund;

	room = life->texts;
	life->object.address.space = keep_text(&room, address->space);
	if (address->name.data)
		life->object.address.name = keep_text(&room, address->name);
	memcpy(life->object.address.id, address->id, OBJECT_ID_LEN);
	object_init(&life->object, &life->self.call, &instance->function);

	life->self.seat = instance->seat;
	life->self.instance = instance;
	life->self.state = INVOCATION_EXTENDED;
	weft_list_init(&life->self.helpers);
	weft_task_init(&life->self.task, WEFT_SOURCE_HOST, review);
	life->self.task.activity = life->self.call.activity.id;
	weft_timer_init(&life->self.timer, on_timer);
	start_timer(life, weft_now() + idle_ns(life));

	weft_list_init(&life->events);
	weft_list_add_tail(&life->in_instance, &instance->objects);
	instance->object_count++;
	life->record = record;
	record->life = life;
	record->holds++;
	objects_look_for_strays(instance);
	return life;

refund:
	weft_ledger_refund(&agent->ledger, life->size);
free_life:
	free(life);
	return NULL;
}

void object_life_add_event(struct object_life *life, struct invocation *invocation)
{
	invocation->call.object = &life->object;
	weft_list_add_tail(&invocation->in_object, &life->events);
	/* What the object logs is most often on account of its latest event. */
	life->self.id = invocation->id;
	life->unwanted = false;
	move_to_back(life);
	make_room(life->self.instance);
}

void object_life_remove_event(struct invocation *invocation)
{
	struct object_life *life = life_of(invocation->call.object);

	invocation->call.object = NULL;
	weft_list_del(&invocation->in_object);
	life->used_at = weft_io_now(shard_of(life)->io);
	if (weft_list_empty(&life->events) && (life->retired_at || life->object.is_over))
		wake(life);
}
