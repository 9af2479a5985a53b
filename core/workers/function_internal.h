/* What the files that run a function share. All is for the agent's stack. */
#ifndef WEFT_WORKERS_FUNCTION_INTERNAL_H
#define WEFT_WORKERS_FUNCTION_INTERNAL_H

#include "sched/expect.h"
#include "workers/trigger.h"

/* NULL under weft-load, whose realms have a function's globals and no host. */
static inline struct function *function_of(JSContext *ctx)
{
	return js_realm(ctx)->user;
}

/* `weft run` may import cloudflare:workers too, and has no function. */
static inline struct function *function_if_any(JSContext *ctx)
{
	return js_realm(ctx)->exposure == JS_IN_FUNCTION ? function_of(ctx) : NULL;
}

/* function.c */

/** function_handler() - the function's handler for @trigger; no object if it has none */
JSValueConst function_handler(const struct function *function, const struct trigger *trigger);

/** function_print_error() - print @error with its stack, after @prefix; @call may be NULL */
void function_print_error(struct function *function, struct call *call, const char *prefix,
			  JSValueConst error);

/**
 * function_check_error() - kill the agent if @error is one that script cannot catch
 *
 * The engine throws those when it is refused memory, or a string grows past its limit. They skip
 * every `finally` and reject no promise, so what waited for that script would wait for ever.
 */
void function_check_error(struct function *function, JSValueConst error);

/* module_kinds.c */

/** function_read_module() - as &js_realm_ops.load, for a @module that has no error */
JSValue function_read_module(JSContext *ctx, const struct function_module *module);

/* node_host.c */

/** function_host_node() - stand behind the node: modules, and add the globals that its flags ask for */
int function_host_node(struct function *function);

/* entrypoint.c */

/** function_has_entrypoints() - 1 if it exports one by name or as a class, else 0; -1 if it threw */
int function_has_entrypoints(struct function *function);

/** call_entrypoint() - run the handler of @call, whose argument and context have been made */
JSValue call_entrypoint(struct call *call);

/** call_note_thrown() - fill in &call_address.thrown, if @error can be put into words */
void call_note_thrown(struct call *call, JSValueConst error);

/* context.c */

JSValue context_new(JSContext *ctx, struct call *call);

/** context_call() - the call of @context, or NULL once that has finished */
struct call *context_call(JSValueConst context);

/** context_wait_until() - what ctx.waitUntil(@promise) does; @context is undefined once finished */
JSValue context_wait_until(JSContext *ctx, JSValueConst context, JSValueConst promise);

/** context_free() - part @context from its call, and drop the reference */
void context_free(JSContext *ctx, JSValue context);

/* dependents.c */

/** call_note_waiter() - @dependent relies on @call until @promise settles, if that is not undefined */
void call_note_waiter(struct call *call, struct call *dependent, JSValueConst promise);

/* sockets.c: two of &struct js_realm_ops. */

struct weft_ws_account *function_sockets(struct js_realm *realm);
unsigned int function_socket_rules(struct js_realm *realm);

#endif
