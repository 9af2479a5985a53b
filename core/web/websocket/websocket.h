/* WebSocket objects, for the parts that hand their ends on or keep them. */
#ifndef WEFT_WEB_WEBSOCKET_H
#define WEFT_WEB_WEBSOCKET_H

#include "js/bind.h"
#include "web/websocket/holder.h"

extern struct js_class web_socket_class;

/* For &js_realm_ops.socket_rules. A realm that has no such operation follows them all. */
enum web_socket_rule {
	WEB_SOCKET_BLOBS = 1 << 0,   /* binaryType starts as "blob" */
	WEB_SOCKET_REPLIES = 1 << 1, /* a close is answered for the script */
	WEB_SOCKET_SHORT_REASONS = 1
				   << 2, /* close() refuses a reason that is too long for a frame */
};

/** web_socket_account() - the account of the running agent's sockets; NULL if it threw */
struct weft_ws_account *web_socket_account(JSContext *ctx);

/** web_socket_from_end() - a WebSocket that takes the loose *@end, and clears that unless it throws */
JSValue web_socket_from_end(JSContext *ctx, struct weft_ws **end);

/**
 * web_socket_take_end() - the loose end of a WebSocket, for the answer to a request
 *
 * It calls no engine unless it throws. Return: NULL, with a TypeError, if that has been used.
 */
struct weft_ws *web_socket_take_end(JSContext *ctx, JSValueConst socket);

/**
 * web_socket_give_to_holder() - accept @socket for the host, and fill in @holder
 * @readable, @user: as for weft_ws_hold()
 *
 * No engine is called after @holder has been filled in. @socket fires no event from then on.
 *
 * Return: 0, or -1 with a TypeError unless it is a WebSocket that has not been accepted or used.
 */
int web_socket_give_to_holder(JSContext *ctx, JSValueConst socket, struct web_socket_holder *holder,
			      void (*readable)(void *user), void *user);

/**
 * web_socket_of_holder() - the WebSocket that stands for @holder, which is made if there is none
 *
 * It stays the same object for as long as the realm and the holder last. The caller must keep @holder
 * from being released during this call, in which the agent may be set aside.
 */
JSValue web_socket_of_holder(JSContext *ctx, struct web_socket_holder *holder);

/** web_socket_holder_of() - the holder that @value stands for; or NULL, with no throw */
struct web_socket_holder *web_socket_holder_of(JSValueConst value);

/** web_socket_data() - a string for a text or a reason, and an ArrayBuffer for bytes */
JSValue web_socket_data(JSContext *ctx, const struct weft_ws_message *message);

/** web_socket_replies_to_close() - whether the realm's flags have a close answered for the script */
bool web_socket_replies_to_close(JSContext *ctx);

/* These two are about the sockets that @activity has accepted. Context: any stack. */

/** web_sockets_serve() - whether one is open whose twin has been the answer to a request */
bool web_sockets_serve(struct weft_activity *activity);

/** web_sockets_interrupt() - weft_ws_interrupt() each */
void web_sockets_interrupt(struct weft_activity *activity, enum weft_ws_code code,
			   const char *reason);

#endif
