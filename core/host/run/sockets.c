/*
 * A tenant's WebSockets on one thread.
 *
 * How fast a client reads is not up to the tenant, so what waits in its sockets is not on the ledger of
 * an instance, where it could cause a kill. It has an account of its own, which closes the sockets that
 * hold most. That also outlasts instances, as hibernating sockets and those that are closing do.
 */
#include "host/run/sockets.h"

#include <stdlib.h>

#include "host/run/object_life.h"

/* As parts of memory-mb. A message must also fit in the heap, where a text may take twice as much. */
#define QUEUES_SHARE 2
#define MESSAGE_SHARE 4

/* Atomic: the connections of all seats. */
static uint64_t all_open;

/*
 * WebSockets do not time out, so they could keep every descriptor. They get three quarters, and a
 * seat at most eight ninths of what the others have left of those.
 */
static size_t most_sockets(const struct seat_sockets *sockets)
{
	uint64_t others = counter_read(&all_open) - sockets->open;
	uint64_t share = sockets->seat->shard->set->descriptors / 4 * 3;
	uint64_t left = share - min(others, share);

	return min(left * 8 / 9, sockets->seat->settings->limits.max_websockets);
}

static void on_changed(struct weft_ws_account *account)
{
	struct seat_sockets *sockets = container_of(account, struct seat_sockets, account);
	struct seat *seat = sockets->seat;
	struct shard *shard = seat->shard;

	counter_add(&seat->counters.memory, account->memory - sockets->memory);
	counter_add(&shard->counters.inherited, account->memory - sockets->memory);
	sockets->memory = account->memory;
	if (sockets->open != account->counters.open)
		__atomic_add_fetch(&all_open, account->counters.open - sockets->open,
				   __ATOMIC_RELAXED);
	sockets->open = account->counters.open;
	if (sockets->shed != account->counters.shed)
		seat_error(seat, 0,
			   "closing the WebSockets that hold most: what waits to be read fills "
			   "half of the memory limit");
	sockets->shed = account->counters.shed;

	if (sockets->works != !!account->links) {
		sockets->works = account->links;
		if (sockets->works)
			shard_work_begin(shard);
		else
			shard_work_done(shard);
	}
	if (account->parts && weft_list_empty(&sockets->in_shard)) {
		weft_list_add_tail(&sockets->in_shard, &shard->sockets);
		account->closing |= shard->draining;
		seat_hold(seat);
	} else if (!account->parts && !weft_list_empty(&sockets->in_shard)) {
		weft_list_del(&sockets->in_shard);
		seat_release(seat);
	}
}

struct weft_ws_account *sockets_account(struct seat *seat)
{
	size_t memory = seat->settings->limits.memory_mb * MIB;
	struct seat_sockets *sockets = seat->sockets;

	expect_thread(seat->shard->thread);
	if (!sockets) {
		sockets = calloc(1, sizeof(*sockets));
		if (!sockets)
			return NULL;
		weft_ws_account_init(&sockets->account, seat->shard->io);
		sockets->account.changed = on_changed;
		sockets->seat = seat;
		weft_list_init(&sockets->in_shard);
		__atomic_store_n(&seat->sockets, sockets, __ATOMIC_RELEASE);
	}
	sockets->account.limit = memory / QUEUES_SHARE;
	sockets->account.max_message = min(memory / MESSAGE_SHARE, WEFT_WS_MAX_MESSAGE);
	sockets->account.max_memory = memory;
	sockets->account.max_links = most_sockets(sockets);
	return &sockets->account;
}

/* Invocations. */

bool sockets_admit(struct invocation *invocation, const struct weft_ws *end)
{
	const struct seat *seat = invocation->seat;
	const struct weft_ws_account *account = seat->sockets ? &seat->sockets->account : NULL;

	if (!account)
		return true;
	/* An end that a service's caller just keeps is no link, but it keeps a request here. */
	if (max(account->links, (size_t)seat->connected) >= most_sockets(seat->sockets))
		return false;
	invocation->may_accept = weft_ws_both_loose(end, account);
	return true;
}

static void close_for_deploy(struct invocation *invocation)
{
	call_interrupt_sockets(&invocation->call, WEFT_WS_RESTART, "A new version was deployed");
}

static void move_to(struct invocation *invocation, struct weft_list *list)
{
	weft_list_del(&invocation->in_instance);
	weft_list_add_tail(&invocation->in_instance, list);
}

/* Otherwise the socket would count as its caller's call for days, and all that it calls as one loop. */
static void end_service_call(struct invocation *invocation)
{
	struct caller *service = invocation->service;

	objects_dismiss(invocation);
	invocation->service = NULL;
	invocation->call.address = NULL;
	service->ops->finished(service);
}

static void begin_serving(struct invocation *invocation)
{
	struct instance *instance = invocation->instance;

	invocation->connected = true;
	invocation->seat->connected++;
	instance->has_served = true;
	move_to(invocation, &instance->connected);
	if (invocation->service)
		end_service_call(invocation);
	invocation->may_accept = false;
	invocation_renew_limits(invocation);
	invocation->call.activity.watcher = &invocation->task;
	if (instance_is_outdated(instance))
		close_for_deploy(invocation);
}

void sockets_let_go(struct invocation *invocation)
{
	invocation->connected = false;
	invocation->seat->connected--;
}

bool sockets_keep(struct invocation *invocation)
{
	struct call *call = &invocation->call;

	if (call_serves_socket(call)) {
		if (!invocation->connected)
			begin_serving(invocation);
		return true;
	}
	if (invocation->connected) {
		sockets_let_go(invocation);
		move_to(invocation, &invocation->instance->waiting);
		invocation_renew_limits(invocation);
	}
	/* Scripts often answer at once, and accept when they have looked something up. */
	if (invocation->may_accept && call_work_coming(call)) {
		if (!call->activity.watcher)
			invocation_renew_limits(invocation);
		call->activity.watcher = &invocation->task;
		return true;
	}
	/* The last events' handlers have no promise that could keep a write of theirs from being cut. */
	return call->activity.watcher && call_work_coming(call) == CALL_WORK_RESULTS;
}

void sockets_review(struct instance *instance)
{
	struct invocation *invocation;

	if (likely(!instance->has_served) || !instance_is_outdated(instance))
		return;
	instance->has_served = false;
	/* A tenant that is gone has no new version; sockets_close_removed() says that. */
	if (deployment_is_removed(seat_deployment(instance->seat)))
		return;
	weft_list_for_each(invocation, &instance->connected, in_instance)
		close_for_deploy(invocation);
}

void sockets_note_deploy(struct tenant *tenant)
{
	for (unsigned int i = 0; i < tenant->threads; i++) {
		const struct seat *seat = tenant_seat(tenant, i);

		if (seat && __atomic_load_n(&seat->sockets, __ATOMIC_ACQUIRE))
			shard_nudge(seat->shard, NUDGE_STRAYS);
	}
}

/* Shards. */

void sockets_close_removed(struct shard *shard)
{
	struct seat_sockets *sockets;

	weft_list_for_each(sockets, &shard->sockets, in_shard) {
		if (deployment_is_removed(seat_deployment(sockets->seat)))
			weft_ws_account_close(&sockets->account);
	}
}

void sockets_drain(struct shard *shard)
{
	struct seat_sockets *sockets;

	shard->draining = true;
	weft_list_for_each(sockets, &shard->sockets, in_shard)
		weft_ws_account_close(&sockets->account);
}

void sockets_stop(struct shard *shard)
{
	struct seat_sockets *sockets, *next;

	weft_list_for_each_safe(sockets, next, &shard->sockets, in_shard)
		weft_ws_account_stop(&sockets->account);
}
