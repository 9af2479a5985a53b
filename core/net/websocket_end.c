/* The ends of WebSockets: the ports that users carry around, and hold. */
#include <errno.h>
#include <stdlib.h>

#include "io/owner.h"
#include "net/websocket.h"

/**
 * struct weft_ws
 * @readable: NULL while it is loose
 * @peeked:   its holder may be reading the first message, so that must stay
 * @errand:   takes a release home, with @code and @reason. Another thread writes nothing else.
 */
struct weft_ws {
	struct ws_port port;
	void (*readable)(void *user);
	void *user;
	uint8_t progress;
	bool peeked;
	uint16_t code;
	const char *reason;
	struct weft_message errand;
};

static struct weft_ws *end_of(struct ws_port *port)
{
	return container_of(port, struct weft_ws, port);
}

static void step(struct ws_port *port)
{
	struct weft_ws *end = end_of(port);

	if (end->readable)
		end->readable(end->user);
}

static void shed(struct ws_port *port)
{
	struct weft_ws_message *kept = end_of(port)->peeked ? weft_ws_port_take(port) : NULL;

	weft_ws_port_clear(port);
	port->closed = false;
	if (kept)
		weft_ws_port_put(port, kept);
}

static const struct ws_port_ops end_ops = { .step = step, .shed = shed };

struct weft_ws *weft_ws_end_new(struct weft_ws_account *account)
{
	struct weft_ws *end = calloc(1, sizeof(*end));

	if (end)
		weft_ws_port_open(&end->port, &end_ops, account, sizeof(*end), false);
	return end;
}

static void end_free(struct weft_ws *end)
{
	weft_ws_port_close(&end->port);
	free(end);
}

struct ws_port *weft_ws_end_port(struct weft_ws *end)
{
	return &end->port;
}

struct weft_ws_account *weft_ws_end_account(struct weft_ws *end)
{
	return end->port.account;
}

void weft_ws_end_replace(struct weft_ws *end, struct ws_port *port)
{
	struct ws_port *old = &end->port;

	while (old->first)
		weft_ws_port_put(port, weft_ws_port_take(old));
	port->fate = old->fate;
	if (old->peer)
		weft_ws_port_join(port, old->peer);
	old->peer = NULL;
	end_free(end);
	weft_ws_port_admit(port);
}

int weft_ws_pair(struct weft_ws_account *account, struct weft_ws *ends[2])
{
	ends[0] = weft_ws_end_new(account);
	ends[1] = ends[0] ? weft_ws_end_new(account) : NULL;
	if (!ends[1]) {
		if (ends[0])
			end_free(ends[0]);
		return -ENOMEM;
	}
	weft_ws_port_join(&ends[0]->port, &ends[1]->port);
	return 0;
}

struct weft_ws *weft_ws_hold(struct weft_ws *end, struct weft_ws_account *account,
			     void (*readable)(void *user), void *user)
{
	expect_owner(account->io);
	/* Even on one thread, a tunnel keeps each side's queue on the account of its sender. */
	if (end->port.account != account)
		end = weft_ws_tunnel(end, account);
	if (!end)
		return NULL;
	end->readable = readable;
	end->user = user;
	if (weft_ws_is_readable(end))
		weft_ws_port_wake(&end->port);
	return end;
}

static void release_at_home(struct weft_message *errand)
{
	struct weft_ws *end = container_of(errand, struct weft_ws, errand);

	weft_ws_close(end, end->code, weft_str_of(end->reason));
	end_free(end);
}

void weft_ws_release(struct weft_ws *end, enum weft_ws_code code, const char *reason)
{
	struct weft_thread *home = end->port.account->thread;

	end->code = code;
	end->reason = reason;
	end->errand.deliver = release_at_home;
	if (home == weft_thread_self)
		release_at_home(&end->errand);
	else
		weft_thread_post(home, &end->errand);
}

bool weft_ws_both_loose(const struct weft_ws *end, const struct weft_ws_account *account)
{
	struct ws_port *peer = end->port.account == account ? end->port.peer : NULL;

	return peer && peer->ops == &end_ops && !end_of(peer)->readable;
}

const struct weft_ws_message *weft_ws_peek(struct weft_ws *end)
{
	const struct weft_ws_message *message = end->port.first ?: end->port.fate;

	expect_owner(end->port.account->io);
	end->peeked = end->port.first;
	if (message && unlikely(message->type >= WEFT_WS_CLOSE))
		end->progress |=
			message->type == WEFT_WS_CLOSE ? WEFT_WS_SAW_CLOSE : WEFT_WS_SAW_LOST;
	return message;
}

bool weft_ws_is_readable(const struct weft_ws *end)
{
	return end->port.first || end->port.fate;
}

void weft_ws_consume(struct weft_ws *end)
{
	expect_owner(end->port.account->io);
	end->peeked = false;
	weft_free(weft_ws_port_take(&end->port));
	weft_ws_review(end->port.account);
}

void weft_ws_send_message(struct weft_ws *end, struct weft_ws_message *message)
{
	expect_owner(end->port.account->io);
	weft_ws_port_put(end->port.peer, message);
	weft_ws_review(end->port.account);
}

void weft_ws_send(struct weft_ws *end, enum weft_ws_type type, struct weft_str data)
{
	struct ws_port *peer = end->port.peer;
	struct weft_ws_message *message;
	char *room;

	expect_owner(end->port.account->io);
	if (unlikely(!peer || peer->closed))
		return;
	if (likely(peer->ops->write && peer->ops->write(peer, type, data))) {
		weft_ws_review(end->port.account);
		return;
	}
	message = weft_ws_message_new(type, data.len, &room);
	if (!message) {
		weft_ws_port_part(peer, &weft_ws_no_memory);
		return;
	}
	if (data.len)
		memcpy(room, data.data, data.len);
	weft_ws_send_message(end, message);
}

void weft_ws_close(struct weft_ws *end, uint16_t code, struct weft_str reason)
{
	expect_owner(end->port.account->io);
	end->progress |= WEFT_WS_SENT_CLOSE;
	weft_ws_port_put_close(end->port.peer, code, reason);
}

void weft_ws_interrupt(struct weft_ws *end, enum weft_ws_code code, const char *reason)
{
	expect_owner(end->port.account->io);
	weft_ws_port_interrupt(&end->port, code, reason);
}

size_t weft_ws_unsent(const struct weft_ws *end)
{
	const struct ws_port *peer = end->port.peer;

	return peer ? peer->queued + (peer->ops->unsent ? peer->ops->unsent(peer) : 0) : 0;
}

void weft_ws_keeps(struct weft_ws *end, size_t size)
{
	weft_ws_port_set_size(&end->port, sizeof(*end) + size);
	weft_ws_review(end->port.account);
}

unsigned int weft_ws_progress(const struct weft_ws *end)
{
	return end->progress;
}
