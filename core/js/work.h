/* Computations that leave the event-loop thread. For the agent's stack. */
#ifndef WEFT_JS_WORK_H
#define WEFT_JS_WORK_H

#include "js/bind.h"

/**
 * struct js_work_type - a computation that leaves the event-loop thread
 * @run:    on a background thread; it may use @data, and nothing of the agent's. If it can be long,
 *          it calls weft_work_poll(), and gives up when that says so.
 * @finish: on the agent's stack; what it returns or throws settles the promise
 * @free:   frees @data, at the end or after a kill
 * @submit: in place of @run, for work that has a queue of its own. That sets @work->cpu_ns and calls
 *          @work's callbacks as weft_work_submit() would have, and always its done().
 * @cancel: with @submit: have it end soon
 * @is_output: with @submit: others can see what it does, so it waits for the output gate
 */
struct js_work_type {
	void (*run)(void *data);
	JSValue (*finish)(JSContext *ctx, void *data);
	void (*free)(void *data);
	void (*submit)(void *data, struct weft_work *work);
	void (*cancel)(void *data);
	bool is_output;
};

/**
 * js_work() - start a computation, whose time counts as script time
 * @data: holds memory from malloc(), not the ledger, with a charge for all that @type will use.
 *        Unless this throws, it takes both over.
 *
 * The computation is cancelled when its operation ends, and stays charged until it has stopped.
 *
 * Return: the promise.
 */
JSValue js_work(JSContext *ctx, const struct js_work_type *type, struct js_native *data);

/**
 * js_work_wait() - run @type's @run on a background thread, while only other agents run on this one
 * @data: as for js_work(), but the caller has it again afterwards
 *
 * This is for a library call that cannot be preempted, behind an API that must answer at once.
 *
 * Return: false if there was no memory to start it, and @type has no @run to call in its place.
 */
bool js_work_wait(const struct js_work_type *type, struct js_native *data);

#endif
