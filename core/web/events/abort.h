/*
 * AbortSignal, for the APIs that take one. Each @signal must pass web_is_signal().
 *
 * Built-in JavaScript has the same in "native:abort"; see abort.d.ts.
 */
#ifndef WEFT_WEB_ABORT_H
#define WEFT_WEB_ABORT_H

#include "js/bind.h"

extern struct js_class web_signal_class;

static inline bool web_is_signal(JSValueConst value)
{
	return js_unwrap(value, &web_signal_class);
}

JSValue web_signal_new(JSContext *ctx);

/** web_signal_dependent() - a signal that aborts when any of @sources does, or already has */
JSValue web_signal_dependent(JSContext *ctx, int count, JSValueConst *sources);

bool web_signal_aborted(JSValueConst signal);

/** web_signal_reason() - borrowed; undefined until it is aborted */
JSValueConst web_signal_reason(JSValueConst signal);

/**
 * web_signal_abort() - run the algorithms, then the listeners; nothing, if it is aborted already
 * @reason: borrowed; undefined stands for a new AbortError
 */
void web_signal_abort(JSContext *ctx, JSValueConst signal, JSValueConst reason);

struct web_abort_algorithm;

/* It is off the signal by then, and may be freed. It leaves no exception pending. */
typedef void web_abort_fn(JSContext *ctx, struct web_abort_algorithm *algorithm,
			  JSValueConst reason);

/* Embed it in what is to be aborted. All zeroes, it is on no signal. */
struct web_abort_algorithm {
	struct weft_list link;
	struct web_signal *signal;
	web_abort_fn *run;
};

/**
 * web_signal_add() - have @run called when @signal, which is not aborted yet, aborts
 *
 * It takes no reference to @signal: keep one for as long as the algorithm should stand.
 */
void web_signal_add(JSValueConst signal, struct web_abort_algorithm *algorithm, web_abort_fn *run);

/**
 * web_signal_remove() - harmless if @algorithm is on no signal, or if its signal has been freed
 *
 * Context: the agent's stack, as in a finalizer or &js_op_type.drop. A kill need not call it.
 */
void web_signal_remove(struct web_abort_algorithm *algorithm);

#endif
