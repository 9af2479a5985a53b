/*
 * A live Durable Object, as its host and the triggers of its events see it.
 *
 * Each event is a call of its own, with its own limits and outcome. But the object's code runs in one
 * further call, which lasts as long as the object, so its timers and fetches outlive the events.
 */
#ifndef WEFT_WORKERS_OBJECTS_OBJECT_H
#define WEFT_WORKERS_OBJECTS_OBJECT_H

#include "workers/call.h"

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

#endif
