/* What the native parts of service bindings share. All is for the agent's stack. */
#ifndef WEFT_WORKERS_SERVICES_INTERNAL_H
#define WEFT_WORKERS_SERVICES_INTERNAL_H

#include "workers/function_internal.h"
#include "workers/services/service.h"

#define SERVICES_MODULE(name) "workers/services/" name ".js"

/* The most that the arguments of one call, or its result, may take. */
#define SERVICE_MAX_MESSAGE (32 * MIB)

/* binding.c */

/* The data of a ServiceAddress, which no user's script sees: whom a binding calls. */
extern struct js_class service_address_class;

/**
 * service_start() - as &service_ops.start, for the running call
 * @address: the data of a ServiceAddress, from which @request is completed
 */
struct service_call *service_start(JSContext *ctx, const void *address,
				   struct service_request *request,
				   const struct weft_http_call_ops *ops, void *user);
void service_feed(JSContext *ctx, struct service_call *call, struct weft_pipe *pipe);
void service_leave(JSContext *ctx, struct service_call *call, int error);

/** service_throw() - throw for what &weft_http_call_ops.failed was given */
void service_throw(JSContext *ctx, int error, struct weft_str message);

/* wire.c */

/** wire_accept() - the target's end of a session, which borrows @input until wire_detach() */
JSValue wire_accept(JSContext *ctx, struct session_input *input);

void wire_detach(JSContext *ctx, JSValue wire);

/** wire_take_reply() - the message that can go with the answer, for the caller to free; or NULL */
struct web_clone *wire_take_reply(JSValueConst wire);

/** wire_hang_up() - tell the script at the target's end that the caller has left */
void wire_hang_up(JSContext *ctx, JSValueConst wire);

#endif
