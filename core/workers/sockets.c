/* What a function's WebSockets take from its flags and its host, and tell that of its calls. */
#include "web/websocket/websocket.h"
#include "workers/function_internal.h"

struct weft_ws_account *function_sockets(struct js_realm *realm)
{
	struct function *function = realm->user;

	return function->ops->sockets(function);
}

unsigned int function_socket_rules(struct js_realm *realm)
{
	const struct function *function = realm->user;
	const struct compatibility *flags = function->source.compatibility;

	/* A function with no config has no date to keep to, and gets what is least trouble. */
	if (!flags->date)
		return WEB_SOCKET_REPLIES | WEB_SOCKET_SHORT_REASONS;
	return (compatibility_has(flags, COMPATIBILITY_SOCKET_BLOBS) ? WEB_SOCKET_BLOBS : 0) |
	       (compatibility_has(flags, COMPATIBILITY_SOCKET_REPLIES) ? WEB_SOCKET_REPLIES : 0) |
	       (compatibility_has(flags, COMPATIBILITY_SOCKET_REASONS) ? WEB_SOCKET_SHORT_REASONS :
									 0);
}

bool call_serves_socket(struct call *call)
{
	return web_sockets_serve(&call->activity);
}

void call_interrupt_sockets(struct call *call, enum weft_ws_code code, const char *reason)
{
	web_sockets_interrupt(&call->activity, code, reason);
}
