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
 * @abandon: optional; its request is ending first, and it may run script to say so. Afterwards it
 *           is ended, and its promise is rejected if that is still pending.
 * @stop:    optional; lets go of all that is native. Called once however it ends, by a kill too,
 *           so it touches no JS value.
 * @drop:    optional; frees its JS values. Called after @stop, but not by a kill.
 */
struct js_op_type {
	size_t size;
	enum weft_task_source source;
	bool lasting;
	void (*run)(struct js_op *op);
	void (*abandon)(struct js_op *op);
	void (*stop)(struct js_op *op);
	void (*drop)(struct js_op *op);
};

/**
 * struct js_op - for timers and holding, see <weft/task.h>
 * @promise: for its user, and freed with it
 * @context: the async context in which it was started, and in which its run() runs
 * @output:  set by its user: about how many bytes it keeps in memory until a reader takes them
 * @chosen:  it is among those that are being abandoned
 */
struct js_op {
	struct weft_op base;
	struct weft_resource resource;
	const struct js_op_type *type;
	JSContext *ctx;
	struct js_promise promise;
	JSValue context;
	size_t output;
	unsigned int running;
	bool ended, chosen;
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

/**
 * js_op_claim() - the running code begins a new wait on @op, which it may not have started
 *
 * If that code has had its activity's earlier work frozen, @op no longer counts as earlier work.
 */
void js_op_claim(struct js_op *op);

/** js_op_wake() - Context: any stack of the agent's thread */
static inline void js_op_wake(struct js_op *op)
{
	weft_op_wake(&op->base);
}

/* The end of a request. These are for the agent's stack, in a task with no script under it. */

/**
 * js_abandon_ops() - end the operations of @activity, which is current, and reject their promises
 *
 * Script gets to clean up, and what that starts is abandoned in turn, for a bounded number of
 * rounds. No rejection that comes of this is reported as unhandled.
 */
void js_abandon_ops(struct weft_activity *activity);

/** js_abandon_output() - the same, once, for just the operations that have &js_op.output */
void js_abandon_output(struct weft_activity *activity);

/** js_output_of() - the sum of &js_op.output over @activity. Context: any stack. */
size_t js_output_of(struct weft_activity *activity);

/** js_abandoning() - whether the running code is cleaning up, so that what it starts is in vain */
static inline bool js_abandoning(void)
{
	return weft_activity_current(weft_scope_top)->ending;
}

/** js_abandon_reason() - the error with which an abandoned operation fails */
JSValue js_abandon_reason(JSContext *ctx);

#endif
