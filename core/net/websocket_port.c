/* The queues between the parts of WebSockets, and the accounts that bound them. */
#include <stdlib.h>

#include "io/owner.h"
#include "lib/counter.h"
#include "net/websocket.h"

/* An account's owner hears of its memory in steps of this size. */
#define MEMORY_STEP (128 * KIB)
/* Beyond one for each other link, an account with a limit on links may open this many connections. */
#define MAX_OWN 256

const struct weft_ws_message weft_ws_vanished =
	WS_FATE(WEFT_WS_ABNORMAL, "WebSocket disconnected without sending Close frame.");
const struct weft_ws_message weft_ws_no_memory = WS_FATE(WEFT_WS_INTERNAL_ERROR, "Out of memory");
static const struct weft_ws_message overflowed =
	WS_FATE(WEFT_WS_POLICY, "Too much is waiting to be read");

struct weft_ws_message *weft_ws_message_new(enum weft_ws_type type, size_t len, char **room)
{
	struct weft_ws_message *message = malloc(sizeof(*message) + len);

	if (unlikely(!message))
		return NULL;
	*room = (char *)(message + 1);
	*message = (struct weft_ws_message){ .data = { *room, len }, .type = type };
	return message;
}

/* Accounts. */

static void tell_owner(struct weft_ws_account *account)
{
	account->told_memory = account->memory;
	if (account->changed)
		account->changed(account);
}

static void charge(struct ws_port *port, size_t *field, size_t amount)
{
	*field += amount;
	port->account->queued += amount;
	port->account->memory += amount;
}

void weft_ws_account_init(struct weft_ws_account *account, struct weft_io *io)
{
	*account = (struct weft_ws_account){
		.limit = SIZE_MAX,
		.max_message = WEFT_WS_MAX_MESSAGE,
		.max_links = SIZE_MAX,
		.io = io,
		.thread = weft_thread_self,
	};
	weft_list_init(&account->ports);
}

const char *weft_ws_account_refusal(const struct weft_ws_account *account)
{
	if (account->links >= account->max_links)
		return "as many WebSockets are open as max-websockets and the descriptors allow";
	if (account->max_links != SIZE_MAX &&
	    account->outgoing >= account->links - account->outgoing + MAX_OWN)
		return "256 more WebSockets have been opened than are served";
	return NULL;
}

void weft_ws_port_admit(struct ws_port *port)
{
	if (unlikely(port->account->closing))
		weft_ws_port_interrupt(port, WEFT_WS_GOING_AWAY, "The service is shutting down");
}

void weft_ws_account_close(struct weft_ws_account *account)
{
	struct ws_port *port;

	expect_owner(account->io);
	account->closing = true;
	weft_list_for_each(port, &account->ports, in_account) {
		weft_ws_port_admit(port);
		/* One that is closing already has less time for that from here on. */
		if (port->is_link)
			weft_ws_port_wake(port);
	}
}

void weft_ws_account_stop(struct weft_ws_account *account)
{
	struct ws_port *port, *next;

	/* This counts as a part, so that the owner keeps the account until the loop is over. */
	account->parts++;
	account->stopped = true;
	weft_ws_account_close(account);
	weft_list_for_each_safe(port, next, &account->ports, in_account) {
		weft_defer_cancel(&port->later);
		if (port->ops->stop)
			port->ops->stop(port);
	}
	account->parts--;
	tell_owner(account);
}

static size_t holding(const struct ws_port *port)
{
	return port->queued + port->buffered;
}

/* Each round takes those that hold half as much. Going well below the limit keeps the search rare. */
static void shed(struct weft_ws_account *account)
{
	size_t goal = account->limit - account->limit / 4;
	struct ws_port *port;

	for (size_t least = account->queued / 2; least; least /= 2) {
		weft_list_for_each(port, &account->ports, in_account) {
			if (account->queued <= goal)
				return;
			if (holding(port) < least)
				continue;
			port->ops->shed(port);
			counter_add(&account->counters.shed, port->fate != &overflowed);
			weft_ws_port_part(port, &overflowed);
			port->fate = &overflowed;
			weft_ws_port_wake(port);
		}
	}
}

void weft_ws_review(struct weft_ws_account *account)
{
	if (unlikely(account->queued > account->limit)) {
		shed(account);
		tell_owner(account);
	} else if (unlikely(account->memory + MEMORY_STEP - account->told_memory >
			    2 * MEMORY_STEP)) {
		tell_owner(account);
	}
}

/* Ports. */

static void step_later(struct weft_defer *defer)
{
	struct ws_port *port = container_of(defer, struct ws_port, later);

	port->ops->step(port);
}

void weft_ws_port_open(struct ws_port *port, const struct ws_port_ops *ops,
		       struct weft_ws_account *account, size_t size, bool is_link)
{
	expect_owner(account->io);
	*port = (struct ws_port){ .ops = ops, .account = account, .is_link = is_link };
	weft_defer_init(&port->later, step_later);
	weft_list_add_tail(&port->in_account, &account->ports);
	weft_ws_port_set_size(port, size);
	account->parts++;
	account->links += is_link;
	tell_owner(account);
}

void weft_ws_port_close(struct ws_port *port)
{
	struct weft_ws_account *account = port->account;

	expect_owner(account->io);
	weft_ws_port_part(port, &weft_ws_vanished);
	weft_ws_port_clear(port);
	weft_ws_port_set_buffered(port, 0);
	weft_ws_port_set_size(port, 0);
	weft_defer_cancel(&port->later);
	weft_list_del(&port->in_account);
	account->parts--;
	account->links -= port->is_link;
	tell_owner(account);
}

void weft_ws_port_set_buffered(struct ws_port *port, size_t buffered)
{
	charge(port, &port->buffered, buffered - port->buffered);
}

void weft_ws_port_set_size(struct ws_port *port, size_t size)
{
	port->account->memory += size - port->size;
	port->size = size;
}

void weft_ws_port_wake(struct ws_port *port)
{
	if (likely(!port->account->stopped))
		weft_defer(port->account->io, &port->later);
}

void weft_ws_port_join(struct ws_port *a, struct ws_port *b)
{
	a->peer = b;
	b->peer = a;
}

static void bereave(struct ws_port *port, const struct weft_ws_message *fate)
{
	port->peer = NULL;
	port->fate = fate;
	weft_ws_port_wake(port);
}

void weft_ws_port_part(struct ws_port *port, const struct weft_ws_message *fate)
{
	if (!port->peer)
		return;
	bereave(port->peer, fate);
	bereave(port, fate);
}

/* Empty messages take memory too. */
static size_t cost_of(const struct weft_ws_message *message)
{
	return sizeof(*message) + message->data.len;
}

void weft_ws_port_put(struct ws_port *port, struct weft_ws_message *message)
{
	if (unlikely(!port || port->closed)) {
		weft_free(message);
		return;
	}
	port->closed = message->type == WEFT_WS_CLOSE;
	message->next = NULL;
	*(port->first ? &port->last->next : &port->first) = message;
	port->last = message;
	charge(port, &port->queued, cost_of(message));
	weft_ws_port_wake(port);
}

void weft_ws_port_put_close(struct ws_port *port, uint16_t code, struct weft_str reason)
{
	size_t len = code == WEFT_WS_NO_CODE ? 0 : min(reason.len, (size_t)WEFT_WS_MAX_REASON);
	struct weft_ws_message *message;
	char *room;

	if (!port || port->closed)
		return;
	/* The cut must not fall inside a character. */
	while (len && len < reason.len && (reason.data[len] & 0xc0) == 0x80)
		len--;
	message = weft_ws_message_new(WEFT_WS_CLOSE, len, &room);
	if (!message) {
		weft_ws_port_part(port, &weft_ws_no_memory);
		return;
	}
	if (len)
		memcpy(room, reason.data, len);
	message->code = code;
	weft_ws_port_put(port, message);
}

struct weft_ws_message *weft_ws_port_take(struct ws_port *port)
{
	struct weft_ws_message *message = port->first;
	struct ws_port *peer = port->peer;

	if (!message)
		return NULL;
	port->first = message->next;
	charge(port, &port->queued, -cost_of(message));
	if (peer && unlikely(peer->waits) && port->queued < WS_HIGH_WATER / 2) {
		peer->waits = false;
		weft_ws_port_wake(peer);
	}
	return message;
}

void weft_ws_port_clear(struct ws_port *port)
{
	while (port->first)
		weft_free(weft_ws_port_take(port));
}

bool weft_ws_port_must_wait(struct ws_port *port)
{
	port->waits = port->peer && port->peer->queued >= WS_HIGH_WATER;
	return port->waits;
}

void weft_ws_port_interrupt(struct ws_port *port, uint16_t code, const char *reason)
{
	if (!port->peer)
		return;
	weft_ws_port_put_close(port->peer, code, weft_str_of(reason));
	weft_ws_port_put_close(port, code, weft_str_of(reason));
	weft_ws_port_part(port, &weft_ws_vanished);
}
