/*
 * Which requests use a socket, and what becomes of one that none does.
 *
 * A request that opens a socket or writes to it takes a lease, which ends with the request. A lease
 * keeps the socket's object alive, and the latest one pays for the socket's events.
 *
 * Many functions open a client for each request and never close it, while others keep a pool in a
 * module's variable. Only the collector can tell which: so a socket whose last lease has ended is
 * left to it, and closes if script cannot reach it. The realm's keeper runs a collection soon enough,
 * and closes the survivors once they have been idle for too long.
 */
#include "node/net/socket.h"

#include "js/sharing.h"

#define CHECK_AFTER_NS (100 * WEFT_MSEC)
/* With this many unchecked sockets, a peer's limit on connections matters more than our time. */
#define MANY_UNCHECKED 8
#define HURRIED_CHECK_AFTER_NS (5 * WEFT_MSEC)
/* Otherwise collections take at most about this part of the time. */
#define COLLECTING_PART 20

#define MAX_IDLE 256
#define MAX_IDLE_NS (60 * WEFT_SEC)
/* How long the lease lasts of a function's code that works for no request. */
#define OWN_LEASE_NS (30 * WEFT_SEC)

/**
 * struct node_keeper - a function's sockets that have no lease
 * @unchecked: those that no collection has met yet; @idle: the others. The oldest are first.
 * @rested_at: when the last collection stops counting against another
 */
struct node_keeper {
	struct js_op op;
	struct weft_timer timer;
	struct weft_list unchecked, idle;
	size_t unchecked_count, idle_count;
	uint64_t rested_at;
};

/* A lease holds while its activity awaits an answer, which shows a host that work is under way. */
struct lease {
	struct js_op op;
	struct weft_list link;
	struct node_socket *socket;
	weft_id activity;
	JSValue handle;
};

JS_SLOT(keeper_slot);

/* The keeper. */

static struct node_socket *oldest(struct weft_list *list)
{
	return weft_list_empty(list) ? NULL : weft_list_first(list, struct node_socket, use.link);
}

static uint64_t check_due(struct node_keeper *keeper)
{
	struct node_socket *socket = oldest(&keeper->unchecked);

	if (!socket)
		return WEFT_NEVER;
	if (keeper->unchecked_count >= MANY_UNCHECKED)
		return socket->use.since + HURRIED_CHECK_AFTER_NS;
	return max(socket->use.since + CHECK_AFTER_NS, keeper->rested_at);
}

static uint64_t expiry_due(struct node_keeper *keeper)
{
	struct node_socket *socket = oldest(&keeper->idle);

	if (!socket)
		return WEFT_NEVER;
	return keeper->idle_count > MAX_IDLE ? 0 : socket->use.since + MAX_IDLE_NS;
}

static void set_timer(struct node_keeper *keeper)
{
	uint64_t due = min(check_due(keeper), expiry_due(keeper));

	if (due != WEFT_NEVER &&
	    (!weft_timer_pending(&keeper->timer) || due < keeper->timer.deadline))
		weft_timer_start(js_io(), &keeper->timer, due);
}

void node_keeper_forget(struct node_socket *socket)
{
	struct node_socket_use *use = &socket->use;

	if (weft_list_empty(&use->link))
		return;
	weft_list_del(&use->link);
	if (use->unchecked)
		use->keeper->unchecked_count--;
	else
		use->keeper->idle_count--;
	use->unchecked = false;
}

static void keep(struct node_keeper *keeper, struct node_socket *socket, bool unchecked)
{
	struct node_socket_use *use = &socket->use;

	node_keeper_forget(socket);
	use->keeper = keeper;
	use->unchecked = unchecked;
	use->since = weft_io_now(js_io());
	weft_list_add_tail(&use->link, unchecked ? &keeper->unchecked : &keeper->idle);
	if (unchecked)
		keeper->unchecked_count++;
	else
		keeper->idle_count++;
}

void node_keeper_touch(struct node_socket *socket)
{
	if (!weft_list_empty(&socket->use.link) && !socket->use.unchecked)
		keep(socket->use.keeper, socket, false);
}

static void check(struct node_keeper *keeper)
{
	uint64_t began = weft_clock_read(CLOCK_THREAD_CPUTIME_ID);

	JS_RunGC(JS_GetRuntime(keeper->op.ctx));
	keeper->rested_at =
		weft_now() + (weft_clock_read(CLOCK_THREAD_CPUTIME_ID) - began) * COLLECTING_PART;
	for (struct node_socket *socket; (socket = oldest(&keeper->unchecked));) {
		keep(keeper, socket, false);
		socket->use.shared = socket->use.survived = true;
		node_socket_update(socket);
	}
}

static void keeper_run(struct js_op *op)
{
	struct node_keeper *keeper = container_of(op, struct node_keeper, op);

	if (check_due(keeper) <= weft_now())
		check(keeper);
	while (expiry_due(keeper) <= weft_now()) {
		struct node_socket *socket = oldest(&keeper->idle);

		node_keeper_forget(socket);
		socket->expired = true;
		node_socket_update(socket);
	}
	set_timer(keeper);
}

static void keeper_stop(struct js_op *op)
{
	struct node_keeper *keeper = container_of(op, struct node_keeper, op);

	weft_timer_stop(js_io(), &keeper->timer);
	for (struct node_socket *socket;
	     (socket = oldest(&keeper->unchecked) ?: oldest(&keeper->idle));)
		node_keeper_forget(socket);
}

static void keeper_drop(struct js_op *op)
{
	*js_slot(op->ctx, &keeper_slot) = JS_UNDEFINED;
}

static const struct js_op_type keeper_type = {
	.size = sizeof(struct node_keeper),
	.source = WEFT_SOURCE_NETWORK,
	.lasting = true,
	.run = keeper_run,
	.stop = keeper_stop,
	.drop = keeper_drop,
};

static void on_timer(struct weft_timer *timer)
{
	js_op_wake(&container_of(timer, struct node_keeper, timer)->op);
}

static struct node_keeper *keeper_of(JSContext *ctx)
{
	JSValue *slot = js_slot(ctx, &keeper_slot);

	return JS_IsUndefined(*slot) ? NULL : js_value_to_pointer(*slot);
}

static int make_keeper(JSContext *ctx)
{
	struct node_keeper *keeper = js_op_new(ctx, &keeper_type);

	if (!keeper)
		return -1;
	weft_op_hold(&keeper->op.base, false);
	/* It works while the instance is frozen too. */
	keeper->op.base.task.document = NULL;
	weft_timer_init(&keeper->timer, on_timer);
	weft_list_init(&keeper->unchecked);
	weft_list_init(&keeper->idle);
	*js_slot(ctx, &keeper_slot) = js_value_from_pointer(keeper);
	js_assign(ctx, &keeper->op.context, JS_UNDEFINED);
	return 0;
}

/* Leases. */

static struct lease *latest(const struct node_socket *socket)
{
	const struct weft_list *leases = &socket->use.leases;

	return weft_list_empty(leases) ? NULL : weft_list_first(leases, struct lease, link);
}

weft_id node_lease_holder(const struct node_socket *socket)
{
	return latest(socket) ? latest(socket)->activity : 0;
}

JSValueConst node_lease_context(const struct node_socket *socket)
{
	return latest(socket) ? latest(socket)->op.context : JS_UNDEFINED;
}

static void lease_stop(struct js_op *op)
{
	weft_list_del(&container_of(op, struct lease, op)->link);
}

static void lease_drop(struct js_op *op)
{
	struct lease *lease = container_of(op, struct lease, op);
	struct node_keeper *keeper = keeper_of(op->ctx);
	struct node_socket *socket = lease->socket;

	if (socket->handle) {
		if (keeper && !latest(socket)) {
			keep(keeper, socket, !socket->use.survived);
			set_timer(keeper);
		}
		if (!socket->use.shared && js_is_silenced(lease->activity))
			node_socket_break(socket);
		node_socket_update(socket);
	}
	JS_FreeValue(op->ctx, lease->handle);
}

static const struct js_op_type lease_type = {
	.size = sizeof(struct lease),
	.source = WEFT_SOURCE_NETWORK,
	.run = js_op_end,
	.stop = lease_stop,
	.drop = lease_drop,
};

static struct lease *new_lease(struct node_socket *socket)
{
	struct lease *lease = js_op_new(socket->op.ctx, &lease_type);

	if (!lease)
		return NULL;
	weft_list_init(&lease->link);
	lease->socket = socket;
	lease->activity = lease->op.base.activity->id;
	lease->handle = JS_DupValue(socket->op.ctx, socket->handle->self);
	return lease;
}

/* Thousands of requests may share a socket, while a request has few operations. */
static struct lease *find_lease(struct node_socket *socket, struct weft_activity *activity)
{
	struct js_op *op;

	if (node_lease_holder(socket) == activity->id)
		return latest(socket);
	weft_list_for_each(op, &activity->ops, base.link) {
		if (op->type == &lease_type && container_of(op, struct lease, op)->socket == socket)
			return container_of(op, struct lease, op);
	}
	return NULL;
}

void node_lease_note_answer(struct node_socket *socket)
{
	if (latest(socket))
		weft_op_hold(&latest(socket)->op.base, false);
}

static void make_latest(struct node_socket *socket, struct lease *lease)
{
	if (latest(socket) != lease) {
		node_lease_note_answer(socket);
		weft_list_del(&lease->link);
		weft_list_add(&lease->link, &socket->use.leases);
	}
	weft_op_hold(&lease->op.base, socket->hosted && lease->activity);
	node_keeper_forget(socket);
}

int node_lease_first(struct node_socket *socket)
{
	JSContext *ctx = socket->op.ctx;
	struct lease *lease;

	if (socket->hosted && !keeper_of(ctx) && make_keeper(ctx))
		return -1;
	lease = new_lease(socket);
	if (!lease)
		return -1;
	if (socket->hosted && !lease->activity) {
		socket->use.shared = true;
		lease->op.base.task.document = NULL;
		weft_op_wake_at(&lease->op.base, weft_now() + OWN_LEASE_NS);
	}
	make_latest(socket, lease);
	return 0;
}

int node_lease_renew(struct node_socket *socket)
{
	struct weft_activity *activity = weft_activity_current(weft_scope_top);
	struct lease *lease;

	if (!socket->hosted || !activity->id || activity->ending)
		return 0;
	lease = find_lease(socket, activity);
	if (!lease) {
		lease = new_lease(socket);
		if (!lease)
			return -1;
		/* A second request could reach it, so it is no garbage that the first has left. */
		socket->use.shared = socket->use.survived = true;
	}
	make_latest(socket, lease);
	return 0;
}

void node_leases_end(struct node_socket *socket)
{
	while (latest(socket))
		js_op_end(&latest(socket)->op);
}
