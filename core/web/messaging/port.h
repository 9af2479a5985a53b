/* MessagePort, and the ports that a Worker object and a worker's global have within them. */
#ifndef WEFT_WEB_PORT_H
#define WEFT_WEB_PORT_H

#include "web/events/event.h"
#include "web/messaging/channel.h"

/**
 * struct web_port - begins the data of each class that has a port within it
 * @end:      NULL unless it is entangled; @resource is then on its heap's ledger
 * @detached: it has been closed or transferred
 */
struct web_port {
	struct web_target target;
	struct web_end *end;
	struct weft_resource resource;
	bool detached;
};

extern struct js_class web_port_class;

/** web_port_attach() - make @port the owner of @end */
void web_port_attach(JSContext *ctx, struct web_port *port, struct web_end *end);

/** web_port_new() - an object of @class. Given @end, it takes *@end unless it throws. */
JSValue web_port_new(JSContext *ctx, const struct js_class *class, void **end);

/** web_port_entangle() - two new MessagePorts, which the caller frees even if this returns -1 */
int web_port_entangle(JSContext *ctx, JSValue ports[2]);

/** web_port_detach() - move its end, with what waits there, to *@end; with no @end, close it */
void web_port_detach(struct web_port *port, void **end);

/** web_port_start() - have @receive called with @object for each message; 0, or -1 */
int web_port_start(JSContext *ctx, JSValueConst object, web_receive_fn *receive);

/** web_port_send() - send @clone, which is consumed */
void web_port_send(JSContext *ctx, struct web_port *port, struct web_clone *clone);

/** web_port_post() - postMessage() for an object of any such class */
JSValue web_port_post(JSContext *ctx, JSValueConst object, int argc, JSValueConst *argv);

/** web_port_finalize() - for &js_class.finalize */
void web_port_finalize(JSRuntime *rt, void *port);

/** web_fire_message() - `message` with @clone's value at @target, or else `messageerror` */
void web_fire_message(JSContext *ctx, JSValueConst target, struct web_clone *clone);

#endif
