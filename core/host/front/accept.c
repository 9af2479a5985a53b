/*
 * Accepting connections, and spreading them over the threads.
 *
 * Each thread has a listening socket of its own, and the kernel picks one by a hash of the client's
 * address and port. That shares nothing, and is even over many connections, but not over a few dozen.
 * So while they are few, each goes to one thread, the dealer, which deals them out in turn. A thread
 * that gets more than its allowance keeps them, and so the dealer's work has a bound.
 */
#include <stdlib.h>

#include "host/front/front.h"
#include "lib/log.h"

#define DEALER 0
/* Each thread may have 200 connections dealt out in a second, after a burst of 256. */
#define DEAL_COST_NS (5 * WEFT_MSEC)
#define DEAL_BURST_NS (256 * DEAL_COST_NS)

/* A new connection on its way to the dealer, and from there to its thread. */
struct newcomer {
	struct weft_message message;
	int fd;
	uint32_t ticket;
};

static void adopt(struct front *front, int fd, uint32_t ticket)
{
	counter_add(&front->counters.accepted, 1);
	weft_http_server_adopt_with(front->server, fd,
				    &(struct front_connection){ .affinity.ticket = ticket });
}

static void keep(struct front *front, int fd)
{
	/* A ticket, modulo the number of threads, must be this one's index; so it may not overflow. */
	adopt(front, fd, front->index + front->kept++ % UINT16_MAX * front->set->count);
}

static void arrive(struct weft_message *message)
{
	struct newcomer *newcomer = container_of(message, struct newcomer, message);

	adopt(front_self, newcomer->fd, newcomer->ticket);
	free(newcomer);
}

static void send_to(unsigned int index, struct newcomer *newcomer,
		    void (*deliver)(struct weft_message *))
{
	newcomer->message.deliver = deliver;
	if (index == front_self->index)
		deliver(&newcomer->message);
	else
		weft_thread_post_batched(front_self->set->fronts[index].thread, &newcomer->message);
}

static void deal(struct weft_message *message)
{
	struct newcomer *newcomer = container_of(message, struct newcomer, message);
	struct front *dealer = front_self;

	newcomer->ticket = dealer->turn++;
	/* Another thread may by now have said that it has no clients, and would not wait for this one. */
	send_to(dealer->leaving ? DEALER : newcomer->ticket % dealer->set->count, newcomer, arrive);
}

static bool may_have_dealt(struct front *front)
{
	uint64_t now = weft_io_now(front->shard->io);

	if (front->set->count == 1 || front->leaving || front->deal_debt >= now + DEAL_BURST_NS)
		return false;
	front->deal_debt = max(front->deal_debt, now) + DEAL_COST_NS;
	return true;
}

static void on_accepted(void *user, int fd)
{
	struct newcomer *newcomer = may_have_dealt(user) ? malloc(sizeof(*newcomer)) : NULL;

	if (!newcomer) {
		keep(user, fd);
		return;
	}
	newcomer->fd = fd;
	send_to(DEALER, newcomer, deal);
}

void front_accept(struct front *front)
{
	expect_scheduler_stack(front->thread);
	front->listener = weft_listener_open(front->shard->io, front->set->listen_fds[front->index],
					     on_accepted, front);
	if (!front->listener)
		log_printf(LOG_LEVEL_ERROR, NULL, "thread %u cannot accept: %m", front->index);
}

/* shutdown() resets the connections in the socket's backlog, but the listener has just emptied that. */
static void on_listener_finished(void *user)
{
	struct front *front = user;

	shutdown(front->set->listen_fds[front->index], SHUT_RDWR);
	front->listener = NULL;
	front_progressed(front);
}

void front_leave(struct front *front)
{
	expect_scheduler_stack(front->thread);
	front->leaving = true;
	weft_thread_send_batches();
	weft_http_server_drain(front->server);
	if (front->listener)
		weft_listener_finish(front->listener, on_listener_finished);
	else
		on_listener_finished(front);
}
