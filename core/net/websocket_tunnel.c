/*
 * A tunnel joins two ports of different accounts, which may be on different threads.
 *
 * Each half has one parcel, which takes a batch of its queue across and comes back when the other side
 * has room for more. So what a slow reader has not taken stays on the account of its sender. A half's
 * last parcel carries its fate, and does not come back.
 */
#include <stdlib.h>

#include "net/websocket.h"

#define PARCEL_SIZE (4 * WS_HIGH_WATER)

struct parcel {
	struct weft_message message;
	struct weft_ws_message *first;
	const struct weft_ws_message *fate;
};

/**
 * struct half - all but @thread, @other and @tunnel is for its own thread, or whoever has the parcel
 * @away:      its parcel is on its way, or with the other half
 * @owes:      it has the other's parcel, and must send that back
 * @said_last: it has sent its last parcel, and has had the other's if @heard_last
 */
struct half {
	struct ws_port port;
	struct parcel parcel;
	struct weft_thread *thread;
	struct half *other;
	struct tunnel *tunnel;
	bool away, owes, said_last, heard_last;
};

/* @far takes the place of @end when @opening arrives. @halves, which is atomic, are still in use. */
struct tunnel {
	struct half near, far;
	struct weft_message opening;
	struct weft_ws *end;
	unsigned int halves;
};

static void step(struct ws_port *port);

static struct half *sender_of(struct weft_message *message)
{
	return container_of(message, struct half, parcel.message);
}

static void deliver_receipt(struct weft_message *message)
{
	struct half *half = sender_of(message);

	half->away = false;
	step(&half->port);
}

static void deliver_parcel(struct weft_message *message)
{
	struct parcel *parcel = &sender_of(message)->parcel;
	struct half *half = sender_of(message)->other;

	for (struct weft_ws_message *each = parcel->first, *next; each; each = next) {
		next = each->next;
		weft_ws_port_put(half->port.peer, each);
	}
	half->heard_last = parcel->fate;
	half->owes = !parcel->fate;
	if (parcel->fate) {
		weft_ws_port_part(&half->port, parcel->fate);
		weft_ws_port_clear(&half->port);
	}
	step(&half->port);
}

static void send_parcel(struct half *half)
{
	struct ws_port *port = &half->port;
	struct parcel *parcel = &half->parcel;
	struct weft_ws_message **tail = &parcel->first;
	size_t before = port->queued;

	while (port->first && before - port->queued < PARCEL_SIZE) {
		*tail = weft_ws_port_take(port);
		tail = &(*tail)->next;
	}
	*tail = NULL;
	parcel->fate = port->first ? NULL : port->fate;
	half->said_last = parcel->fate;
	half->away = true;
	parcel->message.deliver = deliver_parcel;
	weft_thread_post(half->other->thread, &parcel->message);
}

static void step(struct ws_port *port)
{
	struct half *half = container_of(port, struct half, port), *other = half->other;
	struct tunnel *tunnel = half->tunnel;

	if (half->owes && !weft_ws_port_must_wait(port)) {
		half->owes = false;
		other->parcel.message.deliver = deliver_receipt;
		weft_thread_post(other->thread, &other->parcel.message);
	}
	if (!half->away && (port->first || port->fate))
		send_parcel(half);
	weft_ws_review(port->account);
	if (!half->said_last || !half->heard_last)
		return;
	weft_ws_port_close(port);
	if (!__atomic_sub_fetch(&tunnel->halves, 1, __ATOMIC_ACQ_REL))
		free(tunnel);
}

static const struct ws_port_ops half_ops = { .step = step,
					     .shed = weft_ws_port_clear,
					     .stop = step };

static void open_far_half(struct weft_message *message)
{
	struct tunnel *tunnel = container_of(message, struct tunnel, opening);
	struct ws_port *port = &tunnel->far.port;

	weft_ws_port_open(port, &half_ops, weft_ws_end_account(tunnel->end), sizeof(struct half),
			  true);
	weft_ws_end_replace(tunnel->end, port);
	step(port);
}

struct weft_ws *weft_ws_tunnel(struct weft_ws *end, struct weft_ws_account *account)
{
	struct tunnel *tunnel = malloc(sizeof(*tunnel));
	struct weft_ws *near = tunnel ? weft_ws_end_new(account) : NULL;

	if (!near) {
		free(tunnel);
		weft_ws_release(end, WEFT_WS_INTERNAL_ERROR, "Out of memory");
		return NULL;
	}
	*tunnel = (struct tunnel){
		.near = { .thread = account->thread, .other = &tunnel->far, .tunnel = tunnel },
		.far = { .thread = weft_ws_end_account(end)->thread,
			 .other = &tunnel->near,
			 .tunnel = tunnel },
		.opening.deliver = open_far_half,
		.end = end,
		.halves = 2,
	};
	weft_ws_port_open(&tunnel->near.port, &half_ops, account, sizeof(struct half), true);
	weft_ws_port_join(&tunnel->near.port, weft_ws_end_port(near));
	weft_ws_port_admit(&tunnel->near.port);
	weft_thread_post(tunnel->far.thread, &tunnel->opening);
	return near;
}
