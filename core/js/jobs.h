/* The engine's jobs, in the scopes' rings. All of it is for the agent's own stack. */
#ifndef WEFT_JS_JOBS_H
#define WEFT_JS_JOBS_H

#include "js/realm.h"

/** js_jobs_setup() - route every job of @heap through the calling thread's queue */
void js_jobs_setup(struct js_heap *heap);

/**
 * js_microtask_enqueue() - call @function with no arguments in a microtask of the current scope
 *
 * Return: 0. If the ring cannot grow, the agent is killed for want of memory.
 */
int js_microtask_enqueue(JSContext *ctx, JSValueConst function);

#endif
