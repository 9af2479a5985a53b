/* A Durable Object's time in one instance. All is for the keeper's thread, on any stack unless noted. */
#ifndef WEFT_HOST_RUN_OBJECT_LIFE_H
#define WEFT_HOST_RUN_OBJECT_LIFE_H

#include "host/run/invocation.h"
#include "host/run/objects.h"

/**
 * struct object_life
 * @self:       owns the activity of the object's code. It is in no list and has no caller, and its
 *              task and its timer are those that review the life.
 * @record:     with a hold, until the object has ended and another instance may have it
 * @events:     its invocations, by their &invocation.in_object
 * @in_instance: in &instance.objects, the one that was used longest ago first
 * @used_at:    when its last event ended, or it was last seen to have work
 * @retired_at: when it learnt that its instance takes no more events, or 0
 * @size:       what it is charged to its instance
 * @unwanted:   it is to be evicted to make room, unless it gets an event first
 * @has_ended:  its work has been cancelled
 * @texts:      those of the object's address
 */
struct object_life {
	struct invocation self;
	struct object object;
	struct object_record *record;
	struct weft_list events, in_instance;
	uint64_t used_at, retired_at;
	size_t size;
	bool unwanted, has_ended;
	char texts[];
};

/* object_life.c */

/** object_life_new() - have @instance hold the object of @record, which has none; NULL without memory */
struct object_life *object_life_new(struct object_record *record, struct instance *instance,
				    const struct object_address *address);

void object_life_add_event(struct object_life *life, struct invocation *invocation);
void object_life_remove_event(struct invocation *invocation);

/** object_life_review() - have it see soon whether it should end */
void object_life_review(struct object_life *life);

/** objects_retire() - @instance has been retired, so its objects are to end */
void objects_retire(struct instance *instance);

/** objects_orphan() - @instance has ended, and so have its invocations. Scheduler stack. */
void objects_orphan(struct instance *instance);

/* object_strays.c */

/** objects_look_for_strays() - once for each version, log the stored objects that it has no class for */
void objects_look_for_strays(struct instance *instance);

/* objects.c */

/** object_record_vacate() - its life has ended, and drops its hold. Scheduler stack. */
void object_record_vacate(struct object_record *record);

/**
 * objects_admit() - make @invocation an event of its object in @instance
 *
 * Return: false if it must wait in its seat's queue for the object's last life to end; or if it has
 * failed, and is gone.
 */
bool objects_admit(struct invocation *invocation, struct instance *instance);

/** objects_dismiss() - it no longer waits for an object, or is an event of one; may be repeated */
void objects_dismiss(struct invocation *invocation);

#endif
