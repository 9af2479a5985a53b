/*
 * Pending work of a script: a timer, a fetch, a port, a computation on another thread.
 *
 * An operation belongs to the realm that started it: that realm's scope runs its task, and it ends
 * with the request or nested run for which it was started. I/O callbacks record what happened in it
 * and call js_op_wake(); its run() then tells the script.
 */
#ifndef WEFT_JS_OP_H
#define WEFT_JS_OP_H

#include "js/bind.h"

struct js_op;

/**
 * struct js_op_type
 * @size:    of the struct that begins with a &struct js_op
 * @source:  of its task. WEFT_SOURCE_PUMP also runs during a nested run, so it may settle promises
 *           but not call back.
 * @lasting: it belongs to its realm, and does not end with a request
 * @run:     its task. No script is under it, so each js_call() ends with a checkpoint.
 * @stop:    optional; lets go of all that is native. Called once however it ends, by a kill too,
 *           so it touches no JS value.
 * @drop:    optional; frees its JS values. Called after @stop, but not by a kill.
 */
struct js_op_type {
	size_t size;
	enum weft_task_source source;
	bool lasting;
	void (*run)(struct js_op *op);
	void (*stop)(struct js_op *op);
	void (*drop)(struct js_op *op);
};

/* @promise is for its user, and is freed with it. For timers and holding, see <weft/task.h>. */
struct js_op {
	struct weft_op base;
	struct weft_resource resource;
	const struct js_op_type *type;
	JSContext *ctx;
	struct js_promise promise;
	unsigned int running;
	bool ended;
};

/** js_op_new() - a zeroed operation that holds its scope open. Return: NULL if it threw. */
void *js_op_new(JSContext *ctx, const struct js_op_type *type);

/** js_op_end() - stop, drop and free it; inside its own run(), the last two wait for the return */
void js_op_end(struct js_op *op);

/* Between these, as inside its run(), an operation that ends is not yet dropped or freed. */
static inline void js_op_pin(struct js_op *op)
{
	op->running++;
}

void js_op_unpin(struct js_op *op);

/** js_op_wake() - Context: any stack of the agent's thread */
static inline void js_op_wake(struct js_op *op)
{
	weft_op_wake(&op->base);
}

#endif
