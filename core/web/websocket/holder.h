/*
 * A holder keeps a WebSocket for the host, so that the socket can outlive the instances that use it.
 *
 * This header knows no engine. The host reads, sends and closes through @end, with <weft/websocket.h>.
 * "web/websocket/websocket.h" fills a holder in, and makes the objects through which scripts use it.
 */
#ifndef WEFT_WEB_WEBSOCKET_HOLDER_H
#define WEFT_WEB_WEBSOCKET_HOLDER_H

#include <weft/websocket.h>

#define WEB_SOCKET_HOLDERS_FULL "the tenant's hibernating WebSockets fill its memory limit"

/**
 * struct web_socket_holder - its owner provides the memory, which stays in place until the release
 * @end:        held, on the owner's thread
 * @attachment: what serializeAttachment() was last given, as a structured clone; from malloc()
 * @size:       for its owner to set: what else that keeps for it, which is charged with it
 * @object:     the data of the WebSocket that stands for it in a live instance, or NULL
 */
struct web_socket_holder {
	struct weft_ws *end;
	struct weft_str attachment;
	size_t size;
	struct web_socket *object;
};

/** web_socket_holder_forget() - close the WebSocket that stands for it, but not its end. Any stack. */
void web_socket_holder_forget(struct web_socket_holder *holder);

/**
 * web_socket_holder_release() - weft_ws_release() its end, and free what it has. Context: any stack.
 *
 * A WebSocket that stands for it is closed from then on, and keeps its attachment.
 */
void web_socket_holder_release(struct web_socket_holder *holder, enum weft_ws_code code,
			       const char *reason);

#endif
