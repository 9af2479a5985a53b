/* Computations that leave the event-loop thread. For the agent's stack. */
#ifndef WEFT_JS_WORK_H
#define WEFT_JS_WORK_H

#include "js/bind.h"

/**
 * struct js_work_type - a computation that leaves the event-loop thread
 * @run:    on a background thread; it may use @data, and nothing of the agent's
 * @finish: on the agent's stack; what it returns or throws settles the promise
 * @free:   frees @data, at the end or after a kill
 */
struct js_work_type {
	void (*run)(void *data);
	JSValue (*finish)(JSContext *ctx, void *data);
	void (*free)(void *data);
};

/**
 * js_work() - start a computation, whose time counts as script time
 * @data: from malloc(), not the ledger; it is consumed even if this throws
 * @size: what to charge for it meanwhile
 *
 * Return: the promise.
 */
JSValue js_work(JSContext *ctx, const struct js_work_type *type, void *data, size_t size);

#endif
