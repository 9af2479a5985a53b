/*
 * A connection as a port of a WebSocket: it writes its queue as frames, and reads frames for its peer.
 *
 * An open one has no timer, as TCP's probes notice a peer that has vanished. Only closing is timed.
 */
#include <errno.h>
#include <stdlib.h>

#include "lib/counter.h"
#include "net/websocket_frames.h"

/* Output that a socket buffer takes at once, so that nobody need count it or watch it go. */
#define SMALL_OUTPUT (4 * KIB)
/* A client is not read while this part of the account's limit waits to be sent to it. */
#define UNREAD_SHARE 16
/* About what a socket takes besides its output, and what a TLS session does. */
#define SOCKET_SIZE 256
#define TLS_SIZE (16 * KIB)

/* How long closing may make no progress: with output to send, awaiting a close, and after both. */
#define STALL_NS (60 * WEFT_SEC)
#define ANSWER_NS (10 * WEFT_SEC)
#define LINGER_NS (2 * WEFT_SEC)

/**
 * struct wire
 * @pong:       the answer to the latest ping, while it must wait
 * @patience:   what @timer was started with, when @backlog_mark bytes were still to be sent
 * @close_code: of the close that has been read, or 0
 * @sent_close: no frame may be written any more
 * @eof:        the other side has finished sending
 * @broken:     it is to be cut
 */
struct wire {
	struct ws_port port;
	struct weft_transport transport;
	struct ws_reader reader;
	struct ws_writer writer;
	struct weft_ws_message *pong;
	struct weft_timer timer;
	uint64_t patience;
	size_t backlog_mark;
	uint16_t close_code;
	bool is_client, sent_close, shut, eof, broken;
};

/* A connection on its way to the home of @end. */
struct move {
	struct weft_message message;
	struct wire *wire;
	struct weft_buf input;
	struct weft_ws *end;
};

static struct wire *wire_of(const struct ws_port *port)
{
	return container_of(port, struct wire, port);
}

static struct ws_framing framing_of(const struct wire *wire)
{
	struct weft_ws_account *account = wire->port.account;

	return (struct ws_framing){ &account->codecs[wire->is_client], account->max_message,
				    wire->is_client };
}

static size_t unsent(const struct wire *wire)
{
	return weft_transport_unsent(&wire->transport);
}

static void wire_free(struct wire *wire)
{
	struct weft_ws_account *account = wire->port.account;
	struct linger reset = { .l_onoff = 1 };

	/* The kernel would otherwise keep megabytes for a reader that has stalled. */
	if (unsent(wire))
		setsockopt(weft_socket_fd(wire->transport.socket), SOL_SOCKET, SO_LINGER, &reset,
			   sizeof(reset));
	weft_transport_close(&wire->transport);
	weft_timer_stop(account->io, &wire->timer);
	weft_ws_reader_free(&wire->reader);
	weft_ws_writer_free(&wire->writer);
	free(wire->pong);
	account->outgoing -= wire->is_client;
	counter_add(&account->counters.open, -1);
	for (size_t i = 0; !account->counters.open && i < ARRAY_SIZE(account->codecs); i++)
		weft_ws_free_codecs(&account->codecs[i]);
	weft_ws_port_close(&wire->port);
	free(wire);
}

/* Writing. */

/* Return: whether the frame is whole. */
static bool write_frame(struct wire *wire, const struct weft_ws_message *message)
{
	struct weft_ws_counters *counters = &wire->port.account->counters;
	struct ws_framing framing = framing_of(wire);
	int err = weft_ws_write(&wire->writer, &framing, message, WS_HIGH_WATER,
				weft_transport_output(&wire->transport));

	if (unlikely(err)) {
		wire->broken |= err != -EAGAIN;
		return false;
	}
	if (likely(message->type <= WEFT_WS_BINARY)) {
		counter_add(&counters->sent, 1);
		counter_add(&counters->sent_bytes, message->data.len);
	} else if (message->type != WS_PONG) {
		wire->sent_close = true;
	}
	return true;
}

static bool has_room(const struct wire *wire)
{
	return !wire->sent_close && !wire->broken && unsent(wire) < WS_HIGH_WATER;
}

/* A long message goes in pieces, as the kernel takes them, and so is never copied whole. */
static void pump(struct wire *wire)
{
	struct ws_port *port = &wire->port;

	while (has_room(wire)) {
		if (unlikely(wire->pong) && !wire->writer.codec) {
			write_frame(wire, wire->pong);
			free(wire->pong);
			wire->pong = NULL;
		} else if (port->first) {
			if (write_frame(wire, port->first))
				weft_free(weft_ws_port_take(port));
		} else if (!port->fate) {
			return;
		} else if (port->fate->code == WEFT_WS_ABNORMAL) {
			/* A relay passes on a connection's abrupt end as just that. */
			wire->sent_close = true;
		} else {
			write_frame(wire, port->fate);
		}
	}
}

static void count_buffers(struct wire *wire)
{
	size_t output = unsent(wire);
	bool watches = output > SMALL_OUTPUT || wire->port.first || wire->sent_close;

	if (!wire->transport.tls)
		weft_socket_quiet(wire->transport.socket, !watches);
	weft_ws_port_set_buffered(&wire->port,
				  (watches ? output : 0) + weft_ws_reader_size(&wire->reader));
}

static bool write_at_once(struct ws_port *port, enum weft_ws_type type, struct weft_str data)
{
	struct wire *wire = wire_of(port);

	if (port->first || data.len > WS_HIGH_WATER || !has_room(wire))
		return false;
	if (unlikely(!write_frame(wire, &(struct weft_ws_message){ .data = data, .type = type })))
		weft_ws_port_wake(port);
	count_buffers(wire);
	return true;
}

/* Closing. */

static size_t backlog(const struct wire *wire)
{
	return wire->port.queued - wire->writer.done + unsent(wire);
}

static uint64_t patience(const struct wire *wire)
{
	if (wire->port.account->closing)
		return LINGER_NS;
	if (backlog(wire) > SMALL_OUTPUT)
		return STALL_NS;
	return wire->port.peer ? ANSWER_NS : LINGER_NS;
}

static void watch_closing(struct wire *wire)
{
	struct weft_io *io = wire->port.account->io;

	if (wire->sent_close && wire->close_code)
		weft_ws_port_part(&wire->port, &weft_ws_vanished);
	/* A close() with input still coming would be a reset, which can destroy the last frames. */
	if (wire->sent_close && !wire->port.peer && !wire->shut) {
		wire->shut = true;
		weft_transport_shutdown(&wire->transport);
	}
	if (weft_timer_pending(&wire->timer) && wire->patience == patience(wire) &&
	    backlog(wire) >= wire->backlog_mark)
		return;
	wire->patience = patience(wire);
	wire->backlog_mark = backlog(wire);
	weft_timer_start(io, &wire->timer, weft_io_now(io) + wire->patience);
}

/* Only a server waits for its output to go. If both sides did, each might wait for the other. */
static bool must_pause(struct wire *wire)
{
	struct ws_port *port = &wire->port;

	return weft_ws_port_must_wait(port) ||
	       (port->queued > port->account->limit / UNREAD_SHARE && !wire->is_client);
}

/* Return: false if the wire has been freed. */
static bool advance(struct wire *wire)
{
	struct ws_port *port = &wire->port;

	pump(wire);
	if (unlikely(port->closed || port->fate || wire->close_code))
		watch_closing(wire);
	if (unlikely(wire->broken) ||
	    (unlikely(wire->eof) &&
	     (wire->shut ? !unsent(wire) : port->peer && !wire->close_code))) {
		wire_free(wire);
		return false;
	}
	weft_transport_pause(&wire->transport, must_pause(wire));
	count_buffers(wire);
	weft_ws_review(port->account);
	return true;
}

static void step(struct ws_port *port)
{
	advance(wire_of(port));
}

static void on_timer(struct weft_timer *timer)
{
	struct wire *wire = container_of(timer, struct wire, timer);

	/* A close that its holder has left unanswered is answered for it. */
	if (wire->close_code && !wire->port.closed && wire->port.peer)
		weft_ws_port_interrupt(&wire->port, wire->close_code, "");
	else if (backlog(wire) >= wire->backlog_mark)
		wire->broken = true;
	advance(wire);
}

static void shed(struct ws_port *port)
{
	struct wire *wire = wire_of(port);

	/* No close can follow half a frame, and one that is shed again has had its chance. */
	wire->broken |= wire->writer.codec || port->fate;
	weft_ws_writer_free(&wire->writer);
	weft_ws_reader_free(&wire->reader);
	weft_ws_port_clear(port);
	weft_ws_port_set_buffered(port, wire->broken ? 0 : unsent(wire));
}

static void stop(struct ws_port *port)
{
	struct wire *wire = wire_of(port);

	pump(wire);
	weft_transport_flush(&wire->transport);
	wire_free(wire);
}

static size_t port_unsent(const struct ws_port *port)
{
	return unsent(wire_of(port)) - wire_of(port)->writer.done;
}

static const struct ws_port_ops wire_ops = {
	.step = step,
	.write = write_at_once,
	.unsent = port_unsent,
	.shed = shed,
	.stop = stop,
};

/* Reading. */

static void take_message(struct wire *wire, struct weft_ws_message *message)
{
	struct weft_ws_counters *counters = &wire->port.account->counters;

	if (likely(message->type <= WEFT_WS_BINARY)) {
		counter_add(&counters->received, 1);
		counter_add(&counters->received_bytes, message->data.len);
		weft_ws_port_put(wire->port.peer, message);
	} else if (message->type == WEFT_WS_CLOSE) {
		wire->close_code = message->code;
		weft_ws_port_put(wire->port.peer, message);
	} else if (message->type == WS_PING) {
		/* Whoever pings without reading is owed only the latest answer. */
		free(wire->pong);
		wire->pong = message;
		message->type = WS_PONG;
		pump(wire);
	} else {
		free(message);
	}
}

static void read_frames(struct wire *wire, struct weft_str input)
{
	struct ws_framing framing = framing_of(wire);
	const struct weft_ws_message *fault;
	struct weft_ws_message *message;

	while (likely(wire->port.peer && !wire->close_code)) {
		fault = weft_ws_read(&wire->reader, &framing, &input, &message);
		if (unlikely(fault))
			weft_ws_port_part(&wire->port, fault);
		else if (message)
			take_message(wire, message);
		else
			return;
	}
	weft_ws_reader_free(&wire->reader);
}

static void on_received(void *user, const char *data, size_t len)
{
	struct wire *wire = user;
	struct ws_port *peer;

	read_frames(wire, (struct weft_str){ data, len });
	peer = advance(wire) ? wire->port.peer : NULL;
	/* Left to the next poll, each message would cost the thread one more turn. */
	if (peer && peer->first) {
		weft_defer_cancel(&peer->later);
		peer->ops->step(peer);
	}
}

static void on_drained(void *user)
{
	advance(user);
}

static void on_ended(void *user, int error)
{
	struct wire *wire = user;

	wire->eof = true;
	wire->broken |= !!error;
	advance(wire);
}

/* Starting. */

static struct wire *wire_new(struct weft_transport *transport, bool is_client)
{
	static const struct weft_socket_ops ops = {
		.received = on_received,
		.drained = on_drained,
		.ended = on_ended,
	};
	struct wire *wire = calloc(1, sizeof(*wire));

	if (!wire)
		return NULL;
	wire->is_client = is_client;
	wire->transport = *transport;
	*transport = (struct weft_transport){};
	weft_transport_rebind(&wire->transport, &ops, wire);
	weft_timer_init(&wire->timer, on_timer);
	return wire;
}

static void wire_open(struct wire *wire, struct weft_ws_account *account)
{
	struct weft_ws_counters *counters = &account->counters;
	size_t size = sizeof(*wire) + SOCKET_SIZE + (wire->transport.tls ? TLS_SIZE : 0);

	weft_transport_keep_nothing(&wire->transport);
	account->outgoing += wire->is_client;
	counter_add(&counters->open, 1);
	counter_add(wire->is_client ? &counters->dialled : &counters->accepted, 1);
	weft_ws_port_open(&wire->port, &wire_ops, account, size, true);
}

static void arrive(struct weft_message *message)
{
	struct move *move = container_of(message, struct move, message);
	struct weft_ws_account *account = weft_ws_end_account(move->end);
	struct wire *wire = move->wire;

	if (account->stopped || weft_transport_attach(&wire->transport, account->io)) {
		weft_transport_close(&wire->transport);
		weft_ws_drop(move->end);
		free(wire);
	} else {
		wire_open(wire, account);
		weft_ws_end_replace(move->end, &wire->port);
		read_frames(wire, weft_buf_str(&move->input));
		advance(wire);
	}
	weft_buf_free(&move->input);
	free(move);
}

void weft_ws_serve(struct weft_transport *transport, struct weft_buf *input, bool eof,
		   struct weft_ws *end)
{
	struct weft_thread *home = weft_ws_end_account(end)->thread;
	struct move *move = malloc(sizeof(*move));
	struct wire *wire = move ? wire_new(transport, false) : NULL;

	if (!wire) {
		free(move);
		weft_transport_close(transport);
		weft_buf_free(input);
		weft_ws_drop(end);
		return;
	}
	wire->eof = eof;
	*move = (struct move){
		.message.deliver = arrive, .wire = wire, .input = *input, .end = end
	};
	*input = (struct weft_buf){ 0 };
	if (home == weft_thread_self)
		arrive(&move->message);
	else
		weft_thread_post(home, &move->message);
}

struct weft_ws *weft_ws_dialled(struct weft_transport *transport, struct weft_str input,
				struct weft_ws_account *account)
{
	struct weft_ws *end = weft_ws_end_new(account);
	struct wire *wire = end ? wire_new(transport, true) : NULL;

	if (!wire) {
		weft_transport_close(transport);
		weft_ws_drop(end);
		return NULL;
	}
	wire_open(wire, account);
	weft_ws_port_join(&wire->port, weft_ws_end_port(end));
	weft_ws_port_admit(&wire->port);
	read_frames(wire, input);
	weft_ws_port_wake(&wire->port);
	return end;
}
