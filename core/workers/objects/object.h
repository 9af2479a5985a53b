/*
 * A live Durable Object, as its host and the triggers of its events see it.
 *
 * Each event is a call of its own, with its own limits and outcome. But the object's code runs in one
 * further call, which lasts as long as the object, so its timers and fetches outlive the events.
 */
#ifndef WEFT_WORKERS_OBJECTS_OBJECT_H
#define WEFT_WORKERS_OBJECTS_OBJECT_H

#include "workers/call.h"

/* The field of a wrangler config that has the bindings to classes. */
#define OBJECT_FIELD "durable_objects"
#define OBJECTS_MODULE(name) "workers/objects/" name ".js"

/* How deep the sections that block concurrency may nest. */
#define OBJECT_MAX_DEPTH 64

/* An error with workerd's words, as &call_address.thrown has it. @flags are properties to be true. */
#define OBJECT_ERROR(flags, message) "Error\t" flags "\n" message
#define OBJECT_OVER_CPU                               \
	OBJECT_ERROR("overloaded durableObjectReset", \
		     "Durable Object exceeded its CPU time limit and was reset.")
#define OBJECT_OVER_MEMORY                            \
	OBJECT_ERROR("overloaded durableObjectReset", \
		     "Durable Object's isolate exceeded its memory limit and was reset.")
#define OBJECT_RESET OBJECT_ERROR("retryable durableObjectReset", "Durable Object was reset.")

/* An identifier, in lower-case hexadecimal digits. */
#define OBJECT_ID_LEN 64
#define OBJECT_MAX_NAME 1024

/**
 * struct object_address - which of a tenant's objects an event is for
 * @space:      the name under which its class is stored, which a rename does not change
 * @class_name: in place of @space, from another tenant, which cannot know that
 * @name:       what idFromName() was given; its data is NULL if that is not known
 */
struct object_address {
	struct weft_str space, class_name, name;
	char id[OBJECT_ID_LEN + 1];
};

/**
 * struct object - its host provides the memory, and keeps it until its last event has ended
 * @call:      the one in which its code runs
 * @address:   with its @space
 * @actor:     its Actor of actor.js, once an event has come; and @gate the output gate of that
 * @handle:    what script knows it by
 * @turn:      the task that starts the next of the events and sections that wait
 * @outside:   the document of the work that is begun outside any section that blocks concurrency
 * @sections:  those of the @depth sections that the running code is in; made on first use
 * @is_over:   it has been reset or evicted, and takes no more events
 */
struct object {
	struct call *call;
	struct object_address address;
	JSValue actor, gate, handle;
	struct weft_task turn;
	struct weft_document outside, *sections;
	unsigned int depth;
	bool is_over;
};

/**
 * object_run() - for &trigger.run: deliver the event of @call to its object
 * @name: an export of the built-in @module, which is called with the Actor and the call's argument
 *
 * That waits for the input gate, and runs as the object's own code.
 *
 * Return: a promise for its result, which has passed the output gate.
 */
JSValue object_run(struct call *call, const char *module, const char *name);

/** object_of() - the object of an Actor's handle, or NULL once that has ended */
struct object *object_of(JSValueConst handle);

/* The rest is for its host. */

/**
 * object_init() - set up @object, which is zeroed but for its address. Context: any stack.
 * @call: zeroed but for its activity, which has begun. &function_ops.changed tells of a reset.
 */
void object_init(struct object *object, struct call *call, struct function *function);

enum object_work {
	OBJECT_WORK_NONE,
	OBJECT_WORK_TIMERS,
	OBJECT_WORK_IO
};

/** object_work() - what its code waits for, other than storage. Context: any stack. */
enum object_work object_work(struct object *object);

/* These are for a task of its call's activity. */

/** object_is_writing() - whether it has writes that are not on disk, or output that waits for them */
bool object_is_writing(struct object *object);

/** object_end() - cancel its work; unless it has reset itself, its events fail with an OBJECT_ERROR() */
void object_end(struct object *object, const char *summary);

/** object_clear() - after its end and its last event's: end its call, and free what it holds */
void object_clear(struct object *object);

#endif
