/* A TCP socket's life. I/O callbacks record what came, and each of its tasks tells script one thing. */
#include "node/net/socket.h"

#include <errno.h>

#include "js/context.h"
#include "js/gate.h"
#include "node/net/net.h"
#include "web/fetch/network.h"
#include "web/workerd.h"

/* With this much input that script has not taken, the peer is held back. */
#define INPUT_LIMIT (128 * KIB)
#define MAX_CHUNK (64 * KIB)
#define LAST_OUTPUT_NS (30 * WEFT_SEC)
#define USER_RESET "the Durable Object that used it has been reset"

/*
 * The kernel does all sockets' work in one system call, outside any task, so no clock can tell whose
 * it was. A socket's user is charged about what a connection, a packet and a KiB cost there.
 */
#define CONNECTION_NS (20 * WEFT_USEC)
#define PACKET_NS (2 * WEFT_USEC)
#define KIB_NS 400

static size_t unread(const struct node_socket *socket)
{
	return socket->input.len - socket->taken;
}

static size_t unsent(const struct node_socket *socket)
{
	return node_socket_is_open(socket) ? weft_transport_unsent(&socket->transport) : 0;
}

static enum node_socket_event next_event(const struct node_socket *socket)
{
	/* Nothing is run for a request that has ended, until the socket is known to be of use. */
	if (socket->use.unchecked && !socket->eof && !socket->shut)
		return NODE_SOCKET_NOTHING;
	if (socket->connected && !socket->told_connected)
		return NODE_SOCKET_CONNECTED;
	if (socket->awaits_drain && node_socket_is_open(socket) && !unsent(socket) &&
	    !socket->gated)
		return NODE_SOCKET_DRAINED;
	if (unread(socket) && (socket->reading || socket->error || socket->expired))
		return NODE_SOCKET_DATA;
	if (socket->eof && !socket->told_eof && !unread(socket))
		return NODE_SOCKET_END;
	if (socket->error)
		return NODE_SOCKET_FAILED;
	if (socket->expired)
		return NODE_SOCKET_EXPIRED;
	return socket->timed_out ? NODE_SOCKET_TIMEOUT : NODE_SOCKET_NOTHING;
}

/* In a function, any request may be waiting for what an open socket brings. */
static bool holds(const struct node_socket *socket)
{
	if (socket->hosted)
		return socket->handle;
	if (!socket->handle)
		return unsent(socket);
	return socket->referenced && (!socket->connected || unsent(socket) ||
				      (!socket->eof && unread(socket) < INPUT_LIMIT));
}

void node_socket_update(struct node_socket *socket)
{
	enum node_socket_event event = socket->handle ? next_event(socket) : NODE_SOCKET_NOTHING;
	bool over = !socket->handle || socket->eof || socket->error || socket->expired;
	bool last = event == NODE_SOCKET_END || event == NODE_SOCKET_FAILED;
	struct weft_task *task = &socket->op.base.task;

	if (node_socket_is_open(socket))
		weft_transport_pause(&socket->transport, unread(socket) >= INPUT_LIMIT);
	weft_op_hold(&socket->op.base, holds(socket));
	/* A client that reconnects sets a timer, which must not end with whichever request came by. */
	task->activity = last && socket->use.shared ? 0 : node_lease_holder(socket);
	/* A frozen instance hears of the end too, or its pool would hand out a dead connection. */
	if (over && socket->hosted && task->document) {
		task->document = NULL;
		weft_task_cancel(task);
	}
	if (event || (!socket->handle && !unsent(socket)))
		js_op_wake(&socket->op);
}

static void close_connection(struct node_socket *socket)
{
	weft_dial_stop(&socket->dial);
	weft_transport_close(&socket->transport);
	weft_timer_stop(js_io(), &socket->timer);
	web_turn_end(&socket->turn);
}

/* I/O callbacks. */

static void charge(struct node_socket *socket, uint64_t cpu_ns)
{
	struct weft_activity *activity = weft_activity_find(node_lease_holder(socket));
	struct weft_payer *payer = socket->agent->payer;

	if (payer)
		payer->ops->charge(payer, cpu_ns);
	if (activity)
		weft_activity_charge(activity, cpu_ns, cpu_ns);
}

static void on_failed(void *user, int error, const char *cause)
{
	struct node_socket *socket = user;

	socket->dialled = true;
	socket->error = error;
	socket->cause = cause;
	close_connection(socket);
	node_socket_update(socket);
}

static void on_connected(void *user)
{
	struct node_socket *socket = user;

	weft_dial_stop(&socket->dial);
	weft_transport_output(&socket->transport)->ledger = socket->input.ledger;
	socket->connected = true;
	charge(socket, CONNECTION_NS);
	node_socket_update(socket);
}

static void on_received(void *user, const char *data, size_t len)
{
	struct node_socket *socket = user;

	charge(socket, PACKET_NS + len * KIB_NS / KIB);
	if (!socket->handle)
		return;
	weft_buf_add(&socket->input, data, len);
	if (socket->input.failed)
		on_failed(socket, -ENOMEM, NULL);
	else
		node_socket_update(socket);
}

static void on_drained(void *user)
{
	struct node_socket *socket = user;

	charge(socket, PACKET_NS + socket->written * KIB_NS / KIB);
	socket->written = 0;
	node_socket_update(socket);
}

static void on_ended(void *user, int error)
{
	struct node_socket *socket = user;

	if (socket->dial) {
		error = error ?: -ECONNRESET;
		charge(socket, CONNECTION_NS);
		weft_dial_failed(socket->dial, error, strerror(-error));
	} else if (error) {
		on_failed(socket, error, NULL);
	} else {
		socket->eof = true;
		node_socket_update(socket);
	}
}

static const struct weft_socket_ops socket_ops = {
	.connected = on_connected,
	.received = on_received,
	.drained = on_drained,
	.ended = on_ended,
};

static void on_timer(struct weft_timer *timer)
{
	struct node_socket *socket = container_of(timer, struct node_socket, timer);
	uint64_t deadline = socket->active_at + socket->timeout;

	if (!socket->handle)
		close_connection(socket);
	else if (deadline > weft_now())
		weft_timer_start(js_io(), timer, deadline);
	else
		socket->timed_out = true;
	node_socket_update(socket);
}

void node_socket_note_traffic(struct node_socket *socket)
{
	node_keeper_touch(socket);
	socket->timed_out = false;
	if (!socket->timeout)
		return;
	socket->active_at = weft_now();
	if (!weft_timer_pending(&socket->timer))
		weft_timer_start(js_io(), &socket->timer, socket->active_at + socket->timeout);
}

/* The output gate. */

static void send_held(struct node_socket *socket)
{
	if (socket->held.failed) {
		on_failed(socket, -ENOMEM, NULL);
		return;
	}
	if (socket->held.len)
		weft_buf_add_str(weft_transport_output(&socket->transport),
				 weft_buf_str(&socket->held));
	if (socket->shuts_later)
		weft_transport_shutdown(&socket->transport);
	socket->shuts_later = false;
}

static void pass_gate(struct js_op *op, JSValueConst *error)
{
	struct node_socket *socket = container_of(op, struct node_socket, op);

	if (error && !socket->error)
		on_failed(socket, -ECONNABORTED, USER_RESET);
	if (--socket->gated)
		return;
	if (node_socket_is_open(socket))
		send_held(socket);
	weft_buf_free(&socket->held);
	if (!socket->dialled)
		js_op_wake(op);
	node_socket_update(socket);
}

int node_socket_gate(struct node_socket *socket)
{
	if (js_gate_op(&socket->op, pass_gate))
		return -1;
	socket->gated++;
	return 0;
}

/* Its task. */

static void dial(struct node_socket *socket)
{
	struct weft_http_client *client = web_http_client();
	const struct weft_dial_plan plan = {
		.io = js_io(),
		.dns = client ? weft_http_client_dns(client) : NULL,
		.host = socket->host,
		.port = socket->port,
		.family = socket->family,
		.policy = js_realm(socket->op.ctx)->settings.policy,
		.timeout = WEFT_DIAL_TIMEOUT,
		.transport = &socket->transport,
		.addr = &socket->addr,
		.ops = &socket_ops,
		.failed = on_failed,
		.user = socket,
	};
	int error = client ? weft_dial_start(&socket->dial, &plan) : -ENOMEM;

	socket->dialled = true;
	if (error)
		on_failed(socket, error, NULL);
}

/* No other agent may run during the copy, as more input would then move the bytes. */
static JSValue take_input(struct node_socket *socket)
{
	size_t len = min(unread(socket), MAX_CHUNK);
	struct weft_buf *input = &socket->input;
	JSValue chunk;

	weft_preempt_disable();
	chunk = JS_NewArrayBufferCopy(socket->op.ctx, (uint8_t *)input->data + socket->taken, len);
	weft_preempt_enable();
	socket->taken += len;
	if (!unread(socket)) {
		weft_buf_free(input);
		socket->taken = 0;
	} else if (socket->taken >= unread(socket)) {
		input->len = unread(socket);
		memmove(input->data, input->data + socket->taken, input->len);
		socket->taken = 0;
	}
	return chunk;
}

static JSValue failure(struct node_socket *socket)
{
	JSContext *ctx = socket->op.ctx;
	JS_AUTO JSValue error = node_net_error(ctx, node_errno_code(socket->error),
					       socket->cause ?: strerror(-socket->error));

	if (JS_IsException(error) ||
	    node_set(ctx, error, "errno", JS_NewInt32(ctx, socket->error)) ||
	    (socket->addr.any.sa_family &&
	     node_set(ctx, error, "address", node_ip_text(ctx, &socket->addr))))
		return JS_EXCEPTION;
	return js_take(&error);
}

/* Return: what goes with @event, which then counts as told. */
static JSValue take_event(struct node_socket *socket, enum node_socket_event event)
{
	switch (event) {
	case NODE_SOCKET_CONNECTED:
	case NODE_SOCKET_DATA:
		socket->told_connected = true;
		node_lease_note_answer(socket);
		node_socket_note_traffic(socket);
		return event == NODE_SOCKET_DATA ? take_input(socket) : JS_UNDEFINED;
	case NODE_SOCKET_DRAINED:
		socket->awaits_drain = false;
		node_socket_note_traffic(socket);
		break;
	case NODE_SOCKET_END:
		socket->told_eof = true;
		node_lease_note_answer(socket);
		break;
	case NODE_SOCKET_FAILED:
		return failure(socket);
	default:
		socket->timed_out = false;
	}
	return JS_UNDEFINED;
}

static void tell(struct node_socket *socket, enum node_socket_event event)
{
	JSContext *ctx = socket->op.ctx;
	JS_AUTO JSValue self = JS_DupValue(ctx, socket->handle->self);
	JS_AUTO JSValue listener = JS_DupValue(ctx, socket->handle->listener);
	JS_AUTO JSValue value = take_event(socket, event);
	JSValue outer = js_context_enter(ctx, node_lease_context(socket));

	if (event == NODE_SOCKET_FAILED || event == NODE_SOCKET_EXPIRED)
		js_op_end(&socket->op);
	else
		node_socket_update(socket);
	if (JS_IsException(value))
		js_report_exception(ctx);
	else
		js_callback(ctx, listener, self, 2,
			    (JSValueConst[]){ JS_NewInt32(ctx, event), value });
	js_context_leave(ctx, outer);
}

static void socket_run(struct js_op *op)
{
	struct node_socket *socket = container_of(op, struct node_socket, op);
	enum node_socket_event event;

	if (!socket->handle) {
		if (!unsent(socket))
			js_op_end(op);
		return;
	}
	if (!socket->dialled && socket->turn.granted && !socket->gated)
		dial(socket);
	else if (!socket->dialled && !socket->turn.granted &&
		 !weft_timer_pending(&socket->turn.timer))
		on_failed(socket, -EMFILE, "too many sockets and fetches stayed open; close them");
	event = next_event(socket);
	if (event)
		tell(socket, event);
}

/* Its end. */

static void part_from_handle(struct node_socket *socket)
{
	if (socket->handle)
		socket->handle->socket = NULL;
	socket->handle = NULL;
	node_keeper_forget(socket);
}

void node_socket_close(struct node_socket *socket)
{
	js_op_pin(&socket->op);
	part_from_handle(socket);
	if (unsent(socket))
		weft_socket_flush(socket->transport.socket);
	if (unsent(socket) && !socket->awaits_drain) {
		socket->taken = 0;
		weft_buf_free(&socket->input);
		weft_timer_start(js_io(), &socket->timer, weft_now() + LAST_OUTPUT_NS);
		node_socket_update(socket);
		node_leases_end(socket);
	} else {
		js_op_end(&socket->op);
	}
	js_op_unpin(&socket->op);
}

void node_socket_break(struct node_socket *socket)
{
	socket->taken = 0;
	weft_buf_free(&socket->input);
	socket->told_connected = true;
	socket->eof = socket->shut = false;
	on_failed(socket, -ECONNABORTED, USER_RESET);
}

void node_socket_orphan(struct node_socket *socket)
{
	part_from_handle(socket);
	if (unsent(socket))
		weft_socket_flush(socket->transport.socket);
	close_connection(socket);
	node_socket_update(socket);
}

static void socket_stop(struct js_op *op)
{
	struct node_socket *socket = container_of(op, struct node_socket, op);

	part_from_handle(socket);
	close_connection(socket);
}

static void socket_drop(struct js_op *op)
{
	struct node_socket *socket = container_of(op, struct node_socket, op);

	weft_buf_free(&socket->input);
	weft_buf_free(&socket->held);
	node_leases_end(socket);
}

static const struct js_op_type socket_type = {
	.size = sizeof(struct node_socket),
	.source = WEFT_SOURCE_NETWORK,
	.lasting = true,
	.run = socket_run,
	.stop = socket_stop,
	.drop = socket_drop,
};

int node_socket_open(JSContext *ctx, struct node_socket_handle *handle, struct weft_str host,
		     uint16_t port, sa_family_t family)
{
	bool gated = js_gate_is_shut(ctx);
	struct node_socket *socket = js_op_new(ctx, &socket_type);

	if (!socket)
		return -1;
	weft_list_init(&socket->use.leases);
	weft_list_init(&socket->use.link);
	weft_timer_init(&socket->timer, on_timer);
	socket->agent = weft_agent_self;
	socket->handle = handle;
	handle->socket = socket;
	socket->input.ledger = socket->held.ledger = js_ledger(ctx);
	socket->hosted = web_like_workerd(ctx);
	socket->referenced = true;
	socket->port = port;
	socket->family = family;
	/* A request's stores often refer to its client, which would then never be garbage. */
	js_assign(ctx, &socket->op.context, JS_UNDEFINED);
	if (node_lease_first(socket) || web_turn_ask(&socket->turn, &socket->op) ||
	    (gated && node_socket_gate(socket))) {
		js_op_end(&socket->op);
		return -1;
	}
	if (!node_is_host_name(host)) {
		on_failed(socket, -ENOENT, "not a host name");
		return 0;
	}
	memcpy(socket->host, host.data, host.len);
	if (js_realm(ctx)->offline)
		on_failed(socket, -EACCES, "a sandbox has no network");
	else if (js_abandoning())
		on_failed(socket, -ECANCELED, "the request that started this has ended");
	else if (socket->turn.granted && !gated)
		dial(socket);
	node_socket_update(socket);
	return 0;
}
