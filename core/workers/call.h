/*
 * A call: the script's side of one invocation of a handler.
 *
 * The host decides when each step happens. Unless noted, a step is for a task of the call's activity
 * with no script under it. Any of them may let the scheduler's stack run, or be cut off by a kill.
 */
#ifndef WEFT_WORKERS_CALL_H
#define WEFT_WORKERS_CALL_H

#include <weft/pipe.h>
#include <weft/websocket.h>

#include "workers/function.h"

/**
 * struct answer - what a handler's result has become; it is valid only while it is being given
 * @value: of a type that the trigger states
 * @size:  of the bytes in it, which whoever waits for it may be slow to take
 * @pipe:  the reading end of a body that is streamed instead, or NULL
 * @websocket: a loose end that it holds, which passes as a pipe does; or NULL
 * @lasts: the call goes on serving whoever waited, until that leaves
 * @threw: the handler threw, and the trigger has passed that on by itself
 */
struct answer {
	const void *value;
	size_t size;
	struct weft_pipe *pipe;
	struct weft_ws *websocket;
	bool lasts, threw;
};

/**
 * struct call_address - what a call through a service binding has besides its trigger's input
 * @entrypoint: the name of the export that is called; empty for the default one
 * @props:      ctx.props, as the bytes of a structured clone; or empty
 * @object:     the Durable Object that is called in an entrypoint's place, or NULL
 * @thrown:     for the call to fill in before it tells of a throw: the error's name, a tab, its
 *              flags, a newline and its message. It is on no ledger, and the host frees it.
 */
struct call_address {
	struct weft_str entrypoint, props;
	const struct object_address *object;
	struct weft_buf thrown;
};

/**
 * struct call - its host provides the memory, begins @activity, and ends that last
 * @input:      for @trigger; it is borrowed until call_detach()
 * @address:    NULL unless it came through a service binding; it lasts as long as the call
 * @object:     the Durable Object that it is an event or the life of, or NULL; its host sets this
 * @argument:   the handler's first, and @context its third
 * @promises:   how many of those that were given to waitUntil() have not settled
 * @dependents: see dependents.c
 */
struct call {
	struct weft_activity activity;
	struct function *function;
	const struct trigger *trigger;
	void *input;
	struct call_address *address;
	struct object *object;
	JSValue argument, context;
	unsigned int promises;
	struct weft_buf dependents;
};

/** call_start() - run the handler and its microtasks; answered() or threw() comes now or later */
void call_start(struct call *call, struct function *function, const struct trigger *trigger,
		void *input, struct call_address *address);

/** call_abort() - tell the script that whoever waited for the answer has left */
void call_abort(struct call *call);

/** call_detach() - stop borrowing the input */
void call_detach(struct call *call);

/** call_finish() - neither the handler's promise nor waitUntil() counts any more; may be repeated */
void call_finish(struct call *call);

/** call_abandon_work() - end its timers, fetches and so on, and let script clean up after them */
void call_abandon_work(struct call *call);

/** call_abandon_output() - the same for the work that makes its answer's body. Any task will do. */
void call_abandon_output(struct call *call);

/** call_output() - about how many bytes that work holds until they are read. Context: any stack. */
size_t call_output(struct call *call);

/* sockets.c: the WebSockets that a call has accepted. Context: any stack. */

/** call_serves_socket() - whether one is open whose other end has been the answer to a request */
bool call_serves_socket(struct call *call);
void call_interrupt_sockets(struct call *call, enum weft_ws_code code, const char *reason);

/* dependents.c: calls share promises and streams, so one may wait for the work of another. */

/* What a call's operations have yet to bring, in order of how likely another is to want it. */
enum call_work {
	CALL_WORK_NONE,
	CALL_WORK_TIMERS,
	CALL_WORK_RESULTS,
};

enum call_work call_work_coming(struct call *call);

/** call_streams_from_script() - the body of its answer is made by script, not read from a socket */
bool call_streams_from_script(struct call *call);

/** call_is_parked() - it waits for a promise that no work of its own was seen to settle */
bool call_is_parked(struct call *call);

/** call_add_dependent() - @dependent relies on the work of @call for as long as it lasts itself */
void call_add_dependent(struct call *call, struct call *dependent);

/**
 * call_find_dependent() - a call that is known to rely on the work of @call still, or NULL
 * @is_over: whether a call only stays for the sake of others
 */
struct call *call_find_dependent(struct call *call, bool (*is_over)(struct call *other));

void call_forget_dependents(struct call *call);

/** call_is_tidy() - it has no work left, and no other call has relied on it */
static inline bool call_is_tidy(const struct call *call)
{
	return weft_list_empty(&call->activity.ops) && !call->dependents.data;
}

#endif
