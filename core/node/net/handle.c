/* "native:tcp": the object through which script works a socket; see native.d.ts. */
#include <arpa/inet.h>
#include <math.h>
#include <netinet/tcp.h>

#include "js/gate.h"
#include "js/module.h"
#include "node/net/net.h"
#include "node/net/socket.h"

/* Up to this much output, a write counts as done at once, so that small ones leave together. */
#define OUTPUT_LIMIT (128 * KIB)

enum option {
	NO_DELAY,
	KEEP_ALIVE,
	RESET,
};

extern struct js_class node_socket_class;

/* Every method does nothing once the socket is closed. */
static struct node_socket *socket_of(JSValueConst self)
{
	struct node_socket_handle *handle = js_unwrap(self, &node_socket_class);

	return handle ? handle->socket : NULL;
}

static int heed_gate(JSContext *ctx, JSValueConst self)
{
	struct node_socket *socket = js_gate_is_shut(ctx) ? socket_of(self) : NULL;

	return socket ? node_socket_gate(socket) : 0;
}

static JSValue socket_write(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct node_socket *socket;
	struct weft_str bytes;

	if (heed_gate(ctx, self))
		return JS_EXCEPTION;
	socket = socket_of(self);
	if (!socket)
		return JS_FALSE;
	if (node_lease_renew(socket) || js_to_bytes(ctx, argv[0], &bytes))
		return JS_EXCEPTION;
	if (node_socket_is_open(socket)) {
		weft_buf_add_str(socket->gated ? &socket->held :
						 weft_transport_output(&socket->transport),
				 bytes);
		socket->written += bytes.len;
		socket->awaits_drain |=
			socket->gated || weft_transport_unsent(&socket->transport) >= OUTPUT_LIMIT;
	}
	node_socket_note_traffic(socket);
	node_socket_update(socket);
	return JS_NewBool(ctx, node_socket_is_open(socket) && !socket->awaits_drain);
}

static JSValue socket_claim(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct node_socket *socket = socket_of(self);

	if (!socket)
		return JS_UNDEFINED;
	if (node_lease_renew(socket))
		return JS_EXCEPTION;
	node_socket_update(socket);
	return JS_UNDEFINED;
}

static JSValue socket_shutdown(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct node_socket *socket;

	if (heed_gate(ctx, self))
		return JS_EXCEPTION;
	socket = socket_of(self);
	if (!socket || !node_socket_is_open(socket))
		return JS_FALSE;
	socket->shuts_later = socket->gated;
	if (!socket->gated)
		weft_transport_shutdown(&socket->transport);
	socket->shut = true;
	socket->awaits_drain = socket->gated || weft_transport_unsent(&socket->transport);
	node_socket_update(socket);
	return JS_NewBool(ctx, !socket->awaits_drain);
}

static JSValue socket_close(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct node_socket *socket = socket_of(self);

	if (socket)
		node_socket_close(socket);
	return JS_UNDEFINED;
}

static JSValue socket_set_flag(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			       int offset)
{
	struct node_socket *socket = socket_of(self);

	if (socket) {
		*(bool *)((char *)socket + offset) = JS_ToBool(ctx, argv[0]);
		node_socket_update(socket);
	}
	return JS_UNDEFINED;
}

static JSValue socket_set_timeout(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct node_socket *socket;
	double ms;

	if (JS_ToFloat64(ctx, &ms, argv[0]))
		return JS_EXCEPTION;
	socket = socket_of(self);
	if (!socket)
		return JS_UNDEFINED;
	socket->timeout = (uint64_t)(fmin(fmax(ms, 0), INT32_MAX) * WEFT_MSEC);
	weft_timer_stop(js_io(), &socket->timer);
	node_socket_note_traffic(socket);
	return JS_UNDEFINED;
}

/* As in Node, an option that the kernel refuses is passed over. */
static JSValue socket_set_option(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
				 int option)
{
	struct node_socket *socket;
	int32_t value;
	int fd;

	if (JS_ToInt32(ctx, &value, argv[0]))
		return JS_EXCEPTION;
	socket = socket_of(self);
	if (!socket || !node_socket_is_open(socket))
		return JS_UNDEFINED;
	fd = weft_socket_fd(socket->transport.socket);
	if (option == NO_DELAY) {
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &value, sizeof(value));
	} else if (option == RESET) {
		setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
			   sizeof(struct linger));
	} else {
		setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ value >= 0 }, sizeof(int));
		if (value > 0)
			setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &value, sizeof(value));
	}
	return JS_UNDEFINED;
}

static JSValue socket_address(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
			      int local)
{
	struct node_socket *socket = socket_of(self);
	JS_AUTO JSValue result = JS_UNDEFINED;
	union weft_addr addr;

	if (!socket || !socket->connected)
		return JS_UNDEFINED;
	addr = socket->addr;
	if (local &&
	    (!node_socket_is_open(socket) || getsockname(weft_socket_fd(socket->transport.socket),
							 &addr.any, &(socklen_t){ sizeof(addr) })))
		return JS_UNDEFINED;
	result = JS_NewObject(ctx);
	if (JS_IsException(result) || node_set(ctx, result, "address", node_ip_text(ctx, &addr)) ||
	    node_set(ctx, result, "family",
		     JS_NewString(ctx, addr.any.sa_family == AF_INET ? "IPv4" : "IPv6")) ||
	    node_set(ctx, result, "port", JS_NewInt32(ctx, ntohs(addr.v4.sin_port))))
		return JS_EXCEPTION;
	return js_take(&result);
}

static void handle_finalize(JSRuntime *rt, void *data)
{
	struct node_socket_handle *handle = data;

	if (handle->socket)
		node_socket_orphan(handle->socket);
	JS_FreeValueRT(rt, handle->listener);
}

static void handle_mark(JSRuntime *rt, void *data, JS_MarkFunc *mark)
{
	JS_MarkValue(rt, ((struct node_socket_handle *)data)->listener, mark);
}

static const JSCFunctionListEntry members[] = {
	JS_METHOD("write", 1, socket_write),
	JS_METHOD("claim", 0, socket_claim),
	JS_METHOD("shutdown", 0, socket_shutdown),
	JS_METHOD("close", 0, socket_close),
	JS_METHOD("setTimeout", 1, socket_set_timeout),
	JS_METHOD_MAGIC("setReading", 1, socket_set_flag, offsetof(struct node_socket, reading)),
	JS_METHOD_MAGIC("setReferenced", 1, socket_set_flag,
			offsetof(struct node_socket, referenced)),
	JS_METHOD_MAGIC("setNoDelay", 1, socket_set_option, NO_DELAY),
	JS_METHOD_MAGIC("setKeepAlive", 1, socket_set_option, KEEP_ALIVE),
	JS_METHOD_MAGIC("resetAtClose", 1, socket_set_option, RESET),
	JS_METHOD_MAGIC("remote", 0, socket_address, false),
	JS_METHOD_MAGIC("local", 0, socket_address, true),
};

JS_CLASS(node_socket_class) = {
	.name = "TCP",
	.size = sizeof(struct node_socket_handle),
	JS_MEMBERS(members),
	.finalize = handle_finalize,
	.mark = handle_mark,
};

static JSValue tcp_connect(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str host = js_to_usv_string(ctx, argv[0]);
	JS_AUTO JSValue object = JS_UNDEFINED;
	struct node_socket_handle *handle;
	int32_t port, version;
	sa_family_t family;

	if (!host.data || JS_ToInt32(ctx, &port, argv[1]) || JS_ToInt32(ctx, &version, argv[2]))
		return JS_EXCEPTION;
	object = js_new(ctx, &node_socket_class, JS_UNDEFINED, &handle);
	if (JS_IsException(object))
		return JS_EXCEPTION;
	handle->self = object;
	handle->listener = JS_DupValue(ctx, argv[3]);
	family = version == 4 ? AF_INET : AF_INET6;
	if (node_socket_open(ctx, handle, host, port, version ? family : 0))
		return JS_EXCEPTION;
	return js_take(&object);
}

static const JSCFunctionListEntry functions[] = {
	JS_CFUNC_DEF("connect", 4, tcp_connect),
	JS_CFUNC_DEF("afterClose", 2, node_after_close),
	JS_CFUNC_DEF("parseIP", 1, node_parse_ip),
	JS_CFUNC_DEF("formatIP", 1, node_format_ip),
};

JS_MODULE("native:tcp", JS_EXPORTS(functions));
