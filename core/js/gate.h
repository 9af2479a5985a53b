/*
 * Output gates. Code that works for a Durable Object may send nothing while that has writes which are
 * not on disk, and nothing at all once those have failed. So whatever lets data leave an agent asks
 * here first. All other code finds the gate open. For the agent's stack.
 *
 * Each of these may run a tenant's script, as a getter does.
 */
#ifndef WEFT_JS_GATE_H
#define WEFT_JS_GATE_H

#include "js/op.h"

/** js_gate_is_shut() - whether what the running code sends now must wait, or fail */
bool js_gate_is_shut(JSContext *ctx);

/**
 * js_gate_after() - call @passed once what has been written so far is on disk, or has failed
 * @data: for @passed, and kept alive for it
 *
 * The gate must be shut. It stays so until @passed has been called, so outputs keep their order.
 * That is never from inside this call. If the object is reset first, @passed is given the error.
 *
 * Return: 0, or -1 if it threw.
 */
int js_gate_after(JSContext *ctx, js_settled_fn *passed, JSValueConst data);

/**
 * js_gate_op() - js_gate_after() for an operation, which is not called if it has ended by then
 * @passed: is given the error, or NULL
 */
int js_gate_op(struct js_op *op, void (*passed)(struct js_op *op, JSValueConst *error));

/**
 * js_gate_call() - call @method, which takes up to three arguments and gives a promise, once output may leave
 *
 * Return: a promise for its result.
 */
JSValue js_gate_call(JSContext *ctx, JSCFunction *method, JSValueConst self, int argc,
		     JSValueConst *argv);

#endif
